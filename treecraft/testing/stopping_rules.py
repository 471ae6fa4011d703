"""`check_stopping_rule`, and `proposal` for testing a rule on a given split."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from treecraft.errors import TreecraftError
from treecraft.hooks.contributions import (
    Criterion,
    Objective,
    Proposal,
    ProposalTask,
    SplitInfo,
    StoppingRule,
)
from treecraft.hooks.criterion_checks import compute_split_score
from treecraft.hooks.registry import (
    RuleSpec,
    qualify_builtin_name,
    resolve_rule,
    resolve_task_criterion,
)
from treecraft.hooks.sample_splits import FloatArray, compute_total_weight
from treecraft.testing.objective_samples import (
    collect_objective_scores,
    generate_samples,
    resolve_objective,
)
from treecraft.testing.tables import generate_tables, report_failure, report_with_table

_PROPOSAL_DEPTH_COUNT = 12
_MAX_PROPOSAL_CANDIDATES = 50


def proposal(
    table: ArrayLike,
    *,
    depth: int = 0,
    column: str = "x",
    score: float | None = None,
    candidates: int = 1,
    task: ProposalTask = "classification",
) -> Proposal:
    """Return a Proposal with a branch per row of `table`. `score` defaults to that of `grow`.

    If `task` is "objective", a row is a weight and then the sums, and `score` has no default.

    >>> pure_split = proposal([[4, 0], [0, 4]])
    >>> pure_split.weight, pure_split.totals, pure_split.score
    (8.0, (4.0, 4.0), 1.0)
    """
    branch_statistics = np.array(table, dtype=float)

    def compute_score() -> float:
        return _compute_default_score(task, branch_statistics) if score is None else score

    split_info = SplitInfo(column, branch_statistics, compute_score, lambda: candidates)
    node_statistics = branch_statistics.sum(axis=0)
    weight = compute_total_weight(task, node_statistics)
    return Proposal(depth, weight, tuple(node_statistics.tolist()), task, lambda: split_info)


def _compute_default_score(task: ProposalTask, table: FloatArray) -> float:
    if task == "objective":
        raise TreecraftError("A proposal with task='objective' has no default score. Pass score.")
    criterion = resolve_task_criterion(None, task)
    assert isinstance(criterion, Criterion)
    return compute_split_score(criterion, table)


def check_stopping_rule(
    rule: RuleSpec,
    *,
    task: ProposalTask = "classification",
    classes: Sequence[int] = (2, 3, 5),
    objective: Objective | str | None = None,
) -> None:
    """Assert that `rule` returns a truth value for every proposal, independent of call order.

    `objective` implies the task "objective", and supplies its sums. The default is poisson.

    >>> check_stopping_rule(lambda proposal: proposal.table.sum(axis=1).min() < 5)
    """
    __tracebackhide__ = True
    rule = resolve_rule(rule)
    task = task if objective is None else "objective"
    proposals = _generate_proposals(task, classes, objective or qualify_builtin_name("poisson"))
    results: dict[Proposal, object] = {}
    for split_proposal in [*proposals, *reversed(proposals)]:
        with report_with_table(task, split_proposal.table):
            _validate_rule_result(rule, split_proposal, results)
    if all(result is None for result in results.values()):
        raise AssertionError(
            f"The rule {_format_rule_name(rule)} always returns None. Is `return` missing?"
        )


def _validate_rule_result(
    rule: StoppingRule, split_proposal: Proposal, results: dict[Proposal, object]
) -> None:
    """Call `rule`, and compare the result with any earlier one in `results`, or add it there."""
    error_prefix = f"At depth {split_proposal.depth}, the rule {_format_rule_name(rule)}"
    try:
        result: object = rule(split_proposal)
    except Exception as error:
        raise TreecraftError(f"{error_prefix} raised {error!r}.") from error
    if not isinstance(result, int | np.bool_ | np.integer | None):
        raise TreecraftError(f"{error_prefix} returned {result!r}. It must return True or False.")
    if (earlier_result := results.setdefault(split_proposal, result)) != result:
        raise TreecraftError(
            f"{error_prefix} returned {earlier_result}, then {result}. It must not keep state."
        )


def _format_rule_name(rule: StoppingRule) -> str:
    return repr(getattr(rule, "__name__", rule))


def _generate_proposals(
    task: ProposalTask, classes: Sequence[int], objective: Objective | str
) -> list[Proposal]:
    scored_tables: Sequence[tuple[FloatArray, float | None]]
    if task == "objective":
        objective = resolve_objective(objective)
        with report_failure():
            scored_tables = collect_objective_scores(
                objective, generate_samples(objective)[0].dataset
            )
    else:
        class_counts = classes if task == "classification" else [0]
        tables = generate_tables(task, class_counts, branch_weights=(4,), random_split_count=100)
        scored_tables = [(table, None) for table in tables]
    return [
        proposal(
            table,
            depth=index % _PROPOSAL_DEPTH_COUNT,
            score=score,
            candidates=1 + index % _MAX_PROPOSAL_CANDIDATES,
            task=task,
        )
        for index, (table, score) in enumerate(scored_tables)
    ]
