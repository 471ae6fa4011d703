import io
import pickle
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from tests.files.helpers import list_rows
from treecraft import TreecraftError

FRAME = pd.DataFrame({"x": [1.5, 2.5], "y": ["a", "b"]})


def capture_bytes(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def serialize_database():
    with closing(sqlite3.connect(":memory:")) as connection:
        FRAME.to_sql("t", connection)
        return connection.serialize()


UNSUPPORTED_FILES = [
    ("HTML", FRAME.to_html()),
    ("HTML", "<!DOCTYPE html>\n<title>Not found, sorry</title>\n"),
    ("XML", FRAME.to_xml(parser="etree")),
    ("XML", FRAME.to_xml(parser="etree", xml_declaration=False)),
    ("XML", '<rows>\n<row x="1" y="a"/>\n'),
    ("YAML", "- x: 1\n  y: a\n- x: 2\n  y: b\n"),
    ("YAML", "# trees\n---\nname: t\nrows:\n  - [1, a]\n"),
    ("YAML", "x: [1, 2]\ny: [a, b]\n"),
    ("SQL", "-- dump\nSET a = 1;\nCREATE TABLE t (\n x int,\n y text\n);\n"),
    ("SQL", "insert into t values (1, 'a');\ninsert into t values (2, 'b');\n"),
    ("LIBSVM", "+1 1:0.5 3:-1e-3\n-1 2:1 3:2\n"),
    ("LIBSVM", "1 " + " ".join(f"{index}:0.5" for index in range(1, 5000))),
    ("JSON", FRAME.to_json(orient="values")),
    ("JSON", "[\n1,\n2\n]\n"),
    ("TOML", '[[row]]\nx = 1\ny = "a"\n'),
    ("LaTeX", "\\begin{tabular}{ll}\nx & y \\\\\n"),
    ("Newick", "((a:1,b:2),c);\n"),
    ("key=value", "x=1 y=a\nx=2 y=b\n"),
    ("box characters", "shape: (1, 1)\n┌───┐\n│ x │\n└───┘\n"),
    ("PDF", b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n1 0 obj\n"),
    ("SPSS", b"$FL2@(#) IBM SPSS STATISTICS"),
    ("SAS", b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!"),
    ("Stata", capture_bytes(FRAME.to_stata)),
    ("Stata", capture_bytes(lambda stream: FRAME.to_stata(stream, version=118))),
    ("Feather", capture_bytes(FRAME.to_feather)),
    ("NumPy", capture_bytes(lambda stream: np.save(stream, np.eye(2)))),
    ("pickle", pickle.dumps(FRAME)),
    ("SQLite", serialize_database()),
]


@pytest.mark.parametrize(
    ("name", "content"), UNSUPPORTED_FILES, ids=[name for name, _ in UNSUPPORTED_FILES]
)
def test_read_table_raises_with_name_of_unsupported_format(read_content, name, content):
    with pytest.raises(TreecraftError, match=f"t.csv (is|looks like) .*{name}.* does not read"):
        read_content(content)


@pytest.mark.parametrize(
    "text",
    [
        "<DATE>,<OPEN>\n2024-01-05,1.5\n",
        "id,html\n1,<table><tr></tr></table>\n",
        "set,query\n1,create table t (x int)\n",
        "[x],[y]\n1,a\n",
        "(x),(y)\n1,a\n",
        "ORC,CDF\n1,a\n",
        "Q1: age,Q2: sex\n30,f\n",
    ],
)
def test_read_table_reads_table_that_resembles_other_format(read_content, text):
    assert list_rows(read_content(text)) == text.replace(",", "|").splitlines()


def test_read_table_skips_format_check_when_delimiter_is_given(read_content):
    assert read_content("a: b\nc: d\n", delimiter=",").cells("a: b") == ["c: d"]
