"""Dictionary encoding: a column as distinct values (the dictionary) and an index (code) per row."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.table.column_roles import SAMPLE_ROW_COUNT
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import MAX_CATEGORIES, NUMERIC_KINDS, Feature, Scalar, encode_as_integer

_Value = TypeVar("_Value")

# Integers are counted instead of sorted if their range is at most the row count plus this.
_MAX_EXTRA_COUNTING_BINS = 256
_MAX_COUNTING_MAGNITUDE = 2**62  # Below this, subtracting the minimum cannot overflow int64.


def factorize_objects(values: Sequence[_Value]) -> tuple[Array, list[_Value]]:
    """Return the code of each of the hashable `values`, and the dictionary in order of appearance.

    >>> codes, dictionary = factorize_objects(["b", "a", "b"])
    >>> codes.tolist(), dictionary
    ([0, 1, 0], ['b', 'a'])
    """
    dictionary = list(dict.fromkeys(values))
    codes_by_value = _map_values_to_codes(dictionary)
    return np.fromiter(map(codes_by_value.__getitem__, values), np.int32, len(values)), dictionary


def convert_to_categorical(column: Column) -> Column:
    """Return `column` with each distinct value as a category.

    >>> column = convert_to_categorical(Column(Feature("x", "integer"), np.array([7, 3, 7])))
    >>> column.categories, column.values.tolist()
    ((3, 7), [1, 0, 1])
    """
    feature = column.feature
    if feature.categorical:
        return column
    missing_mask = column.get_missing_mask() if feature.kind == "number" else column.missing_mask
    if missing_mask is None or not missing_mask.any():
        codes, dictionary = _factorize_array(column.values)
    else:
        codes = np.full(len(missing_mask), -1, np.int32)
        codes[~missing_mask], dictionary = _factorize_array(column.values[~missing_mask])
    validate_category_count(feature.name, len(dictionary))
    if feature.kind in NUMERIC_KINDS:
        categories = dictionary.tolist()
    else:
        categories = Column(feature, dictionary).tolist()
    return Column(evolve(feature, categorical=True), codes, tuple(categories))


def build_dictionary_column(
    feature: Feature, codes: Array, dictionary: Sequence[Scalar | None]
) -> Column:
    """Return the column of `feature` whose value at `row` is `dictionary[codes[row]]`.

    The entries of `dictionary` have the kind of `feature`, in any order, and can repeat. A code of
    -1 and an entry of None are missing values.

    >>> feature, codes = Feature("x", "text", categorical=True), np.array([0, 1, 2, -1])
    >>> build_dictionary_column(feature, codes, ["b", "a", "b"]).values.tolist()
    [1, 0, 1, -1]
    """
    if not feature.categorical:
        return _decode_dictionary(feature, codes, [*dictionary, None])
    distinct_values: dict[Any, None] = dict.fromkeys(dictionary)
    distinct_values.pop(None, None)
    validate_category_count(feature.name, len(distinct_values))
    categories = tuple(distinct_values if feature.ordered else sorted(distinct_values))
    codes_by_value = _map_values_to_codes(categories) | {None: -1}
    new_codes = list(map(codes_by_value.__getitem__, dictionary))
    if new_codes == list(range(len(new_codes))):
        return Column(feature, codes.astype(np.int32), categories)
    return Column(feature, np.array([*new_codes, -1], np.int32).take(codes), categories)


def remove_unused_categories(column: Column) -> Column:
    """Return the categorical `column` without the categories that occur in no row."""
    is_used = np.zeros(len(column.categories) + 1, bool)  # The last entry is for the code -1.
    is_used[column.values[:SAMPLE_ROW_COUNT]] = True
    if not is_used[:-1].all():
        is_used[column.values] = True
    if is_used[:-1].all():
        return column
    dictionary = [
        category if is_category_used else None
        for category, is_category_used in zip(column.categories, is_used[:-1], strict=True)
    ]
    return build_dictionary_column(column.feature, column.values, dictionary)


def build_integer_column(feature: Feature, values: Array, missing_mask: Array | None) -> Column:
    """Return a column of integer-encoded `values`, with a mask only if a value is missing."""
    has_missing_values = missing_mask is not None and missing_mask.any()
    return Column(feature, values, (), missing_mask if has_missing_values else None)


def validate_category_count(name: str, category_count: int) -> None:
    """Raise TreecraftError if the `category_count` of column `name` exceeds MAX_CATEGORIES."""
    if category_count > MAX_CATEGORIES:
        raise TreecraftError(
            f"Column {name!r} has {category_count:,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. If it is a row identifier, drop it."
        )


def is_int64(value: Any) -> bool:
    """Return whether `value` is a Python integer in the range of int64."""
    return isinstance(value, int) and -(2**63) <= value < 2**63


def _map_values_to_codes(dictionary: Sequence[Any]) -> dict[Any, int]:
    return dict(zip(dictionary, range(len(dictionary)), strict=True))


def _factorize_array(values: Array) -> tuple[Array, Array]:
    """Return the code of each of the numeric `values`, and the sorted dictionary."""
    if len(values):
        minimum, maximum = values.min().item(), values.max().item()
        has_narrow_range = maximum - minimum <= len(values) + _MAX_EXTRA_COUNTING_BINS
        if has_narrow_range and max(-minimum, maximum) < _MAX_COUNTING_MAGNITUDE:
            integers = values.astype(np.int64, copy=False)
            if integers is values or (integers == values).all():
                codes, dictionary = _factorize_by_counting(integers, int(minimum), int(maximum))
                return codes, dictionary.astype(values.dtype, copy=False)
    dictionary = np.unique(values)
    return np.searchsorted(dictionary, values).astype(np.int32), dictionary


def _factorize_by_counting(integers: Array, minimum: int, maximum: int) -> tuple[Array, Array]:
    """Return the codes and sorted dictionary of `integers`, in time linear in their range."""
    offsets = integers - minimum if minimum else integers
    # Both ends of the range occur, so two classes need no count.
    counts = np.bincount(offsets) if maximum - minimum > 1 else np.ones(maximum - minimum + 1)
    dictionary = counts.nonzero()[0] + minimum
    if len(dictionary) == len(counts):
        return offsets.astype(np.int32), dictionary
    codes_by_offset = np.cumsum(counts > 0, dtype=np.int32) - 1
    return codes_by_offset[offsets], dictionary


def _decode_dictionary(feature: Feature, codes: Array, dictionary: Sequence[Any]) -> Column:
    """Return a non-categorical column. Integers become floats unless all of them fit in int64."""
    if feature.kind == "number" or (
        feature.kind == "integer"
        and not all(value is None or is_int64(value) for value in dictionary)
    ):
        return Column(evolve(feature, kind="number"), np.array(dictionary, np.float64)[codes])
    integers = [
        0 if value is None else encode_as_integer(feature.kind, value) for value in dictionary
    ]
    missing_mask = np.array([value is None for value in dictionary])
    return build_integer_column(feature, np.array(integers, np.int64)[codes], missing_mask[codes])
