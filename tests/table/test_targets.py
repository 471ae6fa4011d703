import numpy as np
import pandas as pd
import pytest

from treecraft import TreecraftError
from treecraft.prediction.routing_arrays import build_label_array
from treecraft.table.dataset import build_dataset
from treecraft.table.kinds import MAX_CLASSES


def build_dataset_for_target(target, **options):
    return build_dataset(np.zeros((len(target), 1)), target, **options)


@pytest.mark.parametrize(
    "target",
    [
        ["a", "b", "c"],
        ["-1", "0.5", "2.5"],
        [True, False],
        [7],
        [-1, 10**12],
        [0.0, 1.0, 2.0],
        list(range(21)),
        list(range(1, 21)),
        pd.Series([2, 5, 9], dtype="category"),
        [0, 10**6] * 1000,
    ],
)
def test_build_dataset_infers_classification_preserving_labels(target):
    dataset = build_dataset_for_target(target)
    assert dataset.task == "classification"
    assert dataset.target.tolist() == list(target)
    classes = build_label_array(dataset.target.feature, dataset.target.categories)
    assert list(map(type, classes.tolist())) == list(map(type, sorted(set(target))))


@pytest.mark.parametrize(
    "target", [[0.5, 1.5], [*range(2, 23)], np.arange(-1, 2000), np.arange(MAX_CLASSES + 1)]
)
def test_build_dataset_infers_regression(target):
    dataset = build_dataset_for_target(target)
    assert dataset.task == "regression"
    assert dataset.target.values.dtype == np.float64
    assert dataset.target.tolist() == list(target)


@pytest.mark.parametrize(
    "target",
    [[3, 5, 8], [0, 1, 3], [*range(200)], [f"{integer}.5" for integer in range(30)] + ["?"]],
)
def test_build_dataset_requires_task_when_target_is_ambiguous(target):
    with pytest.raises(TreecraftError, match="Cannot infer the task"):
        build_dataset_for_target(target)
    assert build_dataset_for_target(target, task="classification").target.tolist() == target
    assert build_dataset_for_target(target, task="regression").task == "regression"


@pytest.mark.parametrize("dtype", [bool, np.int8, np.int64, np.float64])
def test_build_dataset_does_not_sort_small_integer_target(dtype, monkeypatch):
    monkeypatch.setattr(np, "unique", None)
    target = (np.arange(5000) % 2).astype(dtype)
    assert build_dataset_for_target(target).target.categories == (0, 1)


def test_build_dataset_returns_sorted_used_classes_for_ordered_target():
    target = pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True)
    column = build_dataset_for_target(target).target
    assert (column.categories, column.tolist()) == (("high", "low"), ["low", "high"])


def test_build_dataset_raises_only_above_class_limit():
    dataset = build_dataset_for_target(np.arange(MAX_CLASSES), task="classification")
    assert dataset.task == "classification"
    with pytest.raises(TreecraftError, match="5,001 classes, and the limit is 5,000"):
        build_dataset_for_target(np.arange(MAX_CLASSES + 1), task="classification")
