"""The estimates of a student's nodes, from their real rows and from the teacher."""

import numpy as np
from attrs import evolve

from treecraft.model.node_table import NodeTable
from treecraft.prediction.aggregation import (
    sum_over_subtrees,
)
from treecraft.pruning.collapse import collapse_nodes
from treecraft.pruning.losses import compute_summed_node_losses, remove_costs
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights

# In a leaf's estimate, the teacher's mean counts as this many rows.
MIN_TEACHER_ROWS, MAX_TEACHER_ROWS = 1.0, 100.0
TRAINING_LOSS_FACTOR = 3  # The loss in the leaves understates the noise, most in a small table.
MAX_UNIFORM_LOSS_ROWS = 0.05  # A uniform node has at most the loss of this many rows of the root.
_SCALING_ITERATIONS = 8


def store_estimates(tree: NodeTable, teacher_means: Array, dataset: Dataset) -> NodeTable:
    """Return `tree` with estimates between those of its rows and the nodes' `teacher_means`.

    The root keeps the estimate of its rows, and another internal node gets the mean of its leaves.
    """
    tree, kept_nodes = _collapse_uniform_nodes(tree, dataset.table.row_count)
    leaves = np.flatnonzero(np.array(tree.child_counts) == 0)
    row_weight = get_sample_weights(dataset).mean()
    raw_estimates = np.array(evolve(tree, smoothing=0.0, monotonic=()).estimates)
    own_estimates = raw_estimates[leaves]
    estimates = _blend_estimates(
        own_estimates,
        teacher_means[kept_nodes][leaves],
        np.array(tree.weights)[leaves] / row_weight,
        np.array(compute_summed_node_losses(remove_costs(tree)))[leaves].sum() / row_weight,
    )
    weights = np.array(list(map(sum, tree.weighted_counts)) if tree.classes else tree.weights)
    fractions = weights[leaves] / weights[0]
    if tree.classes:
        estimates = _restore_proportions(estimates, own_estimates, fractions)
    else:
        estimates = _restore_mean(estimates, own_estimates, fractions, dataset.target.values)
    sums = np.zeros((tree.node_count, estimates.shape[1]))
    sums[leaves] = estimates * fractions[:, None]
    node_estimates = sum_over_subtrees(tree, sums) / (weights / weights[0])[:, None]
    node_estimates[leaves], node_estimates[0] = estimates, raw_estimates[0]
    if tree.classes:  # Rounding error must not put a probability above 1.
        node_estimates /= node_estimates.sum(axis=1, keepdims=True)
    summaries = [
        evolve(summary, smoothed_estimate=tuple(estimate))
        for summary, estimate in zip(tree.summaries, node_estimates.tolist(), strict=True)
    ]
    return evolve(tree, summaries=summaries, preserves_mean=False)


def _collapse_uniform_nodes(tree: NodeTable, row_count: int) -> tuple[NodeTable, list[bool]]:
    """Return `tree` without splits of almost equal targets, and whether each node is kept.

    Such a split follows the teacher's transition between real rows, which no row confirms.
    """
    losses = compute_summed_node_losses(remove_costs(tree))
    is_uniform = [loss <= MAX_UNIFORM_LOSS_ROWS * losses[0] / row_count for loss in losses]
    is_kept = [True]
    for parent in tree.parents[1:]:
        is_kept.append(is_kept[parent] and not is_uniform[parent])
    return collapse_nodes(tree, is_uniform), is_kept


def _blend_estimates(
    own_estimates: Array, teacher_means: Array, row_counts: Array, total_loss: float
) -> Array:
    """Return each leaf's posterior mean, with the teacher's mean as the prior (empirical Bayes).

    The prior's variance is the part of their differences that noise does not explain.
    """
    differences, row_count = teacher_means - own_estimates, row_counts.sum()
    noise_variance = TRAINING_LOSS_FACTOR * total_loss / max(row_count - len(row_counts), 1)
    squared_difference = (row_counts * (differences**2).sum(axis=1)).sum()
    prior_variance = (squared_difference - len(row_counts) * noise_variance) / row_count
    teacher_rows = MAX_TEACHER_ROWS
    if prior_variance * MAX_TEACHER_ROWS > noise_variance:
        teacher_rows = max(noise_variance / prior_variance, MIN_TEACHER_ROWS)
    estimates: Array = (
        own_estimates + differences * (teacher_rows / (teacher_rows + row_counts))[:, None]
    )
    return estimates


def _restore_proportions(estimates: Array, proportions: Array, fractions: Array) -> Array:
    """Rescale each class in `estimates`, until they average as `proportions` do.

    This is iterative proportional fitting. A class without rows keeps a small probability.
    """
    expected = np.average(proportions, axis=0, weights=fractions)
    for _ in range(_SCALING_ITERATIONS):
        actual = np.average(estimates, axis=0, weights=fractions)
        estimates = estimates * np.where(expected > 0, expected / actual, 1)
        estimates /= estimates.sum(axis=1, keepdims=True)
    return estimates


def _restore_mean(estimates: Array, means: Array, fractions: Array, targets: Array) -> Array:
    """Contract `estimates` towards an end of the range of `targets`, until they average as `means`.

    A shift would do the same, but could predict a negative value for a positive target.
    """
    estimates = estimates.clip(targets.min(), targets.max())
    excess = fractions @ (estimates - means)[:, 0]
    distances = estimates - (targets.min() if excess > 0 else targets.max())
    mean_distance = fractions @ distances[:, 0]
    return estimates - distances * (excess / mean_distance) if mean_distance else estimates
