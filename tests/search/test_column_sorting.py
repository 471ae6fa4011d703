import numpy as np
import pytest

from treecraft.kernels.arrays import MISSING_RANK, RANK_SHIFT, ROW_INDEX_MASK
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.search.column_sorting import sort_columns
from treecraft.search.statistics import build_root_level, build_row_statistics
from treecraft.table.dataset import build_dataset

RANDOM = np.random.default_rng(0)
SPECIAL_FLOATS = [-np.inf, np.inf, np.nan, -0.0, 0.0, 5e-324, -5e-324, 1.0, -1.0]
MATRICES = {
    "float32": RANDOM.normal(size=(3000, 20)).astype(np.float32),
    "column-major float64": np.asfortranarray(RANDOM.normal(size=(3000, 3))),
    "strided with ties": RANDOM.normal(size=(3000, 6)).round(1)[::2, ::-2],
    "only low bits differ": 1 + RANDOM.integers(0, 9000, (3000, 2)) * 2.0**-52,
    "negative, only low bits differ": -1 - RANDOM.integers(0, 50, (3000, 2)) * 2.0**-52,
    "special floats": RANDOM.choice(SPECIAL_FLOATS, (500, 2)),
    "large integers": 2**62 + RANDOM.integers(-99, 99, (500, 2)),
}


@pytest.mark.parametrize("name", MATRICES)
def test_sort_columns_gives_same_ranks_as_numpy(name):
    matrix = MATRICES[name]
    dataset = build_dataset(matrix, np.arange(len(matrix)) % 2)
    root = build_root_level(dataset.target, build_row_statistics(dataset, np.empty((0, 0))))
    with ThreadPool(2) as thread_pool:
        buffers = sort_columns(
            dataset.table, root, np.zeros(matrix.shape[1], bool), thread_pool
        ).buffers
    for values, entries in zip(matrix.T, buffers, strict=False):
        expected_ranks = np.unique(values, return_inverse=True)[1]
        expected_ranks[np.isnan(values)] = MISSING_RANK >> RANK_SHIFT
        rows, ranks = entries & ROW_INDEX_MASK, entries >> RANK_SHIFT
        assert sorted(rows) == list(range(len(values)))
        assert (ranks == expected_ranks[rows]).all()
        assert (np.diff(ranks) >= 0).all()
