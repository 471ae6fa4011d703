from datetime import date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tests.table.containers import TABLE_CONVERTERS
from treecraft import TreecraftError
from treecraft.table.sources import create_source

INTEGER_STRINGS = [str(integer) for integer in range(100, 130)]


def read_values(strings, **options):
    return create_source({"x": strings}).column("x", **options).tolist()


@pytest.mark.parametrize("convert_table", TABLE_CONVERTERS.values(), ids=TABLE_CONVERTERS)
def test_column_parses_numeric_strings_with_missing_markers(convert_table):
    data = convert_table({"power": ["130", "?", " 95.5", None, "n/a", ""]})
    column = create_source(data).column("power")
    assert not column.feature.categorical
    assert column.tolist() == [130, None, 95.5, None, None, None]


@pytest.mark.parametrize(
    ("strings", "expected"),
    [
        (["64", "-5"], [64, -5]),
        (["1", "2", "?"], [1, 2, None]),
        (["1e3", ".5"], [1000, 0.5]),
        (["9007199254740993", ""], [2**53 + 1, None]),
        (["2020-01-31", "NA"], [date(2020, 1, 31), None]),
        (["2020-01-31 08:00", "2020-02-01"], [datetime(2020, 1, 31, 8), datetime(2020, 2, 1)]),
    ],
)
def test_column_parses_strings_as_numbers_or_dates(strings, expected):
    assert read_values(strings) == expected


@pytest.mark.parametrize(
    "strings",
    [
        ["1", "2", "3"],
        ["007", *INTEGER_STRINGS],
        ["2", "3", "4", "5more"],
        ["NA", "EU", "?", "None"],
        ["1" * 25, "2" * 25],
        ["2020-13-45"],
        [*INTEGER_STRINGS, *(f"PC {digits}" for digits in INTEGER_STRINGS)],
    ],
)
def test_column_keeps_categories_and_numeric_codes_as_text(strings):
    assert read_values(strings) == strings


def test_column_skips_type_inference_when_categorical():
    strings = ["1.5", "?", "20"]
    assert read_values(strings, categorical=True) == strings
    assert read_values(pd.Series(strings, dtype="category")) == strings
    assert read_values(pl.Series(strings, dtype=pl.Categorical)) == strings
    assert read_values(pa.array(strings).dictionary_encode()) == strings


@pytest.mark.parametrize(
    ("strings", "location"),
    [
        (["1.5", "2.5", "3", "oops"], "row 3 holds 'oops'"),
        ([*INTEGER_STRINGS, "unknown", "12O"], "row 30 holds 'unknown'"),
        ([f"${digits},000" for digits in INTEGER_STRINGS], r"row 0 holds '\$100,000'"),
        ([f"{digits},5" for digits in INTEGER_STRINGS], "row 0 holds '100,5'"),
    ],
)
def test_column_raises_for_invalid_value_among_numeric_strings(strings, location):
    with pytest.raises(TreecraftError, match=rf"'x' .* {location}.*categorical=\['x'\]"):
        read_values(strings)


@pytest.mark.parametrize("template", ["{}/02/2024", "2/{}/24 9:30", "{:02}.02.2024", "2024/2/{}"])
def test_column_raises_for_many_non_iso_dates_unless_categorical(template):
    source = create_source({"x": [template.format(day) for day in range(1, 28)]})
    with pytest.raises(TreecraftError, match="looks like dates"):
        source.column("x")
    assert len(source.column("x", categorical=True).categories) == 27
