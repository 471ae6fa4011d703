"""The named tuples that the kernels for binned trees exchange.

A row's *statistics* are its weight, its support, and its weight times each output, padded with
zeros to a multiple of `LANE_COUNT`. A split maximizes the decrease in the weighted squared error
of the outputs, and each branch needs a minimum support.
"""

from typing import NamedTuple

import numpy as np

from treecraft.kernels.arrays import Array

CODE_COUNT = 256
MISSING_CODE = 0
WEIGHT, SUPPORT, FIRST_OUTPUT = range(3)
LANE_COUNT = 4
START, STOP, DEPTH = range(3)


class BinnedTable(NamedTuple):
    """Columns of codes, which keep the order of the values unless the column is nominal."""

    codes: Array  # uint8 [column, row]
    code_counts: Array  # one more than each column's largest code
    is_nominal: Array
    directions: Array  # each column's monotonic constraint on the last output: 1, -1 or 0


class BinnedTree(NamedTuple):
    """A binary tree whose root is node 0. In a forest, each array has a first axis of trees."""

    columns: Array
    left_children: Array  # The right child is the next node. A leaf is its own child.
    goes_right: Array  # uint8 [node, code]; all 0 for a leaf
    statistics: Array  # [node, statistic]
    gains: Array


class BinnedParameters(NamedTuple):
    """The limits of one tree. Kernels require exactly these types."""

    output_count: int
    max_leaves: int
    max_depth: int
    min_support: float
    min_gain: float
    l2_penalty: float  # added to the weight of each node
    max_threshold_count: int  # per column and node; they are evenly spaced, from a random offset
    has_median_root: bool = False  # whether the root's split must divide the weight evenly


class BinnedWorkspace(NamedTuple):
    """One thread's temporary arrays."""

    histogram: Array  # [code, statistic]
    ordered_codes: Array
    sort_keys: Array
    left_sums: Array  # [whether they include the missing values, statistic]
    node_spans: Array  # [node, START, STOP or DEPTH]
    right_rows: Array
    node_row_statistics: Array
    root_gains: Array  # each column's best gain at the root of the latest tree
    random_state: Array


def allocate_statistics(row_count: int, output_count: int) -> Array:
    """Return zeros for the statistics of `row_count` rows."""
    return np.zeros((row_count, -(-(FIRST_OUTPUT + output_count) // LANE_COUNT) * LANE_COUNT))


def allocate_tree(shape: tuple[int, ...], statistic_count: int) -> BinnedTree:
    """Return a tree for a `shape` of (nodes,), or a forest for (trees, nodes)."""
    return BinnedTree(
        columns=np.zeros(shape, np.uint32),
        left_children=np.zeros(shape, np.uint32),
        goes_right=np.zeros((*shape, CODE_COUNT), np.uint8),
        statistics=np.zeros((*shape, statistic_count)),
        gains=np.zeros(shape),
    )


def create_binned_workspace(
    statistics: Array, column_count: int, max_node_count: int, seed: int = 0
) -> BinnedWorkspace:
    """Return a workspace for trees on the rows of `statistics`."""
    row_count, statistic_count = statistics.shape
    return BinnedWorkspace(
        histogram=np.zeros((CODE_COUNT, statistic_count)),
        ordered_codes=np.zeros(CODE_COUNT, np.int64),
        sort_keys=np.zeros(CODE_COUNT),
        left_sums=np.zeros((2, statistic_count)),
        node_spans=np.zeros((max_node_count, 3), np.int64),
        right_rows=np.empty(row_count, np.uint32),
        node_row_statistics=np.empty(statistics.shape),
        root_gains=np.zeros(column_count),
        random_state=np.array([seed], np.uint64),
    )
