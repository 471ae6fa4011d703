"""The kernels of the histogram search. They are compiled when a large table first needs them."""
