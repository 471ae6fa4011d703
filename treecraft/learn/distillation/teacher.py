"""The teacher: a blend of two boosted ensembles, each trained once for every fold."""

from collections.abc import Sequence
from math import ceil, inf
from typing import NamedTuple

import numpy as np
from attrs import frozen

from treecraft.kernels.binned.arrays import (
    BinnedParameters,
    BinnedTree,
    allocate_statistics,
    allocate_tree,
    create_binned_workspace,
)
from treecraft.kernels.binned.boosting import (
    BoostingProblem,
    BoostingState,
    add_forest,
    boost_trees,
)
from treecraft.learn.distillation.sample import Sample
from treecraft.learn.metrics import compute_row_log_losses, compute_row_losses
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.table.columns import Array


class EnsembleConfig(NamedTuple):
    """The size of an ensemble's trees, and its learning rate."""

    max_depth: int
    max_leaves: int
    learning_rate: float


NO_FOLD = -1  # for the final tree, which is trained on every row
MAX_SELECTED_COLUMNS = 32
ENSEMBLE_CONFIGS = EnsembleConfig(2, 4, 0.2), EnsembleConfig(5, 16, 0.1)
ROW_FRACTION, COLUMN_FRACTION, MAX_TREE_COLUMNS = 0.6, 1 / 3, 100
MIN_LEAF_ROWS = 3.0
L2_PENALTIES = {"classification": 1.0, "regression": 5.0}
# Few thresholds, which differ from tree to tree, make the ensemble a smooth function.
MAX_THRESHOLD_COUNT = 3
TREES_PER_ROUND, MAX_ROUND_COUNT = 10, 20
# Boosting stops after this many rounds that did not remove this fraction of the initial loss.
MAX_FAILED_ROUNDS, MIN_IMPROVEMENT = 2, 0.001
_MIN_GAIN = 1e-9
_MIN_VARIANCE = 1e-12


class Ensemble:
    """The boosted trees of one fold, in a forest for each round."""

    def __init__(self, sample: Sample, fold: int, config: EnsembleConfig) -> None:
        self._sample, self._config = sample, config
        self._initial_scores = _compute_initial_scores(sample)
        self.forests: list[BinnedTree] = []
        column_count, row_count = sample.table.codes.shape
        output_count = len(self._initial_scores)
        self._problem = BoostingProblem(
            targets=sample.targets.astype(float),
            weights=sample.weights,
            training_rows=np.flatnonzero(sample.folds != fold),
            class_count=sample.class_count,
            learning_rate=config.learning_rate,
            row_fraction=ROW_FRACTION,
            column_count=_count_tree_columns(column_count),
        )
        self._parameters = BinnedParameters(
            output_count,
            config.max_leaves,
            config.max_depth,
            MIN_LEAF_ROWS,
            _MIN_GAIN,
            L2_PENALTIES[sample.dataset.task],
            MAX_THRESHOLD_COUNT,
        )
        self._state = BoostingState(
            scores=np.tile(self._initial_scores, (row_count, 1)),
            statistics=allocate_statistics(row_count, output_count),
            rows=np.empty(row_count, np.uint32),
            columns=np.arange(column_count),
        )
        self._workspace = create_binned_workspace(
            self._state.statistics, column_count, 2 * config.max_leaves, seed=1 + fold
        )
        self._validation_rows = np.flatnonzero(sample.folds == fold)

    def boost_round(self) -> None:
        """Add `TREES_PER_ROUND` trees."""
        shape = TREES_PER_ROUND, 2 * self._config.max_leaves
        forest = allocate_tree(shape, self._state.statistics.shape[1])
        inputs = self._sample.table, self._problem, self._parameters
        boost_trees(*inputs, self._state, self._workspace, forest)
        self.forests.append(forest)

    def get_validation_scores(self) -> Array:
        """Return the current scores of the rows in the fold."""
        scores: Array = self._state.scores[self._validation_rows]
        return scores

    def predict(self, codes: Array) -> Array:
        """Return the estimates for `codes`, which is indexed by column and row."""
        scores = np.tile(self._initial_scores, (codes.shape[1], 1))
        nodes = np.empty(len(scores), np.uint32)
        for forest in self.forests:
            add_forest(codes, forest, self._config.max_depth, nodes, scores)
        return _convert_scores(scores, self._sample.class_count)

    def compute_importances(self) -> Array:
        """Return each column's fraction of the gain of all the splits."""
        gains = np.zeros(len(self._sample.columns))
        for forest in self.forests:
            np.add.at(gains, forest.columns, forest.gains)
        return gains / (gains.sum() or 1)


@frozen(eq=False)
class Teacher:
    """The ensembles of each fold, with their weights and their results on the validation rows."""

    ensembles: Sequence[Sequence[Ensemble]]  # by fold, then by configuration
    blend_weights: Array
    importances: Array  # [fold, column], and at `NO_FOLD` their mean
    relative_loss: float  # the Brier score or squared error, divided by that of a constant
    log_likelihood_gain: float  # over a constant, per row

    def select_columns(self, fold: int) -> Array:
        """Return the indices of the most important columns, in ascending order."""
        ranking = np.argsort(-self.importances[fold].astype(np.float32), kind="stable")
        return np.sort(ranking[:MAX_SELECTED_COLUMNS])

    def predict(self, fold: int, codes: Array) -> Array:
        """Return the estimates of the ensembles that were not trained on `fold`."""
        pairs = zip(self.blend_weights, self.ensembles[fold], strict=True)
        estimates: Array = np.sum(
            [weight * ensemble.predict(codes) for weight, ensemble in pairs if weight], axis=0
        )
        return estimates


def train_teacher(sample: Sample, thread_pool: ThreadPool) -> Teacher:
    """Return the teacher for `sample`. Each fold's ensembles stop after the same round."""
    folds = range(sample.fold_count)
    rows = np.concatenate([np.flatnonzero(sample.folds == fold) for fold in folds])
    ensembles = [[Ensemble(sample, fold, config) for fold in folds] for config in ENSEMBLE_CONFIGS]
    constant = _convert_scores(
        np.tile(_compute_initial_scores(sample), (len(rows), 1)), sample.class_count
    )
    first, second = (
        _boost_until_converged(group, sample, rows, constant, thread_pool) for group in ensembles
    )
    targets, weights = sample.targets[rows], sample.weights[rows]
    blend_weights = _compute_blend_weights(first, second, sample.outputs[rows], weights)
    estimates = blend_weights[0] * first + blend_weights[1] * second
    losses = [
        (weights * compute_row_losses(array, targets)).sum() for array in (estimates, constant)
    ]
    deviances = [_compute_deviance(array, sample, rows) for array in (estimates, constant)]
    if not sample.class_count:  # The variance of a normal distribution is estimated too.
        deviances = list(np.log(np.maximum(deviances, _MIN_VARIANCE)) / 2)
    fold_ensembles = list(zip(*ensembles, strict=True))
    importances = [
        [ensemble.compute_importances() for ensemble in group] for group in fold_ensembles
    ]
    return Teacher(
        fold_ensembles,
        blend_weights,
        np.vstack([np.mean(importances, axis=1), np.mean(importances, axis=(0, 1))]),
        relative_loss=float(losses[0] / losses[1]) if losses[0] < losses[1] else 1.0,
        log_likelihood_gain=float(deviances[1] - deviances[0]),
    )


def _boost_until_converged(
    ensembles: Sequence[Ensemble],
    sample: Sample,
    rows: Array,
    constant: Array,
    thread_pool: ThreadPool,
) -> Array:
    """Keep the rounds up to the best one, and return its estimates for the validation `rows`."""
    min_improvement = MIN_IMPROVEMENT * _compute_deviance(constant, sample, rows)
    best_loss, best_round_count, best_estimates = inf, 0, constant
    for round_count in range(1, MAX_ROUND_COUNT + 1):
        thread_pool.map_tasks(Ensemble.boost_round, ensembles)
        scores = np.concatenate([ensemble.get_validation_scores() for ensemble in ensembles])
        estimates = _convert_scores(scores, sample.class_count)
        if (loss := _compute_deviance(estimates, sample, rows)) < best_loss - min_improvement:
            best_loss, best_round_count, best_estimates = loss, round_count, estimates
        elif round_count - best_round_count == MAX_FAILED_ROUNDS:
            break
    for ensemble in ensembles:
        del ensemble.forests[best_round_count:]
    return best_estimates


def _count_tree_columns(column_count: int) -> int:
    """Return the number of columns that each tree may split. An interaction needs two."""
    return min(max(ceil(column_count * COLUMN_FRACTION), 2), column_count, MAX_TREE_COLUMNS)


def _compute_initial_scores(sample: Sample) -> Array:
    if not sample.class_count:
        return np.zeros(1)  # The targets are centered.
    logits: Array = np.log(np.bincount(sample.targets, sample.weights, sample.class_count) + 0.5)
    return logits[1:] - logits[0] if sample.class_count == 2 else logits


def _convert_scores(scores: Array, class_count: int) -> Array:
    """Return the estimates for `scores`: a column for each class, or one for regression."""
    if not class_count:
        return scores
    logits = np.vstack([np.zeros(len(scores)), scores.T]) if class_count == 2 else scores.T.copy()
    odds = np.exp(logits - logits.max(axis=0))
    probabilities: Array = (odds / odds.sum(axis=0)).T
    return probabilities


def _compute_deviance(estimates: Array, sample: Sample, rows: Array) -> float:
    """Return the mean log loss or squared error of `estimates` for `rows`."""
    compute_losses = compute_row_log_losses if sample.class_count else compute_row_losses
    return float(
        np.average(compute_losses(estimates, sample.targets[rows]), weights=sample.weights[rows])
    )


def _compute_blend_weights(first: Array, second: Array, outputs: Array, weights: Array) -> Array:
    """Return the weights of least squared error, shrunk towards equality where rows are few."""
    errors = np.array([first, second]) - outputs
    products = np.einsum("irk,jrk,r->ij", errors, errors, weights)
    products += np.eye(2) * (products.trace() / len(weights) + _MIN_GAIN)
    blend_weights: Array = (products.diagonal()[::-1] - products[0, 1]).clip(0)
    blend_weights /= blend_weights.sum()
    return blend_weights
