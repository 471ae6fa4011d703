"""The working memory of one thread's split search, which kernels cannot allocate themselves."""

from typing import NamedTuple

import numpy as np

from treecraft.kernels.arrays import Array

# The threshold search divides a range into this many blocks, or up to twice as many smaller ones.
BLOCKS_PER_DIVISION = 32
MAX_BATCH_SIZE = 2 * BLOCKS_PER_DIVISION + 3  # binary splits per call of the criterion
MAX_STACK_SIZE = 10 * MAX_BATCH_SIZE  # Ten nested divisions suffice for any number of rows.
BOX_CORNER_COUNT = 8  # the corners of a box in the space of the three moments

# `SplitWorkspace.statistics` and `.criterion_outputs` hold temporary values from this index on.
TEMPORARY_START = 2 * MAX_BATCH_SIZE

# The columns of `SplitWorkspace.stored_indices`: for a block of entries, and for a category.
BLOCK_START, BLOCK_STOP = range(2)
CATEGORY_START, CATEGORY_BRANCH = range(2)

# The items of `SplitWorkspace.criterion_error`.
ERROR_ADDRESS, ERROR_BRANCH_COUNT = range(2)

# The items of `SplitWorkspace.constraint`.
DIRECTION, LOWER_BOUND, UPPER_BOUND = range(3)

# The items of `SplitWorkspace.threshold_selection`.
SELECTED_IMPROVEMENT, MAY_HAVE_LOWER_TIE = range(2)

_MIN_SCRATCH_ROWS = 64


class SplitWorkspace(NamedTuple):
    """The scratch arrays of one thread."""

    statistics: Array  # a batch of binary splits: split i has row 2i (left) and row 2i + 1 (right)
    criterion_outputs: Array
    # Either a stack of blocks, each with the statistics of the rows before it, or a histogram of
    # the node's categories.
    stored_statistics: Array
    stored_indices: Array  # two integers for each row of `stored_statistics`
    block_upper_bounds: Array  # for each stacked block, a bound of the proxy improvement inside it
    index_buffer: Array  # block edges, sorted categories or write positions
    # Of the rows on which the column's splits are scored: all of the node's if missing values take
    # a learned branch, and otherwise those whose value is not missing.
    total_statistics: Array
    total_impurity: Array  # one item: the weighted impurity of `total_statistics`
    missing_statistics: Array  # of the node's rows whose value in the column is missing
    best_left_statistics: Array  # of the left branch of the column's best split so far
    threshold_selection: Array  # see threshold_selection.py
    constraint: Array  # the monotonic constraint of the current column and node
    single_output: Array  # one item, for a callback's result outside a batch
    criterion_scratch: Array  # the criterion's copy of its input; after an error, that input
    criterion_error: Array  # zeros, or the failed callback's address and its input's branch count
    cancel_flag: Array  # shared by all threads, which stop when it is set


def create_workspace(
    statistic_count: int, max_category_count: int, callback_constants: Array, cancel_flag: Array
) -> SplitWorkspace:
    """Return a workspace for columns that have up to `max_category_count` categories.

    `callback_constants` is empty except for an objective; see objective_callbacks.py.
    """
    batch_row_count = TEMPORARY_START + 2 * BOX_CORNER_COUNT
    stored_row_count = max(MAX_STACK_SIZE, max_category_count + 1)  # Missing is a category too.
    scratch_size = max(_MIN_SCRATCH_ROWS, max_category_count) * statistic_count
    criterion_scratch = np.empty(scratch_size + 3 * len(callback_constants))
    criterion_scratch[: len(callback_constants)] = callback_constants
    return SplitWorkspace(
        statistics=np.empty((batch_row_count, statistic_count)),
        criterion_outputs=np.empty(max(batch_row_count, max_category_count + 1)),
        stored_statistics=np.empty((stored_row_count, statistic_count)),
        stored_indices=np.empty((stored_row_count, 2), np.int64),
        block_upper_bounds=np.empty(MAX_STACK_SIZE),
        index_buffer=np.empty(stored_row_count, np.int64),
        total_statistics=np.empty(statistic_count),
        total_impurity=np.empty(1),
        missing_statistics=np.empty(statistic_count),
        best_left_statistics=np.empty(statistic_count),
        threshold_selection=np.zeros(2),
        constraint=np.zeros(3),
        single_output=np.empty(1),
        criterion_scratch=criterion_scratch,
        criterion_error=np.zeros(2, np.int64),
        cancel_flag=cancel_flag,
    )
