"""Format 1 does not record which missing-value markers were categories in training."""

from pathlib import Path

import duckdb
import pytest

from treecraft import fit, load, predict, predict_row, read_table, save, to_sql

MODEL_PATH = Path(__file__).parent / "fixtures" / "fit-missing-indicator.json"


@pytest.mark.parametrize("marker", ["NA", "?", ""])
def test_released_model_reads_a_marker_in_memory_as_a_category(marker):
    model = load(MODEL_PATH)
    assert predict(model, {"c": [marker, None]}).tolist() == ["a", "b"]
    assert predict_row(model, {"c": marker}) == "a"
    query = f"SELECT {to_sql(model)} FROM (SELECT ? AS c)"
    assert duckdb.execute(query, [marker]).fetchall() == [("a",)]


def test_released_model_reads_a_marker_in_a_file_as_missing(tmp_path):
    (tmp_path / "new.csv").write_text("id,c\n1,EU\n2,?\n")
    assert predict(load(MODEL_PATH), read_table(tmp_path / "new.csv")).tolist() == ["a", "b"]


@pytest.mark.filterwarnings("error")
def test_new_model_reads_only_its_own_categories_literally(tmp_path):
    save(tmp_path / "m", fit({"c": ["EU", "AS", "NA", None] * 20, "y": list("aaab") * 20}, "y"))
    predictions = predict(load(tmp_path / "m"), {"c": ["EU", "NA", "?", ""] * 20})
    assert predictions.tolist() == list("aabb") * 20
