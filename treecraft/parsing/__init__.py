"""Conversion of one string to one value, without NumPy."""
