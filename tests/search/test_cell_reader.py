import numpy as np
import pytest

from treecraft.search.cell_reader import MAX_COPIED_CELLS, CellReader
from treecraft.table.dataset import build_dataset

ROW_COUNTS = [10, MAX_COPIED_CELLS]


def read_cells(data, row_count, rows, columns):
    table = build_dataset(data, np.arange(row_count) % 2).table
    return CellReader(table).read_cells(np.array(columns) * row_count + rows)


@pytest.mark.parametrize("row_count", ROW_COUNTS)
def test_read_cells_returns_exact_values_of_each_column_type(row_count):
    indices = np.arange(row_count)
    data = {
        "float32": (indices / 4).astype(np.float32),
        "integer": 2**62 + indices,
        "category": np.array(list("abc"))[indices % 3],
    }
    values = read_cells(data, row_count, rows=[7, 3, 5, 1], columns=[1, 0, 2, 1])
    assert values.view(np.float64)[1] == 0.75
    assert values[[0, 2, 3]].tolist() == [2**62 + 7, 2, 2**62 + 1]


@pytest.mark.parametrize("row_count", ROW_COUNTS)
@pytest.mark.parametrize("order", ["C", "F"])
def test_read_cells_returns_float64_bits_for_matrix(row_count, order):
    matrix = np.random.default_rng(0).random((row_count, 2)).astype(np.float32, order=order)
    rows, columns = [9, 0, 4], [0, 1, 1]
    values = read_cells(matrix, row_count, rows, columns)
    assert values.view(np.float64).tolist() == matrix[rows, columns].tolist()
