"""Replacing subtrees of a node table by leaves."""

from collections.abc import Callable, Sequence

from attrs import evolve

from treecraft.model.node_table import NodeTable
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR


def collapse_nodes(table: NodeTable, should_collapse: Sequence[bool]) -> NodeTable:
    """Return `table` with a leaf in place of each node for which `should_collapse` is true.

    >>> from treecraft import grow
    >>> table = grow({"x": range(6), "y": list("aaabba")}, "y").node_table
    >>> table.parents, collapse_nodes(table, [False, False, True, False, False]).parents
    ([-1, 0, 0, 2, 2], [-1, 0, 0])
    """
    new_indices, node, node_count = {-1: -1}, 0, table.node_count
    while node < node_count:
        new_indices[node] = len(new_indices) - 1
        node = table.subtree_ends[node] if should_collapse[node] else node + 1
    kept_nodes = list(new_indices)[1:]
    if len(kept_nodes) == node_count:
        return table
    return evolve(
        table,
        parents=[new_indices[table.parents[node]] for node in kept_nodes],
        child_counts=[
            0 if should_collapse[node] else table.child_counts[node] for node in kept_nodes
        ],
        splits=[None if should_collapse[node] else table.splits[node] for node in kept_nodes],
        summaries=[table.summaries[node] for node in kept_nodes],
    )


def collapse_bottom_up(table: NodeTable, should_collapse: Callable[[int], bool]) -> NodeTable:
    """Repeatedly collapse nodes that have only leaf children and satisfy `should_collapse`."""
    is_leaf = [True] * table.node_count
    for node in reversed(range(table.node_count)):
        if table.child_counts[node]:
            # A child that stays internal has already cleared this node's flag.
            is_leaf[node] = is_leaf[node] and should_collapse(node)
        if node and not is_leaf[node]:
            is_leaf[table.parents[node]] = False
    return collapse_nodes(table, is_leaf)


def prune_clipped_splits(table: NodeTable) -> NodeTable:
    """Collapse, from the bottom up, the splits whose leaves `monotonic` gives one estimate."""

    def has_equal_children(node: int) -> bool:
        return len({table.estimates[child] for child in table.children[node]}) == 1

    # With `preserves_mean`, collapsing a split changes the other estimates.
    while (
        table.monotonic and (pruned := collapse_bottom_up(table, has_equal_children)) is not table
    ):
        table = pruned
    return table


def prune_to_min_loss(
    table: NodeTable, leaf_losses: Sequence[float], internal_losses: Sequence[float] = ()
) -> NodeTable:
    """Return the smallest subtree with the minimum total loss.

    `leaf_losses` gives each node's loss as a leaf. `internal_losses`, by default 0, gives what it
    adds to the losses of its children if it keeps them.
    """
    split_losses = list(internal_losses) or [0.0] * table.node_count
    for node in range(table.node_count - 1, 0, -1):
        loss = leaf_losses[node]
        if table.child_counts[node]:
            loss = min(loss, split_losses[node])
        split_losses[table.parents[node]] += loss
    should_collapse = [
        min(leaf_loss * WEIGHT_TOLERANCE_FACTOR, leaf_loss / WEIGHT_TOLERANCE_FACTOR) <= split_loss
        for leaf_loss, split_loss in zip(leaf_losses, split_losses, strict=True)
    ]
    return collapse_nodes(table, should_collapse)
