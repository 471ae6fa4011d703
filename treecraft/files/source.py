"""A file as a DataSource."""

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve
from toolz import groupby

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.files.column_encoding import (
    encode_as_categories,
    encode_declared_categories,
    infer_file_column,
    parse_column_as,
)
from treecraft.files.format_detection import FormatDetector
from treecraft.files.options import ReadOptions
from treecraft.files.raw_table import RawTable
from treecraft.files.row_validation import (
    validate_no_repeated_header,
    validate_no_total_rows,
    validate_unnamed_columns,
)
from treecraft.parsing.categories import normalize_category, normalize_cell
from treecraft.table.categories import convert_to_categorical
from treecraft.table.columns import Column, DataSource
from treecraft.table.feature_reader import FeatureReader
from treecraft.table.kinds import NUMERIC_KINDS, Feature, Scalar
from treecraft.table.sources import PANDAS_INDEX_PATTERN
from treecraft.table.training_profile import record_training_profile

# Parsing this many strings in Python takes about as long as importing `pyarrow.compute`.
MIN_VECTORIZED_STRING_COUNT = 10_000


class FileSource(DataSource):
    """The columns of a file. Each is parsed when it is requested."""

    def __init__(self, table: RawTable, options: ReadOptions) -> None:
        self._table = table
        self._options = options
        self._detector = FormatDetector(table, options)
        self._indices_by_name = {
            name: index
            for index, name in enumerate(table.column_names)
            if name and not PANDAS_INDEX_PATTERN.fullmatch(name)
        }
        self._column_names = tuple(self._indices_by_name)
        validate_unnamed_columns(table)
        validate_no_repeated_header(table)
        if not options.allow_totals:
            validate_no_total_rows(table, self.column)

    def __repr__(self) -> str:
        shape = f"{self.row_count:,} rows, {len(self.column_names):,} columns"
        return f"<{self._table.location.name}: {shape}>"

    @property
    def column_names(self) -> tuple[str, ...]:
        return self._column_names

    @property
    def row_count(self) -> int:
        return self._table.row_count

    def resolve_column_name(self, name: str) -> str:
        """Return `name`, or the only column name that differs from it in case or spacing."""
        if name in self._indices_by_name:
            return name
        similar_names = self._names_by_key.get(_normalize_column_name(name), [])
        if len(similar_names) == 1:
            return similar_names[0]
        suggestion = format_suggestion(name, self.column_names)
        raise TreecraftError(f"{self._table.location.name} has no column {name!r}. {suggestion}")

    def cells(self, name: str) -> list[str | None]:
        """Return a column's cells as written, without padding, and None for empty cells."""
        return self._table.get_cells(self._get_column_index(name))

    def format_row_location(self, row_index: int) -> str:
        return f"{self._table.location.line_label} {self._table.find_line_number(row_index)}"

    def column(self, name: str, *, categorical: bool = False) -> Column:
        index = self._get_column_index(name)
        column = self._read_native_column(index) or self._parse_column(index, categorical)
        column = _apply_user_markers(column, self._options.missing)
        return record_training_profile(convert_to_categorical(column) if categorical else column)

    def read_column_as(self, feature: Feature, categories: Sequence[Scalar]) -> Column:
        index = self._get_column_index(feature.name)
        detector = self._detector.apply_saved_format(feature.reading)
        column = self._table.get_native_column(index) or self._parse_vectorized_as(
            index, feature, detector
        )
        if column is None or column.feature.kind == "text":
            strings = self._table.get_string_column(index)
            column = parse_column_as(strings, feature, categories, detector)
        column = _apply_user_markers(column, detector.options.missing)
        return (
            FeatureReader(feature, categories)
            .read_column(column)
            .with_reading(column.feature.reading)
        )

    @cached_property
    def _names_by_key(self) -> dict[str, list[str]]:
        return dict(groupby(_normalize_column_name, self.column_names))

    def _get_column_index(self, name: str) -> int:
        return self._indices_by_name[self.resolve_column_name(name)]

    def _read_native_column(self, index: int) -> Column | None:
        column = self._table.get_native_column(index)
        if column is None or column.feature.kind != "text":
            return column
        strings = self._table.get_string_column(index)
        return encode_declared_categories(strings, column, self._options.missing)

    def _parse_column(self, index: int, categorical: bool) -> Column:
        if categorical:
            return encode_as_categories(self._table.get_string_column(index), self._options.missing)
        column = self._parse_vectorized(index, self._detector)
        return column or infer_file_column(self._table.get_string_column(index), self._detector)

    def _parse_vectorized_as(
        self, index: int, feature: Feature, detector: FormatDetector
    ) -> Column | None:
        """Return the result of `_parse_vectorized` if it already has the type of `feature`."""
        column = None if feature.categorical else self._parse_vectorized(index, detector)
        if column is None or {column.feature.kind, feature.kind} <= NUMERIC_KINDS:
            return column
        reading = evolve(feature.reading, has_markers=column.feature.reading.has_markers)
        return column.with_reading(reading) if column.feature.kind == feature.kind else None

    def _parse_vectorized(self, index: int, detector: FormatDetector) -> Column | None:
        """Return column `index` if it has many distinct strings, all of one regular format."""
        # The import cost is shared by all columns, which are assumed to be similar.
        string_count = self._table.estimate_distinct_count(index) * len(self._table.columns)
        if string_count < MIN_VECTORIZED_STRING_COUNT:
            return None
        from treecraft.files.vectorized_parsing import parse_regular_strings

        strings, codes = self._table.get_arrow_strings(index)
        column = parse_regular_strings(strings, index, detector)
        return column if column is None or codes is None else column.take(codes)


def _normalize_column_name(name: str) -> str:
    return normalize_category(normalize_cell(name).replace("_", " "))


def _apply_user_markers(column: Column, user_markers: frozenset[str]) -> Column:
    """Record `user_markers` in the column's format, and apply them by value: -999 is -999.0."""
    if not user_markers:
        return column
    reading = evolve(column.feature.reading, missing=tuple(sorted(user_markers)))
    column = column.with_reading(reading)
    return FeatureReader(column.feature).remove_markers(column)
