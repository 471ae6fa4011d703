"""Selection of a column's decimal mark, date order and century, and errors for other cells."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import date
from typing import Any

from treecraft.errors import TreecraftError
from treecraft.files.format_detection import ConventionOption, FormatDetector
from treecraft.files.options import format_option
from treecraft.files.raw_table import StringColumn
from treecraft.files.type_inference import Interpretations, remove_missing_values
from treecraft.parsing.centuries import select_first_year
from treecraft.parsing.numbers import CURRENCY_PATTERN, find_units
from treecraft.parsing.temporal import (
    FULL_YEAR_PATTERN,
    YEAR_FIRST_CANDIDATE_PATTERN,
    parse_datetime,
)
from treecraft.table.kinds import TYPE_DESCRIPTIONS, Kind, Reading
from treecraft.table.scalars import format_for_message

_CONVENTION_OPTIONS: dict[Kind, ConventionOption] = {"number": "decimal", "date": "dates"}
_MAX_PLAUSIBLE_YEAR_COUNT = 12
_MAX_PLAUSIBLE_YEARS_PER_DAY = 2


def resolve_values(
    column: StringColumn,
    type_group: Kind,
    interpretations: Interpretations,
    detector: FormatDetector,
    *,
    is_inferred: bool,
) -> tuple[dict[str, Any], Reading]:
    """Return the value of each non-missing string of `column`, and the format to save.

    `is_inferred` is false if `type_group` comes from a model. Raises if a string is invalid.
    """
    options, first_year = detector.options, detector.saved_format.first_year
    if type_group == "date":
        first_year = _detect_first_year(interpretations) if is_inferred else first_year
        interpretations = _apply_first_year(interpretations, first_year)
    convention = _select_convention(column, type_group, interpretations, detector)
    values = {
        text: candidates[convention]
        for text, candidates in interpretations.items()
        if convention in candidates
    }
    if invalid_strings := remove_missing_values(
        type_group, set(column.strings) - values.keys(), options.missing
    ):
        raise _build_invalid_cell_error(
            column, type_group, set(invalid_strings), interpretations, is_inferred
        )
    if type_group == "number":
        units = find_units(values)
        _validate_units(column, values, units, detector.saved_format.unit)
        unit = next(iter(units.values()), "")
        return values, detector.build_number_format(convention or ".", "".join(values), unit)
    if type_group == "date" and is_inferred and not options.dates:
        _validate_year_position(column, interpretations)
    depends_on_order = options.dates or any(
        candidates.get("dmy") != candidates.get("mdy") for candidates in interpretations.values()
    )
    return values, Reading(dates=convention if depends_on_order else "", first_year=first_year)


def _detect_first_year(dates: Interpretations) -> int:
    """Return the start of the century window for `dates`, or 0 if no year has two digits."""
    short_years: set[int] = set()
    full_years: set[int] = set()
    for text, candidates in dates.items():
        years = full_years if FULL_YEAR_PATTERN.match(text) else short_years
        years.add(_get_year(candidates))
    return select_first_year(short_years, full_years) if short_years else 0


def _apply_first_year(dates: Interpretations, first_year: int) -> Interpretations:
    """Return `dates` with two-digit years in the window from `first_year`, unless that is 0."""
    if not first_year:
        return dates
    # Conversion to UTC can move a date into either end of the window.
    inner_years = range(first_year + 1, first_year + 99)
    reparsed_dates = {
        text: values if _get_year(values) in inner_years else parse_datetime(text, first_year)
        for text, values in dates.items()
    }
    return {text: values for text, values in reparsed_dates.items() if values}


def _get_year(dates_by_order: Mapping[str, date]) -> int:
    return next(iter(dates_by_order.values())).year


def _select_convention(
    column: StringColumn,
    type_group: Kind,
    interpretations: Interpretations,
    detector: FormatDetector,
) -> str:
    """Return the convention with which the most strings are valid. `detector` breaks a tie."""
    if type_group not in _CONVENTION_OPTIONS or not interpretations:
        return ""
    is_number = type_group == "number"
    required_convention = (
        detector.get_required_decimal_mark(column.index) if is_number else detector.options.dates
    )
    if required_convention:
        return required_convention
    valid_counts = Counter(key for candidates in interpretations.values() for key in candidates)
    [(best_convention, best_count)] = valid_counts.most_common(1)
    if list(valid_counts.values()).count(best_count) == 1 or best_count < len(interpretations):
        return best_convention
    ambiguous_strings = {
        text for text, candidates in interpretations.items() if len(set(candidates.values())) > 1
    }
    if not ambiguous_strings:
        return best_convention
    convention = (
        detector.resolve_decimal_mark("".join(ambiguous_strings))
        if is_number
        else detector.resolve_date_order()
    )
    if convention is None:
        raise _build_ambiguity_error(column, type_group, ambiguous_strings, interpretations)
    return convention


def _build_ambiguity_error(
    column: StringColumn,
    type_group: Kind,
    ambiguous_strings: set[str],
    interpretations: Interpretations,
) -> TreecraftError:
    line_number, text = column.find_first(ambiguous_strings)
    alternatives = " or ".join(
        f"{format_option(_CONVENTION_OPTIONS[type_group], convention)} for {value}"
        for convention, value in interpretations[text].items()
    )
    problem = (
        "the day or the month could come first"
        if type_group == "date"
        else "the decimal mark is ambiguous"
    )
    return column.build_error(
        line_number,
        f"in {text!r} {problem}, and the rest of the file does not determine it. "
        f"Pass {alternatives}.",
    )


def _build_invalid_cell_error(
    column: StringColumn,
    type_group: Kind,
    invalid_strings: set[str],
    interpretations: Interpretations,
    is_inferred: bool,
) -> TreecraftError:
    line_number, text = column.find_first(invalid_strings)
    if text in interpretations:
        option = format_option(_CONVENTION_OPTIONS[type_group], next(iter(interpretations[text])))
        return column.build_error(
            line_number,
            f"{text!r} requires {option}, but the column is read with the other convention. "
            "Use one format for all cells.",
        )
    corrections = [f"pass {format_option('missing', [text])} if it denotes a missing value"]
    if column.table.location.line_label != "record":
        corrections.append(
            f"{format_option('skip', [line_number])} if the row holds units or notes"
        )
    if is_inferred:
        option = format_option("categorical", [column.name])
        corrections.append(f"{option} if the cells are categories")
    return column.build_error(
        line_number,
        f"the column {'holds' if is_inferred else 'should hold'} {TYPE_DESCRIPTIONS[type_group]}, "
        f"but this cell is {format_for_message(text)}. Correct it; or {', or '.join(corrections)}.",
    )


def _validate_year_position(column: StringColumn, date_strings: Collection[str]) -> None:
    """Raise for dates such as 23-01-18 if their last part varies too much to be the year."""
    first_parts, last_parts = set(), set()
    for text in date_strings:
        match = YEAR_FIRST_CANDIDATE_PATTERN.fullmatch(text)
        if match is None:
            return
        first_parts.add(match["year"])
        last_parts.add(match["day"])
    year_limit = max(_MAX_PLAUSIBLE_YEAR_COUNT, _MAX_PLAUSIBLE_YEARS_PER_DAY * len(first_parts))
    if len(last_parts) > year_limit:
        line_number, text = column.find_first(date_strings)
        raise column.build_error(
            line_number,
            f"in {text!r} the year could come first. Write years with four digits, or pass "
            f"{format_option('dates', 'dmy')} or 'mdy' if the year comes last.",
        )


def _validate_units(
    column: StringColumn, values: Mapping[str, float], units: Mapping[str, str], saved_unit: str
) -> None:
    """Raise if the nonzero `values` differ in unit, from each other or from `saved_unit`.

    Only a currency may be omitted from some cells.
    """
    unit_counts = Counter(units.get(text, "") for text, value in values.items() if value)
    if any(map(CURRENCY_PATTERN.fullmatch, unit_counts)):
        del unit_counts[""]

    def find_first_in_units(selected_units: Collection[str]) -> tuple[int, str]:
        return column.find_first({text for text in values if units.get(text, "") in selected_units})

    if saved_unit and (unexpected_units := unit_counts.keys() - {saved_unit, ""}):
        line_number, text = find_first_in_units(unexpected_units)
        raise column.build_error(
            line_number,
            f"the model was trained on values in {saved_unit}, not {text!r}. Convert the column.",
        )
    if len(unit_counts) > 1:
        [(most_common_unit, _)] = unit_counts.most_common(1)
        line_number, text = find_first_in_units(unit_counts.keys() - {most_common_unit})
        _, typical_text = find_first_in_units({most_common_unit})
        raise column.build_error(
            line_number,
            f"{text!r} and {typical_text!r} are in different units. Use one unit, or pass "
            f"{format_option('categorical', [column.name])} if the cells are categories.",
        )
