import pytest

from treecraft import read_table
from treecraft.parsing.missing_markers import (
    is_missing_marker,
    remove_missing_cells,
    select_text_markers,
)
from treecraft.table.sources import create_source


@pytest.mark.parametrize("text", ["", " ", "?", ".", "NA", " na ", "Null", "NaT", "#N/A"])
def test_is_missing_marker_ignores_case_and_padding(text):
    assert is_missing_marker(text)


@pytest.mark.parametrize("text", ["None", "-", "0", "#DIV/0!", r"\N"])
def test_is_missing_marker_rejects_other_strings(text):
    assert not is_missing_marker(text)


def test_remove_missing_cells_applies_default_and_user_markers():
    strings = ["1", "#DIV/0!", r"\N", "nA", "-", "None"]
    assert remove_missing_cells(strings, {"-"}) == ["1", "None"]


@pytest.mark.parametrize(
    ("strings", "user_markers", "is_missing"),
    [
        (["NA", "male"], [], True),
        (["NA", "NO", "YES"], [], True),
        (["NA", "ZA", "other"], [], True),
        (["NA", "ZA", "BW", "other"], [], False),
        (["NA", "APAC", "other"], [], False),
        (["NA", "ZA"], ["NA"], True),
    ],
)
def test_select_text_markers_excludes_na_only_among_codes(strings, user_markers, is_missing):
    assert ("NA" in select_text_markers(strings, frozenset(user_markers))) == is_missing


@pytest.mark.parametrize("repeat_count", [1, 11_000])
@pytest.mark.parametrize(
    ("cell_format", "is_missing"),
    [("{}.5", True), ("1{}", True), ("2024-01-01T00:00:00.{:06}", True), ("word{}", False)],
)
def test_column_reads_period_as_missing_only_among_numbers_and_dates(
    tmp_path, cell_format, is_missing, repeat_count
):
    cells = [cell_format.format(0), ".", *map(cell_format.format, range(1, repeat_count + 1))]
    (path := tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{cell},a\n" for cell in cells))
    for source in read_table(path), create_source({"x": cells}):
        column = source.column("x")
        assert column.get_missing_mask().nonzero()[0].tolist() == [1] * is_missing
        assert column.feature.categorical != is_missing
