"""Growing, pruning and applying one binned tree."""

from treecraft.kernels.arrays import INDEX_MASK, Array
from treecraft.kernels.binned.arrays import (
    DEPTH,
    START,
    STOP,
    SUPPORT,
    BinnedParameters,
    BinnedTable,
    BinnedTree,
    BinnedWorkspace,
)
from treecraft.kernels.binned.split_search import TIE_FACTOR, add_statistics, find_node_split
from treecraft.kernels.compilation import compile_helper, compile_kernel, compile_subroutine


@compile_subroutine
def grow_binned_tree(
    table: BinnedTable,
    statistics: Array,
    rows: Array,
    columns: Array,
    root_columns: Array,
    parameters: BinnedParameters,
    workspace: BinnedWorkspace,
    tree: BinnedTree,
) -> int:
    """Split the leaf of greatest gain until a limit is reached, and return the node count.

    The root is split in one of `root_columns`, whatever its gain. `rows` are reordered.
    """
    spans, max_node_count = workspace.node_spans, 2 * parameters.max_leaves - 1
    spans[0, START], spans[0, STOP], spans[0, DEPTH] = 0, len(rows), 0
    first_new_node, node_count = 0, 1
    while True:
        for node in range(first_new_node, node_count):
            node_rows = rows[spans[node, START] : spans[node, STOP]]
            _initialize_leaf(statistics, node_rows, tree, node)
            if (
                node_count < max_node_count
                and spans[node, DEPTH] < parameters.max_depth
                and tree.statistics[node, SUPPORT] >= 2 * parameters.min_support
            ):
                find_node_split(
                    table,
                    statistics,
                    node_rows,
                    columns if node else root_columns,
                    parameters,
                    workspace,
                    tree,
                    node,
                )
        node = _select_leaf(tree, node_count, parameters.min_gain if node_count > 1 else 0.0)
        if node < 0 or node_count == max_node_count:
            break
        _split_leaf(table, rows, workspace, tree, node, node_count)
        first_new_node, node_count = node_count, node_count + 2
    for node in range(node_count):
        if tree.left_children[node] == node:
            tree.gains[node], tree.goes_right[node] = 0.0, 0
    return node_count


@compile_helper
def _initialize_leaf(statistics: Array, rows: Array, tree: BinnedTree, node: int) -> None:
    tree.left_children[node], tree.columns[node], tree.gains[node] = node, 0, -1.0
    tree.statistics[node] = 0.0
    for row in rows:
        add_statistics(tree.statistics, node, statistics, row)


@compile_helper
def _select_leaf(tree: BinnedTree, node_count: int, min_gain: float) -> int:
    """Return the first leaf of greatest gain, or -1 if none has `min_gain`."""
    best_node = -1
    for node in range(node_count):
        if tree.left_children[node] == node and tree.gains[node] >= min_gain:
            best_node, min_gain = node, tree.gains[node] * TIE_FACTOR
    return best_node


@compile_helper
def _split_leaf(
    table: BinnedTable,
    rows: Array,
    workspace: BinnedWorkspace,
    tree: BinnedTree,
    node: int,
    left_child: int,
) -> None:
    """Partition the rows of `node` stably, and set the spans of its children."""
    codes, goes_right = table.codes[tree.columns[node]], tree.goes_right[node]
    spans, right_rows = workspace.node_spans, workspace.right_rows
    middle, right_count = spans[node, START], 0
    for row in rows[middle : spans[node, STOP]]:
        rows[middle & INDEX_MASK] = right_rows[right_count & INDEX_MASK] = row
        middle += 1 - goes_right[codes[row]]
        right_count += goes_right[codes[row]]
    for index in range(right_count):
        rows[(middle + index) & INDEX_MASK] = right_rows[index]
    tree.left_children[node] = left_child
    spans[left_child, START], spans[left_child, STOP] = spans[node, START], middle
    spans[left_child + 1, START], spans[left_child + 1, STOP] = middle, spans[node, STOP]
    spans[left_child, DEPTH] = spans[left_child + 1, DEPTH] = spans[node, DEPTH] + 1


@compile_kernel
def grow_pruned_tree(
    table: BinnedTable,
    statistics: Array,
    rows: Array,
    columns: Array,
    root_columns: Array,
    parameters: BinnedParameters,
    leaf_penalty: float,
    workspace: BinnedWorkspace,
    tree: BinnedTree,
    leaf_counts: Array,
) -> float:
    """Grow a tree, and return the gain of its best subtree, less `leaf_penalty` for each split.

    Each node's item of `leaf_counts` becomes the size of the best subtree below it.
    """
    node_count = grow_binned_tree(
        table, statistics, rows, columns, root_columns, parameters, workspace, tree
    )
    gains = tree.gains
    for node in range(node_count - 1, -1, -1):
        left, leaf_counts[node] = tree.left_children[node], 1
        if left != node:
            gains[node] = max(0.0, gains[node] - leaf_penalty + gains[left] + gains[left + 1])
            if gains[node]:
                leaf_counts[node] = leaf_counts[left] + leaf_counts[left + 1]
    return float(gains[0])


@compile_helper
def find_leaves(codes: Array, tree: BinnedTree, depth: int, nodes: Array) -> None:
    """Set `nodes` to each row's leaf, in a tree of at most `depth` levels of splits."""
    nodes[:] = 0
    for _ in range(depth):  # The rows of a level are independent, so their loads overlap.
        for row in range(len(nodes)):
            node = nodes[row]
            code = codes[tree.columns[node], row]
            nodes[row] = tree.left_children[node] + tree.goes_right[node, code]
