"""The held-out cost of `fit(costs=...)`, against a plain `fit` that gets costs only to predict.

Usage: python -m benchmarks.costs DIRECTORY, which has the CSV files that `CASES` names.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve

import treecraft as tc

# The table, the cost of predicting its majority class wrongly, and the number of shuffles.
CASES = [
    ("credit-g", 5, 10),
    ("diabetes", 5, 10),
    ("diabetes", 0.3, 10),
    ("hypothyroid", 20, 4),
    ("adult", 5, 1),
    ("synthetic", 30, 4),
]
FOLD_COUNT = 5


def generate_rare_class_table(seed: int) -> pd.DataFrame:
    """Return 4,000 rows, of which about 2% are positive."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(8, 4000))
    logits = -5.2 + 2.5 * ((x[0] > 0.8) & (x[1] > 0)) + x[2] + x[3] / 2
    return pd.DataFrame(x.T).assign(y=rng.logistic(size=len(logits)) < logits)


def generate_folds(directory: Path, name: str, shuffle_count: int) -> Iterator[tuple[Any, Any]]:
    """Yield the training and test rows of each fold of each shuffle."""
    for seed in range(shuffle_count):
        if name == "synthetic":
            table = generate_rare_class_table(seed)
        else:
            table = pd.read_csv(directory / f"{name}.csv", na_values="?")
        folds = np.random.default_rng(seed).permutation(len(table)) % FOLD_COUNT
        yield from ((table[folds != fold], table[folds == fold]) for fold in range(FOLD_COUNT))


def score_fold(training_rows: Any, test_rows: Any, cost: float) -> list[float]:
    """Return the mean cost, Brier score and leaf count of the plain tree, then of the other."""
    target = training_rows.columns[-1]
    majority, *others = training_rows[target].value_counts().index
    model = tc.fit(training_rows, target, costs={(label, majority): cost for label in others})
    results = []
    for scored_model in evolve(tc.fit(training_rows, target), costs=model.costs), model:
        scores: Any = tc.evaluate(scored_model, test_rows)
        results += [scores.mean_cost, scores.brier, scored_model.node_table.leaf_counts[0]]
    return results


if __name__ == "__main__":
    print("table, cost; then mean cost, Brier score and leaves without and with costs in fit")
    for name, cost, shuffle_count in CASES:
        folds = generate_folds(Path(sys.argv[1]), name, shuffle_count)
        means = np.mean([score_fold(*fold, cost) for fold in folds], axis=0)
        print(name, cost, *(f"{mean:.4g}" for mean in means), flush=True)
