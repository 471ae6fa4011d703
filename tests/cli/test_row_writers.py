import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treecraft.cli import row_writers
from treecraft.cli.row_writers import format_delimited, format_json_array, format_json_lines

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+2", "-1-2", " =A1", "\t1", "\r1", "\n=A1", "＝A1"]
SIGNED_NUMBERS = ["-1", "-1.5", "-1,5", "-1,234.50", "-.5", "-1e-05", "+3", "-5%", "-$5", "-inf"]
CELL_LISTS = st.lists(st.none() | st.text('=-+@1.e a,;"\n\r\t楓', max_size=4), max_size=4)


def round_trip_csv(columns):
    """Return the rows that the csv module parses from `format_delimited(columns)`."""
    return list(csv.reader(io.StringIO("\n".join(format_delimited(columns)), newline="")))


@pytest.mark.parametrize("text", FORMULAS)
def test_format_delimited_escapes_formula_in_header_label_and_copied_cell(text):
    columns = {text: ["a", text], "label": np.array(["a", text], object)}
    assert round_trip_csv(columns) == [[f"'{text}", "label"], ["a", "a"], [f"'{text}", f"'{text}"]]


@pytest.mark.parametrize("text", [*SIGNED_NUMBERS, "-", "+"])
def test_format_delimited_does_not_escape_signed_number_or_lone_sign(text):
    columns = {text: [text], "label": np.array([text], object)}
    assert round_trip_csv(columns) == [[text, "label"], [text, text]]


def test_format_delimited_writes_numbers_at_full_precision():
    columns = {"x": np.array([-0.1 - 0.2, 3.0]), "n": np.array([-(2**62) - 1, 0])}
    expected = ["x,n", "-0.30000000000000004,-4611686018427387905", "3,0"]
    assert list(format_delimited(columns)) == expected


@settings(max_examples=300)
@given(CELL_LISTS)
def test_format_delimited_matches_escaping_each_cell(cells):
    expected = [row_writers._escape_csv_cell(cell or "") or '""' for cell in cells]
    assert list(format_delimited({"x": cells}))[1:] == expected


@settings(max_examples=300)
@given(CELL_LISTS)
def test_format_delimited_round_trips_apart_from_apostrophe(cells):
    actual = [cell.removeprefix("'") for [cell] in round_trip_csv({"x": cells})[1:]]
    assert actual == [cell or "" for cell in cells]


@given(CELL_LISTS)
def test_json_formatters_round_trip_strings(cells):
    columns = {'="': cells, "n": np.arange(len(cells))}
    expected = [{'="': cell, "n": index} for index, cell in enumerate(cells)]
    assert json.loads("\n".join(format_json_array(columns))) == expected
    assert list(map(json.loads, format_json_lines(columns))) == expected


def test_format_delimited_keeps_row_order_across_batches(monkeypatch):
    monkeypatch.setattr(row_writers, "_ROWS_PER_BATCH", 2)
    columns = {"id": list("abcde"), "n": np.arange(5)}
    assert list(format_delimited(columns)) == ["id,n", "a,0", "b,1", "c,2", "d,3", "e,4"]
