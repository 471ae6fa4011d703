import numpy as np
import pytest

from tests.learn.helpers import TASKS
from treecraft import evaluate, fit, grow, predict, preorder
from treecraft.learn.row_ranks import compute_row_ranks


def generate_wide_table(row_count, task="classification"):
    """Return a noisy table in which no two rows are equal by chance."""
    rng = np.random.default_rng(0)
    data = {f"x{index}": rng.integers(12, size=row_count) for index in range(8)}
    data["size"] = np.where(rng.random(row_count) < 0.1, np.nan, rng.normal(size=row_count))
    data["kind"] = rng.choice(list("pqr"), row_count)
    response = data["x0"] / 6 + (data["kind"] == "p") + rng.normal(size=row_count)
    return data | {"y": response > 1.3 if task == "classification" else response}


def take_rows(data, rows):
    return {name: np.asarray(values)[rows] for name, values in data.items()}


def list_splits(model):
    return [getattr(node.value, "split", None) for node in preorder(model.tree)]


def test_compute_row_ranks_counts_the_smaller_rows():
    for seed in range(50):
        rng = np.random.default_rng(seed)
        row_count = rng.integers(1, 40)
        values = [[0, 1], [-5, 10**18, 3], [0.5, -0.0, 0.0, np.nan]]
        columns = [rng.choice(values[rng.integers(3)], row_count) for _ in range(4)]
        rows = list(zip(*[np.nan_to_num(column, nan=np.inf) for column in columns], strict=True))
        expected = [sum(other < row for other in rows) for row in rows]
        assert compute_row_ranks(columns, np.zeros(row_count, int)).tolist() == expected


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("copy_count", [2, 5])
def test_fit_gives_the_splits_of_a_single_copy(task, copy_count):
    data = generate_wide_table(400, task)
    model = fit(take_rows(data, np.tile(np.arange(400), copy_count)), "y")
    assert list_splits(model) == list_splits(fit(data, "y"))
    assert model.tree.value.weight == 400 * copy_count


def test_fit_finds_copies_that_differ_only_in_a_row_id():
    data = generate_wide_table(400)
    doubled = take_rows(data, np.tile(np.arange(400), 2)) | {"code": [f"r{i}" for i in range(800)]}
    assert list_splits(fit(doubled, "y")) == list_splits(fit(data, "y"))


@pytest.mark.parametrize("learner", [fit, grow])
def test_evaluate_scores_copies_as_a_single_copy(learner):
    data = generate_wide_table(400)
    scores = evaluate(learner, take_rows(data, np.tile(np.arange(400), 2)), "y")
    assert scores.rows == 800
    assert scores.accuracy == evaluate(learner, data, "y").accuracy


def test_evaluate_is_near_chance_for_oversampled_noise():
    rng = np.random.default_rng(1)
    data = generate_wide_table(400) | {"y": rng.random(400) < 0.5}
    assert evaluate(fit, take_rows(data, rng.integers(400, size=1500)), "y").accuracy < 0.6


def test_evaluate_is_near_chance_for_copies_of_one_continuous_column():
    x, y = np.random.default_rng(0).random((2, 300)).repeat(5, axis=1)
    assert evaluate(fit, x[:, None], y < 0.5).accuracy < 0.6


def test_evaluate_keeps_copies_apart_if_each_row_is_given_its_own_group():
    data = take_rows(generate_wide_table(200), np.tile(np.arange(200), 5))
    assert evaluate(grow, data, "y", groups=range(1000)).accuracy > 0.95


@pytest.mark.parametrize("column_count", [3, 6])
def test_fit_learns_parity_from_rows_that_repeat_by_nature(column_count):
    x = np.random.default_rng(0).integers(2, size=(1500, column_count))
    assert evaluate(fit, x, x.sum(axis=1) % 2).accuracy == 1


@pytest.mark.parametrize(("pattern_count", "exponent"), [(80, 0), (80, 1), (400, 1)])
def test_fit_learns_from_correlated_categories_that_repeat_by_nature(pattern_count, exponent):
    rng = np.random.default_rng(0)
    frequencies = 1 / np.arange(1, pattern_count + 1) ** exponent
    patterns = rng.choice(pattern_count, 5000, p=frequencies / frequencies.sum())
    x, y = rng.integers(4, size=(pattern_count, 8)), rng.random(pattern_count) < 0.5
    assert evaluate(fit, x[patterns], y[patterns]).accuracy > 0.9


def test_evaluate_is_near_chance_for_copies_that_differ_in_one_column():
    data = generate_wide_table(400) | {"y": np.random.default_rng(1).random(400) < 0.5}
    doubled = take_rows(data, np.tile(np.arange(400), 2)) | {"month": ["jan"] * 400 + ["feb"] * 400}
    assert evaluate(fit, doubled, "y").accuracy < 0.6


def test_fit_learns_from_correlated_columns_whose_repeats_have_different_targets():
    rng = np.random.default_rng(0)
    products = rng.integers(50, size=3000)
    x, is_popular = rng.normal(size=(50, 6))[products], (rng.random(50) < 0.5)[products]
    model = fit(x, is_popular ^ (rng.random(3000) < 0.1))
    assert (predict(model, x) == is_popular).mean() > 0.95


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("options", [{}, {"weights": "x1"}, {"groups": "x2"}])
def test_fit_and_evaluate_give_equal_results_for_any_row_order(task, options):
    rng = np.random.default_rng(2)
    data = take_rows(generate_wide_table(300, task), rng.integers(300, size=350))
    shuffled = take_rows(data, rng.permutation(350))
    assert fit(shuffled, "y", **options) == fit(data, "y", **options)
    assert evaluate(fit, shuffled, "y", **options) == evaluate(fit, data, "y", **options)
