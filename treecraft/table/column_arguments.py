"""The `target`, `weights` and `groups` arguments: a column name, or a value for each row."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.table.columns import Column, DataSource
from treecraft.table.shape_validation import build_column_indices, count_column_values
from treecraft.table.sources import InMemorySource, create_source

COLUMN_NAME_TYPES = (str, int, np.integer)

# A column with nearly unique values determines any other column, so it proves no relabeling.
_MIN_MEAN_ROWS_PER_RELABELED_VALUE = 2


class ColumnReference(NamedTuple):
    """The column `name` of `source`, which is either the data or a single-column source."""

    source: DataSource
    name: str


def resolve_column_argument(
    source: DataSource, argument: Any, parameter_name: Literal["target", "weights", "groups"]
) -> ColumnReference:
    """Return the column for `argument`: a column name in `source`, or a value for each row."""
    if isinstance(argument, COLUMN_NAME_TYPES):
        return ColumnReference(source, source.resolve_column_name(str(argument)))
    if argument is None:
        raise TreecraftError("There is no target. Pass a column name, or a value for each row.")
    is_named_y = parameter_name == "target" and "y" not in source.column_names
    values_source = _wrap_values(argument, default_name="y" if is_named_y else parameter_name)
    _validate_row_count(source, values_source, parameter_name)
    return ColumnReference(values_source, values_source.column_names[0])


def resolve_target_argument(source: DataSource, target: Any) -> list[ColumnReference]:
    """Return the column of each output: `target` can also be a list of names, or a table."""
    if _is_name_list(source, target):
        names = [source.resolve_column_name(name) for name in target]
        build_column_indices(names)  # It raises for a duplicate.
        return [ColumnReference(source, name) for name in names]
    if not _is_table(target):
        return [resolve_column_argument(source, target, "target")]
    outputs = create_source(target)
    _validate_row_count(source, outputs, "target")
    if isinstance(outputs, InMemorySource) and not outputs.has_column_names:
        outputs = outputs.with_column_names([f"y{name[1:]}" for name in outputs.column_names])
    return [ColumnReference(outputs, name) for name in outputs.column_names]


def _is_name_list(source: DataSource, target: Any) -> bool:
    """Whether `target` lists column names. A list with an item for each row holds values."""
    if not isinstance(target, list | tuple) or not 0 < len(target) <= len(source.column_names):
        return False
    has_strings = all(isinstance(item, str) for item in target)
    return (
        has_strings
        and len(target) != source.row_count
        and any(item in source.column_names for item in target)
    )


def _is_table(target: Any) -> bool:
    if isinstance(target, DataSource):
        return True
    if isinstance(target, Mapping):  # One that maps row labels to values is no table.
        return any(np.ndim(values) for values in islice(target.values(), 1))
    if isinstance(target, list | tuple):
        return bool(target) and np.ndim(target[0]) == 1 and len(target[0]) > 1
    shape: Any = getattr(target, "shape", ())
    return len(shape) == 2 and shape[1] > 1


def _validate_row_count(source: DataSource, values: DataSource, parameter_name: str) -> None:
    if values.row_count != source.row_count:
        raise TreecraftError(
            f"The table has {source.row_count:,} rows, but there are {values.row_count:,} "
            f"values for the {parameter_name}. Pass one value for each row, or a column name."
        )


def has_column_name(argument: Any) -> bool:
    """Return whether `argument` is a column name, or a series or frame that has one."""
    is_frame = hasattr(argument, "columns") or isinstance(argument, Mapping)
    return isinstance(argument, COLUMN_NAME_TYPES) or is_frame or bool(_get_series_name(argument))


def list_column_names(column_names: Any) -> list[Any]:
    """Return `column_names`, which is None, one column name or an iterable of them, as a list."""
    if isinstance(column_names, COLUMN_NAME_TYPES):
        return [column_names]
    return [] if column_names is None else list(column_names)


def read_stored_column(source: DataSource, name: str) -> Column:
    """Return the column `name`, without type inference if `source` is in memory."""
    if isinstance(source, InMemorySource):
        return source.read_stored_column(name)
    return source.column(name)


def is_source_column(
    source: DataSource, reference: ColumnReference, *, allow_relabeling: bool = False
) -> bool:
    """Return whether `reference` is the column of the same name in `source`, or a copy of it.

    `frame["y"]` is a copy. With `allow_relabeling`, so is `frame["y"] == "yes"`.
    """
    if reference.source is source:
        return True
    if reference.name not in source.column_names:
        return False
    original = read_stored_column(source, reference.name)
    candidate = read_stored_column(reference.source, reference.name)
    if original.categories == candidate.categories and np.array_equal(
        original.values, candidate.values, equal_nan=True
    ):
        return True
    return allow_relabeling and _is_relabeling(original, candidate)


def _is_relabeling(original: Column, candidate: Column) -> bool:
    """Return whether `candidate` is a function of `original`, whose values must repeat."""
    distinct_values, first_rows, codes = np.unique(
        original.values, return_index=True, return_inverse=True
    )
    if _MIN_MEAN_ROWS_PER_RELABELED_VALUE * len(distinct_values) > len(original.values):
        return False
    return np.array_equal(candidate.values, candidate.values[first_rows][codes], equal_nan=True)


def _wrap_values(values: Any, default_name: str) -> DataSource:
    """Return a single-column source of a 1-D container, or a 2-D container with one column."""
    is_column_vector = getattr(values, "shape", ())[1:] == (1,)
    if is_column_vector and not isinstance(values, np.ndarray):
        return create_source(values)
    name = _get_series_name(values) or default_name
    column_values = values[:, 0] if is_column_vector else values
    return InMemorySource([name], count_column_values(name, column_values), lambda _: column_values)


def _get_series_name(values: Any) -> str:
    name = getattr(values, "name", getattr(values, "_name", None))  # Arrow uses `_name`.
    return "" if name is None else str(name)
