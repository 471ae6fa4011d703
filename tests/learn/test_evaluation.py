from functools import partial

import numpy as np
import pytest
from sklearn import metrics

from tests.learn.helpers import generate_noisy_table
from treecraft import TreecraftError, evaluate, fit, grow, predict, predict_proba

WEIGHTS = 1 + np.arange(90) % 3


def test_evaluate_matches_scikit_learn_for_classification():
    model = fit(generate_noisy_table(200), "y")
    data = generate_noisy_table(90, 1, missing_fraction=0.2)
    scores, y_true, y_pred = evaluate(model, data, weights=WEIGHTS), data["y"], predict(model, data)
    squared_errors = (predict_proba(model, data) - (y_true[:, None] == model.classes)) ** 2
    confusion = metrics.confusion_matrix(y_true, y_pred, sample_weight=WEIGHTS)
    assert scores.accuracy == pytest.approx(np.average(y_pred == y_true, weights=WEIGHTS))
    assert scores.brier == pytest.approx(np.average(squared_errors.sum(axis=1), weights=WEIGHTS))
    assert np.array_equal(scores.confusion, confusion)


def test_evaluate_matches_scikit_learn_for_regression():
    model = fit(generate_noisy_table(200, task="regression"), "y")
    data = generate_noisy_table(90, 1, "regression")
    scores, y_pred = evaluate(model, data, weights=WEIGHTS), predict(model, data)
    functions = metrics.r2_score, metrics.root_mean_squared_error, metrics.mean_absolute_error
    expected = [function(data["y"], y_pred, sample_weight=WEIGHTS) for function in functions]
    assert [scores.r2, scores.rmse, scores.mae] == pytest.approx(expected)
    assert scores.baseline.r2 <= 0


def test_evaluate_reports_an_unseen_class_but_not_a_missing_target():
    model = grow({"x": [1, 2, 3], "y": list("bcc")}, "y")
    scores = evaluate(model, {"x": [1, 1, 3, 3], "y": ["a", "b", "c", None]})
    assert str(scores).splitlines() == [
        "3 rows        tree  majority",
        "accuracy     66.7%     33.3%",
        "Brier score  0.667     0.889",
        "",
        "true \\ predicted  b  c  a",
        "b                 1  0  0",
        "c                 0  1  0",
        "a                 1  0  0",
    ]


def test_evaluate_scores_an_overfitting_learner_at_chance():
    rng = np.random.default_rng(0)
    x, y = rng.random((600, 3)), rng.random(600) < 0.5
    assert evaluate(grow(x, y), x, y).accuracy == 1
    assert evaluate(grow, x, y).accuracy == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(("row_count", "scored_row_count"), [(3, 3), (500, 500), (30_000, 6000)])
def test_evaluate_skips_folds_after_5000_rows_when_quick(row_count, scored_row_count):
    data = {"x": np.arange(row_count) % 2, "y": np.arange(row_count) % 2}
    assert evaluate(grow, data, "y", quick=True).rows == scored_row_count


@pytest.mark.parametrize(
    ("subject", "row_count", "options", "message"),
    [(grow, 1, {}, "at least 2 rows"), (grow, 9, {"folds": 1}, "2 or more"), (3, 9, {}, "Model")],
)
def test_evaluate_raises_for_invalid_arguments(subject, row_count, options, message):
    with pytest.raises(TreecraftError, match=message):
        evaluate(subject, generate_noisy_table(row_count), "y", **options)


def test_evaluate_does_not_leak_a_column_that_the_learner_drops():
    data = generate_noisy_table(200)
    scores = evaluate(partial(grow, drop=["leak"]), data | {"leak": data["y"]}, "y")
    assert scores.accuracy == evaluate(grow, data, "y").accuracy < 1


@pytest.mark.parametrize("option", [{"weights": "w"}, {"task": "regression"}, {"categorical": "w"}])
def test_evaluate_raises_when_the_learner_has_an_encoding_option(option):
    with pytest.raises(TreecraftError, match=f"Pass `{next(iter(option))}` to evaluate itself"):
        evaluate(partial(grow, **option), {"w": range(1, 11), "y": [0, 1] * 5}, "y")
