"""Routing rows through a node table."""
