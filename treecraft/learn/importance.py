"""Impurity-based feature importance."""

from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, require_model
from treecraft.pruning.losses import (
    compute_loss_reductions,
    compute_normalized_node_losses,
    remove_costs,
)


def importances(model: Model) -> dict[str, float]:
    """Return each column's fraction of the reduction in training loss, in descending order.

    >>> from treecraft import grow
    >>> importances(grow({"k": [5, 5, 5, 5], "x": [1, 2, 3, 4], "y": list("aabb")}, "y"))
    {'x': 1.0, 'k': 0.0}
    """
    tree = require_model(model).node_table
    reductions = _compute_impurity_reductions(tree)
    gains = dict.fromkeys(tree.features_by_name, 0.0)
    for split, reduction in zip(tree.splits, reductions, strict=True):
        if split:
            gains[split.column] += max(reduction, 0.0)
    total_gain = sum(gains.values()) or 1.0
    return {name: gains[name] / total_gain for name in sorted(gains, key=lambda name: -gains[name])}


def _compute_impurity_reductions(tree: NodeTable) -> list[float]:
    """Return how much each node's split lowers the mean training loss, whatever the costs."""
    return compute_loss_reductions(compute_normalized_node_losses(remove_costs(tree)), tree.parents)
