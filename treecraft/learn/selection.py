"""Choosing among trees that were built by different methods."""

from collections.abc import Sequence
from functools import partial
from math import log

import numpy as np

from treecraft.learn.candidates import CandidateConfig
from treecraft.learn.cross_validation import CandidateTrees, Fold, build_row_loss_function
from treecraft.learn.metrics import compute_entropy, compute_row_log_losses, compute_row_losses
from treecraft.model.node_table import NodeTable
from treecraft.prediction.batch import find_stop_nodes
from treecraft.prediction.routing_arrays import get_routing_arrays
from treecraft.pruning.losses import compute_brier_loss
from treecraft.table.columns import Array
from treecraft.table.dataset import get_sample_weights

# Another tree replaces the first only if its loss is lower by some standard errors. Their number
# rises with the fraction of the loss that no tree explains, as does the benefit of distillation.
MIN_STANDARD_ERRORS, MAX_STANDARD_ERRORS, STANDARD_ERRORS_PER_RELATIVE_LOSS = 0.5, 2.0, 3.0
ALPHAS_PER_LEAF = {"classification": 1.0, "regression": 2.0}


def select_tree(
    candidate_trees: Sequence[CandidateTrees], folds: Sequence[Fold], candidate: CandidateConfig
) -> NodeTable:
    """Return the first tree, unless another is clearly better on `folds`."""
    final_trees = [trees.final_tree for trees in candidate_trees]
    y_true = np.concatenate([fold.validation_set.target.values for fold in folds])
    weights = np.concatenate([get_sample_weights(fold.validation_set) for fold in folds])
    compute_losses = partial(_compute_losses, final_trees[0], candidate, y_true)
    losses = np.array([compute_losses(_predict_folds(trees, folds)) for trees in candidate_trees])
    root_losses = compute_losses(np.tile(final_trees[0].estimates[0], (len(y_true), 1)))
    unit = np.average(root_losses, weights=weights) or 1.0
    relative_losses, fractions = losses / unit, weights / weights.sum()

    means = (relative_losses * fractions).sum(axis=1)
    deviations = relative_losses - relative_losses[0] - (means - means[0])[:, None]
    standard_errors = np.sqrt(((deviations * fractions) ** 2).sum(axis=1))
    error_count = min(
        MIN_STANDARD_ERRORS + STANDARD_ERRORS_PER_RELATIVE_LOSS * means.min(), MAX_STANDARD_ERRORS
    )
    leaf_penalty = ALPHAS_PER_LEAF[final_trees[0].task] * candidate.leaf_penalty / unit
    leaf_counts = np.array([tree.leaf_counts[0] for tree in final_trees])
    scores = means + error_count * standard_errors + leaf_penalty * leaf_counts
    return final_trees[int(scores.argmin())]


def _predict_folds(trees: CandidateTrees, folds: Sequence[Fold]) -> Array:
    return np.concatenate(
        [
            get_routing_arrays(tree).estimates[find_stop_nodes(tree, fold.validation_set.table)]
            for fold, tree in zip(folds, trees.fold_trees, strict=True)
        ]
    )


def _compute_losses(
    tree: NodeTable, candidate: CandidateConfig, y_true: Array, estimates: Array
) -> Array:
    """Return each row's loss. The more one class dominates in `tree`, the more it is a log loss.

    The Brier score barely depends on how a rare class is ranked.
    """
    losses = build_row_loss_function(candidate, tree.classes)(estimates, y_true)
    if not tree.classes:
        return losses
    counts = np.array(tree.weighted_counts[0])
    entropy = compute_entropy(counts)
    # The log loss is scaled so that both are equal for a single leaf.
    scale = compute_brier_loss((counts / counts.sum()).tolist()) / entropy
    differences = scale * compute_row_log_losses(estimates, y_true) - compute_row_losses(
        estimates, y_true
    )
    mixed_losses: Array = losses + max(0, 1 - entropy / log(2)) * differences
    return mixed_losses
