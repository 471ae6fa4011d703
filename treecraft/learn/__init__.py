"""The public learning functions: growing, fitting, editing and scoring."""
