"""The model, its node table and its saved format, without NumPy."""
