"""`monotonic` holds for every pair of rows, whatever is done to the model."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

import treecraft as tc
from tests.learn.helpers import TASKS, compute_mean_loss, count_leaves
from treecraft.learn.cross_validation import compute_validation_losses
from treecraft.prediction.aggregation import encode_validation_set

GRADES = ["low", "fair", "good", "excellent"]
MONOTONIC = {"x": 1, "day": -1, "grade": 1, "flag": -1}
INCREASING_VALUES = {
    "x": np.linspace(-2.5, 2.5, 41),
    "day": pd.date_range("2024-01-01", periods=12),
    "grade": GRADES,
    "flag": [False, True],
}


def generate_table(seed, task, row_count=300, trend=1, cities="pqr"):
    """Return rows with missing values, whose target follows `MONOTONIC` only on average."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, row_count))
    day, grade, flag, city = (
        rng.integers(size, size=row_count) for size in (12, 4, 2, len(cities))
    )
    signal = trend * (x - day / 6 + grade / 2 - flag) + 1 + 2 * np.sin(3 * x + city) + z * grade
    signal += rng.normal(size=row_count) + 2 * flag * (z > 0)
    table = pd.DataFrame(
        {
            "x": x,
            "day": INCREASING_VALUES["day"][day],
            "grade": pd.Categorical.from_codes(grade, GRADES, ordered=True),
            "flag": pd.array(flag, "boolean"),
            "z": z,
            "city": np.array(list(cities))[city],
        }
    )
    table = table.mask(rng.random(table.shape) < 0.1)
    return table.assign(y=signal if task == "regression" else signal > 1)


def compute_max_violation(model):
    """Return the largest move against a constraint, between rows that differ only in its column."""
    rows, violations = generate_table(99, "regression", 40, cities="pqrs"), []
    for column, values in INCREASING_VALUES.items():
        grid = rows.loc[rows.index.repeat(len(values))].assign(**{column: list(values) * len(rows)})
        estimates = (
            tc.predict_proba(model, grid)[:, 1] if model.classes else tc.predict(model, grid)
        )
        violations.append(-(MONOTONIC[column] * np.diff(estimates.reshape(len(rows), -1))).min())
    return max(violations)


def generate_derived_models(model, data, contrary_data):
    yield model
    yield evolve(model, smoothing=7.0, preserves_mean=not model.classes)
    pruners = [tc.cost_complexity(0.005), tc.max_leaves(6), "chi_square", "merge_alike"]
    pruners += [tc.reduced_error(contrary_data)] + ["pessimistic"] * bool(model.classes)
    yield from (tc.prune(pruner, model) for pruner in pruners)
    yield tc.recount(model, contrary_data)
    yield tc.recount(model, contrary_data[:10])  # Most nodes are empty.
    path = (0,) if model.tree.children else ()
    yield tc.collapse(path, model)
    yield tc.force_split(path, "x", model, contrary_data, threshold=-0.5)
    for column in [*MONOTONIC, "city"]:
        for table in data, data.astype({"grade": object}), contrary_data:
            with suppress(tc.TreecraftError):  # The node may have no valid split.
                yield tc.force_split(path, column, model, table)


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
@pytest.mark.parametrize("missing_strategy", ["learned", "fractional"])
@pytest.mark.parametrize("learner", [tc.grow, tc.fit])
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("seed", range(2))
def test_predict_is_monotone_after_each_pruner_and_edit(seed, task, learner, missing_strategy):
    data, contrary_data = generate_table(seed, task), generate_table(seed + 50, task, trend=-2)
    options = {"missing_strategy": missing_strategy, "multiway": seed % 2 == 0}
    assert compute_max_violation(tc.grow(data, "y", **options)) > 0.1
    model = learner(data, "y", monotonic=MONOTONIC, **options)
    for derived_model in generate_derived_models(model, data, contrary_data):
        assert dict(derived_model.monotonic) == MONOTONIC
        assert compute_max_violation(derived_model) < 1e-12


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_fit_is_monotone_with_class_weight_and_costs():
    options = {"monotonic": MONOTONIC, "class_weight": {True: 3}, "costs": {(False, True): 2}}
    model = tc.fit(generate_table(0, "classification", 1000), "y", **options)
    assert count_leaves(model) > 3
    assert compute_max_violation(model) < 1e-12


@pytest.mark.parametrize("task", TASKS)
def test_compute_validation_losses_matches_the_clipped_predictions(task):
    model = tc.grow(generate_table(0, task), "y", monotonic=MONOTONIC)
    data = generate_table(1, task, 80)
    alphas, smoothings = np.array([0, 0.003, 0.03, 9]), np.array([1.0, 8.0])
    expected = [
        [80 * compute_mean_loss(evolve(pruned, smoothing=value), data) for value in smoothings]
        for pruned in (tc.cost_complexity(alpha)(model) for alpha in alphas)
    ]
    table, validation_set = model.node_table, encode_validation_set(model.node_table, data)
    compute_losses = partial(compute_validation_losses, alphas=alphas, smoothings=smoothings)
    np.testing.assert_allclose(compute_losses(table, validation_set), expected)
    assert not np.allclose(compute_losses(evolve(table, monotonic=()), validation_set), expected)


@pytest.mark.parametrize("max_leaves", [None, 12])
@pytest.mark.parametrize("task", TASKS)
def test_fit_keeps_no_split_whose_leaves_are_clipped_to_one_value(task, max_leaves):
    model = tc.fit(generate_table(3, task, 3000), "y", monotonic=MONOTONIC, max_leaves=max_leaves)
    table = model.node_table
    assert table.estimate_columns[-1] != table.unclipped_estimate_columns[-1]
    for children in filter(None, table.children):
        if not any(table.child_counts[child] for child in children):
            assert len({table.estimates[child] for child in children}) > 1


def test_force_split_selects_the_best_threshold_that_satisfies_the_constraint():
    data = {"x": [1, 2, 3, 4], "y": [0.5, 9.5, 9.5, 7.5]}
    model = tc.grow(data, "y", monotonic={"x": -1})
    with pytest.raises(tc.TreecraftError, match="satisfies its monotonic constraint"):
        tc.force_split((), "x", model, data)
    data["y"] = [0.5, 9.5, 9.5, 5.5]
    assert tc.force_split((), "x", model, data).tree.value.threshold == 3


def test_force_split_needs_the_order_of_constrained_categories():
    grades = pd.Categorical(GRADES, GRADES, ordered=True)
    ordered = pd.DataFrame({"grade": grades, "y": [0.5, 0.5, 4.5, 4.5]})
    model, strings = tc.grow(ordered, "y", monotonic={"grade": 1}), ordered.astype({"grade": str})
    assert tc.force_split((), "grade", model, strings).tree == model.tree
    assert tc.force_split((), "grade", tc.collapse((), model), ordered).tree == model.tree
    with pytest.raises(tc.TreecraftError, match="order of its categories"):
        tc.force_split((), "grade", tc.collapse((), model), strings)
