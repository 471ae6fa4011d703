"""Benchmarks of treecraft against other libraries. Run `python -m benchmarks --help`."""
