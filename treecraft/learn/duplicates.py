"""Distinguishing copies of a row from rows that are equal by chance.

A copy in a validation set is predicted from its original, which favors overfitting. Rows that are
equal by chance, as in a table of a few binary columns, are independent and must stay so. A
*pattern* is a distinct combination of feature values.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treecraft.learn.row_ranks import (
    compute_row_ranks,
    factorize_values,
    find_first_rows,
    get_comparable_targets,
    get_comparable_values,
)
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights

_MIN_PATTERN_COUNT = 30  # With fewer patterns, new rows are expected to repeat them.
# Copies have equal targets. If this fraction of the improbable repeats do not, the columns are
# correlated, and the repeats are natural.
_MAX_CONFLICT_FRACTION = 0.25
# The variance of the repeat counts divided by their mean is 0 for a table that was appended to
# itself, about 1 for a resampled one, and more where some combinations are naturally common.
_MAX_UNIFORM_DISPERSION = 0.5
_MAX_RESAMPLED_DISPERSION = 3.0
_MIN_ENTITIES_PER_ROOT_ROW = 3
_NEGLIGIBLE_COUNT = 1e-4  # An expected count below this need not be computed more exactly.
_CERTAIN_COUNT = 50  # A pattern with this expected count is certain to repeat.


class RowAnalysis(NamedTuple):
    """The rows of a dataset in an order that depends only on their values, and their copies."""

    order: Array
    originals: Array  # for each row, its own index or that of the first row of which it is a copy


def analyze_rows(dataset: Dataset) -> RowAnalysis:
    """Return the canonical order and the copies of `dataset`. Rows of two groups are not copies."""
    columns = list(map(get_comparable_values, dataset.table.columns))
    if dataset.groups is not None:
        columns.append(dataset.groups)
    pattern_ranks = compute_row_ranks(columns, np.zeros(dataset.table.row_count, np.int64))
    targets = get_comparable_targets(dataset)
    row_ranks = compute_row_ranks([targets], pattern_ranks)
    order = compute_row_ranks([get_sample_weights(dataset)], row_ranks).argsort()
    is_copied = _find_copied_rows(columns, targets, find_first_rows(pattern_ranks))
    originals = np.where(is_copied, find_first_rows(row_ranks), np.arange(len(order)))
    return RowAnalysis(order, originals)


def merge_copies(dataset: Dataset) -> Dataset:
    """Return `dataset` in canonical order, with the weights of copies added to their originals."""
    order, originals = analyze_rows(dataset)
    kept_rows = order[originals[order] == order]
    if len(kept_rows) == len(order):
        return dataset.take(order)
    weights = np.bincount(originals[order], get_sample_weights(dataset)[order])[kept_rows]
    return evolve(dataset.take(kept_rows), weights=weights)


def has_entity_cardinality(value_count: int, row_count: int) -> bool:
    """Whether there are so many values that new rows are likely to have other ones."""
    return bool(value_count > max(_MIN_PATTERN_COUNT, _MIN_ENTITIES_PER_ROOT_ROW * row_count**0.5))


def _find_copied_rows(columns: Sequence[Array], targets: Array, first_rows: Array) -> Array:
    """Return whether each row's pattern repeats by copying, given the first row that has it."""
    row_count = len(first_rows)
    patterns = np.flatnonzero(first_rows == np.arange(row_count))
    is_copied = np.zeros(row_count, bool)
    if not _MIN_PATTERN_COUNT <= len(patterns) < row_count:
        return is_copied
    counts = np.bincount(first_rows)[patterns]
    pattern_columns = [values[patterns] for values in columns]
    if _are_natural_counts(counts, pattern_columns):
        return is_copied
    is_repeated = counts > 1
    has_conflict = np.bincount(first_rows, targets != targets[first_rows])[patterns] > 0
    chances = _compute_repeat_chances(pattern_columns, row_count)
    # A repeat is a copy if chance explains it less well than the table's excess of repeats does.
    is_improbable = is_repeated & (chances < is_repeated.mean() - chances.mean())
    if (is_improbable & has_conflict).sum() <= _MAX_CONFLICT_FRACTION * is_improbable.sum():
        is_copied[patterns] = is_improbable
    return is_copied[first_rows]


def _are_natural_counts(counts: Array, pattern_columns: Sequence[Array]) -> bool:
    """Whether the patterns' row counts vary as those of correlated categories do."""
    dispersion = counts[counts > 1].var() / counts[counts > 1].mean()
    if not has_entity_cardinality(len(counts), counts.sum()):
        return bool(dispersion > _MAX_UNIFORM_DISPERSION)
    return dispersion > _MAX_RESAMPLED_DISPERSION and all(
        2 * len(np.unique(values)) < len(counts) for values in pattern_columns
    )


def _compute_repeat_chances(pattern_columns: Sequence[Array], row_count: int) -> Array:
    """Return the probability that each pattern would repeat if the columns were independent."""
    expected_counts = np.full(len(pattern_columns[0]), float(row_count))
    for values in pattern_columns:
        codes = factorize_values(values)
        value_counts = np.bincount(codes)[codes]
        if (np.floor(values) < values).any():  # Only other patterns show that a fraction can recur.
            value_counts -= 1
        expected_counts *= value_counts / len(codes)
        if expected_counts.max() < _NEGLIGIBLE_COUNT:
            break
    # For a Poisson count that is at least 1, this is the probability that it is more.
    expected_counts = expected_counts.clip(_NEGLIGIBLE_COUNT**2, _CERTAIN_COUNT)
    chances: Array = 1 - expected_counts / np.expm1(expected_counts)
    return chances
