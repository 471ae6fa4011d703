"""Classification and regression metrics."""

from typing import Any, Self, TypeAlias

import numpy as np
from attrs import field, frozen

from treecraft.model.cost_matrix import CostMatrix
from treecraft.model.formatting import (
    format_estimate,
    format_percentage,
    format_value,
    format_weight,
)
from treecraft.prediction.batch import select_class_indices
from treecraft.pruning.cost_arrays import build_cost_rows
from treecraft.table.columns import Array
from treecraft.tree.terminal_text import format_table

_MIN_PROBABILITY = 1e-9  # so that a log loss is finite


@frozen
class ClassificationScores:
    """A classifier's scores. `confusion[i][j]` is the weight of class i predicted as class j.

    `baseline` has the scores of predicting the training class proportions for every row.
    """

    rows: int
    accuracy: float
    brier: float
    classes: tuple[Any, ...]
    confusion: tuple[tuple[float, ...], ...]
    baseline: Self | None = None

    def __str__(self) -> str:
        names = list(map(format_value, self.classes))
        confusion_rows = [["true \\ predicted", *names]]
        for name, weights in zip(names, self.confusion, strict=True):
            confusion_rows.append([name, *map(format_weight, weights)])
        return f"{_format_rows(self._build_metric_rows())}\n\n{_format_rows(confusion_rows)}"

    def _build_metric_rows(self) -> list[list[str]]:
        columns = _list_score_columns(self)
        return [
            _build_header(self, "majority"),
            [
                "accuracy",
                *(format_percentage(scores.accuracy, min_decimals=1) for scores in columns),
            ],
            ["Brier score", *(f"{scores.brier:.3f}" for scores in columns)],
        ]


@frozen
class CostSensitiveScores(ClassificationScores):
    """The scores of a classifier with `costs`. Its baseline predicts the class of least cost."""

    mean_cost: float = field(kw_only=True)

    def _build_metric_rows(self) -> list[list[str]]:
        mean_costs = [format_estimate(scores.mean_cost) for scores in _list_score_columns(self)]
        _, *rows = super()._build_metric_rows()
        return [_build_header(self, "constant"), ["mean cost", *mean_costs], *rows]


@frozen
class RegressionScores:
    """A regressor's R², root mean squared error and mean absolute error, over all outputs.

    `baseline` has the scores of predicting the training mean for every row.
    """

    rows: int
    r2: float
    rmse: float
    mae: float
    baseline: Self | None = None

    def __str__(self) -> str:
        columns = _list_score_columns(self)
        metric_rows = [
            _build_header(self, "mean"),
            ["R²", *(f"{scores.r2:z.3f}" for scores in columns)],
            ["root mean squared error", *(format_estimate(scores.rmse) for scores in columns)],
            ["mean absolute error", *(format_estimate(scores.mae) for scores in columns)],
        ]
        return _format_rows(metric_rows)


@frozen
class ObjectiveScores:
    """The mean loss under the objective named `objective`. It is negative for some objectives.

    `baseline` has the loss of predicting the root's estimate for every row.
    """

    rows: int
    objective: str
    loss: float
    baseline: Self | None = None

    def __str__(self) -> str:
        losses = [scores.loss for scores in _list_score_columns(self)]
        texts = [format_estimate(loss, abs(losses[0] - losses[-1])) for loss in losses]
        return _format_rows(
            [_build_header(self, "one leaf"), [f"mean loss ({self.objective})", *texts]]
        )


Scores: TypeAlias = ClassificationScores | RegressionScores | ObjectiveScores


def compute_scores(
    estimates: Array,
    y_true: Array,
    weights: Array,
    classes: tuple[Any, ...],
    cost_matrix: CostMatrix | None = None,
) -> Scores:
    """Score `estimates`, which has a column per class or, for regression, per output."""
    row_count = len(y_true)
    if y_true.ndim > 1:
        return _average_output_scores(estimates, y_true, weights)
    mean_loss = float(np.average(compute_row_losses(estimates, y_true), weights=weights))
    if classes:
        confusion = np.zeros((len(classes), len(classes)))
        known_estimates = estimates[:, : len(cost_matrix.columns)] if cost_matrix else estimates
        np.add.at(confusion, (y_true, select_class_indices(known_estimates, cost_matrix)), weights)
        accuracy = float(confusion.trace() / confusion.sum())
        confusion_rows = tuple(map(tuple, confusion.tolist()))
        fields = row_count, accuracy, mean_loss, classes, confusion_rows
        if cost_matrix is None:
            return ClassificationScores(*fields)
        return CostSensitiveScores(*fields, mean_cost=_compute_mean_cost(confusion, cost_matrix))
    variance = compute_variance(y_true, weights)
    r2 = 1 - mean_loss / variance if variance else float(not mean_loss)
    mae = float(np.average(np.abs(estimates[:, 0] - y_true), weights=weights))
    return RegressionScores(row_count, r2, mean_loss**0.5, mae)


def _average_output_scores(estimates: Array, y_true: Array, weights: Array) -> RegressionScores:
    """Return the means over the outputs of R², the squared error and the absolute error."""
    outputs: list[Any] = [
        compute_scores(estimates[:, [index]], column, weights, ())
        for index, column in enumerate(y_true.T)
    ]
    means = np.mean([(scores.r2, scores.rmse**2, scores.mae) for scores in outputs], axis=0)
    r2, squared_error, mae = means.tolist()
    return RegressionScores(len(y_true), r2, squared_error**0.5, mae)


def _compute_mean_cost(confusion: Array, cost_matrix: CostMatrix) -> float:
    predicted_classes = np.flatnonzero(confusion.any(axis=0))
    costs = build_cost_rows(cost_matrix, predicted_classes, len(confusion))
    return float((costs * confusion.T[predicted_classes]).sum() / confusion.sum())


def compute_variance(values: Array, weights: Array) -> float:
    """Return the weighted variance, which is exactly 0 if all values are equal."""
    with np.errstate(all="ignore"):  # The search raises for targets whose squares overflow.
        return float(np.cov(values - values[0], aweights=weights, ddof=0))


def compute_entropy(weights: Array) -> float:
    """Return the entropy of the proportions of `weights`, in nats."""
    proportions = weights[weights > 0] / weights.sum()
    return float(-(proportions * np.log(proportions.clip(np.finfo(float).tiny))).sum())


def compute_row_losses(estimates: Array, y_true: Array) -> Array:
    """Return each row's Brier score, summed over the classes, or its squared error."""
    y_true = y_true[..., None]
    is_regression = y_true.dtype.kind == "f"
    errors = estimates - (y_true if is_regression else y_true == range(estimates.shape[-1]))
    losses: Array = np.einsum("...i,...i", errors, errors)
    return losses


def compute_row_log_losses(probabilities: Array, y_true: Array) -> Array:
    """Return the negated logarithm of the probability of each row's class."""
    true_probabilities = probabilities[np.arange(len(y_true)), y_true]
    losses: Array = -np.log(np.maximum(true_probabilities, _MIN_PROBABILITY))
    return losses


def compute_row_costs(probabilities: Array, y_true: Array, cost_matrix: CostMatrix) -> Array:
    """Return the cost of the class that each row predicts. The last axis is that of the classes."""
    *shape, class_count = probabilities.shape
    y_pred = select_class_indices(probabilities.reshape(-1, class_count), cost_matrix)
    costs = build_cost_rows(cost_matrix, y_pred, class_count).reshape(*shape, class_count)
    return np.take_along_axis(costs, y_true[..., None], axis=-1)[..., 0]


def _list_score_columns(scores: Any) -> list[Any]:
    return [scores, scores.baseline] if scores.baseline else [scores]


def _build_header(scores: Scores, baseline_name: str) -> list[str]:
    header = [f"{scores.rows:,} row{'s' * (scores.rows != 1)}", "tree"]
    return [*header, baseline_name] if scores.baseline else header


def _format_rows(rows: list[list[str]]) -> str:
    return "\n".join(format_table(rows, right_align_values=True))
