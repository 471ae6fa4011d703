"""Growth to depth 8 on datasets of many shapes, against the fastest applicable baseline.

A boosting round builds a single tree only for binary classification and regression. scikit-learn
is many times slower than the other libraries on many rows, so it is used only for multiclass jobs.
"""

from functools import partial

import numpy as np
import polars as pl
from sklearn.datasets import make_classification, make_friedman1

from benchmarks.datasets import (
    REGRESSION,
    SEED,
    add_missing_values,
    generate_mixed_dataset,
    generate_numeric_dataset,
    generate_skewed_dataset,
)
from benchmarks.learners import (
    BOOSTING_LEARNERS,
    SINGLE_TREE_LEARNERS,
    build_training_job,
    train_treecraft,
)

MAX_DEPTH = 8
ROW_COUNT = 1_000_000


def build_job(label, dataset, target_speedup=2, learners=BOOSTING_LEARNERS, **options):
    return build_training_job(label, dataset, MAX_DEPTH, learners, target_speedup, **options)


def generate_jobs():
    yield build_job("5,000,000 × 5", generate_numeric_dataset(5_000_000, 5), 4)
    yield build_job("100,000 × 300", generate_numeric_dataset(100_000, 300), 8)
    yield build_job("10,000 × 2,000", generate_numeric_dataset(10_000, 2_000))
    for class_count in (10, 100):
        dataset = generate_numeric_dataset(100_000, 20, class_count)
        yield build_job(f"100,000 × 20, {class_count} classes", dataset, 2, SINGLE_TREE_LEARNERS)
    yield from generate_variant_jobs()
    yield build_skewed_job()
    dataset = make_classification(ROW_COUNT, n_informative=12, flip_y=0.2, random_state=SEED)
    yield build_job("1,000,000 × 20, `make_classification`", dataset, 5)
    dataset = make_friedman1(ROW_COUNT, 20, noise=1.0, random_state=SEED)
    yield build_job("1,000,000 × 20, `make_friedman1`, regression", dataset, 4)
    dataset = generate_mixed_dataset(200_000, 0, category_counts=(3, 8, 20, 100) * 4)
    yield build_job("200,000 × 16, categories only, pandas", dataset)


def generate_variant_jobs():
    """Yield jobs that vary the options and the data for one shape."""
    dataset = data, target = generate_numeric_dataset(ROW_COUNT)
    yield build_job("1,000,000 × 20, one thread", dataset, threads=1)
    for criterion in ("gini", "gain_ratio"):
        options = {"criterion": criterion}
        yield build_job(f"1,000,000 × 20, `{criterion}`", dataset, treecraft_options=options)
    weights = 1 + np.random.default_rng(SEED).random(ROW_COUNT)
    yield build_job("1,000,000 × 20, weighted", dataset, 4, weights=weights)
    yield build_job(
        "1,000,000 × 20, 10% missing values", (add_missing_values(data, 0.1), target), 4
    )
    yield build_job("1,000,000 × 20, many ties", (data.round(), target), 3)
    sort_order = data[:, 0].argsort()
    yield build_job("1,000,000 × 20, sorted", (data[sort_order], target[sort_order]), 3)
    for label, class_count in [("pure noise", 2), ("regression on noise", REGRESSION)]:
        noise = generate_numeric_dataset(ROW_COUNT, 20, class_count, signal_scale=0)
        yield build_job(f"1,000,000 × 20, {label}", noise, 3)
    job = build_job("1,000,000 × 20, from Polars (baselines from NumPy)", dataset)
    yield job._replace(run=partial(train_treecraft, pl.DataFrame(data), target, MAX_DEPTH))


def build_skewed_job():
    """The baselines take no timestamps, so theirs are converted to integers in advance."""
    frame, target = generate_skewed_dataset(ROW_COUNT)
    numeric_frame = frame.astype(dict.fromkeys(frame.select_dtypes("datetime"), np.int64))
    job = build_job(
        "1,000,000 × 20, heavy tails and timestamps, pandas", (numeric_frame, target), 4
    )
    return job._replace(run=partial(train_treecraft, frame, target, MAX_DEPTH))
