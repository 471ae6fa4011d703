"""Integer encoding of NumPy datetime64 and timedelta64 arrays of any unit."""

from datetime import date, datetime

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.table.columns import Array
from treecraft.table.kinds import Kind, encode_as_integer

_DATE_UNITS = ("Y", "M", "W", "D")
_UNITS_PER_MICROSECOND = {"ns": 10**3, "ps": 10**6, "fs": 10**9, "as": 10**12}
_MICROSECONDS_PER_UNIT = {
    "us": 1,
    "ms": 10**3,
    "s": 10**6,
    "m": 60 * 10**6,
    "h": 3600 * 10**6,
    "D": 24 * 3600 * 10**6,
    "W": 7 * 24 * 3600 * 10**6,
}
_ENCODED_RANGES: dict[Kind, tuple[int, int]] = {
    "date": (encode_as_integer("date", date.min), encode_as_integer("date", date.max)),
    "datetime": (
        encode_as_integer("datetime", datetime.min),
        encode_as_integer("datetime", datetime.max),
    ),
    "duration": (1 - 2**63, 2**63 - 1),  # NumPy reserves -2**63 for NaT.
}


def encode_temporal_array(name: str, values: Array) -> tuple[Kind, Array, Array]:
    """Return the kind, the integer encoding and the missing-value mask of `values`.

    Units below a microsecond are rounded up, so that `value <= threshold` has the same result
    before and after encoding. `name` is the column name for error messages.

    >>> encode_temporal_array("lap", np.array([1000, 1001], "timedelta64[ns]"))
    ('duration', array([1, 2]), array([False, False]))
    """
    missing_mask = np.isnat(values)
    unit = np.datetime_data(values.dtype)[0]
    kind: Kind = "duration" if values.dtype.kind == "m" else "datetime"
    if kind == "datetime" and unit in _DATE_UNITS:
        kind, unit = "date", "D"
    # The cast also removes a unit's multiplier, as in "datetime64[10s]".
    unit_counts = values.astype(f"{values.dtype.kind}8[{unit}]", copy=False).view(np.int64)
    if missing_mask.all():
        return kind, np.zeros(len(values), np.int64), missing_mask
    if missing_mask.any():
        unit_counts = np.where(missing_mask, 0, unit_counts)
    if unit in _UNITS_PER_MICROSECOND:
        microseconds = -(-unit_counts // _UNITS_PER_MICROSECOND[unit])  # ceiling division
        return kind, microseconds, missing_mask
    return kind, _scale_unit_counts(name, kind, unit_counts, unit), missing_mask


def _scale_unit_counts(name: str, kind: Kind, unit_counts: Array, unit: str) -> Array:
    """Return `unit_counts` in days for dates, and otherwise in microseconds."""
    if unit not in _MICROSECONDS_PER_UNIT:
        raise TreecraftError(
            f"Column {name!r} holds durations in the unit {unit!r}, which has no fixed length. "
            "Convert them to days."
        )
    scale = 1 if kind == "date" else _MICROSECONDS_PER_UNIT[unit]
    minimum, maximum = _ENCODED_RANGES[kind]
    if int(unit_counts.min()) * scale < minimum or int(unit_counts.max()) * scale > maximum:
        raise TreecraftError(
            f"Column {name!r} holds a date outside the years 1 to 9999, or a duration of over "
            f"290,000 years. Check its unit ({unit!r}), or replace such values with NaT."
        )
    return unit_counts if scale == 1 else unit_counts * scale
