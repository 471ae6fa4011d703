"""Extra rows for the teacher to label, each a mixture of a real row and one of its neighbors."""

import numpy as np

from treecraft.kernels.binned.arrays import BinnedTable
from treecraft.kernels.binned.synthesis import find_neighbors, mix_with_neighbors
from treecraft.table.columns import Array

MAX_SYNTHETIC_ROWS, MAX_COPIES_PER_ROW = 12_000, 100
NEIGHBOR_COUNT = 12
MAX_REFERENCE_ROWS = 1000  # Neighbors are searched among this many rows, since that is quadratic.
SWAP_PROBABILITY, JITTER = 0.5, 2.0
CATEGORY_DISTANCE = 0.55  # in units of the whole range of an ordered column
IMPORTANCE_EXPONENT = 0.25  # from a column's importance to the scale of its distances


def generate_synthetic_rows(
    table: BinnedTable, columns: Array, importances: Array
) -> tuple[Array, Array]:
    """Return the codes of the new rows, and the real row that each is based on.

    Distances are measured in `columns`, and count more in the more important ones.
    """
    row_count = table.codes.shape[1]
    shuffled_rows = np.random.RandomState(0).permutation(row_count)
    source_rows = np.resize(shuffled_rows, min(MAX_SYNTHETIC_ROWS, MAX_COPIES_PER_ROW * row_count))
    neighbors = _find_neighbors(table, columns, importances, shuffled_rows[:MAX_REFERENCE_ROWS])
    codes = np.empty((len(table.codes), len(source_rows)), np.uint8)
    random_state = np.ones(1, np.uint64)
    mix_with_neighbors(table, source_rows, neighbors, SWAP_PROBABILITY, JITTER, random_state, codes)
    return codes, source_rows


def _find_neighbors(
    table: BinnedTable, columns: Array, importances: Array, reference_rows: Array
) -> Array:
    # Rounding keeps the last bits of the importances from deciding between equal distances.
    scales = (importances[columns] ** IMPORTANCE_EXPONENT).round(3)
    is_nominal = table.is_nominal[columns]
    coordinates = [
        scale * (codes if has_categories else _compute_quantiles(codes))
        for codes, scale, has_categories in zip(
            table.codes[columns], scales, is_nominal, strict=True
        )
    ]
    matrix = np.array(coordinates, np.float32)
    neighbors = np.empty((matrix.shape[1], min(NEIGHBOR_COUNT, len(reference_rows) - 1)), np.int64)
    find_neighbors(
        matrix,
        (scales * np.where(is_nominal, CATEGORY_DISTANCE, 1)).astype(np.float32),
        reference_rows,
        np.ascontiguousarray(matrix[:, reference_rows]),
        np.empty(len(reference_rows), np.float32),
        neighbors,
    )
    return neighbors


def _compute_quantiles(codes: Array) -> Array:
    fractions = np.bincount(codes) / len(codes)
    quantiles: Array = (fractions.cumsum() - fractions / 2)[codes]
    return quantiles
