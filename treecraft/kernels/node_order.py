"""Renumbering the nodes of a tree from level order to pre-order."""

from treecraft.kernels.arrays import Array
from treecraft.kernels.compilation import compile_kernel


@compile_kernel
def compute_preorder(child_counts: Array, order: Array, parents: Array, scratch: Array) -> None:
    """Fill `order` with each node's level-order index, and `parents` with its parent's index.

    `child_counts` is in level order, where each node's children follow those of the previous node.
    The outputs are in pre-order. `scratch` has two rows, each with an item per node.
    """
    subtree_sizes, preorder_indices = scratch[0], scratch[1]
    stop_child = len(child_counts)
    for node in range(len(child_counts) - 1, -1, -1):
        subtree_sizes[node] = 1
        for child in range(stop_child - child_counts[node], stop_child):
            subtree_sizes[node] += subtree_sizes[child]
        stop_child -= child_counts[node]

    preorder_indices[0], parents[0], first_child = 0, -1, 1
    for node in range(len(child_counts)):
        index = preorder_indices[node]
        order[index], child_index = node, index + 1
        for child in range(first_child, first_child + child_counts[node]):
            preorder_indices[child], parents[child_index] = child_index, index
            child_index += subtree_sizes[child]
        first_child += child_counts[node]
