"""Choosing a threshold between two values: a round one, near their midpoint.

For an interval from `low` to `high`, the threshold satisfies `low <= threshold < high`.
"""

import numpy as np

from treecraft.kernels.threshold_rounding import find_short_decimals
from treecraft.table.columns import Array
from treecraft.table.kinds import Kind, Scalar, decode_integer

# Powers of ten are exact as floats only up to 1e22. So outside this range, the kernel's result can
# differ from the intended decimal in its last bits.
MIN_EXACT_MAGNITUDE, MAX_EXACT_MAGNITUDE = 1e-7, 1e22

_MICROSECONDS_PER_SECOND = 1_000_000
# A day, 6 hours, an hour, 15 minutes, 5 minutes, a minute, 15 seconds and 5 seconds.
_TIME_UNITS = [
    seconds * _MICROSECONDS_PER_SECOND for seconds in (86_400, 21_600, 3_600, 900, 300, 60, 15, 5)
]


def compute_float_thresholds(intervals: Array) -> list[float]:
    """Return a threshold for each (low, high) row of `intervals`.

    >>> compute_float_thresholds(np.array([[0.1, 0.2], [1.96, 3.0]]))
    [0.15, 2.5]
    """
    thresholds = np.empty(len(intervals))
    find_short_decimals(np.ascontiguousarray(intervals, np.float64), thresholds)
    results: list[float] = thresholds.tolist()
    magnitudes = np.abs(thresholds)
    is_inexact = (magnitudes <= MIN_EXACT_MAGNITUDE) | (magnitudes >= MAX_EXACT_MAGNITUDE)
    for index in is_inexact.nonzero()[0].tolist():
        results[index] = _correct_last_bits(results[index], *intervals[index].tolist())
    return results


def _correct_last_bits(threshold: float, low: float, high: float) -> float:
    rounded = float(f"{threshold:.15g}")
    return rounded if low <= rounded < high else threshold


def compute_integer_threshold(kind: Kind, low: int, high: int) -> Scalar:
    """Return a threshold of type `kind`, for the integer encodings `low` and `high`.

    >>> compute_integer_threshold("integer", 80, 130)
    100
    """
    return decode_integer(kind, _round_midpoint(kind, low, high))


def _round_midpoint(kind: Kind, low: int, high: int) -> int:
    """Round to the largest unit that moves the midpoint by at most a quarter of the interval."""
    midpoint, max_distance = (low + high) // 2, (high - low) // 4
    if kind == "date" or not max_distance:
        return midpoint
    units: list[int] = [10**exponent for exponent in range(len(str(high - low)), -1, -1)]
    if kind != "integer":
        units = _TIME_UNITS + [unit for unit in units if unit <= _MICROSECONDS_PER_SECOND]
    candidates = ((midpoint + unit // 2) // unit * unit for unit in units)
    return next(value for value in candidates if abs(value - midpoint) <= max_distance)
