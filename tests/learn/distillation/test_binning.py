from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from attrs import evolve

from treecraft import grow
from treecraft.learn.distillation.binning import bin_table, build_split
from treecraft.model.splits import Gap
from treecraft.prediction.batch import find_stop_nodes
from treecraft.table.dataset import build_dataset

INDICES = np.random.default_rng(0).integers(1000, size=900).tolist()
COLUMNS = {
    "number": np.array([*INDICES[2:], np.inf, -np.inf]) / 7,
    "float32": np.array(INDICES, np.float32) / 7,
    "integer": [2**62 + index if index % 9 else None for index in INDICES],
    "date": [date(2020, 1, 1) + timedelta(index) for index in INDICES],
    "ordered": pd.Categorical([index % 40 for index in INDICES], range(49, -1, -1), ordered=True),
    "nominal": [f"c{index % 30}" if index % 7 else None for index in INDICES],
}


def bin_column(values):
    dataset = build_dataset(pd.DataFrame({"x": values, "y": ["a", "b"] * 450}, dtype=None), "y")
    return dataset, *bin_table(dataset.table, np.zeros(1))


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("missing_branch", [0, 1])
def test_build_split_routes_the_values_as_their_codes(kind, missing_branch):
    dataset, table, [bins] = bin_column(COLUMNS[kind])
    stump = grow(dataset, "y", stop="max_depth=1", multiway=False).node_table
    for first_right_code in range(2, table.code_counts[0], 11):
        goes_right = (np.arange(256) >= first_right_code).astype(np.uint8)
        goes_right[0] = missing_branch
        split = build_split(bins, goes_right, table.codes[0], None)
        nodes = find_stop_nodes(evolve(stump, splits=[split, None, None]), dataset.table)
        assert (nodes - 1).tolist() == goes_right[table.codes[0]].tolist()


@pytest.mark.parametrize("kind", ["integer", "nominal"])
def test_build_split_returns_a_gap_when_only_missing_values_go_right(kind):
    _, table, [bins] = bin_column(COLUMNS[kind])
    goes_right = (np.arange(256) == 0).astype(np.uint8)
    assert build_split(bins, goes_right, table.codes[0], None) == Gap("x")


@pytest.mark.parametrize("values", [[1.5] * 900, [f"c{index % 256}" for index in range(900)]])
def test_bin_table_omits_a_constant_column_and_one_with_too_many_categories(values):
    _, table, columns = bin_column(values)
    assert (table.codes.shape, columns) == ((0, 900), [])
