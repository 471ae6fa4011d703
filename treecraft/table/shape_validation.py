"""Checks that in-memory data is rectangular and has unique column names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.table.scalars import format_for_message


def count_column_values(name: str, values: Any) -> int:
    """Return the length of `values`, or raise TreecraftError if it is not a 1-D sequence."""
    is_indexable = hasattr(values, "__getitem__") and not isinstance(values, str | bytes | dict)
    if not (is_indexable and hasattr(values, "__len__") and getattr(values, "ndim", 1) == 1):
        shape = getattr(values, "shape", ())
        actual = f"an array of shape {shape}" if shape else format_for_message(values)
        raise TreecraftError(
            f"Column {name!r} should be a list, array or series with one value for each row, "
            f"not {actual}."
        )
    return len(values)


def count_rows(columns: Mapping[Any, Any]) -> int:
    """Return the length of the values of `columns`, or raise TreecraftError if they differ."""
    if columns and all(values is None or np.isscalar(values) for values in columns.values()):
        raise TreecraftError(
            "The data is a single row, not a table. Put it in a list, or use predict_row."
        )
    lengths = {name: count_column_values(str(name), values) for name, values in columns.items()}
    first_name, row_count = next(iter(lengths.items()), ("", 0))
    for name, length in lengths.items():
        if length != row_count:
            raise TreecraftError(
                f"Column {name!r} has {length:,} values, but {first_name!r} has {row_count:,}. "
                "Give each column a value, or None, for every row."
            )
    return row_count


def count_columns(rows: Sequence[Any]) -> int:
    """Return the length of each of `rows`, or raise TreecraftError if they differ."""
    for index, row in enumerate(rows):
        if not (isinstance(row, list | tuple) or (isinstance(row, np.ndarray) and row.ndim == 1)):
            raise TreecraftError(
                f"Row {index} is {format_for_message(row)}. The rows should all be lists of "
                "values, as in [[1, 2], [3, 4]], or all be dicts."
            )
        if len(row) != len(rows[0]):
            raise TreecraftError(
                f"Row {index} has {len(row)} values, but row 0 has {len(rows[0])}. "
                "Give each row a value, or None, for every column."
            )
    return len(rows[0])


def build_column_indices(labels: Iterable[Any]) -> Mapping[str, int]:
    """Return the column indices by name, or raise TreecraftError if `labels` has duplicates."""
    names = list(map(str, labels))
    indices_by_name = {name: index for index, name in enumerate(names)}
    if len(indices_by_name) < len(names):
        [(name, count)] = Counter(names).most_common(1)
        raise TreecraftError(f"{count} columns are named {name!r}. Give each a unique name.")
    return indices_by_name
