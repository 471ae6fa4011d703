"""Checks of a model's `costs` and `monotonic`, which also check the options of those names."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.model.splits import Gap, Split, Threshold
from treecraft.model.validation import find_duplicates
from treecraft.table.kinds import Feature, described

# The ratio of two costs must be finite.
MIN_POSITIVE_COST, MAX_COST = 1e-100, 1e100


def validate_constraints(
    record: Any, features: Mapping[str, Feature], splits: Iterable[Split | None]
) -> None:
    """Raise TreecraftError unless `costs` and `monotonic` fit a `Model` or a `NodeTable`."""
    output_count = record.objective.output_count if record.objective else 1
    validate_costs(record.costs, record.classes)
    validate_monotonic(record.monotonic, features, len(record.classes), output_count)
    _validate_constrained_splits(record.monotonic, splits)


def validate_costs(costs: Any, classes: Sequence[Any]) -> None:
    """Raise TreecraftError unless `costs` has valid (true class, predicted class, cost) items."""
    _validate_item_lengths("costs", costs, "true class", "predicted class", "cost")
    if costs and not classes:
        raise TreecraftError("costs is for classification, but the task is regression.")
    class_set = set(classes) if costs else set()
    for *labels, cost in costs:
        for label in labels:
            if label not in class_set:
                suggestion = format_suggestion(label, map(str, classes))
                raise TreecraftError(f"costs names {label!r}, which is not a class. {suggestion}")
        if not (isinstance(cost, Real) and _is_cost_in_range(cost)):
            raise TreecraftError(
                f"costs[{tuple(labels)!r}] is {cost!r}. "
                f"Give 0, or a number from {MIN_POSITIVE_COST:g} to {MAX_COST:g}."
            )
    if duplicates := find_duplicates([item[:2] for item in costs]):
        raise TreecraftError(f"costs names {duplicates[0]!r} twice. Give it one cost.")


def _is_cost_in_range(cost: Any) -> bool:
    cost = cost.item() if hasattr(cost, "dtype") else cost  # The limits do not fit in float32.
    return bool(cost == 0 or MIN_POSITIVE_COST <= cost <= MAX_COST)


def validate_monotonic(
    monotonic: Any, features: Mapping[str, Feature], class_count: int, output_count: int
) -> None:
    """Raise TreecraftError unless `monotonic` has valid (column, 1 or -1) items."""
    _validate_item_lengths("monotonic", monotonic, "column", "direction")
    if monotonic:
        validate_monotonic_target(class_count, output_count)
    for column, direction in monotonic:
        feature = require_constrained_feature(column, features)
        if isinstance(direction, bool) or not (
            isinstance(direction, Real) and direction in (1, -1)
        ):
            raise TreecraftError(
                f"monotonic[{column!r}] is {direction!r}. Give 1 (increasing) or -1 (decreasing)."
            )
        if feature.categorical and not (feature.ordered or feature.kind == "boolean"):
            raise TreecraftError(
                f"monotonic names {column!r}, which holds {described(feature)} without an order. "
                "Give it as numbers or ordered categories, or remove its constraint."
            )
    if duplicates := find_duplicates([column for column, _ in monotonic]):
        raise TreecraftError(f"monotonic names {duplicates[0]!r} twice. Give it one direction.")


def validate_monotonic_target(class_count: int, output_count: int) -> None:
    """Raise TreecraftError unless one number determines each prediction."""
    if class_count not in (0, 2) or output_count > 1:
        actual = f"{class_count} classes" if class_count else f"{output_count} outputs"
        raise TreecraftError(
            f"monotonic needs two classes, or regression with one output, but there are {actual}."
        )


def require_constrained_feature(column: str, features: Mapping[str, Feature]) -> Feature:
    """Return the feature that `monotonic` names as `column`, or raise TreecraftError."""
    if column not in features:
        suggestion = format_suggestion(column, features)
        raise TreecraftError(f"monotonic names {column!r}, which is not a feature. {suggestion}")
    return features[column]


def _validate_constrained_splits(
    monotonic: Sequence[tuple[str, int]], splits: Iterable[Split | None]
) -> None:
    """Raise TreecraftError unless each split on a constrained column is binary."""
    directions = dict(monotonic)
    for split in splits if directions else ():
        if not split or split.column not in directions or isinstance(split, Threshold | Gap):
            continue
        if len(split.groups) != 2 or not all(split.groups):
            raise TreecraftError(
                f"The model's tree holds {split!r}, but {split.column!r} has a monotonic "
                "constraint, so its splits need two branches, each with a category."
            )


def _validate_item_lengths(parameter: str, items: Any, *field_names: str) -> None:
    is_valid = isinstance(items, tuple) and all(
        isinstance(item, tuple) and len(item) == len(field_names) for item in items
    )
    if not is_valid:
        raise TreecraftError(
            f"The model's {parameter} is {items!r}. "
            f"It must be a tuple of ({', '.join(field_names)}) tuples."
        )
