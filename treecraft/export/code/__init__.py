"""Export of a model as SQL or Python source code."""
