"""Conversion between trees and flat sequences: parent-child pairs, paths and pre-order lists."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import itemgetter
from pathlib import PurePath
from typing import Any, TypeVar

from treecraft.errors import TreecraftError, format_suggestion
from treecraft.runtime.gc_pause import pause_gc
from treecraft.tree.folds import unfold
from treecraft.tree.nodes import EMPTY, UNSET, Leaf, Node, Tree, are_values_equal, filter_non_empty
from treecraft.tree.traversal import preorder, traverse_with_path

T = TypeVar("T")

MAX_LISTED_CYCLE_VALUES = 12
# The str() of None, NaN and pandas.NA, which identifies them without importing pandas.
MISSING_VALUE_STRINGS = ("None", "nan", "<NA>")


def from_pairs(pairs: Iterable[tuple[T | None, T]]) -> Tree[T]:
    """Build a tree from `(parent, child)` pairs in any order. The root may have the parent None.

    >>> from_pairs([("maple", "sugar"), ("trees", "maple"), ("trees", "elm")])
    Node('trees', (Node('maple', (Leaf('sugar'),)), Leaf('elm')))
    """
    with pause_gc():
        return _build_from_level_order(*_compute_level_order(_build_parent_map(list(pairs))))


def to_pairs(tree: Tree[T]) -> list[tuple[T | None, T]]:
    """Return `(None, root)` and the `(parent, child)` pairs of `tree`, whose values are distinct.

    >>> to_pairs(Node("maple", [Leaf("sugar")]))
    [(None, 'maple'), ('maple', 'sugar')]
    """
    used_values: set[T | None] = {None}
    for node in preorder(tree):
        try:
            is_ambiguous = node.value in used_values
            used_values.add(node.value)
        except TypeError:
            raise TreecraftError(
                f"Pairs need hashable values, but tree has {reprlib.repr(node.value)}. Use to_dict."
            ) from None
        if is_ambiguous:
            raise TreecraftError(
                f"Pairs would be ambiguous: {node.value!r} is None or occurs twice. Use to_dict."
            )
    edges = [
        (parent.value, child.value)
        for parent in preorder(tree)
        for child in filter_non_empty(parent.children)
    ]
    return [] if tree is EMPTY else [(None, tree.value), *edges]


def from_paths(paths: Iterable[Any], *, sep: str = "/", root: Any = UNSET) -> Tree[Any]:
    """Build a tree from `paths`: sequences of values, `pathlib` paths, or strings split at `sep`.

    If `root` is passed, it becomes the parent of the first component of every path.

    >>> from_paths(["trees/maple/sugar", ("trees", "elm")])
    Node('trees', (Node('maple', (Leaf('sugar'),)), Leaf('elm')))
    """
    if isinstance(paths, str):
        raise TreecraftError(
            f"paths must be a list of paths, not the string {reprlib.repr(paths)}."
        )
    if not (isinstance(sep, str) and sep):
        raise TreecraftError(f"sep must be a non-empty string, such as '/', not {sep!r}.")
    trie = _build_trie(paths, sep)
    if root is not UNSET:
        return _unfold_trie(root, trie)
    if len(trie) > 1:
        raise _build_multiple_roots_error(list(trie), "Pass root=... to add a common root.")
    return _unfold_trie(*trie.popitem()) if trie else EMPTY


def to_paths(tree: Tree[T]) -> Iterator[tuple[T, ...]]:
    """Yield, for each leaf of `tree`, the values from the root to that leaf.

    >>> list(to_paths(Node("trees", [Leaf("elm"), Leaf("pine")])))
    [('trees', 'elm'), ('trees', 'pine')]
    """
    values: list[T] = []
    for path, node in traverse_with_path(tree):
        values[len(path) :] = [node.value]
        if not node.children:
            yield tuple(values)


def from_preorder(values: Sequence[T], child_counts: Sequence[int]) -> Tree[T]:
    """Build the tree whose nodes, in pre-order, have `values` and `child_counts`.

    >>> from_preorder(["maple", "sugar", "red"], [2, 0, 0])
    Node('maple', (Leaf('sugar'), Leaf('red')))
    """
    stack: list[Tree[T]] = []
    # In reverse pre-order, a node's children are on top of the stack, with the first child last.
    for value, child_count in zip(reversed(values), reversed(child_counts), strict=True):
        if child_count:
            stack[-child_count:] = [Node(value, tuple(stack[: -child_count - 1 : -1]))]
        else:
            stack.append(Leaf(value))
    return stack[0]


def _build_trie(paths: Iterable[Any], separator: str) -> dict[Any, Any]:
    """Return nested dicts in which each path is a chain of keys."""
    trie: dict[Any, Any] = {}
    for path in paths:
        children = trie
        try:
            for component in _split_path(path, separator):
                children = children.setdefault(component, {})
        except TypeError:
            raise TreecraftError(
                f"{reprlib.repr(path)} is not a path. Pass a string or a sequence of hashable "
                "values."
            ) from None
    return trie


def _unfold_trie(root_value: Any, trie: dict[Any, Any]) -> Tree[Any]:
    return unfold(lambda entry: (entry[0], entry[1].items()), (root_value, trie))


def _split_path(path: Any, separator: str) -> Any:
    """Return the components of `path`. A leading `separator` is a component, as in `pathlib`."""
    if isinstance(path, str):
        components = [component for component in path.split(separator) if component]
        return [separator, *components] if path.startswith(separator) else components
    return path.parts if isinstance(path, PurePath) else path


def _build_parent_map(pairs: list[Any]) -> dict[Any, Any]:
    """Return a dict from each child to its parent, validating `pairs` in bulk where possible."""
    if set(map(type, pairs)) <= {tuple, list}:
        with suppress(TypeError, ValueError):
            hash(tuple(map(itemgetter(0), filter(None, pairs))))  # Parents must be hashable too.
            parent_by_child = {child: parent for parent, child in pairs}
            if len(parent_by_child) == len(pairs) and None not in parent_by_child:
                return parent_by_child
    return _build_parent_map_pair_by_pair(pairs)


def _build_parent_map_pair_by_pair(pairs: list[Any]) -> dict[Any, Any]:
    """Return the same dict as `_build_parent_map`, but accept duplicates and report errors."""
    parent_by_child: dict[Any, Any] = {}
    for pair in pairs:
        try:
            # A two-character string would unpack, so an empty iterator is used to raise ValueError.
            parent, child = iter(()) if isinstance(pair, str) else pair
            hash(parent)
            first_parent = parent_by_child.setdefault(child, parent)
        except (TypeError, ValueError):
            raise TreecraftError(
                f"{reprlib.repr(pair)} is not a (parent, child) pair of hashable values."
            ) from None
        if first_parent is not parent and not are_values_equal(first_parent, parent):
            raise TreecraftError(
                f"{child!r} has two parents, {first_parent!r} and {parent!r}. Remove one pair."
            )
    if None in parent_by_child:
        raise TreecraftError("None cannot be a child. Each pair is (parent, child), in that order.")
    return parent_by_child


def _compute_level_order(parent_by_child: dict[Any, Any]) -> tuple[list[Any], list[int]]:
    """Return the values in level order and their child counts; raise if there is a cycle."""
    children_by_parent = defaultdict(list)
    for child, parent in parent_by_child.items():
        children_by_parent[parent].append(child)
    values, child_counts = _find_root_values(parent_by_child, children_by_parent), []
    for value in values:  # The list is also the queue of the breadth-first search.
        children = children_by_parent.pop(value, ())
        values += children
        child_counts.append(len(children))
    is_root_implicit = bool(values) and values[0] not in parent_by_child
    if len(values) - is_root_implicit < len(parent_by_child):
        # Every child has one parent, so one that the root does not reach descends from a cycle.
        reachable_values = set(values)
        unreachable = next(child for child in parent_by_child if child not in reachable_values)
        raise _build_cycle_error(unreachable, parent_by_child)
    return values, child_counts


def _build_from_level_order(nodes: list[Any], child_counts: list[int]) -> Tree[Any]:
    """Replace each value in `nodes`, which is in level order, by its subtree; return the root."""
    # In level order, the children of a node end where the children of the next node start.
    stop = len(nodes)
    for index in reversed(range(stop)):
        start = stop - child_counts[index]
        if start < stop:
            nodes[index] = Node(nodes[index], tuple(nodes[start:stop]))
        else:
            nodes[index] = Leaf(nodes[index])
        stop = start
    return nodes[0] if nodes else EMPTY


def _find_root_values(
    parent_by_child: dict[Any, Any], children_by_parent: dict[Any, list[Any]]
) -> list[Any]:
    """Return `[root_value]`, or `[]` if every value has a parent.

    An explicit root is the child of a missing value. An implicit root occurs only as a parent.
    """
    parentless = [parent for parent in children_by_parent if parent not in parent_by_child]
    missing_values = filter(_is_missing_value, parentless)
    explicit_roots = [child for parent in missing_values for child in children_by_parent[parent]]
    implicit_roots = [parent for parent in parentless if not _is_missing_value(parent)]
    if explicit_roots and implicit_roots:
        parent = implicit_roots[0]
        names = [child for child in parent_by_child if isinstance(child, str)]
        correction = format_suggestion(parent, names) if names else "Add such a pair."
        raise TreecraftError(
            f"The parent {parent!r} of {children_by_parent[parent][0]!r} is missing: "
            f"no pair has it as a child. {correction}"
        )
    roots = explicit_roots or implicit_roots
    if len(roots) > 1:
        raise _build_multiple_roots_error(roots, "Add a pair that gives one of them a parent.")
    return roots


def _is_missing_value(value: object) -> bool:
    """Return whether `value` is an empty cell: "" in CSV, or None, NaN or NA in a data frame."""
    return not value if isinstance(value, str) else str(value) in MISSING_VALUE_STRINGS


def _build_multiple_roots_error(roots: list[Any], correction: str) -> TreecraftError:
    return TreecraftError(
        f"There is more than one root: {roots[0]!r} and {roots[1]!r}. {correction}"
    )


def _build_cycle_error(value: Any, parent_by_child: dict[Any, Any]) -> TreecraftError:
    """Return the error that lists the cycle among the ancestors of `value`."""
    visit_indices: dict[Any, int] = {}
    while value not in visit_indices:
        visit_indices[value] = len(visit_indices)
        value = parent_by_child[value]
    cycle = [value, *reversed(list(visit_indices)[visit_indices[value] :])]
    cycle_text = " -> ".join(map(repr, cycle[:MAX_LISTED_CYCLE_VALUES]))
    if len(cycle) > MAX_LISTED_CYCLE_VALUES:
        cycle_text += " -> ..."
    return TreecraftError(f"There is a cycle: {cycle_text}. Remove one of its pairs.")
