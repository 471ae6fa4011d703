"""Choosing the bins that may hold a best threshold, and the pass that fetches their cells."""

import numpy as np

from treecraft.kernels.arrays import (
    GAIN,
    INDEX_MASK,
    PERFECT_COLUMN,
    Array,
    ColumnSplits,
    LevelRows,
    SplitParameters,
)
from treecraft.kernels.column_records import compute_tolerance
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.histogram.accumulation import get_node_codes
from treecraft.kernels.histogram.arrays import (
    CODE,
    FETCHED,
    KEY,
    SINGLE_VALUE,
    SKIPPED,
    Binning,
    BinRecords,
    CodeColumns,
    HistogramLayout,
    HistogramRecords,
)
from treecraft.kernels.histogram.column_views import prefetch_cell, read_cell
from treecraft.kernels.histogram.knots import NO_KNOT
from treecraft.kernels.histogram.layout import compute_bin, find_bin_knot, get_bin_parameters
from treecraft.kernels.statistics import (
    get_row_weight,
    get_total_weight,
    has_class_counts,
    has_moments,
)
from treecraft.kernels.threshold_selection import TOLERANCE_MARGIN

_PREFETCH_DISTANCE = 16


@compile_kernel
def select_bins(
    nodes: LevelRows,
    row_counts: Array,
    code_ranges: Array,
    binning: Binning,
    layout: HistogramLayout,
    parameters: SplitParameters,
    column_splits: ColumnSplits,
    bins: BinRecords,
    histograms: HistogramRecords,
) -> float:
    """Fill the states of `bins` and `histograms`; return an estimate of the cells to fetch."""
    column_count, cell_count = len(column_splits.split_records), 0.0
    for index, node in enumerate(layout.nodes):
        gains = column_splits.split_records[:, index, GAIN]
        node_weight, best_gain = get_total_weight(nodes.node_statistics[index], nodes), -np.inf
        margin = TOLERANCE_MARGIN * compute_tolerance(
            index, nodes, parameters, column_splits.node_records
        )
        for gain in gains:
            best_gain = max(best_gain, gain)
        for column in range(column_count):
            histogram = index * column_count + column
            cutoff = (
                gains[column] if parameters.evaluate_all_columns else best_gain
            ) * node_weight - margin
            histograms.states[histogram] = SKIPPED
            if (
                histograms.max_decreases[histogram] >= cutoff
                and column <= column_splits.node_records[PERFECT_COLUMN, index]
            ):
                histograms.states[histogram], weight = _select_histogram_bins(
                    histogram, cutoff, code_ranges[node, column], nodes, binning, layout, bins
                )
                cell_count += weight / node_weight * row_counts[node]
    return cell_count


@compile_helper
def _select_histogram_bins(
    histogram: int,
    cutoff: float,
    code_range: Array,
    nodes: LevelRows,
    binning: Binning,
    layout: HistogramLayout,
    bins: BinRecords,
) -> tuple[int, float]:
    """Return the largest state of the histogram's bins, and the weight of those to fetch."""
    start, stop = layout.offsets[histogram], layout.offsets[histogram + 1]
    max_state, weight = SKIPPED, 0.0
    for bin_index in range(start & INDEX_MASK, stop):
        state = SKIPPED
        if bins.max_decreases[bin_index] >= cutoff:
            state = SINGLE_VALUE
            if find_bin_knot(histogram, bin_index - start, code_range, layout, binning) == NO_KNOT:
                state = FETCHED
                weight += get_total_weight(bins.statistics[0, bin_index], nodes)
        bins.states[bin_index], max_state = state, max(max_state, state)
    return max_state, weight


@compile_kernel
def select_rows(
    code_columns: CodeColumns,
    level: LevelRows,
    layout: HistogramLayout,
    histogram_states: Array,
    bin_states: Array,
    tile_bins: Array,
    rows: Array,
    offsets: Array,
) -> bool:
    """List in `rows` those in the FETCHED bins of each histogram; return whether they fit.

    `tile_bins` is scratch space.
    """
    column_count = len(layout.shifts) // len(layout.nodes)
    count = offsets[0] = 0
    for histogram in range(len(histogram_states)):
        if histogram_states[histogram] == FETCHED:
            node = layout.nodes[histogram // column_count]
            codes = get_node_codes(code_columns, histogram % column_count, level, node)
            if count + len(codes) > len(rows):
                return False
            states = bin_states[layout.offsets[histogram] :]
            for start in range(0, len(codes), len(tile_bins)):
                tile_codes = codes[start : start + len(tile_bins)]
                first_row = level.node_offsets[node] + start
                count += _select_tile_rows(
                    histogram, first_row, tile_codes, layout, states, tile_bins, rows[count:]
                )
        offsets[histogram + 1] = count
    return True


@compile_helper
def _select_tile_rows(
    histogram: int,
    first_row: int,
    codes: Array,
    layout: HistogramLayout,
    states: Array,
    bins: Array,
    rows: Array,
) -> int:
    """List in `rows` those whose bin is FETCHED, without a jump, and return their count."""
    first_code, shift, missing_bin = get_bin_parameters(histogram, layout)
    for index in range(len(codes)):
        bins[index] = compute_bin(codes[index], first_code, shift, missing_bin)
    count = np.uint64(0)
    for index in range(len(codes)):
        rows[count] = first_row + index
        count += np.uint64(states[bins[index]] // FETCHED)
    return int(np.int64(count))


@compile_kernel
def read_cells(
    views: Array,
    code_columns: CodeColumns,
    level: LevelRows,
    target_offsets: Array,
    nodes: Array,
    rows: Array,
    offsets: Array,
    values: Array,
    statistics: Array,
) -> None:
    """Fill `Cells.values` and `.statistics` for the result of `select_rows`."""
    for histogram in range(len(offsets) - 1):
        if offsets[histogram] == offsets[histogram + 1]:
            continue
        node, column = nodes[histogram // len(views)], histogram % len(views)
        view, codes = views[column], code_columns.buffers[code_columns.buffer_indices[column]]
        for cell in range(offsets[histogram] & INDEX_MASK, offsets[histogram + 1]):
            later_row = rows[min(cell + _PREFETCH_DISTANCE, len(rows) - 1) & INDEX_MASK]
            prefetch_cell(view, level.dataset_rows[later_row & INDEX_MASK])
            row = rows[cell] & INDEX_MASK
            values[cell, KEY] = read_cell(view, level.dataset_rows[row])[0]
            values[cell, CODE] = codes[row]
            _copy_row_statistics(row, level, target_offsets[node], statistics[cell])


@compile_helper
def _copy_row_statistics(
    row: int, level: LevelRows, target_offset: float, statistics: Array
) -> None:
    weight = get_row_weight(level.weights, row)
    if has_class_counts(level):
        for class_index in range(len(statistics)):
            statistics[class_index] = weight * (class_index == level.class_indices[row])
    elif has_moments(level):
        target = level.centered_targets[row] + target_offset
        statistics[0] = weight
        statistics[1] = weight * target
        statistics[2] = weight * target * target
    else:
        statistics[0] = weight
        for index in range(level.vectors.shape[1]):
            statistics[1 + index] = level.vectors[row, index]
