from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from treecraft import TreecraftError
from treecraft.table.encoding import encode_column


@pytest.mark.parametrize(
    "missing_value",
    [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("sNaN")],
    ids=repr,
)
@pytest.mark.parametrize("value", [1.5, 2**60 + 1, True, "a", date(2020, 1, 1)])
def test_encode_column_recognizes_every_missing_value_in_any_kind(missing_value, value):
    assert encode_column("x", [value, missing_value]).tolist() == [value, None]


@pytest.mark.parametrize(
    ("values", "expected_categories"),
    [([1, 1.0, np.int8(1), Decimal(1), 2], (1, 2)), ([1.0, 1, "a"], ("1", "a"))],
)
def test_encode_column_merges_equal_numbers_into_one_category(values, expected_categories):
    assert encode_column("x", values, categorical=True).categories == expected_categories


def test_encode_column_is_case_sensitive_only_when_categories_differ_by_case():
    assert encode_column("x", ["AA", "Aa"]).feature.cased
    assert not encode_column("x", ["Yes", "no"]).feature.cased


def test_encode_column_parses_strings_mixed_with_numbers():
    assert encode_column("x", [1.5, "?", "2", " NA"]).tolist() == [1.5, None, 2, None]


@pytest.mark.parametrize(
    "values",
    [
        np.array([2**63, 2**63 + 1], np.uint64),
        [2**53, 2**53 + 1, 0.5],
        [Decimal("0.1"), Decimal("0.100000000000000000001")],
        pl.Series([Decimal("0.1"), Decimal("0.100000000000000000001")]),
    ],
)
def test_encode_column_raises_when_distinct_numbers_become_equal_floats(values):
    with pytest.raises(TreecraftError, match=r"'id' holds .* equal as float64"):
        encode_column("id", values)


def test_encode_column_keeps_integers_beyond_int64_exact_when_categorical():
    values = np.array([2**63 + 1, 2**63], np.uint64)
    assert encode_column("id", values, categorical=True).tolist() == values.tolist()


def test_encode_column_keeps_minimum_int64_values_exact():
    assert encode_column("x", [-(2**63), 1 - 2**63]).tolist() == [-(2**63), 1 - 2**63]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([1, 2, "many", 3], "'x' holds whole numbers, but row 2 holds 'many'"),
        (pd.Series(["a", 7, "b"]), "'x' holds text, but row 1 holds 7"),
        ([datetime(2020, 1, 1, tzinfo=UTC), datetime(2020, 1, 1)], "time zone, but row 1"),
        ([[1], [2]], r"'x' holds \[1\], and a tree cannot split"),
        (pl.Series([{"a": 1}]), "cannot split"),
        (np.array([1j]), "cannot split"),
        ([10**400], "too large"),
    ],
)
def test_encode_column_raises_for_mixed_or_unsupported_values(values, message):
    with pytest.raises(TreecraftError, match=message):
        encode_column("x", values)
