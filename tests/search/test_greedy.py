"""How the greedy loop applies stopping rules and reports progress."""

from contextlib import contextmanager

import numpy as np
import pytest

import treecraft as tc
from treecraft.learn.growing import build_growth_config
from treecraft.runtime.progress import use_progress_callback
from treecraft.search.greedy import GreedySearch
from treecraft.search.sorted_splitter import create_sorted_splitter
from treecraft.table.dataset import build_dataset


def generate_noisy_data(row_count):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(row_count, 5))
    return data, data[:, 0] + rng.normal(size=row_count) > 0


class CountingSplitter:
    """A `Splitter` that delegates to another, and records the depth of each search."""

    def __init__(self, delegate, searched_depths):
        self.delegate, self.searched_depths, self.depth = delegate, searched_depths, 0

    def get_node_statistics(self):
        return self.delegate.get_node_statistics()

    def find_splits(self, is_open, bounds):
        self.searched_depths.append(self.depth)
        return self.delegate.find_splits(is_open, bounds)

    def get_candidate_counter(self):
        return self.delegate.get_candidate_counter()

    def apply_splits(self, splits, is_split):
        self.depth += 1
        self.delegate.apply_splits(splits, is_split)


@pytest.mark.parametrize("rules", [["max_depth=2"], ["min_gain=1e-9", "max_depth=2"]])
def test_build_tree_skips_search_when_rule_stops_without_reading_split(rules):
    searched_depths = []

    @contextmanager
    def create_counting_splitter(dataset, config):
        with create_sorted_splitter(dataset, config) as splitter:
            yield CountingSplitter(splitter, searched_depths)

    dataset = build_dataset(*generate_noisy_data(500))
    config = build_growth_config(dataset.task, stop=rules)
    GreedySearch(create_counting_splitter).build_tree(dataset, config)
    assert searched_depths == [0, 1]


def test_proposal_describes_split_after_growth_has_finished():
    proposals = []
    table = {"x": [1, 2, 3, 4, None], "kind": list("pqpqp"), "y": list("aabbb")}
    tc.grow(table, "y", stop=proposals.append)
    root = proposals[0]
    assert (root.depth, root.weight, root.column, root.candidates) == (0, 5, "x", 4)
    assert (root.table.tolist(), root.score) == ([[2, 0], [0, 2]], pytest.approx(0.8))


@pytest.mark.parametrize(("multiway", "expected"), [(True, 4 + 1), (False, 4 + 2**3 - 1)])
def test_proposal_counts_candidates_of_all_columns(multiway, expected):
    proposals = []
    table = {"x": [1, 2, 3, 4, 5], "kind": list("pqrsp"), "constant": [0] * 5}
    tc.grow(table, list("aabbb"), multiway=multiway, stop=proposals.append)
    assert proposals[0].candidates == expected


def test_proposal_raises_after_growth_when_node_was_never_searched():
    proposals = []
    tc.grow({"x": [1, 2]}, ["a", "b"], stop=[proposals.append, "max_depth=0"])
    with pytest.raises(tc.TreecraftError, match="has no split"):
        _ = proposals[0].score


def test_grow_makes_leaf_when_rule_reads_nonexistent_split():
    model = tc.grow({"x": [1, 1]}, ["a", "b"], stop=lambda proposal: proposal.score < 0)
    assert isinstance(model.tree, tc.Leaf)


def test_grow_names_stopping_rule_that_raises():
    def divide_by_depth(proposal):
        return 1 / proposal.depth

    with pytest.raises(tc.TreecraftError, match=r"'divide_by_depth' raised ZeroDivisionError"):
        tc.grow(*generate_noisy_data(50), stop=divide_by_depth)


def test_grow_reports_progress_that_increases_to_one():
    fractions = []

    def record_progress(stage, fraction):
        if stage == "growing":
            fractions.append(fraction)

    with use_progress_callback(record_progress):
        tc.grow(*generate_noisy_data(200))
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


@pytest.mark.parametrize(("max_depth_index", "expected"), [(0, {0, 1}), (1, {0, 1, 2})])
def test_grow_calls_rules_in_their_order_around_max_depth(max_depth_index, expected):
    depths = set()
    rules = [lambda proposal: depths.add(proposal.depth)]
    rules.insert(max_depth_index, "max_depth=2")
    model = tc.grow(*generate_noisy_data(500), stop=rules)
    assert (depths, max(model.node_table.depths)) == (expected, 2)
