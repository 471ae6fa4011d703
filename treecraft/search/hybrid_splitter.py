"""Choosing between the two exact splitters, which give the same tree at different speeds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from treecraft.kernels.histogram.arrays import MAX_CODE_COUNT
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.class_limits import MAX_UNLIMITED_CLASSES
from treecraft.search.context import SearchContext
from treecraft.search.histogram.partitioned_table import PartitionedTable
from treecraft.search.histogram.splitter import HistogramSplitter, TooManyCells
from treecraft.search.interfaces import GrowthConfig, NodeStatistics, SelectedSplits, Splitter
from treecraft.search.sorted_splitter import SortedSplitter
from treecraft.table.columns import Array, Dataset

# Smaller tables are sorted from the start. Bounds get weaker and slower with more statistics, so
# these are multiplied by the square of their count, and by their count.
MIN_ROW_COUNT = 2_500
MIN_CELL_COUNT = 200_000
# The sorted search takes over at the first level whose open nodes pass one of these limits.
MIN_MEAN_NODE_ROWS = 150
MIN_LEVEL_CELLS = 50_000
# Both limits are this much lower in the last levels, which are too few to amortize the sort.
LAST_LEVEL_COUNT, LAST_LEVEL_FACTOR = 2, 0.25
MAX_CATEGORY_SUMS_PER_CELL = 2.0  # Each node has a bin for every category, even without rows.
MAX_FETCHED_FRACTION = 0.2  # of the cells
# Nor may the fetched cells take more memory than the sorted search would, unless it is very little.
BYTES_PER_SORTED_CELL, BYTES_PER_FETCHED_CELL, BYTES_PER_FETCHED_STATISTIC = 8, 130, 24
NEGLIGIBLE_BYTES = 16_000_000


@contextmanager
def create_splitter(dataset: Dataset, config: GrowthConfig) -> Iterator[Splitter]:
    """Yield the faster splitter at the root of `dataset`. Its threads end with the block."""
    with ThreadPool(config.thread_count) as thread_pool:
        context = SearchContext(dataset, config, thread_pool)
        splitter_type = (
            HybridSplitter if _starts_with_histograms(dataset, context) else SortedSplitter
        )
        yield splitter_type(dataset, context)


def _starts_with_histograms(dataset: Dataset, context: SearchContext) -> bool:
    parameters, table = context.parameters, dataset.table
    return (
        table.row_count >= MIN_ROW_COUNT * context.statistic_count**2
        and table.row_count * len(table.columns) >= MIN_CELL_COUNT * context.statistic_count
        and context.statistic_count <= MAX_UNLIMITED_CLASSES
        and context.criterion.is_compiled
        and parameters.min_impurity > float("-inf")  # Otherwise no bin can be ruled out.
        and bool(parameters.impurity_address)
        and not parameters.mdl_penalty_per_bit  # It needs the number of distinct values.
        and all(len(column.categories) <= MAX_CODE_COUNT for column in table.columns)
    )


class HybridSplitter:
    """Searches histograms from the root, and sorted columns from the level where that is faster."""

    def __init__(self, dataset: Dataset, context: SearchContext) -> None:
        self._dataset, self._context, self._were_candidates_counted = dataset, context, False
        self._remaining_level_count = context.config.max_depth
        category_count = sum(len(column.categories) for column in dataset.table.columns)
        self._category_sum_count = category_count * context.statistic_count
        max_bytes = max(
            BYTES_PER_SORTED_CELL * dataset.table.row_count * len(dataset.table.columns),
            NEGLIGIBLE_BYTES,
        )
        self._max_fetched_count = max_bytes / (
            BYTES_PER_FETCHED_CELL + BYTES_PER_FETCHED_STATISTIC * context.statistic_count
        )
        self._splitter: Splitter = HistogramSplitter(PartitionedTable(dataset, context), context)

    def get_node_statistics(self) -> NodeStatistics:
        """Return the statistics of the current level."""
        return self._splitter.get_node_statistics()

    def find_splits(self, is_open: Array, bounds: Array) -> SelectedSplits:
        """Return the best split of each open node. Call it once per level."""
        if isinstance(self._splitter, HistogramSplitter):
            row_counts = self._splitter.get_row_counts()[is_open]
            cell_count = int(row_counts.sum()) * len(self._dataset.table.columns)
            if self._suits_histograms(len(row_counts), cell_count):
                with suppress(TooManyCells):
                    return self._splitter.find_splits(
                        is_open,
                        bounds,
                        min(MAX_FETCHED_FRACTION * cell_count, self._max_fetched_count),
                    )
            level = self._splitter.table.collect_rows(is_open)
            del self._splitter  # This frees the codes before the columns are sorted.
            self._splitter = SortedSplitter(self._dataset, self._context, level)
        return self._splitter.find_splits(is_open, bounds)

    def get_candidate_counter(self) -> Callable[[], Array]:
        """Return a function that counts each open node's possible splits, after `find_splits`."""
        count_candidates = self._splitter.get_candidate_counter()

        def count_and_record() -> Array:
            self._were_candidates_counted = True  # Only sorted columns make that fast.
            return count_candidates()

        return count_and_record

    def apply_splits(self, splits: SelectedSplits, is_split: Array) -> None:
        """Advance to the children of the nodes for which `is_split` is true."""
        self._splitter.apply_splits(splits, is_split)
        self._remaining_level_count -= 1

    def _suits_histograms(self, node_count: int, cell_count: int) -> bool:
        min_cell_count = max(
            MIN_MEAN_NODE_ROWS * node_count * len(self._dataset.table.columns), MIN_LEVEL_CELLS
        )
        is_near_end = self._remaining_level_count <= LAST_LEVEL_COUNT
        return (
            cell_count >= min_cell_count * (LAST_LEVEL_FACTOR if is_near_end else 1)
            and self._category_sum_count * node_count <= MAX_CATEGORY_SUMS_PER_CELL * cell_count
            and not self._were_candidates_counted
        )
