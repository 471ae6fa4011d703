"""Threads, progress reporting and atomic writes, on the standard library only."""
