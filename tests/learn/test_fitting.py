import numpy as np
import pytest

import treecraft as tc
from tests.learn.helpers import (
    TASKS,
    compute_mean_loss,
    count_leaves,
    generate_noisy_table,
)
from tests.learn.naive import generate_random_table
from treecraft import TreecraftError, fit, grow, predict, predict_proba, render, rules, segments
from treecraft.learn.growing import GREEDY_SEARCH
from treecraft.model.node_table import NodeTable
from treecraft.prediction.batch import find_stop_nodes
from treecraft.runtime.progress import use_progress_callback


class CountingStrategy:
    """A SearchStrategy that records the row count of each dataset."""

    def __init__(self):
        self.row_counts = []

    def build_tree(self, dataset, config):
        self.row_counts.append(dataset.table.row_count)
        return GREEDY_SEARCH.build_tree(dataset, config)


@pytest.mark.parametrize("task", TASKS)
def test_fit_is_smaller_and_more_accurate_than_grow(task):
    training_data = generate_noisy_table(800, task=task, missing_fraction=0.1)
    test_data = generate_noisy_table(4000, 1, task, missing_fraction=0.1)
    fitted, unpruned = fit(training_data, "y"), grow(training_data, "y")
    assert count_leaves(fitted) < count_leaves(unpruned) / 4
    assert compute_mean_loss(fitted, test_data) < 0.9 * compute_mean_loss(unpruned, test_data)


def test_fit_builds_two_trees_for_a_large_table(monkeypatch):
    strategy = CountingStrategy()
    monkeypatch.setattr("treecraft.learn.candidates.GREEDY_SEARCH", strategy)
    x = np.random.default_rng(0).random((60_000, 1))
    assert count_leaves(fit(x, x[:, 0] > 0.3)) == 2
    assert strategy.row_counts == [60_000, 48_000]


def test_fit_builds_leaf_and_node_objects_once(monkeypatch):
    converted_tables, build_tree = [], NodeTable.build_tree
    monkeypatch.setattr(
        NodeTable, "build_tree", lambda table: converted_tables.append(table) or build_tree(table)
    )
    model = fit(generate_noisy_table(200), "y", class_weight="balanced", max_leaves=3)
    assert converted_tables == [model.node_table]


def test_fit_returns_the_same_model_for_any_thread_count():
    data = generate_noisy_table(300)
    assert fit(data, "y", threads=1) == fit(data, "y", threads=2)


@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 7}])
def test_fit_stores_unweighted_class_counts(class_weight):
    data = generate_noisy_table(300)
    model = fit(data, "y", class_weight=class_weight)
    stop_nodes = find_stop_nodes(model.node_table, data)
    for node, subtree in enumerate(tc.preorder(model.tree)):
        if not subtree.children:
            labels = data["y"][stop_nodes == node]
            assert subtree.value.counts == tuple(sum(labels == label) for label in "abc")


@pytest.mark.parametrize("class_weight", [None, "balanced", {"a": 7}])
def test_render_prints_the_predicted_class_of_a_smoothed_model(class_weight):
    data = generate_noisy_table(300)
    model = fit(data, "y", class_weight=class_weight)
    lines, stop_nodes = render(model).splitlines(), find_stop_nodes(model.node_table, data)
    for node, prediction in zip(stop_nodes, predict(model, data), strict=True):
        assert f": {prediction} " in lines[node]
    assert predict_proba(model, data).min() > 0


def test_fit_lowers_training_loss_with_each_leaf_up_to_max_leaves():
    data = generate_noisy_table(600)
    models = [fit(data, "y", max_leaves=limit) for limit in (1, 2, 3, 5)]
    assert list(map(count_leaves, models)) == [1, 2, 3, 5]
    assert all(np.diff([compute_mean_loss(model, data) for model in models]) < 0)


def test_fit_ignores_max_leaves_above_the_selected_size():
    data = generate_noisy_table(600)
    assert fit(data, "y", max_leaves=10_000) == fit(data, "y")


def test_fit_finds_the_threshold_in_twelve_rows():
    model = fit({"x": range(12), "y": list("aaaaaabbbbbb")}, "y")
    assert predict(model, {"x": [0, 5, 6, 11]}).tolist() == list("aabb")


@pytest.mark.parametrize(
    "y", [["a"], ["a", "a", "a"], ["a", "b"], [0.5], [0.1, 0.1, 0.1], [0.5, 1.5], list("abcde")]
)
def test_fit_returns_a_model_for_tiny_tables(y):
    model = fit({"x": range(len(y)), "y": y}, "y")
    assert model.tree.value.weight == len(y)
    assert len(predict(model, {"x": [0, None]})) == 2


def test_fit_keeps_its_accuracy_when_rows_are_sorted_by_target():
    data, test_data = generate_noisy_table(600), generate_noisy_table(3000, 1)
    sorted_data = {name: values[data["y"].argsort()] for name, values in data.items()}
    expected = compute_mean_loss(fit(data, "y"), test_data)
    assert compute_mean_loss(fit(sorted_data, "y"), test_data) == pytest.approx(expected, abs=0.03)


def test_fit_keeps_a_class_that_has_one_row():
    model = fit({"x": range(41), "y": ["a"] * 10 + ["c"] + ["a"] * 10 + ["b"] * 20}, "y")
    assert model.classes == ("a", "b", "c")
    assert predict(model, {"x": [0, 40]}).tolist() == ["a", "b"]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_fit_ranks_a_rare_class_by_probability(class_weight):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 4))
    y = rng.random(20_000) < np.where(x[:, 0] > 1.3, 0.08, 0.002)
    model = fit(x[:8000], y[:8000], class_weight=class_weight)
    probabilities, y_true = predict_proba(model, x[8000:])[:, 1], y[8000:]
    somers_d = np.sign(probabilities[y_true, None] - probabilities[~y_true]).mean()
    assert somers_d > 0.6  # an AUC above 0.8
    assert (predict(model, x[8000:])[y_true].mean() > 0.5) == bool(class_weight)


def test_fit_splits_on_an_informative_missing_indicator():
    model = fit({"x": [7, 7, 7, None, None, None] * 20, "y": list("aaabbb") * 20}, "y")
    assert "x is missing: b" in render(model)


def test_fit_returns_one_leaf_for_a_random_target():
    rng = np.random.default_rng(0)
    assert count_leaves(fit(rng.normal(size=(2000, 5)), rng.random(2000) < 0.5)) == 1


def test_fit_expands_a_contingency_table_into_rows():
    data = {"u": list("aabb"), "v": list("cdcd"), "y": list("TFFT"), "n": [40, 30, 20, 50]}
    model = fit(data, "y", weights="n")
    assert predict(model, data).tolist() == data["y"]
    assert model.tree.value.counts == (50, 90)


def test_fit_does_not_expand_a_full_grid_with_constant_weights():
    grid = np.indices((4, 4, 4, 4)).reshape(4, -1).T
    noise = np.random.default_rng(0).integers(2, size=len(grid))
    assert count_leaves(fit(grid, noise, weights=[2] * 256)) == count_leaves(fit(grid, noise))


def test_fit_is_invariant_to_the_scale_of_weights():
    data, weights = generate_noisy_table(300), np.random.default_rng(0).integers(1, 4, 300)
    unscaled, scaled = (fit(data, "y", weights=weights * scale) for scale in (1, 1024))
    np.testing.assert_allclose(predict_proba(unscaled, data), predict_proba(scaled, data))


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1, 1e9)])
def test_fit_is_invariant_to_the_unit_of_a_regression_target(scale, shift):
    y = shift + scale * np.repeat([0.1, 0.3], 20)
    assert count_leaves(fit({"x": range(40), "y": y}, "y", task="regression")) == 2


def test_fit_applies_stopping_rules_from_an_iterator():
    assert tc.height(fit(generate_noisy_table(400), "y", stop=iter(["max_depth=2"])).tree) == 2


def test_fit_applies_min_branch():
    model = fit(generate_noisy_table(400), "y", min_branch=60)
    assert min(leaf.value.weight for leaf in tc.leaves(model.tree)) >= 60


def test_fit_applies_multiway():
    model = fit(generate_noisy_table(400), "y", multiway=True, drop=["x", "z"])
    assert len(model.tree.children) == 4


def test_fit_accepts_a_criterion_without_an_impurity():
    criterion = tc.Criterion(score=lambda table: np.ptp(table[:, 0] / table.sum(1)))
    assert count_leaves(fit(generate_noisy_table(400), "y", criterion=criterion)) > 1


def test_fit_reports_increasing_progress():
    reports = []
    with use_progress_callback(lambda stage, fraction: reports.append((stage, fraction))):
        fit(generate_noisy_table(100), "y")
    assert reports == [("fitting", 0), ("distilling", 0), ("distilling", 0.5)]


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("regression", {"criterion": "gini"}, "is for classification"),
        ("regression", {"class_weight": "balanced"}, "class_weight is for classification"),
        ("classification", {"class_weight": "even"}, "Give 'balanced'"),
        ("classification", {"class_weight": {"d": 2}}, "not a class"),
        ("classification", {"class_weight": {"a": 0}}, "above 0"),
        ("classification", {"max_leaves": 0}, "1 or more"),
    ],
)
def test_fit_raises_for_invalid_options(task, options, message):
    with pytest.raises(TreecraftError, match=message):
        fit(generate_noisy_table(30, task=task), "y", **options)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_fit_raises_when_weighted_squares_overflow():
    with pytest.raises(TreecraftError, match="outside the range of float64"):
        fit({"x": [1, 2] * 9}, [1e139, 3e139] * 9, task="regression", weights=[1e99] * 18)


@pytest.mark.parametrize("multiway", [False, True])
def test_fit_sends_every_row_to_one_leaf(multiway):
    for seed in range(10):
        table, target, _ = generate_random_table(seed, classes=2, row_count=300)
        model = fit(table, target, multiway=multiway)
        leaf_weights = [rule.support for rule in rules(model)]
        assert np.bincount(segments(model, table)).tolist() == leaf_weights
        unseen_row = {
            feature.name: ["new" if feature.categorical else None] for feature in model.features
        }
        assert segments(model, unseen_row)[0] >= 0


def test_fit_separates_informative_missing_values_with_three_leaves():
    x = [1] * 60 + [9] * 10 + [None] * 30
    y = ["a"] * 57 + ["b"] * 13 + ["a"] * 12 + ["b"] * 18
    counts = sorted(rule.summary.counts for rule in rules(fit({"x": x, "y": y}, "y")))
    assert counts == [(0, 10), (12, 18), (57, 3)]


def test_fit_divides_rows_with_the_fractional_strategy():
    data = {"x": [1] * 30 + [9] * 30 + [None], "y": ["a"] * 30 + ["b"] * 31}
    assert segments(fit(data, "y", missing_strategy="fractional"), data)[-1] == -1


@pytest.mark.parametrize("sign", [1, -1])
def test_fit_preserves_the_mean_and_range_of_a_skewed_target(sign):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 3))
    y = sign * np.exp(1.5 * x[:, 0] + rng.normal(size=500))
    model = fit(x, y)
    predictions = predict(model, x)
    assert predictions.mean() == pytest.approx(y.mean(), rel=1e-9)
    assert y.min() < predictions.min() < predictions.max() < y.max()
    assert min(rule.support for rule in rules(model)) >= 5


@pytest.mark.parametrize("run_length", [1, 4])
def test_fit_ends_a_path_that_loses_few_rows_at_each_level(run_length):
    depths, x = [], np.arange(5000)
    fit({"x": x, "y": x // run_length % 2}, "y", stop=lambda node: depths.append(node.depth))
    assert max(depths) < 500


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0]])
def test_fit_gives_a_threshold_of_positive_zero(zeros):
    model = fit({"x": [*zeros, 5e-324] * 20, "y": list("aab") * 20}, "y")
    assert repr(model.tree.value.threshold) == "0.0"
