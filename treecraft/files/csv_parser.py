"""Parsing of the lines below a header into Arrow columns of strings, with `pyarrow.csv`.

The text has standard quoting. pyarrow requires every row to have the same number of cells, so the
other rows are resized, or rejected.
"""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from pyarrow import csv

from treecraft.files.arrow_buffers import DICTIONARY_TYPE, STRING_TYPE, view_as_arrow
from treecraft.files.header import Header, Row, count_required_cells
from treecraft.files.raw_table import build_raw_column
from treecraft.parsing.missing_markers import UNIVERSAL_MARKERS

BLOCK_SIZE = 2**21  # The bytes that one thread parses at a time.
_MAX_BLOCK_SIZE = 2**31 - 1

_Buffer: TypeAlias = bytes | memoryview
# The columns, and by row index the cell count of each row that ends before a named column.
_ParsedColumns: TypeAlias = tuple[list[pa.ChunkedArray], dict[int, int]]


class CsvSyntaxError(Exception):
    """The text has a row that is too long, at an unknown line."""


def parse_columns(
    data: bytes, start: int, delimiter: str, header: Header, sample_rows: Sequence[Row]
) -> _ParsedColumns:
    """Return a column for each name in `header`, from the lines of `data` after offset `start`.

    `sample_rows` are the first of those rows. They affect only which columns are
    dictionary-encoded.
    """
    body = memoryview(data)[start : _find_data_end(data, start, delimiter, header)]
    column_count = len(header.column_names)
    if not body:
        return [build_raw_column([])] * column_count, {}
    parse_options = csv.ParseOptions(
        delimiter=delimiter,
        newlines_in_values=data.find(b'"', start) >= 0,
        ignore_empty_lines=not header.has_single_named_column,
    )
    column_types = [DICTIONARY_TYPE] * column_count
    if len(body) > BLOCK_SIZE:
        column_types = [_select_column_type(sample_rows, index) for index in range(column_count)]
    try:
        return list(_read_csv(body, column_types, parse_options, BLOCK_SIZE).columns), {}
    except pa.ArrowInvalid:  # A row has a different cell count, or exceeds a block.
        return _parse_irregular_rows(body, header, parse_options)


def _read_csv(
    body: _Buffer,
    column_types: Sequence[pa.DataType],
    parse_options: csv.ParseOptions,
    block_size: int = _MAX_BLOCK_SIZE,
) -> pa.Table:
    """Return the table in `body`. By default it is one block, parsed on the calling thread."""
    names = [str(index) for index in range(len(column_types))]
    read_options = csv.ReadOptions(
        column_names=names,
        block_size=block_size,
        use_threads=len(body) > block_size and parse_options.invalid_row_handler is None,
    )
    convert_options = csv.ConvertOptions(
        column_types=dict(zip(names, column_types, strict=True)), check_utf8=False
    )
    return csv.read_csv(pa.py_buffer(body), read_options, parse_options, convert_options)


def _select_column_type(sample_rows: Sequence[Row], index: int) -> pa.DataType:
    """Return DICTIONARY_TYPE, unless column `index` seems to have a distinct value in each row."""
    cells = [row.cells[index] for row in sample_rows if index < len(row.cells)]
    values = [cell for cell in cells if cell not in UNIVERSAL_MARKERS]
    is_high_cardinality = len(set(values)) == len(values) > len(cells) / 2
    return STRING_TYPE if is_high_cardinality else DICTIONARY_TYPE


def _build_blank_row_syntax(delimiter: str) -> str:
    """Return the syntax of a line in which every cell is empty or holds only spaces and tabs."""
    return rf'(?:[ \t{re.escape(delimiter)}]|"[ \t]*"(?!"))*+'


def _find_data_end(data: bytes, start: int, delimiter: str, header: Header) -> int:
    """Return the offset in `data` after the last line that is a row. Blank lines may follow it."""
    syntax = _build_blank_row_syntax(delimiter)
    if header.has_single_named_column:
        # With one named column, a line of explicitly empty cells is a missing value.
        empty_cells = [' *(?:"")?'] * len(header.column_names)
        syntax = rf"(?!(?=.){re.escape(delimiter).join(empty_cells)}$){syntax}"
    trailing_line_pattern = re.compile(rf"{syntax}\n?".encode())
    end = len(data)
    while end > start:
        line_start = max(data.rfind(b"\n", start, end - 1) + 1, start)
        if not trailing_line_pattern.fullmatch(data, line_start, end):
            break
        end = line_start
    return end


def _parse_irregular_rows(
    body: _Buffer, header: Header, parse_options: csv.ParseOptions
) -> _ParsedColumns:
    """Return the columns of `body`, in which some rows differ from the header in length."""
    resize_row = _create_row_resizer(header, parse_options.delimiter)
    resized_lines: dict[int, str | None] = {}  # by row index; None if the line is not a row
    short_rows: dict[int, int] = {}
    is_blank = re.compile(_build_blank_row_syntax(parse_options.delimiter)).fullmatch
    required_cell_count = count_required_cells(header.column_names)
    dropped_count = 0

    def handle_invalid_row(row: csv.InvalidRow) -> str:
        nonlocal dropped_count
        try:
            line = resized_lines[row.number - 1] = resize_row(row.text, row.actual_columns)
        except CsvSyntaxError:
            return "error"  # pyarrow cannot propagate an exception from this function.
        dropped_count += line is None
        if row.actual_columns < required_cell_count and not is_blank(row.text):
            short_rows[row.number - 1 - dropped_count] = row.actual_columns
        return "skip"

    column_types = [STRING_TYPE] * len(header.column_names)
    parse_options.invalid_row_handler = handle_invalid_row
    try:
        table = _read_csv(body, column_types, parse_options)
        if kept_lines := [f"{line}\n" for line in resized_lines.values() if line is not None]:
            resized_table = _read_csv("".join(kept_lines).encode(), column_types, parse_options)
            table = _interleave_rows(table, resized_table, resized_lines)
    except pa.ArrowInvalid as error:
        raise CsvSyntaxError(str(error)) from None
    columns = [pa.chunked_array([column.combine_chunks().dictionary_encode()]) for column in table]
    return columns, short_rows


def _create_row_resizer(header: Header, delimiter: str) -> Callable[[str, int], str | None]:
    """Return a function that gives a line of `cell_count` cells the width of `header`.

    It returns None for a line that is not a row, and raises CsvSyntaxError if a cell with content
    would be removed, or could have been shifted into an unnamed last column.
    """
    names, has_single_named_column = header.column_names, header.has_single_named_column
    is_blank = re.compile(_build_blank_row_syntax(delimiter)).fullmatch

    def resize_row(line: str, cell_count: int) -> str | None:
        if is_blank(line):
            return (
                delimiter * (len(names) - 1) if cell_count > 1 or has_single_named_column else None
            )
        if cell_count < len(names):
            return line + delimiter * (len(names) - cell_count)
        kept_text, *extra_cells = line.rsplit(delimiter, cell_count - len(names))
        is_last_cell_valid = names[-1] or is_blank(kept_text.rpartition(delimiter)[2])
        if is_last_cell_valid and all(map(is_blank, extra_cells)):
            return kept_text
        raise CsvSyntaxError(f"a row has {cell_count} cells, but the header has {len(names)}.")

    return resize_row


def _interleave_rows(
    regular_table: pa.Table, resized_table: pa.Table, resized_lines: dict[int, str | None]
) -> pa.Table:
    """Return the rows of both tables in file order, given the row indices in `resized_lines`."""
    is_regular = np.ones(regular_table.num_rows + len(resized_lines), bool)
    is_regular[list(resized_lines)] = False
    resized_indices = [index for index, line in resized_lines.items() if line is not None]
    row_indices = np.concatenate([np.flatnonzero(is_regular), resized_indices])
    combined_table = pa.concat_tables([regular_table, resized_table])
    return combined_table.take(view_as_arrow(np.argsort(row_indices)))
