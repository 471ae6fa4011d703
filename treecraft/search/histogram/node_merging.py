"""Merging the statistics that each partition has for the nodes of a level."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treecraft.kernels.arrays import LevelRows, RowStatistics
from treecraft.kernels.statistics import MIN_SPLIT_WEIGHT, SUM, SUM_OF_SQUARES, WEIGHT
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.level_transition import fill_node_statistics
from treecraft.search.statistics import EMPTY_FLOATS
from treecraft.table.columns import Array


class PartialNodes(NamedTuple):
    """One partition's rows in each node. Moments are centered on the mean of those rows."""

    row_counts: Array
    statistics: Array
    impure_weights: Array  # 0 if the rows have the same target
    first_targets: Array  # [node, item]: the first row's class, target or vector
    # For moments, the mean minus the first target. Their sum would lose the low digits.
    mean_differences: Array


class MergedNodes(NamedTuple):
    """All the rows in each node; see `NodeStatistics`."""

    row_counts: Array
    statistics: Array
    means: Array
    splittable_weights: Array
    target_offsets: Array  # [partition, node]: the partition's mean minus the node's, or 0


def summarize_nodes(
    level: LevelRows, row_statistics: RowStatistics, thread_pool: ThreadPool
) -> PartialNodes:
    """Fill and return the statistics of a partition's `level`, whose nodes can be empty."""
    _, impure_weights = fill_node_statistics(level, row_statistics, 0.0, thread_pool)
    row_counts = level.node_offsets[1:] - level.node_offsets[:-1]
    has_rows = row_counts > 0
    first_rows, targets = level.node_offsets[:-1][has_rows], row_statistics.targets
    first_targets = np.zeros((len(has_rows), max(1, row_statistics.vectors.shape[1])))
    mean_differences = np.zeros(len(has_rows))
    if len(targets):
        first_targets[has_rows, 0] = targets[level.dataset_rows[first_rows]]
        mean_differences[has_rows] = -level.centered_targets[first_rows]
    elif len(row_statistics.vectors):
        vectors = row_statistics.vectors[level.dataset_rows[first_rows]]
        first_targets[has_rows, : vectors.shape[1]] = vectors
    else:
        first_targets[has_rows, 0] = level.class_indices[first_rows]
    return PartialNodes(
        row_counts, level.node_statistics, impure_weights, first_targets, mean_differences
    )


def merge_nodes(parts: Sequence[PartialNodes], nodes: LevelRows) -> MergedNodes:
    """Return the sum of `parts`, in their order. `nodes` has their layout of statistics."""
    stacked = PartialNodes(*map(np.array, zip(*parts, strict=True)))
    has_rows, statistics = stacked.row_counts > 0, stacked.statistics.sum(axis=0)
    first_targets = stacked.first_targets[has_rows.argmax(axis=0), np.arange(len(statistics))]
    differences = (stacked.first_targets - first_targets) * has_rows[..., None]
    is_impure = differences.any(axis=(0, 2)) | stacked.impure_weights.any(axis=0)
    weights = statistics.sum(axis=1) if len(nodes.class_indices) else statistics[:, WEIGHT]
    means, offsets = EMPTY_FLOATS, np.zeros(has_rows.shape)
    if len(nodes.centered_targets):
        part_weights, part_sums = stacked.statistics[..., WEIGHT], stacked.statistics[..., SUM]
        offsets = differences[..., 0] + stacked.mean_differences
        mean_differences = (part_weights / weights * offsets).sum(axis=0)
        means, offsets = first_targets[:, 0] + mean_differences, offsets - mean_differences
        shifts = part_weights * offsets
        statistics[:, SUM] += shifts.sum(axis=0)
        statistics[:, SUM_OF_SQUARES] += ((2 * part_sums + shifts) * offsets).sum(axis=0)
    splittable_weights = weights * (is_impure & (weights >= MIN_SPLIT_WEIGHT))
    return MergedNodes(
        stacked.row_counts.sum(axis=0), statistics, means, splittable_weights, offsets
    )
