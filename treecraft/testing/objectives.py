"""`check_objective`. *Statistics* are the weight of a group of rows, followed by its sums."""

from collections.abc import Callable
from typing import Any

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Objective
from treecraft.hooks.criterion_checks import format_array
from treecraft.hooks.objective_checks import (
    estimate_loss_error,
    sample_group_pairs,
    validate_objective_concavity,
)
from treecraft.hooks.objective_evaluation import (
    ObjectiveEvaluator,
    attach_statistics,
    build_objective_error,
    sum_statistics,
)
from treecraft.learn.training_set import build_training_set
from treecraft.table.columns import Array, Dataset
from treecraft.testing.objective_samples import (
    Sample,
    collect_objective_scores,
    generate_samples,
    resolve_objective,
)
from treecraft.testing.tables import (
    LARGE_WEIGHT_SCALE,
    SCORE_TOLERANCE,
    SMALL_WEIGHT_SCALE,
    format_score_mismatch,
    report_failure,
)

_PAIRS_PER_SIZE = 20
# A group's estimate is compared with that of a mixture with each of these fractions of another.
_MIXTURE_FRACTIONS = (1.0, 2.0**-5, 2.0**-10)
_MIN_RELATIVE_EXCESS = 1e-12  # relative to the largest loss of any group
_LARGE_WEIGHT_TOLERANCE = 1e-3  # A penalty for each leaf is not proportional to the weights.


def check_objective(objective: Objective | str, data: Any = None, target: Any = None) -> None:
    """Assert that `objective` meets the plugin contract on groups of the rows of `data`.

    Without `data`, it uses each kind of synthetic columns that `compute_statistics` accepts.

    >>> check_objective("poisson=years")
    """
    __tracebackhide__ = True
    objective = resolve_objective(objective)
    if (data is None) != (target is None):
        raise TreecraftError("check_objective needs both data and target, or neither.")
    with report_failure():
        if data is None:
            samples = generate_samples(objective)
        else:
            samples = [Sample(build_training_set(data, target, objective)[0])]
    for dataset, description in samples:
        with report_failure(description.strip):
            _validate_objective(objective, dataset)


def _validate_objective(objective: Objective, dataset: Dataset) -> None:
    root_statistics = sum_statistics(dataset)[None]
    evaluator = ObjectiveEvaluator(objective, root_statistics[0])
    evaluator.compute_node_estimates(root_statistics, [-1])
    pairs = sample_group_pairs(dataset, _PAIRS_PER_SIZE)
    groups = np.concatenate([pairs[:, 0], root_statistics])
    _validate_determinism(evaluator, dataset, groups)
    _validate_held_out_losses(evaluator, groups)
    for fraction in _MIXTURE_FRACTIONS:
        mixtures = (1 - fraction) * groups + fraction * np.roll(groups, 1, axis=0)
        _validate_minimum(evaluator, groups, mixtures)
    _validate_total_loss(evaluator, groups)
    if objective.concave:
        validate_objective_concavity(evaluator, pairs)
        _validate_proportional_loss(evaluator, groups)
    _validate_compiled_scores(evaluator, dataset)


def _validate_determinism(evaluator: ObjectiveEvaluator, dataset: Dataset, groups: Array) -> None:
    functions: dict[str, Callable[[], Any]] = {
        "compute_statistics": lambda: attach_statistics(evaluator.objective, dataset).statistics,
        "compute_estimate": lambda: evaluator.compute_estimates(groups),
        "compute_loss": lambda: evaluator.compute_min_losses(groups),
    }
    for name, compute_result in functions.items():
        if not np.array_equal(compute_result(), compute_result(), equal_nan=True):
            problem = f"returned different results from {name} for one input."
            raise build_objective_error(evaluator.objective, f"{problem} It must be deterministic.")


def _validate_held_out_losses(evaluator: ObjectiveEvaluator, groups: Array) -> None:
    """Evaluate each group, with or without an estimate of its own, on those of other groups."""
    estimates = evaluator.compute_estimates(groups)
    estimates = estimates[~np.isnan(estimates[:, 0])]
    rng = np.random.default_rng(0)
    for scale in (1.0, SMALL_WEIGHT_SCALE, LARGE_WEIGHT_SCALE):
        evaluator.compute_estimates(scale * groups)
        try:
            evaluator.compute_losses(scale * groups, rng.choice(estimates, len(groups)))
        except TreecraftError as error:
            raise TreecraftError(
                f"{error} Held-out sums can be those of any rows, even of one, with any weights, "
                "and the estimate that of any other rows."
            ) from error.__cause__


def _validate_total_loss(evaluator: ObjectiveEvaluator, groups: Array) -> None:
    """Raise TreecraftError unless doubling large weights doubles the loss of each estimate."""
    groups = groups * LARGE_WEIGHT_SCALE
    requirement = "compute_loss must return the total over the rows, not their mean."
    _validate_scaling(evaluator, groups, 2.0, _LARGE_WEIGHT_TOLERANCE, requirement)


def _validate_proportional_loss(evaluator: ObjectiveEvaluator, groups: Array) -> None:
    """Raise TreecraftError unless a row's loss times its weight is the weighted row's loss."""
    requirement = "concave=True needs a loss that is proportional to the weights. Leave it out."
    _validate_scaling(evaluator, groups, SMALL_WEIGHT_SCALE, SCORE_TOLERANCE, requirement)


def _validate_scaling(
    evaluator: ObjectiveEvaluator, groups: Array, scale: float, tolerance: float, requirement: str
) -> None:
    losses = evaluator.compute_min_losses(groups)
    scaled_losses = evaluator.compute_min_losses(scale * groups)
    typical_row_loss = np.abs(losses / groups[:, 0])[np.isfinite(losses)].sum() / len(groups)
    absolute_tolerances = tolerance * typical_row_loss * groups[:, 0]
    is_close = np.isclose(scaled_losses / scale, losses, tolerance, absolute_tolerances)
    for index in np.flatnonzero(~is_close):
        difference = abs(scaled_losses[index] / scale - losses[index])
        if difference > estimate_loss_error(evaluator, groups[index]):
            raise build_objective_error(
                evaluator.objective,
                f"has the loss {losses[index]:.6g} for the sums {format_array(groups[index, 1:])}, "
                f"and {scaled_losses[index]:.6g} for {scale:g} times those. {requirement}",
            )


def _validate_minimum(evaluator: ObjectiveEvaluator, groups: Array, other_groups: Array) -> None:
    """Raise TreecraftError if a group has less loss with the other's estimate than with its own."""
    estimates, other_estimates = map(evaluator.compute_estimates, (groups, other_groups))
    is_valid = ~np.isnan(estimates[:, 0] + other_estimates[:, 0])
    groups, estimates, other_estimates = (
        groups[is_valid],
        estimates[is_valid],
        other_estimates[is_valid],
    )
    losses = evaluator.compute_losses(groups, estimates)
    excess_losses = losses - evaluator.compute_losses(groups, other_estimates)
    for index in np.flatnonzero(
        excess_losses > _MIN_RELATIVE_EXCESS * np.abs(losses).max(initial=0)
    ):
        if excess_losses[index] > estimate_loss_error(evaluator, groups[index]):
            raise build_objective_error(
                evaluator.objective,
                f"returned {format_array(estimates[index])} from compute_estimate for the sums "
                f"{format_array(groups[index, 1:])}, but {format_array(other_estimates[index])} "
                f"has a loss that is {excess_losses[index]:.3g} less. "
                "The estimate must minimize compute_loss.",
            )


def _validate_compiled_scores(evaluator: ObjectiveEvaluator, dataset: Dataset) -> None:
    scored_tables = collect_objective_scores(evaluator.objective, dataset)
    tolerance = SCORE_TOLERANCE * max((score for _, score in scored_tables), default=0)
    for table, compiled_score in scored_tables:
        node_statistics = table.sum(axis=0)
        node_loss, *branch_losses = evaluator.compute_min_losses(
            np.vstack([node_statistics, table])
        )
        python_score = max(node_loss - sum(branch_losses), 0.0) / node_statistics[0]
        rounding_error = estimate_loss_error(evaluator, node_statistics) / node_statistics[0]
        if abs(compiled_score - python_score) > tolerance + rounding_error:
            sums = " and ".join(map(format_array, table[:, 1:]))
            problem = format_score_mismatch(compiled_score, python_score)
            raise build_objective_error(
                evaluator.objective, f"{problem} The branches had the sums {sums}."
            )
