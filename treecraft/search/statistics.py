"""Converting a dataset's targets and weights to the arrays that the kernels accumulate."""

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.kernels.arrays import LevelRows, RowStatistics
from treecraft.kernels.statistics import MOMENT_COUNT
from treecraft.table.columns import Array, Column, Dataset

MAX_TARGET_MAGNITUDE = 1e140  # Squares overflow above this, and underflow below its reciprocal.

EMPTY_FLOATS = np.empty(0)
_EMPTY_CLASS_INDICES = np.empty(0, np.uint16)


def build_row_statistics(dataset: Dataset, vectors: Array) -> RowStatistics:
    """Return the weights, and the targets or else an objective's `vectors`, as float64 arrays."""
    weights = EMPTY_FLOATS if dataset.weights is None else _convert_for_kernels(dataset.weights)
    if dataset.task == "classification" or len(vectors):
        return RowStatistics(EMPTY_FLOATS, vectors, weights)
    row_statistics = RowStatistics(_convert_for_kernels(dataset.target.values), vectors, weights)
    _validate_target_magnitude(row_statistics, dataset.target.feature.name)
    return row_statistics


def _convert_for_kernels(values: Array) -> Array:
    """Return `values` with the one type that kernels accept, though they never write to them."""
    return np.require(values, float, ["C_CONTIGUOUS", "ALIGNED", "WRITEABLE", "ENSUREARRAY"])


def _validate_target_magnitude(row_statistics: RowStatistics, target_name: str) -> None:
    magnitude = max(row_statistics.targets.max(), -row_statistics.targets.min())
    max_magnitude = MAX_TARGET_MAGNITUDE / row_statistics.weights.max(initial=1) ** 0.5
    if magnitude > max_magnitude or 0 < magnitude < 1 / MAX_TARGET_MAGNITUDE:
        raise TreecraftError(
            f"The target {target_name!r} has values of about {magnitude:.0e}, whose squares are "
            "outside the range of float64. Multiply it by a constant that brings it closer to 1."
        )


def count_statistics(target: Column) -> int:
    """Return the number of statistics that a `Criterion` gets for `target`."""
    return len(target.categories) or MOMENT_COUNT


def count_kernel_statistics(target: Column, row_statistics: RowStatistics) -> int:
    """Return the number of statistics that the kernels sum, for a criterion or an objective."""
    vectors = row_statistics.vectors
    return 1 + vectors.shape[1] if len(vectors) else count_statistics(target)


def build_root_level(target: Column, row_statistics: RowStatistics) -> LevelRows:
    """Return the level whose one node has all the rows. Its statistics are not yet computed."""
    row_count = len(target.values)
    class_indices = _EMPTY_CLASS_INDICES
    if target.feature.categorical and not len(row_statistics.vectors):
        class_indices = target.values.astype(np.uint16)
    return LevelRows(
        node_offsets=np.array([0, row_count]),
        node_statistics=np.zeros((1, count_kernel_statistics(target, row_statistics))),
        dataset_rows=np.arange(row_count, dtype=np.int32),
        class_indices=class_indices,
        centered_targets=np.empty(len(row_statistics.targets)),
        vectors=np.empty(row_statistics.vectors.shape),
        weights=row_statistics.weights,
    )
