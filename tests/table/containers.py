"""Converters from a dict of lists to each supported in-memory table type."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def convert_to_object_arrays(columns):
    return {name: np.array(values, object) for name, values in columns.items()}


def convert_to_records(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def convert_to_nullable_frame(columns):
    return pd.DataFrame({name: pd.array(values) for name, values in columns.items()})


def convert_to_chunked_table(columns):
    table = pa.table(columns)
    return pa.concat_tables([table.slice(0, 1), table.slice(1)])


TABLE_CONVERTERS = {
    "lists": dict,
    "object arrays": convert_to_object_arrays,
    "records": convert_to_records,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas nullable": convert_to_nullable_frame,
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "arrow": convert_to_chunked_table,
    "arrow batch": pa.record_batch,
}
