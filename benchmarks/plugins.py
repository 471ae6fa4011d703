"""User-defined criteria, on 100,000 × 20 at depth 8."""

from functools import partial
from math import log2

import numpy as np

from benchmarks.datasets import generate_numeric_dataset
from benchmarks.learners import train_sklearn, train_treecraft
from benchmarks.timing import Job
from treecraft import Criterion

MAX_DEPTH = 8


def compute_entropy_with_loop(class_proportions):
    entropy = 0.0
    for proportion in class_proportions:
        if proportion > 0:
            entropy -= proportion * log2(proportion)
    return entropy


def compute_entropy_with_numpy(class_proportions):
    nonzero_proportions = class_proportions[class_proportions > 0]
    return -(nonzero_proportions * np.log2(nonzero_proportions)).sum()


def generate_jobs():
    dataset = generate_numeric_dataset(100_000)

    def bind_criterion(criterion):
        return partial(train_treecraft, *dataset, MAX_DEPTH, criterion=criterion)

    builtin_gain = {"built-in `gain`": bind_criterion("gain")}
    criterion = Criterion(impurity=compute_entropy_with_loop, concave=True)
    yield Job("entropy as a loop", bind_criterion(criterion), builtin_gain, 1 / 1.25)
    criterion = Criterion(impurity=compute_entropy_with_numpy, concave=True)
    yield Job("entropy as a NumPy expression", bind_criterion(criterion), builtin_gain, 1 / 3)

    sklearn_gini = {
        "scikit-learn's Gini": partial(train_sklearn, *dataset, MAX_DEPTH, criterion="gini")
    }
    criterion = Criterion(impurity=compute_entropy_with_loop)
    yield Job("the loop, evaluating every threshold", bind_criterion(criterion), sklearn_gini, 2)
    yield Job("`hellinger`", bind_criterion("hellinger"), sklearn_gini, 2)
