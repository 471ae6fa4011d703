"""The strings that denote a missing value."""

import re
from collections.abc import Collection, Iterable

SPREADSHEET_ERRORS = frozenset(
    {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"},
)
# These have no other meaning, so in a file they are missing in text columns too.
UNIVERSAL_MARKERS = SPREADSHEET_ERRORS | frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", r"\N"}
)
# These are missing only among numbers and dates: in a text column, "Na" is sodium. SAS and Stata
# write a period, the World Bank two, and C's printf a signed NaN.
CASE_INSENSITIVE_MARKERS = frozenset(
    {"", "?", ".", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat"}
    | {"..", "...", "…", "-nan", "+nan", "-nan(ind)"}
)

_PLACEHOLDER_CHARACTERS = "-–—−.…*_/ "
_TWO_LETTER_CODE_PATTERN = re.compile(r"[A-Z]{2}")
_TWO_LETTER_WORDS = frozenset({"NO", "OK"})
_REGION_CODES = frozenset({"EMEA", "APAC", "LATAM"})


def is_missing_marker(text: str) -> bool:
    """Return whether `text` is in CASE_INSENSITIVE_MARKERS, ignoring case and padding."""
    return text.strip().casefold() in CASE_INSENSITIVE_MARKERS


def is_missing_cell(text: str, user_markers: Collection[str]) -> bool:
    """Return whether `text` is missing in a file's column of numbers or dates."""
    return text in UNIVERSAL_MARKERS or text in user_markers or is_missing_marker(text)


def is_placeholder(text: str) -> bool:
    """Return whether `text` is only punctuation such as `--`, which is missing among dates."""
    return not text.strip(_PLACEHOLDER_CHARACTERS)


def remove_missing_cells(strings: Iterable[str], user_markers: Collection[str]) -> list[str]:
    """Return the `strings` that are not missing in a file's column of numbers or dates."""
    return [text for text in strings if not is_missing_cell(text, user_markers)]


def select_text_markers(strings: Collection[str], user_markers: frozenset[str]) -> frozenset[str]:
    """Return the markers that apply to a file's text column with the distinct `strings`.

    Among country or region codes, NA is Namibia or North America.

    >>> "NA" in select_text_markers(["male", "NA"], frozenset())
    True
    >>> "NA" in select_text_markers(["ZA", "NA"], frozenset())
    False
    """
    if "NA" in strings and _are_geographic_codes(set(strings) - UNIVERSAL_MARKERS - user_markers):
        return (UNIVERSAL_MARKERS - {"NA"}) | user_markers
    return UNIVERSAL_MARKERS | user_markers


def _are_geographic_codes(categories: set[str]) -> bool:
    """Return whether `categories` include a region code, or most are two capital letters."""
    candidates = categories - _TWO_LETTER_WORDS
    code_count = sum(1 for text in candidates if _TWO_LETTER_CODE_PATTERN.fullmatch(text))
    return not candidates.isdisjoint(_REGION_CODES) or code_count > len(candidates) / 2
