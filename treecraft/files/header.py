"""Header detection, and the checks of each row's length against the header."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from attrs import frozen

from treecraft.errors import TreecraftError
from treecraft.files.first_row import classify_first_row
from treecraft.files.options import ReadOptions, format_option
from treecraft.files.raw_table import SourceLocation
from treecraft.parsing.categories import normalize_cell
from treecraft.parsing.numbers import parse_number
from treecraft.table.sources import generate_column_names


class Row(NamedTuple):
    """The cells of a row, and the line on which it starts."""

    line_number: int
    cells: list[str]

    @property
    def next_line_number(self) -> int:
        """The first line after the row, whose quoted cells may contain line breaks."""
        return self.line_number + 1 + "".join(self.cells).count("\n")


@frozen
class Header:
    """The row that names the columns, and the normalized names."""

    row: Row
    column_names: list[str]
    is_absent: bool = False  # If so, `row` is the first data row, and the names are generated.

    @property
    def first_data_line_number(self) -> int:
        """The line on which the data starts."""
        return self.row.line_number if self.is_absent else self.row.next_line_number

    @property
    def has_single_named_column(self) -> bool:
        """Whether only one column has a name, in which case an empty line is a missing value."""
        return sum(map(bool, self.column_names)) == 1


def are_cells_blank(cells: Iterable[str]) -> bool:
    """Return whether `cells` contain only spaces and tabs."""
    return not "".join(cells).strip(" \t")


def detect_header(
    location: SourceLocation, first_rows: Sequence[Row], options: ReadOptions
) -> Header:
    """Return the header among the `first_rows` of a file."""
    rows = [
        row
        for row in first_rows
        if not are_cells_blank(row.cells) and row.line_number not in options.skip
    ]
    if options.header and (not rows or rows[0].line_number != options.header):
        raise location.build_error(
            options.header, "this line is empty or past the end, so it cannot be `header`."
        )
    if not rows:
        raise TreecraftError(f"{location.name} is empty: it has no column names and no rows.")
    if options.header is False:
        return _generate_header(_remove_comments(rows))
    index = 0 if options.header else rows.index(find_header_row(rows))
    if options.header is None and _is_data_row(location, rows, index):
        return _generate_header(rows[index:])
    row = rows[index]
    return Header(row, normalize_column_names(location, row.line_number, row.cells))


def count_required_cells(column_names: Sequence[str]) -> int:
    """Return the number of columns up to and including the last one that has a name."""
    return max((count for count, name in enumerate(column_names, 1) if name), default=0)


def normalize_column_names(
    location: SourceLocation, line_number: int, cells: Iterable[str]
) -> list[str]:
    """Return the column names in the header's `cells`, or raise if a name is duplicated."""
    names = [normalize_cell(cell).replace("\n", " ") for cell in cells]
    for name, count in Counter(names).items():
        if name and count > 1:
            first_index = names.index(name)
            second_index = names.index(name, first_index + 1)
            raise location.build_error(
                line_number,
                f"the name {name!r} is duplicated, in columns {first_index + 1} and "
                f"{second_index + 1}. Rename one; or, if the header is on another line, pass its "
                f"number, as in {format_option('header', line_number + 1)}. If there is none, "
                f"pass {format_option('header', False)}.",
            )
    return names


def find_header_row(rows: Sequence[Row]) -> Row:
    """Return the first of the non-blank `rows` that is not a title or a comment."""
    width = find_most_common_width(rows)
    max_filled_count = max(_count_filled(row.cells) for row in rows if len(row.cells) == width)
    rows = _remove_comments(rows)
    # If the first column is in use it may hold row labels, whose header cell is empty.
    uses_first_column = any(
        row.cells[0].strip() for row in rows if _count_filled(row.cells) == max_filled_count
    )
    index = next(
        index
        for index, row in enumerate(rows)
        if uses_first_column + _count_filled(row.cells[1:]) >= max_filled_count
    )
    if index and _is_header_below_titles(rows[index], rows[:index], rows[index + 1 : index + 2]):
        return rows[index]
    return rows[0]


def find_most_common_width(rows: Iterable[Row]) -> int:
    """Return the most common cell count among the `rows` that have several cells, or else 1."""
    width_counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return width_counts.most_common(1)[0][0] if width_counts else 1


def iterate_data_rows(
    location: SourceLocation, header: Header, rows: Iterable[Row], options: ReadOptions
) -> Iterator[Row]:
    """Yield the `rows` below `header` at its width, and raise at a row that is too long."""
    empty_cells = [""] * len(header.column_names)
    has_single_named_column = header.has_single_named_column
    pending_rows: list[Row] = []  # Blank rows count only if a data row follows them.
    for row in rows:
        if row.line_number < header.first_data_line_number or row.line_number in options.skip:
            continue
        if are_cells_blank(row.cells) and not (
            has_single_named_column and [cell.strip(" ") for cell in row.cells] == empty_cells
        ):
            if has_single_named_column or len(row.cells) > 1:
                pending_rows.append(Row(row.line_number, empty_cells))
            continue
        yield from pending_rows
        pending_rows.clear()
        yield row if len(row.cells) == len(empty_cells) else _resize_row(location, header, row)


def _remove_comments(rows: Sequence[Row]) -> list[Row]:
    width = find_most_common_width(rows)
    return [row for row in rows if len(row.cells) == width or not row.cells[0].startswith("#")]


def _is_data_row(location: SourceLocation, rows: Sequence[Row], index: int) -> bool:
    """Return whether the header candidate `rows[index]` is data, or raise if that is ambiguous."""
    row = rows[index]
    content = classify_first_row(row.cells, [later_row.cells for later_row in rows[index + 1 :]])
    if content == "names":
        return False
    # What was taken for a title may be a data row with missing values.
    first_row = next(other for other in rows if len(other.cells) == len(row.cells))
    if content == "data" and first_row is row:
        return True
    raise location.build_error(
        row.line_number,
        "this row could hold column names or data. If it is the header, pass "
        f"{format_option('header', row.line_number)}; if the table has no header, pass "
        f"{format_option('header', False)}.",
    )


def _generate_header(rows: Sequence[Row]) -> Header:
    """Return names for the columns of the data `rows`, except empty ones at either end."""
    width = max(len(rows[0].cells), find_most_common_width(rows))
    masks = [[bool(cell.strip()) for cell in row.cells[:width]] for row in rows]
    is_used = list(map(any, zip_longest(*masks)))
    start, end = is_used.index(True), len(is_used) - is_used[::-1].index(True)
    names = [""] * start + list(generate_column_names(end - start)) + [""] * (width - end)
    return Header(rows[0], names, is_absent=True)


def _is_header_below_titles(row: Row, titles: Sequence[Row], next_rows: Sequence[Row]) -> bool:
    """Return whether the first full `row` is the header, and not data below a short header."""
    max_title_width = max(_count_filled(title.cells) for title in titles)
    are_titles_narrow = max_title_width <= len(row.cells) / 2
    follows_blank_line = row.line_number > titles[-1].next_line_number
    if not _contains_number(row.cells):
        precedes_numbers = any(_contains_number(next_row.cells) for next_row in next_rows)
        return follows_blank_line or are_titles_narrow or precedes_numbers
    # A header such as "town,1990,1991".
    has_numeric_names = (
        len(row.cells) > 2 and max_title_width == 1 and not _contains_number(row.cells[:1])
    )
    return has_numeric_names or (follows_blank_line and are_titles_narrow)


def _resize_row(location: SourceLocation, header: Header, row: Row) -> Row:
    """Return `row` at the header's width, or raise if it has a cell beyond the named columns."""
    names, cell_count = header.column_names, len(row.cells)
    # A value in an unnamed last column of a long row was shifted there by an unquoted delimiter.
    if cell_count < len(names) or are_cells_blank(row.cells[len(names) - (not names[-1]) :]):
        return Row(row.line_number, (row.cells + [""] * len(names))[: len(names)])
    raise location.build_error(
        row.line_number,
        f"this row has {cell_count} cells, but line {header.row.line_number} has {len(names)}. "
        "Quote cells that contain the delimiter, add a name for each column, or exclude the row "
        f"with {format_option('skip', [row.line_number])}. If the header is wrong, set `header` "
        "or `delimiter`.",
    )


def _contains_number(cells: Iterable[str]) -> bool:
    return any(parse_number(normalize_cell(cell)) for cell in cells)


def _count_filled(cells: Iterable[str]) -> int:
    return sum(1 for cell in cells if cell.strip())
