"""Closing the nodes whose subtrees would be pruned, so that they are not grown at all."""

import numpy as np

from treecraft.kernels.statistics import SUM_OF_SQUARES
from treecraft.search.interfaces import NodeStatistics
from treecraft.table.columns import Array

# A path ends once its splits have cost this many splits more than the loss that they separate. An
# interaction such as parity needs one unprofitable split for each of its columns.
MAX_DEFICIT_SPLITS = 32
MIN_ROWS_PER_SPLIT = 2  # For that deficit, a split costs at least the mean loss of this many rows.
DEPTH_PER_COST_INCREMENT = 128  # Its cost also grows with depth, which bounds the number of levels.


class LossLimits:
    """Tracks the loss that splits can remove from each node of a growing tree, level by level.

    No subtree can gain `split_cost` if its root has less loss than that. The limit on the deficit
    is a heuristic: without it, a periodic target gives a path that loses one row at each level.
    """

    def __init__(self, root: NodeStatistics, row_count: int, split_cost: float) -> None:
        self._split_cost, self._depth = split_cost, 0
        self._losses, self._deficits = _compute_losses(root), np.zeros(1)
        self._deficit_step = max(split_cost, MIN_ROWS_PER_SPLIT * self._losses.item() / row_count)

    def find_open_nodes(self) -> Array:
        """Return whether each node of the current level is within both limits."""
        max_deficit = MAX_DEFICIT_SPLITS * self._deficit_step
        is_open: Array = (self._losses > self._split_cost) & (self._deficits <= max_deficit)
        return is_open

    def advance_level(self, children: NodeStatistics, child_counts: Array) -> None:
        """Move to the next level, given the number of children of each current node."""
        self._depth += 1
        cost = self._deficit_step * (1 + self._depth // DEPTH_PER_COST_INCREMENT)
        carried = (self._deficits + cost - self._losses).repeat(child_counts)
        self._losses = _compute_losses(children)
        self._deficits = np.maximum(0, carried + self._losses)


def create_loss_limits(
    root: NodeStatistics, row_count: int, split_cost: float
) -> LossLimits | None:
    """Return the limits, or None if splits are free or the loss has no known lower bound."""
    has_limits = split_cost and _compute_losses(root).item() < np.inf
    return LossLimits(root, row_count, split_cost) if has_limits else None


def _compute_losses(nodes: NodeStatistics) -> Array:
    statistics = nodes.statistics
    if nodes.reducible_losses is not None:
        return nodes.reducible_losses
    if len(nodes.means):
        return statistics[:, SUM_OF_SQUARES]
    weights = statistics.sum(axis=1)
    losses: Array = weights - np.einsum("ij,ij->i", statistics, statistics) / weights
    return losses
