"""Scoring a model on held-out rows, or a learner by cross-validation."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from math import ceil
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from attrs import evolve
from toolz import peekn

from treecraft.errors import TreecraftError
from treecraft.hooks.model_objective import attach_objective
from treecraft.hooks.registry import CriterionSpec
from treecraft.learn.cross_validation import assign_stratified_folds, generate_folds
from treecraft.learn.duplicates import analyze_rows
from treecraft.learn.feature_selection import mask_identifiers
from treecraft.learn.identifiers import find_identifiers
from treecraft.learn.metrics import ObjectiveScores, Scores, compute_scores
from treecraft.learn.training_set import build_criterion_dataset, is_multi_output
from treecraft.model.record import Model, require_model
from treecraft.prediction.aggregation import sum_final_statistics
from treecraft.prediction.batch import predict, predict_proba
from treecraft.pruning.objective_losses import compute_objective_losses, encode_labeled_rows
from treecraft.runtime.progress import report_progress, use_progress_callback
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights
from treecraft.table.kinds import Task
from treecraft.table.objective_columns import decode_objective_arguments
from treecraft.table.targets import AmbiguousTaskError

Learner: TypeAlias = Callable[[Any, Any], Model]

_QUICK_SCORED_ROW_COUNT = 5000  # The standard error of an accuracy is then at most 0.007.


def evaluate(
    subject: Model | Learner,
    data: Any,
    target: Any = None,
    *,
    weights: Any = None,
    folds: int = 5,
    quick: bool = False,
    task: Task | None = None,
    categorical: Iterable[str] = (),
    drop: Iterable[str] = (),
    features: Iterable[str] | None = None,
    groups: Any = None,
    criterion: CriterionSpec | None = None,
) -> Scores:
    """Score a model on `data`, or a learner such as `fit` by cross-validation.

    The options after `weights` apply to a learner. `quick` skips the folds after 5,000 scored rows.
    `criterion` is passed on to a learner; for a model, it is as for `recount`.

    >>> from treecraft import grow
    >>> data = {"x": [1, 2, 3, 4, 5, 11, 12, 13, 14, 15], "y": list("aaaaabbbbb")}
    >>> evaluate(grow(data, "y"), {"x": [0, 9], "y": ["a", "a"]}).confusion
    ((1.0, 1.0), (0.0, 0.0))
    >>> scores = evaluate(grow, data, "y")
    >>> scores.accuracy, scores.baseline.accuracy
    (1.0, 0.5)
    """
    if isinstance(subject, Model) or not callable(subject):
        model = attach_objective(require_model(subject), criterion)
        validation_set = encode_labeled_rows(model.node_table, data, target, weights)
        return _compute_pooled_scores([(model, validation_set)])
    if not isinstance(folds, Integral) or folds < 2:
        raise TreecraftError(f"folds is {folds!r}. Give an integer, 2 or more.")
    if criterion is not None:
        subject = partial(subject, criterion=criterion)
    build_dataset = partial(
        build_criterion_dataset,
        data,
        target,
        subject.keywords.get("criterion") if isinstance(subject, partial) else None,
        weights=weights,
        categorical=categorical,
        drop=drop,
        features=features,
        groups=groups,
        reads_excluded_keys=True,
    )
    try:
        dataset = build_dataset(task=task)
    except AmbiguousTaskError as error:
        dataset, subject = build_dataset(task="regression"), _require_objective(subject, error)
    row_count = dataset.table.row_count
    if row_count < 2:
        raise TreecraftError("Cross-validation needs at least 2 rows, and the table has 1.")
    scored_fold_count = folds
    if quick:
        scored_fold_count = min(folds, ceil(_QUICK_SCORED_ROW_COUNT * folds / row_count))
    return _compute_pooled_scores(_train_on_folds(subject, dataset, folds, scored_fold_count))


def _require_objective(learner: Learner, error: AmbiguousTaskError) -> Learner:
    """Return a learner that raises `error` unless it has an objective, which needs no task."""

    def learn_model(data: Any, target: Any) -> Model:
        if require_model(model := learner(data, target)).objective:
            return model
        raise error

    return learn_model


def _train_on_folds(
    learner: Learner, dataset: Dataset, fold_count: int, scored_fold_count: int
) -> Iterator[tuple[Model, Dataset]]:
    """Yield the model and the validation set of each of the first `scored_fold_count` folds."""
    dataset = find_identifiers(dataset)
    order, originals = analyze_rows(mask_identifiers(dataset))
    groups = originals
    if dataset.groups is not None:
        ungrouped_codes = dataset.groups.max() + 1 + originals
        groups = np.where(dataset.groups < 0, ungrouped_codes, dataset.groups)
    dataset = dataset.take(order)
    all_folds = generate_folds(dataset, assign_stratified_folds(dataset, fold_count, groups[order]))
    folds = islice(all_folds, scored_fold_count)
    for fold_index, (training_set, validation_set) in enumerate(folds):
        report_progress("scoring", fold_index / scored_fold_count)
        with use_progress_callback(lambda *_: None):
            model = learner(training_set, dataset.target.feature.name)
        model = attach_objective(require_model(model))
        yield model, encode_labeled_rows(model.node_table, validation_set, None, None)


def _compute_pooled_scores(models_with_datasets: Iterable[tuple[Model, Dataset]]) -> Scores:
    """Return the scores over the rows of all datasets, each predicted by its own model."""
    [(model, _)], models_with_datasets = peekn(1, models_with_datasets)
    if model.objective and not is_multi_output(model.objective.definition):
        return _compute_objective_scores(model.objective.name, models_with_datasets)
    chunks, distinct_costs = [], set()
    for model, dataset in models_with_datasets:
        classes, weights = dataset.target.categories, get_sample_weights(dataset)
        y_true = (
            decode_objective_arguments(dataset)[0] if model.objective else dataset.target.values
        )
        chunks.append((*_compute_estimates(model, dataset), y_true, weights))
        distinct_costs.add(model.costs)
    if len(distinct_costs) > 1:
        raise TreecraftError("The learner's `costs` differ between folds. Give it constant costs.")
    cost_matrix = model.node_table.cost_matrix if model.costs else None
    estimates, baseline_estimates, y_true, weights = map(np.concatenate, zip(*chunks, strict=True))
    baseline: Any = compute_scores(baseline_estimates, y_true, weights, classes, cost_matrix)
    scores = compute_scores(estimates, y_true, weights, classes, cost_matrix)
    return evolve(scores, baseline=baseline)


def _compute_objective_scores(
    objective_name: str, models_with_datasets: Iterable[tuple[Model, Dataset]]
) -> ObjectiveScores:
    row_count, loss, baseline_loss, weight = 0, 0.0, 0.0, 0.0
    for model, dataset in models_with_datasets:
        statistics = sum_final_statistics(model.node_table, dataset)
        node_losses, final_losses = compute_objective_losses(model.node_table, statistics)
        row_count, weight = row_count + dataset.table.row_count, weight + statistics[:, 0].sum()
        loss, baseline_loss = loss + final_losses.sum(), baseline_loss + node_losses[0]
    baseline: Any = ObjectiveScores(row_count, objective_name, float(baseline_loss / weight))
    return ObjectiveScores(row_count, objective_name, float(loss / weight), baseline)


def _compute_estimates(model: Model, dataset: Dataset) -> tuple[Array, Array]:
    """Return the model's estimate and the baseline's for each row."""
    root: Any = model.tree.value.summary
    row_count = dataset.table.row_count
    if not model.classes:
        baseline = np.tile(root.estimate if model.objective else root.mean, (row_count, 1))
        return predict(model, dataset.table).reshape(row_count, -1), baseline
    unseen_class_padding = (0, len(dataset.target.categories) - len(model.classes))
    probabilities = np.pad(predict_proba(model, dataset.table), ((0, 0), unseen_class_padding))
    class_proportions = np.pad(root.counts, unseen_class_padding) / root.weight
    return probabilities, np.tile(class_proportions, (row_count, 1))
