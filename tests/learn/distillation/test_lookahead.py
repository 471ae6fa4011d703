import numpy as np
import pytest

from treecraft.kernels.binned.arrays import BinnedTable
from treecraft.learn.distillation.lookahead import SearchConfig, WeightedRows, search_tree

CODES = np.random.default_rng(0).integers(1, 21, (8, 2000)).astype(np.uint8)


def search(targets, **options):
    table = BinnedTable(CODES, np.full(8, 21), np.zeros(8, bool), np.zeros(8))
    data = WeightedRows(table, targets[:, None].astype(float), np.ones(2000), np.ones(2000))
    config = SearchConfig(**{"leaf_penalty": 3.0, "min_support": 1.0} | options)
    nodes = search_tree(data, np.arange(2000), np.arange(8), config)
    return [node.rows for node in nodes if node.goes_right is None]


@pytest.mark.parametrize(
    "targets",
    [(CODES[5] > 10) ^ (CODES[6] > 10), np.where(CODES[0] > 10, CODES[1] > 10, CODES[2] > 10)],
)
def test_search_tree_finds_a_root_without_gain_from_the_medians(targets):
    leaves = search(targets, tries_all_medians=True)
    assert [len(set(targets[rows])) for rows in leaves] == [1] * 4


@pytest.mark.parametrize("max_leaves", [1, 2, 3, 8, 25])
def test_search_tree_uses_all_of_max_leaves(max_leaves):
    leaves = search(CODES[:4].sum(axis=0), max_leaves=max_leaves, min_support=20.0)
    assert len(leaves) == max_leaves
    assert min(map(len, leaves)) >= 20
    assert sorted(np.concatenate(leaves)) == list(range(2000))


def test_search_tree_stops_at_max_depth():
    assert len(search(CODES[:4].sum(axis=0), max_depth=3)) == 8
