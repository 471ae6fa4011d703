"""The options of `read_table`."""

import operator
from collections.abc import Iterable
from itertools import islice
from typing import Any

from attrs import field, frozen

from treecraft.errors import TreecraftError
from treecraft.parsing.numbers import DECIMAL_MARKS
from treecraft.parsing.temporal import DATE_ORDERS

MAX_SKIPPED_LINE_COUNT = 1_000_000


def format_option(name: str, value: Any) -> str:
    """Return an option in both Python and command-line syntax, for an error message.

    >>> print(format_option("dates", "dmy"), format_option("skip", [7]))
    dates='dmy' (--dates dmy) skip=[7] (--skip 7)
    """
    flag = "--" + name.replace("_", "-")
    if value is True:
        return f"{name}=True ({flag})"
    if value is False:
        return f"{name}=False (--no-{flag[2:]})"
    argument = str(value[0] if isinstance(value, list) else value)
    # After a space, an argument that starts with a dash would be parsed as a flag.
    separator = "=" if argument.startswith("-") and argument != "-" else " "
    quoted_argument = argument if argument.isalnum() else repr(argument)
    return f"{name}={value!r} ({flag}{separator}{quoted_argument})"


def _convert_to_iterable(value: Any) -> Iterable[Any]:
    if value is None:
        return ()
    return [value] if isinstance(value, str | int | float) else value


def _convert_markers(markers: Any) -> frozenset[str]:
    return frozenset(str(marker).strip() for marker in _convert_to_iterable(markers))


def _convert_line_number(line_number: Any) -> int:
    if not hasattr(line_number, "__index__") or operator.index(line_number) < 1:
        raise TreecraftError(f"`header` and `skip` take line numbers from 1, not {line_number!r}.")
    return operator.index(line_number)


def _convert_line_numbers(line_numbers: Any) -> frozenset[int]:
    first_numbers = list(islice(_convert_to_iterable(line_numbers), MAX_SKIPPED_LINE_COUNT + 1))
    if len(first_numbers) > MAX_SKIPPED_LINE_COUNT:
        raise TreecraftError(
            f"`skip` takes at most {MAX_SKIPPED_LINE_COUNT:,} lines. To exclude all the lines "
            "above the header, pass its number as `header`."
        )
    return frozenset(map(_convert_line_number, first_numbers))


def _convert_delimiter(delimiter: str | None) -> str | None:
    if delimiter in ("tab", r"\t"):
        return "\t"
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise TreecraftError(
            f"`delimiter` must be one character, such as ';', or 'tab'; not {delimiter!r}."
        )
    return delimiter


def _validate_choice(name: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise TreecraftError(f"`{name}` must be {' or '.join(map(repr, choices))}, not {value!r}.")


@frozen
class ReadOptions:
    """The validated options of `read_table`. None selects automatic detection."""

    delimiter: str | None = field(default=None, converter=_convert_delimiter)
    decimal: str | None = None
    dates: str | None = None
    missing: frozenset[str] = field(default=(), converter=_convert_markers)
    encoding: str | None = None
    sheet: str | None = None
    header: int | None = None  # a line number, or False if the file has no header
    skip: frozenset[int] = field(default=(), converter=_convert_line_numbers)
    allow_totals: bool = False

    def __attrs_post_init__(self) -> None:
        _validate_choice("decimal", self.decimal, DECIMAL_MARKS)
        _validate_choice("dates", self.dates, DATE_ORDERS)
        if self.header is not None and self.header is not False:
            _convert_line_number(self.header)
