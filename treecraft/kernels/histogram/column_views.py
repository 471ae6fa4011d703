"""Reading the columns of a table by address, so that one kernel serves every type and layout."""

from typing import Any

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_helper, compile_kernel
from treecraft.kernels.intrinsics import load_item, prefetch_address
from treecraft.kernels.sorting import compute_sort_key, decode_sort_key

# A column's *view* is these five integers. MASK_ADDRESS is 0 if the column has no missing mask.
VALUE_TYPE, ADDRESS, STRIDE, MASK_ADDRESS, MASK_STRIDE = range(5)
FLOAT32, FLOAT64, INT64, CATEGORY_CODE = range(4)
VALUE_TYPES = {"float32": FLOAT32, "float64": FLOAT64, "int64": INT64, "int32": CATEGORY_CODE}

MAX_KEY = (1 << 63) - 1


@compile_helper
def read_cell(view: Array, row: int) -> tuple[int, float]:
    """Return the key of a cell, and its value as a float, which is NaN if it is missing."""
    value_type, address = view[VALUE_TYPE], view[ADDRESS] + row * view[STRIDE]
    if value_type == FLOAT32:
        value = np.float64(load_item(address, np.float32))
        return compute_sort_key(value), value
    if value_type == FLOAT64:
        value = load_item(address, np.float64)
        return compute_sort_key(value), value
    if value_type == CATEGORY_CODE:
        key = np.int64(load_item(address, np.int32))
        return int(key), float(key) if key >= 0 else np.nan
    key = load_item(address, np.int64)
    if view[MASK_ADDRESS] and load_item(view[MASK_ADDRESS] + row * view[MASK_STRIDE], np.uint8):
        return int(key), np.nan
    return int(key), float(key)


@compile_helper
def read_tile(view: Array, first_row: int, values: Array, keys: Array) -> None:
    """Fill `values`, and `keys` unless it is empty, with what `read_cell` returns for some rows."""
    value_type, stride = view[VALUE_TYPE], view[STRIDE]
    address = view[ADDRESS] + first_row * stride
    if value_type == FLOAT32:
        for index in range(len(values)):
            values[index] = load_item(address + index * stride, np.float32)
    elif value_type == FLOAT64:
        for index in range(len(values)):
            values[index] = load_item(address + index * stride, np.float64)
    else:
        # As a tuple, the view stays in registers, so the compiler can specialize the loop.
        fields: Any = value_type, view[ADDRESS], stride, view[MASK_ADDRESS], view[MASK_STRIDE]
        for index in range(len(values)):
            key, values[index] = read_cell(fields, first_row + index)
            if len(keys):
                keys[index] = key
        return
    for index in range(len(keys)):
        keys[index] = compute_sort_key(values[index])


@compile_helper
def prefetch_cell(view: Array, row: int) -> None:
    """Start loading a cell into the cache."""
    prefetch_address(view[ADDRESS] + row * view[STRIDE])


@compile_helper
def convert_key_to_bits(view: Array, key: int) -> int:
    """Return the value that has `key`, in the encoding of `SelectedSplits.values`."""
    return decode_sort_key(key) if view[VALUE_TYPE] <= FLOAT64 else key


@compile_helper
def convert_key_to_float(view: Array, key: int) -> float:
    """Return the float that `read_cell` returns with `key`."""
    if view[VALUE_TYPE] <= FLOAT64:
        return float(np.int64(decode_sort_key(key)).view(np.float64))
    return float(key)


@compile_kernel
def read_keys(views: Array, rows: Array, keys: Array) -> None:
    """Fill `keys[column]` with the keys of `rows`, and with MAX_KEY for a missing value."""
    for column in range(len(views)):
        for index in range(len(rows)):
            key, value = read_cell(views[column], rows[index])
            keys[column, index] = key if value == value else MAX_KEY
