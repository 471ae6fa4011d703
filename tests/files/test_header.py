import pytest

pytestmark = pytest.mark.usefixtures("each_file_size")


def test_read_table_accepts_numeric_names_below_title(read_content):
    assert read_content("Rain\ntown,1990,1991\nOslo,1,2\n").column_names == ("town", "1990", "1991")


def test_read_table_returns_no_rows_when_only_header_is_present(read_content):
    table = read_content("a,b\n")
    assert (table.column_names, table.row_count, table.column("a").tolist()) == (("a", "b"), 0, [])


def test_read_table_uses_line_given_as_header(read_content):
    table = read_content("size,size,kind\nwide,high,fruit\n1,2,fig\n", header=2)
    assert (table.column_names, table.row_count) == (("wide", "high", "fruit"), 1)
