"""The codes of a column that has few ties, as a sum of ramps, which the compiler vectorizes.

A *ramp* is linear between two quantiles of a sample, and constant outside them. Each gets the same
number of codes.
"""

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.histogram.arrays import MAX_CODE_COUNT, ORIGIN, SCALE, Binning
from treecraft.kernels.histogram.column_views import convert_key_to_float

RAMP_COUNT = 12
_RAMPS_PER_PASS = 4  # Their constants fit in the vector registers.
_CODES_PER_RAMP = MAX_CODE_COUNT // RAMP_COUNT - 1  # One is left for rounding errors.
_MAX_MAGNITUDE = 1e30  # of a ramp's edge and slope, so that no float32 overflows


@compile_helper
def compute_quantile_rank(quantile: int, interval_count: int, sample_size: int) -> int:
    """Return ranks that are closer together in the tails, where a bound needs smaller bins."""
    fraction = (1 - np.cos(np.pi * quantile / interval_count)) / 2
    return int(fraction * (sample_size - 1) + 0.5)


@compile_helper
def choose_ramps(column: int, view: Array, sample: Array, binning: Binning) -> bool:
    """Fill the ramps of `column` from a sorted `sample`; return whether a float32 can hold them."""
    origin = convert_key_to_float(view, sample[len(sample) // 2])
    scale = 1 / (convert_key_to_float(view, sample[3 * len(sample) // 4]) - origin)
    binning.ramp_scales[column, ORIGIN], binning.ramp_scales[column, SCALE] = origin, scale
    edges, slopes, is_valid = binning.ramp_edges[column], binning.ramp_slopes[column], True
    for edge in range(RAMP_COUNT + 1):
        key = sample[compute_quantile_rank(edge, RAMP_COUNT, len(sample))]
        edges[edge] = (convert_key_to_float(view, key) - origin) * scale
        is_valid &= abs(edges[edge]) < _MAX_MAGNITUDE
    for ramp in range(RAMP_COUNT):
        slopes[ramp] = _CODES_PER_RAMP / (edges[ramp + 1] - edges[ramp])
        is_valid &= 0 < slopes[ramp] < _MAX_MAGNITUDE
    binning.code_counts[column] = MAX_CODE_COUNT
    return is_valid


@compile_helper
def encode_with_ramps(
    column: int, values: Array, scratch: Array, binning: Binning, codes: Array
) -> None:
    """Fill `codes` for `values`. `scratch` has two rows of float32."""
    origin, scale = binning.ramp_scales[column, ORIGIN], binning.ramp_scales[column, SCALE]
    inputs, sums = scratch[0], scratch[1]
    for index in range(len(codes)):
        inputs[index], sums[index] = (values[index] - origin) * scale, 0.0
    for first_ramp in range(0, RAMP_COUNT, _RAMPS_PER_PASS):
        edges = binning.ramp_edges[column][first_ramp:]
        slopes = binning.ramp_slopes[column][first_ramp:]
        edge_values = edges[0], edges[1], edges[2], edges[3], edges[4]
        slope_values = slopes[0], slopes[1], slopes[2], slopes[3]
        for index in range(len(codes)):
            value, total = inputs[index], sums[index]
            for ramp in range(_RAMPS_PER_PASS):
                low, high = edge_values[ramp], edge_values[ramp + 1]
                clipped = value if value > low else low
                total += ((clipped if clipped < high else high) - low) * slope_values[ramp]
            sums[index] = total
    for index in range(len(codes)):
        codes[index] = np.int32(sums[index])
