"""Every predictor agrees on random models that use the optional fields of a model or its nodes."""

import random
from itertools import count, product

import numpy as np
import pytest
from attrs import evolve

from tests.export.code.test_python import load_generated_module
from tests.export.code.test_sql import UNSUPPORTED_KINDS
from tests.export.model_builders import (
    SPECIAL_STRINGS,
    assign_missing_branches,
    assign_stored_estimates,
    convert_to_vector_model,
    generate_test_case,
)
from treecraft import explain, predict, predict_proba, predict_row, rules, segments, to_sql
from treecraft.model.serialization import deserialize_model, serialize_model


def add_costs(model, rng):
    if not model.classes:
        return None
    pairs, scale = list(product(model.classes, repeat=2)), rng.choice([1, 1, 1e-3, 1e3])
    pairs = rng.sample(pairs, rng.randint(1, len(pairs)))
    costs = tuple((*pair, scale * rng.choice([0.0, 0.5, 2.0, 3.0, 10.0])) for pair in pairs)
    return evolve(model, costs=costs)


def add_monotonic(model, rng):
    columns = [feature.name for feature in model.features if not feature.categorical]
    if len(model.classes) > 2 or not columns:
        return None
    model = evolve(model, monotonic=tuple((column, rng.choice([1, -1])) for column in columns))
    return add_costs(model, rng) if model.classes and rng.random() < 0.5 else model


def add_objective(model, rng):
    if model.classes:
        return None
    output_names = rng.sample(SPECIAL_STRINGS, rng.choice([0, 1, 2, 3]))
    model = convert_to_vector_model(model, output_names, model.smoothing)
    return (len(output_names) < 2 and add_monotonic(model, rng)) or model


def add_stored_estimates(model, rng):
    model = assign_stored_estimates(model, rng.random(), fraction=rng.choice([0.5, 1.0]))
    class_weights = tuple(rng.choice([1.0, 3.0]) for _ in model.classes)
    model = evolve(model, class_weights=class_weights, preserves_mean=rng.random() < 0.5)
    return (rng.random() < 0.5 and rng.choice([add_costs, add_monotonic])(model, rng)) or model


def generate_case(extend_model, seed, excluded_kinds=()):
    """Return the first case of `generate_test_case` to which `extend_model` applies, extended."""
    for case_seed in count(101 * seed):
        model, column_kinds, rows = generate_test_case(case_seed, excluded_kinds)
        model = assign_missing_branches(model, seed, fraction=[0.0, 0.0, 0.5, 1.0][seed % 4])
        if model := extend_model(model, random.Random(seed)):
            return model, column_kinds, rows


def assert_predictions_equal(actual, expected):
    if expected.dtype == float:
        np.testing.assert_allclose(np.array(actual), expected, atol=1e-10, strict=True)
    else:
        assert actual == expected.tolist()


for_each_extension = pytest.mark.parametrize(
    "extend_model", [add_costs, add_monotonic, add_objective, add_stored_estimates]
)


@for_each_extension
@pytest.mark.parametrize("seed", range(30))
def test_predict_matches_predict_row_explain_rules_and_python(extend_model, seed):
    model, _, rows = generate_case(extend_model, seed)
    expected, module = predict(model, rows), load_generated_module(model)
    predictions = [predict_row(model, row) for row in rows]
    assert_predictions_equal(predictions, expected)
    assert_predictions_equal([explain(model, row).prediction for row in rows], expected)
    exported_predictions = list(map(module["predict"], rows))
    assert_predictions_equal(exported_predictions, expected)
    assert list(map(type, exported_predictions)) == list(map(type, predictions))
    model_rules = rules(model)
    for rule_index, prediction in zip(segments(model, rows), predictions, strict=True):
        assert rule_index < 0 or model_rules[rule_index].prediction == prediction
    if model.classes:
        probabilities = [list(module["predict_proba"](row).values()) for row in rows]
        assert_predictions_equal(probabilities, predict_proba(model, rows))


@for_each_extension
@pytest.mark.parametrize("seed", range(12))
def test_to_sql_matches_predict_for_extended_model(engine, extend_model, seed):
    excluded_kinds = UNSUPPORTED_KINDS.get(engine.dialect, ())
    model, column_kinds, rows = generate_case(extend_model, seed, excluded_kinds)
    engine.load_rows(column_kinds, rows)
    for index, expected in enumerate(predict(model, rows).reshape(len(rows), -1).T):
        expression = to_sql(model, engine.dialect, output=None if model.classes else index)
        assert_predictions_equal(engine.evaluate_expression(expression), expected)


@pytest.mark.parametrize("seed", range(30))
def test_predict_returns_class_of_least_expected_cost(seed):
    model, _, rows = generate_case(add_costs, seed)
    costs = 1 - np.eye(len(model.classes))
    for true_class, predicted_class, cost in model.costs:
        costs[model.classes.index(true_class), model.classes.index(predicted_class)] = cost
    expected_costs = predict_proba(evolve(model, costs=()), rows) @ costs
    is_minimum = expected_costs <= expected_costs.min(axis=1, keepdims=True) + 1e-12 * costs.max()
    expected = [model.classes[index] for index in is_minimum.argmax(axis=1)]
    assert predict(model, rows).tolist() == expected


@for_each_extension
@pytest.mark.parametrize("seed", range(10))
def test_deserialize_model_returns_equal_extended_model(extend_model, seed):
    model, _, _ = generate_case(extend_model, seed)
    assert deserialize_model(serialize_model(model), "model.json") == model
