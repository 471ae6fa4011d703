"""Conversion of an ARFF column's strings to the type that its attribute declares."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any, NamedTuple

from treecraft.files.options import format_option
from treecraft.files.raw_table import StringColumn
from treecraft.parsing.categories import normalize_cell
from treecraft.parsing.numbers import CANONICAL_NUMBER_PATTERN, is_exact_integer
from treecraft.table.categories import build_dictionary_column
from treecraft.table.columns import Column
from treecraft.table.encoding import encode_column
from treecraft.table.kinds import Feature

_MISSING_CELLS = frozenset({"?", ""})
# The fields of Java's SimpleDateFormat. A run of a letter takes the longest key that starts it.
_STRPTIME_CODES = {
    **{"yyy": "%Y", "yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d"},
    **{"EEEE": "%A", "E": "%a", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%f"},
    **{"a": "%p", "Z": "%z", "X": "%z", "z": "%Z"},
}
_DATE_FIELD_PATTERN = re.compile(r"'(?P<literal>[^']*)'|(?P<letter>[A-Za-z])(?P=letter)*")


class Attribute(NamedTuple):
    """The declaration of a column."""

    name: str
    type_name: str
    categories: Sequence[str]
    date_format: str

    @property
    def omitted_cell(self) -> str:
        """The cell that a sparse row omits."""
        if self.type_name == "nominal":
            return self.categories[0] if self.categories else "?"
        return "?" if self.type_name in ("string", "date") else "0"


def encode_attribute(
    attribute: Attribute, column: StringColumn, user_markers: frozenset[str]
) -> Column:
    """Return `column` as the type of `attribute`, or raise at a cell that is not of that type."""
    parse_cells = partial(_parse_cells, column, _MISSING_CELLS | user_markers)
    if attribute.type_name == "date":
        parse_date = partial(_parse_date, _convert_date_format(attribute.date_format))
        dates = parse_cells(
            parse_date, f"a date in the format {attribute.date_format or 'ISO 8601'}"
        )
        return encode_column(column.name, dates).take(column.codes)
    if attribute.type_name == "string":
        return _encode_text(column, parse_cells(str, "a string"))
    if attribute.type_name != "nominal":
        return _encode_numbers(column, parse_cells(float, "a number"), is_categorical=False)
    categories = {text: text for text in map(normalize_cell, attribute.categories)}
    strings = parse_cells(categories.__getitem__, "one of the declared categories")
    if not all(
        text.isdecimal() and CANONICAL_NUMBER_PATTERN.fullmatch(text) for text in categories
    ):
        return _encode_text(column, strings)
    return _encode_numbers(column, [text and int(text) for text in strings], is_categorical=True)


def _parse_cells(
    column: StringColumn, markers: frozenset[str], parse: Callable[[str], Any], description: str
) -> list[Any]:
    """Return the value of each of the distinct strings of `column`, or None if it is missing."""
    values = []
    for text in column.strings:
        try:
            values.append(None if text in markers else parse(text))
        except (ValueError, KeyError, re.error):
            raise column.build_error(
                column.find_first({text})[0],
                f"{text!r} is not {description}, as the @attribute line requires. Correct it, or "
                f"pass {format_option('missing', [text])}.",
            ) from None
    return values


def _encode_text(column: StringColumn, strings: Sequence[str | None]) -> Column:
    feature = Feature(column.name, "text", categorical=True)
    return build_dictionary_column(feature, column.codes, strings)


def _encode_numbers(column: StringColumn, numbers: Sequence[Any], is_categorical: bool) -> Column:
    """Return the column as integers if all `numbers` are integral, as in any other file."""
    known_numbers = [number for number in numbers if number is not None]
    is_integer = bool(known_numbers) and all(map(is_exact_integer, known_numbers))
    if is_integer:
        numbers = [None if number is None else int(number) for number in numbers]
    feature = Feature(column.name, "integer" if is_integer else "number", is_categorical)
    return build_dictionary_column(feature, column.codes, numbers)


def _convert_date_format(java_format: str) -> str:
    """Return the `strptime` format for a SimpleDateFormat pattern.

    >>> _convert_date_format("yyyy-MM-dd'T'HH:mm")
    '%Y-%m-%dT%H:%M'
    """

    def convert_field(match: re.Match[str]) -> str:
        codes = (code for key, code in _STRPTIME_CODES.items() if match[0].startswith(key))
        return next(codes, match["literal"] or match[0])

    return _DATE_FIELD_PATTERN.sub(convert_field, java_format)


def _parse_date(strptime_format: str, text: str) -> date:
    if not strptime_format:
        return datetime.fromisoformat(text)
    value = datetime.strptime(text, strptime_format)
    return value if re.search("%[HIM]", strptime_format) else value.date()
