"""Uplift trees: an objective that finds where a randomized treatment has different effects."""

from collections.abc import Callable
from itertools import permutations
from math import nan

import numpy as np

from treecraft import Objective, hookimpl

_BINARY_LABELS = {("0", "1"), ("false", "true"), ("f", "t"), ("no", "yes"), ("n", "y")}
_CONTROL_LABELS = {"control", "holdout", "placebo", "untreated"}  # Any other label is treated.


def _decode_binary(values: np.ndarray, requirement: str) -> np.ndarray:
    labels = {value: str(value).strip().lower().removesuffix(".0") for value in set(values.flat)}
    distinct_labels = set(labels.values())
    if len(distinct_labels) == 1:  # Held-out rows can have one label, which then affects no loss.
        return np.zeros(len(values), bool)
    for negative, positive in permutations(distinct_labels) if len(distinct_labels) == 2 else ():
        is_control_pair = distinct_labels & _CONTROL_LABELS == {negative}
        if is_control_pair or (negative, positive) in _BINARY_LABELS:
            return np.isin(values, [value for value in labels if labels[value] == positive])
    raise ValueError(f"{requirement}, but its values include {sorted(distinct_labels)[:5]}")


def compute_statistics(
    outcomes: np.ndarray, arms: np.ndarray, *, weights: np.ndarray
) -> np.ndarray:
    """Return an indicator and an outcome for each arm, and the effect over all rows."""
    is_treated = _decode_binary(arms, "the treatment must have two arms: 0/1, no/yes or control/*")
    if outcomes.ndim != 1:
        raise ValueError(f"the outcome has {outcomes.shape[1]} columns, but it must have one")
    if outcomes.dtype == object:
        outcomes = 1.0 * _decode_binary(outcomes, "the outcome must be numeric, or no/yes")
    outcomes = outcomes - np.median(outcomes)  # A large offset would cause cancellation.
    indicators = np.array([is_treated, ~is_treated])
    treated_mean, control_mean = (
        indicators @ (weights * outcomes) / (indicators @ weights).clip(1e-300)
    )
    overall_effects = np.full(len(arms), treated_mean - control_mean)
    return np.vstack([indicators, indicators * outcomes, overall_effects]).T


def compute_effect(sums: np.ndarray) -> float:
    """Return the treated mean minus the control mean, or NaN if an arm has no rows."""
    return sums[2] / sums[0] - sums[3] / sums[1] if sums[0] > 0 and sums[1] > 0 else nan


def compute_loss(sums: np.ndarray, effect: float) -> float:
    """Return the squared error of `effect`, with a free intercept, minus the overall effect's.

    Relative to an effect of 0 instead, a chance imbalance of the arms would reward splits on
    columns that only shift the outcome.
    """
    inverse_weight = 1 / (sums[0] + sums[1])
    overall_effect, contrast = sums[4] * inverse_weight, sums[1] * sums[2] - sums[0] * sums[3]
    slope = (sums[0] * sums[1] * (effect + overall_effect) - 2 * contrast) * inverse_weight
    return (effect - overall_effect) * slope


def uplift(treatment: str) -> Objective:
    """The effect of the treatment in a randomized experiment with two arms."""
    functions = compute_statistics, compute_effect, compute_loss
    return Objective(*functions, [treatment], output_names=["effect"], name=f"uplift={treatment}")


@hookimpl
def treecraft_criteria() -> dict[str, Callable[..., Objective]]:
    return {"uplift": uplift}
