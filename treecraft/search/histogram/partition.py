"""A partition of a table: its rows in the current level, and the passes over them."""

from typing import NamedTuple

import numpy as np

from treecraft.kernels.arrays import LevelBranches, LevelRows, NodeSplits, RowStatistics
from treecraft.kernels.histogram.accumulation import (
    MAX_COPIED_SUMS,
    ROWS_PER_TILE,
    build_histograms,
    reorder_codes,
)
from treecraft.kernels.histogram.arrays import (
    MISSING_CODE,
    Binning,
    Cells,
    CodeColumns,
    HistogramLayout,
)
from treecraft.kernels.histogram.binning import create_encoding_workspace, encode_rows
from treecraft.kernels.histogram.fetching import read_cells, select_rows
from treecraft.kernels.histogram.split_application import assign_coded_branches
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.histogram.node_merging import PartialNodes, summarize_nodes
from treecraft.search.level_transition import build_next_level
from treecraft.table.columns import Array


class LevelSplits(NamedTuple):
    """The splits of some nodes, in the form that partitions apply."""

    node_splits: NodeSplits
    branch_statistics: Array
    boundaries: Array  # see kernels/histogram/split_application.py


class Partition:
    """Some of a table's rows, with their codes.

    Arguments and results describe nodes and bins, so no row index enters or leaves a pass. A pass
    that has a `task_index` is divided among `task_count` calls, which can run concurrently.
    """

    def __init__(
        self, views: Array, root: LevelRows, row_statistics: RowStatistics, task_count: int
    ) -> None:
        self.views, self.level, self._row_statistics = views, root, row_statistics
        self._task_count, buffer_count = task_count, len(views) + task_count
        buffers = np.empty((buffer_count, len(root.dataset_rows)), np.uint16)
        self._code_columns = CodeColumns(buffers, np.arange(buffer_count))
        # These are reused, since a new array costs a page fault for every few rows.
        self._parent_rows = np.empty(0, np.int32)
        self._row_buffer = np.empty(9 * buffers.shape[1] // 8, np.int32)

    def encode_rows(self, task_index: int, binning: Binning) -> None:
        """Compute the codes of the root."""
        first_row, stop_row = self._divide_range(task_index, len(self.level.dataset_rows))
        encode_rows(
            first_row,
            stop_row,
            self.views,
            binning,
            create_encoding_workspace(),
            self._code_columns.buffers,
        )

    def summarize_nodes(self) -> PartialNodes:
        """Return the statistics of this partition's rows in each node. Call it once per level."""
        with ThreadPool(1) as thread_pool:
            return summarize_nodes(self.level, self._row_statistics, thread_pool)

    def reorder_codes(self, task_index: int, nodes: Array) -> None:
        """Bring the codes of `nodes` to this level. Call it once per level."""
        if len(self.level.node_statistics) == 1:
            return  # The root's codes are in order.
        reorder_codes(
            *self._divide_range(task_index, len(self.views)),
            len(self.views) + task_index,
            nodes,
            self.level.node_offsets,
            self._parent_rows,
            self._code_columns,
        )

    def build_histograms(
        self, task_index: int, layout: HistogramLayout, target_offsets: Array, statistics: Array
    ) -> None:
        """Fill `statistics[bin, statistic]` for the bins of `layout`."""
        build_histograms(
            *self._divide_range(task_index, len(self.views)),
            self._code_columns,
            self.level,
            target_offsets,
            layout,
            np.empty(ROWS_PER_TILE, np.uint32),
            np.empty(MAX_COPIED_SUMS),
            statistics.reshape(-1),
        )

    def fetch_cells(
        self,
        layout: HistogramLayout,
        histogram_states: Array,
        bin_states: Array,
        target_offsets: Array,
    ) -> Cells:
        """Return the cells in the bins whose state is FETCHED."""
        level, code_columns = self.level, self._code_columns
        offsets, tile_bins = np.empty_like(layout.offsets), np.empty(ROWS_PER_TILE, np.uint16)
        while not select_rows(
            code_columns,
            level,
            layout,
            histogram_states,
            bin_states,
            tile_bins,
            self._row_buffer,
            offsets,
        ):
            self._row_buffer = np.empty(2 * len(self._row_buffer), np.int32)
        rows = self._row_buffer[: offsets[-1]]
        values = np.empty((len(rows), 2), np.int64)
        statistics = np.empty((len(rows), level.node_statistics.shape[1]))
        read_cells(
            self.views,
            code_columns,
            level,
            target_offsets,
            layout.nodes,
            rows,
            offsets,
            values,
            statistics,
        )
        return Cells(offsets[None], values, statistics)

    def apply_splits(self, splits: LevelSplits, is_split: Array, binning: Binning) -> None:
        """Advance to the children of the nodes for which `is_split` is true."""
        level, node_splits = self.level, splits.node_splits
        branches = LevelBranches(
            node_splits.branch_offsets,
            splits.branch_statistics,
            np.zeros(len(splits.branch_statistics), np.int64),
            self._row_buffer[: len(level.dataset_rows)],
        )
        assign_coded_branches(
            node_splits,
            splits.boundaries,
            is_split,
            self.views,
            binning,
            self._code_columns,
            level,
            np.empty(MISSING_CODE + 1, np.int32),
            branches,
        )
        with ThreadPool(1) as thread_pool:  # Partitions already run concurrently.
            self.level, mapping = build_next_level(
                level, branches, is_split, self._row_statistics, thread_pool, self._parent_rows
            )
        self._parent_rows = mapping.parent_rows
        self._enlarge_buffers_if_full(len(level.dataset_rows))

    def _divide_range(self, task_index: int, size: int) -> tuple[int, int]:
        return size * task_index // self._task_count, size * (task_index + 1) // self._task_count

    def _enlarge_buffers_if_full(self, parent_row_count: int) -> None:
        buffers, row_count = self._code_columns.buffers, len(self.level.dataset_rows)
        if row_count > buffers.shape[1]:
            larger_buffers = np.empty((len(buffers), 2 * row_count), np.uint16)
            larger_buffers[:, :parent_row_count] = buffers[:, :parent_row_count]
            self._code_columns = self._code_columns._replace(buffers=larger_buffers)
            self._row_buffer = np.empty(larger_buffers.shape[1], np.int32)
