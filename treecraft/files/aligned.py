"""Conversion of columns that are separated or aligned with spaces to delimited text."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeAlias

from treecraft.files.cell_types import (
    VALUE_TYPES,
    classify_cell,
    classify_column,
    contains_value,
    has_value_column,
    is_counter,
)
from treecraft.files.fixed_width import delimit_at_fixed_offsets
from treecraft.files.quoting import SUBSTITUTE_DELIMITER
from treecraft.files.raw_table import compute_sample_row_count

_Lines: TypeAlias = Sequence[str]
_Splitter: TypeAlias = Callable[[_Lines], _Lines]

_ANY_GAP_SYNTAX = r"[ \t]+"
_WIDE_GAP_SYNTAX = r"[ \t]{2,}|\t"
_QUOTED_CELL_PATTERN = re.compile(r'("(?<!\S")(?:\\"(?=[^\n"]*")|[^"]|"")*+"(?!\S))')
_MAX_TITLE_LINE_COUNT = 10
_MIN_REGULAR_LINE_FRACTION = 0.6
_MIN_WORD_TABLE_SIZE = 4  # So many phrases of so many words seldom have the same length.
# "Product Name" or "Contract length". Separate names seldom differ in capitalization.
_COMPOUND_NAME_PATTERN = re.compile(
    r"(?!(?i:id|name|code|title) )"
    r"(?:(?i:(?:[a-z]{2,} ){1,2}(?:name|title|code|number|address))|[A-Z][a-z]+(?: [a-z]{2,})+\??)"
)


def replace_gaps(text: str, gap_syntax: str) -> str:
    """Return `text` with SUBSTITUTE_DELIMITER for each gap between cells, which may be quoted."""
    gap_pattern = re.compile(gap_syntax)
    parts = _QUOTED_CELL_PATTERN.split(f"\n{text}\n")
    parts[::2] = (
        gap_pattern.sub(SUBSTITUTE_DELIMITER, part)
        .replace(f"\n{SUBSTITUTE_DELIMITER}", "\n")
        .replace(f"{SUBSTITUTE_DELIMITER}\n", "\n")
        for part in parts[::2]
    )
    return "".join(parts)[1:-1]


def find_aligned_table(sample_lines: _Lines) -> int | None:
    """Return the index of the line at which a table starts, or None if the lines are phrases."""
    indices = [index for index, line in enumerate(sample_lines) if re.match(r"\s*+[^#]", line)]
    for title_count, index in enumerate(indices[:-1][:_MAX_TITLE_LINE_COUNT]):
        rows = _list_rows(_delimit_lines(sample_lines[index:]) or [])
        if rows and (not title_count or _is_table_below_title(rows, sample_lines, index)):
            return index
    return None


def _is_table_below_title(rows: Sequence[Sequence[str]], lines: _Lines, index: int) -> bool:
    """Return whether `rows`, from line `index` on, are not the rest of a column of phrases."""
    is_set_apart = not lines[index - 1].strip() or any("  " in line for line in lines[index:])
    is_table = (
        is_set_apart or len(rows[0]) >= _MIN_WORD_TABLE_SIZE or _count_value_columns(rows) > 1
    )
    return is_table and not contains_value(rows[0]) and has_value_column(rows[1:])


def convert_aligned_table(text: str, start_index: int) -> str:
    """Return `text` with SUBSTITUTE_DELIMITER between cells, and empty lines above the table."""
    lines = text.split("\n")[start_index:]
    delimited_lines = _delimit_lines(lines) or _delimit_at_gaps(lines, _ANY_GAP_SYNTAX)
    return "\n" * start_index + "\n".join(delimited_lines)


def _delimit_lines(lines: _Lines) -> _Lines | None:
    """Return `lines` split in the first way that suits them all, or else most of them."""
    best_lines, best_fraction = None, _MIN_REGULAR_LINE_FRACTION
    for split_lines in _rank_splitters(_select_sample(lines)):
        delimited_lines = split_lines(lines)
        fraction = _compute_regular_fraction(delimited_lines)
        if fraction == 1:
            return delimited_lines
        if fraction > best_fraction:
            best_lines, best_fraction = delimited_lines, fraction
    return best_lines


def _rank_splitters(sample: _Lines) -> list[_Splitter]:
    """Return the plausible ways to split the lines in `sample`, in order of preference."""
    split_phrases = partial(_delimit_at_gaps, gap_syntax=_WIDE_GAP_SYNTAX)
    split_words = partial(_delimit_at_gaps, gap_syntax=_ANY_GAP_SYNTAX)
    phrase_rows, word_rows = _list_rows(split_phrases(sample)), _list_rows(split_words(sample))
    has_wide_gaps = sum(len(row) > 1 for row in phrase_rows) > len(sample) / 2
    is_padded = has_wide_gaps or "  " in sample[0].rstrip()
    splitters: list[_Splitter] = [delimit_at_fixed_offsets] if is_padded else []
    if has_wide_gaps or _is_single_spaced_table(word_rows):
        splitters.append(split_words)
    if has_wide_gaps:
        # A header that seems to lack a name more often has a narrow gap.
        splitters.insert(0 if phrase_rows[0][0] else len(splitters), split_phrases)
    return sorted(splitters, key=lambda split: _score_rows(_list_rows(split(sample))), reverse=True)


def _score_rows(rows: Sequence[Sequence[str]]) -> tuple[int, bool]:
    """Return a key that prefers more columns of values, and then a named first column."""
    return (_count_value_columns(rows), bool(rows[0][0])) if rows else (0, False)


def _list_rows(delimited_lines: _Lines) -> list[list[str]]:
    return [line.split(SUBSTITUTE_DELIMITER) for line in _select_sample(delimited_lines)]


def _select_sample(lines: _Lines) -> list[str]:
    """Return the first non-blank `lines`, fewer if they are long."""
    row_count = compute_sample_row_count(len(lines[0]) if lines else 0)
    return list(islice(filter(str.strip, lines), row_count))


def _compute_regular_fraction(delimited_lines: _Lines) -> float:
    """Return the fraction of lines that have the first one's cell count; 0 for a single column."""
    counts = [line.count(SUBSTITUTE_DELIMITER) for line in delimited_lines if line.strip()]
    return counts.count(counts[0]) / len(counts) if len(counts) > 1 and counts[0] else 0


def _count_value_columns(rows: Sequence[Sequence[str]]) -> int:
    """Return the number of columns of numbers, dates or times among the regular data `rows`."""
    regular_rows = [row for row in rows[1:] if len(row) == len(rows[0])]
    if not rows[0][0] and not all(row[0].isdecimal() for row in regular_rows):
        regular_rows = [row[1:] for row in regular_rows]  # They have labels other than numbers.
    if len(rows[0]) > 1 and _are_split_values(rows[0], regular_rows):
        return 0
    return sum(classify_column(cells) in VALUE_TYPES for cells in zip(*regular_rows, strict=True))


def _are_split_values(names: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Return whether each of `rows` is one value with spaces, such as 5 Jan 2024."""
    has_short_names = max(map(len, names)) == 1  # "x y" is not a name of two words.
    return not has_short_names and all(classify_cell(" ".join(row)) in VALUE_TYPES for row in rows)


def _is_single_spaced_table(rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the words in `rows` are cells, and not parts of one column's phrases."""
    value_column_count = _count_value_columns(rows)
    if value_column_count <= 1 and _has_compound_name(rows):
        return False
    return value_column_count > 0 or _is_table_of_words(rows)


def _has_compound_name(rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the first of `rows` is one name. Above "1 Ann", "rank name" is two."""
    header_text = " ".join(rows[0])
    is_numbered_list = header_text.lower().endswith(("name", "title", "code")) and (
        classify_column(row[0] for row in rows[1:]) in VALUE_TYPES
    )
    return bool(_COMPOUND_NAME_PATTERN.fullmatch(header_text)) and not is_numbered_list


def _is_table_of_words(rows: Sequence[Sequence[str]]) -> bool:
    """Return whether `rows` without numbers are a table, and not phrases of equal length."""
    if len(set(map(len, rows))) > 1 or _are_split_values(rows[0], rows[1:]):
        return False
    is_quoted = all(any(cell.startswith('"') for cell in row) for row in rows[1:])
    if is_quoted or min(len(rows) - 1, len(rows[0])) >= _MIN_WORD_TABLE_SIZE:
        return True
    # Categories occur in several combinations, unlike the words of "New York".
    distinct_row_count = len(set(map(tuple, rows[1:])))
    columns = zip(*rows[1:], strict=True)
    return sum(len(set(cells)) < distinct_row_count for cells in columns) > len(rows[0]) / 2


def _delimit_at_gaps(lines: _Lines, gap_syntax: str) -> list[str]:
    delimited_lines = replace_gaps("\n".join(lines), gap_syntax).split("\n")
    if _has_row_labels(lines[0], _list_rows(delimited_lines)):
        delimited_lines[0] = SUBSTITUTE_DELIMITER + delimited_lines[0]
    return delimited_lines


def _has_row_labels(header_line: str, rows: Sequence[Sequence[str]]) -> bool:
    """Return whether each data row starts with a label that has no name, as R and pandas print."""
    names, *data_rows = rows
    labels = [row[0].strip() for row in data_rows if len(row) == len(names) + 1]
    if len(set(labels)) <= _MIN_REGULAR_LINE_FRACTION * len(data_rows):
        return False
    are_quoted = all(cell.startswith('"') for cell in (*names, *labels))
    return header_line.startswith("  ") or are_quoted or (is_counter(labels, 1) and len(names) > 1)
