"""Lookups in sorted entries, whose layout is described in arrays.py."""

from treecraft.kernels.arrays import (
    MISSING_RANK,
    RANK_MASK,
    RANK_SHIFT,
    Array,
    LevelRows,
    SortedColumns,
)
from treecraft.kernels.compilation import compile_helper, compile_inline


@compile_inline
def get_node_entries(
    sorted_columns: SortedColumns, column: int, level: LevelRows, node: int
) -> Array:
    """Return the entries of `node` in `column`."""
    buffer: Array = sorted_columns.buffers[sorted_columns.buffer_indices[column]]
    return buffer[level.node_offsets[node] : level.node_offsets[node + 1]]


@compile_inline
def get_non_missing_entries(entries: Array) -> Array:
    """Return the leading `entries`, whose values are not missing."""
    return entries[: _count_non_missing(entries)]


@compile_helper
def _count_non_missing(entries: Array) -> int:
    count = len(entries)
    if entries[count - 1] < MISSING_RANK:
        return count
    return find_lower_bound(entries, 0, count, MISSING_RANK)


@compile_helper
def find_lower_bound(items: Array, start: int, stop: int, key: int) -> int:
    """Return the position of the first of the sorted `items[start:stop]` that is at least `key`."""
    while start < stop:
        middle = (start + stop) >> 1
        if items[middle] < key:
            start = middle + 1
        else:
            stop = middle
    return start


@compile_helper
def have_different_ranks(entries: Array, first_position: int, second_position: int) -> bool:
    """Return whether the entries at the two positions have different values."""
    return bool((entries[first_position] ^ entries[second_position]) & RANK_MASK)


@compile_helper
def find_run_end(entries: Array, start: int) -> int:
    """Return the position after the last entry that ties with `start`, by exponential search."""
    stride = 1
    while start + stride < len(entries):
        if have_different_ranks(entries, start, start + stride):
            break
        stride *= 2
    stop = min(start + stride, len(entries))
    next_rank = (entries[start] & RANK_MASK) + (1 << RANK_SHIFT)
    return find_lower_bound(entries, start + stride // 2 + 1, stop, next_rank)


@compile_helper
def count_distinct_ranks(entries: Array) -> int:
    """Return the number of distinct values among `entries`."""
    if not len(entries) or not have_different_ranks(entries, 0, len(entries) - 1):
        return min(len(entries), 1)
    count, next_entries = 1, entries[1:]
    for position in range(len(next_entries)):
        count += (entries[position] >> RANK_SHIFT) != (next_entries[position] >> RANK_SHIFT)
    return count
