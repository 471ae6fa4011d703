"""The syntax of dates, times and durations, and their values."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache

from treecraft.parsing.centuries import POSIX_FIRST_YEAR, expand_year

DATE_ORDERS = ("dmy", "mdy")

_MAX_DATETIME_LENGTH = 79
_MAX_DURATION_LENGTH = 40
_MAX_DURATION_DAYS = 10**8  # The microseconds must fit in 64 bits.
_MICROSECOND_DIGITS = 6

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MIN_MONTH_NAME_LENGTH = 3
_MONTHS_BY_PREFIX = {
    name[:length]: month
    for month, name in enumerate(_MONTH_NAMES, 1)
    for length in range(_MIN_MONTH_NAME_LENGTH, len(name) + 1)
}

# Subsets of ISO 8601 that are valid in RE2, and that Arrow converts as `parse_datetime` does.
_HOUR_MINUTE_SYNTAX = r"(?:[01]\d|2[0-3]):[0-5]\d"
ISO_DATE_SYNTAX = r"[12]\d{3}-\d\d-\d\d"
ISO_DATETIME_SYNTAX = rf"{ISO_DATE_SYNTAX}[T ]{_HOUR_MINUTE_SYNTAX}(?::[0-5]\d(?:\.\d{{1,6}})?)?"
ISO_INSTANT_SYNTAX = rf"{ISO_DATETIME_SYNTAX}(?:Z|[-+]{_HOUR_MINUTE_SYNTAX})"

# Approximate tests for strings that resemble dates. A match does not imply a value.
ISO_DATE_PATTERN = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
NUMERIC_DATE_PATTERN = re.compile(
    r"(\d\d?[-/.]\d\d?[-/.]\d{4}|\d{4}[-/]\d\d?[-/]\d\d?|\d\d?/\d\d?/\d\d)([T ]\d\d?:.*)?"
)
# Dates such as 23-01-18, which could start with the year and end with the day.
YEAR_FIRST_CANDIDATE_PATTERN = re.compile(
    r"(?P<year>\d\d)[-/.](?:0\d|1[0-2])[-/.](?P<day>[0-2]\d|3[01])(?: .*)?"
)
# Of the strings that `parse_datetime` accepts, this matches those with a four-digit year.
FULL_YEAR_PATTERN = re.compile(r"[^:]*?\d{4}")

_TIME_PATTERN = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s?(?:(?P<meridiem>[ap])\.?m\.?)?",
    re.IGNORECASE | re.ASCII,
)
_DURATION_PATTERN = re.compile(
    r"(?:(?P<days>-?\d+) days?,? ?\+?)?"
    r"(?:(?P<hours>\d+):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d(?:\.\d+)?))?)?"
)
_DATETIME_PATTERN = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>.+?)"
    r"(?:(?:T|,? | at )(?P<time>\d\d?:\d\d[\d:.,]*(?: ?[ap]\.?m\.?)?)"
    r" ?(?P<zone>Z|UTC|GMT|(?:UTC|GMT)[-+]\d(?::\d\d)?|(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?)?)?",
    re.IGNORECASE | re.ASCII,
)
_YEAR_SYNTAX = r"(?P<year>\d{4}|\d\d)"
_DAY_SYNTAX = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH_NAME_SYNTAX = r"(?P<month>[a-z]{3,9})\.?"
_UNAMBIGUOUS_DATE_PATTERNS = [
    re.compile(syntax, re.IGNORECASE | re.ASCII)
    for syntax in (
        r"(?P<year>\d{4})(?P<separator>[-/.])(?P<month>\d\d?)(?P=separator)(?P<day>\d\d?)",
        r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日",
        rf"{_DAY_SYNTAX}[-/ ]?{_MONTH_NAME_SYNTAX},?[-/ ]?{_YEAR_SYNTAX}",
        rf"{_MONTH_NAME_SYNTAX}[-/ ]{_DAY_SYNTAX},?[-/ ]{_YEAR_SYNTAX}",
        rf"{_MONTH_NAME_SYNTAX}[- ](?P<year>\d{{4}})",
        r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)",
    )
]
# The lookahead excludes 1.2.10 and 1-2-10, which are more likely a version and a code.
_AMBIGUOUS_DATE_PATTERN = re.compile(
    r"(?=.*(?:/|\d{4})|.{8})"
    rf"(?P<first>\d\d?)(?P<separator>[-/.]) ?(?P<second>\d\d?)(?P=separator) ?{_YEAR_SYNTAX}",
    re.ASCII,
)


def parse_datetime(text: str, first_year: int = POSIX_FIRST_YEAR) -> dict[str, date]:
    """Return `text` as a date or datetime, for each of the DATE_ORDERS with which it is valid.

    A two-digit year is one of the 100 years from `first_year`.

    >>> parse_datetime("1/2/24")
    {'dmy': datetime.date(2024, 2, 1), 'mdy': datetime.date(2024, 1, 2)}
    >>> parse_datetime("13.2.2024 6:30 pm")
    {'dmy': datetime.datetime(2024, 2, 13, 18, 30)}
    """
    values: dict[str, date] = {}
    if len(text) > _MAX_DATETIME_LENGTH:
        return values
    if match := _DATETIME_PATTERN.fullmatch(_collapse_whitespace(text)):
        with suppress(ValueError, OverflowError):
            for date_order, day in _parse_date(match["date"], first_year).items():
                values[date_order] = _add_time_of_day(day, match["time"], match["zone"])
    return values


def parse_time(text: str) -> time | None:
    """Return `text` as a time of day, or None if it is not one.

    >>> parse_time("12:05 AM")
    datetime.time(0, 5)
    """
    match = _TIME_PATTERN.fullmatch(_collapse_whitespace(text))
    if match is None:
        return None
    hour, minute, second = (int(part or 0) for part in match.group("hour", "minute", "second"))
    if match["meridiem"] and hour <= 12:
        hour = hour % 12 + (12 if match["meridiem"].lower() == "p" else 0)
    fraction = (match["fraction"] or "").ljust(_MICROSECOND_DIGITS, "0")
    try:
        return time(hour, minute, second, int(fraction[:_MICROSECOND_DIGITS]))
    except ValueError:
        return None


def parse_duration(text: str) -> timedelta | None:
    """Return a duration in the notation of a spreadsheet, Python or pandas, or None.

    >>> parse_duration("25:30") == parse_duration("1 days 01:30:00")
    True
    """
    if ":" not in text or len(text) > _MAX_DURATION_LENGTH:
        return None
    match = _DURATION_PATTERN.fullmatch(text)
    if match is None:
        return None
    days, hours, minutes, seconds = (float(part or 0) for part in match.groups())
    if abs(days) + hours / 24 > _MAX_DURATION_DAYS:
        return None
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds)


def _collapse_whitespace(text: str) -> str:
    return " ".join(text.split())


@lru_cache(maxsize=2**12)  # Many datetimes in a column share a date.
def _parse_date(text: str, first_year: int) -> dict[str, date]:
    dates = {}
    for date_order, year, month, day in _split_date(text):
        with suppress(ValueError):
            dates[date_order] = _build_date(year, month, day, first_year)
    return dates


def _split_date(text: str) -> Iterator[tuple[str, str, str, str]]:
    """Yield the date order, year, month and day of each interpretation of `text`."""
    if match := _AMBIGUOUS_DATE_PATTERN.fullmatch(text):
        yield "dmy", match["year"], match["second"], match["first"]
        yield "mdy", match["year"], match["first"], match["second"]
        return
    for pattern in _UNAMBIGUOUS_DATE_PATTERNS:
        if match := pattern.fullmatch(text):
            for date_order in DATE_ORDERS:
                yield date_order, match["year"], match["month"], match.groupdict().get("day", "1")
            return


def _build_date(year: str, month: str, day: str, first_year: int) -> date:
    full_year = expand_year(int(year), first_year) if len(year) == 2 else int(year)
    return date(full_year, _MONTHS_BY_PREFIX.get(month.lower()) or int(month), int(day))


def _add_time_of_day(day: date, time_text: str | None, zone_text: str | None) -> date:
    """Return `day` at the given time, if any, and converted to UTC if there is a time zone."""
    if time_text is None:
        return day
    time_of_day = parse_time(time_text)
    if time_of_day is None:
        raise ValueError(f"Invalid time of day {time_text!r}.")
    local_datetime = datetime.combine(day, time_of_day)
    if zone_text is None:
        return local_datetime
    iso_text = local_datetime.isoformat() + _convert_to_iso_offset(zone_text)
    return datetime.fromisoformat(iso_text).astimezone(UTC)


def _convert_to_iso_offset(zone_text: str) -> str:
    """Return a time zone in ISO 8601 notation: "Z" for "UTC", and "+01" for "GMT+1"."""
    if zone_text.isalpha():
        return "Z"
    return re.sub(r"(?<=[-+])(?=\d\b)", "0", zone_text.lstrip("UTCGMutcgm"))
