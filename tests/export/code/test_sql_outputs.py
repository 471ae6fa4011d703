import pytest

from tests.export.model_builders import (
    NO_CLASSES,
    SPECIAL_STRINGS,
    build_balanced_model,
    build_stump_model,
    build_vector_stump_model,
    convert_to_vector_model,
)
from treecraft import TreecraftError, predict, to_sql

ROWS = [{"x": 0.0}, {"x": 1.0}, {"x": None}]


def test_to_sql_returns_named_column_for_each_output(engine):
    # The first name is also that of the feature, which the later expressions must still read.
    names = [
        "x",
        *(name for name in SPECIAL_STRINGS if name not in ("", "It's", "${java.version}")),
    ]
    model = build_vector_stump_model(names)
    engine.load_rows({"x": "number"}, ROWS)
    query = f"SELECT {to_sql(model, engine.dialect)} FROM t ORDER BY id"
    if engine.dialect == "spark":
        frame = engine.session.sql(query)
        column_names, records = frame.columns, frame.collect()
    else:
        cursor = engine.connection.execute(query)
        column_names, records = [column[0] for column in cursor.description], cursor.fetchall()
    assert column_names == names
    assert list(map(list, records)) == predict(model, ROWS).tolist()


def test_to_sql_selects_output_by_name_before_index():
    model = build_vector_stump_model(("2", "b", "c"))
    assert to_sql(model, output="b") == to_sql(model, output=1) != to_sql(model, output=0)
    assert to_sql(model, output=2) == to_sql(model, output=0)


@pytest.mark.parametrize("output_names", [(), ("rate",)])
def test_to_sql_returns_expression_without_alias_for_one_output(output_names):
    model = build_vector_stump_model(output_names)
    assert to_sql(model) == to_sql(model, output=0)
    assert ' AS "' not in to_sql(model)


@pytest.mark.parametrize("name", ["A", "", "b\0"])
def test_to_sql_suggests_output_when_name_cannot_be_alias(name):
    with pytest.raises(TreecraftError, match="Pass output=1"):
        to_sql(build_vector_stump_model(("a", name)))


def test_to_sql_raises_when_outputs_together_exceed_engine_limit():
    model = convert_to_vector_model(build_balanced_model(400, NO_CLASSES), "abcdefgh")
    assert to_sql(model, "spark", output="a").startswith("COALESCE")
    with pytest.raises(TreecraftError, match="8 outputs together are too large for Spark"):
        to_sql(model, "spark")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (build_vector_stump_model(("height", "mass")), {"output": "mas"}, "Did you mean 'mass'"),
        (build_vector_stump_model(("height", "mass")), {"output": 2}, "no output 2"),
        (build_vector_stump_model(("height", "mass")), {"probability": "mass"}, "no probabilities"),
        (build_stump_model("number", 0.5), {"output": 0}, "is a classifier"),
    ],
)
def test_to_sql_raises_when_output_is_invalid(model, options, message):
    with pytest.raises(TreecraftError, match=message):
        to_sql(model, **options)
