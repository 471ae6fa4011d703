"""A least-squares tree search that judges a split by the greedy tree that can be grown below it.

Such a trial tree is a *rollout*. Its score is the squared error that it removes, less a penalty
for each split.
"""

from math import inf
from typing import NamedTuple

import numpy as np
from attrs import frozen

from treecraft.kernels.binned.arrays import (
    CODE_COUNT,
    FIRST_OUTPUT,
    SUPPORT,
    WEIGHT,
    BinnedParameters,
    BinnedTable,
    allocate_statistics,
    allocate_tree,
    create_binned_workspace,
)
from treecraft.kernels.binned.growth import grow_pruned_tree
from treecraft.kernels.binned.split_search import TIE_FACTOR
from treecraft.table.columns import Array

CANDIDATE_COLUMN_COUNT = 3  # The best splits of this many columns get a rollout.
ROLLOUT_LEAVES, LIMITED_ROLLOUT_LEAVES = 6, 10  # without and with a limit on the leaves
# A node with a smaller fraction of the rows gets only the greedy rollout, of this many leaves.
MIN_LOOKAHEAD_FRACTION, SMALL_ROLLOUT_LEAVES = 1 / 16, 3
MIN_GAIN_FRACTION = 0.3  # of the penalty, for a split below a rollout's root
MAX_DEPTH = 32
_RIGHT_CHILD = 2  # of a rollout's root


@frozen
class SearchConfig:
    """The penalty for each split of a tree, and the constraints on it."""

    leaf_penalty: float
    min_support: float
    max_depth: float = inf
    max_leaves: float = inf
    tries_all_medians: bool = False  # at the root, which finds an interaction such as XOR


class WeightedRows(NamedTuple):
    """What a search learns from. Each array has an item for each row of `table`."""

    table: BinnedTable
    outputs: Array
    weights: Array
    supports: Array


class SearchedNode(NamedTuple):
    """A node in pre-order, with its rows and its split. A leaf has no `goes_right`."""

    parent: int
    rows: Array
    column: int = -1
    goes_right: Array | None = None


class _RootSplit(NamedTuple):
    """A column's best split, or the one at its median."""

    column: int
    is_median: bool


class _Rollout(NamedTuple):
    score: float
    root: _RootSplit
    goes_right: Array
    right_leaf_count: int


def search_tree(
    data: WeightedRows, rows: Array, columns: Array, config: SearchConfig
) -> list[SearchedNode]:
    """Return the tree for some `rows` and `columns` of `data`."""
    statistics, rows = build_statistics(data), rows.astype(np.uint32)
    # One leaf too many shows that `max_leaves` matters, so the first search ends there.
    search = _LookaheadSearch(data, statistics, columns, config, is_limited=False)
    nodes = search.list_nodes(rows, config.max_leaves + 1)
    if len(nodes) < 2 * config.max_leaves:
        return nodes
    search = _LookaheadSearch(data, statistics, columns, config, is_limited=True)
    return search.list_nodes(rows, config.max_leaves)


def build_statistics(data: WeightedRows) -> Array:
    """Return the rows' statistics for the kernels, with the outputs centered."""
    row_count, output_count = data.outputs.shape
    statistics = allocate_statistics(row_count, output_count)
    statistics[:, WEIGHT], statistics[:, SUPPORT] = data.weights, data.supports
    centered = data.outputs - np.average(data.outputs, axis=0, weights=data.weights)
    statistics[:, FIRST_OUTPUT : FIRST_OUTPUT + output_count] = centered * data.weights[:, None]
    return statistics


class _LookaheadSearch:
    """If `is_limited`, each split also divides its node's budget of leaves between the branches."""

    def __init__(
        self,
        data: WeightedRows,
        statistics: Array,
        columns: Array,
        config: SearchConfig,
        is_limited: bool,
    ) -> None:
        self._data, self._statistics, self._columns = data, statistics, columns
        self._config, self._is_limited = config, is_limited
        node_count = 1 + 2 * int(config.max_leaves if is_limited else ROLLOUT_LEAVES)
        self._workspace = create_binned_workspace(statistics, len(data.table.codes), node_count)
        self._tree = allocate_tree((node_count,), statistics.shape[1])
        self._leaf_counts = np.zeros(node_count, np.int64)

    def list_nodes(self, root_rows: Array, max_leaves: float) -> list[SearchedNode]:
        nodes: list[SearchedNode] = []

        def add_subtree(parent: int, rows: Array, depth: int, leaf_budget: float) -> int:
            """Append a subtree of at most `leaf_budget` leaves, and return their number."""
            node, is_small = len(nodes), len(rows) < MIN_LOOKAHEAD_FRACTION * len(root_rows)
            rollout = self._select_rollout(rows, depth, leaf_budget, is_small)
            if not rollout.score:
                nodes.append(SearchedNode(parent, rows))
                return 1
            column, goes_right = rollout.root.column, rollout.goes_right
            nodes.append(SearchedNode(parent, rows, column, goes_right))
            is_right = goes_right.view(bool)[self._data.table.codes[column].take(rows)]
            left_budget = leaf_budget - rollout.right_leaf_count
            left_count = add_subtree(node, rows[~is_right], depth + 1, left_budget)
            right_budget = leaf_budget - left_count
            return left_count + add_subtree(node, rows[is_right], depth + 1, right_budget)

        add_subtree(-1, root_rows, 0, max_leaves)
        return nodes

    def _select_rollout(
        self, rows: Array, depth: int, leaf_budget: float, is_small: bool
    ) -> _Rollout:
        leaf_limit = SMALL_ROLLOUT_LEAVES if is_small else ROLLOUT_LEAVES
        leaf_limit = int(
            min(leaf_budget, LIMITED_ROLLOUT_LEAVES if self._is_limited else leaf_limit)
        )
        best = self._grow_rollout(rows, depth, leaf_limit)
        # Where the root has no useful split, the columns may still interact.
        if leaf_limit > 2 and not is_small and (best.score or not depth):
            for root in self._list_alternatives(best.root.column, depth):
                rollout = self._grow_rollout(rows, depth, leaf_limit, root)
                if rollout.score > best.score * TIE_FACTOR:
                    best = rollout
        if self._is_limited and best.score and leaf_limit < leaf_budget:
            return self._grow_rollout(rows, depth, int(leaf_budget), best.root)
        return best

    def _list_alternatives(self, greedy_column: int, depth: int) -> list[_RootSplit]:
        """Return the other splits to try, after the greedy rollout has ranked the columns."""
        gains = self._workspace.root_gains[self._columns].astype(np.float32)  # to restore ties
        ranking = self._columns[np.argsort(-gains, kind="stable")].tolist()
        other_columns = [column for column in ranking if column != greedy_column]
        median_columns = ranking if self._config.tries_all_medians and not depth else ranking[:1]
        return [
            *(_RootSplit(column, False) for column in other_columns[: CANDIDATE_COLUMN_COUNT - 1]),
            *(_RootSplit(column, True) for column in median_columns),
        ]

    def _grow_rollout(
        self, rows: Array, depth: int, max_leaves: int, root: _RootSplit | None = None
    ) -> _Rollout:
        config, tree = self._config, self._tree
        parameters = BinnedParameters(
            output_count=self._data.outputs.shape[1],
            max_leaves=max_leaves,
            max_depth=int(min(config.max_depth, MAX_DEPTH)) - depth,
            min_support=config.min_support,
            min_gain=MIN_GAIN_FRACTION * config.leaf_penalty,
            l2_penalty=0.0,
            max_threshold_count=CODE_COUNT,
            has_median_root=bool(root and root.is_median),
        )
        score = grow_pruned_tree(
            self._data.table,
            self._statistics,
            rows.copy(),
            self._columns,
            np.array([root.column]) if root else self._columns,
            parameters,
            config.leaf_penalty,
            self._workspace,
            tree,
            self._leaf_counts,
        )
        root = root or _RootSplit(tree.columns.item(0), False)
        return _Rollout(
            score, root, tree.goes_right[0].copy(), self._leaf_counts.item(_RIGHT_CHILD)
        )
