"""Per-node statistics of a dataset that is routed through a node table."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from attrs import evolve
from toolz import groupby

from treecraft.errors import TreecraftError
from treecraft.model.node_table import NodeTable
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.splits import Split
from treecraft.model.values import Moments, NodeSummary, Tally
from treecraft.prediction.batch import build_prediction_table, compute_row_assignments
from treecraft.table.column_arguments import resolve_column_argument, resolve_target_argument
from treecraft.table.columns import Array, Column, Dataset
from treecraft.table.dataset import get_sample_weights
from treecraft.table.objective_columns import ObjectiveColumns, select_objective_columns
from treecraft.table.sources import create_source
from treecraft.table.validation_rows import encode_objective_rows, encode_validation_target

_MEAN_TOLERANCE = 1e-13  # relative


def encode_validation_set(
    node_table: NodeTable, data: Any, target: Any = None, weights: Any = None
) -> Dataset:
    """Return `data` encoded as the model's features and target. Unseen classes come last."""
    if node_table.objective:
        return _encode_objective_set(node_table, node_table.objective, data, target, weights)
    if isinstance(data, Dataset):
        return data
    source, feature, classes = create_source(data), node_table.target, node_table.classes
    target = feature.name if target is None else target
    kept_rows, target_column, weights = encode_validation_target(
        source, target, weights, feature, classes
    )
    table = build_prediction_table(node_table, source)
    if classes:
        target_column = _recode_classes(node_table, target_column)
    return Dataset(table if kept_rows is None else table.take(kept_rows), target_column, weights)


def _encode_objective_set(
    node_table: NodeTable, record: ObjectiveRecord, data: Any, target: Any, weights: Any
) -> Dataset:
    objective = ObjectiveColumns(record.name, record.definition.side_columns)
    if isinstance(data, Dataset):
        return select_objective_columns(data, objective)
    source = create_source(data)
    if target is None:
        references = [
            resolve_column_argument(source, name, "target") for name in record.target_columns
        ]
    else:
        references = resolve_target_argument(source, target)
    if len(references) != len(record.target_columns):
        raise TreecraftError(
            f"The model has {len(record.target_columns)} target columns, "
            f"but `target` has {len(references)}."
        )
    names = [reference.name for reference in references]
    if set(names) == set(record.target_columns):  # Named outputs can come in any order.
        references.sort(key=lambda reference: record.target_columns.index(reference.name))
    table = build_prediction_table(node_table, source)
    return encode_objective_rows(source, table, references, weights, objective)


def _recode_classes(node_table: NodeTable, target: Column) -> Column:
    present_classes = [target.categories[code] for code in np.unique(target.values)]
    classes = tuple(dict.fromkeys([*node_table.classes, *present_classes]))
    codes = {label: code for code, label in enumerate(classes)}
    lookup = np.array([codes.get(label, -1) for label in target.categories], np.int32)
    return Column(node_table.target, lookup[target.values], classes)


def compute_assigned_targets(node_table: NodeTable, dataset: Dataset) -> tuple[Array, Array, Array]:
    """Return the final node, target and weight of each row or fraction of a row."""
    rows, nodes, fractions = compute_row_assignments(node_table, dataset.table)
    return nodes, dataset.target.values[rows], fractions * get_sample_weights(dataset)[rows]


def sum_over_subtrees(node_table: NodeTable, node_values: Array) -> Array:
    """Return, for each node, the sum of `node_values` over its subtree."""
    sums, parents = node_values.astype(float), node_table.parents
    for node in range(len(parents) - 1, 0, -1):
        sums[parents[node]] += sums[node]
    return sums


def count_final_classes(node_table: NodeTable, dataset: Dataset) -> Array:
    """Return the weight of the rows that end at each node, indexed by node and class."""
    nodes, class_indices, weights = compute_assigned_targets(node_table, dataset)
    counts = np.zeros((node_table.node_count, len(dataset.target.categories)))
    np.add.at(counts, (nodes, class_indices), weights)
    return counts


def sum_final_statistics(node_table: NodeTable, dataset: Dataset) -> Array:
    """Return the weight and the objective's sums of the rows that end at each node."""
    assert dataset.statistics is not None
    rows, nodes, fractions = compute_row_assignments(node_table, dataset.table)
    weights = fractions * get_sample_weights(dataset)[rows]
    columns = [weights, *(weights * column[rows] for column in dataset.statistics.T)]
    return np.column_stack(
        [np.bincount(nodes, column, node_table.node_count) for column in columns]
    )


def compute_node_moments(node_table: NodeTable, dataset: Dataset) -> tuple[Array, Array, Array]:
    """Return the weight, mean and sum of squared deviations of the rows that reach each node."""
    nodes, targets, weights = compute_assigned_targets(node_table, dataset)
    node_count, offset = node_table.node_count, targets[0]
    node_weights = sum_over_subtrees(node_table, np.bincount(nodes, weights, node_count))
    sums = np.bincount(nodes, weights * (targets - offset), node_count)
    means = offset + sum_over_subtrees(node_table, sums) / np.where(node_weights, node_weights, 1)
    # Deviations are taken from each node's own mean, to avoid cancellation when means are large.
    squares = np.bincount(nodes, weights * (targets - means[nodes]) ** 2, node_count)
    parents = np.array(node_table.parents[1:], np.intp)
    squares += np.bincount(
        parents, node_weights[1:] * (means[1:] - means[parents]) ** 2, node_count
    )
    squares = sum_over_subtrees(node_table, squares)
    # Equal targets deviate from their computed mean by its rounding error.
    rounding_errors = _MEAN_TOLERANCE * np.abs(means - offset)
    return node_weights, means, np.where(squares > node_weights * rounding_errors**2, squares, 0)


def compute_node_summaries(node_table: NodeTable, dataset: Dataset) -> Sequence[NodeSummary]:
    """Return the summary of the rows of `dataset` that reach each node."""
    if node_table.classes:
        counts = sum_over_subtrees(node_table, count_final_classes(node_table, dataset))
        return [Tally(tuple(node_counts)) for node_counts in counts.tolist()]
    moments = np.column_stack(compute_node_moments(node_table, dataset)).tolist()
    return [Moments(weight, mean, weight and squares / weight) for weight, mean, squares in moments]


def update_missing_by_default(node_table: NodeTable, dataset: Dataset) -> list[Split | None]:
    """Return the splits, without `missing_by_default` where `dataset` has a missing value."""
    splits: list[Any] = list(node_table.splits)
    nodes = [
        node for node, split in enumerate(splits) if getattr(split, "missing_by_default", False)
    ]
    if not nodes:
        return splits
    nodes_by_column = groupby(lambda node: splits[node].column, nodes)
    rows, end_nodes, _ = compute_row_assignments(node_table, dataset.table)
    subtree_ends = np.array(node_table.subtree_ends)
    for column in dataset.table.columns:
        if starts := nodes_by_column.get(column.feature.name):
            missing_ends = np.sort(end_nodes[column.get_missing_mask()[rows]])
            first, stop = missing_ends.searchsorted([starts, subtree_ends[starts]])
            for node in compress(starts, first < stop):
                splits[node] = evolve(splits[node], missing_by_default=False)
    return splits
