"""Dividing each node's range of codes into bins."""

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.histogram.arrays import (
    FIRST_CODE,
    LAST_CODE,
    MIN_BIN_COUNT,
    Binning,
    HistogramLayout,
)
from treecraft.kernels.histogram.knots import find_only_knot
from treecraft.kernels.intrinsics import shift_uint16_right


@compile_kernel
def plan_histograms(
    max_bin_counts: Array,
    code_ranges: Array,
    is_dense: Array,
    batch_size: int,
    layout: HistogramLayout,
) -> int:
    """Fill `layout` for as many of its nodes as have about `batch_size` bins; return their count.

    `max_bin_counts` and `code_ranges[node, column]` are indexed by the nodes of the level.
    """
    histogram = layout.offsets[0] = 0
    for index, node in enumerate(layout.nodes):
        max_bin_count = max(max_bin_counts[node], MIN_BIN_COUNT)
        for column in range(len(is_dense)):
            first_code, shift = code_ranges[node, column, FIRST_CODE], 0
            span = code_ranges[node, column, LAST_CODE] - first_code
            while span >> shift >= max_bin_count and not is_dense[column]:
                shift += 1
            layout.first_codes[histogram], layout.shifts[histogram] = first_code, shift
            layout.offsets[histogram + 1] = layout.offsets[histogram] + (span >> shift) + 2
            histogram += 1
        if layout.offsets[histogram] >= batch_size:
            return index + 1
    return len(layout.nodes)


@compile_helper
def compute_bin(code: int, first_code: int, shift: int, missing_bin: int) -> np.uint16:
    """Return the bin of `code`. The narrow types let the compiler vectorize a loop of calls."""
    bin_index: np.uint16 = shift_uint16_right(np.uint16(code - first_code), np.uint16(shift))
    return min(bin_index, np.uint16(missing_bin))


@compile_helper
def get_bin_parameters(histogram: int, layout: HistogramLayout) -> tuple[int, int, int]:
    """Return the arguments of `compute_bin` that follow the code."""
    missing_bin = layout.offsets[histogram + 1] - layout.offsets[histogram] - 1
    return layout.first_codes[histogram], layout.shifts[histogram], missing_bin


@compile_helper
def compute_bin_codes(histogram: int, bin_index: int, layout: HistogramLayout) -> tuple[int, int]:
    """Return the first and last code of a bin."""
    first_code = layout.first_codes[histogram] + (bin_index << layout.shifts[histogram])
    return first_code, first_code + (1 << layout.shifts[histogram]) - 1


@compile_helper
def find_bin_knot(
    histogram: int, bin_index: int, code_range: Array, layout: HistogramLayout, binning: Binning
) -> int:
    """Return the knot that is the only value in a bin, or NO_KNOT; `code_range` is the node's."""
    first_code, last_code = compute_bin_codes(histogram, bin_index, layout)
    column = histogram % len(binning.knot_counts)
    return find_only_knot(column, first_code, min(last_code, code_range[LAST_CODE]), binning)
