"""The histogram search gives the tree of the sorted search, which is tested against brute force."""

from unittest.mock import patch

import attrs
import numpy as np
import pandas as pd
import pytest

import treecraft as tc
from tests.search.histogram.problems import (
    COLUMN_GENERATORS,
    CRITERIA,
    force_histograms,
    force_sorting,
    generate_problem,
)
from tests.search.test_sorted_splitter import CRITERIA as ALL_CRITERIA
from treecraft.search import compiled_criterion, hybrid_splitter
from treecraft.search.histogram.partition import Partition
from treecraft.search.sorted_splitter import SortedSplitter


def list_summary_values(model):
    return np.array(
        [np.hstack(attrs.astuple(summary)[:3]) for summary in model.node_table.summaries]
    )


def assert_same_tree(actual, expected):
    assert actual.node_table.splits == expected.node_table.splits
    assert actual.node_table.parents == expected.node_table.parents
    np.testing.assert_allclose(
        list_summary_values(actual), list_summary_values(expected), 1e-9, 1e-9
    )


def grow_sorted(data, target, **options):
    with force_sorting():
        return tc.grow(data, target, **options)


def spy_on(cls, name):
    return patch.object(cls, name, autospec=True, side_effect=getattr(cls, name))


def assert_histograms_match_sorting(seed, name):
    data, target, options = generate_problem(seed, name)
    sums_per_batch = (200, 10**6)[seed % 2]
    with (
        force_histograms(1 + seed % 5, sums_per_batch=sums_per_batch),
        spy_on(SortedSplitter, "__init__") as sort,
    ):
        actual = tc.grow(data, target, **options)
    assert not sort.called
    assert_same_tree(actual, grow_sorted(data, target, **options))


@pytest.mark.parametrize("name", CRITERIA)
def test_grow_from_histograms_matches_sorted_search(name):
    first_seed = 100 * list(CRITERIA).index(name)
    for seed in range(first_seed, first_seed + 40):
        assert_histograms_match_sorting(seed, name)


def test_grow_allows_monotonic_split_with_equal_means_despite_rounding_error():
    for seed in range(20):
        half = np.random.default_rng(seed).normal(size=5)
        data, target = {"x": [0] * 5 + [1] * 5}, np.append(half, half[::-1])
        for search in (force_histograms(3), force_sorting()):
            with search:
                assert tc.grow(data, target, monotonic={"x": 1}).node_table.node_count == 3


@pytest.mark.parametrize("limits", [{"min_node_rows": 100}, {"max_fetched_fraction": 0.1}])
def test_grow_gives_same_tree_when_sorted_search_takes_over(limits):
    starting_node_counts = set()
    for seed in range(45):
        data, target, options = generate_problem(seed, list(CRITERIA)[seed % len(CRITERIA)])
        with force_histograms(1 + seed % 4, **limits), spy_on(SortedSplitter, "__init__") as sort:
            actual = tc.grow(data, target, **options)
        starting_node_counts.update(len(call.args[-1].node_statistics) for call in sort.mock_calls)
        assert_same_tree(actual, grow_sorted(data, target, **options))
    assert min(starting_node_counts) == 1 < max(starting_node_counts)


@pytest.mark.parametrize("name", COLUMN_GENERATORS)
def test_grow_matches_sorted_search_when_sample_is_part_of_column(name):
    rng = np.random.default_rng(len(name))
    inputs = rng.normal(size=40_000)
    data = pd.DataFrame({name: COLUMN_GENERATORS[name](rng, inputs)})
    target = np.sin(3 * inputs) + rng.normal(size=len(inputs)) > 0
    with force_histograms():
        actual = tc.grow(data, target, stop="max_depth=6", multiway=False)
    assert_same_tree(actual, grow_sorted(data, target, stop="max_depth=6", multiway=False))


def generate_large_problem(signal=1.0):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(100_000, 6)).astype(np.float32)
    return data, signal * (data[:, 0] * data[:, 1] + data[:, 2]) + rng.normal(size=len(data))


@pytest.mark.parametrize("signal", [0, 1])
@pytest.mark.parametrize("task", ["classification", "regression"])
def test_grow_fetches_few_cells_of_large_table_by_default(task, signal):
    data, response = generate_large_problem(signal)
    target, cell_counts = response > 0 if task == "classification" else response, []
    fetch_cells = Partition.fetch_cells

    def fetch_and_count(*arguments):
        cells = fetch_cells(*arguments)
        cell_counts.append(len(cells.values))
        return cells

    with (
        patch.object(Partition, "fetch_cells", fetch_and_count),
        spy_on(SortedSplitter, "__init__") as sort,
    ):
        actual = tc.grow(data, target, stop="max_depth=6")
    assert not sort.called
    assert 0 < sum(cell_counts) < 0.05 * 6 * data.size
    assert_same_tree(actual, grow_sorted(data, target, stop="max_depth=6"))


def test_grow_gives_identical_large_model_for_any_thread_count():
    data, target = generate_large_problem()
    data[::9, 0] = np.nan
    weights = np.random.default_rng(1).lognormal(size=len(data))
    first, *others = (
        tc.grow(data, target, weights=weights, stop="max_depth=11", threads=threads)
        for threads in (1, 2, 7)
    )
    assert others == [first, first]


@pytest.mark.parametrize(
    "convert", [np.asfortranarray, lambda data: data[::-1, ::-2], pd.DataFrame]
)
def test_grow_reads_matrix_of_any_layout_from_histograms(convert):
    data, target = generate_large_problem()
    data, target = convert(data[:3000]), target[:3000]
    with force_histograms():
        actual = tc.grow(data, target, stop="max_depth=5")
    assert_same_tree(actual, grow_sorted(data, target, stop="max_depth=5"))


def describe_proposal(proposal):
    return (
        proposal.depth,
        proposal.candidates,
        proposal.score,
        *proposal.totals,
        *proposal.table.ravel(),
    )


@pytest.mark.parametrize("reads_later", [False, True])
@pytest.mark.parametrize("name", ["gain", "gain_ratio", "squared_error", "rate"])
def test_stopping_rule_gets_same_proposals_from_histograms(name, reads_later):
    def list_proposals(seed):
        data, target, options = generate_problem(seed, name, row_count=400)
        proposals = []

        def record_proposal(proposal):
            assert proposal.column  # A node without a split stops here.
            proposals.append(proposal if reads_later else describe_proposal(proposal))

        tc.grow(data, target, **options | {"stop": ["max_depth=3", record_proposal]})
        return list(map(describe_proposal, proposals)) if reads_later else proposals

    for seed in range(8):
        with force_histograms(3):
            actual = list_proposals(seed)
        assert actual == [pytest.approx(values, abs=1e-8) for values in list_proposals(seed)]


def test_grow_counts_match_thresholds_when_criterion_is_wrongly_declared_concave():
    data, response = generate_large_problem()
    impurity, target = ALL_CRITERIA["non_concave"].impurity, response > 0
    criterion = tc.Criterion(impurity=lambda proportions: impurity(proportions), concave=True)
    with (
        patch.object(compiled_criterion, "validate_concavity"),
        spy_on(Partition, "fetch_cells") as fetch,
    ):
        model = tc.grow(data, target, criterion=criterion, stop="max_depth=6")
    assert fetch.called
    assert model.node_table.node_count > 30
    assert tc.recount(model, data, target).tree == model.tree


def test_grow_reports_criterion_error_from_histograms():
    def compute_impurity(proportions):
        return np.nan if 0.4001 < proportions[0] < 0.4004 else 1.0 - (proportions**2).sum()

    data, response = generate_large_problem()
    criterion = tc.Criterion(impurity=compute_impurity, concave=True, name="faulty")
    with (
        spy_on(Partition, "build_histograms") as build,
        pytest.raises(tc.TreecraftError, match=r"'faulty'.*nan"),
    ):
        tc.grow(data, response > 0, criterion=criterion, stop="max_depth=8")
    assert build.called


@pytest.mark.parametrize("name", ["non_concave", "score_only", "negative_regression_impurity"])
def test_grow_sorts_when_criterion_has_no_bound(name):

    data, response = generate_large_problem()
    criterion = ALL_CRITERIA[name]
    target = response if criterion.task == "regression" else response > 0
    with spy_on(hybrid_splitter.HybridSplitter, "__init__") as create_hybrid:
        model = tc.grow(data, target, criterion=criterion, stop="max_depth=1")
    assert not create_hybrid.called
    assert model.node_table.node_count == 3


def test_grow_sorts_when_nodes_have_fewer_rows_than_categories():
    rng = np.random.default_rng(0)
    groups, items = rng.integers(400, size=320_000), rng.integers(30_000, size=320_000)
    data = pd.DataFrame({"group": groups, "item": items})
    target = groups + rng.normal(size=len(groups)) / 9
    with spy_on(Partition, "build_histograms") as build:
        model = tc.grow(data, target, categorical=list(data), stop="max_depth=2", min_branch=400)
    assert len(model.tree.children) == 400
    assert {len(call.args[2].nodes) for call in build.mock_calls} == {1}


@pytest.mark.parametrize("missing_strategy", ["learned", "fractional"])
@pytest.mark.parametrize("max_exponent", [5, 12])
def test_grow_matches_sorted_search_when_low_weights_make_chains_of_ties(
    max_exponent, missing_strategy
):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        data = rng.normal(size=(10_000, 2))
        target = data[:, 0] + data[:, 1] ** 2 + rng.normal(size=len(data)) > 1
        data[::11, 0] = np.nan
        weights = 10 ** rng.uniform(-max_exponent, max_exponent, len(data))
        options = {"weights": weights, "stop": "max_depth=3", "missing_strategy": missing_strategy}
        with force_histograms():
            actual = tc.grow(data, target, **options)
        assert_same_tree(actual, grow_sorted(data, target, **options))


def test_grow_keeps_category_whose_fractional_weights_would_underflow():
    rng = np.random.default_rng(0)
    numbers, codes, weights = rng.normal(size=2000), rng.integers(20, size=2000), np.full(2000, 2.0)
    target = (numbers > 0) ^ ((codes % 2 == 0) & (rng.random(2000) < 0.4))
    numbers[:50], codes[:50], weights[:50] = np.nan, 20, 5e-324
    data, options = (
        {"x": numbers, "code": codes},
        {"weights": weights, "categorical": ["code"], "stop": "max_depth=2"},
    )
    with force_histograms():
        actual = tc.grow(data, target, **options)
    assert len(actual.tree.children[0].children) == 21
    assert_same_tree(actual, grow_sorted(data, target, **options))


def test_grow_sorts_without_fetching_when_bounds_rule_out_no_bin_of_a_column():
    indices = np.arange(300_000)
    data = np.column_stack([indices, *(indices % period for period in (7, 11, 13, 17, 19))])
    with spy_on(Partition, "build_histograms") as build, spy_on(Partition, "fetch_cells") as fetch:
        tc.grow(data, indices % 2, stop="max_depth=1")
    assert (build.called, fetch.called) == (True, False)
