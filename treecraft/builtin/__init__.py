"""The built-in criteria, stopping rules and pruners, which register through the plugin hooks."""
