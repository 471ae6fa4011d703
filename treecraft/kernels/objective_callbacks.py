"""An objective's functions as callbacks for the kernels; see callbacks.py.

Kernels do not sum a statistic that is equal in all rows, since it is a multiple of the weight. So
a callback first restores the objective's sums: sum i is the kernels' statistic `source_indices[i]`
times a factor. The indices are compiled in, which lets the compiler unroll the loop over the sums.

The scratch array starts with the *callback constants*: the index and factor of the loss offset,
which is subtracted from each loss, and then the factor of each sum.
"""

from collections.abc import Callable
from math import inf, isfinite, isnan, nan
from typing import Any

import numpy as np
from numba import carray

OFFSET_INDEX, OFFSET_FACTOR, FIRST_FACTOR = range(3)

# These are placeholders, which `callbacks.bind_globals` replaces in copies of the functions.
user_function: Any = None
source_indices: Any = None
compute_estimate: Any = None
compute_loss: Any = None

ObjectiveTemplate = Callable[[Any, Any, float, int], float]


def evaluate_objective(
    statistics: Any,
    input_count: int,
    output_index: int,
    statistic_count: int,
    scratch: Any,
    outputs: Any,
) -> int:
    """Write the result of one of the templates below for each row of statistics."""
    sum_count = len(source_indices)
    first_sum = FIRST_FACTOR + sum_count
    buffer = carray(scratch, first_sum + 2 * sum_count)
    sums, sums_copy = buffer[first_sum : first_sum + sum_count], buffer[first_sum + sum_count :]
    offset_index, offset_factor = int(scratch[OFFSET_INDEX]), scratch[OFFSET_FACTOR]
    for index in range(input_count):
        start, result = index * statistic_count, 0.0
        if statistics[start] > 0:
            for sum_index in range(sum_count):
                total = statistics[start + source_indices[sum_index]]
                total *= scratch[FIRST_FACTOR + sum_index]
                scratch[first_sum + sum_index] = scratch[first_sum + sum_count + sum_index] = total
            offset = statistics[start + offset_index] * offset_factor
            result = user_function(sums, sums_copy, offset, output_index)
        if isnan(result):
            return index
        outputs[index] = result
    return input_count


def compute_array_estimate(sums: Any) -> Any:
    """Return the estimate of an objective whose `compute_estimate` returns a tuple or list."""
    return np.array(compute_estimate(sums))


def compute_offset_loss(sums: Any, sums_copy: Any, offset: float, _output_index: int) -> float:
    """Return the loss of the rows' own estimate, or infinity if that estimate is not finite."""
    estimate = compute_estimate(sums_copy)
    if not isfinite(np.sum(estimate)):
        return inf
    loss = compute_loss(sums, estimate)
    return loss - offset if isfinite(loss) else nan


def compute_scalar_estimate(sums: Any, _sums_copy: Any, _offset: float, _output_index: int) -> Any:
    """Return the estimate of an objective whose `compute_estimate` returns a float."""
    return compute_estimate(sums)


def compute_output_estimate(sums: Any, _sums_copy: Any, _offset: float, output_index: int) -> Any:
    """Return one output of an objective whose `compute_estimate` returns an array."""
    return compute_estimate(sums)[output_index]
