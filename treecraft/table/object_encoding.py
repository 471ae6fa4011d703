"""Encoding of sequences of Python objects, whose kind is inferred from the types of the values."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime
from decimal import Decimal
from sys import float_info
from types import NoneType
from typing import Any

from treecraft.errors import TreecraftError
from treecraft.parsing.categories import has_category_variants
from treecraft.table.categories import (
    build_dictionary_column,
    factorize_objects,
    is_int64,
    validate_category_count,
)
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import NUMERIC_KINDS, TYPE_DESCRIPTIONS, Feature, Kind
from treecraft.table.scalars import (
    cast_scalar,
    convert_to_python_scalar,
    format_category,
    format_for_message,
    get_scalar_kind,
)

# Each entry is a set of kinds that can be mixed in a column, and the kind of that column.
_TYPE_PROMOTIONS: list[tuple[set[Kind], Kind]] = [
    ({"boolean", "integer"}, "integer"),
    ({"boolean", "integer", "number"}, "number"),
    ({"date", "datetime"}, "datetime"),
]


def encode_objects(name: str, values: Sequence[Any], categorical: bool) -> Column:
    """Return the column of `values`, which can have any types.

    >>> encode_objects("x", [2, None, 0.5], categorical=False).values
    array([2. , nan, 0.5])
    """
    try:
        codes, dictionary = factorize_objects(values)
        # Python compares datetimes of one time zone by wall-clock time, which merges distinct
        # instants when daylight saving time ends.
        has_datetimes = any(issubclass(cls, datetime) for cls in set(map(type, dictionary)))
        needs_conversion = has_datetimes and any(map(_has_non_utc_time_zone, dictionary))
    except TypeError:  # A value is unhashable.
        needs_conversion = True
    if needs_conversion:
        scalars = [convert_to_python_scalar(name, value) for value in values]
        codes, dictionary = factorize_objects(scalars)
    return encode_dictionary(name, codes, dictionary, categorical)


def encode_dictionary(
    name: str, codes: Array, dictionary: Sequence[Any], categorical: bool, *, ordered: bool = False
) -> Column:
    """Return the column whose value at `row` is `dictionary[codes[row]]`, with an inferred kind.

    A code of -1 is a missing value.
    """
    if categorical:
        validate_category_count(name, len(dictionary))
    scalars = _convert_to_python_scalars(name, dictionary)
    kinds = _collect_kinds(scalars)
    if "text" in kinds and len(kinds) > 1 and not categorical:
        scalars = _parse_mixed_strings(name, scalars)
        kinds = _collect_kinds(scalars)
    kind = _promote_kinds(kinds)
    if kind is None and not categorical:
        raise _build_mixed_kinds_error(name, codes, scalars)
    if kind is None:
        kind, scalars = (
            "text",
            [None if value is None else format_category(value) for value in scalars],
        )
    elif len(kinds) > 1:
        scalars = [cast_scalar(Feature(name, kind), scalar) for scalar in scalars]
    categorical = categorical or kind in ("text", "boolean")
    if kind in NUMERIC_KINDS:
        _validate_float_precision(name, dictionary, scalars, is_stored_as_float=not categorical)
    is_case_sensitive = kind == "text" and has_category_variants(set(scalars) - {None})
    feature = Feature(name, kind, categorical, ordered, cased=is_case_sensitive)
    return build_dictionary_column(feature, codes, scalars)


def _has_non_utc_time_zone(value: Any) -> bool:
    return getattr(value, "tzinfo", None) not in (None, UTC)


def _convert_to_python_scalars(name: str, values: Sequence[Any]) -> Sequence[Any]:
    if set(map(type, values)) <= {str, int, NoneType}:
        return values
    return [convert_to_python_scalar(name, value) for value in values]


def _collect_kinds(scalars: Sequence[Any]) -> set[Kind]:
    if set(map(type, scalars)) - {NoneType} == {str}:  # This avoids a Python call per string.
        return {"text"}
    return {get_scalar_kind(scalar) for scalar in scalars if scalar is not None}


def _promote_kinds(kinds: set[Kind]) -> Kind | None:
    """Return the kind that can represent all of `kinds`, or None if there is no such kind."""
    if len(kinds) <= 1:
        return next(iter(kinds), "number")
    return next((kind for mixed_kinds, kind in _TYPE_PROMOTIONS if kinds <= mixed_kinds), None)


def _parse_mixed_strings(name: str, scalars: Sequence[Any]) -> list[Any]:
    """Return `scalars` with strings cast, where possible, to the kind of the first non-string."""
    first_non_string = next(scalar for scalar in scalars if not isinstance(scalar, str | None))
    feature = Feature(name, get_scalar_kind(first_non_string))

    def parse_string(string: str) -> Any:
        try:
            return cast_scalar(feature, string)
        except TreecraftError:
            return string

    return [parse_string(scalar) if isinstance(scalar, str) else scalar for scalar in scalars]


def _build_mixed_kinds_error(name: str, codes: Array, scalars: Sequence[Any]) -> TreecraftError:
    """Return an error for the first row whose kind is incompatible with the most frequent kind."""
    rows_by_kind: dict[Kind, list[int]] = defaultdict(list)
    for row, code in enumerate(codes.tolist()):
        if code >= 0 and scalars[code] is not None:
            rows_by_kind[get_scalar_kind(scalars[code])].append(row)
    majority_kind = max(rows_by_kind, key=lambda kind: len(rows_by_kind[kind]))
    invalid_row = min(
        rows[0]
        for kind, rows in rows_by_kind.items()
        if _promote_kinds({majority_kind, kind}) is None
    )
    return TreecraftError(
        f"Column {name!r} holds {TYPE_DESCRIPTIONS[majority_kind]}, but row {invalid_row} holds "
        f"{format_for_message(scalars[codes[invalid_row]])}. Correct that value or, if the values "
        "are categories, make the column text or categorical."
    )


def _validate_float_precision(
    name: str, dictionary: Sequence[Any], scalars: Sequence[Any], *, is_stored_as_float: bool
) -> None:
    """Raise TreecraftError if a number overflows float64, or two distinct numbers become equal.

    `scalars` are the entries of `dictionary` after conversion to Python integers and floats.
    """
    if all(scalar is None or is_int64(scalar) for scalar in scalars):
        return
    exact_by_stored_value: dict[Any, Any] = {}
    for original, scalar in zip(dictionary, scalars, strict=True):
        if scalar is None:
            continue
        if isinstance(scalar, int) and abs(scalar) > float_info.max:
            raise TreecraftError(
                f"Column {name!r} holds {format_for_message(original)}, which is too large for "
                "float64. Scale the column."
            )
        exact = scalar if isinstance(original, str | int) else original
        stored_value = float(scalar) if is_stored_as_float else scalar
        previous = exact_by_stored_value.setdefault(stored_value, exact)
        if previous != exact and _convert_to_decimal(previous) != _convert_to_decimal(exact):
            raise TreecraftError(
                f"Column {name!r} holds {previous} and {exact}, which are equal as float64. "
                "Round or shift the column or, if the values are categories, convert them to "
                "strings and make the column categorical."
            )


def _convert_to_decimal(value: Any) -> Any:
    """Return a float as its shortest decimal, so that 0.1 equals Decimal("0.1"); else `value`."""
    return Decimal(str(value)) if isinstance(value, float) else value
