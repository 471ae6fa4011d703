"""Class weights and frequency weights in `fit`."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.learn.constraints import cast_class_label
from treecraft.learn.row_ranks import get_comparable_targets
from treecraft.table.columns import Dataset
from treecraft.table.dataset import get_sample_weights

_MAX_EXPANDED_ROWS = 100_000
_MAX_CONTINGENCY_TABLE_VALUES = 20  # distinct values in each column


def compute_class_weights(
    class_weight: str | Mapping[Any, float] | None, dataset: Dataset
) -> tuple[float, ...]:
    """Return the weight of each class for `fit`'s `class_weight`; empty if that is None."""
    if class_weight is None:
        return ()
    classes = dataset.target.categories
    if not classes:
        raise TreecraftError("class_weight is for classification, but the task is regression.")
    if isinstance(class_weight, Mapping):
        weights = dict(_parse_class_weight(*item, dataset) for item in class_weight.items())
        return tuple(weights.get(label, 1.0) for label in classes)
    if not isinstance(class_weight, str) or class_weight != "balanced":
        raise TreecraftError(
            f"class_weight is {class_weight!r}. "
            "Give 'balanced', or a weight for some of the classes."
        )
    counts = np.bincount(dataset.target.values, get_sample_weights(dataset), len(classes))
    return tuple(float(counts.mean() / count) if count else 1.0 for count in counts)


def _parse_class_weight(label: Any, weight: Any, dataset: Dataset) -> tuple[Any, float]:
    classes = dataset.target.categories
    if (cast_label := cast_class_label(label, dataset.target)) not in classes:
        suggestion = format_suggestion(label, map(str, classes))
        raise TreecraftError(f"class_weight names {label!r}, which is not a class. {suggestion}")
    if not (isinstance(weight, Real) and 0 < float(weight) < 1e100):
        raise TreecraftError(
            f"class_weight[{label!r}] is {weight!r}. Give a weight above 0 and below 1e100."
        )
    return cast_label, float(weight)


def weight_rows_by_class(dataset: Dataset, class_weights: tuple[float, ...]) -> Dataset:
    """Multiply each row's weight by that of its class, and rescale to the original total."""
    if not class_weights:
        return dataset
    original = get_sample_weights(dataset)
    weighted = original * np.array(class_weights)[dataset.target.values]
    return evolve(dataset, weights=weighted * (original.sum() / weighted.sum()))


def expand_frequency_weights(dataset: Dataset) -> Dataset:
    """Expand a contingency table into the rows that it counts; return other datasets unchanged.

    Holding out one row of such a table would hide that combination of values from training, and
    so overestimate the loss on new rows.
    """
    weights = dataset.weights
    if weights is None or not np.ptp(weights) or (weights % 1).any():
        return dataset
    if not _is_contingency_table(dataset):
        return dataset
    copy_counts = np.ceil(weights * min(1, _MAX_EXPANDED_ROWS / weights.sum())).astype(int)
    rows = np.arange(len(copy_counts)).repeat(copy_counts)
    return evolve(dataset.take(rows), weights=(weights / copy_counts)[rows])


def _is_contingency_table(dataset: Dataset) -> bool:
    """Whether the rows are distinct, and cover at least half of the combinations of values."""
    row_count = dataset.table.row_count
    combination_codes, combination_count = np.zeros(row_count, np.int64), 1
    for column in dataset.table.columns:
        values, codes = np.unique(column.values, return_inverse=True)
        combination_codes = combination_codes * len(values) + codes
        combination_count *= len(values)
        if len(values) > _MAX_CONTINGENCY_TABLE_VALUES or combination_count > 2 * row_count:
            return False
    return (
        len(np.unique([combination_codes, get_comparable_targets(dataset)], axis=1).T) == row_count
    )
