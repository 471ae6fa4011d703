import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from treecraft import (
    Criterion,
    TreecraftError,
    TreecraftWarning,
    fit,
    grow,
    height,
    leaves,
    predict_proba,
)
from treecraft.sklearn import TreeClassifier, TreeRegressor

PENGUINS = pd.read_csv(Path(__file__).parents[2] / "examples" / "penguins.csv")
X, Y = PENGUINS.drop(columns="species"), PENGUINS["species"]


def get_expected_failed_checks(estimator):
    reason = "Cross-validation assigns repeated rows to several folds, but a weighted row to one."
    return {"check_sample_weight_equivalence_on_dense_data": reason} if estimator.prune else {}


@parametrize_with_checks(
    [TreeClassifier(), TreeRegressor(), TreeClassifier(prune=False), TreeRegressor(prune=False)],
    expected_failed_checks=get_expected_failed_checks,
)
def test_estimator_passes_sklearn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [TreeClassifier(), TreeRegressor()])
def test_estimator_passes_sklearn_column_name_check(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_classifier_matches_fit_on_strings_and_missing_values():
    estimator, model = TreeClassifier().fit(X, Y), fit(PENGUINS, "species")
    assert estimator.model_ == model
    assert estimator.classes_.tolist() == ["Adelie", "Chinstrap", "Gentoo"]
    np.testing.assert_array_equal(estimator.predict_proba(X), predict_proba(model, X))


def test_classifier_matches_grow_without_pruning():
    estimator = TreeClassifier(prune=False, criterion="gini", max_depth=3, stop="min_samples=20")
    expected = grow(X, Y, criterion="gini", stop=["max_depth=3", "min_samples=20"])
    assert estimator.fit(X, Y).model_ == expected


@pytest.mark.parametrize(
    "convert", [np.asarray, lambda frame: frame.values.tolist(), pd.DataFrame.copy]
)
def test_classifier_preserves_column_types_in_arrays_and_lists(convert):
    data = convert(X.set_axis(range(10, 10 + X.shape[1]), axis=1))
    probabilities = TreeClassifier(prune=False).fit(data, Y).predict_proba(data)
    np.testing.assert_array_equal(probabilities, predict_proba(grow(X, Y), X))


def test_regressor_accepts_a_polars_frame():
    frame = pl.DataFrame({"metal": ["tin", "zinc", None], "size": [1, 1, 1]})
    estimator = TreeRegressor(prune=False).fit(frame, pl.Series("price", [2, 4, 3]))
    assert estimator.predict(frame).tolist() == pytest.approx([7 / 3, 11 / 3, 3])
    assert estimator.feature_importances_.tolist() == [1, 0]


@pytest.mark.parametrize("prune", [True, False])
def test_classifier_respects_size_limits(prune):
    def fit_tree(**limits):
        return TreeClassifier(prune=prune, multiway=False, **limits).fit(X, Y).model_.tree

    assert height(fit_tree(max_depth=1)) == 1
    assert len(list(leaves(fit_tree(max_leaves=3)))) == 3
    tree = fit_tree(min_weight_fraction_leaf=0.25)
    assert min(leaf.value.weight for leaf in leaves(tree)) >= 86


def test_categorical_accepts_names_and_indices():
    frame = pd.DataFrame({"a": [1, 2, 3], "b": [1, 2, 3]})
    for categorical in (["b"], [1], "b"):
        model = TreeClassifier(categorical=categorical).fit(frame, [0, 1, 0]).model_
        assert [feature.categorical for feature in model.features] == [False, True]


def test_predict_proba_keeps_a_column_for_a_class_of_zero_weight():
    estimator = TreeClassifier(prune=False).fit([[1], [2], [3]], list("abc"), [1, 0, 1])
    assert estimator.classes_.tolist() == ["a", "b", "c"]
    assert estimator.predict_proba([[1], [3]]).tolist() == [[1, 0, 0], [0, 0, 1]]


def test_clone_preserves_a_custom_criterion():
    constant_criterion = Criterion(score=lambda table: 0.0)
    estimator = clone(TreeClassifier(prune=False, max_depth=1, criterion=constant_criterion)).fit(
        X, Y
    )
    assert estimator.model_ == grow(X, Y, criterion=constant_criterion, stop="max_depth=1")
    assert estimator.model_ != grow(X, Y, stop="max_depth=1")


def test_fit_suggests_a_name_for_a_misspelled_criterion():
    with pytest.raises(TreecraftError, match="Did you mean 'gini'"):
        TreeClassifier(criterion="gimi").fit(X, Y)


def test_grid_search_runs_a_pipeline_in_two_processes():
    pipeline = make_pipeline(FunctionTransformer(), TreeClassifier())
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [1, 4]}, cv=3, n_jobs=2)
    search = pickle.loads(pickle.dumps(search.fit(X, Y)))
    assert search.best_params_ == {"treeclassifier__max_depth": 4}
    assert search.score(X, Y) > 0.9


def test_bagging_accepts_strings_and_missing_values():
    ensemble = BaggingClassifier(TreeClassifier(prune=False), 5, max_features=0.8, random_state=0)
    assert cross_val_score(ensemble, X, Y, cv=3).mean() > 0.9


def test_boosting_improves_on_a_single_stump():
    points = np.random.default_rng(0).normal(size=(400, 2))
    is_inside = (points**2).sum(axis=1) < 1.4
    stump = TreeClassifier(max_depth=1, prune=False)
    boosted = AdaBoostClassifier(stump, n_estimators=40).fit(points, is_inside)
    assert stump.fit(points, is_inside).score(points, is_inside) < 0.75
    assert boosted.score(points, is_inside) > 0.9


def test_categorical_accepts_a_boolean_mask():
    data, labels = np.arange(9.0).reshape(3, 3), [0, 1, 0]
    model = TreeClassifier(categorical=[False, False, True]).fit(data, labels).model_
    assert [feature.categorical for feature in model.features] == [False, False, True]


def test_fit_raises_for_a_categorical_mask_of_the_wrong_length():
    data, labels = np.arange(9.0).reshape(3, 3), [0, 1, 0]
    with pytest.raises(TreecraftError, match="needs 3 booleans"):
        TreeClassifier(categorical=[True]).fit(data, labels)


@pytest.mark.parametrize("prune", [True, False])
def test_classifier_accepts_a_class_weight_of_zero_or_for_an_absent_class(prune):
    X, y = np.arange(60)[:, None] / 7, np.repeat(list("abc"), 20)
    classifier = TreeClassifier(prune=prune, class_weight={"a": 0}).fit(X, y)
    assert classifier.classes_.tolist() == list("abc")
    assert not classifier.predict_proba(X)[:, 0].any()
    classifier.set_params(class_weight={"a": 1, "b": 1, "c": 1, "d": 5})
    assert classifier.fit(X, y).score(X, y) == 1
    with pytest.warns(TreecraftWarning, match="'d', which is not a class"):
        assert classifier.set_params(class_weight={"d": 5}).fit(X, y).score(X, y) == 1


def test_classifier_keeps_a_feature_that_equals_the_target():
    X = pd.DataFrame({"flag": [0, 1] * 30, "noise": np.arange(60) % 7})
    assert TreeClassifier().fit(X, X["flag"].to_numpy()).score(X, X["flag"]) == 1


def test_classifier_passes_features_groups_and_missing_strategy_to_fit():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(200, 3)), np.arange(200) % 20
    y = X[:, 0] + rng.normal(size=200) > 0
    X[:20, 0] = np.nan
    options = {"features": [0, 2], "missing_strategy": "fractional"}
    classifier = TreeClassifier(**options).fit(X, y, groups=groups)
    assert classifier.model_ == fit(X, y, groups=groups, **options)
    assert classifier.predict(X).shape == (200,)
    assert classifier.feature_importances_[1] == 0
