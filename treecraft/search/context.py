"""The state that all the splitters of one tree share: its criterion, options and threads."""

from collections.abc import Callable

import numpy as np

from treecraft.hooks.contributions import Objective
from treecraft.kernels.arrays import (
    ColumnSplits,
    MonotonicConstraints,
    NodeSplits,
    SplitParameters,
)
from treecraft.kernels.category_partition import MAX_EXHAUSTIVE_CATEGORIES
from treecraft.kernels.column_selection import select_splits
from treecraft.kernels.workspace import SplitWorkspace, create_workspace
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.class_limits import compute_max_category_count
from treecraft.search.compiled_criterion import CompiledCriterion, compile_criterion
from treecraft.search.compiled_objective import compile_objective
from treecraft.search.interfaces import GrowthConfig, NodeStatistics, SelectedSplits
from treecraft.search.level_arrays import (
    allocate_node_splits,
)
from treecraft.search.statistics import (
    EMPTY_FLOATS,
    build_row_statistics,
    count_kernel_statistics,
    count_statistics,
)
from treecraft.search.value_bounds import NO_BOUNDS, list_directions
from treecraft.table.column_roles import count_rows_per_value, is_nominal
from treecraft.table.columns import Array, Column, Dataset

HIGH_CARDINALITY_PERCENT = 30  # categories per 100 training rows, as in C4.5
# Searching fewer cells takes only a few times as long as scheduling a task would.
MIN_SCHEDULED_CELLS = 16_000
MAX_LOG2_CANDIDATE_COUNT = 60  # per column, so that the count stays finite


class SearchContext:
    """Runs a splitter's search kernel with the criterion, and selects among its results."""

    def __init__(self, dataset: Dataset, config: GrowthConfig, thread_pool: ThreadPool) -> None:
        self.thread_pool, self.config = thread_pool, config
        columns = dataset.table.columns
        self._max_category_count = compute_max_category_count(dataset)
        self.criterion = criterion = _compile_for_dataset(dataset, config, self._max_category_count)
        self.row_statistics = build_row_statistics(dataset, criterion.vectors)
        self.statistic_count = count_kernel_statistics(dataset.target, self.row_statistics)
        # The conversions keep the types constant, as `compile_kernel` requires.
        self.parameters = SplitParameters(
            impurity_address=criterion.impurity.address,
            score_address=criterion.score.address,
            estimate_address=criterion.estimate.address,
            output_count=criterion.output_count,
            is_concave=bool(config.criterion.concave),
            min_impurity=float(criterion.min_impurity),
            multiway=bool(config.multiway),
            learns_missing_branch=config.missing_strategy == "learned",
            min_branch_weight=float(config.min_branch_weight),
            mdl_penalty_per_bit=float(config.mdl_penalty_per_bit),
            # A score can rank first a column whose impurity decrease is not the largest.
            evaluate_all_columns=bool(config.evaluate_all_columns or criterion.score.address),
        )
        self.is_unordered = np.array(list(map(is_nominal, columns)), bool)
        self._directions = EMPTY_FLOATS
        if config.monotonic:
            self._directions = list_directions(dataset, config)
            self.is_unordered[self._directions != 0] = False  # for a boolean
        self._no_constraints = MonotonicConstraints(self._directions, NO_BOUNDS)
        self._is_high_cardinality = np.zeros(len(columns), bool)
        if criterion.score.address and config.multiway:
            for index, column in enumerate(columns):
                self._is_high_cardinality[index] = _has_high_cardinality(column, dataset)
        self._cancel_flag = np.zeros(1, bool)
        self._workspaces = [self._create_workspace()]

    def build_node_statistics(
        self, statistics: Array, means: Array, splittable_weights: Array
    ) -> NodeStatistics:
        """Return the public form of the kernels' `statistics` for each node."""
        return NodeStatistics(
            self.criterion.expand_statistics(statistics),
            means,
            splittable_weights,
            self.criterion.bound_reducible_losses(statistics) if self.config.split_cost else None,
        )

    def build_constraints(self, bounds: Array, means: Array) -> MonotonicConstraints:
        """Return the constraints for the kernels, which get centered targets."""
        if not len(bounds):
            return self._no_constraints
        return MonotonicConstraints(
            self._directions, bounds - means[:, None] if len(means) else bounds
        )

    def run_search(
        self, search: Callable[[int, SplitWorkspace], None], cell_count: float, task_count: int
    ) -> None:
        """Call `search(thread_index, workspace)` in up to `task_count` threads.

        Raise TreecraftError if the criterion fails.
        """
        if not self.criterion.is_compiled:
            # An interpreted callback holds the GIL. It would swallow KeyboardInterrupt in the
            # calling thread, and the thread pool runs infinite work in another.
            self._run_threads(search, np.inf, 1)
        elif cell_count < MIN_SCHEDULED_CELLS:
            search(0, self._workspaces[0])
        else:
            thread_count = min(self.thread_pool.get_thread_count(cell_count), task_count)
            self._run_threads(search, cell_count, thread_count)
        if self._cancel_flag[0]:
            raise self.criterion.diagnose_error(self._workspaces)

    def select_columns(
        self, column_splits: ColumnSplits, first_column: int, stop_column: int
    ) -> NodeSplits:
        """Return each node's best split in a range of columns."""
        node_splits = allocate_node_splits(column_splits.node_records.shape[1])
        select_splits(
            first_column,
            stop_column,
            column_splits,
            self.is_unordered,
            self._is_high_cardinality,
            self.parameters,
            node_splits,
        )
        return node_splits

    def build_selected_splits(
        self,
        node_splits: NodeSplits,
        branch_statistics: Array,
        values: Array,
        value_branches: Array,
    ) -> SelectedSplits:
        """Return the public form of `node_splits`, given the kernels' `branch_statistics`."""
        return SelectedSplits(
            node_splits.columns,
            node_splits.scores,
            node_splits.missing_branches,
            node_splits.branch_offsets,
            self.criterion.expand_statistics(branch_statistics),
            node_splits.boundary_offsets,
            values,
            value_branches,
        )

    def count_candidates(self, distinct_counts: Array) -> Array:
        """Return each node's number of possible splits, for `distinct_counts[column, node]`."""
        threshold_counts = np.maximum(distinct_counts - 1.0, 0.0)
        max_exponent = 1 if self.parameters.multiway else MAX_LOG2_CANDIDATE_COUNT
        grouping_counts = 2 ** np.minimum(threshold_counts, max_exponent) - 1
        counts: Array = np.where(self.is_unordered[:, None], grouping_counts, threshold_counts).sum(
            axis=0
        )
        return counts

    def _run_threads(
        self, search: Callable[[int, SplitWorkspace], None], cell_count: float, thread_count: int
    ) -> None:
        workspaces = self._workspaces
        while len(workspaces) < thread_count:
            workspaces.append(self._create_workspace())
        try:
            self.thread_pool.run_tasks(
                lambda index: search(index, workspaces[index]), range(thread_count), cell_count
            )
        except BaseException:
            self._cancel_flag[0] = True
            raise

    def _create_workspace(self) -> SplitWorkspace:
        return create_workspace(
            self.statistic_count,
            self._max_category_count,
            self.criterion.callback_constants,
            self._cancel_flag,
        )


def _compile_for_dataset(
    dataset: Dataset, config: GrowthConfig, max_category_count: int
) -> CompiledCriterion:
    if not isinstance(config.criterion, Objective):
        return compile_criterion(config.criterion, count_statistics(dataset.target))
    # Missing values can be one more category.
    sorts_categories = not config.multiway and max_category_count >= MAX_EXHAUSTIVE_CATEGORIES
    needs_estimates = sorts_categories or bool(config.monotonic)
    return compile_objective(config.criterion, dataset, needs_estimates)


def _has_high_cardinality(column: Column, dataset: Dataset) -> bool:
    """Return whether `column` has almost as many unordered categories as an identifier has."""
    if not is_nominal(column):
        return False
    total_weight = dataset.table.row_count if dataset.weights is None else dataset.weights.sum()
    category_count = len(count_rows_per_value(column))
    return bool(100 * category_count >= HIGH_CARDINALITY_PERCENT * total_weight)
