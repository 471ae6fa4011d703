"""Evaluating a criterion in uncompiled Python, to validate it and to report its errors."""

from collections.abc import Callable
from contextlib import suppress
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Criterion
from treecraft.hooks.sample_splits import (
    FloatArray,
    compute_total_weight,
    generate_random_splits,
    generate_shifted_splits,
)

_RELATIVE_TOLERANCE = 1e-9
_CONCAVITY_SAMPLE_COUNT = 32
_SHIFT_TOLERANCE = 1e-6  # relative to the largest decrease
_MAX_PRINTED_ELEMENTS = 60


def call_criterion_function(
    criterion: Criterion, function: Callable[..., Any], *arguments: Any
) -> float:
    """Return `function(*arguments)`, or raise a TreecraftError that names `criterion`.

    Arrays are copied, because `function` may overwrite them.

    >>> error_rate = Criterion(impurity=lambda proportions: 1 - proportions.max())
    >>> call_criterion_function(error_rate, error_rate.impurity, np.array([0.75, 0.25]))
    0.25
    """
    copies = [value.copy() if isinstance(value, np.ndarray) else value for value in arguments]
    try:
        with np.errstate(all="ignore"):
            result = function(*copies)
    except Exception as error:
        problem = f"raised {error!r} for {_format_arguments(arguments)}."
        raise build_criterion_error(criterion, problem) from error
    if isinstance(result, np.generic | np.ndarray) and result.ndim == 0:
        result = result.item()
    if isinstance(result, Real) and isfinite(result):
        return float(result)
    may_be_caused_by_zeros = isinstance(result, float) and not np.all(arguments[0])
    hint = ", even for zeros" if may_be_caused_by_zeros else ""
    raise build_criterion_error(
        criterion,
        f"returned {result!r} for {_format_arguments(arguments)}. "
        f"It must return a finite number{hint}.",
    )


def build_criterion_error(criterion: Criterion, problem: str) -> TreecraftError:
    """Return an error whose message is the name of `criterion` followed by `problem`."""
    return TreecraftError(f"The criterion {criterion.name!r} {problem}")


def _format_arguments(arguments: tuple[Any, ...]) -> str:
    if len(arguments) > 1:
        return f"the weight, sum and sum of squares {format_array(arguments)}"
    description = "the class shares" if np.ndim(arguments[0]) == 1 else "the table"
    return f"{description} {format_array(arguments[0])}"


def format_array(values: Any) -> str:
    """Return an array on one line, for an error message."""
    formatter: Any = {"all": lambda value: f"{value:.12g}"}
    text = np.array2string(
        np.asarray(values), separator=", ", formatter=formatter, threshold=_MAX_PRINTED_ELEMENTS
    )
    return " ".join(text.split())


def compute_impurity(criterion: Criterion, statistics: FloatArray) -> float:
    """Return the impurity of a node with the given class weights or regression sums."""
    assert criterion.impurity is not None
    if criterion.task == "regression":
        return call_criterion_function(criterion, criterion.impurity, *statistics.tolist())
    return call_criterion_function(criterion, criterion.impurity, statistics / statistics.sum())


def compute_impurity_decrease(criterion: Criterion, branch_statistics: FloatArray) -> float:
    """Return the decrease in weighted impurity of a split, or 0 if it is within rounding error.

    >>> error_rate = Criterion(impurity=lambda proportions: 1 - proportions.max())
    >>> compute_impurity_decrease(error_rate, np.array([[3.0, 0.0], [0.0, 1.0]]))
    0.25
    """
    node_statistics = branch_statistics.sum(axis=0)
    node_weight = compute_total_weight(criterion.task, node_statistics)
    node_impurity = compute_impurity(criterion, node_statistics)
    weighted_impurities = [
        branch_weight / node_weight * compute_impurity(criterion, statistics)
        for statistics in branch_statistics
        if (branch_weight := compute_total_weight(criterion.task, statistics)) > 0
    ]
    decrease = node_impurity - sum(weighted_impurities)
    magnitude = abs(node_impurity) + sum(map(abs, weighted_impurities))
    return decrease if abs(decrease) > _RELATIVE_TOLERANCE * magnitude else 0.0


def compute_split_score(criterion: Criterion, branch_statistics: FloatArray) -> float:
    """Return `criterion.score` for a split or, if that is None, the impurity decrease."""
    if criterion.score is None:
        return compute_impurity_decrease(criterion, branch_statistics)
    return call_criterion_function(criterion, criterion.score, branch_statistics)


def validate_concavity(criterion: Criterion, class_count: int) -> None:
    """Raise TreecraftError if one of a few random splits contradicts `concave=True`.

    >>> error_rate = Criterion(impurity=lambda proportions: 1 - proportions.max(), concave=True)
    >>> validate_concavity(error_rate, class_count=3)
    """
    if criterion.concave and (class_count > 1 or criterion.task == "regression"):
        splits = generate_random_splits(criterion.task, class_count, _CONCAVITY_SAMPLE_COUNT)
        for branch_statistics in splits:
            validate_split_concavity(criterion, branch_statistics)


def validate_split_concavity(criterion: Criterion, branch_statistics: FloatArray) -> None:
    """Raise TreecraftError if the split increases the impurity, which concavity rules out."""
    if (decrease := compute_impurity_decrease(criterion, branch_statistics)) < 0:
        description = "sums" if criterion.task == "regression" else "class weights"
        branches = " and ".join(map(format_array, branch_statistics))
        raise build_criterion_error(
            criterion,
            f"is not concave: splitting into the {description} {branches} "
            f"raises its impurity by {-decrease:.3g}. Leave out concave=True to try every cut.",
        )


def validate_shift_invariance(criterion: Criterion) -> None:
    """Raise TreecraftError if adding a constant to a regression target changes a split's gain.

    The search centers the target in each node, so such a criterion would not see the true values.
    """
    decreases = []
    for splits in generate_shifted_splits():
        with suppress(TreecraftError):  # The search reports an error if the data causes it.
            decreases.append([compute_impurity_decrease(criterion, split) for split in splits])
    if decreases and np.ptp(decreases, axis=0).max() > _SHIFT_TOLERANCE * np.abs(decreases).max():
        raise build_criterion_error(
            criterion,
            "depends on the location of the target: adding a constant to every value changes its "
            "gains. A regression Criterion gets the sums of a target that is centered in each "
            "node, and never its true values. Write it as an Objective, which gets the target "
            "unchanged.",
        )
