"""Limits for operations whose output can be far larger than the tree is in memory.

Shared subtrees can make the node count exponential in the number of objects, and indentation makes
a text quadratic in the depth.
"""

from itertools import chain, islice
from operator import attrgetter
from typing import Any

from treecraft.errors import TreecraftError
from treecraft.tree.nodes import Tree, find_shared_node_ids, is_tree

MAX_EXPANDED_NODES = 10_000_000
MAX_DRAWN_NODES = 1_000_000  # For operations that compute a layout, which is larger than a node.
MAX_PADDING_CHARACTERS = 250_000_000
# A fast operation validates only after this many nodes, so that smaller trees are traversed once.
UNVALIDATED_NODE_COUNT = 250_000

_get_children = attrgetter("children")


def validate_expanded_size(
    tree: Tree[Any], node_limit: int = MAX_EXPANDED_NODES, max_depth: int | None = None
) -> None:
    """Raise TreecraftError if `tree` shares subtrees, and has more than `node_limit` nodes.

    Call it before visiting every occurrence of every subtree down to `max_depth`. Reporting a
    `tree` that is not a tree is left to the caller.

    >>> from treecraft import level_tree
    >>> validate_expanded_size(level_tree(3), node_limit=7)
    """
    if is_tree(tree):
        count_nodes_by_depth(tree, node_limit, max_depth)


def count_nodes_by_depth(tree: Tree[Any], node_limit: int, max_depth: int | None) -> list[int]:
    """Return the node count, `EMPTY` included, at each depth from 0 to `max_depth`.

    Raise TreecraftError if `tree` shares subtrees, as soon as the total exceeds `node_limit`.
    """
    level, counts = [tree], [1]
    remaining_count: int | None = node_limit  # One more than allowed; None if there is no limit.
    while len(counts) - 1 != max_depth:
        children = chain.from_iterable(map(_get_children, level))
        level = list(islice(children, remaining_count))
        if not level:
            break
        if len(level) == remaining_count:
            _reject_shared_subtrees(tree, node_limit)
            level, remaining_count = [*level, *children], None
        elif remaining_count:
            remaining_count -= len(level)
        counts.append(len(level))
    return counts


def validate_padding(character_count: int) -> None:
    """Raise TreecraftError if `character_count` is too much padding to return in one string."""
    if character_count > MAX_PADDING_CHARACTERS:
        raise TreecraftError(
            f"The text of tree would have {character_count:,} characters of indentation and "
            f"branches, but the limit is {MAX_PADDING_CHARACTERS:,}. Pass a smaller max_depth or "
            "style='plain', or iterate over render_lines."
        )


def _reject_shared_subtrees(tree: Tree[Any], node_limit: int) -> None:
    if find_shared_node_ids(tree):
        raise TreecraftError(
            f"tree has more than {node_limit:,} nodes when its shared subtrees are expanded, which "
            "is the limit. Pass cut(depth, tree) or a subtree."
        )
