"""Training of one tree with each library, from unencoded data and with equivalent settings.

A `max_depth` of None means unlimited depth.
"""

from functools import partial

import lightgbm
import numpy as np
import pandas as pd
import xgboost
import ydf
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treecraft as tc
from benchmarks.datasets import is_regression_target
from benchmarks.timing import Job

ydf.verbose(0)


def train_treecraft(data, target, max_depth, threads=2, **options):
    task = "regression" if is_regression_target(target) else "classification"
    stop = [tc.max_depth(max_depth)] if max_depth else []
    return tc.grow(data, target, stop=stop, multiway=False, task=task, threads=threads, **options)


def train_sklearn(data, target, max_depth, threads=2, weights=None, criterion="entropy"):
    """Train a scikit-learn tree, which is single-threaded and so ignores `threads`."""
    if is_regression_target(target):
        estimator = DecisionTreeRegressor(max_depth=max_depth)
    else:
        estimator = DecisionTreeClassifier(criterion=criterion, max_depth=max_depth)
    if isinstance(data, pd.DataFrame):
        data = pd.get_dummies(data)
    return estimator.fit(data, target, sample_weight=weights)


def train_lightgbm(data, target, max_depth, threads=2, weights=None):
    parameters = {
        "objective": "regression" if is_regression_target(target) else "binary",
        "max_depth": max_depth,
        "num_leaves": 2**max_depth,
        "min_data_in_leaf": 1,
        "num_threads": threads,
        "verbose": -1,
    }
    dataset = lightgbm.Dataset(data, target, weight=weights)
    return lightgbm.train(parameters, dataset, num_boost_round=1)


def train_xgboost(data, target, max_depth, threads=2, weights=None):
    parameters = {
        "objective": "reg:squarederror" if is_regression_target(target) else "binary:logistic",
        "max_depth": max_depth,
        "tree_method": "hist",
        "min_child_weight": 0,
        "nthread": threads,
    }
    matrix = xgboost.QuantileDMatrix(
        data, target, weight=weights, nthread=threads, enable_categorical=True
    )
    return xgboost.train(parameters, matrix, num_boost_round=1)


def train_ydf(data, target, max_depth, threads=2, weights=None):
    if isinstance(data, pd.DataFrame):
        columns = {
            name: np.asarray(series, str if series.dtype == "category" else None)
            for name, series in data.items()
        }
    else:
        columns = {f"x{index}": values for index, values in enumerate(data.T)}
    columns["y"] = target
    if weights is not None:
        columns["w"] = weights
    learner = ydf.CartLearner(
        label="y",
        task=ydf.Task.REGRESSION if is_regression_target(target) else ydf.Task.CLASSIFICATION,
        weights=None if weights is None else "w",
        max_depth=max_depth + 1 if max_depth else -1,  # In YDF, the root has depth 1.
        min_examples=1,
        validation_ratio=0.0,
        num_threads=threads,
    )
    return learner.train(columns)


BOOSTING_LEARNERS = {"LightGBM": train_lightgbm, "XGBoost": train_xgboost}
SINGLE_TREE_LEARNERS = {"YDF": train_ydf, "scikit-learn": train_sklearn}


def build_training_job(
    label, dataset, max_depth, learners, target_speedup, treecraft_options=None, **shared_options
):
    """Return a job that trains on `dataset` with treecraft, and with `learners` as baselines."""
    baselines = {
        name: partial(train, *dataset, max_depth, **shared_options)
        for name, train in learners.items()
    }
    options = shared_options | (treecraft_options or {})
    run = partial(train_treecraft, *dataset, max_depth, **options)
    return Job(label, run, baselines, target_speedup)
