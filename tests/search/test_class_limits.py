import numpy as np
import pandas as pd
import pytest

from treecraft import TreecraftError, fit, grow, rank_splits
from treecraft.learn.feature_selection import mask_columns
from treecraft.search.class_limits import compute_max_category_count, validate_node_count
from treecraft.table.dataset import build_dataset


def build_5000_class_dataset(category_count, *, ordered=False):
    """Return 20,000 rows, in which `category_count` of 20,000 declared categories occur."""
    rows = np.arange(20_000)
    codes = pd.Categorical(rows % category_count, categories=rows, ordered=ordered)
    frame = pd.DataFrame({"code": codes, "x": rows, "y": rows % 5000})
    return build_dataset(frame, "y", task="classification")


def test_compute_max_category_count_raises_only_above_limit():
    assert compute_max_category_count(build_5000_class_dataset(10_000)) == 10_000
    with pytest.raises(TreecraftError, match=r"'code' has 10,001 categories.*5,000 classes"):
        compute_max_category_count(build_5000_class_dataset(10_001))


def test_compute_max_category_count_ignores_masked_and_ordered_columns():
    masked = mask_columns(
        lambda column: column.feature.categorical, build_5000_class_dataset(20_000)
    )
    assert compute_max_category_count(masked) == 1
    assert compute_max_category_count(build_5000_class_dataset(20_000, ordered=True)) == 0


@pytest.mark.parametrize("learner", [fit, grow, rank_splits])
def test_learners_raise_above_the_category_limit(learner):
    rows = np.arange(36_000)
    with pytest.raises(TreecraftError, match="categories times classes"):
        learner({"x": rows % 12_000}, rows % 5000, categorical=["x"], task="classification")


def test_validate_node_count_raises_only_above_limit_with_many_classes():
    validate_node_count(10_000, 5000)
    validate_node_count(10**9, 20)
    with pytest.raises(TreecraftError, match=r"10,001 nodes.*at most 50,000,000"):
        validate_node_count(10_001, 5000)
