"""The helper functions whose source `to_python` copies into a generated module.

It also copies the definitions that they use, so those may import only the standard library.
"""

from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from treecraft.parsing.categories import create_category_matcher, normalize_cell, parse_boolean
from treecraft.parsing.missing_markers import is_missing_cell, is_placeholder
from treecraft.parsing.saved_formats import parse_date_strings, parse_number_strings


def _is_missing(value: Any) -> bool:
    """Return whether `value` is None, or a NaN, NaT or NA of any library."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _is_missing_or_marker(value: Any) -> bool:
    """Return whether `value` is missing, or is a string that marks a missing value."""
    if isinstance(value, str):
        return is_missing_cell(normalize_cell(value), ())
    return _is_missing(value)


def _create_text_converter(categories: Any, **options: Any) -> Any:
    """Return the converter for a text column in which the splits name `categories`."""
    match_category = create_category_matcher(categories, **options)
    known_strings = {*categories, *options.get("user_markers", ())}

    def convert_text(value: Any) -> Any:
        if isinstance(value, str):
            return match_category(value)
        if _is_missing(value):
            return None
        text = str(value).removesuffix(".0")  # A number or boolean must spell a known string.
        if text in known_strings or text.lower() in options.get("aliases", ()):
            return match_category(text)
        raise ValueError(f"{value!r} is not a string")

    return convert_text


def _add_replacements(convert: Any, replacements: Any) -> Any:
    """Return a converter that looks up each string, and each converted value, in `replacements`."""

    def convert_and_replace(value: Any) -> Any:
        if normalize_cell(str(value)) in replacements:
            return None
        value = convert(value)
        return replacements.get(value, value)

    return convert_and_replace


def _add_number_format(convert: Any, max_plain_value: Any = None, **saved_format: Any) -> Any:
    """Return a converter that also accepts numbers as the training file formatted them."""

    def convert_formatted_number(value: Any) -> Any:
        number = value
        if isinstance(value, str):
            number = parse_number_strings([value], **saved_format)[0].get(value, value)
        number = convert(number)
        if max_plain_value and number and abs(number) > max_plain_value and "%" not in str(value):
            raise ValueError(f"{value!r} needs a % sign, because 12% is read as 0.12")
        return number

    return convert_formatted_number


def _add_date_format(convert: Any, **saved_format: Any) -> Any:
    """Return a converter that also accepts dates as the training file formatted them."""

    def convert_formatted_date(value: Any) -> Any:
        if isinstance(value, str):
            value = parse_date_strings([value], **saved_format).get(value, value)
        return convert(value)

    return convert_formatted_date


def _convert_number(value: Any) -> Any:
    """Convert an integer to an exact `int`, and any other number to a 64-bit `float`."""
    if _is_missing_or_marker(value):
        return None
    is_integer_string = isinstance(value, str) and value.strip().lstrip("+-").isdigit()
    return int(value) if is_integer_string or hasattr(value, "__index__") else float(value)


def _convert_boolean(value: Any) -> Any:
    if _is_missing_or_marker(value):
        return None
    if isinstance(value, str) and (boolean := parse_boolean(normalize_cell(value))) is not None:
        return boolean
    if value not in (0, 1):
        raise ValueError(f"{value!r} is not a boolean")
    return bool(value)


def _round_up_to_microseconds(value: Any) -> Any:
    """Convert a NumPy or pandas timestamp or duration to Python's type; return others unchanged.

    Rounding up preserves the result of `value <= threshold`.
    """
    value = getattr(value, "asm8", value)  # The NumPy scalar inside a pandas one.
    if not hasattr(value, "astype"):
        return value
    rounded_down = value.astype(f"{value.dtype.kind}8[us]")
    return rounded_down.item() + timedelta(microseconds=int(rounded_down < value))


def _convert_datetime(value: Any, has_time_zone: bool) -> Any:
    """Convert `value` to a `datetime`; raise ValueError unless it matches `has_time_zone`."""
    if _is_missing_or_marker(value) or (isinstance(value, str) and is_placeholder(value)):
        return None
    parsed_value = datetime.fromisoformat(value.strip()) if isinstance(value, str) else value
    if (getattr(parsed_value, "tzinfo", None) is not None) != has_time_zone:
        requirement = "must" if has_time_zone else "must not"
        raise ValueError(f"{value!r} {requirement} have a time zone")
    timestamp = _round_up_to_microseconds(parsed_value)
    if not isinstance(timestamp, datetime):
        return datetime.combine(timestamp, time())
    if has_time_zone and timestamp.tzinfo is None:
        return timestamp.replace(tzinfo=UTC)
    return timestamp


def _convert_naive_datetime(value: Any) -> Any:
    return _convert_datetime(value, has_time_zone=False)


def _convert_aware_datetime(value: Any) -> Any:
    return _convert_datetime(value, has_time_zone=True)


def _convert_date(value: Any) -> date | None:
    timestamp = _convert_datetime(value, has_time_zone=False)
    if timestamp and timestamp.time() != time():
        raise ValueError(f"{value!r} must not have a time of day")
    return timestamp.date() if timestamp else None


def _convert_time(value: Any) -> Any:
    return None if _is_missing_or_marker(value) else time.fromisoformat(str(value).strip())


def _convert_duration(value: Any) -> Any:
    if _is_missing_or_marker(value):
        return None
    return timedelta() + _round_up_to_microseconds(value)  # Any other type raises TypeError.


def _convert_row(converters: Any, row: Any) -> Any:
    """Return the values of `row` as Python scalars, with None for each missing value."""
    values = {}
    for column, convert_value in converters.items():
        try:
            values[column] = convert_value(row[column])
        except (TypeError, ValueError) as error:
            raise ValueError(f"Column {column!r} cannot be read: {error}") from None
    return values


def _compute_estimate(nodes: Any, row: Any) -> Any:
    """Return the average estimate of the nodes at which `row` ends, weighted by row fraction."""
    root_estimate = nodes[0][0]
    average, stack = [0.0] * len(root_estimate), [(0, 1.0)]
    while stack:
        node, row_fraction = stack.pop()
        estimate, column, split_type, split_argument, children, fractions = nodes[node]
        value, branch = row.get(column), None
        if split_type == "missing_indicator":
            branch = int(value is None)
        elif value is not None and split_type == "threshold":
            branch = int(value > split_argument)
        elif value is not None:
            branch = split_argument.get(value)

        if branch is not None:
            stack.append((children[branch], row_fraction))
        elif children and (value is None or split_type == "grouping"):
            for index, child in enumerate(children):
                stack.append((child, row_fraction * fractions[index]))
        else:  # A leaf, or an unseen category at a multiway split.
            for index, component in enumerate(estimate):
                average[index] += row_fraction * component
    return average
