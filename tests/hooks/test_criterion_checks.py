import math

import numpy as np
import pytest

from treecraft import Criterion, TreecraftError
from treecraft.builtin.criteria import entropy, gini_impurity, variance
from treecraft.hooks.criterion_checks import call_criterion_function, validate_concavity

CRITERION = Criterion(impurity=min, name="custom")


@pytest.mark.parametrize("result", [math.nan, math.inf, None, "1", 1j, [1.0], np.ones(2)])
def test_call_criterion_function_names_criterion_and_input_for_an_invalid_result(result):
    with pytest.raises(TreecraftError, match=r"'custom' returned .* class shares \[0.25, 0.75\]"):
        call_criterion_function(CRITERION, lambda proportions: result, np.array([0.25, 0.75]))


@pytest.mark.parametrize("result", [1, True, np.float32(1), np.int8(1), np.array(1.0)])
def test_call_criterion_function_converts_any_real_number_to_float(result):
    assert repr(call_criterion_function(CRITERION, lambda proportions: result, np.ones(1))) == "1.0"


def test_call_criterion_function_chains_the_original_exception():
    with pytest.raises(TreecraftError, match=r"'custom' raised .* squares \[0, 1, 2\]") as error:
        call_criterion_function(
            CRITERION, lambda weight, target_sum, _: target_sum / weight, 0.0, 1.0, 2.0
        )
    assert isinstance(error.value.__cause__, ZeroDivisionError)


def test_call_criterion_function_reports_the_input_before_any_mutation():
    with pytest.raises(TreecraftError, match=r"table \[\[1, 0\], \[0, 1\]\]"):
        call_criterion_function(CRITERION, lambda table: table.fill(7), np.eye(2))


@pytest.mark.parametrize("class_count", [1, 2, 3, 10, 300])
@pytest.mark.parametrize(
    "impurity",
    [entropy, gini_impurity, lambda p: 1 - p.max(), lambda p: 1e12 * p[0], lambda p: -p @ p / 1e12],
)
def test_validate_concavity_accepts_a_concave_impurity(impurity, class_count):
    assert validate_concavity(Criterion(impurity=impurity, concave=True), class_count) is None


@pytest.mark.parametrize("class_count", [2, 3, 10])
@pytest.mark.parametrize(
    "impurity",
    [
        lambda p: p @ p,
        lambda p: 1e-12 * (p @ p),
        lambda p: gini_impurity(p) ** 2,
        lambda p: gini_impurity(p) + 0.1 * math.sin(30 * p.max()),
    ],
)
def test_validate_concavity_raises_for_a_non_concave_impurity(impurity, class_count):
    validate_concavity(Criterion(impurity=impurity), class_count)
    with pytest.raises(TreecraftError, match=r"'custom' is not concave.*Leave out concave=True"):
        validate_concavity(Criterion(impurity=impurity, concave=True, name="custom"), class_count)


def test_validate_concavity_weights_the_impurity_for_regression():
    def validate_regression_impurity(impurity):
        validate_concavity(Criterion(impurity=impurity, concave=True, task="regression"), 3)

    validate_regression_impurity(variance)
    validate_regression_impurity(lambda *sums: math.sqrt(variance(*sums)))
    with pytest.raises(TreecraftError, match="not concave"):
        validate_regression_impurity(lambda *sums: variance(*sums) ** 2)
