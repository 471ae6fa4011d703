"""Prediction for one row, in plain Python."""

import math
import weakref
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, require_model
from treecraft.model.splits import Gap, Multiway, Threshold
from treecraft.prediction.row_readers import get_row_readers
from treecraft.runtime.gc_pause import pause_gc
from treecraft.table.kinds import NUMERIC_KINDS, Scalar

# Each common numeric type, and the Python type in which its values compare exactly.
_NUMBER_CASTS: dict[type, Callable[[Any], Any]] = {
    **dict.fromkeys((np.float64, np.float32), float),
    **dict.fromkeys((int, np.int64, np.int32), int),
}

# A split's column and threshold, its right child, and `RowReader.needs_reader`. Without a
# numeric threshold, the third item is the child for each category. A plain tuple unpacks fastest.
_Step: TypeAlias = tuple[str, Any, Any, Callable[[Any], bool] | None]
# A lookup in a WeakKeyDictionary would take as long as several steps.
_steps_by_table_id: dict[int, list[_Step | None]] = {}


def predict_row(model: Model, row: Mapping[str, Any]) -> Any:
    """Return what `predict` does for one row, as a Python scalar, or a tuple of several outputs.

    >>> from treecraft import grow
    >>> predict_row(grow({"x": [1, 2, 3], "y": ["a", "a", "b"]}, "y"), {"x": 9})
    'b'
    """
    # This loop is a fast path for rows that take one path. Any other row, or error, leaves it.
    try:
        table, node = model.node_table, 0
        steps = _steps_by_table_id.get(id(table)) or _cache_steps(table)
        while (step := steps[node]) is not None:
            column, threshold, target, needs_reader = step
            value = row[column]
            if threshold is not None:
                number = (
                    value
                    if type(value) is float
                    else _NUMBER_CASTS.get(type(value), _get_nan)(value)
                )
                if needs_reader is None or not needs_reader(number):
                    if number <= threshold:
                        node += 1
                        continue
                    if number > threshold:
                        node = target
                        continue
            elif value in target:
                node = target[value]
                continue
            if value is not None:
                value = get_row_readers(table)[column].read_value(value)
            if len(children := _select_children(table, node, value)) != 1:
                break
            node = children[0][0]
        else:
            return table.predictions[node]
    except (LookupError, TypeError, AttributeError):
        pass
    table = require_model(model).node_table
    return table.predict_from_estimate(average_estimates(table, trace_row(table, row)))


def _get_nan(value: Any, /) -> Any:
    return math.nan


def _cache_steps(table: NodeTable) -> list[_Step | None]:
    """Return the step of each node, or None for a leaf, and cache them while `table` exists."""
    readers = get_row_readers(table)
    steps: list[_Step | None] = [None] * table.node_count
    with pause_gc():
        for node, (split, children) in enumerate(zip(table.splits, table.children, strict=True)):
            if isinstance(split, Threshold) and readers[split.column].feature.kind in NUMERIC_KINDS:
                needs_reader = readers[split.column].needs_reader
                steps[node] = split.column, split.threshold, children[1], needs_reader
            elif split:
                branches = table.category_branches[node].items()
                targets = {category: children[branch] for category, branch in branches}
                steps[node] = split.column, None, targets, None
    _steps_by_table_id[id(table)] = steps
    weakref.finalize(table, _steps_by_table_id.pop, id(table), None)
    return steps


def trace_row(table: NodeTable, row: Mapping[str, Any]) -> list[tuple[int, float]]:
    """Return each node at which `row` ends, in pre-order, with the fraction of it that ends there.

    >>> from treecraft import grow
    >>> trace_row(grow({"x": [1, 2, 3, 4], "y": list("aaab")}, "y").node_table, {"x": None})
    [(1, 0.75), (2, 0.25)]
    """
    assignments, stack = [], [(0, 1.0)]
    while stack:
        node, row_fraction = stack.pop()
        split = table.splits[node]
        children = split and _select_children(table, node, read_value(table, split.column, row))
        if children:
            stack += [(child, row_fraction * fraction) for child, fraction in reversed(children)]
        else:
            assignments.append((node, row_fraction))
    return assignments


def average_estimates(table: NodeTable, assignments: list[tuple[int, float]]) -> tuple[float, ...]:
    """Return the estimate for a row, given its nodes and fractions as from `trace_row`."""
    return tuple(
        sum([fraction * column[node] for node, fraction in assignments])
        for column in table.estimate_columns
    )


def read_value(table: NodeTable, column: str, row: Mapping[str, Any]) -> Scalar | None:
    """Return the value of `row` in `column`, cast to the feature's type; None if it is missing."""
    if not hasattr(row, "keys"):
        raise TreecraftError(f"A row maps column names to values; this is a {type(row).__name__}.")
    value = row[column if column in row else _find_non_string_key(row, column)]
    return get_row_readers(table)[column].read_value(value)


def _find_non_string_key(row: Mapping[str, Any], column: str) -> Any:
    keys = {str(key): key for key in row.keys()}  # noqa: SIM118  (A series iterates its values.)
    if column not in keys:
        suggestion = format_suggestion(column, keys) if keys else ""
        raise TreecraftError(f"The row has no {column!r}; give None if it is missing. {suggestion}")
    return keys[column]


def _select_children(table: NodeTable, node: int, value: Any) -> list[tuple[int, float]]:
    """Return the children that `value` leads to, each with its fraction; none if it stops here."""
    split, children = table.splits[node], table.children[node]
    if isinstance(split, Gap):
        return [(children[value is None], 1.0)]
    if value is not None:
        if isinstance(split, Threshold):
            return [(children[value > split.threshold], 1.0)]
        if (branch := table.category_branches[node].get(value)) is not None:
            return [(children[branch], 1.0)]
        if isinstance(split, Multiway) and split.missing is None:
            return []
    if split and split.missing is not None:
        return [(children[split.missing], 1.0)]
    fractions = table.branch_fractions
    return [(child, fractions[child]) for child in children if fractions[child]]
