import numpy as np
import pandas as pd
import pytest

from tests.search.histogram.problems import COLUMN_GENERATORS
from treecraft.kernels.histogram.arrays import MISSING_CODE
from treecraft.kernels.histogram.binning import create_encoding_workspace, encode_rows
from treecraft.search.histogram.binning import build_binning, build_views
from treecraft.table.dataset import build_dataset

ROW_COUNT = 300_000
ORDERED_COLUMNS = [name for name in COLUMN_GENERATORS if "categor" not in name]


def encode_generated_column(name):
    """Return the column, its codes and their `Binning`."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": COLUMN_GENERATORS[name](rng, rng.normal(size=ROW_COUNT))})
    frame.loc[::13, "x"] = None
    table = build_dataset(frame, np.arange(ROW_COUNT) % 2).table
    views, codes = build_views(table), np.empty((1, ROW_COUNT), np.uint16)
    binning = build_binning(table, views, np.zeros(1, bool))
    encode_rows(0, ROW_COUNT, views, binning, create_encoding_workspace(), codes)
    return table.columns[0], codes[0], binning


@pytest.mark.parametrize("name", ORDERED_COLUMNS)
def test_encode_rows_keeps_order_and_gives_each_knot_its_own_code(name):
    column, codes, binning = encode_generated_column(name)
    is_missing = column.get_missing_mask()
    assert ((codes == MISSING_CODE) == is_missing).all()
    order = column.values[~is_missing].argsort()
    values, codes = column.values[~is_missing][order], codes[~is_missing][order].astype(int)
    is_tied, steps = values[1:] == values[:-1], np.diff(codes)
    assert (steps >= 0).all()
    assert not steps[is_tied].any()
    assert codes[-1] < binning.code_counts[0]
    shared_codes = codes[1:][(steps == 0) & ~is_tied]
    assert not np.isin(binning.knot_codes[0, : binning.knot_counts[0]], shared_codes).any()


@pytest.mark.parametrize("name", ["normal", "mostly zero", "integer", "timestamp", "many ties"])
def test_encode_rows_spreads_distinct_values_over_bins(name):
    column, codes, _ = encode_generated_column(name)
    cells = pd.DataFrame({"bin": codes // 64, "value": column.values})[codes != MISSING_CODE]
    bins = cells.groupby("bin").value.agg(["size", "nunique"])
    assert bins["size"][bins["nunique"] > 1].max() < 0.01 * ROW_COUNT
