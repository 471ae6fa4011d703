"""Minimal cost-complexity pruning, as in CART (Breiman and others, 1984).

The cost of a tree is its mean training loss, and `ccp_alpha` is the penalty for each leaf.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import groupby
from numbers import Real
from operator import itemgetter
from typing import Any, NamedTuple

from attrs import frozen

from treecraft.errors import TreecraftError
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, require_model
from treecraft.pruning.collapse import collapse_nodes
from treecraft.pruning.losses import (
    LOSS_TOLERANCE,
    compute_loss_reductions,
    compute_normalized_node_losses,
)


@frozen
class PruningPathStep:
    """One subtree on the pruning path: the smallest `alpha` that selects it, its size and cost."""

    alpha: float
    leaves: int
    cost: float


def cost_complexity_path(model: Model) -> tuple[PruningPathStep, ...]:
    """List every tree that `cost_complexity` can make of a model, from the largest to one leaf.

    >>> from treecraft import grow
    >>> for step in cost_complexity_path(grow({"x": [1, 2, 3, 4], "y": list("aabb")}, "y")):
    ...     print(step)
    PruningPathStep(alpha=0.0, leaves=2, cost=0.0)
    PruningPathStep(alpha=0.5, leaves=1, cost=0.5)
    """
    table = require_model(model).node_table
    return compute_pruning_path(table, compute_effective_alphas(table))


def compute_pruning_path(
    table: NodeTable, effective_alphas: Sequence[float]
) -> tuple[PruningPathStep, ...]:
    """Return the pruning path of `table`, in order of increasing alpha."""
    nodes = sorted(zip(effective_alphas, table.child_counts, strict=True), reverse=True)
    steps, leaf_count, cost = [], 1, compute_normalized_node_losses(table)[0]
    for alpha, tied_nodes in groupby(nodes, itemgetter(0)):
        steps.append(
            PruningPathStep(alpha, leaf_count, cost if table.objective else max(cost, 0.0))
        )
        added_leaf_count = sum(max(0, child_count - 1) for _, child_count in tied_nodes)
        leaf_count, cost = leaf_count + added_leaf_count, cost - alpha * added_leaf_count
    return tuple(reversed(steps))


class _SplitGroup(NamedTuple):
    """Splits that are pruned at the same alpha. In a heap, the largest alpha comes first."""

    negated_alpha: float
    loss_reduction: float
    added_leaf_count: int


def compute_effective_alphas(table: NodeTable) -> list[float]:
    """Return, for each node, the smallest `ccp_alpha` at which it is a leaf or is removed."""
    parents, losses = table.parents, compute_normalized_node_losses(table)
    reductions = compute_loss_reductions(losses, parents)
    alphas, descendant_heaps = [0.0] * len(losses), dict[int, list[_SplitGroup]]()
    for node, child_count in reversed(list(enumerate(table.child_counts))):
        if child_count > 1:
            heap, parent = descendant_heaps.pop(node, []), parents[node]
            tolerance = LOSS_TOLERANCE * abs(losses[node])
            alphas[node] = _push_split(heap, reductions[node], child_count - 1, tolerance)
            descendant_heaps[parent] = _merge_heaps(heap, descendant_heaps.get(parent, []))
    for node, parent in enumerate(parents[1:], 1):
        alphas[node] = min(alphas[node], alphas[parent])
    return alphas


def _push_split(
    heap: list[_SplitGroup], loss_reduction: float, added_leaf_count: int, tolerance: float
) -> float:
    """Push a split onto the heap of its descendants, and return its alpha.

    A split cannot be pruned before its descendants, so it merges with those of a larger alpha.
    """
    while heap and -heap[0].negated_alpha * added_leaf_count > loss_reduction:
        group = heappop(heap)
        loss_reduction += group.loss_reduction
        added_leaf_count += group.added_leaf_count
    # Rounding makes two alphas equal if they differ only by the order of summation.
    alpha = (
        float(f"{loss_reduction / added_leaf_count:.10g}") if loss_reduction > tolerance else 0.0
    )
    heappush(heap, _SplitGroup(-alpha, loss_reduction, added_leaf_count))
    return alpha


def _merge_heaps(first: list[_SplitGroup], second: list[_SplitGroup]) -> list[_SplitGroup]:
    smaller, larger = sorted((first, second), key=len)
    for group in smaller:
        heappush(larger, group)
    return larger


def prune_at_alpha(
    table: NodeTable, effective_alphas: Sequence[float], ccp_alpha: float
) -> NodeTable:
    """Return the smallest subtree that minimizes its cost plus `ccp_alpha` per leaf."""
    return collapse_nodes(table, [alpha <= ccp_alpha for alpha in effective_alphas])


def validate_max_leaves(max_leaves: Any) -> None:
    """Raise TreecraftError unless `max_leaves` is a positive integer."""
    is_number = isinstance(max_leaves, Real) and not isinstance(max_leaves, bool)
    if not (is_number and max_leaves >= 1 and max_leaves % 1 == 0):
        raise TreecraftError(f"max_leaves is {max_leaves!r}. Give an integer, 1 or more.")


def prune_to_leaf_count(table: NodeTable, max_leaf_count: int) -> NodeTable:
    """Return `table` if it has at most `max_leaf_count` leaves, and else its best such subtree."""
    if table.child_counts.count(0) <= max_leaf_count:
        return table
    # This import is deferred so that looking up a plugin does not load NumPy.
    from treecraft.pruning.leaf_limit import select_min_loss_subtree

    return select_min_loss_subtree(table, int(max_leaf_count))
