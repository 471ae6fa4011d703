from datetime import date, datetime

import pytest

from treecraft import TreecraftError
from treecraft.table.kinds import Feature

pytestmark = pytest.mark.usefixtures("each_file_size")

TEXT_FEATURE = Feature("x", "text", True)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Yes", "yes", " YES", "Yes", "No", "NO"], ["Yes"] * 4 + ["No"] * 2),
        (["M", "m", "F", "M"], ["M", "M", "F", "M"]),
        (["NY", "NY", "NY", "ny"], ["NY"] * 4),
        (["café", "cafe\u0301"], ["café"] * 2),
        (["None", "Some", "?", "", "n/a"], ["None", "Some", None, None, None]),
        (["male", "NA", "female"], ["male", None, "female"]),
        (["YES", "NO", "NA"], ["YES", "NO", None]),
        (["ZA", "NA", "BW", ""], ["ZA", "NA", "BW", None]),
        (["EMEA", "NA"], ["EMEA", "NA"]),
        (["K", "Na", "Mg"], ["K", "Na", "Mg"]),
    ],
    ids=str,
)
def test_column_normalizes_text_categories(read_cells, cells, expected):
    column = read_cells(cells).column("x")
    assert (column.feature, column.tolist()) == (TEXT_FEATURE, expected)


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa"], ["a", "A", "b"], ["aB3x", "Ab3X"]], ids=str)
def test_column_keeps_case_of_case_sensitive_codes(read_cells, cells):
    column = read_cells(cells).column("x")
    assert column.feature.cased
    assert column.tolist() == cells


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["10", "9", "9.0", "NA"], [10, 9, 9, None]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1.5", "2.5", "lots"], ["1.5", "2.5", "lots"]),
        (["10%", "20%"], ["10%", "20%"]),
    ],
)
def test_column_keeps_written_form_when_categorical(read_cells, cells, expected):
    column = read_cells(cells).column("x", categorical=True)
    assert column.feature.categorical
    assert column.tolist() == expected


@pytest.mark.parametrize(
    ("feature", "categories", "cells", "values"),
    [
        (TEXT_FEATURE, ["007", "12"], ["12", "13"], ["12", "13"]),
        (TEXT_FEATURE, ["No", "Yes"], ["YES", " no", "maybe", "NA"], ["Yes", "No", "maybe", None]),
        (TEXT_FEATURE, ["NA", "ZA"], ["NA"], ["NA"]),
        (TEXT_FEATURE, ["?", "a"], ["?", ""], ["?", None]),
        (Feature("x", "text", True, cased=True), ["AA", "Aa"], ["aa", "Aa"], ["aa", "Aa"]),
        (Feature("x", "integer"), [], ["007", "1.5"], [7, 1.5]),
        (Feature("x", "integer", True), [1, 2], ["1.0", "2", "?"], [1, 2, None]),
        (Feature("x", "boolean", True), [], ["TRUE", "no", "1", ""], [True, False, True, None]),
        (Feature("x", "date"), [], ["2024-01-05 00:00:00", ""], [date(2024, 1, 5), None]),
        (Feature("x", "datetime"), [], ["5 Jan 2024"], [datetime(2024, 1, 5)]),
        (Feature("x", "date"), [], ["", "NA"], [None, None]),
    ],
)
def test_read_column_as_uses_type_of_feature(read_cells, feature, categories, cells, values):
    column = read_cells(cells).read_column_as(feature, categories)
    assert column.feature.categorical == feature.categorical
    assert column.tolist() == values


@pytest.mark.parametrize(
    ("feature", "categories", "cells", "message"),
    [
        (Feature("x", "number"), [], ["low", "high"], "should hold numbers"),
        (Feature("x", "date"), [], ["45294"], "should hold dates"),
        (Feature("x", "instant"), [], ["2024-01-05 10:00:00"], "time zone"),
        (Feature("x", "boolean", True), [], ["2"], "true or false"),
        (TEXT_FEATURE, ["female", "male"], ["0", "1"], "categories such as 'female'"),
        (TEXT_FEATURE, ["007", "012"], ["7", "12"], "categories such as '007'"),
    ],
)
def test_read_column_as_raises_for_incompatible_cells(
    read_cells, feature, categories, cells, message
):
    with pytest.raises(TreecraftError, match=f"line 2, column 'x'.*{message}"):
        read_cells(cells).read_column_as(feature, categories)
