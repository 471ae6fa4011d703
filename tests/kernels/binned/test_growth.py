from itertools import combinations

import numpy as np
import pytest

from treecraft.kernels.binned.arrays import (
    CODE_COUNT,
    FIRST_OUTPUT,
    BinnedParameters,
    BinnedTable,
    allocate_tree,
    create_binned_workspace,
)
from treecraft.kernels.binned.growth import grow_pruned_tree
from treecraft.learn.distillation.lookahead import WeightedRows, build_statistics

CODES_PER_COLUMN = 7


def generate_rows(seed, output_count, is_nominal=False, direction=0):
    """Return three random columns, in which the code 0 is a missing value."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(seed % 2, CODES_PER_COLUMN, (3, 60)).astype(np.uint8)
    table = BinnedTable(
        codes, np.full(3, CODES_PER_COLUMN), np.full(3, is_nominal), np.full(3, float(direction))
    )
    supports = rng.integers(2, size=60).astype(float)
    return WeightedRows(table, rng.normal(size=(60, output_count)), rng.random(60) + 0.1, supports)


def grow_tree(data, max_leaves, min_support=1.0, leaf_penalty=0.0, max_depth=9, is_median=False):
    statistics, columns = build_statistics(data), np.arange(3)
    tree = allocate_tree((2 * max_leaves,), statistics.shape[1])
    leaf_counts = np.zeros(2 * max_leaves, np.int64)
    parameters = BinnedParameters(
        data.outputs.shape[1], max_leaves, max_depth, min_support, 0.0, 0.0, CODE_COUNT, is_median
    )
    workspace = create_binned_workspace(statistics, 3, 2 * max_leaves)
    inputs = data.table, statistics, np.arange(60, dtype=np.uint32), columns, columns, parameters
    return grow_pruned_tree(*inputs, leaf_penalty, workspace, tree, leaf_counts), tree, leaf_counts


def compute_squared_error(data, mask):
    outputs, weights = data.outputs[mask], data.weights[mask]
    return weights @ ((outputs - np.average(outputs, 0, weights)) ** 2).sum(1)


def compute_gain(data, mask, is_right):
    errors = [compute_squared_error(data, rows) for rows in (mask & is_right, mask & ~is_right)]
    return compute_squared_error(data, mask) - sum(errors)


def generate_naive_splits(data):
    """Yield the right rows of every split, and whether a monotonic constraint applies to it."""
    for codes, is_nominal in zip(data.table.codes, data.table.is_nominal, strict=True):
        yield codes == 0, False
        for size in range(1, CODES_PER_COLUMN):
            if is_nominal:
                groups = combinations(range(CODES_PER_COLUMN), size)
                yield from ((np.isin(codes, group), False) for group in groups)
            elif 0 < (codes > size).sum() < (codes > 0).sum():
                yield from [(codes > size, True), ((codes > size) | (codes == 0), True)]


def find_naive_gain(data, mask, min_support=1):
    gains = [0]
    for is_right, is_constrained in generate_naive_splits(data):
        branches = mask & ~is_right, mask & is_right
        if min(data.supports[rows].sum() for rows in branches) >= min_support:
            means = [np.average(data.outputs[rows, -1], 0, data.weights[rows]) for rows in branches]
            if is_constrained * data.table.directions[0] * (means[1] - means[0]) >= 0:
                gains.append(compute_gain(data, mask, is_right))
    return max(gains)


def route_rows(data, tree, depth=9):
    nodes = np.zeros(60, int)
    for _ in range(depth):
        codes = data.table.codes[tree.columns[nodes], np.arange(60)]
        nodes = tree.left_children[nodes] + tree.goes_right[nodes, codes]
    return nodes


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    ("output_count", "is_nominal", "direction", "min_support"),
    [(1, False, 0, 1), (2, False, -1, 1), (3, False, 1, 6), (7, False, 0, 9), (1, True, 0, 1e-9)],
)
def test_grow_pruned_tree_finds_the_naive_best_split(
    seed, output_count, is_nominal, direction, min_support
):
    data, mask = generate_rows(seed, output_count, is_nominal, direction), np.ones(60, bool)
    gain, tree, _ = grow_tree(data, 2, float(min_support))
    assert gain == pytest.approx(find_naive_gain(data, mask, min_support))
    assert compute_gain(data, mask, route_rows(data, tree) == 2) == pytest.approx(gain)


@pytest.mark.parametrize("seed", range(6))
def test_grow_pruned_tree_splits_the_leaf_of_greatest_gain(seed):
    data = generate_rows(seed, 2)
    for leaf_count in range(2, 6):
        gain, tree, _ = grow_tree(data, leaf_count)
        leaves = route_rows(data, tree)
        expected = max(find_naive_gain(data, leaves == leaf) for leaf in set(leaves))
        assert grow_tree(data, leaf_count + 1)[0] - gain == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(6))
def test_grow_pruned_tree_scores_the_best_subtree(seed):
    data, penalty = generate_rows(seed, 1, is_nominal=seed > 3), 1.5
    score, tree, leaf_counts = grow_tree(data, 12, leaf_penalty=penalty)

    def prune_naively(node, mask):
        left, best = tree.left_children[node], (compute_squared_error(data, mask), 1)
        if left == node:
            return best
        is_right = tree.goes_right[node, data.table.codes[tree.columns[node]]] == 1
        children = prune_naively(left, mask & ~is_right), prune_naively(left + 1, mask & is_right)
        return min(best, tuple(np.sum([*children, (penalty, 0)], axis=0)))

    loss, leaf_count = prune_naively(0, np.ones(60, bool))
    assert score == pytest.approx(compute_squared_error(data, np.ones(60, bool)) - loss)
    assert leaf_counts[0] == leaf_count


def test_grow_pruned_tree_stores_the_sums_of_each_leaf_within_max_depth():
    data = generate_rows(0, 3)
    _, tree, leaf_counts = grow_tree(data, 12, max_depth=2)
    leaves, statistics = route_rows(data, tree, depth=2), build_statistics(data)
    assert len(set(leaves)) == leaf_counts[0] <= 4
    for leaf in set(leaves):
        expected = statistics[leaves == leaf, : FIRST_OUTPUT + 3].sum(axis=0)
        np.testing.assert_allclose(tree.statistics[leaf, : FIRST_OUTPUT + 3], expected)


def test_grow_pruned_tree_divides_the_weight_evenly_at_a_median_root():
    data = generate_rows(1, 1)
    _, tree, _ = grow_tree(data, 2, is_median=True)
    codes = data.table.codes[tree.columns[0]]
    differences = [abs(data.weights @ np.where(codes > code, 1, -1)) for code in range(1, 6)]
    assert abs(tree.statistics[1, 0] - tree.statistics[2, 0]) == pytest.approx(min(differences))
