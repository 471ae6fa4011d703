"""Choosing the codes of each column from a sample, and encoding a table.

The codes follow the quantiles of any distribution. The sample affects only the speed.
"""

from typing import NamedTuple

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.entries import find_lower_bound
from treecraft.kernels.histogram.arrays import MISSING_CODE, Binning
from treecraft.kernels.histogram.column_views import MAX_KEY, read_tile
from treecraft.kernels.histogram.knots import choose_knots, encode_with_knots
from treecraft.kernels.histogram.ramps import choose_ramps, encode_with_ramps

ROWS_PER_TILE = 512  # Rows are read in tiles, so that a matrix of any layout stays in the cache.
_MAX_RAMP_TIE_FRACTION = 0.01  # A column has knots if a value has more of the sampled rows.


class EncodingWorkspace(NamedTuple):
    """The scratch arrays of one thread, each with ROWS_PER_TILE items in its last axis."""

    keys: Array
    values: Array
    knots: Array
    ramp_scratch: Array


def create_encoding_workspace() -> EncodingWorkspace:
    """Return a workspace for `encode_rows`."""
    keys, knots = np.empty((2, ROWS_PER_TILE), np.int64)
    return EncodingWorkspace(
        keys, np.empty(ROWS_PER_TILE), knots, np.empty((2, ROWS_PER_TILE), np.float32)
    )


@compile_kernel
def choose_codes(views: Array, sorted_samples: Array, binning: Binning) -> None:
    """Fill `binning` for each ordered column, from the keys in its row of `sorted_samples`."""
    for column in range(len(views)):
        if binning.is_unordered[column]:
            continue
        sample = sorted_samples[column]
        sample = sample[: find_lower_bound(sample, 0, len(sample), MAX_KEY)]
        distinct_count, max_run_length = _measure_runs(sample)
        has_few_ties = distinct_count >= binning.knot_keys.shape[
            1
        ] and max_run_length <= _MAX_RAMP_TIE_FRACTION * len(sample)
        if not (has_few_ties and choose_ramps(column, views[column], sample, binning)):
            choose_knots(column, views[column], sample, distinct_count, binning)


@compile_helper
def _measure_runs(sample: Array) -> tuple[int, int]:
    """Return the number of runs of equal keys in `sample`, and the length of the longest."""
    run_count = run_length = max_run_length = 0
    for index in range(len(sample)):
        is_start = index == 0 or sample[index] != sample[index - 1]
        run_count, run_length = run_count + is_start, 1 if is_start else run_length + 1
        max_run_length = max(max_run_length, run_length)
    return run_count, max_run_length


@compile_kernel
def encode_rows(
    first_row: int,
    stop_row: int,
    views: Array,
    binning: Binning,
    workspace: EncodingWorkspace,
    codes: Array,
) -> None:
    """Fill `codes[column, row]` for a range of rows."""
    keys, values = workspace.keys, workspace.values
    for start in range(first_row, stop_row, ROWS_PER_TILE):
        for column in range(len(views)):
            tile = codes[column][start : min(start + ROWS_PER_TILE, stop_row)]
            has_ramps = not (binning.is_dense[column] or binning.knot_counts[column])
            read_tile(
                views[column], start, values[: len(tile)], keys[: 0 if has_ramps else len(tile)]
            )
            if has_ramps:
                encode_with_ramps(column, values, workspace.ramp_scratch, binning, tile)
            elif binning.is_unordered[column]:
                for index in range(len(tile)):
                    tile[index] = keys[index]
            else:
                encode_with_knots(column, keys, values, workspace.knots, binning, tile)
            for index in range(len(tile)):
                tile[index] |= MISSING_CODE * (values[index] != values[index])
