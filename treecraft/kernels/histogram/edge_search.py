"""The best edge of a histogram, by branch and bound; compare `kernels/threshold_search.py`.

The statistics at every edge are known, so a division into blocks reads no row.
"""

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, LevelRows, SplitParameters
from treecraft.kernels.block_bounds import compute_upper_bound
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.histogram.arrays import EdgeWorkspace
from treecraft.kernels.histogram.strip_bound import compute_strip_bound
from treecraft.kernels.split_evaluation import (
    evaluate_splits,
    get_proxy_improvement,
)
from treecraft.kernels.statistics import has_class_counts, subtract_with_tolerance
from treecraft.kernels.threshold_selection import (
    MISSING_LEFT,
    NO_POSITION,
    TOLERANCE_MARGIN,
    get_missing_branch,
    needs_another_search,
    select_best_edge,
)
from treecraft.kernels.workspace import BLOCK_START, BLOCK_STOP, SplitWorkspace

# A range is divided into this many blocks. The bound for two classes rules out larger ones.
_BLOCK_COUNT, _TWO_CLASS_BLOCK_COUNT = 12, 5


@compile_helper
def find_best_edge(
    item_count: int,
    is_exact: bool,
    learns_missing_branch: bool,
    improvement_to_exceed: float,
    absolute_tolerance: float,
    edges: EdgeWorkspace,
    nodes: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> tuple[float, int, int]:
    """Return the best proxy improvement, or -inf, and the selected edge and missing branch.

    It also fills `edges.upper_bounds` for each item that could reach the best improvement.
    """
    margin, best_improvement, position = TOLERANCE_MARGIN * absolute_tolerance, -np.inf, NO_POSITION
    for item in range(item_count):
        edges.upper_bounds[item] = np.nan
    stack_size = _push_all_items(item_count, learns_missing_branch, workspace)
    while stack_size and not workspace.cancel_flag[0]:
        stack_size -= 1
        if (
            workspace.block_upper_bounds[stack_size]
            >= max(best_improvement, improvement_to_exceed) - margin
        ):
            block_count = _divide_range(stack_size, is_exact, edges, nodes, workspace)
            evaluate_splits(0, block_count + 1, parameters, workspace)
            best_improvement, position = select_best_edge(
                1,
                block_count,
                best_improvement,
                position,
                improvement_to_exceed,
                absolute_tolerance,
                nodes,
                parameters,
                workspace,
            )
            cutoff = max(best_improvement, improvement_to_exceed) - margin
            stack_size = _push_candidate_blocks(
                block_count, stack_size, is_exact, cutoff, edges, nodes, parameters, workspace
            )
        if not stack_size and needs_another_search(workspace):
            stack_size = _push_all_items(item_count, learns_missing_branch, workspace)
    return (
        best_improvement,
        position & INDEX_MASK,
        get_missing_branch(position, learns_missing_branch),
    )


@compile_helper
def _push_all_items(item_count: int, learns_missing_branch: bool, workspace: SplitWorkspace) -> int:
    """Start the stack with a range for each side of the missing values; return its size."""
    if learns_missing_branch:
        _push_range(0, MISSING_LEFT, MISSING_LEFT + item_count, np.inf, workspace)
    return _push_range(int(learns_missing_branch), 0, item_count, np.inf, workspace)


@compile_helper
def _push_range(
    stack_size: int, start: int, stop: int, upper_bound: float, workspace: SplitWorkspace
) -> int:
    workspace.stored_indices[stack_size, BLOCK_START] = start
    workspace.stored_indices[stack_size, BLOCK_STOP] = stop
    workspace.block_upper_bounds[stack_size] = upper_bound
    return stack_size + 1


@compile_helper
def _divide_range(
    stack_index: int,
    is_exact: bool,
    edges: EdgeWorkspace,
    nodes: LevelRows,
    workspace: SplitWorkspace,
) -> int:
    """Store the positions and statistics of the blocks' edges, and return the number of blocks."""
    statistics, positions = workspace.statistics, workspace.index_buffer
    start = workspace.stored_indices[stack_index, BLOCK_START]
    item_count = workspace.stored_indices[stack_index, BLOCK_STOP] - start
    block_count = _TWO_CLASS_BLOCK_COUNT if _has_two_classes(nodes) else _BLOCK_COUNT
    # Single values need no bound, so a longer range of them is worth scanning.
    if item_count <= (4 * block_count if is_exact else 3 * block_count // 2):
        block_count = item_count
        for edge in range(block_count + 1):
            positions[edge] = start + edge
    else:
        for edge in range(block_count + 1):
            positions[edge] = start + item_count * edge // block_count
    for statistic in range(statistics.shape[1]):
        total = workspace.total_statistics[statistic]
        missing = workspace.missing_statistics[statistic] if start >= MISSING_LEFT else 0.0
        for edge in range(block_count + 1):
            left = edges.statistics[positions[edge] & INDEX_MASK, statistic] + missing
            statistics[2 * edge & INDEX_MASK, statistic] = left
            statistics[(2 * edge + 1) & INDEX_MASK, statistic] = subtract_with_tolerance(
                total, left
            )
    return int(block_count)


@compile_helper
def _push_candidate_blocks(
    block_count: int,
    stack_size: int,
    is_exact: bool,
    cutoff: float,
    edges: EdgeWorkspace,
    nodes: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> int:
    """Push each block that could reach `cutoff`, or record its bound if it is a single item."""
    positions, range_bound = workspace.index_buffer, workspace.block_upper_bounds[stack_size]
    for block in range(block_count - 1, -1, -1):
        item, size = positions[block] & INDEX_MASK, positions[block + 1] - positions[block]
        # The edges count even if the criterion is wrong to claim that it is concave.
        edge_bound = max(
            get_proxy_improvement(block, parameters, workspace),
            get_proxy_improvement(block + 1, parameters, workspace),
        )
        inner_bound = -np.inf
        if size > 1 and edge_bound >= cutoff:
            inner_bound = np.inf
        elif size > 1 and _has_two_classes(nodes):
            path = edges.statistics[item : item + size + 1]
            inner_bound = compute_strip_bound(block, path, cutoff, parameters, workspace)
        elif size > 1 or edges.is_divisible[item]:
            # Before the exact search, the tightest bound is always worth its time.
            block_size = size if is_exact else INDEX_MASK
            inner_bound = compute_upper_bound(
                block, block_size, cutoff, nodes, parameters, workspace
            )
        upper_bound = max(edge_bound, min(inner_bound, range_bound))
        if upper_bound >= cutoff and size > 1:
            stack_size = _push_range(
                stack_size, positions[block], positions[block + 1], upper_bound, workspace
            )
        elif upper_bound >= cutoff and not edges.upper_bounds[item] > upper_bound:
            edges.upper_bounds[item] = upper_bound
    return stack_size


@compile_helper
def _has_two_classes(nodes: LevelRows) -> bool:
    return has_class_counts(nodes) and nodes.node_statistics.shape[1] == 2
