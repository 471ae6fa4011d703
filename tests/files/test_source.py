import os
import pickle
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from pyarrow.csv import read_csv

from tests.files.helpers import format_csv_column, list_columns
from treecraft import TreecraftError


def test_resolve_column_name_ignores_case_and_spacing(read_content):
    table = read_content("Body Mass ,x,X\n1,2,3\n")
    assert [table.resolve_column_name(name) for name in ("body_mass", "x", "X")] == [
        "Body Mass",
        "x",
        "X",
    ]


def test_column_suggests_similar_name_when_name_is_unknown(read_content):
    with pytest.raises(TreecraftError, match=r"t\.csv has no column 'mas'\. Did you mean 'mass'"):
        read_content("mass,y\n1,2\n").column("mas")


@pytest.mark.usefixtures("each_file_size")
def test_cells_returns_strings_as_written(read_cells):
    assert read_cells(["1.50", "NA", "", "1e3"]).cells("x") == ["1.50", "NA", None, "1e3"]


@pytest.mark.usefixtures("each_file_size")
def test_column_is_readable_when_another_column_is_invalid(read_cells):
    assert read_cells(["1.5", "2.5", "oops"]).column("id").tolist() == [0, 1, 2]


@pytest.mark.usefixtures("each_file_size")
def test_cells_keeps_unicode_form(read_content):
    assert read_content("id,n\n e\u0301 ,01\n,2\n").cells("id") == ["e\u0301", None]


@pytest.mark.usefixtures("each_file_size")
@pytest.mark.parametrize("text", ["a,b\nx,1.5\n\ny,2\n", '{"a": true}\n\n\n{"b": 1.5}\n'])
def test_file_source_round_trips_through_pickle(read_content, text):
    table = read_content(text)
    restored_table = pickle.loads(pickle.dumps(table))
    assert list_columns(restored_table) == list_columns(table)
    assert restored_table.format_row_location(1) == "line 4"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="requires fork")
@pytest.mark.parametrize("is_parquet", [False, True])
def test_file_source_is_readable_and_picklable_after_fork(write_file, is_parquet):
    script = """
import gc, os, pickle, sys, treecraft
table = treecraft.read_table(sys.argv[1])
expected = table.column("x").tolist()
if os.fork() == 0:
    for child_table in (table, treecraft.read_table(sys.argv[1])):
        assert child_table.column("x").tolist() == expected
    del table, child_table
    gc.collect()
    sys.exit()
assert os.wait()[1] == 0
assert table.column("x").tolist() == expected
assert pickle.loads(pickle.dumps(table)).column("x").tolist() == expected
"""
    path = write_file(format_csv_column(row / 7 for row in range(150_000)))
    if is_parquet:
        pq.write_table(read_csv(path), path, row_group_size=10_000)
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=120)
