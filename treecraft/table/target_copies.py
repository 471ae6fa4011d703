"""Finding the column of a table from which an unnamed target array was taken."""

import warnings
from collections.abc import Callable
from functools import cache

import numpy as np

from treecraft.errors import TreecraftWarning
from treecraft.runtime.stack_level import find_caller_stack_level
from treecraft.table.column_roles import is_monotone
from treecraft.table.columns import Array, Column, Table

# With fewer rows, a feature often corresponds to the target one to one by chance.
_MIN_ROWS_FOR_RECODING = 20
_SAMPLE_ROW_COUNT = 200  # These first rows rule out most columns.


def drop_target_copies(table: Table, target: Column) -> Table:
    """Return `table` without its copies and recodings of `target`, unless it has nothing else."""
    has_repeats = cache(lambda: 2 * len(np.unique(target.values)) <= len(target.values))
    head_count = _count_head_values(target.values)
    copies = [
        column for column in table.columns if _is_copy(column, target, head_count, has_repeats)
    ]
    if not 0 < len(copies) < len(table.columns):
        return table
    for column in copies:
        warnings.warn(
            f"The column {column.feature.name!r} is not used as a feature, because it is a copy or "
            "a recoding of the target. List it in `features` to use it, or else in `drop`.",
            TreecraftWarning,
            stacklevel=find_caller_stack_level(),
        )
    return Table(tuple(column for column in table.columns if column not in copies), table.row_count)


def _count_head_values(values: Array) -> int:
    return len(np.unique(values[:_SAMPLE_ROW_COUNT]))


def _is_copy(
    column: Column, target: Column, head_count: int, has_repeats: Callable[[], bool]
) -> bool:
    values, targets = column.values, target.values
    if len(values) < _MIN_ROWS_FOR_RECODING:
        return column.tolist() == target.tolist() and len(set(targets.tolist())) > 1
    head = slice(_SAMPLE_ROW_COUNT)
    if _count_head_values(values) != head_count:
        return False
    if _count_matched_values(values[head], targets[head]) is None:
        return False
    if not (is_monotone(targets[head][values[head].argsort()]) or has_repeats()):
        return False
    value_count = _count_matched_values(values, targets)
    if value_count is None or value_count == 1:
        return False
    # Any two columns of distinct values correspond one to one, so their order must match too.
    return has_repeats() or is_monotone(targets[values.argsort()])


def _count_matched_values(values: Array, targets: Array) -> int | None:
    """Return the number of distinct values if they correspond to the targets one to one."""
    distinct, first_rows, codes = np.unique(values, return_index=True, return_inverse=True)
    is_one_to_one = len(np.unique(targets)) == len(distinct)
    return (
        len(distinct) if is_one_to_one and (targets[first_rows][codes] == targets).all() else None
    )
