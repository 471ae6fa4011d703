"""Selects the nodes that a diagram displays: down to a depth, or up to a number of nodes.

Nothing here recurses or visits every occurrence of a shared subtree that is not displayed.
"""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import chain, count, islice
from typing import Any, NamedTuple, TypeAlias

from treecraft.errors import TreecraftError
from treecraft.export.diagrams.tree_accessors import MAX_LEAF_COUNT, TreeAccessor
from treecraft.tree.edits import validate_depth

MAX_NODE_COUNT = 1_000_000
PREVIEW_NODE_LIMITS = (127, 95, 63, 47, 31, 23, 15, 11, 7, 3)
MAX_PREVIEW_CHILD_COUNT = 16

_MIN_COUNT_IN_SCIENTIFIC_NOTATION = 10**9

# For one node, the selection of each displayed child; the displayed children are the first ones.
# None selects the entire subtree.
_Selection: TypeAlias = "list[_Selection] | None"


class DiagramNode(NamedTuple):
    """A displayed node. A diagram has a list of these in pre-order.

    `source` is the subtree of a `Tree`, or the index into a model's `NodeTable`. `parent` is an
    index into the diagram's list, and -1 for the root. `side` is from -1 (left) to 1 (right) for a
    child whose siblings are all `EMPTY`, and otherwise 0. `hidden_leaf_count` is the number of
    leaves in the subtrees of the children that are not displayed.
    """

    source: Any
    parent: int
    depth: int
    side: float
    hidden_leaf_count: int


def truncate_to_depth(accessor: TreeAccessor, max_depth: int | None) -> list[DiagramNode]:
    """Return the nodes down to `max_depth`, or all of them if it is None."""
    if max_depth is not None:
        validate_depth(max_depth, "max_depth")
    if _exceeds_node_limit(accessor, MAX_NODE_COUNT, max_depth):
        raise TreecraftError(
            f"A diagram can have at most {MAX_NODE_COUNT:,} nodes, but tree has more with "
            f"max_depth={max_depth}. Pass a smaller max_depth, or draw a subtree."
        )
    return _collect_nodes(accessor, selection=None, max_depth=max_depth)


def generate_truncated_trees(accessor: TreeAccessor) -> Iterator[list[DiagramNode]]:
    """Yield the nodes of the tree truncated to each of `PREVIEW_NODE_LIMITS`, largest first."""
    for node_limit in PREVIEW_NODE_LIMITS:
        yield _collect_nodes(accessor, _select_by_weight(accessor, node_limit), max_depth=None)


def format_hidden_leaf_count(leaf_count: int) -> str:
    """Return the line that a truncated node displays for its `leaf_count` hidden leaves.

    >>> [format_hidden_leaf_count(leaf_count) for leaf_count in (1, 2048, 2**60)]
    ['+ 1 leaf', '+ 2,048 leaves', '+ 1.2e+18 leaves']
    """
    if leaf_count >= MAX_LEAF_COUNT:
        return "+ countless leaves"
    if leaf_count >= _MIN_COUNT_IN_SCIENTIFIC_NOTATION:
        return f"+ {leaf_count:.1e} leaves"
    return f"+ {leaf_count:,} {'leaf' if leaf_count == 1 else 'leaves'}"


def _exceeds_node_limit(accessor: TreeAccessor, node_limit: int, max_depth: int | None) -> bool:
    """Return whether there are more than `node_limit` nodes down to `max_depth`.

    Counting stops at the limit, because shared subtrees can make the total exponential.
    """
    level = accessor.get_roots()
    node_count, depth = len(level), 0
    while level and depth != max_depth and node_count <= node_limit:
        children = chain.from_iterable(map(accessor.get_children, level))
        level = list(islice(children, node_limit - node_count + 1))
        node_count += len(level)
        depth += 1
    return node_count > node_limit


def _select_by_weight(accessor: TreeAccessor, node_limit: int) -> _Selection:
    """Select at most `node_limit` nodes, by expanding nodes in descending order of weight.

    Nodes of equal weight are expanded breadth-first.
    """
    if not _exceeds_node_limit(accessor, node_limit, max_depth=None):
        return None
    [root] = accessor.get_roots()
    root_selection: list[_Selection] = []
    remaining_count = node_limit - 1
    max_child_count = min(MAX_PREVIEW_CHILD_COUNT, remaining_count)
    insertion_order = count()
    heap = [(0.0, next(insertion_order), root, root_selection)]
    while heap:
        _, _, node, selection = heappop(heap)
        children = accessor.get_children(node)[:max_child_count]
        if len(children) > remaining_count:
            continue
        remaining_count -= len(children)
        for child in children:
            child_selection: list[_Selection] = []
            selection.append(child_selection)
            priority = -accessor.get_weight(child)
            heappush(heap, (priority, next(insertion_order), child, child_selection))
    return root_selection


def _collect_nodes(
    accessor: TreeAccessor, selection: _Selection, max_depth: int | None
) -> list[DiagramNode]:
    """Return the nodes in `selection` down to `max_depth`, in pre-order."""
    nodes: list[DiagramNode] = []
    stack = [(root, selection, -1, 0, 0.0) for root in accessor.get_roots()]
    while stack:
        source, selection, parent, depth, side = stack.pop()
        children = accessor.get_children(source)
        if depth == max_depth:
            selection = []
        elif selection is None:
            selection = [None] * len(children)
        hidden_leaf_count = sum(map(accessor.get_leaf_count, children[len(selection) :]))
        node_index = len(nodes)
        nodes.append(DiagramNode(source, parent, depth, side, hidden_leaf_count))
        child_side = accessor.get_only_child_side(source) if len(children) == 1 else 0.0
        for branch in reversed(range(len(selection))):
            stack.append((children[branch], selection[branch], node_index, depth + 1, child_side))
    return nodes
