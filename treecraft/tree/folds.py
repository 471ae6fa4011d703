"""`unfold` builds a tree and `fold` reduces one. The other functions are special cases of them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from treecraft.errors import TreecraftError
from treecraft.tree.limits import validate_expanded_size
from treecraft.tree.nodes import EMPTY, UNSET, Leaf, Tree, build_subtree, fold_subtrees

T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S")


def unfold(expand: Callable[[S], tuple[T, Iterable[S]]], seed: S) -> Tree[T]:
    """Build a tree from `seed`: `expand(seed)` returns a node's value and a seed for each child.

    Seeds are expanded in pre-order. The seed `EMPTY` is not expanded, and becomes `EMPTY`.

    >>> unfold(lambda n: (n, [n - 1, n - 2] if n > 1 else []), 3)
    Node(3, (Node(2, (Leaf(1), Leaf(0))), Leaf(1)))
    """
    # Each entry is an ancestor's value, the seeds of its later siblings, and its earlier siblings.
    stack: list[tuple[T, Iterator[S], list[Tree[T]]]] = []
    pending_seeds: Iterator[S] = iter((seed,))
    siblings: list[Tree[T]] = []
    while True:
        for seed in pending_seeds:
            if seed is EMPTY:
                siblings.append(EMPTY)
                continue
            value, child_seeds = expand(seed)
            if child_seeds := tuple(child_seeds):
                stack.append((value, pending_seeds, siblings))
                pending_seeds, siblings = iter(child_seeds), []
                break
            siblings.append(Leaf(value))
        else:
            if not stack:
                return siblings[0]
            children = siblings
            value, pending_seeds, siblings = stack.pop()
            siblings.append(build_subtree(value, children))


def fold(
    leaf: Callable[[T], R],
    node: Callable[[T, tuple[R, ...]], R],
    tree: Tree[T],
    *,
    empty: R = UNSET,
) -> R:
    """Reduce `tree` bottom-up, by calling `leaf(value)` and `node(value, child_results)`.

    A shared subtree may be folded only once. `EMPTY` has the result `empty`; by default it is
    omitted from `child_results`.

    >>> from treecraft import Node
    >>> expression = Node(" + ", [Leaf(1), Node(" * ", [Leaf(2), Leaf(3)])])
    >>> fold(str, lambda operator, operands: f"({operator.join(operands)})", expression)
    '(1 + (2 * 3))'
    """
    if tree is EMPTY and empty is UNSET:
        raise TreecraftError("tree is EMPTY. Pass empty=... to set the result of folding it.")

    def fold_node(subtree: Tree[T], child_results: tuple[R, ...]) -> R:
        return node(subtree.value, child_results) if child_results else leaf(subtree.value)

    return fold_subtrees(fold_node, tree, empty)


def map_values(f: Callable[[T], R], tree: Tree[T]) -> Tree[R]:
    """Return `tree` with each value replaced by `f(value)`.

    >>> from treecraft import Node
    >>> map_values(len, Node("maple", [Leaf("sugar"), EMPTY]))
    Node(5, (Leaf(5), EMPTY))
    """
    return fold_subtrees(lambda node, children: build_subtree(f(node.value), children), tree, EMPTY)


def scan_down(f: Callable[[R, T], R], start: R, tree: Tree[T]) -> Tree[R]:
    """Return `tree` with each value replaced by `f(parent_result, value)`.

    The root's `parent_result` is `start`.

    >>> from treecraft import Node
    >>> scan_down(lambda prefix, name: f"{prefix}/{name}", "", Node("usr", [Leaf("bin")]))
    Node('/usr', (Leaf('/usr/bin'),))
    """

    def expand_seed(seed: Any) -> tuple[R, list[Any]]:
        parent_result, node = seed
        result = f(parent_result, node.value)
        return result, [EMPTY if child is EMPTY else (result, child) for child in node.children]

    validate_expanded_size(tree)
    return EMPTY if tree is EMPTY else unfold(expand_seed, (start, tree))


def size(tree: Tree[Any]) -> int:
    """Return the number of nodes in `tree`, including leaves.

    >>> from treecraft import Node
    >>> size(Node(1, [Leaf(2), EMPTY]))
    2
    """
    return fold_subtrees(lambda _, child_sizes: 1 + sum(child_sizes), tree, 0)


def height(tree: Tree[Any]) -> int:
    """Return the number of edges from the root to the deepest leaf, or -1 if `tree` is `EMPTY`.

    >>> from treecraft import Node
    >>> height(Leaf(1)), height(Node(1, [Leaf(2)]))
    (0, 1)
    """
    return fold_subtrees(lambda _, heights: 1 + max(heights) if heights else 0, tree, -1)
