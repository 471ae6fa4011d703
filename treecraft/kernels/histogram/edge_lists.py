"""Listing the edges of a histogram: first between its bins, and later between its exact values."""

from treecraft.kernels.arrays import INDEX_MASK, Array, LevelRows
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.histogram.arrays import (
    CODE,
    FETCHED,
    FIRST_CODE,
    KEY,
    LAST_CODE,
    SINGLE_VALUE,
    Binning,
    BinRecords,
    Cells,
    EdgeWorkspace,
    HistogramLayout,
)
from treecraft.kernels.histogram.bucket_sort import sort_pairs
from treecraft.kernels.histogram.layout import compute_bin_codes, find_bin_knot
from treecraft.kernels.intrinsics import flatten_rows
from treecraft.kernels.statistics import (
    add_statistics,
    clear_statistics,
    copy_statistics,
    get_total_weight,
)


@compile_helper
def list_bin_edges(
    histogram: int,
    is_dense: bool,
    code_range: Array,
    nodes: LevelRows,
    layout: HistogramLayout,
    bins: BinRecords,
    edges: EdgeWorkspace,
) -> int:
    """Make an item of each bin that has rows, and return their count.

    It also merges the partitions' histograms, and narrows `code_range` to those bins.
    """
    start, stop = layout.offsets[histogram], layout.offsets[histogram + 1]
    statistics = bins.statistics[0][start:stop]
    first_code = layout.first_codes[histogram]
    item_count = 0
    for partition in range(1, len(bins.statistics)):
        add_statistics(
            flatten_rows(bins.statistics[partition][start:stop]), flatten_rows(statistics)
        )
    for bin_index in range(len(statistics) - 1):
        edges.bins[item_count & INDEX_MASK] = bin_index
        item_count += get_total_weight(statistics[bin_index], nodes) > 0
    for statistic in range(statistics.shape[1]):
        total = edges.statistics[0, statistic] = 0.0
        for item in range(item_count):
            total += statistics[edges.bins[item] & INDEX_MASK, statistic]
            edges.statistics[item + 1, statistic] = total
    for item in range(item_count):
        # In a dense column, the knots have the odd codes.
        edges.is_divisible[item] = not (is_dense & (first_code + edges.bins[item]) & 1)
    if item_count:
        last_code = compute_bin_codes(histogram, edges.bins[item_count - 1], layout)[1]
        code_range[FIRST_CODE] = compute_bin_codes(histogram, edges.bins[0], layout)[0]
        code_range[LAST_CODE] = min(code_range[LAST_CODE], last_code)
    return item_count


@compile_helper
def list_value_edges(
    histogram: int,
    code_range: Array,
    nodes: LevelRows,
    binning: Binning,
    layout: HistogramLayout,
    bins: BinRecords,
    cells: Cells,
    preceding: Array,
    edges: EdgeWorkspace,
) -> int:
    """Make an edge between every two consecutive values that are known; return the item count.

    `preceding` is scratch space for the statistics before a bin.
    """
    start, stop = layout.offsets[histogram], layout.offsets[histogram + 1]
    statistics, column = bins.statistics[0][start:stop], histogram % len(binning.knot_counts)
    pairs = edges.sorted_cells[0][: _sort_cells(histogram, cells, edges)]
    edge, position, has_previous = 1, 0, False
    clear_statistics(preceding)
    clear_statistics(edges.statistics[0])
    for bin_index in range(len(statistics) - 1):
        state = bins.states[start + bin_index]
        if state:
            copy_statistics(preceding, edges.statistics[edge])
        if state == SINGLE_VALUE:
            knot = find_bin_knot(histogram, bin_index, code_range, layout, binning)
            key, code = binning.knot_keys[column, knot], binning.knot_codes[column, knot]
            edge, has_previous = _append_value(key, code, edge, has_previous, edges), True
        elif state == FETCHED:
            last_code = compute_bin_codes(histogram, bin_index, layout)[1]
            while position < len(pairs):
                cell = pairs[position & INDEX_MASK, 1] & INDEX_MASK
                key, code = cells.values[cell, KEY], cells.values[cell, CODE]
                if code > last_code:
                    break
                edge, has_previous = _append_value(key, code, edge, has_previous, edges), True
                add_statistics(cells.statistics[cell], edges.statistics[edge & INDEX_MASK])
                position += 1
        else:
            has_previous &= not get_total_weight(statistics[bin_index], nodes) > 0
        add_statistics(statistics[bin_index], preceding)
    copy_statistics(preceding, edges.statistics[edge])
    for item in range(edge):
        edges.is_divisible[item] = False
    return edge


@compile_helper
def _sort_cells(histogram: int, cells: Cells, edges: EdgeWorkspace) -> int:
    """Fill `edges.sorted_cells[0]` from every partition, and return the number of cells."""
    pairs, count = edges.sorted_cells[0], 0
    for partition in range(len(cells.offsets)):
        for cell in range(
            cells.offsets[partition, histogram], cells.offsets[partition, histogram + 1]
        ):
            pairs[count, 0], pairs[count, 1] = cells.values[cell, KEY], cell
            count += 1
    sort_pairs(
        pairs[:count], edges.sorted_cells[1], edges.bucket_offsets[0], edges.bucket_offsets[1]
    )
    return count


@compile_helper
def _append_value(key: int, code: int, edge: int, has_previous: bool, edges: EdgeWorkspace) -> int:
    """Complete `edge` if the previous value is known and differs; return the next open edge."""
    boundaries, edge = edges.boundaries, edge & INDEX_MASK
    if has_previous and boundaries[edge, 0, KEY] != key:
        boundaries[edge, 1, KEY], boundaries[edge, 1, CODE] = key, code
        copy_statistics(edges.statistics[edge], edges.statistics[edge + 1])
        edge += 1
    boundaries[edge, 0, KEY], boundaries[edge, 0, CODE] = key, code
    return edge
