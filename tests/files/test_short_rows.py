import pytest

from tests.files.helpers import list_rows
from treecraft import TreecraftError

pytestmark = pytest.mark.usefixtures("each_file_size")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x;y;note\n1;a;\n2;b", ["1|a|", "2|b|"]),
        ("x;y;note\n1;a;ok\n2;b\n", ["1|a|ok", "2|b|"]),
        ("x,y,note,\n1,a,ok,\n2,b\n", ["1|a|ok", "2|b|"]),
        ("x\ty\tz\n1\n  \n2\tb\n3\tc\td\n", ["1||", "2|b|", "3|c|d"]),
        ("name,note\nAnn,ok\nBo\nCy,no\nDi\n", ["Ann|ok", "Bo|", "Cy|no", "Di|"]),
        ('x,y,z\n?,"a\nb"\n2,c,d\n', ["?|a\nb|", "2|c|d"]),
        ("x,y,z\n" + "1,a\n" * 300 + "2,b,c\n", ["1|a|"] * 300 + ["2|b|c"]),
    ],
)
def test_read_table_reads_absent_last_cells_as_missing(read_content, text, expected):
    assert list_rows(read_content(text))[1:] == expected


def test_read_table_reads_short_last_row_without_line_end_in_small_file(read_content):
    assert read_content("x;y;note\n1;a;ok\n2;b").column("note").tolist() == ["ok", None]


@pytest.mark.parametrize("row_count", [10, 300])
@pytest.mark.parametrize(
    ("last_lines", "reason"),
    [
        ("Riga,1", "may be truncated"),
        ("Oslo\n", "may be truncated"),
        ("Confidential\n", "may be a note"),
        ("Source: a gauge, 2024\n", "may be a note"),
        ("(2 rows)\n", "may be a note"),
        ("Figures are all provisional, 2024\n", "may be a note"),
        ("Baltic\nRiga,1,a\n", "may be a note"),
        ("Riga,b\nBern,1,a\n", "does not match the column 'rain'"),
    ],
)
def test_read_table_raises_when_short_row_may_not_be_data(
    read_content, row_count, last_lines, reason
):
    text, line_number = "town,rain,y\n  \n" + "Oslo,5,a\n" * row_count + last_lines, row_count + 3
    with pytest.raises(TreecraftError, match=rf"line {line_number}: .*{reason}.*skip="):
        read_content(text)
    assert read_content(text, skip=line_number).cells("town")[0] == "Oslo"


def test_read_table_raises_when_no_row_is_complete(read_content):
    with pytest.raises(TreecraftError, match=r"line 2: .*no row is complete"):
        read_content("name,weight, kg,height\na,1,2\nb,3,4\n")
