"""A coarse type for single cells, as evidence of which rows are names, data or notes."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypeAlias

from treecraft.parsing.categories import normalize_cell
from treecraft.parsing.missing_markers import is_missing_cell
from treecraft.parsing.numbers import NUMERIC_CONTENT_PATTERN, parse_number
from treecraft.parsing.temporal import parse_datetime, parse_time

CellType: TypeAlias = Literal["missing", "number", "temporal", "text"]

VALUE_TYPES = ("number", "temporal")  # The types that column names seldom have.
_PLACEHOLDER_CHARACTERS = "-–—.*_"
_MIN_COLUMN_TYPE_FRACTION = 0.9


def classify_cell(cell: str) -> CellType:
    """Return the type of `cell`.

    >>> [classify_cell(cell) for cell in (" 1,5", "10:30", "4WD", "?")]
    ['number', 'temporal', 'text', 'missing']
    """
    text = normalize_cell(cell)
    if is_missing_cell(text, ()) or not text.strip(_PLACEHOLDER_CHARACTERS):
        return "missing"
    if not NUMERIC_CONTENT_PATTERN.search(text):
        return "text"
    if (number := parse_number(text)) and not number.has_unknown_unit:
        return "number"
    return "temporal" if parse_datetime(text) or parse_time(text) else "text"


def classify_column(cells: Iterable[str]) -> CellType:
    """Return the type of nearly all the non-missing `cells`, or "text" if they are mixed."""
    type_counts: Counter[CellType] = Counter()
    for cell, count in Counter(cells).items():
        type_counts[classify_cell(cell)] += count
    del type_counts["missing"]
    if not type_counts:
        return "missing"
    [(cell_type, count)] = type_counts.most_common(1)
    return cell_type if count >= _MIN_COLUMN_TYPE_FRACTION * type_counts.total() else "text"


def contains_value(cells: Iterable[str]) -> bool:
    """Return whether any of `cells` is a number, a date or a time."""
    return any(classify_cell(cell) in VALUE_TYPES for cell in cells)


def has_value_column(rows: Iterable[Iterable[str]]) -> bool:
    """Return whether a column that all `rows` have holds numbers, dates or times."""
    return any(classify_column(cells) in VALUE_TYPES for cells in zip(*rows, strict=False))


def is_counter(cells: Iterable[str], start: int) -> bool:
    """Return whether `cells` are the consecutive integers from `start`."""
    return all(cell == str(number) for number, cell in enumerate(cells, start))
