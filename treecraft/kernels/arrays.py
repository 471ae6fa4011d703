"""The named tuples of arrays that kernels exchange, and the bit layout of a sorted entry.

A *level* is all the nodes at one depth. Its rows are numbered node by node. For each column and
row there is a 64-bit *entry*. A column's entries are grouped by node and sorted within each node,
with missing values last. From the highest bit to the lowest, an entry holds:

    0 | rank of the value (31 bits) | BRANCH_START_BIT | POSITIVE_CLASS_BIT | row index (30 bits)

So the search never reads a value, and treats numbers, dates and category codes alike.
"""

from typing import Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

ROW_INDEX_MASK = (1 << 30) - 1
# Set for the rows of class 1 if there are exactly two classes, which saves looking up their class.
POSITIVE_CLASS_BIT = 1 << 30
# Records a column's best split: set on each entry whose branch differs from the previous entry's.
BRANCH_START_BIT = 1 << 31
RANK_SHIFT = 32
RANK_MASK = ((1 << 31) - 1) << RANK_SHIFT
MISSING_RANK = RANK_MASK  # the largest rank, already shifted

# `index & INDEX_MASK` leaves a valid index unchanged, and proves to the compiler that it is not
# negative. That removes the wraparound test from each array access.
INDEX_MASK = ROW_INDEX_MASK

NO_COLUMN = -1  # in `NodeSplits.columns`
NO_BRANCH = -1  # for missing values, if there are none or they are divided among the branches

# The rows of `ColumnSplits.node_records`.
WEIGHTED_IMPURITY = 0  # the node's weight times its impurity
GAIN_TOLERANCE = 1  # the largest difference between two gains that rounding error can explain
BEST_DECREASE = 2  # the largest decrease in weighted impurity so far; initially -inf
PERFECT_COLUMN = 3  # a column that reaches the minimum impurity, so later ones lose; initially inf

# The last axis of `ColumnSplits.split_records`. Gains and scores are multiplied by the fraction of
# the node's weight that is scored, and are -inf if the column has no split.
GAIN = 0  # the decrease in impurity
SCORE = 1  # the number by which columns are ranked
DISTINCT_COUNT = 2  # the number of distinct values in the node
MISSING_BRANCH = 3  # the learned branch for missing values, or NO_BRANCH
SPLIT_RECORD_SIZE = 4


class RowStatistics(NamedTuple):
    """The targets and weights of the dataset's rows."""

    targets: Array  # empty unless the statistics are moments
    vectors: Array  # [row, statistic] for an objective, and otherwise empty
    weights: Array  # empty if every weight is 1


class LevelRows(NamedTuple):
    """The nodes of one level, and their rows. A fractional row is in several nodes."""

    node_offsets: Array  # node i has the rows from node_offsets[i] to node_offsets[i + 1]
    node_statistics: Array  # [node, statistic]; see statistics.py
    dataset_rows: Array  # each row's index in the dataset
    class_indices: Array  # each row's class, for classification
    centered_targets: Array  # each row's target minus its node's mean, for moments
    vectors: Array  # each row's vector times its weight, for an objective
    weights: Array  # empty if every weight is 1


class SortedColumns(NamedTuple):
    """The entries of every column.

    A thread partitions a column into its own swap buffer, and exchanges the two buffer indices.
    """

    buffers: Array  # [buffer, entry]
    buffer_indices: Array  # the buffer of each column, then the swap buffer of each thread
    is_unordered: Array  # whether each column holds unordered categories
    has_ties: Array  # whether some value occurs twice in each column


class SplitParameters(NamedTuple):
    """The criterion's callbacks (see callbacks.py), and the options of the search."""

    impurity_address: int  # 0 if the criterion has no impurity
    score_address: int  # 0 if the criterion has no score
    estimate_address: int  # 0 unless the search needs the estimates of an objective
    output_count: int  # the number of values in such an estimate
    is_concave: bool
    min_impurity: float  # a lower bound of the impurity; if -inf, every position is evaluated
    multiway: bool
    learns_missing_branch: bool  # if false, rows with a missing value are divided
    min_branch_weight: float
    mdl_penalty_per_bit: float  # weighted impurity per bit of log2(candidate count)
    evaluate_all_columns: bool  # if false, a column that cannot be the best may report no split


class MonotonicConstraints(NamedTuple):
    """What a split of a constrained column must satisfy; see `estimates.compute_estimate`."""

    directions: Array  # for each column: 1 or -1 if estimates must not fall or rise, and else 0
    bounds: Array  # [node, 2]: the least and greatest estimate of a branch; empty if unconstrained


class ColumnSplits(NamedTuple):
    """The result of searching a level: the best split of each column in each node."""

    node_records: Array  # [WEIGHTED_IMPURITY etc., node]
    split_records: Array  # [column, node, GAIN etc.]


class NodeSplits(NamedTuple):
    """The split that is selected for each node of a level."""

    columns: Array  # NO_COLUMN for a node without a split
    scores: Array
    missing_branches: Array  # MISSING_BRANCH
    branch_offsets: Array  # node i has the branches from branch_offsets[i] to branch_offsets[i + 1]
    boundary_offsets: Array  # likewise for boundary cells; see branch_assignment.py


class LevelBranches(NamedTuple):
    """The branches of all the selected splits of a level, numbered node by node."""

    offsets: Array  # `NodeSplits.branch_offsets`
    statistics: Array  # [branch, statistic], over the rows that have a branch
    row_counts: Array  # the number of rows that each branch gets undivided
    row_branches: Array  # each row's branch, or NO_BRANCH if it is to be divided


class RowMapping(NamedTuple):
    """The mapping from the rows of a parent level to those of the next level."""

    parent_offsets: Array  # `node_offsets` of the parent level
    child_offsets: Array  # parent i has the children from child_offsets[i] to child_offsets[i + 1]
    # How many rows each parent divides among all its children. They come first in each child.
    divided_counts: Array
    # Each row's index in the next level, or ~i for its node's i-th divided row. It can be empty.
    new_rows: Array
    row_branches: Array  # each undivided row's branch within its node; set for multiway splits
    parent_rows: Array  # for each row of the next level, its index in the parent level
