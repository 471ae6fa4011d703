from datetime import UTC, date, datetime, time, timedelta

import pytest

from treecraft.parsing.temporal import parse_datetime, parse_duration, parse_time


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-05", date(2024, 3, 5)),
        ("2024年3月5日", date(2024, 3, 5)),
        ("Mar 2024", date(2024, 3, 1)),
        ("5 Mar 69", date(1969, 3, 5)),
        ("5 Mar 68", date(2068, 3, 5)),
        ("2024-03-05 11:00 GMT+1", datetime(2024, 3, 5, 10, tzinfo=UTC)),
    ],
)
def test_parse_datetime_returns_same_value_for_both_orders_when_unambiguous(text, expected):
    assert parse_datetime(text) == {"dmy": expected, "mdy": expected}


@pytest.mark.parametrize("text", ["12", "1.2.10", "2024-02-30", "2024-03-05 24:00", "5 Foo 2024"])
def test_parse_datetime_returns_no_value_for_invalid_date(text):
    assert parse_datetime(text) == {}


@pytest.mark.parametrize(
    ("text", "expected"),
    [("12:30 p.m.", time(12, 30)), ("1:02:03,5", time(1, 2, 3, 500_000)), ("24:00", None)],
)
def test_parse_time_returns_time_only_when_valid(text, expected):
    assert parse_time(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("-1 days +23:00:00", timedelta(hours=-1)), ("2 days", None), ("9" * 12 + ":00", None)],
)
def test_parse_duration_returns_duration_only_when_valid(text, expected):
    assert parse_duration(text) == expected
