from math import log2

import numpy as np
import pytest
from scipy.stats import entropy
from treecraft_mdl import compute_net_bits_saved, mdl

from treecraft import TreecraftError, catalogue, grow, size
from treecraft.testing import check_stopping_rule, proposal


def test_catalogue_lists_mdl_from_entry_point():
    factories = {(factory.name, factory.package) for factory in catalogue().offers}
    assert ("mdl", "treecraft-mdl") in factories


def test_mdl_passes_check_stopping_rule():
    check_stopping_rule("mdl")


@pytest.mark.parametrize("branch_class_weights", [[[9, 1], [2, 8]], [[5, 0, 1, 0], [0, 7, 3, 0]]])
def test_compute_net_bits_saved_matches_published_formula_for_two_branches(branch_class_weights):
    parent_weights = np.sum(branch_class_weights, axis=0)
    node_weights = np.array([parent_weights, *branch_class_weights], dtype=float)
    # As in the README's formula: row count n, class count k and entropy h; 1 and 2 are branches.
    n, n1, n2 = node_weights.sum(axis=1)
    k, k1, k2 = (node_weights > 0).sum(axis=1)
    h, h1, h2 = entropy(node_weights, base=2, axis=1)
    gain = h - (n1 * h1 + n2 * h2) / n
    min_gain = (log2(n - 1) + log2(3**k - 2) - (k * h - k1 * h1 - k2 * h2)) / n
    assert compute_net_bits_saved(node_weights[1:]) / n == pytest.approx(gain - min_gain)


def test_mdl_stops_when_split_has_one_branch_per_row():
    assert mdl()(proposal([[1, 0], [0, 1]] * 2000))


def test_grow_splits_only_on_informative_feature_when_labels_are_noisy():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(500, 3))
    labels = (rows[:, 0] > 0) ^ (rng.random(500) < 0.1)
    assert size(grow(rows, labels, stop="mdl").tree) == 3


def test_mdl_raises_when_task_is_regression():
    with pytest.raises(TreecraftError, match="supports only classification"):
        mdl()(proposal([[2, -2, 2], [2, 2, 2]], task="regression"))
