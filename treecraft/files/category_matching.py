"""Merging of a training file's categories that differ only in case, spacing or a final period."""

import re
from collections.abc import Mapping, Sequence

from toolz import groupby

from treecraft.parsing.categories import normalize_category

_GENOTYPE_PATTERN = re.compile(r"(?:([a-z])\1+)+")  # AA, Aa and aa; AaBb
_MAX_SHORT_CODE_LENGTH = 2
# Short strings whose case carries no meaning.
_SHORT_WORDS = frozenset({"y", "n", "m", "f", "t", "no", "ok", "si", "sí", "ja", "on", "up"})
_MIN_VARIANT_COUNT_RATIO = 0.2  # A rarer variant of a short code is a typing error.


def merge_category_variants(counts: Mapping[str, int]) -> tuple[dict[str, str], bool]:
    """Return the most frequent variant of each string that has any, and whether case matters.

    `counts` gives the number of rows for each string. If case matters, nothing is merged.

    >>> merge_category_variants({"Yes": 5, "YES": 1, "No": 4})
    ({'Yes': 'Yes', 'YES': 'Yes'}, False)
    >>> merge_category_variants({"AA": 5, "Aa": 1, "aa": 4})
    ({}, True)
    """
    variants_by_key = {
        key: sorted(variants, key=lambda text: (-counts[text], not text.istitle(), text))
        for key, variants in groupby(normalize_category, counts).items()
        if len(variants) > 1
    }
    if any(_are_distinct_codes(key, variants, counts) for key, variants in variants_by_key.items()):
        return {}, True
    return {text: variants[0] for variants in variants_by_key.values() for text in variants}, False


def list_irregular_variants(replacements: Mapping[str, str]) -> tuple[str, ...]:
    """Return the strings that differ from their replacement by more than the case of ASCII letters.

    >>> list_irregular_variants({"Yes": "Yes", "YES": "Yes", "yes.": "Yes"})
    ('yes.',)
    """
    return tuple(
        sorted(
            text
            for text, category in replacements.items()
            if _encode_in_lower_case(text) != _encode_in_lower_case(category)
        )
    )


def _encode_in_lower_case(text: str) -> bytes:
    return text.encode(errors="surrogatepass").lower()  # This converts only ASCII letters.


def _are_distinct_codes(key: str, variants: Sequence[str], counts: Mapping[str, int]) -> bool:
    """Return whether the `variants` of `key`, most frequent first, differ in case on purpose."""
    if len({text.lower() for text in variants}) == len(variants):
        return False
    if _GENOTYPE_PATTERN.fullmatch(key) or sum(map(_has_mixed_case, variants)) > 1:
        return True
    first_count, second_count = counts[variants[0]], counts[variants[1]]
    are_both_common = second_count == first_count or (
        second_count > 1 and second_count / first_count >= _MIN_VARIANT_COUNT_RATIO
    )
    return are_both_common and len(key) <= _MAX_SHORT_CODE_LENGTH and key not in _SHORT_WORDS


def _has_mixed_case(text: str) -> bool:
    return " " not in text and text not in (text.lower(), text.upper(), text.capitalize())
