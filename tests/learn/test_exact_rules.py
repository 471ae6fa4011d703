import numpy as np
import pytest

from tests.learn.helpers import count_leaves
from treecraft import evaluate, fit, grow, leaves
from treecraft.learn.exact_rules import is_exact_rule
from treecraft.table.dataset import build_dataset


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("a" * 27 + "bbb", True), ("a" * 29 + "b", False), ("a" * 50 + "b" * 50 + "a", False)],
)
def test_is_exact_rule_requires_every_split_to_beat_chance(labels, expected):
    data = {"x": range(len(labels)), "y": list(labels)}
    assert is_exact_rule(grow(data, "y").node_table, build_dataset(data, "y")) == expected


def test_is_exact_rule_is_false_for_a_tree_with_training_loss():
    data = {"x": [1] * 50 + [2] * 50, "y": ["a"] * 49 + ["b"] * 51}
    assert not is_exact_rule(grow(data, "y").node_table, build_dataset(data, "y"))


@pytest.mark.parametrize(("row_count", "positive_count"), [(30, 4), (100, 3), (1000, 4)])
def test_fit_returns_an_exact_rule_with_a_tiny_leaf(row_count, positive_count):
    x = np.random.default_rng(0).random((row_count, 5))
    assert count_leaves(fit(x, x[:, 1] < np.sort(x[:, 1])[positive_count])) == 2


@pytest.mark.parametrize("row_count", [500, 20_000])
def test_fit_finds_the_precise_thresholds_of_xor(row_count):
    x = np.random.default_rng(0).random((row_count, 5))
    y = (x[:, 1] > 0.5) ^ (x[:, 3] > 0.5)
    model = fit(x, y)
    assert (count_leaves(model), evaluate(model, x, y).accuracy) == (4, 1)


def test_fit_gives_zero_variance_to_the_leaves_of_a_weighted_rule():
    rng = np.random.default_rng(0)
    x = rng.random((1000, 3))
    model = fit(x, 2.5 * ((x[:, 0] > 0.5) ^ (x[:, 1] > 0.5)), weights=1 + rng.random(1000))
    assert [leaf.value.variance for leaf in leaves(model.tree)] == [0] * 4
