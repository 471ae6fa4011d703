"""Parquet columns of any type other than plain strings."""

from typing import Any

import pyarrow as pa

from treecraft.errors import TreecraftError
from treecraft.table.columns import Column
from treecraft.table.encoding import encode_column


def encode_typed_column(file_name: str, name: str, values: pa.ChunkedArray) -> Column:
    """Return `values` encoded as the same Arrow array would be in memory."""
    if pa.types.is_nested(values.type):
        raise TreecraftError(
            f"{file_name}, column {name!r}: a tree cannot split on a "
            f"{_describe_nested_type(values.type)}. Drop the column."
        )
    return encode_column(name, values)


def format_typed_cells(name: str, values: pa.ChunkedArray) -> list[str]:
    """Return `values` as strings, with "" for null."""
    if pa.types.is_temporal(values.type) or pa.types.is_dictionary(values.type):
        # `to_pylist` cannot represent nanoseconds without pandas, and is slow for a dictionary.
        scalars = encode_column(name, values).tolist()
    elif pa.types.is_float32(values.type):
        # A direct conversion to float64 would print 0.1 as 0.10000000149011612.
        scalars = values.cast(pa.string()).cast(pa.float64()).to_pylist()
    else:
        scalars = values.to_pylist()
    return list(map(_format_scalar, scalars))


def _describe_nested_type(data_type: pa.DataType) -> str:
    if pa.types.is_struct(data_type):
        return "struct"
    return "map" if pa.types.is_map(data_type) else "list"


def _format_scalar(scalar: Any) -> str:
    if scalar is None:
        return ""
    return str(scalar).lower() if isinstance(scalar, bool) else str(scalar)
