"""Lazy traversals. They skip `EMPTY`, and yield a shared subtree once per occurrence."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeAlias, TypeVar

from treecraft.tree.nodes import EMPTY, Node, Tree

T = TypeVar("T")
IndexPath: TypeAlias = tuple[int, ...]  # The child indices from the root to a subtree.


def preorder(tree: Tree[T]) -> Iterator[Tree[T]]:
    """Yield each subtree of `tree` before its children.

    >>> from treecraft import level_tree
    >>> [node.value for node in preorder(level_tree(3))]
    ['1', '2', '3', '3', '2', '3', '3']
    """
    stack = [tree]
    while stack:
        node = stack.pop()
        while type(node) is Node:
            yield node
            # For speed, the first child is never pushed, and a binary node needs no slice.
            if len(children := node.children) == 2:
                node, right_child = children
                stack.append(right_child)
            else:
                node = children[0]
                stack += children[:0:-1]
        if node is not EMPTY:
            yield node


def postorder(tree: Tree[T]) -> Iterator[Tree[T]]:
    """Yield each subtree of `tree` after its children.

    >>> from treecraft import level_tree
    >>> [node.value for node in postorder(level_tree(3))]
    ['3', '3', '2', '3', '3', '2', '1']
    """
    # Each entry is an ancestor and its unvisited siblings.
    stack: list[tuple[Tree[T], Iterator[Tree[T]]]] = []
    unvisited: Iterator[Tree[T]] = iter((tree,))
    while True:
        for child in unvisited:
            if isinstance(child, Node):
                stack.append((child, unvisited))
                unvisited = iter(child.children)
                break
            if child is not EMPTY:
                yield child
        else:
            if not stack:
                return
            parent, unvisited = stack.pop()
            yield parent


def levels(tree: Tree[T]) -> Iterator[tuple[Tree[T], ...]]:
    """Yield a tuple of the subtrees at each depth of `tree`, starting with the root.

    >>> from treecraft import level_tree
    >>> [len(level) for level in levels(level_tree(3))]
    [1, 2, 4]
    """
    level = [] if tree is EMPTY else [tree]
    while level:
        yield tuple(level)
        level = [child for parent in level for child in parent.children if child is not EMPTY]


def levelorder(tree: Tree[T]) -> Iterator[Tree[T]]:
    """Yield each subtree of `tree` in breadth-first order.

    >>> from treecraft import level_tree
    >>> [node.value for node in levelorder(level_tree(3))]
    ['1', '2', '2', '3', '3', '3', '3']
    """
    return chain.from_iterable(levels(tree))


def leaves(tree: Tree[T]) -> Iterator[Tree[T]]:
    """Yield each `Leaf` of `tree`, from left to right.

    >>> from treecraft import level_tree
    >>> list(leaves(level_tree(2)))
    [Leaf('2'), Leaf('2')]
    """
    return (node for node in preorder(tree) if not node.children)


def paths(tree: Tree[T]) -> Iterator[tuple[IndexPath, Tree[T]]]:
    """Yield `(path, subtree)` in pre-order, where `path` is the child indices from the root.

    >>> from treecraft import level_tree
    >>> [(path, node.value) for path, node in paths(level_tree(2))]
    [((), '1'), ((0,), '2'), ((1,), '2')]
    """
    return ((tuple(path), node) for path, node in traverse_with_path(tree))


def find(test: Callable[[T], object], tree: Tree[T]) -> IndexPath | None:
    """Return the path of the first node in pre-order for which `test(value)` is true, or None.

    >>> from treecraft import level_tree
    >>> find(lambda level: level == "3", level_tree(4))
    (0, 0)
    """
    for path, node in traverse_with_path(tree, skip_visited=True):
        if test(node.value):
            return tuple(path)
    return None


def traverse_with_path(
    tree: Tree[T], *, skip_visited: bool = False
) -> Iterator[tuple[list[int], Tree[T]]]:
    """Yield `(path, subtree)` in pre-order, where `path` is one list that is updated in place.

    Not copying the path keeps the time linear in the node count at any depth. With `skip_visited`,
    a shared subtree is traversed only at its first occurrence.
    """
    path: list[int] = []
    stack, visited_ids = [(0, 0, tree)], set()
    while stack:
        depth, child_index, node = stack.pop()
        if node is EMPTY or id(node) in visited_ids:
            continue
        if skip_visited:
            visited_ids.add(id(node))
        if depth:
            path[depth - 1 :] = [child_index]
        yield path, node
        stack += [(depth + 1, index, child) for index, child in enumerate(node.children)][::-1]
