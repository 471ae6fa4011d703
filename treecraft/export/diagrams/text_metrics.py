"""Measurement and line wrapping of text, without a font file."""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from treecraft.tree.terminal_text import escape_unprintable, get_display_width, split_label_lines

FONT_FAMILY = "Arial,Helvetica,Liberation Sans,sans-serif"

# Character widths are in hundredths of the font size. These are Arial's, which Helvetica and
# Liberation Sans share.
_UNITS_PER_EM = 100
_REGULAR_CHARACTERS_BY_WIDTH = {
    19: "'", 22: "ijl", 26: "|", 28: " !,./:;I[\\]ft", 33: "()-`r{}·", 35: '"', 39: "*", 47: "^",
    50: "Jcksvxyz", 56: "#$0123456789?L_abdeghnopqu≤", 58: "+<=>~", 61: "FTZ", 67: "&ABEKPSVXY",
    72: "CDHNRUw", 78: "GOQ", 83: "Mm", 89: "%", 94: "W", 100: "…", 102: "@",
}  # fmt: skip
_BOLD_CHARACTERS_BY_WIDTH = {
    24: "'", 28: " ,./I\\ijl|", 33: "!()-:;[]`ft·", 39: "*r{}", 47: '"', 50: "z",
    56: "#$0123456789J_aceksvxy≤", 58: "+<=>^~", 61: "?FLTZbdghnopqu", 67: "EPSVXY",
    72: "&ABCDHKNRU", 78: "GOQw", 83: "M", 89: "%m", 94: "W", 98: "@", 100: "…",
}  # fmt: skip
# Estimates for all other characters. They are high, so that text does not overflow its box.
_SYMBOL_WIDTH = 130
_FULLWIDTH_CHARACTER_WIDTH = 105
_UPPERCASE_WIDTH = 90
_DEFAULT_WIDTH = 75

_MAX_LINES_PER_LIST_ITEM = 4
_INVALID_XML_ESCAPES = str.maketrans({"\ufffe": r"\ufffe", "\uffff": r"\uffff"})


class Font(NamedTuple):
    """A font size in pixels, and whether the weight is bold."""

    size: int
    bold: bool = False


class _CharacterWidths(dict[str, int]):
    """The width of each character, with an estimate for one that is not a key."""

    def __missing__(self, character: str) -> int:
        terminal_width = get_display_width(character)
        if terminal_width == 0:
            return 0
        if unicodedata.category(character).startswith("S"):
            return _SYMBOL_WIDTH
        if terminal_width == 2:
            return _FULLWIDTH_CHARACTER_WIDTH
        return _UPPERCASE_WIDTH if character.isupper() else _DEFAULT_WIDTH


@cache
def _get_character_widths(bold: bool) -> _CharacterWidths:
    characters_by_width = _BOLD_CHARACTERS_BY_WIDTH if bold else _REGULAR_CHARACTERS_BY_WIDTH
    return _CharacterWidths(
        (character, width)
        for width, characters in characters_by_width.items()
        for character in characters
    )


def measure_width(line: str, font: Font) -> float:
    """Return the width of `line` in pixels.

    >>> measure_width("oak", Font(10)), measure_width("楓", Font(10))
    (16.2, 10.5)
    """
    return sum(map(_get_character_widths(font.bold).__getitem__, line)) * font.size / _UNITS_PER_EM


def sanitize_text(text: str) -> str:
    """Return `text` with escapes for line breaks, other unprintable characters and invalid XML."""
    return text if text.isprintable() else escape_unprintable(text).translate(_INVALID_XML_ESCAPES)


@lru_cache(maxsize=4096)
def wrap_text(text: str, font: Font, max_width: int, max_lines: int) -> tuple[str, ...]:
    """Return `text` as at most `max_lines` lines of `max_width` pixels, ending in … if truncated.

    >>> wrap_text("southern yellow pine", Font(10), max_width=50, max_lines=2)
    ('southern', 'yellow pine')
    """
    if text.isprintable() and measure_width(text, font) <= max_width:
        return (text,)
    lines: list[str] = []
    for paragraph in split_label_lines(text):
        remainder = sanitize_text(paragraph)
        while len(lines) <= max_lines:
            break_index = _find_line_break(remainder, font, max_width)
            lines.append(remainder[:break_index].rstrip(" "))
            remainder = remainder[break_index:].lstrip(" ")
            if not remainder:
                break
    if len(lines) <= max_lines:
        return tuple(lines)
    return (*lines[: max_lines - 1], lines[max_lines - 1] + "…")


def truncate_text(text: str, font: Font, max_width: int) -> str:
    """Return `text` as one line of `max_width` pixels, ending in … if truncated.

    >>> truncate_text("southern yellow pine", Font(10), max_width=50)
    'southern…'
    """
    return wrap_text(text, font, max_width, 1)[0]


def _find_line_break(text: str, font: Font, max_width: int) -> int:
    """Return the index after the last word that fits or, if none does, the last character."""
    character_widths = _get_character_widths(font.bold)
    remaining_width = max_width * _UNITS_PER_EM / font.size
    word_end = 0
    for index, character in enumerate(text):
        remaining_width -= character_widths[character]
        if remaining_width < 0:
            return index if character == " " else word_end or index
        if character == " " or (character in "-_/" and text[index - 1 : index].isalpha()):
            word_end = index + 1
    return len(text)


def wrap_list(items: Sequence[str], font: Font, max_width: int, max_lines: int) -> tuple[str, ...]:
    """Return `items` separated by commas, in about `max_lines` lines of `max_width` pixels.

    An item is split only if it is wider than a line. An extra line counts the omitted items.

    >>> wrap_list(["tin", "zinc", "lead", "iron", "gold"], Font(10), max_width=50, max_lines=2)
    ('tin, zinc,', 'lead, iron,', 'gold')
    >>> wrap_list(["tin", "zinc", "lead", "iron", "gold"], Font(10), max_width=50, max_lines=1)
    ('tin, zinc,', 'and 3 more')
    """
    lines: list[str] = []
    for index, item in enumerate(items):
        is_last = index == len(items) - 1
        item_text = item if is_last else f"{item},"
        first_line, *extra_lines = wrap_text(item_text, font, max_width, _MAX_LINES_PER_LIST_ITEM)
        can_join = lines and not extra_lines
        if can_join and measure_width(f"{lines[-1]} {first_line}", font) <= max_width:
            lines[-1] += f" {first_line}"
        elif len(lines) < max_lines or is_last:
            lines += [first_line, *extra_lines]
        else:
            return (*lines, f"and {len(items) - index:,} more")
    return tuple(lines)
