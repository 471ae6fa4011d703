from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from treecraft import TreecraftError
from treecraft.table.sources import create_source


def read_all_columns(data):
    source = create_source(data)
    return {name: source.cells(name) for name in source.column_names}


@pytest.mark.parametrize(
    "data",
    [
        [[1, "a"], [None, "b"]],
        iter([(1, "a"), (None, "b")]),
        np.array([[1, "a"], [None, "b"]], object),
        np.ma.array([[1, "a"], [9, "b"]], object, mask=[[0, 0], [1, 0]]),
    ],
)
def test_create_source_numbers_unnamed_columns_of_different_kinds(data):
    assert read_all_columns(data) == {"x0": [1, None], "x1": ["a", "b"]}


@pytest.mark.parametrize(
    "data",
    [
        np.array([(1, "a")], [("n", "i4"), ("s", "U1")]),
        np.rec.array([(1, "a")], names="n,s"),
        [namedtuple("Row", "n s")(1, "a")],
    ],
)
def test_create_source_uses_field_names_as_column_names(data):
    assert read_all_columns(data) == {"n": [1], "s": ["a"]}


def test_create_source_treats_absent_key_as_missing_value():
    assert read_all_columns([{"a": 1}, {"b": 2}]) == {"a": [1, None], "b": [None, 2]}


def test_create_source_converts_column_names_to_strings():
    assert read_all_columns(pd.DataFrame({0: [1], 7: ["a"]})) == {"0": [1], "7": ["a"]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("iris.csv", "read_table"),
        (Path("iris.csv"), "read_table"),
        (np.zeros(3), r"shape is \(3,\)"),
        ({"a": 1, "b": "x"}, "predict_row"),
        ({"a": [1, 2], "b": [1]}, "'b' has 1 values, but 'a' has 2"),
        ({"a": [1, 2], "b": "xy"}, "'b' should be a list"),
        ({"a": {1, 2}}, "'a' should be a list"),
        ({"a": np.zeros((2, 2))}, r"shape \(2, 2\)"),
        ([[1, 2], [3]], "Row 1 has 1 values"),
        ([1, 2], "Row 0 is 1"),
        ({1: [1], "1": [2]}, "2 columns are named '1'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are named 'a'"),
        (pa.table([[1], [2]], names=["a", "a"]), "2 columns are named 'a'"),
        (sparse.eye_array(2), "toarray"),
        (None, "not 'NoneType'"),
        (np.broadcast_to(0.0, (10**9 + 1, 1)), "the limit is 1,000,000,000"),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else type(argument).__name__,
)
def test_create_source_raises_for_invalid_table(data, message):
    with pytest.raises(TreecraftError, match=message):
        create_source(data)
