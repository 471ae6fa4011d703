"""Searches that turn a `Dataset` into a `NodeTable`."""
