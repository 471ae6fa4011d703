"""Task inference, and encoding of the target for classification or regression."""

from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.parsing.numbers import find_numeric_strings
from treecraft.table.categories import (
    build_dictionary_column,
    convert_to_categorical,
    remove_unused_categories,
)
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import MAX_CLASSES, NUMERIC_KINDS, TYPE_DESCRIPTIONS, Task

# The integers 0..k or 1..k are classes if k is at most this.
_MAX_CONSECUTIVE_CLASS_LABEL = 20
# Other integer targets are ambiguous with 3 to this many distinct values, and regression above.
_MAX_AMBIGUOUS_INTEGER_COUNT = 20
# A text target is ambiguous if it has more categories than this, and this fraction are numeric.
_MAX_NUMERIC_STRING_CLASSES = 20
_MIN_NUMERIC_STRING_FRACTION = 0.8
# The first rows usually prove that an integer target is for regression. Factorizing a million
# distinct integers instead takes about a second, which is longer than growing their tree.
_SAMPLE_ROW_COUNT = 1000


class AmbiguousTaskError(TreecraftError):
    """The target could hold either classes or quantities."""


def encode_for_task(target: Column, task: Task | None) -> Column:
    """Return `target`, which has no missing values, as classes or as float64 regression targets.

    If `task` is None, it is inferred from the values.
    """
    if task is None and not target.feature.categorical:
        return _encode_for_inferred_task(target)
    return _encode_regression_target(target) if task == "regression" else _encode_classes(target)


def convert_to_float_column(column: Column) -> Column:
    """Return the numeric `column` as float64, with NaN for missing values."""
    values = column.values.astype(np.float64, copy=False)
    if column.missing_mask is not None:
        values = np.where(column.missing_mask, np.nan, values)
    return Column(evolve(column.feature, kind="number"), values)


def validate_string_target(target: Column) -> None:
    """Raise TreecraftError if the text `target` could be a regression target stored as strings."""
    category_count = len(target.categories)
    if category_count <= _MAX_NUMERIC_STRING_CLASSES:
        return
    numeric_count = len(find_numeric_strings(target.categories))
    if numeric_count >= _MIN_NUMERIC_STRING_FRACTION * category_count:
        raise _build_ambiguous_task_error(
            target, f"{numeric_count:,} of its {category_count:,} distinct strings are numeric"
        )


def _build_ambiguous_task_error(target: Column, reason: str) -> AmbiguousTaskError:
    return AmbiguousTaskError(
        f"Cannot infer the task for the target {target.feature.name!r}: {reason}. "
        "Set task to 'classification' or 'regression'."
    )


def _encode_for_inferred_task(target: Column) -> Column:
    name, kind = target.feature.name, target.feature.kind
    if kind not in NUMERIC_KINDS:
        raise TreecraftError(
            f"The target {name!r} holds {TYPE_DESCRIPTIONS[kind]}. Set task to 'classification' "
            "if they are classes, or convert them to numbers for regression."
        )
    if _has_non_integer_values(target) or _sample_implies_regression(target.values):
        return _encode_regression_target(target)
    categorical_target = convert_to_categorical(target)
    labels: tuple[Any, ...] = categorical_target.categories
    minimum, maximum = labels[0], labels[-1]
    is_label_range = minimum in (0, 1) and maximum - minimum == len(labels) - 1
    if len(labels) <= 2 or (is_label_range and maximum <= _MAX_CONSECUTIVE_CLASS_LABEL):
        return categorical_target
    if len(labels) > (MAX_CLASSES if is_label_range else _MAX_AMBIGUOUS_INTEGER_COUNT):
        return _encode_regression_target(target)
    raise _build_ambiguous_task_error(
        target, f"it has {len(labels):,} distinct integers from {minimum:.0f} to {maximum:.0f}"
    )


def _has_non_integer_values(target: Column) -> bool:
    if target.feature.kind == "integer":
        return False
    values = target.values
    return not (np.isfinite(values).all() and (values == np.rint(values)).all())


def _sample_implies_regression(values: Array) -> bool:
    """Return whether the first rows alone make the integer `values` a regression target."""
    if len(values) <= _SAMPLE_ROW_COUNT:
        return False
    sample = values[:_SAMPLE_ROW_COUNT]
    is_outside_label_range = bool(sample.min() < 0 or sample.max() > MAX_CLASSES)
    return is_outside_label_range and len(np.unique(sample)) > _MAX_AMBIGUOUS_INTEGER_COUNT


def _encode_regression_target(target: Column) -> Column:
    target = convert_to_float_column(target)
    if not np.isfinite(target.values).all():
        raise TreecraftError(
            f"The target {target.feature.name!r} holds an infinite value, but regression targets "
            "must be finite. Correct it, or replace it with a missing value."
        )
    return target


def _encode_classes(target: Column) -> Column:
    """Return `target` with the classes that occur, in sorted order, as its categories."""
    if target.feature.categorical:
        target = remove_unused_categories(target)
    else:
        target = convert_to_categorical(target)
    _validate_class_count(target)
    if target.feature.ordered:
        unordered_feature = evolve(target.feature, ordered=False)
        return build_dictionary_column(unordered_feature, target.values, target.categories)
    return target


def _validate_class_count(target: Column) -> None:
    if len(target.categories) > MAX_CLASSES:
        is_numeric = target.feature.kind in NUMERIC_KINDS
        correction = "Set task to 'regression'" if is_numeric else "Check that it is the target"
        raise TreecraftError(
            f"The target {target.feature.name!r} has {len(target.categories):,} classes, and the "
            f"limit is {MAX_CLASSES:,}. {correction}, or merge the rare classes."
        )
