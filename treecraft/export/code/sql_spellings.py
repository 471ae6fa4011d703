"""How SQL matches the strings of a column to a model's categories, using only TRIM and LOWER."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from toolz import groupby

from treecraft.parsing.categories import BOOLEANS_BY_STRING, normalize_cell
from treecraft.parsing.missing_markers import UNIVERSAL_MARKERS
from treecraft.table.feature_reader import FeatureReader
from treecraft.table.kinds import Scalar


class Spellings(NamedTuple):
    """The strings that denote each category of a column, and those that mark a missing value."""

    may_be_numeric: bool  # whether a database may hold the categories as numbers, such as 1.0
    ignores_padding: bool
    ignores_case: bool  # only if it also ignores padding
    strings_by_category: dict[Scalar | None, list[str]]
    markers: list[str]  # which are case-sensitive
    shadowed_markers: list[str]  # which match a category if case is ignored: NA, if there is Na


def list_spellings(reader: FeatureReader, *, lowers_only_ascii: bool) -> Spellings:
    """Return the spellings that `reader` accepts for a text or boolean feature.

    `lowers_only_ascii` is true if the engine's LOWER may leave other letters unchanged.
    """
    feature = reader.feature
    categories_by_string = {
        text: category
        for text in _list_candidates(reader, lowers_only_ascii)
        if (category := reader.read_value(text)) is not None
    }
    markers = sorted(UNIVERSAL_MARKERS.union(feature.reading.missing))
    markers = [text for text in markers if reader.read_value(text) is None]
    ignores_case = not feature.cased and _keeps_categories_apart(categories_by_string, _fold_case)
    keys = set(map(_fold_case, categories_by_string)) if ignores_case else set()
    is_boolean = feature.kind == "boolean" or "1" in reader.boolean_aliases
    are_integers = all(str(category).isdecimal() for category in reader.categories)
    return Spellings(
        may_be_numeric=bool(reader.categories) and (are_integers or is_boolean),
        ignores_padding=_keeps_categories_apart(categories_by_string, normalize_cell),
        ignores_case=ignores_case,
        strings_by_category=dict(groupby(categories_by_string.get, categories_by_string)),
        markers=markers,
        shadowed_markers=[text for text in markers if _fold_case(text) in keys],
    )


def _list_candidates(reader: FeatureReader, lowers_only_ascii: bool) -> list[str]:
    if reader.feature.kind == "boolean":
        return list(BOOLEANS_BY_STRING)
    categories = list(map(str, reader.categories))
    strings = [*categories, *map(normalize_cell, categories), *reader.feature.reading.variants]
    strings += reader.boolean_aliases
    if lowers_only_ascii:
        non_ascii_strings = [text for text in strings if not text.isascii()]
        strings += [*map(str.lower, non_ascii_strings), *map(str.upper, non_ascii_strings)]
    return strings


def _fold_case(text: str) -> str:
    return normalize_cell(text).casefold()


def _keeps_categories_apart(
    categories_by_string: Mapping[str, Scalar], get_key: Callable[[str], str]
) -> bool:
    pairs = {(get_key(text), category) for text, category in categories_by_string.items()}
    return len(pairs) == len(dict(pairs))
