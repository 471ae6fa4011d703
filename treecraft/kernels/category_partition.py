"""The best partition of unordered categories into two groups.

The input is a histogram, with a row of `workspace.stored_statistics` for each category in the
node. Each category's branch is written to the CATEGORY_BRANCH column of `workspace.stored_indices`.
"""

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, Array, LevelRows, SplitParameters
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.estimates import compute_estimate
from treecraft.kernels.sorting import heapsort
from treecraft.kernels.split_evaluation import (
    evaluate_splits,
    exceeds_with_tolerance,
    get_proxy_improvement,
    has_min_branch_weight,
    satisfies_constraints,
)
from treecraft.kernels.statistics import (
    RELATIVE_TOLERANCE,
    SUM,
    SUM_OF_SQUARES,
    WEIGHT,
    add_statistics,
    clear_statistics,
    copy_statistics,
    count_present_classes,
    get_total_weight,
    has_class_counts,
    has_moments,
    has_vectors,
    subtract_statistics,
)
from treecraft.kernels.workspace import (
    CATEGORY_BRANCH,
    MAX_BATCH_SIZE,
    TEMPORARY_START,
    SplitWorkspace,
)

MAX_EXHAUSTIVE_CATEGORIES = 12
# With more categories, they are sorted by their proportion of each of this many largest classes,
# or by each of this many outputs of an objective.
MAX_SORTING_PASSES = 8

# A sort key is a mean in [-1, 1] as a fixed-point number, so that rounding error breaks no tie.
# The offset keeps means such as 0 and 1/2 away from the points where truncation changes the key.
_SORT_KEY_SCALE = 1 << 29
_SORT_KEY_OFFSET = 0.3
_SORT_KEY_SHIFT = 32  # The category's index is in the lower bits.
_MIN_TARGET_SCALE = 1e-300  # prevents division by zero
# A category without an estimate of its own is sorted as if it had this fraction of the node's rows.
_NODE_FRACTION = 1e-9


@compile_helper
def find_best_category_partition(
    category_count: int,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> float:
    """Return the proxy improvement of the best two groups, or -inf if none are allowed."""
    node_statistics = workspace.total_statistics
    class_count = count_present_classes(node_statistics) if has_class_counts(level) else 0
    # For regression or two classes, with a concave impurity and no binding constraint, the best
    # left group is a prefix of the categories sorted by their mean (Breiman et al., 1984).
    is_sorting_exact = (
        class_count <= 2
        and parameters.is_concave
        and not has_vectors(level)
        and count_categories_with_min_weight(category_count, level, parameters, workspace)
        == category_count
    )
    is_exhaustive = category_count <= MAX_EXHAUSTIVE_CATEGORIES and not is_sorting_exact
    order_count = class_count if class_count > 2 else parameters.output_count
    best_improvement, statistic = -np.inf, -1
    for output_index in range(1 if is_exhaustive else min(order_count, MAX_SORTING_PASSES)):
        if not is_exhaustive:
            if has_vectors(level):
                _compute_scaled_estimates(
                    category_count, output_index, level, parameters, workspace
                )
            else:
                statistic = (
                    _find_next_largest_class(node_statistics, statistic) if class_count else SUM
                )
                _compute_scaled_means(category_count, statistic, level, workspace)
            _sort_categories(workspace.criterion_outputs[:category_count], workspace.index_buffer)
        best_improvement = _evaluate_partitions(
            category_count,
            is_exhaustive,
            best_improvement,
            absolute_tolerance,
            level,
            parameters,
            workspace,
        )
    return best_improvement


@compile_helper
def count_categories_with_min_weight(
    category_count: int, level: LevelRows, parameters: SplitParameters, workspace: SplitWorkspace
) -> int:
    """Return how many categories could be a branch by themselves."""
    count = 0
    for category in range(category_count):
        weight = get_total_weight(workspace.stored_statistics[category], level)
        count += has_min_branch_weight(weight, parameters)
    return count


@compile_helper
def _find_next_largest_class(counts: Array, previous_class: int) -> int:
    """Return the class after `previous_class` by descending count, or the largest after -1."""
    previous_count = counts[previous_class] if previous_class >= 0 else np.inf
    next_class, next_count = previous_class, 0.0
    for class_index in range(len(counts)):
        # Classes with tied counts are ordered by index.
        tolerance = RELATIVE_TOLERANCE if class_index > previous_class else -RELATIVE_TOLERANCE
        is_after_previous = counts[class_index] < previous_count * (1 + tolerance)
        if is_after_previous and counts[class_index] > next_count * (1 + RELATIVE_TOLERANCE):
            next_class, next_count = class_index, counts[class_index]
    return next_class


@compile_helper
def _compute_scaled_means(
    category_count: int, statistic: int, level: LevelRows, workspace: SplitWorkspace
) -> None:
    """Write each category's mean `statistic`, scaled to [-1, 1], to `criterion_outputs`."""
    histogram, scale = workspace.stored_statistics, 1.0
    if has_moments(level):
        scale = _MIN_TARGET_SCALE
        for category in range(category_count):
            mean_square = histogram[category, SUM_OF_SQUARES] / histogram[category, WEIGHT]
            scale = max(scale, np.sqrt(mean_square))
    for category in range(category_count):
        weight = get_total_weight(histogram[category], level)
        workspace.criterion_outputs[category] = histogram[category, statistic] / weight / scale


@compile_helper
def _compute_scaled_estimates(
    category_count: int,
    output_index: int,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> None:
    """Write each category's estimate, relative to the node's, to `criterion_outputs`."""
    estimates, inputs = workspace.criterion_outputs, workspace.statistics
    copy_statistics(workspace.total_statistics, inputs[0])
    center = compute_estimate(inputs, 0, output_index, level, parameters, workspace)
    scale = _MIN_TARGET_SCALE
    for category in range(category_count):
        for index in range(inputs.shape[1]):
            node_part = _NODE_FRACTION * workspace.total_statistics[index]
            inputs[0, index] = workspace.stored_statistics[category, index] + node_part
        shift = compute_estimate(inputs, 0, output_index, level, parameters, workspace) - center
        estimates[category] = shift if np.isfinite(shift) else 0.0
        scale = max(scale, abs(estimates[category]))
    for category in range(category_count):
        estimates[category] /= scale


@compile_helper
def _sort_categories(scaled_values: Array, sort_keys: Array) -> None:
    """Fill `sort_keys` in order of `scaled_values`, with a category's index in each key."""
    for category in range(len(scaled_values)):
        key = np.int64((scaled_values[category] + 1) * _SORT_KEY_SCALE + _SORT_KEY_OFFSET)
        sort_keys[category] = (key << _SORT_KEY_SHIFT) | category
    heapsort(sort_keys[: len(scaled_values)])


@compile_helper
def _evaluate_partitions(
    category_count: int,
    is_exhaustive: bool,
    best_improvement: float,
    absolute_tolerance: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> float:
    """Return the new best improvement, and store the branches of any partition that raised it.

    The left group of partition i is the categories whose bits are set in i + 1 if `is_exhaustive`,
    and otherwise the first i + 1 sorted categories.
    """
    partition_count = (1 << (category_count - 1)) - 1 if is_exhaustive else category_count - 1
    histogram, sort_keys = workspace.stored_statistics, workspace.index_buffer
    batch, left = workspace.statistics, workspace.statistics[TEMPORARY_START]
    best_partition = -1
    clear_statistics(left)
    for batch_start in range(0, partition_count, MAX_BATCH_SIZE):
        batch_size = min(MAX_BATCH_SIZE, partition_count - batch_start)
        for split_index in range(batch_size):
            partition = batch_start + split_index
            if is_exhaustive:
                clear_statistics(left)
                for category in range(category_count - 1):
                    if (partition + 1) >> category & 1:
                        add_statistics(histogram[category], left)
            else:
                add_statistics(histogram[sort_keys[partition] & INDEX_MASK], left)
            copy_statistics(left, batch[2 * split_index])
            subtract_statistics(workspace.total_statistics, left, batch[2 * split_index + 1])
        evaluate_splits(0, batch_size, parameters, workspace)
        for split_index in range(batch_size):
            improvement = get_proxy_improvement(split_index, parameters, workspace)
            is_better = exceeds_with_tolerance(improvement, best_improvement, absolute_tolerance)
            if is_better and satisfies_constraints(split_index, level, parameters, workspace):
                best_improvement, best_partition = improvement, batch_start + split_index
                copy_statistics(batch[2 * split_index], workspace.best_left_statistics)
    if best_partition >= 0:
        _store_partition_branches(best_partition, category_count, is_exhaustive, workspace)
    return best_improvement


@compile_helper
def _store_partition_branches(
    partition: int, category_count: int, is_exhaustive: bool, workspace: SplitWorkspace
) -> None:
    for index in range(category_count):
        if is_exhaustive:
            workspace.stored_indices[index, CATEGORY_BRANCH] = (partition + 1) >> index & 1
        else:
            category = workspace.index_buffer[index] & INDEX_MASK
            workspace.stored_indices[category, CATEGORY_BRANCH] = index <= partition
