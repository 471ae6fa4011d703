"""Routing rows through a finished tree."""

from typing import NamedTuple

import numpy as np

from treecraft.kernels.arrays import INDEX_MASK, Array
from treecraft.kernels.compilation import compile_helper, compile_matrix_kernel
from treecraft.kernels.entries import find_lower_bound

# The columns of `NodeArrays.records`: the next node for each comparison result, then the column.
NEXT_IF_LOW, NEXT_IF_HIGH, NEXT_IF_MISSING, COLUMN_INDEX = range(4)
# The columns of `NodeArrays.takes_all_branches`.
IF_UNSEEN, IF_MISSING = range(2)
ROW_BLOCK_SIZE = 256  # Rows advance in blocks, so that their memory accesses overlap.


class NodeArrays(NamedTuple):
    """A tree's nodes in pre-order. A row *stops* at a node whose next node for it is itself."""

    records: Array
    thresholds: Array  # NaN at a categorical split
    category_offsets: Array  # where each node's items begin in the next two arrays
    category_codes: Array  # sorted within each node; any other code goes to NEXT_IF_LOW
    category_children: Array
    takes_all_branches: Array  # whether a row that stops at a node is divided among its children
    subtree_ends: Array
    branch_fractions: Array


class FractionalRows(NamedTuple):
    """Rows, or fractions of rows, and the node that each has reached."""

    rows: Array
    nodes: Array
    fractions: Array


@compile_helper
def _find_next_node(row_values: Array, node: int, tree: NodeArrays) -> int:
    value, threshold = row_values[tree.records[node, COLUMN_INDEX]], tree.thresholds[node]
    if threshold != threshold and value == value:
        start, stop = tree.category_offsets[node], tree.category_offsets[node + 1]
        code = int(value)
        # Codes are distinct and sorted, so this is the position unless the node lacks a lower code.
        position = (start + code) & INDEX_MASK
        if not (start <= position < stop and tree.category_codes[position] == code):
            position = find_lower_bound(tree.category_codes, start, stop, code) & INDEX_MASK
        if position < stop and tree.category_codes[position] == code:
            return int(tree.category_children[position] & INDEX_MASK)
    comparison = (value > threshold) + NEXT_IF_MISSING * (value != value)
    return int(tree.records[node, comparison & 3] & INDEX_MASK)


@compile_helper
def _takes_all_branches(row_values: Array, node: int, tree: NodeArrays) -> bool:
    is_missing = np.isnan(row_values[tree.records[node, COLUMN_INDEX]])
    return bool(tree.takes_all_branches[node, int(is_missing)])


@compile_helper
def _advance_block(
    matrix: Array, rows: Array, nodes: Array, tree: NodeArrays, active_indices: Array
) -> None:
    """Advance `nodes` until every row has stopped. Empty `rows` means the rows 0, 1, 2..."""
    active_count = len(nodes)
    for index in range(active_count):
        active_indices[index] = index
    while active_count:
        previous_count, active_count = active_count, 0
        for position in range(previous_count):
            index = active_indices[active_count & INDEX_MASK] = active_indices[position]
            node = nodes[index] & INDEX_MASK
            row_values = matrix[rows[index] & INDEX_MASK if len(rows) else index]
            nodes[index] = next_node = _find_next_node(row_values, node, tree)
            active_count += (tree.subtree_ends[next_node] > next_node + 1) & (next_node != node)


@compile_matrix_kernel
def route_rows(matrix: Array, tree: NodeArrays, stop_nodes: Array, active_indices: Array) -> int:
    """Fill `stop_nodes` for the rows of `matrix`; return how many rows take all branches there."""
    divided_count = 0
    for start in range(0, len(stop_nodes), ROW_BLOCK_SIZE):
        block, nodes = matrix[start:], stop_nodes[start : start + ROW_BLOCK_SIZE]
        for row in range(len(nodes)):
            nodes[row] = 0
        _advance_block(block, nodes[:0], nodes, tree, active_indices)
        for row in range(len(nodes)):
            if tree.takes_all_branches[nodes[row] & INDEX_MASK, IF_MISSING]:
                divided_count += _takes_all_branches(block[row], nodes[row], tree)
    return divided_count


@compile_matrix_kernel
def route_fractional_rows(
    matrix: Array, tree: NodeArrays, queue: FractionalRows, size: int, active_indices: Array
) -> int:
    """Divide the first `size` rows of `queue`, which have stopped, and route them to the end.

    The results overwrite the front of `queue`. Return their count, or -1 if `queue` is too small.
    """
    result_count, head, stopped_end = 0, 0, size
    while head < size:
        if head == stopped_end:
            stopped_end = min(head + ROW_BLOCK_SIZE, size)
            rows, nodes = queue.rows[head:stopped_end], queue.nodes[head:stopped_end]
            _advance_block(matrix, rows, nodes, tree, active_indices)
        row, node = queue.rows[head & INDEX_MASK], queue.nodes[head & INDEX_MASK]
        fraction = queue.fractions[head & INDEX_MASK]
        head, child, subtree_end = head + 1, node + 1, tree.subtree_ends[node & INDEX_MASK]
        if child == subtree_end or not _takes_all_branches(matrix[row], node & INDEX_MASK, tree):
            _store_fractional_row(row, node, fraction, queue, result_count)
            result_count, child = result_count + 1, subtree_end
        while child < subtree_end:
            if size == len(queue.rows):
                return -1
            child_fraction = fraction * tree.branch_fractions[child & INDEX_MASK]
            _store_fractional_row(row, child, child_fraction, queue, size)
            size, child = size + 1, tree.subtree_ends[child & INDEX_MASK]
    return result_count


@compile_helper
def _store_fractional_row(
    row: int, node: int, fraction: float, queue: FractionalRows, index: int
) -> None:
    queue.rows[index & INDEX_MASK], queue.nodes[index & INDEX_MASK] = row, node
    queue.fractions[index & INDEX_MASK] = fraction
