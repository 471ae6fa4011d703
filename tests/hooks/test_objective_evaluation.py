"""Each fault of an objective is an error that names the objective and the value."""

import math

import attrs
import numpy as np
import pytest

import treecraft as tc
from tests.learn.objectives import EFFECT, RATE, SQUARED_ERROR
from tests.search.test_sorted_splitter import list_splits

DATA = {"x": np.arange(40.0) % 7, "side": np.tile([0.5, 2.0], 20), "y": np.arange(40) % 5}


def raise_for_small_nodes(sums, mean):
    if sums[0] == 6:
        raise KeyError("six rows")
    return sums[2] - 2 * mean * sums[1] + mean * mean * sums[0]


@pytest.mark.filterwarnings("ignore:.*could not be compiled")
@pytest.mark.parametrize("learner", [tc.grow, tc.rank_splits, tc.fit])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"compute_statistics": lambda y: y}, r"shape \(40,\) from compute_statistics"),
        ({"compute_statistics": lambda y: [y, y]}, r"shape \(2, 40\) .* \(40, statistic_count\)"),
        ({"compute_statistics": lambda y: 1 / 0}, "ZeroDivisionError.* compute_statistics.*'y'"),
        ({"compute_statistics": lambda y, z: y}, "TypeError.* compute_statistics"),
        ({"compute_statistics": lambda y: np.log(y)[:, None]}, r"\[-inf\] .* with y = 0"),
        ({"compute_estimate": lambda sums: sums[3]}, r"IndexError.* compute_estimate.*\[40, 80"),
        ({"compute_estimate": lambda sums: None}, "None from compute_estimate"),
        ({"compute_estimate": lambda sums: np.eye(2)}, "a float or a 1-D array"),
        ({"compute_estimate": lambda sums: math.nan}, r"no finite estimate .* \[40, 80, 240\]"),
        ({"compute_loss": lambda sums, mean: sums}, r"array\(.* from compute_loss"),
        ({"compute_loss": lambda sums, mean: math.inf}, "inf from compute_loss .* estimate [12]"),
        ({"compute_loss": raise_for_small_nodes}, r"six rows.* compute_loss, for the sums \[6, "),
        ({"compute_loss": lambda sums, mean: sums[0] * mean**2}, "is not concave"),
        ({"output_names": ("a", "b")}, "has 2 output_names"),
        ({"side_columns": "sid"}, "side column .* no column 'sid'. Did you mean 'side'"),
    ],
)
def test_learner_error_names_objective_and_value(learner, changes, message):
    objective = attrs.evolve(SQUARED_ERROR, **changes, name="custom")
    with pytest.raises(tc.TreecraftError, match=f"The objective 'custom' .*{message}"):
        learner(DATA, "y", criterion=objective)


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"side": [None] + [1] * 39}, {}, "'side' is missing in 1 of"),
        ({"side": [-2] * 40}, {}, "exposure has the value -2"),
        ({"side": [0] * 40}, {}, "an exposure of 0"),
        ({"side": ["long"] * 40}, {}, "exposure has the value 'long'"),
        ({"y": [0] * 40}, {}, "no finite estimate"),
        ({"y": [-1, 1] * 20}, {}, "target has the value -1"),
        ({}, {"task": "classification"}, "predicts numbers"),
        ({}, {"features": ["x", "side"]}, "lists 'side'.* a side column"),
        ({}, {"stop": "chi_square"}, "does not apply to an objective"),
        ({}, {"costs": {(0, 1): 2}}, "classification"),
    ],
)
def test_grow_raises_for_invalid_poisson_input(changes, options, message):
    with pytest.raises(tc.TreecraftError, match=message):
        tc.grow(DATA | changes, "y", criterion="poisson=side", **options)


@pytest.mark.parametrize(
    "impurity",
    [
        lambda weight, total, squares: -total / weight * math.log(max(total / weight, 1e-12)),
        lambda weight, total, squares: -total / weight * math.log(total / weight),
        lambda weight, total, squares: squares * weight / (total * total + 1),
    ],
)
def test_grow_refuses_regression_criterion_that_depends_on_location(impurity):
    criterion = tc.Criterion(impurity=impurity, task="regression", name="custom")
    with pytest.raises(tc.TreecraftError, match=r"'custom' depends on the location.*Objective"):
        tc.grow(DATA, "y", criterion=criterion, task="regression")


def test_grow_accepts_regression_criterion_whose_gains_do_not_depend_on_location():
    criterion = tc.Criterion(impurity=lambda w, total, _: -((total / w) ** 2), task="regression")
    options = {"task": "regression", "stop": "max_depth=1"}
    model, expected = (tc.grow(DATA, "y", criterion=c, **options) for c in (criterion, None))
    assert list_splits(model) == list_splits(expected)


def test_grow_gives_same_tree_for_objective_that_does_not_compile():
    from scipy.special import xlogy

    slow = attrs.evolve(RATE, compute_loss=lambda s, rate: s[1] * rate - xlogy(s[0], rate))
    with pytest.warns(tc.TreecraftWarning, match="could not be compiled"):
        model = tc.grow(DATA, "y", criterion=slow)
    assert list_splits(model) == list_splits(tc.grow(DATA, "y", criterion=RATE))


def test_grow_interprets_objective_whose_compiled_form_differs():
    def compute_loss(sums, mean):
        half = 2 ** -(len(sums) - 2)  # It is 0 in numba's integer arithmetic.
        return half * (sums[2] - 2 * mean * sums[1] + mean * mean * sums[0])

    with pytest.warns(tc.TreecraftWarning, match="different results from Python"):
        model = tc.grow(DATA, "y", criterion=attrs.evolve(SQUARED_ERROR, compute_loss=compute_loss))
    assert list_splits(model) == list_splits(tc.grow(DATA, "y", criterion=SQUARED_ERROR))


def test_grow_leaves_data_unchanged_when_objective_overwrites_its_arguments():
    def compute_statistics(target, side):
        target *= 2
        side *= 2
        return np.column_stack([target, side])

    def compute_estimate(sums):
        sums /= sums[1]
        return sums[0]

    data = {name: values.astype(float) for name, values in DATA.items()}
    functions = {"compute_statistics": compute_statistics, "compute_estimate": compute_estimate}
    model = tc.grow(data, "y", criterion=attrs.evolve(RATE, **functions))
    assert list_splits(model) == list_splits(tc.grow(DATA, "y", criterion=RATE))
    assert all((data[name] == DATA[name]).all() for name in DATA)


def test_compute_statistics_gets_floats_or_python_objects():
    arguments = []

    def compute_statistics(*arrays):
        arguments.extend(arrays)
        return np.column_stack([np.ones(2), arrays[0] == "yes", arrays[0] == "yes"])

    data = {"x": [1, 2, 3], "n": [4, 5, None], "b": [True, False, True], "y": ["no", "yes", None]}
    objective = attrs.evolve(
        SQUARED_ERROR, compute_statistics=compute_statistics, side_columns=("n", "b")
    )
    model = tc.grow(data, "y", criterion=objective)
    assert [array.tolist() for array in arguments] == [["no", "yes"], [4, 5], [1, 0]]
    assert [array.dtype for array in arguments] == [object, float, float]
    assert tc.predict(model, {"x": [1, 2]}).tolist() == [0, 1]
    assert [feature.name for feature in model.features] == ["x"]


def test_stopping_rule_gets_weight_and_sums_of_objective():
    proposals = []
    tc.grow(DATA, "y", criterion=EFFECT, stop=lambda p: proposals.append((p, p.table)) or True)
    [(proposal, table)] = proposals
    assert (proposal.task, proposal.weight) == ("objective", 40)
    assert proposal.totals == (40, 20, 20, 40, 40) == tuple(table.sum(axis=0))


def test_objective_is_named_after_its_factory():
    def build_mean():
        return tc.Objective(len, len, lambda sums, mean: 0.0)

    assert build_mean().name == "build_mean"
    with pytest.raises(tc.TreecraftError, match="output_names must be distinct"):
        tc.Objective(len, len, len, output_names=["a", "a"])
    with pytest.raises(tc.TreecraftError, match="compute_loss must be a function, not 3"):
        tc.Objective(len, len, 3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "compute_estimate", [lambda s: (s[1] / s[0], s[0]), lambda s: [s[1] / s[0], s[0]]]
)
def test_grow_compiles_objective_whose_estimate_is_tuple_or_list(compute_estimate):
    objective = attrs.evolve(
        SQUARED_ERROR,
        compute_estimate=compute_estimate,
        compute_loss=lambda sums, outputs: (
            sums[2] + outputs[0] * (outputs[0] * sums[0] - 2 * sums[1])
        ),
    )
    model = tc.grow(DATA, "y", criterion=objective)
    assert list_splits(model) == list_splits(tc.grow(DATA, "y", criterion=SQUARED_ERROR))
    assert tc.predict(model, DATA).shape == (40, 2)
