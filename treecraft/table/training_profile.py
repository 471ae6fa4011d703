"""Facts about a training column that its model saves, in order to interpret and check new data."""

from itertools import compress
from math import ceil
from typing import Any
from zlib import crc32

import numpy as np
from attrs import evolve

from treecraft.parsing.categories import normalize_category, normalize_cell
from treecraft.parsing.missing_markers import UNIVERSAL_MARKERS
from treecraft.table.column_roles import count_categories
from treecraft.table.columns import Column
from treecraft.table.kinds import Feature, Scalar

MAX_HASHED_CATEGORIES = 256
_HASH_DIGIT_COUNT = 4  # An unseen category collides with one of 256 with probability 0.004.


def record_training_profile(column: Column) -> Column:
    """Return `column` with the fields of its `Reading` that summarize its values."""
    feature, fields = column.feature, dict[str, Any]()
    if feature.kind == "text":
        strings: Any = column.categories
        markers = UNIVERSAL_MARKERS.intersection(map(str.strip, strings))
        fields["literal_markers"] = tuple(sorted(markers))
    if feature.kind != "boolean" and column.categories:
        counts = count_categories(column)
        # This is the Good-Turing estimate, smoothed and rounded up so that it is never 0.
        unseen_fraction = (np.count_nonzero(counts == 1) + 1) / (counts.sum() + 1)
        fields["unseen_fraction"] = ceil(1000 * unseen_fraction) / 1000
        if len(counts) <= MAX_HASHED_CATEGORIES:
            categories = compress(column.categories, counts)
            hashes = {hash_category(feature, category) for category in categories}
            fields["category_hashes"] = " ".join(sorted(hashes))
    if feature.reading.unit == "%":
        magnitudes = abs(column.values[~column.get_missing_mask()])
        fields["max_magnitude"] = float(magnitudes[np.isfinite(magnitudes)].max(initial=0))
    return column.with_reading(evolve(feature.reading, **fields)) if fields else column


def hash_category(feature: Feature, category: Scalar) -> str:
    """Return the hash of `category` and its variants. Saved models hold it, so it cannot change.

    >>> feature = Feature("x", "text", True)
    >>> hash_category(feature, "Yes"), hash_category(feature, "YES")
    ('35a9', '35a9')
    """
    # A float32 has six reliable digits.
    key = f"{category:.6g}" if isinstance(category, float) and category % 1 else str(category)
    key = normalize_cell(key) if feature.cased else normalize_category(normalize_cell(key))
    return f"{crc32(key.encode(errors='backslashreplace')):08x}"[-_HASH_DIGIT_COUNT:]
