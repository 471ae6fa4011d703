"""`Leaf`, `Node` and `EMPTY`: immutable trees that compare, hash and pickle at any depth.

The default implementations of those operations recurse, and visit a shared subtree once per
parent. The ones here use an explicit stack, and visit a shared subtree once.
"""

# mypy reports, with no line number, the covariant parameter of a method it generates for attrs.
# mypy: disable-error-code="misc"

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, Generic, TypeAlias, TypeVar, cast, final

from attrs import frozen

from treecraft.errors import TreecraftError
from treecraft.runtime.display import render_svg

T = TypeVar("T")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

MAX_REPR_SUBTREES = 200
UNSET: Any = object()  # The default of parameters for which None is a valid argument.


class _TreeBase:
    """The special methods of `Leaf` and `Node`."""

    __slots__ = ()

    def __eq__(self: Any, other: object) -> bool:
        return _are_trees_equal(self, other) if isinstance(other, _TreeBase) else NotImplemented

    def __hash__(self: Any) -> int:
        return fold_subtrees(lambda node, child_hashes: hash((node.value, child_hashes)), self)

    def __repr__(self: Any) -> str:
        return "".join(_generate_repr_parts(self))

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return _unflatten, _flatten_tree(self)

    def _repr_svg_(self) -> str:
        return render_svg(self)


@final
@frozen(init=False, eq=False, repr=False, getstate_setstate=False, weakref_slot=False)
class Leaf(_TreeBase, Generic[T_co]):
    """A tree with a value and no children.

    >>> Leaf("elm").value, Leaf("elm").children
    ('elm', ())
    """

    value: T_co
    children: ClassVar[tuple[Tree[Any], ...]] = ()

    def __init__(self, value: T_co) -> None:
        _set_leaf_value(self, value)


@final
@frozen(init=False, eq=False, repr=False, getstate_setstate=False, weakref_slot=False)
class Node(_TreeBase, Generic[T_co]):
    """A tree with a value and at least one child that is not `EMPTY`.

    >>> Node("maple", [Leaf("japanese"), Leaf("sugar")])
    Node('maple', (Leaf('japanese'), Leaf('sugar')))
    """

    value: T_co
    children: tuple[Tree[T_co], ...]

    def __init__(self, value: T_co, children: Iterable[Tree[T_co]]) -> None:
        # For speed, the common case is checked inline: a tuple whose first tree is not EMPTY.
        if type(children) is tuple and children and children[0] is not EMPTY:
            for child in children:
                if type(child) not in _TREE_TYPES:
                    _validate_children(value, children)
        else:
            children = _validate_children(value, children)
        _set_node_value(self, value)
        _set_node_children(self, children)


class _EmptyTree:
    """The type of `EMPTY`, which occupies a child index but has no value."""

    __slots__ = ()
    children = ()

    def __repr__(self) -> str:
        return "EMPTY"

    def __reduce__(self) -> str:
        return "EMPTY"


Tree: TypeAlias = Leaf[T] | Node[T]
# Stored pickles refer to `treecraft.tree.nodes.EMPTY`, so it cannot be moved or renamed.
EMPTY = cast("Tree[Any]", _EmptyTree())

_TREE_TYPES = frozenset({Leaf, Node, _EmptyTree})
# A slot descriptor's setter is the fastest way to bypass the `__setattr__` of a frozen class.
_set_leaf_value = vars(Leaf)["value"].__set__
_set_node_value = vars(Node)["value"].__set__
_set_node_children = vars(Node)["children"].__set__


def is_tree(candidate: object) -> bool:
    """Return whether `candidate` is a `Leaf`, a `Node` or `EMPTY`."""
    return isinstance(candidate, _TreeBase) or candidate is EMPTY


def build_subtree(value: T, children: Sequence[Tree[T]]) -> Tree[T]:
    """Return `Node(value, children)`, or `Leaf(value)` if `children` has no non-empty tree.

    >>> build_subtree(1, [EMPTY, Leaf(2)]), build_subtree(1, [EMPTY, EMPTY])
    (Node(1, (EMPTY, Leaf(2))), Leaf(1))
    """
    for child in children:
        if child is not EMPTY:
            return Node(value, tuple(children))
    return Leaf(value)


def filter_non_empty(trees: tuple[Tree[T], ...]) -> tuple[Tree[T], ...]:
    """Return `trees` without `EMPTY`. The tuple is copied only if it contains `EMPTY`."""
    for tree in trees:
        if tree is EMPTY:
            return tuple(sibling for sibling in trees if sibling is not EMPTY)
    return trees


def are_values_equal(first: object, second: object) -> bool:
    """Compare by identity and then by `==`, as tuples do, so that a tree with NaN equals itself."""
    return first is second or bool(first == second)


def fold_subtrees(
    combine: Callable[[Tree[T], tuple[R, ...]], R], tree: Tree[T], empty_result: R = UNSET
) -> R:
    """Call `combine(subtree, child_results)` in post-order, and return the root's result.

    `EMPTY` has the result `empty_result`; by default it is omitted from `child_results`. A shared
    `Node` is combined once. Only shared nodes have their results cached, because caching every
    result could take memory quadratic in the depth.
    """
    shared_ids = find_shared_node_ids(tree)
    cached_results: dict[int, R] = {}
    # Each entry is an ancestor, its unvisited siblings, and the results of its visited siblings.
    stack: list[tuple[Tree[T], Iterator[Tree[T]], list[R]]] = []
    unvisited: Iterator[Tree[T]] = iter((tree,))
    results: list[R] = []
    while True:
        for child in unvisited:
            if child is EMPTY:
                if empty_result is not UNSET:
                    results.append(empty_result)
            elif not child.children:
                results.append(combine(child, ()))
            elif cached_results and id(child) in cached_results:
                results.append(cached_results[id(child)])
            else:
                stack.append((child, unvisited, results))
                unvisited, results = iter(child.children), []
                break
        else:
            if not stack:
                return results[0]
            child_results = tuple(results)
            parent, unvisited, results = stack.pop()
            results.append(combine(parent, child_results))
            if shared_ids and id(parent) in shared_ids:
                cached_results[id(parent)] = results[-1]


def find_shared_node_ids(tree: Tree[Any]) -> set[int]:
    """Return the `id` of each `Node` that `tree` references more than once."""
    visited_ids, shared_ids, queue = set(), set(), [tree]
    for node in queue:
        for child in node.children:
            if child.children:
                if (child_id := id(child)) in visited_ids:
                    shared_ids.add(child_id)
                else:
                    visited_ids.add(child_id)
                    queue.append(child)
    return shared_ids


def _validate_children(value: object, children: Iterable[Tree[T]]) -> tuple[Tree[T], ...]:
    """Return `children` as a tuple, or raise TreecraftError if a `Node` cannot have them."""
    if not isinstance(children, Iterable):
        raise TreecraftError(
            f"The children of {value!r} must be a list or a tuple, not a {type(children).__name__}."
        )
    subtrees = tuple(children)
    for child in subtrees:
        if not is_tree(child):
            raise TreecraftError(
                f"The child {child!r} of {value!r} is not a tree: wrap it in Leaf(...)."
            )
    if not filter_non_empty(subtrees):
        raise TreecraftError(f"A Node needs at least one child. Use Leaf({value!r}) instead.")
    return subtrees


def _are_trees_equal(first_tree: Any, second_tree: Any) -> bool:
    """Return whether two trees have the same shape and equal values."""
    stack, compared_id_pairs = [(first_tree, second_tree)], set()
    while stack:
        first, second = stack.pop()
        if first is second:
            continue
        if first is EMPTY or second is EMPTY or len(first.children) != len(second.children):
            return False
        if not are_values_equal(first.value, second.value):
            return False
        if first.children and (id_pair := (id(first), id(second))) not in compared_id_pairs:
            compared_id_pairs.add(id_pair)
            stack += zip(first.children, second.children, strict=True)
    return True


def _generate_repr_parts(tree: Tree[Any]) -> Iterator[str]:
    """Yield the parts of `repr(tree)`, with "..." for the subtrees after MAX_REPR_SUBTREES."""
    # Each entry is the unvisited children of a node, and the text that closes the node.
    stack: list[tuple[Iterator[tuple[int, Tree[Any]]], str]] = [(enumerate([tree]), "")]
    subtree_count = 0
    while stack:
        unvisited, closing_text = stack[-1]
        child_index, child = next(unvisited, (0, None))
        if child_index:
            yield ", "
        if child is None or subtree_count == MAX_REPR_SUBTREES:
            stack.pop()
            yield closing_text if child is None else "..." + closing_text
            continue
        subtree_count += 1
        if child.children:
            yield f"Node({child.value!r}, ("
            stack.append((enumerate(child.children), ",))" if len(child.children) == 1 else "))"))
        else:
            yield "EMPTY" if child is EMPTY else f"Leaf({child.value!r})"


def _flatten_tree(tree: Tree[T]) -> tuple[list[T], list[tuple[int, ...]]]:
    """Return the values in post-order, and the indices of each node's children.

    Indices start at 1, because index 0 denotes `EMPTY`.
    """
    values, child_indices = [], []

    def append_node(node: Tree[T], indices: tuple[int, ...]) -> int:
        values.append(node.value)
        child_indices.append(indices)
        return len(values)

    fold_subtrees(append_node, tree, 0)
    return values, child_indices


# Stored pickles call `treecraft.tree.nodes._unflatten` with these two positional arguments, so
# its name, its module and their format cannot change.
def _unflatten(values: list[T], child_indices: list[tuple[int, ...]]) -> Tree[T]:
    """Return the tree for which `_flatten_tree` returned `values` and `child_indices`."""
    subtrees = [EMPTY]
    for value, indices in zip(values, child_indices, strict=True):
        subtrees.append(build_subtree(value, [subtrees[index] for index in indices]))
    return subtrees[-1]
