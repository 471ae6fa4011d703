import numpy as np
import pytest

from treecraft.learn.distillation.sample import MAX_SAMPLE_ROWS, draw_sample
from treecraft.table.dataset import build_dataset


def draw_class_sample(class_counts):
    y = np.repeat(range(len(class_counts)), class_counts)
    dataset = build_dataset(np.random.default_rng(0).random((len(y), 1)), y)
    return draw_sample(dataset, np.arange(len(y)) % 5, np.zeros(1))


def test_draw_sample_keeps_a_rare_class_and_weights_the_other():
    sample = draw_class_sample([50_000, 30])
    assert (sample.has_complete_class, sample.fold_count) == (True, 5)
    assert sample.weights[sample.targets == 1].tolist() == [1] * 30
    assert sample.weights[sample.targets == 0].sum() == pytest.approx(50_000, rel=0.05)


def test_draw_sample_limits_large_classes_equally():
    sample = draw_class_sample([20_000, 40_000])
    assert (sample.has_complete_class, sample.fold_count) == (False, 2)
    np.testing.assert_allclose(np.bincount(sample.targets), MAX_SAMPLE_ROWS / 2, rtol=0.05)


def test_draw_sample_keeps_every_row_of_a_small_table():
    assert draw_class_sample([700, 5, 90]).weights.tolist() == [1] * 795
