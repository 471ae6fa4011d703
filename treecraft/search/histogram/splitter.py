"""The exact search from histograms, for large nodes.

For each batch of nodes, one pass over the partitions builds histograms. They bound the best
threshold in each bin, and a second pass fetches the values of the few bins that may hold it.
"""

from collections.abc import Callable, Iterator, Sequence
from math import prod

import numpy as np

from treecraft.kernels.histogram.arrays import LAST_CODE, Cells, HistogramLayout
from treecraft.kernels.histogram.layout import plan_histograms
from treecraft.kernels.histogram.split_application import BITS, BRANCH, divide_code_ranges
from treecraft.search.context import SearchContext
from treecraft.search.histogram.batch import BatchSearch, merge_batches
from treecraft.search.histogram.node_merging import PartialNodes, merge_nodes
from treecraft.search.histogram.partition import LevelSplits, Partition
from treecraft.search.histogram.partitioned_table import PartitionedTable
from treecraft.search.histogram.work import WORK_PER_CODE, WORK_PER_FETCHED_CELL, WORK_PER_ROW
from treecraft.search.interfaces import NodeStatistics, SelectedSplits
from treecraft.table.columns import Array

# A node's *resolution* is its largest bin count over the root of its row count. On noise, a
# bound rules out a bin only if the bin has fewer rows than that root.
MIN_RESOLUTION, INITIAL_RESOLUTION, MAX_RESOLUTION = 1.0, 4.0, 16.0
SUMS_PER_CELL = 20  # Fetching and searching a cell takes as long as this many sums in histograms.
SUMS_PER_BATCH = 300_000  # in each partition; it keeps the histograms in the cache


class TooManyCells(Exception):
    """The bounds left more cells to fetch than the limit of `HistogramSplitter.find_splits`."""


class HistogramSplitter:
    """An exact `Splitter` for a concave impurity. It sees rows only through passes over `table`."""

    # Set by `find_splits`, for the current level.
    _splits: LevelSplits
    _open_nodes: Array

    def __init__(self, table: PartitionedTable, context: SearchContext) -> None:
        self.table, self._context = table, context
        # Each [node, column] has a range that includes the codes of its rows.
        self._code_ranges = np.zeros((1, len(table.views), 2), np.int64)
        self._code_ranges[0, :, LAST_CODE] = np.maximum(table.binning.code_counts - 1, 0)
        self._bin_buffer, self._resolution = np.empty(0), INITIAL_RESOLUTION
        if context.parameters.evaluate_all_columns:  # Most columns are then searched as noise is.
            self._resolution = MAX_RESOLUTION
        self._enter_level(
            table.map_partitions(
                lambda _, partition: partition.summarize_nodes(), table.row_count * WORK_PER_ROW
            )
        )

    def get_node_statistics(self) -> NodeStatistics:
        """Return the statistics of the current level."""
        return self._node_statistics

    def get_row_counts(self) -> Array:
        """Return the number of rows in each node of the current level."""
        return self._nodes.row_counts

    def find_splits(
        self, is_open: Array, bounds: Array, max_cell_count: float = np.inf
    ) -> SelectedSplits:
        """Return the best split of each open node. Call it once per level.

        Raise TooManyCells instead of fetching more than about `max_cell_count` cells.
        """
        self._open_nodes, batch_splits = is_open.nonzero()[0], []
        cell_count = sum_count = 0.0
        for layout in self._generate_layouts(self._open_nodes):
            search = self._start_search(layout, bounds)
            batch_cell_count = search.bound_bins(self._nodes.row_counts)
            cell_count += batch_cell_count
            sum_count += search.bins.statistics.size
            if cell_count > max_cell_count:
                raise TooManyCells
            search.search_cells(self._fetch_cells(search, layout, batch_cell_count))
            batch_splits.append(search.select_splits(self.table.views))
        # The next level balances the time spent on bins and on cells. On noise, their ratio
        # changes with about the fourth power of the resolution.
        resolution = self._resolution * (SUMS_PER_CELL * cell_count / sum_count) ** 0.25
        self._resolution = min(max(resolution, MIN_RESOLUTION), MAX_RESOLUTION)
        self._splits = merge_batches(batch_splits, self._open_nodes, len(is_open))
        node_splits, branch_statistics, boundaries = self._splits
        return self._context.build_selected_splits(
            node_splits, branch_statistics, boundaries[:, BITS], boundaries[:, BRANCH]
        )

    def get_candidate_counter(self) -> Callable[[], Array]:
        """Return a function that counts each open node's possible splits, by sorting its values."""
        count_distinct_values = self.table.create_distinct_counter(self._open_nodes)
        context = self._context
        return lambda: context.count_candidates(count_distinct_values())

    def apply_splits(self, splits: SelectedSplits, is_split: Array) -> None:
        """Advance to the children of the nodes for which `is_split` is true."""
        level_splits, binning = self._splits, self.table.binning
        self._code_ranges = self._code_ranges.repeat(splits.count_children(is_split), axis=0)
        divide_code_ranges(
            level_splits.node_splits,
            level_splits.boundaries,
            is_split,
            binning.is_unordered,
            self._code_ranges,
        )

        def advance_partition(_: int, partition: Partition) -> PartialNodes:
            partition.apply_splits(level_splits, is_split, binning)
            return partition.summarize_nodes()

        self._enter_level(
            self.table.map_partitions(
                advance_partition, self._nodes.row_counts.sum() * WORK_PER_ROW
            )
        )

    def _enter_level(self, parts: Sequence[PartialNodes]) -> None:
        self._nodes = nodes = merge_nodes(parts, self.table.prototype)
        self._node_statistics = self._context.build_node_statistics(
            nodes.statistics, nodes.means, nodes.splittable_weights
        )

    def _generate_layouts(self, nodes: Array) -> Iterator[HistogramLayout]:
        """Yield the bins of each batch of `nodes`."""
        max_bin_counts = (self._resolution * np.sqrt(self._nodes.row_counts)).astype(np.int64)
        batch_size = SUMS_PER_BATCH // self._context.statistic_count
        is_dense = self.table.binning.is_dense
        while len(nodes):
            first_codes, shifts, offsets = np.empty((3, len(nodes) * len(is_dense) + 1), np.int64)
            layout = HistogramLayout(nodes, first_codes, shifts, offsets)
            node_count = plan_histograms(
                max_bin_counts, self._code_ranges, is_dense, batch_size, layout
            )
            size = node_count * len(is_dense)
            yield HistogramLayout(
                nodes[:node_count], first_codes[:size], shifts[:size], offsets[: size + 1]
            )
            nodes = nodes[node_count:]

    def _start_search(self, layout: HistogramLayout, bounds: Array) -> BatchSearch:
        nodes = layout.nodes
        constraints = self._context.build_constraints(bounds, self._nodes.means)
        return BatchSearch(
            self._context,
            self.table.binning,
            layout,
            self.table.prototype._replace(node_statistics=self._nodes.statistics[nodes]),
            self._code_ranges,
            constraints._replace(bounds=constraints.bounds[nodes]) if len(bounds) else constraints,
            self._build_histograms(layout),
        )

    def _build_histograms(self, layout: HistogramLayout) -> Array:
        """Return the [partition, bin, statistic] sums, which are valid until the next call."""
        shape = len(self.table.partitions), layout.offsets.item(-1), self._context.statistic_count
        if prod(shape) > len(self._bin_buffer):  # Growing it in steps would fragment the heap.
            self._bin_buffer = np.empty(max(prod(shape), 3 * SUMS_PER_BATCH // 2 * shape[0]))
        statistics = self._bin_buffer[: prod(shape)].reshape(shape)
        open_nodes, target_offsets = self._open_nodes, self._nodes.target_offsets
        is_first_batch = layout.nodes[0] == open_nodes[0]

        def build_in_task(index: int, partition: Partition, task_index: int) -> None:
            if is_first_batch:
                partition.reorder_codes(task_index, open_nodes)
            partition.build_histograms(task_index, layout, target_offsets[index], statistics[index])

        row_count = self._nodes.row_counts[open_nodes if is_first_batch else layout.nodes].sum()
        self.table.run_tasks(build_in_task, row_count * len(self.table.views) * WORK_PER_CODE)
        return statistics

    def _fetch_cells(
        self, search: BatchSearch, layout: HistogramLayout, cell_count: float
    ) -> list[Cells]:
        states, offsets = (search.histograms.states, search.bins.states), self._nodes.target_offsets
        return self.table.map_partitions(
            lambda index, partition: partition.fetch_cells(layout, *states, offsets[index]),
            cell_count * WORK_PER_FETCHED_CELL,
        )
