"""The two conditions that make kernels fast: no allocation, and one signature for each kernel."""

import sys
from collections import defaultdict
from datetime import date, timedelta
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from numba import TypingError, njit, typeof
from toolz import dissoc

import treecraft as tc
from tests.learn.helpers import generate_noisy_table
from tests.learn.naive import generate_random_table
from tests.search.histogram.problems import CRITERIA, force_histograms, generate_problem
from treecraft.kernels.compilation import compile_helper, compile_kernel


def test_compile_kernel_raises_when_kernel_allocates():
    def allocate_array(size):
        return np.zeros(size)[0]

    assert njit(allocate_array)(3) == 0  # It compiles with numba's default options.
    with pytest.raises(TypingError, match="zeros"):
        compile_kernel(allocate_array)(3)


def test_compile_helper_raises_when_helper_allocates():
    with pytest.raises(TypingError, match="zeros"):
        compile_helper(lambda size: np.zeros(size)[0]).compile("(int64,)")


def find_kernels(module_prefix):
    """Return (module, name, kernel) for each kernel that the matching modules define or import."""
    return [
        (module, name, value)
        for module_name, module in list(sys.modules.items())
        if module_name.startswith(module_prefix)
        for name, value in vars(module).items()
        if callable(value)
        and getattr(value, "__name__", "") in ("call_kernel", "call_matrix_kernel")
    ]


def record_signatures(kernel, signatures):
    # A matrix kernel has an explicit signature for its first argument.
    first_index = int(kernel.__name__ == "call_matrix_kernel")

    def call_and_record(*arguments):
        signatures.add(tuple(map(typeof, arguments[first_index:])))
        assert len(signatures) == 1  # Calling the kernel with a second signature could crash.
        return kernel(*arguments)

    return call_and_record


def generate_varied_inputs():
    """Yield (data, target, options) with many types, memory layouts and sizes."""
    for seed in range(12):
        classes = (0, 2, 5)[seed % 3]
        table, target, weights = generate_random_table(seed, classes=classes)
        task = "classification" if classes else "regression"
        yield table, target, {"weights": weights, "task": task, "multiway": seed % 2}
    rng = np.random.default_rng(0)
    matrix, targets = rng.normal(size=(80, 6)), rng.normal(size=160)[::2]
    read_only = matrix.copy()
    read_only.flags.writeable = targets.flags.writeable = False
    matrices = [matrix.astype(dtype) for dtype in (np.float32, np.float16, ">f8", np.int8)]
    for data in [*matrices, np.asfortranarray(matrix), matrix[::-1, ::2], matrix[:, :1], read_only]:
        yield data, targets, {"min_branch": 2, "weights": np.arange(1, 161, dtype=np.int32)[::2]}
        yield data, targets > 0, {"criterion": "gain_ratio", "min_branch": np.float32(0.5)}
    yield matrix[:1], ["a"], {}
    frame = {
        "day": [date(2024, 1, 1) + timedelta(index) for index in range(80)],
        "size": pd.Categorical(rng.choice(list("SML"), 80), list("SML"), ordered=True),
        "large": 2**62 + rng.integers(99, size=80),
    }
    yield pd.DataFrame(frame), targets > 0, {"multiway": np.True_}
    large_matrix = rng.normal(size=(140_000, 3))
    large_matrix[::7, 0] = np.nan
    yield large_matrix, large_matrix[:, 1] ** 2, {"stop": "max_depth=3", "threads": 3}


def test_compile_kernel_gets_one_signature_per_kernel_across_varied_tables(monkeypatch):
    grow, fit, rank_splits, predict = tc.grow, tc.fit, tc.rank_splits, tc.predict  # lazy imports
    kernel_names = {name for _, name, _ in find_kernels("treecraft.kernels.")}
    signatures = defaultdict(set)
    for module, name, kernel in find_kernels("treecraft."):
        monkeypatch.setattr(module, name, record_signatures(kernel, signatures[name]))

    for data, target, options in generate_varied_inputs():
        predict(grow(data, target, **options), data)
        options.pop("stop", None)
        rank_splits(data, target, **options)
    for seed in range(24):
        data, target, options = generate_problem(seed, list(CRITERIA)[seed % len(CRITERIA)])
        with force_histograms(1 + seed % 3, min_node_rows=20):
            grow(data, target, **options)
    table, target, _ = generate_random_table(1, classes=3, row_count=60)
    fit(table, target, task="classification", class_weight="balanced")
    for data, target, options in islice(generate_varied_inputs(), 0, None, 3):
        fit(data, target, **dissoc(options, "criterion", "multiway"))
    fit(generate_noisy_table(200), "y", max_leaves=np.int32(3), costs={("a", "b"): 2})
    fit(generate_noisy_table(200, task="regression"), "y", features="x", monotonic={"x": 1})

    signature_counts = {name: len(signatures[name]) for name in kernel_names}
    assert {"search_level", "search_histograms"} <= signature_counts.keys()
    assert signature_counts == dict.fromkeys(kernel_names, 1)
