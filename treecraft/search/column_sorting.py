"""Sorting each column of a table into the entries that the kernels search."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil

import numpy as np

from treecraft.kernels.arrays import LevelRows, SortedColumns
from treecraft.kernels.sorting import convert_keys_to_entries, pack_sort_keys
from treecraft.parsing.numbers import FLOAT64_EXACT_INTEGER_LIMIT
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.table.columns import Array, Column, Table

MAX_COLUMNS_PER_TASK = 16  # A task reads its columns in one pass over the matrix.
# The float types represent every integer up to these.
MAX_FLOAT32_INTEGER = 2**24
FLOAT32_UNUSED_KEY_BITS = 29  # These low bits are 0 in a float32 that is widened to float64.


def sort_columns(
    table: Table, level: LevelRows, is_unordered: Array, thread_pool: ThreadPool
) -> SortedColumns:
    """Return the entries of `level` for each column of `table`, and each thread's swap buffer."""
    column_count, row_count = len(table.columns), len(level.dataset_rows)
    buffer_count = column_count + min(thread_pool.max_thread_count, column_count)
    buffers = np.empty((buffer_count, row_count), np.int64)
    has_ties = np.empty(column_count, bool)
    cell_count = column_count * row_count
    columns_per_thread = ceil(column_count / thread_pool.get_thread_count(cell_count))
    columns_per_task = max(1, min(MAX_COLUMNS_PER_TASK, columns_per_thread))

    def sort_column_range(start: int) -> None:
        stop = min(start + columns_per_task, column_count)
        for first_column, matrix in _generate_float_matrices(table, start, stop):
            columns = slice(first_column, first_column + matrix.shape[1])
            _sort_matrix_columns(matrix, level, buffers[columns], has_ties[columns])

    thread_pool.run_tasks(sort_column_range, range(0, column_count, columns_per_task), cell_count)
    return SortedColumns(buffers, np.arange(buffer_count), is_unordered, has_ties)


def _generate_float_matrices(table: Table, start: int, stop: int) -> Iterator[tuple[int, Array]]:
    """Yield the columns from `start` to `stop` as matrices, each with its first column's index."""
    if table.matrix is not None and start < table.matrix.shape[1]:
        yield start, table.matrix[:, start:stop]
        start = table.matrix.shape[1]
    for index in range(start, stop):
        yield index, _convert_to_floats(table.columns[index])[:, None]


def _convert_to_floats(column: Column) -> Array:
    """Return floats that sort as the values of `column` do, with NaN for a missing value."""
    values = column.values
    if values.dtype.kind == "f":
        return values
    max_magnitude = max(-int(values.min()), int(values.max()))
    if max_magnitude > FLOAT64_EXACT_INTEGER_LIMIT:
        values = np.unique(values, return_inverse=True)[1]
    floats = values.astype(np.float32 if max_magnitude < MAX_FLOAT32_INTEGER else np.float64)
    floats[column.get_missing_mask()] = np.nan
    return floats


def _sort_matrix_columns(matrix: Array, level: LevelRows, buffers: Array, has_ties: Array) -> None:
    row_count, node_offsets = len(level.dataset_rows), level.node_offsets
    is_root = len(node_offsets) == 2
    is_lossless = matrix.dtype == np.float32 and row_count < 2**FLOAT32_UNUSED_KEY_BITS
    low_bits = np.empty((len(buffers), 0 if is_lossless else row_count), np.int32)
    pack_sort_keys(matrix, level.dataset_rows[: 0 if is_root else None], buffers, low_bits)
    for start, stop in pairwise(node_offsets.tolist()):
        buffers[:, start:stop].sort()
    convert_keys_to_entries(buffers, node_offsets, low_bits, has_ties)
