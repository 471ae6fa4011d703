import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import DataConversionWarning
from sklearn.metrics import mean_poisson_deviance, r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.learn.objectives import RATE
from treecraft import TreecraftError, TreecraftWarning, fit, grow
from treecraft.builtin.objectives import poisson
from treecraft.sklearn import TreeClassifier, TreeRegressor

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(0.5, 3, (300, 3)), columns=["age", "side", "noise"])
COUNTS = RNG.poisson(X["side"] * np.where(X["age"] < 1.5, 3, 0.5))
LABELS = np.where(X["age"] + RNG.normal(size=300) > 2.5, "bad", "good")
OUTPUTS = pd.DataFrame({"u": COUNTS, "v": X["noise"].round() + RNG.normal(size=300)})


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize(
    "monotonic",
    [{"noise": -1}, {2: -1}, [0, 0, -1], np.array([0, 0, -1]), pd.Series({"noise": -1, "age": 0})],
)
def test_monotonic_accepts_names_indices_and_sequences(prune, monotonic):
    estimator = clone(TreeRegressor(prune=prune, monotonic=monotonic)).fit(X, COUNTS)
    expected = (fit if prune else grow)(X, COUNTS, task="regression", monotonic={"noise": -1})
    assert estimator.model_ == expected


@pytest.mark.parametrize("direction", [1, -1])
def test_monotonic_constrains_same_class_as_sklearn(direction):
    data, constraints = X[["age"]].to_numpy(np.float32), [direction]
    reference = DecisionTreeClassifier(max_depth=1, monotonic_cst=constraints).fit(data, LABELS)
    estimator = TreeClassifier(prune=False, criterion="gini", max_depth=1, monotonic=constraints)
    probabilities = estimator.fit(data, LABELS).predict_proba(data)
    np.testing.assert_allclose(probabilities, reference.predict_proba(data))


@pytest.mark.parametrize(
    ("monotonic", "message"),
    [
        ([1, 0], "needs 3 directions"),
        ([2, 0, 0], r"monotonic\['age'\] is 2"),
        ([True, False, False], "is True"),
        ({"agee": 1}, "Did you mean 'age'"),
        ({"age": False}, "is False"),
        ({3: 1}, "not a feature"),
        ({0: 1, "age": -1}, "twice"),
        ("age", "monotonic is 'age'"),
    ],
)
def test_fit_raises_for_invalid_monotonic(monotonic, message):
    with pytest.raises(TreecraftError, match=message):
        TreeRegressor(monotonic=monotonic).fit(X, COUNTS)


def test_costs_change_predictions_but_not_probabilities():
    plain = TreeClassifier(prune=False, max_depth=2).fit(X, LABELS)
    estimator = clone(plain).set_params(costs={("bad", "good"): 5}).fit(X, LABELS)
    probabilities = estimator.predict_proba(X)
    np.testing.assert_array_equal(probabilities, plain.predict_proba(X))
    expected = np.where(5 * probabilities[:, 0] >= probabilities[:, 1], "bad", "good")
    assert estimator.predict(X).tolist() == expected.tolist() != plain.predict(X).tolist()


def test_classifier_passes_costs_to_fit():
    costs = {("bad", "good"): 5}
    assert TreeClassifier(costs=costs).fit(X, LABELS).model_ == fit(X, LABELS, costs=costs)


def test_costs_accept_class_without_rows():
    estimator = TreeClassifier(costs={("bad", "good"): 5, ("rare", "good"): 9})
    assert estimator.fit(X, LABELS).model_.costs == (("bad", "good", 5),)
    estimator.fit(X, ["rare", *LABELS[1:]], sample_weight=np.arange(300) > 0)
    assert estimator.model_.costs == (("bad", "good", 5),)


def test_fit_reports_invalid_costs():
    with pytest.warns(TreecraftWarning, match="costs names 'bda'"):
        TreeClassifier(costs={("bda", "good"): 5}).fit(X, LABELS)
    with pytest.raises(TreecraftError, match="costs has the key 'bad'"):
        TreeClassifier(costs={"bad": 5}).fit(X, LABELS)


@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize(
    ("data", "criterion"),
    [(X, "poisson=side"), (X, RATE), (X.to_numpy(), "poisson=1"), (pl.DataFrame(X), RATE)],
)
def test_regressor_takes_side_columns_from_x(prune, data, criterion):
    estimator = TreeRegressor(prune=prune, criterion=criterion, max_depth=1, monotonic=[-1, 0, 0])
    rates = clone(estimator).fit(data, COUNTS).predict(data)
    np.testing.assert_allclose(rates, np.where(X["age"] < 1.5, 3, 0.5), rtol=0.25)
    assert estimator.fit(data, COUNTS).feature_importances_.tolist() == [1, 0, 0]


def test_monotonic_accepts_zero_for_side_column():
    estimator = TreeRegressor(criterion=RATE, monotonic={"age": -1, "side": 0})
    assert estimator.fit(X, COUNTS).model_.monotonic == (("age", -1),)


def test_score_returns_loss_reduction_with_side_column():
    estimator = TreeRegressor(criterion=poisson("side")).fit(X, COUNTS)
    estimator, weights = pickle.loads(pickle.dumps(estimator)), 1 + np.arange(300) % 3
    baseline_loss, loss = (
        mean_poisson_deviance(COUNTS, rates * X["side"], sample_weight=weights)
        for rates in (COUNTS.sum() / X["side"].sum(), estimator.predict(X))
    )
    assert estimator.score(X, COUNTS, weights) == pytest.approx(baseline_loss - loss)


@pytest.mark.parametrize(("criterion", "y"), [("poisson", COUNTS), (None, OUTPUTS)])
def test_score_returns_r2_when_objective_predicts_target(criterion, y):
    estimator = TreeRegressor(criterion=criterion).fit(X, y)
    assert estimator.score(X, y) == r2_score(y, estimator.predict(X))


def test_grid_search_scores_objective_in_two_processes():
    estimator = TreeRegressor(prune=False, criterion=RATE, threads=1)
    search = GridSearchCV(estimator, {"max_depth": [0, 1, 8]}, cv=3, n_jobs=2).fit(X, COUNTS)
    assert search.best_params_ == {"max_depth": 1}
    assert search.cv_results_["mean_test_score"][0] == pytest.approx(0)


def test_classifier_rejects_objective():
    with pytest.raises(TreecraftError, match="Use TreeRegressor"):
        TreeClassifier(criterion="poisson").fit(X, LABELS)


@pytest.mark.parametrize(
    ("y", "expected_names"),
    [
        (OUTPUTS, ("u", "v")),
        (pl.DataFrame(OUTPUTS), ("u", "v")),
        (OUTPUTS.to_numpy(), ("y0", "y1")),
        (OUTPUTS.to_numpy().tolist(), ("y0", "y1")),
    ],
)
def test_regressor_matches_sklearn_for_several_outputs(y, expected_names):
    estimator = TreeRegressor(prune=False, max_depth=3).fit(X, y)
    expected = DecisionTreeRegressor(max_depth=3).fit(X, OUTPUTS).predict(X)
    np.testing.assert_allclose(estimator.predict(X), expected)
    assert estimator.model_.objective.output_names == expected_names


def test_cross_val_score_accepts_several_outputs():
    assert cross_val_score(TreeRegressor(), X, OUTPUTS, cv=3).mean() > 0.2


def test_regressor_flattens_y_with_one_column():
    with pytest.warns(DataConversionWarning):
        estimator = TreeRegressor().fit(X, COUNTS[:, None])
    assert (estimator.predict(X).shape, estimator.model_.objective) == ((300,), None)


def test_fit_raises_for_invalid_outputs():
    with pytest.raises(ValueError, match="y contains NaN"):
        TreeRegressor().fit(X, OUTPUTS.where(OUTPUTS > 0))
    with pytest.raises(ValueError, match="1d array"):
        TreeClassifier().fit(X, OUTPUTS > 0)
