"""Trees that fit every training row, and are too small to do so by chance."""

from math import log2

import numpy as np
from attrs import evolve

from treecraft.learn.distillation.conversion import count_all_rows
from treecraft.learn.metrics import compute_entropy, compute_row_losses
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Threshold
from treecraft.prediction.aggregation import compute_node_summaries
from treecraft.prediction.batch import find_stop_nodes
from treecraft.pruning.cost_complexity import (
    compute_effective_alphas,
    compute_pruning_path,
    prune_at_alpha,
)
from treecraft.pruning.losses import LOSS_TOLERANCE, compute_summed_node_losses, remove_costs
from treecraft.search.assembly import build_threshold_split
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights

# The classes of a subtree's rows must take this many times the bits that select its splits.
MIN_COMPRESSION_RATIO = 1.8
MIN_REGRESSION_ROWS_PER_LEAF = 5  # on average
# Thresholds are refined in this many subtrees, if they are this small and this accurate.
REFINED_SUBTREE_COUNT, MAX_REFINED_LEAVES, MAX_REFINED_RELATIVE_LOSS = 2, 12, 0.25
REFINEMENT_PASS_COUNT = 2


def list_exact_rules(
    greedy_tree: NodeTable, binned_tree: NodeTable, dataset: Dataset, min_branch_weight: float
) -> list[NodeTable]:
    """Return the exact rules among both trees, and `binned_tree` with precise thresholds."""
    refined_trees = [
        tree
        for tree in (_refine_thresholds(tree, dataset) for tree in _list_subtrees(binned_tree))
        if min(tree.weights) > 0 and min(tree.weights) >= min_branch_weight
    ]
    return [
        tree for tree in (greedy_tree, binned_tree, *refined_trees) if is_exact_rule(tree, dataset)
    ]


def is_exact_rule(tree: NodeTable, dataset: Dataset) -> bool:
    """Whether `tree` has no training loss, and each subtree takes fewer bits than its classes."""
    losses = compute_summed_node_losses(remove_costs(tree))
    leaf_losses = [loss for loss, count in zip(losses, tree.child_counts, strict=True) if not count]
    if sum(leaf_losses) > LOSS_TOLERANCE * losses[0]:
        return False
    if not tree.classes:
        return len(leaf_losses) * MIN_REGRESSION_ROWS_PER_LEAF <= dataset.table.row_count
    summaries = compute_node_summaries(tree, evolve(dataset, weights=None))
    unweighted = evolve(tree, summaries=summaries, class_weights=())
    return all(
        sum(counts) * compute_entropy(np.array(counts)) / np.log(2)
        >= MIN_COMPRESSION_RATIO * (leaf_count - 1) * log2(sum(counts) * len(tree.features))
        for counts, leaf_count in zip(unweighted.weighted_counts, tree.leaf_counts, strict=True)
    )


def _list_subtrees(tree: NodeTable) -> list[NodeTable]:
    """Return the smallest nearly exact subtrees, since larger ones only correct a threshold."""
    if tree.monotonic or not any(isinstance(split, Threshold) for split in tree.splits):
        return []
    tree_without_costs = remove_costs(tree)
    alphas = compute_effective_alphas(tree_without_costs)
    path = compute_pruning_path(tree_without_costs, alphas)
    steps = [
        step
        for step in reversed(path)
        if step.leaves <= MAX_REFINED_LEAVES
        and step.cost < MAX_REFINED_RELATIVE_LOSS * path[-1].cost
    ]
    return [prune_at_alpha(tree, alphas, step.alpha) for step in steps[:REFINED_SUBTREE_COUNT]]


def _refine_thresholds(tree: NodeTable, dataset: Dataset) -> NodeTable:
    """Move each threshold in turn to the value of least loss, given the rest of the tree."""
    for node in list(range(tree.node_count)) * REFINEMENT_PASS_COUNT:
        if isinstance(split := tree.splits[node], Threshold):
            splits = list(tree.splits)
            splits[node] = _refine_threshold(split, node, tree, dataset)
            tree = evolve(tree, splits=splits)
    return count_all_rows(tree, dataset)


def _refine_threshold(split: Threshold, node: int, tree: NodeTable, dataset: Dataset) -> Threshold:
    [column] = [column for column in dataset.table.columns if column.feature.name == split.column]
    leaves = find_stop_nodes(tree, dataset.table)
    is_in_node = (node <= leaves) & (leaves < tree.subtree_ends[node])
    rows = np.flatnonzero(is_in_node & ~column.get_missing_mask())
    rows = rows[column.values[rows].argsort()]
    values = column.values[rows]
    if not len(boundaries := np.flatnonzero(values[:-1] < values[1:])):
        return split
    node_set = dataset.take(rows)
    left, right = (_compute_subtree_losses(tree, child, node_set) for child in tree.children[node])
    position = boundaries[(left - right).cumsum()[boundaries].argmin()]
    threshold = build_threshold_split(column, values[position : position + 2]).threshold
    return evolve(split, threshold=threshold)


def _compute_subtree_losses(tree: NodeTable, root: int, dataset: Dataset) -> Array:
    """Return the weighted loss that each row would have if it were sent to the node `root`."""
    nodes = slice(root, tree.subtree_ends[root])
    subtree = evolve(
        tree,
        parents=[max(parent - root, -1) for parent in tree.parents[nodes]],
        child_counts=tree.child_counts[nodes],
        splits=tree.splits[nodes],
        summaries=tree.summaries[nodes],
    )
    estimates = np.array(subtree.estimates)[find_stop_nodes(subtree, dataset.table)]
    weights = get_sample_weights(dataset)
    losses: Array = compute_row_losses(estimates, dataset.target.values) * weights
    return losses
