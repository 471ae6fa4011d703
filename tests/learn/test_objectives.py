"""Objectives in `fit`, `evaluate`, the pruners and the edits."""

import pickle
from functools import partial

import attrs
import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance, r2_score

import treecraft as tc
from tests.learn.naive import generate_random_table
from tests.learn.objectives import EFFECT, RATE, SQUARED_ERROR
from tests.search.test_sorted_splitter import list_splits
from treecraft.hooks.objective_evaluation import sum_statistics
from treecraft.learn.cross_validation import compute_validation_losses
from treecraft.learn.objective_selection import (
    compute_objective_validation_losses,
    estimate_noise_gain,
)
from treecraft.learn.training_set import build_training_set
from treecraft.prediction.aggregation import encode_validation_set
from treecraft.pruning.objective_losses import encode_labeled_rows

# The same objective as SQUARED_ERROR, but its loss is negative and 1,000 times as large.
SHIFTED_ERROR = attrs.evolve(
    SQUARED_ERROR, compute_loss=lambda sums, mean: 1000 * mean * (mean * sums[0] - 2 * sums[1])
)


def generate_claims(seed, row_count=4000, ratio=4.0):
    rng = np.random.default_rng(seed)
    data = {
        "age": rng.uniform(18, 80, row_count).round(1),
        "region": rng.choice(list("abcde"), row_count),
        "noise": rng.normal(size=row_count),
        "side": rng.uniform(0.2, 1.8, row_count),
    }
    rates = np.where(data["age"] < 30, 0.3 * ratio, 0.3)
    return data | {"claims": rng.poisson(rates * data["side"])}


def count_leaves(model):
    return len(list(tc.leaves(model.tree)))


@pytest.mark.parametrize("criterion", ["poisson=side", RATE])
@pytest.mark.parametrize("seed", range(3))
def test_fit_recovers_rates(criterion, seed):
    model = tc.fit(generate_claims(seed), "claims", criterion=criterion)
    assert model.tree.value.column == "age"
    assert model.tree.value.threshold == pytest.approx(30, abs=0.5)
    assert count_leaves(model) <= 3
    rates = tc.predict(model, {"age": [25, 60], "region": ["a", "b"], "noise": [0, 0]})
    assert rates == pytest.approx([1.2, 0.3], rel=0.15)


@pytest.mark.parametrize("criterion", ["poisson=side", RATE, EFFECT])
def test_fit_gives_one_leaf_without_signal(criterion):
    models = (
        tc.fit(generate_claims(seed, 1000, ratio=1), "claims", criterion=criterion)
        for seed in range(10)
    )
    assert sum(count_leaves(model) == 1 for model in models) >= 9


def test_fit_gives_same_tree_for_any_scale_and_origin_of_loss():
    table, target, _ = generate_random_table(5, classes=0, row_count=600)
    target = target + 3 * (np.arange(600) % 3)
    table["k"] = np.arange(600) % 3
    first, second = (tc.fit(table, target, criterion=c) for c in (SQUARED_ERROR, SHIFTED_ERROR))
    assert list_splits(first) == list_splits(second) != []


def test_fit_predicts_several_outputs_as_well_as_separate_trees():
    rng = np.random.default_rng(0)
    matrix = rng.uniform(-1, 1, (3000, 3))
    response = np.sin(3 * matrix[:, :1]) + matrix[:, 1:2]
    target = response * [1, -2] + rng.normal(0, 0.1, (3000, 2))
    joint = tc.fit(matrix[:2000], target[:2000])
    separate = tc.fit(matrix[:2000], target[:2000, 1])
    scores = tc.evaluate(joint, matrix[2000:], target[2000:])
    assert scores.r2 == pytest.approx(r2_score(target[2000:], tc.predict(joint, matrix[2000:])))
    assert scores.r2 > tc.evaluate(separate, matrix[2000:], target[2000:, 1]).r2 - 0.02


@pytest.mark.parametrize("claims", [[1], [0, 1], [3] * 30, [1] + [0] * 29, [1, 1] + [0] * 28])
def test_fit_gives_one_leaf_for_constant_target_or_few_events(claims):
    model = tc.fit({"x": np.arange(len(claims)) % 4}, claims, criterion="poisson")
    assert (count_leaves(model), model.tree.value.estimate) == (1, (np.mean(claims),))


def test_fit_gives_same_model_for_any_row_order():
    data = generate_claims(0, 600) | {"age": np.arange(600) % 5 * 10, "noise": np.zeros(600)}
    reversed_data = {name: values[::-1] for name, values in data.items()}
    assert tc.fit(data, "claims", criterion=RATE) == tc.fit(reversed_data, "claims", criterion=RATE)


def test_fit_applies_max_leaves_and_monotonic_to_objective():
    data = generate_claims(1)
    data["claims"] = data["claims"] + (data["age"] > 60) + (data["region"] == "a")
    model = tc.fit(data, "claims", criterion="poisson=side", monotonic={"age": -1}, max_leaves=3)
    rates = tc.predict(model, {"age": range(90), "region": ["b"] * 90, "noise": [0] * 90})
    assert count_leaves(model) == 3
    assert (np.diff(rates) <= 0).all()
    assert rates[0] > rates[-1]


def test_estimate_noise_gain_is_variance_for_squared_error():
    target = np.random.default_rng(0).normal(5, 3, 5000)
    dataset, _ = build_training_set({"x": -target}, target, SQUARED_ERROR)
    assert sum_statistics(dataset)[0] == 5000
    assert estimate_noise_gain(SQUARED_ERROR, dataset) == pytest.approx(9, rel=0.25)


def grow_both(seed, **options):
    """Return a tree of the built-in squared error, the same as an objective's, and other rows."""
    table, target, weights = generate_random_table(seed, classes=0, row_count=300)
    training, validation = (
        {name: values[part] for name, values in (table | {"y": target}).items()}
        | {"w": np.ones(150) if weights is None else weights[part]}
        for part in (slice(150), slice(150, None))
    )
    options = {"weights": "w", "stop": "max_depth=4", "missing_strategy": "learned"} | options
    models = [tc.grow(training, "y", criterion=c, **options) for c in (None, SHIFTED_ERROR)]
    return *models, validation


def assert_same_predictions(model, expected, data):
    assert list_splits(model) == list_splits(expected)
    np.testing.assert_allclose(tc.predict(model, data), tc.predict(expected, data), atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("missing_strategy", ["learned", "fractional"])
def test_pruners_and_edits_match_those_of_regression(seed, missing_strategy):
    expected, model, data = grow_both(seed, missing_strategy=missing_strategy)
    column = model.features[-1].name
    for edit in (
        tc.max_leaves(4),
        tc.merge_alike(),
        tc.reduced_error(data, weights="w"),
        tc.prune_where("min_samples=30"),
        partial(tc.collapse, (0,)),
        partial(tc.recount, data=data, weights="w"),
        lambda tree: tc.recount(attrs.evolve(tree, smoothing=3.0), data),
        partial(tc.force_split, (), column, data=data, weights="w"),
    ):
        assert_same_predictions(edit(model), edit(expected), data)
    for pruner in (tc.cost_complexity, lambda gain: tc.prune_where(tc.min_gain(gain))):
        assert_same_predictions(pruner(20.0)(model), pruner(0.02)(expected), data)
    assert tc.importances(model) == pytest.approx(tc.importances(expected))


@pytest.mark.parametrize("seed", range(4))
def test_objective_validation_losses_match_those_of_regression(seed):
    expected, model, data = grow_both(seed)
    alphas, smoothings = np.array([0.0, 0.005, 0.02, 10]), np.array([1.0, 8.0])
    losses = compute_objective_validation_losses(
        model.node_table,
        encode_labeled_rows(model.node_table, data, None, "w"),
        1000 * alphas,
        smoothings,
    )
    rows = encode_validation_set(expected.node_table, data, None, "w")
    expected_losses = compute_validation_losses(expected.node_table, rows, alphas, smoothings)
    np.testing.assert_allclose(losses / 1000 + data["w"] @ data["y"] ** 2, expected_losses)


def test_cost_complexity_path_keeps_negative_costs():
    _, model, _ = grow_both(1)
    path = tc.cost_complexity_path(model)
    assert path[0].cost < path[-1].cost < 0
    assert path[-1].cost == pytest.approx(model.tree.value.loss / model.tree.value.weight)


@pytest.mark.parametrize("pruner", ["pessimistic", "chi_square"])
def test_prune_raises_for_pruner_that_does_not_apply(pruner):
    with pytest.raises(tc.TreecraftError, match=f"{pruner}.*cost_complexity"):
        tc.prune(pruner, grow_both(1)[1])


def test_evaluate_gives_mean_poisson_deviance():
    training, data = generate_claims(0), generate_claims(1)
    model = tc.fit(training, "claims", criterion="poisson=side")
    scores = tc.evaluate(model, data)
    expected_counts = tc.predict(model, data) * data["side"]
    assert scores.loss == pytest.approx(mean_poisson_deviance(data["claims"], expected_counts))
    baseline_counts = training["claims"].sum() / training["side"].sum() * data["side"]
    assert scores.baseline.loss == pytest.approx(
        mean_poisson_deviance(data["claims"], baseline_counts)
    )
    assert scores.rows == 4000
    assert "poisson=side" in str(scores)


@pytest.mark.parametrize("values", [[0, 1], [0, 1, 2], [0, 1, 7]])
def test_evaluate_cross_validates_any_form_of_learner(values):
    data = generate_claims(2, 1000)
    data["claims"] = np.take(values, data["claims"], mode="clip")
    options = {"criterion": "poisson=side"}
    results = [
        tc.evaluate(tc.fit, data, "claims", **options),
        tc.evaluate(partial(tc.fit, **options), data, "claims", features=["age"]),
        tc.evaluate(lambda rows, target: tc.fit(rows, target, **options), data, "claims"),
    ]
    for scores in results:
        assert scores.loss < 0.95 * scores.baseline.loss
        assert scores.loss == pytest.approx(results[0].loss, rel=0.03)


def test_evaluate_still_raises_for_ambiguous_task_without_objective():
    with pytest.raises(tc.TreecraftError, match="Cannot infer the task"):
        tc.evaluate(tc.grow, {"x": range(30)}, [0, 1, 7] * 10)


def test_evaluate_matches_outputs_by_name():
    data = {"x": range(20), "u": np.arange(20) % 7 / 2, "v": np.arange(20) ** 2 / 3}
    model = tc.grow(data, ["u", "v"])
    assert tc.evaluate(model, data).rmse == pytest.approx(0, abs=1e-9)
    assert tc.evaluate(model, data, ["v", "u"]) == tc.evaluate(model, data)
    assert tc.evaluate(tc.grow, data, ["u", "v"]).rows == 20
    with pytest.raises(tc.TreecraftError, match="2 target columns, but `target` has 1"):
        tc.evaluate(model, data, "u")


def test_recount_gives_parent_estimate_to_node_without_one():
    data = generate_claims(0)
    model = tc.fit(data, "claims", criterion="poisson=side", max_leaves=2)
    recounted = tc.recount(model, data | {"claims": data["claims"] * (data["age"] < 25)})
    assert recounted.tree.children[1].value.estimate == recounted.tree.value.estimate


@pytest.mark.parametrize("criterion", ["poisson=side", RATE])
def test_unpickled_model_needs_objective_only_for_losses(criterion):
    data = generate_claims(0, 500)
    model = tc.fit(data, "claims", criterion=criterion)
    restored = pickle.loads(pickle.dumps(model))
    assert restored == model
    assert tc.prune(tc.prune_where("min_gain=9"), restored) == tc.collapse((), model)
    options = {"criterion": RATE} if criterion is RATE else {}
    for function in (
        partial(tc.evaluate, data=data),
        partial(tc.recount, data=data),
        partial(tc.force_split, (), "noise", data=data),
        lambda tree, **options: tc.reduced_error(data, **options)(tree),
    ):
        assert function(restored, **options) == function(model)
        with pytest.raises(tc.TreecraftError, match="does not give the estimate and loss"):
            function(restored, criterion=SQUARED_ERROR)
        if options:
            with pytest.raises(tc.TreecraftError, match=r"objective 'rate'.*pass the objective"):
                function(restored)
