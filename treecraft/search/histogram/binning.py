"""The views through which kernels read a table, and the codes that a sample gives its columns."""

import numpy as np

from treecraft.kernels.histogram.arrays import Binning
from treecraft.kernels.histogram.binning import choose_codes
from treecraft.kernels.histogram.column_views import (
    ADDRESS,
    MASK_ADDRESS,
    MASK_STRIDE,
    STRIDE,
    VALUE_TYPES,
    read_keys,
)
from treecraft.kernels.histogram.knots import MAX_DENSE_KNOTS
from treecraft.kernels.histogram.ramps import RAMP_COUNT
from treecraft.table.columns import Array, Column, Table

ROWS_PER_SAMPLED_ROW = 64
MAX_SAMPLE_SIZE = 4096
SAMPLED_ROWS_PER_KNOT = 4
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # Its multiples are evenly spread, and follow no period.
_VALUE_TYPES = {np.dtype(name): value_type for name, value_type in VALUE_TYPES.items()}


def build_views(table: Table) -> Array:
    """Return the view of each column of `table`, which is valid while the table is alive."""
    return np.array(list(map(_build_view, table.columns)), np.int64)


def _build_view(column: Column) -> tuple[int, ...]:
    values, mask = column.values, column.missing_mask
    mask_view = (0, 0) if mask is None else (mask.ctypes.data, mask.strides[0])
    return _VALUE_TYPES[values.dtype], values.ctypes.data, values.strides[0], *mask_view


def skip_rows(views: Array, row_count: int) -> Array:
    """Return `views` without their first `row_count` rows."""
    shifted_views = views.copy()
    shifted_views[:, ADDRESS] += row_count * views[:, STRIDE]
    shifted_views[:, MASK_ADDRESS] += row_count * views[:, MASK_STRIDE]
    return shifted_views


def build_binning(table: Table, views: Array, is_unordered: Array) -> Binning:
    """Return codes for the columns of `table`, from a sample of its rows."""
    knot_count = _compute_knot_capacity(table.row_count)
    sample_size, column_count = SAMPLED_ROWS_PER_KNOT * knot_count, len(views)
    rows = (np.arange(sample_size) * _GOLDEN_RATIO % 1 * table.row_count).astype(np.int64)
    samples = np.empty((column_count, sample_size), np.int64)
    read_keys(views, rows, samples)
    samples.sort()
    binning = Binning(
        is_unordered,
        is_dense=is_unordered.copy(),
        code_counts=np.array([len(column.categories) for column in table.columns]),
        knot_counts=np.zeros(column_count, np.int64),
        knot_keys=np.empty((column_count, knot_count), np.int64),
        knot_codes=np.empty((column_count, knot_count), np.int64),
        intervals=np.empty((column_count, knot_count, 4)),
        ramp_scales=np.empty((column_count, 2)),
        ramp_edges=np.empty((column_count, RAMP_COUNT + 1), np.float32),
        ramp_slopes=np.empty((column_count, RAMP_COUNT), np.float32),
    )
    choose_codes(views, samples, binning)
    return binning


def _compute_knot_capacity(row_count: int) -> int:
    """Return a power of 2, as the binary search among the knots requires."""
    sample_size = min(row_count // ROWS_PER_SAMPLED_ROW, MAX_SAMPLE_SIZE)
    return max(MAX_DENSE_KNOTS + 1, 1 << (sample_size // SAMPLED_ROWS_PER_KNOT // 2).bit_length())
