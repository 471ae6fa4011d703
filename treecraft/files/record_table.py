"""A RawTable of typed cells, as workbooks and JSON have them.

A column can mix typed cells with strings, and a model may need its numbers as categories. So typed
cells are formatted as strings that parse back to the same values.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from attrs import field, frozen

from treecraft.errors import TreecraftError
from treecraft.files.options import ReadOptions
from treecraft.files.raw_table import RawTable, SourceLocation, build_raw_column
from treecraft.parsing.numbers import is_exact_integer
from treecraft.table.columns import Column


@frozen(eq=False)
class RecordTable(RawTable):
    """A RawTable in which a column can have an error that is raised only when it is used."""

    error_messages: Mapping[int, str] = field(factory=dict)  # by column index

    def get_native_column(self, index: int) -> Column | None:
        self._validate_column(index)
        return super().get_native_column(index)

    def get_cells(self, index: int) -> list[str | None]:
        self._validate_column(index)
        return super().get_cells(index)

    def _validate_column(self, index: int) -> None:
        if index in self.error_messages:
            raise TreecraftError(self.error_messages[index])


def build_record_table(
    location: SourceLocation,
    names: Sequence[str],
    line_numbers: Sequence[int],
    cell_columns: Iterable[Sequence[str]],
    value_columns: Iterable[Iterable[Any]],
    options: ReadOptions,
) -> RecordTable:
    """Return the table of `cell_columns`, which are the formatted `value_columns`."""
    return RecordTable(
        location=location,
        file_format="records",
        column_names=names,
        columns=list(map(build_raw_column, cell_columns)),
        row_count=len(line_numbers),
        find_line_number=line_numbers.__getitem__,
        fractional_column_indices=frozenset(
            index
            for index, values in enumerate(value_columns)
            if any(_is_fraction(value, options) for value in values)
        ),
    )


def format_cell(value: Any, options: ReadOptions) -> str:
    """Return a string that parses back to `value`."""
    # These two tests are much faster than class patterns, and cover most cells.
    if type(value) is str:
        return value
    if type(value) is float:
        if value.is_integer() and is_exact_integer(value):
            return str(int(value))
        return repr(value).replace(".", options.decimal or ".")
    match value:
        case None:
            return ""
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False)
        case timedelta():
            # Without the days, a short duration would parse as a time of day.
            return str(value) if value.days else f"0 days, {value}"
    return str(value)


def _is_fraction(value: Any, options: ReadOptions) -> bool:
    """Return whether `value` is a non-missing number that is formatted with a decimal mark."""
    if type(value) is not float or value.is_integer():
        return False
    return "." in repr(value) and repr(value) not in options.missing
