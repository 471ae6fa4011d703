"""The Hellinger distance as a split criterion, which is independent of class frequencies."""

from collections.abc import Callable
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from treecraft import Criterion, hookimpl


# An estimator pickled with `criterion=hellinger()` refers to this function by name.
def distance(branch_class_weights: NDArray[np.float64]) -> float:
    """Return the largest one-vs-rest Hellinger distance between distributions over the branches.

    `branch_class_weights` has a row for each branch and a column for each class.

    >>> round(distance(np.array([[1.0, 0.0], [0.0, 999.0]])), 4)
    1.4142
    """
    class_count = branch_class_weights.shape[1]
    total_weight = branch_class_weights.sum()
    max_squared_distance = 0.0
    # With two classes, both comparisons give the same distance.
    for class_index in range(1 if class_count == 2 else class_count):
        class_weight = branch_class_weights[:, class_index].sum()
        if 0.0 < class_weight < total_weight:
            rest_weight = total_weight - class_weight
            squared_distance = 0.0
            for branch_weights in branch_class_weights:
                class_fraction = branch_weights[class_index] / class_weight
                rest_fraction = (branch_weights.sum() - branch_weights[class_index]) / rest_weight
                squared_distance += (sqrt(class_fraction) - sqrt(rest_fraction)) ** 2
            max_squared_distance = max(max_squared_distance, squared_distance)
    return sqrt(max_squared_distance)


def hellinger() -> Criterion:
    """The Hellinger distance between the classes, for imbalanced data."""
    return Criterion(score=distance, name="hellinger")


@hookimpl
def treecraft_criteria() -> dict[str, Callable[[], Criterion]]:
    return {"hellinger": hellinger}
