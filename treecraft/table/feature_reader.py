"""The conversion of new values to a model's feature, which every prediction interface shares."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from attrs import evolve, field, frozen

from treecraft.errors import TreecraftError
from treecraft.parsing.categories import (
    create_category_matcher,
    find_boolean_aliases,
    normalize_cell,
    parse_boolean,
)
from treecraft.parsing.missing_markers import (
    UNIVERSAL_MARKERS,
    is_missing_cell,
    is_placeholder,
    select_text_markers,
)
from treecraft.parsing.numbers import (
    FLOAT64_EXACT_INTEGER_LIMIT,
    NUMBER_PATTERN,
    parse_plain_number,
)
from treecraft.parsing.saved_formats import parse_date_strings, parse_number_strings
from treecraft.parsing.temporal import parse_duration, parse_time
from treecraft.table.categories import (
    build_dictionary_column,
    build_integer_column,
    convert_to_categorical,
    is_int64,
    remove_unused_categories,
)
from treecraft.table.columns import Column
from treecraft.table.kinds import (
    DATE_KINDS,
    NUMERIC_KINDS,
    Feature,
    Kind,
    Scalar,
    encode_as_integer,
)
from treecraft.table.scalars import cast_scalar, convert_to_python_scalar, format_category

# For the kinds whose strings have no saved format.
_STRING_PARSERS: dict[Kind, Callable[[str], Any]] = {
    "boolean": parse_boolean,
    "time": parse_time,
    "duration": parse_duration,
}
_MAX_FLOAT32 = float(np.finfo(np.float32).max)


@frozen(eq=False, slots=False)
class FeatureReader:
    """Applies the type, missing-value markers, spellings and format of `feature` to new values.

    `categories` are those that the model's splits name or, for a target, its classes. `is_file` is
    true for the cells of a file.

    >>> from treecraft.table.kinds import Reading
    >>> reader = FeatureReader(Feature("x", "number", reading=Reading(("-999",), unit="$")))
    >>> [reader.read_value(value) for value in ("$1.50", -999.0, "n/a")]
    [1.5, None, None]
    >>> FeatureReader(Feature("x", "text", True), ["Yes"]).read_value(" YES.")
    'Yes'
    """

    feature: Feature
    categories: Sequence[Scalar] = ()
    is_file: bool = field(default=False, kw_only=True)

    def read_value(self, value: Any) -> Scalar | None:
        """Return `value` as a value of the feature or None if missing, or raise TreecraftError."""
        scalar = convert_to_python_scalar(self.feature.name, value)
        if isinstance(scalar, str) and self.feature.kind != "text":
            scalar = self._parse_strings([scalar])[0].get(scalar, scalar)
        return self._cast_value(scalar)

    def read_column(self, column: Column) -> Column:
        """Return `column` with `read_value` applied, and with the unit that its strings have.

        Integers and floats are not converted to each other, so neither is rounded.
        """
        feature, actual_kind, unit = self.feature, column.feature.kind, ""
        if not feature.categorical and {actual_kind, feature.kind} == NUMERIC_KINDS:
            feature = evolve(feature, kind=actual_kind)
        if actual_kind == feature.kind and not (feature.categorical or column.feature.categorical):
            column = self.remove_markers(Column(feature, column.values, (), column.missing_mask))
        elif actual_kind == feature.kind and feature.categorical:
            column = self._match_categories(convert_to_categorical(column))
        else:
            column = remove_unused_categories(convert_to_categorical(column))
            strings: Any = column.categories if actual_kind == "text" else ()
            parsed_values, unit = self._parse_strings(strings)
            values = map(parsed_values.get, column.categories, column.categories)
            dictionary = list(map(self._cast_value, values))
            column = build_dictionary_column(feature, column.values, dictionary)
        if unit == feature.reading.unit:
            return column
        return column.with_reading(evolve(feature.reading, unit=unit))

    def remove_markers(self, column: Column) -> Column:
        """Return `column`, which has the feature's kind, with each of `marker_values` missing."""
        if not (markers := self.marker_values):
            return column
        feature = column.feature
        if feature.categorical:
            dictionary = [None if value in markers else value for value in column.categories]
            return build_dictionary_column(feature, column.values, dictionary)
        if feature.kind == "number":
            is_marker = np.isin(column.values, np.array(list(markers), float))
            return evolve(column, values=np.where(is_marker, np.nan, column.values))
        if feature.kind == "integer":
            integers = [int(marker) for marker in markers if marker % 1 == 0]
        else:
            integers = [encode_as_integer(feature.kind, marker) for marker in markers]
        is_marker = np.isin(column.values, list(filter(is_int64, integers)))
        return build_integer_column(feature, column.values, is_marker | column.get_missing_mask())

    @cached_property
    def marker_values(self) -> frozenset[Any]:
        """The numbers, dates or times that the user's markers denote: -999 is also -999.0."""
        values = set()
        if self.feature.reading.missing and self.feature.kind not in ("text", "boolean"):
            reading = evolve(self.feature.reading, missing=())
            reader = FeatureReader(evolve(self.feature, reading=reading))
            for marker in self.feature.reading.missing:
                with suppress(TreecraftError):
                    values.add(reader.read_value(marker))
        return frozenset({*values, *map(_find_float32_equivalent, values)} - {None})

    @cached_property
    def float_aliases(self) -> dict[float, Scalar]:
        """The category for each float that differs from it only by rounding to or from float32."""
        if self.feature.kind != "number":
            return {}
        equivalents = ((_find_float32_equivalent(value), value) for value in self.categories)
        return {
            alias: category
            for alias, category in equivalents
            if alias is not None and alias not in self._category_set
        }

    @cached_property
    def boolean_aliases(self) -> dict[str, str]:
        """The category for other spellings of a boolean, if text categories are booleans."""
        categories: Any = self.categories
        return find_boolean_aliases(categories) if self.feature.kind == "text" else {}

    @cached_property
    def matcher_options(self) -> dict[str, Any]:
        """The keyword arguments of `create_category_matcher` that differ from the defaults."""
        reading = self.feature.reading
        # The model's categories decide whether NA is a code, since new data may have few rows.
        strings = {*map(normalize_cell, map(str, self.categories)), "NA"}
        codes = {"NA"} - select_text_markers(strings, frozenset(reading.missing))
        if not (reading.unseen_fraction or self.is_file):
            # A model saved in format 1 does not record which markers were categories.
            codes = set(UNIVERSAL_MARKERS)
        options = {
            "is_case_sensitive": self.feature.cased,
            "user_markers": sorted(reading.missing),
            "literal_markers": sorted({*codes, *reading.literal_markers} - self._category_set),
            "aliases": self.boolean_aliases,
        }
        return {name: value for name, value in options.items() if value}

    @cached_property
    def match_category(self) -> Callable[[str], str | None]:
        """The function from a string to the category of a text feature, or to None if missing."""
        return create_category_matcher(list(map(str, self.categories)), **self.matcher_options)

    @cached_property
    def _category_set(self) -> frozenset[Any]:
        return frozenset(self.categories)

    def _match_categories(self, column: Column) -> Column:
        """Return a categorical `column` of the feature's kind, with the model's spellings."""
        categories: Any = column.categories
        dictionary = categories
        if not self._category_set.issuperset(categories):
            if self.feature.kind == "text":
                dictionary = tuple(map(self.match_category, categories))
            else:
                dictionary = tuple(map(self._replace_value, categories))
        if dictionary == categories and column.feature.ordered == self.feature.ordered:
            return Column(self.feature, column.values, categories)
        return build_dictionary_column(self.feature, column.values, dictionary)

    def _parse_strings(self, strings: Collection[str]) -> tuple[dict[Any, Any], str]:
        """Return the value of the `strings` that are markers or can be parsed, and their unit."""
        kind, reading, unit = self.feature.kind, self.feature.reading, ""
        is_plain = kind in NUMERIC_KINDS and not reading.has_number_format
        if is_plain and all(map(NUMBER_PATTERN.fullmatch, strings)):  # A fast path.
            return dict(zip(strings, map(parse_plain_number, strings), strict=True)), unit
        markers = dict.fromkeys(filter(self._is_marker, strings))
        strings = [text for text in strings if text not in markers]
        try:
            if kind in NUMERIC_KINDS:
                values, unit = parse_number_strings(
                    strings, reading.decimal, reading.thousands, reading.unit
                )
            elif kind in DATE_KINDS:
                values = parse_date_strings(strings, reading.dates, reading.first_year)
            else:
                parsed = ((text, _STRING_PARSERS[kind](normalize_cell(text))) for text in strings)
                values = {text: value for text, value in parsed if value is not None}
        except ValueError as error:
            raise TreecraftError(
                f"In column {self.feature.name!r}, {error}. Convert the column."
            ) from None
        return values | markers, unit

    def _is_marker(self, text: str) -> bool:
        cell, feature = normalize_cell(text), self.feature
        is_date_placeholder = feature.kind in DATE_KINDS and is_placeholder(cell)
        return is_date_placeholder or is_missing_cell(cell, feature.reading.missing)

    def _cast_value(self, scalar: Scalar | None) -> Scalar | None:
        if isinstance(scalar, str) and self.feature.kind == "text":
            return self.match_category(scalar)
        if isinstance(scalar, int | float) and self.feature.kind not in NUMERIC_KINDS:
            # A frame has a number or boolean where the file's cell is a marker or a category.
            text = format_category(scalar)
            if text in self.feature.reading.missing:
                return None
            if self.feature.kind == "text" and (
                text in self._category_set or text.lower() in self.boolean_aliases
            ):
                return self.match_category(text)
        return self._replace_value(cast_scalar(self.feature, scalar))

    def _replace_value(self, value: Any) -> Scalar | None:
        return None if value in self.marker_values else self.float_aliases.get(value, value)


def _find_float32_equivalent(value: Any) -> float | None:
    """Return the float32 that prints as `value` or, if `value` is one, the number that it prints.

    >>> _find_float32_equivalent(0.1), _find_float32_equivalent(0.10000000149011612)
    (0.10000000149011612, 0.1)
    """
    if not isinstance(value, int | float) or abs(value) > _MAX_FLOAT32:
        return None
    if value % 1 == 0 and abs(value) < FLOAT64_EXACT_INTEGER_LIMIT:
        return None  # Adjacent integers are distinct codes.
    rounded, printed = float(np.float32(value)), float(str(np.float32(value)))
    return {rounded: printed, printed: rounded}.get(value)
