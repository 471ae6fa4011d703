"""The search for an objective, against a brute-force search and scikit-learn."""

import attrs
import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import treecraft as tc
from tests.learn.naive import BruteForceSearch, ScoredSplit, generate_random_table, sum_weights
from tests.learn.objectives import EFFECT, POWERS, RATE, SQUARED_ERROR
from tests.search.test_learned_missing import LearnedBruteForceSearch
from tests.search.test_sorted_splitter import list_splits
from treecraft.builtin.objectives import poisson
from treecraft.model.splits import Gap

OBJECTIVES = {
    objective.name: objective
    for objective in (SQUARED_ERROR, RATE, POWERS, EFFECT, poisson("side"))
}


class ObjectiveBruteForceSearch(BruteForceSearch):
    """Its `target` numbers the distinct rows of statistics, so that equal ones make a pure node."""

    def __init__(self, table, statistics, weights, objective, **options):
        row_codes = np.unique(statistics, axis=0, return_inverse=True)[1]
        super().__init__(table, row_codes, weights, tc.Criterion(impurity=len), **options)
        self.statistics, self.objective = statistics, objective

    def sum_statistics(self, node):
        return np.array(list(node.values())) @ self.statistics[list(node)]

    def compute_loss(self, node):
        sums = self.sum_statistics(node)
        with np.errstate(all="ignore"):
            estimate = self.objective.compute_estimate(sums.copy())
        return self.objective.compute_loss(sums, estimate) if np.isfinite(estimate).all() else None

    def evaluate_split(self, node, split):
        branches = self.partition_non_missing_rows(node, split)
        losses = list(map(self.compute_loss, branches))
        large_count = sum(sum_weights(branch) >= self.min_branch - 1e-9 for branch in branches)
        if None in losses or large_count < 2:
            return None
        scored_rows = {row: weight for branch in branches for row, weight in branch.items()}
        gain = (self.compute_loss(scored_rows) - sum(losses)) / sum_weights(node)
        return ScoredSplit(gain, gain, split)

    def assert_summary_matches(self, value, node):
        assert value.weight == pytest.approx(sum_weights(node))
        assert np.allclose(value.statistics, self.sum_statistics(node))
        assert np.allclose(
            value.estimate, self.objective.compute_estimate(self.sum_statistics(node))
        )
        assert value.loss == pytest.approx(self.compute_loss(node), abs=1e-9)


class LearnedObjectiveBruteForceSearch(ObjectiveBruteForceSearch, LearnedBruteForceSearch):
    pass


def generate_objective_data(seed, objective, row_count=None):
    table, target, weights = generate_random_table(seed, classes=0, row_count=row_count)
    side = np.random.default_rng(seed).uniform(0.5, 1.5, len(target))
    side[:2], target[0] = (0.5, 1.5), 2
    if objective.name.startswith(("rate", "poisson")):
        target = np.floor(np.abs(target))
    sides = [side] * len(objective.side_columns)
    data = table | dict(zip(objective.side_columns, sides, strict=True))
    return table, data, target, weights, objective.compute_statistics(target, *sides)


@pytest.mark.parametrize("name", OBJECTIVES)
@pytest.mark.parametrize("missing_strategy", ["fractional", "learned"])
@pytest.mark.parametrize(("seeds", "row_count"), [(range(20), None), (range(100, 103), 250)])
def test_grow_matches_brute_force_for_objective(name, missing_strategy, seeds, row_count):
    objective, max_depth = OBJECTIVES[name], 2 if row_count else 4
    for seed in seeds:
        table, data, target, weights, statistics = generate_objective_data(
            seed, objective, row_count
        )
        options = {"multiway": seed % 3 == 0, "min_branch": 3 * (seed % 5 == 0)}
        model = tc.grow(
            data,
            target,
            criterion=objective,
            weights=weights,
            stop=tc.max_depth(max_depth),
            missing_strategy=missing_strategy,
            features=list(table),
            **options,
        )
        is_learned = missing_strategy == "learned"
        search_type = LearnedObjectiveBruteForceSearch if is_learned else ObjectiveBruteForceSearch
        search = search_type(table, statistics, weights, objective, **options)
        search.assert_tree_matches(model.tree, max_depth)


def generate_large_data(seed, signal):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(20_000, 4)).astype(np.float32)
    matrix[:, 1], matrix[:, 2] = matrix[:, 1].round(2), matrix[:, 2].round()
    return rng, matrix, signal * (np.sin(2 * matrix[:, 0]) + matrix[:, 1] * matrix[:, 2] / 3)


@pytest.mark.parametrize("name", ["mean", "rate", "powers", "poisson=side"])
@pytest.mark.parametrize("signal", [0, 1])
def test_block_pruning_matches_full_scan_for_objective(name, signal):
    rng, matrix, response = generate_large_data(signal, signal)
    matrix[rng.random(len(matrix)) < 0.1, 3] = np.nan
    objective, side = OBJECTIVES[name], rng.uniform(0.1, 1, len(matrix))
    data = dict(zip("abcd", matrix.T, strict=True)) | dict.fromkeys(objective.side_columns, side)
    target = rng.poisson(side * np.exp(response / 2))
    options = {"stop": "max_depth=6", "missing_strategy": ("learned", "fractional")[signal]}
    pruned, scanned = (
        tc.grow(data, target, criterion=attrs.evolve(objective, concave=concave), **options)
        for concave in (True, False)
    )
    assert list_splits(pruned) == list_splits(scanned)


@pytest.mark.parametrize("offset", [0, 1000])
def test_grow_gives_tree_of_squared_error_for_equivalent_objective(offset):
    rng, matrix, response = generate_large_data(3, 1)
    target = offset + response + rng.normal(size=len(matrix))
    expected = tc.grow(matrix, target, stop="max_depth=7")
    model = tc.grow(matrix, target, criterion=SQUARED_ERROR, stop="max_depth=7")
    assert list_splits(model) == list_splits(expected)


def test_grow_gives_same_tree_for_any_thread_count_when_loss_cancels():
    rng = np.random.default_rng(0)
    matrix, target = rng.normal(size=(30_000, 12)), 1e4 + rng.normal(size=30_000)
    options = {"criterion": SQUARED_ERROR, "stop": "max_depth=14"}
    first, second = (tc.grow(matrix, target, threads=threads, **options) for threads in (1, 2))
    assert list_splits(first) == list_splits(second)


@pytest.mark.parametrize("kind", ["poisson", "exposure", "outputs"])
def test_grow_predicts_as_scikit_learn_does(kind):
    rng, matrix, response = generate_large_data(4, 1)
    data, exposures = dict(zip("abcd", matrix.T, strict=True)), rng.uniform(0.1, 2, len(matrix))
    if kind == "outputs":
        target = response[:, None] * [1, -2, 0] + rng.normal(size=(len(matrix), 3))
        model = tc.grow(data, target, stop="max_depth=7")
        expected = DecisionTreeRegressor(max_depth=7).fit(matrix, target)
    else:
        exposures = exposures if kind == "exposure" else np.ones(len(matrix))
        events = rng.poisson(exposures * np.exp(response / 2))
        criterion, sides = (
            ("poisson=e", {"e": exposures}) if kind == "exposure" else ("poisson", {})
        )
        model = tc.grow(
            data | sides, events, criterion=criterion, stop="max_depth=5", min_branch=20
        )
        # Small nodes have ties, which scikit-learn breaks at random.
        expected = DecisionTreeRegressor(criterion="poisson", max_depth=5, min_samples_leaf=20)
        expected.fit(matrix, events / exposures, sample_weight=exposures)
    np.testing.assert_allclose(tc.predict(model, data), expected.predict(matrix), atol=1e-9)


def test_grow_leaves_an_event_in_each_branch_as_scikit_learn_does():
    matrix, events = np.arange(8.0)[:, None], [0, 0, 0, 0, 3, 1, 0, 7]
    expected = DecisionTreeRegressor(criterion="poisson").fit(matrix, events).predict(matrix)
    model = tc.grow(matrix, events, criterion="poisson")
    assert tc.predict(model, matrix) == pytest.approx(expected)
    assert min(expected) > 0


def test_grow_gives_same_splits_when_outputs_have_large_offsets():
    rng, matrix, response = generate_large_data(5, 1)
    target = (response[:, None] + rng.normal(size=(len(matrix), 2))).round(2)
    offsets = np.array([2e9, -5e7])
    model, shifted = (tc.grow(matrix, target + k * offsets, stop="max_depth=5") for k in (0, 1))
    assert list_splits(shifted) == list_splits(model)
    np.testing.assert_allclose(
        tc.predict(shifted, matrix) - offsets, tc.predict(model, matrix), atol=1e-5
    )


@pytest.mark.parametrize("kind", ["poisson", "second output"])
def test_grow_groups_many_categories_by_estimate(kind):
    rng = np.random.default_rng(6)
    codes, is_high = rng.integers(40, size=4000), rng.random(40) < 0.5
    codes[:30], is_high[0] = 0, False
    target = rng.poisson(np.where(is_high[codes], 6, 1)) * (
        codes > 0
    )  # Category 0 has no estimate.
    options = {"criterion": "poisson"}
    if kind == "second output":
        target, options = np.column_stack([rng.normal(size=4000), target]), {}
    model = tc.grow({"c": codes}, target, categorical="c", multiway=False, **options)
    assert set(np.flatnonzero(is_high)) in map(set, model.tree.value.groups)


def test_grow_separates_missing_values_for_objective():
    data = {"x": [1, 2, 3, None, None, None], "y": [1, 1, 1, 9, 9, 9]}
    model = tc.grow(data, "y", criterion="poisson", missing_strategy="learned")
    assert model.tree.value.split == Gap("x")
