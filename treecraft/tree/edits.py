"""Edits. Each returns a new tree that shares every unchanged subtree with the original."""

from collections.abc import Callable, Iterable, Sequence
from operator import is_
from typing import Any, TypeVar, cast

from treecraft.errors import TreecraftError
from treecraft.tree.nodes import (
    EMPTY,
    Leaf,
    Tree,
    build_subtree,
    filter_non_empty,
    fold_subtrees,
    is_tree,
)
from treecraft.tree.traversal import IndexPath

T = TypeVar("T")


def subtree(path: Iterable[int], tree: Tree[T]) -> Tree[T]:
    """Return the subtree of `tree` at `path`, a sequence of child indices.

    >>> from treecraft import level_tree
    >>> subtree((0, 1), level_tree(3))
    Leaf('3')
    """
    return get_nodes_on_path(path, tree)[-1]


def replace(path: Iterable[int], new: Tree[T], tree: Tree[T]) -> Tree[T]:
    """Return `tree` with the subtree at `path` replaced by `new`.

    >>> from treecraft import level_tree
    >>> replace((1,), Leaf("x"), level_tree(2))
    Node('1', (Leaf('2'), Leaf('x')))
    """
    return update(path, lambda _: new, tree)


def update(path: Iterable[int], f: Callable[[Tree[T]], Tree[T]], tree: Tree[T]) -> Tree[T]:
    """Return `tree` with the subtree at `path` replaced by `f(subtree)`.

    >>> from treecraft import level_tree
    >>> update((0,), lambda node: Leaf(node.value * 3), level_tree(2))
    Node('1', (Leaf('222'), Leaf('2')))
    """
    path = _validate_path(path)
    *ancestors, old_subtree = get_nodes_on_path(path, tree)
    new_subtree = f(old_subtree)
    if not is_tree(new_subtree):
        raise TreecraftError(
            f"The replacement {new_subtree!r} is not a tree: wrap it in Leaf(...)."
        )
    for parent, child_index in zip(reversed(ancestors), reversed(path), strict=True):
        children = list(parent.children)
        children[child_index] = new_subtree
        new_subtree = replace_children(children, parent)
    return new_subtree


def filter_tree(test: Callable[[T], object], tree: Tree[T]) -> Tree[T]:
    """Return `tree` without the nodes for which `test(value)` is false, and their descendants.

    >>> from treecraft import Node
    >>> filter_tree(lambda number: number % 2, Node(1, [Node(2, [Leaf(3)]), Leaf(5)]))
    Node(1, (Leaf(5),))
    """

    # None denotes a removed subtree. Unlike EMPTY, it does not keep its child index.
    def filter_node(node: Tree[T], children: tuple[Tree[T] | None, ...]) -> Tree[T] | None:
        kept_children = [child for child in children if child is not None]
        return replace_children(kept_children, node) if test(node.value) else None

    return fold_subtrees(filter_node, tree, cast("Tree[T] | None", EMPTY)) or EMPTY


def cut(depth: int, tree: Tree[T]) -> Tree[T]:
    """Return `tree` truncated so that the nodes at `depth` are leaves. The root has depth 0.

    >>> from treecraft import level_tree
    >>> cut(1, level_tree(60))
    Node('1', (Leaf('2'), Leaf('2')))
    """
    validate_depth(depth, "depth")
    # Each level is keyed by id, so that it contains a shared subtree only once.
    levels = [{id(tree): tree}]
    while len(levels) <= depth and levels[-1]:
        parents = levels[-1].values()
        levels.append({id(child): child for parent in parents for child in parent.children})
    truncated_by_id = {
        node_id: Leaf(node.value) if node.children else node
        for node_id, node in levels.pop().items()
    }
    for level in reversed(levels):
        truncated_by_id = {
            node_id: replace_children([truncated_by_id[id(child)] for child in node.children], node)
            for node_id, node in level.items()
        }
    return truncated_by_id[id(tree)]


def sort_children(key: Callable[[T], Any], tree: Tree[T], *, reverse: bool = False) -> Tree[T]:
    """Return `tree` with each node's children sorted by `key(value)`. `EMPTY` keeps its index.

    >>> from treecraft import Node
    >>> sort_children(str.lower, Node("pine", [Leaf("White"), Leaf("red")]))
    Node('pine', (Leaf('red'), Leaf('White')))
    """

    def sort_node(node: Tree[T], children: tuple[Tree[T], ...]) -> Tree[T]:
        sorted_children = sorted(
            filter_non_empty(children), key=lambda child: key(child.value), reverse=reverse
        )
        return replace_non_empty_children(sorted_children, node)

    return fold_subtrees(sort_node, tree, EMPTY)


def get_nodes_on_path(path: Iterable[int], tree: Tree[T]) -> list[Tree[T]]:
    """Return the subtrees from the root of `tree` to the end of `path`, inclusive."""
    nodes = [tree]
    for depth, child_index in enumerate(_validate_path(path)):
        children = nodes[-1].children
        try:
            nodes.append(children[child_index])
        except (IndexError, TypeError):
            valid_indices = f"children 0 to {len(children) - 1}" if children else "no children"
            raise TreecraftError(
                f"path[{depth}] is {child_index!r}, but the subtree at depth {depth} has "
                f"{valid_indices}."
            ) from None
    return nodes


def replace_children(children: Sequence[Tree[T]], node: Tree[T]) -> Tree[T]:
    """Return `node` with new `children`, or `node` itself if they are its current objects."""
    is_unchanged = len(children) == len(node.children) and all(map(is_, children, node.children))
    return node if is_unchanged else build_subtree(node.value, children)


def replace_non_empty_children(children: Iterable[Tree[T]], node: Tree[T]) -> Tree[T]:
    """Return `node` with its non-empty children replaced, in order, by `children`."""
    replacements = iter(children)
    return replace_children(
        [EMPTY if child is EMPTY else next(replacements) for child in node.children], node
    )


def validate_depth(depth: int, parameter_name: str) -> None:
    """Raise TreecraftError, naming `parameter_name`, unless `depth` is a non-negative integer."""
    if not hasattr(depth, "__index__") or depth < 0:
        raise TreecraftError(
            f"{parameter_name} must be a non-negative integer, not {depth!r}. The root has depth 0."
        )


def _validate_path(path: Iterable[int]) -> IndexPath:
    """Return `path` as a tuple, or raise TreecraftError if it is not iterable."""
    if not isinstance(path, Iterable):
        raise TreecraftError(f"path must be a tuple of child indices, such as (0,), not {path!r}.")
    return tuple(path)
