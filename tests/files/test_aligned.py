import pandas as pd
import pytest

from tests.files.helpers import list_rows
from treecraft import TreecraftError

pytestmark = pytest.mark.usefixtures("each_file_size")

WORD_LAYOUTS = {
    "two spaces": "x  z  y\n1.5  2  a\n2.5  3  b\n",
    "single spaces": "x z y\n1.5 2 a\n2.5 3 b",
    "right-aligned": "    x   z  y\n  1.5   2  a\n  2.5   3  b\n",
    "narrow and wide gaps": "x z  y\n1.5 2  a \n\n2.5 3  b\n",
    "tabs and spaces": "x  z\t y\n1.5  2\ta\n2.5  3\tb\n",
    "runs of tabs": "x\t\tz\ty\n1.5\t2\ta\n2.5\t3\t\tb\n",
    "comments": "# made by a script\n# on Monday\nx z y\n1.5 2 a\n2.5 3 b\n",
    "a title": "Two trees\n\nx    z  y\n1.5  2  a\n2.5  3  b\n",
    "a rule": "x    z  y\n---  -  --\n1.5  2  a\n2.5  3  b\n",
    "write.table": '"x" "z" "y"\n"1" 1.5 2 "a"\n"2" 2.5 3 "b"\n',
    "write.table with tabs": '"x"\t"z"\t"y"\n"p"\t1.5\t2\t"a"\n"q"\t2.5\t3\t"b"\n',
    "write.table without quotes": "x z y\n1 1.5 2 a\n2 2.5 3 b\n",
    "print in R": "    x z y\n1 1.5 2 a\n2 2.5 3 b\n",
    "print in R with names": "            x z y\nMazda RX4 1.5 2 a\nValiant   2.5 3 b\n",
    "Markdown": "| x | z | y |\n|--:|:-:|---|\n| 1.5 | 2 | a |\n| 2.5 | 3 | b |\n",
    "Markdown without borders": "# Trees\n\nx | z | y\n--- | --- | ---\n1.5 | 2 | a\n2.5 | 3 | b\n",
    "mysql": "+-----+---+---+\n| x | z | y |\n+---+\n| 1.5 | 2 | a |\n| 2.5 | 3 | b |\n+---+\n",
}


@pytest.mark.parametrize("layout", WORD_LAYOUTS)
def test_read_table_splits_aligned_columns(read_content, layout):
    assert list_rows(read_content(WORD_LAYOUTS[layout])) == ["x|z|y", "1.5|2|a", "2.5|3|b"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('town n\n"New York" 5\nOslo 7\n', ["town|n", "New York|5", "Oslo|7"]),
        ('"a b" "c"\n"3\\" x" "d"\n', ["a b|c", '3" x|d']),
        ("home town  n\nNew York  5\nOslo  7\n", ["home town|n", "New York|5", "Oslo|7"]),
        ("who      n\nDoe, J   5\nRoe, K   7\n", ["who|n", "Doe, J|5", "Roe, K|7"]),
        ("x    y\n1,5  2\n2,5  3\n", ["x|y", "1,5|2", "2,5|3"]),
        ("town      n  y\nNew York     a\nOslo      7\n", ["town|n|y", "New York||a", "Oslo|7|"]),
        ("      town n\n1 New York 5\n2     Oslo 7\n", ["town|n", "New York|5", "Oslo|7"]),
        ("sky play\nsun yes\nrain no\nsun no\n", ["sky|play", "sun|yes", "rain|no", "sun|no"]),
        ("1.5 2 oak\n1.7 3 elm\n1.2 2 oak\n", ["x0|x1|x2", "1.5|2|oak", "1.7|3|elm", "1.2|2|oak"]),
        ("  sky  play\n1 sun   yes\n2 fog    no\n", ["sky|play", "sun|yes", "fog|no"]),
        ("     who age\n1 Al Lee   5\n2 Bo Roe   7\n", ["who|age", "Al Lee|5", "Bo Roe|7"]),
        ('18.0  8\t"ford t"\n15.0  6\t"vw"\n', ["x0|x1|x2", "18.0|8|ford t", "15.0|6|vw"]),
        ("rank name\n1 Ann\n2 Bo\n", ["rank|name", "1|Ann", "2|Bo"]),
        ("Name age\nAnn 5\nBo 7\n", ["Name|age", "Ann|5", "Bo|7"]),
        ("Trees\nx z y\n1 2 a\n3 5 b\n", ["x|z|y", "1|2|a", "3|5|b"]),
        ("x y note\n1 a ok\n2 b\n3 c ok\n", ["x|y|note", "1|a|ok", "2|b|", "3|c|ok"]),
    ],
)
def test_read_table_finds_cells_of_aligned_columns(read_content, text, expected):
    assert list_rows(read_content(text)) == expected


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("row_count", [3, 300])
def test_read_table_reads_printed_frame(read_content, has_index, row_count):
    towns = ["Oslo"] * (row_count - 1) + ["Rio de Janeiro"]
    frame = pd.DataFrame({"town": towns, "rain mm": range(row_count), "y": "a"})
    table = read_content(frame.to_string(index=has_index))
    assert {name: table.column(name).tolist() for name in table.column_names} == frame.to_dict(
        "list"
    )


@pytest.mark.parametrize(
    "text",
    [
        "name\nAnn Lee\nBo Ek\n",
        "full name\nAnn Lee\nBo Ek\nAnn Ek Lee\n",
        "full name\nAnn Lee\nBo Ek\n",
        "home town\nNew York\nSan Diego\nNew York\n",
        "review\nIt was good.  Really.\nBad.  Very bad.\n",
        "start date\n5 January 2024\n6 March 2024\n",
        "order time\n2024-01-05 10:00\n2024-01-06 11:30\n",
        "body weight\n5 kg\n6 kg\n",
        "address\n1 Main\n2 High\n",
        "room\nRoom 5\nRoom 6\nRoom 7\n",
        "address\nMain St, Oslo\nHigh St, Bern\nLow St, Riga\n",
        "Full Name\nAnn Lee\nBo Lee\nAnn Ek\n",
        "Product Name\nPixel 8\niPhone 15\n",
        "Contract length\n12 months\n24 months\n",
        "phone number\n(555) 551-4360\n(555) 569-4240\n",
        "Home Street Address\n12 Main St\n7 High Road\n",
        "Product\nApple Watch\niPhone 12\nPixel 8\n",
        "text\n",
        "free text\n",
    ],
)
def test_read_table_keeps_single_column_of_phrases(read_content, text):
    assert list_rows(read_content(text)) == text.splitlines()


@pytest.mark.parametrize("row_count", [5, 500])
def test_read_table_raises_when_unquoted_space_adds_cell(read_content, row_count):
    with pytest.raises(TreecraftError, match=f"line {row_count + 2}: this row has 3 cells"):
        read_content("town n\n" + "Oslo 5\n" * row_count + "New York 7\n")
