"""Checks for rows and cells that are not data: totals, repeated headers and unnamed values."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.options import format_option
from treecraft.files.raw_table import RawTable
from treecraft.files.summary_rows import find_summary_row
from treecraft.parsing.numbers import parse_number
from treecraft.table.columns import Column
from treecraft.table.kinds import NUMERIC_KINDS
from treecraft.table.sources import generate_column_names
from treecraft.table.targets import convert_to_float_column

_TOTAL_SYNTAX = (
    r"(?:grand |sub[- ]?)?total(?:s|e|es| général)?|totaa?lt?|sum|summe|gesamt(?:summe)?|insgesamt"
    r"|gesamtergebnis|totale complessivo|eindtotaal|totalsumma|total (?:general|geral)"
    r"|summa|suma|razem|итого|всего|合計|合计|总计|총계|합계"
)
_TOTAL_LABEL_PATTERN = re.compile(rf"(?:{_TOTAL_SYNTAX})(?: ?:| \(.*\)| \d+)?", re.IGNORECASE)
_GROUP_TOTAL_PATTERN = re.compile(rf"(?P<group>.+) (?:{_TOTAL_SYNTAX}|ergebnis)", re.IGNORECASE)
_SECOND_WORD_BYTES = rb" [A-Za-z\x80-\xff]"  # Every group total contains a match.
_REPEATABLE_LABEL_PREFIXES = ("sub", "grand")  # Any other label that repeats is a category.
_MIN_ROWS_WITH_TOTAL = 3
_CHECKED_LAST_ROW_COUNT = 3
_MIN_SUMMED_VALUE_COUNT = 3
_MAX_CHECKED_GROUP_COUNT = 20


def name_unnamed_columns(table: RawTable) -> RawTable:
    """Return `table` with a name such as x3 for each unnamed column that has values.

    If those outnumber the named columns, the header is probably a title, so nothing is named.
    """
    names, indices = list(table.column_names), _find_unnamed_columns(table)
    if not indices or len(indices) > sum(map(bool, names)):
        return table
    default_names = generate_column_names(len(names))
    for index in indices:
        name = default_names[index]
        while name in table.column_names:
            name += "_"
        names[index] = name
    return evolve(table, column_names=names)


def validate_unnamed_columns(table: RawTable) -> None:
    """Raise if a column has values but no name, except the first, which may hold row labels."""
    for index in _find_unnamed_columns(table):
        column = table.get_string_column(index)
        line_number, text = column.find_first(set(column.strings) - {""})
        raise column.build_error(
            line_number,
            f"column {index + 1} holds {text!r}, but it and most others have no name. Name them; "
            "or, if the header is on another line, pass its number as `header` (--header).",
        )


def _find_unnamed_columns(table: RawTable) -> list[int]:
    return [
        index
        for index, name in enumerate(table.column_names)
        if index and not name and any(table.get_string_column(index).strings)
    ]


def validate_no_repeated_header(table: RawTable) -> None:
    """Raise if a row equals the header, as it does in concatenated files."""
    names = table.column_names
    if table.has_native_types or len(names) < 2:
        return
    for index, name in enumerate(names):
        # Normalization may have changed whitespace, or bytes outside ASCII.
        first_word = name.partition(" ")[0]
        if name.isascii() and not table.contains_bytes(index, re.escape(first_word).encode()):
            return
    row_indices = np.arange(table.row_count)
    for index, name in enumerate(names):
        column = table.get_string_column(index)
        if name not in column.strings:
            return
        row_indices = row_indices[column.codes[row_indices] == column.strings.index(name)]
    if len(row_indices):
        line_number = table.find_line_number(int(row_indices[0]))
        raise table.location.build_error(
            line_number,
            f"this row repeats the header. Exclude it with {format_option('skip', [line_number])}; "
            f"or, if the table has no header, pass {format_option('header', False)}.",
        )


def validate_no_total_rows(table: RawTable, read_column: Callable[[str], Column]) -> None:
    """Raise at a row that is labeled as a total, or at a last row that summarizes the columns.

    `read_column` returns the encoded column with a given name.
    """
    named_column_count = sum(map(bool, table.column_names))
    is_too_small = table.row_count < _MIN_ROWS_WITH_TOTAL or named_column_count < 2
    if is_too_small or table.file_format in ("parquet", "arff"):
        return
    _validate_no_labeled_total(table)
    _validate_no_group_total(table)
    _validate_no_unlabeled_total(table, read_column)
    _validate_no_summary(table)


def _validate_no_labeled_total(table: RawTable) -> None:
    for index, label in dict.fromkeys(_iterate_label_cells(table)):
        if not _TOTAL_LABEL_PATTERN.fullmatch(label):
            continue
        column = table.get_string_column(index)
        if column.counts[label] == 1 or label.lower().startswith(_REPEATABLE_LABEL_PREFIXES):
            line_number, _ = column.find_first({label})
            raise _build_total_error(table, line_number, f"it is labeled {label!r}", column.name)


def _iterate_label_cells(table: RawTable) -> Iterator[tuple[int, str]]:
    """Yield the column index and the text of each cell in which a total's label could be."""
    for row_index in (0, *range(table.row_count)[-_CHECKED_LAST_ROW_COUNT:]):
        yield from enumerate(table.get_row(row_index))
    for cell in table.get_sample_cells(0):
        yield 0, cell


def _validate_no_group_total(table: RawTable) -> None:
    """Raise at a first cell such as "North Total" that always follows the last rows of "North"."""
    if parse_number(table.get_row(0)[0]) or not table.contains_bytes(0, _SECOND_WORD_BYTES):
        return
    column = table.get_string_column(0)
    codes_by_string = {text: code for code, text in enumerate(column.strings)}
    matches = (
        match
        for match in map(_GROUP_TOTAL_PATTERN.fullmatch, column.strings)
        if match and match["group"] in codes_by_string
    )
    for match in islice(matches, _MAX_CHECKED_GROUP_COUNT):
        label_rows = np.flatnonzero(column.codes == codes_by_string[match.string])
        # The padding is read for indices that pass either end of the column.
        is_in_group = np.append(column.codes == codes_by_string[match["group"]], [False, False])
        follows_group = is_in_group[label_rows - 2] & is_in_group[label_rows - 1]
        if (follows_group & ~is_in_group[label_rows + 1]).all():
            line_number = table.find_line_number(label_rows.item(0))
            reason = f"it is labeled {match.string!r}"
            raise _build_total_error(table, line_number, reason, column.name)


def _validate_no_unlabeled_total(table: RawTable, read_column: Callable[[str], Column]) -> None:
    """Raise if the last row has empty cells, and each of its other cells is its column's sum."""
    last_row = table.get_row(table.row_count - 1)
    cells_by_name = {
        name: cell for name, cell in zip(table.column_names, last_row, strict=True) if name
    }
    filled_names = [name for name, cell in cells_by_name.items() if cell]
    if (
        0 < len(filled_names) < len(cells_by_name)
        and all(parse_number(cells_by_name[name]) for name in filled_names)
        and all(_ends_with_sum(read_column, name) for name in filled_names)
    ):
        line_number = table.find_line_number(table.row_count - 1)
        reason = "it holds the sums of the rows above"
        raise _build_total_error(table, line_number, reason, filled_names[0])


def _ends_with_sum(read_column: Callable[[str], Column], name: str) -> bool:
    """Return whether the last value of column `name` is the nonzero sum of the others."""
    try:
        column = read_column(name)
    except TreecraftError:
        return False
    if column.feature.kind not in NUMERIC_KINDS:
        return False
    values = np.nan_to_num(convert_to_float_column(column).values, posinf=0, neginf=0)
    summands, last_value = values[:-1], values[-1]
    if not last_value or np.count_nonzero(summands) < _MIN_SUMMED_VALUE_COUNT:
        return False
    return bool(np.isclose(summands.sum(), last_value, atol=0))


def _validate_no_summary(table: RawTable) -> None:
    if summary := find_summary_row(table):
        line_number = table.find_line_number(summary.row_index)
        reason = f"it is labeled {summary.label!r}, and its numbers summarize the rows above"
        raise _build_total_error(table, line_number, reason, summary.column_name)


def _build_total_error(
    table: RawTable, line_number: int, reason: str, column_name: str
) -> TreecraftError:
    return table.location.build_error(
        line_number,
        f"this looks like a total row: {reason}. Exclude it with "
        f"{format_option('skip', [line_number])}, or pass {format_option('allow_totals', True)} "
        "if it is a data row.",
        column_name,
    )
