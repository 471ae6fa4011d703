"""Inference of whether a column's strings are numbers, dates, times, durations or categories.

A type group is named after its simplest kind: "number" includes integers, and "date" includes
dates with times.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from itertools import filterfalse
from typing import Any, TypeAlias

from treecraft.files.raw_table import StringColumn
from treecraft.parsing.categories import parse_boolean
from treecraft.parsing.missing_markers import is_placeholder, remove_missing_cells
from treecraft.parsing.numbers import NUMERIC_CODE_PATTERN, NUMERIC_CONTENT_PATTERN, parse_number
from treecraft.parsing.temporal import parse_datetime, parse_duration, parse_time
from treecraft.table.kinds import Kind

# For each string that parses, its value under each convention with which it is valid. A convention
# is a decimal mark or a date order, and is "" in the other type groups.
Interpretations: TypeAlias = dict[str, Mapping[str, Any]]

_INFERRED_TYPE_GROUPS: tuple[Kind, ...] = ("number", "date", "time", "duration")
_SAMPLE_STRING_COUNT = 200

_MIN_UNKNOWN_UNIT_COUNT = 13  # An unknown word is a unit if it follows this many numbers.
_MAX_DISTINCT_UNKNOWN_UNITS = 3
_FRACTION_WITH_UNIT_PATTERN = re.compile(r"\d[.,]\d+[ kKMB]")

_MAX_INVALID_ROW_FRACTION = 0.1  # More rows of words than this may be categories, not errors.
_MAX_ORDINAL_INTEGER_COUNT = 12
_MIN_ORDINAL_WORD_FRACTION = 0.2
_MIN_REPEAT_COUNT = 2
_SERIAL_CODE_PATTERN = re.compile(r"(?=.*\d)(?:[A-Z].*|\d+[-/]?[A-Z]\w*)")
_MIN_SERIAL_CODE_COUNT = 13
_MIN_CODE_FRACTION = 0.1
_MIN_FIXED_CODE_LENGTH = 3
_MIN_ALPHANUMERIC_CODE_LENGTH = 4
_CODE_LIKE_NUMBER_PATTERN = re.compile(r"\d+(?:[eE]\d+)?")
# Hexadecimal, or a letter before a digit. O, I and l are more likely to be mistyped digits.
_ALPHANUMERIC_CODE_PATTERN = re.compile(r"^[\da-fA-F]+$|[^\dOoIl]\d")


def infer_type(
    column: StringColumn, user_markers: Collection[str]
) -> tuple[Kind, Interpretations] | None:
    """Return the type group of `column` and its parsed strings, or None if it holds categories."""
    strings = remove_missing_cells(column.strings, user_markers)
    if not strings:
        return "number", {}
    sample = strings[:: 1 + len(strings) // _SAMPLE_STRING_COUNT]
    type_group = _select_type_group(list(filter(NUMERIC_CONTENT_PATTERN.search, sample)))
    if type_group is None:
        return None
    candidates = list(filter(NUMERIC_CONTENT_PATTERN.search, strings))
    interpretations = parse_strings(type_group, candidates)
    unparsed = remove_missing_values(type_group, set(strings) - interpretations.keys(), ())
    if _is_categorical(column, interpretations, set(unparsed)):
        return None
    return type_group, interpretations


def remove_missing_values(
    type_group: Kind, strings: Iterable[str], user_markers: Collection[str]
) -> list[str]:
    """Return the `strings` that are not missing in a column of `type_group`."""
    strings = remove_missing_cells(strings, user_markers)
    # Among numbers and durations, a dash can also mean zero.
    return list(filterfalse(is_placeholder, strings)) if type_group == "date" else strings


def parse_strings(type_group: Kind, strings: Collection[str]) -> Interpretations:
    """Return the interpretations of the `strings` that are valid in `type_group`."""
    return _PARSERS[type_group](strings)


def _select_type_group(strings: Collection[str]) -> Kind | None:
    """Return the first type group in which the most `strings` parse, or None if none does."""
    best_group, best_count = None, 0
    for type_group in _INFERRED_TYPE_GROUPS:
        if best_count == len(strings):
            break
        if (parsed_count := len(parse_strings(type_group, strings))) > best_count:
            best_group, best_count = type_group, parsed_count
    return best_group


def _parse_numbers(strings: Collection[str]) -> Interpretations:
    numbers = {text: number for text in strings if (number := parse_number(text))}
    unknown_units = {
        text: number.unit for text, number in numbers.items() if number.has_unknown_unit
    }
    accepted_units = _select_plausible_units(unknown_units)
    return {
        text: number.values
        for text, number in numbers.items()
        if text not in unknown_units or number.unit in accepted_units
    }


def _select_plausible_units(units_by_string: Mapping[str, str]) -> set[str]:
    """Return the unknown suffixes that are units, because they follow a fraction or are common."""
    unit_counts = Counter(units_by_string.values())
    if len(unit_counts) > _MAX_DISTINCT_UNKNOWN_UNITS:
        return set()
    return {
        unit
        for text, unit in units_by_string.items()
        if unit_counts[unit] >= _MIN_UNKNOWN_UNIT_COUNT or _FRACTION_WITH_UNIT_PATTERN.search(text)
    }


def _parse_datetimes(strings: Collection[str]) -> Interpretations:
    return {text: values for text in strings if (values := parse_datetime(text))}


def _parse_unambiguous(parse: Callable[[str], Any], strings: Collection[str]) -> Interpretations:
    return {text: {"": value} for text in strings if (value := parse(text)) is not None}


_PARSERS: dict[Kind, Callable[[Collection[str]], Interpretations]] = {
    "number": _parse_numbers,
    "date": _parse_datetimes,
    "time": partial(_parse_unambiguous, parse_time),
    "duration": partial(_parse_unambiguous, parse_duration),
    "boolean": partial(_parse_unambiguous, parse_boolean),
}


def _is_categorical(column: StringColumn, parsed: Collection[str], unparsed: set[str]) -> bool:
    """Return whether the `parsed` strings are codes, or are categories like the `unparsed` ones."""
    are_integers = all(map(str.isdecimal, parsed))
    if are_integers and _are_numeric_codes(parsed):
        return True
    if not unparsed:
        return False
    if _are_alphanumeric_codes(parsed, unparsed):
        return True
    unparsed_row_count = sum(column.counts[text] for text in unparsed)
    row_count = unparsed_row_count + sum(column.counts[text] for text in parsed)
    if len(unparsed) > len(parsed) and unparsed_row_count / row_count > _MAX_INVALID_ROW_FRACTION:
        return True
    if not are_integers:
        return False
    do_strings_repeat = row_count >= _MIN_REPEAT_COUNT * (len(parsed) + len(unparsed))
    if len(parsed) <= _MAX_ORDINAL_INTEGER_COUNT and do_strings_repeat:
        return all(_is_ordinal_word(text, column.counts[text], row_count) for text in unparsed)
    return _are_mixed_with_serial_codes(parsed, unparsed)


def _are_numeric_codes(integers: Collection[str]) -> bool:
    """Return whether leading zeros or excessive length identify `integers` as codes."""
    code_count = sum(1 for text in integers if NUMERIC_CODE_PATTERN.fullmatch(text))
    if not code_count:
        return False
    has_fixed_length = _have_fixed_length(integers, _MIN_FIXED_CODE_LENGTH)
    return has_fixed_length or code_count / len(integers) >= _MIN_CODE_FRACTION


def _are_alphanumeric_codes(parsed: Collection[str], unparsed: Collection[str]) -> bool:
    """Return whether `parsed` strings such as 4E21 are codes, like `unparsed` ones such as 1A2B."""
    strings = [*parsed, *unparsed]
    if not all(map(str.isalnum, unparsed)) or not all(
        map(_CODE_LIKE_NUMBER_PATTERN.fullmatch, parsed)
    ):
        return False
    codes = set(filter(_ALPHANUMERIC_CODE_PATTERN.search, filterfalse(str.isdecimal, strings)))
    # One such string could be a typing error.
    unparsed_code_count = len(codes.intersection(unparsed))
    if _have_fixed_length(strings, _MIN_ALPHANUMERIC_CODE_LENGTH):
        return unparsed_code_count > 0 and len(codes) > max(1, _MIN_CODE_FRACTION * len(strings))
    return unparsed_code_count > 1 and len(codes) > len(strings) / 2


def _have_fixed_length(strings: Collection[str], min_length: int) -> bool:
    lengths = set(map(len, strings))
    return len(lengths) == 1 and min(lengths) >= min_length


def _is_ordinal_word(text: str, count: int, row_count: int) -> bool:
    """Return whether `text` continues a scale of integers, as in "2, 4, more" or "1, 2, 3+"."""
    if count < _MIN_REPEAT_COUNT or is_placeholder(text):
        return False
    return text[0].isdigit() or count / row_count >= _MIN_ORDINAL_WORD_FRACTION


def _are_mixed_with_serial_codes(integers: Collection[str], unparsed: Collection[str]) -> bool:
    """Return whether a column holds identifiers such as "349909" and "PC 17599"."""
    code_count = sum(1 for text in unparsed if _SERIAL_CODE_PATTERN.fullmatch(text))
    return code_count >= _MIN_SERIAL_CODE_COUNT and code_count > _MIN_CODE_FRACTION * len(integers)
