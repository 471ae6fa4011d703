"""Type inference for in-memory text columns that contain numbers or dates.

For example, a single `?` makes pandas read a numeric column as text. Files have different rules,
which are in `files.type_inference`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.parsing.missing_markers import is_missing_marker
from treecraft.parsing.numbers import (
    FORMATTED_NUMBER_PATTERN,
    INTEGER_PATTERN,
    NUMERIC_CODE_PATTERN,
    NUMERIC_PREFIX_PATTERN,
    find_numeric_strings,
    parse_plain_number,
)
from treecraft.parsing.temporal import ISO_DATE_PATTERN, NUMERIC_DATE_PATTERN
from treecraft.table.array_encoding import encode_list
from treecraft.table.categories import build_integer_column
from treecraft.table.columns import Column
from treecraft.table.kinds import Reading
from treecraft.table.scalars import format_for_message

# Up to these numbers of distinct strings, a column that cannot be parsed is accepted as text.
_MAX_DATE_CATEGORIES = 20  # non-ISO dates, such as 31/01/2024
_MAX_FORMATTED_NUMBER_CATEGORIES = 20  # such as $1,200 or 12%
_MAX_INTEGER_CATEGORIES = 20  # integers, among non-numeric strings
_MAX_NON_INTEGER_CATEGORIES = 2  # numbers that are not all integers, among non-numeric strings

# Non-numeric strings in up to this fraction of the rows are invalid values, not categories.
_MAX_INVALID_ROW_FRACTION = 0.1
_ISO_DATE_LENGTH = len("YYYY-MM-DD")


def infer_memory_column(column: Column) -> Column:
    """Return the text `column` parsed as numbers or dates, or unchanged if it contains neither.

    Raise TreecraftError if it appears to contain numbers or dates but cannot be parsed.

    >>> infer_memory_column(encode_list("x", ["1.5", "?"], categorical=False)).tolist()
    [1.5, None]
    >>> infer_memory_column(encode_list("x", ["007", "12"], categorical=False)).tolist()
    ['007', '12']
    """
    strings: Sequence[Any] = column.categories
    if not any(map(NUMERIC_PREFIX_PATTERN.match, strings)):
        return column
    numeric_strings = find_numeric_strings(strings)
    missing_markers = set(filter(is_missing_marker, strings))
    other_strings = set(strings) - numeric_strings - missing_markers
    if not other_strings:
        # Single digits without markers are usually categories converted with `astype(str)`.
        if not missing_markers and all(len(string) == 1 for string in numeric_strings):
            return column
        return _parse_categories(column, parse_plain_number, numeric_strings)
    if not numeric_strings and all(map(ISO_DATE_PATTERN.fullmatch, other_strings)):
        with suppress(ValueError):
            return _parse_categories(column, _parse_iso_date_or_datetime, other_strings)
    _reject_unparsed_dates(column.feature.name, other_strings)
    if not any(map(NUMERIC_CODE_PATTERN.fullmatch, other_strings)):
        _reject_invalid_numbers(column, numeric_strings, other_strings)
    return column


def _parse_categories(
    column: Column, parse_string: Callable[[str], Any], valid_strings: set[str]
) -> Column:
    """Return `column` with its `valid_strings` parsed, and its other categories missing."""
    dictionary = [
        parse_string(str(category)) if category in valid_strings else None
        for category in column.categories
    ]
    # The code -1 selects the appended None.
    parsed = encode_list(column.feature.name, [*dictionary, None], False).take(column.values)
    has_markers = any(category and category not in valid_strings for category in column.categories)
    feature = evolve(parsed.feature, reading=Reading(has_markers=has_markers))
    return build_integer_column(feature, parsed.values, parsed.missing_mask)


def _parse_iso_date_or_datetime(string: str) -> date:
    if len(string) == _ISO_DATE_LENGTH:
        return date.fromisoformat(string)
    return datetime.fromisoformat(string)


def _reject_unparsed_dates(name: str, strings: set[str]) -> None:
    """Raise TreecraftError if `strings` are all dates, and too many to be categories."""
    if len(strings) > _MAX_DATE_CATEGORIES and all(map(NUMERIC_DATE_PATTERN.fullmatch, strings)):
        raise TreecraftError(
            f"Column {name!r} is text that looks like dates, such as {min(strings)!r}. Convert it "
            f"to dates, use read_table, or pass categorical=[{name!r}] if the values are "
            "categories."
        )


def _reject_invalid_numbers(
    column: Column, numeric_strings: set[str], other_strings: set[str]
) -> None:
    """Raise TreecraftError if `other_strings` appear to be invalid values in a numeric column."""
    has_formatted_numbers = len(column.categories) > _MAX_FORMATTED_NUMBER_CATEGORIES and all(
        map(FORMATTED_NUMBER_PATTERN.fullmatch, other_strings)
    )
    if not (has_formatted_numbers or _exceeds_numeric_category_limit(numeric_strings)):
        return
    is_invalid_category = [category in other_strings for category in column.categories]
    invalid_mask = np.array([*is_invalid_category, False])[column.values]
    if (
        has_formatted_numbers
        or len(other_strings) == 1
        or invalid_mask.mean() <= _MAX_INVALID_ROW_FRACTION
    ):
        name, row = column.feature.name, int(invalid_mask.argmax())
        invalid_value = format_for_message(column.categories[column.values[row]])
        raise TreecraftError(
            f"Column {name!r} is text that looks like numbers, but row {row} holds "
            f"{invalid_value}. Replace such values with unformatted numbers or missing values, or "
            f"pass categorical=[{name!r}] to read every value as a category."
        )


def _exceeds_numeric_category_limit(numeric_strings: set[str]) -> bool:
    if len(numeric_strings) > _MAX_INTEGER_CATEGORIES:
        return True
    return len(numeric_strings) > _MAX_NON_INTEGER_CATEGORIES and not all(
        map(INTEGER_PATTERN.fullmatch, numeric_strings)
    )
