"""Survival trees: exponential deviance on the Nelson-Aalen cumulative hazard, as an objective."""

from collections.abc import Callable
from datetime import timedelta
from math import log, nan

import numpy as np

from treecraft import Objective, hookimpl

_EVENT_LABELS = {"1", "true", "t", "yes", "y", "event", "dead", "died", "deceased"}
_CENSORED_LABELS = {"0", "false", "f", "no", "n", "censored", "alive", "living"}
_MIN_RISK = 1e-9  # This keeps the loss finite for a held-out event in a leaf that had none.


def _decode_events(values: np.ndarray) -> np.ndarray:
    labels = {value: str(value).strip().lower().removesuffix(".0") for value in set(values.flat)}
    if unknown_labels := set(labels.values()) - _EVENT_LABELS - _CENSORED_LABELS:
        raise ValueError(
            f"the event column has the value {min(unknown_labels)}, but must be 1, yes or dead "
            "for an event, and 0, no or alive for a censored row"
        )
    return np.isin(values, [value for value in labels if labels[value] in _EVENT_LABELS])


def compute_statistics(times: np.ndarray, events: np.ndarray, *, weights: np.ndarray) -> np.ndarray:
    """Return each row's observed events, expected events, and own term of the deviance."""
    if times.ndim != 1 or not isinstance(times[0], float | timedelta):
        raise ValueError(f"the target must be one column of times elapsed, but has {times[0]}")
    if (min_time := times.min()) < 0 * min_time:
        raise ValueError(f"the target has the time {min_time}, but must not be negative")
    is_event = _decode_events(events)
    ranks = np.unique(times, return_inverse=True)[1]  # Rows with equal times share a risk set.
    at_risk_weights = np.bincount(ranks, weights)[::-1].cumsum()[::-1]
    hazards = (np.bincount(ranks, is_event * weights) / at_risk_weights).cumsum()[ranks]
    return np.column_stack([is_event, hazards, -np.log(np.where(is_event, hazards, 1.0))])


def compute_risk(sums: np.ndarray) -> float:
    """Return observed over expected events, or NaN if no row was at risk at any event."""
    return sums[0] / sums[1] if sums[1] > 0 else nan


def compute_deviance(sums: np.ndarray, risk: float) -> float:
    """Return the total deviance of predicting the relative risk `risk`."""
    return 2 * (sums[2] - sums[0] * log(max(risk, _MIN_RISK)) + (sums[1] * risk - sums[0]))


def survival(event: str) -> Objective:
    """The relative risk of an event, from right-censored times."""
    functions = compute_statistics, compute_risk, compute_deviance
    return Objective(
        *functions, [event], concave=True, output_names=["relative risk"], name=f"survival={event}"
    )


@hookimpl
def treecraft_criteria() -> dict[str, Callable[..., Objective]]:
    return {"survival": survival}
