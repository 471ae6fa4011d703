"""The built-in objectives. They are plain Python, and are compiled in the same way as a plugin's.

A pickled estimator can refer to the public functions by module and name, so neither can change.
NumPy is imported on first use, so that listing the plugins does not load it.
"""

from __future__ import annotations

from collections.abc import Callable
from math import log, nan
from typing import TYPE_CHECKING

from treecraft.hooks.contributions import Objective
from treecraft.hooks.specs import hookimpl

if TYPE_CHECKING:
    from treecraft.table.columns import Array


def poisson(exposure: str | None = None) -> Objective:
    """Poisson deviance, for counts. A leaf predicts the mean, or the rate per unit of exposure.

    >>> from treecraft import grow, predict
    >>> data = {"age": [20, 60], "years": [0.5, 4.0], "claims": [1, 2]}
    >>> predict(grow(data, "claims", criterion=poisson("years")), {"age": [20, 60]})
    array([2. , 0.5])
    """
    return Objective(
        compute_poisson_statistics,
        compute_rate,
        compute_poisson_deviance,
        side_columns=() if exposure is None else (exposure,),
        concave=True,
        output_names=() if exposure is None else ("rate",),
        name="poisson" if exposure is None else f"poisson={exposure}",
    )


def compute_poisson_statistics(events: Array, exposures: Array | None = None) -> Array:
    """Return each row's events, exposure, and events times the logarithm of its own rate."""
    import numpy as np

    exposures = np.ones(len(events)) if exposures is None else exposures
    _validate_numbers(events, "target")
    _validate_numbers(exposures, "exposure")
    if events.ndim != 1:
        raise ValueError(f"the target has {events.shape[1]} columns, but it must have one")
    for name, values in (("target", events), ("exposure", exposures)):
        if values.min() < 0:
            raise ValueError(f"the {name} has the value {values.min():g}, but must not be negative")
    has_events = events > 0
    if not exposures[has_events].all():
        raise ValueError("a row has events, but an exposure of 0")
    log_rates = np.log(np.where(has_events, events / exposures, 1.0))
    return np.column_stack([events, exposures, events * log_rates])


def compute_rate(sums: Array) -> float:
    """Return the events per unit of exposure. It is NaN for 0, which would rule out any event."""
    return sums[0] / sums[1] if sums[0] > 0 else nan


def compute_poisson_deviance(sums: Array, rate: float) -> float:
    """Return the total deviance of predicting `rate`."""
    deviance: float = 2 * (sums[2] - sums[0] * log(rate) + (sums[1] * rate - sums[0]))
    return deviance


def multi_output() -> Objective:
    """The squared error summed over several outputs; the default if the target has several columns.

    >>> from treecraft import grow, predict
    >>> predict(grow({"x": [1, 2]}, {"u": [1, 2], "v": [10, 30]}), {"x": [2]})
    array([[ 2., 30.]])
    """
    return Objective(
        compute_output_statistics,
        compute_output_means,
        compute_output_squared_error,
        concave=True,
        name="multi_output",
    )


def compute_output_statistics(targets: Array) -> Array:
    """Return, for each row: 1, each output's offset, its value minus that, and their squared norm.

    The offsets keep the squares small. They are equal in all rows, so they cost the search nothing.
    """
    import numpy as np

    _validate_numbers(targets, "target")
    outputs = np.ascontiguousarray(targets.reshape(len(targets), -1).T)
    offsets = np.clip(0, outputs.min(axis=1), outputs.max(axis=1))[:, None]
    shifted = outputs - offsets
    ones, squares = np.ones(len(targets)), np.einsum("ij,ij->j", shifted, shifted)
    return np.vstack([ones, np.broadcast_to(offsets, outputs.shape), shifted, squares]).T


def compute_output_means(sums: Array) -> Array:
    """Return the mean of each output. It overwrites `sums`, which saves allocating an array."""
    output_count = len(sums) // 2 - 1
    for index in range(1, 1 + output_count):
        sums[index] = (sums[index] + sums[output_count + index]) / sums[0]
    return sums[1 : 1 + output_count]


def compute_output_squared_error(sums: Array, means: Array) -> float:
    """Return the total squared error of predicting `means`."""
    output_count, squared_error = len(sums) // 2 - 1, sums[-1]
    inverse_weight = 1 / sums[0]
    for index in range(1, 1 + output_count):
        shift = means[index - 1] - sums[index] * inverse_weight
        squared_error += shift * (sums[0] * shift - 2 * sums[output_count + index])
    return float(squared_error)


def _validate_numbers(values: Array, role: str) -> None:
    if values.dtype == object:
        example = next(value for value in values.flat if not isinstance(value, float))
        raise ValueError(f"the {role} has the value {example!r}, but must be numeric")


@hookimpl
def treecraft_criteria() -> dict[str, Callable[..., Objective]]:
    return {"poisson": poisson, "multi_output": multi_output}
