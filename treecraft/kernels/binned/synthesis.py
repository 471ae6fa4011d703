"""Synthetic rows near real ones, after Buciluă, Caruana and Niculescu-Mizil's MUNGE."""

import numpy as np

from treecraft.kernels.arrays import Array
from treecraft.kernels.binned.arrays import MISSING_CODE, BinnedTable
from treecraft.kernels.binned.random_numbers import draw_fraction, draw_index
from treecraft.kernels.compilation import compile_helper, compile_kernel


@compile_kernel
def find_neighbors(
    coordinates: Array,
    max_differences: Array,
    reference_rows: Array,
    reference_coordinates: Array,
    distances: Array,
    neighbors: Array,
) -> None:
    """Fill `neighbors[row]` with the nearest other `reference_rows`, the nearest first.

    Coordinates are indexed by column and row. The distance is Euclidean, except that a column's
    difference counts for at most its item of `max_differences`. `distances` is temporary.
    """
    for row in range(len(neighbors)):
        distances[:] = 0
        for column in range(len(coordinates)):
            value, max_square = coordinates[column, row], max_differences[column] ** 2
            for index in range(len(distances)):
                difference = reference_coordinates[column, index] - value
                distances[index] += min(difference * difference, max_square)
        _select_nearest(row, reference_rows, distances, neighbors[row])


@compile_helper
def _select_nearest(row: int, reference_rows: Array, distances: Array, nearest: Array) -> None:
    count, max_distance = 0, np.inf
    for index in range(len(distances)):
        if distances[index] < max_distance and reference_rows[index] != row:
            count = min(count + 1, len(nearest))
            position = count - 1
            while position and distances[nearest[position - 1]] > distances[index]:
                nearest[position] = nearest[position - 1]
                position -= 1
            nearest[position] = index
            if count == len(nearest):
                max_distance = distances[nearest[count - 1]]
    for position in range(count):
        nearest[position] = reference_rows[nearest[position]]


@compile_kernel
def mix_with_neighbors(
    table: BinnedTable,
    source_rows: Array,
    neighbors: Array,
    swap_probability: float,
    jitter: float,
    random_state: Array,
    synthetic_codes: Array,
) -> None:
    """Copy each of `source_rows`, with some of the codes of one of its neighbors.

    An ordered code that is swapped also moves by up to `jitter` times the two rows' difference.
    """
    for index, row in enumerate(source_rows):
        neighbor = neighbors[row, draw_index(random_state, neighbors.shape[1])]
        for column in range(len(table.codes)):
            code = float(table.codes[column, row])
            if draw_fraction(random_state) < swap_probability:
                own_code, code = code, float(table.codes[column, neighbor])
                if not table.is_nominal[column] and min(code, own_code) > MISSING_CODE:
                    code += (2 * draw_fraction(random_state) - 1) * jitter * (code - own_code)
                    code = min(max(code + 0.5, 1), table.code_counts[column] - 1)
            synthetic_codes[column, index] = int(code)
