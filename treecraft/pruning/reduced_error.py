"""Reduced-error pruning (Quinlan, 1987): keep the splits that lower the validation error."""

import numpy as np

from treecraft.model.node_table import NodeTable
from treecraft.prediction.aggregation import (
    compute_assigned_targets,
    compute_node_moments,
    count_final_classes,
    sum_final_statistics,
    sum_over_subtrees,
)
from treecraft.prediction.batch import select_class_indices
from treecraft.prediction.routing_arrays import get_routing_arrays
from treecraft.pruning.collapse import prune_to_min_loss
from treecraft.pruning.cost_arrays import build_cost_rows
from treecraft.pruning.objective_losses import compute_objective_losses
from treecraft.table.columns import Array, Dataset


def prune_reduced_error(table: NodeTable, validation_set: Dataset) -> NodeTable:
    """Return the smallest subtree with the minimum misclassification cost, or other loss."""
    compute_errors = _compute_costs if table.classes else _compute_squared_errors
    if table.objective:
        compute_errors = _compute_objective_losses
    leaf_losses, internal_losses = compute_errors(table, validation_set)
    return prune_to_min_loss(table, leaf_losses.tolist(), internal_losses.tolist())


def _compute_costs(table: NodeTable, dataset: Dataset) -> tuple[Array, Array]:
    """Return each node's loss on the rows that reach it, and on the rows that end at it."""
    final_counts = count_final_classes(table, dataset)
    final_counts[:, : len(table.classes)] *= table.class_weights or 1
    predicted_classes = select_class_indices(np.array(table.decision_score_columns).T)
    costs = build_cost_rows(table.cost_matrix, predicted_classes, final_counts.shape[1])
    subtree_counts = sum_over_subtrees(table, final_counts)
    return (subtree_counts * costs).sum(axis=1), (final_counts * costs).sum(axis=1)


def _compute_objective_losses(table: NodeTable, dataset: Dataset) -> tuple[Array, Array]:
    return compute_objective_losses(table, sum_final_statistics(table, dataset))


def _compute_squared_errors(table: NodeTable, dataset: Dataset) -> tuple[Array, Array]:
    """Return each node's loss on the rows that reach it, and on the rows that end at it."""
    predictions = get_routing_arrays(table).predictions
    node_weights, means, squared_deviations = compute_node_moments(table, dataset)
    nodes, targets, weights = compute_assigned_targets(table, dataset)
    row_errors = weights * (targets - predictions[nodes]) ** 2
    final_errors = np.bincount(nodes, row_errors, table.node_count)
    return squared_deviations + node_weights * (means - predictions) ** 2, final_errors
