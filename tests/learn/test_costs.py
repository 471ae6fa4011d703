"""`costs` in `fit`, the pruners and `evaluate`."""

from functools import partial
from itertools import count, product

import numpy as np
import pytest
from attrs import evolve

import treecraft as tc
from tests.learn.helpers import count_leaves, generate_noisy_table
from treecraft.learn.candidates import CandidateConfig
from treecraft.learn.cross_validation import build_row_loss_function, compute_validation_losses
from treecraft.prediction.aggregation import encode_validation_set

MATRIX = np.array([[0, 1, 2], [3, 0.5, 1], [9, 7, 0]])
# Only costs make the second branch predict "bad".
LOANS = {"x": [0] * 200 + [1] * 100, "y": ["good"] * 270 + ["bad"] * 30}
LOAN_COSTS = {("bad", "good"): 5}


def build_costs(matrix):
    return dict(zip(product("abc", repeat=2), np.ravel(matrix), strict=True))


def compute_mean_cost(model, data):
    costs = build_costs(MATRIX)
    return np.mean([costs[pair] for pair in zip(data["y"], tc.predict(model, data), strict=True)])


def generate_rare_class_table(row_count, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.random((2, row_count))
    is_rare = rng.random(row_count) < np.where(x > 0.9, 0.03, 0.0005)
    return {
        "x": x,
        "z": z,
        "y": np.where(is_rare, "c", np.where(z < rng.random(row_count), "a", "b")),
    }


def test_fit_changes_the_class_but_not_the_probabilities():
    model, plain = tc.fit(LOANS, "y", costs=LOAN_COSTS), tc.fit(LOANS, "y")
    assert model.tree == plain.tree
    assert [tc.predict_row(model, {"x": x}) for x in (0, 1)] == ["good", "bad"]
    assert tc.predict_proba(model, {"x": [1]})[0, 0] == pytest.approx(0.3, abs=0.03)


def test_fit_keeps_a_split_that_matters_only_by_cost():
    data, test_data = generate_rare_class_table(20_000, 0), generate_rare_class_table(20_000, 1)
    model = tc.fit(data, "y", costs={("c", "a"): 200, ("c", "b"): 200})
    plain = evolve(tc.fit(data, "y"), costs=model.costs)
    assert tc.evaluate(model, test_data).mean_cost < 0.8 * tc.evaluate(plain, test_data).mean_cost


@pytest.mark.parametrize("max_leaves", [None, 5])
@pytest.mark.parametrize("seed", range(4))
def test_fit_gives_the_same_tree_in_any_cost_unit(seed, max_leaves):
    data = generate_noisy_table(200, seed, missing_fraction=0.1)
    first, *others = (
        tc.fit(data, "y", costs=build_costs(MATRIX * unit), max_leaves=max_leaves)
        for unit in (1, 0.1, 3e-12, 7e20)
    )
    for model in others:
        assert evolve(model, costs=first.costs) == first
        assert model.node_table.predictions == first.node_table.predictions


def test_fit_returns_a_leaf_if_one_prediction_is_always_free():
    model = tc.fit(LOANS, "y", costs={("good", "bad"): 0})
    assert model.node_table.predictions == ["bad"]


def test_fit_accepts_costs_for_a_constant_target():
    model = tc.fit({"x": [1, 2], "y": ["a", "a"]}, "y", costs={("a", "a"): 2})
    assert model.node_table.predictions == ["a"]


def test_fit_multiplies_costs_by_class_weight():
    fit = partial(tc.fit, LOANS, "y")
    for options in {"class_weight": {"bad": 2}}, {"costs": {("bad", "good"): 2}}:
        assert set(fit(**options).node_table.predictions) == {"good"}
    model = fit(class_weight={"bad": 2}, costs={("bad", "good"): 2})
    assert model.node_table.predictions == ["good", "good", "bad"]


def test_compute_validation_losses_adds_the_scaled_cost_to_the_brier_score():
    model = tc.grow(generate_noisy_table(150, missing_fraction=0.2), "y", costs=build_costs(MATRIX))
    data = generate_noisy_table(80, 1, missing_fraction=0.2)
    alphas, smoothings = np.array([0, 0.01, 0.1, 9]), np.array([1.0, 8.0])
    scores = [
        tc.evaluate(evolve(tc.cost_complexity(alpha)(model), smoothing=smoothing), data)
        for alpha, smoothing in product(alphas, smoothings)
    ]
    validation_set = encode_validation_set(model.node_table, data)
    candidate = CandidateConfig(None, None, (), 0.0, model.costs, brier_weight=3.0)
    loss = build_row_loss_function(candidate, model.classes)
    actual = compute_validation_losses(model.node_table, validation_set, alphas, smoothings, loss)
    expected = [score.brier + score.mean_cost * 4 / 3 for score in scores]
    np.testing.assert_allclose(actual.ravel() / 80, expected)


@pytest.mark.parametrize(
    "pruner", ["pessimistic", "merge_alike", tc.reduced_error(LOANS)], ids=lambda _: ""
)
def test_prune_keeps_a_split_only_with_costs(pruner):
    assert count_leaves(tc.prune(pruner, tc.grow(LOANS, "y"))) == 1
    assert count_leaves(tc.prune(pruner, tc.grow(LOANS, "y", costs=LOAN_COSTS))) == 2


@pytest.mark.parametrize("pruner", ["pessimistic", tc.reduced_error(generate_noisy_table(99, 1))])
def test_prune_is_unchanged_by_equal_costs(pruner):
    data = generate_noisy_table(300)
    model = tc.grow(data, "y", costs=build_costs(1e-7 * (1 - np.eye(3))))
    assert tc.prune(pruner, model).tree == tc.prune(pruner, tc.grow(data, "y")).tree


def test_cost_complexity_path_reports_the_mean_training_cost():
    data = generate_noisy_table(120)
    model = tc.grow(data, "y", costs=build_costs(MATRIX))
    for step in tc.cost_complexity_path(model):
        pruned = tc.cost_complexity(step.alpha)(model)
        assert count_leaves(pruned) == step.leaves
        assert compute_mean_cost(pruned, data) == pytest.approx(step.cost)
        limited = tc.max_leaves(step.leaves)(model)
        assert compute_mean_cost(limited, data) == pytest.approx(step.cost)


def test_importances_ignore_costs():
    data = generate_noisy_table(120)
    model = tc.grow(data, "y", costs=build_costs(MATRIX))
    assert tc.importances(model) == tc.importances(tc.grow(data, "y"))


def test_evaluate_reports_the_mean_cost_of_the_cost_aware_class():
    scores = tc.evaluate(tc.grow(LOANS, "y", costs=LOAN_COSTS), LOANS)
    assert scores.confusion == ((30, 0), (70, 200))
    assert (scores.mean_cost, scores.baseline.mean_cost) == (70 / 300, 150 / 300)
    assert str(scores).splitlines()[1].split() == ["mean", "cost", "0.2333", "0.5"]
    assert "cost" not in repr(tc.evaluate(tc.grow(LOANS, "y"), LOANS))


def test_evaluate_counts_an_unseen_class_as_a_cost_of_one():
    model = tc.grow(LOANS, "y", costs=LOAN_COSTS)
    scores = tc.evaluate(model, {"x": [0, 0], "y": ["bad", "new"]}, weights=[1, 3])
    assert scores.mean_cost == (5 + 3) / 4


def test_evaluate_accepts_costs_for_a_class_that_a_fold_lacks():
    data = {"x": range(21), "y": ["a"] * 10 + ["b"] * 10 + ["c"]}
    scores = tc.evaluate(partial(tc.fit, costs={("c", "b"): 4}), data, "y")
    assert scores.confusion[2] == (0, 1, 0)
    assert scores.mean_cost >= 4 / 21


def test_evaluate_raises_if_costs_differ_between_folds():
    costs = count(2)
    with pytest.raises(tc.TreecraftError, match="differ between folds"):
        tc.evaluate(lambda *rows: tc.grow(*rows, costs={("bad", "good"): next(costs)}), LOANS, "y")
