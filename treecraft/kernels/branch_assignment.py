"""Assigning rows to branches, by reading BRANCH_START_BIT in each node's selected column.

A split's *boundary cells* are the table cells whose values define it: one on each side of a
threshold, or one for each category.
"""

from treecraft.kernels.arrays import (
    BRANCH_START_BIT,
    NO_BRANCH,
    NO_COLUMN,
    ROW_INDEX_MASK,
    Array,
    LevelBranches,
    LevelRows,
    NodeSplits,
    SortedColumns,
)
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.entries import find_run_end, get_node_entries, get_non_missing_entries
from treecraft.kernels.intrinsics import prefetch_row
from treecraft.kernels.statistics import accumulate_statistics


@compile_kernel
def assign_branches(
    first_node: int,
    stop_node: int,
    sorted_columns: SortedColumns,
    level: LevelRows,
    dataset_row_count: int,
    multiway: bool,
    node_splits: NodeSplits,
    branches: LevelBranches,
    boundary_cells: Array,
    boundary_branches: Array,
) -> None:
    """Fill `branches` and the two boundary arrays for a range of nodes.

    A cell's index is `column * dataset_row_count + row`. Its branch is numbered within its node.
    """
    boundary_offsets = node_splits.boundary_offsets
    for node in range(first_node, stop_node):
        column = node_splits.columns[node]
        if column == NO_COLUMN:
            continue
        node_entries = get_node_entries(sorted_columns, column, level, node)
        entries = get_non_missing_entries(node_entries)
        start = branch = 0
        # Each iteration handles one category, or one side of a threshold.
        for boundary in range(boundary_offsets[node], boundary_offsets[node + 1]):
            if sorted_columns.is_unordered[column]:
                stop = find_run_end(entries, start)
            else:
                stop = len(entries) if start else _find_split_position(entries)
            if entries[start] & BRANCH_START_BIT:
                branch = branch + 1 if multiway else 1 - branch
            _assign_entries(entries[start:stop], branches.offsets[node] + branch, level, branches)
            row = entries[start if branch else stop - 1] & ROW_INDEX_MASK
            boundary_cells[boundary] = column * dataset_row_count + level.dataset_rows[row]
            boundary_branches[boundary] = branch
            start = stop
        missing_entries, branch = node_entries[len(entries) :], node_splits.missing_branches[node]
        if branch != NO_BRANCH:
            _assign_entries(missing_entries, branches.offsets[node] + branch, level, branches)
        else:
            for entry in missing_entries:
                branches.row_branches[entry & ROW_INDEX_MASK] = NO_BRANCH


@compile_helper
def _find_split_position(entries: Array) -> int:
    for position in range(1, len(entries)):
        if entries[position] & BRANCH_START_BIT:
            return position
    return len(entries)


@compile_helper
def _assign_entries(entries: Array, branch: int, level: LevelRows, branches: LevelBranches) -> None:
    accumulate_statistics(entries, level, branches.statistics[branch])
    branches.row_counts[branch] += len(entries)
    for position in range(len(entries)):
        prefetch_row(branches.row_branches, entries, position)
        branches.row_branches[entries[position] & ROW_INDEX_MASK] = branch
