import math
from datetime import time, timedelta

import pytest

from tests.export.model_builders import (
    NO_CLASSES,
    assign_missing_branches,
    build_balanced_model,
    build_chain_model,
    build_leaf,
    build_model,
    build_multiway_model,
    build_node,
    build_stump_model,
    generate_test_case,
)
from treecraft import TreecraftError, predict, predict_proba, to_sql
from treecraft.model.splits import Gap, Multiway, Threshold
from treecraft.table.kinds import Feature

UNSUPPORTED_KINDS = {"sqlite": ["duration"], "spark": ["time"]}
MAX_CHAIN_DEPTHS = {"duckdb": 280, "sqlite": 58, "postgres": 1500, "spark": 100}
COLUMN_KINDS = {"x": "number", "c": "text"}
ROWS = [
    {"x": number, "c": category}
    for number in (0.0, 3.0, 1e6, None)
    for category in ("1", "unseen", None)
]
THREE_CLASSES = ("a", "b", "c")


def assert_engine_matches_predict(engine, model, rows):
    expected = predict(model, rows).tolist()
    predictions = engine.evaluate_expression(to_sql(model, engine.dialect))
    assert predictions == (expected if model.classes else pytest.approx(expected, abs=1e-11))


def build_model_with_columns_differing_in_case():
    tree = build_node(Threshold("X", 0.5), build_leaf(1, 0), build_stump_model("number", 0.5).tree)
    return build_model(tree, features=(Feature("x", "number"), Feature("X", "number")))


def build_model_with_nul_in_category():
    return build_model(build_node(Multiway("c", ("a", "b\0")), build_leaf(1, 0), build_leaf(0, 1)))


@pytest.mark.parametrize("seed", range(42))
def test_to_sql_matches_predict_for_random_model(engine, seed):
    model, column_kinds, rows = generate_test_case(seed, UNSUPPORTED_KINDS.get(engine.dialect, ()))
    engine.load_rows(column_kinds, rows)
    assert_engine_matches_predict(engine, model, rows)
    if model.classes:
        expression = to_sql(model, engine.dialect, probability=model.classes[0])
        probabilities = engine.evaluate_expression(expression)
        assert probabilities == pytest.approx(predict_proba(model, rows)[:, 0].tolist(), abs=1e-12)
        assert set(map(type, probabilities)) == {float}


@pytest.mark.parametrize("fraction", [0.5, 1.0])
@pytest.mark.parametrize("seed", range(28))
def test_to_sql_matches_predict_when_splits_have_missing_branches(engine, seed, fraction):
    model, column_kinds, rows = generate_test_case(seed, UNSUPPORTED_KINDS.get(engine.dialect, ()))
    engine.load_rows(column_kinds, rows)
    assert_engine_matches_predict(engine, assign_missing_branches(model, seed, fraction), rows)


def test_to_sql_returns_plain_case_when_every_split_has_missing_branch():
    stump = build_node(Threshold("x", 5.0, missing=0), build_leaf(1, 0), build_leaf(0, 1))
    split = Multiway("c", ("a", "b", "c"), missing=2)
    model = build_model(build_node(split, build_leaf(0, 1), stump, build_leaf(1, 0)))
    assert to_sql(model).splitlines() == [
        "CASE",
        """  WHEN LOWER(TRIM("c"::TEXT)) = 'a' THEN 'yes'""",
        """  WHEN "c" IS NULL OR LOWER(TRIM("c"::TEXT)) <> 'b' THEN 'no'""",
        """  WHEN "x" IS NULL OR ISNAN("x") OR "x" <= 5e0 THEN 'no'""",
        "  ELSE 'yes'",
        "END",
    ]


def test_to_sql_omits_split_whose_only_branch_takes_every_value():
    model = build_model(build_node(Multiway("c", ("a",), missing=0), build_leaf(0, 1)))
    assert to_sql(model) == "'yes'"


@pytest.mark.parametrize(
    "model",
    [build_balanced_model(200, THREE_CLASSES), build_multiway_model(300, NO_CLASSES)],
    ids=["balanced", "multiway"],
)
def test_to_sql_matches_predict_for_large_tree(engine, model):
    engine.load_rows(COLUMN_KINDS, ROWS)
    assert_engine_matches_predict(engine, model, ROWS)


def test_to_sql_output_runs_in_subquery_at_max_depth(engine):
    model = build_chain_model(MAX_CHAIN_DEPTHS[engine.dialect], THREE_CLASSES)
    engine.load_rows(COLUMN_KINDS, ROWS)
    subquery = f"SELECT id, {to_sql(model, engine.dialect)} AS y FROM t"
    predictions = engine.run_query(f"WITH scored AS ({subquery}) SELECT y FROM scored ORDER BY id")
    assert predictions == predict(model, ROWS).tolist()


@pytest.mark.parametrize(("dialect", "max_depth"), MAX_CHAIN_DEPTHS.items())
def test_to_sql_raises_above_max_depth(dialect, max_depth):
    with pytest.raises(TreecraftError, match="too deep"):
        to_sql(build_chain_model(max_depth + 2, THREE_CLASSES), dialect)


@pytest.mark.parametrize("dialect", MAX_CHAIN_DEPTHS)
def test_to_sql_suggests_average_false_when_tree_is_too_deep(dialect):
    with pytest.raises(TreecraftError, match=r"too deep for .* average=False"):
        to_sql(build_chain_model(1600), dialect)


def test_to_sql_output_runs_above_max_depth_when_average_is_false(engine):
    model = build_chain_model(1600)
    engine.load_rows(COLUMN_KINDS, ROWS)
    expected = [
        None if row["x"] is None else label
        for row, label in zip(ROWS, predict(model, ROWS), strict=True)
    ]
    assert engine.evaluate_expression(to_sql(model, engine.dialect, average=False)) == expected


@pytest.mark.parametrize("classes", [("a", "b"), THREE_CLASSES])
@pytest.mark.parametrize(("extra_count", "expected"), [(0, "a"), (1.8e-9, "a"), (2.2e-9, "b")])
def test_to_sql_selects_first_class_within_tolerance(engine, classes, extra_count, expected):
    zero_counts = [0] * (len(classes) - 2)
    leaves = build_leaf(1, 0, *zero_counts), build_leaf(0, 1 + extra_count, *zero_counts)
    model = build_model(build_node(Threshold("x", 1.0), *leaves), classes)
    engine.load_rows(COLUMN_KINDS, [{"x": None}])
    assert engine.evaluate_expression(to_sql(model, engine.dialect)) == [expected]


def test_to_sql_returns_constant_for_single_leaf(engine):
    engine.load_rows(COLUMN_KINDS, ROWS[:2])
    expression = to_sql(build_model(build_leaf(1, 3)), engine.dialect)
    assert engine.evaluate_expression(expression) == ["yes", "yes"]


def test_to_sql_accepts_float32_column_with_nan_for_integer_feature(engine):
    rows = [{"x": value} for value in (16777218.0, 16777220.0, math.nan)]
    engine.load_rows({"x": "float32"}, rows)
    expression = to_sql(build_stump_model("integer", 16777219), engine.dialect)
    assert engine.evaluate_expression(expression) == ["low", "high", "low"]


def test_to_sql_length_is_linear_in_leaf_count():
    small_expression = to_sql(build_balanced_model(256, THREE_CLASSES))
    large_expression = to_sql(build_balanced_model(1024, THREE_CLASSES))
    assert len(large_expression) < 4.4 * len(small_expression)


def test_to_sql_returns_plain_case_when_no_row_needs_averaging():
    tree = build_node(Gap("d"), build_leaf(1, 0), build_leaf(0, 1))
    model = build_model(tree, features=(Feature("d", "date"),))
    assert to_sql(model) == "CASE\n  WHEN NOT (\"d\" IS NULL) THEN 'no'\n  ELSE 'yes'\nEND"


def test_to_sql_accepts_formatted_class_label_as_probability():
    model = build_balanced_model(2, (3, 5))
    assert to_sql(model, probability="5") == to_sql(model, probability=5)
    assert to_sql(model, probability=3) != to_sql(model, probability=5)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (build_chain_model(1), {"dialect": "sqlight"}, "Did you mean 'sqlite'"),
        (build_chain_model(1), {"probability": "yess"}, "no class 'yess'. Did you mean 'yes'"),
        (build_chain_model(1, NO_CLASSES), {"probability": "yes"}, "has no probabilities"),
    ],
)
def test_to_sql_raises_for_invalid_option(model, options, message):
    with pytest.raises(TreecraftError, match=message):
        to_sql(model, **options)


@pytest.mark.parametrize(
    ("model", "dialect", "message"),
    [
        (build_balanced_model(1000, THREE_CLASSES), "spark", "too large for Spark"),
        (
            build_model_with_columns_differing_in_case(),
            "duckdb",
            "cannot distinguish the columns 'X' and 'x'",
        ),
        (build_stump_model("duration", timedelta(1)), "sqlite", "'x' needs a type for durations"),
        (build_stump_model("time", time(9)), "spark", "which Spark lacks"),
        (build_stump_model("number", 0.5, "${env:HOME}"), "spark", "as a variable"),
        (build_model_with_nul_in_category(), "duckdb", "NUL"),
    ],
)
def test_to_sql_raises_when_dialect_cannot_express_model(model, dialect, message):
    with pytest.raises(TreecraftError, match=message):
        to_sql(model, dialect)
