"""The statistics of an objective: the total weight, followed by the sums of the rows' vectors."""

from treecraft.kernels.arrays import INDEX_MASK, ROW_INDEX_MASK, Array, LevelRows, RowStatistics
from treecraft.kernels.compilation import compile_helper
from treecraft.kernels.intrinsics import prefetch_row, prefetch_vector

_SUMS_PER_PASS = 4


@compile_helper
def compute_node_vectors(node: int, level: LevelRows, row_statistics: RowStatistics) -> bool:
    """Fill the statistics of `node` and its rows' weighted vectors; return whether they vary."""
    vectors, statistics = row_statistics.vectors, level.node_statistics[node]
    rows = range(level.node_offsets[node] & INDEX_MASK, level.node_offsets[node + 1])
    first_row, is_impure = level.dataset_rows[level.node_offsets[node]], False
    for row in rows:
        prefetch_vector(vectors, level.dataset_rows, row)
        dataset_row = level.dataset_rows[row] & INDEX_MASK
        weight = level.weights[row] if len(level.weights) else 1.0
        statistics[0] += weight
        for index in range(vectors.shape[1]):
            level.vectors[row, index] = weighted_value = weight * vectors[dataset_row, index]
            statistics[1 + index] += weighted_value
            is_impure |= vectors[dataset_row, index] != vectors[first_row, index]
    return is_impure


@compile_helper
def accumulate_vectors(entries: Array, level: LevelRows, statistics: Array) -> None:
    """Add the rows of `entries` to `statistics`, keeping four sums at a time in registers."""
    vectors, last = level.vectors, level.vectors.shape[1] - 1
    for first in range(0, last + 1, _SUMS_PER_PASS):
        second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
        first_sum = second_sum = third_sum = fourth_sum = 0.0
        for position in range(len(entries)):
            prefetch_vector(vectors, entries, position)
            row = entries[position] & ROW_INDEX_MASK
            first_sum += vectors[row, first & INDEX_MASK]
            second_sum += vectors[row, second & INDEX_MASK]
            third_sum += vectors[row, third & INDEX_MASK]
            fourth_sum += vectors[row, fourth & INDEX_MASK]
        statistics[1 + first] += first_sum
        statistics[1 + second] += second_sum * (second > first)
        statistics[1 + third] += third_sum * (third > second)
        statistics[1 + fourth] += fourth_sum * (fourth > third)
    statistics[0] += _sum_weights(entries, level.weights) if len(level.weights) else len(entries)


@compile_helper
def _sum_weights(entries: Array, weights: Array) -> float:
    total_weight = 0.0
    for position in range(len(entries)):
        prefetch_row(weights, entries, position)
        total_weight += weights[entries[position] & ROW_INDEX_MASK]
    return total_weight
