"""The best split of each histogram of a batch.

The search runs twice. The first run evaluates categories and the edges between bins, and bounds
the thresholds inside each bin. The second gets the cells of the bins that may hold the best
threshold, and is exact.
"""

import numpy as np

from treecraft.kernels.arrays import (
    DISTINCT_COUNT,
    INDEX_MASK,
    PERFECT_COLUMN,
    WEIGHTED_IMPURITY,
    Array,
    ColumnSplits,
    LevelRows,
    MonotonicConstraints,
    SplitParameters,
)
from treecraft.kernels.category_search import find_best_category_split
from treecraft.kernels.column_records import (
    clear_split_record,
    compute_improvement_to_exceed,
    compute_node_impurities,
    compute_tolerance,
    record_column_split,
    set_constraint,
)
from treecraft.kernels.compilation import compile_helper, compile_inline, compile_kernel
from treecraft.kernels.histogram.arrays import (
    Binning,
    BinRecords,
    Cells,
    EdgeWorkspace,
    HistogramLayout,
    HistogramRecords,
)
from treecraft.kernels.histogram.edge_lists import list_bin_edges, list_value_edges
from treecraft.kernels.histogram.edge_search import find_best_edge
from treecraft.kernels.intrinsics import atomic_fetch_add
from treecraft.kernels.split_evaluation import call_criterion
from treecraft.kernels.statistics import (
    add_statistics,
    copy_statistics,
    get_total_weight,
    subtract_statistics,
)
from treecraft.kernels.workspace import CATEGORY_BRANCH, SplitWorkspace


@compile_kernel
def search_histograms(
    counter: Array,
    histograms_per_task: int,
    nodes: LevelRows,
    code_ranges: Array,
    binning: Binning,
    layout: HistogramLayout,
    parameters: SplitParameters,
    constraints: MonotonicConstraints,
    cells: Cells,
    bins: BinRecords,
    histograms: HistogramRecords,
    column_splits: ColumnSplits,
    edges: EdgeWorkspace,
    workspace: SplitWorkspace,
) -> None:
    """Fill `column_splits`. Each thread takes its next histograms from the shared `counter`.

    `nodes` has the statistics of the batch's nodes, and no rows. In the first run, `cells` has no
    partitions.
    """
    compute_node_impurities(nodes, parameters, workspace, column_splits.node_records)
    is_exact, column_count = len(cells.offsets) > 0, len(column_splits.split_records)
    histogram = stop = 0
    while not workspace.cancel_flag[0]:
        histogram += 1
        if histogram >= stop:
            histogram = atomic_fetch_add(counter, histograms_per_task)
            stop = histogram + histograms_per_task
        if histogram >= len(layout.shifts):
            return
        node, column = divmod(histogram, column_count)
        code_range = code_ranges[layout.nodes[node], column]
        if is_exact and binning.is_unordered[column]:
            continue
        clear_split_record(column_splits.split_records[column, node])
        if not is_exact:
            histograms.max_decreases[histogram] = np.nan
            item_count = list_bin_edges(
                histogram, binning.is_dense[column], code_range, nodes, layout, bins, edges
            )
        elif histograms.states[histogram]:
            item_count = list_value_edges(
                histogram,
                code_range,
                nodes,
                binning,
                layout,
                bins,
                cells,
                workspace.total_statistics,
                edges,
            )
        else:
            continue
        may_split = item_count > 1 or (
            item_count and edges.is_divisible[0] and not binning.is_unordered[column]
        )
        if may_split and column <= column_splits.node_records[PERFECT_COLUMN, node]:
            set_constraint(column, node, constraints, workspace.constraint)
            _search_items(
                histogram,
                item_count,
                is_exact,
                binning.is_unordered[column],
                nodes,
                layout,
                parameters,
                bins,
                histograms,
                column_splits,
                edges,
                workspace,
            )


@compile_inline
def _search_items(
    histogram: int,
    item_count: int,
    is_exact: bool,
    is_unordered: bool,
    nodes: LevelRows,
    layout: HistogramLayout,
    parameters: SplitParameters,
    bins: BinRecords,
    histograms: HistogramRecords,
    column_splits: ColumnSplits,
    edges: EdgeWorkspace,
    workspace: SplitWorkspace,
) -> None:
    """Find and record the best split of the items in `edges`."""
    node, column = divmod(histogram, len(column_splits.split_records))
    start, stop = layout.offsets[histogram], layout.offsets[histogram + 1]
    statistics, node_records = bins.statistics[0][start:stop], column_splits.node_records
    learns_missing_branch = _compute_totals(
        edges.statistics[item_count], statistics[-1], nodes, parameters, workspace
    )
    total_impurity = workspace.total_impurity[0]
    if max(node_records[WEIGHTED_IMPURITY, node], total_impurity) == np.inf:
        return  # An objective has no estimate for the rows.
    tolerance = compute_tolerance(node, nodes, parameters, node_records)
    if is_unordered:
        column_splits.split_records[column, node, DISTINCT_COUNT] = item_count
        for item in range(item_count):
            copy_statistics(statistics[edges.bins[item]], workspace.stored_statistics[item])
        proxy_improvement, missing_branch = find_best_category_split(
            item_count, learns_missing_branch, tolerance, nodes, parameters, workspace
        )
        for item in range(item_count):
            bins.branches[start + edges.bins[item]] = workspace.stored_indices[
                item, CATEGORY_BRANCH
            ]
    else:
        proxy_improvement, edge, missing_branch = find_best_edge(
            item_count,
            is_exact,
            learns_missing_branch,
            compute_improvement_to_exceed(node, total_impurity, parameters, node_records),
            tolerance,
            edges,
            nodes,
            parameters,
            workspace,
        )
        if is_exact:
            _record_threshold(histogram, edge, edges, workspace, histograms)
        else:
            histograms.max_decreases[histogram] = _record_bounds(
                item_count, total_impurity, edges, bins.max_decreases[start:stop]
            )
    if proxy_improvement > -np.inf:
        record_column_split(
            column,
            node,
            proxy_improvement,
            missing_branch,
            0.0,
            item_count if is_unordered and parameters.multiway else 0,
            nodes,
            parameters,
            workspace,
            column_splits,
        )


@compile_helper
def _compute_totals(
    non_missing: Array,
    missing: Array,
    nodes: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> bool:
    """Fill the totals of `workspace`, and return whether a branch for missing values is learned.

    The node's own sums have other rounding errors, which could leave a branch a negative weight.
    """
    learns_missing_branch = (
        parameters.learns_missing_branch and get_total_weight(missing, nodes) > 0
    )
    copy_statistics(missing, workspace.missing_statistics)
    copy_statistics(non_missing, workspace.total_statistics)
    if learns_missing_branch:
        add_statistics(missing, workspace.total_statistics)
    copy_statistics(workspace.total_statistics, workspace.statistics[0])
    call_criterion(
        parameters.impurity_address, workspace.statistics, 1, workspace.total_impurity, workspace
    )
    return learns_missing_branch


@compile_helper
def _record_bounds(
    item_count: int, total_impurity: float, edges: EdgeWorkspace, max_decreases: Array
) -> float:
    """Fill `max_decreases` for the bins of a histogram, and return the largest, or NaN."""
    largest = np.nan
    for item in range(item_count):
        if edges.upper_bounds[item] == edges.upper_bounds[item]:
            if largest != largest:
                for bin_index in range(len(max_decreases)):
                    max_decreases[bin_index] = np.nan
            decrease = max_decreases[edges.bins[item] & INDEX_MASK] = (
                total_impurity + edges.upper_bounds[item]
            )
            largest = largest if largest > decrease else decrease
    return largest


@compile_helper
def _record_threshold(
    histogram: int,
    edge: int,
    edges: EdgeWorkspace,
    workspace: SplitWorkspace,
    histograms: HistogramRecords,
) -> None:
    left = workspace.best_left_statistics
    branch_statistics = histograms.branch_statistics[histogram]
    copy_statistics(left, branch_statistics[0])
    subtract_statistics(workspace.total_statistics, left, branch_statistics[1])
    for side in range(2):
        copy_statistics(edges.boundaries[edge, side], histograms.boundaries[histogram, side])
