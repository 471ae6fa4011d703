from datetime import date

import numpy as np
import pandas as pd
import pytest

from treecraft import TreecraftError
from treecraft.learn.constraints import resolve_costs, resolve_monotonic
from treecraft.table.dataset import build_dataset

FEATURES = {
    "income": [1.5, 2.5, 3.5],
    "opened": [date(2020, 1, day) for day in (1, 2, 3)],
    "is_owner": [True, False, True],
    "grade": pd.Categorical(["low", "high", "low"], ["low", "high"], ordered=True),
    "city": ["Oslo", "Rome", "Oslo"],
}
BINARY = build_dataset(pd.DataFrame(FEATURES), ["bad", "good", "good"])


def test_resolve_monotonic_returns_nonzero_directions_in_feature_order():
    monotonic = {"grade": np.int8(1), "city": 0, "is_owner": -1.0, "opened": 1, "income": -1}
    expected = (("income", -1), ("opened", 1), ("is_owner", -1), ("grade", 1))
    assert repr(resolve_monotonic(monotonic, BINARY)) == repr(expected)


def test_resolve_monotonic_counts_dropped_columns_for_an_index():
    dataset = build_dataset(np.eye(3), [0.5, 1.5, 2.5], drop=["x0"])
    assert resolve_monotonic({2: 1, "x1": -1}, dataset) == (("x1", -1), ("x2", 1))
    with pytest.raises(TreecraftError, match="'x2' twice"):
        resolve_monotonic({2: 1, "x2": -1}, dataset)


def test_resolve_monotonic_prefers_a_name_to_an_index():
    dataset = build_dataset(pd.DataFrame({"x1": [1, 2], 1: [3, 4]}), [0.5, 1.5])
    assert resolve_monotonic({1: 1}, dataset) == (("1", 1),)


def test_resolve_monotonic_returns_nothing_for_one_class():
    assert resolve_monotonic({"x": 1}, build_dataset({"x": [1, 2]}, ["a", "a"])) == ()


@pytest.mark.parametrize(
    ("monotonic", "message"),
    [
        ({"incme": 1}, "'incme', which is not a feature. Did you mean 'income'"),
        ({"incme": 0}, "not a feature"),
        ({"city": 1}, "'city', which holds categories without an order"),
        ({"income": 2}, r"monotonic\['income'\] is 2"),
        ({"income": "up"}, "is 'up'"),
        ({"income": True}, "is True"),
        ({"income": False}, "is False"),
        ({"income": None}, "is None"),
        ([1, 0, 0, 0, 0], "Give a direction for some of the columns"),
    ],
)
def test_resolve_monotonic_raises_for_invalid_option(monotonic, message):
    with pytest.raises(TreecraftError, match=message):
        resolve_monotonic(monotonic, BINARY)


def test_resolve_monotonic_raises_for_three_classes():
    with pytest.raises(TreecraftError, match="3 classes"):
        resolve_monotonic({"x": 1}, build_dataset({"x": [1, 2, 3]}, list("abc")))


def test_resolve_costs_casts_labels_and_sorts_by_class():
    dataset = build_dataset({"x": [1, 2]}, [2, 10], task="classification")
    costs = {("10", "2"): np.float32(5), (2.0, np.int64(10)): 0, (2, 2): 1}
    assert repr(resolve_costs(costs, dataset)) == "((2, 2, 1.0), (2, 10, 0.0), (10, 2, 5.0))"
    with pytest.raises(TreecraftError, match=r"\(10, 2\) twice"):
        resolve_costs({("10", "2"): 5, (10, 2): 3}, dataset)
    with pytest.raises(TreecraftError, match="'ten', which is not a class"):
        resolve_costs({("ten", 2): 5}, dataset)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ({("bda", "good"): 5}, "'bda', which is not a class. Did you mean 'bad'"),
        ({("bad", None): 5}, "None, which is not a class"),
        ({("bad", "good"): -1}, r"costs\[\('bad', 'good'\)\] is -1"),
        ({("bad", "good"): float("inf")}, "is inf"),
        ({("bad", "good"): float("nan")}, "is nan"),
        ({("bad", "good"): "5"}, "is '5'"),
        ({"bad": 5}, "the key 'bad'"),
        ({("bad", "good", "bad"): 5}, "pairs of classes"),
        ([[0, 5], [1, 0]], "Give a cost for some"),
    ],
)
def test_resolve_costs_raises_for_invalid_option(costs, message):
    with pytest.raises(TreecraftError, match=message):
        resolve_costs(costs, BINARY)


def test_resolve_costs_raises_for_regression():
    with pytest.raises(TreecraftError, match="for classification"):
        resolve_costs({("a", "b"): 5}, build_dataset({"x": [1, 2]}, [0.5, 1.5]))
