"""Calling an objective's functions in uncompiled Python, with errors that name it.

*Statistics* here are the weight of a set of rows, followed by the objective's sums.
"""

from collections.abc import Callable, Sequence
from inspect import signature
from math import isfinite
from numbers import Real
from typing import Any

import numpy as np
from attrs import evolve

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import Objective
from treecraft.hooks.criterion_checks import format_array
from treecraft.model.objective_record import ObjectiveRecord
from treecraft.model.values import VectorSummary
from treecraft.runtime.bulk_instances import create_instances
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights
from treecraft.table.objective_columns import decode_objective_arguments


def build_objective_error(objective: Objective, problem: str) -> TreecraftError:
    """Return an error whose message is the name of `objective` followed by `problem`."""
    return TreecraftError(f"The objective {objective.name!r} {problem}")


def attach_statistics(objective: Objective, dataset: Dataset) -> Dataset:
    """Return `dataset` with the result of `objective.compute_statistics`, after validating it."""
    arguments, row_count = decode_objective_arguments(dataset), dataset.table.row_count
    names = ", ".join(repr(column.feature.name) for column in dataset.objective_columns)
    keywords = {}
    if _takes_weights(objective.compute_statistics):
        keywords["weights"] = get_sample_weights(dataset).copy()
    try:
        with np.errstate(all="ignore"):
            statistics = np.asarray(objective.compute_statistics(*arguments, **keywords), float)
    except Exception as error:
        problem = f"raised {error!r} in compute_statistics, for the columns {names}."
        raise build_objective_error(objective, problem) from error
    if statistics.ndim != 2 or len(statistics) != row_count or not statistics.size:
        raise build_objective_error(
            objective,
            f"returned the shape {statistics.shape} from compute_statistics. It must be "
            f"({row_count}, statistic_count), as from np.column_stack.",
        )
    if not (is_finite := np.isfinite(statistics)).all():
        rows = np.array([is_finite.all(axis=1).argmin()])
        values = ", ".join(
            f"{column.feature.name} = {column.take(rows).tolist()[0]!r}"
            for column in dataset.objective_columns
        )
        raise build_objective_error(
            objective,
            f"returned {format_array(statistics[rows[0]])} from compute_statistics for a row "
            f"with {values}. Every statistic must be finite.",
        )
    return evolve(dataset, statistics=statistics)


def _takes_weights(function: Callable[..., Any]) -> bool:
    """Whether `function` has a keyword-only parameter `weights`, which no side column can fill."""
    try:
        parameter = signature(function).parameters.get("weights")
    except ValueError:  # Some built-in functions have no signature.
        return False
    return parameter is not None and parameter.kind is parameter.KEYWORD_ONLY


def sum_statistics(dataset: Dataset) -> Array:
    """Return the statistics of all the rows of `dataset`."""
    assert dataset.statistics is not None
    weights = get_sample_weights(dataset)
    return np.append(weights.sum(), np.einsum("i,ij->j", weights, dataset.statistics))


def stack_statistics(summaries: Sequence[Any]) -> Array:
    """Return the statistics in each `VectorSummary`, as the rows of an array."""
    return np.array([(summary.weight, *summary.statistics) for summary in summaries], float)


class ObjectiveEvaluator:
    """Evaluates an objective on statistics. Every estimate must have the shape of the root's."""

    def __init__(self, objective: Objective, root_statistics: Array) -> None:
        self.objective = objective
        with np.errstate(all="ignore"):
            result = self._call_compute_estimate(root_statistics)
        estimate = self._require_estimate(result, root_statistics)
        self.returns_sequence = isinstance(result, tuple | list)
        self.has_scalar_estimate, self.output_count = not estimate.ndim, estimate.size
        self._estimate_shape = estimate.shape
        if len(objective.output_names) not in (0, estimate.size):
            raise build_objective_error(
                objective,
                f"has {len(objective.output_names)} output_names, but its compute_estimate "
                f"returned {format_array(estimate)}.",
            )

    def compute_estimates(self, statistics: Array) -> Array:
        """Return a row of outputs for each row of `statistics`, with NaN if it has no estimate."""
        estimates = np.full((len(statistics), self.output_count), np.nan)
        has_rows = statistics[:, 0] > 0
        with np.errstate(all="ignore"):
            results = _map_to_array(self.objective.compute_estimate, statistics[has_rows, 1:])
            if results is None or results.shape[1:] != self._estimate_shape:
                results = np.array(list(map(self._compute_checked_estimate, statistics[has_rows])))
        estimates[has_rows] = results.reshape(-1, self.output_count)
        estimates[~np.isfinite(estimates).all(axis=1)] = np.nan
        return estimates

    def compute_losses(self, statistics: Array, estimates: Array) -> Array:
        """Return the loss of each row of `estimates` on the same row of `statistics`."""
        losses, has_rows = np.zeros(len(statistics)), statistics[:, 0] > 0
        arguments = estimates[has_rows].reshape(-1, *self._estimate_shape)
        with np.errstate(all="ignore"):
            sums = statistics[has_rows, 1:]
            results = _map_to_array(self.objective.compute_loss, sums, arguments.copy())
            if results is None or results.ndim > 1 or not np.isfinite(results).all():
                results = np.array(
                    list(map(self._call_compute_loss, statistics[has_rows], arguments))
                )
        losses[has_rows] = results
        return losses

    def compute_min_losses(self, statistics: Array) -> Array:
        """Return the loss of each row's own estimate, or infinity if it has none."""
        estimates = self.compute_estimates(statistics)
        is_valid, losses = ~np.isnan(estimates[:, 0]), np.full(len(statistics), np.inf)
        losses[is_valid] = self.compute_losses(statistics[is_valid], estimates[is_valid])
        return losses

    def compute_node_estimates(
        self, statistics: Array, parents: Sequence[int], smoothing: float = 0.0
    ) -> Array:
        """Return the estimates of a tree's nodes. A node that has none gets its parent's.

        Each node's statistics first get those of `smoothing` rows like its smoothed parent's.
        """
        if smoothing:
            statistics = statistics.copy()
            for node, parent in enumerate(parents[1:], 1):
                statistics[node] += statistics[parent] * (smoothing / statistics[parent, 0])
        estimates = self.compute_estimates(statistics)
        if np.isnan(estimates[0, 0]):
            raise build_objective_error(
                self.objective,
                f"has no finite estimate for the sums of all rows, "
                f"{format_array(statistics[0, 1:])}. Check the target and the side columns.",
            )
        for node in np.flatnonzero(np.isnan(estimates[:, 0])).tolist():
            estimates[node] = estimates[parents[node]]
        return estimates

    def build_summaries(
        self, statistics: Array, parents: Sequence[int], smoothing: float = 0.0
    ) -> list[VectorSummary]:
        """Return the summary of each node of a tree, given its statistics."""
        estimates = self.compute_node_estimates(statistics, parents)
        smoothed = np.empty((len(statistics), 0))
        if smoothing:
            smoothed = self.compute_node_estimates(statistics, parents, smoothing)
        return create_instances(
            VectorSummary,
            len(statistics),
            weight=statistics[:, 0].tolist(),
            statistics=map(tuple, statistics[:, 1:].tolist()),
            estimate=map(tuple, estimates.tolist()),
            loss=self.compute_losses(statistics, estimates).tolist(),
            smoothed_estimate=map(tuple, smoothed.tolist()),
        )

    def build_record(self, dataset: Dataset) -> ObjectiveRecord:
        """Return what a model of `dataset` records of the objective."""
        target_names = tuple(column.feature.name for column in dataset.target_columns)
        output_names = self.objective.output_names
        if self.output_count > 1 and not output_names:
            numbered_names = tuple(f"output {index}" for index in range(self.output_count))
            has_target_shape = len(target_names) == self.output_count
            output_names = target_names if has_target_shape else numbered_names
        side_names = tuple(column.feature.name for column in dataset.side_columns)
        objective = self.objective
        return ObjectiveRecord(objective.name, target_names, side_names, output_names, objective)

    def _compute_checked_estimate(self, statistics: Array) -> Array:
        estimate = self._require_estimate(self._call_compute_estimate(statistics), statistics)
        if not np.isfinite(estimate).all():  # One NaN can stand for all the outputs.
            return np.full(self.output_count, np.nan)
        if estimate.size != self.output_count:
            raise build_objective_error(
                self.objective,
                f"returned {format_array(estimate)} from compute_estimate for the sums "
                f"{format_array(statistics[1:])}, but {self.output_count} values for all rows. "
                "Every estimate must have the same shape.",
            )
        return estimate.ravel()

    def _call_compute_estimate(self, statistics: Array) -> Any:
        return self._call("compute_estimate", self.objective.compute_estimate, statistics)

    def _require_estimate(self, result: Any, statistics: Array) -> Array:
        estimate = np.asarray(result)
        if estimate.dtype.kind not in "fiub" or estimate.ndim > 1 or not estimate.size:
            raise build_objective_error(
                self.objective,
                f"returned {_format_result(result)} from compute_estimate for the sums "
                f"{format_array(statistics[1:])}. It must return a float or a 1-D array.",
            )
        return estimate

    def _call_compute_loss(self, statistics: Array, estimate: Any) -> Any:
        loss = self._call("compute_loss", self.objective.compute_loss, statistics, estimate)
        if isinstance(loss, Real) and isfinite(loss):
            return loss
        raise build_objective_error(
            self.objective,
            f"returned {_format_result(loss)} from compute_loss for the "
            f"sums {format_array(statistics[1:])} and the estimate {format_array(estimate)}. "
            "It must return one finite number.",
        )

    def _call(
        self, function_name: str, function: Callable[..., Any], statistics: Array, *estimate: Any
    ) -> Any:
        try:
            return function(statistics[1:].copy(), *[value.copy() for value in estimate])
        except Exception as error:
            problem = f"in {function_name}, for the sums {format_array(statistics[1:])}."
            raise build_objective_error(self.objective, f"raised {error!r} {problem}") from error


def _map_to_array(function: Callable[..., Any], *arguments: Array) -> Array | None:
    """Return the result for each row, or None if a call needs to be repeated with checks."""
    try:
        results = np.array(list(map(function, *arguments)))
    except Exception:
        return None
    return results if results.dtype.kind == "f" else None


def _format_result(result: Any) -> str:
    return format(result, "g") if isinstance(result, float) else " ".join(repr(result).split())
