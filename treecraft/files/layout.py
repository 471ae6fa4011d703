"""Detection of how a text separates its cells, and conversion to standard delimited text."""

import io
import re
from collections.abc import Collection, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from treecraft.files.aligned import convert_aligned_table, find_aligned_table, replace_gaps
from treecraft.files.cell_types import contains_value, has_value_column
from treecraft.files.header import Row, are_cells_blank, find_header_row, find_most_common_width
from treecraft.files.options import ReadOptions, format_option
from treecraft.files.quoting import (
    SUBSTITUTE_DELIMITER,
    UnclosedQuoteError,
    iterate_rows,
    normalize_quoting,
)
from treecraft.files.raw_table import SAMPLE_ROW_COUNT, SourceLocation, compute_sample_row_count

# Ties go to the first, because a cell is more likely to contain a comma than a tab.
_CANDIDATE_DELIMITERS = "\t;,|"
_NO_DELIMITER = SUBSTITUTE_DELIMITER  # Text does not contain it, so each line is one cell.
# Lines of only delimiters are an empty table, so they must score above a single column's 0.
_BLANK_SAMPLE_SCORE = 0.5
_TYPICAL_CELL_LENGTH = 8
_MIN_TRAILING_TABLE_LINE_COUNT = 3
# Excel takes the delimiter from a first line such as "sep=;".
_DELIMITER_HINT_PATTERN = re.compile(r'"?sep=(?P<delimiter>.)"?[,;\t]*\n', re.IGNORECASE)
# A block that would outweigh the table in the sample. Its last line may be the header.
_LONG_COMMENT_PATTERN = re.compile(rb"\n*+(?:#[ #\n].*\n(?=#)){10,}+(?=#.*\n+[^#\n])")
# The rule below the header of a Markdown table, or a border that a database client prints.
_RULE_PATTERN = re.compile(rb"(?m)^(?=[-=+|: ]++$).*(?:--|==|:-|\|-\|).*")
_CODE_FENCE_PATTERN = re.compile(rb"\A```\w*(?=\n)|(?<=\n)```\s*\Z")
_RARE_DELIMITER_PATTERN = re.compile(r"[^\W\d][\w .]*(?P<delimiter>[:~^¦§])[^\W\d].*")


class DelimitedText(NamedTuple):
    """Text with standard quoting and an ASCII delimiter, on the same lines as in the file."""

    data: bytes
    delimiter: str
    defaults_to_decimal_point: bool


def standardize_text(location: SourceLocation, data: bytes, options: ReadOptions) -> DelimitedText:
    """Return the table in `data`, with empty lines in place of those that `options` exclude."""
    hint = _DELIMITER_HINT_PATTERN.match(io.BytesIO(data).readline().decode())
    data = clear_lines(data, options.skip)
    if data.startswith(b"```"):
        data = _CODE_FENCE_PATTERN.sub(b"", data)
    data = _clear_first_lines(data, _count_preamble_lines(data, options) or int(bool(hint)))
    delimiter = options.delimiter or (hint["delimiter"] if hint else None)
    if delimiter is None:
        data, delimiter = _detect_layout(location, data, options)
    elif delimiter == " ":
        data = replace_gaps(data.decode(), " +").encode()
    try:
        data, ascii_delimiter = normalize_quoting(
            data, SUBSTITUTE_DELIMITER if delimiter == " " else delimiter
        )
    except UnclosedQuoteError as error:
        raise location.build_error(
            error.line_number,
            "a cell opens with a quotation mark, but does not end with one. Quote the entire cell "
            "and double the quotation marks inside it, or exclude the row with "
            f"{format_option('skip', [error.line_number])}.",
        ) from None
    return DelimitedText(data, ascii_delimiter, delimiter in (",", _NO_DELIMITER))


def clear_lines(data: bytes, line_numbers: Collection[int]) -> bytes:
    """Return `data` with the given lines made empty, so that the others keep their numbers."""
    if not line_numbers:
        return data
    lines = data.split(b"\n", min(max(line_numbers), len(data)))
    return b"\n".join(
        b"" if line_number in line_numbers else line for line_number, line in enumerate(lines, 1)
    )


def _count_preamble_lines(data: bytes, options: ReadOptions) -> int:
    if options.header:
        return options.header - 1
    comment = _LONG_COMMENT_PATTERN.match(data)
    return comment[0].count(b"\n") if comment else 0


def _clear_first_lines(data: bytes, line_count: int) -> bytes:
    if not line_count:
        return data
    stream = io.BytesIO(data)
    cleared_count = sum(1 for _ in islice(stream, min(line_count, len(data))))
    return b"\n" * cleared_count + stream.read()


def _detect_layout(
    location: SourceLocation, data: bytes, options: ReadOptions
) -> tuple[bytes, str]:
    """Return `data` and its delimiter. That is " " if gaps were replaced with the substitute."""
    has_rules = _RULE_PATTERN.search(_get_sample(data))
    table_data = _RULE_PATTERN.sub(b"", data) if has_rules else data
    sample = _get_sample(table_data)
    delimiter, rows = _detect_delimiter(sample, options)
    if delimiter == "\t" and _is_aligned_with_tabs(rows):
        return replace_gaps(data.decode(), "\t+").encode(), " "
    if delimiter == _NO_DELIMITER or (delimiter == "\t" and _has_aligned_first_cells(rows)):
        start_index = find_aligned_table(sample.decode().split("\n"))
        if start_index is not None:
            return convert_aligned_table(table_data.decode(), start_index).encode(), " "
    if delimiter == _NO_DELIMITER and options.header is None:
        _validate_no_rare_delimiter(location, sample)
        _validate_no_trailing_table(location, data)
    return table_data if delimiter == "|" else data, delimiter


def _get_sample(data: bytes) -> bytes:
    """Return the start of `data`, with fewer non-empty lines if they are long."""
    stream = io.BytesIO(data)
    lines = islice(filter(bytes.strip, stream), SAMPLE_ROW_COUNT)
    sizes = [(len(line), stream.tell()) for line in lines]
    if not sizes:
        return data
    estimated_column_count = max(sizes)[0] // _TYPICAL_CELL_LENGTH
    # The factor 2 allows for a preamble (title lines above the header).
    _, end = sizes[: 2 * compute_sample_row_count(estimated_column_count)][-1]
    return data[:end]


def _detect_delimiter(sample: bytes, options: ReadOptions) -> tuple[str, list[Row]]:
    """Return the delimiter that gives the most rows of one width, and those rows."""
    best_score, best_delimiter, best_rows = 0.0, _NO_DELIMITER, []
    for delimiter in _CANDIDATE_DELIMITERS:
        if delimiter.encode() in sample:
            rows = _parse_sample(sample, delimiter)
            if (score := _score_row_widths(rows, options)) > best_score:
                best_score, best_delimiter, best_rows = score, delimiter, rows
    return best_delimiter, best_rows


def _parse_sample(sample: bytes, delimiter: str) -> list[Row]:
    """Return the non-blank rows of `sample` that precede the first quoting error."""
    try:
        rows = iterate_rows(*normalize_quoting(sample, delimiter))
    except UnclosedQuoteError as error:
        valid_lines = islice(io.BytesIO(sample), error.line_number - 1)
        return _parse_sample(b"".join(valid_lines), delimiter)
    return [row for row in rows if not are_cells_blank(row.cells)]


def _score_row_widths(rows: Sequence[Row], options: ReadOptions) -> float:
    """Return how many `rows` from the header on have the most common width; 0 if implausible."""
    if not rows:
        return _BLANK_SAMPLE_SCORE
    header_row = rows[0] if options.header else find_header_row(rows)
    header_index = rows.index(header_row)
    widths = [len(row.cells) for row in rows[header_index:]]
    is_header_width_rare = widths.count(len(header_row.cells)) <= len(rows) / 2
    if len(header_row.cells) == 1 or (header_index and is_header_width_rare):
        return 0
    if header_index == 1 and _is_column_of_phrases(rows):
        return 0
    return widths.count(find_most_common_width(rows))


def _is_column_of_phrases(rows: Sequence[Row]) -> bool:
    """Return whether `rows` are a name above cells such as "Doe, Jane", and not a titled table."""
    name_row, *data_rows = rows
    return (
        len(name_row.cells) == 1
        and not name_row.cells[0].startswith("#")
        and data_rows[0].line_number == name_row.next_line_number
        and all(cell.startswith(" ") for row in data_rows for cell in row.cells[1:])
        and not has_value_column(row.cells for row in data_rows[1:])
    )


def _is_aligned_with_tabs(rows: Sequence[Row]) -> bool:
    """Return whether all `rows` have the same number of filled cells, in rows of unequal width."""
    masks = {bytes(bool(cell.strip()) for cell in row.cells).rstrip(b"\0") for row in rows}
    has_one_count = len({sum(mask) for mask in masks}) == 1
    return has_one_count and len(masks) > 1 and len({len(row.cells) for row in rows}) > 1


def _has_aligned_first_cells(rows: Sequence[Row]) -> bool:
    return bool(rows) and all("  " in row.cells[0].strip() for row in rows)


def _validate_no_rare_delimiter(location: SourceLocation, sample: bytes) -> None:
    """Raise if a single column's name and cells all contain a character such as ":"."""
    lines = sample.decode().strip().split("\n")
    if len(lines) > 1 and (match := _RARE_DELIMITER_PATTERN.fullmatch(lines[0])):
        delimiter = match["delimiter"]
        if len({line.count(delimiter) for line in lines if line}) == 1:
            raise location.build_error(
                1,
                f"every line contains {delimiter!r}. If that separates cells, pass "
                f"{format_option('delimiter', delimiter)}; if the file has one column, pass "
                f"{format_option('delimiter', 'tab')}.",
            )


def _validate_no_trailing_table(location: SourceLocation, data: bytes) -> None:
    """Raise if a single column ends with a delimited table, so that it is a long preamble."""
    data = data.rstrip()
    last_line = data[data.rfind(b"\n") + 1 :]
    delimiter = max(map(str.encode, _CANDIDATE_DELIMITERS), key=last_line.count)
    if not (count := last_line.count(delimiter)):
        return
    lines = data.split(b"\n")
    row_count = sum(1 for _ in takewhile(lambda line: line.count(delimiter) == count, lines[::-1]))
    table_lines = lines[-row_count:][:SAMPLE_ROW_COUNT]
    names, *rows = (line.decode().split(delimiter.decode()) for line in table_lines)
    is_table = not contains_value(names) and has_value_column(rows)
    if row_count >= _MIN_TRAILING_TABLE_LINE_COUNT and is_table:
        line_number = len(lines) - row_count + 1
        raise location.build_error(
            line_number,
            "a table seems to start here, below lines of text. If so, pass "
            f"{format_option('header', line_number)}; if the file has one column, pass "
            f"{format_option('header', 1)}.",
        )
