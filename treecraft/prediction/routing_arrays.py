"""A node table as the NumPy arrays that batch prediction reads."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from attrs import frozen

from treecraft.kernels.routing import COLUMN_INDEX, IF_MISSING, IF_UNSEEN, NodeArrays
from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.prediction.column_encoders import (
    ColumnEncoder,
    build_column_encoders,
    get_numeric_threshold,
)
from treecraft.runtime.gc_pause import pause_gc
from treecraft.table.columns import Array
from treecraft.table.kinds import Feature, Kind, Scalar

_LABEL_DTYPES: dict[Kind, str] = {
    "number": "float64",
    "integer": "int64",
    "boolean": "bool",
    "date": "datetime64[D]",
    "datetime": "datetime64[us]",
    "duration": "timedelta64[us]",
}


@frozen(eq=False)
class RoutingArrays:
    """The NumPy form of a `NodeTable`."""

    encoders: dict[str, ColumnEncoder]  # one for each feature that a split uses
    used_feature_tree: NodeArrays  # for a matrix with a column for each of `encoders`
    all_feature_tree: NodeArrays  # for a matrix with a column for each feature
    parents: Array
    estimates: Array
    predictions: Array


_cache: WeakKeyDictionary[NodeTable, RoutingArrays] = WeakKeyDictionary()


def get_routing_arrays(table: NodeTable) -> RoutingArrays:
    """Return the arrays of `table`, which are built once and live as long as it does."""
    if (arrays := _cache.get(table)) is None:
        with pause_gc():
            arrays = _cache[table] = _build_routing_arrays(table)
    return arrays


def build_label_array(target: Feature, labels: Sequence[Scalar]) -> Array:
    """Return class labels in their NumPy dtype. Strings stay objects, which are cheap to index.

    >>> build_label_array(Feature("y", "integer", True), (3, 5))
    array([3, 5])
    >>> build_label_array(Feature("y", "text", True), ("no", "yes"))
    array(['no', 'yes'], dtype=object)
    """
    try:
        return np.array(labels, _LABEL_DTYPES.get(target.kind, "object"))
    except OverflowError:
        return np.array(labels, object)


def squeeze_single_output(estimates: Array) -> Array:
    """Return regression `estimates` as a 1-D array if they have only one column."""
    return estimates[:, 0] if estimates.shape[1] == 1 else estimates


def _build_routing_arrays(table: NodeTable) -> RoutingArrays:
    encoders = build_column_encoders(table)
    tree = _build_node_arrays(table, encoders)
    all_feature_tree = _reindex_columns(tree, list(encoders), list(table.features_by_name))
    estimates = np.array(table.estimate_columns, float).T.copy()
    if table.classes:
        predictions = build_label_array(table.target, table.predictions)
    else:
        predictions = squeeze_single_output(estimates)
    parents = np.array(table.parents)
    return RoutingArrays(encoders, tree, all_feature_tree, parents, estimates, predictions)


def _reindex_columns(tree: NodeArrays, old_names: list[str], new_names: list[str]) -> NodeArrays:
    new_indices = {name: index for index, name in enumerate(new_names)}
    lookup = np.array([*map(new_indices.get, old_names), 0])  # The 0 is for a tree with no split.
    records = tree.records.copy()
    records[:, COLUMN_INDEX] = lookup[records[:, COLUMN_INDEX]]
    return tree._replace(records=records)


def _build_node_arrays(table: NodeTable, encoders: Mapping[str, ColumnEncoder]) -> NodeArrays:
    node_count, subtree_ends, features = (
        table.node_count,
        table.subtree_ends,
        table.features_by_name,
    )
    column_indices = {name: index for index, name in enumerate(encoders)}
    internal_nodes = list(compress(range(node_count), table.child_counts))
    takes_all_branches = np.zeros((node_count, 2), bool)
    internal_records: list[int] = []
    internal_thresholds: list[Any] = []
    category_items: list[tuple[int, int, int]] = []
    for node, split in zip(internal_nodes, filter(None, table.splits), strict=True):
        name, children = split.column, (node + 1, subtree_ends[node + 1])
        missing_branch = getattr(split, "missing", None)
        next_if_missing = node if missing_branch is None else node + 1
        for _ in range(missing_branch or 0):
            next_if_missing = subtree_ends[next_if_missing]
        if isinstance(split, Threshold):
            threshold = get_numeric_threshold(split, features[name])
            internal_records += (*children, next_if_missing, column_indices[name])
            internal_thresholds.append(encoders[name].threshold_ranks.get(threshold, threshold))
        elif isinstance(split, Gap):
            internal_records += (children[0], node, children[1], column_indices[name])
            internal_thresholds.append(np.inf)
        else:
            internal_records += (next_if_missing, node, next_if_missing, column_indices[name])
            internal_thresholds.append(np.nan)
            category_items += _list_category_items(node, split, encoders[name], subtree_ends)
            takes_all_branches[node, IF_UNSEEN] = isinstance(split, Grouping)
    records, thresholds = np.zeros((node_count, 4), np.uint32), np.full(node_count, np.inf)
    records[:, :COLUMN_INDEX] = np.arange(node_count)[:, None]  # A row stops at a leaf.
    internal_indices = np.array(internal_nodes, int)
    records[internal_indices] = np.reshape(internal_records, (-1, 4))
    thresholds[internal_indices] = internal_thresholds
    takes_all_branches[internal_indices, IF_MISSING] = True
    item_nodes, codes, item_children = np.array(category_items, np.int64).reshape(-1, 3).T.copy()
    return NodeArrays(
        records=records,
        thresholds=thresholds,
        category_offsets=item_nodes.searchsorted(np.arange(node_count + 1)),
        category_codes=codes,
        category_children=item_children,
        takes_all_branches=takes_all_branches,
        subtree_ends=np.array(subtree_ends),
        branch_fractions=np.array(table.branch_fractions, float),
    )


def _list_category_items(
    node: int, split: Grouping | Multiway, encoder: ColumnEncoder, subtree_ends: list[int]
) -> list[tuple[int, int, int]]:
    """Return (node, category code, child) for each category of a split, sorted by code."""
    items, child = [], node + 1
    for group in split.groups:
        items += [(node, encoder.category_codes[category], child) for category in group]
        child = subtree_ends[child]
    return sorted(items)
