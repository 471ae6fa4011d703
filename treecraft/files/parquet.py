"""Parquet files, whose columns keep their types."""

import base64
import operator
import struct
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.arrow_buffers import STRING_TYPE, build_string_array, copy_to_arrow
from treecraft.files.header import normalize_column_names
from treecraft.files.raw_table import RawTable, SourceLocation, build_raw_column

_DAYS_PER_MONTH = 30  # An interval's months have no exact length; SQL engines use this one.
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view())
_BINARY_TYPES = (pa.binary(), pa.large_binary(), pa.binary_view())


def read_parquet(location: SourceLocation, data: bytes) -> RawTable:
    """Return the table in the Parquet file `data`. Its strings follow the rules for any file."""
    try:
        # In nanoseconds, Spark's INT96 timestamps would overflow outside the years 1677 to 2262.
        parquet_file = pq.ParquetFile(copy_to_arrow(data), coerce_int96_timestamp_unit="us")
        table = parquet_file.read()
        table.validate(full=True)  # The reader does not check that strings are UTF-8.
        logical_types = {column.path: str(column.logical_type) for column in parquet_file.schema}
        dictionary_types = _read_dictionary_types(parquet_file)
        columns = [
            _restore_dictionary(column, dictionary_types[name].ordered)
            if name in dictionary_types
            else _convert_column(column, logical_types.get(name))
            for name, column in zip(table.column_names, table.columns, strict=True)
        ]
    except (pa.ArrowException, OSError, UnicodeDecodeError, OverflowError) as error:
        reason = str(error).partition("\n")[0]
        raise TreecraftError(
            f"{location.name} is not a readable Parquet file ({reason}). Save it again."
        ) from None
    location = evolve(location, line_label="record")
    return RawTable(
        location=location,
        file_format="parquet",
        column_names=normalize_column_names(location, 0, table.column_names),
        columns=columns,
        row_count=table.num_rows,
        find_line_number=partial(operator.add, 1),  # Records are numbered from 1.
    )


def _read_dictionary_types(parquet_file: pq.ParquetFile) -> dict[str, pa.DictionaryType]:
    """Return the type of each column that was categorical in the writer's Arrow table."""
    encoded_schema = (parquet_file.metadata.metadata or {}).get(b"ARROW:schema")
    if encoded_schema is None:
        return {}
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded_schema)))
    return {
        field.name: field.type
        for field in schema
        if pa.types.is_dictionary(field.type) and field.type.value_type != pa.null()
    }


def _restore_dictionary(column: pa.ChunkedArray, is_ordered: bool) -> pa.ChunkedArray:
    """Return `column` as a dictionary, of a type that differs from that of undeclared text."""
    if pa.types.is_dictionary(column.type):
        value_type = pa.string() if column.type.value_type in _TEXT_TYPES else pa.binary()
        return column.cast(pa.dictionary(pa.int32(), value_type, is_ordered))
    # Parquet keeps only the dictionaries of text. Other values are put in ascending order.
    dictionary = column.unique().drop_null().sort()
    codes = pc.index_in(column, dictionary).combine_chunks()
    return pa.chunked_array([pa.DictionaryArray.from_arrays(codes, dictionary, ordered=is_ordered)])


def _convert_column(column: pa.ChunkedArray, logical_type: str | None) -> pa.ChunkedArray:
    """Return `column` as dictionary-encoded strings if it holds text, or else as plain values."""
    if column.type == pa.bool8():
        return column.cast(pa.int8()).cast(pa.bool_())
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if column.type in _TEXT_TYPES:
        return _encode_text(column)
    # Arrow reads both of these logical types as bytes.
    if logical_type == "Interval":
        return pa.chunked_array([_map_values(_decode_interval, column, None)], pa.duration("us"))
    if logical_type == "UUID":
        return build_raw_column(_map_values(_decode_uuid, column, ""))
    if column.type in _BINARY_TYPES or pa.types.is_fixed_size_binary(column.type):
        return build_raw_column(_map_values(_decode_binary, column, ""))
    return column


def _encode_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    empty_string = build_string_array([""])[0]
    strings = column.cast(STRING_TYPE).fill_null(empty_string).combine_chunks()
    return pa.chunked_array([strings.dictionary_encode()])


def _map_values(decode: Callable[[bytes], Any], column: pa.ChunkedArray, null: Any) -> list[Any]:
    """Return the result of `decode` for each value of `column`, and `null` for each null."""
    return [null if value is None else decode(value) for value in column.to_pylist()]


def _decode_interval(value: bytes) -> timedelta:
    months, days, milliseconds = struct.unpack("<3I", value)
    return timedelta(days=months * _DAYS_PER_MONTH + days, milliseconds=milliseconds)


def _decode_uuid(value: bytes) -> str:
    return str(UUID(bytes=value))


def _decode_binary(value: bytes) -> str:
    return value.decode(errors="backslashreplace")
