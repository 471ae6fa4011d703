"""Loading of one sheet of an xlsx, xls or ods workbook."""

import io
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import python_calamine as calamine

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.files.options import format_option
from treecraft.files.raw_table import SourceLocation
from treecraft.files.sheet_layout import (
    CellPosition,
    CellRange,
    SheetLayout,
    format_cell_reference,
    scan_sheets,
)

MAX_SPARSE_CELL_COUNT = 1_000_000
_MAX_CELLS_PER_VALUE = 100  # A sheet with more is sparse.
_MAX_MERGED_ROWS_PAST_END = 1_000  # A longer merged range is formatting of the entire column.
_UNCALCULATED_VALUE = "#N/A"  # It keeps the row from being blank, and has no type.
# zipfile raises RuntimeError for an encrypted member or an unsupported compression method.
_SCAN_ERRORS = (BadZipFile, zlib.error, EOFError, RuntimeError, ParseError, KeyError, ValueError)


class Sheet(NamedTuple):
    """A sheet's values from A1, in rows of equal length, with "" for an empty cell."""

    name: str
    rows: list[list[Any]]
    merged_ranges: Sequence[CellRange]
    uncalculated_cells: Sequence[CellPosition]


def load_sheet(location: SourceLocation, data: bytes, sheet_name: str | None) -> Sheet:
    """Return the sheet `sheet_name`, or the only sheet with a table."""
    try:
        layouts = scan_sheets(data, sheet_name)
    except _SCAN_ERRORS as error:
        raise _build_unreadable_error(location, error) from None
    for name, layout in layouts.items():
        _validate_size(location, name, layout)
    load_merged_cells = all(layout.merged_ranges is None for layout in layouts.values())
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=load_merged_cells)
            for name in _list_candidate_names(location, workbook, sheet_name)
        ]
        sheet = _select_sheet(location, sheets)
        return _convert_sheet(sheet, layouts.get(sheet.name) or _measure_sheet(location, sheet))
    except calamine.CalamineError as error:
        raise _build_unreadable_error(location, error) from None


def _list_candidate_names(
    location: SourceLocation, workbook: calamine.CalamineWorkbook, sheet_name: str | None
) -> list[str]:
    if sheet_name is None:
        return [
            metadata.name
            for metadata in workbook.sheets_metadata
            if metadata.visible == calamine.SheetVisibleEnum.Visible
        ]
    if sheet_name not in workbook.sheet_names:
        suggestion = format_suggestion(sheet_name, workbook.sheet_names)
        raise TreecraftError(f"{location.name} has no sheet {sheet_name!r}. {suggestion}")
    return [sheet_name]


def _select_sheet(
    location: SourceLocation, sheets: Sequence[calamine.CalamineSheet]
) -> calamine.CalamineSheet:
    """Return the sheet that holds a table. A single row or column is more likely to be notes."""
    if not sheets:
        raise TreecraftError(f"{location.name} has only hidden sheets. Select one with `sheet`.")
    table_sheets = [sheet for sheet in sheets if min(sheet.width, sheet.height) > 1]
    if len(table_sheets) > 1:
        names = [sheet.name for sheet in table_sheets]
        raise TreecraftError(
            f"{location.name} has tables on the sheets {', '.join(map(repr, names))}. "
            f"Select one, as in {format_option('sheet', names[0])}."
        )
    return table_sheets[0] if table_sheets else max(sheets, key=lambda sheet: sheet.height)


def _measure_sheet(location: SourceLocation, sheet: calamine.CalamineSheet) -> SheetLayout:
    """Return the validated layout of a sheet in a binary format."""
    if sheet.end is None:
        return SheetLayout(0, 0, 0)
    value_count = sum(len(row) - row.count("") for row in sheet.iter_rows())
    layout = SheetLayout(sheet.end[0] + 1, sheet.end[1] + 1, value_count)
    _validate_size(location, sheet.name, layout)
    return layout


def _validate_size(location: SourceLocation, sheet_name: str, layout: SheetLayout) -> None:
    cell_limit = max(MAX_SPARSE_CELL_COUNT, _MAX_CELLS_PER_VALUE * layout.value_count)
    if layout.row_count * layout.column_count > cell_limit:
        last_cell = format_cell_reference(layout.row_count - 1, layout.column_count - 1)
        raise TreecraftError(
            f"{location.name}, sheet {sheet_name!r}: its {layout.value_count:,} values span "
            f"A1:{last_cell}. A sheet with under 1% of its cells filled is limited to "
            f"{MAX_SPARSE_CELL_COUNT:,} cells. Delete the rows and columns beyond the table, which "
            "may hold only a space, or select another sheet with `sheet`."
        )


def _convert_sheet(sheet: calamine.CalamineSheet, layout: SheetLayout) -> Sheet:
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    if layout.uncalculated_cells:
        rows += [[]] * (layout.row_count - len(rows))
        width = max(layout.column_count, len(rows[0]))
        rows = [row + [""] * (width - len(row)) for row in rows]
    for row_index, column_index in layout.uncalculated_cells:
        rows[row_index][column_index] = _UNCALCULATED_VALUE
    _trim_blank_edges(rows)
    all_ranges = sheet.merged_cell_ranges if layout.merged_ranges is None else layout.merged_ranges
    merged_ranges = [
        ((top, left), end)
        for (top, left), end in all_ranges
        if top < len(rows) and not _is_blank(rows[top][left : left + 1])
    ]
    bottom_limit = len(rows) + _MAX_MERGED_ROWS_PAST_END
    bottoms = (bottom for _, (bottom, _) in merged_ranges if bottom < bottom_limit)
    rows += [[""] * len(rows[0]) for _ in range(len(rows), max(bottoms, default=-1) + 1)]
    return Sheet(sheet.name, rows, merged_ranges, layout.uncalculated_cells)


def _trim_blank_edges(rows: list[list[Any]]) -> None:
    """Remove the last rows and columns of `rows` while they hold only whitespace."""
    while rows and _is_blank(rows[-1]):
        rows.pop()
    while rows and _is_blank([row[-1] for row in rows]):
        for row in rows:
            row.pop()


def _is_blank(values: list[Any]) -> bool:
    return values.count("") == len(values) or not any(str(value).strip() for value in values)


def _build_unreadable_error(location: SourceLocation, error: Exception) -> TreecraftError:
    return TreecraftError(
        f"{location.name} is not a readable workbook ({error}). Extract it if it is an "
        "archive, or save it again without a password."
    )
