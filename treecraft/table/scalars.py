"""Conversion of a single value to a built-in Python type, and to the kind of a feature."""

import re
import reprlib
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.parsing.missing_markers import is_missing_marker
from treecraft.parsing.numbers import NUMBER_PATTERN, parse_plain_number
from treecraft.table.kinds import (
    NUMERIC_KINDS,
    TYPE_DESCRIPTIONS,
    Feature,
    Kind,
    Scalar,
    decode_integer,
)
from treecraft.table.temporal_encoding import encode_temporal_array

_KINDS_BY_TYPE: dict[type, Kind] = {
    float: "number",
    int: "integer",
    bool: "boolean",
    str: "text",
    date: "date",
    datetime: "datetime",
    time: "time",
    timedelta: "duration",
}
_ISO_PARSERS_BY_KIND: dict[Kind, Callable[[str], Any]] = {
    "date": datetime.fromisoformat,
    "datetime": datetime.fromisoformat,
    "instant": datetime.fromisoformat,
    "time": time.fromisoformat,
}
# `datetime` and `time` are not listed, because they can have a time zone.
_TYPES_WITHOUT_CONVERSION = frozenset({float, int, bool, str, date, timedelta})
# These types are matched by name, to avoid importing their libraries.
_MISSING_TYPE_NAMES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})
_TEXT_TYPE_NAMES = frozenset({"Interval", "UUID"})
_INTERVAL_BOUND_ZERO_FRACTION = re.compile(r"\.0(?=[,\])])")


def cast_scalar(feature: Feature, value: Any) -> Scalar | None:
    """Return `value` cast to the kind of `feature`, or None if it is missing.

    Raise TreecraftError if there is no lossless cast.

    >>> age = Feature("age", "integer")
    >>> cast_scalar(age, np.float32(41)), cast_scalar(age, "?")
    (41, None)
    """
    scalar = convert_to_python_scalar(feature.name, value)
    if isinstance(scalar, str) and feature.kind != "text" and is_missing_marker(scalar):
        return None
    if scalar is None or get_scalar_kind(scalar) == feature.kind:
        return scalar
    with suppress(ValueError, OverflowError):
        if (cast_value := _cast_losslessly(feature, scalar)) is not None:
            return cast_value
    raise TreecraftError(
        f"Column {feature.name!r} should hold {TYPE_DESCRIPTIONS[feature.kind]}, but holds "
        f"{TYPE_DESCRIPTIONS[get_scalar_kind(scalar)]}, such as {format_for_message(scalar)}. "
        "Correct or convert it."
    )


def convert_to_python_scalar(name: str, value: Any) -> Scalar | None:
    """Return `value`, from any library, as a built-in Python scalar, or None if it is missing.

    `name` is the column name for error messages.

    >>> values = [np.int8(3), Decimal("0.5"), np.datetime64("NaT", "s")]
    >>> [convert_to_python_scalar("x", value) for value in values]
    [3, 0.5, None]
    """
    if type(value) in _TYPES_WITHOUT_CONVERSION:
        return value if value == value else None  # Only NaN differs from itself.
    match value:
        case Enum():
            return convert_to_python_scalar(name, value.value)
        case str():
            return str(value)
        case bool() | np.bool_():
            return bool(value)
        case np.datetime64() | np.timedelta64():
            kind, integers, missing_mask = encode_temporal_array(name, np.array([value]))
            return None if missing_mask[0] else decode_integer(kind, int(integers[0]))
        case int() | np.integer():
            return int(value)
        case Decimal() if value.is_nan():
            return None
        case Decimal() if value.is_finite() and value == value.to_integral_value():
            return int(value)
        case float() | Decimal() | Real():
            return float(value) if value == value else None
        case _ if type(value).__name__ in _MISSING_TYPE_NAMES:
            return None
        case date() | timedelta() | time(tzinfo=None):
            return _convert_temporal_value(name, value)
    return _convert_other_object(name, value)


def get_scalar_kind(scalar: Scalar) -> Kind:
    """Return the kind of `scalar`, which must be a result of `convert_to_python_scalar`."""
    return "instant" if getattr(scalar, "tzinfo", None) else _KINDS_BY_TYPE[type(scalar)]


def format_category(scalar: Scalar) -> str:
    """Return `scalar` as a category of a text column, in which 1 and 1.0 are the same."""
    return str(int(scalar) if isinstance(scalar, float) and scalar.is_integer() else scalar)


def format_for_message(value: Any) -> str:
    """Return a representation of `value`, of limited length, for an error message."""
    return str(value) if isinstance(value, date | time | timedelta) else reprlib.repr(value)


def _convert_temporal_value(name: str, value: Any) -> Scalar | None:
    """Return `value` as its `datetime` base class, in UTC if it is timezone-aware."""
    is_aware = isinstance(value, datetime) and value.utcoffset() is not None
    if hasattr(value, "asm8"):  # A pandas value's NumPy form, which is in UTC and has nanoseconds.
        naive: Any = convert_to_python_scalar(name, value.asm8)
        return naive.replace(tzinfo=UTC) if is_aware else naive  # type: ignore[no-any-return]
    if isinstance(value, datetime):
        base_value: datetime = datetime.combine(value.date(), value.timetz())
        return base_value.astimezone(UTC) if is_aware else base_value
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, timedelta):
        return timedelta(0) + value
    return time.fromisoformat(str(value))


def _convert_other_object(name: str, value: Any) -> Scalar | None:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if type(value).__name__ in _TEXT_TYPE_NAMES:
        # The intervals (0, 1] and (0.0, 1.0] must become the same category.
        return _INTERVAL_BOUND_ZERO_FRACTION.sub("", str(value))
    for method_name in ("as_py", "to_timestamp"):  # of an Arrow scalar and a pandas Period
        if hasattr(value, method_name) and not hasattr(value, "shape"):
            return convert_to_python_scalar(name, getattr(value, method_name)())
    raise TreecraftError(
        f"Column {name!r} holds {format_for_message(value)}, and a tree cannot split on such a "
        "value. Convert the column to numbers, text, dates or timezone-naive times, or drop it."
    )


def _cast_losslessly(feature: Feature, value: Any) -> Scalar | None:
    """Return `value`, which has another kind than `feature`, cast to it; None if that is lossy.

    A number that has no exact equivalent in the other numeric kind is returned unchanged.
    """
    expected_kind, actual_kind = feature.kind, get_scalar_kind(value)
    if actual_kind == "text" and expected_kind in NUMERIC_KINDS and NUMBER_PATTERN.fullmatch(value):
        return cast_scalar(feature, parse_plain_number(value))
    if actual_kind == "text" and expected_kind in _ISO_PARSERS_BY_KIND:
        return cast_scalar(feature, _ISO_PARSERS_BY_KIND[expected_kind](value.strip()))
    match expected_kind, actual_kind:
        case "number", "integer" | "boolean":
            return float(value) if float(value) == value else value
        case "integer", "number" | "boolean":
            return int(value) if float(value).is_integer() else value
        case "boolean", "number" | "integer" if value in (0, 1):
            return bool(value)
        case "datetime", "date":
            return datetime.combine(value, time())
        case "date", "datetime" if value.time() == time():
            return date.fromordinal(value.toordinal())
    return None
