"""Encoding of one-dimensional NumPy arrays and of lists."""

from collections.abc import Sequence
from types import NoneType
from typing import Any

import numpy as np

from treecraft.parsing.numbers import FLOAT64_EXACT_INTEGER_LIMIT
from treecraft.table.categories import build_integer_column
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import Feature
from treecraft.table.object_encoding import encode_objects
from treecraft.table.temporal_encoding import encode_temporal_array

_FLOAT_TYPES = frozenset({float, np.float64, np.float32})
_INTEGER_TYPES = frozenset({int, np.int64})


def encode_array(
    name: str, values: Array, categorical: bool, missing_mask: Array | None = None
) -> Column:
    """Return the column of `values`. Rows in `missing_mask` are missing, whatever their value.

    `categorical` only keeps strings and very large integers from being converted to floats; the
    caller must still apply `convert_to_categorical`.

    >>> encode_array("x", np.array([True, False]), categorical=False).tolist()
    [True, False]
    """
    if missing_mask is not None and not missing_mask.any():
        missing_mask = None
    match values.dtype.kind:
        case "f" if values.itemsize <= 8:
            floats = _replace_missing(convert_to_native_floats(values), missing_mask, np.nan)
            return Column(Feature(name, "number"), floats)
        case "i" | "u" if values.dtype.kind == "i" or values.max(initial=0) < 2**63:
            integers = _convert_to_aligned(values, np.int64)
            return Column(Feature(name, "integer"), integers, (), missing_mask)
        case "b":
            codes = _replace_missing(values.astype(np.int32), missing_mask, -1)
            return Column(Feature(name, "boolean", categorical=True), codes, (False, True))
        case "M" | "m":
            values = _replace_missing(values, missing_mask, np.array("NaT", values.dtype))
            kind, integers, missing_mask = encode_temporal_array(name, values)
            integers = _convert_to_aligned(integers, np.int64)
            return build_integer_column(Feature(name, kind), integers, missing_mask)
    if missing_mask is not None:
        values = _replace_missing(values.astype(object), missing_mask, np.array(None))
    return encode_list(name, values.tolist(), categorical)


def encode_list(name: str, values: Sequence[Any], categorical: bool) -> Column:
    """Return the column of `values`, using NumPy's faster conversion where it is lossless."""
    value_types = set(map(type, values)) - {NoneType}
    if value_types <= _FLOAT_TYPES:
        return encode_array(name, np.array(values, np.float64), categorical)
    is_numeric = value_types <= _FLOAT_TYPES | _INTEGER_TYPES
    if not is_numeric or (floats := _convert_to_exact_floats(values)) is None:
        return encode_objects(name, values, categorical)
    if value_types <= _INTEGER_TYPES:
        missing_mask = np.isnan(floats)
        integers = np.where(missing_mask, 0, floats).astype(np.int64)
        return encode_array(name, integers, categorical, missing_mask)
    return encode_array(name, floats, categorical)


def convert_to_native_floats(values: Array) -> Array:
    """Return `values` as aligned, native-endian float32 or float64, copying only if necessary."""
    return _convert_to_aligned(values, np.float64 if values.itemsize == 8 else np.float32)


def _convert_to_aligned(values: Array, dtype: type[np.generic]) -> Array:
    return values if values.dtype == dtype and values.flags.aligned else values.astype(dtype)


def _replace_missing(values: Array, missing_mask: Array | None, fill_value: Any) -> Array:
    return values if missing_mask is None else np.where(missing_mask, fill_value, values)


def _convert_to_exact_floats(values: Sequence[Any]) -> Array | None:
    """Return `values` as float64, or None if an integer among them could have been rounded."""
    try:
        floats = np.array(values, np.float64)
    except OverflowError:
        return None
    return None if (abs(floats) >= FLOAT64_EXACT_INTEGER_LIMIT).any() else floats
