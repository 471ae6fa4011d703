"""Finding a *key*: a column whose value is shared by the rows of one entity, such as a customer."""

import numpy as np

from treecraft.learn.duplicates import has_entity_cardinality
from treecraft.learn.row_ranks import factorize_values, get_comparable_values
from treecraft.table.column_roles import (
    MAX_LOW_CARDINALITY,
    PERSON_ID_PATTERN,
    SAMPLE_ROW_COUNT,
    count_rows_per_value,
    has_high_cardinality,
    is_discrete,
    is_key_name,
    is_nominal,
)
from treecraft.table.columns import Array, Column, Dataset

_MIN_ATTRIBUTE_COUNT = 2  # features that are constant in each group, for a key without an ID name
_MIN_REPEATED_FRACTION = 0.1  # of the rows, for such a key
# A column is nearly constant in groups if it varies this much in them, relative to overall.
_MAX_VARIATION = 0.2
_MAX_SAMPLE_VARIATION = 0.6  # The first rows alone rule out a key only by a wide margin.
_MIN_SAMPLE_REPEATS = 100


def is_group_key(column: Column, dataset: Dataset) -> bool:
    """Whether the rows that share a value of `column` describe one entity."""
    if not _has_id_name(column):
        return _is_unnamed_key(column, dataset)
    counts = count_rows_per_value(column)
    value_count, row_count = len(counts), counts.sum()
    if not MAX_LOW_CARDINALITY < value_count < row_count:
        return False
    if PERSON_ID_PATTERN.fullmatch(column.feature.name) or has_entity_cardinality(
        value_count, row_count
    ):
        return True
    return has_high_cardinality(value_count, row_count) and _is_constant_in_groups(
        dataset.target, _encode_groups(column)
    )


def is_label(column: Column) -> bool:
    """Whether the values of `column` only name things, judging by their type or its name."""
    return is_nominal(column) or _has_id_name(column)


def select_groups(keys: list[Column], target: Column) -> Array:
    """Return the codes of the key that explains most of `target`, with -1 for a missing value."""
    return max(map(_encode_groups, keys), key=lambda codes: _compute_leakage(codes + 1, target))


def _has_id_name(column: Column) -> bool:
    return is_key_name(column.feature.name) and is_discrete(column)


def _is_unnamed_key(column: Column, dataset: Dataset) -> bool:
    """Whether the target and some features are nearly constant for each of many repeated values."""
    sample = np.arange(min(SAMPLE_ROW_COUNT, len(column.values)))
    sample_groups = _encode_groups(column.take(sample))
    if np.count_nonzero(sample_groups >= 0) - len(np.unique(sample_groups)) > _MIN_SAMPLE_REPEATS:
        variation = _compute_variation(dataset.target.take(sample), sample_groups)
        if variation is not None and variation > _MAX_SAMPLE_VARIATION:
            return False
    value_count, row_count = len(counts := count_rows_per_value(column)), len(column.values)
    has_repeats = counts.sum() - value_count >= _MIN_REPEATED_FRACTION * row_count
    if not (has_repeats and has_entity_cardinality(value_count, row_count)):
        return False
    groups = _encode_groups(column)
    # A numeric key is an attribute itself, since thresholds on it can isolate an entity.
    attributes = (
        _is_constant_in_groups(other, groups)
        for other in dataset.table.columns
        if other is not column or not is_nominal(column)
    )
    return (
        _is_constant_in_groups(dataset.target, groups) and sum(attributes) >= _MIN_ATTRIBUTE_COUNT
    )


def _encode_groups(key: Column) -> Array:
    codes = factorize_values(get_comparable_values(key)).astype(np.int64)
    return np.where(key.get_missing_mask(), -1, codes)


def _is_constant_in_groups(column: Column, groups: Array) -> bool:
    variation = _compute_variation(column, groups)
    return variation is not None and variation <= _MAX_VARIATION


def _compute_variation(column: Column, groups: Array) -> float | None:
    """Return how often two rows of a group differ in `column`, relative to any two rows.

    Only groups of several rows count. The result is None if `column` is constant in those rows.
    """
    sizes = np.bincount(groups + 1)[groups + 1]
    rows = np.flatnonzero((sizes > 1) & (groups >= 0))
    if not len(rows):
        return None
    codes, sizes = factorize_values(get_comparable_values(column)[rows]), sizes[rows]
    overall = 1 - ((np.bincount(codes) / len(rows)) ** 2).sum()
    pair_codes = factorize_values(groups[rows] * len(rows) + codes)
    within = ((sizes - np.bincount(pair_codes)[pair_codes]) / (sizes - 1)).mean()
    return float(within / overall) if overall else None


def _compute_leakage(codes: Array, target: Column) -> float:
    """Return how much more of the target's variation the groups explain than random ones would."""
    deviations = target.values - target.values.mean()
    row_counts, sums = np.bincount(codes), np.bincount(codes, deviations)
    expected = np.count_nonzero(row_counts) * deviations.var()
    # Rounding to float32 hides the error that depends on the order of the rows.
    return float(np.float32((sums**2 / row_counts.clip(1)).sum() - expected))
