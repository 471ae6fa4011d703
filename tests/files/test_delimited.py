import pytest

from tests.files.helpers import list_columns
from treecraft import TreecraftError, grow

pytestmark = pytest.mark.usefixtures("each_file_size")

CLEAN_CSV = "town,rain,wet\nOslo,1.5,Yes\nBern,22,No\nOslo,,No\nRiga,0.25,Yes\n"
LAYOUT_VARIANTS = {
    "semicolons": CLEAN_CSV.replace(",", ";"),
    "decimal commas": CLEAN_CSV.replace(",", ";").replace(".", ","),
    "tabs": CLEAN_CSV.replace(",", "\t"),
    "pipes": CLEAN_CSV.replace(",", "|"),
    "windows line ends": CLEAN_CSV.replace("\n", "\r\n"),
    "doubled carriage returns": CLEAN_CSV.replace("\n", "\r\r\n"),
    "mac line ends": CLEAN_CSV.replace("\n", "\r"),
    "mixed line ends": CLEAN_CSV.replace("No\n", "No\r\n"),
    "no last line end": CLEAN_CSV.rstrip(),
    "spaces": CLEAN_CSV.replace(",", " , "),
    "spaced quotes": CLEAN_CSV.replace("Yes", '  "Yes" '),
    "blank lines": "\n" + CLEAN_CSV.replace("No\n", "No\n\n  \n") + "\n\n",
    "delimiter rows": ",,\n" + CLEAN_CSV + ",,\n , ,\n",
    "quoted delimiter rows": CLEAN_CSV + '"","",""\n',
    "trailing delimiters": CLEAN_CSV.replace("\n", ",\n"),
    "a trailing delimiter on the header": CLEAN_CSV.replace("wet", "wet,"),
    "trailing delimiters on some rows": CLEAN_CSV.replace("No", "No,"),
    "a title": "Rainfall\n" + CLEAN_CSV,
    "a title with a comma": "Rainfall, by town\n\n" + CLEAN_CSV,
    "a title with a comma, unspaced": "Rainfall, 2024\n" + CLEAN_CSV,
    "export details": "Exported,2024-01-01,\nBy,gauge,\n,,\n" + CLEAN_CSV,
    "a padded title": "Rainfall,,\n,,\n" + CLEAN_CSV,
    "a long preamble": "Rainfall\nSource: a gauge\nUnit: mm\n" + CLEAN_CSV,
    "comments": "# one, two, three, four\n# five\n" + CLEAN_CSV,
    "a Markdown code fence": f"```csv\n{CLEAN_CSV}```\n",
    "a hint for Excel": "sep=;\n" + CLEAN_CSV.replace(",", ";"),
    "row labels": "".join(
        f"{index or ''},{row}\n" for index, row in enumerate(CLEAN_CSV.splitlines())
    ),
}


@pytest.mark.parametrize("layout", LAYOUT_VARIANTS)
def test_read_table_matches_clean_file_for_each_layout(read_content, layout):
    table = read_content(LAYOUT_VARIANTS[layout])
    assert table.column("rain").tolist() == [1.5, 22, None, 0.25]
    assert list_columns(table) == list_columns(read_content(CLEAN_CSV))


def test_read_table_keeps_special_characters_in_quoted_cells(read_content):
    table = read_content('a,b\n"m,n",1\n"say ""hi""",2\n"two\nlines",3\n5" nail,4\n')
    assert table.cells("a") == ["m,n", 'say "hi"', "two\nlines", '5" nail']


def test_read_table_reads_empty_line_as_missing_in_single_column(read_content):
    assert read_content('x\n1\n\n3\n""\n\n\n').column("x").tolist() == [1, None, 3, None]


def test_read_table_keeps_commas_in_single_column(read_content):
    assert read_content("x\n1,5\n2,25\n").column("x").tolist() == [1.5, 2.25]
    assert read_content("who\nDoe, J\nAl\nBo\n").cells("who") == ["Doe, J", "Al", "Bo"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv is empty"),
        (" \n,,\n", "t.csv is empty"),
        ("a,b,c\n1,2,3\n4", r"line 3: this row has 1 cell.*truncated.*skip=\[3\]"),
        ("a,b\n1,2\n\n3,4,5\n6,7\n", "line 4: this row has 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: this row has 3 cells"),
        ("a,b\nu,v,w\nx,y,z\n", "line 2: this row has 3 cells"),
        ("a,b\n1\n2\n", "line 2: this row has 1 cell,"),
        ("Title\na,b, a\nx,y,z\n", "line 2: the name 'a' is duplicated, in columns 1 and 3"),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: a cell opens with a quotation mark"),
        ("a,,,d,\nb,3,4,e,5\n", "line 2: column 2 holds '3', but .* no name"),
    ],
)
def test_read_table_raises_with_line_number_for_invalid_layout(read_content, text, message):
    with pytest.raises(TreecraftError, match=message):
        read_content(text)


def test_column_error_counts_physical_lines(read_content):
    table = read_content('Title\n\na,b\n"x\ny",1.5\n\n,\nz,2.5\nz,oops\n')
    with pytest.raises(TreecraftError, match=r"t\.csv, line 9, column 'b'"):
        table.column("b")


def test_read_table_skips_lines_without_renumbering(read_content):
    text = "a,b\nkg,m\n1.5,2\n2.5,3\nragged\n3.5,oops\n"
    assert read_content(text, skip=[2, 5]).column("a").tolist() == [1.5, 2.5, 3.5]
    with pytest.raises(TreecraftError, match="line 6"):
        read_content(text, skip=[2, 5]).column("b")
    assert read_content("a\nkg\n1\n2\n", skip=2).column("a").tolist() == [1, 2]


def test_read_table_uses_given_delimiter(read_content):
    assert read_content("a  b\n1  2\n", delimiter=" ").cells("b") == ["2"]
    assert read_content("a,b\tc\n1,2\t3\n", delimiter=",").column_names == ("a", "b\tc")


@pytest.mark.parametrize("blank_row", [",", " , ", '"",""', ",,,"])
def test_read_table_reads_blank_row_as_missing_when_data_follows(read_content, blank_row):
    table = read_content(f"a,b\n{blank_row}\n1,x\n\n{blank_row}\n2,\n{blank_row}\n")
    assert table.column("a").tolist() == [None, 1, None, 2]
    assert table.cells("b") == [None, "x", None, None]


def test_grow_ignores_blank_rows(read_content):
    rows = ["x,w,y", "1,1,a", "2,3,a", "3,1,b"]
    clean, spaced = (
        grow(read_content(end.join(rows)), "y", weights="w") for end in ("\n", "\n,,\n")
    )
    assert spaced == clean


def test_format_row_location_counts_last_line_of_spaces_in_single_column(read_content):
    assert read_content("x\n1\n \n").format_row_location(1) == "line 3"
