"""Prediction for all the rows of a table."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treecraft.errors import TreecraftError
from treecraft.kernels.routing import (
    IF_MISSING,
    ROW_BLOCK_SIZE,
    FractionalRows,
    NodeArrays,
    route_fractional_rows,
    route_rows,
)
from treecraft.model.cost_matrix import CostMatrix
from treecraft.model.estimates import PROBABILITY_TOLERANCE, compute_decision_scores
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model, require_model
from treecraft.model.splits import Grouping, Multiway
from treecraft.prediction.column_checks import validate_prediction_column
from treecraft.prediction.routing_arrays import (
    RoutingArrays,
    build_label_array,
    get_routing_arrays,
    squeeze_single_output,
)
from treecraft.prediction.schema_alignment import align_to_schema
from treecraft.runtime.thread_pool import ThreadPool
from treecraft.table.columns import Array, Table

_CELLS_PER_BATCH = 1 << 19  # so that a batch fits in the CPU cache
_MIN_BATCH_SIZE = 1 << 10
_MAX_BATCH_SIZE = 1 << 15
_MAX_DIVIDED_ROWS_PER_CALL = 1 << 13
_QUEUE_CAPACITY_PER_ROW = 16


class _RoutedBatch(NamedTuple):
    row_slice: slice
    matrix: Array
    tree: NodeArrays
    stop_nodes: Array  # the first node at which each row stops
    has_divided_rows: bool  # whether any row takes all branches of that node


def predict(model: Model, data: Any, *, threads: int | None = None) -> Array:
    """Predict each row's class or number; for several outputs, a (rows, outputs) array.

    The class is the most probable one or, if the model has `costs`, that of least expected cost.

    >>> from treecraft import grow
    >>> predict(grow({"x": [1, 2, 3], "y": ["a", "a", "b"]}, "y"), {"x": [0, 9, None]})
    array(['a', 'b', 'a'], dtype=object)
    """
    node_table = require_model(model).node_table
    predictions = get_routing_arrays(node_table).predictions
    convert_estimates = partial(_predict_from_estimates, node_table)
    return _gather_node_outputs(node_table, data, predictions, convert_estimates, threads)


def predict_proba(model: Model, data: Any, *, threads: int | None = None) -> Array:
    """Predict the probability of each of `model.classes`, for each row.

    >>> from treecraft import grow
    >>> predict_proba(grow({"x": [1, 2, 3, 4], "y": list("aaab")}, "y"), {"x": [9, None]})
    array([[0.  , 1.  ],
           [0.75, 0.25]])
    """
    if not require_model(model).classes:
        raise TreecraftError("A regression model has no class probabilities. Use predict.")
    estimates = get_routing_arrays(model.node_table).estimates
    return _gather_node_outputs(model.node_table, data, estimates, np.asarray, threads)


def select_class_indices(probabilities: Array, cost_matrix: CostMatrix | None = None) -> Array:
    """Return the index of each row's most probable class or, with `cost_matrix`, the cheapest."""
    scores = probabilities
    if cost_matrix is not None:
        scores = np.column_stack(compute_decision_scores(list(probabilities.T), cost_matrix))
    cutoffs = scores.max(axis=1, keepdims=True) - PROBABILITY_TOLERANCE
    class_indices: Array = (scores >= cutoffs).argmax(axis=1)
    return class_indices


def find_stop_nodes(node_table: NodeTable, data: Any) -> Array:
    """Return each row's leaf, or the first node at which no single branch matches the row."""
    return _gather_node_outputs(node_table, data, np.arange(node_table.node_count), None, None)


def compute_row_assignments(node_table: NodeTable, data: Any) -> FractionalRows:
    """Return the final node of each row, or of each fraction of a row, sorted by row."""
    chunks = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]

    def collect_batch(batch: _RoutedBatch) -> None:
        all_rows = np.arange(len(batch.stop_nodes))
        for _, (rows, nodes, fractions) in _divide_rows(batch, all_rows):
            order = rows.argsort(kind="stable")
            chunks.append((batch.row_slice.start + rows[order], nodes[order], fractions[order]))

    table = build_prediction_table(node_table, data)
    _route_batches(get_routing_arrays(node_table), table, collect_batch, thread_count=1)
    return FractionalRows(*map(np.concatenate, zip(*chunks, strict=True)))


def build_prediction_table(node_table: NodeTable, data: Any) -> Table:
    """Return the columns of `data` that the splits use, cast and validated."""
    if isinstance(data, Table):
        return data
    encoders = get_routing_arrays(node_table).encoders
    categories = {name: tuple(encoder.category_codes) for name, encoder in encoders.items()}
    table = align_to_schema(data, node_table.features, categories)
    if table.matrix is None:
        root_split = node_table.splits[0]
        root_feature = root_split.column if isinstance(root_split, Grouping | Multiway) else None
        for column, (name, encoder) in zip(table.columns, encoders.items(), strict=True):
            feature = node_table.features_by_name[name]
            validate_prediction_column(
                column, feature, encoder, is_root_feature=name == root_feature
            )
    return table


def _predict_from_estimates(node_table: NodeTable, estimates: Array) -> Any:
    if not node_table.classes:
        return squeeze_single_output(estimates)
    cost_matrix = node_table.cost_matrix if node_table.costs else None
    class_indices = select_class_indices(estimates, cost_matrix)
    return build_label_array(node_table.target, node_table.classes)[class_indices]


def _gather_node_outputs(
    node_table: NodeTable,
    data: Any,
    node_outputs: Array,
    convert_estimates: Callable[[Array], Array] | None,
    thread_count: int | None,
) -> Array:
    """Return, for each row, the item of `node_outputs` at the node where the row stops.

    A row that takes several branches gets `convert_estimates` of its averaged estimate instead,
    unless that function is None.
    """
    table, arrays = build_prediction_table(node_table, data), get_routing_arrays(node_table)
    outputs = np.empty((table.row_count, *node_outputs.shape[1:]), node_outputs.dtype)

    def fill_outputs(batch: _RoutedBatch) -> None:
        node_outputs.take(batch.stop_nodes, axis=0, out=outputs[batch.row_slice], mode="clip")
        if batch.has_divided_rows and convert_estimates:
            for rows, estimates in _average_estimates(batch, arrays.estimates):
                outputs[batch.row_slice][rows] = convert_estimates(estimates)

    _route_batches(arrays, table, fill_outputs, thread_count)
    return outputs


def _average_estimates(batch: _RoutedBatch, node_estimates: Array) -> Iterator[tuple[Array, Array]]:
    """Yield chunks of the rows that stopped at an internal node, with their averaged estimates."""
    stopped_rows = batch.tree.takes_all_branches[:, IF_MISSING].take(batch.stop_nodes).nonzero()[0]
    for chunk, (rows, nodes, fractions) in _divide_rows(batch, stopped_rows):
        bins = rows - chunk[0]
        sums = [np.bincount(bins, column.take(nodes) * fractions) for column in node_estimates.T]
        yield chunk, np.array(sums).take(chunk - chunk[0], axis=1).T


def _route_batches(
    arrays: RoutingArrays,
    table: Table,
    consume_batch: Callable[[_RoutedBatch], None],
    thread_count: int | None,
) -> None:
    """Route the rows of `table` in batches, and call `consume_batch` on each."""
    encoders = arrays.encoders
    needs_encoding = any(
        encoder.threshold_ranks or encoder.category_codes for encoder in encoders.values()
    )
    if table.matrix is None or needs_encoding:
        columns = {column.feature.name: column for column in table.columns}
        readers = [encoders[name].create_batch_reader(columns[name]) for name in encoders]
        input_matrix, tree = None, arrays.used_feature_tree
    else:
        readers, input_matrix, tree = [], table.matrix, arrays.all_feature_tree
    batch_size = _CELLS_PER_BATCH // max(len(readers), 1)
    batch_size = min(max(batch_size, _MIN_BATCH_SIZE), _MAX_BATCH_SIZE)

    def route_batch(start: int) -> None:
        row_slice = slice(start, min(start + batch_size, table.row_count))
        stop_nodes = np.empty(row_slice.stop - start, np.int64)
        if input_matrix is not None and input_matrix.size:
            matrix = input_matrix[row_slice]
        else:
            matrix = _read_batch_matrix(readers, row_slice)
        divided_count = route_rows(matrix, tree, stop_nodes, np.empty(ROW_BLOCK_SIZE, np.uint32))
        consume_batch(_RoutedBatch(row_slice, matrix, tree, stop_nodes, divided_count > 0))

    # Routing one row takes about as long as searching one cell.
    cell_count = table.row_count if table.row_count > batch_size else 0
    with ThreadPool(thread_count) as thread_pool:
        thread_pool.run_tasks(route_batch, range(0, table.row_count, batch_size), cell_count)


def _read_batch_matrix(readers: list[Callable[[slice], Array]], row_slice: slice) -> Array:
    """Return a matrix with a column from each of `readers`; the kernel needs at least one."""
    slices = [read_column(row_slice) for read_column in readers]
    slices = slices or [np.zeros(row_slice.stop - row_slice.start)]
    is_float32 = all(values.dtype == np.float32 for values in slices)
    return np.array(slices, np.float32 if is_float32 else np.float64).T


def _divide_rows(batch: _RoutedBatch, rows: Array) -> Iterator[tuple[Array, FractionalRows]]:
    """Yield chunks of `rows` with their final fractional rows, which the next chunk overwrites."""
    chunk_size, node_count = _MAX_DIVIDED_ROWS_PER_CALL, len(batch.tree.subtree_ends)
    # The extra `node_count` ensures that the fractions of a single row always fit.
    capacity = _QUEUE_CAPACITY_PER_ROW * min(len(rows), chunk_size) + node_count
    queue = FractionalRows(
        np.empty(capacity, np.int64), np.empty(capacity, np.int64), np.empty(capacity)
    )
    active_indices = np.empty(ROW_BLOCK_SIZE, np.uint32)
    while row_count := min(chunk_size, len(rows)):
        chunk = rows[:row_count]
        queue.rows[:row_count], queue.nodes[:row_count] = chunk, batch.stop_nodes[chunk]
        queue.fractions[:row_count] = 1
        result_count = route_fractional_rows(
            batch.matrix, batch.tree, queue, row_count, active_indices
        )
        if result_count < 0:  # The queue overflowed.
            chunk_size = row_count // 2
        else:
            yield chunk, FractionalRows(*(array[:result_count] for array in queue))
            rows = rows[row_count:]
