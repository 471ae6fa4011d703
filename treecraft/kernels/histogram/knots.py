"""The codes of a column that has ties.

A *knot* is a sampled value that has codes of its own, so a bin of many equal values is never
fetched. Interval i lies between the knots i - 1 and i, and its codes are linear in the value.
"""

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, Array
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.entries import find_lower_bound
from treecraft.kernels.histogram.arrays import (
    MAX_CODE_COUNT,
    MAX_OFFSET,
    ORIGIN,
    SCALE,
    START_CODE,
    Binning,
)
from treecraft.kernels.histogram.column_views import MAX_KEY, convert_key_to_float
from treecraft.kernels.histogram.ramps import compute_quantile_rank
from treecraft.kernels.intrinsics import select_unpredictably

NO_KNOT = -1
MAX_DENSE_KNOTS = 127
# If there is no room for every sampled value to be a knot, this many quantiles are.
QUANTILE_KNOT_COUNT = 63


@compile_helper
def choose_knots(
    column: int, view: Array, sample: Array, distinct_count: int, binning: Binning
) -> None:
    """Give each knot and interval codes in proportion to its rows in `sample`."""
    keys = binning.knot_keys[column]
    codes = binning.knot_codes[column]
    intervals = binning.intervals[column]
    is_dense = binning.is_dense[column] = distinct_count <= MAX_DENSE_KNOTS
    codes_per_row = 0.0 if is_dense else (MAX_CODE_COUNT - 2 * len(keys)) / len(sample)
    knot = code = start = previous_stop = quantile = rank = 0
    low = -np.inf
    while start < len(sample):
        stop = start + 1
        while stop < len(sample) and sample[stop] == sample[start]:
            stop += 1
        if distinct_count < len(keys) or rank < stop:
            high = convert_key_to_float(view, sample[start])
            code_count = max(1, int((start - previous_stop + 1) * codes_per_row))
            _set_interval(low, high, code, code_count, intervals[knot])
            knot_code_count = max(1, int((stop - start - 1) * codes_per_row))
            keys[knot], codes[knot] = sample[start], code + code_count + knot_code_count // 2
            knot += 1
            code += code_count + knot_code_count
            previous_stop = stop
            low = high
        while rank < stop and quantile < QUANTILE_KNOT_COUNT - 1:
            quantile += 1
            rank = compute_quantile_rank(quantile, QUANTILE_KNOT_COUNT - 1, len(sample))
        start = stop
    _set_interval(low, np.inf, code, 1, intervals[knot])
    binning.knot_counts[column], binning.code_counts[column] = knot, code + 1
    for index in range(knot, 2 * _compute_first_step(knot)):
        keys[index], codes[index] = MAX_KEY, code


@compile_helper
def _set_interval(low: float, high: float, code: int, code_count: int, interval: Array) -> None:
    scale = code_count / (high - low)
    is_linear = 0 < scale < np.inf
    interval[ORIGIN], interval[SCALE] = low, scale if is_linear else 0.0
    interval[START_CODE], interval[MAX_OFFSET] = code, code_count - 1 if is_linear else 0


@compile_helper
def _compute_first_step(knot_count: int) -> int:
    """Return the least power of 2 from which a binary search can reach the index `knot_count`."""
    step = 1
    while 2 * step <= knot_count:
        step *= 2
    return step


@compile_helper
def encode_with_knots(
    column: int, keys: Array, values: Array, knots: Array, binning: Binning, codes: Array
) -> None:
    """Fill `codes` for the cells that have `keys` and `values`. `knots` is scratch space."""
    knot_keys = binning.knot_keys[column]
    knot_codes = binning.knot_codes[column]
    intervals = binning.intervals[column]
    for index in range(len(codes)):
        knots[index] = 0
    # All cells take each step of the binary search together, so that none waits for a load.
    step = _compute_first_step(binning.knot_counts[column])
    while step:
        for index in range(len(codes)):
            knot = knots[index]
            is_higher = knot_keys[(knot + step - 1) & INDEX_MASK] < keys[index]
            knots[index] = select_unpredictably(is_higher, knot + step, knot)
        step >>= 1
    if binning.is_dense[column]:
        for index in range(len(codes)):
            knot = knots[index] & INDEX_MASK
            codes[index] = 2 * knot + ((knot_keys[knot] == keys[index]) & (keys[index] < MAX_KEY))
        return
    for index in range(len(codes)):
        knot = knots[index] & INDEX_MASK
        offset = (values[index] - intervals[knot, ORIGIN]) * intervals[knot, SCALE]
        max_offset = intervals[knot, MAX_OFFSET]
        code = int(intervals[knot, START_CODE] + (offset if offset < max_offset else max_offset))
        codes[index] = select_unpredictably(knot_keys[knot] == keys[index], knot_codes[knot], code)


@compile_helper
def find_only_knot(column: int, first_code: int, last_code: int, binning: Binning) -> int:
    """Return the knot that is the only value with a code in the range, or else NO_KNOT."""
    knot_count, intervals = binning.knot_counts[column], binning.intervals[column]
    knot = find_lower_bound(binning.knot_codes[column], 0, knot_count, first_code)
    if knot == knot_count or last_code >= intervals[knot + 1, START_CODE]:
        return NO_KNOT
    previous_code = intervals[knot, START_CODE] + intervals[knot, MAX_OFFSET]
    return knot if previous_code < first_code else NO_KNOT
