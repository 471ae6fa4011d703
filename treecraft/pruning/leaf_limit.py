"""The subtree of minimum loss within a limit on the leaf count: a knapsack problem on a tree.

The tree is divided into *heavy paths*, each of which follows the child with the most leaves. A
subtree ends a path at one node, and divides its other leaves among the *side children* above that
node. A path costs time in proportion to its length unless its side children have splits, so a
caterpillar takes linear time. Any tree takes at most leaves times limit vectorized operations.

A *loss curve* has at index i the minimum loss with i + 1 leaves, or infinity if no subtree has that
many. In the curve of several nodes, index i stands for i leaves more than one for each node.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from treecraft.model.node_table import NodeTable
from treecraft.pruning.collapse import collapse_nodes
from treecraft.pruning.losses import LOSS_TOLERANCE, compute_summed_node_losses
from treecraft.table.columns import Array

_NO_NODES_CURVE = np.zeros(1)


def select_min_loss_subtree(table: NodeTable, max_leaf_count: int) -> NodeTable:
    """Return the smallest subtree of minimum loss that has at most `max_leaf_count` leaves."""
    table = _collapse_oversized_splits(table, max_leaf_count)
    return collapse_nodes(table, _LeafAllocator(table, max_leaf_count).select_leaves())


def _collapse_oversized_splits(table: NodeTable, max_leaf_count: int) -> NodeTable:
    """Collapse each split that, with only its ancestors, has more than `max_leaf_count` leaves."""
    leaf_counts: list[int] = []
    for parent, child_count in zip(table.parents, table.child_counts, strict=True):
        leaf_counts.append((leaf_counts[parent] if leaf_counts else 1) + child_count - 1)
    return collapse_nodes(table, [leaf_count > max_leaf_count for leaf_count in leaf_counts])


def _compute_comparable_losses(table: NodeTable) -> list[float]:
    """Return the summed node losses. Costs often tie, so they are made independent of the unit."""
    losses = compute_summed_node_losses(table)
    if not table.costs:
        return losses
    return [float(f"{loss / table.cost_matrix.min_positive_cost:.14g}") for loss in losses]


class _PathStep(NamedTuple):
    """A node of a heavy path, and what its split adds beside the path."""

    node: int
    added_leaf_count: int
    side_leaf_loss: float  # The total loss of the side children that are leaves.
    side_splits: list[int]  # The other side children, each of which starts a path.


class _LeafAllocator:
    """Computes the loss curve of each heavy path bottom-up, and then divides leaves top-down."""

    def __init__(self, table: NodeTable, max_leaf_count: int) -> None:
        self._table, self._max_leaf_count = table, max_leaf_count
        self._losses = _compute_comparable_losses(table)
        # These three are indexed by the first node of a path.
        self._paths: dict[int, list[_PathStep]] = {}
        self._curves: dict[int, Array] = {}
        self._end_steps: dict[int, Array] = {}  # Where the path ends, for each index of its curve.
        path_starts = [0]
        for start in path_starts:
            self._paths[start] = list(self._generate_path(start))
            path_starts += [side for step in self._paths[start] for side in step.side_splits]
        for start in reversed(path_starts):
            self._curves[start], self._end_steps[start] = self._compute_path_curve(start)

    def select_leaves(self) -> list[bool]:
        """Return, for each node, whether the best subtree ends a path at it."""
        is_leaf, curve = [False] * self._table.node_count, self._curves[0]
        is_optimal = curve <= curve.min() + LOSS_TOLERANCE * abs(curve[0])
        # Each entry is the first nodes of some paths, and an index into their combined curve.
        stack = [([0], int(is_optimal.argmax()))]
        while stack:
            starts, index = stack.pop()
            if len(starts) > 1:
                stack += self._divide_between_halves(starts, index)
            elif starts:
                *steps, end = self._paths[starts[0]][: self._end_steps[starts[0]][index] + 1]
                is_leaf[end.node] = True
                side_splits = [side for step in steps for side in step.side_splits]
                stack.append((side_splits, index - sum(step.added_leaf_count for step in steps)))
        return is_leaf

    def _generate_path(self, node: int) -> Iterator[_PathStep]:
        table = self._table
        while table.child_counts[node]:
            *sides, heavy_child = sorted(table.children[node], key=table.leaf_counts.__getitem__)
            leaf_loss = sum([self._losses[side] for side in sides if not table.child_counts[side]])
            side_splits = [side for side in sides if table.child_counts[side]]
            yield _PathStep(node, len(sides), leaf_loss, side_splits)
            node = heavy_child
        yield _PathStep(node, 0, 0.0, [])

    def _compute_path_curve(self, start: int) -> tuple[Array, Array]:
        """Return the loss curve of `start`, and the step that ends the path for each index."""
        length = min(self._table.leaf_counts[start], self._max_leaf_count)
        curve, end_steps = np.full(length, np.inf), np.zeros(length, np.int32)
        offset, side_leaf_loss, side_curve = 0, 0.0, _NO_NODES_CURVE
        for step_index, step in enumerate(self._paths[start]):
            losses = side_curve[: length - offset] + (side_leaf_loss + self._losses[step.node])
            window = slice(offset, offset + len(losses))
            end_steps[window][losses < curve[window]] = step_index
            np.minimum(curve[window], losses, out=curve[window])
            offset += step.added_leaf_count
            side_leaf_loss += step.side_leaf_loss
            for side in step.side_splits:
                side_curve = _combine_curves(side_curve, self._curves[side], length - offset)
        return curve, end_steps

    def _divide_between_halves(self, starts: list[int], index: int) -> list[tuple[list[int], int]]:
        """Return each half of `starts` with its part of `index`.

        Recomputing two curves takes less memory than storing one for every step of a path.
        """
        halves = starts[: len(starts) // 2], starts[len(starts) // 2 :]
        combine = partial(_combine_curves, max_length=index + 1)
        left, right = (reduce(combine, map(self._curves.__getitem__, half)) for half in halves)
        left_indices = np.arange(max(0, index + 1 - len(right)), min(index + 1, len(left)))
        left_index = int(left_indices[(left[left_indices] + right[index - left_indices]).argmin()])
        return [(halves[0], left_index), (halves[1], index - left_index)]


def _combine_curves(first: Array, second: Array, max_length: int) -> Array:
    """Return the min-plus convolution of two loss curves, up to `max_length` items."""
    shorter, longer = sorted((first, second), key=len)
    combined = np.full(min(len(first) + len(second) - 1, max_length), np.inf)
    for index, loss in enumerate(shorter[:max_length].tolist()):
        window = combined[index : index + len(longer)]
        np.minimum(window, longer[: len(window)] + loss, out=window)
    return combined
