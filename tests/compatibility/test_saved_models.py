"""Every release must load these model files and make the same predictions."""

import pytest

from tests.compatibility.expected_predictions import (
    FIXTURE_DIRECTORY,
    assert_model_matches,
    build_columns,
    read_cases,
)
from treecraft import load, read_table, save

LEARNED_MODELS = ["grow-classification", "grow-regression", "fit-classification", "fit-regression"]


@pytest.mark.parametrize(
    "fixture_name", ["version-1-classification", "version-1-regression", *LEARNED_MODELS]
)
def test_load_returns_a_model_with_the_released_predictions(fixture_name):
    model = load(FIXTURE_DIRECTORY / f"{fixture_name}.json")
    cases = read_cases(fixture_name)
    assert_model_matches(model, build_columns(model, cases), cases)


def test_predict_parses_an_ambiguous_file_with_the_saved_reading():
    model = load(FIXTURE_DIRECTORY / "grow-reading.json")
    table = read_table(FIXTURE_DIRECTORY / "grow-reading.csv")
    assert_model_matches(model, table, read_cases("grow-reading"))


@pytest.mark.parametrize("fixture_name", [*LEARNED_MODELS, "grow-reading"])
def test_save_writes_the_released_bytes(fixture_name, tmp_path):
    released_path = FIXTURE_DIRECTORY / f"{fixture_name}.json"
    save(tmp_path / "model.json", load(released_path))
    assert (tmp_path / "model.json").read_bytes() == released_path.read_bytes()
