import csv
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files.helpers import list_rows
from treecraft import TreecraftError
from treecraft.files import quoting
from treecraft.files.quoting import iterate_rows, normalize_quoting


@pytest.mark.usefixtures("each_file_size")
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("preceding_count", [0, 300])
@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ('"Hi" she said', '"Hi" she said'),
        ('"Hi" and "Bye"', '"Hi" and "Bye"'),
        ('5" nail', '5" nail'),
        ('nail 5"', 'nail 5"'),
        (r'"pipe 3\" wide"', 'pipe 3" wide'),
        (r'"pipe 3\""', 'pipe 3"'),
        (r'"say \"a\", then; go"', 'say "a", then; go'),
        ('"pipe 3" wide"', 'pipe 3" wide'),
        ('"He said "hi" to me"', 'He said "hi" to me'),
        ('"C:\\dir\\"', "C:\\dir\\"),
    ],
)
def test_read_table_keeps_text_of_cell_with_stray_quote(
    read_content, delimiter, preceding_count, cell, expected
):
    rows = [("a", "b"), *[("p", "q")] * preceding_count, (cell, '"r"'), (cell, cell), ("s", "t")]
    table = read_content("".join(delimiter.join(row) + "\n" for row in rows))
    assert list_rows(table)[preceding_count + 1 :] == [
        f"{expected}|r",
        f"{expected}|{expected}",
        "s|t",
    ]


def test_read_table_reads_path_and_escaped_quote_in_one_file(read_content):
    table = read_content('a,n\n"C:\\dir\\",1\n"3\\" wide",2\n')
    assert table.cells("a") == ["C:\\dir\\", '3" wide']


@pytest.mark.parametrize("cells", [['"Hi there', "b", "c"], ['"Hi', "b", 'nail 5"'], ['"', '"']])
def test_read_table_does_not_join_tsv_rows_at_unbalanced_quotes(read_content, cells):
    assert read_content("a\tn\n" + "".join(f"{cell}\t1\n" for cell in cells)).cells("a") == cells


def test_read_table_keeps_line_break_in_quoted_tsv_cell(read_content):
    assert read_content('a\tn\n"x\ny"\t1\n').cells("a") == ["x\ny"]


@pytest.mark.parametrize("text", ['a,b\n1,x\n2,"cut', 'a\tb\n1\tx\n2\t"cut', 'a,b\n1,x\n"2,"y"\n'])
def test_read_table_raises_for_unclosed_quote(read_content, text):
    with pytest.raises(TreecraftError, match="line 3: a cell opens with a quotation mark"):
        read_content(text)


def test_read_table_keeps_field_size_limit_of_csv_module(read_content):
    limit = csv.field_size_limit()
    assert read_content(f'a,b\n"{"x" * (limit + 1)}",1\n').row_count == 1
    assert csv.field_size_limit() == limit


@given(st.lists(st.lists(st.text('a ,"\n\\é'), min_size=2, max_size=3), max_size=4))
def test_iterate_rows_returns_rows_that_csv_module_wrote(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    parsed_rows = iterate_rows(*normalize_quoting(text.getvalue().encode(), ","))
    assert [row.cells for row in parsed_rows] == rows


def test_normalize_quoting_gives_the_same_text_without_its_fast_path(monkeypatch):
    rng, texts = random.Random(0), []
    for _ in range(300):
        cells = ["".join(rng.choices('ab ,"\n', k=rng.randrange(5))) for _ in range(6)]
        stream = io.StringIO()
        csv.writer(stream, lineterminator="\n").writerows([cells[:3], cells[3:]])
        texts.append(stream.getvalue().encode())
    expected = [normalize_quoting(text, ",") for text in texts]
    monkeypatch.setattr(quoting, "_is_standard", lambda *_: False)
    assert [normalize_quoting(text, ",") for text in texts] == expected
