import pickle

import numpy as np
import pytest
from scipy.stats import chi2_contingency, f_oneway

from treecraft import Proposal, TreecraftError, chi_square, max_depth, min_gain, min_samples
from treecraft.testing import check_stopping_rule, proposal

RULES = [max_depth(3), min_samples(20), min_gain(0.1), chi_square(), chi_square(corrected=True)]


def build_proposal_without_split(depth=0, weight=10.0):
    """Return a proposal that fails the test if a rule triggers the split search."""
    return Proposal(depth, weight, (weight, 0.0), "classification", lambda: pytest.fail("searched"))


def has_p_value(split_proposal, p_value, **options):
    """Return whether `chi_square` stops just below alpha = `p_value`, and not just above it."""
    stops_below = chi_square(p_value * 0.999, **options)(split_proposal)
    stops_above = chi_square(p_value * 1.001, **options)(split_proposal)
    return stops_below and not stops_above


def build_regression_proposal(*groups):
    sums = [[len(group), np.sum(group), np.square(group).sum()] for group in groups]
    return proposal(sums, task="regression")


@pytest.mark.parametrize("task", ["classification", "regression"])
@pytest.mark.parametrize("rule", RULES, ids=repr)
def test_builtin_rule_passes_check_stopping_rule(rule, task):
    check_stopping_rule(rule, task=task, classes=[3])


def test_builtin_rules_are_equal_after_pickling():
    assert pickle.loads(pickle.dumps(RULES)) == RULES


def test_max_depth_stops_at_its_depth_without_a_search():
    proposals = [build_proposal_without_split(depth) for depth in (1, 2, 3)]
    assert list(map(max_depth(2), proposals)) == [False, True, True]


def test_min_samples_tolerates_rounding_without_a_search():
    weights = (9.99, 10 - 1e-14, 10)
    proposals = [build_proposal_without_split(weight=weight) for weight in weights]
    assert list(map(min_samples(10), proposals)) == [True, False, False]


@pytest.mark.parametrize("scale", [1, 1e-18])
def test_min_gain_tolerates_rounding_at_any_scale(scale):
    scores = (0.29, 0.3 - 1e-16, 0.31)
    proposals = [proposal([[1, 0], [0, 1]], score=score * scale) for score in scores]
    assert list(map(min_gain(0.3 * scale), proposals)) == [True, False, False]


@pytest.mark.parametrize(
    "table", [[[4, 2], [2, 0], [0, 4]], [[4, 1], [2, 5]], [[3, 1.5, 9]] * 2 + [[1, 4, 2]]]
)
def test_chi_square_matches_pearson_test_ignoring_empty_branches_and_classes(table):
    p_value = chi2_contingency(table, correction=False).pvalue
    assert has_p_value(proposal(table), p_value)
    assert has_p_value(proposal(np.pad(table, 1)), p_value)


def test_chi_square_multiplies_p_value_by_candidate_count_when_corrected():
    split_proposal = proposal([[4, 2], [2, 0], [0, 4]], candidates=10)
    assert has_p_value(split_proposal, 0.035674)
    assert has_p_value(split_proposal, 0.35674, corrected=True)


def test_chi_square_stops_when_only_one_class_is_present():
    assert chi_square()(proposal([[50, 0], [50, 0]]))


def test_chi_square_matches_f_test_for_regression():
    groups = [1.0, 2.5, 3.0], [2.0, 4.0, 5.5, 6.0], [0.5, 1.0]
    assert has_p_value(build_regression_proposal(*groups), f_oneway(*groups).pvalue)


def test_chi_square_needs_residual_degrees_of_freedom_for_a_perfect_regression_split():
    assert not chi_square()(build_regression_proposal([1, 1], [2, 2]))
    assert chi_square()(build_regression_proposal([1], [2]))


@pytest.mark.parametrize(
    ("rule", "option"),
    [
        *[(max_depth, n) for n in (-1, 2.5, "3", None, True)],
        *[(min_samples, n) for n in (-1, float("nan"))],
        (min_gain, -0.1),
        *[(chi_square, alpha) for alpha in (0, 5, "5%")],
    ],
)
def test_builtin_rule_raises_for_an_invalid_option(rule, option):
    with pytest.raises(TreecraftError, match=f"{rule.__name__} needs .*, not {option!r}"):
        rule(option)
