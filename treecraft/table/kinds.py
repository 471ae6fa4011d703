"""Column data types (kinds), their order-preserving integer encoding, and the size limits.

Pickles refer to `Feature` and `Reading` by module and name, so neither can change. This module
must not import NumPy, because `load` depends on it.
"""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from treecraft.runtime.pickling import unpickle_with_defaults

Task: TypeAlias = Literal["classification", "regression"]
Kind: TypeAlias = Literal[
    "number", "integer", "boolean", "text", "date", "datetime", "instant", "time", "duration"
]
Scalar: TypeAlias = float | int | bool | str | date | datetime | time | timedelta

MAX_ROWS = 1_000_000_000  # Kernels store a row index in 30 bits.
MAX_CATEGORIES = 5_000_000
MAX_CLASSES = 5_000  # Every node stores a count for every class.

NUMERIC_KINDS: frozenset[Kind] = frozenset({"number", "integer"})
DATE_KINDS: frozenset[Kind] = frozenset({"date", "datetime", "instant"})
TYPE_DESCRIPTIONS: dict[Kind, str] = {
    "number": "numbers",
    "integer": "whole numbers",
    "boolean": "true or false",
    "text": "text",
    "date": "dates",
    "datetime": "dates with times",
    "instant": "dates with times and a time zone",
    "time": "times of day",
    "duration": "durations",
}

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
_ORIGIN_AND_UNIT_BY_KIND: dict[Kind, tuple[Any, Any]] = {
    "integer": (0, 1),
    "date": (_EPOCH.date(), timedelta(days=1)),
    "datetime": (_EPOCH, _MICROSECOND),
    "instant": (_EPOCH.replace(tzinfo=UTC), _MICROSECOND),
    "time": (_EPOCH, _MICROSECOND),
    "duration": (timedelta(0), _MICROSECOND),
}


@unpickle_with_defaults
@frozen
class Reading:
    """The text format of a training column, stored so that new data is parsed the same way."""

    missing: tuple[str, ...] = ()  # user-specified missing-value markers
    decimal: str = ""  # decimal separator
    thousands: str = ""  # thousands separator
    dates: str = ""  # date field order: "dmy" or "mdy"
    unit: str = ""  # currency, percent sign or unit of measurement
    width: int = 0  # column count of an unnamed training array, if some columns were excluded
    first_year: int = 0  # start of the 100 years that two-digit years denote
    has_markers: bool = False  # whether a cell among numbers or dates was a non-empty marker
    literal_markers: tuple[str, ...] = ()  # default markers that were categories, such as "NA"
    variants: tuple[str, ...] = ()  # merged spellings that differed by more than ASCII case
    category_hashes: str = ""  # of all the categories if they are few, separated by spaces
    unseen_fraction: float = 0.0  # expected fraction of new values that are unseen categories
    max_magnitude: float = 0.0  # of a column of percentages

    @property
    def has_number_format(self) -> bool:
        """Whether the numbers had a unit, a thousands separator or a decimal comma."""
        return bool(self.unit or self.thousands or self.decimal == ",")


@frozen
class Feature:
    """The name and data type of a column.

    Text and booleans are always `categorical`; any other `kind` can be. `ordered` categories are
    split by their order. The kind "instant" is a timezone-aware datetime, stored in UTC. `cased`
    means that text categories are case-sensitive, as `AA` and `Aa` are. `reading` is excluded from
    comparison, because the text format does not change what a feature means.
    """

    name: str
    kind: Kind
    categorical: bool = False
    ordered: bool = False
    cased: bool = False
    reading: Reading = field(default=Reading(), eq=False, repr=False)


def described(feature: Feature) -> str:
    """Return a short description of the data type of `feature`.

    >>> described(Feature("age", "integer")), described(Feature("zip", "integer", categorical=True))
    ('whole numbers', 'categories (whole numbers)')
    """
    type_description = TYPE_DESCRIPTIONS[feature.kind]
    if not feature.categorical or feature.kind == "boolean":
        return type_description
    prefix = "ordered categories" if feature.ordered else "categories"
    return prefix if feature.kind == "text" else f"{prefix} ({type_description})"


def encode_as_integer(kind: Kind, value: Any) -> int:
    """Return the order-preserving integer encoding of `value`.

    A date becomes days since 1970, other temporal values become microseconds, and an integer is
    unchanged.

    >>> encode_as_integer("date", date(1970, 1, 3)), encode_as_integer("time", time(0, 0, 1))
    (2, 1000000)
    """
    origin, unit = _ORIGIN_AND_UNIT_BY_KIND[kind]
    if kind == "time":
        value = datetime.combine(_EPOCH, value)  # `time` does not support subtraction.
    return int((value - origin) // unit)


def decode_integer(kind: Kind, encoded_value: int) -> Scalar:
    """Return the value that `encode_as_integer` maps to `encoded_value`.

    >>> decode_integer("date", 2)
    datetime.date(1970, 1, 3)
    """
    origin, unit = _ORIGIN_AND_UNIT_BY_KIND[kind]
    decoded = origin + encoded_value * unit
    value: Scalar = decoded.time() if kind == "time" else decoded
    return value
