"""Print how `fit` and a 10-leaf scikit-learn tree rank a rare class, on simulated tables.

    python -m benchmarks.rare_classes [--seeds 20]

`calibration` is the predicted rate divided by the true one, in the 5% of rows of highest risk.
"""

from argparse import ArgumentParser
from collections.abc import Callable

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import treecraft

COLUMN_COUNT, TEST_ROW_COUNT, FIRST_SEED = 8, 50_000, 1000
RiskFunction = Callable[[np.ndarray], np.ndarray]


def compute_decile_risks(features: np.ndarray) -> np.ndarray:
    """Return 20 times the risk for the top tenth of one standard normal column."""
    return np.where(features[:, 0] > 1.2816, 20.0, 1.0)


def compute_smooth_risks(features: np.ndarray) -> np.ndarray:
    """Return risks that rise exponentially with three columns."""
    return np.exp(features[:, :3] @ [1.5, -0.8, 0.5])


CASES = [
    ("decile", compute_decile_risks, 2000, 0.01),
    ("decile", compute_decile_risks, 10_000, 0.002),
    ("smooth", compute_smooth_risks, 1000, 0.04),
    ("smooth", compute_smooth_risks, 10_000, 0.03),
    ("smooth", compute_smooth_risks, 100_000, 0.002),
]


def score_learners(
    compute_risks: RiskFunction, row_count: int, rate: float, seed: int
) -> tuple[float, ...]:
    """Return a value for each heading of the report."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(row_count + TEST_ROW_COUNT, COLUMN_COUNT))
    risks = compute_risks(features)
    true_probabilities = np.minimum(risks * rate / risks.mean(), 1)
    labels = rng.random(len(risks)) < true_probabilities
    training, test = slice(row_count), slice(row_count, None)
    model = treecraft.fit(features[training], labels[training])
    peer = DecisionTreeClassifier(max_leaf_nodes=10, random_state=0)
    peer.fit(features[training], labels[training])
    probabilities = treecraft.predict_proba(model, features[test])[:, 1]
    is_top = probabilities >= np.quantile(probabilities, 0.95)
    leaf_count = len(treecraft.rules(model))
    return (
        roc_auc_score(labels[test], probabilities),
        roc_auc_score(labels[test], peer.predict_proba(features[test])[:, 1]),
        leaf_count,
        probabilities[is_top].mean() / true_probabilities[test][is_top].mean(),
        leaf_count == 1,
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--seeds", type=int, default=20, help="number of tables for each case")
    seeds = range(FIRST_SEED, FIRST_SEED + parser.parse_args().seeds)
    headings = "AUC", "peer's AUC", "leaves", "calibration", "no split"
    print(f"{'risk':8}{'rows':>8}{'rate':>8}" + "".join(f"{text:>13}" for text in headings))
    for name, compute_risks, row_count, rate in CASES:
        results = [score_learners(compute_risks, row_count, rate, seed) for seed in seeds]
        figures = "".join(f"{mean:13.3f}" for mean in np.mean(results, axis=0))
        print(f"{name:8}{row_count:8}{rate:8.1%}{figures}", flush=True)


if __name__ == "__main__":
    main()
