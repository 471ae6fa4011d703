"""Finding a decimal with few digits near the midpoint of an interval."""

from sys import float_info

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_helper, compile_kernel

_MAX_FLOAT = float_info.max
_MIN_POWER_OF_TEN = 10.0**float_info.min_10_exp
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(float_info.max_10_exp + 1)])


@compile_kernel
def find_short_decimals(intervals: Array, thresholds: Array) -> None:
    """Fill `thresholds` so that `low <= threshold < high` for each (low, high) of `intervals`."""
    for index in range(len(thresholds)):
        low, high = intervals[index, 0], intervals[index, 1]
        if low == -np.inf and high == np.inf:
            low, high = -1.0, 1.0
        elif high == np.inf:
            high = min(low + max(abs(low), 1.0), _MAX_FLOAT)
        elif low == -np.inf and high > -_MAX_FLOAT:
            low = max(high - max(abs(high), 1.0), -_MAX_FLOAT)
        thresholds[index] = _find_short_decimal(low, high) + 0.0  # turns -0.0 into 0.0


@compile_helper
def _find_short_decimal(low: float, high: float) -> float:
    """Return a short decimal within an eighth of the interval from its midpoint, or else `low`."""
    # Dividing before adding prevents overflow.
    midpoint, max_distance = low / 2 + high / 2, high / 8 - low / 8
    if _MIN_POWER_OF_TEN < max_distance < np.inf:
        min_exponent = int(np.floor(np.log10(max_distance)))
        max_exponent = min(min_exponent + 2, len(_POWERS_OF_TEN) - 1)
        for exponent in range(max_exponent, min_exponent - 1, -1):
            power = _POWERS_OF_TEN[abs(exponent)]
            if exponent < 0:
                rounded = np.rint(midpoint * power) / power
            else:
                rounded = np.rint(midpoint / power) * power
            if abs(rounded - midpoint) <= max_distance and low <= rounded < high:
                return float(rounded)
    return low
