"""Checks that the rows which lack their last cells are data, and not notes or fragments."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np
from attrs import frozen

from treecraft.files.cell_types import VALUE_TYPES, classify_cell, classify_column
from treecraft.files.header import count_required_cells
from treecraft.files.options import ReadOptions, format_option
from treecraft.files.raw_table import SAMPLE_ROW_COUNT, RawTable, StringColumn
from treecraft.table.columns import Array

_MIN_ROWS_FOR_TRUNCATION = 10
# A comment or footnote mark, a label such as "Source:", or a sentence.
_NOTE_PATTERN = re.compile(r"[#*(\[©%]|--|//|[^:]*[^\W\d]:(?: |$)|(?:\S+ +){3}")


@frozen(eq=False, slots=False)
class _ShortRows:
    """A table with the number of cells that each row had in the file."""

    table: RawTable
    cell_counts: Array

    @cached_property
    def is_short(self) -> Array:
        return self.cell_counts < len(self.table.columns)

    def get_full_row_sample(self, column: StringColumn) -> list[str]:
        return [column.strings[code] for code in column.codes[~self.is_short][:SAMPLE_ROW_COUNT]]

    def iterate_new_cells(self, column: StringColumn, mask: Array) -> Iterator[tuple[int, str]]:
        """Yield the first index and the text of each cell in `mask` that no full row has."""
        indices = np.flatnonzero(mask & ~np.isin(column.codes, column.codes[~self.is_short]))
        _, first_offsets = np.unique(column.codes[indices], return_index=True)
        for row_index in indices[np.sort(first_offsets)].tolist():
            yield row_index, column.strings[column.codes[row_index]]


def validate_short_rows(
    table: RawTable,
    cell_counts_by_row: Mapping[int, int],
    options: ReadOptions,
    has_final_line_end: bool,
) -> None:
    """Raise at a row of `cell_counts_by_row` whose absent cells may not be missing values."""
    cell_counts = np.full(table.row_count, len(table.columns))
    cell_counts[list(cell_counts_by_row)] = list(cell_counts_by_row.values())
    rows = _ShortRows(table, cell_counts)
    for row_index, reason in _iterate_problems(rows, options, has_final_line_end):
        line_number, cell_count = table.find_line_number(row_index), cell_counts[row_index]
        raise table.location.build_error(
            line_number,
            f"this row has {cell_count} {'cell' if cell_count == 1 else 'cells'}, but the header "
            f"has {len(table.columns)}, and {reason}. Complete the row, or exclude it with "
            f"{format_option('skip', [line_number])}. If the header is wrong, set `header` or "
            "`delimiter`.",
        )


def _iterate_problems(
    rows: _ShortRows, options: ReadOptions, has_final_line_end: bool
) -> Iterator[tuple[int, str]]:
    if rows.is_short.all():
        yield 0, "no row is complete"
    yield from _iterate_notes(rows)
    yield from _iterate_shifted_rows(rows, options)
    if _is_truncated(rows, has_final_line_end):
        yield rows.table.row_count - 1, "the file may be truncated"


def _iterate_notes(rows: _ShortRows) -> Iterator[tuple[int, str]]:
    """Yield the rows of one cell, and the last row, if they resemble a heading or a footer."""
    column = rows.table.get_string_column(0)
    has_note_like_data = any(map(_NOTE_PATTERN.match, rows.get_full_row_sample(column)))
    is_single_cell = rows.cell_counts == 1
    is_last = np.arange(rows.table.row_count) == rows.table.row_count - 1
    # In a table of two columns, one cell is also an ordinary row without its last value.
    is_unusual = (len(rows.table.columns) > 2) | (is_last & (is_single_cell.sum() == 1))
    for row_index, text in rows.iterate_new_cells(column, is_single_cell | is_last):
        is_heading = is_single_cell[row_index] and is_unusual[row_index]
        is_note = is_heading or (_NOTE_PATTERN.match(text) and not has_note_like_data)
        if is_note and classify_cell(text) == "text":
            yield row_index, f"{text!r} may be a note"


def _iterate_shifted_rows(rows: _ShortRows, options: ReadOptions) -> Iterator[tuple[int, str]]:
    """Yield the short rows that have text in a column of numbers, dates or times."""
    for index in range(rows.cell_counts[rows.is_short].max()):
        column = rows.table.get_string_column(index)
        if classify_column(rows.get_full_row_sample(column)) in VALUE_TYPES:
            for row_index, text in rows.iterate_new_cells(column, rows.is_short):
                if text not in options.missing and classify_cell(text) == "text":
                    yield row_index, f"{text!r} does not match the column {column.name!r}"


def _is_truncated(rows: _ShortRows, has_final_line_end: bool) -> bool:
    """Return whether the last row ends abruptly, and lacks a value that all other rows have."""
    cell_count, column_count = (
        int(rows.cell_counts[-1]),
        count_required_cells(rows.table.column_names),
    )
    # In a small table, a short last row without a line end is likely by chance.
    is_small_table = rows.table.row_count < _MIN_ROWS_FOR_TRUNCATION
    if cell_count >= column_count - (has_final_line_end or is_small_table):
        return False
    absent_columns = map(rows.table.get_string_column, range(cell_count, column_count))
    return any(column.counts[""] == 1 for column in absent_columns)
