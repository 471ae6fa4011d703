import re
from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treecraft.parsing.numbers import (
    build_number_syntax,
    find_numeric_strings,
    parse_number,
    parse_plain_number,
)


@pytest.mark.parametrize(
    ("text", "values", "unit"),
    [
        ("12", {".": 12, ",": 12}, ""),
        ("1.234", {".": 1.234, ",": 1234}, ""),
        ("0.234", {".": 0.234}, ""),
        ("12,34,567", {".": 1234567}, ""),
        ("$1,234", {".": 1234, ",": 1234}, "$"),
        ("(5 kr.)", {".": -5, ",": -5}, "kr"),
        ("0,7%", {",": 0.007}, "%"),
        ("-inf", {".": -inf, ",": -inf}, ""),
    ],
)
def test_parse_number_returns_value_for_each_valid_decimal_mark(text, values, unit):
    assert parse_number(text) == (values, unit)


@pytest.mark.parametrize("text", ["", "5,", "1_000", "+-5", "1.2.3", "(5", "nan", "1-2"])
def test_parse_number_returns_none_for_invalid_syntax(text):
    assert parse_number(text) is None


def test_parse_plain_number_keeps_large_integer_exact():
    assert parse_plain_number(" +9007199254740993 ") == 2**53 + 1


def test_find_numeric_strings_excludes_codes_and_formatted_numbers():
    strings = [" 1.5 ", "-INF", "1e3", "007", "1" * 20, "1,200", "$5"]
    assert find_numeric_strings(strings) == {" 1.5 ", "-INF", "1e3"}


@pytest.mark.parametrize("decimal_mark", [".", ","])
@pytest.mark.parametrize(("prefix", "suffix"), [("", ""), ("€ ", ""), ("", "%")])
@settings(max_examples=50)
@given(data=st.data())
def test_build_number_syntax_matches_only_parsable_numbers(decimal_mark, prefix, suffix, data):
    pattern = re.compile(build_number_syntax(decimal_mark, prefix, suffix), re.ASCII)
    number = parse_number(data.draw(st.from_regex(pattern, fullmatch=True)))
    assert decimal_mark in number.values
    assert number.unit == (prefix + suffix).strip()
