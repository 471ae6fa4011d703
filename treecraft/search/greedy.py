"""Greedy tree growth: split each node by its best column, until a rule or the data stops it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from itertools import count
from operator import itemgetter

import numpy as np
from attrs import frozen

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import (
    NoSplitFound,
    Objective,
    Proposal,
    ProposalTask,
    SplitInfo,
    StoppingRule,
    evaluate_stopping_rule,
)
from treecraft.model.node_table import NodeTable
from treecraft.runtime.progress import report_progress
from treecraft.search.assembly import LevelResult, assemble_node_table
from treecraft.search.interfaces import GrowthConfig, NodeStatistics, SelectedSplits, Splitter
from treecraft.search.loss_limits import create_loss_limits
from treecraft.search.missing_indicators import add_missing_indicators
from treecraft.search.value_bounds import NO_BOUNDS, ValueBounds
from treecraft.table.columns import Array, Column, Dataset


@frozen
class GreedySearch:
    """The `SearchStrategy` of ID3, C4.5 and CART. It splits all the nodes of a level together."""

    create_splitter: Callable[[Dataset, GrowthConfig], AbstractContextManager[Splitter]]

    def build_tree(self, dataset: Dataset, config: GrowthConfig) -> NodeTable:
        """Return the tree for `dataset`, without pruning."""
        if config.use_missing_indicators:
            dataset = add_missing_indicators(dataset)
        rules, levels = list(config.stopping_rules), []
        task: ProposalTask = (
            "objective" if isinstance(config.criterion, Objective) else dataset.task
        )
        with self.create_splitter(dataset, config) as splitter:
            nodes = splitter.get_node_statistics()
            root_weight, has_progress_callback = nodes.splittable_weights.item(), True
            limits = create_loss_limits(nodes, dataset.table.row_count, config.split_cost)
            bounds = ValueBounds(nodes, dataset, config) if config.monotonic else None
            for depth in count():
                is_open = nodes.splittable_weights.astype(bool)
                if depth >= config.max_depth:
                    is_open[:] = False
                if limits:
                    is_open &= limits.find_open_nodes()
                node_bounds = bounds.get_bounds() if bounds else NO_BOUNDS
                search = LazyLevelSearch(splitter, is_open, node_bounds, dataset.table.columns)
                search.apply_stopping_rules(rules, depth, task)
                splits = search.finish_search()
                if splits is None:
                    levels.append(LevelResult(nodes, is_open, None))
                    break
                is_split = is_open & (splits.columns >= 0)
                levels.append(LevelResult(nodes, is_split, splits))
                splitter.apply_splits(splits, is_split)
                nodes = splitter.get_node_statistics()
                if limits:
                    limits.advance_level(nodes, splits.count_children(is_split))
                if bounds:
                    bounds.advance_level(nodes, splits, splits.count_children(is_split))
                if has_progress_callback:
                    has_progress_callback = _report_finished_fraction(nodes, root_weight)
        return assemble_node_table(levels, dataset, config)


def _report_finished_fraction(nodes: NodeStatistics, root_weight: float) -> bool:
    """Report the fraction of the weight that is in leaves; return whether there is a callback."""
    return report_progress("growing", max(0.0, 1 - nodes.splittable_weights.sum() / root_weight))


class LazyLevelSearch:
    """The split search of one level, which is deferred until its result is needed.

    So a stopping rule that reads no split, such as `max_depth`, closes nodes before they are
    searched. An *open* node is one that may still be split.
    """

    def __init__(
        self, splitter: Splitter, is_open: Array, bounds: Array, columns: Sequence[Column]
    ) -> None:
        self._splitter: Splitter | None = splitter  # None after `finish_search`
        self._is_open, self._bounds = is_open, bounds
        self._columns = columns
        self._splits: SelectedSplits | None = None
        self._split_was_accessed = False
        self._count_candidates: Callable[[], Array]  # It is set with `_splits`.

    def apply_stopping_rules(
        self, rules: list[StoppingRule], depth: int, task: ProposalTask
    ) -> None:
        """Clear `is_open` for the nodes that any rule stops.

        A rule that reads a split moves to the end of `rules`, so that at the next level the other
        rules run before the search.
        """
        for rule in list(rules):
            self._split_was_accessed = False
            for node, proposal in self._generate_proposals(depth, task):
                if evaluate_stopping_rule(rule, proposal):
                    self._is_open[node] = False
            if self._split_was_accessed:
                index = next(index for index, other_rule in enumerate(rules) if other_rule is rule)
                rules.append(rules.pop(index))

    def finish_search(self) -> SelectedSplits | None:
        """Return the splits of the level, or None if no node is open."""
        # A rule may keep its proposals, which must not use the splitter once it has advanced.
        splitter, self._splitter = self._splitter, None
        assert splitter is not None
        if not np.count_nonzero(self._is_open):
            return None
        if self._splits is None:
            self._search_level(splitter)
        return self._splits

    def _search_level(self, splitter: Splitter) -> None:
        self._splits = splitter.find_splits(self._is_open, self._bounds)
        self._count_candidates = splitter.get_candidate_counter()

    @cached_property
    def _candidate_counts(self) -> Array:
        return self._count_candidates()

    def _generate_proposals(self, depth: int, task: ProposalTask) -> Iterator[tuple[int, Proposal]]:
        """Yield the index and the proposal of each open node."""
        assert self._splitter is not None
        nodes = self._is_open.nonzero()[0]
        statistics = self._splitter.get_node_statistics().statistics[nodes].T.tolist()
        get_weight: Callable[[tuple[float, ...]], float] = (
            sum if task == "classification" else itemgetter(0)
        )
        find_split = self._find_split
        for node, totals in zip(nodes.tolist(), zip(*statistics, strict=True), strict=True):
            yield node, Proposal(depth, get_weight(totals), totals, task, partial(find_split, node))

    def _find_split(self, node: int) -> SplitInfo:
        self._split_was_accessed = True
        if self._splits is None and self._splitter is not None:
            self._search_level(self._splitter)
        splits = self._splits
        if splits is None or (column := splits.columns.item(node)) < 0:
            if self._splitter is not None:
                raise NoSplitFound
            raise TreecraftError("This proposal has no split, because its node became a leaf.")
        offsets = splits.branch_offsets
        return SplitInfo(
            self._columns[column].feature.name,
            splits.branch_statistics[offsets.item(node) : offsets.item(node + 1)],
            lambda: splits.scores.item(node),
            lambda: round(self._candidate_counts.item(node)),
        )
