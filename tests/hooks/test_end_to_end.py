"""Growing with a plugin gives the correct tree, or an error that names the plugin."""

import math
import warnings
from functools import partial

import numpy as np
import pytest
from numba import njit
from scipy.special import entr

from treecraft import (
    Criterion,
    Leaf,
    TreecraftError,
    TreecraftWarning,
    grow,
    rank_splits,
    registered,
)
from treecraft.builtin.criteria import gain_per_split_bit, gini_impurity
from treecraft.hooks.criterion_checks import compute_impurity_decrease

RNG = np.random.default_rng(0)
DATA = {
    "x": RNG.normal(size=600),
    "with_missing": np.where(RNG.random(600) < 0.2, np.nan, RNG.normal(size=600)),
    "letter": RNG.choice(list("abcde"), size=600),
}
LABELS = (DATA["x"] > 0).astype(int) + (RNG.random(600) < 0.3)


def grow_with_criterion(criterion, **options):
    return grow(DATA, LABELS, criterion=criterion, stop="max_depth=4", **options)


def make_uncompilable(function):
    """Return an equivalent of `function` that numba cannot compile, because it calls SciPy."""
    return lambda array: function(array) if entr(0.5) else 0.0


def raise_for_pure_node(proportions):
    if proportions[0] > 0.6:
        raise KeyError("too pure")
    return gini_impurity(proportions)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "impurity",
    [
        lambda p: -(p[p > 0] * np.log2(p[p > 0])).sum(),
        lambda p: -np.sum(p * np.log2(np.maximum(p, 1e-300))),
    ],
)
def test_grow_compiles_a_numpy_expression_and_matches_the_builtin(impurity):
    criterion = Criterion(impurity=impurity, concave=True)
    assert grow_with_criterion(criterion) == grow_with_criterion("gain")


@pytest.mark.filterwarnings("error")
def test_rank_splits_distinguishes_closures_of_one_function():
    def build_scaled_criterion(factor):
        return Criterion(impurity=lambda proportions: factor * gini_impurity(proportions))

    with registered(criteria={"scaled": build_scaled_criterion}):
        unscaled = rank_splits(DATA, LABELS, criterion="scaled=1")[0]
        tripled = rank_splits(DATA, LABELS, criterion="scaled=3")[0]
    assert tripled.score == pytest.approx(3 * unscaled.score)


def test_grow_warns_once_and_matches_the_builtin_for_an_uncompilable_criterion():
    criterion = Criterion(impurity=lambda p: entr(p).sum(), concave=True, name="scipy_entropy")
    with pytest.warns(TreecraftWarning, match="'scipy_entropy'") as caught_warnings:
        models = [grow_with_criterion(criterion), grow_with_criterion(criterion)]
    assert len(caught_warnings) == 1
    assert models == [grow_with_criterion("gain")] * 2


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"impurity": raise_for_pure_node}, "raised KeyError.*class shares"),
        ({"impurity": make_uncompilable(raise_for_pure_node)}, "raised KeyError.*class shares"),
        ({"impurity": lambda p: p[7]}, "raised IndexError"),
        ({"impurity": lambda p: math.nan if p[0] > 0.6 else 1.0}, "returned nan for the class"),
        ({"impurity": lambda p: math.inf if p[0] > 0.6 else 1.0}, "returned inf"),
        ({"impurity": lambda p: "0.5"}, "returned '0.5'"),
        ({"impurity": lambda p: None if p[0] > 0.6 else 1.0}, "returned None"),
        ({"impurity": lambda p: p * (1 - p)}, "returned array"),
        ({"impurity": lambda p: p[0] * 1j}, r"returned .*j"),
        ({"impurity": lambda p: (p * p).sum(), "concave": True}, "not concave"),
        (
            {"score": lambda table: math.nan if table[0, 0] > 9 else 1.0},
            "returned nan for the table",
        ),
        ({"score": lambda table: 0.01 - table[0, 0] / table.sum()}, "returned -0.* for the table"),
        (
            {"impurity": gini_impurity, "score": lambda table: math.nan},
            "returned nan for the table",
        ),
    ],
)
def test_learner_error_names_an_invalid_criterion(fields, message):
    for learner in (grow, rank_splits):
        with pytest.raises(TreecraftError, match=f"(?s)'custom'.*{message}"):
            learner(DATA, LABELS, criterion=Criterion(**fields, name="custom"))


def test_grow_error_names_an_invalid_regression_criterion():
    criterion = Criterion(
        impurity=lambda weight, target_sum, sum_of_squares: math.sqrt(-sum_of_squares),
        task="regression",
        name="custom",
    )
    with pytest.raises(TreecraftError, match=r"'custom'.*sum of squares"):
        grow(DATA, DATA["x"], criterion=criterion)


@pytest.mark.parametrize(("name", "target"), [("squared_error", LABELS), ("gini", DATA["x"])])
def test_grow_raises_for_a_criterion_of_the_other_task(name, target):
    task = "regression" if name == "gini" else "classification"
    with pytest.raises(TreecraftError, match=name):
        grow(DATA, target, criterion=name, task=task)


@pytest.mark.parametrize("wrap", [lambda function: function, make_uncompilable])
@pytest.mark.parametrize(
    ("field_name", "function"), [("impurity", gini_impurity), ("score", gain_per_split_bit)]
)
def test_grow_is_unaffected_when_a_criterion_overwrites_its_argument(field_name, function, wrap):
    def overwrite_argument(array):
        result = function(array)
        array[:] = -1.0
        return result

    with warnings.catch_warnings(action="ignore", category=TreecraftWarning):
        model = grow_with_criterion(
            Criterion(**{field_name: wrap(overwrite_argument)}), multiway=False
        )
    assert model == grow_with_criterion(Criterion(**{field_name: function}), multiway=False)


def test_grow_finds_the_best_threshold_for_a_non_concave_impurity():
    oscillating = Criterion(impurity=lambda proportions: math.sin(40 * proportions[0]) ** 2)
    labels = np.random.default_rng(1).integers(2, size=3000)
    cumulative_counts = np.eye(2)[labels].cumsum(axis=0)
    gains = [
        compute_impurity_decrease(oscillating, np.array([left, cumulative_counts[-1] - left]))
        for left in cumulative_counts[:-1]
    ]
    model = grow({"x": np.arange(3000)}, labels, criterion=oscillating, stop="max_depth=1")
    assert model.tree.value.threshold == np.argmax(gains)


def test_grow_makes_a_leaf_when_a_rule_reads_a_nonexistent_split():
    def catch_exceptions(proposal):
        try:
            return proposal.score < 0
        except Exception:
            pytest.fail("the rule caught an exception")

    assert isinstance(grow({"x": [1, 1]}, ["a", "b"], stop=catch_exceptions).tree, Leaf)


class ScaledGini:
    def __call__(self, proportions):
        return 2 * gini_impurity(proportions)


def compute_scaled_gini(proportions, *, factor=2.0):
    return factor * gini_impurity(proportions)


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
@pytest.mark.parametrize(
    "impurity",
    [
        compute_scaled_gini,
        partial(compute_scaled_gini, factor=3.0),
        ScaledGini(),
        ScaledGini().__call__,
        njit(gini_impurity),
    ],
    ids=["keyword", "partial", "object", "method", "jitted"],
)
def test_grow_accepts_any_callable_as_impurity(impurity):
    criterion = Criterion(impurity=impurity, concave=True)
    assert grow_with_criterion(criterion) == grow_with_criterion("gini")


def test_grow_never_passes_a_negative_weight_to_a_criterion():
    criterion = Criterion(
        score=lambda table: gain_per_split_bit(table) if (table >= 0).all() else math.nan
    )
    weights = np.random.default_rng(2).random(600) + 0.5
    assert grow(DATA, LABELS, criterion=criterion, weights=weights).tree.children


def test_grow_error_names_a_rule_that_raises():
    def read_unknown_attribute(proposal):
        return proposal.gain < 1

    with pytest.raises(TreecraftError, match="'read_unknown_attribute' raised AttributeError"):
        grow(DATA, LABELS, stop=read_unknown_attribute)


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_grow_reports_an_exception_that_compiled_code_would_not_raise():
    criterion = Criterion(impurity=lambda p: min(-math.log(p[0]), -math.log(p[1])))
    with pytest.raises(TreecraftError, match="ValueError"):
        grow({"x": [1, 2, 3, 4]}, list("aabb"), criterion=criterion)


def test_grow_keeps_its_default_criterion_when_a_plugin_reuses_the_name():
    with registered(criteria={"gain": lambda: Criterion(impurity=lambda p: 0.0)}):
        assert grow({"x": [1, 2, 3]}, list("abb")).tree.value.threshold == 1
        with pytest.raises(TreecraftError, match="defined by"):
            grow({"x": [1, 2]}, list("ab"), criterion="gain")
