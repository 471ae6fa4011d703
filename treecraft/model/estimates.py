"""From node summaries to estimates and predictions, by the rules in docs/format.md.

An estimate is a probability for each class or, for regression, one number. The functions here
work on estimate *columns*, one list per class with an item per node, because a loop over all the
nodes is much faster than a call for each.
"""

from collections.abc import Mapping, Sequence
from itertools import repeat
from math import inf
from operator import mul
from typing import Any

from treecraft.model.cost_matrix import CostMatrix

# Probabilities within this distance are tied, and the first of their classes is predicted.
PROBABILITY_TOLERANCE = 1e-9


def apply_class_weights(counts: Sequence[float], class_weights: Sequence[float]) -> Sequence[float]:
    """Return `counts` times `class_weights`, or unchanged if that is empty."""
    return list(map(mul, counts, class_weights)) if class_weights else counts


def compute_class_proportions(
    node_counts: Sequence[Sequence[float]], class_count: int
) -> list[list[float]]:
    """Return the proportion of each class in each node; they are equal in a node of weight 0.

    >>> compute_class_proportions([(3.0, 1.0), (0.0, 0.0)], 2)
    [[0.75, 0.5], [0.25, 0.5]]
    """
    totals, uniform = list(map(sum, node_counts)), 1 / class_count
    return [
        [
            counts[class_index] / total if total else uniform
            for counts, total in zip(node_counts, totals, strict=True)
        ]
        for class_index in range(class_count)
    ]


def smooth_estimates(
    estimates: Sequence[Any],
    weights: Sequence[float],
    parents: Sequence[int],
    smoothing: Any,
    stored_estimates: Sequence[float | None] = (),
) -> list[Any]:
    """Shrink each node's estimate towards its parent's, as if by a weight of `smoothing`.

    A node of weight 0 gets its parent's estimate, even if `smoothing` is None. The estimates and
    `smoothing` are floats, or arrays that broadcast together. A node whose item in
    `stored_estimates` is not None gets that item, whatever its weight.

    >>> smooth_estimates([0.5, 1.0, 0.0], [4.0, 2.0, 2.0], [-1, 0, 0], smoothing=2.0)
    [0.5, 0.75, 0.25]
    >>> smooth_estimates([0.5, 1.0, 0.0], [4.0, 2.0, 2.0], [-1, 0, 0], 2.0, [0.25, None, 0.1])
    [0.25, 0.625, 0.1]
    """
    root_stored, *other_stored = stored_estimates or repeat(None, len(parents))
    smoothed = [estimates[0] if root_stored is None else root_stored]
    nodes = zip(estimates[1:], weights[1:], parents[1:], other_stored, strict=True)
    for estimate, weight, parent, stored_estimate in nodes:
        prior = smoothed[parent]
        if stored_estimate is not None:
            estimate = stored_estimate
        elif not weight:
            estimate = prior
        elif smoothing is not None:
            estimate = prior + weight / (weight + smoothing) * (estimate - prior)
        smoothed.append(estimate)
    return smoothed


def smooth_preserving_mean(
    means: Sequence[float],
    weights: Sequence[float],
    parents: Sequence[int],
    smoothing: float,
    stored_estimates: Sequence[float | None] = (),
) -> list[float]:
    """Shrink the leaves' means so that their weighted mean is unchanged.

    Shrinking towards a parent's mean moves small leaves the most, which biases a skewed target. So
    each node is shrunk towards a mean in which its small siblings count more. The result is the
    posterior mean if each branch adds Gaussian noise, as in hierarchical credibility theory. An
    internal node gets the weighted mean of its leaves. `stored_estimates` is as for
    `smooth_estimates`, and the mean is not preserved if one of its items is not None.

    >>> smooth_preserving_mean([2.5, 10.0, 0.0], [4.0, 1.0, 3.0], [-1, 0, 0], smoothing=1.0)
    [2.5, 7.0, 1.0]
    """
    pooled_means, pooled_weights = _pool_upwards(means, weights, parents, smoothing)
    estimates = smooth_estimates(pooled_means, pooled_weights, parents, smoothing, stored_estimates)
    leaf_means, leaf_weights = _pool_upwards(estimates, weights, parents, inf)
    return smooth_estimates(leaf_means, leaf_weights, parents, None, stored_estimates)


def _pool_upwards(
    values: Sequence[float], weights: Sequence[float], parents: Sequence[int], max_weight: float
) -> tuple[list[float], list[float]]:
    """Return each node's value and weight, with an internal node's pooled from its children.

    A child's weight counts less as it approaches `max_weight`.
    """
    pooled_values, pooled_weights = list(values), list(weights)
    for parent in parents[1:]:
        pooled_weights[parent] = 0.0
    for node in range(len(parents) - 1, 0, -1):
        parent, weight = parents[node], pooled_weights[node]
        if weight := weight / (1 + weight / max_weight):
            pooled_weights[parent] += weight
            fraction = weight / pooled_weights[parent]
            pooled_values[parent] *= 1 - fraction
            pooled_values[parent] += fraction * pooled_values[node]
    return pooled_values, pooled_weights


def clip_to_monotonic(
    estimates: Sequence[float],
    weights: Sequence[float],
    parents: Sequence[int],
    ordered_children: Mapping[int, tuple[int, int]],
) -> list[float]:
    """Clip each node's estimate to bounds that its ancestors' constrained splits set.

    `ordered_children` has, for each such split, the child that must predict less and then the
    other. Their bounds meet at the midpoint of their estimates, as in scikit-learn or, if their
    order is reversed, at their weighted mean.

    >>> clip_to_monotonic([3.0, 4.0, 0.0], [4.0, 3.0, 1.0], [-1, 0, 0], {0: (1, 2)})
    [3.0, 3.0, 3.0]
    """
    bounds, clipped = {0: (-inf, inf)}, []
    for node, (estimate, parent) in enumerate(zip(estimates, parents, strict=True)):
        low, high = bounds[node] = bounds.get(node) or bounds[parent]
        clipped.append(min(max(estimate, low), high))
        if node in ordered_children:
            lower, upper = ordered_children[node]
            first, second = (min(max(estimates[child], low), high) for child in (lower, upper))
            boundary = first / 2 + second / 2
            if first > second and (weight := weights[lower] + weights[upper]):
                shift = weights[upper] / weight * (estimates[upper] - estimates[lower])
                boundary = min(max(estimates[lower] + shift, second), first)
            bounds[lower], bounds[upper] = (low, boundary), (boundary, high)
    return clipped


def compute_decision_scores(probabilities: Sequence[Any], cost_matrix: CostMatrix) -> list[Any]:
    """Return each class's negated expected cost, for probabilities that are floats or arrays.

    The unit is the smallest positive cost, so that `PROBABILITY_TOLERANCE` is a tie in any unit
    of the costs, and one huge cost does not make the others tie.
    """
    expected_costs = cost_matrix.compute_expected_costs(probabilities)
    return [0.0 - cost / cost_matrix.min_positive_cost for cost in expected_costs]


def select_predictions(score_columns: Sequence[list[float]], classes: Sequence[Any]) -> list[Any]:
    """Return the class with each node's highest score, or its outputs if `classes` is empty.

    >>> select_predictions([[0.2, 0.5], [0.8, 0.5]], ("no", "yes"))
    ['yes', 'no']
    """
    if not classes:
        has_one_output = len(score_columns) == 1
        return score_columns[0] if has_one_output else list(zip(*score_columns, strict=True))
    maxima = map(max, zip(*score_columns, strict=True))
    cutoffs = [maximum - PROBABILITY_TOLERANCE for maximum in maxima]
    predictions = [classes[-1]] * len(cutoffs)
    for label, column in reversed(list(zip(classes[:-1], score_columns, strict=False))):
        predictions = [
            label if score >= cutoff else later_label
            for score, cutoff, later_label in zip(column, cutoffs, predictions, strict=True)
        ]
    return predictions
