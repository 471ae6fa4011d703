"""Hypothesis strategies, sample trees and helpers for the tree and phylogeny tests."""

from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st

from treecraft import EMPTY, Leaf, Node

LARGE_DEPTH = 100_000  # Far beyond Python's recursion limit.


def build_node(value, children):
    """Return a `Node`, or a `Leaf` if `children` has no non-empty tree."""
    return Node(value, children) if any(child is not EMPTY for child in children) else Leaf(value)


def generate_trees(values=None, *, allow_empty_and_shared=True):
    """Return a strategy for small trees, by default with `EMPTY` children and shared subtrees."""
    values = st.integers(0, 5) if values is None else values

    def generate_parents(subtrees):
        children = st.lists(subtrees, min_size=1, max_size=4)
        if allow_empty_and_shared:
            children = st.lists(subtrees | st.just(EMPTY), min_size=1, max_size=4)
            children |= subtrees.map(lambda subtree: [subtree, subtree])
        return st.builds(build_node, values, children)

    return st.recursive(st.builds(Leaf, values), generate_parents, max_leaves=12)


def check_property(*strategies, max_examples=50):
    """Return Hypothesis's `given` decorator, with deterministic examples and no deadline."""
    apply_settings = settings(
        max_examples=max_examples,
    )
    return lambda test: apply_settings(given(*strategies)(test))


@cache
def build_chain(depth=LARGE_DEPTH):
    """Return the tree of the values 0 to `depth`, each the only child of the previous one."""
    tree = Leaf(depth)
    for value in reversed(range(depth)):
        tree = Node(value, (tree,))
    return tree


def get_values(nodes):
    return [node.value for node in nodes]
