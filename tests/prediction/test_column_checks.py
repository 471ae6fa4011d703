import numpy as np
import pandas as pd
import pytest

import treecraft as tc
from tests.export.code.test_python import load_generated_module

pytestmark = pytest.mark.filterwarnings("error")


def grow_from_cells(directory, cells, **options):
    """Return the model of a file in which the first half of `cells` has class a, and the rest b."""
    labels = ["ab"[2 * index >= len(cells)] for index in range(len(cells))]
    pd.DataFrame({"x": cells, "y": labels}).to_csv(directory / "train.csv", index=False)
    return tc.grow(tc.read_table(directory / "train.csv", **options), "y")


@pytest.fixture
def deep_model(tmp_path):
    """A reloaded model whose only split on `role` is below the root, and omits Child."""
    data = {
        "age": [5] * 60 + [40] * 40,
        "role": ["Child"] * 20 + ["Husband", "Wife"] * 40,
        "y": ["c"] * 60 + ["a", "b"] * 20,
    }
    tc.save(tmp_path / "model.json", tc.grow(data, "y", multiway=False))
    model = tc.load(tmp_path / "model.json")
    assert model.tree.value.column == "age"
    assert "Child" not in (tmp_path / "model.json").read_text()
    return model


@pytest.mark.parametrize("is_file", [False, True])
def test_predict_warns_with_fraction_and_examples_when_many_categories_are_unseen(
    deep_model, tmp_path, is_file
):
    frame = pd.DataFrame({"age": 40, "role": ["Spouse"] * 12 + ["Wife"] * 18 + [None] * 9})
    frame.to_csv(tmp_path / "new.csv", index=False)
    with pytest.warns(tc.TreecraftWarning, match=r"'role': 40% \(12 of 30\) .* such as 'Spouse'"):
        tc.predict(deep_model, tc.read_table(tmp_path / "new.csv") if is_file else frame)


@pytest.mark.parametrize(
    "roles",
    [["Child"] * 50, [" CHILD"] * 50, ["WIFE", "?"] * 25, ["Wife"] * 190 + ["Spouse"] * 10],
    ids=["unnamed", "unnamed_variant", "variant_and_marker", "few_unseen"],
)
def test_predict_does_not_warn_when_most_categories_were_in_training(deep_model, roles):
    assert len(tc.predict(deep_model, {"age": [40] * len(roles), "role": roles})) == len(roles)


@pytest.mark.parametrize("row_count", [100, 2000])
def test_predict_does_not_warn_when_new_categories_are_normal_for_column(row_count):
    codes = np.random.default_rng(0).zipf(1.2, 2 * row_count)
    names = [f"name {code}" for code in codes]
    model = tc.grow({"x": names[:row_count]}, codes[:row_count] % 2)
    assert len(tc.predict(model, {"x": names[row_count:]})) == row_count


def test_predict_warns_when_root_has_too_many_categories_to_hash():
    names = [f"shop {index}" for index in range(300)] * 3
    model = tc.grow({"x": names}, ["a", "b"] * 450)
    assert not model.features[0].reading.category_hashes
    with pytest.warns(tc.TreecraftWarning, match="50%"):
        tc.predict(model, {"x": names[:20] + ["store"] * 20})


@pytest.mark.parametrize(
    "data", [{"x": [12, 80]}, {"x": ["12", "80"]}, np.array([[12.0], [80.0]])], ids=str
)
def test_predict_raises_for_plain_numbers_when_trained_on_percentages(tmp_path, data):
    model = grow_from_cells(tmp_path, ["12%", "20%", "60%", "80%"])
    with pytest.raises(tc.TreecraftError, match="'x' holds plain numbers, but the model learned"):
        tc.predict(model, data)


def test_predict_raises_for_plain_numbers_below_one_when_percentages_were_smaller(tmp_path):
    model = grow_from_cells(tmp_path, ["0.1%", "0.2%", "0.6%", "0.8%"])
    with pytest.raises(tc.TreecraftError, match="Write the % sign"):
        tc.predict(model, {"x": [0.1, 0.8]})


@pytest.mark.parametrize("value", [12, 12.0, "12", np.float32(12)])
def test_predict_row_raises_for_plain_number_when_trained_on_percentages(tmp_path, value):
    model = grow_from_cells(tmp_path, ["12%", "20%", "60%", "80%"])
    for predict_one in tc.predict_row, tc.explain:
        with pytest.raises(tc.TreecraftError, match="Write the % sign"):
            predict_one(model, {"x": value})
    with pytest.raises(ValueError, match="needs a % sign"):
        load_generated_module(model)["predict"]({"x": value})


def test_predict_row_accepts_fraction_as_large_as_training_percentage(tmp_path):
    model = grow_from_cells(tmp_path, ["1%", "2%", "6%", "900%"])
    values = [0.01, 9.0, "1200%"]
    assert [tc.predict_row(model, {"x": value}) for value in values] == ["a", "b", "b"]


def test_predict_raises_for_percentages_when_trained_on_plain_numbers():
    model = tc.grow({"x": [12, 80]}, ["a", "b"])
    with pytest.raises(tc.TreecraftError, match="Leave out the % sign"):
        tc.predict(model, {"x": ["12%", "80%"]})
    with pytest.raises(tc.TreecraftError, match="Leave out the % sign"):
        tc.predict_row(model, {"x": "80%"})


@pytest.mark.parametrize(
    ("training_cells", "values", "message"),
    [
        (["$5", "$9"], ["5 €"], r"trained on values in \$, not '5 €'"),
        (["5%", "9%"], ["5%", "9"], "different units"),
        (["5", "9"], ["1,200"], "decimal mark in '1,200' is ambiguous"),
        (["5", "9"], ["1,5", "1.5"], "another decimal mark"),
        (["2024-01-01", "2024-03-01"], ["01/02/2024"], "order of day and month"),
    ],
)
def test_predict_raises_for_strings_that_saved_format_does_not_resolve(
    tmp_path, training_cells, values, message
):
    with pytest.raises(tc.TreecraftError, match=f"In column 'x', .*{message}"):
        tc.predict(grow_from_cells(tmp_path, training_cells), {"x": values})


def test_predict_applies_markers_and_format_to_strings_among_numbers(tmp_path):
    model = grow_from_cells(tmp_path, ["$5", "$1,200"], missing=["unknown"])
    probabilities = tc.predict_proba(model, pd.DataFrame({"x": [5.5, "$1,200", "unknown"]}))
    assert probabilities[:, 0].tolist() == [1, 0, 0.5]


@pytest.mark.parametrize(
    ("task", "labels"),
    [("classification", ["Yes", "YES", "No", "-999", "?"]), ("regression", [1, 1, 5, -999, None])],
)
def test_recount_applies_markers_and_spellings_to_target_of_frame(tmp_path, task, labels):
    frame = pd.DataFrame({"x": [1, 1, 2, 2, 2], "y": labels})
    frame.to_csv(tmp_path / "train.csv", index=False)
    model = tc.grow(tc.read_table(tmp_path / "train.csv", missing=[-999]), "y", task=task)
    assert tc.recount(model, frame).tree.value.weight == model.tree.value.weight == 3
    assert tc.evaluate(model, frame) == tc.evaluate(model, tc.read_table(tmp_path / "train.csv"))


def test_save_keeps_only_variants_of_categories_that_splits_name(tmp_path):
    model = grow_from_cells(tmp_path, ["Yes", "Yes", "yes.", "No", "No", "NO"])
    for saved_model, variants in (model, ("yes.",)), (tc.collapse((), model), ()):
        tc.save(tmp_path / "model.json", saved_model)
        assert tc.load(tmp_path / "model.json").features[0].reading.variants == variants
