"""Checks for columns that have the type that a model expects, but another scale or spelling."""

import warnings
from collections.abc import Collection
from math import inf

import numpy as np

from treecraft.errors import TreecraftError, TreecraftWarning
from treecraft.prediction.column_encoders import ColumnEncoder
from treecraft.table.column_roles import count_categories
from treecraft.table.columns import Column
from treecraft.table.kinds import Feature, Scalar
from treecraft.table.scalars import format_for_message
from treecraft.table.training_profile import hash_category

_SCALE_TOLERANCE = 10  # Values that differ from the model's by this factor have another scale.
_MIN_UNSEEN_ROW_COUNT = 10
# The unseen fraction is abnormal above this plus twice the training column's estimate of it.
_MIN_UNSEEN_FRACTION = 0.1
_MAX_EXAMPLE_COUNT = 3


def validate_prediction_column(
    column: Column, feature: Feature, encoder: ColumnEncoder, *, is_root_feature: bool
) -> None:
    """Raise for percentages on another scale than `feature`; warn of many unseen categories."""
    if feature.categorical:
        _warn_of_unseen_categories(column, feature, encoder.category_codes, is_root_feature)
    elif encoder.max_abs_threshold and (
        {column.feature.reading.unit, feature.reading.unit} == {"%", ""}
    ):
        _validate_percentage_scale(column, feature, encoder.max_abs_threshold)


def compute_max_plain_value(feature: Feature, max_abs_threshold: float) -> float:
    """Return the magnitude above which one plain number must be a percentage without its sign."""
    if feature.reading.unit != "%" or not max_abs_threshold:
        return inf
    return max(_compute_max_plain_median(feature, max_abs_threshold), feature.reading.max_magnitude)


def validate_value_scale(
    feature: Feature, max_abs_threshold: float, value: float, has_percent_sign: bool
) -> None:
    """Raise TreecraftError if one `value` is enough to show that it has another scale."""
    if has_percent_sign:
        is_invalid = not feature.reading.unit and _is_too_small(abs(value), max_abs_threshold)
    else:
        is_invalid = abs(value) > compute_max_plain_value(feature, max_abs_threshold)
    if is_invalid:
        raise _build_scale_error(feature, max_abs_threshold)


def _validate_percentage_scale(column: Column, feature: Feature, max_abs_threshold: float) -> None:
    """Raise if the values are tenfold out of scale: without its sign, 12% can be 0.12 or 12."""
    magnitudes = abs(column.values[~column.get_missing_mask()])
    if not len(magnitudes):
        return
    if feature.reading.unit == "%":
        is_invalid = float(np.median(magnitudes)) > _compute_max_plain_median(
            feature, max_abs_threshold
        )
    else:
        is_invalid = _is_too_small(magnitudes.max(), max_abs_threshold)
    if is_invalid:
        raise _build_scale_error(feature, max_abs_threshold)


def _compute_max_plain_median(feature: Feature, max_abs_threshold: float) -> float:
    training_limit = _SCALE_TOLERANCE * feature.reading.max_magnitude or inf
    return min(max(1, _SCALE_TOLERANCE * max_abs_threshold), training_limit)


def _is_too_small(max_magnitude: float, max_abs_threshold: float) -> bool:
    return max_abs_threshold > max(1, _SCALE_TOLERANCE * max_magnitude)


def _build_scale_error(feature: Feature, max_abs_threshold: float) -> TreecraftError:
    mismatch, correction = "percentages, but the model learned plain numbers", "Leave out"
    if feature.reading.unit == "%":
        mismatch, correction = "plain numbers, but the model learned percentages", "Write"
    return TreecraftError(
        f"Column {feature.name!r} holds {mismatch}, and compares them with "
        f"{max_abs_threshold:g}. {correction} the % sign: 12% is read as 0.12."
    )


def _warn_of_unseen_categories(
    column: Column, feature: Feature, split_categories: Collection[Scalar], is_root_feature: bool
) -> None:
    if not split_categories or len(column.values) < _MIN_UNSEEN_ROW_COUNT:
        return
    is_unseen = _find_unseen_categories(column, feature, split_categories, is_root_feature)
    if not any(is_unseen):
        return
    counts = count_categories(column)
    unseen_counts, row_count = counts * is_unseen, counts.sum()
    unseen_count = unseen_counts.sum()
    max_normal_count = (_MIN_UNSEEN_FRACTION + 2 * feature.reading.unseen_fraction) * row_count
    # Identifiers are normally unseen, but they do not repeat.
    is_recoded = unseen_count == row_count >= _MIN_UNSEEN_ROW_COUNT * np.count_nonzero(counts)
    if unseen_count < _MIN_UNSEEN_ROW_COUNT or not (unseen_count > max_normal_count or is_recoded):
        return
    codes = (-unseen_counts).argsort(kind="stable")[:_MAX_EXAMPLE_COUNT]
    examples = [column.categories[code] for code in codes if unseen_counts[code]]
    quantifier = "none" if unseen_count == row_count else "only some"
    warnings.warn(
        f"The model knows {quantifier} of the values in column {feature.name!r}: "
        f"{unseen_count / row_count:.0%} ({unseen_count:,} of {row_count:,}) are unseen "
        f"categories, such as {', '.join(map(format_for_message, examples))}. The model has "
        f"categories such as {format_for_message(next(iter(split_categories)))}.",
        TreecraftWarning,
        stacklevel=2,
    )


def _find_unseen_categories(
    column: Column, feature: Feature, split_categories: Collection[Scalar], is_root_feature: bool
) -> list[bool]:
    """Return whether each category of `column` is known to be absent from the training data."""
    if training_hashes := set(feature.reading.category_hashes.split()):
        return [
            category not in split_categories
            and hash_category(feature, category) not in training_hashes
            for category in column.categories
        ]
    if not is_root_feature:  # Only the root's split names every training category.
        return []
    is_unseen = [category not in split_categories for category in column.categories]
    # A model saved in format 1 does not record the normal fraction.
    return is_unseen if feature.reading.unseen_fraction or all(is_unseen) else []
