"""Growth on a dataset that is ten times larger in one dimension, against the smaller dataset.

Linear scaling gives a speedup of 0.1. The target speedup allows twice that time.
"""

from functools import partial

from benchmarks.datasets import add_missing_values, generate_mixed_dataset, generate_numeric_dataset
from benchmarks.learners import train_treecraft
from benchmarks.timing import Job

MAX_DEPTH = 8
SCALE_FACTOR = 10
TARGET_SPEEDUP = 0.05


def build_scaling_job(label, baseline_name, generate_dataset, baseline_size):
    """Return a job that compares `generate_dataset(size)` at two sizes, SCALE_FACTOR apart."""
    run = partial(train_treecraft, *generate_dataset(SCALE_FACTOR * baseline_size), MAX_DEPTH)
    baseline = partial(train_treecraft, *generate_dataset(baseline_size), MAX_DEPTH)
    return Job(label, run, {baseline_name: baseline}, TARGET_SPEEDUP)


def generate_high_cardinality_dataset(category_count):
    return generate_mixed_dataset(5 * category_count, 3, category_counts=[category_count])


def generate_jobs():
    yield build_scaling_job("10,000,000 × 20", "1,000,000 rows", generate_numeric_dataset, 10**6)
    yield build_scaling_job(
        "2,000 × 10,000", "1,000 columns", partial(generate_numeric_dataset, 2_000), 1_000
    )
    yield build_scaling_job(
        "100,000 categories in 500,000 rows",
        "10,000 categories in 50,000 rows",
        generate_high_cardinality_dataset,
        10_000,
    )
    yield build_scaling_job(
        "200 classes, 50,000 × 20", "20 classes", partial(generate_numeric_dataset, 50_000, 20), 20
    )
    data, target = generate_numeric_dataset(100_000)
    yield Job(
        "30% missing values, 100,000 × 20, full depth",
        partial(train_treecraft, add_missing_values(data, 0.3), target, max_depth=None),
        {"no missing values": partial(train_treecraft, data, target, max_depth=None)},
        target_speedup=0.1,
    )
