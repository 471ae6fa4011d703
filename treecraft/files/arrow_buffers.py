"""Conversions to and from Arrow arrays that work on their buffers.

`pyarrow.array` and `Array.to_numpy` import pandas if it is installed, which takes longer than
reading a small file.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from treecraft.table.columns import Array

STRING_TYPE = pa.large_string()  # Its 64-bit offsets let a column exceed 2 GiB.
DICTIONARY_TYPE = pa.dictionary(pa.int32(), STRING_TYPE)


def view_as_numpy(array: pa.Array, dtype: DTypeLike) -> Array:
    """Return a NumPy view of a fixed-width `array` that has no nulls."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def view_as_arrow(values: Array) -> pa.Array:
    """Return an Arrow view of contiguous numeric `values`."""
    buffers = [None, pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def copy_to_arrow(data: bytes) -> pa.Buffer:
    """Return `data` in memory that Arrow owns.

    An Arrow thread needs the GIL to release Python's memory, and aborts the process if the
    interpreter is exiting at that time.
    """
    stream = pa.BufferOutputStream()
    stream.write(data)
    return stream.getvalue()


def view_string_bytes(strings: pa.Array) -> memoryview:
    """Return the concatenated UTF-8 bytes of an array of STRING_TYPE."""
    if not len(strings):
        return memoryview(b"")
    _, offset_buffer, data_buffer = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, strings.offset + len(strings) + 1)
    return memoryview(data_buffer)[offsets[strings.offset] : offsets[-1]]


def build_string_array(strings: Iterable[str]) -> pa.Array:
    """Return `strings` as an array of STRING_TYPE, with lone surrogates escaped.

    >>> build_string_array(["a", "", "é"]).to_pylist()
    ['a', '', 'é']
    """
    encoded_strings = [text.encode(errors="backslashreplace") for text in strings]
    offsets = np.cumsum([0, *map(len, encoded_strings)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded_strings))]
    return pa.Array.from_buffers(STRING_TYPE, len(encoded_strings), buffers)
