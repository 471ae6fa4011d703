from itertools import combinations, takewhile

import pytest

from tests.phylo.sample_phylogenies import build_deep_newick, generate_phylogenies
from tests.tree.sample_trees import LARGE_DEPTH, check_property
from treecraft import TreecraftError, paths, preorder, subtree
from treecraft.phylo import (
    common_ancestor,
    distance,
    from_newick,
    keep_tips,
    ladderize,
    tip_names,
    to_newick,
)

# "pine" has no length, and "oak" is ambiguous.
IRREGULAR_TREE = from_newick("(elm:1,pine,oak:1,oak:2)root;")


def get_paths_by_name(tree):
    return {node.value.name: path for path, node in paths(tree)}


def find_common_prefix(node_paths):
    equal_indices = takewhile(
        lambda indices: len(set(indices)) == 1, zip(*node_paths, strict=False)
    )
    return tuple(indices[0] for indices in equal_indices)


def compute_root_distance(path, tree):
    return sum(subtree(path[: depth + 1], tree).value.length for depth in range(len(path)))


def compute_pairwise_distances(names, tree):
    return [distance(*pair, tree) for pair in combinations(names, 2)]


@check_property(generate_phylogenies())
def test_common_ancestor_is_at_common_prefix_of_paths(tree):
    paths_by_name = get_paths_by_name(tree)
    node_pairs = [[second, first] for first, second in combinations(list(paths_by_name)[::2], 2)]
    tips = tip_names(tree)[1:] or tip_names(tree)
    for names in [*node_pairs, tips]:
        ancestor_path = find_common_prefix([paths_by_name[name] for name in names])
        assert common_ancestor(names, tree) is subtree(ancestor_path, tree)


def test_common_ancestor_raises_when_names_is_empty():
    with pytest.raises(TreecraftError, match="at least one"):
        common_ancestor([], IRREGULAR_TREE)


@check_property(generate_phylogenies())
def test_distance_sums_lengths_below_common_ancestor(tree):
    paths_by_name = get_paths_by_name(tree)
    for names in combinations(list(paths_by_name)[::2], 2):
        node_paths = [paths_by_name[name] for name in names]
        root_distance_sum = sum(compute_root_distance(path, tree) for path in node_paths)
        ancestor_distance = compute_root_distance(find_common_prefix(node_paths), tree)
        assert distance(*names, tree) == root_distance_sum - 2 * ancestor_distance


def test_distance_selects_tip_when_support_value_has_same_name():
    assert distance("100", "7", from_newick("((100:1,b:1)100:2,7:4);")) == 7


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pin", "No node is named 'pin'. Did you mean 'pine'"),
        ("pine", "above 'pine' has no length"),
        ("oak", "2 nodes are named 'oak'"),
    ],
)
def test_distance_raises_when_distance_is_undefined(name, message):
    with pytest.raises(TreecraftError, match=message):
        distance("elm", name, IRREGULAR_TREE)


@check_property(generate_phylogenies())
def test_keep_tips_preserves_distances(tree):
    names = tip_names(tree)[::2]
    pruned = keep_tips(names, tree)
    assert tip_names(pruned) == names
    assert compute_pairwise_distances(names, pruned) == compute_pairwise_distances(names, tree)


@check_property(generate_phylogenies())
def test_keep_tips_returns_same_object_when_all_tips_are_kept(tree):
    assert keep_tips(tip_names(tree), tree) is tree


@pytest.mark.parametrize(
    ("text", "names", "expected"),
    [
        ("((p:1,q:2):4,r:8,s:16);", ["p", "r", "s"], "(p:5,r:8,s:16);"),
        ("[&R]((p:1,q:2):4,r:8);", ["p", "q"], "[&R](p:1,q:2):4;"),
        ("((p,q),r);", ["p", "r"], "(p,r);"),
        ("((p:1,q:2),r:8);", ["p", "r"], "(p,r:8);"),
    ],
)
def test_keep_tips_replaces_parent_when_one_child_remains(text, names, expected):
    assert to_newick(keep_tips(names, from_newick(text))) == expected


def test_keep_tips_raises_when_name_is_internal_node():
    with pytest.raises(TreecraftError, match="No tip is named 'root'"):
        keep_tips(["root"], IRREGULAR_TREE)


@check_property(generate_phylogenies())
def test_ladderize_sorts_siblings_by_tip_count(tree):
    ladderized = ladderize(tree, reverse=True)
    assert ladderize(ladderized, reverse=True) is ladderized
    for node in preorder(ladderized):
        tip_counts = [len(tip_names(child)) for child in node.children]
        assert tip_counts == sorted(tip_counts, reverse=True)


@check_property(generate_phylogenies())
def test_ladderize_preserves_distances(tree):
    names, ladderized = tip_names(tree)[:4], ladderize(tree, reverse=True)
    assert compute_pairwise_distances(names, ladderized) == compute_pairwise_distances(names, tree)


def test_queries_do_not_recurse_when_tree_is_deep():
    tree, last_tip = from_newick(build_deep_newick()), f"t{LARGE_DEPTH - 1}"
    assert distance("t0", last_tip, tree) == LARGE_DEPTH
    assert to_newick(keep_tips(["t0", last_tip], tree)) == f"(t0:{LARGE_DEPTH - 1},{last_tip}:1):1;"
    assert tip_names(ladderize(tree))[0] == last_tip
