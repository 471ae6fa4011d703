"""One model gives one answer for the same cells, through every interface."""

import csv
import io
import math
import random
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treecraft as tc
from tests.export.code.test_python import load_generated_module
from tests.export.model_builders import (
    assign_missing_branches,
    build_chain_model,
    build_leaf,
    build_model,
    build_node,
    build_stump_model,
)
from treecraft.model.splits import Gap, Multiway
from treecraft.table.kinds import Feature, Reading

USER_MARKERS = [-999, "unknown", "1900-01-01"]
DEFAULT_MARKERS = ["", "?", "NA", "n/a", " ? ", "#N/A"]
# For each column, the spellings of each value. The last item is for a missing value.
PLAIN_CELLS = {
    "size": [["1.5", " 1.50"], ["7", "7.0"], ["-3"], ["-999", "-999.0", "unknown", ".", "Null"]],
    "count": [["0"], ["1", "1.0"], ["12"], ["-999", "-999.00"]],
    "flag": [["0"], ["1"], ["-999"]],
    "answer": [["Yes", "Yes", "YES", " yes", "yes."], ["No", "no "], ["Maybe"], ["unknown"]],
    "city": [["New York", "NEW  YORK"], ["Zürich", "ZÜRICH"], ["Na", "na"], ["-999"]],
    "genotype": [["AA", " AA"], ["Aa"], ["aa"], []],
    "member": [["True", "TRUE"], ["False", "false"], []],
    "day": [["2024-01-02"], ["2024-03-05"], ["2023-12-31"], ["1900-01-01", "unknown", "--"]],
}
FORMATTED_CELLS = {
    "rate": [["12%", "12.0 %"], ["50%"], ["7.5%"], ["-999"]],
    "price": [["$1,200", "$1200"], ["$15.50"], ["($7)"], ["-999"]],
    "weight": [["1.250,50"], ["3,5"], ["1.250", "1250"], ["-999", "-999,0"]],
    "birth": [["13.01.55"], ["02.03.67", "2 Mar 1967"], ["03.02.67"], ["01.01.1900"]],
}
SQL_NUMBER_COLUMNS = ("size", "count", "flag")


def generate_model_and_file(seed, cells_by_column, directory):
    """Return a saved and reloaded model of random cells, and the path of its training file."""
    rng, path = random.Random(seed), directory / "cells.csv"
    columns = {
        name: [
            rng.choice(group + DEFAULT_MARKERS if group is groups[-1] else group)
            for group in rng.choices(groups, k=120)
        ]
        for name, groups in cells_by_column.items()
    }
    pd.DataFrame(columns | {"y": rng.choices("ab", k=120)}).to_csv(path, index=False)
    table = tc.read_table(path, missing=USER_MARKERS)
    model = tc.grow(table, "y", multiway=seed % 2 == 0, stop="max_depth=5")
    tc.save(directory / "model.json", assign_missing_branches(model, seed, seed % 3 / 2))
    return tc.load(directory / "model.json"), path


def read_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8"))))


def assert_interfaces_predict(model, rows, expected):
    """Assert that each interface other than files and SQL gives the `expected` labels."""
    predict_generated = load_generated_module(model)["predict"]
    assert tc.predict(model, rows).tolist() == expected
    assert [tc.predict_row(model, row) for row in rows] == expected
    assert [tc.explain(model, row).prediction for row in rows] == expected
    assert list(map(predict_generated, rows)) == expected


def evaluate_on_literals(engine, model, sql_type, literals):
    """Return the prediction for each of `literals`, in a column x of `sql_type`."""
    expression = tc.to_sql(model, engine.dialect)
    query = "SELECT {} FROM (SELECT CAST({} AS {}) AS x) AS t"
    return [engine.run_query(query.format(expression, text, sql_type))[0] for text in literals]


@pytest.mark.parametrize("seed", range(12))
def test_every_interface_matches_file_for_messy_cells(tmp_path, seed):
    model, path = generate_model_and_file(seed, PLAIN_CELLS | FORMATTED_CELLS, tmp_path)
    table, rows = tc.read_table(path), read_rows(path)
    expected = tc.predict_proba(model, table)
    frames = [
        rows,
        pd.read_csv(path),
        pd.read_csv(path, dtype="category", keep_default_na=False),
        pl.read_csv(path, infer_schema_length=None),
        pa.Table.from_pylist(rows),
    ]
    for frame in frames:
        np.testing.assert_allclose(tc.predict_proba(model, frame), expected)
        assert tc.segments(model, frame).tolist() == tc.segments(model, table).tolist()
    predict_generated = load_generated_module(model)["predict_proba"]
    for row_list in rows, pd.read_csv(path).to_dict("records"):
        assert_interfaces_predict(model, row_list, tc.predict(model, table).tolist())
        probabilities = [list(predict_generated(row).values()) for row in row_list]
        np.testing.assert_allclose(probabilities, expected)


@pytest.mark.parametrize("seed", range(12))
def test_to_sql_matches_file_for_messy_cells(engine, tmp_path, seed):
    model, path = generate_model_and_file(seed, PLAIN_CELLS, tmp_path)
    expected = tc.predict_proba(model, tc.read_table(path))[:, 0].tolist()
    expression = tc.to_sql(model, engine.dialect, probability="a")
    column_kinds, rows = dict.fromkeys(PLAIN_CELLS, "text"), read_rows(path)
    engine.load_rows(column_kinds, rows)
    assert engine.evaluate_expression(expression) == pytest.approx(expected)

    for row in rows:
        row |= {name: float(pd.to_numeric(row[name], "coerce")) for name in SQL_NUMBER_COLUMNS}
        row["day"] = date.fromisoformat(row["day"]) if row["day"][:1].isdigit() else None
    typed_kinds = dict.fromkeys(SQL_NUMBER_COLUMNS, "number") | {"day": "date"}
    engine.load_rows(column_kinds | typed_kinds, rows)
    assert engine.evaluate_expression(expression) == pytest.approx(expected)


@pytest.mark.parametrize(
    "categories",
    [
        ["Yes", "YES", "No"],
        ["yes", "yes.", "no"],
        ["a b", "a  b", "c"],
        ["a", " a", "b"],
        ["", " ", "?"],
        [" ?", " Husband", "NA"],
    ],
)
def test_every_interface_keeps_categories_apart_that_training_in_memory_did(engine, categories):
    model, rows = tc.grow({"x": categories}, list("abc")), [{"x": text} for text in categories]
    assert_interfaces_predict(model, rows, list("abc"))
    engine.load_rows({"x": "text"}, rows)
    assert engine.evaluate_expression(tc.to_sql(model, engine.dialect)) == list("abc")


def test_every_interface_keeps_marker_that_was_category_when_no_split_names_it(engine, tmp_path):
    feature = tc.grow({"x": ["NA", "ZA", None]}, list("aab")).features[0]
    tree = build_node(Gap("x"), build_leaf(1, 0), build_leaf(0, 1))
    tc.save(tmp_path / "model.json", build_model(tree, features=(feature,)))
    model, rows = tc.load(tmp_path / "model.json"), [{"x": "NA"}, {"x": "?"}, {"x": ""}]
    assert_interfaces_predict(model, rows, ["no", "yes", "yes"])
    engine.load_rows({"x": "text"}, rows)
    assert engine.evaluate_expression(tc.to_sql(model, engine.dialect)) == ["no", "yes", "yes"]


@pytest.mark.parametrize("training_type", [np.float32, np.float64])
@pytest.mark.parametrize(("dtype", "kind"), [(np.float32, "float32"), (np.float64, "number")])
def test_every_interface_matches_float_category_of_other_precision(
    engine, training_type, dtype, kind
):
    values = [0.1, 0.7, 2.0, 1e-9]
    model = tc.grow({"x": np.array(values, training_type)}, list("abcd"), categorical=["x"])
    assert tc.predict(model, np.array(values, dtype)[:, None]).tolist() == list("abcd")
    assert_interfaces_predict(model, [{"x": dtype(value)} for value in values], list("abcd"))
    engine.load_rows({"x": kind}, [{"x": float(dtype(value))} for value in values])
    assert engine.evaluate_expression(tc.to_sql(model, engine.dialect)) == list("abcd")


@pytest.mark.parametrize(("dtype", "kind"), [(np.float32, "float32"), (np.float64, "number")])
def test_every_interface_applies_float_marker_in_either_precision(engine, dtype, kind):
    tree = build_node(Gap("x"), build_leaf(1, 0), build_leaf(0, 1))
    model = build_model(tree, features=(Feature("x", "number", reading=Reading(("-99.9",))),))
    values = np.array([-99.8, -99.9], dtype)
    assert tc.predict(model, values[:, None]).tolist() == ["no", "yes"]
    assert_interfaces_predict(model, [{"x": value} for value in values], ["no", "yes"])
    engine.load_rows({"x": kind}, [{"x": value} for value in values.tolist()])
    assert engine.evaluate_expression(tc.to_sql(model, engine.dialect)) == ["no", "yes"]


@pytest.mark.parametrize("categorical", [(), ["x"]])
@pytest.mark.parametrize("training_values", [[0, 1], [0.0, 1.0], [False, True], ["False", "True"]])
def test_every_interface_accepts_booleans_and_zero_one_for_each_other(
    engine, training_values, categorical
):
    model = tc.grow({"x": [*training_values, None]}, list("abc"), categorical=categorical)
    expected = tc.predict(model, {"x": [*training_values, None]}).tolist()
    assert expected[0] != expected[1]
    for values in [False, True, None], [0, 1, None], [0.0, 1.0, math.nan]:
        assert_interfaces_predict(model, [{"x": value} for value in values], expected)
    for sql_type in "BOOLEAN", "INTEGER", "REAL", "DECIMAL(5, 3)":
        assert evaluate_on_literals(engine, model, sql_type, ["0", "1", "NULL"]) == expected


@pytest.mark.parametrize(
    ("threshold", "texts"),
    [
        (0.3, ["0.3", "0.300000000000000001", "0.3000000000000001"]),
        (5.0, ["5", "5.000000000000000001", "5.000000000000001"]),
        (0.5, ["0.5", "0.500000000000000001", "0.500000000000001"]),
    ],
)
def test_to_sql_compares_decimal_column_as_float64(engine, threshold, texts):
    model, expected = build_stump_model("number", threshold), ["low", "low", "high"]
    assert [tc.predict_row(model, {"x": Decimal(text)}) for text in texts] == expected
    literals = [f"'{text}'" for text in texts]
    assert evaluate_on_literals(engine, model, "DECIMAL(38, 18)", literals) == expected


@pytest.mark.parametrize("categories", [("Na", "é"), ("False", "True")])
def test_to_sql_output_runs_at_max_depth_with_text_conditions(sqlite_engine, categories):
    tree = build_node(Multiway("c", categories), build_leaf(1, 0), build_leaf(0, 1))
    chain = build_chain_model(57)
    model = build_model(tc.replace([1] * 57, tree, chain.tree))
    rows = [{"x": None, "c": "NA"}, {"x": 99.0, "c": categories[1]}]
    sqlite_engine.load_rows({"x": "number", "c": "text"}, rows)
    query = f"WITH s AS (SELECT {tc.to_sql(model, 'sqlite')} AS y FROM t) SELECT y FROM s"
    assert sqlite_engine.run_query(query) == tc.predict(model, rows).tolist()


@pytest.mark.parametrize("categories", [["f", "t"], ["No", "Yes"], ["N", "Y"], ["0", "1"]])
def test_every_interface_accepts_booleans_for_text_that_spells_them(engine, categories):
    model = tc.grow({"x": categories}, list("ab"))
    assert_interfaces_predict(model, [{"x": False}, {"x": True}], list("ab"))
    literals = ["'false'", "'true'"]
    sql_type = "TEXT" if engine.dialect == "sqlite" else "BOOLEAN"
    assert evaluate_on_literals(engine, model, sql_type, literals) == list("ab")


def test_every_interface_accepts_numbers_for_text_that_spells_them(duckdb_engine):
    model = tc.grow({"x": ["2", "3", "4"]}, list("abc"))
    for values in [3, 4], [3.0, 4.0]:
        assert_interfaces_predict(model, [{"x": value} for value in values], list("bc"))
    for sql_type in "INTEGER", "DOUBLE":
        assert evaluate_on_literals(duckdb_engine, model, sql_type, ["3", "4"]) == list("bc")
