"""Allocating the arrays that the kernels fill for one level."""

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.kernels.arrays import (
    ROW_INDEX_MASK,
    SPLIT_RECORD_SIZE,
    ColumnSplits,
    LevelBranches,
    LevelRows,
    NodeSplits,
)
from treecraft.search.statistics import EMPTY_FLOATS
from treecraft.table.columns import Array

MAX_LEVEL_ROWS = ROW_INDEX_MASK
# WEIGHTED_IMPURITY, GAIN_TOLERANCE, BEST_DECREASE and PERFECT_COLUMN before a search.
_INITIAL_NODE_RECORD = np.array([[0.0], [0.0], [-np.inf], [np.inf]])


def allocate_column_splits(column_count: int, node_count: int) -> ColumnSplits:
    """Return the records for a search that has not started."""
    return ColumnSplits(
        _INITIAL_NODE_RECORD.repeat(node_count, 1),
        np.empty((column_count, node_count, SPLIT_RECORD_SIZE)),
    )


def allocate_node_splits(node_count: int) -> NodeSplits:
    """Return uninitialized arrays for the splits of `node_count` nodes."""
    return NodeSplits(
        np.empty(node_count, np.int64),
        np.empty(node_count),
        np.empty(node_count, np.int64),
        np.empty(node_count + 1, np.int64),
        np.empty(node_count + 1, np.int64),
    )


def allocate_branches(level: LevelRows, offsets: Array, branch_count: int) -> LevelBranches:
    """Return arrays for `branch_count` branches, whose statistics and row counts are 0."""
    return LevelBranches(
        offsets,
        np.zeros((branch_count, level.node_statistics.shape[1])),
        np.zeros(branch_count, np.int64),
        np.empty(len(level.dataset_rows), np.int32),
    )


def allocate_next_level(
    level: LevelRows, node_offsets: Array, row_count: int, has_divided_rows: bool
) -> LevelRows:
    """Return a level of `row_count` rows that has the same layout of statistics as `level`."""
    if row_count > MAX_LEVEL_ROWS:
        raise TreecraftError(
            f"Dividing rows with missing values among branches gives {row_count:,} rows at one "
            f"depth, but the limit is {MAX_LEVEL_ROWS:,}. Use a sample of the data."
        )
    return LevelRows(
        node_offsets,
        np.zeros((len(node_offsets) - 1, level.node_statistics.shape[1])),
        np.empty(row_count, np.int32),
        np.empty(row_count, np.uint16) if len(level.class_indices) else level.class_indices,
        np.empty(row_count) if len(level.centered_targets) else EMPTY_FLOATS,
        np.empty((row_count, level.vectors.shape[1])) if len(level.vectors) else level.vectors,
        np.empty(row_count) if has_divided_rows or len(level.weights) else EMPTY_FLOATS,
    )
