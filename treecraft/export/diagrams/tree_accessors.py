"""One interface to the structure of a `Tree` and of a model's `NodeTable`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol

from treecraft.errors import TreecraftError
from treecraft.model.node_table import NodeTable
from treecraft.model.record import Model
from treecraft.tree import EMPTY, Tree
from treecraft.tree.nodes import filter_non_empty, fold_subtrees, is_tree

# With shared subtrees, a leaf count can be too large to format as a float.
MAX_LEAF_COUNT = 10**100


class TreeAccessor(Protocol):
    """Reads a tree by node reference: a subtree of a `Tree`, or an index into a `NodeTable`."""

    def get_roots(self) -> Sequence[Any]:
        """Return the root as a sequence, which is empty for an empty tree."""

    def get_children(self, node: Any, /) -> Sequence[Any]:
        """Return the children of `node`, without `EMPTY`."""

    def get_leaf_count(self, node: Any, /) -> int:
        """Return the number of leaves in the subtree of `node`, at most `MAX_LEAF_COUNT`."""

    def get_weight(self, node: Any, /) -> float:
        """Return the weight of the training rows at `node`, or 0 if the tree is not a model."""

    def get_only_child_side(self, node: Any, /) -> float:
        """Return the position, from -1 to 1, of the only child of `node` among `EMPTY` siblings."""


class _SubtreeAccessor:
    """The `TreeAccessor` of a `Tree`."""

    def __init__(self, tree: Tree[Any]) -> None:
        self._tree = tree

    def get_roots(self) -> Sequence[Tree[Any]]:
        return filter_non_empty((self._tree,))

    def get_children(self, node: Tree[Any]) -> Sequence[Tree[Any]]:
        return filter_non_empty(node.children)

    def get_leaf_count(self, node: Tree[Any]) -> int:
        return self._leaf_counts_by_id[id(node)] if node.children else 1

    def get_weight(self, node: Tree[Any]) -> float:
        return 0.0

    def get_only_child_side(self, node: Tree[Any]) -> float:
        last_index = len(node.children) - 1
        if last_index == 0:
            return 0.0
        child_index = next(index for index, child in enumerate(node.children) if child is not EMPTY)
        return 2 * child_index / last_index - 1

    @cached_property
    def _leaf_counts_by_id(self) -> dict[int, int]:
        """The leaf count of each internal node. Keyed by id, a shared subtree is visited once."""
        leaf_counts: dict[int, int] = {}

        def count_leaves(node: Tree[Any], child_leaf_counts: tuple[int, ...]) -> int:
            if not child_leaf_counts:
                return 1
            return leaf_counts.setdefault(id(node), min(sum(child_leaf_counts), MAX_LEAF_COUNT))

        fold_subtrees(count_leaves, self._tree, 0)
        return leaf_counts


class _NodeTableAccessor:
    """The `TreeAccessor` of a model, whose tree never contains `EMPTY`."""

    def __init__(self, table: NodeTable) -> None:
        self._table = table

    def get_roots(self) -> Sequence[int]:
        return (0,)

    def get_children(self, node: int) -> Sequence[int]:
        return self._table.children[node]

    def get_leaf_count(self, node: int) -> int:
        return self._table.leaf_counts[node]

    def get_weight(self, node: int) -> float:
        return self._table.weights[node]

    def get_only_child_side(self, node: int) -> float:
        return 0.0


def create_accessor(tree: Tree[Any] | Model) -> TreeAccessor:
    """Return the accessor for `tree`, or raise TreecraftError if it is not a tree or model."""
    if isinstance(tree, Model):
        return _NodeTableAccessor(tree.node_table)
    if is_tree(tree):
        return _SubtreeAccessor(tree)
    raise TreecraftError(
        f"tree must be a Leaf, a Node or a Model, not a {type(tree).__name__}. "
        "Build a tree with from_nested, from_dict, from_pairs or phylo.from_newick."
    )
