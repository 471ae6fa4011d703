"""Synthetic datasets, each a pair of data and target. BENCH_SEED sets the random seed."""

import os

import numpy as np
import pandas as pd

SEED = int(os.environ.get("BENCH_SEED", 0))
REGRESSION = 0  # the `class_count` that selects a regression target


def generate_numeric_dataset(
    row_count, column_count=20, class_count=2, dtype=np.float32, signal_scale=1.0
):
    """Return a standard normal matrix, and a noisy target that depends on five of its columns."""
    rng = np.random.default_rng([SEED, row_count, column_count])
    data = rng.standard_normal((row_count, column_count), dtype=dtype)
    x0, x1, x2, x3, x4 = data[:, np.arange(5) % column_count].T.astype(float)
    signal = signal_scale * (x0 * x1 + np.sin(2 * x2) + x3 / 2 - abs(x4) + 0.8)
    target = signal + rng.normal(size=row_count) / 2
    return data, target if class_count == REGRESSION else discretize_target(target, class_count)


def generate_skewed_dataset(row_count, column_count=20):
    """Return a frame of correlated floats, integers and timestamps, and a 10% positive target."""
    rng = np.random.default_rng([SEED, row_count, column_count, 1])
    factors = rng.normal(size=(3, row_count))
    inputs = rng.normal(size=(column_count, 3)) @ factors / 2 + rng.normal(
        size=(column_count, row_count)
    )
    transforms = [
        lambda values: np.exp(2 * values),
        lambda values: np.tan(np.pi / 2 * np.tanh(values)),
        lambda values: np.maximum(np.expm1(values), 0),
        lambda values: np.exp(2 + values).astype(int),
        lambda values: (1.7e9 + 2e7 * values).astype("datetime64[s]"),
    ]
    columns = {
        f"c{index}": transforms[index % len(transforms)](values)
        for index, values in enumerate(inputs)
    }
    risk = factors[0] + factors[1] * (inputs[-1] > 0) + rng.logistic(size=row_count) / 2
    return pd.DataFrame(columns), (risk > np.quantile(risk, 0.9)).astype(int)


def generate_mixed_dataset(
    row_count,
    numeric_column_count=6,
    category_counts=(2, 5, 6, 7, 9, 14, 16, 41),
    text_dtype="category",
):
    """Return a pandas frame of numeric and text columns, and a binary target.

    There is a text column for each of `category_counts`, with that number of categories.
    """
    rng = np.random.default_rng([SEED, row_count])
    columns = {
        f"n{index}": rng.normal(50, 15, row_count).round(index % 3)
        for index in range(numeric_column_count)
    }
    informative_columns = list(columns.values())[:3]
    target = rng.normal(size=row_count) + sum((values - 50) / 30 for values in informative_columns)
    for index, category_count in enumerate(category_counts):
        codes = (category_count * rng.random(row_count) ** 2).astype(int)  # skewed to low codes
        categories = [f"level {code}" for code in range(category_count)]
        series = pd.Series(pd.Categorical.from_codes(codes, categories))
        columns[f"t{index}"] = series.astype(text_dtype)
        target += rng.normal(size=category_count)[codes] / 2
    return pd.DataFrame(columns), discretize_target(target - np.median(target), 2)


def discretize_target(target, class_count):
    """Return class indices: by the sign of `target` for two classes, and otherwise by quantile."""
    if class_count == 2:
        return np.searchsorted([0], target)
    return np.searchsorted(np.quantile(target, np.arange(1, class_count) / class_count), target)


def add_missing_values(data, missing_fraction):
    """Return a copy of `data` with each value set to NaN with probability `missing_fraction`."""
    missing_mask = np.random.default_rng(SEED).random(data.shape) < missing_fraction
    return np.where(missing_mask, data.dtype.type("nan"), data)


def is_regression_target(target):
    return target.dtype.kind == "f"
