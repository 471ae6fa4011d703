import ast
import csv
import math
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.export.model_builders import (
    assign_missing_branches,
    build_balanced_model,
    build_chain_model,
    build_leaf,
    build_model,
    build_stump_model,
    generate_test_case,
)
from treecraft import grow, predict, predict_proba, predict_row, read_table, to_python
from treecraft.export.code import python_runtime
from treecraft.export.code.source_bundling import bundle_source

PENGUINS_PATH = Path(__file__).parents[3] / "examples" / "penguins.csv"
NOON = datetime(2024, 2, 29, 12)


def load_generated_module(model):
    """Execute the output of `to_python`, and return its global namespace."""
    exec(to_python(model), namespace := {})
    return namespace


@pytest.mark.parametrize("missing_branch_fraction", [0.0, 0.5, 1.0])
@pytest.mark.parametrize("seed", range(70))
def test_to_python_matches_predict_for_random_model(seed, missing_branch_fraction):
    model, _, rows = generate_test_case(seed)
    model = assign_missing_branches(model, seed, missing_branch_fraction)
    module, expected = load_generated_module(model), predict(model, rows).tolist()
    predictions = list(map(module["predict"], rows))
    assert predictions == (expected if model.classes else pytest.approx(expected, abs=1e-11))
    if model.classes:
        probabilities = [
            [module["predict_proba"](row)[label] for label in model.classes] for row in rows
        ]
        np.testing.assert_allclose(probabilities, predict_proba(model, rows), atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_to_python_omits_averaging_when_every_split_has_missing_branch(seed):
    module = load_generated_module(assign_missing_branches(generate_test_case(seed)[0], seed))
    assert module.keys().isdisjoint({"NODES", "_compute_estimate", "_predict_by_averaging"})


def test_to_python_output_runs_without_site_packages(tmp_path):
    source = to_python(build_stump_model("date", date(2024, 1, 1)))
    (tmp_path / "tree.py").write_text(source, "utf-8")
    script = "import tree; print(tree.predict({'x': '2024-01-02'}))"
    command = [sys.executable, "-S", "-c", script]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert process.stdout.split() == [b"high"]


def test_to_python_matches_predict_beyond_recursion_limit():
    model, rows = build_chain_model(5000), [{"x": 4999.0}, {"x": 17.0}, {"x": None}]
    predictions = list(map(load_generated_module(model)["predict"], rows))
    assert predictions == predict(model, rows).tolist()


def test_to_python_requires_no_columns_for_single_leaf():
    assert load_generated_module(build_model(build_leaf(1, 3)))["predict"]({}) == "yes"


def test_to_python_length_is_linear_in_leaf_count():
    small_source = to_python(build_balanced_model(256))
    large_source = to_python(build_balanced_model(1024))
    assert len(large_source) < 4.4 * len(small_source)


def test_to_python_omits_parsers_for_plain_columns():
    module = load_generated_module(build_stump_model("number", 0.5))
    assert module.keys().isdisjoint({"parse_number", "parse_datetime", "create_category_matcher"})


def test_to_python_defines_each_name_once_when_every_helper_is_needed():
    bundle = bundle_source(python_runtime.__name__, vars(python_runtime))
    names = [
        statement.name if hasattr(statement, "name") else ast.unparse(statement).split()[0]
        for statement in ast.parse("\n".join(bundle.definitions)).body
    ]
    assert "parse_datetime" in names
    assert len(set(names)) == len(names)
    assert {line.split()[1].partition(".")[0] for line in bundle.imports} <= sys.stdlib_module_names


def test_generated_predict_accepts_csv_reader_rows():
    table = read_table(PENGUINS_PATH)
    model = grow(table, "species", drop=["sex"])
    rows = csv.DictReader(PENGUINS_PATH.read_text("utf-8").splitlines())
    predictions = list(map(load_generated_module(model)["predict"], rows))
    assert predictions == predict(model, table).tolist()


@pytest.mark.parametrize(
    ("kind", "threshold", "low_value", "high_value"),
    [
        ("number", 0.1, np.float64(0.1), np.float32(0.1)),
        ("integer", 2**53, np.int64(2**53), np.int64(2**53 + 1)),
        ("integer", 2**53, str(2**53), str(2**53 + 1)),
        ("integer", 0, np.False_, np.True_),
        ("date", NOON.date(), pd.Timestamp("2024-02-29"), np.datetime64("2024-03-01")),
        ("datetime", NOON, np.datetime64(NOON, "ns"), pd.Timestamp(NOON) + pd.Timedelta(1, "ns")),
        ("datetime", NOON, NOON.date(), "2024-02-29T12:00:01"),
        (
            "instant",
            NOON.replace(tzinfo=UTC),
            pd.Timestamp("2024-02-29 14:00+02:00"),
            "2024-02-29T11:01-01:00",
        ),
        ("duration", timedelta(1), pd.Timedelta(days=1), np.timedelta64(25, "h")),
    ],
)
def test_generated_predict_matches_predict_row_for_numpy_pandas_and_string_values(
    kind, threshold, low_value, high_value
):
    model, rows = build_stump_model(kind, threshold), [{"x": low_value}, {"x": high_value}]
    assert list(map(load_generated_module(model)["predict"], rows)) == ["low", "high"]
    assert [predict_row(model, row) for row in rows] == ["low", "high"]


@pytest.mark.parametrize(
    "missing_value", [None, math.nan, np.float32("nan"), pd.NA, pd.NaT, "", "NA"]
)
def test_generated_predict_proba_averages_branches_for_missing_value(missing_value):
    module = load_generated_module(build_stump_model("number", 0.5))
    probabilities = module["predict_proba"]({"x": missing_value})
    assert probabilities == pytest.approx({"high": 1 / 3, "low": 2 / 3})


@pytest.mark.parametrize(
    ("kind", "threshold", "invalid_value"),
    [("number", 0.5, "tall"), ("date", NOON.date(), NOON), ("datetime", NOON, "2024-01-01T00:00Z")],
)
def test_generated_predict_raises_with_column_name_for_invalid_value(
    kind, threshold, invalid_value
):
    module = load_generated_module(build_stump_model(kind, threshold))
    with pytest.raises(ValueError, match="Column 'x' cannot be read"):
        module["predict"]({"x": invalid_value})


def test_generated_predict_raises_key_error_when_column_is_absent():
    module = load_generated_module(build_stump_model("number", 0.5))
    with pytest.raises(KeyError, match="x"):
        module["predict"]({"X": 1})


def test_generated_predict_maps_booleans_to_true_and_false_categories():
    model = grow({"x": ["TRUE", "FALSE", "FALSE"]}, list("abb"))
    rows = [{"x": value} for value in (True, np.True_, False, "TRUE", None)]
    assert list(map(load_generated_module(model)["predict"], rows)) == list("aabab")
    assert [predict_row(model, row) for row in rows] == list("aabab")
