"""Conversion of a StringColumn to an encoded Column. Each distinct string is parsed once."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.files.category_matching import list_irregular_variants, merge_category_variants
from treecraft.files.format_detection import FormatDetector
from treecraft.files.options import format_option
from treecraft.files.raw_table import StringColumn
from treecraft.files.type_inference import infer_type, parse_strings
from treecraft.files.value_resolution import resolve_values
from treecraft.parsing.categories import has_category_variants, normalize_cell
from treecraft.parsing.missing_markers import remove_missing_cells, select_text_markers
from treecraft.parsing.numbers import (
    CANONICAL_NUMBER_PATTERN,
    NUMBER_PATTERN,
    is_exact_integer,
    parse_plain_number,
)
from treecraft.table.categories import build_dictionary_column
from treecraft.table.columns import Column
from treecraft.table.feature_reader import FeatureReader
from treecraft.table.kinds import (
    NUMERIC_KINDS,
    TYPE_DESCRIPTIONS,
    Feature,
    Kind,
    Reading,
    Scalar,
)
from treecraft.table.scalars import cast_scalar, get_scalar_kind

_TYPE_GROUPS: dict[Kind, Kind] = {"integer": "number", "datetime": "date", "instant": "date"}


def infer_file_column(column: StringColumn, detector: FormatDetector) -> Column:
    """Return `column` as the type that its strings indicate."""
    inferred = infer_type(column, detector.options.missing)
    if inferred is None:
        return _encode_text(column, detector.options.missing)
    type_group, interpretations = inferred
    if not interpretations:  # Every cell is missing, so there is no format to save.
        return _build_column(Feature(column.name, type_group), column, {})
    values, reading = resolve_values(
        column, type_group, interpretations, detector, is_inferred=True
    )
    if type_group == "number":
        kind, values = _unify_number_types(values)
    else:
        kind, values = _unify_temporal_types(column, values)
    return _build_column(Feature(column.name, kind, reading=reading), column, values)


def encode_as_categories(column: StringColumn, user_markers: frozenset[str]) -> Column:
    """Return `column` as categories that print as they were written."""
    strings = remove_missing_cells(column.strings, user_markers)
    if not strings or not all(map(CANONICAL_NUMBER_PATTERN.fullmatch, strings)):
        return _encode_text(column, user_markers)
    kind, values = _unify_number_types({text: parse_plain_number(text) for text in strings})
    return _build_column(Feature(column.name, kind, categorical=True), column, values)


def encode_declared_categories(
    column: StringColumn, declared: Column, user_markers: frozenset[str]
) -> Column:
    """Return `column` as text, with the category order and unused categories of `declared`."""
    encoded = _encode_text(column, user_markers)
    excluded_strings = set(column.strings).difference(encoded.categories)  # markers and variants
    strings = dict.fromkeys(normalize_cell(str(category)) for category in declared.categories)
    dictionary = [text for text in strings if text not in excluded_strings]
    codes_by_string: dict[Scalar, int] = {text: code for code, text in enumerate(dictionary)}
    codes = np.array([*map(codes_by_string.__getitem__, encoded.categories), -1])
    feature = evolve(encoded.feature, ordered=declared.feature.ordered)
    return build_dictionary_column(feature, codes[encoded.values], dictionary)


def parse_column_as(
    column: StringColumn, feature: Feature, categories: Sequence[Scalar], detector: FormatDetector
) -> Column:
    """Return `column` as a model's `feature`, whatever type its strings would indicate."""
    if feature.kind == "text":
        return _match_model_categories(column, feature, categories, detector.options.missing)
    type_group = _TYPE_GROUPS.get(feature.kind, feature.kind)
    strings = remove_missing_cells(column.strings, detector.options.missing)
    values, reading = resolve_values(
        column, type_group, parse_strings(type_group, strings), detector, is_inferred=False
    )
    if feature.kind in NUMERIC_KINDS and not feature.categorical:
        kind, values = _unify_number_types(values)
        return _build_column(evolve(feature, kind=kind, reading=reading), column, values)
    return _build_column(feature, column, _cast_values(column, feature, values))


def _build_column(feature: Feature, column: StringColumn, values: Mapping[str, Any]) -> Column:
    """Return the column with each string replaced by its value, or missing if it has none."""
    if feature.kind != "text":
        has_markers = len(values) + ("" in column.strings) < len(column.strings)
        feature = evolve(feature, reading=evolve(feature.reading, has_markers=has_markers))
    return build_dictionary_column(feature, column.codes, list(map(values.get, column.strings)))


def _unify_number_types(values: Mapping[str, Any]) -> tuple[Kind, dict[str, Any]]:
    """Return the kind, and `values` as integers if all are integral, like 12.0; else as floats."""
    if values and all(map(is_exact_integer, values.values())):
        return "integer", {text: int(value) for text, value in values.items()}
    return "number", {text: float(value) for text, value in values.items()}


def _unify_temporal_types(
    column: StringColumn, values: dict[str, Any]
) -> tuple[Kind, dict[str, Any]]:
    """Return the most specific kind among `values`, and `values` cast to that kind."""
    kinds = set(map(get_scalar_kind, values.values()))
    if len(kinds) == 1:
        return kinds.pop(), values
    kind: Kind = "instant" if "instant" in kinds else "datetime"
    return kind, _cast_values(column, Feature(column.name, kind), values)


def _cast_values(
    column: StringColumn, feature: Feature, values: Mapping[str, Any]
) -> dict[str, Any]:
    cast_values = {}
    for text, value in values.items():
        try:
            cast_values[text] = cast_scalar(feature, value)
        except TreecraftError:
            line_number, _ = column.find_first({text})
            raise column.build_error(
                line_number,
                f"the column should hold {TYPE_DESCRIPTIONS[feature.kind]}, but this cell is "
                f"{text!r}. Correct it, or pass {format_option('missing', [text])}.",
            ) from None
    return cast_values


def _encode_text(column: StringColumn, user_markers: frozenset[str]) -> Column:
    markers = select_text_markers(column.strings, user_markers)
    categories = {text: text for text in column.strings if text not in markers}
    replacements: dict[str, str] = {}
    is_case_sensitive = False
    if has_category_variants(categories):  # Otherwise the rows need not be counted.
        counts = {text: column.counts[text] for text in categories}
        replacements, is_case_sensitive = merge_category_variants(counts)
        categories |= replacements
    reading = Reading(variants=list_irregular_variants(replacements))
    feature = Feature(column.name, "text", True, cased=is_case_sensitive, reading=reading)
    return _build_column(feature, column, categories)


def _match_model_categories(
    column: StringColumn,
    feature: Feature,
    categories: Sequence[Scalar],
    user_markers: frozenset[str],
) -> Column:
    """Return `column` as text, with the model's `categories` in place of their variants."""
    reading = evolve(feature.reading, missing=tuple(user_markers))
    reader = FeatureReader(evolve(feature, reading=reading), categories, is_file=True)
    matches = dict(zip(column.strings, map(reader.match_category, column.strings), strict=True))
    category_strings = list(map(str, categories))
    known_matches = {*category_strings, *reader.boolean_aliases.values()}
    strings = [text for text, match in matches.items() if match is not None]
    unseen_strings = {text for text in strings if matches[text] not in known_matches}
    if strings and categories and len(unseen_strings) == len(strings):
        _validate_not_recoded(column, strings, list(map(normalize_cell, category_strings)))
    if column.table.assumed_encoding:
        _validate_assumed_encoding(column, unseen_strings, category_strings)
    return _build_column(feature, column, matches)


def _validate_not_recoded(
    column: StringColumn, strings: Sequence[str], categories: Sequence[str]
) -> None:
    """Raise if `strings` are numeric codes for `categories`, or those without leading zeros."""
    if not all(map(NUMBER_PATTERN.fullmatch, strings)):
        return
    unpadded_codes = {
        category.lstrip("0") or "0" for category in categories if category.isdecimal()
    }
    has_numeric_categories = any(map(NUMBER_PATTERN.fullmatch, categories))
    if not has_numeric_categories or unpadded_codes.intersection(strings):
        line_number, text = column.find_first(set(strings))
        raise column.build_error(
            line_number,
            f"the model has categories such as {categories[0]!r}, but the column holds numbers "
            f"such as {text}. Write the categories as in the training data.",
        )


def _validate_assumed_encoding(
    column: StringColumn, unseen_strings: set[str], categories: Collection[str]
) -> None:
    """Raise at unseen non-ASCII text if the assumed encoding cannot represent `categories`."""
    encoding = column.table.assumed_encoding
    suspect_strings = {text for text in unseen_strings if not text.isascii()}
    unencodable_categories = [
        category
        for category in categories
        if category.encode(encoding, "ignore").decode(encoding) != category
    ]
    if suspect_strings and unencodable_categories:
        line_number, text = column.find_first(suspect_strings)
        raise column.build_error(
            line_number,
            f"the model has categories such as {unencodable_categories[0]!r}, but decoded as "
            f"{encoding} this cell is {text!r}. Specify the file's encoding, as in "
            f"{format_option('encoding', 'cp1251')}.",
        )
