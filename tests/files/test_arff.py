import gzip
from datetime import date, datetime

import pytest

from tests.files.helpers import list_columns
from treecraft import TreecraftError, grow, predict
from treecraft.files import arff

pytestmark = pytest.mark.usefixtures("each_file_size")

HEADER = "% trees\n@relation t\n@attribute x numeric\n@attribute y {a,b}\n@data\n"
CLEAN_ARFF = HEADER + "1,a\n?,b\n"
VARIANTS = {
    "clean": CLEAN_ARFF,
    "gzip": gzip.compress(CLEAN_ARFF.encode(), mtime=0),
    "windows": "\ufeff" + CLEAN_ARFF.replace("\n", "\r\n"),
    "upper case": "@RELATION t\n\n@ATTRIBUTE\tx\tREAL\n@Attribute y{ a, b }\n@DATA\n1,a\n?,b",
    "quotes": HEADER.replace(" x ", " 'x' ").replace("a,b", "'a',\"b\"") + "1,'a'\n?, \"b\"\n",
    "comments": HEADER.replace("numeric", "integer [0,9] % it's x") + "%\n1,a % 1,b\n\n?,b\n%\n",
    "spaces": HEADER + "1 a\n?\tb\n",
    "trailing commas": HEADER + "1, a,\n?, b,\n",
    "categories on two lines": CLEAN_ARFF.replace("a,b", "a,\n  b"),
    "sparse": HEADER + "{0 1}\n{0 ?, 1 'b'}\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_read_table_reads_arff_like_csv(read_content, variant):
    expected = list_columns(read_content("x,y\n1,a\n?,b\n"))
    assert list_columns(read_content(VARIANTS[variant])) == expected


@pytest.mark.parametrize(
    ("declaration", "cells", "kind", "is_categorical", "expected"),
    [
        ("{0,1}", ["0", "1", "?"], "integer", True, [0, 1, None]),
        ("{1,2,more}", ["1", "2"], "text", True, ["1", "2"]),
        ("{a,A,50%}", ["a", "A", "50%"], "text", True, ["a", "A", "50%"]),
        (r"{'a, b','it\'s %'}", ["'a, b'", r"'it\'s %'"], "text", True, ["a, b", "it's %"]),
        ("string", ["12", "'1.50'", r"'a\n\"b\"'"], "text", True, ["12", "1.50", 'a\n"b"']),
        ("numeric", ["007", "010"], "integer", False, [7, 10]),
        ("real", ["1.234", "1e3", "?"], "number", False, [1.234, 1000, None]),
        ("date", ["2024-01-02T03:04:05"], "datetime", False, [datetime(2024, 1, 2, 3, 4, 5)]),
        ("date dd/MM/yyyy", ["01/02/2024", "?"], "date", False, [date(2024, 2, 1), None]),
        ('date "yy MMM H:mm"', ["'24 Feb 3:04'"], "datetime", False, [datetime(2024, 2, 1, 3, 4)]),
    ],
)
def test_column_has_declared_type(read_content, declaration, cells, kind, is_categorical, expected):
    text = f"@relation t\n@attribute 'a b' {declaration}\n@data\n" + "\n".join(cells)
    column = read_content(text).column("a b")
    assert (column.feature.kind, column.feature.categorical) == (kind, is_categorical)
    assert column.tolist() == expected


def test_read_table_reads_omitted_sparse_value_as_zero_or_first_category(read_content):
    columns = list_columns(read_content(HEADER + "{}\n{1 b}\n"))
    assert [values for _, values in columns] == [[0, 0], ["a", "b"]]


def test_read_table_applies_options_to_arff(read_content):
    table = read_content(HEADER + "-9,a\nbad\n2,b\n", missing=[-9], skip=[7])
    assert table.column("x").tolist() == [None, 2]


def test_predict_gives_same_result_for_arff_and_csv(read_content):
    rows = "0,a\n1,b\n2,a\n"
    tables = [
        read_content(HEADER.replace("numeric", "{0,1,2}") + rows),
        read_content("x,y\n" + rows),
    ]
    for model in (grow(table, "y") for table in tables):
        assert [list(predict(model, table)) for table in tables] == [["a", "b", "a"]] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "1,a\n2,c\n", "line 7, column 'y': 'c' is not one of the declared categories"),
        (HEADER + "one,a\n", "line 6, column 'x': 'one' is not a number"),
        (HEADER + "1,a\n2\n", "line 7: this row does not have a value for each"),
        (HEADER + "1,a,{5}\n", "line 6: .* has a weight"),
        (HEADER + "{2 a}\n", "line 6: this row"),
        (HEADER.replace("numeric", "relational"), "line 3: expected @data, or an ARFF @attribute"),
        (HEADER.replace("@data\n", ""), "no @data line"),
        ("@relation t\n@data\n", "no @attribute line"),
    ],
)
def test_read_table_raises_for_invalid_arff(read_content, text, message):
    with pytest.raises(TreecraftError, match=message):
        read_content(text)


def test_read_table_raises_when_sparse_rows_exceed_limit(read_content, monkeypatch):
    monkeypatch.setattr(arff, "MAX_SPARSE_CELL_COUNT", 3)
    with pytest.raises(TreecraftError, match="4 cells in all, and the limit is 3"):
        read_content(HEADER + "{}\n{}\n")
