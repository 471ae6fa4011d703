import cProfile
import sys
from datetime import UTC, date, datetime, time, timedelta
from typing import get_args

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.table.containers import TABLE_CONVERTERS
from treecraft import TreecraftError, grow, predict
from treecraft.prediction.schema_alignment import align_to_schema
from treecraft.table.kinds import Feature, Kind
from treecraft.table.scalars import cast_scalar

AGE = Feature("age", "integer")
MASS = Feature("mass", "number")
SEX = Feature("sex", "text", categorical=True)
DATE, MIDNIGHT, NOON = date(2020, 1, 2), datetime(2020, 1, 2), datetime(2020, 1, 2, 12)


def create_feature(kind, categorical=False):
    return Feature("x", kind, categorical or kind in ("text", "boolean"))


def read_aligned_values(data, features, *used_names):
    table = align_to_schema(data, features, dict.fromkeys(used_names, ()))
    return [column.tolist() for column in table.columns]


def count_trace_events(function, *arguments):
    """Return the number of Python calls, lines and returns that a call of `function` executes."""
    events = []

    def record_event(frame, event, argument):
        events.append(event)
        return record_event

    previous_tracer = sys.gettrace()
    sys.settrace(record_event)
    try:
        function(*arguments)
    finally:
        sys.settrace(previous_tracer)
    return len(events)


@pytest.mark.parametrize("convert_table", TABLE_CONVERTERS.values(), ids=TABLE_CONVERTERS)
def test_align_to_schema_reads_only_used_columns_by_name(convert_table):
    data = convert_table({"sex": ["m", None], "notes": [b"a", b"b"], "age": [30, 40]})
    assert read_aligned_values(data, [AGE, MASS, SEX], "age", "sex") == [[30, 40], ["m", None]]


def test_align_to_schema_raises_when_used_column_is_absent():
    with pytest.raises(TreecraftError, match=r"no column 'age'. Did you mean 'Age'"):
        read_aligned_values({"Age": [1]}, [AGE], "age")


@pytest.mark.parametrize(
    "wrap_matrix", [np.asarray, lambda matrix: pd.DataFrame(matrix, columns=["age", "mass"])]
)
def test_align_to_schema_does_not_copy_matrix_that_matches_features(wrap_matrix):
    data = wrap_matrix(np.array([[30.0, 61.5]]))
    table = align_to_schema(data, [AGE, MASS], {"mass": ()})
    assert np.shares_memory(table.matrix, np.asarray(data))
    assert [column.feature.name for column in table.columns] == ["age", "mass"]


def test_align_to_schema_matches_by_name_when_float_frame_is_reordered():
    frame = pd.DataFrame(np.array([[61.5, 30.0]]), columns=["mass", "age"])
    assert read_aligned_values(frame, [AGE, MASS], "age", "mass") == [[30], [61.5]]


def test_align_to_schema_encodes_matrix_when_used_feature_is_categorical():
    features = [AGE, create_feature("integer", categorical=True)]
    table = align_to_schema(np.array([[9.0, 3.0]]), features, {"x": (3,)})
    assert table.matrix is None
    assert table.columns[0].categories == (3,)


def test_align_to_schema_matches_by_position_when_columns_are_unnamed():
    assert read_aligned_values([[30, "f"]], [AGE, SEX], "sex") == [["f"]]
    unnamed_features = [Feature("x0", "integer"), Feature("x1", "text", categorical=True)]
    assert read_aligned_values(pd.DataFrame([[30, "f"]]), unnamed_features, "x1") == [["f"]]


@pytest.mark.parametrize("names", [["a", "b"], ["x0", "x1"]])
@pytest.mark.parametrize("column_count", [1, 3])
def test_align_to_schema_raises_when_array_column_count_differs(names, column_count):
    features = [Feature(name, "number") for name in names]
    with pytest.raises(TreecraftError, match=f"2 columns, but the data has {column_count}"):
        read_aligned_values(np.zeros((1, column_count)), features, names[0])


@pytest.mark.parametrize("dropped_index", [0, 1, 3])
def test_predict_accepts_array_with_or_without_dropped_column(dropped_index):
    training_data = np.array([[0, 0, 1.0, 0], [0, 0, 2.0, 0]])
    model = grow(training_data, ["a", "b"], drop=[dropped_index])
    for data in training_data, np.delete(training_data, dropped_index, axis=1):
        assert predict(model, data).tolist() == ["a", "b"]
    with pytest.raises(TreecraftError, match="3 columns, but the data has 5"):
        predict(model, np.zeros((1, 5)))


def test_align_to_schema_makes_no_call_per_column_for_matrix():
    features = tuple(Feature(f"x{index}", "number") for index in range(2000))
    matrix, profile = np.arange(2000.0)[None], cProfile.Profile()
    align_to_schema(matrix, features, {"x7": ()})  # This call fills the caches.
    table = profile.runcall(align_to_schema, matrix, features, {"x7": ()})
    assert sum(entry.callcount for entry in profile.getstats()) < 100
    assert [column.tolist() for column in table.columns] == matrix.T.tolist()


@pytest.mark.parametrize("table_type", ["pandas objects", "pandas nullable", "polars", "arrow"])
def test_align_to_schema_runs_no_python_code_per_row_for_string_series(table_type):
    def count_alignment_events(repeat_count):
        data = TABLE_CONVERTERS[table_type]({"sex": ["f", "m", None] * repeat_count})
        return count_trace_events(align_to_schema, data, [SEX], {"sex": ("f",)})

    assert count_alignment_events(10) + 100 > count_alignment_events(3000)


@pytest.mark.parametrize("data", [[], {"sex": []}, np.zeros((0, 2)), pl.DataFrame({"sex": []})])
def test_align_to_schema_accepts_empty_table(data):
    assert read_aligned_values(data, [AGE, SEX], "sex") == [[]]


@pytest.mark.parametrize("kind", get_args(Kind))
def test_align_to_schema_accepts_any_type_when_all_values_are_missing(kind):
    feature = create_feature(kind)
    arrow_types = [pa.null(), pa.string(), pa.int8(), pa.bool_(), pa.date32(), pa.list_(pa.int8())]
    arrow_arrays = [pa.array([None], arrow_type) for arrow_type in arrow_types]
    for values in [[None], np.array([np.nan]), *arrow_arrays]:
        [column] = align_to_schema({"x": values}, [feature], {"x": ()}).columns
        assert column.tolist() == [None]
        assert column.feature.categorical == feature.categorical


@pytest.mark.parametrize("categorical", [False, True])
@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("integer", 1.0, 1),
        ("integer", 2.5, 2.5),
        ("integer", "12", 12),
        ("integer", "?", None),
        ("number", 3, 3.0),
        ("number", 2**53 + 1, 2**53 + 1),
        ("number", True, 1.0),
        ("number", " 1.5", 1.5),
        ("boolean", 1.0, True),
        ("text", "None", "None"),
        ("text", "1.50", "1.50"),
        ("date", MIDNIGHT, DATE),
        ("date", "2020-01-02", DATE),
        ("datetime", DATE, MIDNIGHT),
        ("instant", "2020-01-02T13:00+01:00", NOON.replace(tzinfo=UTC)),
        ("time", "12:00", time(12)),
    ],
)
def test_align_to_schema_matches_cast_scalar_for_lossless_cast(kind, value, expected, categorical):
    feature = create_feature(kind, categorical)
    assert cast_scalar(feature, value) == expected
    for values in (pl.Series([value, None]), pd.Categorical([value, None])):
        assert read_aligned_values({"x": values}, [feature], "x") == [[expected, None]]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("number", "heavy"),
        ("number", DATE),
        ("integer", timedelta(1)),
        ("text", 3),
        ("text", True),
        ("boolean", 2),
        ("boolean", "maybe"),
        ("date", NOON),
        ("date", 18_000),
        ("date", "31/02/2020"),
        ("instant", NOON),
        ("datetime", NOON.replace(tzinfo=UTC)),
        ("duration", 5),
    ],
)
def test_align_to_schema_raises_like_cast_scalar_for_incompatible_value(kind, value):
    feature = create_feature(kind)
    with pytest.raises(TreecraftError, match="Column 'x' should hold"):
        cast_scalar(feature, value)
    with pytest.raises(TreecraftError, match="Column 'x' should hold"):
        read_aligned_values(pd.DataFrame({"x": [value]}), [feature], "x")


def test_align_to_schema_ignores_unused_incompatible_category():
    values = pd.Categorical(["1.5"], ["1.5", "heavy"])
    assert read_aligned_values({"mass": values}, [MASS], "mass") == [[1.5]]
