"""The pass over a partition that builds its histograms."""

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, Array, LevelRows
from treecraft.kernels.compilation import compile_helper, compile_inline, compile_kernel
from treecraft.kernels.histogram.arrays import CodeColumns, HistogramLayout
from treecraft.kernels.histogram.layout import compute_bin, get_bin_parameters
from treecraft.kernels.intrinsics import add_pair
from treecraft.kernels.row_partition import gather_items
from treecraft.kernels.statistics import (
    SUM_OF_SQUARES,
    add_statistics,
    clear_statistics,
    copy_statistics,
    get_row_weight,
    has_class_counts,
    has_moments,
)

ROWS_PER_TILE = 1024
MAX_COPIED_SUMS = 3072
_MAX_COPY_COUNT = 8


@compile_inline
def get_node_codes(code_columns: CodeColumns, column: int, level: LevelRows, node: int) -> Array:
    """Return the codes of `node` in `column`."""
    buffer: Array = code_columns.buffers[code_columns.buffer_indices[column]]
    return buffer[level.node_offsets[node] : level.node_offsets[node + 1]]


@compile_kernel
def reorder_codes(
    first_column: int,
    stop_column: int,
    swap_index: int,
    nodes: Array,
    node_offsets: Array,
    parent_rows: Array,
    code_columns: CodeColumns,
) -> None:
    """Move the codes of `nodes` from the order of the parent level's rows to that of their own."""
    buffers, indices = code_columns.buffers, code_columns.buffer_indices
    for column in range(first_column, stop_column):
        source, destination = buffers[indices[column]], buffers[indices[swap_index]]
        indices[column], indices[swap_index] = indices[swap_index], indices[column]
        for node in nodes:
            rows = parent_rows[node_offsets[node] : node_offsets[node + 1]]
            gather_items(source, rows, destination[node_offsets[node] :])


@compile_kernel
def build_histograms(
    first_column: int,
    stop_column: int,
    code_columns: CodeColumns,
    level: LevelRows,
    target_offsets: Array,
    layout: HistogramLayout,
    slots: Array,
    copies: Array,
    sums: Array,
) -> None:
    """Fill the bins of a range of columns in `sums`, which is [bin, statistic] flattened.

    `target_offsets[node]` is added to the centered targets. `slots` and `copies` are scratch space
    for ROWS_PER_TILE indices and MAX_COPIED_SUMS floats.
    """
    statistic_count = level.node_statistics.shape[1]
    column_count = len(layout.shifts) // len(layout.nodes)
    for index, node in enumerate(layout.nodes):
        for column in range(first_column, stop_column):
            histogram = index * column_count + column
            codes = get_node_codes(code_columns, column, level, node)
            start, stop = layout.offsets[histogram], layout.offsets[histogram + 1]
            bins = sums[start * statistic_count : stop * statistic_count]
            copy_count = 1 if layout.shifts[histogram] else _count_copies(len(bins), len(codes))
            totals = bins if copy_count == 1 else copies[: copy_count * len(bins)]
            clear_statistics(totals)
            for offset in range(0, len(codes), ROWS_PER_TILE):
                tile_codes = codes[offset : offset + ROWS_PER_TILE]
                first_row, tile_slots = level.node_offsets[node] + offset, slots[: len(tile_codes)]
                _compute_slots(histogram, first_row, tile_codes, level, layout, tile_slots)
                if copy_count > 1:
                    _alternate_copies(copy_count, len(bins), tile_slots)
                _add_rows(first_row, tile_slots, level, target_offsets[node], totals)
            if copy_count > 1:
                copy_statistics(totals, bins)
                for copy in range(1, copy_count):
                    add_statistics(totals[copy * len(bins) :], bins)


@compile_helper
def _count_copies(sum_count: int, row_count: int) -> int:
    """Return how many copies of a histogram the rows should alternate between.

    With one copy, consecutive rows that have the same value wait for each other's addition.
    """
    copy_count = 1
    while copy_count < _MAX_COPY_COUNT and 2 * copy_count * sum_count <= min(
        row_count, MAX_COPIED_SUMS
    ):
        copy_count *= 2
    return copy_count


@compile_helper
def _alternate_copies(copy_count: int, sum_count: int, slots: Array) -> None:
    for index in range(len(slots)):
        slots[index] += np.uint32((index & (copy_count - 1)) * sum_count)


@compile_helper
def _compute_slots(
    histogram: int,
    first_row: int,
    codes: Array,
    level: LevelRows,
    layout: HistogramLayout,
    slots: Array,
) -> None:
    """Fill `slots` with the index of the sum that gets each row's weight. This is vectorized."""
    first_code, shift, missing_bin = get_bin_parameters(histogram, layout)
    statistic_count = level.node_statistics.shape[1]
    if has_class_counts(level):
        class_indices = level.class_indices[first_row:]
        for index in range(len(slots)):
            bin_index = compute_bin(codes[index], first_code, shift, missing_bin)
            slots[index] = bin_index * statistic_count + class_indices[index]
    else:
        for index in range(len(slots)):
            slots[index] = (
                compute_bin(codes[index], first_code, shift, missing_bin) * statistic_count
            )


@compile_helper
def _add_rows(
    first_row: int, slots: Array, level: LevelRows, target_offset: float, bins: Array
) -> None:
    weights = level.weights[first_row:]
    if has_moments(level):
        targets = level.centered_targets[first_row:]
        for index in range(len(slots)):
            slot, target = np.int64(slots[index]), targets[index] + target_offset
            weight = get_row_weight(weights, index)
            add_pair(bins, slot, weight, weight * target)
            bins[(slot + SUM_OF_SQUARES) & INDEX_MASK] += weight * target * target
        return
    for index in range(len(slots)):
        bins[slots[index]] += get_row_weight(weights, index)
    vectors = level.vectors[first_row:]
    for statistic in range(vectors.shape[1]):
        statistic_bins = bins[1 + statistic :]
        for index in range(len(slots)):
            statistic_bins[slots[index]] += vectors[index, statistic]
