"""Evaluating candidate splits: criterion calls, constraints, tolerances and column scores.

The *weighted impurity* of a set of rows is its weight times its impurity. Splits of one column
are compared by their *proxy improvement*, which is larger for a better split: the negated sum of
the branches' weighted impurities or, if the criterion has no impurity, the score.
"""

from math import isfinite, log2, sqrt

from treecraft.kernels.arrays import Array, LevelRows, SplitParameters
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.estimates import compute_estimate
from treecraft.kernels.intrinsics import call_address
from treecraft.kernels.statistics import (
    CANCELLATION_TOLERANCE,
    RELATIVE_TOLERANCE,
    SUM_OF_SQUARES,
    WEIGHT,
    copy_statistics,
    get_total_weight,
    has_class_counts,
    has_moments,
    has_vectors,
    subtract_statistics,
)
from treecraft.kernels.workspace import (
    DIRECTION,
    ERROR_ADDRESS,
    ERROR_BRANCH_COUNT,
    LOWER_BOUND,
    UPPER_BOUND,
    SplitWorkspace,
)
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR

# Class proportions have rounding errors even in an almost pure node, so the tolerance is computed
# as if the impurity were larger by this much.
CLASS_IMPURITY_OFFSET = 0.001
# An objective's loss can be a small difference of large terms. The tolerance includes the effect of
# this relative error in each sum, which is measured by changing the sum by _PERTURBATION.
SUM_TOLERANCE = 2e-15
_PERTURBATION = 1e-6


@compile_helper
def call_criterion(
    address: int, statistics: Array, branch_count: int, outputs: Array, workspace: SplitWorkspace
) -> None:
    """Fill `outputs` by calling `address` on each group of `branch_count` rows of `statistics`.

    An error cancels the search in all threads, and its input is saved in `workspace`.
    """
    if workspace.cancel_flag[0]:
        return
    scratch = workspace.criterion_scratch
    valid_count = call_address(address, statistics, len(outputs), branch_count, scratch, outputs)
    if valid_count < len(outputs):
        first_row, statistic_count = valid_count * branch_count, statistics.shape[1]
        for branch in range(branch_count):
            for index in range(statistic_count):
                scratch[branch * statistic_count + index] = statistics[first_row + branch, index]
        workspace.criterion_error[ERROR_ADDRESS] = address
        workspace.criterion_error[ERROR_BRANCH_COUNT] = branch_count
        workspace.cancel_flag[0] = True


@compile_helper
def evaluate_splits(
    first_split: int, stop_split: int, parameters: SplitParameters, workspace: SplitWorkspace
) -> None:
    """Call the criterion on a range of the binary splits in `workspace.statistics`."""
    # An impurity has an output for each branch, and a score has one for each split.
    outputs_per_split = 2 if parameters.impurity_address else 1
    branches_per_output = 1 if parameters.impurity_address else 2
    start, stop = outputs_per_split * first_split, outputs_per_split * stop_split
    call_criterion(
        parameters.impurity_address or parameters.score_address,
        workspace.statistics[2 * first_split :],
        branches_per_output,
        workspace.criterion_outputs[start:stop],
        workspace,
    )


@compile_helper
def get_proxy_improvement(
    split_index: int, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return the proxy improvement of a split, after `evaluate_splits`."""
    outputs = workspace.criterion_outputs
    if parameters.impurity_address:
        return float(-outputs[2 * split_index] - outputs[2 * split_index + 1])
    return float(outputs[split_index])


@compile_helper
def satisfies_constraints(
    split_index: int, level: LevelRows, parameters: SplitParameters, workspace: SplitWorkspace
) -> bool:
    """Return whether both branches of a split reach the minimum weight and are monotonic."""
    left_weight = get_total_weight(workspace.statistics[2 * split_index], level)
    right_weight = get_total_weight(workspace.statistics[2 * split_index + 1], level)
    if not has_min_branch_weight(min(left_weight, right_weight), parameters):
        return False
    return not workspace.constraint[DIRECTION] or _is_monotonic(
        split_index, level, parameters, workspace
    )


@compile_helper
def _is_monotonic(
    split_index: int, level: LevelRows, parameters: SplitParameters, workspace: SplitWorkspace
) -> bool:
    """Return whether the two estimates of a split are in order and within the node's bounds."""
    statistics, constraint = workspace.statistics, workspace.constraint
    left = compute_estimate(statistics, 2 * split_index, 0, level, parameters, workspace)
    right = compute_estimate(statistics, 2 * split_index + 1, 0, level, parameters, workspace)
    low, high = (left, right) if constraint[DIRECTION] > 0 else (right, left)
    scale, total = abs(low) + abs(high), workspace.total_statistics
    if has_moments(level):  # Centered means can be 0, unlike their rounding errors.
        scale = sqrt(total[SUM_OF_SQUARES] / total[WEIGHT])
    tolerance = CANCELLATION_TOLERANCE * scale
    is_within_bounds = (
        constraint[LOWER_BOUND] - tolerance <= low and high <= constraint[UPPER_BOUND] + tolerance
    )
    return bool(is_within_bounds and low <= high + tolerance)


@compile_helper
def has_min_branch_weight(weight: float, parameters: SplitParameters) -> bool:
    """Return whether `weight` is positive and reaches `parameters.min_branch_weight`."""
    return weight > parameters.min_branch_weight * WEIGHT_TOLERANCE_FACTOR


@compile_helper
def exceeds_with_tolerance(value: float, reference: float, absolute_tolerance: float) -> bool:
    """Return whether `value` exceeds `reference` by more than rounding error."""
    return value > reference + absolute_tolerance + RELATIVE_TOLERANCE * abs(value)


@compile_helper
def compute_gain_tolerance(
    node_statistics: Array,
    weighted_impurity: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> float:
    """Return the rounding error to allow between two gains in a node."""
    weight = get_total_weight(node_statistics, level)
    offset = CLASS_IMPURITY_OFFSET * weight if has_class_counts(level) else 0.0
    tolerance = RELATIVE_TOLERANCE * (abs(weighted_impurity) + offset)
    if has_vectors(level):
        inputs, outputs = workspace.statistics, workspace.single_output
        for index in range(len(node_statistics)):
            copy_statistics(node_statistics, inputs[0])
            inputs[0, index] *= 1 + _PERTURBATION
            outputs[0] = weighted_impurity  # No rows have these sums, so an error is ignored.
            scratch = workspace.criterion_scratch
            call_address(parameters.impurity_address, inputs, 1, 1, scratch, outputs)
            if isfinite(outputs[0]):
                tolerance += abs(outputs[0] - weighted_impurity) * (SUM_TOLERANCE / _PERTURBATION)
    return tolerance / weight


@compile_helper
def compute_log2_candidate_count(
    distinct_count: int, is_unordered: bool, multiway: bool, learns_missing_branch: bool
) -> float:
    """Return log2 of the number of ways to split a column with `distinct_count` values."""
    if not is_unordered:
        return log2(distinct_count - 1) + learns_missing_branch
    if multiway:
        return log2(distinct_count) if learns_missing_branch else 0.0
    # log2(2 ** (distinct_count - 1) - 1), without overflow
    return distinct_count - 1 + log2(1 - 0.5 ** (distinct_count - 1.0)) + learns_missing_branch


@compile_helper
def compute_column_score(
    improvement: float,
    mdl_penalty: float,
    node_weight: float,
    absolute_tolerance: float,
    multiway_branch_count: int,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> tuple[float, float]:
    """Return the gain and score of a column's best split, which is still in `workspace`.

    `improvement` is the decrease in weighted impurity or, if there is no impurity, the score.
    `multiway_branch_count` is 0 for a binary split.
    """
    scored_fraction = get_total_weight(workspace.total_statistics, level) / node_weight
    if not parameters.impurity_address:
        return improvement * scored_fraction, improvement * scored_fraction
    penalized_decrease = improvement - mdl_penalty
    gain = penalized_decrease / node_weight
    if not parameters.score_address:
        return gain, gain
    score = _compute_best_split_score(multiway_branch_count, parameters, workspace)
    # The penalty reduces the score in the same proportion as it reduces the gain.
    penalty_factor = penalized_decrease / improvement if improvement > absolute_tolerance else 1.0
    return gain, score * scored_fraction * penalty_factor


@compile_helper
def _compute_best_split_score(
    multiway_branch_count: int, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return the criterion's score for the category histogram, or else the best binary split."""
    left = workspace.best_left_statistics
    copy_statistics(left, workspace.statistics[0])
    subtract_statistics(workspace.total_statistics, left, workspace.statistics[1])
    branches = workspace.stored_statistics if multiway_branch_count else workspace.statistics
    outputs = workspace.criterion_outputs[:1]
    call_criterion(
        parameters.score_address, branches, multiway_branch_count or 2, outputs, workspace
    )
    return float(outputs[0])
