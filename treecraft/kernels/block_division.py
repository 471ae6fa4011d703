"""Dividing a range of sorted entries into blocks, and the statistics at the blocks' edges.

Block i ends at edge i + 1, whose position is `workspace.index_buffer[i + 1]`. A division makes at
most MAX_SCAN_SIZE blocks, so its last edge can lie before the end of the range.
"""

from treecraft.kernels.arrays import (
    INDEX_MASK,
    RANK_MASK,
    ROW_INDEX_MASK,
    Array,
    LevelRows,
    SplitParameters,
)
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.entries import find_lower_bound, find_run_end, have_different_ranks
from treecraft.kernels.intrinsics import flatten_rows, prefetch_vector
from treecraft.kernels.statistics import (
    MOMENT_COUNT,
    SUM,
    SUM_OF_SQUARES,
    WEIGHT,
    accumulate_class_row,
    accumulate_statistics,
    clear_statistics,
    get_row_weight,
    get_total_weight,
    subtract_with_tolerance,
)
from treecraft.kernels.workspace import (
    BLOCKS_PER_DIVISION,
    DIRECTION,
    MAX_BATCH_SIZE,
    SplitWorkspace,
)

MAX_SCAN_SIZE = 2 * BLOCKS_PER_DIVISION
_MIN_RUN_ROW_FRACTION = 1e-6  # of the node's weight


@compile_helper
def divide_evenly(
    entries: Array, start: int, block_size: int, level: LevelRows, workspace: SplitWorkspace
) -> int:
    """Divide `entries[start:]` into blocks of about `block_size`, and return their count.

    The statistics of block i are stored in `workspace.statistics[2 * (i + 1)]`.
    """
    block_count = 0
    while start < len(entries) and block_count < MAX_SCAN_SIZE:
        stop = _find_block_end(entries, start, start + block_size)
        block_count += 1
        clear_statistics(workspace.statistics[2 * block_count])
        accumulate_statistics(entries[start:stop], level, workspace.statistics[2 * block_count])
        workspace.index_buffer[block_count] = start = stop
    return block_count


@compile_helper
def _find_block_end(entries: Array, start: int, preferred_end: int) -> int:
    """Return a position after `start` and near `preferred_end` that separates no equal values."""
    if preferred_end >= len(entries):
        return len(entries)
    if have_different_ranks(entries, preferred_end - 1, preferred_end):
        return preferred_end
    if have_different_ranks(entries, start, preferred_end):
        return find_lower_bound(entries, start, preferred_end, entries[preferred_end] & RANK_MASK)
    return find_run_end(entries, preferred_end)


@compile_helper
def divide_at_candidates(
    entries: Array,
    start: int,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> int:
    """Like `divide_evenly` for classes, with an edge at each position that could be the best."""
    scanned_entries, statistics, block_count = entries[start:], workspace.statistics, 0
    is_constrained = parameters.min_branch_weight or workspace.constraint[DIRECTION]
    skips_class_runs = parameters.is_concave and not is_constrained
    min_weight = 0.0
    if len(level.weights):
        min_weight = _MIN_RUN_ROW_FRACTION * get_total_weight(workspace.total_statistics, level)
    for statistic_index in range(statistics.shape[1]):
        clear_statistics(statistics[: 2 * len(scanned_entries) + 1 : 2, statistic_index])
    for position in range(len(scanned_entries)):
        previous = (position - 1) & INDEX_MASK
        is_edge = position == 0 or have_different_ranks(scanned_entries, previous, position)
        if skips_class_runs and 1 < position < len(scanned_entries) - 1:
            is_edge &= not _is_inside_class_run(scanned_entries, position, min_weight, level)
        block_count += is_edge
        row = scanned_entries[position] & ROW_INDEX_MASK
        accumulate_class_row(row, level, statistics[2 * block_count & INDEX_MASK])
        workspace.index_buffer[block_count & INDEX_MASK] = start + position + 1
    return block_count


@compile_helper
def scan_vectors(
    entries: Array,
    start: int,
    preceding_statistics: Array,
    level: LevelRows,
    workspace: SplitWorkspace,
) -> int:
    """Do the work of `divide_at_candidates` and `compute_edge_statistics` for an objective.

    This is the inner loop of an objective that is not concave, so each sum stays in a register.
    """
    statistics, total, vectors = workspace.statistics, workspace.total_statistics, level.vectors
    stop = _find_block_end(entries, start, start + MAX_SCAN_SIZE)
    scanned_entries, edges = entries[start:stop], workspace.index_buffer
    # Entry i completes the sums in `left_rows[i]`. A longer scan is one run of equal values.
    left_rows, last_index = workspace.index_buffer[MAX_BATCH_SIZE:], MAX_SCAN_SIZE - 1
    block_count, left = 1, preceding_statistics[WEIGHT]
    for index in range(len(scanned_entries)):
        prefetch_vector(vectors, entries, start + index)
        previous = max(index - 1, 0) & INDEX_MASK
        block_count += have_different_ranks(scanned_entries, previous, index)
        edges[block_count & INDEX_MASK] = start + index + 1
        left += get_row_weight(level.weights, scanned_entries[index] & ROW_INDEX_MASK)
        left_rows[min(index, last_index)] = left_row = 2 * block_count & INDEX_MASK
        statistics[left_row, WEIGHT] = left
        statistics[left_row + 1, WEIGHT] = subtract_with_tolerance(total[WEIGHT], left)
    for column in range(vectors.shape[1]):
        left, column_total = preceding_statistics[1 + column], total[1 + column]
        for index in range(len(scanned_entries)):
            left += vectors[scanned_entries[index] & ROW_INDEX_MASK, column]
            left_row = left_rows[min(index, last_index)] & INDEX_MASK
            statistics[left_row, 1 + column] = left
            statistics[left_row + 1, 1 + column] = subtract_with_tolerance(column_total, left)
    return block_count


@compile_helper
def scan_moments(
    entries: Array, start: int, preceding: Array, level: LevelRows, workspace: SplitWorkspace
) -> int:
    """Like `scan_vectors`, for moments. Small nodes spend most of their time here."""
    statistics = flatten_rows(workspace.statistics)
    total = workspace.total_statistics
    edges = workspace.index_buffer
    weight, target_sum, squares = preceding[WEIGHT], preceding[SUM], preceding[SUM_OF_SQUARES]
    total_weight, total_sum, total_squares = total[WEIGHT], total[SUM], total[SUM_OF_SQUARES]
    block_count, previous_entry = 1, entries[start]
    for position in range(start & INDEX_MASK, len(entries)):
        entry = entries[position]
        block_count += (entry ^ previous_entry) & RANK_MASK != 0
        previous_entry, row = entry, entry & ROW_INDEX_MASK
        row_weight, target = get_row_weight(level.weights, row), level.centered_targets[row]
        weight += row_weight
        target_sum += row_weight * target
        squares += row_weight * target * target
        edges[block_count & INDEX_MASK] = position + 1
        left = 2 * MOMENT_COUNT * (block_count & INDEX_MASK)
        statistics[left], statistics[left + 1], statistics[left + 2] = weight, target_sum, squares
        statistics[left + 3] = subtract_with_tolerance(total_weight, weight)
        statistics[left + 4] = total_sum - target_sum
        statistics[left + 5] = subtract_with_tolerance(total_squares, squares)
    return block_count


@compile_helper
def _is_inside_class_run(
    entries: Array, position: int, min_weight: float, level: LevelRows
) -> bool:
    """Return whether `position` lies between two untied rows of the same class.

    For a concave impurity, one end of that run of rows is at least as good (Fayyad and Irani).
    But before a row whose weight is below `min_weight`, a position may tie with the run's end.
    """
    previous = (position - 1) & INDEX_MASK
    previous_class = level.class_indices[entries[previous] & ROW_INDEX_MASK]
    next_class = level.class_indices[entries[position] & ROW_INDEX_MASK]
    return bool(
        (previous_class == next_class)
        & (get_row_weight(level.weights, entries[position] & ROW_INDEX_MASK) >= min_weight)
        & have_different_ranks(entries, (position - 2) & INDEX_MASK, previous)
        & have_different_ranks(entries, position, position + 1)
    )


@compile_helper
def compute_edge_statistics(
    block_count: int, preceding_statistics: Array, workspace: SplitWorkspace
) -> None:
    """Replace the blocks' statistics by those of the left and right branch at each edge."""
    statistics = workspace.statistics
    for statistic_index in range(len(preceding_statistics)):
        left = preceding_statistics[statistic_index]
        total = workspace.total_statistics[statistic_index]
        statistics[0, statistic_index] = 0.0
        for edge in range(block_count + 1):
            left_row, right_row = 2 * edge & INDEX_MASK, (2 * edge + 1) & INDEX_MASK
            left += statistics[left_row, statistic_index]
            statistics[left_row, statistic_index] = left
            statistics[right_row, statistic_index] = subtract_with_tolerance(total, left)
