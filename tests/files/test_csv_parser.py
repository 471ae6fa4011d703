import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.files.helpers import format_csv_column, list_columns
from treecraft import TreecraftError

COMMON_CELLS = [
    *("12", "1.5", "1,5", "1.234", "$1,200.50", "7.3%", "2 €", "word", "2024-01-05 10:00:00"),
]
IRREGULAR_CELLS = [
    *COMMON_CELLS,
    *("", " ", "NA", "na", "007", " 007", "-07", "00.5", "1_0", "0x1F", "1e3", "+4", "5.", "1,234"),
    *("inf", "nan", "9007199254740993", "1e300", "a\nb", 'a"b', "a;b", "WORD", "2024-01-05"),
    *("2024-02-30 10:00:00", "2024-01-05 24:00:00", "2024-01-05T10:00:00Z", "$-3", "(4)"),
    *("-nan", "+-5"),
]


def read_columns_or_error(read_content, text):
    try:
        table = read_content(text)
        return list_columns(table), table.cells("x")
    except TreecraftError as error:
        return str(error)


@settings(
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    common_cell=st.sampled_from(COMMON_CELLS),
    last_cells=st.lists(st.sampled_from(IRREGULAR_CELLS), max_size=2),
    delimiter=st.sampled_from(",;\t"),
)
def test_read_table_gives_same_result_at_each_size(
    read_content, simulate_file_size, common_cell, last_cells, delimiter
):
    text = format_csv_column([common_cell] * 450 + last_cells, delimiter)
    simulate_file_size("small")
    expected = read_columns_or_error(read_content, text)
    simulate_file_size("large")
    assert read_columns_or_error(read_content, text) == expected


def test_read_table_reads_wide_file(read_content):
    columns = [
        [f"w{index}{'ab'[row % 2]}" if index % 2 else row + index for row in range(40)]
        for index in range(1500)
    ]
    rows = [[f"x{index}" for index in range(1500)], *zip(*columns, strict=True)]
    table = read_content("".join(",".join(map(str, row)) + "\n" for row in rows))
    assert [values for _, values in list_columns(table)] == columns


def test_read_table_reads_cell_longer_than_block(read_content):
    long_cell = "x" * 5_000_000
    assert read_content(f"a,b\n{long_cell},1\ny,2\n").cells("a") == [long_cell, "y"]


def test_read_table_keeps_row_order_when_trailing_delimiters_vary(read_content):
    line_ends = ["\n", ",\n", "\n  \n", ',"",\n', "\n\n"]
    rows = (f'{row},"a\n{row}"{line_ends[row % len(line_ends)]}' for row in range(200_000))
    table = read_content("n,text\n" + "".join(rows))
    assert table.column("n").tolist() == list(range(200_000))


@pytest.mark.usefixtures("each_file_size")
@pytest.mark.parametrize(
    ("text", "delimiter"),
    [('a§b\n"x§ y"§1\nz§2\n', "§"), ('a b\n  "x§ y"   1\nz  "2"  \n', " ")],
)
def test_read_table_keeps_quoted_delimiter_when_text_is_normalized(read_content, text, delimiter):
    table = read_content(text, delimiter=delimiter)
    assert (table.cells("a"), table.cells("b")) == (["x§ y", "z"], ["1", "2"])


@pytest.mark.parametrize(
    ("last_line", "message"),
    [('1,"xy', "a cell opens with a quotation mark"), ("1,x,y", "this row has 3 cells")],
)
def test_read_table_raises_with_line_number_after_sampled_rows(read_content, last_line, message):
    with pytest.raises(TreecraftError, match=f"line 2002: {message}"):
        read_content("a,b\n" + '1,"x\ny"\n' * 1000 + f"{last_line}\n2,z\n")
