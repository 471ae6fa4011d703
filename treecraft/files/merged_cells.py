"""Merged cells of a sheet: their values in the data, and headers that span rows or columns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from treecraft.files.header import Row
from treecraft.files.sheet_layout import CellRange


class MergedCell(NamedTuple):
    """The indices of the rows and columns that share one value."""

    rows: range
    columns: Sequence[int]


def select_merged_cells(
    rows: Sequence[Sequence[Any]], ranges: Iterable[CellRange]
) -> list[MergedCell]:
    """Return the merged `ranges` within `rows`, except titles and notes.

    A title or note spans columns, and is the only value in its row. A column that has no value of
    its own only widens its neighbor, and is left out of each range.
    """

    @cache
    def has_own_values(column_index: int) -> bool:
        return any(row[column_index] != "" for row in rows)

    merged_cells = []
    for (top, left), (bottom, right) in ranges:
        width = len(rows[top])
        columns = list(filter(has_own_values, range(left, min(right + 1, width))))
        if len(columns) == 1 or rows[top].count("") < width - 1:
            merged_cells.append(MergedCell(range(top, min(bottom + 1, len(rows))), columns))
    return merged_cells


def fill_merged_cells(rows: Sequence[list[Any]], merged_cells: Iterable[MergedCell]) -> None:
    """Copy the value of each of the `merged_cells` to all of its cells in `rows`."""
    for cell in merged_cells:
        value = rows[cell.rows[0]][cell.columns[0]]
        for row_index, column_index in product(cell.rows, cell.columns):
            rows[row_index][column_index] = value


def flatten_header(rows: Sequence[Row], index: int, merged_cells: Sequence[MergedCell]) -> Row:
    """Return the last row of the header that includes `rows[index]`, with each column's name.

    `rows` are the first rows of the sheet, in which only the first cell of a range has its value.
    """
    while index + 1 < len(rows) and _continues_header(rows[index + 1], index, merged_cells):
        index += 1
    names = _get_filled_cells(rows, index, merged_cells)
    for upper_index in reversed(range(index)):
        grouped_columns = _find_grouped_columns(upper_index, merged_cells)
        if not grouped_columns:
            break
        upper_names = _get_filled_cells(rows, upper_index, merged_cells)
        names = _qualify_names(names, upper_names, grouped_columns)
    return Row(index + 1, _number_names(names, _find_grouped_columns(index, merged_cells)))


def _continues_header(next_row: Row, index: int, merged_cells: Sequence[MergedCell]) -> bool:
    """Return whether `next_row` is part of the header that includes the row at `index`."""
    grouped_columns = _find_grouped_columns(index, merged_cells)
    filled_columns = {column for column, text in enumerate(next_row.cells) if text.strip()}
    if any(index in cell.rows[:-1] for cell in merged_cells):
        return bool(grouped_columns) or not filled_columns
    return bool(filled_columns) and filled_columns <= grouped_columns


def _find_grouped_columns(index: int, merged_cells: Sequence[MergedCell]) -> set[int]:
    """Return the columns that share a cell with another column in the row at `index`."""
    groups = (cell.columns for cell in merged_cells if index in cell.rows)
    return {column for columns in groups if len(columns) > 1 for column in columns}


def _get_filled_cells(
    rows: Sequence[Row], index: int, merged_cells: Sequence[MergedCell]
) -> list[str]:
    texts_by_column = {
        column: rows[cell.rows[0]].cells[cell.columns[0]]
        for cell in merged_cells
        if index in cell.rows
        for column in cell.columns
    }
    own_texts = enumerate(rows[index].cells)
    return [texts_by_column.get(column, text).strip() for column, text in own_texts]


def _qualify_names(
    names: list[str], upper_names: list[str], grouped_columns: set[int]
) -> list[str]:
    """Return `names` with a duplicate prefixed by its group, and a blank taken from above."""
    counts, qualified_names = Counter(names), []
    for column, (name, upper_name) in enumerate(zip(names, upper_names, strict=True)):
        if not name and column not in grouped_columns:
            name = upper_name
        elif name and counts[name] > 1 and upper_name != name:
            name = f"{upper_name} {name}".strip()
        qualified_names.append(name)
    return qualified_names


def _number_names(names: list[str], grouped_columns: set[int]) -> list[str]:
    """Return `names` with a number after each repetition in `grouped_columns`: a, a 2, a 3."""
    counts, numbered_names = Counter[str](), []
    for column, name in enumerate(names):
        counts[name] += 1
        is_repetition = column in grouped_columns and counts[name] > 1
        numbered_names.append(f"{name} {counts[name]}" if is_repetition else name)
    return numbered_names
