"""Converting the options `monotonic` and `costs` to the fields of a `Model`."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.model.constraint_validation import (
    require_constrained_feature,
    validate_costs,
    validate_monotonic,
)
from treecraft.model.cost_matrix import Costs
from treecraft.search.interfaces import GrowthConfig
from treecraft.table.columns import Column, Dataset
from treecraft.table.scalars import cast_scalar

_BOOLEAN_LABELS = {("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")}


def apply_monotonic(
    monotonic: Mapping[Any, int] | None, dataset: Dataset, config: GrowthConfig
) -> tuple[Dataset, GrowthConfig]:
    """Return `dataset` and `config` for a search under `monotonic`.

    A file's booleans are text, so a constrained column of them becomes ordered categories.
    """
    if isinstance(monotonic, Mapping):
        table = dataset.table
        features = {column.feature.name: column.feature for column in table.columns}
        names = {
            _get_column_name(key, features) for key in monotonic if not _is_zero(monotonic[key])
        }
        columns = tuple(
            evolve(column, feature=evolve(column.feature, ordered=True))
            if column.feature.name in names and _has_boolean_labels(column)
            else column
            for column in table.columns
        )
        dataset = evolve(dataset, table=evolve(table, columns=columns))
    return dataset, evolve(config, monotonic=resolve_monotonic(monotonic, dataset))


def _has_boolean_labels(column: Column) -> bool:
    labels = column.categories if column.feature.kind == "text" else ()
    return tuple(str(label).lower() for label in labels) in _BOOLEAN_LABELS


def resolve_monotonic(
    monotonic: Mapping[Any, int] | None, dataset: Dataset
) -> tuple[tuple[str, int], ...]:
    """Return the (column, 1 or -1) items of `monotonic` in feature order, or raise TreecraftError.

    >>> from treecraft.table.dataset import build_dataset
    >>> resolve_monotonic({1: -1, "x0": 0}, build_dataset([[1, 2], [3, 4]], [0.5, 1.5]))
    (('x1', -1),)
    """
    if monotonic is None:
        return ()
    if not isinstance(monotonic, Mapping):
        raise TreecraftError(
            f"monotonic is {monotonic!r}. Give a direction for some of the columns, "
            "as in {'income': -1, 'debt': 1}."
        )
    features = {column.feature.name: column.feature for column in dataset.table.columns}
    named_items = [
        (require_constrained_feature(_get_column_name(key, features), features).name, direction)
        for key, direction in monotonic.items()
    ]
    items = tuple(item for item in named_items if not _is_zero(item[1]))
    class_count = len(dataset.target.categories)
    validate_monotonic(items, features, 2 if class_count == 1 else class_count, output_count=1)
    directions = {} if class_count == 1 else dict(items)  # One class needs no constraint.
    return tuple((name, int(directions[name])) for name in features if name in directions)


def _is_zero(direction: Any) -> bool:
    # False could be meant as "decreasing", so it is an error.
    return direction is not False and isinstance(direction, Real) and direction == 0


def _get_column_name(key: Any, features: Mapping[str, Any]) -> str:
    """Return `key` as a string or, for the index of an unnamed column, that column's name."""
    is_index = isinstance(key, Integral) and str(key) not in features and f"x{key}" in features
    return f"x{key}" if is_index else str(key)


def resolve_costs(costs: Mapping[tuple[Any, Any], float] | None, dataset: Dataset) -> Costs:
    """Return the (true class, predicted class, cost) items of `costs`, or raise TreecraftError.

    >>> from treecraft.table.dataset import build_dataset
    >>> resolve_costs({("true", "false"): 5}, build_dataset({"x": [1, 2]}, [True, False]))
    ((True, False, 5.0),)
    """
    if costs is None:
        return ()
    example = "as in {('bad', 'good'): 5}"
    if not isinstance(costs, Mapping):
        raise TreecraftError(
            f"costs is {costs!r}. Give a cost for some (true, predicted) classes, {example}."
        )
    for key in costs:
        if not (isinstance(key, tuple) and len(key) == 2):
            raise TreecraftError(
                f"costs has the key {key!r}. Give (true, predicted) pairs of classes, {example}."
            )
    classes = dataset.target.categories
    indices = {label: index for index, label in enumerate(classes)}
    items = tuple(
        (*(cast_class_label(label, dataset.target) for label in key), cost)
        for key, cost in costs.items()
    )
    validate_costs(items, classes)
    entries = sorted((indices[true], indices[predicted], cost) for true, predicted, cost in items)
    return tuple((classes[row], classes[column], float(cost)) for row, column, cost in entries)


def cast_class_label(label: Any, target: Column) -> Any:
    """Return `label`, which can be a string, cast to the type of `target` if that is possible."""
    if target.feature.kind == "boolean" and isinstance(label, str):
        return {"true": True, "false": False}.get(label.lower(), label)
    with suppress(TreecraftError):  # The caller reports a label that is not a class.
        if (cast_label := cast_scalar(target.feature, label)) is not None:
            return cast_label
    return label
