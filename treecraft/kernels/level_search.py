"""The best split of each column in each open node of a level, from the sorted entries."""

import numpy as np

from treecraft.kernels.arrays import (
    DISTINCT_COUNT,
    PERFECT_COLUMN,
    WEIGHTED_IMPURITY,
    Array,
    ColumnSplits,
    LevelRows,
    MonotonicConstraints,
    RowMapping,
    SortedColumns,
    SplitParameters,
)
from treecraft.kernels.category_search import (
    build_category_histogram,
    find_best_category_split,
    mark_category_branches,
)
from treecraft.kernels.column_records import (
    clear_split_record,
    compute_improvement_to_exceed,
    compute_node_impurities,
    compute_tolerance,
    record_column_split,
    set_constraint,
)
from treecraft.kernels.compilation import compile_helper, compile_inline, compile_kernel
from treecraft.kernels.entries import (
    count_distinct_ranks,
    get_node_entries,
    get_non_missing_entries,
)
from treecraft.kernels.entry_partition import partition_entries
from treecraft.kernels.intrinsics import atomic_fetch_add
from treecraft.kernels.split_evaluation import (
    call_criterion,
    compute_log2_candidate_count,
)
from treecraft.kernels.statistics import (
    accumulate_statistics,
    clear_statistics,
    copy_statistics,
    set_positive_class_bits,
    subtract_statistics,
)
from treecraft.kernels.threshold_search import find_best_threshold
from treecraft.kernels.workspace import SplitWorkspace


@compile_kernel
def search_level(
    column_counter: Array,
    thread_index: int,
    is_open: Array,
    sorted_columns: SortedColumns,
    mapping: RowMapping,
    level: LevelRows,
    parameters: SplitParameters,
    constraints: MonotonicConstraints,
    workspace: SplitWorkspace,
    column_splits: ColumnSplits,
) -> None:
    """Fill `column_splits`. Each thread takes its next column from the shared `column_counter`.

    The entries are still those of the parent level. Each parent's are partitioned just before its
    children are searched, while they are in the cache.
    """
    if parameters.impurity_address:
        compute_node_impurities(level, parameters, workspace, column_splits.node_records)
    buffers, buffer_indices = sorted_columns.buffers, sorted_columns.buffer_indices
    column_count, is_root = len(column_splits.split_records), not len(mapping.new_rows)
    swap_index = column_count + thread_index
    while not workspace.cancel_flag[0]:
        column = atomic_fetch_add(column_counter, 1)
        if column >= column_count:
            return
        source = buffers[buffer_indices[column]]
        if is_root:
            set_positive_class_bits(source, level)
        else:
            source_index = buffer_indices[column]
            buffer_indices[column] = buffer_indices[swap_index]
            buffer_indices[swap_index] = source_index
        destination = buffers[buffer_indices[column]]
        for parent in range(len(mapping.child_offsets) - 1):
            first_node, end_node = mapping.child_offsets[parent], mapping.child_offsets[parent + 1]
            if not is_root and _is_any_set(is_open[first_node:end_node]):
                partition_entries(parent, source, destination, mapping, level, workspace)
            for node in range(first_node, end_node):
                clear_split_record(column_splits.split_records[column, node])
                if is_open[node] and not workspace.cancel_flag[0]:
                    set_constraint(column, node, constraints, workspace.constraint)
                    _search_column(
                        column, node, sorted_columns, level, parameters, workspace, column_splits
                    )


@compile_helper
def _is_any_set(flags: Array) -> bool:
    count = 0
    for flag in flags:
        count += flag
    return count > 0


@compile_inline
def _search_column(
    column: int,
    node: int,
    sorted_columns: SortedColumns,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
    column_splits: ColumnSplits,
) -> None:
    """Mark the best split of `column` in the entries of `node`, and fill its record."""
    node_entries = get_node_entries(sorted_columns, column, level, node)
    entries = get_non_missing_entries(node_entries)
    record, node_records = column_splits.split_records[column, node], column_splits.node_records
    has_ties, is_unordered = sorted_columns.has_ties[column], sorted_columns.is_unordered[column]
    distinct_count = count_distinct_ranks(entries) if has_ties else len(entries)
    record[DISTINCT_COUNT] = distinct_count
    if distinct_count < 2 or column > node_records[PERFECT_COLUMN, node]:
        return

    node_impurity = node_records[WEIGHTED_IMPURITY, node]
    learns_missing_branch = parameters.learns_missing_branch and len(entries) < len(node_entries)
    total_impurity = _compute_total_statistics(
        node_entries[len(entries) :], node, node_impurity, level, parameters, workspace
    )
    workspace.total_impurity[0] = total_impurity
    if max(node_impurity, total_impurity) == np.inf:  # An objective has no estimate for the rows.
        return
    tolerance, mdl_penalty = compute_tolerance(node, level, parameters, node_records), 0.0
    if parameters.mdl_penalty_per_bit:
        bits = compute_log2_candidate_count(
            distinct_count, is_unordered, parameters.multiway, learns_missing_branch
        )
        mdl_penalty = parameters.mdl_penalty_per_bit * bits

    if is_unordered:
        build_category_histogram(entries, level, workspace)
        proxy_improvement, missing_branch = find_best_category_split(
            distinct_count, learns_missing_branch, tolerance, level, parameters, workspace
        )
        mark_category_branches(entries, workspace.stored_indices[:distinct_count])
    else:
        proxy_improvement, missing_branch = find_best_threshold(
            entries,
            learns_missing_branch,
            compute_improvement_to_exceed(node, total_impurity, parameters, node_records)
            + mdl_penalty,
            tolerance,
            level,
            parameters,
            workspace,
        )
    if proxy_improvement > -np.inf:
        record_column_split(
            column,
            node,
            proxy_improvement,
            missing_branch,
            mdl_penalty,
            distinct_count if is_unordered and parameters.multiway else 0,
            level,
            parameters,
            workspace,
            column_splits,
        )


@compile_helper
def _compute_total_statistics(
    missing_entries: Array,
    node: int,
    node_impurity: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> float:
    """Fill `workspace.total_statistics` and `.missing_statistics`; return the first's impurity."""
    copy_statistics(level.node_statistics[node], workspace.total_statistics)
    if not len(missing_entries):
        return node_impurity
    clear_statistics(workspace.missing_statistics)
    accumulate_statistics(missing_entries, level, workspace.missing_statistics)
    if parameters.learns_missing_branch:
        return node_impurity
    non_missing = workspace.statistics[0]
    subtract_statistics(level.node_statistics[node], workspace.missing_statistics, non_missing)
    copy_statistics(non_missing, workspace.total_statistics)
    if not parameters.impurity_address:
        return node_impurity
    outputs = workspace.criterion_outputs[:1]
    call_criterion(parameters.impurity_address, workspace.statistics, 1, outputs, workspace)
    return float(outputs[0])
