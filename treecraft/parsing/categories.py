"""The spellings of a category, and the matching of a string to a model's categories."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping

from treecraft.parsing.missing_markers import UNIVERSAL_MARKERS

PADDING_CHARACTERS = " \t\n\r\v\f\0\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
BOOLEANS_BY_STRING = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def normalize_cell(text: str) -> str:
    """Return `text` without padding, in Unicode normal form C."""
    return unicodedata.normalize("NFC", text.strip(PADDING_CHARACTERS))


def normalize_category(text: str) -> str:
    """Return `text` without differences in case, inner spacing or a final period."""
    key = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def has_category_variants(strings: Collection[str]) -> bool:
    """Return whether two of the distinct `strings` differ only in padding or as variants do.

    >>> has_category_variants(["New York", " NEW  YORK."]), has_category_variants(["1", "1."])
    (True, False)
    """
    joined = f"|{'|'.join(strings)}|"
    is_printable_ascii = joined.isascii() and joined.isprintable()
    has_irregular_spacing = " " in joined and any(part in joined for part in ("  ", " |", "| "))
    if is_printable_ascii and not has_irregular_spacing and ".|" not in joined:
        # Only case can differ, and this avoids a Python call per string.
        return joined != joined.lower() and len(set(map(str.lower, strings))) < len(strings)
    return len({normalize_category(normalize_cell(text)) for text in strings}) < len(strings)


def parse_boolean(text: str) -> bool | None:
    """Return the boolean that `text` denotes, or None if it denotes neither."""
    return BOOLEANS_BY_STRING.get(text.lower())


def find_boolean_aliases(categories: Collection[str]) -> dict[str, str]:
    """Return the category for other spellings of a boolean, if `categories` are booleans.

    A model trained on text has such categories where a frame or a database has booleans.

    >>> find_boolean_aliases(["TRUE", "FALSE"])["1"], find_boolean_aliases(["yes", "no"])
    ('TRUE', {'true': 'yes', 'false': 'no'})
    """
    strings = {parse_boolean(category): category for category in categories}
    if not strings or None in strings:
        return {}
    if all(category.lower() in ("true", "false") for category in categories):
        spellings = list(BOOLEANS_BY_STRING)
    else:  # Elsewhere, "n" or "1" can be a further category.
        spellings = ["true", "false"] if len(strings) == len(categories) else []
    booleans = {text: BOOLEANS_BY_STRING[text] for text in spellings}
    return {text: strings.get(value, str(value)) for text, value in booleans.items()}


def create_category_matcher(
    categories: Collection[str],
    *,
    is_case_sensitive: bool = False,
    user_markers: Iterable[str] = (),
    literal_markers: Iterable[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Callable[[str], str | None]:
    """Return a function from a string to its category, or to None if it marks a missing value.

    An unseen category is returned without padding. `literal_markers` are default markers that are
    not missing, and `aliases` maps further strings, in lower case, to categories.
    """
    exact_matches: dict[str, str | None] = dict.fromkeys(UNIVERSAL_MARKERS - set(literal_markers))
    exact_matches |= {normalize_cell(category): category for category in categories}
    exact_matches |= {category: category for category in categories}
    exact_matches |= dict.fromkeys(user_markers)
    variant_matches = dict(aliases or {})
    if not is_case_sensitive:
        for category in categories:
            variant_matches[normalize_category(normalize_cell(category))] = category

    def match_category(text: str) -> str | None:
        if text in exact_matches or (text := normalize_cell(text)) in exact_matches:
            return exact_matches[text]
        return variant_matches.get(normalize_category(text), text)

    return match_category
