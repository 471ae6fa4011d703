"""Reading sample weights, and dropping the rows that have no weight or no target."""

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.table.column_arguments import ColumnReference
from treecraft.table.columns import Array, Column
from treecraft.table.kinds import Feature
from treecraft.table.targets import convert_to_float_column

_WEIGHT_LIMIT = 1e100  # Sums of squared weights must stay finite.


def read_weights(reference: ColumnReference, missing_target_mask: Array) -> Array:
    """Return validated float64 weights. A weight can be missing only where the target is."""
    source, name = reference
    weights = convert_to_float_column(source.read_column_as(Feature(name, "number"), ())).values
    valid_mask = (weights >= 0) & (weights < _WEIGHT_LIMIT)
    valid_mask |= missing_target_mask & np.isnan(weights)
    if not valid_mask.all():
        row = int(valid_mask.argmin())
        invalid_weight = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise TreecraftError(
            f"The weight of {source.format_row_location(row)} in {name!r} is {invalid_weight}. "
            f"Weights must be at least 0 and below {_WEIGHT_LIMIT:g}; 0 excludes the row."
        )
    return weights


def drop_unused_rows(
    target: Column, missing_target_mask: Array, weights: Array | None
) -> tuple[Array | None, Column, Array | None]:
    """Drop the rows with a missing target or a weight of 0.

    Return the indices (None for all), targets and normalized weights of the remaining rows.
    """
    unused_mask = missing_target_mask if weights is None else missing_target_mask | (weights == 0)
    unused_count = np.count_nonzero(unused_mask)
    if unused_count == len(unused_mask):
        weight_condition = "" if missing_target_mask.all() else " and a weight above 0"
        raise TreecraftError(
            f"No row has a value for the target {target.feature.name!r}{weight_condition}. "
            "At least one such row is required."
        )
    if not unused_count:
        return None, target, _normalize_weights(weights)
    kept_rows = np.flatnonzero(~unused_mask)
    kept_weights = None if weights is None else weights[kept_rows]
    return kept_rows, target.take(kept_rows), _normalize_weights(kept_weights)


def _normalize_weights(weights: Array | None) -> Array | None:
    """Return `weights`, scaled to a mean of 1 if their mean is lower; None if all become 1."""
    if weights is None or weights.min() == weights.max() <= 1:
        return None
    mean = weights.mean()
    return weights / mean if mean < 1 else np.ascontiguousarray(weights)
