"""Encoding of Polars series and Arrow arrays, through narwhals."""

from typing import Any

import narwhals as nw
import numpy as np
from attrs import evolve

from treecraft.parsing.numbers import FLOAT64_EXACT_INTEGER_LIMIT
from treecraft.table.array_encoding import encode_array, encode_list
from treecraft.table.columns import Array, Column
from treecraft.table.object_encoding import encode_dictionary

_LAST_MICROSECOND_OF_DAY = 24 * 3600 * 10**6 - 1


def encode_arrow_series(name: str, values: Any, categorical: bool) -> Column:
    """Return the column of `values`, which is a Polars or narwhals series, or an Arrow array."""
    series = _convert_to_narwhals(values)
    dtype = series.dtype
    if dtype in (nw.String, nw.Categorical, nw.Enum):
        factorize = _factorize_polars if series.implementation.is_polars() else _factorize_arrow
        codes, dictionary, is_ordered = factorize(series.to_native())
        is_categorical = categorical or dtype != nw.String
        return encode_dictionary(name, codes, dictionary, is_categorical, ordered=is_ordered)
    if dtype.is_float() or dtype in (nw.Date, nw.Duration):
        return encode_array(name, series.to_numpy(), categorical)
    if dtype == nw.Datetime:
        column = encode_array(name, series.to_numpy(), categorical)
        return column.with_kind("instant") if getattr(dtype, "time_zone", None) else column
    if dtype == nw.Time:
        return _encode_times_of_day(name, series)
    if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        array, missing_mask = _convert_to_numpy(series, False if dtype == nw.Boolean else 0)
        return encode_array(name, array, categorical, missing_mask)
    if isinstance(dtype, nw.Decimal) and (floats := _convert_decimals(series)) is not None:
        return encode_array(name, floats, categorical)
    return encode_list(name, series.to_list(), categorical)


def _convert_to_narwhals(values: Any) -> nw.Series[Any]:
    """Return `values` as a narwhals series that wraps a Polars series or an Arrow ChunkedArray."""
    series: nw.Series[Any] | object = nw.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, nw.Series) and not series.implementation.is_pandas_like():
        return series
    import pyarrow

    array = series.to_arrow() if isinstance(series, nw.Series) else values
    return _convert_to_narwhals(pyarrow.chunked_array([array]))


def _convert_to_numpy(series: nw.Series[Any], fill_value: int) -> tuple[Array, Array | None]:
    """Return `series` with nulls replaced by `fill_value`, and its null mask if it has nulls."""
    if not series.null_count():
        return series.to_numpy(), None
    return series.fill_null(fill_value).to_numpy(), series.is_null().to_numpy()


def _convert_decimals(decimals: nw.Series[Any]) -> Array | None:
    """Return `decimals` as floats, or None if that could merge values or round an integer."""
    # Parsing a string gives the nearest float, which a direct cast does not always do.
    floats = decimals.cast(nw.String).cast(nw.Float64)
    if floats.n_unique() != decimals.n_unique():
        return None
    return floats.to_numpy() if (floats.abs().max() or 0) < FLOAT64_EXACT_INTEGER_LIMIT else None


def _encode_times_of_day(name: str, series: nw.Series[Any]) -> Column:
    if series.implementation.is_pyarrow():
        series = _convert_to_narwhals(series.to_native().cast("time64[ns]"))
    nanoseconds, missing_mask = _convert_to_numpy(series.cast(nw.Int64), 0)
    durations = encode_array(name, nanoseconds.view("timedelta64[ns]"), False, missing_mask)
    # Nanoseconds are rounded up, which would turn the end of the day into midnight.
    microseconds = np.minimum(durations.values, _LAST_MICROSECOND_OF_DAY)
    return evolve(durations, values=microseconds).with_kind("time")


# narwhals does not expose dictionary codes, so these two functions use the native APIs.


def _factorize_polars(series: Any) -> tuple[Array, list[Any], bool]:
    """Return the codes and dictionary of `series`, and whether the dictionary is ordered."""
    import polars as pl

    is_ordered = series.dtype == pl.Enum
    if not is_ordered:
        series = series.cast(pl.Enum(series.unique().drop_nulls().cast(pl.String)))
    codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    return codes, series.dtype.categories.to_list(), is_ordered


def _factorize_arrow(chunked_array: Any) -> tuple[Array, list[Any], bool]:
    """Return the codes and dictionary of `chunked_array`, and whether the dictionary is ordered."""
    array = chunked_array.dictionary_encode().combine_chunks()
    codes = array.indices.cast("int32").fill_null(-1).to_numpy()
    return codes, array.dictionary.to_pylist(), array.type.ordered
