from datetime import UTC, date, datetime, time, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treecraft import TreecraftError
from treecraft.table.encoding import encode_column
from treecraft.table.kinds import decode_integer, encode_as_integer


@given(st.integers(-(2**62), 2**62), st.integers(-2, 2))
def test_encode_column_preserves_comparisons_when_rounding_nanoseconds(nanoseconds, offset):
    threshold = nanoseconds // 1000 + offset
    for values in (np.array([nanoseconds], "M8[ns]"), [pd.Timestamp(nanoseconds, tz="Asia/Tokyo")]):
        [microseconds] = encode_column("t", values).values.tolist()
        assert (microseconds <= threshold) == (nanoseconds <= threshold * 1000)


def test_encode_column_does_not_round_last_nanosecond_of_day_to_midnight():
    values = pa.array([86_400 * 10**9 - 1], pa.time64("ns"))
    assert encode_column("t", values).tolist() == [time.max]


@pytest.mark.parametrize("create_series", [list, pd.Series, pa.array, pl.Series])
def test_encode_column_converts_aware_datetimes_to_utc(create_series):
    noon = datetime(2020, 1, 1, 12, tzinfo=timezone(timedelta(hours=9)))
    [category] = encode_column("t", create_series([noon]), categorical=True).categories
    assert (category.hour, category.tzinfo) == (3, UTC)


@pytest.mark.parametrize("unit", ["Y", "M", "D", "h", "10s", "ms", "us", "ns"])
def test_encode_column_returns_same_datetime_for_every_unit(unit):
    column = encode_column("t", np.array(["2020-01-01", "NaT"], f"M8[{unit}]"))
    kind, encoded_value = column.feature.kind, int(column.values[0])
    assert decode_integer(kind, encoded_value) in (date(2020, 1, 1), datetime(2020, 1, 1))
    assert encode_as_integer(kind, column.tolist()[0]) == encoded_value
    assert column.missing_mask.tolist() == [False, True]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.array([10**15], "M8[s]"), "outside the years"),
        (np.array([1], "m8[M]"), "no fixed length"),
    ],
)
def test_encode_column_raises_for_unrepresentable_temporal_values(values, message):
    with pytest.raises(TreecraftError, match=message):
        encode_column("x", values)
