"""Ordering rows by their values, so that a result does not depend on the order of the input."""

from collections.abc import Iterable

import numpy as np

from treecraft.table.columns import Array, Column, Dataset


def compute_row_ranks(columns: Iterable[Array], ranks: Array) -> Array:
    """Return, for each row, the number of rows that sort before it. Equal rows get equal ranks.

    Rows are compared by `ranks`, which is zeros or an earlier result, then by each of `columns`.
    Only the order of a column's values matters, so a change of unit or dtype changes nothing.

    >>> compute_row_ranks([np.array([5, 2, 5, 5]), np.array([1, 9, 0, 1])], np.zeros(4, int))
    array([2, 0, 1, 2])
    """
    ranks, tied_rows = ranks.copy(), np.flatnonzero(np.bincount(ranks)[ranks] > 1)
    for values in columns:
        if not len(tied_rows):
            break
        codes = factorize_values(values[tied_rows])
        keys = ranks[tied_rows] * len(ranks) + codes
        order = keys.argsort()
        rows, keys = tied_rows[order], keys[order]
        run_starts = _find_run_starts(keys)
        ranks[rows] += run_starts - _find_run_starts(ranks[rows])
        tied_rows = rows[np.bincount(run_starts)[run_starts] > 1]
    return ranks


def factorize_values(values: Array) -> Array:
    """Return order-preserving integer codes from 0 to `len(values) - 1`. All NaNs get one code."""
    if values.dtype.kind == "i" and int(values.max()) - int(values.min()) < len(values):
        codes: Array = values - values.min()
        return codes
    return np.unique(values, return_inverse=True)[1]


def get_comparable_values(column: Column) -> Array:
    """Return an array whose items are equal where those of `column` are, missing ones included."""
    if column.missing_mask is None:
        return column.values
    # Missing values sort last, as they would as NaN in a column of floats.
    return np.where(column.missing_mask, np.iinfo(np.int64).max, column.values)


def get_comparable_targets(dataset: Dataset) -> Array:
    """Return an array whose items are equal where the target and all side columns are."""
    if not dataset.objective_columns:
        return dataset.target.values
    columns = map(get_comparable_values, dataset.objective_columns)
    return compute_row_ranks(columns, np.zeros(dataset.table.row_count, np.int64))


def find_first_rows(codes: Array) -> Array:
    """Return, for each row, the index of the first row that has the same non-negative code.

    >>> find_first_rows(np.array([3, 0, 3]))
    array([0, 1, 0])
    """
    first_rows = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    result: Array = first_rows[codes]
    return result


def _find_run_starts(sorted_keys: Array) -> Array:
    """Return, for each position, the first position that has the same key."""
    is_start = np.diff(sorted_keys, prepend=-1) != 0
    return np.maximum.accumulate(np.arange(len(sorted_keys)) * is_start)
