"""Reading the predictions that the released code made, and comparing a model's with them."""

import json
from pathlib import Path

import pytest

import treecraft
from treecraft.model.json_scalars import decode_scalar

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures"
TOLERANCE = 1e-11


def read_cases(fixture_name):
    """Return a dict for each row, with its `prediction` and any `row` and `probabilities`."""
    path = FIXTURE_DIRECTORY / f"{fixture_name}.expected.jsonl"
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def build_columns(model, cases):
    """Return the rows of `cases` as a dict of columns. An absent key is a missing value."""
    rows = [case["row"] for case in cases]
    return {
        feature.name: [
            decode_scalar(feature, row[feature.name]) if feature.name in row else None
            for row in rows
        ]
        for feature in model.features
    }


def assert_classification_matches(labels, probabilities, cases):
    assert labels.tolist() == [case["prediction"] for case in cases]
    for row_probabilities, case in zip(probabilities, cases, strict=True):
        assert row_probabilities == pytest.approx(case["probabilities"], abs=TOLERANCE)


def assert_regression_matches(predictions, cases):
    assert predictions == pytest.approx([case["prediction"] for case in cases], abs=TOLERANCE)


def assert_model_matches(model, data, cases):
    predictions = treecraft.predict(model, data)
    if model.classes:
        assert_classification_matches(predictions, treecraft.predict_proba(model, data), cases)
    else:
        assert_regression_matches(predictions, cases)
