"""Detection of last rows such as "Mean" or "Total rain", whose numbers summarize the others."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from treecraft.files.cell_types import is_counter
from treecraft.files.raw_table import RawTable, StringColumn
from treecraft.parsing.numbers import DECIMAL_MARKS, parse_number

_Statistic: TypeAlias = Callable[..., Any]

_LABEL_SYNTAXES: dict[_Statistic, str] = {
    np.sum: r"(?:sub)?totals?|totaal|sum|summe|gesamt|overall|all|combined",
    np.mean: (
        r"means?|averages?|avg|overall|all|mittel(?:wert)?|durchschnitt|moyenne|^media|média"
        r"|promedio|gemiddelde?|medel|średnia|среднее|平均|평균"
    ),
    np.median: r"m[eé]dian[ae]?",
}
_LABEL_PATTERNS = {
    statistic: re.compile(rf"(?<![^\W_])(?:{syntax})(?![^\W_])", re.IGNORECASE)
    for statistic, syntax in _LABEL_SYNTAXES.items()
}
# These can accompany a mean, but prove nothing alone: Max may be the oldest person.
_OTHER_LABEL_PATTERN = re.compile(
    r"(?:min(?:imum)?|max(?:imum)?|count|n|range|var(?:iance)?|s[de]|std|st\w*\.? ?dev\w*)[.:]?",
    re.IGNORECASE,
)
_FRACTION_DIGITS_PATTERN = re.compile(r"[.,](\d+)\D*$")
_MAX_SUMMARY_ROW_COUNT = 8
_MIN_SUMMARIZED_VALUE_COUNT = 2


class SummaryRow(NamedTuple):
    """A row of statistics, and the cell that labels it."""

    row_index: int
    column_name: str
    label: str


def find_summary_row(table: RawTable) -> SummaryRow | None:
    """Return a last row whose label names a statistic that most of its numbers equal."""
    for column_index, last_cell in enumerate(table.get_row(table.row_count - 1)):
        if not _is_summary_label(last_cell):
            continue
        column = table.get_string_column(column_index)
        labels = _list_trailing_labels(column)
        data_row_count = table.row_count - len(labels)
        for row_index, label in enumerate(labels, data_row_count):
            if _holds_statistics(table, row_index, _select_statistics(label), data_row_count):
                return SummaryRow(row_index, column.name, label)
    return None


def _select_statistics(label: str) -> list[_Statistic]:
    return [statistic for statistic, pattern in _LABEL_PATTERNS.items() if pattern.search(label)]


def _is_summary_label(text: str) -> bool:
    return bool(_select_statistics(text) or _OTHER_LABEL_PATTERN.fullmatch(text))


def _list_trailing_labels(column: StringColumn) -> list[str]:
    """Return the last cells of `column` that name statistics. One that repeats is a category."""
    labels: list[str] = []
    for code in column.codes[::-1][:_MAX_SUMMARY_ROW_COUNT]:
        text = column.strings[code]
        if not _is_summary_label(text) or column.counts[text] > 1:
            break
        labels.insert(0, text)
    return labels


def _holds_statistics(
    table: RawTable, row_index: int, statistics: Sequence[_Statistic], data_row_count: int
) -> bool:
    matches = [
        _equals_statistic(table.get_string_column(index), cell, statistics, data_row_count)
        for index, cell in enumerate(table.get_row(row_index))
        if statistics and parse_number(cell) and not _is_row_number(table, index)
    ]
    return any(matches) and sum(matches) >= len(matches) / 2


def _is_row_number(table: RawTable, column_index: int) -> bool:
    """Return whether a column counts the rows, so that 3 below 1 and 2 is not their sum."""
    cells = table.get_sample_cells(column_index)
    return is_counter(cells, 0) or is_counter(cells, 1)


def _equals_statistic(
    column: StringColumn, cell: str, statistics: Sequence[_Statistic], data_row_count: int
) -> bool:
    """Return whether `cell` is a statistic of the first rows, to the digits that it shows."""
    fraction = _FRACTION_DIGITS_PATTERN.search(cell)
    tolerance = 0.5 * 10.0 ** -(len(fraction[1] if fraction else "") + 2 * ("%" in cell))
    numbers = list(map(parse_number, column.strings))
    for mark in DECIMAL_MARKS:
        values = np.array(
            [number.values.get(mark) if number else None for number in numbers], float
        )
        data_values = values[column.codes[:data_row_count]]
        data_values = data_values[np.isfinite(data_values)]
        if len(data_values) >= _MIN_SUMMARIZED_VALUE_COUNT:
            results = [statistic(data_values) for statistic in statistics]
            value = values[column.strings.index(cell)]
            # Any mean of zeros and ones rounds to one of them.
            is_binary = not fraction and np.isin(data_values, (0, 1)).all()
            if np.isclose(results, value, 1e-9, 0 if is_binary else tolerance).any():
                return True
    return False
