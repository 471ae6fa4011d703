"""In-memory data frames, arrays and records as encoded columns."""
