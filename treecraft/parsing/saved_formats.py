"""Parsing of strings in memory with the format that a model's column had in its training file.

The strings themselves take precedence over the saved format, as they do in a file. Each function
omits the strings that it cannot parse, and raises ValueError if the others are ambiguous.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from treecraft.parsing.categories import normalize_cell
from treecraft.parsing.centuries import POSIX_FIRST_YEAR
from treecraft.parsing.numbers import CURRENCY_PATTERN, THOUSANDS_SEPARATORS, parse_number
from treecraft.parsing.temporal import ISO_DATE_PATTERN, parse_datetime


def parse_number_strings(
    strings: Iterable[str], decimal: str = "", thousands: str = "", unit: str = ""
) -> tuple[dict[str, Any], str]:
    """Return the value of each of the `strings` that is a number, and their unit."""
    interpretations, examples_by_unit = {}, {}
    for text in strings:
        number = parse_number(normalize_cell(text))
        if number and (number.unit == unit or not number.has_unknown_unit):
            interpretations[text] = number.values
            if any(number.values.values()):
                examples_by_unit[number.unit] = text
    actual_unit = _select_unit(examples_by_unit, unit)
    used_mark = "," if "," in "".join(interpretations) else "."
    if used_mark == thousands:
        default_mark = THOUSANDS_SEPARATORS[used_mark]
    else:
        default_mark = used_mark if used_mark in (decimal, ".") else ""
    return _select_values(interpretations, default_mark, "decimal mark"), actual_unit


def parse_date_strings(
    strings: Iterable[str], date_order: str = "", first_year: int = 0
) -> dict[str, Any]:
    """Return the value of each of the `strings` that is a date in a notation other than ISO."""
    interpretations = {
        text: values
        for text in strings
        if not ISO_DATE_PATTERN.fullmatch(text)
        and (values := parse_datetime(normalize_cell(text), first_year or POSIX_FIRST_YEAR))
    }
    return _select_values(interpretations, date_order, "order of day and month")


def _select_unit(examples_by_unit: Mapping[str, str], saved_unit: str) -> str:
    """Return the only unit in `examples_by_unit`. A currency may be omitted from some strings."""
    units = [unit for unit in examples_by_unit if unit]
    for unit in units:
        text = examples_by_unit[unit]
        if saved_unit not in ("", unit):
            raise ValueError(f"the model was trained on values in {saved_unit}, not {text!r}")
        for other_unit, other_text in examples_by_unit.items():
            if other_unit != unit and (other_unit or not CURRENCY_PATTERN.fullmatch(unit)):
                raise ValueError(f"{text!r} and {other_text!r} are in different units")
    return units[0] if units else ""


def _select_values(
    interpretations: Mapping[str, Mapping[str, Any]], default: str, convention_name: str
) -> dict[str, Any]:
    """Return the values under the convention with which all are valid; `default` breaks a tie."""
    conventions = list(next(iter(interpretations.values()), ()))
    for text, candidates in interpretations.items():
        conventions = [convention for convention in conventions if convention in candidates]
        if not conventions:
            raise ValueError(f"{text!r} has another {convention_name} than the other values")
    if default in conventions:
        conventions = [default]
    for text, candidates in interpretations.items():
        if candidates[conventions[0]] != candidates[conventions[-1]]:
            raise ValueError(f"the {convention_name} in {text!r} is ambiguous")
    return {text: candidates[conventions[0]] for text, candidates in interpretations.items()}
