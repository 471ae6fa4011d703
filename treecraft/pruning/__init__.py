"""Functions from a `NodeTable` to a smaller one."""
