"""The sorted splitter finds the same splits as brute force, for any row order or thread count."""

import numpy as np
import pytest

import treecraft as tc
from tests.learn.naive import BruteForceSearch, generate_random_table
from treecraft.hooks.registry import resolve_criterion


def compute_non_concave_impurity(proportions):
    return 1.0 - (proportions**2).sum() + 0.2 * np.sin(9 * proportions[0]) ** 2


def compute_proportion_difference(table):
    difference = table[0, 0] / table[0].sum() - table[-1, 0] / table[-1].sum()
    return abs(difference) * table.sum() ** 0.5


CRITERIA = {
    "gain": resolve_criterion("gain"),
    "gini": resolve_criterion("gini"),
    "gain_ratio": resolve_criterion("gain_ratio"),
    "error_rate": tc.Criterion(impurity=lambda proportions: 1.0 - proportions.max(), concave=True),
    "negative_impurity": tc.Criterion(
        impurity=lambda proportions: -(proportions * proportions).sum(), concave=True
    ),
    "non_concave": tc.Criterion(impurity=compute_non_concave_impurity),
    "score_only": tc.Criterion(score=compute_proportion_difference),
    "squared_error": resolve_criterion("squared_error"),
    "negative_regression_impurity": tc.Criterion(
        impurity=lambda weight, total, _: -((total / weight) ** 2), concave=True, task="regression"
    ),
}


def assert_matches_brute_force(seed, criterion, max_depth=np.inf, row_count=None):
    classes = 0 if criterion.task == "regression" else (2, 2, 3, 5)[seed % 4]
    table, target, weights = generate_random_table(seed, classes=classes, row_count=row_count)
    # Groupings with equal gains can have different scores, and a score can depend on branch order.
    multiway = bool(seed % 3 == 0 or criterion.score)
    options = {"criterion": criterion, "multiway": multiway, "min_branch": 3 * (seed % 5 == 0)}
    stop = () if max_depth == np.inf else tc.max_depth(max_depth)
    model = tc.grow(table, target, weights=weights, task=criterion.task, stop=stop, **options)
    BruteForceSearch(table, target, weights, **options).assert_tree_matches(model.tree, max_depth)


@pytest.mark.parametrize("name", CRITERIA)
def test_grow_matches_brute_force_on_small_tables(name):
    for seed in range(30):
        assert_matches_brute_force(seed, CRITERIA[name])


@pytest.mark.parametrize("name", CRITERIA)
def test_block_pruning_matches_brute_force(name):
    for seed in range(100, 104):
        assert_matches_brute_force(seed, CRITERIA[name], max_depth=2, row_count=250)


@pytest.mark.parametrize("classes", [0, 2, 7])
@pytest.mark.parametrize("signal", [0, 1])
def test_block_pruning_matches_full_scan(classes, signal):
    rng = np.random.default_rng(classes)
    data = rng.normal(size=(20_000, 4))
    data[:, 1] = data[:, 1].round(1)
    data[rng.random(len(data)) < 0.1, 2] = np.nan
    response = signal * np.nansum(data, axis=1) + rng.normal(size=len(data))
    target = np.floor(response).astype(int) % classes if classes else response
    concave = CRITERIA["gain" if classes else "squared_error"]
    not_declared_concave = tc.Criterion(impurity=concave.impurity, task=concave.task)
    actual = tc.grow(data, target, criterion=concave, stop="max_depth=7")
    expected = tc.grow(data, target, criterion=not_declared_concave, stop="max_depth=7")
    assert actual.tree == expected.tree


def test_grow_scores_grouping_with_largest_gain_for_binary_gain_ratio():
    for seed in range(20):
        table, target, _ = generate_random_table(seed, classes=3, row_count=50)
        weights = 1 + np.random.default_rng(seed).random(50)
        options = {"criterion": CRITERIA["gain_ratio"], "multiway": False}
        model = tc.grow(table, target, weights=weights, stop="max_depth=1", **options)
        search = BruteForceSearch(table, target, weights, **options)
        search.assert_tree_matches(model.tree, max_depth=1)


def generate_ranking_inputs(criterion):
    """Yield (table, target, options) for `rank_splits`."""
    classes = 0 if criterion.task == "regression" else 3
    for seed in range(15):
        table, target, weights = generate_random_table(seed, classes=classes, row_count=30)
        yield table, target, {"criterion": criterion, "weights": weights, "task": criterion.task}


@pytest.mark.parametrize("name", ["gain", "gain_ratio", "score_only", "squared_error"])
def test_rank_splits_matches_brute_force_for_each_column(name):
    for table, target, options in generate_ranking_inputs(CRITERIA[name]):
        search = BruteForceSearch(table, target, options["weights"], options["criterion"])
        column_splits = search.find_column_splits(search.root)
        expected = {column: scored.score for column, scored in column_splits.items()}
        ranking = tc.rank_splits(table, target, **options)
        actual = {ranked.column: ranked.score for ranked in ranking}
        assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("name", ["gain", "gain_ratio", "score_only", "squared_error"])
def test_rank_splits_returns_root_split_of_grow_first(name):
    for table, target, options in generate_ranking_inputs(CRITERIA[name]):
        if ranking := tc.rank_splits(table, target, **options):
            assert ranking[0].split == tc.grow(table, target, **options).tree.value.split


def list_splits(model):
    return [getattr(node.value, "split", None) for node in tc.preorder(model.tree)]


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_grow_gives_same_splits_for_any_row_order(classes):
    for seed in range(40):
        table, target, weights = generate_random_table(seed, classes=classes)
        order = np.random.default_rng(seed).permutation(len(target))
        shuffled_table = {name: [values[row] for row in order] for name, values in table.items()}
        shuffled_weights = None if weights is None else weights[order]
        options = {"multiway": seed % 2 == 0, "task": "classification" if classes else "regression"}
        expected = tc.grow(table, target, weights=weights, **options)
        actual = tc.grow(shuffled_table, target[order], weights=shuffled_weights, **options)
        assert list_splits(actual) == list_splits(expected)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_grow_gives_same_tree_when_threads_divide_columns(classes):
    for seed in range(3):
        table, target, weights = generate_random_table(seed, classes=classes, row_count=12_000)
        table |= {f"{name} copy": values for name, values in table.items()}
        options = {"weights": weights, "multiway": seed == 0, "stop": "max_depth=8"}
        trees = {tc.grow(table, target, threads=threads, **options).tree for threads in (1, 2, 5)}
        assert len(trees) == 1


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_grow_gives_same_tree_when_threads_divide_nodes(classes):
    rng = np.random.default_rng(classes)
    x, z, code = rng.normal(size=(3, 200_000)).round(3)
    response = x * z + code.round() + rng.normal(size=len(x))
    target = np.digitize(response, np.arange(classes - 1)) if classes else response
    table = {"x": x, "z": np.where(x > 1, np.nan, z), "code": code.round()}
    options = {"categorical": ["code"], "stop": "max_depth=4"}
    expected = tc.grow(table, target, threads=1, **options)
    assert tc.grow(table, target, threads=3, **options) == expected


def test_grow_treats_integer_weights_as_repeated_rows():
    for seed in range(30):
        table, target, _ = generate_random_table(seed, classes=3)
        counts = np.random.default_rng(seed).integers(1, 4, len(target))
        repeated_table = {
            name: np.repeat(np.array(values, object), counts) for name, values in table.items()
        }
        options = {"criterion": "gain_ratio", "multiway": seed % 2 == 0, "task": "classification"}
        weighted = tc.grow(table, target, weights=counts, **options)
        repeated = tc.grow(repeated_table, target.repeat(counts), **options)
        assert list_splits(weighted) == list_splits(repeated)


@pytest.mark.parametrize("classes", [0, 2])
def test_rank_splits_groups_many_categories_exactly_for_two_classes_or_regression(classes):
    row_count, category_count = 300, 14
    rng = np.random.default_rng(1)
    codes = rng.integers(0, category_count, row_count)
    response = rng.normal(size=category_count)[codes] + rng.normal(size=row_count)
    target = response > 0 if classes else response
    sums, counts = np.bincount(codes, target), np.bincount(codes)
    left_masks = np.arange(1, 2 ** (category_count - 1))[:, None] >> np.arange(category_count) & 1
    squares = sum((masks @ sums) ** 2 / (masks @ counts) for masks in (left_masks, 1 - left_masks))
    variance_decrease = (squares.max() - sums.sum() ** 2 / row_count) / row_count
    expected = (
        2 * variance_decrease if classes else variance_decrease
    )  # Gini is twice the variance.
    options = {"multiway": False, "categorical": ["x"], "criterion": "gini" if classes else None}
    assert tc.rank_splits({"x": codes}, target, **options)[0].score == pytest.approx(expected)


def generate_many_categories():
    """Return 3,000 categories, and 20 classes that they determine."""
    codes = np.arange(9000) % 3000
    return {"x": [f"v{code}" for code in codes]}, codes % 20


def test_grow_separates_many_classes_by_groupings_of_thousands_of_categories():
    table, target = generate_many_categories()
    model = tc.grow(table, target, multiway=False)
    assert sum(1 for _ in tc.leaves(model.tree)) == 20
    assert (tc.predict(model, table) == target).all()


def test_grow_makes_branch_for_each_of_thousands_of_categories():
    assert len(tc.grow(*generate_many_categories()).tree.children) == 3000


def test_grow_selects_lowest_threshold_that_ties_with_best_when_ties_form_a_chain():
    def compute_loss(weights, positive_weights):
        return 2 * positive_weights * (1 - positive_weights / weights)

    for seed in range(10):
        rng = np.random.default_rng(seed)
        target = np.append(0, np.append(rng.random(400) < np.linspace(0.1, 0.9, 400), 1))
        # Each low-weight row moves the loss by a fraction of the tolerance, which is about 1e-11.
        weights = np.concatenate([[1], rng.uniform(1e-12, 3e-12, 400), [1]])
        data = {"x": np.arange(-1, 401)}
        left, positive = weights.cumsum()[:-1], (weights * target).cumsum()[:-1]
        right, right_positive = weights.sum() - left, weights @ target - positive
        losses = compute_loss(left, positive) + compute_loss(right, right_positive)
        tolerance = 1e-11 * (compute_loss(weights.sum(), weights @ target) + 0.001 * weights.sum())
        model = tc.grow(data, 1 - target, weights=weights, criterion="gini", stop="max_depth=1")
        assert model.tree.value.threshold + 1 == (losses <= losses.min() + tolerance).argmax()
