"""The interfaces between the learners, the search strategies and the splitters."""

from collections.abc import Callable
from math import inf
from typing import Literal, NamedTuple, Protocol, TypeAlias

from attrs import frozen

from treecraft.hooks.contributions import Criterion, Objective, StoppingRule
from treecraft.model.node_table import NodeTable
from treecraft.table.columns import Array, Dataset

MissingStrategy: TypeAlias = Literal["learned", "fractional"]


@frozen
class GrowthConfig:
    """The validated options of one search."""

    criterion: Criterion | Objective
    stopping_rules: tuple[StoppingRule, ...] = ()
    max_depth: float = inf  # It applies before the rules.
    multiway: bool = True
    min_branch_weight: float = 0.0
    thread_count: int | None = None  # None for every core
    missing_strategy: MissingStrategy = "fractional"
    use_missing_indicators: bool = False  # whether `Gap` splits are candidates
    mdl_penalty_per_bit: float = 0.0  # weighted impurity per bit of log2(candidate count)
    # The total loss that a split must remove to survive pruning, or 0. See `search/loss_limits.py`.
    split_cost: float = 0.0
    evaluate_all_columns: bool = False  # whether to find the best split of losing columns too
    monotonic: tuple[tuple[str, int], ...] = ()  # as in `Model`


class SearchStrategy(Protocol):
    """An algorithm that builds a tree."""

    def build_tree(self, dataset: Dataset, config: GrowthConfig) -> NodeTable:
        """Return the tree for `dataset`, without smoothing or class weights."""


class NodeStatistics(NamedTuple):
    """The nodes of one level, which is all the nodes at one depth."""

    # [node, statistic]: the weight of each class or, for regression, the weight, sum and sum of
    # squares of the targets minus their mean. For an objective, the weight and then its sums.
    statistics: Array
    means: Array  # each node's mean target; empty unless the statistics are moments
    splittable_weights: Array  # each node's weight, or 0 if it is pure or its weight is below 2
    # For `GrowthConfig.split_cost`, a bound on the loss of an objective that splits can remove.
    reducible_losses: Array | None = None


class SelectedSplits(NamedTuple):
    """The best split of each node of a level. No field refers to a row.

    Node i owns the items from `offsets[i]` to `offsets[i + 1]` of the arrays that follow each array
    of offsets. Its `values` are those on either side of its threshold or, for unordered categories,
    the code of each category in the node.
    """

    columns: Array  # each node's column index, or -1 if it has no split
    scores: Array
    missing_branches: Array  # the learned branch for each node's missing values, or -1
    branch_offsets: Array
    branch_statistics: Array  # [branch, statistic], without rows that are to be divided
    value_offsets: Array
    values: Array  # int64; the items for a column of floats are the bits of a float64
    value_branches: Array  # the branch of each value, numbered from 0 within each node

    def count_children(self, is_split: Array) -> Array:
        """Return each node's number of children, which is 0 unless `is_split`."""
        child_counts: Array = (self.branch_offsets[1:] - self.branch_offsets[:-1]) * is_split
        return child_counts


class Splitter(Protocol):
    """Holds the rows of one level of a growing tree, starting at the root, and finds its splits."""

    def get_node_statistics(self) -> NodeStatistics:
        """Return the statistics of the current level."""

    def find_splits(self, is_open: Array, bounds: Array) -> SelectedSplits:
        """Return the best split of each node for which `is_open`. Call it once per level.

        `bounds` has each node's least and greatest estimate, and no rows without constraints.
        """

    def get_candidate_counter(self) -> Callable[[], Array]:
        """Return a function that counts each open node's possible splits, over all columns.

        It requires an earlier call of `find_splits`, and stays valid after `apply_splits`.
        """

    def apply_splits(self, splits: SelectedSplits, is_split: Array) -> None:
        """Advance to the next level: the children of the nodes for which `is_split` is true.

        `splits` is the result of `find_splits` for the current level.
        """
