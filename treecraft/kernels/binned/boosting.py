"""Gradient boosting of binned trees that have an output for each class."""

from math import exp
from typing import NamedTuple

from treecraft.kernels.arrays import Array
from treecraft.kernels.binned.arrays import (
    FIRST_OUTPUT,
    SUPPORT,
    WEIGHT,
    BinnedParameters,
    BinnedTable,
    BinnedTree,
    BinnedWorkspace,
)
from treecraft.kernels.binned.growth import find_leaves, grow_binned_tree
from treecraft.kernels.binned.random_numbers import draw_fraction, draw_index
from treecraft.kernels.compilation import compile_helper, compile_kernel, compile_subroutine

_MIN_HESSIAN = 1e-6


class BoostingProblem(NamedTuple):
    """What one ensemble learns from."""

    targets: Array  # float64 numbers or class indices
    weights: Array
    training_rows: Array
    class_count: int  # 0 for regression
    learning_rate: float
    row_fraction: float  # per tree
    column_count: int  # per tree


class BoostingState(NamedTuple):
    """The arrays that boosting updates. A score is a number or, for classes, a logit."""

    scores: Array  # [row, output]; two classes have one output
    statistics: Array
    rows: Array
    columns: Array  # a permutation


@compile_kernel
def boost_trees(
    table: BinnedTable,
    problem: BoostingProblem,
    parameters: BinnedParameters,
    state: BoostingState,
    workspace: BinnedWorkspace,
    forest: BinnedTree,
) -> None:
    """Grow each tree of `forest`, and add it to the scores. Its outputs become Newton steps."""
    for tree_index in range(len(forest.columns)):
        rows = state.rows[: _sample_rows(problem, workspace.random_state, state.rows)]
        for row in rows:
            _compute_gradient(problem, row, state.scores[row], state.statistics[row])
        _sample_columns(state.columns, problem.column_count, workspace.random_state)
        columns, tree = state.columns[: problem.column_count], _get_tree(forest, tree_index)
        node_count = grow_binned_tree(
            table, state.statistics, rows, columns, columns, parameters, workspace, tree
        )
        for node in range(node_count):
            step = problem.learning_rate / (tree.statistics[node, WEIGHT] + parameters.l2_penalty)
            for output in range(parameters.output_count):
                tree.statistics[node, FIRST_OUTPUT + output] *= step
        _add_tree(table.codes, tree, parameters.max_depth, state.rows, state.scores)


@compile_kernel
def add_forest(codes: Array, forest: BinnedTree, depth: int, nodes: Array, scores: Array) -> None:
    """Add the outputs of `forest` to `scores`. `nodes` is temporary, with an item for each row."""
    for tree_index in range(len(forest.columns)):
        _add_tree(codes, _get_tree(forest, tree_index), depth, nodes, scores)


@compile_subroutine
def _add_tree(codes: Array, tree: BinnedTree, depth: int, nodes: Array, scores: Array) -> None:
    find_leaves(codes, tree, depth, nodes)
    for output in range(scores.shape[1]):
        for row in range(len(nodes)):
            scores[row, output] += tree.statistics[nodes[row], FIRST_OUTPUT + output]


@compile_helper
def _get_tree(forest: BinnedTree, index: int) -> BinnedTree:
    return BinnedTree(
        forest.columns[index],
        forest.left_children[index],
        forest.goes_right[index],
        forest.statistics[index],
        forest.gains[index],
    )


@compile_helper
def _sample_rows(problem: BoostingProblem, random_state: Array, rows: Array) -> int:
    """Write a random part of the training rows to `rows`, and return their number."""
    row_count = 0
    for row in problem.training_rows:
        rows[row_count] = row
        row_count += draw_fraction(random_state) < problem.row_fraction
    return row_count


@compile_helper
def _sample_columns(columns: Array, count: int, random_state: Array) -> None:
    """Move `count` random items to the front of `columns`."""
    for index in range(count):
        other_index = index + draw_index(random_state, len(columns) - index)
        columns[index], columns[other_index] = columns[other_index], columns[index]


@compile_helper
def _compute_gradient(problem: BoostingProblem, row: int, scores: Array, statistics: Array) -> None:
    """Set a row's outputs to its residuals, and its weight to the Hessian of its loss."""
    target, weight, residuals = (
        problem.targets[row],
        problem.weights[row],
        statistics[FIRST_OUTPUT:],
    )
    if not problem.class_count:
        hessian, residuals[0] = 1.0, weight * (target - scores[0])
    elif len(scores) == 1:
        probability = 1 / (1 + exp(-scores[0]))
        hessian, residuals[0] = probability * (1 - probability), weight * (target - probability)
    else:
        max_score, total, hessian = scores[0], 0.0, 0.0
        for score in scores:
            max_score = max(max_score, score)
        for output in range(len(scores)):
            residuals[output] = exp(scores[output] - max_score)
            total += residuals[output]
        for output in range(len(scores)):
            probability = residuals[output] / total
            # The classes share one weight, so it is the largest of their second derivatives.
            hessian = max(hessian, probability * (1 - probability))
            residuals[output] = weight * ((target == output) - probability)
    statistics[WEIGHT], statistics[SUPPORT] = weight * max(hessian, _MIN_HESSIAN), 1.0
