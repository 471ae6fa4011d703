"""Finding the columns that identify a row or a group of rows, which `fit` does not learn from."""

import warnings
from collections.abc import Iterator

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftWarning
from treecraft.learn.duplicates import analyze_rows
from treecraft.learn.group_keys import is_group_key, is_label, select_groups
from treecraft.table.column_roles import (
    MAX_LOW_CARDINALITY,
    ROW_ID_PATTERN,
    SAMPLE_ROW_COUNT,
    SERIAL_NUMBER_PATTERN,
    count_rows_per_value,
    is_discrete,
    is_monotone,
    is_nominal,
)
from treecraft.table.columns import Array, Column, Dataset, IdentifierKind

_MIN_ROW_NUMBER_COUNT = 100  # Fewer distinct integers can be a measurement in sorted order.
_WARNINGS_BY_KIND: dict[IdentifierKind, str] = {
    "row number": "it looks like a row number. List it in `features` to use it, or else in `drop`",
    "group": (
        "it looks like the identifier of a group of rows, such as a customer's. "
        "List it in `features` to use it, or else pass it as `groups`"
    ),
}


def find_identifiers(dataset: Dataset) -> Dataset:
    """Return `dataset` with its `identifiers` and, if it has no `groups`, any that they imply.

    It depends on the order of the rows, so a dataset that has `identifiers` is returned unchanged.
    """
    if dataset.identifiers is not None:
        return dataset
    columns = dataset.table.columns
    keys = [column for column in columns if len(columns) > 1 and is_group_key(column, dataset)]
    identifiers: dict[str, IdentifierKind] = {
        key.feature.name: "group" for key in keys if is_label(key)
    }
    if not dataset.has_explicit_features:
        identifiers = dict(_find_row_identifiers(dataset)) | identifiers
    elif identifiers:  # The user asked to learn from a key, which groups would prevent.
        keys, identifiers = [], {}
    keys += [column for column in dataset.excluded_keys if is_group_key(column, dataset)]
    if keys and dataset.groups is None:
        dataset = evolve(dataset, groups=select_groups(keys, dataset.target))
    return evolve(dataset, identifiers=identifiers, excluded_keys=())


def warn_about_identifiers(dataset: Dataset, stack_level: int) -> None:
    """Warn about each of `dataset.identifiers` that could be a real feature."""
    for name, kind in (dataset.identifiers or {}).items():
        if reason := _WARNINGS_BY_KIND.get(kind):
            message = f"The column {name!r} is not used as a feature, because {reason}."
            warnings.warn(message, TreecraftWarning, stacklevel=stack_level + 1)


def _find_row_identifiers(dataset: Dataset) -> Iterator[tuple[str, IdentifierKind]]:
    """Yield the name and kind of each column that has a value for each row, copies apart."""
    columns = [column for column in dataset.table.columns if is_discrete(column)]
    if not columns:
        return
    originals = analyze_rows(dataset).originals
    is_original = originals == np.arange(len(originals))
    for column in columns:
        if kind := _classify_column(column.take(is_original), len(dataset.table.columns) == 1):
            yield column.feature.name, kind


def _classify_column(column: Column, is_only_column: bool) -> IdentifierKind | None:
    """Return the kind of row identifier that a discrete column is, judged without missing cells."""
    name, values = column.feature.name, column.values[~column.get_missing_mask()]
    if is_nominal(column):
        return "unique" if _is_mostly_unique(count_rows_per_value(column)) else None
    if not (_are_distinct(values[:SAMPLE_ROW_COUNT]) and _are_distinct(values)):
        return None
    if len(values) >= _MIN_ROW_NUMBER_COUNT and not is_only_column:
        if is_monotone(values):
            return "row number"
        if SERIAL_NUMBER_PATTERN.fullmatch(name) and not ROW_ID_PATTERN.fullmatch(name):
            return "row number"
    return "unique" if len(values) and ROW_ID_PATTERN.fullmatch(name) else None


def _is_mostly_unique(row_counts: Array) -> bool:
    """Whether most rows have a unique value, or many values have under two rows on average."""
    row_count = row_counts.sum()
    if 2 * len(row_counts) > row_count and len(row_counts) > MAX_LOW_CARDINALITY:
        return True
    return bool(2 * np.count_nonzero(row_counts == 1) > row_count > 2)


def _are_distinct(values: Array) -> bool:
    sorted_values = np.sort(values)
    return bool((sorted_values[1:] != sorted_values[:-1]).all())
