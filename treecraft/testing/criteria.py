"""`check_criterion`."""

from collections.abc import Sequence
from math import isclose

import numpy as np

from treecraft.hooks.contributions import Criterion, Objective
from treecraft.hooks.criterion_checks import (
    build_criterion_error,
    compute_impurity_decrease,
    compute_split_score,
    validate_shift_invariance,
    validate_split_concavity,
)
from treecraft.hooks.registry import CriterionSpec, resolve_criterion
from treecraft.hooks.sample_splits import FloatArray
from treecraft.testing.objectives import check_objective
from treecraft.testing.tables import (
    SAMPLE_ROW_COUNT,
    SCORE_TOLERANCE,
    collect_compiled_scores,
    format_score_mismatch,
    generate_tables,
    report_failure,
    report_with_table,
)


def check_criterion(criterion: CriterionSpec, *, classes: Sequence[int] = (2, 3, 5)) -> None:
    """Assert that `criterion` meets the plugin contract for each class count in `classes`.

    An Objective is passed to `check_objective`.

    >>> check_criterion("gini", classes=[2])
    """
    __tracebackhide__ = True
    criterion = resolve_criterion(criterion)
    if isinstance(criterion, Objective):
        return check_objective(criterion)
    if criterion.task == "regression":
        with report_failure():
            validate_shift_invariance(criterion)
    class_counts = classes if criterion.task == "classification" else [0]
    for table in generate_tables(
        criterion.task, class_counts, branch_weights=(4, 30, 1000), random_split_count=600
    ):
        with report_with_table(criterion.task, table):
            _validate_split_score(criterion, table)
    for class_count in class_counts:
        _assert_compiled_matches_python(criterion, class_count)


def _validate_split_score(criterion: Criterion, table: FloatArray) -> None:
    score = compute_split_score(criterion, table)
    if score != (repeated_score := compute_split_score(criterion, table)):
        problem = f"scored one split {score!r}, then {repeated_score!r}. It must be deterministic."
        raise build_criterion_error(criterion, problem)
    if criterion.concave:
        validate_split_concavity(criterion, table)
    elif criterion.impurity and criterion.score:
        compute_impurity_decrease(criterion, table)  # Nothing above has called the impurity.
    if criterion.score and score < -SCORE_TOLERANCE:
        problem = f"scored a split {score:.6g}. A score must not be negative."
        raise build_criterion_error(criterion, problem)
    if criterion.score and _is_uninformative(table) and score > SCORE_TOLERANCE:
        problem = f"scored an uninformative split {score:.6g}. It must score 0."
        raise build_criterion_error(criterion, problem)


def _is_uninformative(table: FloatArray) -> bool:
    """Return whether all branches have the same class proportions."""
    return bool((table * table.sum() == np.outer(table.sum(axis=1), table.sum(axis=0))).all())


def _assert_compiled_matches_python(criterion: Criterion, class_count: int) -> None:
    __tracebackhide__ = True
    target = np.random.default_rng(1).normal(size=SAMPLE_ROW_COUNT)
    if class_count:
        target = np.arange(SAMPLE_ROW_COUNT, dtype=float) % class_count
    with report_failure():
        scored_tables = collect_compiled_scores(criterion, target)
    tolerance = SCORE_TOLERANCE * max(score for _, score in scored_tables)
    for table, compiled_score in scored_tables:
        with report_with_table(criterion.task, table):
            python_score = max(compute_split_score(criterion, table), 0.0)
            if not isclose(compiled_score, python_score, abs_tol=tolerance):
                problem = format_score_mismatch(compiled_score, python_score)
                raise build_criterion_error(criterion, problem)
