"""Conversion of delimited text to the quoting of RFC 4180, and the rows of such text.

pyarrow treats a quotation mark after a space as data, accepts unbalanced ones, and takes only
ASCII delimiters. The conversion keeps every line's number.
"""

import io
import re
from collections.abc import Iterator

import numpy as np

from treecraft.files.header import Row

SUBSTITUTE_DELIMITER = "\x1f"  # The ASCII unit separator, which text does not contain.


class UnclosedQuoteError(Exception):
    """A cell opens with a quotation mark, and has no closing one."""

    def __init__(self, line_number: int) -> None:
        self.line_number = line_number


def quote_cell(cell: str) -> str:
    """Return `cell` in quotation marks, with those inside it doubled."""
    return '"' + cell.replace('"', '""') + '"'


def normalize_quoting(data: bytes, delimiter: str) -> tuple[bytes, str]:
    r'''Return `data` with standard quoting, and its delimiter, which is now ASCII.

    >>> normalize_quoting(rb'"Hi" she said, "3\" wide" ,"C:\"', ",")
    (b'"""Hi"" she said","3"" wide","C:\\"', ',')
    '''
    ascii_delimiter = delimiter if delimiter.isascii() else SUBSTITUTE_DELIMITER
    if delimiter != ascii_delimiter:
        data = data.replace(delimiter.encode(), ascii_delimiter.encode())
    elif b'"' not in data:
        return data, delimiter
    is_single_line = delimiter == "\t" and _has_quotes_that_join_rows(data)
    if delimiter == ascii_delimiter and not is_single_line and _is_standard(data, delimiter):
        return data, delimiter

    def normalize_match(match: re.Match[str]) -> str:
        return _normalize_cell(match, delimiter).replace(ascii_delimiter, delimiter)

    pattern = _compile_quoted_cell_pattern(data, ascii_delimiter, is_single_line)
    return pattern.sub(normalize_match, data.decode()).encode(), ascii_delimiter


def iterate_rows(data: bytes, delimiter: str) -> Iterator[Row]:
    """Yield the rows of `data`, a result of `normalize_quoting`, from its first non-empty line."""
    delimiter_syntax = re.escape(delimiter)
    cell_syntax = rf'"((?:[^"]++|"")*+)"|([^{delimiter_syntax}\n]*+)'
    cell_pattern = re.compile(rf"(?:{cell_syntax}){delimiter_syntax}")
    row_syntax = rf'[^"\n]*+(?:\n|\Z)|(?:(?:{cell_syntax}){delimiter_syntax}?+)*+\n?'
    start = first_byte.start() if (first_byte := re.search(rb"[^\n]", data)) else len(data)
    line_number = start + 1
    for match in re.compile(rf"(?!\Z)(?:{row_syntax})".encode()).finditer(data, start):
        text = match[0].decode().removesuffix("\n")
        if '"' in text:
            parts = cell_pattern.findall(text + delimiter)
            yield Row(line_number, [bare or quoted.replace('""', '"') for quoted, bare in parts])
        else:
            yield Row(line_number, text.split(delimiter))
        line_number += 1 + text.count("\n")


def _is_standard(data: bytes, delimiter: str) -> bool:
    """Return whether every quotation mark encloses a cell or is doubled."""
    characters = np.frombuffer(data, np.uint8)
    quote_offsets = np.flatnonzero(characters == ord('"'))
    if len(quote_offsets) % 2:
        return False
    # A doubled quotation mark counts as a closing one that is followed by an opening one.
    is_boundary = np.isin(np.arange(256), list(f'"\n{delimiter}'.encode()))
    # At either end of the text, clipping selects the quotation mark itself.
    before_opening = characters.take(quote_offsets[0::2] - 1, mode="clip")
    after_closing = characters.take(quote_offsets[1::2] + 1, mode="clip")
    return bool(is_boundary[before_opening].all() and is_boundary[after_closing].all())


def _has_quotes_that_join_rows(data: bytes) -> bool:
    """Return whether quotation marks pair up across lines, although each line is a full TSV row."""
    characters = np.frombuffer(data, np.uint8)
    quote_offsets, line_ends = (np.flatnonzero(characters == code) for code in b'"\n')
    if not (np.searchsorted(quote_offsets, line_ends) % 2).any():
        return False
    return len({line.count(b"\t") for line in io.BytesIO(data) if line != b"\n"}) == 1


def _compile_quoted_cell_pattern(
    data: bytes, delimiter: str, is_single_line: bool
) -> re.Pattern[str]:
    """Return the pattern of a cell that opens with a quotation mark, with a group for each form."""
    separator = re.escape(delimiter)
    cell_end = rf" *(?={separator}|$)"
    line_break = r"\n" if is_single_line else ""
    text = rf'[^"{separator}\n]*+'
    forms = [
        rf'(?P<standard>"(?:[^"{line_break}]++|"")*+")',
        rf'"(?P<escaped>(?:[^"\\{line_break}]++|\\.)*+)"',  # "3\" wide"
    ]
    if re.search(rf'\\"[^"{separator}\n]'.encode(), data):  # Otherwise \" ends a path, as in "C:\".
        forms.reverse()
    inner_text = text if delimiter == "\t" else r'[^"\n]*+'
    forms += [
        rf'(?P<literal>"{text}(?<! )"{text}(?:"{text}"{text})*+)',  # "Hi" she said
        rf'"(?P<unescaped>{inner_text}(?:(?<!{separator})"(?!{cell_end}){inner_text})*+)"',
        rf'(?P<unclosed>"[^{separator}\n]*+)',
    ]
    return re.compile(rf'(?m)(?<![^\n{separator}]) *+(?=")(?:{"|".join(forms)}){cell_end}')


def _normalize_cell(match: re.Match[str], delimiter: str) -> str:
    form = match.lastgroup or ""
    if form == "standard":
        return match[form]
    # Many programs write TSV without quoting. The end of the text may be that of a truncated file.
    if form == "unclosed" and (delimiter != "\t" or match.end() == len(match.string)):
        raise UnclosedQuoteError(match.string.count("\n", 0, match.start()) + 1)
    return quote_cell(match[form].replace('\\"', '"') if form == "escaped" else match[form])
