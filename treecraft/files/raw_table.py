"""The cells of a file in any format, before type inference."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
from attrs import field, frozen

from treecraft.errors import TreecraftError
from treecraft.files.arrow_buffers import (
    DICTIONARY_TYPE,
    STRING_TYPE,
    build_string_array,
    view_as_arrow,
    view_as_numpy,
    view_string_bytes,
)
from treecraft.files.typed_columns import encode_typed_column, format_typed_cells
from treecraft.parsing.categories import PADDING_CHARACTERS, normalize_cell
from treecraft.table.categories import factorize_objects
from treecraft.table.columns import Array, Column

SAMPLE_ROW_COUNT = 200  # The rows from which the header and the conventions are detected.
_MIN_SAMPLE_ROW_COUNT = 10
_MAX_SAMPLE_CELL_COUNT = 50_000


def compute_sample_row_count(column_count: int) -> int:
    """Return the number of rows to sample, which is smaller for a wide table."""
    row_limit = _MAX_SAMPLE_CELL_COUNT // max(column_count, 1)
    return min(SAMPLE_ROW_COUNT, max(_MIN_SAMPLE_ROW_COUNT, row_limit))


def build_raw_column(cells: Sequence[str]) -> pa.ChunkedArray:
    """Return `cells` as a dictionary-encoded column for a RawTable."""
    codes, strings = factorize_objects(cells)
    array = pa.DictionaryArray.from_arrays(view_as_arrow(codes), build_string_array(strings))
    return pa.chunked_array([array])


@frozen
class SourceLocation:
    """The name of a file or sheet, and the word for its lines, as error messages show them."""

    name: str
    line_label: Literal["line", "row", "record"] = "line"

    def build_error(self, line_number: int, message: str, column_name: str = "") -> TreecraftError:
        """Return an error that prefixes `message` with its location."""
        column_part = f", column {column_name!r}" if column_name else ""
        return TreecraftError(
            f"{self.name}, {self.line_label} {line_number}{column_part}: {message}"
        )


@frozen(eq=False, slots=False)
class StringColumn:
    """A column of normalized cells, in which row `i` holds `strings[codes[i]]`.

    `strings` are distinct and in order of first occurrence, and each occurs in some row.
    """

    table: "RawTable"
    index: int
    strings: Sequence[str]
    codes: Array

    @property
    def name(self) -> str:
        """The column's name."""
        return self.table.column_names[self.index]

    @cached_property
    def counts(self) -> dict[str, int]:
        """The number of rows that hold each string."""
        return dict(zip(self.strings, np.bincount(self.codes).tolist(), strict=True))

    def find_first(self, candidates: Collection[str]) -> tuple[int, str]:
        """Return the line number and the string of the first row that is among `candidates`."""
        is_candidate = np.array([text in candidates for text in self.strings])
        row_index = int(is_candidate[self.codes].argmax())
        return self.table.find_line_number(row_index), self.strings[self.codes[row_index]]

    def build_error(self, line_number: int, message: str) -> TreecraftError:
        """Return an error that prefixes `message` with the file, the line and this column."""
        return self.table.location.build_error(line_number, message, self.name)


@frozen(eq=False)
class RawTable:
    """The rows below a header, as Arrow columns. A column without a name has the name "".

    A column of strings has STRING_TYPE or DICTIONARY_TYPE, and "" instead of null. Only Parquet
    gives columns of other types.
    """

    location: SourceLocation
    file_format: Literal["delimited", "records", "parquet", "arff"]
    column_names: Sequence[str]
    columns: Sequence[pa.ChunkedArray]
    row_count: int
    # Maps a row index to a line number. It may scan the file, so call it only for an error.
    find_line_number: Callable[[int], int]
    # Whether 1.234 is a fraction in the absence of other evidence.
    defaults_to_decimal_point: bool = True
    # The text's encoding, if it is not Unicode and the user did not specify it.
    assumed_encoding: str = ""
    # By index, the columns whose type the format determines: JSON booleans and ARFF attributes.
    native_columns: Mapping[int, Column] = field(factory=dict)
    # The indices of the workbook or JSON columns in which some cell is a fractional number.
    fractional_column_indices: frozenset[int] = frozenset()

    @property
    def has_native_types(self) -> bool:
        """Whether the file format distinguishes numbers from strings."""
        return self.file_format != "delimited"

    def get_native_column(self, index: int) -> Column | None:
        """Return column `index` if the file format determines its type, and otherwise None."""
        if self._holds_strings(index):
            return self.native_columns.get(index)
        return encode_typed_column(
            self.location.name, self.column_names[index], self.columns[index]
        )

    def get_arrow_strings(self, index: int) -> tuple[pa.Array, Array | None]:
        """Return the strings of column `index`, and each row's index into them.

        The indices are None if the column is not dictionary-encoded, and has a string per row.
        """
        array = self.columns[index].combine_chunks()
        if array.type == STRING_TYPE:
            return array, None
        return array.dictionary, view_as_numpy(array.indices, np.int32)

    def estimate_distinct_count(self, index: int) -> int:
        """Return the approximate number of distinct strings in column `index`."""
        if self.columns[index].type == STRING_TYPE:
            return self.row_count
        return max(map(len, self._iterate_string_chunks(index)))

    def get_string_column(self, index: int) -> StringColumn:
        """Return the normalized cells of column `index`."""
        cells, codes = self._get_distinct_cells(index)
        strings = list(map(normalize_cell, cells))
        if strings != cells:
            merged_codes, strings = factorize_objects(strings)
            codes = merged_codes[codes]
        return StringColumn(self, index, strings, codes)

    def get_cells(self, index: int) -> list[str | None]:
        """Return the cells of column `index` without padding, and None for those that are empty."""
        cells, codes = self._get_distinct_cells(index)
        stripped_cells = [cell.strip(PADDING_CHARACTERS) or None for cell in cells]
        return list(np.array(stripped_cells, object)[codes])

    def get_sample_cells(self, index: int) -> list[str]:
        """Return the first normalized cells of column `index`. Parquet files are not sampled."""
        if self.file_format == "parquet":
            return []
        sample = self.columns[index].slice(0, compute_sample_row_count(len(self.columns)))
        return list(map(normalize_cell, sample.to_pylist()))

    def get_row(self, row_index: int) -> list[str]:
        """Return the normalized cells of one row, in a table whose columns all hold strings."""
        return [normalize_cell(column[row_index].as_py()) for column in self.columns]

    def contains_bytes(self, index: int, pattern: bytes) -> bool:
        """Return whether the regular expression `pattern` occurs in a column's joined strings.

        This can rule out a column without creating a Python string for each distinct cell.
        """
        chunks = self._iterate_string_chunks(index)
        return any(re.search(pattern, view_string_bytes(strings)) for strings in chunks)

    def _iterate_string_chunks(self, index: int) -> Iterator[pa.Array]:
        for chunk in self.columns[index].chunks:
            yield chunk if chunk.type == STRING_TYPE else chunk.dictionary

    def _holds_strings(self, index: int) -> bool:
        return self.columns[index].type in (STRING_TYPE, DICTIONARY_TYPE)

    def _get_distinct_cells(self, index: int) -> tuple[list[str], Array]:
        if not self._holds_strings(index):
            cells = format_typed_cells(self.column_names[index], self.columns[index])
            cell_codes, distinct_cells = factorize_objects(cells)
            return distinct_cells, cell_codes
        strings, codes = self.get_arrow_strings(index)
        if codes is None:
            array = strings.dictionary_encode()
            strings, codes = array.dictionary, view_as_numpy(array.indices, np.int32)
        return strings.to_pylist(), codes
