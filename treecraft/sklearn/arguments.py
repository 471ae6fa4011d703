"""Converting scikit-learn's forms of targets, weights and parameters to those of the learner."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, get_tags
from sklearn.utils.validation import column_or_1d

from treecraft.errors import TreecraftError, TreecraftWarning
from treecraft.model.validation import find_duplicates
from treecraft.runtime.stack_level import find_caller_stack_level
from treecraft.table.column_arguments import list_column_names
from treecraft.table.columns import Array


def validate_target(estimator: Any, y: Any) -> tuple[Any, Array]:
    """Return `y` for the learner, which takes names from a series or frame, and as an array."""
    if y is None:
        # scikit-learn's estimator checks match this wording.
        raise TreecraftError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    target_array = np.asarray(y)
    has_several_outputs = target_array.ndim == 2 and target_array.shape[1] > 1
    if has_several_outputs and get_tags(estimator).target_tags.multi_output:
        has_names = hasattr(y, "columns")
    else:
        target_array, has_names = column_or_1d(y, warn=True), hasattr(y, "name")
    assert_all_finite(target_array, input_name="y")
    return y if has_names else target_array, target_array


def validate_sample_weight(sample_weight: Any) -> Array | None:
    """Return `sample_weight` as an array, or None if it is None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, np.float64)
    if not weights.any():
        raise TreecraftError("Every sample_weight is zero. At least one must be positive.")
    return weights


def resolve_columns(parameter_name: str, value: Any, column_names: Sequence[str]) -> list[Any]:
    """Return the column names for a parameter whose `value` holds names, indices or a mask."""
    selectors = list_column_names(value)
    if not any(isinstance(selector, bool | np.bool_) for selector in selectors):
        return _replace_indices(selectors, column_names)
    _validate_item_count(parameter_name, "booleans", selectors, column_names)
    return list(compress(column_names, selectors))


def resolve_directions(monotonic: Any, column_names: Sequence[str]) -> Any:
    """Return `monotonic` by column name. The learner reports an invalid name, direction or type.

    >>> resolve_directions([0, -1], ["age", "income"]), resolve_directions({0: 1}, ["age"])
    ({'income': -1}, {'age': 1})
    """
    if hasattr(monotonic, "keys"):  # A pandas series is not a Mapping.
        names = _replace_indices(list(monotonic.keys()), column_names)
        if duplicates := find_duplicates(names):
            raise TreecraftError(f"monotonic names {duplicates[0]!r} twice. Give it one direction.")
        directions = list(dict(monotonic).values())
    elif np.ndim(monotonic) == 1:
        names, directions = list(column_names), np.asarray(monotonic).tolist()
        _validate_item_count("monotonic", "directions", directions, column_names)
    else:
        return monotonic
    # A column without a constraint need not be a feature. False is invalid, although it equals 0.
    return {
        name: direction
        for name, direction in zip(names, directions, strict=True)
        if direction != 0 or direction is False
    }


def resolve_class_weights(
    class_weight: Mapping[Any, float], labels: Array, weights: Array | None
) -> tuple[dict[Any, float], Array | None]:
    """Return the weights of the classes that have rows to learn from, and the sample weights.

    The rows of a class of weight 0 get a sample weight of 0.
    """
    classes = set(labels.tolist())
    _warn_about_absent_classes("class_weight", set(class_weight), classes)
    if ignored := [label for label in classes if class_weight.get(label) == 0]:
        is_used = ~np.isin(labels, ignored)
        weights = is_used * (1.0 if weights is None else weights)
    used_classes = _find_used_classes(labels, weights)
    return {label: class_weight[label] for label in used_classes & class_weight.keys()}, weights


def select_applicable_costs(costs: Any, labels: Array, weights: Array | None) -> Any:
    """Return the `costs` of the classes that have rows to learn from.

    The learner reports `costs` that is not a mapping with pairs as its keys.
    """
    if not isinstance(costs, Mapping) or not all(
        isinstance(key, tuple) and len(key) == 2 for key in costs
    ):
        return costs
    _warn_about_absent_classes("costs", set(chain.from_iterable(costs)), set(labels.tolist()))
    used_classes = _find_used_classes(labels, weights)
    return {pair: cost for pair, cost in costs.items() if used_classes.issuperset(pair)}


def _replace_indices(selectors: list[Any], column_names: Sequence[str]) -> list[Any]:
    names_by_index = dict(enumerate(column_names))
    return [names_by_index.get(selector, selector) for selector in selectors]


def _validate_item_count(
    parameter_name: str, item_noun: str, items: list[Any], column_names: Sequence[str]
) -> None:
    if len(items) != len(column_names):
        raise TreecraftError(
            f"{parameter_name} needs {len(column_names)} {item_noun}, one for each column, "
            f"not {len(items)}."
        )


def _warn_about_absent_classes(parameter_name: str, listed: set[Any], classes: set[Any]) -> None:
    """Warn of a likely misspelling. A fold can lack a class, so that alone is not one."""
    if (absent := listed - classes) and classes - listed:
        message = f"{parameter_name} names {min(map(repr, absent))}, which is not a class of y."
        warnings.warn(message, TreecraftWarning, stacklevel=find_caller_stack_level())


def _find_used_classes(labels: Array, weights: Array | None) -> set[Any]:
    if weights is not None and len(weights) == len(labels):
        labels = labels[weights > 0]
    return set(labels.tolist())
