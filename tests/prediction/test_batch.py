"""Batch and single-row prediction match the recursive definition."""

import gc
import weakref
from datetime import datetime
from zoneinfo import ZoneInfo

import attrs
import numpy as np
import pandas as pd
import pytest

import treecraft as tc
from tests.export.model_builders import assign_missing_branches
from tests.learn.naive import generate_random_table
from treecraft.model.splits import Gap, Multiway, Threshold
from treecraft.model.values import Decision, Tally
from treecraft.prediction.batch import compute_row_assignments
from treecraft.prediction.routing_arrays import get_routing_arrays
from treecraft.prediction.single_row import trace_row

REPEATED_HOUR = datetime(2020, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))


def estimate_recursively(tree, row):
    """Return a row's class probabilities, or its regression estimate."""
    node = tree.value
    estimate = np.array(node.counts) / node.weight if hasattr(node, "counts") else [node.mean]
    if not tree.children:
        return estimate
    if (value := row[node.column]) is not None:
        if isinstance(node.split, Threshold):
            return estimate_recursively(tree.children[value > node.threshold], row)
        for group, child in zip(node.groups, tree.children, strict=True):
            if value in group:
                return estimate_recursively(child, row)
        if isinstance(node.split, Multiway) and node.split.missing is None:
            return estimate
    if node.split.missing is not None:
        return estimate_recursively(tree.children[node.split.missing], row)
    estimates = [estimate_recursively(child, row) for child in tree.children]
    return np.average(estimates, axis=0, weights=[child.value.weight for child in tree.children])


def generate_test_rows(table, seed):
    """Return rows that mix the table's values, missing values and unseen categories."""
    rng, choices = np.random.default_rng(seed), {}
    for name, values in table.items():
        is_text = any(isinstance(value, str) for value in values)
        choices[name] = [*values, None, *["?!"] * 3 * is_text]
    return [
        {name: values[rng.integers(len(values))] for name, values in choices.items()}
        for _ in range(40)
    ]


def build_stump(split):
    model = tc.grow({"x": [1.0, 2.0, 2.0]}, ["a", "b", "b"])
    return attrs.evolve(model, tree=tc.Node(Decision(split, Tally((1, 2))), model.tree.children))


@pytest.mark.parametrize("class_count", [0, 2, 4])
def test_every_predictor_matches_the_recursive_definition(class_count):
    for seed in range(30):
        table, target, weights = generate_random_table(seed, classes=class_count)
        task = "classification" if class_count else "regression"
        model = tc.grow(table, target, weights=weights, multiway=seed % 2 == 0, task=task)
        model = assign_missing_branches(model, seed, fraction=seed % 3 / 2)
        rows = generate_test_rows(table, seed)
        estimates = np.array([estimate_recursively(model.tree, row) for row in rows])
        expected = estimates[:, 0]
        if class_count:
            assert tc.predict_proba(model, rows) == pytest.approx(estimates)
            is_most_probable = estimates >= estimates.max(axis=1, keepdims=True) - 1e-9
            expected = np.array(model.classes)[is_most_probable.argmax(axis=1)]
        assert tc.predict(model, rows) == pytest.approx(expected)
        assert [tc.predict_row(model, row) for row in rows] == pytest.approx(expected)
        assignments = compute_row_assignments(model.node_table, rows)
        assert np.bincount(assignments.rows, assignments.fractions) == pytest.approx(1)
        for row in rows:
            fractions = [fraction for _, fraction in trace_row(model.node_table, row)]
            assert sum(fractions) == pytest.approx(1)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_predict_proba_is_the_same_for_any_memory_layout_or_thread_count(dtype):
    rng = np.random.default_rng(0)
    matrix = rng.normal(size=(70_000, 6)).astype(dtype)
    model = tc.grow(matrix[:2000], np.digitize(matrix[:2000, 1:].sum(axis=1), [-1, 1]))
    matrix[rng.random(matrix.shape) < 0.2] = np.nan
    probabilities = tc.predict_proba(model, matrix, threads=1)
    columns = {f"x{index}": matrix[:, index] for index in range(6)}
    for data in (matrix, np.asfortranarray(matrix), columns):
        assert (tc.predict_proba(model, data, threads=3) == probabilities).all()
    for row_index in range(0, len(matrix), 700):
        values = [None if np.isnan(value) else float(value) for value in matrix[row_index]]
        row = dict(zip(columns, values, strict=True))
        assert probabilities[row_index] == pytest.approx(estimate_recursively(model.tree, row))


def test_predict_proba_returns_the_root_proportions_when_all_values_are_missing():
    rng = np.random.default_rng(0)
    model = tc.grow(rng.normal(size=(600, 2)), rng.integers(3, size=600))
    probabilities = tc.predict_proba(model, np.full((300, 2), np.nan))
    assert probabilities == pytest.approx(np.tile(model.tree.value.counts, (300, 1)) / 600)


def test_predict_compares_a_float32_value_as_float64():
    model = tc.grow({"x": [0.1, 0.2]}, ["a", "b"])
    just_above_threshold = np.float32(0.15)
    assert tc.predict(model, np.array([[just_above_threshold]]))[0] == "b"
    assert tc.predict_row(model, {"x": just_above_threshold}) == "b"


def test_predict_compares_a_float32_threshold_as_float64():
    model, x = build_stump(Threshold("x", np.float32(0.3))), 0.30000002
    assert tc.predict_row(model, {"x": x}) == tc.predict(model, {"x": [x]})[0] == "b"


def test_predict_compares_floats_exactly_with_a_large_integer_threshold():
    model = tc.grow({"x": [2**60 - 2, 2**60]}, ["a", "b"])
    assert list(tc.predict(model, {"x": [0.5, 2.0**60, np.nan]})) == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("split", "expected"), [(Gap("x"), "aab"), (Threshold("x", 1.5, missing=0), "aba")]
)
def test_predict_sends_a_missing_value_down_its_assigned_branch(split, expected):
    model, values = build_stump(split), [1.0, np.inf, None]
    assert list(tc.predict(model, {"x": values})) == list(expected)
    assert [tc.predict_row(model, {"x": x}) for x in values] == list(expected)


def test_predict_ignores_the_split_in_a_leaf():
    model = tc.grow({"x": [1, 2, 3]}, list("abb"))
    collapsed = attrs.evolve(model, tree=tc.Leaf(model.tree.value))
    assert list(tc.predict(collapsed, {"z": [1]})) == ["b"]


@pytest.mark.parametrize(
    ("training_values", "values"),
    [
        ([pd.Interval(0, 1), pd.Interval(1, 2)], [pd.Interval(0.0, 1.0), pd.Interval(1.0, 2.0)]),
        ([REPEATED_HOUR, REPEATED_HOUR.replace(fold=1)],) * 2,
    ],
)
def test_predict_compares_intervals_and_instants_by_value(training_values, values):
    model = tc.grow({"x": training_values}, ["a", "b"])
    assert list(tc.predict(model, {"x": values})) == ["a", "b"]
    assert [tc.predict_row(model, {"x": x}) for x in values] == ["a", "b"]


def test_predict_distinguishes_a_repeated_hour_after_several_kinds_of_missing_value():
    instants = [REPEATED_HOUR, REPEATED_HOUR.replace(fold=1)]
    model = tc.grow({"x": instants}, ["a", "b"])
    assert list(tc.predict(model, {"x": [None, np.nan, *instants]})[2:]) == ["a", "b"]


@pytest.mark.parametrize(
    ("row", "message"), [({"Age": 1}, "Did you mean 'Age'"), ({"age": "old"}, "'age' should hold")]
)
def test_predict_row_raises_for_an_invalid_row(row, message):
    with pytest.raises(tc.TreecraftError, match=message):
        tc.predict_row(tc.grow({"age": [1, 2, 3]}, list("abb")), row)


def test_predict_raises_when_its_arguments_are_swapped():
    with pytest.raises(tc.TreecraftError, match="model comes before the data"):
        tc.predict({"age": [1]}, tc.grow({"age": [1, 2, 3]}, list("abb")))


def test_predict_proba_raises_for_a_regression_model():
    with pytest.raises(tc.TreecraftError, match="no class probabilities"):
        tc.predict_proba(tc.grow({"x": [1, 2]}, [0.5, 1.5]), {"x": [1]})


def test_predict_warns_when_all_categories_are_unseen():
    model = tc.grow({"sex": ["female", "male"]}, ["a", "b"])
    with pytest.warns(tc.TreecraftWarning, match="none of the values in column 'sex'"):
        tc.predict(model, {"sex": ["F", "M"] * 10})


@pytest.mark.filterwarnings("error")
def test_predict_does_not_warn_for_a_training_category_that_no_split_lists():
    model = tc.grow({"x": [1, 1, 1, 2, 2], "c": list("ppqpr"), "y": list("aabcc")}, "y")
    assert list(tc.predict(model, {"x": [2] * 20, "c": ["r"] * 20})) == ["c"] * 20


def test_get_routing_arrays_caches_for_the_lifetime_of_the_model():
    model = tc.grow({"x": [1, 2, 3]}, list("abb"))
    reference = weakref.ref(get_routing_arrays(model.node_table))
    assert get_routing_arrays(model.node_table) is reference()
    del model
    gc.collect()
    assert reference() is None
