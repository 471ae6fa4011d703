"""Weka's ARFF format: its attribute declarations, and its dense and sparse rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.arff_types import Attribute, encode_attribute
from treecraft.files.csv_parser import parse_columns
from treecraft.files.header import Header, Row, normalize_column_names
from treecraft.files.layout import clear_lines
from treecraft.files.options import ReadOptions, format_option
from treecraft.files.quoting import quote_cell
from treecraft.files.raw_table import SAMPLE_ROW_COUNT, RawTable, SourceLocation

ARFF_START_PATTERN = re.compile(rb"(?:\s|[%#].*)*+@(?:relation|attribute)\s", re.IGNORECASE)
MAX_SPARSE_CELL_COUNT = 50_000_000  # Sparse rows are stored densely.

_QUOTED_SYNTAX = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_CELL_PATTERN = re.compile(rf"\s*+({_QUOTED_SYNTAX}|[^,]*+)\s*,")
_WORD_PATTERN = re.compile(rf"{_QUOTED_SYNTAX}|[^\s,]+")
_SPARSE_CELL_PATTERN = re.compile(rf"\s*(\d{{1,9}})\s+({_QUOTED_SYNTAX}|[^,\s]++)\s*,")
# The text before a comment. A % inside a word, as in 50%, does not start one.
_UNCOMMENTED_PATTERN = re.compile(
    rf"(?:(?<![^\s,{{])(?:{_QUOTED_SYNTAX})|[^%]|(?<=[^\s,'\"}}])%)*+"
)
_ATTRIBUTE_PATTERN = re.compile(
    rf"@attribute\s+(?P<name>{_QUOTED_SYNTAX}|[^\s{{]++)\s*"
    r"(?:\{(?P<categories>.*)\}|(?P<type>numeric|real|integer|string|date)\b\s*(?P<format>.*))",
    re.IGNORECASE,
)
_SPECIAL_CHARACTER_PATTERN = re.compile(r"""['"{]""")
_ESCAPE_PATTERN = re.compile(r"\\(.)")
_ESCAPED_CHARACTERS = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(location: SourceLocation, data: bytes, options: ReadOptions) -> RawTable:
    """Return the table in the UTF-8 text `data`, whose columns have their declared types."""
    lines = _iterate_content_lines(clear_lines(data, options.skip).decode())
    attributes = list(_iterate_attributes(location, lines))
    if not attributes:
        raise TreecraftError(f"{location.name} is ARFF, but has no @attribute line.")
    names = normalize_column_names(location, 1, [attribute.name for attribute in attributes])
    lines_by_number = dict(lines)
    _validate_dense_size(location, list(lines_by_number.values()), len(attributes))
    csv_lines = [
        _convert_to_csv(location, line_number, line, attributes)
        for line_number, line in lines_by_number.items()
    ]
    sample_rows = [Row(0, line.split(",")) for line in islice(csv_lines, SAMPLE_ROW_COUNT)]
    body = "\n".join(csv_lines).encode()
    columns, _ = parse_columns(body, 0, ",", Header(Row(0, names), names), sample_rows)
    table = RawTable(
        location=location,
        file_format="arff",
        column_names=names,
        columns=columns,
        row_count=len(csv_lines),
        find_line_number=list(lines_by_number).__getitem__,
    )
    native_columns = {
        index: encode_attribute(attribute, table.get_string_column(index), options.missing)
        for index, attribute in enumerate(attributes)
    }
    return evolve(table, native_columns=native_columns)


def _iterate_content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that has more than a comment."""
    for line_number, line in enumerate(text.split("\n"), 1):
        match = _UNCOMMENTED_PATTERN.match(line) if "%" in line else None
        if content := (match[0] if match else line).strip():
            yield line_number, content


def _iterate_attributes(
    location: SourceLocation, lines: Iterator[tuple[int, str]]
) -> Iterator[Attribute]:
    """Yield the declared attributes, and consume `lines` up to and including @data."""
    for line_number, line in lines:
        if line.lower() == "@data":
            return
        if line.lower().startswith(("@relation", "#")):
            continue
        declaration = line
        while re.fullmatch(r"[^}]*\{[^}]*", declaration) and (next_line := next(lines, None)):
            declaration += next_line[1]  # A list of categories can span lines.
        if not (match := _ATTRIBUTE_PATTERN.fullmatch(declaration)):
            raise location.build_error(
                line_number,
                "expected @data, or an ARFF @attribute of type numeric, string, date or {...}.",
            )
        categories = _split_cells(match["categories"] or "")
        if len(categories) == 1:
            categories = _WORD_PATTERN.findall(categories[0])
        yield Attribute(
            _unquote(match["name"]),
            (match["type"] or "nominal").lower(),
            list(map(_unquote, categories)),
            _unquote(match["format"] or ""),
        )
    raise TreecraftError(f"{location.name} is ARFF, but has no @data line.")


def _validate_dense_size(location: SourceLocation, lines: Sequence[str], width: int) -> None:
    cell_count = width * sum(line.startswith("{") for line in lines)
    if cell_count > MAX_SPARSE_CELL_COUNT:
        raise TreecraftError(
            f"{location.name} has sparse rows of {cell_count:,} cells in all, and the limit is "
            f"{MAX_SPARSE_CELL_COUNT:,}. Remove some attributes or rows."
        )


def _convert_to_csv(
    location: SourceLocation, line_number: int, line: str, attributes: Sequence[Attribute]
) -> str:
    is_regular = line.count(",") == len(attributes) - 1 and not line.endswith(",")
    if is_regular and not _SPECIAL_CHARACTER_PATTERN.search(line):
        return line
    if line.startswith("{"):
        cells = _expand_sparse_row(line, attributes)
    elif len(cells := _split_cells(line.removesuffix(","))) == 1 < len(attributes):
        cells = _WORD_PATTERN.findall(line)  # Spaces and tabs separate values too.
    if len(cells) != len(attributes):
        raise location.build_error(
            line_number,
            f"this row does not have a value for each of the {len(attributes)} attributes, or it "
            f"has a weight. Correct it, or exclude it with {format_option('skip', [line_number])}.",
        )
    return ",".join([quote_cell(_unquote(cell) or "?") for cell in cells])


def _split_cells(text: str) -> list[str]:
    return list(map(str.strip, _CELL_PATTERN.findall(text + ",")))


def _expand_sparse_row(line: str, attributes: Sequence[Attribute]) -> list[str]:
    """Return the cells of a row such as {0 1.5, 3 a}, or no cells if it is invalid."""
    entries = line[1:-1].strip() and line[1:-1] + ","
    cells_by_index = {int(index): cell for index, cell in _SPARSE_CELL_PATTERN.findall(entries)}
    is_valid = line.endswith("}") and not _SPARSE_CELL_PATTERN.sub("", entries)
    if not is_valid or max(cells_by_index, default=0) >= len(attributes):
        return []
    return [
        cells_by_index.get(index) or attribute.omitted_cell
        for index, attribute in enumerate(attributes)
    ]


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] not in "'\"" or text[-1] != text[0]:
        return text
    return _ESCAPE_PATTERN.sub(
        lambda match: _ESCAPED_CHARACTERS.get(match[1], match[1]), text[1:-1]
    )
