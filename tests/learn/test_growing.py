"""The options of `grow`, its use of threads, and trees of unusual shape."""

import _thread
import multiprocessing
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import treecraft as tc
from tests.learn.naive import generate_random_table
from treecraft.prediction.batch import find_stop_nodes


def generate_noisy_data(row_count=20_000):
    rng = np.random.default_rng(0)
    data = rng.normal(size=(row_count, 5))
    return data, data[:, 0] + rng.normal(size=row_count) > 0


def grow_with_two_threads(_task_index=None):
    return tc.grow(*generate_noisy_data(), stop="max_depth=5", threads=2)


def test_grow_returns_usable_model_at_depth_20000(tmp_path):
    data, target = {"x": np.arange(20_001.0)}, np.arange(20_001) % 2
    model = tc.grow(data, target)
    assert tc.height(model.tree) == 20_000
    tc.save(tmp_path / "deep.json", model)
    loaded = tc.load(tmp_path / "deep.json")
    assert loaded == model
    assert (tc.predict(loaded, data) == target).all()
    assert [tc.predict_row(loaded, {"x": x}) for x in (19_999, 20_000, None)] == [1, 0, 0]
    assert pickle.loads(pickle.dumps(loaded)) == model


def test_grow_counts_each_training_row_in_leaf_that_prediction_reaches():
    for seed in range(40):
        table, target, weights = generate_random_table(seed, classes=3, has_missing_values=False)
        model = tc.grow(table, target, weights=weights, multiway=seed % 2, task="classification")
        nodes = list(tc.preorder(model.tree))
        counts = np.zeros((len(nodes), len(model.classes)))
        indices = find_stop_nodes(model.node_table, table), np.searchsorted(model.classes, target)
        np.add.at(counts, indices, 1 if weights is None else weights)
        for node, node_counts in zip(nodes, counts, strict=True):
            assert node_counts == pytest.approx(0 if node.children else node.value.counts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads is 0"),
        ({"min_branch": -1}, "min_branch is -1"),
        ({"criterion": "squared_error"}, "is for regression"),
    ],
)
def test_grow_raises_for_invalid_option(options, message):
    with pytest.raises(tc.TreecraftError, match=message):
        tc.grow(*generate_noisy_data(50), **options)


@pytest.mark.parametrize("scale", [1e-170, 1e170])
def test_grow_raises_when_squared_targets_are_outside_float_range(scale):
    with pytest.raises(tc.TreecraftError, match="squares"):
        tc.grow({"x": [1, 2, 3]}, scale * np.array([1.0, 1.0, 3.0]), task="regression")


def test_grow_splits_ordered_categories_by_their_order():
    sizes = pd.Categorical(list("SLSLX"), categories=list("SMLX"), ordered=True)
    model = tc.grow(pd.DataFrame({"size": sizes}), list("ababa"))
    assert model.tree.value.groups == (("S", "M"), ("L", "X"))
    assert list(tc.predict(model, {"size": list("MLX")})) == list("aba")


def test_grow_sends_missing_rows_to_largest_branch_when_split_has_many_branches():
    categories = [f"v{index:03}" for index in range(300)] + ["v007"] + [None] * 10
    model = tc.grow({"x": categories}, np.arange(311) % 2)
    assert [child.value.weight for child in model.tree.children[6:9]] == [1, 12, 1]


def test_grow_gives_same_model_when_called_from_several_threads():
    with ThreadPoolExecutor(4) as executor:
        assert set(executor.map(grow_with_two_threads, range(4))) == {grow_with_two_threads()}


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_grow_gives_same_model_in_forked_process():
    expected = grow_with_two_threads()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(grow_with_two_threads).get(timeout=120) == expected


@pytest.mark.filterwarnings("ignore::treecraft.TreecraftWarning")
def test_grow_cancels_search_and_joins_threads_on_keyboard_interrupt():
    calls, max_call_count = [], 40_000  # a hundredth of the root's search

    def interrupt_at_call_100(proportions):
        calls.append(None)
        if len(calls) == 100:
            _thread.interrupt_main()
        if 100 <= len(calls) < max_call_count:
            time.sleep(0.0005)  # This lets the main thread run, even on a busy machine.
        return 1 - proportions.max()

    criterion = tc.Criterion(impurity=interrupt_at_call_100)
    initial_thread_count = threading.active_count()
    with pytest.raises(KeyboardInterrupt, match=r"^$"):
        tc.grow(*generate_noisy_data(400_000), criterion=criterion)
    assert len(calls) < max_call_count
    assert threading.active_count() == initial_thread_count
