"""The plugin system: the types that plugins provide, their discovery, and lookup by name."""
