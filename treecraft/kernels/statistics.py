"""The additive statistics of a set of rows.

There are three layouts. *Class counts* are the total weight of each class. *Moments* are the total
weight, and the weighted sum and sum of squares of the centered targets. *Vectors* serve objectives;
see vector_statistics.py.
"""

from typing import Any

import numpy as np

from treecraft.kernels.arrays import (
    INDEX_MASK,
    POSITIVE_CLASS_BIT,
    ROW_INDEX_MASK,
    Array,
    LevelRows,
    RowStatistics,
)
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.intrinsics import prefetch_row
from treecraft.kernels.vector_statistics import accumulate_vectors, compute_node_vectors
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR

MOMENT_COUNT = 3
WEIGHT, SUM, SUM_OF_SQUARES = range(MOMENT_COUNT)

RELATIVE_TOLERANCE = 1e-11  # Sums that differ by less than this fraction are equal.
CANCELLATION_TOLERANCE = 0.1 * RELATIVE_TOLERANCE  # A smaller relative difference becomes 0.
MIN_SPLIT_WEIGHT = 2 * WEIGHT_TOLERANCE_FACTOR


@compile_kernel
def compute_node_statistics(
    first_node: int,
    stop_node: int,
    level: LevelRows,
    row_statistics: RowStatistics,
    min_weight: float,
    means: Array,
    splittable_weights: Array,
) -> None:
    """Fill `level.node_statistics`, and `level.vectors` or `.centered_targets` and `means`.

    `splittable_weights` gets each node's weight, or 0 if it is pure or below `min_weight`.
    """
    for node in range(first_node, stop_node):
        if level.node_offsets[node] == level.node_offsets[node + 1]:
            is_impure = False
        elif has_class_counts(level):
            is_impure = _compute_node_class_counts(node, level)
        elif has_moments(level):
            means[node], is_impure = _compute_node_moments(node, level, row_statistics)
        else:
            is_impure = compute_node_vectors(node, level, row_statistics)
        weight = get_total_weight(level.node_statistics[node], level)
        splittable_weights[node] = weight if is_impure and weight >= min_weight else 0.0


@compile_helper
def _compute_node_class_counts(node: int, level: LevelRows) -> bool:
    """Fill the statistics of `node`, and return whether it has more than one class."""
    counts = level.node_statistics[node]
    start, stop = level.node_offsets[node], level.node_offsets[node + 1]
    if len(counts) == 2 and not len(level.weights):
        positive_count = count_equal_items(level.class_indices[start:stop], np.uint16(1))
        counts[0], counts[1] = stop - start - positive_count, positive_count
    elif len(counts) == 2:  # In registers, an addition need not wait for the previous store.
        negative_weight = positive_weight = 0.0
        class_indices, weights = level.class_indices[start:stop], level.weights[start:stop]
        for row in range(len(weights)):
            weight_if_positive = weights[row] * class_indices[row]
            negative_weight += weights[row] - weight_if_positive
            positive_weight += weight_if_positive
        counts[0], counts[1] = negative_weight, positive_weight
    else:
        for row in range(start & INDEX_MASK, stop):
            counts[level.class_indices[row]] += get_row_weight(level.weights, row)
    return count_present_classes(counts) > 1


@compile_helper
def _compute_node_moments(
    node: int, level: LevelRows, row_statistics: RowStatistics
) -> tuple[float, bool]:
    """Fill the statistics of `node`; return its mean, and whether its targets vary.

    The targets are centered in each node, so that a large mean does not cancel small differences.
    """
    targets, centered_targets = row_statistics.targets, level.centered_targets
    rows = range(level.node_offsets[node] & INDEX_MASK, level.node_offsets[node + 1])
    first_target = targets[level.dataset_rows[level.node_offsets[node]]]
    total_weight = total = squares = 0.0
    is_impure = False
    for row in rows:
        prefetch_row(targets, level.dataset_rows, row)
        difference = targets[level.dataset_rows[row] & INDEX_MASK] - first_target
        centered_targets[row] = difference
        weight = get_row_weight(level.weights, row)
        total_weight += weight
        total += weight * difference
        is_impure |= difference != 0
    mean_difference, total = total / total_weight, 0.0
    for row in rows:
        target = centered_targets[row] = centered_targets[row] - mean_difference
        weight = get_row_weight(level.weights, row)
        total += weight * target
        squares += weight * target * target
    moments = level.node_statistics[node]
    moments[WEIGHT], moments[SUM], moments[SUM_OF_SQUARES] = total_weight, total, squares
    return first_target + mean_difference, is_impure


@compile_helper
def accumulate_statistics(entries: Array, level: LevelRows, statistics: Array) -> None:
    """Add the rows of `entries` to `statistics`."""
    if has_moments(level):
        _accumulate_moments(entries, level, statistics)
    elif has_vectors(level):
        accumulate_vectors(entries, level, statistics)
    elif len(statistics) == 2:
        _accumulate_two_classes(entries, level, statistics)
    else:
        for position in range(len(entries)):
            prefetch_row(level.class_indices, entries, position)
            accumulate_class_row(entries[position] & ROW_INDEX_MASK, level, statistics)


@compile_helper
def accumulate_class_row(row: int, level: LevelRows, statistics: Array) -> None:
    """Add one row to class counts."""
    statistics[level.class_indices[row]] += get_row_weight(level.weights, row)


@compile_helper
def _accumulate_two_classes(entries: Array, level: LevelRows, counts: Array) -> None:
    """Read each class from POSITIVE_CLASS_BIT, and keep both sums in registers."""
    negative_weight = positive_weight = 0.0
    if len(level.weights):
        for position in range(len(entries)):
            prefetch_row(level.weights, entries, position)
            weight = level.weights[entries[position] & ROW_INDEX_MASK]
            weight_if_positive = weight * (entries[position] & POSITIVE_CLASS_BIT > 0)
            negative_weight += weight - weight_if_positive
            positive_weight += weight_if_positive
    else:
        bit_sum = 0
        for position in range(len(entries)):
            bit_sum += entries[position] & POSITIVE_CLASS_BIT
        positive_count = bit_sum // POSITIVE_CLASS_BIT
        negative_weight, positive_weight = len(entries) - positive_count, positive_count
    counts[0] += negative_weight
    counts[1] += positive_weight


@compile_helper
def _accumulate_moments(entries: Array, level: LevelRows, moments: Array) -> None:
    total_weight = total = squares = 0.0
    for position in range(len(entries)):
        prefetch_row(level.centered_targets, entries, position)
        row = entries[position] & ROW_INDEX_MASK
        weight, target = get_row_weight(level.weights, row), level.centered_targets[row]
        total_weight += weight
        total += weight * target
        squares += weight * target * target
    moments[WEIGHT] += total_weight
    moments[SUM] += total
    moments[SUM_OF_SQUARES] += squares


@compile_helper
def set_positive_class_bits(entries: Array, level: LevelRows) -> None:
    """Set POSITIVE_CLASS_BIT in the root's `entries`, if there are exactly two classes."""
    if level.node_statistics.shape[1] != 2 or not has_class_counts(level):
        return
    for position in range(len(entries)):
        prefetch_row(level.class_indices, entries, position)
        class_index = level.class_indices[entries[position] & ROW_INDEX_MASK]
        entries[position] |= POSITIVE_CLASS_BIT * class_index


@compile_helper
def has_class_counts(level: LevelRows) -> bool:
    """Return whether the statistics of `level` are class counts."""
    return len(level.class_indices) > 0


@compile_helper
def has_moments(level: LevelRows) -> bool:
    """Return whether the statistics of `level` are moments."""
    return len(level.centered_targets) > 0


@compile_helper
def has_vectors(level: LevelRows) -> bool:
    """Return whether the statistics of `level` are those of an objective."""
    return len(level.vectors) > 0


@compile_helper
def get_row_weight(weights: Array, row: int) -> float:
    """Return `weights[row]`, or 1 if `weights` is empty."""
    weight: float = weights[row] if len(weights) else 1.0
    return weight


@compile_helper
def get_total_weight(statistics: Array, level: LevelRows) -> float:
    """Return the total weight of the rows that `statistics` describes."""
    weight = 0.0
    for index in range(len(statistics) if has_class_counts(level) else 1):
        weight += statistics[index]
    return weight


@compile_helper
def find_largest_branch(branch_statistics: Array, level: LevelRows) -> int:
    """Return the index of the first branch that has the largest weight."""
    largest_branch, largest_weight = 0, 0.0
    for branch in range(len(branch_statistics)):
        weight = get_total_weight(branch_statistics[branch], level)
        if weight * WEIGHT_TOLERANCE_FACTOR > largest_weight:
            largest_branch, largest_weight = branch, weight
    return largest_branch


@compile_helper
def count_equal_items(items: Array, value: Any) -> int:
    """Return how many of `items` equal `value`, which has their type. This is vectorized."""
    count = np.uint32(0)
    for index in range(len(items)):
        count = np.uint32(count + np.uint32(items[index] == value))
    return int(np.int64(count))


@compile_helper
def count_present_classes(counts: Array) -> int:
    """Return the number of classes that have a positive weight."""
    class_count = 0
    for count in counts:
        class_count += count > 0
    return class_count


@compile_helper
def clear_statistics(statistics: Array) -> None:
    """Set `statistics` to 0."""
    for index in range(len(statistics)):
        statistics[index] = 0.0


@compile_helper
def copy_statistics(source: Array, destination: Array) -> None:
    """Set `destination` to `source`."""
    for index in range(len(destination)):
        destination[index] = source[index]


@compile_helper
def add_statistics(source: Array, destination: Array) -> None:
    """Add `source` to `destination`."""
    for index in range(len(destination)):
        destination[index] += source[index]


@compile_helper
def subtract_statistics(total: Array, part: Array, destination: Array) -> None:
    """Set `destination` to `total - part`."""
    for index in range(len(destination)):
        destination[index] = subtract_with_tolerance(total[index], part[index])


@compile_helper
def subtract_with_tolerance(total: float, part: float) -> float:
    """Return `total - part`, or exactly 0 if that is only rounding error."""
    return total - part if abs(total - part) > CANCELLATION_TOLERANCE * abs(total) else 0.0
