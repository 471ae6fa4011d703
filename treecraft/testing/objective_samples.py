"""The datasets on which an objective is checked."""

from itertools import islice, product
from typing import NamedTuple

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Objective
from treecraft.hooks.registry import resolve_criterion
from treecraft.learn.objective_selection import has_estimate
from treecraft.learn.training_set import build_training_set
from treecraft.table.columns import Array, Dataset
from treecraft.testing.tables import SAMPLE_ROW_COUNT, collect_compiled_scores

_VALUE_KINDS = ("counts", "positive numbers", "0 or 1")
_TARGET_SHAPES = ((SAMPLE_ROW_COUNT,), (SAMPLE_ROW_COUNT, 2), (SAMPLE_ROW_COUNT, 3))
_MAX_ATTEMPT_COUNT = len(_VALUE_KINDS) ** 6  # This covers a target and five side columns.
_MAX_SAMPLE_COUNT = len(_VALUE_KINDS) ** 3


class Sample(NamedTuple):
    """A dataset with an objective's statistics, and a note on its origin for a failure."""

    dataset: Dataset
    description: str = ""


def resolve_objective(spec: Objective | str) -> Objective:
    """Return the objective for `spec`, or raise TreecraftError if it is a Criterion."""
    objective = resolve_criterion(spec)
    if not isinstance(objective, Objective):
        raise TreecraftError(f"{objective.name!r} is a Criterion, not an Objective.")
    return objective


def generate_samples(objective: Objective) -> list[Sample]:
    """Return a synthetic dataset for each combination of value kinds that `objective` accepts."""
    samples = _generate_accepted_samples(objective)
    # `grow` rejects rows that have no estimate. If that applies to all samples, it is a failure.
    samples = [sample for sample in samples if has_estimate(objective, sample.dataset)] or samples
    return samples[:: 1 + (len(samples) - 1) // _MAX_SAMPLE_COUNT]


def _generate_accepted_samples(objective: Objective) -> list[Sample]:
    samples, errors = [], []
    for target_shape in _TARGET_SHAPES:
        combinations = product(_VALUE_KINDS, repeat=1 + len(objective.side_columns))
        for kinds in islice(combinations, _MAX_ATTEMPT_COUNT):
            try:
                samples.append(_build_sample(objective, target_shape, kinds))
            except TreecraftError as error:
                errors.append(error)
        if samples:
            return samples
        if errors[0].__cause__ is None:
            break  # The function returned an invalid result, which a 2-D target could hide.
    raise TreecraftError(
        f"{errors[0]} It failed on all synthetic columns ({', '.join(_VALUE_KINDS)}). "
        "If it needs other values, pass data and target to check_objective."
    ) from errors[0].__cause__


def _build_sample(
    objective: Objective, target_shape: tuple[int, ...], kinds: tuple[str, ...]
) -> Sample:
    rng = np.random.default_rng(0)
    target = _generate_values(rng, kinds[0], target_shape)
    data, descriptions = {}, [f"{kinds[0]} in a {target.ndim}-D target"]
    for name, kind in zip(objective.side_columns, kinds[1:], strict=True):
        data[name] = _generate_values(rng, kind, target_shape[:1])
        descriptions.append(f"{kind} in {name!r}")
    data["".join(["feature", *data])] = rng.random(len(target))  # No side column has this name.
    return Sample(
        build_training_set(data, target, objective)[0],
        f"The rows were synthetic: {', '.join(descriptions)}. If such values are invalid, raise in "
        "compute_statistics, or pass data and target to check_objective.",
    )


def _generate_values(rng: np.random.Generator, kind: str, shape: tuple[int, ...]) -> Array:
    if kind == "positive numbers":
        return rng.lognormal(size=shape)
    return 1.0 * (rng.poisson(1.5, shape) if kind == "counts" else rng.random(shape) < 0.4)


def collect_objective_scores(objective: Objective, dataset: Dataset) -> list[tuple[Array, float]]:
    """Return `collect_compiled_scores` for the statistics of `dataset`."""
    precomputed = evolve(
        objective, compute_statistics=lambda _: dataset.statistics, side_columns=()
    )
    return collect_compiled_scores(precomputed, np.arange(dataset.table.row_count, dtype=float))
