"""What the student learns from: real and synthetic rows, with the teacher's estimates."""

import numpy as np
from attrs import frozen

from treecraft.kernels.binned.arrays import BinnedTable
from treecraft.learn.distillation.sample import Sample
from treecraft.learn.distillation.synthetic_rows import generate_synthetic_rows
from treecraft.learn.distillation.teacher import NO_FOLD, Teacher
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.table.columns import Array

# The real rows' part of the weight rises with their number, and is halfway at this many.
MIN_REAL_FRACTION, MAX_REAL_FRACTION, HALFWAY_ROW_COUNT = 0.3, 0.9, 3000
SHARPENING_EXPONENT, SHARPENED_FRACTION = 6, 0.75


@frozen(eq=False)
class LabeledRows:
    """The rows of a sample, followed by synthetic rows, which have no support."""

    table: BinnedTable
    weights: Array
    supports: Array
    folds: Array  # A synthetic row is in the fold of the row that it is based on.
    labels: list[Array]  # the estimates of each fold's teacher, and at `NO_FOLD` their mean


def label_rows(sample: Sample, teacher: Teacher, thread_pool: ThreadPool) -> LabeledRows:
    """Return the rows of `sample` and new ones like them, labelled by `teacher`."""
    codes, source_rows = generate_synthetic_rows(
        sample.table, teacher.select_columns(NO_FOLD), teacher.importances[NO_FOLD]
    )
    table = sample.table._replace(codes=np.hstack([sample.table.codes, codes]))
    row_count = len(sample.weights)
    progress = row_count / (row_count + HALFWAY_ROW_COUNT)
    real_fraction = MIN_REAL_FRACTION + (MAX_REAL_FRACTION - MIN_REAL_FRACTION) * progress
    synthetic_weights = sample.weights[source_rows] * row_count / len(source_rows)
    labels = thread_pool.map_tasks(
        lambda fold: teacher.predict(fold, table.codes), range(sample.fold_count)
    )
    return LabeledRows(
        table,
        np.append(sample.weights * real_fraction, synthetic_weights * (1 - real_fraction)),
        np.append(sample.supports, np.zeros(len(source_rows))),
        np.append(sample.folds, sample.folds[source_rows]),
        [*labels, np.mean(labels, axis=0)],
    )


def transform_probabilities(probabilities: Array, cost_rows: Array | None) -> Array:
    """Return the outputs whose squared error the student minimizes.

    Sharpening directs its splits to where the predicted class changes. The square root magnifies
    the differences among small probabilities, as the log loss does, for the sake of rare classes.
    `cost_rows` is indexed by predicted and true class.

    >>> transform_probabilities(np.array([[0.5, 0.5], [0.6, 0.4], [0.99, 0.01]]), None).round(2)
    array([[0.71, 0.71],
           [0.92, 0.4 ],
           [1.  , 0.05]])
    """
    scores = probabilities
    if cost_rows is not None:
        costs = np.einsum("rt,pt->rp", probabilities, cost_rows) + np.finfo(float).tiny
        scores = costs.min(axis=1, keepdims=True) / costs
    sharpened = scores**SHARPENING_EXPONENT
    sharpened /= sharpened.sum(axis=1, keepdims=True)
    mixture = (1 - SHARPENED_FRACTION) * probabilities + SHARPENED_FRACTION * sharpened
    outputs: Array = np.sqrt(mixture)
    return outputs
