import inspect

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn import tree as sklearn_tree
from sklearn.ensemble import RandomForestClassifier

import treecraft
from treecraft import TreecraftError, predict, predict_proba, rules, segments, size
from treecraft.sklearn import from_sklearn

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3)).round(1) * [1, 1e-6, 1e9]
X_WITH_MISSING = np.where(RNG.random(X.shape) < 0.15, np.nan, X)
TARGETS = X[:, 0] + np.isnan(X_WITH_MISSING[:, 1]) + RNG.normal(size=300)
LABELS = np.array(["ash", "elm", "oak"])[np.digitize(TARGETS, [-0.5, 1])]
requires_categorical_splits = pytest.mark.skipif(
    "categorical_features" not in inspect.signature(sklearn_tree.DecisionTreeClassifier).parameters,
    reason="this scikit-learn has no categorical splits",
)


def generate_boundary_rows(estimator):
    """Return rows that reach each split, with values around the float32 rounding boundaries."""
    tree, rows = estimator.tree_, [X_WITH_MISSING]
    visits = estimator.decision_path(X_WITH_MISSING).toarray()
    for node in np.flatnonzero((tree.children_left >= 0) & np.isfinite(tree.threshold)):
        float32_threshold = np.float32(tree.threshold[node])
        neighbors = [
            float(np.nextafter(float32_threshold, direction)) for direction in (-1e30, 1e30)
        ]
        midpoints = [(float(float32_threshold) + neighbor) / 2 for neighbor in neighbors]
        boundaries = np.array([tree.threshold[node], float32_threshold, *midpoints])
        values = [
            *np.nextafter(boundaries, -np.inf),
            *boundaries,
            *np.nextafter(boundaries, np.inf),
        ]
        rows.append(np.tile(X_WITH_MISSING[visits[:, node].argmax()], (len(values), 1)))
        rows[-1][:, tree.feature[node]] = values
    return np.vstack(rows)


@pytest.mark.parametrize("data", [X, X_WITH_MISSING], ids=["complete", "missing_values"])
@pytest.mark.parametrize(
    "estimator",
    [
        sklearn_tree.DecisionTreeClassifier(random_state=0),
        sklearn_tree.DecisionTreeClassifier(
            max_leaf_nodes=20, class_weight="balanced", random_state=0
        ),
        sklearn_tree.ExtraTreeClassifier(min_samples_leaf=2, random_state=0),
    ],
)
def test_from_sklearn_matches_a_classifier_near_every_threshold(estimator, data):
    model, rows = from_sklearn(estimator.fit(data, LABELS)), generate_boundary_rows(estimator)
    assert predict(model, rows).tolist() == estimator.predict(rows).tolist()
    np.testing.assert_allclose(predict_proba(model, rows), estimator.predict_proba(rows), atol=1e-8)
    assert size(model.tree) == estimator.tree_.node_count


@pytest.mark.parametrize(("criterion", "data"), [("squared_error", X_WITH_MISSING), ("poisson", X)])
def test_from_sklearn_matches_a_regressor(criterion, data):
    estimator = sklearn_tree.DecisionTreeRegressor(
        criterion=criterion, min_samples_leaf=3, random_state=0
    )
    rows = generate_boundary_rows(estimator.fit(data, TARGETS**2))
    assert predict(from_sklearn(estimator), rows).tolist() == estimator.predict(rows).tolist()


def test_from_sklearn_matches_a_tie_broken_by_rounding_error():
    estimator = sklearn_tree.DecisionTreeClassifier().fit([[0]] * 3, list("abb"), [0.3, 0.1, 0.2])
    assert predict(from_sklearn(estimator), [[0]]).tolist() == [*estimator.predict([[0]])] == ["b"]


def test_from_sklearn_returns_a_model_that_saves_and_exports(tmp_path):
    frame = pd.DataFrame(X_WITH_MISSING, columns=["a", "b", "c"])
    estimator = sklearn_tree.DecisionTreeClassifier(max_depth=6, random_state=0).fit(frame, LABELS)
    treecraft.save(tmp_path / "model.json", from_sklearn(estimator, target="kind"))
    model, expected = treecraft.load(tmp_path / "model.json"), estimator.predict(frame).tolist()
    rule_list, sql = rules(model), treecraft.to_sql(model)
    assert [rule_list[index].prediction for index in segments(model, frame)] == expected
    assert [label for (label,) in duckdb.from_df(frame).project(sql).fetchall()] == expected
    assert "COALESCE" not in sql


@requires_categorical_splits
@pytest.mark.parametrize(
    "estimator_class", [sklearn_tree.DecisionTreeRegressor, sklearn_tree.ExtraTreeRegressor]
)
def test_from_sklearn_matches_categorical_splits(estimator_class):
    categories = np.array([f"category {index}" for index in range(70)] + [np.nan], object)
    frame = pd.DataFrame(
        {"x": X[:, 0], "c": categories[np.arange(300) % 71], "n": np.arange(300) % 5}
    )
    estimator = estimator_class(categorical_features=["c", "n"], random_state=0).fit(frame, TARGETS)
    rows = pd.concat([frame, frame.assign(x=-frame["x"]), frame.assign(c="unseen", n=9)])
    assert predict(from_sklearn(estimator), rows).tolist() == estimator.predict(rows).tolist()


@pytest.mark.parametrize(
    ("estimator", "names", "message"),
    [
        (sklearn_tree.DecisionTreeClassifier(), None, "not a fitted"),
        (RandomForestClassifier(1).fit(X, LABELS), None, r"forest.estimators_\[0\]"),
        (sklearn_tree.DecisionTreeRegressor().fit(X, X), None, "predicts 3 targets"),
        (sklearn_tree.DecisionTreeRegressor().fit(X, TARGETS), "aab", "3 columns"),
    ],
)
def test_from_sklearn_raises_for_an_invalid_estimator_or_names(estimator, names, message):
    with pytest.raises(TreecraftError, match=message):
        from_sklearn(estimator, names=names)
