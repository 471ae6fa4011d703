import numpy as np
import pytest

from treecraft import grow
from treecraft.model.estimates import smooth_preserving_mean


def test_smooth_preserving_mean_minimizes_the_penalized_squared_error():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        data = {"x": rng.integers(5, size=30), "kind": rng.choice(list("abc"), 30)}
        table, smoothing = grow(data, rng.exponential(size=30)).node_table, 1.0 + seed
        means = np.array([summary.mean for summary in table.summaries])
        is_leaf, identity = np.array(table.child_counts) == 0, np.eye(table.node_count)
        leaf_weights = np.array(table.weights) * is_leaf
        differences = identity[1:] - identity[table.parents[1:]]
        hessian = np.diag(leaf_weights) + smoothing * differences.T @ differences
        expected = np.linalg.solve(hessian, leaf_weights * means)
        actual = np.array(smooth_preserving_mean(means, table.weights, table.parents, smoothing))
        assert actual[is_leaf] == pytest.approx(expected[is_leaf])
        assert actual[0] == pytest.approx(means[0])


def test_smooth_preserving_mean_gives_an_empty_node_the_estimate_of_its_parent():
    estimates = smooth_preserving_mean([3.0, 3.0, 9.0], [2.0, 2.0, 0.0], [-1, 0, 0], 1.0)
    assert estimates == [3.0, 3.0, 3.0]
