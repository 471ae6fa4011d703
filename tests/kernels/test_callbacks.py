"""A compiled criterion is reused only while it gives the results of the Python function."""

import gc
import math
import sys
import weakref

import numpy as np
import pytest

import treecraft as tc
from treecraft.kernels.callbacks import build_callback, evaluate_class_impurities

EXPONENT = 2.0
TABLE = {"x": [1, 2, 3, 4], "y": list("aaab")}


def compute_power_impurity(proportions):
    return 1 - sum_powers(proportions)


def sum_powers(proportions):
    return (proportions**EXPONENT).sum()


def compute_root_score(impurity):
    return tc.rank_splits(TABLE, "y", criterion=tc.Criterion(impurity=impurity))[0].score


def build_impurity_callback(impurity):
    return build_callback(evaluate_class_impurities, impurity)


def test_build_callback_compiles_once_for_equal_closures():
    def create_impurity(scale):
        return lambda proportions: scale * proportions[0]

    callback = build_impurity_callback(create_impurity(2.0))
    assert not callback.compile_error
    assert build_impurity_callback(create_impurity(2.0)) is callback
    assert build_impurity_callback(create_impurity(3.0)) is not callback


def test_build_callback_recompiles_when_global_of_callee_changes(monkeypatch):
    assert not build_impurity_callback(compute_power_impurity).compile_error
    assert compute_root_score(compute_power_impurity) == pytest.approx(1 - 0.75**2 - 0.25**2)
    monkeypatch.setattr(sys.modules[__name__], "EXPONENT", 3.0)
    assert compute_root_score(compute_power_impurity) == pytest.approx(1 - 0.75**3 - 0.25**3)


def test_build_callback_recompiles_when_array_in_closure_changes():
    costs = np.ones(2)

    def compute_cost(proportions):
        return costs[0] * proportions[0] * proportions[1]

    initial_score = compute_root_score(compute_cost)
    costs[0] = 5
    assert compute_root_score(compute_cost) == pytest.approx(5 * initial_score)


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_build_callback_distinguishes_keyword_defaults():
    for power in (2.0, 3.0):
        score = compute_root_score(
            lambda proportions, *, power=power: 1 - (proportions**power).sum()
        )
        assert score == pytest.approx(1 - 0.75**power - 0.25**power)


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_build_callback_keeps_no_reference_to_interpreted_function():
    class ErrorRate:
        def __call__(self, proportions):
            return 1 - proportions.max()

    impurity = ErrorRate()
    reference = weakref.ref(impurity)
    assert compute_root_score(impurity) == 0.25
    del impurity
    gc.collect()
    assert reference() is None


def test_build_callback_distinguishes_library_functions_with_same_name():
    def create_impurity(square_root):
        return lambda proportions: square_root(proportions).sum()

    assert build_impurity_callback(create_impurity(math.sqrt)).compile_error
    assert not build_impurity_callback(create_impurity(np.sqrt)).compile_error


def test_rank_splits_interprets_criterion_when_compiled_results_differ():
    order = 2

    def compute_havrda_charvat_entropy(proportions):
        return ((proportions**order).sum() - 1) / (2 ** (1 - order) - 1)

    with pytest.warns(tc.TreecraftWarning, match="different results"):
        assert compute_root_score(compute_havrda_charvat_entropy) == pytest.approx(0.75)
