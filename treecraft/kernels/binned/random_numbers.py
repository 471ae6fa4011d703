"""A linear congruential generator, whose stream is the same in every thread and release."""

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_helper

# Knuth's constants for 64 bits.
_MULTIPLIER, _INCREMENT = np.uint64(6364136223846793005), np.uint64(1442695040888963407)
_HALF_WIDTH = np.uint64(32)


@compile_helper
def draw_fraction(random_state: Array) -> float:
    """Return a uniform number from 0 to below 1, and advance the one uint64 of `random_state`."""
    random_state[0] = random_state[0] * _MULTIPLIER + _INCREMENT
    return float(np.int64(random_state[0] >> _HALF_WIDTH)) / 2.0**32


@compile_helper
def draw_index(random_state: Array, count: int) -> int:
    """Return a uniform integer from 0 to `count - 1`."""
    return int(draw_fraction(random_state) * count)
