"""`fit`, against one unpruned scikit-learn tree, which does much less."""

from functools import partial

import treecraft as tc
from benchmarks.datasets import REGRESSION, generate_mixed_dataset, generate_numeric_dataset
from benchmarks.learners import train_sklearn
from benchmarks.timing import Job


def generate_jobs():
    for row_count in 150, 1000:
        yield build_job(f"{row_count:,} × 20", generate_numeric_dataset(row_count))
    for row_count in 10_000, 100_000:
        for suffix, class_count in ("", 2), (", 10 classes", 10), (", regression", REGRESSION):
            dataset = generate_numeric_dataset(row_count, 20, class_count)
            yield build_job(f"{row_count:,} × 20{suffix}", dataset)
    yield build_job("10,000 × 14, 8 categorical columns", generate_mixed_dataset(10_000))
    yield build_job("10,000 × 20, `max_leaves=8`", generate_numeric_dataset(10_000), max_leaves=8)


def build_job(label, dataset, **options):
    baselines = {"scikit-learn, unpruned": partial(train_sklearn, *dataset, max_depth=None)}
    return Job(label, partial(tc.fit, *dataset, threads=2, **options), baselines, 2)
