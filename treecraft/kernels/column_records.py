"""The steps before and after the search of one column in one node, which both splitters share."""

import numpy as np

from treecraft.kernels.arrays import (
    BEST_DECREASE,
    DISTINCT_COUNT,
    GAIN,
    GAIN_TOLERANCE,
    MISSING_BRANCH,
    PERFECT_COLUMN,
    SCORE,
    WEIGHTED_IMPURITY,
    Array,
    ColumnSplits,
    LevelRows,
    MonotonicConstraints,
    SplitParameters,
)
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.split_evaluation import (
    call_criterion,
    compute_column_score,
    compute_gain_tolerance,
)
from treecraft.kernels.statistics import RELATIVE_TOLERANCE, get_total_weight
from treecraft.kernels.workspace import DIRECTION, LOWER_BOUND, UPPER_BOUND, SplitWorkspace


@compile_helper
def compute_node_impurities(
    level: LevelRows, parameters: SplitParameters, workspace: SplitWorkspace, node_records: Array
) -> None:
    """Fill WEIGHTED_IMPURITY and GAIN_TOLERANCE. Every thread writes the same values."""
    impurities = node_records[WEIGHTED_IMPURITY]
    call_criterion(parameters.impurity_address, level.node_statistics, 1, impurities, workspace)
    for node in range(len(impurities)):
        node_records[GAIN_TOLERANCE, node] = compute_gain_tolerance(
            level.node_statistics[node], impurities[node], level, parameters, workspace
        )


@compile_helper
def clear_split_record(record: Array) -> None:
    """Make `record` that of a column without a split."""
    record[GAIN], record[SCORE], record[DISTINCT_COUNT] = -np.inf, -np.inf, 0


@compile_helper
def set_constraint(
    column: int, node: int, constraints: MonotonicConstraints, constraint: Array
) -> None:
    """Fill `constraint`, which is that of a workspace, for `column` and `node`."""
    if len(constraints.bounds):
        constraint[DIRECTION] = constraints.directions[column]
        constraint[LOWER_BOUND] = constraints.bounds[node, 0]
        constraint[UPPER_BOUND] = constraints.bounds[node, 1]


@compile_helper
def compute_tolerance(
    node: int, level: LevelRows, parameters: SplitParameters, node_records: Array
) -> float:
    """Return the rounding error to allow between two proxy improvements in `node`."""
    if not parameters.impurity_address:
        return RELATIVE_TOLERANCE
    node_weight = get_total_weight(level.node_statistics[node], level)
    return float(node_records[GAIN_TOLERANCE, node] * node_weight)


@compile_helper
def compute_improvement_to_exceed(
    node: int, total_impurity: float, parameters: SplitParameters, node_records: Array
) -> float:
    """Return the proxy improvement below which a column's split cannot be selected."""
    if parameters.evaluate_all_columns:
        return -np.inf
    return float(node_records[BEST_DECREASE, node] - total_impurity)


@compile_helper
def record_column_split(
    column: int,
    node: int,
    proxy_improvement: float,
    missing_branch: int,
    mdl_penalty: float,
    multiway_branch_count: int,
    level: LevelRows,
    parameters: SplitParameters,
    workspace: SplitWorkspace,
    column_splits: ColumnSplits,
) -> None:
    """Record the column's best split, which is still in `workspace`, and update the node's."""
    record, node_records = column_splits.split_records[column, node], column_splits.node_records
    node_weight = get_total_weight(level.node_statistics[node], level)
    tolerance = compute_tolerance(node, level, parameters, node_records)
    record[MISSING_BRANCH] = missing_branch
    improvement = workspace.total_impurity[0] + proxy_improvement
    penalized_decrease = improvement - mdl_penalty
    # A data race here can lose a larger decrease, which costs time but changes no result.
    node_records[BEST_DECREASE, node] = max(node_records[BEST_DECREASE, node], penalized_decrease)
    max_decrease = node_records[WEIGHTED_IMPURITY, node] - node_weight * parameters.min_impurity
    # Within half the tolerance of the maximum, no later column can win by more than the tolerance.
    if penalized_decrease + tolerance / 2 >= max_decrease and not parameters.evaluate_all_columns:
        node_records[PERFECT_COLUMN, node] = column
    record[GAIN], record[SCORE] = compute_column_score(
        improvement,
        mdl_penalty,
        node_weight,
        tolerance,
        multiway_branch_count,
        level,
        parameters,
        workspace,
    )
