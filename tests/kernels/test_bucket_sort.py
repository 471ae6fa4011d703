import numpy as np
import pytest

from treecraft.kernels.compilation import compile_kernel
from treecraft.kernels.histogram.bucket_sort import sort_pairs

KEY_GENERATORS = {
    "uniform": lambda rng, size: rng.integers(-(2**63), 2**63 - 1, size, endpoint=True),
    "ties": lambda rng, size: rng.integers(-3, 3, size),
    "geometric": lambda rng, size: rng.choice([-1, 1], size) << rng.integers(63, size=size),
    "clusters": lambda rng, size: (rng.integers(3, size=size) << 60) + rng.integers(99, size=size),
}


@compile_kernel
def call_sort_pairs(pairs, buffer, scratch):
    sort_pairs(pairs, buffer, scratch[0], scratch[1])


@pytest.mark.parametrize("name", KEY_GENERATORS)
def test_sort_pairs_matches_stable_argsort(name):
    for size in (0, 1, 16, 17, 100, 5000):
        keys = KEY_GENERATORS[name](np.random.default_rng(size), size)
        pairs = np.column_stack([keys, np.arange(size)])
        expected = pairs[keys.argsort(kind="stable")]
        call_sort_pairs(pairs, np.empty_like(pairs), np.empty((2, size + 1), np.int64))
        assert pairs.tolist() == expected.tolist()
