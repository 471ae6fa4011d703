"""Sorting the few cells of one histogram, which are too many for an insertion sort alone."""

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, Array
from treecraft.kernels.compilation import compile_helper

_MAX_BUCKET_SIZE = 16  # The insertion sort gets no larger bucket, unless its keys are equal.


@compile_helper
def sort_pairs(pairs: Array, buffer: Array, bucket_stops: Array, counts: Array) -> None:
    """Sort the (key, payload) rows of `pairs` by key, stably. The other arrays are scratch space.

    Large buckets are divided until none is left. Each division shortens the range of a bucket's
    keys by at least 3 bits, so the time is linear.
    """
    start, bucket_stops[0] = 0, len(pairs)
    while start < len(pairs):
        stop = bucket_stops[start]
        if stop - start <= _MAX_BUCKET_SIZE or not _divide_bucket(
            pairs[start:stop], buffer, start, bucket_stops, counts
        ):
            start = stop
    for index in range(1, len(pairs)):
        key, payload, position = pairs[index, 0], pairs[index, 1], index
        while position and pairs[(position - 1) & INDEX_MASK, 0] > key:
            _copy_pair(pairs, position - 1, pairs, position)
            position -= 1
        pairs[position & INDEX_MASK, 0], pairs[position & INDEX_MASK, 1] = key, payload


@compile_helper
def _divide_bucket(
    pairs: Array, buffer: Array, start: int, bucket_stops: Array, counts: Array
) -> bool:
    """Group `pairs` into buckets of equal width, unless their keys are equal; return whether so."""
    min_key = max_key = pairs[0, 0]
    for index in range(len(pairs)):
        min_key, max_key = min(min_key, pairs[index, 0]), max(max_key, pairs[index, 0])
    if min_key == max_key:
        return False
    shift = 0
    while _compute_bucket(max_key, min_key, shift) >= np.uint64(len(pairs)):
        shift += 1
    bucket_count = np.int64(_compute_bucket(max_key, min_key, shift)) + 1
    for bucket in range(bucket_count):
        counts[bucket] = 0
    for index in range(len(pairs)):
        counts[_compute_bucket(pairs[index, 0], min_key, shift)] += 1
        _copy_pair(pairs, index, buffer, index)
    position = 0
    for bucket in range(bucket_count):
        count, counts[bucket] = counts[bucket], position
        bucket_stops[(start + position) & INDEX_MASK] = start + position + count
        position += count
    for index in range(len(pairs)):
        destination = _compute_bucket(buffer[index, 0], min_key, shift)
        _copy_pair(buffer, index, pairs, counts[destination])
        counts[destination] += 1
    return True


@compile_helper
def _compute_bucket(key: int, min_key: int, shift: int) -> np.uint64:
    return (np.uint64(key) - np.uint64(min_key)) >> np.uint64(shift)


@compile_helper
def _copy_pair(
    source: Array, source_index: int, destination: Array, destination_index: int
) -> None:
    source_index, destination_index = source_index & INDEX_MASK, destination_index & INDEX_MASK
    destination[destination_index, 0] = source[source_index, 0]
    destination[destination_index, 1] = source[source_index, 1]
