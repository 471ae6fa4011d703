"""Pessimistic pruning, as in C4.5: keep the splits that lower an upper bound on the errors."""

import numpy as np
from scipy.special import betaincinv

from treecraft.model.node_table import NodeTable
from treecraft.prediction.batch import select_class_indices
from treecraft.pruning.collapse import prune_to_min_loss
from treecraft.pruning.cost_arrays import build_cost_rows
from treecraft.table.columns import Array


def prune_pessimistic(table: NodeTable, confidence: float) -> NodeTable:
    """Return the smallest subtree with the minimum upper bound on its total cost.

    A leaf's bound is its training cost, plus that of the errors that its error bound adds.
    """
    row_counts, counts = np.array(table.weights), np.array(table.weighted_counts)
    weights = counts.sum(axis=1)
    proportions = counts / np.where(weights, weights, 1)[:, None]
    # A stored estimate can select a class that the node's counts do not.
    probabilities = np.array(table.estimates) if table.uses_stored_estimates else proportions
    predicted_classes = select_class_indices(probabilities, table.cost_matrix)
    costs = build_cost_rows(table.cost_matrix, predicted_classes, len(table.classes))
    is_correct = predicted_classes[:, None] == np.arange(len(table.classes))
    accuracies = proportions[is_correct]
    added_error_rates = _compute_error_bounds(row_counts, accuracies, confidence) - (1 - accuracies)
    added_costs = weights * added_error_rates * _compute_error_costs(costs, is_correct, counts[0])
    return prune_to_min_loss(table, ((counts * costs).sum(axis=1) + added_costs).tolist())


def _compute_error_bounds(row_counts: Array, accuracies: Array, confidence: float) -> Array:
    """Return the Clopper-Pearson upper bound on each node's error rate."""
    correct_counts = row_counts * accuracies
    bounds = betaincinv(row_counts - correct_counts + 1, correct_counts, 1 - confidence)
    return np.where(correct_counts, bounds, 1)


def _compute_error_costs(costs: Array, is_correct: Array, root_counts: Array) -> Array:
    """Return how much more an error costs at each node than a correct prediction, on average.

    A pure node has no errors of its own, so the true classes are weighted as at the root.
    """
    error_weights = np.where(is_correct, 0, root_counts)
    totals = error_weights.sum(axis=1)
    mean_costs = (costs * error_weights).sum(axis=1) / np.where(totals, totals, 1)
    error_costs: Array = np.maximum(mean_costs - costs[is_correct], 0)
    return error_costs
