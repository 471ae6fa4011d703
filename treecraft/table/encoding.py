"""Selects the encoder for a one-dimensional container of values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treecraft.table.array_encoding import encode_array, encode_list
from treecraft.table.categories import convert_to_categorical
from treecraft.table.columns import Column


def encode_column(name: str, values: Any, *, categorical: bool = False) -> Column:
    """Return an array, list or series as a column of its own kind, or as a `categorical` one.

    >>> encode_column("size", ["S", None, "L"]).categories
    ('L', 'S')
    """
    column = _encode_container(name, values, categorical)
    return convert_to_categorical(column) if categorical else column


def has_categorical_dtype(values: Any) -> bool:
    """Return whether `values` is a pandas, Polars or Arrow series of a categorical data type."""
    dtype = getattr(values, "dtype", getattr(values, "type", ""))
    return (
        (getattr(dtype, "name", "") or str(dtype))
        .lower()
        .startswith(("categor", "enum", "dictionary"))
    )


def get_library_name(value: Any) -> str:
    """Return the top-level package of the type of `value`, or of its pandas or Polars base."""
    packages = [base.__module__.partition(".")[0] for base in type(value).__mro__]
    return next((package for package in packages if package in ("pandas", "polars")), packages[0])


def _encode_container(name: str, values: Any, categorical: bool) -> Column:
    if type(values) is np.ndarray:
        return encode_array(name, values, categorical)
    if isinstance(values, Sequence):
        return encode_list(name, values, categorical)
    # The next two encoders are imported lazily, because their libraries are optional or slow.
    library_name = get_library_name(values)
    if library_name == "pandas":
        from treecraft.table.pandas_encoding import encode_pandas_series

        return encode_pandas_series(name, values, categorical)
    if library_name in ("polars", "pyarrow", "narwhals"):
        from treecraft.table.arrow_encoding import encode_arrow_series

        return encode_arrow_series(name, values, categorical)
    missing_mask = np.ma.getmaskarray(values) if np.ma.isMaskedArray(values) else None
    return encode_array(name, np.asarray(values), categorical, missing_mask)
