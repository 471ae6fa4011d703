"""Delimited text as a RawTable.

`csv_parser` parses the data with pyarrow. `iterate_rows` only samples the first rows and locates
errors, because pyarrow does not report line numbers.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import islice

from attrs import frozen

from treecraft.errors import TreecraftError
from treecraft.files.csv_parser import CsvSyntaxError, parse_columns
from treecraft.files.header import Header, Row, are_cells_blank, detect_header, iterate_data_rows
from treecraft.files.layout import DelimitedText, standardize_text
from treecraft.files.options import ReadOptions
from treecraft.files.quoting import iterate_rows
from treecraft.files.raw_table import RawTable, SourceLocation, compute_sample_row_count
from treecraft.files.short_rows import validate_short_rows


@frozen(eq=False)
class _LineLocator:
    """Scans delimited text for the line on which a row starts, or that is too long."""

    location: SourceLocation
    text: DelimitedText
    header: Header
    options: ReadOptions

    def find_line_number(self, row_index: int) -> int:
        return next(islice(self._iterate_data_rows(), row_index, None)).line_number

    def raise_first_syntax_error(self) -> None:
        for _ in self._iterate_data_rows():
            pass

    def _iterate_data_rows(self) -> Iterator[Row]:
        rows = iterate_rows(self.text.data, self.text.delimiter)
        return iterate_data_rows(self.location, self.header, rows, self.options)


def read_delimited(location: SourceLocation, data: bytes, options: ReadOptions) -> RawTable:
    """Return the table in `data`, which is UTF-8 with line feeds as line ends."""
    text = standardize_text(location, data, options)
    sample_rows = _get_sample_rows(text)
    if options.header is not False and _has_unnamed_row_labels(text, sample_rows):
        sample_rows[0].cells.insert(0, "")
    header = detect_header(location, sample_rows, options)
    locator = _LineLocator(location, text, header, options)
    body, body_start = _find_body(text.data, header, options)
    data_rows = [row for row in sample_rows if row.line_number >= header.first_data_line_number]
    try:
        columns, short_rows = parse_columns(body, body_start, text.delimiter, header, data_rows)
    except CsvSyntaxError as error:
        locator.raise_first_syntax_error()
        raise TreecraftError(f"{location.name} is not valid delimited text: {error}") from None
    table = RawTable(
        location=location,
        file_format="delimited",
        column_names=header.column_names,
        columns=columns,
        row_count=len(columns[0]),
        find_line_number=locator.find_line_number,
        defaults_to_decimal_point=text.defaults_to_decimal_point,
    )
    if short_rows:
        validate_short_rows(table, short_rows, options, has_final_line_end=data.endswith(b"\n"))
    return table


def _get_sample_rows(text: DelimitedText) -> list[Row]:
    """Return the first non-blank rows, fewer if they are wide."""
    sample_rows: list[Row] = []
    for row in iterate_rows(text.data, text.delimiter):
        # The factor 2 allows for a preamble (title lines above the header).
        if len(sample_rows) >= compute_sample_row_count(len(row.cells) // 2):
            break
        if not are_cells_blank(row.cells):
            sample_rows.append(row)
    return sample_rows


def _has_unnamed_row_labels(text: DelimitedText, rows: Sequence[Row]) -> bool:
    """Return whether each row has a quoted label that the header lacks, as R's write.table does."""
    if len(rows) < 2 or {len(row.cells) - 1 for row in rows[1:]} != {len(rows[0].cells)}:
        return False
    lines = list(islice(io.BytesIO(text.data), rows[-1].line_number))
    return (
        all(lines[row.line_number - 1].startswith(b'"') and row.cells[-1] for row in rows)
        and len({row.cells[0] for row in rows[1:]}) == len(rows) - 1
        # Otherwise the first line is a title.
        and (len(rows[0].cells) > 1 or rows[1].cells[0] == "1")
    )


def _find_body(data: bytes, header: Header, options: ReadOptions) -> tuple[bytes, int]:
    """Return the text to parse, and the offset in it of the first line below the header."""
    if header.has_single_named_column and options.skip:
        # A skipped line is empty by now, so it would be read as a missing value.
        body_lines = (
            line
            for line_number, line in enumerate(io.BytesIO(data), 1)
            if line_number >= header.first_data_line_number and line_number not in options.skip
        )
        return b"".join(body_lines), 0
    return data, sum(map(len, islice(io.BytesIO(data), header.first_data_line_number - 1)))
