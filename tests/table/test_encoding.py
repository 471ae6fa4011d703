import subprocess
import sys
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.table.containers import TABLE_CONVERTERS
from treecraft.table.encoding import encode_column
from treecraft.table.sources import create_source

DATETIME_BOUNDS = {"min_value": datetime(1700, 1, 1), "max_value": datetime(2200, 1, 1)}
STRATEGIES_BY_KIND = {
    "number": st.floats(allow_nan=False).filter(lambda value: not value.is_integer()),
    "integer": st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3),
    "boolean": st.booleans(),
    "text": st.sampled_from(["", "None", "NA", "?", "a", "A", " a", "é", "it's"]),
    "date": st.dates(),
    "datetime": st.datetimes(**DATETIME_BOUNDS),
    "instant": st.datetimes(**DATETIME_BOUNDS, timezones=st.just(UTC)),
    "time": st.times(),
    "duration": st.timedeltas(timedelta(days=-9999), timedelta(days=9999)),
}


@pytest.mark.parametrize("kind", STRATEGIES_BY_KIND)
@settings(max_examples=15)
@given(data=st.data())
def test_column_round_trips_values_for_every_table_type(kind, data):
    values = data.draw(st.lists(st.none() | STRATEGIES_BY_KIND[kind], max_size=6))
    values.append(data.draw(STRATEGIES_BY_KIND[kind]))
    for table_type, convert_table in TABLE_CONVERTERS.items():
        source = create_source(convert_table({"x": values}))
        column, categorical_column = source.column("x"), source.column("x", categorical=True)
        categories = categorical_column.categories
        assert column.feature.kind == categorical_column.feature.kind == kind, table_type
        assert column.tolist() == categorical_column.tolist() == values, table_type
        assert column.get_missing_mask().tolist() == [value is None for value in values], table_type
        assert categorical_column.values.dtype == np.int32, table_type
        assert list(categories) == sorted(set(categories)), table_type
        assert set(map(type, categories)) == {type(values[-1])}, table_type


@pytest.mark.parametrize(
    "values",
    [
        pd.Series(pd.Categorical(["S", None, "L"], ["S", "M", "L"], ordered=True)),
        pl.Series(["S", None, "L"], dtype=pl.Enum(["S", "M", "L"])),
        pa.DictionaryArray.from_arrays([0, None, 2], ["S", "M", "L"], ordered=True),
    ],
)
def test_encode_column_preserves_order_of_ordered_categories(values):
    column = encode_column("size", values)
    assert column.feature.ordered
    assert (column.categories, column.tolist()) == (("S", "M", "L"), ["S", None, "L"])


@pytest.mark.parametrize(
    "values",
    [
        pd.Categorical(["b", None, "a"], ["b", "a"]),
        pl.Series(["b", None, "a"], dtype=pl.Categorical),
        pa.chunked_array([pa.array(chunk).dictionary_encode() for chunk in (["b", None], ["a"])]),
        pa.array(["b", None, "a"], pa.string_view()),
        pd.Series(["b", None, "a"], dtype="string[python]"),
        np.array(["b", None, "a"], np.dtypes.StringDType(na_object=None)),
        np.ma.array([b"b", b"z", b"a"], mask=[0, 1, 0]),
        [Enum("Grade", {"B": "b"}).B, None, np.str_("a")],
    ],
)
def test_encode_column_sorts_unordered_categories(values):
    column = encode_column("x", values)
    assert not column.feature.ordered
    assert (column.categories, column.values.tolist()) == (("a", "b"), [1, -1, 0])


def test_encode_column_converts_pandas_intervals_to_ordered_strings():
    assert encode_column("x", pd.cut([20, 3], [2, 10, 30])).categories == ("(2, 10]", "(10, 30]")


def test_encode_column_keeps_numeric_categorical_dtype_categorical():
    assert encode_column("x", pd.Series([30, 10], dtype="category")).categories == (10, 30)


@pytest.mark.parametrize("dtype", ["f2", ">f4", ">f8", "g", "i1", ">i8", "u8"])
def test_encode_column_converts_numeric_dtypes_to_native_dtypes(dtype):
    column = encode_column("x", np.array([3, 1], dtype))
    assert column.values.dtype in (np.float32, np.float64, np.int64)
    assert column.tolist() == [3, 1]


@pytest.mark.parametrize("dtype", ["f4", "i2", "?", "m8[s]", "O"])
def test_encode_column_treats_masked_values_as_missing_without_modifying_input(dtype):
    values = np.ma.array(np.ones(2, dtype), mask=[0, 1])
    assert encode_column("x", values).get_missing_mask().tolist() == [False, True]
    assert values.data[1] == values.data[0]


@pytest.mark.parametrize("create_series", [list, pa.array, pl.Series])
def test_encode_column_converts_decimals_to_nearest_floats(create_series):
    strings = ["0.07", "1234567.89", "-4.35"]
    column = encode_column("x", create_series([*map(Decimal, strings), None]))
    assert column.tolist() == [*map(float, strings), None]


@pytest.mark.parametrize("create_series", [list, pa.array, pl.Series])
def test_encode_column_keeps_integral_decimals_exact(create_series):
    column = encode_column("x", create_series([Decimal(2**60), Decimal(2**60 + 1)]))
    assert column.tolist() == [2**60, 2**60 + 1]


@pytest.mark.parametrize(
    ("library", "blocked_modules"),
    [("pandas", ["pyarrow", "polars", "narwhals"]), ("polars", ["pyarrow", "pandas"])],
)
def test_column_encodes_frame_when_other_frame_libraries_are_absent(library, blocked_modules):
    script = f"""
import sys, datetime
sys.modules.update(dict.fromkeys({blocked_modules}))
from {library} import DataFrame
from treecraft.table.sources import create_source
columns = dict(a=["x", None], b=[datetime.date.max, None], c=[True, None], d=[1, None])
source = create_source(DataFrame(columns))
assert {{name: source.column(name).tolist() for name in source.column_names}} == columns
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
