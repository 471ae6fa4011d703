"""Tolerances that Python code and kernels share."""

# Weights are sums of floats, so ten weights of 0.1 must count as reaching 1: a value has reached
# a limit if it is at least the limit times this factor.
WEIGHT_TOLERANCE_FACTOR = 1 - 1e-9
