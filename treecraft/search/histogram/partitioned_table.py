"""A table in memory as partitions, whose passes run in threads."""

from collections.abc import Callable
from itertools import pairwise
from math import ceil, isqrt
from typing import Any, TypeVar

import numpy as np

from treecraft.kernels.arrays import LevelRows, RowStatistics
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.context import SearchContext
from treecraft.search.histogram.binning import build_binning, build_views, skip_rows
from treecraft.search.histogram.partition import Partition
from treecraft.search.histogram.work import WORK_PER_ENCODED_CELL
from treecraft.search.level_arrays import allocate_next_level
from treecraft.search.statistics import build_root_level
from treecraft.table.columns import Array, Column, Dataset

T = TypeVar("T")

# The partitions depend only on the row count, so that the thread count changes no rounding error.
MIN_ROWS_FOR_TWO_PARTITIONS = 50_000
MIN_ROWS_FOR_FOUR_PARTITIONS = 1_500_000


class PartitionedTable:
    """The partitions of a dataset. If there are more threads, several share each partition."""

    def __init__(self, dataset: Dataset, context: SearchContext) -> None:
        self._table, self._thread_pool = dataset.table, context.thread_pool
        self.row_count, self.views = dataset.table.row_count, build_views(dataset.table)
        self.binning = binning = build_binning(dataset.table, self.views, context.is_unordered)
        count = _count_partitions(self.row_count)
        work = self.row_count * len(self.views) * WORK_PER_ENCODED_CELL
        self._task_count = min(
            ceil(self._thread_pool.get_thread_count(work) / count), len(self.views)
        )
        self._first_rows = [self.row_count * index // count for index in range(count)]
        self.partitions = [
            self._create_partition(dataset, context.row_statistics, slice(start, stop))
            for start, stop in pairwise([*self._first_rows, self.row_count])
        ]
        # A level of one row, from which a kernel can tell the layout of the statistics.
        self.prototype = LevelRows(*(array[:1].copy() for array in self.partitions[0].level))
        self.run_tasks(
            lambda _, partition, task_index: partition.encode_rows(task_index, binning), work
        )

    def map_partitions(self, function: Callable[[int, Partition], T], work: float) -> list[T]:
        """Return `function(index, partition)` for each partition. `work` is as in work.py."""
        results: list[Any] = [None] * len(self.partitions)

        def run_task(index: int) -> None:
            results[index] = function(index, self.partitions[index])

        self._thread_pool.run_tasks(run_task, range(len(results)), work)
        return results

    def run_tasks(self, function: Callable[[int, Partition, int], None], work: float) -> None:
        """Call `function(index, partition, task_index)` for each task of each partition."""

        def run_task(index: int) -> None:
            partition_index, task_index = divmod(index, self._task_count)
            function(partition_index, self.partitions[partition_index], task_index)

        self._thread_pool.run_tasks(run_task, range(len(self.partitions) * self._task_count), work)

    def collect_rows(self, is_open: Array) -> LevelRows:
        """Return the level of all the partitions, in which only the open nodes have rows."""
        levels = [partition.level for partition in self.partitions]
        row_counts = np.array([np.diff(level.node_offsets) for level in levels])
        node_offsets = np.append(0, (row_counts.sum(axis=0) * is_open).cumsum())
        is_weighted = any(len(level.weights) for level in levels)
        merged = allocate_next_level(
            self.prototype, node_offsets, node_offsets.item(-1), is_weighted
        )
        starts = node_offsets[:-1] + row_counts.cumsum(axis=0) - row_counts
        for level, first_row, counts, node_starts in zip(
            levels, self._first_rows, row_counts, starts, strict=True
        ):
            rows = is_open.repeat(counts).nonzero()[0]
            new_rows = rows + (node_starts - level.node_offsets[:-1]).repeat(counts * is_open)
            merged.dataset_rows[new_rows] = level.dataset_rows[rows] + first_row
            if len(level.class_indices):
                merged.class_indices[new_rows] = level.class_indices[rows]
            if is_weighted:
                merged.weights[new_rows] = level.weights[rows] if len(level.weights) else 1.0
        return merged

    def create_distinct_counter(self, nodes: Array) -> Callable[[], Array]:
        """Return a function that counts the distinct values in each column of each of `nodes`."""
        table, node_count = self._table, len(self.partitions[0].level.node_statistics)
        thread_count = self._thread_pool.max_thread_count
        parts = [
            (partition.level.dataset_rows, partition.level.node_offsets, first_row)
            for partition, first_row in zip(self.partitions, self._first_rows, strict=True)
        ]

        def count_distinct_values() -> Array:
            counts = np.zeros((len(table.columns), node_count))
            node_rows = {
                node: np.concatenate(
                    [
                        rows[offsets[node] : offsets[node + 1]] + first_row
                        for rows, offsets, first_row in parts
                    ]
                )
                for node in nodes
            }

            def count_in_column(index: int) -> None:
                for node, rows in node_rows.items():
                    counts[index, node] = _count_distinct_values(table.columns[index].take(rows))

            with ThreadPool(thread_count) as thread_pool:  # The search may have ended.
                thread_pool.run_tasks(
                    count_in_column, range(len(counts)), table.row_count * len(counts)
                )
            return counts

        return count_distinct_values

    def _create_partition(
        self, dataset: Dataset, row_statistics: RowStatistics, rows: slice
    ) -> Partition:
        row_statistics = RowStatistics(*(array[rows] for array in row_statistics))
        root = build_root_level(dataset.target.take(rows), row_statistics)
        return Partition(skip_rows(self.views, rows.start), root, row_statistics, self._task_count)


def _count_distinct_values(column: Column) -> int:
    values = np.sort(column.values[~column.get_missing_mask()])
    return len(values) - int(np.count_nonzero(values[1:] == values[:-1]))


def _count_partitions(row_count: int) -> int:
    """Return a power of 2, which divides evenly among the usual numbers of threads.

    Each partition has its own histograms, so the count grows only as the root of `row_count`.
    """
    if row_count < MIN_ROWS_FOR_TWO_PARTITIONS:
        return 1
    return 2 << isqrt(row_count // MIN_ROWS_FOR_FOUR_PARTITIONS).bit_length()
