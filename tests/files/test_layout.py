import pytest

from tests.files.helpers import list_rows
from treecraft import TreecraftError

TABLE_TEXT = "x,y\n1,a\n2,b\n"
EXPECTED_ROWS = ["x|y", "1|a", "2|b"]


@pytest.mark.parametrize("line_count", [1, 15, 500])
@pytest.mark.parametrize("line", ["\n", "# a comment\n", "# one, two, three\n"])
def test_read_table_finds_table_below_any_number_of_comments(read_content, line, line_count):
    assert list_rows(read_content(line * line_count + TABLE_TEXT)) == EXPECTED_ROWS


def test_read_table_finds_table_below_many_skipped_lines(read_content):
    table = read_content("text\n" * 500 + TABLE_TEXT, skip=range(1, 501))
    assert list_rows(table) == EXPECTED_ROWS


@pytest.mark.parametrize("line_count", [8, 500])
def test_read_table_raises_when_text_outweighs_table(read_content, line_count):
    text = "".join(f"note{index}\n" for index in range(line_count)) + TABLE_TEXT
    with pytest.raises(TreecraftError, match=f"header={line_count + 1}"):
        read_content(text)
    assert list_rows(read_content(text, header=line_count + 1)) == EXPECTED_ROWS


@pytest.mark.parametrize("delimiter", ":~^")
def test_read_table_raises_for_undetected_delimiter(read_content, delimiter):
    text = TABLE_TEXT.replace(",", delimiter)
    with pytest.raises(TreecraftError, match=r"every line contains .*--delimiter"):
        read_content(text)
    assert list_rows(read_content(text, delimiter=delimiter)) == EXPECTED_ROWS


@pytest.mark.parametrize("line_number", [4, 20_000_000, 10**30])
def test_read_table_raises_when_header_is_past_end(read_content, line_number):
    with pytest.raises(TreecraftError, match=f"line {line_number}: .*past the end"):
        read_content(TABLE_TEXT, header=line_number)


def test_read_table_limits_count_but_not_size_of_skipped_line_numbers(read_content):
    assert list_rows(read_content(TABLE_TEXT, skip=[10**30])) == EXPECTED_ROWS
    with pytest.raises(TreecraftError, match="`skip` takes at most 1,000,000 lines"):
        read_content(TABLE_TEXT, skip=range(1, 10**12))
