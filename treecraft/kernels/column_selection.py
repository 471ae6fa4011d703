"""Selecting the column that splits each node, from the best split of each column."""

import numpy as np

from treecraft.kernels.arrays import (
    DISTINCT_COUNT,
    GAIN,
    GAIN_TOLERANCE,
    MISSING_BRANCH,
    NO_BRANCH,
    NO_COLUMN,
    SCORE,
    Array,
    ColumnSplits,
    NodeSplits,
    SplitParameters,
)
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.split_evaluation import exceeds_with_tolerance
from treecraft.kernels.statistics import RELATIVE_TOLERANCE


@compile_kernel
def select_splits(
    first_column: int,
    stop_column: int,
    column_splits: ColumnSplits,
    is_unordered: Array,
    is_high_cardinality: Array,
    parameters: SplitParameters,
    node_splits: NodeSplits,
) -> None:
    """Fill `node_splits` from a range of columns."""
    branch_total = boundary_total = 0
    node_splits.branch_offsets[0] = node_splits.boundary_offsets[0] = 0
    for node in range(len(node_splits.columns)):
        records = column_splits.split_records[first_column:stop_column, node]
        gain_tolerance, min_gain = column_splits.node_records[GAIN_TOLERANCE, node], -np.inf
        if parameters.impurity_address and parameters.score_address:
            # As in C4.5, the score ranks only the columns that have at least the average gain.
            average_gain = _compute_average_gain(records, is_high_cardinality[first_column:])
            min_gain = average_gain - gain_tolerance
        score_tolerance = RELATIVE_TOLERANCE if parameters.score_address else gain_tolerance
        best = _select_best_column(records, min_gain, score_tolerance)
        if best == NO_COLUMN:
            node_splits.columns[node], node_splits.missing_branches[node] = NO_COLUMN, NO_BRANCH
            node_splits.scores[node] = 0.0
        else:
            node_splits.columns[node] = first_column + best
            node_splits.missing_branches[node] = records[best, MISSING_BRANCH]
            node_splits.scores[node] = records[best, SCORE] if records[best, SCORE] > 0 else 0.0
            category_count = int(records[best, DISTINCT_COUNT])
            boundary_count = category_count if is_unordered[first_column + best] else 2
            boundary_total += boundary_count
            branch_total += boundary_count if parameters.multiway else 2
        node_splits.branch_offsets[node + 1] = branch_total
        node_splits.boundary_offsets[node + 1] = boundary_total


@compile_helper
def _compute_average_gain(records: Array, is_high_cardinality: Array) -> float:
    """Return the mean gain of the splits, without high-cardinality columns if there are others."""
    total = count = low_cardinality_total = low_cardinality_count = 0.0
    for column in range(len(records)):
        if records[column, GAIN] > -np.inf:
            total += records[column, GAIN]
            count += 1
            if not is_high_cardinality[column]:
                low_cardinality_total += records[column, GAIN]
                low_cardinality_count += 1
    return low_cardinality_total / low_cardinality_count if low_cardinality_count else total / count


@compile_helper
def _select_best_column(records: Array, min_gain: float, absolute_tolerance: float) -> int:
    """Return the first column with the best score of those that reach `min_gain`, or NO_COLUMN."""
    best_score = -np.inf
    for column in range(len(records)):
        if records[column, GAIN] >= min_gain:
            best_score = max(best_score, records[column, SCORE])
    if best_score == -np.inf:
        return NO_COLUMN
    for column in range(len(records)):
        is_worse = exceeds_with_tolerance(best_score, records[column, SCORE], absolute_tolerance)
        if records[column, GAIN] >= min_gain and not is_worse:
            return column
    return NO_COLUMN
