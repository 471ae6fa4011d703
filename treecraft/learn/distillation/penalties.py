"""The squared error that a split must remove, in the units of a `Sample`."""

from math import log, sqrt

import numpy as np

from treecraft.learn.distillation.sample import Sample
from treecraft.learn.distillation.teacher import Teacher
from treecraft.learn.metrics import compute_entropy
from treecraft.table.columns import Array

# A penalty is the target's impurity, times the square root of the row count, times the first number
# plus the second times the teacher's relative loss.
PENALTY_FACTORS = {"classification": (0.024, 0.044), "regression": (0.017, 0.01)}


def compute_student_penalty(sample: Sample, teacher: Teacher, cost_rows: Array | None) -> float:
    """Return the penalty for learning from the teacher. The impurity of classes is the entropy."""
    impurity = 1.0
    if sample.class_count:
        class_weights = np.bincount(sample.targets, sample.weights, sample.class_count)
        impurity = compute_entropy(class_weights)
        if cost_rows is not None:  # The student's outputs treat a costly class as a frequent one.
            impurity = max(impurity, compute_entropy(class_weights * np.ptp(cost_rows, axis=0)))
        impurity *= sqrt(min(1, impurity / log(2)))  # Ranking a rare class takes more leaves.
    return impurity * _compute_relative_penalty(sample, teacher)


def compute_lookahead_penalty(sample: Sample, teacher: Teacher) -> float:
    """Return the penalty for learning from the real targets, which also covers their noise.

    The best of n splits of noise removes about 2 log(n) times the variance of one output.
    """
    deviations = sample.outputs - np.average(sample.outputs, axis=0, weights=sample.weights)
    variance = float(np.average(deviations**2, axis=0, weights=sample.weights).sum())
    noise_fraction = teacher.relative_loss / max(1, sample.class_count - 1)
    noise_gain = 2 * log(sample.table.code_counts.sum()) * noise_fraction
    return variance * (_compute_relative_penalty(sample, teacher) + noise_gain)


def _compute_relative_penalty(sample: Sample, teacher: Teacher) -> float:
    constant, slope = PENALTY_FACTORS[sample.dataset.task]
    return float(sample.weights.sum() ** 0.5 * (constant + slope * teacher.relative_loss))
