"""Conversion of regular numbers and ISO dates with Arrow compute, without a Python loop.

This is only an optimization. It either returns the column that `column_encoding` would build from
the same strings, or returns None; it never reports an error.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve, frozen

from treecraft.files.arrow_buffers import build_string_array, view_as_numpy, view_string_bytes
from treecraft.files.format_detection import FormatDetector
from treecraft.files.raw_table import SAMPLE_ROW_COUNT
from treecraft.parsing.categories import normalize_cell
from treecraft.parsing.missing_markers import is_missing_cell, remove_missing_cells
from treecraft.parsing.numbers import (
    DECIMAL_MARKS,
    DECIMAL_POINT_CURRENCIES,
    FLOAT64_EXACT_INTEGER_LIMIT,
    NEUTRAL_SEPARATORS,
    THOUSANDS_SEPARATORS,
    build_number_syntax,
    find_unit_affixes,
)
from treecraft.parsing.temporal import ISO_DATE_SYNTAX, ISO_DATETIME_SYNTAX, ISO_INSTANT_SYNTAX
from treecraft.table.categories import build_integer_column
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import Feature, Kind, Reading

MIN_STRINGS_PER_THREAD = 50_000

# For each kind: its syntax, its Arrow type, and the integer type in which Arrow stores that.
_ISO_FORMATS: dict[Kind, tuple[str, pa.DataType, type[np.integer]]] = {
    "date": (ISO_DATE_SYNTAX, pa.date32(), np.int32),
    "datetime": (ISO_DATETIME_SYNTAX, pa.timestamp("us"), np.int64),
    "instant": (ISO_INSTANT_SYNTAX, pa.timestamp("us", "UTC"), np.int64),
}


@frozen(eq=False)
class _MatchedStrings:
    """The non-missing strings of a column, and their positions among all its strings."""

    strings: pa.Array
    is_present: Array
    has_markers: bool  # whether a missing string is not empty

    def build_column(self, feature: Feature, present_values: Array) -> Column:
        """Return the column that has `present_values` at these positions, and is else missing."""
        feature = evolve(feature, reading=evolve(feature.reading, has_markers=self.has_markers))
        if feature.kind == "number":
            return Column(feature, self._expand(present_values, np.nan))
        integers = self._expand(present_values.astype(np.int64), 0)
        return build_integer_column(feature, integers, ~self.is_present)

    def _expand(self, present_values: Array, fill_value: float) -> Array:
        values = np.full(len(self.is_present), fill_value, present_values.dtype)
        values[self.is_present] = present_values
        return values


def parse_regular_strings(
    strings: pa.Array, column_index: int, detector: FormatDetector
) -> Column | None:
    """Return `strings` as a column if all that are not missing have one regular format."""
    first_cells = map(normalize_cell, strings[:SAMPLE_ROW_COUNT].to_pylist())
    sample = remove_missing_cells(first_cells, detector.options.missing)
    if not sample:
        return None
    try:
        for kind, (syntax, _, _) in _ISO_FORMATS.items():
            if matched := _match_strings(strings, sample, syntax, detector.options.missing):
                return _convert_iso_dates(matched, kind, column_index, detector)
        return _parse_numbers(strings, sample, column_index, detector)
    except pa.ArrowInvalid:  # For example February 30, or an integer beyond 64 bits.
        return None


def _match_strings(
    strings: pa.Array, sample: Sequence[str], syntax: str, user_markers: Collection[str]
) -> _MatchedStrings | None:
    """Return the `strings` that match `syntax`, or None unless all the others are missing."""
    if not all(map(re.compile(syntax, re.ASCII).fullmatch, sample)):
        return None
    if b" " in _join_strings(strings):
        strings = pc.ascii_trim(strings, " ")
    is_present = _map_in_threads(
        partial(pc.match_substring_regex, pattern=f"^(?:{syntax})$"), strings
    )
    if user_markers:
        is_present = pc.and_not(is_present, pc.is_in(strings, build_string_array(user_markers)))
    other_cells = []
    if is_present.false_count:
        other_cells = pc.unique(strings.filter(pc.invert(is_present))).to_pylist()
        if not all(is_missing_cell(normalize_cell(cell), user_markers) for cell in other_cells):
            return None
        strings = strings.filter(is_present)
    present_mask = view_as_numpy(is_present.cast(pa.uint8()), np.bool_)
    return _MatchedStrings(strings, present_mask, any(map(normalize_cell, other_cells)))


def _convert_iso_dates(
    matched: _MatchedStrings, kind: Kind, column_index: int, detector: FormatDetector
) -> Column:
    _, arrow_type, storage_type = _ISO_FORMATS[kind]
    reading = Reading(dates=detector.options.dates or "")
    feature = Feature(detector.table.column_names[column_index], kind, reading=reading)
    return matched.build_column(
        feature, view_as_numpy(matched.strings.cast(arrow_type), storage_type)
    )


def _parse_numbers(
    strings: pa.Array, sample: Sequence[str], column_index: int, detector: FormatDetector
) -> Column | None:
    prefix, suffix = find_unit_affixes(sample[0])
    unit = (prefix + suffix).strip()
    if unit and detector.saved_format.unit not in ("", unit):
        return None
    matches_by_mark = {}
    for mark in _list_candidate_marks(strings, prefix, column_index, detector):
        syntax = build_number_syntax(mark, prefix, suffix)
        if matched := _match_strings(strings, sample, syntax, detector.options.missing):
            matches_by_mark[mark] = matched
    if not matches_by_mark:
        return None
    first_mark, matched = next(iter(matches_by_mark.items()))
    used_marks = _find_used_marks(matched.strings)
    is_ambiguous = len(matches_by_mark) > 1 and used_marks
    decimal_mark = detector.resolve_decimal_mark(used_marks) if is_ambiguous else first_mark
    if decimal_mark is None:
        return None
    plain_strings = _remove_formatting(matched.strings, decimal_mark, prefix + suffix)
    kind, values = _convert_plain_numbers(plain_strings)
    reading = detector.build_number_format(decimal_mark, used_marks, unit)
    feature = Feature(detector.table.column_names[column_index], kind, reading=reading)
    return matched.build_column(feature, values)


def _list_candidate_marks(
    strings: pa.Array, prefix: str, column_index: int, detector: FormatDetector
) -> Sequence[str]:
    required_mark = detector.get_required_decimal_mark(column_index)
    if prefix.strip() in DECIMAL_POINT_CURRENCIES:
        # With a decimal comma, each such number needs the special rule in `parse_number`.
        return () if required_mark == "," else (".",)
    if required_mark:
        return (required_mark,)
    return DECIMAL_MARKS if _find_used_marks(strings) else (".",)


def _find_used_marks(strings: pa.Array) -> str:
    """Return the DECIMAL_MARKS that occur in `strings`, joined."""
    content = _join_strings(strings)
    return "".join(mark for mark in DECIMAL_MARKS if mark.encode() in content)


def _remove_formatting(strings: pa.Array, decimal_mark: str, affix: str) -> pa.Array:
    """Return `strings` without `affix` and thousands separators, and with a decimal point."""
    replacements = {affix: "e-2" if "%" in affix else ""} if affix else {}
    replacements |= dict.fromkeys(THOUSANDS_SEPARATORS[decimal_mark] + NEUTRAL_SEPARATORS, "")
    if decimal_mark != ".":
        replacements[decimal_mark] = "."
    content = _join_strings(strings)
    for old_text, new_text in replacements.items():
        if old_text.encode() in content:
            strings = pc.replace_substring(strings, old_text, new_text)
    return strings


def _convert_plain_numbers(strings: pa.Array) -> tuple[Kind, Array]:
    """Return the kind and the values of `strings`. They are integers if all are exact ones."""
    values = view_as_numpy(
        _map_in_threads(partial(pc.cast, target_type=pa.float64()), strings), np.float64
    )
    if not (np.isfinite(values).all() and (values == np.rint(values)).all()):
        return "number", values
    may_be_rounded = np.abs(values) >= FLOAT64_EXACT_INTEGER_LIMIT
    if not may_be_rounded.any():
        return "integer", values
    is_float = pc.match_substring_regex(strings, "[.eE]").cast(pa.uint8())
    if (may_be_rounded & view_as_numpy(is_float, np.bool_)).any():
        return "number", values
    return "integer", view_as_numpy(strings.cast(pa.int64()), np.int64)


def _join_strings(strings: pa.Array) -> bytes:
    return view_string_bytes(strings).tobytes()


def _map_in_threads(function: Callable[[pa.Array], pa.Array], strings: pa.Array) -> pa.Array:
    """Return the elementwise `function` of `strings`. Arrow alone would use only one thread."""
    thread_count = min(pa.cpu_count(), len(strings) // MIN_STRINGS_PER_THREAD)
    if thread_count <= 1:
        return function(strings)
    slice_length = math.ceil(len(strings) / thread_count)
    slices = [strings.slice(start, slice_length) for start in range(0, len(strings), slice_length)]
    with ThreadPoolExecutor(thread_count) as executor:
        return pa.concat_arrays(list(executor.map(function, slices)))
