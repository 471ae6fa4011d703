"""The differences between two trees."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, Literal

from attrs import frozen

from treecraft.tree.nodes import EMPTY, Tree, are_values_equal
from treecraft.tree.traversal import IndexPath


@frozen
class Change:
    """The `old` and `new` subtrees at `path`. Their root values differ, or one is `EMPTY`."""

    path: IndexPath
    old: Tree[Any]
    new: Tree[Any]

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        """Whether a subtree was added or removed, or a value was changed."""
        if self.old is EMPTY:
            return "added"
        return "removed" if self.new is EMPTY else "changed"


def diff(old: Tree[Any], new: Tree[Any]) -> Iterator[Change]:
    """Yield the changes from `old` to `new` in pre-order, comparing the nodes at equal paths.

    A subtree that is the same object in both trees is not traversed.

    >>> from treecraft import Leaf, Node
    >>> changes = diff(Node(1, [Leaf(2)]), Node(1, [Leaf(3), Leaf(4)]))
    >>> [(change.kind, change.path) for change in changes]
    [('changed', (0,)), ('added', (1,))]
    """
    change_count = 0
    equal_id_pairs = set()  # A shared pair of equal subtrees is compared only once.
    # The roots are treated as child 0 of a dummy parent, so path[0] is not reported.
    path = [0]
    # Each entry is the ids of two subtrees, change_count on entering them, and their child pairs.
    stack = [((0, 0), change_count, _zip_children((old,), (new,)))]
    while stack:
        parent_id_pair, initial_change_count, child_pairs = stack[-1]
        for child_index, (old_child, new_child) in child_pairs:
            if old_child is new_child or (id(old_child), id(new_child)) in equal_id_pairs:
                continue
            path[len(stack) - 1 :] = [child_index]
            is_added_or_removed = old_child is EMPTY or new_child is EMPTY
            if not is_added_or_removed:
                grandchild_pairs = _zip_children(old_child.children, new_child.children)
                stack.append(((id(old_child), id(new_child)), change_count, grandchild_pairs))
            if is_added_or_removed or not are_values_equal(old_child.value, new_child.value):
                change_count += 1
                yield Change(tuple(path[1:]), old_child, new_child)
            break
        else:
            stack.pop()
            if change_count == initial_change_count:
                equal_id_pairs.add(parent_id_pair)


def _zip_children(
    old_children: Sequence[Tree[Any]], new_children: Sequence[Tree[Any]]
) -> Iterator[tuple[int, tuple[Tree[Any], Tree[Any]]]]:
    """Yield `(index, (old_child, new_child))`, padding the shorter sequence with `EMPTY`."""
    return enumerate(zip_longest(old_children, new_children, fillvalue=EMPTY))
