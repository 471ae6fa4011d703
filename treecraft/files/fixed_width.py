"""Splitting of lines at the offsets at which all of them have a space."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from treecraft.files.cell_types import classify_column
from treecraft.files.quoting import SUBSTITUTE_DELIMITER
from treecraft.files.raw_table import SAMPLE_ROW_COUNT

_OCCUPIED_RUN_PATTERN = re.compile("1+")
_BIT_TRANSLATION = bytes(ord("0" if code == ord(" ") else "1") for code in range(256))


class _Span(NamedTuple):
    """A range of offsets, and whether the header and the data rows have text in it."""

    start: int
    end: int
    has_name: bool
    has_data: bool

    def join(self, other: "_Span") -> "_Span":
        has_name, has_data = self.has_name or other.has_name, self.has_data or other.has_data
        return _Span(self.start, other.end, has_name, has_data)


def delimit_at_fixed_offsets(lines: Sequence[str]) -> list[str]:
    """Return `lines` with SUBSTITUTE_DELIMITER between columns, or none if they are misaligned."""
    spans = _merge_words(_find_occupied_spans(lines), lines)
    if not all(span.has_name for span in spans[1:]):
        return []
    delimited_lines = [
        SUBSTITUTE_DELIMITER.join([line[span.start : span.end].strip() for span in spans])
        if line.strip()
        else ""
        for line in lines
    ]
    return [] if any("  " in line for line in delimited_lines) else delimited_lines


def _find_occupied_spans(lines: Sequence[str]) -> list[_Span]:
    header_mask, data_mask = _compute_occupancy(lines[:1]), _compute_occupancy(lines[1:])
    data_bits = f"{data_mask:b}"[::-1]
    runs = _OCCUPIED_RUN_PATTERN.finditer(f"{header_mask | data_mask:b}"[::-1])
    return [
        _Span(start, end, bool(lines[0][start:end].strip()), "1" in data_bits[start:end])
        for start, end in (run.span() for run in runs)
    ]


def _compute_occupancy(lines: Sequence[str]) -> int:
    """Return a bit mask of the offsets at which any of `lines` has a character that is no space."""
    mask = 0
    for line in filter(None, lines):
        mask |= int(line.encode("ascii", "replace").translate(_BIT_TRANSLATION)[::-1], 2)
    return mask


def _merge_words(spans: Sequence[_Span], lines: Sequence[str]) -> list[_Span]:
    """Return the columns. A span without a name or without data is a word of an adjacent one."""
    columns = list(spans[:1])
    for span, next_span in zip(spans[1:], [*spans[2:], None], strict=False):
        previous = columns[-1]
        if span.start - previous.end > 1:
            is_new_column = True
        elif span.has_name and span.has_data:
            is_new_column = previous.has_data and (
                previous.has_name or _holds_labels(previous, lines)
            )
        else:
            adjoins_next = next_span is not None and next_span.start - span.end == 1
            is_new_column = adjoins_next and _is_right_aligned(previous, lines)
        if is_new_column:
            columns.append(span)
        else:
            columns[-1] = previous.join(span)
    return columns


def _holds_labels(span: _Span, lines: Sequence[str]) -> bool:
    """Return whether every data row starts in `span`, as it would with a row label."""
    return all(
        span.start <= len(line) - len(line.lstrip()) < span.end for line in lines[1:] if line
    )


def _is_right_aligned(span: _Span, lines: Sequence[str]) -> bool:
    """Return whether `span` holds numbers, or is a column below an indented header."""
    cells = (line[span.start : span.end] for line in lines[1:SAMPLE_ROW_COUNT])
    is_indented = lines[0].startswith(" ") and span.has_name and span.has_data
    return is_indented or classify_column(cells) == "number"
