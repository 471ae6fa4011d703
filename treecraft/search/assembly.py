"""Converting the arrays of each level to a `NodeTable`."""

from collections.abc import Iterable, Sequence
from itertools import compress, repeat
from operator import not_
from typing import NamedTuple, TypeVar

import numpy as np

from treecraft.hooks.contributions import Objective
from treecraft.hooks.objective_evaluation import ObjectiveEvaluator
from treecraft.kernels.node_order import compute_preorder
from treecraft.kernels.statistics import SUM_OF_SQUARES, WEIGHT
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Gap, Grouping, Multiway, Split, Threshold
from treecraft.model.values import Moments, NodeSummary, Tally
from treecraft.runtime.bulk_instances import create_instances
from treecraft.runtime.gc_pause import pause_gc
from treecraft.runtime.tolerances import WEIGHT_TOLERANCE_FACTOR
from treecraft.search.interfaces import GrowthConfig, NodeStatistics, SelectedSplits
from treecraft.search.missing_indicators import MissingIndicator
from treecraft.search.thresholds import compute_float_thresholds, compute_integer_threshold
from treecraft.table.columns import Array, Column, Dataset
from treecraft.table.kinds import Scalar, Task

T = TypeVar("T")

_INTERVAL_OFFSETS = np.arange(2)  # A threshold's two values are adjacent.


class LevelResult(NamedTuple):
    """The nodes at one depth. The next level has the children of those for which `is_split`."""

    nodes: NodeStatistics
    is_split: Array
    splits: SelectedSplits | None  # None for a last level that was not searched


def assemble_node_table(
    levels: Sequence[LevelResult], dataset: Dataset, config: GrowthConfig
) -> NodeTable:
    """Return the tree that consists of `levels`, whose column indices refer to `dataset`."""
    level_splits = [level.splits for level in levels if level.splits]
    is_split = np.concatenate([level.is_split for level in levels])
    child_counts = np.zeros(len(is_split), np.int64)
    if level_splits:
        branch_counts = _compute_counts_from_offsets(
            [splits.branch_offsets for splits in level_splits]
        )
        child_counts[: len(branch_counts)] = branch_counts
        child_counts *= is_split
    order, parents = np.empty_like(child_counts), np.empty_like(child_counts)
    compute_preorder(child_counts, order, parents, np.empty((2, len(order)), np.int64))

    columns, target = dataset.table.columns, dataset.target
    statistics = np.concatenate([level.nodes.statistics for level in levels]).take(order, axis=0)
    with pause_gc():
        parent_list, objective = parents.tolist(), None
        if isinstance(config.criterion, Objective):
            evaluator = ObjectiveEvaluator(config.criterion, statistics[0])
            summaries: Sequence[NodeSummary] = evaluator.build_summaries(statistics, parent_list)
            objective = evaluator.build_record(dataset)
        else:
            summaries = _build_summaries(statistics, levels, order)
        splits = iter(build_splits(level_splits, order[is_split[order]], columns, config))
        preorder_child_counts = child_counts[order].tolist()
        return NodeTable(
            parent_list,
            preorder_child_counts,
            [next(splits) if child_count else None for child_count in preorder_child_counts],
            summaries,
            tuple(column.feature for column in columns if not isinstance(column, MissingIndicator)),
            target.feature,
            target.categories,
            monotonic=config.monotonic,
            objective=objective,
        )


def build_splits(
    selections: Sequence[SelectedSplits],
    nodes: Array,
    columns: Sequence[Column],
    config: GrowthConfig,
) -> list[Split]:
    """Return the split of each of `nodes`, which are numbered through all the `selections`."""
    if not len(nodes):
        return []
    splits = _build_value_splits(selections, nodes, columns, config.multiway)
    if config.missing_strategy == "learned":
        _set_missing_branches(splits, selections, nodes, config.criterion.task)
    return splits


def _set_missing_branches(
    splits: list[Split], selections: Sequence[SelectedSplits], nodes: Array, task: Task
) -> None:
    """Give each new split its learned branch for missing values, or else its largest branch."""
    learned_branches = np.concatenate([selection.missing_branches for selection in selections])
    statistics = np.concatenate([selection.branch_statistics for selection in selections])
    weights = (statistics[:, WEIGHT] if task == "regression" else statistics.sum(axis=1)).tolist()
    counts = _compute_counts_from_offsets([selection.branch_offsets for selection in selections])
    records = np.array([learned_branches, counts, counts.cumsum()]).T[nodes].tolist()
    for split, (branch, branch_count, stop) in zip(splits, records, strict=True):
        if not isinstance(split, Gap):
            object.__setattr__(split, "missing_by_default", branch < 0)
            if branch < 0:
                branch = _find_first_maximum(weights[stop - branch_count : stop])
            object.__setattr__(split, "missing", branch)


def _find_first_maximum(weights: list[float]) -> int:
    cutoff = max(weights) * WEIGHT_TOLERANCE_FACTOR
    return next(index for index, weight in enumerate(weights) if weight >= cutoff)


def _build_value_splits(
    selections: Sequence[SelectedSplits], nodes: Array, columns: Sequence[Column], multiway: bool
) -> list[Split]:
    node_columns = np.concatenate([selection.columns for selection in selections])[nodes]
    values = np.concatenate([selection.values for selection in selections])
    value_counts = _compute_counts_from_offsets(
        [selection.value_offsets for selection in selections]
    )
    stops = value_counts.cumsum()[nodes]
    starts = stops - value_counts[nodes]

    # Thresholds are usually the most numerous splits, so they are built together.
    is_threshold = np.array(list(map(_has_threshold_splits, columns)))[node_columns]
    intervals = values[starts[is_threshold, None] + _INTERVAL_OFFSETS]
    threshold_splits = _build_threshold_splits(intervals, node_columns[is_threshold], columns)
    if len(threshold_splits) == len(nodes):
        return list(threshold_splits)

    branches = np.concatenate([selection.value_branches for selection in selections])
    other_nodes = np.array([node_columns, starts, stops]).T[~is_threshold]
    other_splits = (
        build_category_split(columns[column], values[start:stop], branches[start:stop], multiway)
        for column, start, stop in other_nodes.tolist()
    )
    return _interleave_by_mask(is_threshold, threshold_splits, other_splits)


def _interleave_by_mask(mask: Array, true_items: Iterable[T], false_items: Iterable[T]) -> list[T]:
    """Return the next of `true_items` where `mask` is true, and else the next of `false_items`."""
    iterators = iter(false_items), iter(true_items)
    return [next(iterators[flag]) for flag in mask.tolist()]


def _compute_counts_from_offsets(offset_arrays: list[Array]) -> Array:
    """Return the differences between consecutive items within each of `offset_arrays`."""
    stops = np.concatenate([offsets[1:] for offsets in offset_arrays])
    counts: Array = stops - np.concatenate([offsets[:-1] for offsets in offset_arrays])
    return counts


def _has_threshold_splits(column: Column) -> bool:
    return not (column.feature.categorical or isinstance(column, MissingIndicator))


def build_threshold_split(column: Column, interval: Array) -> Threshold:
    """Return the split of `column` between the two values of `interval`."""
    bits = interval.astype(float).view(np.int64) if interval.dtype.kind == "f" else interval
    return _build_threshold_splits(bits[None], np.zeros(1, int), [column])[0]


def _build_threshold_splits(
    intervals: Array, column_indices: Array, columns: Sequence[Column]
) -> Sequence[Threshold]:
    """Return a `Threshold` for each (low, high) row of `intervals`, in the corresponding column.

    For a column of floats, the int64 items of `intervals` are float64 bit patterns.
    """
    names = [column.feature.name for column in columns]
    kinds = [column.feature.kind for column in columns]
    is_float = np.array([kind == "number" for kind in kinds])[column_indices]
    thresholds: Sequence[Scalar] = compute_float_thresholds(intervals[is_float].view(np.float64))
    if len(thresholds) < len(intervals):
        integer_kinds = map(kinds.__getitem__, column_indices[~is_float].tolist())
        lows, highs = intervals[~is_float].T.tolist()
        integer_thresholds = map(compute_integer_threshold, integer_kinds, lows, highs)
        thresholds = _interleave_by_mask(is_float, thresholds, integer_thresholds)
    return create_instances(
        Threshold,
        len(intervals),
        column=map(names.__getitem__, column_indices.tolist()),
        threshold=thresholds,
        missing=repeat(None),
        missing_by_default=repeat(False),
    )


def build_category_split(column: Column, codes: Array, branches: Array, multiway: bool) -> Split:
    """Return the split of a categorical column or a missing indicator."""
    feature, categories = column.feature, column.categories
    if isinstance(column, MissingIndicator):
        return Gap(feature.name)
    if feature.ordered:
        right_start = sum(codes.tolist()) // 2 + 1  # Absent categories go to the nearer side.
        return Grouping(feature.name, (categories[:right_start], categories[right_start:]))
    node_categories = tuple(map(categories.__getitem__, codes.tolist()))
    if multiway:
        return Multiway(feature.name, node_categories)
    goes_right = branches.tolist()
    left_group = tuple(compress(node_categories, map(not_, goes_right)))
    return Grouping(feature.name, (left_group, tuple(compress(node_categories, goes_right))))


def _build_summaries(
    statistics: Array, levels: Sequence[LevelResult], order: Array
) -> Sequence[NodeSummary]:
    """Return the summary of each node, for the level-order indices in `order`."""
    is_classification = not len(levels[0].nodes.means)
    if is_classification:
        counts = zip(*statistics.T.tolist(), strict=True)
        return create_instances(Tally, len(order), counts=counts, smoothed_estimate=repeat(()))
    weights = statistics[:, WEIGHT]
    return create_instances(
        Moments,
        len(order),
        weight=weights.tolist(),
        mean=np.concatenate([level.nodes.means for level in levels])[order].tolist(),
        variance=(statistics[:, SUM_OF_SQUARES] / weights).tolist(),
        smoothed_estimate=repeat(()),
    )
