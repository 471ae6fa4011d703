"""The table on a sheet of a workbook."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.header import (
    Header,
    Row,
    are_cells_blank,
    detect_header,
    find_header_row,
    iterate_data_rows,
    normalize_column_names,
)
from treecraft.files.merged_cells import (
    MergedCell,
    fill_merged_cells,
    flatten_header,
    select_merged_cells,
)
from treecraft.files.options import ReadOptions, format_option
from treecraft.files.raw_table import SAMPLE_ROW_COUNT, RawTable, SourceLocation
from treecraft.files.record_table import build_record_table, format_cell
from treecraft.files.sheet_layout import CellPosition, format_cell_reference
from treecraft.files.workbook import Sheet, load_sheet


def read_sheet(location: SourceLocation, data: bytes, options: ReadOptions) -> RawTable:
    """Return the table on one sheet of the xlsx, xls or ods workbook `data`."""
    sheet = load_sheet(location, data, options.sheet)
    location = SourceLocation(f"{location.name}, sheet {sheet.name!r}", "row")
    merged_cells = select_merged_cells(sheet.rows, sheet.merged_ranges)
    header = _detect_sheet_header(location, sheet, merged_cells, options)
    # A line break in a cell starts a new line in a text file, but not a new row in a sheet.
    header = evolve(header, row=header.row._replace(cells=header.column_names))
    fill_merged_cells(sheet.rows, merged_cells)
    rows = list(iterate_data_rows(location, header, _format_rows(sheet.rows, options), options))
    line_numbers = [row.line_number for row in rows]
    table = build_record_table(
        location,
        header.column_names,
        line_numbers,
        ([row.cells[index] for row in rows] for index in range(len(header.column_names))),
        zip(*(sheet.rows[line_number - 1] for line_number in line_numbers), strict=True),
        options,
    )
    messages = _describe_uncalculated_cells(location, sheet.uncalculated_cells, set(line_numbers))
    return evolve(table, error_messages=messages)


def _detect_sheet_header(
    location: SourceLocation, sheet: Sheet, merged_cells: Sequence[MergedCell], options: ReadOptions
) -> Header:
    """Return the header of `sheet`, whose `merged_cells` must not be filled yet."""
    first_index = (options.header or 1) - 1
    rows = _format_rows(sheet.rows[: first_index + SAMPLE_ROW_COUNT], options)
    candidates = [
        row
        for row in rows[first_index:]
        if not are_cells_blank(row.cells) and row.line_number not in options.skip
    ]
    if candidates and options.header is not False:
        index = first_index if options.header else find_header_row(candidates).line_number - 1
        row = flatten_header(rows, index, merged_cells)
        line_numbers = range(index + 1, row.line_number + 1)
        if messages := _describe_uncalculated_cells(
            location, sheet.uncalculated_cells, line_numbers
        ):
            raise TreecraftError(messages[min(messages)])
        if row != (index + 1, list(map(str.strip, rows[index].cells))):
            return Header(row, normalize_column_names(location, row.line_number, row.cells))
    return detect_header(location, rows[first_index:], options)


def _format_rows(value_rows: Iterable[Sequence[Any]], options: ReadOptions) -> list[Row]:
    return [
        Row(line_number, _format_cells(values, options))
        for line_number, values in enumerate(value_rows, 1)
    ]


def _format_cells(values: Sequence[Any], options: ReadOptions) -> list[str]:
    return [
        str(value).upper() if type(value) is bool else format_cell(value, options)
        for value in values
    ]


def _describe_uncalculated_cells(
    location: SourceLocation, cells: Sequence[CellPosition], line_numbers: Collection[int]
) -> dict[int, str]:
    """Return, by column index, an error message for the first of `cells` in `line_numbers`."""
    first_rows = {column: row for row, column in reversed(cells) if row + 1 in line_numbers}
    return {
        column: f"{location.name}, cell {format_cell_reference(row, column)}: the formula has no "
        "saved result. Recalculate and save the workbook in a spreadsheet program, drop the "
        f"column, or exclude the row with {format_option('skip', [row + 1])}."
        for column, row in first_rows.items()
    }
