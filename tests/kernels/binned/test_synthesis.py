import numpy as np
import pytest

from treecraft.kernels.binned.arrays import BinnedTable
from treecraft.kernels.binned.synthesis import find_neighbors, mix_with_neighbors


@pytest.mark.parametrize("seed", range(5))
def test_find_neighbors_matches_a_stable_sort_of_the_distances(seed):
    rng = np.random.default_rng(seed)
    coordinates = rng.integers(9, size=(3, 40)).astype(np.float32)
    limits, references = np.array([9, 2, 9], np.float32), rng.permutation(40)[:25]
    reference_coordinates, neighbors = coordinates[:, references].copy(), np.empty((40, 4), int)
    distances = np.empty(25, np.float32)
    find_neighbors(coordinates, limits, references, reference_coordinates, distances, neighbors)
    for row in range(40):
        differences = np.minimum(abs(reference_coordinates.T - coordinates[:, row]), limits)
        ranking = references[(differences**2).sum(axis=1).argsort(kind="stable")]
        assert neighbors[row].tolist() == ranking[ranking != row][:4].tolist()


def test_mix_with_neighbors_jitters_only_ordered_values_within_their_range():
    codes = np.array([[2, 5], [2, 5], [0, 5]], np.uint8)
    table = BinnedTable(codes, np.full(3, 8), np.array([True, False, False]), np.zeros(3))
    mixed, source_rows = np.empty((3, 2000), np.uint8), np.zeros(2000, int)
    random_state = np.ones(1, np.uint64)
    mix_with_neighbors(table, source_rows, np.array([[1], [0]]), 0.25, 2.0, random_state, mixed)
    assert list(map(set, mixed.tolist())) == [{2, 5}, set(range(1, 8)), {0, 5}]
    assert (mixed[0] == 5).mean() == pytest.approx(0.25, abs=0.03)
