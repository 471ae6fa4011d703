"""Synthetic binary splits for testing a plugin, as arrays indexed by split, branch and statistic.

All counts are integers, so that their sums are exact, and no split is of a pure node.
"""

from itertools import combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from treecraft.hooks.contributions import ProposalTask
from treecraft.table.kinds import Task

FloatArray: TypeAlias = NDArray[np.float64]

# A regression split is generated as class counts, with one of these targets y for each class.
_REGRESSION_TARGETS = (-7.0, -1.0, 0.0, 2.0, 6.0)
_TARGET_POWERS = np.vander(_REGRESSION_TARGETS, 3, increasing=True)  # Rows of 1, y and y².
_TARGET_SHIFTS = (0.0, 8.0, 32.0)  # Two make every target positive, for a criterion that needs it.

# Each random split draws one value from each of these.
_SKEW_EXPONENTS = (1, 3)
_MAX_CLASS_COUNTS = (6, 40, 1000)
_BRANCH_SIZE_RATIOS = (1, 4)

_MAX_PAIRED_CLASSES = 5  # The number of pairs is quadratic in the number of classes.


def compute_total_weight(task: ProposalTask, statistics: FloatArray) -> float:
    """Return the weight of a node with the given class weights, or sums that start with it."""
    return float(statistics.sum() if task == "classification" else statistics[0])


def generate_random_splits(task: Task, class_count: int, count: int) -> FloatArray:
    """Return `count` seeded splits: small and large, balanced and skewed, some without a class.

    >>> generate_random_splits("classification", 3, count=10).shape
    (10, 2, 3)
    """
    rng = np.random.default_rng(0)
    class_count = _get_generated_class_count(task, class_count)
    per_split_shape = (count, 1, 1)
    fractions = rng.random((count, 2, class_count)) ** rng.choice(_SKEW_EXPONENTS, per_split_shape)
    # A third of the splits keep two classes on average, and the others keep all.
    presence_draws = rng.random((count, 1, class_count))
    is_present = presence_draws < rng.choice([2 / class_count, 1, 1], per_split_shape)
    counts = np.floor(fractions * is_present * rng.choice(_MAX_CLASS_COUNTS, per_split_shape))
    # One more row in each branch, of different classes, makes every node impure.
    class_indices = rng.integers(class_count, size=count)
    counts[np.arange(count), 0, class_indices] += 1
    counts[np.arange(count), 1, class_indices - 1] += 1
    # A local violation of concavity is detectable only between branches with similar proportions.
    counts[::2, 1] += counts[::2, 0] * rng.choice(_BRANCH_SIZE_RATIOS, per_split_shape)[::2, 0]
    return _convert_to_statistics(task, counts)


def generate_near_equal_splits(task: Task, class_count: int, branch_weight: int) -> FloatArray:
    """Return splits whose branches differ by two rows, for every mixture of a pair of classes.

    >>> generate_near_equal_splits("classification", 2, branch_weight=3).tolist()
    [[[0.0, 3.0], [2.0, 1.0]], [[1.0, 2.0], [3.0, 0.0]]]
    """
    class_count = _get_generated_class_count(task, class_count)
    one_hot_classes = np.eye(min(max(class_count, 2), _MAX_PAIRED_CLASSES), class_count)
    first_class_counts = np.arange(branch_weight - 1.0)[:, None, None] + [[0], [2]]
    counts = [
        first_class_counts * first_class + (branch_weight - first_class_counts) * second_class
        for first_class, second_class in combinations(one_hot_classes, 2)
    ]
    return _convert_to_statistics(task, np.concatenate(counts))


def generate_shifted_splits() -> list[FloatArray]:
    """Return the same few regression splits once for each of several shifts of the target."""
    counts = 1 + generate_random_splits("classification", len(_REGRESSION_TARGETS), count=4)
    shifted_targets = np.add.outer(_TARGET_SHIFTS, _REGRESSION_TARGETS)
    return [counts @ np.vander(targets, 3, increasing=True) for targets in shifted_targets]


def _get_generated_class_count(task: Task, class_count: int) -> int:
    return len(_REGRESSION_TARGETS) if task == "regression" else class_count


def _convert_to_statistics(task: Task, counts: FloatArray) -> FloatArray:
    return counts @ _TARGET_POWERS if task == "regression" else counts
