"""A brute-force learner, which follows the rules in docs/learning.md as literally as possible."""

from itertools import combinations
from math import isclose
from typing import Any, NamedTuple

import numpy as np

from treecraft import Leaf
from treecraft.model.splits import Grouping, Multiway, Threshold

MIN_ROW_FRACTION = 1 / 2
MIN_MEAN_BRANCH_FRACTION = 1 / 256
HIGH_CARDINALITY_FRACTION = 0.3
SCORE_TOLERANCE = 1e-10
WEIGHT_TOLERANCE = 1e-9


def generate_random_table(seed, *, classes, row_count=None, has_missing_values=True):
    """Return a table with ties and categories, a target, and weights or None.

    `classes` is the number of classes, or 0 for a regression target.
    """
    rng = np.random.default_rng(seed)
    row_count = row_count or int(rng.integers(2, 60))
    generators = [
        lambda: rng.normal(size=row_count).tolist(),
        lambda: rng.normal(size=row_count).round(1).tolist(),
        lambda: rng.integers(-2, 3, row_count).tolist(),
        lambda: rng.choice(list("abcdefg")[: rng.integers(1, 8)], row_count).tolist(),
    ]
    table = {f"c{index}": generators[rng.integers(4)]() for index in range(rng.integers(1, 5))}
    signal = np.unique(table["c0"], return_inverse=True)[1] / len(set(table["c0"]))
    response = signal * rng.choice([0, 1, 4]) + rng.normal(size=row_count)
    target = np.floor(response).astype(int) % classes if classes else response.round(2)
    for name, values in table.items():
        mask = rng.random(row_count) < rng.choice([0, 0, 0.1, 0.5]) * has_missing_values
        table[name] = [
            None if is_missing else value for is_missing, value in zip(mask, values, strict=True)
        ]
    weight_options = [None, rng.integers(1, 4, row_count) * 1.0, 1 + rng.random(row_count)]
    return table, target, weight_options[rng.integers(3)]


class ScoredSplit(NamedTuple):
    gain: float
    score: float
    split: Any


def sum_weights(node):
    return sum(node.values())


def select_first_best(scored_splits, field):
    best_value = max(getattr(scored, field) for scored in scored_splits)
    cutoff = best_value - SCORE_TOLERANCE
    return next(scored for scored in scored_splits if getattr(scored, field) >= cutoff)


class BruteForceSearch:
    """Evaluates every split of a node. A node is a dict from row index to weight."""

    def __init__(self, table, target, weights, criterion, multiway=True, min_branch=0):
        self.table, self.target, self.criterion = table, target, criterion
        self.multiway, self.min_branch = multiway, min_branch
        self.root = dict(enumerate(np.ones(len(target)) if weights is None else weights))
        self.classes = sorted(set(target.tolist()))

    def count_classes(self, node):
        return np.array(
            [
                sum(weight for row, weight in node.items() if self.target[row] == label)
                for label in self.classes
            ]
        )

    def compute_mean(self, node):
        return np.average(self.target[list(node)], weights=list(node.values()))

    def compute_impurity(self, node, center):
        if self.criterion.task == "classification":
            return self.criterion.impurity(self.count_classes(node) / sum_weights(node))
        weights, targets = np.array(list(node.values())), self.target[list(node)] - center
        return self.criterion.impurity(weights.sum(), weights @ targets, weights @ targets**2)

    def list_candidate_splits(self, node, column):
        values = sorted({self.table[column][row] for row in node} - {None})
        if len(values) < 2:
            return []
        if not isinstance(values[0], str):
            return [Threshold(column, value) for value in values[:-1]]
        if self.multiway:
            return [Multiway(column, tuple(values))]
        return [
            Grouping(column, (tuple(value for value in values if value not in right), right))
            for size in range(1, len(values))
            for right in combinations(values[1:], size)
        ]

    def partition_non_missing_rows(self, node, split):
        values = self.table[split.column]
        if isinstance(split, Threshold):
            predicates = [
                lambda value: value <= split.threshold,
                lambda value: value > split.threshold,
            ]
        else:
            predicates = [group.__contains__ for group in split.groups]
        non_missing = {row: weight for row, weight in node.items() if values[row] is not None}
        return [
            {row: weight for row, weight in non_missing.items() if predicate(values[row])}
            for predicate in predicates
        ]

    def evaluate_split(self, node, split):
        """Return the `ScoredSplit`, or None if `min_branch` does not allow the split."""
        branches = self.partition_non_missing_rows(node, split)
        min_weight = self.min_branch - WEIGHT_TOLERANCE
        if sum(sum_weights(branch) >= min_weight for branch in branches) < 2:
            return None
        non_missing = {row: weight for branch in branches for row, weight in branch.items()}
        non_missing_fraction = sum_weights(non_missing) / sum_weights(node)
        gain = score = None
        if self.criterion.impurity:
            center = self.compute_mean(node)
            branch_impurity = sum(
                sum_weights(branch) * self.compute_impurity(branch, center) for branch in branches
            ) / sum_weights(non_missing)
            decrease = self.compute_impurity(non_missing, center) - branch_impurity
            gain = non_missing_fraction * decrease
        if self.criterion.score:
            counts = np.array([self.count_classes(branch) for branch in branches], float)
            score = non_missing_fraction * self.criterion.score(counts)
        return ScoredSplit(score if gain is None else gain, gain if score is None else score, split)

    def find_column_splits(self, node):
        """Return, by column name, the first `ScoredSplit` with the column's largest gain."""
        column_splits = {}
        for column in self.table:
            candidates = self.list_candidate_splits(node, column)
            allowed = list(filter(None, (self.evaluate_split(node, split) for split in candidates)))
            if allowed:
                column_splits[column] = select_first_best(allowed, "gain")
        return column_splits

    def find_best_split(self, node):
        candidates = list(self.find_column_splits(node).values())
        if not candidates:
            return None
        if self.criterion.impurity and self.criterion.score:
            gains = [
                scored.gain for scored in candidates if not self.has_high_cardinality(scored.split)
            ]
            min_gain = np.mean(gains or [scored.gain for scored in candidates]) - SCORE_TOLERANCE
            candidates = [scored for scored in candidates if scored.gain >= min_gain]
        return select_first_best(candidates, "score")

    def has_high_cardinality(self, split):
        category_count = len(set(self.table[split.column]) - {None})
        limit = HIGH_CARDINALITY_FRACTION * sum_weights(self.root) - WEIGHT_TOLERANCE
        return isinstance(split, Multiway) and category_count >= limit

    def build_children(self, node, split):
        children = self.partition_non_missing_rows(node, split)
        fractions = np.array([sum_weights(child) for child in children])
        fractions /= fractions.sum()
        largest_child = children[np.argmax(fractions >= fractions.max() - WEIGHT_TOLERANCE)]
        min_fraction = max(MIN_ROW_FRACTION, MIN_MEAN_BRANCH_FRACTION * len(children))
        for row, weight in node.items():
            if self.table[split.column][row] is not None:
                continue
            if weight / self.root[row] < min_fraction - WEIGHT_TOLERANCE:
                largest_child[row] = weight
            else:
                for child, fraction in zip(children, fractions, strict=True):
                    child[row] = weight * fraction
        return children

    def assert_tree_matches(self, tree, max_depth=np.inf):
        """Assert that each node of `tree` summarizes its rows, and has their best split."""
        stack = [(tree, self.root, 0)]
        while stack:
            subtree, node, depth = stack.pop()
            self.assert_summary_matches(subtree.value, node)
            is_impure = len({self.target[row] for row in node}) > 1
            is_open = is_impure and sum_weights(node) > 2 - WEIGHT_TOLERANCE and depth < max_depth
            expected = self.find_best_split(node) if is_open else None
            assert isinstance(subtree, Leaf) == (expected is None)
            if expected:
                split = subtree.value.split
                self.assert_split_matches(split, expected, node)
                children = zip(subtree.children, self.build_children(node, split), strict=True)
                stack += [(child, child_rows, depth + 1) for child, child_rows in children]

    def assert_split_matches(self, split, expected, node):
        assert isclose(self.evaluate_split(node, split).gain, expected.gain, abs_tol=1e-9)
        assert split.column == expected.split.column
        if not isinstance(split, Grouping):  # Ties between groupings have no defined order.
            expected_branches = self.partition_non_missing_rows(node, expected.split)
            assert self.partition_non_missing_rows(node, split) == expected_branches

    def assert_summary_matches(self, value, node):
        if self.criterion.task == "classification":
            assert np.allclose(value.counts, self.count_classes(node))
        else:
            expected = [sum_weights(node), self.compute_mean(node)]
            assert np.allclose([value.weight, value.mean], expected)
