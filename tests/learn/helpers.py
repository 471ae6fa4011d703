"""Synthetic tables, and measurements of models."""

import numpy as np

from treecraft import evaluate, leaves, preorder

TASKS = "classification", "regression"
XOR = {"k": [5] * 100, "u": [0, 0, 1, 1] * 25, "v": [0, 1] * 50, "y": list("abba") * 25}


def generate_noisy_table(row_count, seed=0, task="classification", missing_fraction=0.0):
    """Return two numeric features and a categorical one, all informative, and a noisy target."""
    rng = np.random.default_rng(seed)
    x, z, kind = *rng.normal(size=(2, row_count)), rng.choice(list("pqrs"), row_count)
    signal = 2 * (x > 0) + z + (kind == "q") + rng.normal(size=row_count) / 2
    y = signal if task == "regression" else np.array(list("abc"))[np.digitize(signal, [0.5, 2])]
    x = np.where(rng.random(row_count) < missing_fraction, np.nan, x)
    return {"x": x, "z": z, "kind": kind, "y": y}


def count_leaves(model):
    return sum(1 for _ in leaves(model.tree))


def get_split_columns(model):
    return {node.value.column for node in preorder(model.tree) if node.children}


def compute_mean_loss(model, data):
    """Return the Brier score or the mean squared error."""
    scores = evaluate(model, data)
    return scores.brier if model.classes else scores.rmse**2
