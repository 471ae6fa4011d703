import pytest

from treecraft import TreecraftError

DATA_ROWS = "town;rain;sun\nOslo;5;1,5\nBern;6;2,5\nRiga;9;\n"


@pytest.mark.parametrize(
    ("last_rows", "line_number"),
    [
        ("Mean;6,67;2", 5),
        ("Average;7;", 5),
        ("AVG.;6,7;2,0", 5),
        ("Median;6;2", 5),
        ("Total rain;20;", 5),
        ("All towns;20;2", 5),
        ("Min;5;1,5\nMean;6,67;2\nStd dev;2,08;0,71", 6),
    ],
)
def test_read_table_raises_for_row_of_statistics(read_content, last_rows, line_number):
    text = DATA_ROWS + last_rows
    with pytest.raises(TreecraftError, match=f"line {line_number}, column 'town'.*total row"):
        read_content(text)
    assert read_content(text, allow_totals=True).row_count == text.count("\n")


@pytest.mark.parametrize(
    "last_rows",
    [
        "Mean;6,5;3",
        "Total Recall;7;2",
        "Max;9;2,5",
        "Meander;6,67;2",
        "Average;1;2\nAverage;5,25;2",
    ],
)
def test_read_table_accepts_row_that_is_no_summary(read_content, last_rows):
    assert read_content(DATA_ROWS + last_rows).cells("town")[-1] == last_rows.partition(";")[0]


@pytest.mark.parametrize(
    "text",
    [
        "n,word\n1,none\n2,some\n3,all\n",
        ",note\n0,a\n1,b\n2,c\n3,a total failure\n",
        "channel,spend\nTV,10\nRadio,30\nSocial media,20\n",
        "rating,bought\nGood,1\nPoor,0\nGood,1\nAverage,1\n",
    ],
)
def test_read_table_accepts_row_that_equals_statistic_by_coincidence(read_content, text):
    assert read_content(text).row_count == text.count("\n") - 1
