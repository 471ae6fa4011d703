import math
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from attrs import evolve

from tests.learn.objectives import POWERS, RATE, SQUARED_ERROR
from treecraft import Objective, TreecraftError, TreecraftWarning, registered
from treecraft.testing import check_criterion, check_objective

CALL_COUNTER = count()
compute_moments, compute_squared_error = (
    SQUARED_ERROR.compute_statistics,
    SQUARED_ERROR.compute_loss,
)

# The loss has a penalty for each leaf, so it is not proportional to the weights.
RIDGE = evolve(
    SQUARED_ERROR,
    compute_estimate=lambda sums: sums[1] / (sums[0] + 1),
    compute_loss=lambda sums, mean: sums[2] - 2 * mean * sums[1] + mean * mean * (sums[0] + 1),
    concave=False,
)
# Its estimate minimizes the loss only among integers.
ROUNDED = evolve(SQUARED_ERROR, compute_estimate=lambda sums: np.rint(sums[1] / sums[0]))
SECOND_OUTPUT = evolve(SQUARED_ERROR, compute_statistics=lambda y: compute_moments(y[:, 1]))


@pytest.mark.parametrize(
    "objective",
    [
        "poisson",
        "poisson=years",
        "multi_output",
        SQUARED_ERROR,
        RATE,
        POWERS,
        RIDGE,
        ROUNDED,
        SECOND_OUTPUT,
    ],
)
def test_check_objective_accepts_a_valid_objective(objective):
    assert check_objective(objective) is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"compute_statistics": lambda y: y}, r"returned the shape \(300,\)"),
        ({"compute_statistics": lambda y: [y**0, y, y**2]}, r"returned the shape \(3, 300\)"),
        ({"compute_statistics": lambda y: y.total}, "raised AttributeError.* pass data and target"),
        ({"compute_estimate": lambda sums: sums[5]}, "raised IndexError.* in compute_estimate"),
        ({"compute_estimate": lambda sums: math.nan}, "has no finite estimate"),
        ({"compute_estimate": lambda sums: sums[: 1 + (sums[0] < 3)]}, "must have the same shape"),
        ({"compute_loss": lambda sums, mean: sums - mean}, "must return one finite number"),
        ({"compute_loss": lambda sums: 0.0}, "raised TypeError.* in compute_loss"),
        (
            {"compute_statistics": lambda y: compute_moments(y + next(CALL_COUNTER))},
            "from compute_statistics .* must be deterministic",
        ),
        (
            {"compute_estimate": lambda sums: next(CALL_COUNTER)},
            "from compute_estimate .* must be deterministic",
        ),
        (
            {"compute_loss": lambda sums, mean: next(CALL_COUNTER)},
            "from compute_loss .* must be deterministic",
        ),
        (
            {"compute_estimate": lambda sums: 1.001 * sums[1] / sums[0]},
            "must minimize compute_loss",
        ),
        ({"compute_loss": lambda *inputs: -compute_squared_error(*inputs)}, "must minimize"),
        (
            {"compute_loss": lambda sums, mean: compute_squared_error(sums, mean) / sums[0]},
            "total over the rows, not their mean",
        ),
        (
            {"compute_loss": lambda sums, mean: compute_squared_error(sums, mean) ** 2 / sums[0]},
            "is not concave",
        ),
        (
            {"compute_loss": lambda sums, mean: compute_squared_error(sums, mean) - 1},
            "concave=True needs a loss that is proportional to the weights",
        ),
        (
            {
                "compute_estimate": lambda sums: sums[1] / sums[0] if sums[0] > 1 else math.nan,
                "compute_loss": lambda sums, mean: mean * sums[0] / (sums[0] - 1),
            },
            r"from compute_loss for the sums \[1, .* Held-out sums",
        ),
        (
            {
                "compute_loss": lambda sums, rate: (
                    sums[0] * rate - (sums[1] and sums[1] * math.log(rate))
                )
            },
            "raised ValueError.* Held-out sums",
        ),
    ],
)
def test_check_objective_names_the_violation_when_objective_is_invalid(fields, message):
    with pytest.raises(AssertionError, match=f"The objective 'mean' .*{message}"):
        check_objective(evolve(SQUARED_ERROR, **fields))


def test_check_objective_detects_a_different_result_when_compiled():
    def compute_loss(sums, mean):
        is_rare = 2 < sums[1] / sums[0] < 2.3 and sums[0] > 10  # No sample of `grow` is here.
        squared_error = sums[2] - 2 * mean * sums[1] + mean * mean * sums[0]
        return squared_error * (1 - is_rare * len(sums) ** -1)

    objective = evolve(SQUARED_ERROR, compute_loss=compute_loss, concave=False)
    with pytest.raises(AssertionError, match=r"compiled, but .* in plain Python"):
        check_objective(objective)


def test_check_objective_warns_when_a_function_does_not_compile():
    objective = evolve(
        SQUARED_ERROR, compute_estimate=lambda sums: float(Fraction(sums[1]) / sums[0])
    )
    with pytest.warns(TreecraftWarning, match="could not be compiled"):
        check_objective(objective)


def test_check_objective_describes_the_synthetic_columns_when_it_fails():
    objective = evolve(RATE, compute_estimate=lambda sums: sums[0] / (sums[1] + 1))
    with pytest.raises(AssertionError, match="synthetic: counts in a 1-D target, counts in 'side'"):
        check_objective(objective)


def test_check_objective_uses_data_when_synthetic_columns_are_rejected():
    objective = Objective(
        lambda words: compute_moments(np.array([len(word.strip()) for word in words])),
        SQUARED_ERROR.compute_estimate,
        compute_squared_error,
    )
    data = {"x": range(20), "word": ["a" * length for length in range(1, 21)]}
    with pytest.raises(AssertionError, match="pass data and target"):
        check_objective(objective)
    check_objective(objective, data, "word")
    with pytest.raises(AssertionError, match=r"must minimize compute_loss\.$"):
        check_objective(evolve(objective, compute_estimate=lambda sums: sums[1]), data, "word")


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e6), (0, 0.1)])
def test_check_objective_ignores_rounding_errors_when_target_is_extreme(scale, offset):
    rng = np.random.default_rng(0)
    data, target = {"x": rng.random(200)}, offset + scale * rng.normal(size=200)
    assert check_objective(SQUARED_ERROR, data, target) is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["gini"], "is a Criterion"), (["poisson", {"x": [1]}], "both data and target")],
)
def test_check_objective_raises_when_arguments_are_invalid(arguments, message):
    with pytest.raises(TreecraftError, match=message):
        check_objective(*arguments)


def test_check_criterion_checks_an_objective_or_its_name():
    objective = evolve(SQUARED_ERROR, compute_estimate=lambda sums: sums[1])
    check_criterion("poisson")
    with registered(criteria={"total": lambda: objective}):
        for spec in (objective, "total"):
            with pytest.raises(AssertionError, match="must minimize"):
                check_criterion(spec)
