"""Partitioning the rows of a level among the nodes of the next level.

A row that has no branch, since its value is missing, is *divided*: each child gets a fractional
row, as in C4.5.
"""

import numpy as np

from treecraft.kernels.arrays import (
    INDEX_MASK,
    NO_BRANCH,
    Array,
    LevelBranches,
    LevelRows,
    RowMapping,
    RowStatistics,
)
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.intrinsics import GATHER_BLOCK_SIZE, gather_block, select_unpredictably
from treecraft.kernels.statistics import find_largest_branch, get_row_weight, get_total_weight
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR

# A row is divided only if it still has MIN_ROW_FRACTION of its original weight, and its parts
# would have MIN_MEAN_BRANCH_FRACTION of that weight on average. Otherwise it goes to the branch
# with the largest weight, which bounds the number of fractional rows.
MIN_ROW_FRACTION = 0.5
MIN_MEAN_BRANCH_FRACTION = 1 / 256
_MIN_WEIGHT = 5e-324  # A weight must not underflow to 0, which in a histogram means no rows.


@compile_kernel
def compute_child_offsets(
    level: LevelRows,
    branches: LevelBranches,
    is_split: Array,
    row_statistics: RowStatistics,
    child_offsets: Array,
    divided_counts: Array,
    next_node_offsets: Array,
) -> tuple[int, int, bool]:
    """Fill `child_offsets` and `divided_counts`, as in `RowMapping`, and `next_node_offsets`.

    Return the next level's node count, its row count, and whether any row is divided.
    """
    child_count, has_divided_rows = 0, False
    for node in range(len(is_split)):
        if is_split[node]:
            divided_count = _assign_small_missing_rows(node, level, branches, row_statistics)
            divided_counts[node] = divided_count
            has_divided_rows |= divided_count > 0
            for branch in range(branches.offsets[node], branches.offsets[node + 1]):
                row_count = branches.row_counts[branch] + divided_count
                next_node_offsets[child_count + 1] = next_node_offsets[child_count] + row_count
                child_count += 1
        child_offsets[node + 1] = child_count
    return child_count, next_node_offsets[child_count], has_divided_rows


@compile_helper
def _assign_small_missing_rows(
    node: int, level: LevelRows, branches: LevelBranches, row_statistics: RowStatistics
) -> int:
    """Assign the rows that are too small to divide, and return the number left to divide."""
    first_branch, stop_branch = branches.offsets[node], branches.offsets[node + 1]
    start, stop = level.node_offsets[node], level.node_offsets[node + 1]
    divided_count = stop - start
    for branch in range(first_branch, stop_branch):
        divided_count -= branches.row_counts[branch]
    if not divided_count:
        return 0
    statistics = branches.statistics[first_branch:stop_branch]
    largest_branch = first_branch + find_largest_branch(statistics, level)
    min_fraction = max(MIN_ROW_FRACTION, MIN_MEAN_BRANCH_FRACTION * (stop_branch - first_branch))
    min_fraction *= WEIGHT_TOLERANCE_FACTOR
    row_branches, small_count = branches.row_branches[start:stop], 0
    dataset_rows, weights = level.dataset_rows[start:], level.weights[start:]
    for row in range(len(row_branches)):
        original_weight = get_row_weight(row_statistics.weights, dataset_rows[row] & INDEX_MASK)
        is_small = get_row_weight(weights, row) < min_fraction * original_weight
        is_small &= row_branches[row] == NO_BRANCH
        row_branches[row] += is_small * (largest_branch - NO_BRANCH)
        small_count += is_small
    branches.row_counts[largest_branch] += small_count
    return int(divided_count - small_count)


@compile_kernel
def partition_rows(
    first_node: int,
    stop_node: int,
    level: LevelRows,
    branches: LevelBranches,
    mapping: RowMapping,
    next_level: LevelRows,
    write_positions: Array,
) -> None:
    """Copy the rows of a range of nodes to `next_level`, and record in `mapping` where they go.

    `write_positions` is scratch space, with an item for each branch of a node.
    """
    for node in range(first_node, stop_node):
        first_child, stop_child = mapping.child_offsets[node], mapping.child_offsets[node + 1]
        child_starts = next_level.node_offsets[first_child:stop_child]
        if not len(child_starts):
            continue
        if len(child_starts) == 2:
            _partition_binary(node, child_starts, level, branches, mapping)
        else:
            _partition_multiway(node, child_starts, level, branches, mapping, write_positions)
        divided_rows = mapping.parent_rows[
            child_starts[0] : child_starts[0] + mapping.divided_counts[node]
        ]
        for start in child_starts[1:]:
            for index in range(len(divided_rows)):
                mapping.parent_rows[start + index] = divided_rows[index]
        _gather_rows(
            child_starts[0], next_level.node_offsets[stop_child], level, mapping, next_level
        )
        if len(divided_rows):
            _divide_weights(
                node, child_starts, len(divided_rows), level, branches, next_level.weights
            )


@compile_helper
def _partition_binary(
    node: int, child_starts: Array, level: LevelRows, branches: LevelBranches, mapping: RowMapping
) -> None:
    """Fill `mapping` for two children, without jumps. Divided rows go only to the first child."""
    start, stop = level.node_offsets[node], level.node_offsets[node + 1]
    row_branches = branches.row_branches[start:stop]
    new_rows = mapping.new_rows[start:stop]
    parent_rows = mapping.parent_rows
    first_divided = child_starts[0]
    left_branch = branches.offsets[node]
    divided_count = mapping.divided_counts[node]
    divided = first_divided
    left = first_divided + divided_count
    right = child_starts[1] + divided_count
    if not divided_count:
        for index in range(len(row_branches)):
            goes_right = row_branches[index] > left_branch
            new_row = select_unpredictably(goes_right, right, left)
            parent_rows[np.uint64(new_row)] = start + index
            if len(new_rows):
                new_rows[index] = new_row
            left, right = left + 1 - goes_right, right + goes_right
        return
    for index in range(len(row_branches)):
        goes_right, is_divided = row_branches[index] > left_branch, row_branches[index] < 0
        new_row = select_unpredictably(goes_right, right, left)
        parent_rows[np.uint64(select_unpredictably(is_divided, divided, new_row))] = start + index
        if len(new_rows):
            new_rows[index] = select_unpredictably(is_divided, ~(divided - first_divided), new_row)
        left += 1 - goes_right - is_divided
        right += goes_right
        divided += is_divided


@compile_helper
def _partition_multiway(
    node: int,
    child_starts: Array,
    level: LevelRows,
    branches: LevelBranches,
    mapping: RowMapping,
    write_positions: Array,
) -> None:
    """Like `_partition_binary`, for more children."""
    divided_count = 0
    for branch in range(len(child_starts)):
        write_positions[branch] = child_starts[branch] + mapping.divided_counts[node]
    for row in range(level.node_offsets[node] & INDEX_MASK, level.node_offsets[node + 1]):
        if branches.row_branches[row] == NO_BRANCH:
            mapping.parent_rows[child_starts[0] + divided_count] = row
            new_row = ~divided_count
            divided_count += 1
        else:
            branch = mapping.row_branches[row] = (
                branches.row_branches[row] - branches.offsets[node]
            ) & INDEX_MASK
            new_row = write_positions[branch] & INDEX_MASK
            mapping.parent_rows[new_row], write_positions[branch] = row, new_row + 1
        if len(mapping.new_rows):
            mapping.new_rows[row] = new_row


@compile_helper
def _gather_rows(
    start: int, stop: int, level: LevelRows, mapping: RowMapping, next_level: LevelRows
) -> None:
    """Copy a range of the rows of `next_level` from their parent rows."""
    parent_rows = mapping.parent_rows[start:stop]
    gather_items(level.dataset_rows, parent_rows, next_level.dataset_rows[start:])
    if len(level.class_indices):
        gather_items(level.class_indices, parent_rows, next_level.class_indices[start:])
    if len(level.weights):
        gather_items(level.weights, parent_rows, next_level.weights[start:])
    else:
        weights = next_level.weights[start:stop]
        for index in range(len(weights)):
            weights[index] = 1.0


@compile_helper
def gather_items(source: Array, indices: Array, destination: Array) -> None:
    """Copy `source[indices]` to the start of `destination`."""
    stop = len(indices) - len(indices) % GATHER_BLOCK_SIZE
    for start in range(0, stop, GATHER_BLOCK_SIZE):
        gather_block(source, indices, destination, start)
    for index in range(stop & INDEX_MASK, len(indices)):
        destination[index] = source[np.uint32(indices[index])]


@compile_helper
def _divide_weights(
    node: int,
    child_starts: Array,
    divided_count: int,
    level: LevelRows,
    branches: LevelBranches,
    weights: Array,
) -> None:
    """Multiply the weight of each child's divided rows by its fraction of the other rows'."""
    statistics, non_missing_weight = branches.statistics[branches.offsets[node] :], 0.0
    for branch in range(len(child_starts)):
        non_missing_weight += get_total_weight(statistics[branch], level)
    for branch, start in enumerate(child_starts):
        fraction = get_total_weight(statistics[branch], level) / non_missing_weight
        for row in range(start & INDEX_MASK, start + divided_count):
            weights[row] = max(weights[row] * fraction, _MIN_WEIGHT)
