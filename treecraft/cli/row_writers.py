"""Columns formatted as the lines of a CSV or JSON file.

For speed, cells are processed by `map` over built-in functions, and a Python function is called at
most once per distinct value in a batch.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from json.encoder import encode_basestring
from typing import Any, TypeAlias

from toolz import compose

from treecraft.model.formatting import format_value
from treecraft.model.json_scalars import encode_scalar
from treecraft.table.columns import Array
from treecraft.table.scalars import get_scalar_kind

# Results are arrays. Columns copied from the input are sequences of strings and None.
Cells: TypeAlias = Array | Sequence[Any]
Columns: TypeAlias = Mapping[str, Cells]

_ROWS_PER_BATCH = 2**16
_CHARACTERS_TO_QUOTE = '",;\t\r\n'  # A spreadsheet may split at any of the three delimiters.

# A lone sign, or a signed number with any separators, exponent, currency symbol or percent sign.
_SIGNED_NUMBER = r"[-+](?:inf|[$€£¥]?(?:[.,]?\d[\d.,' \xa0\u202f]*+(?:[eE][-+]?\d++)?[%$€£¥]?)?) *+"
# The start of a cell that a spreadsheet would evaluate as a formula.
_FORMULA_TEMPLATE = r"(?:[\t\r]|\s*+(?:[=@＝＠＋－]|(?!{signed_number}{cell_end})[-+]))"
_FORMULA_CELL_PATTERN = re.compile(
    _FORMULA_TEMPLATE.format(signed_number=_SIGNED_NUMBER, cell_end=r"\Z")
)
_FORMULA_LINE_PATTERN = re.compile(
    r"\n" + _FORMULA_TEMPLATE.format(signed_number=_SIGNED_NUMBER, cell_end=r"\n")
)


def format_delimited(columns: Columns, delimiter: str = ",") -> Iterator[str]:
    """Return the lines of a CSV file, with an apostrophe before each spreadsheet formula.

    >>> list(format_delimited({"note": ["=A1", "x, y"], "change": ["-1.5", "2"]}))
    ['note,change', "'=A1,-1.5", '"x, y",2']
    """
    header = map(_escape_csv_cell, columns)
    rows = chain.from_iterable(
        zip(*map(_format_csv_cells, batch), strict=True) for batch in _generate_batches(columns)
    )
    lines = map(delimiter.join, chain([header], rows))
    # Readers would skip a row of one unquoted empty cell as a blank line.
    return lines if len(columns) > 1 else (line or '""' for line in lines)


def format_json_lines(columns: Columns) -> Iterator[str]:
    """Yield a JSON object for each row.

    >>> list(format_json_lines({"a": ["1"], "b": ["x"]}))
    ['{"a": "1", "b": "x"}']
    """
    prefixes = [
        f"{', ' if index else '{'}{encode_basestring(name)}: " for index, name in enumerate(columns)
    ]
    for batch in _generate_batches(columns):
        # Each iterator yields one fragment of every row: a key, a value or the closing brace.
        fragment_iterators: list[Iterator[str]] = []
        for prefix, cells in zip(prefixes, batch, strict=True):
            fragment_iterators += [repeat(prefix), _format_json_cells(cells)]
        yield from map("".join, zip(*fragment_iterators, repeat("}"), strict=False))


def format_json_array(columns: Columns) -> Iterator[str]:
    """Return the lines of one JSON array, with an object for each row."""
    objects = list(format_json_lines(columns))
    return chain(["["], map("{},".format, objects[:-1]), objects[-1:], ["]"])


def _generate_batches(columns: Columns) -> Iterator[list[Cells]]:
    row_count = max(map(len, columns.values()))
    for start in range(0, row_count, _ROWS_PER_BATCH):
        yield [cells[start : start + _ROWS_PER_BATCH] for cells in columns.values()]


def _format_json_cells(cells: Cells) -> Iterator[str]:
    if isinstance(cells, Sequence):
        return _format_distinct_values(encode_basestring, cells, missing_text="null")
    return _format_distinct_values(_format_json_scalar, cells.tolist())


def _format_json_scalar(value: Any) -> str:
    return json.dumps(encode_scalar(get_scalar_kind(value), value), ensure_ascii=False)


def _format_csv_cells(cells: Cells) -> Iterator[str]:
    if not isinstance(cells, Sequence):
        return _format_distinct_values(compose(_escape_csv_cell, format_value), cells.tolist())
    if _any_cell_needs_escaping(cells):
        return _format_distinct_values(_escape_csv_cell, cells)
    return map({None: ""}.get, cells, cells)  # Replaces None, and returns other cells unchanged.


def _any_cell_needs_escaping(cells: Sequence[str | None]) -> bool:
    """Search the concatenated cells, which is faster than searching each cell."""
    strings = list(filter(None, cells))
    if _needs_quotes("".join(strings)):
        return True
    return _FORMULA_LINE_PATTERN.search("\n".join(["", *strings, ""])) is not None


def _escape_csv_cell(text: str) -> str:
    if _FORMULA_CELL_PATTERN.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text


def _needs_quotes(text: str) -> bool:
    return any(map(text.__contains__, _CHARACTERS_TO_QUOTE))


def _format_distinct_values(
    format_cell: Callable[[Any], str], cells: Sequence[Any], missing_text: str = ""
) -> Iterator[str]:
    """Return `format_cell` of each cell, or `missing_text` for None, with one call per value."""
    distinct_values = set(cells) - {None}
    strings_by_value = dict(zip(distinct_values, map(format_cell, distinct_values), strict=True))
    strings_by_value[None] = missing_text
    return map(strings_by_value.__getitem__, cells)
