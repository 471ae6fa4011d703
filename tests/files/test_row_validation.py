import pytest

from tests.files.helpers import list_rows
from treecraft import TreecraftError

pytestmark = pytest.mark.usefixtures("each_file_size")

DATA_ROWS = "id,town,rain\n1,Oslo,5\n2,Bern,7\n3,Riga,9\n"


@pytest.mark.parametrize(
    "last_row",
    [
        "Total,,21",
        ",TOTAL:,",
        "4,Total,99",
        "Grand total,x,1",
        "Gesamtergebnis,x,21",
        ",,21",
    ],
)
def test_read_table_raises_for_total_row_unless_skipped_or_allowed(read_content, last_row):
    text = f"{DATA_ROWS}{last_row}\n,,\n"
    with pytest.raises(TreecraftError, match=r"line 5, column .*total row.*skip=\[5\]"):
        read_content(text)
    assert read_content(text, skip=[5]).column("rain").tolist() == [5, 7, 9]
    assert read_content(text, allow_totals=True).row_count == 4


def test_read_table_raises_for_total_after_sampled_rows(read_content):
    with pytest.raises(TreecraftError, match="line 1005"):
        read_content(DATA_ROWS + "4,Oslo,1\n" * 1000 + "Total,,\n")


def test_read_table_raises_for_repeated_subtotals(read_content):
    with pytest.raises(TreecraftError, match="line 4"):
        read_content("town,rain\n" + "Oslo,1\nBern,2\nSubtotal,3\n" * 2 + "Riga,1\n" * 5)


def test_read_table_raises_for_group_total_in_middle_of_file(read_content):
    with pytest.raises(TreecraftError, match=r"line 302.*'Oslo Total'"):
        read_content("town,rain\n" + "Oslo,1\n" * 300 + "Oslo Total,300\n" + "Riga,1\n" * 5)


@pytest.mark.parametrize(
    "text",
    [
        "loss,cost\nTotal,9\nPartial,2\nPartial,3\nTotal,8\n",
        "rating,cost\nGood,9\nPoor,2\nAverage,3\n",
        DATA_ROWS + "4,,21\n",
        DATA_ROWS + "Total rain,,3\n",
        DATA_ROWS + "Mean,,8\n",
        "test,n\nBilirubin,1\nBilirubin Total,2\nUrea,3\n",
    ],
)
def test_read_table_accepts_data_row_that_resembles_total(read_content, text):
    assert read_content(text).row_count == text.count("\n") - 1


def test_read_table_raises_when_header_is_repeated(read_content):
    assert read_content("a,b\n1,b\n2,x\n").row_count == 2
    with pytest.raises(TreecraftError, match="line 3: this row repeats the header"):
        read_content("a,b\nu,x\na,b\nv,y\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b,\n1,2,x\n3,4,\n", ["a|b|x2", "1|2|x", "3|4|"]),
        ("a,,c\n1,,3\n4,5,6\n", ["a|x1|c", "1||3", "4|5|6"]),
        ("x1,,x2,,\n1,2,3,4,\n", ["x1|x1_|x2|x3", "1|2|3|4"]),
        ("a,b,\n" + "1,2,\n" * 300 + "3,4,x\n", ["a|b|x2", *["1|2|"] * 300, "3|4|x"]),
    ],
)
def test_read_table_generates_name_for_unnamed_column_with_values(read_content, text, expected):
    assert list_rows(read_content(text)) == expected


@pytest.mark.parametrize("line_end", ["\n", ",\n"])
def test_read_table_raises_for_unquoted_delimiter_in_one_row(read_content, line_end):
    with pytest.raises(TreecraftError, match=r"line 3: this row has . cells"):
        read_content(line_end.join(["n,who", "1,Ann", "2,Doe, J", "3,Bo", ""]))
