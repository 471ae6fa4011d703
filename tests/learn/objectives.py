"""Objectives of each form that the search treats differently."""

import math

import numpy as np

from treecraft import Objective

SQUARED_ERROR = Objective(
    lambda target: np.column_stack([np.ones_like(target), target, target**2]),
    lambda sums: sums[1] / sums[0],
    lambda sums, mean: sums[2] - 2 * mean * sums[1] + mean * mean * sums[0],
    concave=True,
    name="mean",
)

# Its loss omits a term for each row, so it can be negative.
RATE = Objective(
    lambda events, exposures: np.column_stack([events, exposures]),
    lambda sums: sums[0] / sums[1],
    lambda sums, rate: sums[1] * rate - sums[0] * math.log(max(rate, 1e-300)),
    side_columns=("side",),
    concave=True,
    name="rate",
)

# It has an array as its estimate, and more statistics than one pass accumulates.
POWERS = Objective(
    lambda target: np.vander(np.tanh(target), 7, increasing=True),
    lambda sums: sums[1:] / sums[0],
    lambda sums, means: (means * (means * sums[0] - 2 * sums[1:])).sum(),
    concave=True,
    name="powers",
)

# It is not concave, and a branch needs rows of both kinds.
EFFECT = Objective(
    lambda target, side: np.column_stack(
        [side > 1, side <= 1, (side > 1) * target, (side <= 1) * target]
    ),
    lambda sums: sums[2] / sums[0] - sums[3] / sums[1],
    lambda sums, effect: (
        effect
        * (sums[0] * sums[1] * effect - 2 * (sums[1] * sums[2] - sums[0] * sums[3]))
        / (sums[0] + sums[1])
    ),
    side_columns="side",
    name="effect",
)
