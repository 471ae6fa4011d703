"""The range in which each node's estimate must lie, for monotonic constraints."""

import numpy as np

from treecraft.hooks.contributions import Objective
from treecraft.hooks.objective_evaluation import ObjectiveEvaluator
from treecraft.model.constraint_validation import validate_monotonic_target
from treecraft.search.interfaces import GrowthConfig, NodeStatistics, SelectedSplits
from treecraft.search.missing_indicators import MissingIndicator
from treecraft.table.columns import Array, Dataset

NO_BOUNDS = np.empty((0, 2))
_MARGINS = np.array([-1e-14, 1e-14])  # relative, so that rounding error violates no bound


def list_directions(dataset: Dataset, config: GrowthConfig) -> Array:
    """Return each column's constraint: 1, -1 or 0."""
    directions = dict(config.monotonic)
    return np.array(
        [
            0 if isinstance(column, MissingIndicator) else directions.get(column.feature.name, 0)
            for column in dataset.table.columns
        ],
        float,
    )


class ValueBounds:
    """Tracks the bounds of each node of a growing tree, level by level.

    A split on a constrained column divides its node's range at the midpoint of the children's
    estimates, as the model does when it clips them.
    """

    def __init__(self, root: NodeStatistics, dataset: Dataset, config: GrowthConfig) -> None:
        self._directions, self._task = list_directions(dataset, config), dataset.task
        self._bounds, self._evaluator = np.array([[-np.inf, np.inf]]), None
        if isinstance(config.criterion, Objective):
            self._evaluator = ObjectiveEvaluator(config.criterion, root.statistics[0])
            validate_monotonic_target(0, self._evaluator.output_count)

    def get_bounds(self) -> Array:
        """Return the least and greatest estimate for each node of the current level."""
        bounds: Array = self._bounds + np.abs(self._bounds) * _MARGINS
        return bounds

    def advance_level(
        self, children: NodeStatistics, splits: SelectedSplits, child_counts: Array
    ) -> None:
        """Move to the next level, given the number of children of each current node."""
        directions = self._directions[splits.columns] * (child_counts > 0)
        parents = np.flatnonzero(directions)
        left_children = (child_counts.cumsum() - child_counts)[parents]
        low_children = left_children + (directions[parents] < 0)
        high_children = left_children + (directions[parents] > 0)
        estimates = self._compute_estimates(children)
        midpoints = estimates[low_children] / 2 + estimates[high_children] / 2
        midpoints = midpoints.clip(*self._bounds[parents].T)
        self._bounds = self._bounds.repeat(child_counts, axis=0)
        self._bounds[low_children, 1] = self._bounds[high_children, 0] = midpoints

    def _compute_estimates(self, nodes: NodeStatistics) -> Array:
        if self._evaluator:
            return self._evaluator.compute_estimates(nodes.statistics)[:, 0]
        if self._task == "regression":
            return nodes.means
        proportions: Array = nodes.statistics[:, -1] / nodes.statistics.sum(axis=1)
        return proportions
