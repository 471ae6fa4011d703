from itertools import product

import openpyxl
import pytest

from tests.files.helpers import list_rows
from treecraft import TreecraftError, read_table

CATEGORY_ROWS = product(["vhigh", "low"], ["small", "big"], ["2", "more"], ["acc", "unacc"])


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2.5,oak\n1.7,2.1,elm\n1.2,2.9,oak\n",
        "5.1,3.5,1.4,0.2,setosa\n7.0,3.2,4.7,1.4,versicolor\n",
        "1,2,3\n4,5,6\n7,8,9\n",
        "1,1,1\n2,5,3\n",
        "1.5\n2.5\n",
        "1.5,2.5\n",
        "2024-01-05,7\n2024-01-06,9\n",
        "M,0.455,0.365,15\nF,0.53,0.42,9\nM,0.44,0.365,10\n",
        "?,3,2,a\n1,4,?,b\n2,5,6,a\n",
        "Ada,1915,1852\nBo,1950,1920\nCy,1870,1827\n",
        "$5,12%\n$7,15%\n",
        "".join(",".join(row) + "\n" for row in CATEGORY_ROWS),
        "y,n,y,democrat\nn,n,,republican\ny,y,y,democrat\ny,n,y,democrat\n",
    ],
)
@pytest.mark.parametrize("delimiter", ",;\t")
def test_read_table_keeps_first_row_when_it_is_data(read_content, text, delimiter):
    names, *rows = list_rows(read_content(text.replace(",", delimiter)))
    assert rows == text.replace(",", "|").splitlines()
    assert names == "|".join(f"x{index}" for index in range(rows[0].count("|") + 1))


@pytest.mark.parametrize(
    "text",
    [
        "Country,2019,2020\nFrance,1.5,2.5\nSpain,3.5,4.5\n",
        "Country,2019,2020\nFrance,2100,1900\nSpain,2019,2050\n",
        "Country,2020,2010,1990\nFrance,5,6,7\n",
        "Country,2019\nFrance,67\nSpain,47\n",
        "Country,2019,2020\n",
        "2019,2020\n5,7\n6,8\n",
        "0,1,2\n1,0,2\n2,2,1\n0,1,1\n",
        "0,1\n0.5,1.5\n2.5,0.25\n",
        "0,1,2,label\n5,6,7,a\n8,9,10,b\n",
        "shop,1,2,3,4\nA,5,3,8,1\nB,2,9,4,4\n",
        "shop,Jan,Feb\nA,5,3\n",
        "shop,2024-01-01,2024-02-01\nA,5,3\nB,2,9\n",
        "id,10,25,50\n1,12,30,44\n2,9,21,60\n",
        "sample,450,520,610\ns1,0.3,0.1,0.5\ns2,0.2,0.4,0.1\n",
        "word,count\nword,5\ncount,7\n",
        "name,town\nAnn,Oslo\nBo,Bern\n",
        "sex,ward,y\nm,a,y\nf,a,n\nm,b,y\nf,b,n\n",
        "0,1\nAnn,30\nBo,25\n",
        "0,label\n0.5,a\n1.5,b\n",
        "Name,1,2,3\nAnn,4,2,5\nBo,1,3,3\n",
        "Country,2020\nFrance,1500\nSpain,2500\n",
        "text,spam\nWin now,spam\nSee you,ham\n",
        "10%,20%\n1,2\n3,4\n",
        "Owner,Email,Phone,Post\nAnn,Email,,Post\nBo,,Phone,\n",
        pytest.param("drug,0.1,1,10,100\n" + "a,5,3,8,20\nb,2,9,4,4\n" * 10, id="doses"),
    ],
)
def test_read_table_keeps_header_whose_names_resemble_data(read_content, text):
    assert list_rows(read_content(text)) == text.replace(",", "|").splitlines()


def test_read_table_keeps_header_that_pandas_writes_with_index(read_content):
    assert list_rows(read_content(",0,1\n0,5,1\n1,0,7\n")) == ["0|1", "5|1", "0|7"]


@pytest.mark.parametrize("start", [0, 1])
def test_read_table_keeps_recurring_names_when_rows_are_numbered(read_content, start):
    table = read_content(f",A,B,C,D\n{start},A,B,D,C\n{start + 1},B,A,C,D\n")
    assert list_rows(table) == ["A|B|C|D", "A|B|D|C", "B|A|C|D"]


@pytest.mark.parametrize(
    "text",
    [
        "smoker,married,employed\nsmoker,single,employed\nnever,married,retired\n",
        "drug,0.1,1,10,100\n" + "a,5,3,8,20\nb,2,9,4,4\n" * 2,
        pytest.param("none,fog\n" + "none,sun\nsome,rain\n" * 10, id="rare category"),
        "Ann,30\nBo,25\n",
        "shop,2024-01-05\n",
        "Ann,2000\nBo,2500\n",
        "Ann,Oslo\nBo,Oslo\nCy,Bern\n",
        "0,1\n1,0\n1,1\n",
        "yes\nno\nyes\n",
        "1.5,ash\n" + "2.5,oak\n1.7,elm\n" * 5,
        "a,,\nb,3,4\nb,5,6\n",
        "unknown,5,3,2\n7,1,2,3\n8,4,4,1\n",
    ],
)
def test_read_table_raises_when_first_row_is_ambiguous(read_content, text):
    with pytest.raises(TreecraftError, match=r"header=\d.*header=False \(--no-header\)"):
        read_content(text)
    assert list_rows(read_content(text, header=False))[1:] == text.replace(",", "|").splitlines()


def test_read_table_uses_numbers_as_names_when_header_is_given(read_content):
    assert list_rows(read_content("1.5,2.5\n1.7,2.1\n", header=1)) == ["1.5|2.5", "1.7|2.1"]


@pytest.mark.parametrize(
    "text", ["# two trees\n1.5,2\n1.7,3\n", "Trees\n\n1.5,2\n1.7,3\n", "1.5,2,\n1.7,3,\n"]
)
def test_read_table_ignores_preamble_and_trailing_delimiters_without_header(read_content, text):
    assert list_rows(read_content(text)) == ["x0|x1", "1.5|2", "1.7|3"]


def test_column_error_names_line_without_header(read_content):
    with pytest.raises(TreecraftError, match="line 3, column 'x0'"):
        read_content("1.5,a\n2.5,b\noops,c\n", header=False).column("x0")


@pytest.mark.parametrize("options", [{}, {"header": False}])
def test_read_table_keeps_first_row_of_workbook_without_header(tmp_path, options):
    workbook = openpyxl.Workbook()
    for row in [], [None, 1.5, "oak"], [None, 1.7, "elm"], [None, 1.2, "oak"]:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", **options)
    assert list_rows(table) == ["x0|x1", "1.5|oak", "1.7|elm", "1.2|oak"]
