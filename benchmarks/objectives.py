"""Objectives and monotonic constraints, on 200,000 × 20 at depth 8.

The uplift jobs need causalml or econml, and are left out without them. causalml requires xgboost,
which would overwrite the files of xgboost-cpu, so it is not in the `bench` extra. Install it with
`pip uninstall xgboost-cpu && pip install causalml`.
"""

import sys
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from benchmarks.datasets import REGRESSION, SEED, generate_numeric_dataset
from benchmarks.learners import train_treecraft
from benchmarks.timing import Job
from treecraft import Objective

MAX_DEPTH = 8
MIN_UPLIFT_LEAF_ROWS = 100  # causalml's default

NOTEBOOK_SQUARED_ERROR = Objective(
    compute_statistics=lambda target: np.column_stack([np.ones_like(target), target, target**2]),
    compute_estimate=lambda sums: sums[1] / sums[0],
    compute_loss=lambda sums, mean: sums[2] - 2 * mean * sums[1] + mean * mean * sums[0],
    concave=True,
)


def generate_jobs():
    data, target = generate_numeric_dataset(200_000, class_count=REGRESSION)
    rng = np.random.default_rng(SEED)

    def bind_treecraft(target, **options):
        return partial(train_treecraft, data, target, MAX_DEPTH, **options)

    def bind_sklearn(target, **options):
        estimator = DecisionTreeRegressor(max_depth=MAX_DEPTH, **options)
        return {"scikit-learn": partial(estimator.fit, data, target)}

    run = bind_treecraft(target, criterion=NOTEBOOK_SQUARED_ERROR)
    builtin = {"built-in `squared_error`": bind_treecraft(target)}
    yield Job("squared error as an `Objective`", run, builtin, 1 / 2)

    counts = rng.poisson(np.exp(target / 2)).astype(float)
    run = bind_treecraft(counts, criterion="poisson")
    yield Job("`poisson`", run, bind_sklearn(counts, criterion="poisson"), 10)

    outputs = np.column_stack([target, data[:, 5:7] * data[:, 3:5] + data[:, 7:9]])
    outputs[:, 1:] += rng.normal(size=(len(data), 2)) / 2
    yield Job("three outputs", bind_treecraft(outputs), bind_sklearn(outputs), 10)

    run = bind_treecraft(target, monotonic={"x3": 1})
    directions = [int(index == 3) for index in range(data.shape[1])]
    yield Job("monotonic in one column", run, bind_sklearn(target, monotonic_cst=directions), 10)

    noise = rng.normal(size=(len(data), 3))
    run = bind_treecraft(noise[:, 0], criterion=NOTEBOOK_SQUARED_ERROR)
    builtin = {"built-in `squared_error`": bind_treecraft(noise[:, 0])}
    yield Job("squared error as an `Objective`, pure noise", run, builtin, 1 / 2)
    yield Job("three outputs, pure noise", bind_treecraft(noise), bind_sklearn(noise), 10)

    yield from generate_uplift_jobs(data, target, rng)


def generate_uplift_jobs(data, effects, rng):
    """Yield jobs with a binary outcome, which all the baselines support."""
    arms = rng.integers(2, size=len(data))
    outcomes = 1.0 * (data[:, 5] + arms * effects + rng.normal(size=len(data)) > 0)
    frame = pd.DataFrame(data).add_prefix("x").assign(arm=arms)
    options = {"criterion": "uplift=arm", "min_branch": MIN_UPLIFT_LEAF_ROWS}
    run = partial(train_treecraft, frame, outcomes, MAX_DEPTH, **options)
    baselines = {
        name: partial(estimator.fit, data, arms, outcomes)
        for name, estimator in generate_uplift_estimators()
    }
    if baselines:
        yield Job("`uplift`", run, baselines, dict.fromkeys(baselines, 5))
    else:
        print("Skipping `uplift`: neither causalml nor econml is installed.", file=sys.stderr)


def generate_uplift_estimators():
    """Yield the installed single trees, each set to search all rows and columns."""
    limits = {"max_depth": MAX_DEPTH, "min_samples_leaf": MIN_UPLIFT_LEAF_ROWS}
    if find_spec("causalml"):
        from causalml.inference.tree import CausalTreeRegressor, UpliftTreeClassifier

        yield "causalml's `CausalTreeRegressor`", CausalTreeRegressor(honesty=False, **limits)
        yield "causalml's `UpliftTreeClassifier`", UpliftTreeClassifier(control_name=0, **limits)
    if find_spec("econml"):
        from econml.grf import CausalForest

        single_tree = {"n_estimators": 1, "max_samples": 1.0, "inference": False, "honest": False}
        yield "econml's `CausalForest` of one tree", CausalForest(**single_tree, **limits)
