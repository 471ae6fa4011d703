"""Reading scattered cells of a table whose columns have different types."""

import numpy as np

from treecraft.table.columns import Array, Table

# A table up to this size is copied into one array, because a loop over its columns at each level
# would take a noticeable part of the search's time.
MAX_COPIED_CELLS = 250_000


class CellReader:
    """Reads cells in the encoding of `SelectedSplits.values`."""

    def __init__(self, table: Table) -> None:
        self._table = table
        has_every_column = table.matrix is not None and table.matrix.shape[1] == len(table.columns)
        self._matrix = table.matrix if has_every_column else None
        self._cells: Array | None = None
        if table.row_count * len(table.columns) > MAX_COPIED_CELLS:
            return
        if self._matrix is not None:
            self._cells = _encode_as_int64(self._matrix.ravel(order="F"))
        else:
            self._cells = np.concatenate(
                [_encode_as_int64(column.values) for column in table.columns]
            )

    def read_cells(self, cell_indices: Array) -> Array:
        """Return the values of the cells, whose indices are `column * row_count + row`."""
        if self._cells is not None:
            return self._cells[cell_indices]
        columns, rows = np.divmod(cell_indices, self._table.row_count)
        if self._matrix is not None:
            return _encode_as_int64(self._matrix[rows, columns])
        values = np.empty(len(rows), np.int64)
        for column in np.bincount(columns).nonzero()[0].tolist():
            indices = (columns == column).nonzero()[0]
            values[indices] = _encode_as_int64(self._table.columns[column].values[rows[indices]])
        return values


def _encode_as_int64(values: Array) -> Array:
    """Return integers as int64, and floats as the bits of their float64 values."""
    if values.dtype.kind == "f":
        return values.astype(np.float64, copy=False).view(np.int64)
    return values.astype(np.int64, copy=False)
