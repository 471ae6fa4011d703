"""Upper bounds of the proxy improvement of the splits inside a block of sorted entries.

Let Φ be the weighted form of a concave impurity, and let a block B of weight m lie between the
rows L and R. Merging two sets of rows never lowers the sum of their Φ, so a split inside B has at
least Φ(L) + Φ(R). There are three tighter bounds:

- Two classes: the left counts of every split inside B lie in a rectangle, and a concave function
  has its minimum at a corner.
- More classes: each row of class j joins one side, and by concavity adds to its Φ at least 1/m
  of what m such rows would add.
- Regression: the left moments of every split inside B lie in a small box, as for two classes.

An objective has only the first bound. Its Φ excludes the loss that each row has by itself, so it is
never negative, and 0 can stand for the infinite Φ of rows that have no estimate.

Block i lies between the evaluated splits i and i + 1 of `workspace.statistics`. So L is row 2i of
that array, L with B is row 2i + 2, and R is row 2i + 3.
"""

import numpy as np

from treecraft.kernels.arrays import Array, LevelRows, SplitParameters
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.split_evaluation import call_criterion
from treecraft.kernels.statistics import (
    MOMENT_COUNT,
    SUM,
    SUM_OF_SQUARES,
    WEIGHT,
    copy_statistics,
    get_total_weight,
    has_moments,
    has_vectors,
)
from treecraft.kernels.workspace import BOX_CORNER_COUNT, TEMPORARY_START, SplitWorkspace

# A block's share of Φ can be this fraction of the best decrease; its edges have some decrease too.
_PRUNABLE_FRACTION = 0.5
_CORNER_BRANCH_COUNT = 4  # the evaluations for the two corners of a rectangle that are not edges
_TINY = 1e-300  # prevents division by zero


@compile_helper
def compute_upper_bound(
    block: int,
    block_size: int,
    cutoff: float,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> float:
    """Return an upper bound for `block`, which is tightened only if it is not below `cutoff`."""
    if parameters.min_impurity == -np.inf:
        return np.inf
    statistics, impurities = workspace.statistics, workspace.criterion_outputs
    block_weight = get_total_weight(statistics[2 * block + 2], level)
    block_weight -= get_total_weight(statistics[2 * block], level)
    if has_vectors(level):
        left, right = impurities[2 * block], impurities[2 * block + 3]
        return -float((left if left < np.inf else 0.0) + (right if right < np.inf else 0.0))
    outside_impurity: float = impurities[2 * block] + impurities[2 * block + 3]
    upper_bound = -outside_impurity - block_weight * parameters.min_impurity
    if upper_bound >= cutoff and has_moments(level):
        return min(upper_bound, -_compute_min_corner_impurity(block, parameters, workspace))
    if upper_bound >= cutoff and block_size > _CORNER_BRANCH_COUNT and statistics.shape[1] == 2:
        return -_compute_min_two_class_impurity(block, parameters, workspace)
    # This bound takes two evaluations per class, and scanning the block takes two per entry.
    if upper_bound >= cutoff and block_size > 2 * statistics.shape[1]:
        increase = _compute_min_impurity_increase(block, block_weight, parameters, workspace)
        return -outside_impurity - increase
    return upper_bound


@compile_helper
def limit_block_size(
    block_size: int,
    entry_count: int,
    cutoff: float,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
) -> int:
    """Return `block_size`, or less if the first bound could not rule out a block of that size.

    That bound is too high by about the block's share of the Φ that a split leaves.
    """
    if parameters.min_impurity == -np.inf:
        return 0
    if cutoff == -np.inf:
        return block_size
    entries_per_decrease = (
        (workspace.total_impurity[0] + cutoff) / max(-cutoff, _TINY) * entry_count
    )
    return int(max(0.0, min(block_size, _PRUNABLE_FRACTION * entries_per_decrease)))


@compile_helper
def _compute_min_two_class_impurity(
    block: int, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return the least weighted impurity at a corner of the rectangle for `block`."""
    statistics = workspace.statistics[2 * block :]
    impurities = workspace.criterion_outputs[2 * block :]
    corners = workspace.statistics[TEMPORARY_START:]
    outputs = workspace.criterion_outputs[TEMPORARY_START : TEMPORARY_START + _CORNER_BRANCH_COUNT]
    for side in range(2):
        corners[side, 0], corners[side, 1] = statistics[side, 0], statistics[2 + side, 1]
        corners[2 + side, 0], corners[2 + side, 1] = statistics[2 + side, 0], statistics[side, 1]
    call_criterion(parameters.impurity_address, corners, 1, outputs, workspace)
    edge_impurity = min(impurities[0] + impurities[1], impurities[2] + impurities[3])
    return float(min(edge_impurity, outputs[0] + outputs[1], outputs[2] + outputs[3]))


@compile_helper
def _compute_min_impurity_increase(
    block: int, block_weight: float, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return a lower bound of what the rows of `block` add to Φ(L) + Φ(R), for classification."""
    statistics, impurities = workspace.statistics, workspace.criterion_outputs
    left_row, right_row = 2 * block, 2 * block + 3
    trial_counts = statistics[TEMPORARY_START:]
    trial_impurities = impurities[TEMPORARY_START : TEMPORARY_START + 2]
    increase = 0.0
    for class_index in range(statistics.shape[1]):
        class_weight = statistics[left_row + 2, class_index] - statistics[left_row, class_index]
        if class_weight > 0 and block_weight > 0:
            copy_statistics(statistics[left_row], trial_counts[0])
            copy_statistics(statistics[right_row], trial_counts[1])
            trial_counts[0, class_index] += block_weight
            trial_counts[1, class_index] += block_weight
            call_criterion(
                parameters.impurity_address, trial_counts, 1, trial_impurities, workspace
            )
            left_increase = trial_impurities[0] - impurities[left_row]
            right_increase = trial_impurities[1] - impurities[right_row]
            increase += min(left_increase, right_increase) * class_weight / block_weight
    return increase


@compile_helper
def _compute_min_corner_impurity(
    block: int, parameters: SplitParameters, workspace: SplitWorkspace
) -> float:
    """Return the least weighted impurity at a corner of the box for `block`, or -inf if unknown."""
    before, after = workspace.statistics[2 * block], workspace.statistics[2 * block + 2]
    corners = workspace.statistics[TEMPORARY_START:]
    # The Cauchy-Schwarz inequality bounds the sum of the absolute targets in the block.
    block_weight = after[WEIGHT] - before[WEIGHT]
    sum_range = np.sqrt(abs(block_weight * (after[SUM_OF_SQUARES] - before[SUM_OF_SQUARES])))
    for corner in range(BOX_CORNER_COUNT):
        left, right = corners[2 * corner], corners[2 * corner + 1]
        left[WEIGHT] = after[WEIGHT] if corner & 1 else before[WEIGHT]
        left[SUM] = (before[SUM] + after[SUM] + (sum_range if corner & 2 else -sum_range)) / 2
        left[SUM_OF_SQUARES] = after[SUM_OF_SQUARES] if corner & 4 else before[SUM_OF_SQUARES]
        for moment in range(MOMENT_COUNT):
            right[moment] = workspace.total_statistics[moment] - left[moment]
        if not (_has_positive_variance(left) and _has_positive_variance(right)):
            return -np.inf  # No rows have such moments, so the criterion may be undefined there.
    output_stop = TEMPORARY_START + 2 * BOX_CORNER_COUNT
    impurities = workspace.criterion_outputs[TEMPORARY_START:output_stop]
    call_criterion(parameters.impurity_address, corners, 1, impurities, workspace)
    minimum = np.inf
    for corner in range(BOX_CORNER_COUNT):
        minimum = min(minimum, impurities[2 * corner] + impurities[2 * corner + 1])
    return minimum


@compile_helper
def _has_positive_variance(moments: Array) -> bool:
    weight, total = moments[WEIGHT], moments[SUM]
    return bool(weight > 0 and weight * moments[SUM_OF_SQUARES] > total * total)
