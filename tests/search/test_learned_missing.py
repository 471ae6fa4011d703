"""With `missing_strategy="learned"`, each split is the best of all splits and missing branches."""

import attrs
import numpy as np
import pytest

import treecraft as tc
from tests.learn.naive import BruteForceSearch, generate_random_table, sum_weights
from tests.search.test_sorted_splitter import CRITERIA, list_splits
from treecraft.model.splits import Gap, Multiway, get_branch_count


class LearnedBruteForceSearch(BruteForceSearch):
    """Tries the missing values in each branch of every split, and alone."""

    def list_candidate_splits(self, node, column):
        splits = super().list_candidate_splits(node, column)
        missing_count = sum(self.table[column][row] is None for row in node)
        if not 0 < missing_count < len(node):
            return splits
        return [Gap(column)] + [
            attrs.evolve(split, missing=branch)
            for split in splits
            for branch in range(get_branch_count(split))
            if not isinstance(split, Multiway) or self.has_two_large_branches(node, split)
        ]

    def has_two_large_branches(self, node, split):
        branches = super().partition_non_missing_rows(node, split)
        return sum(sum_weights(branch) >= self.min_branch for branch in branches) >= 2

    def partition_non_missing_rows(self, node, split):
        missing = {row: node[row] for row in node if self.table[split.column][row] is None}
        if isinstance(split, Gap):
            return [{row: node[row] for row in node if row not in missing}, missing]
        branches = super().partition_non_missing_rows(node, split)
        branches[split.missing or 0] |= missing
        return branches

    build_children = partition_non_missing_rows

    def assert_split_matches(self, split, expected, node):
        assert self.evaluate_split(node, split).gain == pytest.approx(expected.gain, abs=1e-9)
        if not isinstance(split, Gap):
            has_missing = any(self.table[split.column][row] is None for row in node)
            assert split.missing_by_default != has_missing
            weights = [round(sum_weights(rows), 9) for rows in self.build_children(node, split)]
            assert has_missing or split.missing == np.argmax(weights)


@pytest.mark.parametrize("name", [name for name in CRITERIA if name != "gain_ratio"])
@pytest.mark.parametrize(("seeds", "row_count"), [(range(30), None), (range(100, 104), 200)])
def test_grow_matches_brute_force(name, seeds, row_count):
    criterion, max_depth = CRITERIA[name], 2 if row_count else 5
    for seed in seeds:
        classes = 0 if criterion.task == "regression" else (2, 2, 3, 5)[seed % 4]
        table, target, weights = generate_random_table(seed, classes=classes, row_count=row_count)
        multiway = bool(seed % 3 == 0 or criterion.score)
        options = {"criterion": criterion, "multiway": multiway, "min_branch": 3 * (seed % 5 == 0)}
        model = tc.grow(
            table,
            target,
            weights=weights,
            task=criterion.task,
            stop=tc.max_depth(max_depth),
            missing_strategy="learned",
            **options,
        )
        search = LearnedBruteForceSearch(table, target, weights, **options)
        search.assert_tree_matches(model.tree, max_depth)


@pytest.mark.parametrize("classes", [0, 2, 7])
def test_block_pruning_matches_full_scan(classes):
    rng = np.random.default_rng(classes)
    data = rng.normal(size=(10_000, 3))
    response = data.sum(axis=1) + rng.normal(size=len(data))
    data[:, 1] = data[:, 1].round(1)
    data[rng.random(data.shape) < 0.1] = np.nan
    data[data[:, 2] < -1, 2] = np.nan
    target = np.floor(response).astype(int) % classes if classes else response
    concave = CRITERIA["gain" if classes else "squared_error"]
    not_declared_concave = tc.Criterion(impurity=concave.impurity, task=concave.task)
    options = {"stop": "max_depth=6", "missing_strategy": "learned"}
    expected = tc.grow(data, target, criterion=not_declared_concave, **options)
    assert tc.grow(data, target, criterion=concave, **options).tree == expected.tree


@pytest.mark.parametrize("criterion", ["gain", "gain_ratio"])
def test_grow_gives_same_splits_for_any_row_order(criterion):
    for seed in range(30):
        table, target, _ = generate_random_table(seed, classes=3)
        options = {"multiway": seed % 2 == 0, "criterion": criterion, "missing_strategy": "learned"}
        expected = tc.grow(table, target, task="classification", **options)
        reversed_table = {name: values[::-1] for name, values in table.items()}
        actual = tc.grow(reversed_table, target[::-1], task="classification", **options)
        assert list_splits(actual) == list_splits(expected)


def test_rank_splits_lists_each_column_once_with_the_split_of_grow_first():
    table = {"x": [1, 2, 1, 2, None, None], "z": [1, 2, 3, 5, 4, 6], "y": list("aaaabb")}
    ranking = tc.rank_splits(table, "y", missing_strategy="learned")
    assert [ranked.column for ranked in ranking] == ["x", "z"]
    root_split = tc.grow(table, "y", missing_strategy="learned").tree.value.split
    assert ranking[0].split == root_split == Gap("x")


def test_grow_raises_for_an_unknown_missing_strategy():
    with pytest.raises(tc.TreecraftError, match="missing_strategy is 'drop'"):
        tc.grow({"x": [1, 2], "y": ["a", "b"]}, "y", missing_strategy="drop")
