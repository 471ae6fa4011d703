"""The `Splitter` that sorts each column once, and keeps it sorted within every node.

This module allocates the kernels' arrays and divides their work among threads.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from treecraft.kernels.arrays import (
    DISTINCT_COUNT,
    ColumnSplits,
    LevelBranches,
    LevelRows,
    MonotonicConstraints,
    RowMapping,
)
from treecraft.kernels.branch_assignment import assign_branches
from treecraft.kernels.level_search import search_level
from treecraft.kernels.statistics import MIN_SPLIT_WEIGHT
from treecraft.kernels.workspace import SplitWorkspace
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.cell_reader import CellReader
from treecraft.search.class_limits import validate_node_count
from treecraft.search.column_sorting import sort_columns
from treecraft.search.context import SearchContext
from treecraft.search.interfaces import GrowthConfig, NodeStatistics, SelectedSplits
from treecraft.search.level_arrays import (
    allocate_branches,
    allocate_column_splits,
)
from treecraft.search.level_transition import (
    build_initial_mapping,
    build_next_level,
    fill_node_statistics,
)
from treecraft.search.statistics import (
    build_root_level,
)
from treecraft.table.columns import Array, Dataset

STATISTICS_PER_CELL = 4  # For the thread count, this many statistics count as one cell of work.


@contextmanager
def create_sorted_splitter(dataset: Dataset, config: GrowthConfig) -> Iterator["SortedSplitter"]:
    """Yield a splitter at the root of `dataset`. Its threads end with the `with` block."""
    with ThreadPool(config.thread_count) as thread_pool:
        yield SortedSplitter(dataset, SearchContext(dataset, config, thread_pool))


class SortedSplitter:
    """An exact `Splitter` for a dataset in memory. Each kernel call serves a whole level."""

    # Set by `find_splits`, for the current level.
    _column_splits: ColumnSplits
    _branches: LevelBranches

    def __init__(
        self, dataset: Dataset, context: SearchContext, level: LevelRows | None = None
    ) -> None:
        """Start at `level`, whose statistics are not yet computed, or else at the root."""
        self._context, self._thread_pool = context, context.thread_pool
        self._column_count, self._row_count = len(dataset.table.columns), dataset.table.row_count
        self._class_count, self._node_count = len(dataset.target.categories), 0
        self._row_statistics = context.row_statistics
        level = level or build_root_level(dataset.target, self._row_statistics)
        self._sorted_columns = sort_columns(
            dataset.table, level, context.is_unordered, self._thread_pool
        )
        self._cell_reader = CellReader(dataset.table)
        self._enter_level(level, build_initial_mapping(len(level.node_statistics)))

    def get_node_statistics(self) -> NodeStatistics:
        """Return the statistics of the current level."""
        return self._node_statistics

    def find_splits(self, is_open: Array, bounds: Array) -> SelectedSplits:
        """Return the best split of each open node. Call it once per level."""
        constraints = self._context.build_constraints(bounds, self._node_statistics.means)
        self._column_splits = self._search_columns(is_open, constraints)
        splits, self._branches = self._select_splits(0, self._column_count)
        return splits

    def get_candidate_counter(self) -> Callable[[], Array]:
        """Return a function that counts each open node's possible splits, after `find_splits`."""
        context, records = self._context, self._column_splits.split_records
        return lambda: context.count_candidates(records[..., DISTINCT_COUNT])

    def select_column_splits(self, column: int) -> SelectedSplits:
        """Return what `find_splits` would have returned if `column` were the only column.

        It requires an earlier call of `find_splits`, and `GrowthConfig.evaluate_all_columns`.
        """
        return self._select_splits(column, column + 1)[0]

    def apply_splits(self, splits: SelectedSplits, is_split: Array) -> None:
        """Advance to the children of the nodes for which `is_split` is true."""
        self._enter_level(
            *build_next_level(
                self._level, self._branches, is_split, self._row_statistics, self._thread_pool
            )
        )
        del self._column_splits, self._branches

    def _enter_level(self, level: LevelRows, mapping: RowMapping) -> None:
        self._level, self._mapping = level, mapping
        self._node_count += len(level.node_statistics)
        means, weights = fill_node_statistics(
            level, self._row_statistics, MIN_SPLIT_WEIGHT, self._thread_pool
        )
        self._node_statistics = self._context.build_node_statistics(
            level.node_statistics, means, weights
        )

    def _search_columns(self, is_open: Array, constraints: MonotonicConstraints) -> ColumnSplits:
        """Return the best split of each column in each open node, and mark it in the entries."""
        context, level = self._context, self._level
        column_splits = allocate_column_splits(self._column_count, len(is_open))
        if len(level.weights) and self._mapping.divided_counts.any():
            self._enlarge_buffers_if_full()
        column_counter = np.zeros(1, np.int64)
        inputs = is_open, self._sorted_columns, self._mapping, level, context.parameters

        def search_in_thread(thread_index: int, workspace: SplitWorkspace) -> None:
            search_level(
                column_counter, thread_index, *inputs, constraints, workspace, column_splits
            )

        cells_per_row = self._column_count * max(1, context.statistic_count // STATISTICS_PER_CELL)
        context.run_search(
            search_in_thread, len(level.dataset_rows) * cells_per_row, self._column_count
        )
        return column_splits

    def _select_splits(
        self, first_column: int, stop_column: int
    ) -> tuple[SelectedSplits, LevelBranches]:
        """Return each node's best split in a range of columns, and the branch of each row."""
        context, level = self._context, self._level
        node_splits = context.select_columns(self._column_splits, first_column, stop_column)
        branch_count = node_splits.branch_offsets.item(-1)
        validate_node_count(self._node_count + branch_count, self._class_count)
        branches = allocate_branches(level, node_splits.branch_offsets, branch_count)
        boundary_cells = np.empty(node_splits.boundary_offsets.item(-1), np.int64)
        boundary_branches = np.empty(len(boundary_cells), np.int64)
        inputs = (
            self._sorted_columns,
            level,
            self._row_count,
            context.parameters.multiway,
            node_splits,
        )
        outputs = branches, boundary_cells, boundary_branches
        self._thread_pool.run_node_ranges(assign_branches, level.node_offsets, *inputs, *outputs)
        values = self._cell_reader.read_cells(boundary_cells)
        splits = context.build_selected_splits(
            node_splits, branches.statistics, values, boundary_branches
        )
        return splits, branches

    def _enlarge_buffers_if_full(self) -> None:
        """Ensure space for the level's fractional rows, and one unused entry after them."""
        buffers, row_count = self._sorted_columns.buffers, len(self._level.dataset_rows)
        if row_count >= buffers.shape[1]:
            parent_row_count = self._mapping.parent_offsets[-1]
            larger_buffers = np.empty((len(buffers), 2 * row_count), np.int64)
            larger_buffers[:, :parent_row_count] = buffers[:, :parent_row_count]
            self._sorted_columns = self._sorted_columns._replace(buffers=larger_buffers)
