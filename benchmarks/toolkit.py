"""The tree toolkit against TreeSwift and anytree, on a random binary tree of 100,000 tips."""

import random
from collections import deque
from collections.abc import Iterator
from itertools import count

import anytree
import treeswift

from benchmarks.timing import Job
from treecraft import Leaf, Node, Tree, from_pairs, map_values, preorder, render, to_pairs
from treecraft.phylo import Clade, from_newick, to_newick

TIP_COUNT = 100_000
BRANCH_LENGTH_DECIMALS = 6  # typical of Newick files


def generate_random_phylogeny(tip_count: int) -> Tree[Clade]:
    """Return a binary tree, built by joining two random subtrees until only one remains."""
    rng = random.Random(0)

    def create_clade(name: str) -> Clade:
        return Clade(name, round(rng.random(), BRANCH_LENGTH_DECIMALS))

    def pop_random_subtree() -> Tree[Clade]:
        index = rng.randrange(len(subtrees))
        subtrees[index], subtrees[-1] = subtrees[-1], subtrees[index]
        return subtrees.pop()

    subtrees: list[Tree[Clade]] = [Leaf(create_clade(f"t{index}")) for index in range(tip_count)]
    while len(subtrees) > 1:
        subtrees.append(Node(create_clade(""), (pop_random_subtree(), pop_random_subtree())))
    return subtrees[0]


def build_anytree(pairs: list[tuple[str | None, str]]) -> anytree.Node:
    """Return the root of the tree of (parent, child) `pairs`, which are in pre-order."""
    nodes_by_name: dict[str | None, anytree.Node] = {}
    for parent, child in pairs:
        nodes_by_name[child] = anytree.Node(child, parent=nodes_by_name.get(parent))
    _, root_name = pairs[0]
    return nodes_by_name[root_name]


def generate_jobs() -> Iterator[Job]:
    newick = to_newick(generate_random_phylogeny(TIP_COUNT))
    tree, treeswift_tree = from_newick(newick), treeswift.read_tree_newick(newick)
    yield Job(
        f"read Newick, {TIP_COUNT:,} tips",
        lambda: from_newick(newick),
        {"TreeSwift": lambda: treeswift.read_tree_newick(newick)},
        target_speedup=2,
    )
    yield Job(
        f"pre-order traversal, {TIP_COUNT:,} tips",
        lambda: deque(preorder(tree), maxlen=0),
        {"TreeSwift": lambda: deque(treeswift_tree.traverse_preorder(), maxlen=0)},
        target_speedup=2,
    )
    yield Job(
        f"write Newick, {TIP_COUNT:,} tips",
        lambda: to_newick(tree),
        {"TreeSwift": treeswift_tree.newick},
        target_speedup=1,
    )

    node_indices = count()
    pairs = to_pairs(map_values(lambda _: f"n{next(node_indices)}", tree))
    yield Job(
        f"build from pairs, {TIP_COUNT:,} tips",
        lambda: from_pairs(pairs),
        {"anytree": lambda: build_anytree(pairs)},
        target_speedup=2,
    )
    named_tree, anytree_root = from_pairs(pairs), build_anytree(pairs)
    yield Job(
        f"render, {TIP_COUNT:,} tips",
        lambda: render(named_tree),
        {"anytree": lambda: anytree.RenderTree(anytree_root).by_attr("name")},
        target_speedup=2,
    )
