"""The expressions with which a generated Python module converts its input, as `RowReader` does."""

import math
from collections.abc import Mapping
from datetime import date, time, timedelta
from typing import Any

from treecraft.prediction.row_readers import RowReader
from treecraft.table.kinds import DATE_KINDS, NUMERIC_KINDS, Kind

# The function of `python_runtime` that converts a value of each data type other than text.
_CONVERTER_NAMES: dict[Kind, str] = {
    "number": "_convert_number",
    "integer": "_convert_number",
    "boolean": "_convert_boolean",
    "date": "_convert_date",
    "datetime": "_convert_naive_datetime",
    "instant": "_convert_aware_datetime",
    "time": "_convert_time",
    "duration": "_convert_duration",
}


def format_converter(reader: RowReader) -> str:
    """Return an expression for the function that converts the values of one column."""
    kind, reading = reader.feature.kind, reader.feature.reading
    if kind == "text":
        categories = format_literal(list(reader.categories))
        return _format_call("_create_text_converter", categories, reader.matcher_options)
    converter = _CONVERTER_NAMES[kind]
    if kind in NUMERIC_KINDS and reading.has_number_format:
        max_value = reader.max_plain_value if math.isfinite(reader.max_plain_value) else None
        options = {
            "max_plain_value": max_value,
            "decimal": reading.decimal,
            "thousands": reading.thousands,
            "unit": reading.unit,
        }
        converter = _format_call("_add_number_format", converter, options)
    if kind in DATE_KINDS and (reading.dates or reading.first_year):
        date_options = {"date_order": reading.dates, "first_year": reading.first_year}
        converter = _format_call("_add_date_format", converter, date_options)
    markers = [*reading.missing, *sorted(reader.marker_values)]
    if replacements := dict.fromkeys(markers) | reader.float_aliases:
        converter = f"_add_replacements({converter}, {format_literal(replacements)})"
    return converter


def format_literal(value: Any) -> str:
    """Return an expression for `value` that needs only the names of the `datetime` module."""
    match value:
        case float():
            return repr(float(value)) if math.isfinite(value) else f"float('{value}')"
        case str():
            return repr(str(value))
        case date() | time() | timedelta():
            return repr(value).replace("datetime.timezone.utc", "UTC").removeprefix("datetime.")
        case list():
            return f"[{', '.join(map(format_literal, value))}]"
        case tuple() if len(value) > 1:
            return f"({', '.join(map(format_literal, value))})"
        case dict():
            items = (
                f"{format_literal(key)}: {format_literal(item)}" for key, item in value.items()
            )
            return f"{{{', '.join(items)}}}"
    return repr(value)


def _format_call(function_name: str, argument: str, options: Mapping[str, Any]) -> str:
    """Return a call with `argument`, and with the `options` that are not empty as keywords."""
    keywords = [f"{name}={format_literal(value)}" for name, value in options.items() if value]
    return f"{function_name}({', '.join([argument, *keywords])})"
