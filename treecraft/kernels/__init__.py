"""Loops compiled by numba, which no other package imports: arrays in, arrays out.

Kernels start no thread, allocate no memory and check no bounds. Their callers provide the output
arrays, and divide the work among threads.
"""
