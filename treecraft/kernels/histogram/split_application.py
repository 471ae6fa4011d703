"""Describing the selected splits of a batch, and assigning the rows of a partition to branches."""

import numpy as np

from treecraft.kernels.arrays import (
    INDEX_MASK,
    NO_BRANCH,
    NO_COLUMN,
    Array,
    LevelBranches,
    LevelRows,
    NodeSplits,
)
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.histogram.accumulation import get_node_codes
from treecraft.kernels.histogram.arrays import (
    CODE,
    FIRST_CODE,
    KEY,
    LAST_CODE,
    MISSING_CODE,
    Binning,
    BinRecords,
    CodeColumns,
    HistogramLayout,
    HistogramRecords,
)
from treecraft.kernels.histogram.column_views import convert_key_to_bits, read_cell
from treecraft.kernels.statistics import (
    add_statistics,
    copy_statistics,
    count_equal_items,
    get_total_weight,
)

# The columns of an array of *boundaries*, the values that define splits, after KEY and CODE.
BITS, BRANCH = range(2, 4)
BOUNDARY_SIZE = 4
_ROWS_PER_TILE = 256


@compile_kernel
def describe_splits(
    node_splits: NodeSplits,
    nodes: LevelRows,
    views: Array,
    is_unordered: Array,
    layout: HistogramLayout,
    bins: BinRecords,
    histograms: HistogramRecords,
    branch_statistics: Array,
    boundaries: Array,
) -> None:
    """Fill `boundaries`, and add to the zeros in `branch_statistics`, for a batch's splits."""
    for node, column in enumerate(node_splits.columns):
        if column == NO_COLUMN:
            continue
        histogram = node * len(views) + column
        branches = branch_statistics[node_splits.branch_offsets[node] :]
        values = boundaries[node_splits.boundary_offsets[node] :]
        if is_unordered[column]:
            _describe_categories(
                histogram, node_splits.missing_branches[node], nodes, layout, bins, branches, values
            )
            continue
        for side in range(2):
            copy_statistics(histograms.branch_statistics[histogram, side], branches[side])
            key = histograms.boundaries[histogram, side, KEY]
            code = histograms.boundaries[histogram, side, CODE]
            _set_boundary(key, code, convert_key_to_bits(views[column], key), side, values[side])


@compile_helper
def _describe_categories(
    histogram: int,
    missing_branch: int,
    nodes: LevelRows,
    layout: HistogramLayout,
    bins: BinRecords,
    branch_statistics: Array,
    boundaries: Array,
) -> None:
    start, missing_bin = layout.offsets[histogram], layout.offsets[histogram + 1] - 1
    statistics, count, first_branch = bins.statistics[0], 0, 0
    for bin_index in range(start, missing_bin):
        if get_total_weight(statistics[bin_index], nodes) > 0:
            if not count:  # The first category's group is branch 0.
                first_branch = bins.branches[bin_index]
            code = layout.first_codes[histogram] + bin_index - start
            branch = bins.branches[bin_index] ^ first_branch
            _set_boundary(code, code, code, branch, boundaries[count])
            add_statistics(statistics[bin_index], branch_statistics[branch])
            count += 1
    if missing_branch != NO_BRANCH:
        add_statistics(statistics[missing_bin], branch_statistics[missing_branch])


@compile_helper
def _set_boundary(key: int, code: int, bits: int, branch: int, boundary: Array) -> None:
    boundary[KEY], boundary[CODE], boundary[BITS], boundary[BRANCH] = key, code, bits, branch


@compile_kernel
def divide_code_ranges(
    node_splits: NodeSplits,
    boundaries: Array,
    is_split: Array,
    is_unordered: Array,
    child_ranges: Array,
) -> None:
    """Narrow `child_ranges`, which are copies of their parents', in each threshold's column."""
    child = 0
    for node, column in enumerate(node_splits.columns):
        if is_split[node]:
            if not is_unordered[column]:
                boundary = node_splits.boundary_offsets[node]
                child_ranges[child, column, LAST_CODE] = boundaries[boundary, CODE]
                child_ranges[child + 1, column, FIRST_CODE] = boundaries[boundary + 1, CODE]
            child += node_splits.branch_offsets[node + 1] - node_splits.branch_offsets[node]


@compile_kernel
def assign_coded_branches(
    node_splits: NodeSplits,
    boundaries: Array,
    is_split: Array,
    views: Array,
    binning: Binning,
    code_columns: CodeColumns,
    level: LevelRows,
    code_branches: Array,
    branches: LevelBranches,
) -> None:
    """Fill `branches.row_branches` and `.row_counts`. `code_branches` has an item for each code."""
    for node, column in enumerate(node_splits.columns):
        if not is_split[node]:
            continue
        codes = get_node_codes(code_columns, column, level, node)
        first_row, first_branch = level.node_offsets[node], branches.offsets[node]
        row_branches = branches.row_branches[first_row : first_row + len(codes)]
        values = boundaries[
            node_splits.boundary_offsets[node] : node_splits.boundary_offsets[node + 1]
        ]
        missing_branch = node_splits.missing_branches[node]
        if missing_branch != NO_BRANCH:
            missing_branch += first_branch
        if binning.is_unordered[column]:
            # A row of weight 0 would be in no bin, and must not get another node's branch.
            for code in range(binning.code_counts[column]):
                code_branches[code] = first_branch
            code_branches[MISSING_CODE] = missing_branch
            for boundary in range(len(values)):
                code_branches[values[boundary, CODE]] = first_branch + values[boundary, BRANCH]
            for index in range(len(codes)):
                row_branches[index] = code_branches[codes[index]]
        else:
            _compare_codes(codes, values[0, CODE], first_branch, missing_branch, row_branches)
            if values[0, CODE] == values[1, CODE]:
                _compare_keys(
                    codes, values[0], views[column], level.dataset_rows[first_row:], row_branches
                )
        _count_rows(row_branches, first_branch, branches.offsets[node + 1], branches.row_counts)


@compile_helper
def _compare_codes(
    codes: Array, low_code: int, left_branch: int, missing_branch: int, row_branches: Array
) -> None:
    """Assign rows by their codes alone. The narrow types let a vector hold more of them."""
    left = np.int32(left_branch)
    right = np.int32(left_branch + 1)
    missing = np.int32(missing_branch)
    for index in range(len(codes)):
        branch = right if codes[index] > np.uint16(low_code) else left
        row_branches[index] = missing if codes[index] == np.uint16(MISSING_CODE) else branch


@compile_helper
def _compare_keys(
    codes: Array, low: Array, view: Array, dataset_rows: Array, row_branches: Array
) -> None:
    """Move to the right branch the rows that have the code of `low`, but a greater key."""
    low_code = np.uint16(low[CODE])
    for start in range(0, len(codes), _ROWS_PER_TILE):
        tile = codes[start : start + _ROWS_PER_TILE]
        if count_equal_items(tile, low_code):
            for index in range(start, start + len(tile)):
                if codes[index] == low_code:
                    row_branches[index] += read_cell(view, dataset_rows[index])[0] > low[KEY]


@compile_helper
def _count_rows(
    row_branches: Array, first_branch: int, stop_branch: int, row_counts: Array
) -> None:
    if stop_branch - first_branch > 2:
        for branch in row_branches:
            if branch != NO_BRANCH:
                row_counts[branch & INDEX_MASK] += 1
        return
    for branch in range(first_branch, stop_branch):
        row_counts[branch] = count_equal_items(row_branches, np.int32(branch))
