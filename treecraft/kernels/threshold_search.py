"""The best threshold of an ordered column, by branch and bound.

A *split position* is the number of entries in the left branch. The entries are divided into
blocks, and the positions at the blocks' edges are evaluated. A block is divided again only if a
position inside it could be better than the best so far, so the result is exact.
"""

import numpy as np

from treecraft.kernels.arrays import (
    BRANCH_START_BIT,
    INDEX_MASK,
    Array,
    LevelRows,
    SplitParameters,
)
from treecraft.kernels.block_bounds import compute_upper_bound, limit_block_size
from treecraft.kernels.block_division import (
    MAX_SCAN_SIZE,
    compute_edge_statistics,
    divide_at_candidates,
    divide_evenly,
    scan_moments,
    scan_vectors,
)
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.entries import have_different_ranks
from treecraft.kernels.split_evaluation import (
    evaluate_splits,
)
from treecraft.kernels.statistics import (
    clear_statistics,
    copy_statistics,
    has_moments,
    has_vectors,
)
from treecraft.kernels.threshold_selection import (
    MISSING_LEFT,
    NO_POSITION,
    TOLERANCE_MARGIN,
    get_missing_branch,
    needs_another_search,
    select_best_edge,
)
from treecraft.kernels.workspace import (
    BLOCK_START,
    BLOCK_STOP,
    BLOCKS_PER_DIVISION,
    SplitWorkspace,
)

# Class impurities and objectives are slow to evaluate, so bounds save time even on small blocks.
SMALL_BLOCK_SIZE = 6
MIN_VECTOR_BLOCK_SIZE = 3  # If an objective's bound needs smaller blocks, a scan is faster.
MIN_BLOCKS_PER_DIVISION = 4  # A range too short for more blocks than this is scanned instead.


@compile_helper
def find_best_threshold(
    entries: Array,
    learns_missing_branch: bool,
    improvement_to_exceed: float,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> tuple[float, int]:
    """Set BRANCH_START_BIT at the best position; return its proxy improvement and missing branch.

    The improvement is -inf if every allowed position is more than TOLERANCE_MARGIN tolerances below
    `improvement_to_exceed`.
    """
    best_improvement, best_position, offset = -np.inf, NO_POSITION, 0
    while True:
        # At first, missing values are on the right, which is the total minus the left.
        clear_statistics(workspace.stored_statistics[0])
        if offset:
            copy_statistics(workspace.missing_statistics, workspace.stored_statistics[0])
        best_improvement, best_position = _search_positions(
            entries,
            best_improvement,
            best_position - offset,
            improvement_to_exceed,
            absolute_tolerance,
            level,
            parameters,
            workspace,
        )
        best_position += offset
        offset = MISSING_LEFT if learns_missing_branch and not offset else 0
        if not (offset or needs_another_search(workspace)):
            break
    if best_position != NO_POSITION:
        entries[best_position & INDEX_MASK] |= BRANCH_START_BIT
    return best_improvement, get_missing_branch(best_position, learns_missing_branch)


@compile_helper
def _search_positions(
    entries: Array,
    best_improvement: float,
    best_position: int,
    improvement_to_exceed: float,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> tuple[float, int]:
    """Return the new best improvement and the selected position.

    Every left branch includes `workspace.stored_statistics[0]`.
    """
    stack, edges = workspace.stored_indices, workspace.index_buffer
    margin = TOLERANCE_MARGIN * absolute_tolerance
    has_small_blocks = parameters.min_impurity > -np.inf and not has_moments(level)
    min_block_size = SMALL_BLOCK_SIZE if has_small_blocks else BLOCKS_PER_DIVISION
    max_scan_size = min(MIN_BLOCKS_PER_DIVISION * min_block_size, MAX_SCAN_SIZE)

    stack_size = 1
    stack[0, BLOCK_START], stack[0, BLOCK_STOP] = 0, len(entries)
    workspace.block_upper_bounds[0] = np.inf
    while stack_size and not workspace.cancel_flag[0]:
        stack_size -= 1
        cutoff = max(best_improvement, improvement_to_exceed) - margin
        if workspace.block_upper_bounds[stack_size] < cutoff:
            continue
        start, stop = stack[stack_size, BLOCK_START], stack[stack_size, BLOCK_STOP]
        edges[0], preceding_statistics = start, workspace.stored_statistics[stack_size]
        block_size = max((stop - start) // BLOCKS_PER_DIVISION + 1, min_block_size)
        is_scan = stop - start <= max_scan_size
        if has_vectors(level):
            block_size = limit_block_size(block_size, len(entries), cutoff, parameters, workspace)
            is_scan |= block_size < MIN_VECTOR_BLOCK_SIZE
        if is_scan and has_vectors(level):
            block_count = scan_vectors(
                entries[:stop], start, preceding_statistics, level, workspace
            )
        elif is_scan and has_moments(level):
            block_count = scan_moments(
                entries[:stop], start, preceding_statistics, level, workspace
            )
        else:
            if is_scan:
                block_count = divide_at_candidates(
                    entries[:stop], start, level, parameters, workspace
                )
            else:
                block_count = divide_evenly(entries[:stop], start, block_size, level, workspace)
            compute_edge_statistics(block_count, preceding_statistics, workspace)
        # A division that ends before `stop` leaves the rest of its range on the stack.
        has_remainder = edges[block_count] < stop
        if has_remainder:
            stack[stack_size, BLOCK_START] = edges[block_count]
            copy_statistics(workspace.statistics[2 * block_count], preceding_statistics)
            stack_size += 1
        candidate_stop = block_count + has_remainder
        # The first and last edges are needed only for bounds, which a scan does not compute.
        stop_edge = candidate_stop if is_scan else block_count + 1
        evaluate_splits(int(is_scan), stop_edge, parameters, workspace)
        best_improvement, best_position = select_best_edge(
            1,
            candidate_stop,
            best_improvement,
            best_position,
            improvement_to_exceed,
            absolute_tolerance,
            level,
            parameters,
            workspace,
        )
        if not is_scan:
            cutoff = max(best_improvement, improvement_to_exceed) - margin
            stack_size = _push_candidate_blocks(
                entries, block_count, stack_size, cutoff, level, parameters, workspace
            )
    return best_improvement, best_position


@compile_helper
def _push_candidate_blocks(
    entries: Array,
    block_count: int,
    stack_size: int,
    cutoff: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> int:
    """Push the blocks in which a split could reach `cutoff`, and return the new stack size."""
    for block in range(block_count - 1, -1, -1):
        start, stop = workspace.index_buffer[block], workspace.index_buffer[block + 1]
        if not have_different_ranks(entries, start, stop - 1):
            continue
        upper_bound = compute_upper_bound(block, stop - start, cutoff, level, parameters, workspace)
        if upper_bound >= cutoff:
            workspace.stored_indices[stack_size, BLOCK_START] = start
            workspace.stored_indices[stack_size, BLOCK_STOP] = stop
            workspace.block_upper_bounds[stack_size] = upper_bound
            preceding_statistics = workspace.statistics[2 * block]
            copy_statistics(preceding_statistics, workspace.stored_statistics[stack_size])
            stack_size += 1
    return stack_size
