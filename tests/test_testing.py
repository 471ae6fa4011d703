import math
from itertools import count

import numpy as np
import pytest

from treecraft import Criterion, TreecraftError
from treecraft.builtin.criteria import gain_per_split_bit, gini_impurity, variance
from treecraft.hooks.criterion_checks import validate_concavity
from treecraft.testing import check_criterion, check_stopping_rule, proposal

TABLE_PATTERN = r"\n +(class 0|weight) .*\n +branch 0 .*\n +branch 1 "
CALL_COUNTER = count()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"impurity": lambda p: -p @ np.log(p)}, "returned nan .* even for zeros"),
        ({"impurity": lambda p: p[2]}, "raised IndexError"),
        ({"impurity": lambda p: p * (1 - p)}, "returned array"),
        ({"impurity": lambda p: next(CALL_COUNTER) ** 2}, "must be deterministic"),
        ({"impurity": lambda p: gini_impurity(p) ** 2, "concave": True}, "not concave"),
        ({"impurity": lambda p: None, "score": gain_per_split_bit}, "returned None"),
        ({"score": lambda table: -gain_per_split_bit(table)}, "must not be negative"),
        ({"score": lambda table: table.max(axis=1).sum() / table.sum()}, "uninformative split"),
        (
            {"score": lambda table: gain_per_split_bit(table.reshape(2, len(table.T)))},
            "raised ValueError",
        ),
        (
            {"impurity": lambda *sums: variance(*sums) ** 2, "concave": True, "task": "regression"},
            "not concave",
        ),
    ],
)
def test_check_criterion_shows_a_table_for_an_invalid_criterion(fields, message):
    with pytest.raises(AssertionError, match=f"'custom' .*{message}.*{TABLE_PATTERN}"):
        check_criterion(Criterion(**fields, name="custom"), classes=[2])


def test_check_criterion_detects_a_violation_that_validate_concavity_misses():
    def compute_locally_convex_impurity(proportions):
        return gini_impurity(proportions) - max(0.0, 0.002 - abs(proportions[0] - 0.613)) / 100

    criterion = Criterion(impurity=compute_locally_convex_impurity, concave=True)
    validate_concavity(criterion, 2)
    with pytest.raises(AssertionError, match="not concave"):
        check_criterion(criterion, classes=[2])


def test_check_criterion_accepts_a_non_concave_impurity_unless_declared_concave():
    check_criterion(Criterion(impurity=lambda p: (1 - p.max()) ** 2), classes=[2])


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda proposal: proposal.gain < 1, f"raised AttributeError.*{TABLE_PATTERN}"),
        (lambda proposal: proposal.table[0] < 5, f"returned array.*{TABLE_PATTERN}"),
        (lambda proposal: proposal.score - 0.1, f"must return True or False.*{TABLE_PATTERN}"),
        (
            lambda limit: lambda proposal: proposal.depth > limit,
            f"returned <function.*{TABLE_PATTERN}",
        ),
        (lambda proposal: next(CALL_COUNTER) % 2, f"must not keep state.*{TABLE_PATTERN}"),
        (lambda proposal: None, "`return` missing"),
    ],
)
def test_check_stopping_rule_reports_an_invalid_rule(rule, message):
    with pytest.raises(AssertionError, match=message):
        check_stopping_rule(rule)


def test_check_criterion_detects_a_different_result_when_compiled():
    def compute_with_integer_power(proportions):
        is_rare = 0.501 < proportions[0] < 0.53  # The check that `grow` makes has no sample here.
        return gini_impurity(proportions) * (1 + is_rare * len(proportions) ** -1)

    with pytest.raises(AssertionError, match=f"compiled, but .* in plain Python.*{TABLE_PATTERN}"):
        check_criterion(Criterion(impurity=compute_with_integer_power), classes=[2])


@pytest.mark.parametrize("log", [math.log, lambda mean: math.log(max(mean, 1e-9))])
def test_check_criterion_points_to_objective_when_impurity_depends_on_location(log):
    def compute_poisson_impurity(weight, target_sum, _):
        return -target_sum / weight * log(target_sum / weight)

    with pytest.raises(AssertionError, match=r"depends on the location .* as an Objective"):
        check_criterion(Criterion(impurity=compute_poisson_impurity, task="regression"))


def test_proposal_takes_weight_from_first_column_when_task_is_objective():
    split = proposal([[2, 7, 1], [3, 5, 1]], task="objective", score=0.5)
    assert (split.task, split.weight, split.totals, split.score) == (
        "objective",
        5,
        (5, 12, 2),
        0.5,
    )


def test_proposal_has_no_default_score_when_task_is_objective():
    split = proposal([[2, 7], [3, 5]], task="objective")
    assert split.weight == 5
    with pytest.raises(TreecraftError, match="Pass score"):
        _ = split.score


def test_check_stopping_rule_uses_sums_of_the_objective():
    def has_few_events(split):
        return split.score < 0.01 or split.table[:, 4].min() < 5

    check_stopping_rule("min_gain=0.1", task="objective")
    check_stopping_rule(has_few_events, objective="multi_output")
    with pytest.raises(AssertionError, match=r"IndexError.*\n +weight +sums\[0\]"):
        check_stopping_rule(has_few_events, task="objective")
