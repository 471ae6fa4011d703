"""Checking an objective on random groups of a dataset's rows."""

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.hooks.criterion_checks import format_array
from treecraft.hooks.objective_evaluation import ObjectiveEvaluator, build_objective_error
from treecraft.table.columns import Array, Dataset

_GROUP_SIZES = (1, 2, 3, 5, 10, 30, 100, 300)
_PERTURBATION = 1e-12  # A loss can be a small difference of terms, each with this relative error.


def sample_group_pairs(dataset: Dataset, pairs_per_size: int = 2) -> Array:
    """Return the statistics of seeded pairs of groups of rows, as [pair, group, statistic]."""
    assert dataset.statistics is not None
    rng, groups = np.random.default_rng(0), []
    for size in _GROUP_SIZES:
        rows = rng.integers(dataset.table.row_count, size=(pairs_per_size, 2, size))
        groups.append(np.insert(dataset.statistics[rows].sum(axis=2), 0, size, axis=2))
    pairs = np.concatenate(groups)
    # A violation of concavity can be too small to detect unless the two groups are similar.
    return np.concatenate([pairs, pairs[::pairs_per_size, [0, 0]]])


def validate_objective_concavity(evaluator: ObjectiveEvaluator, pairs: Array) -> None:
    """Raise TreecraftError if a pair of groups has less loss together than apart."""
    groups = np.concatenate([pairs, pairs.sum(axis=1, keepdims=True)], axis=1)
    losses = evaluator.compute_min_losses(groups.reshape(-1, pairs.shape[2])).reshape(-1, 3)
    for pair_groups, (left, right, merged) in zip(groups, losses.tolist(), strict=True):
        increase = left + right - merged
        if 0 < increase < np.inf and increase > estimate_loss_error(evaluator, pair_groups[2]):
            sums = " and ".join(map(format_array, pair_groups[:2, 1:]))
            raise build_objective_error(
                evaluator.objective,
                f"is not concave: splitting into the sums {sums} raises its loss by "
                f"{increase:.3g}. Leave out concave=True to try every threshold.",
            )


def estimate_loss_error(evaluator: ObjectiveEvaluator, statistics: Array) -> float:
    """Return a conservative bound on the rounding error in the loss of `statistics`."""
    factors = 1 + _PERTURBATION * np.eye(len(statistics) + 1, len(statistics), -1)
    try:
        losses = evaluator.compute_min_losses(statistics * factors)
    except TreecraftError:  # No rows have such sums, so the objective may reject them.
        return np.inf
    changes = np.abs(losses - losses[0])
    return float(_PERTURBATION * abs(losses[0]) + changes[np.isfinite(changes)].sum())
