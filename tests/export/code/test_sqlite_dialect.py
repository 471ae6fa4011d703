import math
import random
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, time

import pytest

from tests.export.model_builders import build_leaf, build_model, build_node, build_stump_model
from treecraft import TreecraftError, grow, to_sql
from treecraft.model.splits import Threshold
from treecraft.table.kinds import Feature

# SQLite 3.40 parses the repr of each of these as an adjacent float.
MISPARSED_FLOATS = [4050216765.361552, 5.079847532820406e-08]


def test_to_sql_preserves_float_thresholds_in_sqlite(sqlite_engine):
    rng = random.Random(0)
    random_floats = [rng.random() * 10.0 ** rng.randint(-320, 300) for _ in range(150)]
    for threshold in MISPARSED_FLOATS + random_floats:
        rows = [{"x": threshold}, {"x": math.nextafter(threshold, math.inf)}]
        sqlite_engine.load_rows({"x": "number"}, rows)
        expression = to_sql(build_stump_model("number", threshold), "sqlite")
        assert sqlite_engine.evaluate_expression(expression) == ["low", "high"]


@pytest.mark.parametrize(
    ("kind", "threshold", "low_text", "high_text"),
    [
        ("number", 9.5, "9.5", "10"),
        ("integer", 9, "9", "10"),
        ("date", date(2024, 1, 2), "2024-01-02 00:00:00", "2024-01-03"),
        ("datetime", datetime(2024, 1, 2), "2024-01-02T00:00:00.000", "2024-01-02 00:01"),
        ("datetime", datetime(2024, 1, 2), "2024-01-02", "2024-01-02T00:00:00.5"),
        (
            "instant",
            datetime(2024, 1, 2, tzinfo=UTC),
            "2024-01-02T01:59:59.9999+02:00",
            "2024-01-02T00:00:00.000001Z",
        ),
        ("time", time(9, 30), "09:30", "09:30:00.01"),
    ],
)
def test_to_sql_compares_parsed_values_when_sqlite_column_is_text(
    sqlite_engine, kind, threshold, low_text, high_text
):
    sqlite_engine.load_rows({"x": "text"}, [{"x": low_text}, {"x": high_text}, {"x": ""}])
    expression = to_sql(build_stump_model(kind, threshold), "sqlite", probability="high")
    assert sqlite_engine.evaluate_expression(expression) == pytest.approx([0, 1, 1 / 3])


def test_to_sql_output_fails_when_sqlite_column_is_absent(sqlite_engine):
    sqlite_engine.load_rows({"other": "number"}, [{"other": 1.0}])
    expression = to_sql(build_stump_model("number", 0.5), "sqlite")
    with pytest.raises(sqlite3.OperationalError, match="no such column: x"):
        sqlite_engine.evaluate_expression(expression)


@pytest.mark.parametrize(
    ("kind", "threshold", "max_depth"),
    [("number", MISPARSED_FLOATS[0], 13), ("datetime", datetime(2024, 1, 2), 11)],
)
def test_to_sql_accepts_perfect_tree_only_up_to_sqlite_parser_limit(
    sqlite_engine, kind, threshold, max_depth
):
    columns = [f"x{index}" for index in range(15)]
    features, tree = tuple(Feature(column, kind) for column in columns), build_leaf(1, 2)
    for column in columns[:max_depth]:
        tree = build_node(Threshold(column, threshold), tree, tree)
    expression = to_sql(build_model(tree, features=features), "sqlite", average=False)
    sqlite_engine.load_rows(dict.fromkeys(columns, kind), [dict.fromkeys(columns, threshold)])
    query = f"WITH s AS (SELECT {expression} AS y FROM t) SELECT y FROM s"
    assert sqlite_engine.run_query(query) == ["yes"]

    deeper_tree = build_node(Threshold(columns[-1], threshold), tree, tree)
    with pytest.raises(TreecraftError, match="too large for SQLite"):
        to_sql(build_model(deeper_tree, features=features), "sqlite", average=False)


@pytest.mark.parametrize(
    ("training_values", "stored_values"),
    [(["True", "False", "False"], [1, 0, "True"]), ([1.5, 9, 9], ["1.5", "NA", 2])],
    ids=["booleans", "missing_marker"],
)
def test_to_sql_converts_values_of_other_storage_class_in_sqlite(training_values, stored_values):
    expression = to_sql(grow({"x": training_values}, list("abb")), "sqlite")
    query = f"SELECT {expression} FROM (SELECT ? AS x)"
    with closing(sqlite3.connect(":memory:")) as connection:
        predictions = [connection.execute(query, [value]).fetchone()[0] for value in stored_values]
    assert predictions == list("aba")
