"""The feature subsets that `fit` tries. A feature is excluded by masking its values."""

from collections.abc import Callable

import numpy as np
from attrs import evolve

from treecraft.search.class_limits import compute_max_category_count
from treecraft.table.column_roles import count_rows_per_value, has_high_cardinality, is_nominal
from treecraft.table.columns import Column, Dataset, Table


def mask_identifiers(dataset: Dataset) -> Dataset:
    """Return `dataset` with its `identifiers` masked."""
    return mask_columns(lambda column: column.feature.name in (dataset.identifiers or ()), dataset)


def build_feature_subsets(dataset: Dataset) -> list[Dataset]:
    """Return `dataset` both without and with any high-cardinality columns."""
    compute_max_category_count(dataset)  # It raises before any subset is fitted.
    if dataset.has_explicit_features:
        return [dataset]
    low_cardinality = mask_columns(is_high_cardinality_column, dataset)
    return [dataset] if low_cardinality is dataset else [low_cardinality, dataset]


def is_high_cardinality_column(column: Column) -> bool:
    """Whether a nominal column has more categories than the square root of its non-missing rows."""
    if not is_nominal(column):
        return False
    row_counts = count_rows_per_value(column)
    return has_high_cardinality(len(row_counts), row_counts.sum())


def mask_columns(should_mask: Callable[[Column], bool], dataset: Dataset) -> Dataset:
    """Return `dataset` with the selected columns constant, except for their missing values."""
    table = dataset.table
    columns = tuple(
        _mask_values(column) if should_mask(column) else column for column in table.columns
    )
    if columns == tuple(table.columns):
        return dataset
    return evolve(dataset, table=Table(columns, table.row_count))


def _mask_values(column: Column) -> Column:
    return evolve(column, values=np.where(column.get_missing_mask(), column.values, 0))
