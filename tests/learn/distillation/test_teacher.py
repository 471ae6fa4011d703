import numpy as np
import pytest

from tests.learn.helpers import TASKS, compute_mean_loss, generate_noisy_table
from treecraft import fit
from treecraft.learn.distillation.sample import draw_sample
from treecraft.learn.distillation.teacher import NO_FOLD, train_teacher
from treecraft.learn.metrics import compute_row_losses
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.table.dataset import build_dataset


def train_on(data):
    dataset = build_dataset(data, "y")
    folds = np.arange(dataset.table.row_count) % 5
    sample = draw_sample(dataset, folds, np.zeros(len(dataset.table.columns)))
    with ThreadPool() as thread_pool:
        return sample, train_teacher(sample, thread_pool)


@pytest.mark.parametrize("task", TASKS)
def test_teacher_predict_reproduces_the_validation_loss(task):
    data = generate_noisy_table(500, task=task, missing_fraction=0.1)
    sample, teacher = train_on(data)
    estimates = [teacher.predict(fold, sample.table.codes) for fold in range(5)]
    held_out = np.array(estimates)[sample.folds, np.arange(500)]
    loss = compute_row_losses(held_out, sample.targets).mean()
    assert loss / sample.outputs.var(axis=0).sum() == pytest.approx(teacher.relative_loss, 1e-3)
    test_data = generate_noisy_table(4000, 1, task, missing_fraction=0.1)
    tree_loss = compute_mean_loss(fit(data, "y", max_leaves=3), test_data)
    assert loss * sample.target_scale**2 < 0.9 * tree_loss


def test_train_teacher_estimates_the_probabilities_of_two_classes():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 2500))
    probabilities = 1 / (1 + np.exp(1 - 2 * x))
    sample, teacher = train_on({"noise": noise, "x": x, "y": rng.random(2500) < probabilities})
    assert abs(teacher.predict(0, sample.table.codes)[:, 1] - probabilities).mean() < 0.04
    assert teacher.importances[NO_FOLD, 1] > 0.8


def test_train_teacher_does_not_learn_from_the_targets_of_its_fold():
    rng = np.random.default_rng(0)
    sample, teacher = train_on({"x": rng.random(200), "z": rng.random(200), "y": rng.random(200)})
    predictions, is_held_out = teacher.predict(0, sample.table.codes)[:, 0], sample.folds == 0
    correlations = [
        np.corrcoef(predictions[rows], sample.targets[rows])[0, 1]
        for rows in (is_held_out, ~is_held_out)
    ]
    assert correlations[0] < 0.25 < correlations[1]
    assert teacher.log_likelihood_gain < 0.01
