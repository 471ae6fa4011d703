"""Encoding of pandas series.

This module does not use narwhals, which does not expose object columns and requires pyarrow for
some data types.
"""

from typing import Any

import numpy as np
import pandas as pd

from treecraft.table.array_encoding import encode_array, encode_list
from treecraft.table.columns import Column
from treecraft.table.object_encoding import encode_dictionary


def encode_pandas_series(name: str, values: Any, categorical: bool) -> Column:
    """Return the column of `values`, which is a pandas series, index or extension array."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return encode_array(name, values.to_numpy(), categorical)
    array = values.to_numpy() if isinstance(dtype, np.dtype) else getattr(values, "array", values)
    if isinstance(dtype, pd.CategoricalDtype):
        categories, is_ordered = dtype.categories.tolist(), bool(dtype.ordered)
        return encode_dictionary(name, array.codes, categories, True, ordered=is_ordered)
    if isinstance(dtype, pd.DatetimeTZDtype):
        utc_datetimes = array.tz_convert(None).to_numpy()
        return encode_array(name, utc_datetimes, categorical).with_kind("instant")
    if isinstance(dtype, pd.ArrowDtype):
        from treecraft.table.arrow_encoding import encode_arrow_series

        return encode_arrow_series(name, array.__arrow_array__(), categorical)
    if isinstance(dtype, pd.SparseDtype):
        return encode_array(name, np.asarray(array), categorical)
    if dtype.kind in "fiub" and hasattr(dtype, "numpy_dtype"):  # nullable numbers or booleans
        numpy_array = array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return encode_array(name, numpy_array, categorical, array.isna())
    return _encode_object_array(name, array, categorical)


def _encode_object_array(name: str, array: Any, categorical: bool) -> Column:
    """Return the column of an array of strings, Python objects or another extension type."""
    if isinstance(array, np.ndarray | pd.arrays.NumpyExtensionArray):
        array = np.asarray(array)
        if pd.api.types.infer_dtype(array) != "string":
            return encode_list(name, array.tolist(), categorical)
    codes, dictionary = pd.factorize(array)
    return encode_dictionary(name, codes, np.asarray(dictionary, object).tolist(), categorical)
