"""What `fit` needs to select the tree of an objective, whose loss has no known scale or origin.

The *noise gain* is the mean loss that a random split removes. For squared error it is the variance
of the target, so it serves as the unit of the penalty per leaf.
"""

import numpy as np

from treecraft.hooks.contributions import Objective
from treecraft.hooks.model_objective import create_model_evaluator
from treecraft.hooks.objective_checks import estimate_loss_error
from treecraft.hooks.objective_evaluation import (
    ObjectiveEvaluator,
    stack_statistics,
    sum_statistics,
)
from treecraft.model.node_table import NodeTable
from treecraft.prediction.aggregation import sum_final_statistics, sum_over_subtrees
from treecraft.pruning.cost_complexity import compute_effective_alphas
from treecraft.pruning.objective_losses import compute_estimate_losses
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights

NOISE_GAINS_PER_LEAF = 3.0  # Each leaf must lower the validation loss by this many.
_EXPLAINED_GAIN_FACTOR = 1.25  # It covers the sampling error of the noise gain.
_ROOT_FRACTION = 1e-9
_BUCKET_COUNT = 512
_RANDOM_SPLIT_COUNT = 256


def estimate_noise_gain(objective: Objective, dataset: Dataset) -> float:
    """Return the noise gain of `dataset`, divided by its mean row weight."""
    assert dataset.statistics is not None
    root, weights = sum_statistics(dataset), get_sample_weights(dataset)
    evaluator, rng = ObjectiveEvaluator(objective, root), np.random.RandomState(0)
    # The splits are of buckets of rows, so that their cost does not depend on the row count.
    buckets = rng.permutation(len(weights)) % _BUCKET_COUNT
    columns = [weights, *(weights * column for column in dataset.statistics.T)]
    bucket_statistics = np.column_stack([np.bincount(buckets, column) for column in columns])
    goes_left = rng.rand(_RANDOM_SPLIT_COUNT, len(bucket_statistics)) < 0.5
    branches = np.einsum("sb,bk->sk", np.vstack([goes_left, ~goes_left]), bucket_statistics)
    branches += _ROOT_FRACTION * root  # So a branch with no event, say, has an estimate too.
    min_losses = evaluator.compute_min_losses(branches)
    root_estimates = evaluator.compute_node_estimates(root[None], [-1]).repeat(len(branches), 0)
    gains = (evaluator.compute_losses(branches, root_estimates) - min_losses).reshape(2, -1).sum(0)
    if not len(gains := gains[np.isfinite(gains)]):
        return 0.0
    rounding_error = np.nan_to_num(estimate_loss_error(evaluator, root) / 100, posinf=0)
    return float(max(gains.mean(), rounding_error) / weights.mean())


def compute_noise_penalty(noise_gain: float, mean_losses: Array, row_count: int) -> float:
    """Return the penalty per leaf, given mean validation losses whose last row is a single leaf's.

    Only the noise that the best tree leaves counts, so that a precise target gets a large tree.
    """
    explained_gain = _EXPLAINED_GAIN_FACTOR * float(mean_losses[-1].min() - mean_losses.min())
    return NOISE_GAINS_PER_LEAF * max(0.0, noise_gain - explained_gain) / row_count


def has_estimate(objective: Objective, dataset: Dataset) -> bool:
    """Whether the rows of `dataset` have a finite estimate, which a tree's root needs."""
    statistics = sum_statistics(dataset)
    estimates = ObjectiveEvaluator(objective, statistics).compute_estimates(statistics[None])
    return bool(np.isfinite(estimates).all())


def compute_objective_validation_losses(
    tree: NodeTable, validation_set: Dataset, alphas: Array, smoothings: Array
) -> Array:
    """Return the total loss of an unsmoothed tree, indexed by increasing alpha and by smoothing."""
    evaluator, training_statistics = create_model_evaluator(tree), stack_statistics(tree.summaries)
    final_statistics = sum_final_statistics(tree, validation_set)
    subtree_statistics = sum_over_subtrees(tree, final_statistics)
    effective_alphas = np.array([*compute_effective_alphas(tree), np.inf])
    # A node is removed when its parent becomes a leaf. The root's parent, -1, selects infinity.
    is_kept = effective_alphas[tree.parents] > alphas[:, None]
    is_leaf = effective_alphas[:-1] <= alphas[:, None]
    losses = []
    for smoothing in smoothings.tolist():
        estimates = evaluator.compute_node_estimates(training_statistics, tree.parents, smoothing)
        estimates = np.array(tree.clip_estimate_columns(estimates.T.tolist())).T
        node_losses = np.where(
            is_leaf,
            *compute_estimate_losses(evaluator, subtree_statistics, estimates, tree.parents),
        )
        losses.append(node_losses.sum(axis=1, where=is_kept))
    return np.column_stack(losses)
