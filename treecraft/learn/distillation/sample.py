"""The rows that distillation learns from, in the form that its kernels take."""

from functools import cached_property

import numpy as np
from attrs import frozen

from treecraft.kernels.binned.arrays import BinnedTable
from treecraft.learn.distillation.binning import BinnedColumn, bin_table
from treecraft.learn.metrics import compute_variance
from treecraft.table.columns import Array, Dataset
from treecraft.table.dataset import get_sample_weights

MAX_SAMPLE_ROWS = 12_000
MAX_FOLD_ROWS = 15_000  # Folds are skipped, down to two, so that rows times folds stays below this.
CLASSES_PER_ROW_COST = 2  # For those two limits, a row counts once for each this many classes.
# A dominant class keeps this many rows for each row of the others, and at least the second number.
MAX_MAJORITY_RATIO, MIN_MAJORITY_ROWS = 20, 2500
_MIN_WEIGHT = 1e-9  # so that no weight is lost in a sum


@frozen(eq=False)
class Sample:
    """Some or all of the rows of `dataset`."""

    dataset: Dataset
    table: BinnedTable
    columns: list[BinnedColumn]
    targets: Array  # class indices, or numbers minus `target_mean` and divided by `target_scale`
    weights: Array  # An average row of the rarest class has 1. They make up for the omitted rows.
    supports: Array  # each row's weight in `dataset`
    folds: Array
    fold_count: int  # Any later folds are always trained on.
    has_complete_class: bool  # whether it has all the rows of some class, or of a regression
    target_mean: float
    target_scale: float

    @property
    def class_count(self) -> int:
        """The number of classes, or 0 for regression."""
        return len(self.dataset.target.categories)

    @cached_property
    def outputs(self) -> Array:
        """The targets in the form of estimates: a column for each class, or one for regression."""
        return np.eye(self.class_count)[self.targets] if self.class_count else self.targets[:, None]


def draw_sample(dataset: Dataset, folds: Array, directions: Array) -> Sample:
    """Return the sample of `dataset`, given each row's fold and each column's constraint."""
    fractions = _compute_sampling_fractions(dataset)
    rows = np.flatnonzero(np.random.RandomState(0).random_sample(len(fractions)) < fractions)
    all_weights, targets = get_sample_weights(dataset), dataset.target.values[rows]
    weights = all_weights[rows] / all_weights.mean() * (fractions.max() / fractions[rows])
    weights = weights.clip(_MIN_WEIGHT)
    mean, scale = 0.0, 1.0
    if dataset.task == "regression":
        mean = float(targets[0] + np.average(targets - targets[0], weights=weights))
        scale = compute_variance(targets, weights) ** 0.5 or 1.0
        targets = (targets - mean) / scale
    return Sample(
        dataset,
        *bin_table(dataset.table.take(rows), directions),
        targets,
        weights,
        supports=all_weights[rows],
        folds=folds[rows],
        fold_count=min(int(folds.max()) + 1, count_affordable_folds(dataset)),
        has_complete_class=bool(fractions.max() == 1),
        target_mean=mean,
        target_scale=scale,
    )


def count_affordable_folds(dataset: Dataset) -> int:
    """Return the greatest number of folds that distillation validates on."""
    row_count = _compute_sampling_fractions(dataset).sum()
    return max(2, int(MAX_FOLD_ROWS / _compute_row_cost(dataset) / row_count))


def _compute_row_cost(dataset: Dataset) -> float:
    return max(1, len(dataset.target.categories) / CLASSES_PER_ROW_COST)


def _compute_sampling_fractions(dataset: Dataset) -> Array:
    """Return each row's probability of being sampled.

    Every class is limited to the same number of rows, so a rare class keeps all of its own.
    """
    row_count, max_count = dataset.table.row_count, MAX_SAMPLE_ROWS / _compute_row_cost(dataset)
    if dataset.task == "regression":
        return np.full(row_count, min(max_count / row_count, 1))
    counts = np.bincount(dataset.target.values)
    ascending = np.sort(counts)
    # Entry i is the limit if exactly the classes before i are below it.
    limits = (max_count - ascending.cumsum() + ascending) / np.arange(len(counts), 0, -1)
    majority_limit = max(MAX_MAJORITY_RATIO * (row_count - counts.max()), MIN_MAJORITY_ROWS)
    fractions: Array = np.minimum(min(limits.max(), majority_limit) / counts.clip(1), 1)
    return fractions.take(dataset.target.values)
