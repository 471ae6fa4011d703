"""Classification of a table's first row as column names or data, from the rows below it."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest
from typing import Literal, TypeAlias

from treecraft.files.cell_types import VALUE_TYPES, classify_cell, classify_column, is_counter
from treecraft.parsing.numbers import parse_number

# The relation of a column's first cell to its other cells.
_Evidence: TypeAlias = Literal[
    "other_type",  # "age" above numbers, or a generic name such as "label" above other strings
    "new_category",  # "sex" above "m", "f", "f", "m"
    "unique_text",  # "owner" or "Ann" above names
    "known_category",  # "f" above "m", "f", "f", "m"
    "same_type",  # 1.5 or 2019 above numbers
    "none",
]
_Numbers: TypeAlias = Sequence[float]

_MIN_CATEGORY_CELL_COUNT = 4
_MAX_SINGLETON_FRACTION = 0.25  # It estimates the probability that a value is a new category.
_MAX_CLOSED_SET_SINGLETON_FRACTION = 0.05
_MIN_DECISIVE_CATEGORY_COUNT = 4
_MIN_VALUES_PER_NEW_CATEGORY = 4
_GENERIC_NAME_PATTERN = re.compile(
    r"(?:[a-z]+[ _])?(?:name|id)|label|target|class|category|type|group|text|description|item"
    r"|product|sample|subject|student|user|country|region|city|sex|gender|species",
    re.IGNORECASE,
)

_YEARS = range(1700, 2101)
_MIN_SHORT_SEQUENCE_LENGTH = 3
_MIN_ARITHMETIC_SEQUENCE_LENGTH = 4
_MIN_MONOTONE_SEQUENCE_LENGTH = 8
_MIN_YEAR_RATIO = 2  # Between a name and every value of its column.
_MIN_MAGNITUDE_RATIO = 10


def classify_first_row(
    first_row: Sequence[str], other_rows: Sequence[Sequence[str]]
) -> Literal["names", "data", "ambiguous"]:
    """Return what `first_row` holds. Without evidence that it is data, it holds names.

    >>> classify_first_row(["1.5", "oak"], [["1.7", "elm"], ["1.2", "oak"]])
    'data'
    >>> classify_first_row(["town", "2019", "2020"], [["Oslo", "5", "7"]])
    'names'
    """
    # A copy of the row is no evidence, because concatenated files repeat their header.
    rows = [row for row in other_rows if row != first_row or len(row) == 1]
    columns = [
        [cell.strip() for cell in cells] for cells in zip_longest(first_row, *rows, fillvalue="")
    ][: len(first_row)]
    if not any(_resembles_data(cells[0], cells[1:]) for cells in columns):
        return "names"
    if _has_default_labels(columns):
        return "names"
    evidence = [_find_evidence(cells[0], cells[1:]) for cells in columns]
    number_columns = [
        list(map(_parse_value, cells))
        for cells, relation in zip(columns, evidence, strict=True)
        if relation == "same_type" and classify_cell(cells[0]) == "number"
    ]
    counts = Counter(evidence)
    numbers = [values[0] for values in number_columns]
    is_increasing = bool(numbers) and _is_increasing(numbers)
    if _could_be_sequence(numbers) and any(
        relation == "new_category" and _is_closed_set(cells[1:])
        for cells, relation in zip(columns, evidence, strict=True)
    ):
        counts.update(new_category=-1, other_type=1)
    if numbers and (
        (is_increasing and counts["other_type"])
        or _are_numeric_names(number_columns, has_row_labels=not columns[0][0])
    ):
        counts["same_type"] -= len(numbers)
    could_be_names = _is_index(numbers) or (
        (is_increasing or not rows) and counts["unique_text"] + counts["new_category"] > 0
    )
    return _weigh_evidence(counts, could_be_names)


def _weigh_evidence(
    counts: Counter[_Evidence], could_numbers_be_names: bool
) -> Literal["names", "data", "ambiguous"]:
    name_count = counts["other_type"] + counts["new_category"]
    value_count = counts["same_type"] + counts["known_category"]
    if counts["other_type"]:
        return "names" if name_count >= value_count else "ambiguous"
    if not value_count or (not counts["same_type"] and name_count > value_count):
        return "names"
    is_decisive = counts["known_category"] >= _MIN_DECISIVE_CATEGORY_COUNT or (
        counts["same_type"] and (counts["known_category"] or not could_numbers_be_names)
    )
    is_consistent = value_count >= _MIN_VALUES_PER_NEW_CATEGORY * name_count
    return "data" if is_decisive and is_consistent else "ambiguous"


def _has_default_labels(columns: Sequence[Sequence[str]]) -> bool:
    """Return whether the rows or the text `columns` are numbered, as pandas and R write them."""
    corner_cell, *row_labels = columns[0]
    if not corner_cell and row_labels:
        return is_counter(row_labels, 0) or is_counter(row_labels, 1)
    return is_counter((cells[0] for cells in columns), 0) and any(
        set(map(classify_cell, cells[1:])) - {"missing"} == {"text"} for cells in columns
    )


def _is_closed_set(cells: Sequence[str]) -> bool:
    """Return whether the categories in `cells` repeat so often that a new one is improbable."""
    counts = Counter(filter(None, cells))
    return list(counts.values()).count(1) + 1 <= _MAX_CLOSED_SET_SINGLETON_FRACTION * counts.total()


def _could_be_sequence(numbers: _Numbers) -> bool:
    is_long = len(numbers) >= _MIN_SHORT_SEQUENCE_LENGTH
    has_pattern = is_long or _is_index(numbers) or _are_years(numbers)
    return bool(numbers) and has_pattern and _is_increasing(numbers)


def _resembles_data(first_cell: str, cells: Sequence[str]) -> bool:
    return first_cell in cells or classify_cell(first_cell) in VALUE_TYPES


def _find_evidence(first_cell: str, cells: Sequence[str]) -> _Evidence:
    cell_type, column_type = classify_cell(first_cell), classify_column(cells)
    if cell_type == "missing":
        return "none"
    if cell_type in VALUE_TYPES and column_type in (cell_type, "missing"):
        return "other_type" if _has_unique_unit(first_cell, cells) else "same_type"
    if first_cell in cells:
        # A checkbox column holds its own name in each row where the box is checked.
        is_checkbox = re.match("[A-Z].", first_cell) and set(cells) == {first_cell, ""}
        return "none" if is_checkbox else "known_category"
    if column_type in VALUE_TYPES or _GENERIC_NAME_PATTERN.fullmatch(first_cell):
        return "other_type"
    if cell_type in VALUE_TYPES and cell_type in map(classify_cell, cells):
        return "same_type"
    counts = Counter(filter(None, cells))
    is_categorical = counts.total() >= _MIN_CATEGORY_CELL_COUNT and (
        list(counts.values()).count(1) <= _MAX_SINGLETON_FRACTION * counts.total()
    )
    return "new_category" if is_categorical else "unique_text"


def _has_unique_unit(first_cell: str, cells: Sequence[str]) -> bool:
    """Return whether `first_cell` has a unit, as "25%" does, above numbers that have none."""
    first_number = parse_number(first_cell)
    units = (number.unit for number in map(parse_number, cells) if number)
    return bool(first_number and first_number.unit) and set(units) == {""}


def _parse_value(cell: str) -> float:
    """Return the number in `cell` under any valid decimal mark, or NaN."""
    number = parse_number(cell)
    return next(iter(number.values.values())) if number else float("nan")


def _are_numeric_names(columns: Sequence[_Numbers], has_row_labels: bool) -> bool:
    """Return whether the first numbers of `columns` form a pattern that the later rows lack."""
    names, *rows = zip(*columns, strict=True)

    def is_distinctive(has_pattern: Callable[[_Numbers], bool]) -> bool:
        return has_pattern(names) and sum(map(has_pattern, rows)) <= (len(rows) - bool(rows)) / 2

    if _is_index(names):  # as pandas names columns
        has_fractions = all(any(value % 1 > 0 for value in values) for values in columns)
        is_long = len(names) >= _MIN_SHORT_SEQUENCE_LENGTH
        return is_long or has_row_labels or (len(names) > 1 and has_fractions)
    if len(names) == 1:
        return _are_years(names) and _differs_in_magnitude(columns[0], _MIN_YEAR_RATIO)
    if any(map(is_distinctive, (_are_years, _are_consecutive_years, _is_long_sequence))):
        return True
    return (
        len(names) >= _MIN_SHORT_SEQUENCE_LENGTH
        and bool(rows)
        and is_distinctive(_is_increasing)
        and all(_differs_in_magnitude(values, _MIN_MAGNITUDE_RATIO) for values in columns)
    )


def _differs_in_magnitude(values: _Numbers, ratio: float) -> bool:
    first_value, *other_values = map(abs, values)
    return not any(first_value / ratio <= value <= first_value * ratio for value in other_values)


def _is_index(numbers: _Numbers) -> bool:
    return bool(numbers) and list(numbers) == list(range(len(numbers)))


def _is_increasing(numbers: _Numbers) -> bool:
    return all(previous < number for previous, number in pairwise(numbers))


def _are_years(numbers: _Numbers) -> bool:
    return all(isinstance(number, int) and number in _YEARS for number in numbers)


def _are_consecutive_years(numbers: _Numbers) -> bool:
    return _are_years(numbers) and _find_steps(numbers) in ({1}, {-1})


def _is_long_sequence(numbers: _Numbers) -> bool:
    """Return whether `numbers` are too regular to be in that order by chance."""
    is_monotone = _is_increasing(numbers) or _is_increasing(numbers[::-1])
    is_arithmetic = len(_find_steps(numbers)) == 1
    min_length = _MIN_ARITHMETIC_SEQUENCE_LENGTH if is_arithmetic else _MIN_MONOTONE_SEQUENCE_LENGTH
    return is_monotone and len(numbers) >= min_length


def _find_steps(numbers: _Numbers) -> set[float]:
    return {round(number - previous, 9) for previous, number in pairwise(numbers)}
