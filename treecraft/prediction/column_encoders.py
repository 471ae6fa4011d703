"""Columns as the floats that the routing kernel compares."""

from collections.abc import Callable, Collection, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from attrs import frozen
from toolz import groupby

from treecraft.model.node_table import NodeTable
from treecraft.model.splits import Split, Threshold
from treecraft.parsing.numbers import FLOAT64_EXACT_INTEGER_LIMIT
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import NUMERIC_KINDS, Feature, Scalar, encode_as_integer


@frozen(eq=False)
class ColumnEncoder:
    """Converts one feature's values to floats.

    A category becomes its entry in `category_codes`. If a threshold is too large for a float64 to
    compare exactly, thresholds and values alike become ranks among the thresholds.
    """

    category_codes: dict[Scalar, int]
    threshold_ranks: dict[Any, int]  # in increasing order; empty unless values become ranks
    thresholds: Collection[Any] = ()  # numeric, as from `get_numeric_threshold`
    max_abs_threshold: float = 0.0

    def create_batch_reader(self, column: Column) -> Callable[[slice], Array]:
        """Return a function that gives the encoded values of a slice of the rows of `column`.

        A missing value becomes NaN, and an unseen category -1.
        """
        if not column.feature.categorical:
            return self._encode_numbers(column).__getitem__
        codes = [self.category_codes.get(category, -1) for category in column.categories]
        lookup = np.array([*codes, np.nan])
        return lambda row_slice: lookup.take(column.values[row_slice])

    def _encode_numbers(self, column: Column) -> Array:
        values = column.values
        if self.threshold_ranks:
            values = _count_exceeded_thresholds(self.threshold_ranks, values)
        elif column.missing_mask is None:
            return values
        return np.where(column.get_missing_mask(), np.nan, values)


def build_column_encoders(table: NodeTable) -> dict[str, ColumnEncoder]:
    """Return the encoder of each feature that a split uses, in the order of the features."""
    splits_by_column = groupby(attrgetter("column"), filter(None, table.splits))
    return {
        name: _build_column_encoder(feature, splits_by_column[name])
        for name, feature in table.features_by_name.items()
        if name in splits_by_column
    }


def _build_column_encoder(feature: Feature, splits: Sequence[Split]) -> ColumnEncoder:
    """Return the encoder for a feature, given all the splits on it."""
    if feature.categorical:
        groups = [group for split in splits for group in getattr(split, "groups", ())]
        categories = dict.fromkeys([category for group in groups for category in group])
        return ColumnEncoder({category: code for code, category in enumerate(categories)}, {})
    thresholds = [
        get_numeric_threshold(split, feature) for split in splits if isinstance(split, Threshold)
    ]
    max_abs_threshold = max(map(abs, thresholds), default=0)
    ranked = sorted(set(thresholds)) if max_abs_threshold >= FLOAT64_EXACT_INTEGER_LIMIT else []
    ranks = {threshold: rank for rank, threshold in enumerate(ranked)}
    return ColumnEncoder({}, ranks, thresholds, max_abs_threshold)


def get_numeric_threshold(split: Threshold, feature: Feature) -> Any:
    """Return the threshold of `split`; a date, time or duration is in its integer encoding."""
    if feature.kind in NUMERIC_KINDS:
        return split.threshold
    return encode_as_integer(feature.kind, split.threshold)


def _count_exceeded_thresholds(thresholds: Collection[Any], values: Array) -> Array:
    """Return how many of the sorted `thresholds` each value exceeds, compared exactly."""
    if values.dtype.kind == "f":
        return np.searchsorted(list(map(_round_down_to_float, thresholds)), values)
    underflow_count = sum(threshold < -(2**63) for threshold in thresholds)
    in_range = [threshold // 1 for threshold in thresholds if -(2**63) <= threshold < 2**63]
    return underflow_count + np.searchsorted(np.array(in_range, np.int64), values)


def _round_down_to_float(number: float) -> float:
    nearest = float(number)
    return float(np.nextafter(nearest, -np.inf)) if nearest > number else nearest
