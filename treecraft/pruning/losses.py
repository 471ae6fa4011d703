"""The training loss of nodes.

It is the Brier score, which equals Gini impurity, or the squared error. For a table with `costs`,
it is the total cost of predicting the class that minimizes it. An objective has its own loss,
which can be negative.
"""

from collections.abc import Sequence
from typing import Any

from attrs import evolve

from treecraft.model.node_table import NodeTable

LOSS_TOLERANCE = 1e-12  # A smaller fraction of a node's loss is rounding error.


def compute_brier_loss(class_counts: Sequence[float]) -> float:
    """Return the total Brier score of a leaf that predicts the proportions of `class_counts`.

    >>> compute_brier_loss([2.0, 2.0])
    2.0
    """
    weight = sum(class_counts)
    return weight and sum([count * (weight - count) for count in class_counts]) / weight


def compute_summed_node_losses(table: NodeTable) -> list[float]:
    """Return the loss of each node as a leaf, summed over its training rows."""
    if table.costs:
        return list(map(min, map(table.cost_matrix.compute_expected_costs, table.weighted_counts)))
    if table.classes:
        return list(map(compute_brier_loss, table.weighted_counts))
    summaries: Sequence[Any] = table.summaries
    if table.objective:
        return [summary.loss for summary in summaries]
    return [summary.weight * summary.variance for summary in summaries]


def compute_normalized_node_losses(table: NodeTable) -> list[float]:
    """Return what each node would add, as a leaf, to the tree's mean training loss."""
    root_weight = sum(table.weighted_counts[0]) if table.classes else table.summaries[0].weight
    return [loss / root_weight for loss in compute_summed_node_losses(table)]


def remove_costs(table: NodeTable) -> NodeTable:
    """Return `table` with the Brier score as its loss, which every informative split lowers."""
    return evolve(table, costs=()) if table.costs else table


def compute_loss_reductions(node_losses: list[float], parents: list[int]) -> list[float]:
    """Return each node's loss minus the losses of its children."""
    reductions = list(node_losses)
    for loss, parent in zip(node_losses[1:], parents[1:], strict=True):
        reductions[parent] -= loss
    return reductions
