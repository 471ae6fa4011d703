"""`grow` on the main datasets.

BENCH_CSV lists CSV files, separated as in PATH. Each is a job, with its last column as the target.
"""

import os
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris
from sklearn.tree import DecisionTreeClassifier

from benchmarks.datasets import REGRESSION, generate_mixed_dataset, generate_numeric_dataset
from benchmarks.learners import (
    BOOSTING_LEARNERS,
    SINGLE_TREE_LEARNERS,
    build_training_job,
    train_sklearn,
)
from benchmarks.timing import Job
from treecraft.sklearn import TreeClassifier

SKLEARN = {"scikit-learn": train_sklearn}


def generate_jobs():
    yield from generate_large_dataset_jobs()
    yield from generate_medium_dataset_jobs()
    yield from generate_categorical_jobs()
    yield from generate_small_dataset_jobs()
    yield build_estimator_job()


def generate_large_dataset_jobs():
    for variant, class_count, dtype, target_speedup in [
        ("float32", 2, np.float32, 5),
        ("float64", 2, np.float64, 5),
        ("regression", REGRESSION, np.float32, 4),
    ]:
        dataset = generate_numeric_dataset(1_000_000, 20, class_count, dtype)
        label = f"1,000,000 × 20, {variant}, depth 8"
        yield build_training_job(label, dataset, 8, BOOSTING_LEARNERS, target_speedup)
    label, dataset = "1,000,000 × 20, float32, depth 8", generate_numeric_dataset(1_000_000)
    yield build_training_job(label, dataset, 8, SKLEARN, 30)


def generate_medium_dataset_jobs():
    target_speedups = {"YDF": 4, "scikit-learn": 8}
    for label, class_count in [("100,000 × 20", 2), ("100,000 × 20, regression", REGRESSION)]:
        dataset = generate_numeric_dataset(100_000, 20, class_count)
        yield build_training_job(f"{label}, depth 8", dataset, 8, BOOSTING_LEARNERS, 5)
        yield build_training_job(
            f"{label}, full depth", dataset, None, SINGLE_TREE_LEARNERS, target_speedups
        )


def generate_categorical_jobs():
    label = "30,000 × 14, 8 categorical columns, depth 8"
    yield build_training_job(label, generate_mixed_dataset(30_000), 8, BOOSTING_LEARNERS, 3)
    for path in filter(None, os.environ.get("BENCH_CSV", "").split(os.pathsep)):
        frame, _ = dataset = read_csv_dataset(path)
        label = f"{os.path.basename(path)}, {len(frame):,} × {frame.shape[1]}, depth 8"
        yield build_training_job(label, dataset, 8, BOOSTING_LEARNERS, 3)


def read_csv_dataset(path):
    """Return the features, with text as categoricals, and the last column.

    That is a regression target if it is numeric, and otherwise whether it has its first value.
    """
    frame = pd.read_csv(path)
    target = frame.pop(frame.columns[-1])
    target = (
        target.to_numpy(float) if target.dtype.kind in "if" else (target == target[0]).to_numpy(int)
    )
    return frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category")), target


def generate_small_dataset_jobs():
    dataset, target_speedups = generate_numeric_dataset(1_000), {"scikit-learn": 4, "YDF": 1}
    yield build_training_job(
        "1,000 × 20, full depth", dataset, None, SINGLE_TREE_LEARNERS, target_speedups
    )
    all_learners = BOOSTING_LEARNERS | SINGLE_TREE_LEARNERS
    yield build_training_job("1,000 × 20, depth 8", dataset, 8, all_learners, 1)
    dataset = generate_numeric_dataset(150, 4, class_count=3)
    yield build_training_job("150 × 4, 3 noisy classes, full depth", dataset, None, SKLEARN, 1)
    dataset = load_iris(return_X_y=True)
    yield build_training_job("150 × 4, iris, full depth", dataset, None, SKLEARN, 1)


def build_estimator_job():
    dataset = generate_numeric_dataset(100_000)
    estimator = TreeClassifier(prune=False, stop=["max_depth=8"])
    return Job(
        "`TreeClassifier.fit`, 100,000 × 20, depth 8",
        partial(estimator.fit, *dataset),
        {"scikit-learn": partial(DecisionTreeClassifier(max_depth=8).fit, *dataset)},
        target_speedup=2,
    )
