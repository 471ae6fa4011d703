import numpy as np
import pytest
from attrs import evolve

from tests.learn.helpers import TASKS, compute_mean_loss, generate_noisy_table
from treecraft import cost_complexity, fit, grow
from treecraft.learn import cross_validation
from treecraft.learn.cross_validation import (
    assign_stratified_folds,
    compute_validation_losses,
    generate_folds,
    prune_redundant_splits,
)
from treecraft.prediction.aggregation import encode_validation_set
from treecraft.table.dataset import build_dataset


def test_assign_stratified_folds_partitions_each_class_evenly():
    dataset = build_dataset({"row": range(100), "y": ["a"] * 90 + ["b"] * 10}, "y")
    validation_rows = set()
    for training_set, validation_set in generate_folds(
        dataset, assign_stratified_folds(dataset, 5)
    ):
        assert validation_set.target.values.sum() == 2
        fold_rows = validation_set.table.columns[0].tolist()
        assert sorted(training_set.table.columns[0].tolist() + fold_rows) == list(range(100))
        validation_rows.update(fold_rows)
    assert len(validation_rows) == 100


@pytest.mark.parametrize("task", TASKS)
def test_compute_validation_losses_matches_scoring_each_pruned_model(task):
    model = grow(generate_noisy_table(150, task=task, missing_fraction=0.2), "y")
    data = generate_noisy_table(80, 1, task, missing_fraction=0.2)
    alphas, smoothings = np.array([0, 0.003, 0.01, 0.1, 9]), np.array([1.0, 8.0])
    expected = [
        [80 * compute_mean_loss(evolve(pruned, smoothing=value), data) for value in smoothings]
        for pruned in (cost_complexity(alpha)(model) for alpha in alphas)
    ]
    validation_set = encode_validation_set(model.node_table, data)
    actual = compute_validation_losses(model.node_table, validation_set, alphas, smoothings)
    np.testing.assert_allclose(actual, expected)


@pytest.mark.parametrize(("smoothing", "leaf_count"), [(0.5, 2), (16, 1)])
def test_prune_redundant_splits_collapses_a_split_that_smoothing_cancels(smoothing, leaf_count):
    tree = grow({"x": [1] * 30 + [2], "y": ["a"] * 30 + ["b"]}, "y").node_table
    pruned = prune_redundant_splits(evolve(tree, smoothing=smoothing), 0.01)
    assert pruned.leaf_counts[0] == leaf_count


@pytest.mark.parametrize("task", TASKS)
def test_fit_gives_the_same_model_with_small_validation_batches(monkeypatch, task):
    data = generate_noisy_table(2500, task=task, missing_fraction=0.1)
    expected = fit(data, "y")
    monkeypatch.setattr(cross_validation, "_MAX_BATCH_ESTIMATES", 1)
    assert fit(data, "y") == expected
