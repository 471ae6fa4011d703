"""In-memory data frames, arrays, dicts and rows as a `DataSource`."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.table.array_encoding import convert_to_native_floats
from treecraft.table.columns import Array, Column, DataSource
from treecraft.table.encoding import encode_column, get_library_name, has_categorical_dtype
from treecraft.table.feature_reader import FeatureReader
from treecraft.table.kinds import MAX_ROWS, Feature, Scalar
from treecraft.table.scalars import format_for_message
from treecraft.table.shape_validation import build_column_indices, count_columns, count_rows
from treecraft.table.training_profile import record_training_profile
from treecraft.table.type_inference import infer_memory_column

# The name of an unnamed pandas index after conversion to Arrow or Parquet.
PANDAS_INDEX_PATTERN = re.compile(r"__index_level_\d+__")


class InMemorySource(DataSource):
    """In-memory data, for which `get_values(index)` returns the unencoded column at `index`.

    `names_or_count` is the column names, or the column count if the columns have no names.
    `matrix` is the entire data, if it is a single array of floats.
    """

    def __init__(
        self,
        names_or_count: Iterable[Any] | int,
        row_count: int,
        get_values: Callable[[int], Any],
        matrix: Array | None = None,
    ) -> None:
        self.has_column_names = not isinstance(names_or_count, int)
        self.matrix = matrix
        if isinstance(names_or_count, int):
            self._indices_by_name = _build_default_column_indices(names_or_count)
        else:
            self._indices_by_name = build_column_indices(names_or_count)
        self._column_names = tuple(self._indices_by_name)
        self._row_count = row_count
        self._get_values = get_values

    @property
    def column_names(self) -> tuple[str, ...]:
        return self._column_names

    @property
    def row_count(self) -> int:
        return self._row_count

    def resolve_column_name(self, name: str) -> str:
        """Return the column name for `name`, which can be an index if columns have no names."""
        if name in self._indices_by_name:
            return name
        default_name = f"x{name}"
        if not self.has_column_names and default_name in self._indices_by_name:
            return default_name
        return super().resolve_column_name(name)

    def column(self, name: str, *, categorical: bool = False) -> Column:
        column = self.read_stored_column(name, categorical=categorical)
        if not categorical and self.has_string_dtype(column):
            column = infer_memory_column(column)
        return record_training_profile(column)

    def read_column_as(self, feature: Feature, categories: Sequence[Scalar]) -> Column:
        name = self.resolve_column_name(feature.name)
        reader = FeatureReader(feature, categories)
        try:
            column = self.read_stored_column(name, categorical=feature.categorical)
        except TreecraftError:
            values = self._get_values(self._indices_by_name[name])
            if feature.categorical or not any(isinstance(value, str) for value in values):
                raise
            # The strings among the numbers or dates may be the model's markers, or in its format.
            column = encode_column(name, list(map(reader.read_value, values)))
        return reader.read_column(column)

    def read_stored_column(self, name: str, *, categorical: bool = False) -> Column:
        """Return the column `name` without type inference, so that strings remain text."""
        values = self._get_values(self._indices_by_name[name])
        return encode_column(name, values, categorical=categorical)

    def has_string_dtype(self, column: Column) -> bool:
        """Return whether `column` is text that is not stored with a categorical data type."""
        if column.feature.kind != "text":
            return False
        values = self._get_values(self._indices_by_name[column.feature.name])
        return not has_categorical_dtype(values)

    def with_column_names(self, names: Sequence[str]) -> "InMemorySource":
        """Return a source of the same data with the column names `names`."""
        return InMemorySource(names, self._row_count, self._get_values, self.matrix)


def create_source(data: Any) -> DataSource:
    """Return a source for `data`: a data frame, an array, a dict of columns or a list of rows.

    >>> create_source([{"sky": "clear", "wind": 3}, {"sky": "grey"}]).column("wind").tolist()
    [3, None]
    """
    source = _wrap_data(data)
    if source.row_count > MAX_ROWS:
        raise TreecraftError(
            f"The table has {source.row_count:,} rows, and the limit is {MAX_ROWS:,}. "
            "Use a sample of the rows."
        )
    return source


def generate_column_names(column_count: int) -> tuple[str, ...]:
    """Return the default names of `column_count` unnamed columns: x0, x1, ..."""
    return tuple(_build_default_column_indices(column_count))


@lru_cache(maxsize=8)
def _build_default_column_indices(column_count: int) -> Mapping[str, int]:
    return {f"x{index}": index for index in range(column_count)}


def _wrap_data(data: Any) -> DataSource:
    if isinstance(data, np.ndarray):
        return _wrap_array(data)
    if isinstance(data, DataSource):
        return data
    if isinstance(data, str | bytes | os.PathLike):
        raise TreecraftError(
            f"The data should be a table, not {format_for_message(str(data))}. "
            "To use a file, pass treecraft.read_table(path)."
        )
    if isinstance(data, Mapping):
        return _wrap_columns(data)
    if isinstance(data, list | tuple):
        return _wrap_rows(data)
    if get_library_name(data) == "pandas" and getattr(data, "ndim", 0) == 2:
        return _wrap_pandas_frame(data)
    return _wrap_other_container(data)


def _wrap_array(array: Array) -> DataSource:
    if array.dtype.names and array.ndim == 1:
        return _wrap_columns({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise TreecraftError(
            f"The data should have rows and columns, but its shape is {array.shape}. "
            "Use reshape(-1, 1) or to_frame() for one column, or reshape(1, -1) for one row."
        )
    row_count, column_count = array.shape
    if type(array) is not np.ndarray and np.ma.is_masked(array):
        return InMemorySource(column_count, row_count, lambda index: array[:, index])
    return _wrap_2d_array(column_count, np.asarray(array))


def _wrap_2d_array(names_or_count: Iterable[Any] | int, array: Array) -> DataSource:
    if array.dtype.kind == "f" and array.itemsize <= 8:
        matrix = convert_to_native_floats(array)
        return InMemorySource(names_or_count, len(matrix), matrix.T.__getitem__, matrix)
    return InMemorySource(names_or_count, len(array), array.T.__getitem__)


def _wrap_columns(columns: Mapping[Any, Any]) -> DataSource:
    return InMemorySource(columns.keys(), count_rows(columns), list(columns.values()).__getitem__)


def _wrap_rows(rows: Sequence[Any]) -> DataSource:
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))
        return InMemorySource(keys, len(rows), lambda index: [row.get(keys[index]) for row in rows])
    column_count = count_columns(rows)
    names_or_count = getattr(rows[0], "_fields", column_count)  # Named tuples have `_fields`.
    return InMemorySource(names_or_count, len(rows), lambda index: [row[index] for row in rows])


def _wrap_pandas_frame(frame: Any) -> DataSource:
    names = frame.columns.tolist()
    # Only a single-block frame converts to an array without a copy. pandas has no public check.
    if getattr(getattr(frame, "_mgr", None), "is_single_block", False):
        dtype = frame.dtypes.iloc[0]
        if isinstance(dtype, np.dtype) and dtype.kind in "fiub":
            return _wrap_2d_array(names, frame.to_numpy())
    if all(type(name) is str for name in names):  # A label is three times as fast as `iloc`.
        return InMemorySource(names, len(frame), cache(lambda index: frame[names[index]]))
    return InMemorySource(names, len(frame), lambda index: frame.iloc[:, index])


def _wrap_other_container(data: Any) -> DataSource:
    """Return a source for a frame that narwhals supports, an array-like or an iterator of rows."""
    import narwhals as nw

    # Arrow allows duplicate names. This call reports them before narwhals raises its own error.
    build_column_indices(getattr(data, "column_names", ()))
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.DataFrame):
        names = [name for name in frame.columns if not PANDAS_INDEX_PATTERN.fullmatch(str(name))]
        return InMemorySource(names, len(frame), lambda index: frame.get_column(names[index]))
    if get_library_name(data) == "pyarrow" and hasattr(data, "schema"):  # such as a RecordBatch
        import pyarrow

        return _wrap_other_container(pyarrow.table(data))
    if hasattr(data, "__array__"):
        return _wrap_array(np.asarray(data))
    if isinstance(data, Iterator | Sequence):
        return _wrap_rows(list(data))
    is_sparse = hasattr(data, "toarray")
    correction = "Call its toarray() first." if is_sparse else "Convert it to one of these."
    raise TreecraftError(
        "The data should be a data frame, an array, a dict of columns or a list of rows, "
        f"not {type(data).__name__!r}. {correction}"
    )
