"""The tables in workbooks, JSON Lines and JSON arrays."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.header import normalize_column_names
from treecraft.files.options import ReadOptions, format_option
from treecraft.files.raw_table import RawTable, SourceLocation
from treecraft.files.record_table import build_record_table, format_cell
from treecraft.table.categories import build_dictionary_column
from treecraft.table.columns import Column
from treecraft.table.kinds import Feature

MAX_SPARSE_JSON_CELL_COUNT = 20_000_000
_MAX_CELLS_PER_JSON_VALUE = 100  # A table with more is sparse.

_NumberedRecords: TypeAlias = Iterator[tuple[int, dict[str, Any]]]


def read_json(location: SourceLocation, text: str, options: ReadOptions) -> RawTable:
    """Return the table in `text`, which has a JSON object on each line, or is an array of them."""
    if text.lstrip().startswith("["):
        location = evolve(location, line_label="record")
        records = dict(_iterate_array_records(location, text, options))
    else:
        records = dict(_iterate_line_records(location, text, options))
    _validate_json_size(location, records.values())
    columns = _transpose_records(records.values())
    names, row_count = normalize_column_names(location, 1, columns), len(records)
    table = build_record_table(
        location,
        names,
        list(records),
        (_format_json_column(column, row_count, options) for column in columns.values()),
        (column.values() for column in columns.values()),
        options,
    )
    boolean_columns = {
        index: _encode_booleans(names[index], column, row_count)
        for index, column in enumerate(columns.values())
        if all(isinstance(value, bool | None) for value in column.values())
    }
    return evolve(table, native_columns=boolean_columns)


def _validate_json_size(location: SourceLocation, records: Collection[Mapping[str, Any]]) -> None:
    key_count = len(set(chain.from_iterable(records)))
    value_count = sum(map(len, records))
    cell_limit = max(MAX_SPARSE_JSON_CELL_COUNT, _MAX_CELLS_PER_JSON_VALUE * value_count)
    if len(records) * key_count > cell_limit:
        raise TreecraftError(
            f"{location.name} has {key_count:,} distinct keys in {len(records):,} records, and "
            "each key is a column. A table with under 1% of its cells filled is limited to "
            f"{MAX_SPARSE_JSON_CELL_COUNT:,} cells. Store identifiers as values, not as keys."
        )


def _transpose_records(records: Iterable[Mapping[str, Any]]) -> dict[str, dict[int, Any]]:
    """Return the values of each key by row index."""
    columns: dict[str, dict[int, Any]] = defaultdict(dict)
    for row_index, record in enumerate(records):
        for key, value in record.items():
            columns[key][row_index] = value
    return columns


def _format_json_column(
    values: Mapping[int, Any], row_count: int, options: ReadOptions
) -> list[str]:
    cells = [""] * row_count
    for row_index, value in values.items():
        cells[row_index] = format_cell(value, options)
    return cells


def _encode_booleans(name: str, values: Mapping[int, bool | None], row_count: int) -> Column:
    codes = np.full(row_count, -1)
    codes[list(values)] = np.arange(len(values))
    return build_dictionary_column(Feature(name, "boolean", True), codes, list(values.values()))


def _iterate_array_records(
    location: SourceLocation, text: str, options: ReadOptions
) -> _NumberedRecords:
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise TreecraftError(f"{location.name} is not valid JSON: {error}. Correct it.") from None
    for record_number, record in enumerate(records, 1):
        if record_number in options.skip:
            continue
        if not isinstance(record, dict):
            raise location.build_error(
                record_number, "this is not a JSON object, as each record must be."
            )
        yield record_number, record


def _iterate_line_records(
    location: SourceLocation, text: str, options: ReadOptions
) -> _NumberedRecords:
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line_number in options.skip:
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise location.build_error(
                line_number,
                "in JSON Lines, each line must be one complete JSON object. Correct this line, or "
                f"exclude it with {format_option('skip', [line_number])}.",
            )
        yield line_number, record
