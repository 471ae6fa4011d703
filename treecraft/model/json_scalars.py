"""Encoding a value of each column kind as a strict JSON scalar, and decoding it."""

import re
import reprlib
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from math import inf, isfinite
from numbers import Integral
from typing import Any

from treecraft.errors import TreecraftError
from treecraft.table.kinds import (
    NUMERIC_KINDS,
    TYPE_DESCRIPTIONS,
    Feature,
    Kind,
    Scalar,
    decode_integer,
    encode_as_integer,
)

_EXACT_INTEGER_LIMIT = 2**53  # Many JSON parsers round an integer of this magnitude or more.
_INFINITIES_BY_NAME = {"Infinity": inf, "-Infinity": -inf}
_INFINITY_NAMES = {inf: "Infinity", -inf: "-Infinity"}


def encode_scalar(kind: Kind, value: Any) -> Any:
    """Return `value` as a JSON scalar that every JSON parser preserves exactly.

    >>> encode_scalar("integer", 2**60), encode_scalar("number", -inf)
    ('1152921504606846976', '-Infinity')
    >>> encode_scalar("date", date(2024, 2, 29))
    '2024-02-29'
    """
    if kind in NUMERIC_KINDS:
        return _encode_number(value)
    if kind == "duration":
        return _encode_number(encode_as_integer(kind, value))
    if kind == "text" and not isinstance(value, str):
        raise TypeError(f"{value!r} is not a string, but its column holds text")
    return value if kind in ("text", "boolean") else value.isoformat()


def _encode_number(value: Any) -> int | float | str:
    # The test for float comes first because a test against an ABC is slow.
    if not isinstance(value, float) and isinstance(value, Integral):
        return int(value) if abs(int(value)) < _EXACT_INTEGER_LIMIT else str(value)
    return _INFINITY_NAMES.get(value) or float(value)


def decode_scalar(feature: Feature, json_value: Any) -> Scalar:
    """Return the value that `json_value` encodes, or raise TreecraftError if it is invalid.

    >>> decode_scalar(Feature("lap", "duration"), 1_500_000)
    datetime.timedelta(seconds=1, microseconds=500000)
    """
    if type(json_value) is float and feature.kind == "number" and isfinite(json_value):
        return json_value
    try:
        value = _DECODERS[feature.kind](json_value)
    except (TypeError, ValueError, OverflowError):
        value = None
    if value is None:
        raise TreecraftError(
            f"column {feature.name!r} holds {TYPE_DESCRIPTIONS[feature.kind]}, "
            f"so {reprlib.repr(json_value)} is not a valid value"
        )
    return value


def _decode_json_integer(json_value: Any) -> int | None:
    if isinstance(json_value, str):
        return int(json_value) if re.fullmatch("-?[0-9]+", json_value) else None
    is_integer = type(json_value) in (int, float) and json_value == int(json_value)
    return int(json_value) if is_integer else None


def _decode_number(json_value: Any) -> float | None:
    """Decode an infinity or an integer. An integer stays an `int` if no float equals it."""
    if json_value in _INFINITIES_BY_NAME:
        return _INFINITIES_BY_NAME[json_value]
    integer = _decode_json_integer(json_value)
    return float(integer) if integer is not None and float(integer) == integer else integer


def _decode_duration(json_value: Any) -> Scalar | None:
    microseconds = _decode_json_integer(json_value)
    return None if microseconds is None else decode_integer("duration", microseconds)


def _decode_instant(json_value: Any) -> datetime | None:
    timestamp = datetime.fromisoformat(json_value)
    return timestamp.astimezone(UTC) if timestamp.tzinfo else None


def _reject_time_zone(value: datetime | time) -> Scalar | None:
    return None if value.tzinfo else value


# For an invalid value, a decoder returns None or raises an error that `decode_scalar` catches.
_DECODERS: dict[Kind, Callable[[Any], Scalar | None]] = {
    "number": _decode_number,
    "integer": _decode_json_integer,
    "boolean": lambda json_value: json_value if isinstance(json_value, bool) else None,
    "text": lambda json_value: json_value if isinstance(json_value, str) else None,
    "date": date.fromisoformat,
    "datetime": lambda json_value: _reject_time_zone(datetime.fromisoformat(json_value)),
    "instant": _decode_instant,
    "time": lambda json_value: _reject_time_zone(time.fromisoformat(json_value)),
    "duration": _decode_duration,
}
