"""Compiling a criterion for the kernels, checking the result, and diagnosing its errors."""

import warnings
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from attrs import field, frozen

from treecraft.errors import TreecraftError, TreecraftWarning
from treecraft.hooks.contributions import Criterion, Objective
from treecraft.hooks.criterion_checks import (
    build_criterion_error,
    call_criterion_function,
    compute_impurity,
    validate_concavity,
    validate_shift_invariance,
)
from treecraft.hooks.sample_splits import generate_near_equal_splits, generate_random_splits
from treecraft.kernels.callbacks import (
    MIN_VALID_SCORE,
    BatchLoop,
    CriterionCallback,
    build_callback,
    build_interpreted_callback,
    evaluate_class_impurities,
    evaluate_regression_impurities,
    evaluate_split_scores,
)
from treecraft.kernels.statistics import MOMENT_COUNT, SUM_OF_SQUARES
from treecraft.kernels.workspace import ERROR_ADDRESS, SplitWorkspace
from treecraft.table.columns import Array
from treecraft.table.kinds import Task

NO_CALLBACK = CriterionCallback(address=0, owner=None)
MISMATCH_REASON = (
    "the compiled function returns different results from Python, as 2 ** -1 and math.log(0) do"
)
# The targets on which a regression impurity is tested for negative values.
_PROBE_TARGETS = [0.0, *(sign * 16.0**exponent for exponent in range(-8, 9) for sign in (-1, 1))]
_NEGATIVE_IMPURITY_TOLERANCE = 1e-12  # relative to the squared target

# The results of checks, by a callback's cache key and the statistic count.
_min_impurities: dict[tuple[str, int], float] = {}
_compiled_matches_python: dict[tuple[str, int], bool] = {}
_shift_invariant_keys: set[str] = set()


@frozen(eq=False)
class CompiledCriterion:
    """A criterion and its callbacks. The address is 0 for a function that it lacks."""

    impurity: CriterionCallback
    score: CriterionCallback
    min_impurity: float  # -inf if no lower bound is known
    is_compiled: bool  # false if any callback is interpreted
    criterion: Criterion | Objective
    # Only an objective has other values for these.
    estimate: CriterionCallback = NO_CALLBACK
    output_count: int = 1
    callback_constants: Array = field(default=np.empty(0))
    vectors: Array = field(default=np.empty((0, 0)))

    def expand_statistics(self, statistics: Array) -> Array:
        """Return rows of the kernels' statistics in the form that a stopping rule gets."""
        return statistics

    def bound_reducible_losses(self, statistics: Array) -> Array | None:
        """Return `NodeStatistics.reducible_losses` for the kernels' statistics of each node."""
        return None

    def diagnose_error(self, workspaces: Iterable[SplitWorkspace]) -> TreecraftError:
        """Repeat in Python the call that failed in a workspace, and raise or return its error."""
        criterion, (address, statistics) = self.criterion, find_failed_input(workspaces)
        assert isinstance(criterion, Criterion)
        if address == self.impurity.address:
            result = compute_impurity(criterion, statistics[0])
        else:
            assert criterion.score is not None
            result = call_criterion_function(criterion, criterion.score, statistics)
            if result < MIN_VALID_SCORE:
                return build_criterion_error(
                    criterion,
                    f"returned {result:g} for the table {statistics.tolist()}. A score must not be "
                    "negative; return 0 for an uninformative split.",
                )
        return build_criterion_error(
            criterion,
            f"failed on the statistics {statistics.tolist()}, but a second call in Python returned "
            f"{result:g}. It must depend only on its input; treecraft.testing can check that.",
        )


def compile_criterion(criterion: Criterion, statistic_count: int) -> CompiledCriterion:
    """Return the callbacks of `criterion`, after a quick check of `concave=True`."""
    task = criterion.task
    loop = evaluate_regression_impurities if task == "regression" else evaluate_class_impurities
    impurity = _build_checked_callback(loop, criterion.impurity, task, statistic_count)
    score = _build_checked_callback(evaluate_split_scores, criterion.score, task, statistic_count)
    if task == "regression" and (
        impurity.cache_key not in _shift_invariant_keys or impurity.compile_error
    ):
        validate_shift_invariance(criterion)
        _shift_invariant_keys.add(impurity.cache_key)
    min_impurity = -np.inf
    if criterion.concave:
        key = impurity.cache_key, statistic_count
        # An interpreted function can change while its cache key stays the same.
        if key not in _min_impurities or impurity.compile_error:
            validate_concavity(criterion, statistic_count)
            _min_impurities[key] = _compute_min_impurity(criterion, statistic_count)
        min_impurity = _min_impurities[key]
    for callback in (impurity, score):
        if callback.compile_error:
            warn_interpreted_once(criterion.name, callback.cache_key, callback.compile_error)
    is_compiled = not (impurity.compile_error or score.compile_error)
    return CompiledCriterion(impurity, score, min_impurity, is_compiled, criterion)


def find_failed_input(workspaces: Iterable[SplitWorkspace]) -> tuple[int, Array]:
    """Return the address of the callback that failed, and its [branch, statistic] input."""
    workspace = next(
        workspace for workspace in workspaces if workspace.criterion_error[ERROR_ADDRESS]
    )
    address, branch_count = workspace.criterion_error
    input_size = branch_count * workspace.statistics.shape[1]
    return address, workspace.criterion_scratch[:input_size].reshape(branch_count, -1)


def _build_checked_callback(
    batch_loop: BatchLoop, function: Callable[..., Any] | None, task: Task, statistic_count: int
) -> CriterionCallback:
    """Return a compiled callback, unless its results differ: numba's integers are not Python's."""
    if function is None:
        return NO_CALLBACK
    callback = build_callback(batch_loop, function)
    key = callback.cache_key, statistic_count
    if callback.compile_error or _compiled_matches_python.get(key):
        return callback
    interpreted = build_interpreted_callback(
        batch_loop, function, MISMATCH_REASON, callback.cache_key
    )
    inputs = _generate_probe_inputs(batch_loop, task, statistic_count)
    actual = list(map(callback.evaluate_input, inputs))
    expected = list(map(interpreted.evaluate_input, inputs))
    # NaN stands for an error. One that both forms have is reported only if the data causes it.
    matches = np.allclose(actual, expected, rtol=1e-6, atol=1e-12, equal_nan=True)
    _compiled_matches_python[key] = matches
    return callback if matches else interpreted


def _generate_probe_inputs(batch_loop: BatchLoop, task: Task, statistic_count: int) -> Array:
    """Return a few inputs for `batch_loop`: whole splits for a score, and otherwise branches."""
    random_splits = generate_random_splits(task, statistic_count, count=8)
    near_equal_splits = generate_near_equal_splits(task, statistic_count, 3)[:2]
    splits = np.concatenate([random_splits, near_equal_splits])
    return splits if batch_loop is evaluate_split_scores else splits.reshape(-1, 1, splits.shape[2])


def _compute_min_impurity(criterion: Criterion, statistic_count: int) -> float:
    """Return a lower bound of a concave impurity, whose minimum is at a pure node."""
    if criterion.task == "classification":
        pure_nodes = (np.eye(1, statistic_count, index)[0] for index in range(statistic_count))
        return min(compute_impurity(criterion, counts) for counts in pure_nodes)
    is_non_negative = all(
        compute_impurity(criterion, moments)
        >= -_NEGATIVE_IMPURITY_TOLERANCE * moments[SUM_OF_SQUARES]
        for moments in np.vander(_PROBE_TARGETS, MOMENT_COUNT, increasing=True)
    )
    return 0.0 if is_non_negative else -np.inf


@cache
def warn_interpreted_once(criterion_name: str, _cache_key: str, compile_error: str) -> None:
    """Warn that a criterion is slow, once for each function and cause."""
    warnings.warn(
        f"The criterion {criterion_name!r} could not be compiled, so it runs in the Python "
        f"interpreter, which gives the same tree much more slowly. Cause: {compile_error}",
        TreecraftWarning,
        stacklevel=2,
    )
