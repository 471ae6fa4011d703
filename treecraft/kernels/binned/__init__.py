"""Approximate least-squares trees on one-byte codes: the kernels of distillation."""
