"""Conversion between trees and nested lists or dicts, and construction of level trees."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from treecraft.errors import TreecraftError
from treecraft.tree.nodes import EMPTY, Leaf, Node, Tree, build_subtree, fold_subtrees

_ValueAndChildren: TypeAlias = tuple[Any, Sequence[Any]]


def level_subtree(root_level: int, leaf_level: int) -> Tree[str]:
    """Return the full binary tree whose values are its levels, from `root_level` to `leaf_level`.

    Siblings are the same object, so time and memory are linear in the number of levels.

    >>> level_subtree(4, 5)
    Node('4', (Leaf('5'), Leaf('5')))
    """
    level_count = leaf_level - root_level + 1
    if not hasattr(level_count, "__index__") or level_count < 0:
        raise TreecraftError(
            f"A tree cannot have {level_count} levels: the count must be a non-negative integer."
        )
    tree: Tree[str] = Leaf(str(leaf_level)) if level_count else EMPTY
    for level in reversed(range(root_level, leaf_level)):
        tree = Node(str(level), (tree, tree))
    return tree


def level_tree(n: int) -> Tree[str]:
    """Return the full binary tree of `n` levels, whose values are its levels numbered from 1.

    >>> level_tree(2)
    Node('1', (Leaf('2'), Leaf('2')))
    """
    return level_subtree(1, n)


def from_nested(lists: Sequence[Any]) -> Tree[Any]:
    """Build a tree from `[value, left, right]`, with any number of children; `[]` is `EMPTY`.

    >>> from_nested(["maple", [], ["sugar", [], []]])
    Node('maple', (EMPTY, Leaf('sugar')))
    """
    return _unfold_containers(_parse_list_node, lists)


def to_nested(tree: Tree[Any]) -> list[Any]:
    """Return `tree` as `[value, left, right]`. A shared subtree becomes a shared list.

    >>> to_nested(Node("maple", [EMPTY, Leaf("sugar")]))
    ['maple', [], ['sugar', [], []]]
    """

    # EMPTY folds to None rather than [], so that each occurrence becomes a separate list.
    def build_list(node: Tree[Any], children: tuple[list[Any] | None, ...]) -> list[Any]:
        if not children:
            return [node.value, [], []]
        return [node.value, *(child or [] for child in children)]

    return fold_subtrees(build_list, tree, None) or []


def from_dict(record: Mapping[str, Any] | None, *, key: str | None = "value") -> Tree[Any]:
    """Build a tree from `{key: value, "children": [...]}`; `None` is `EMPTY`.

    With `key=None`, each value is a dict of all fields except "children".

    >>> from_dict({"name": "maple", "children": [{"name": "sugar"}]}, key="name")
    Node('maple', (Leaf('sugar'),))
    """
    return _unfold_containers(lambda container: _parse_dict_node(container, key), record)


def to_dict(tree: Tree[Any], *, key: str | None = "value") -> dict[str, Any] | None:
    """Return `tree` in the format of `from_dict`. A shared subtree becomes a shared dict.

    >>> to_dict(Node("maple", [Leaf("sugar")]))
    {'value': 'maple', 'children': [{'value': 'sugar'}]}
    """

    def build_dict(node: Tree[Any], children: tuple[dict[str, Any] | None, ...]) -> dict[str, Any]:
        fields = node.value if key is None else {key: node.value}
        if not isinstance(fields, Mapping) or "children" in fields:
            raise TreecraftError(
                f"{reprlib.repr(fields)} is not a dict of fields other than 'children'. "
                "Pass key=... to name the field that stores each value."
            )
        return {**fields, "children": list(children)} if children else {**fields}

    return fold_subtrees(build_dict, tree, None)


def _parse_list_node(container: object) -> _ValueAndChildren | None:
    """Return the value and the children of `[value, *children]`, or None for `[]`."""
    if not isinstance(container, list | tuple):
        value_repr = reprlib.repr(container)
        raise TreecraftError(f"{value_repr} is not a tree. Write it as [{value_repr}, [], []].")
    return (container[0], container[1:]) if container else None


def _parse_dict_node(container: object, key: str | None) -> _ValueAndChildren | None:
    """Return the value and the children of `{key: value, "children": [...]}`, or None for None."""
    if container is None:
        return None
    if not isinstance(container, Mapping):
        raise TreecraftError(f"{reprlib.repr(container)} is not a dict. Write each node as a dict.")
    fields = dict(container)
    children = fields.pop("children", None) or ()
    if not isinstance(children, list | tuple):
        raise TreecraftError(f"The children of {reprlib.repr(fields)} must be in a list.")
    if key is not None and fields.keys() != {key}:
        raise TreecraftError(
            f"A node has the fields {reprlib.repr(list(fields))}; expected only {key!r} and "
            "'children'. Name the value's field with key=..., or keep all fields with key=None."
        )
    return (fields if key is None else fields[key]), children


def _unfold_containers(
    parse_node: Callable[[Any], _ValueAndChildren | None], root: object
) -> Tree[Any]:
    """Build a tree from the nested containers in `root`. `parse_node` returns None for `EMPTY`.

    Unlike `unfold`, this parses a shared container once, and raises TreecraftError on a cycle.
    """
    subtrees_by_id: dict[int, Tree[Any]] = {}
    ancestors_by_id: dict[int, _ValueAndChildren] = {}  # Parsed, but with unbuilt children.
    stack = [root]
    while stack:
        container_id = id(stack[-1])
        if container_id in subtrees_by_id:
            stack.pop()
        elif container_id in ancestors_by_id:
            value, children = ancestors_by_id.pop(container_id)
            subtrees = [subtrees_by_id[id(child)] for child in children]
            subtrees_by_id[container_id] = build_subtree(value, subtrees)
        elif value_and_children := parse_node(stack[-1]):
            ancestors_by_id[container_id] = value_and_children
            value, children = value_and_children
            if any(id(child) in ancestors_by_id for child in children):
                raise TreecraftError(f"There is a cycle: {value!r} is its own descendant.")
            stack += children
        else:
            subtrees_by_id[container_id] = EMPTY
    return subtrees_by_id[id(root)]
