import numpy as np
import pytest

from tests.learn.helpers import TASKS, compute_mean_loss, generate_noisy_table, get_split_columns
from treecraft import evaluate, fit, importances, render

SORTED_LABELS = ["a"] * 30 + ["b"] * 30


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("category_count", [None, 30, 120, 10**9])
def test_fit_ignores_a_noise_column_of_any_cardinality(category_count, task):
    rng = np.random.default_rng(2)

    def add_noise_column(data):
        row_count = len(data["y"])
        if category_count is None:
            return {"noise": rng.random(row_count)} | data
        codes = rng.integers(category_count, size=row_count)
        return {"noise": np.char.add("n", codes.astype("U"))} | data

    data = generate_noisy_table(600, task=task)
    test_data = add_noise_column(generate_noisy_table(4000, 1, task))
    model = fit(add_noise_column(data), "y")
    assert importances(model)["noise"] < 0.02
    assert compute_mean_loss(model, test_data) < 1.1 * compute_mean_loss(fit(data, "y"), test_data)


def test_fit_uses_an_informative_high_cardinality_column():
    town_codes = np.random.default_rng(0).integers(60, size=900)
    data = {"town": [f"t{code}" for code in town_codes], "y": town_codes % 2 == 0}
    assert evaluate(fit(data, "y"), data).accuracy == 1


@pytest.mark.parametrize("name", ["Id", "rowID", "userid", "RowNumber", "S.No", "#"])
def test_fit_ignores_unique_integers_with_an_identifier_name(name):
    assert not get_split_columns(fit({name: range(60), "y": SORTED_LABELS}, "y"))


@pytest.mark.parametrize("name", ["humid", "week_number"])
def test_fit_uses_unique_integers_with_another_name(name):
    assert get_split_columns(fit({name: range(60), "y": SORTED_LABELS}, "y")) == {name}


def test_fit_uses_fractional_values_with_an_identifier_name():
    model = fit({"index": np.arange(60) / 7, "y": SORTED_LABELS}, "y")
    assert get_split_columns(model) == {"index"}


def test_fit_ignores_an_identifier_within_the_folds_of_evaluate():
    assert evaluate(fit, {"RowNumber": range(60), "y": SORTED_LABELS}, "y").accuracy < 0.6


def test_fit_uses_the_missing_indicator_of_free_text():
    notes = [f"call {row} back" if row % 2 else None for row in range(80)]
    assert "note is missing: a" in render(fit({"note": notes, "y": list("ab") * 40}, "y"))


@pytest.mark.parametrize("seed", range(3))
def test_fit_learns_xor_among_noise_columns(seed):
    x = np.random.default_rng(seed).normal(size=(4000, 6))
    y = x[:, 0] * x[:, 1] > 0
    assert evaluate(fit(x[:2000], y[:2000]), x[2000:], y[2000:]).accuracy > 0.95
