"""Compiling an objective for the rows of one dataset; see kernels/objective_callbacks.py."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from attrs import evolve, frozen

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
    build_objective_error,
    sum_statistics,
)
from treecraft.kernels.callbacks import (
    CriterionCallback,
    bind_globals,
    build_callback,
    build_interpreted_callback,
)
from treecraft.kernels.objective_callbacks import (
    FIRST_FACTOR,
    compute_array_estimate,
    compute_offset_loss,
    compute_output_estimate,
    compute_scalar_estimate,
    evaluate_objective,
)
from treecraft.kernels.workspace import SplitWorkspace
from treecraft.search.compiled_criterion import (
    MISMATCH_REASON,
    NO_CALLBACK,
    CompiledCriterion,
    find_failed_input,
    warn_interpreted_once,
)
from treecraft.table.columns import Array, Dataset

# A row that has no estimate by itself is evaluated with this much of an average row added.
_LIMIT_WEIGHT = 1e-15
# The rows' own losses count as equal within this fraction of the mean loss that splits can remove.
_EQUAL_LOSS_TOLERANCE = 1e-9
_HEAD_ROW_COUNT = 64  # These first rows show that most statistics vary.


@frozen(eq=False)
class VectorLayout:
    """How the objective's sums follow from the kernels' statistics, and the loss offset."""

    source_indices: tuple[int, ...]
    factors: Array
    offset_index: int = 0
    offset_factor: float = 0.0

    def build_callback_constants(self) -> Array:
        """Return the array with which the callbacks' scratch space starts."""
        return np.append([self.offset_index, self.offset_factor], self.factors)

    def expand_statistics(self, statistics: Array) -> Array:
        """Return the weight and the objective's sums, for each row of the kernels' statistics."""
        expanded: Array = statistics[:, (0, *self.source_indices)] * np.append(1.0, self.factors)
        return expanded

    def compress_statistics(self, expanded: Array) -> Array:
        """Return the kernels' statistics without a loss offset; the inverse of the above."""
        return expanded[:, np.flatnonzero((1, *self.source_indices))]

    def evaluate_callback(self, callback: CriterionCallback, statistics: Array) -> Array:
        """Return the output for each row of `statistics`, with NaN from the first error on."""
        scratch = np.resize(self.build_callback_constants(), FIRST_FACTOR + 3 * len(self.factors))
        return callback.evaluate_inputs(statistics[:, None], scratch)


@frozen(eq=False, kw_only=True)
class CompiledObjective(CompiledCriterion):
    """An objective's callbacks, and the vector that the kernels sum for each row."""

    evaluator: ObjectiveEvaluator
    layout: VectorLayout

    def expand_statistics(self, statistics: Array) -> Array:
        return self.layout.expand_statistics(statistics)

    def bound_reducible_losses(self, statistics: Array) -> Array:
        if self.min_impurity == -np.inf:
            return np.full(len(statistics), np.inf)
        return self.layout.evaluate_callback(self.impurity, statistics)

    def diagnose_error(self, workspaces: Iterable[SplitWorkspace]) -> TreecraftError:
        statistics = self.expand_statistics(find_failed_input(workspaces)[1])
        loss = self.evaluator.compute_min_losses(statistics).item()
        return build_objective_error(
            self.evaluator.objective,
            f"failed on the sums {format_array(statistics[0, 1:])}, but a second call in Python "
            f"gave the loss {loss:g}. It must depend only on its input; treecraft.testing can "
            "check that.",
        )


def compile_objective(
    objective: Objective, dataset: Dataset, needs_estimates: bool
) -> CompiledObjective:
    """Return the callbacks of `objective` for `dataset.statistics`, after checking them on it."""
    assert dataset.statistics is not None
    root_statistics = sum_statistics(dataset)
    evaluator = ObjectiveEvaluator(objective, root_statistics)
    if evaluator.returns_sequence:  # The loss gets an array, in compiled code as in Python.
        function = objective.compute_estimate
        converted = bind_globals(compute_array_estimate, "bound", compute_estimate=function)
        objective = evolve(objective, compute_estimate=converted)
        evaluator = ObjectiveEvaluator(objective, root_statistics)
    [root] = evaluator.build_summaries(root_statistics[None], [-1])
    layout, vectors = _separate_constant_statistics(dataset.statistics)
    pairs = sample_group_pairs(dataset)
    loss = _build_loss_callback(evaluator, layout, pairs[:, 0])
    min_impurity, estimate = -np.inf, NO_CALLBACK
    if objective.concave:
        validate_objective_concavity(evaluator, pairs)
        row_losses = _compute_row_losses(loss, layout, vectors)
        if np.isfinite(row_losses).all():
            layout, vectors = _add_loss_offset(layout, vectors, row_losses, root.loss / root.weight)
            min_impurity = 0.0
    if needs_estimates:
        is_scalar = evaluator.has_scalar_estimate
        template = compute_scalar_estimate if is_scalar else compute_output_estimate
        estimate = build_callback(*_bind_template(template, objective, layout))
    if compile_error := loss.compile_error or estimate.compile_error:
        warn_interpreted_once(objective.name, loss.cache_key, compile_error)
    return CompiledObjective(
        loss,
        NO_CALLBACK,
        min_impurity,
        is_compiled=not compile_error,
        criterion=objective,
        estimate=estimate,
        output_count=evaluator.output_count,
        callback_constants=layout.build_callback_constants(),
        vectors=np.ascontiguousarray(vectors[:, 1:]),
        evaluator=evaluator,
        layout=layout,
    )


def _separate_constant_statistics(statistics: Array) -> tuple[VectorLayout, Array]:
    """Return the layout, and for each row a weight of 1 followed by the statistics that vary."""
    first_row = statistics[0]
    is_varying = (statistics[:_HEAD_ROW_COUNT] != first_row).any(axis=0)
    for index in np.flatnonzero(~is_varying):
        is_varying[index] = (statistics[:, index] != first_row[index]).any()
    source_indices = tuple((is_varying.cumsum() * is_varying).tolist())
    columns = [statistics[:, index] for index in np.flatnonzero(is_varying)]
    vectors = np.column_stack([np.ones(len(statistics)), *columns])
    return VectorLayout(source_indices, np.where(is_varying, 1.0, first_row)), vectors


def _bind_template(template: Any, objective: Objective, layout: VectorLayout) -> tuple[Any, Any]:
    """Return the batch loop for `layout`, and the function that it calls."""
    indices = layout.source_indices
    functions = {
        "compute_estimate": objective.compute_estimate,
        "compute_loss": objective.compute_loss,
    }
    batch_loop = bind_globals(evaluate_objective, repr(indices), source_indices=np.array(indices))
    return batch_loop, bind_globals(template, "bound", **functions)


def _build_loss_callback(
    evaluator: ObjectiveEvaluator, layout: VectorLayout, samples: Array
) -> CriterionCallback:
    """Return a compiled callback, unless its results differ: numba's integers are not Python's."""
    expected_losses = evaluator.compute_min_losses(samples)
    batch_loop, function = _bind_template(compute_offset_loss, evaluator.objective, layout)
    callback = build_callback(batch_loop, function)
    losses = layout.evaluate_callback(callback, layout.compress_statistics(samples))
    is_close = np.isclose(losses, expected_losses, rtol=1e-6, atol=0)
    if callback.compile_error or all(
        abs(losses[index] - expected_losses[index]) < np.inf
        and abs(losses[index] - expected_losses[index])
        <= estimate_loss_error(evaluator, samples[index])
        for index in np.flatnonzero(~is_close)
    ):
        return callback
    return build_interpreted_callback(batch_loop, function, MISMATCH_REASON, callback.cache_key)


def _compute_row_losses(callback: CriterionCallback, layout: VectorLayout, vectors: Array) -> Array:
    """Return the least loss of each row by itself, which is not finite where it is unknown."""
    losses = layout.evaluate_callback(callback, vectors)
    if len(rows := np.flatnonzero(losses == np.inf)):
        mean_vector = np.einsum("ij->j", vectors) / len(vectors)
        limits = vectors.take(rows, axis=0) + _LIMIT_WEIGHT * mean_vector
        losses[rows] = layout.evaluate_callback(callback, limits)
    return losses


def _add_loss_offset(
    layout: VectorLayout, vectors: Array, row_losses: Array, mean_root_loss: float
) -> tuple[VectorLayout, Array]:
    """Make the callback subtract the rows' own losses, so that a concave loss is never negative."""
    min_loss = float(row_losses.min())
    if np.ptp(row_losses) <= _EQUAL_LOSS_TOLERANCE * (mean_root_loss - min_loss):
        return evolve(layout, offset_factor=min_loss), vectors
    layout = evolve(layout, offset_index=vectors.shape[1], offset_factor=1.0)
    return layout, np.column_stack([vectors, row_losses])
