"""Moving the rows of a level to the next, and computing the statistics of its nodes."""

import numpy as np

from treecraft.kernels.arrays import LevelBranches, LevelRows, RowMapping, RowStatistics
from treecraft.kernels.row_partition import compute_child_offsets, partition_rows
from treecraft.kernels.statistics import compute_node_statistics
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.level_arrays import allocate_next_level
from treecraft.search.statistics import EMPTY_FLOATS
from treecraft.table.columns import Array

_NO_ROWS, _NO_OFFSETS = np.empty(0, np.int32), np.empty(0, np.int64)


def build_initial_mapping(node_count: int) -> RowMapping:
    """Return the mapping for a splitter's first level, as if from one parent without rows."""
    return RowMapping(
        _NO_OFFSETS, np.array([0, node_count]), _NO_OFFSETS, _NO_ROWS, _NO_ROWS, _NO_ROWS
    )


def build_next_level(
    level: LevelRows,
    branches: LevelBranches,
    is_split: Array,
    row_statistics: RowStatistics,
    thread_pool: ThreadPool,
    parent_row_buffer: Array | None = None,
) -> tuple[LevelRows, RowMapping]:
    """Return the children of the nodes for which `is_split`, without their statistics.

    With `parent_row_buffer`, which is reused if it is long enough, the mapping has no `new_rows`.
    """
    child_offsets = np.zeros(len(is_split) + 1, np.int64)
    divided_counts = np.zeros(len(is_split), np.int64)
    node_offsets = np.zeros(len(branches.statistics) + 1, np.int64)
    node_count, row_count, has_divided_rows = compute_child_offsets(
        level, branches, is_split, row_statistics, child_offsets, divided_counts, node_offsets
    )
    next_level = allocate_next_level(
        level, node_offsets[: node_count + 1], row_count, has_divided_rows
    )
    parent_rows = parent_row_buffer
    if parent_rows is None or len(parent_rows) < row_count:
        parent_rows = np.empty(row_count, np.int32)
    mapping = RowMapping(
        level.node_offsets,
        child_offsets,
        divided_counts,
        np.empty(len(level.dataset_rows), np.int32) if parent_row_buffer is None else _NO_ROWS,
        branches.row_branches,  # `partition_rows` renumbers them in place.
        parent_rows,
    )

    def partition_node_range(first_node: int, stop_node: int) -> None:
        # Each thread has its own array, to prevent false sharing.
        write_positions = np.empty(node_count, np.int64)
        partition_rows(first_node, stop_node, level, branches, mapping, next_level, write_positions)

    thread_pool.run_node_ranges(partition_node_range, level.node_offsets)
    return next_level, mapping


def fill_node_statistics(
    level: LevelRows, row_statistics: RowStatistics, min_weight: float, thread_pool: ThreadPool
) -> tuple[Array, Array]:
    """Fill the statistics of `level`; return `NodeStatistics.means` and `.splittable_weights`."""
    node_count = len(level.node_statistics)
    means = np.zeros(node_count) if len(row_statistics.targets) else EMPTY_FLOATS
    weights = np.empty(node_count)
    thread_pool.run_node_ranges(
        compute_node_statistics,
        level.node_offsets,
        level,
        row_statistics,
        min_weight,
        means,
        weights,
    )
    return means, weights
