"""The built-in criteria. They are plain Python, and are compiled in the same way as a plugin's.

A pickled estimator refers to the public functions by module and name through its `criterion`
parameter, so neither can change. `treecraft plugins` prints the first paragraph of each factory's
docstring.
"""

from __future__ import annotations

from collections.abc import Callable
from math import log2
from typing import TYPE_CHECKING

from treecraft.hooks.contributions import Criterion
from treecraft.hooks.specs import hookimpl

if TYPE_CHECKING:  # Looking up a plugin must not import NumPy.
    import numpy as np
    from numpy.typing import NDArray


def entropy(class_proportions: NDArray[np.float64]) -> float:
    """Return the Shannon entropy of `class_proportions`, in bits.

    >>> entropy([0.5, 0.25, 0.25, 0.0])
    1.5
    """
    bits = 0.0
    for proportion in class_proportions:
        if 0.0 < proportion < 1.0:
            bits -= proportion * log2(proportion)
    return bits


def gini_impurity(class_proportions: NDArray[np.float64]) -> float:
    """Return the probability that two rows drawn at random have different classes.

    >>> gini_impurity([0.5, 0.5])
    0.5
    """
    probability = 0.0
    for proportion in class_proportions:
        probability += proportion * (1.0 - proportion)
    return probability


def variance(weight: float, target_sum: float, sum_of_squares: float) -> float:
    """Return the variance of the target, clipped at 0 against rounding error.

    >>> variance(2.0, 1.0 + 5.0, 1.0 + 25.0)
    4.0
    """
    inverse_weight = 1.0 / weight
    return max((sum_of_squares - target_sum * inverse_weight * target_sum) * inverse_weight, 0.0)


def gain_per_split_bit(branch_counts: NDArray[np.float64]) -> float:
    """Return the gain ratio: information gain divided by the entropy of the branch weights.

    >>> import numpy as np
    >>> print(gain_per_split_bit(np.array([[1.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]])))
    0.5
    """
    branch_count, class_count = branch_counts.shape
    node_weight = branch_counts.sum()
    information_gain = split_information = 0.0
    for class_index in range(class_count):
        information_gain += _compute_entropy_term(branch_counts[:, class_index].sum(), node_weight)
    for branch_index in range(branch_count):
        branch_weight = branch_counts[branch_index].sum()
        split_information += _compute_entropy_term(branch_weight, node_weight)
        for class_index in range(class_count):
            class_weight = branch_counts[branch_index, class_index]
            information_gain -= _compute_entropy_term(class_weight, branch_weight)
    if information_gain > 0.0 and split_information > 0.0:
        return information_gain / split_information
    return 0.0


def _compute_entropy_term(weight: float, total_weight: float) -> float:
    """Return one outcome's term in an entropy, multiplied by `total_weight`."""
    return -weight * log2(weight / total_weight) if 0.0 < weight < total_weight else 0.0


def gain() -> Criterion:
    """Information gain: the decrease in entropy, in bits.

    >>> gain().impurity([0.5, 0.5])
    1.0
    """
    return Criterion(impurity=entropy, concave=True, name="gain")


def gain_ratio() -> Criterion:
    """Quinlan's gain ratio, which corrects the bias towards columns with many values.

    >>> gain_ratio().impurity is gain().impurity
    True
    """
    return Criterion(impurity=entropy, score=gain_per_split_bit, concave=True, name="gain_ratio")


def gini() -> Criterion:
    """The decrease in Gini impurity, as in CART.

    >>> gini().impurity([0.75, 0.25])
    0.375
    """
    return Criterion(impurity=gini_impurity, concave=True, name="gini")


def squared_error() -> Criterion:
    """The decrease in variance, for regression.

    >>> squared_error().task
    'regression'
    """
    return Criterion(impurity=variance, concave=True, task="regression", name="squared_error")


@hookimpl
def treecraft_criteria() -> dict[str, Callable[[], Criterion]]:
    return {factory.__name__: factory for factory in (gain, gain_ratio, gini, squared_error)}
