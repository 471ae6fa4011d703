"""Checks that node values fit a model's features and target. Kernels rely on them for bounds."""

import reprlib
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from numbers import Real
from sys import float_info
from typing import Any

from treecraft.errors import TreecraftError
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.splits import Gap, Grouping, Split, Threshold, get_branch_count
from treecraft.model.values import Decision, Moments, NodeSummary, Tally, VectorSummary
from treecraft.table.kinds import NUMERIC_KINDS, Feature, described, encode_as_integer

_PROBABILITY_SUM_TOLERANCE = 1e-6  # This allows for probabilities that were rounded to 32 bits.


def require_summaries(
    node_values: Sequence[Any], target: Feature, class_count: int, objective: ObjectiveRecord | None
) -> list[NodeSummary]:
    """Return the summary in each node value, or raise TreecraftError if one does not fit."""
    summaries = [value.summary if type(value) is Decision else value for value in node_values]
    if class_count:
        is_invalid = [
            type(summary) is not Tally or len(summary.counts) != class_count
            for summary in summaries
        ]
    elif objective:
        is_invalid = [
            type(summary) is not VectorSummary or len(summary.estimate) != objective.output_count
            for summary in summaries
        ]
    else:
        is_invalid = [type(summary) is not Moments for summary in summaries]
    if any(is_invalid):
        raise TreecraftError(
            f"The model's tree holds {node_values[is_invalid.index(True)]!r}, which is not a "
            f"summary of the target {target.name!r}. "
            "Build an edited tree from the model's own values."
        )
    output_count = objective.output_count if objective else 1
    for summary in summaries:
        estimate = summary.smoothed_estimate
        if type(estimate) is tuple and not estimate:
            continue
        if error := find_smoothed_estimate_error(estimate, class_count, output_count):
            raise TreecraftError(f"The model's tree holds {summary!r}, but {error}.")
    return summaries


def find_smoothed_estimate_error(estimate: Any, class_count: int, output_count: int) -> str | None:
    """Return a clause that says why `estimate` is an invalid `smoothed_estimate`, or None.

    `class_count` is 0 for regression, and only then does `output_count` apply.

    >>> find_smoothed_estimate_error((0.5, 0.25), class_count=2, output_count=1)
    'the probabilities in `smoothed_estimate` should sum to 1, not 0.75'
    """
    length, unit = (class_count, "class") if class_count else (output_count, "output")
    low, high = (0.0, 1.0) if class_count else (-float_info.max, float_info.max)
    if not isinstance(estimate, (tuple, list)):
        return f"`smoothed_estimate` should be a tuple, not {reprlib.repr(estimate)}"
    if len(estimate) != length:
        expected = f"a number in `smoothed_estimate` for each {unit} ({length})"
        return f"there should be {expected}, not {reprlib.repr(estimate)}"
    for value in estimate:
        if not (isinstance(value, (float, int, Real)) and low <= _cast_number(value) <= high):
            expected = "probabilities from 0 to 1" if class_count else "finite numbers"
            return f"`smoothed_estimate` should have only {expected}, not {reprlib.repr(value)}"
    if class_count and abs((total := sum(map(float, estimate))) - 1) > _PROBABILITY_SUM_TOLERANCE:
        return f"the probabilities in `smoothed_estimate` should sum to 1, not {total!r}"
    return None


def _cast_number(value: Any) -> float:
    """Return `value` as a Python number. An `int` is unchanged, because it can overflow a float."""
    return value if isinstance(value, int) else float(value)


def require_split(node_value: Any, child_count: int, features: Mapping[str, Feature]) -> Split:
    """Return the split in an internal node's value, or raise TreecraftError if it is invalid."""
    split = node_value.split if type(node_value) is Decision else None
    if not (split and split.column in features and get_branch_count(split) == child_count):
        raise TreecraftError(
            f"A node with {child_count} children holds {node_value!r}. It needs a Decision that "
            "splits one of the model's columns, with a branch for each child."
        )
    if error := find_split_error(split, features[split.column]):
        raise TreecraftError(f"The model's tree holds {split!r}, but {error}.")
    return split


def find_split_error(split: Split, feature: Feature) -> str | None:
    """Return a clause that says why `split` is invalid for `feature`, or None if it is valid.

    >>> find_split_error(Threshold("sky", 3), Feature("sky", "text", categorical=True))
    "column 'sky' holds categories, so it needs a Multiway or Grouping split"
    """
    if type(split) is Gap:
        return None
    if (type(split) is Threshold) == feature.categorical:
        expected = "Multiway or Grouping" if feature.categorical else "Threshold"
        return f"column {feature.name!r} holds {described(feature)}, so it needs a {expected} split"
    missing_branch = getattr(split, "missing", None)
    if missing_branch is not None and missing_branch not in range(get_branch_count(split)):
        return f"`missing` must be None or the index of a branch, not {missing_branch!r}"
    if type(split) is Threshold:
        return _find_threshold_error(split.threshold, feature)
    groups = getattr(split, "groups", ())
    if type(split) is Grouping and len(groups) != 2:
        return f"a Grouping needs two groups, not {len(groups)}"
    duplicates = find_duplicates([category for group in groups for category in group])
    return f"the category {reprlib.repr(duplicates[0])} occurs twice" if duplicates else None


def find_duplicates(values: Sequence[Hashable]) -> list[Hashable]:
    """Return each value that occurs more than once.

    >>> find_duplicates(["elm", "oak", "elm"])
    ['elm']
    """
    if len(set(values)) == len(values):  # The usual case, and faster than counting.
        return []
    return [value for value, count in Counter(values).items() if count > 1]


def _find_threshold_error(threshold: Any, feature: Feature) -> str | None:
    if not _is_comparable(threshold, feature):
        return (
            f"column {feature.name!r} holds {described(feature)}, "
            f"which cannot be compared with {threshold!r}"
        )
    is_nan = threshold != threshold
    return "a threshold cannot be NaN" if is_nan else None


def _is_comparable(threshold: Any, feature: Feature) -> bool:
    if feature.kind in NUMERIC_KINDS:
        return isinstance(threshold, (float, int, Real))  # Testing only the ABC is slow.
    try:
        encode_as_integer(feature.kind, threshold)
    except TypeError:
        return False
    return True
