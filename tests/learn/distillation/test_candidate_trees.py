"""What `fit` gains from distillation, and what stays true of its result."""

import numpy as np
import pytest

import treecraft as tc
from tests.learn.helpers import TASKS, compute_mean_loss, count_leaves, generate_noisy_table
from treecraft import fit, predict, predict_proba


def generate_additive_table(row_count, seed, task):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(6, row_count))
    signal = x[:4].sum(axis=0) + rng.normal(size=row_count)
    return dict(zip("abcdef", x, strict=True), y=signal if task == "regression" else signal > 0)


@pytest.mark.parametrize("max_leaves", [None, 8])
@pytest.mark.parametrize(
    ("task", "criterion"), [("classification", "gain_ratio"), ("regression", "squared_error")]
)
def test_fit_is_more_accurate_than_with_a_given_criterion(task, criterion, max_leaves):
    test_data, ratios = generate_additive_table(5000, 99, task), []
    for seed in range(3):
        data = generate_additive_table(200, seed, task)
        models = [
            fit(data, "y", criterion=spec, max_leaves=max_leaves) for spec in (None, criterion)
        ]
        assert [model.node_table.uses_stored_estimates for model in models] == [True, False]
        ratios.append(np.divide(*(compute_mean_loss(model, test_data) for model in models)))
    assert np.mean(ratios) < 0.97


@pytest.mark.parametrize("task", TASKS)
def test_fit_gives_a_distilled_tree_that_counts_real_rows_and_round_trips(task, tmp_path):
    data = generate_noisy_table(300, task=task, missing_fraction=0.2)
    model = fit(data, "y")
    assert model.node_table.uses_stored_estimates
    supports = [rule.support for rule in tc.rules(model)]
    assert np.bincount(tc.segments(model, data)).tolist() == supports
    assert min(supports) >= (5 if task == "regression" else 1)
    tc.save(tmp_path / "model.json", model)
    assert tc.load(tmp_path / "model.json") == model


def test_fit_gives_probabilities_that_average_to_the_class_proportions():
    data = generate_noisy_table(300)
    expected = [np.mean(data["y"] == label) for label in "abc"]
    np.testing.assert_allclose(predict_proba(fit(data, "y"), data).mean(axis=0), expected, 0.01)


@pytest.mark.parametrize("row_count", [2000, 30_000])
@pytest.mark.parametrize("seed", range(3))
def test_fit_finds_the_risky_decile_from_thirty_positives(row_count, seed):
    rng = np.random.default_rng(seed)
    x = rng.random((row_count, 5))
    y = rng.random(row_count) < np.where(x[:, 2] > 0.9, 20, 1) * 30 / 2.9 / row_count
    probabilities = predict_proba(fit(x, y), x)[:, 1]
    assert probabilities[x[:, 2] > 0.9].mean() > 5 * probabilities[x[:, 2] < 0.9].mean()
    assert probabilities.mean() == pytest.approx(y.mean(), rel=0.02)


@pytest.mark.parametrize("task", TASKS)
def test_fit_gives_one_leaf_for_nearly_every_small_table_of_noise(task):
    leaf_counts = []
    for seed in range(20):
        x, y = np.hsplit(np.random.default_rng(seed).normal(size=(100, 6)), [5])
        leaf_counts.append(count_leaves(fit(x, y[:, 0] if task == "regression" else y[:, 0] > 0)))
    assert leaf_counts.count(1) >= 18


@pytest.mark.parametrize("row_count", [200, 3000])
@pytest.mark.parametrize(
    ("compute_target", "leaf_count"),
    [
        (lambda x: (x[:, 0] > 3) & (x[:, 1] > 5), 3),
        (lambda x: (x[:, 2] > 4) ^ (x[:, 4] > 4), 4),
        (lambda x: np.where(x[:, 0] > 4, x[:, 1] > 4, x[:, 2] > 4), 4),
        (lambda x: np.where(x[:, 3] > 2, 1.5 * (x[:, 1] > 6), 7.25), 3),
    ],
)
def test_fit_returns_an_exact_rule(compute_target, leaf_count, row_count):
    x = np.random.default_rng(1).integers(10, size=(row_count, 6))
    model = fit(x, compute_target(x))
    assert count_leaves(model) == leaf_count
    assert not model.node_table.uses_stored_estimates
    np.testing.assert_allclose(predict(model, x), compute_target(x), atol=0.2)


def test_fit_prefers_the_greedy_tree_for_a_precise_target_with_many_details():
    x = np.random.default_rng(0).random((6000, 1))
    model = fit(x, (x[:, 0] * 150).astype(int) % 2 == 0)
    assert not model.node_table.uses_stored_estimates
    assert count_leaves(model) > 100


@pytest.mark.parametrize("task", TASKS)
def test_fit_distills_within_monotonic_and_max_depth(task):
    data = generate_additive_table(400, 0, task)
    model = fit(data, "y", monotonic={"a": 1, "b": -1}, stop="max_depth=3")
    assert model.node_table.uses_stored_estimates
    assert tc.height(model.tree) == 3
    predict_values = predict if task == "regression" else lambda *args: predict_proba(*args)[:, 1]
    for column, direction in model.monotonic:
        shifted = data | {column: data[column] + direction / 2}
        assert (predict_values(model, shifted) >= predict_values(model, data)).all()


@pytest.mark.parametrize(
    "options",
    [{"stop": "min_samples=9"}, {"multiway": True}, {"missing_strategy": "fractional"}],
)
def test_fit_does_not_distill_with_options_of_the_greedy_search(options):
    model = fit(generate_additive_table(200, 0, "classification"), "y", **options)
    assert not model.node_table.uses_stored_estimates


@pytest.mark.parametrize(("scale", "shift"), [(3e-90, 0), (7e90, 0), (1, 1e6)])
def test_fit_distills_the_same_splits_for_any_unit_of_the_target(scale, shift):
    data = generate_noisy_table(300, task="regression")
    models = fit(data, "y"), fit(data | {"y": data["y"] * scale + shift}, "y")
    assert models[0].node_table.splits == models[1].node_table.splits


@pytest.mark.parametrize("seed", range(3))
def test_fit_does_not_split_a_distilled_node_whose_rows_have_one_class(seed):
    rng = np.random.default_rng(seed)
    classes = np.repeat([0, 1, 2], 50)
    x = rng.normal(size=(150, 3)) + np.array([-9, 0, 1.5])[classes, None]
    table = fit(x, classes).node_table
    assert table.uses_stored_estimates
    assert table.estimates[0] == pytest.approx([1 / 3] * 3, abs=1e-12)
    for summary, split in zip(table.summaries, table.splits, strict=True):
        assert not split or np.count_nonzero(summary.counts) > 1


@pytest.mark.parametrize("seed", range(4))
def test_fit_keeps_the_means_of_precise_steps(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((100, 5))
    y = 10 * (x[:, 0] > 0.313) + 5 * (x[:, 1] > 0.777) + rng.normal(size=100) / 20
    assert abs(predict(fit(x, y), x) - y).mean() < 0.3


def test_fit_is_confident_about_many_separate_classes():
    x = np.random.default_rng(0).random((500, 4))
    y = np.char.add("c", ((x[:, 0] * 5).astype(int) * 4 + (x[:, 1] * 4).astype(int)).astype("U"))
    assert predict_proba(fit(x, y), x).max(axis=1).mean() > 0.9


def test_fit_sends_missing_values_to_the_larger_branch_of_all_rows_after_sampling():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20_000, 3))
    table = fit(x, rng.random(20_000) < 0.002 * np.exp(1.5 * x[:, 0] + x[:, 1])).node_table
    assert table.uses_stored_estimates
    for split, children in zip(table.splits, table.children, strict=True):
        assert not split or split.missing == np.argmax([table.weights[node] for node in children])
