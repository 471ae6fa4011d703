"""Terminal output: escaping, display widths, aligned tables and box-drawing characters."""

import re
from collections.abc import Iterable, Sequence
from itertools import starmap

# Control characters, line separators, bidirectional overrides, and lone surrogates.
_UNSAFE_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# Indexed by four bits: up, down, left and right, with up as the most significant.
_BOX_CHARACTERS = " ───│┌┐┬│└┘┴│├┤┼"


def escape_unprintable(text: str) -> str:
    r"""Return `text` with line breaks and terminal control characters as escape sequences.

    >>> print(escape_unprintable("red\x1b[31m\n"))
    red\x1b[31m\n
    """
    if text.isprintable():
        return text
    return _UNSAFE_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def split_label_lines(text: str) -> list[str]:
    """Return the lines of `text`, escaped. There is always at least one."""
    return [escape_unprintable(line) for line in re.split("\r?\n", text)]


def get_display_width(line: str) -> int:
    """Return the number of terminal columns that `line`, which must be printable, occupies.

    >>> get_display_width("oak"), get_display_width("楓")
    (3, 2)
    """
    if line.isascii():
        return len(line)
    from wcwidth import wcswidth  # Imported lazily, because most labels are ASCII.

    return int(wcswidth(line))


def format_table(rows: Iterable[Sequence[str]], *, right_align_values: bool = False) -> list[str]:
    """Return rows of cells as lines with aligned columns. The first column is left-aligned.

    >>> format_table([("oak", "1"), ("楓", "20")])
    ['oak  1', '楓   20']
    >>> format_table([("oak", "1"), ("elm", "20")], right_align_values=True)
    ['oak   1', 'elm  20']
    """
    table = [list(map(escape_unprintable, row)) for row in rows]
    widths = [max(map(get_display_width, column)) for column in zip(*table, strict=True)]

    def pad_cell(column_index: int, cell: str) -> str:
        padding = " " * (widths[column_index] - get_display_width(cell))
        return padding + cell if right_align_values and column_index else cell + padding

    return ["  ".join(starmap(pad_cell, enumerate(row))).rstrip() for row in table]


def get_box_character(up: object, down: object, left: object, right: object) -> str:
    """Return the box-drawing character with a line in each direction whose argument is true.

    >>> get_box_character(up=True, down=False, left=True, right=True)
    '┴'
    """
    return _BOX_CHARACTERS[8 * bool(up) + 4 * bool(down) + 2 * bool(left) + bool(right)]
