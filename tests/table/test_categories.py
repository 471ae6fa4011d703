import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treecraft import TreecraftError
from treecraft.table.categories import convert_to_categorical, remove_unused_categories
from treecraft.table.encoding import encode_column

SMALL_INTEGERS = st.integers(-5, 5)
NUMBER_STRATEGIES = [
    SMALL_INTEGERS,
    SMALL_INTEGERS.map(float),
    SMALL_INTEGERS.map(lambda offset: 2**63 - 6 + offset),
    st.floats(allow_nan=False),
]


@given(st.one_of([st.lists(st.none() | numbers) for numbers in NUMBER_STRATEGIES]))
def test_convert_to_categorical_matches_sorted_distinct_values(values):
    expected_categories = sorted(set(values) - {None})
    expected_codes = [-1 if value is None else expected_categories.index(value) for value in values]
    column = convert_to_categorical(encode_column("x", values))
    assert list(column.categories) == expected_categories
    assert column.values.tolist() == expected_codes


def test_remove_unused_categories_preserves_values():
    subset = encode_column("x", ["c", "a", None, "b"]).take(np.array([0, 1, 2]))
    column = remove_unused_categories(subset)
    assert (column.categories, column.tolist()) == (("a", "c"), ["c", "a", None])


@pytest.mark.parametrize("values", [list("abcd"), np.arange(4)])
def test_encode_column_raises_above_category_limit(values, monkeypatch):
    monkeypatch.setattr("treecraft.table.categories.MAX_CATEGORIES", 3)
    with pytest.raises(TreecraftError, match="'id' has 4 categories, and the limit is 3"):
        encode_column("id", values, categorical=True)


@pytest.mark.parametrize("create_series", [pd.Series, pl.Series, pa.array])
def test_encode_column_accepts_100_000_categories(create_series):
    values = [f"id{index}" for index in range(100_000)]
    assert encode_column("id", create_series(values)).tolist() == values
