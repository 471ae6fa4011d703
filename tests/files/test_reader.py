import io
import subprocess
import sys
import tempfile

import pytest

from treecraft import TreecraftError, read_table


def test_read_table_reads_standard_input_when_path_is_dash(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("a;b\né;2\n".encode("utf-16"))))
    assert read_table("-").cells("a") == ["é"]


@pytest.mark.usefixtures("each_file_size")
def test_read_table_does_not_expand_glob_characters(write_file):
    write_file("a,b\n1,other\n", "t1.csv")
    assert read_table(write_file("a,b\n1,own\n", "t[1].csv")).cells("b") == ["own"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "is an image"),
        ("a,b\n".encode("utf-16-le"), {}, "specify the encoding"),
        (b"\xd0\xcf\x11\xe0 broken", {}, "not a readable workbook"),
        (b"PAR1\x15 broken", {}, "not a readable Parquet file"),
        ("a\n1\n", {"encoding": "klingon"}, "no encoding 'klingon'"),
        ("a\n1\n", {"dates": "ymd"}, "'dmy' or 'mdy'"),
        ("a\n1\n", {"decimal": ";"}, "`decimal`"),
        ("a\n1\n", {"delimiter": "::"}, "one character"),
        ("a\n1\n", {"header": 0}, "line numbers"),
        ("a\n1\n", {"skip": ["x"]}, "line numbers"),
    ],
)
def test_read_table_raises_for_invalid_content_or_option(read_content, content, options, message):
    with pytest.raises(TreecraftError, match=message):
        read_content(content, **options)


def test_read_table_raises_with_path_when_file_does_not_exist(tmp_path):
    with pytest.raises(TreecraftError, match=r"Cannot read .*absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


def test_read_table_imports_slow_modules_only_when_needed(write_file):
    script = """
import sys, treecraft
slow_modules = {"chardet", "duckdb", "pandas", "polars", "pyarrow.compute", "pyarrow.parquet"}
for path in sys.argv[1:]:
    table = treecraft.read_table(path)
    [table.column(name) for name in table.column_names]
    print(*sorted(slow_modules & set(sys.modules)))
"""
    paths = [
        write_file('a,b\n"café",1.5\nword,2\n', "small.csv"),
        write_file('{"a": true, "b": 1.5}\n', "small.jsonl"),
        write_file("a,b\n" + "".join(f"word,{row}.5\n" for row in range(50_000)), "large.csv"),
    ]
    output = subprocess.check_output([sys.executable, "-c", script, *paths], text=True)
    assert output == "\n\npyarrow.compute\n"


def test_read_table_creates_no_temporary_file(read_cells, tmp_path, monkeypatch):
    temporary_directory = tmp_path / "temporary"
    temporary_directory.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary_directory))
    table = read_cells(["word"] * 30_000)
    assert table.row_count == 30_000
    assert not list(temporary_directory.iterdir())
