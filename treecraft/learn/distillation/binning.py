"""Replacing each value by a one-byte code, and a set of codes by a split of the values."""

from typing import NamedTuple

import numpy as np
from attrs import evolve

from treecraft.kernels.binned.arrays import CODE_COUNT, MISSING_CODE, BinnedTable
from treecraft.model.splits import Gap, Split
from treecraft.search.assembly import build_category_split, build_threshold_split
from treecraft.table.column_roles import is_nominal
from treecraft.table.columns import Array, Column, Table

_MAX_BIN_COUNT = CODE_COUNT - 1


class BinnedColumn(NamedTuple):
    """A column, and the range of values in each of its bins. Bin i has the code i + 1."""

    column: Column
    min_values: Array
    max_values: Array


def bin_table(table: Table, directions: Array) -> tuple[BinnedTable, list[BinnedColumn]]:
    """Return the codes and the bins of the columns that can be split.

    `directions` has each column's monotonic constraint. A nominal column is left out if it has more
    categories than there are bins.
    """
    columns, code_arrays, indices = [], [], []
    for index, column in enumerate(table.columns):
        is_missing = column.get_missing_mask()
        values = np.sort(column.values[~is_missing])
        max_values = np.unique(values)
        if len(max_values) + is_missing.any() < 2:
            continue
        if len(max_values) > _MAX_BIN_COUNT:
            if is_nominal(column):
                continue
            stops = np.arange(1, _MAX_BIN_COUNT + 1) * len(values) // _MAX_BIN_COUNT
            max_values = np.unique(values[stops - 1])
        min_values = values[np.append(0, values.searchsorted(max_values[:-1], "right"))]
        columns.append(BinnedColumn(column, min_values, max_values))
        codes = np.where(is_missing, MISSING_CODE, 1 + max_values.searchsorted(column.values))
        code_arrays.append(codes.astype(np.uint8))
        indices.append(index)
    binned_table = BinnedTable(
        codes=np.array(code_arrays, np.uint8).reshape(len(columns), table.row_count),
        code_counts=np.array([len(bins.max_values) + 1 for bins in columns], np.int64),
        is_nominal=np.array([is_nominal(bins.column) for bins in columns], bool)
        & (directions[indices] == 0),
        directions=directions[indices],
    )
    return binned_table, columns


def build_split(
    bins: BinnedColumn, goes_right: Array, node_codes: Array, default_branch: int | None
) -> Split:
    """Return the split that sends each of `node_codes` to the branch in `goes_right`.

    `default_branch` is for missing values if no real row at the node has one, and otherwise None.
    """
    column, bin_branches = bins.column, goes_right[1 : len(bins.max_values) + 1]
    if is_nominal(column):
        indices = np.bincount(node_codes)[1:].nonzero()[0]
        values, branches = bins.max_values[indices], bin_branches[indices]
    else:
        first_right = bin_branches.argmax()
        values = np.array([bins.max_values[first_right - 1], bins.min_values[first_right]])
        branches = bin_branches
    if not branches.any():
        return Gap(column.feature.name)
    if column.feature.categorical:
        split = build_category_split(column, values, branches, multiway=False)
    else:
        split = build_threshold_split(column, values)
    assert not isinstance(split, Gap)
    if default_branch is None:
        return evolve(split, missing=int(goes_right[MISSING_CODE]))
    return evolve(split, missing=default_branch, missing_by_default=True)
