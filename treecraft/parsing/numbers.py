"""The syntax of plain and formatted numbers, and their values.

Names that end in `_SYNTAX` are regular expression fragments, and those in `_PATTERN` are compiled.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

DECIMAL_MARKS = (".", ",")
THOUSANDS_SEPARATORS = {".": ",", ",": "."}  # by decimal mark
NEUTRAL_SEPARATORS = "' "  # These separate thousands with either decimal mark.
DECIMAL_POINT_CURRENCIES = ("$", "£")  # After these, 1,234 is never a fraction.
# From this magnitude on, float64 cannot represent every integer.
FLOAT64_EXACT_INTEGER_LIMIT = 2**53

_MAX_INTEGER_LENGTH = 20  # Characters in an int64, with its sign.
_MAX_PLAIN_INTEGER_LENGTH = 300  # A longer integer could overflow on conversion to float.

CURRENCY_SYNTAX = (
    r"(?:(?:US|[RAC])?\$|[€£¥₹₩₽₺₪฿₫₱₦]|kr|zł|Kč|Rs|руб"
    r"|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|BRL|MXN|ZAR|PLN|CZK|HUF|SEK|NOK|DKK|SGD|HKD|KRW)"
)
_SIGN_SYNTAX = r"[-+]?"
_EXPONENT_SYNTAX = rf"(?:[eE]{_SIGN_SYNTAX}\d+)?"
_INFINITY_SYNTAX = r"(?:inf|Inf|INF|[iI]nfinity)"
_UNPADDED_INTEGER_SYNTAX = r"(?:0|[1-9]\d*)"
_ZERO_PADDED_SYNTAX = r"0\d+"
_OVERLONG_INTEGER_SYNTAX = rf"\d{{{_MAX_INTEGER_LENGTH},}}"


def _build_ungrouped_syntax(decimal_mark: str, integer_syntax: str = r"\d+") -> str:
    """Return the syntax of an unsigned number without thousands separators, such as 1.5e3."""
    # "5." is a number, but "5," is more likely the start of a list.
    fraction_syntax = r"\.\d*" if decimal_mark == "." else r",\d+"
    return rf"(?:{integer_syntax}(?:{fraction_syntax})?|[{decimal_mark}]\d+){_EXPONENT_SYNTAX}"


def _build_grouped_syntax(decimal_mark: str) -> str:
    """Return the syntax of an unsigned number that may have thousands separators."""
    separator = THOUSANDS_SEPARATORS[decimal_mark]
    western_syntax = rf"[1-9]\d{{0,2}}(?:[{separator}{NEUTRAL_SEPARATORS}]\d{{3}})+"
    indian_syntax = rf"[1-9]\d?(?:[{separator}]\d\d)+[{separator}]\d{{3}}"
    integer_syntax = f"{_UNPADDED_INTEGER_SYNTAX}|{western_syntax}|{indian_syntax}"
    return rf"(?:{integer_syntax})(?:[{decimal_mark}]\d+)?"


# Numbers as a program writes them.
NUMBER_PATTERN = re.compile(
    rf"\s*{_SIGN_SYNTAX}(?:{_build_ungrouped_syntax('.')}|{_INFINITY_SYNTAX})\s*",
    re.IGNORECASE | re.ASCII,
)
INTEGER_PATTERN = re.compile(rf"\s*{_SIGN_SYNTAX}\d+\s*")
# Digits that would lose information as a number: 007, or more than an int64 holds.
NUMERIC_CODE_PATTERN = re.compile(rf"\s*(?:{_ZERO_PADDED_SYNTAX}|\+?{_OVERLONG_INTEGER_SYNTAX})\s*")
# Numbers that print as they were written, unlike 007, +1 or 1.10.
CANONICAL_NUMBER_PATTERN = re.compile(r"-?(0|[1-9]\d{0,17})(\.0|\.\d{0,14}[1-9])?", re.ASCII)

# Approximate tests for strings that resemble numbers. A match does not imply a value.
_CURRENCY_SYMBOLS = "$€£"
NUMERIC_PREFIX_PATTERN = re.compile(rf"\s*[-+.{_CURRENCY_SYMBOLS}]*\d")
FORMATTED_NUMBER_PATTERN = re.compile(
    rf"\s*{_SIGN_SYNTAX}[{_CURRENCY_SYMBOLS}]?\d+([., ]\d{{3}})*([.,]\d+)? ?[%€]?\s*"
)
# Every number, date, time and duration contains a match.
NUMERIC_CONTENT_PATTERN = re.compile(
    rf"\d|(?i:^{_SIGN_SYNTAX}inf)|^{CURRENCY_SYNTAX} *-$|^- +{CURRENCY_SYNTAX}$"
)

CURRENCY_PATTERN = re.compile(CURRENCY_SYNTAX)
_KNOWN_UNIT_PATTERN = re.compile(
    rf"{CURRENCY_SYNTAX}|%|[mμk]?g|[mμck]?m|[mc]?[lL]|m?s|lbs?|oz|ft|mi|min|h|°[CF]?|[kMGT]B"
    r"|k?Wh?|km/h|mph"
)
_AFFIX_PATTERN = re.compile(
    rf"{_SIGN_SYNTAX}(?P<prefix>{CURRENCY_SYNTAX} ?).*|.*?(?P<suffix> ?(?:%|{CURRENCY_SYNTAX}))"
)
_INFINITY_PATTERN = re.compile(_SIGN_SYNTAX + _INFINITY_SYNTAX)
# A shortcut for most cells. Three decimals are excluded because they could be thousands.
_UNAMBIGUOUS_NUMBER_PATTERN = re.compile(r"-?\d{1,18}(\.(\d\d?|\d{4,}))?", re.ASCII)
_NUMBER_PARTS_PATTERN = re.compile(
    rf"(?P<parenthesis>\()?(?P<sign>[-+])?(?:(?P<prefix>{CURRENCY_SYNTAX}) ?(?P<inner_sign>-)?)?"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?(?:\.(?=[eE]|$))?(?a:{_EXPONENT_SYNTAX}))"
    rf" ?(?P<suffix>{CURRENCY_SYNTAX}|%|°[CF]?|[^\W\d_]{{1,12}}(?:/[a-zA-Z]+)?[23]?)?"
    r"(?(parenthesis)\))"
)
_DIGITS_PATTERNS = {
    mark: re.compile(f"{_build_ungrouped_syntax(mark)}|{_build_grouped_syntax(mark)}", re.ASCII)
    for mark in DECIMAL_MARKS
}
# Each removes thousands separators, and replaces its decimal mark by a point.
_DIGITS_TRANSLATIONS = {
    mark: str.maketrans(mark, ".", THOUSANDS_SEPARATORS[mark] + NEUTRAL_SEPARATORS)
    for mark in DECIMAL_MARKS
}
_TYPOGRAPHIC_TRANSLATION = str.maketrans("−–’", "--'")
_ACCOUNTING_REPLACEMENTS = [
    (re.compile(rf"^({CURRENCY_SYNTAX}) *\("), r"(\1"),  # "$(300.00)" to "($300.00)"
    (re.compile(r"( ) +|(kr|Rs|руб)\.|(\d)[.,]--?(?!\d)"), r"\1\2\3"),  # "$   5", "5 kr.", "5,-"
    (re.compile(rf"^({CURRENCY_SYNTAX}) ?-$|^- ({CURRENCY_SYNTAX})$"), r"\g<1>0\2"),  # "$ -" is 0
]


class ParsedNumber(NamedTuple):
    """A number's value for each decimal mark with which it is valid, and its unit."""

    values: dict[str, float]
    unit: str = ""

    @property
    def has_unknown_unit(self) -> bool:
        """Whether the unit is not a known one, so that this may be a code such as 4WD."""
        return bool(self.unit) and not _KNOWN_UNIT_PATTERN.fullmatch(self.unit.partition(" ")[0])


def parse_plain_number(text: str) -> int | float:
    """Return the value of `text`, which must match NUMBER_PATTERN."""
    is_integer = len(text) < _MAX_PLAIN_INTEGER_LENGTH and text.strip().lstrip("+-").isdigit()
    return int(text) if is_integer else float(text)


def find_numeric_strings(strings: Sequence[Any]) -> set[str]:
    """Return the `strings` that are plain numbers, and not codes such as 007."""
    return {
        text
        for text in strings
        if NUMBER_PATTERN.fullmatch(text) and not NUMERIC_CODE_PATTERN.fullmatch(text)
    }


def parse_number(text: str) -> ParsedNumber | None:
    """Return the values and the unit of a plain or formatted number, or None if `text` is neither.

    >>> parse_number("1,234")
    ParsedNumber(values={'.': 1234, ',': 1.234}, unit='')
    >>> parse_number("(1.234,5 €)"), parse_number("12%").values["."], parse_number("1-2")
    (ParsedNumber(values={',': -1234.5}, unit='€'), 0.12, None)
    """
    if _UNAMBIGUOUS_NUMBER_PATTERN.fullmatch(text):
        if "." in text:
            return ParsedNumber({".": float(text)})
        return ParsedNumber(dict.fromkeys(DECIMAL_MARKS, int(text)))
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHIC_TRANSLATION)
    if _INFINITY_PATTERN.fullmatch(text):
        return ParsedNumber(dict.fromkeys(DECIMAL_MARKS, float(text)))
    match = _NUMBER_PARTS_PATTERN.fullmatch(_normalize_accounting_notation(text))
    return _convert_number_parts(*match.groups("")) if match else None


def find_units(number_strings: Iterable[str]) -> dict[str, str]:
    """Return the unit of each of the `number_strings` that has one."""
    candidates = (text for text in number_strings if text.strip("0123456789+-.,"))
    return {
        text: number.unit for text in candidates if (number := parse_number(text)) and number.unit
    }


def find_unit_affixes(text: str) -> tuple[str, str]:
    """Return the currency that precedes a number, or the currency or % that follows it.

    >>> find_unit_affixes("-$5"), find_unit_affixes("5 %"), find_unit_affixes("5")
    (('$', ''), ('', ' %'), ('', ''))
    """
    match = _AFFIX_PATTERN.fullmatch(text)
    return (match["prefix"] or "", match["suffix"] or "") if match else ("", "")


def build_number_syntax(decimal_mark: str, prefix: str = "", suffix: str = "") -> str:
    """Return the syntax of regular numbers with `decimal_mark` and the given unit affixes.

    It is valid in RE2, which Arrow uses. `parse_number` accepts every match. Zero-padded numbers,
    which may be codes, and accounting notation do not match.

    >>> bool(re.fullmatch(build_number_syntax(".", prefix="$"), "-$1,200.50"))
    True
    """
    grouped_syntax = _build_grouped_syntax(decimal_mark)
    if prefix:
        return f"(?:{_SIGN_SYNTAX}{re.escape(prefix)}|{re.escape(prefix)}-){grouped_syntax}"
    if suffix:
        return _SIGN_SYNTAX + grouped_syntax + re.escape(suffix)
    ungrouped_syntax = _build_ungrouped_syntax(decimal_mark, _UNPADDED_INTEGER_SYNTAX)
    return f"{_SIGN_SYNTAX}(?:{ungrouped_syntax}|{grouped_syntax}|{_INFINITY_SYNTAX})"


def is_exact_integer(number: float) -> bool:
    """Return whether `number` is an int, or an integral float that cannot have been rounded."""
    return isinstance(number, int) or (
        number.is_integer() and abs(number) < FLOAT64_EXACT_INTEGER_LIMIT
    )


def _normalize_accounting_notation(text: str) -> str:
    for pattern, replacement in _ACCOUNTING_REPLACEMENTS:
        text = pattern.sub(replacement, text)
    return text


def _convert_number_parts(
    parenthesis: str, sign: str, prefix: str, inner_sign: str, digits: str, suffix: str
) -> ParsedNumber | None:
    """Return the number for the groups of _NUMBER_PARTS_PATTERN, or None if `digits` is invalid."""
    minus = "-" if parenthesis or inner_sign or sign == "-" else ""
    values = {
        mark: _convert_digits(minus + digits.translate(_DIGITS_TRANSLATIONS[mark]), suffix == "%")
        for mark, pattern in _DIGITS_PATTERNS.items()
        if pattern.fullmatch(digits)
    }
    if prefix in DECIMAL_POINT_CURRENCIES and len(values) == len(DECIMAL_MARKS):
        values[","] = values["."]
    return ParsedNumber(values, f"{prefix} {suffix}".strip()) if values else None


def _convert_digits(digits: str, is_percentage: bool) -> float:
    if is_percentage:
        # An exponent gives the nearest float, which division may not: 0.7 / 100 != 0.007.
        return float(digits) / 100 if "e" in digits.lower() else float(digits + "e-2")
    is_integer = len(digits) <= _MAX_INTEGER_LENGTH and digits.lstrip("-").isdigit()
    return int(digits) if is_integer else float(digits)
