"""The search of one batch of nodes, from the histograms and cells that the partitions supply."""

from collections.abc import Sequence

import numpy as np

from treecraft.kernels.arrays import (
    BEST_DECREASE,
    NO_BRANCH,
    NO_COLUMN,
    LevelRows,
    MonotonicConstraints,
    NodeSplits,
)
from treecraft.kernels.histogram.arrays import (
    Binning,
    BinRecords,
    Cells,
    EdgeWorkspace,
    HistogramLayout,
    HistogramRecords,
)
from treecraft.kernels.histogram.batch_search import search_histograms
from treecraft.kernels.histogram.fetching import select_bins
from treecraft.kernels.histogram.split_application import BOUNDARY_SIZE, describe_splits
from treecraft.kernels.workspace import SplitWorkspace
from treecraft.search.context import SearchContext
from treecraft.search.histogram.partition import LevelSplits
from treecraft.search.histogram.work import WORK_PER_BIN, WORK_PER_FETCHED_CELL, WORK_PER_HISTOGRAM
from treecraft.search.level_arrays import allocate_column_splits
from treecraft.table.columns import Array

MIN_NODES_PER_THREAD = 4  # With fewer, several threads search the columns of one node.


class BatchSearch:
    """Call `bound_bins`, `search_cells` and `select_splits` once each, in that order."""

    def __init__(
        self,
        context: SearchContext,
        binning: Binning,
        layout: HistogramLayout,
        nodes: LevelRows,
        code_ranges: Array,
        constraints: MonotonicConstraints,
        bin_statistics: Array,
    ) -> None:
        """`nodes` and `constraints` are the batch's. It narrows the level's `code_ranges`."""
        self._context, self._binning, self._layout = context, binning, layout
        self._nodes, self._code_ranges, self._constraints = nodes, code_ranges, constraints
        _, bin_count, statistic_count = bin_statistics.shape
        histogram_count = len(layout.shifts)
        self.bins = BinRecords(
            bin_statistics,
            np.empty(bin_count),
            np.empty(bin_count, np.uint8),
            np.empty(bin_count, np.int32),
        )
        self.histograms = HistogramRecords(
            np.empty(histogram_count),
            np.empty(histogram_count, np.uint8),
            np.empty((histogram_count, 2, 2), np.int64),
            np.empty((histogram_count, 2, statistic_count)),
        )
        self._column_splits = allocate_column_splits(len(binning.is_dense), len(layout.nodes))
        self._max_bin_count = int((layout.offsets[1:] - layout.offsets[:-1]).max())

    def bound_bins(self, row_counts: Array) -> float:
        """Fill the states of the bins, and return an estimate of the number of cells to fetch."""
        no_cells = Cells(np.empty((0, 0), np.int64), np.empty((0, 2), np.int64), np.empty((0, 0)))
        work = WORK_PER_HISTOGRAM * len(self._layout.shifts) + WORK_PER_BIN * len(self.bins.states)
        self._run_search(no_cells, 0, work)
        return select_bins(
            self._nodes,
            row_counts,
            self._code_ranges,
            self._binning,
            self._layout,
            self._context.parameters,
            self._column_splits,
            self.bins,
            self.histograms,
        )

    def search_cells(self, parts: Sequence[Cells]) -> None:
        """Find the exact thresholds, given each partition's cells."""
        cells = parts[0]
        if len(parts) > 1:
            cells = Cells(*map(np.concatenate, zip(*parts, strict=True)))
            cells.offsets[1:] += cells.offsets[:-1, -1:].cumsum(axis=0)
        max_cell_count = int((cells.offsets[:, 1:] - cells.offsets[:, :-1]).sum(axis=0).max())
        self._column_splits.node_records[BEST_DECREASE] = -np.inf
        work = WORK_PER_HISTOGRAM * len(self._layout.nodes) + WORK_PER_FETCHED_CELL * len(
            cells.values
        )
        self._run_search(cells, max_cell_count, work)

    def select_splits(self, views: Array) -> LevelSplits:
        """Return the best split of each node of the batch."""
        context = self._context
        node_splits = context.select_columns(self._column_splits, 0, len(views))
        splits = LevelSplits(
            node_splits,
            np.zeros((node_splits.branch_offsets.item(-1), context.statistic_count)),
            np.empty((node_splits.boundary_offsets.item(-1), BOUNDARY_SIZE), np.int64),
        )
        describe_splits(
            node_splits,
            self._nodes,
            views,
            context.is_unordered,
            self._layout,
            self.bins,
            self.histograms,
            splits.branch_statistics,
            splits.boundaries,
        )
        return splits

    def _run_search(self, cells: Cells, max_cell_count: int, work: float) -> None:
        context, layout, counter = self._context, self._layout, np.zeros(1, np.int64)
        has_many_nodes = len(
            layout.nodes
        ) >= MIN_NODES_PER_THREAD * context.thread_pool.get_thread_count(work)
        histograms_per_task = len(self._binning.is_dense) if has_many_nodes else 1

        def search_in_thread(_: int, workspace: SplitWorkspace) -> None:
            search_histograms(
                counter,
                histograms_per_task,
                self._nodes,
                self._code_ranges,
                self._binning,
                layout,
                context.parameters,
                self._constraints,
                cells,
                self.bins,
                self.histograms,
                self._column_splits,
                _allocate_edges(self._max_bin_count + max_cell_count + 2, context.statistic_count),
                workspace,
            )

        context.run_search(search_in_thread, work, len(layout.shifts))


def merge_batches(batches: Sequence[LevelSplits], nodes: Array, node_count: int) -> LevelSplits:
    """Return the splits of a level of `node_count` nodes, of which `batches` have `nodes`."""
    merged = NodeSplits(
        np.full(node_count, NO_COLUMN),
        np.zeros(node_count),
        np.full(node_count, NO_BRANCH),
        np.zeros(node_count + 1, np.int64),
        np.zeros(node_count + 1, np.int64),
    )
    for (columns, scores, missing_branches, branch_offsets, boundary_offsets), _, _ in batches:
        indices, nodes = nodes[: len(columns)], nodes[len(columns) :]
        merged.columns[indices], merged.scores[indices] = columns, scores
        merged.missing_branches[indices] = missing_branches
        merged.branch_offsets[1:][indices] = branch_offsets[1:] - branch_offsets[:-1]
        merged.boundary_offsets[1:][indices] = boundary_offsets[1:] - boundary_offsets[:-1]
    merged.branch_offsets.cumsum(out=merged.branch_offsets)
    merged.boundary_offsets.cumsum(out=merged.boundary_offsets)
    return LevelSplits(
        merged,
        np.concatenate([batch.branch_statistics for batch in batches]),
        np.concatenate([batch.boundaries for batch in batches]),
    )


def _allocate_edges(size: int, statistic_count: int) -> EdgeWorkspace:
    return EdgeWorkspace(
        np.empty((size, statistic_count)),
        np.empty((size, 2, 2), np.int64),
        np.empty(size, np.int64),
        np.empty(size, bool),
        np.empty(size),
        np.empty((2, size, 2), np.int64),
        np.empty((2, size), np.int64),
    )
