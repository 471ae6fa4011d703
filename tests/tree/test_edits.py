from operator import neg

import pytest

import treecraft as tc
from tests.tree.sample_trees import (
    LARGE_DEPTH,
    build_chain,
    build_node,
    check_property,
    generate_trees,
    get_values,
)
from treecraft import EMPTY, Leaf, Node, TreecraftError


def cut_recursively(depth, tree):
    if tree is EMPTY:
        return tree
    children = [cut_recursively(depth - 1, child) for child in tree.children] if depth else []
    return build_node(tree.value, children)


def filter_recursively(predicate, tree):
    children = [
        child if child is EMPTY else filter_recursively(predicate, child)
        for child in tree.children
        if child is EMPTY or predicate(child.value)
    ]
    return build_node(tree.value, children)


@check_property(generate_trees())
def test_replace_changes_only_subtree_at_path(tree):
    for path, old_subtree in tc.paths(tree):
        edited = tc.replace(path, Leaf("new"), tree)
        assert tc.subtree(path, edited) == Leaf("new")
        assert tc.replace(path, old_subtree, edited) == tree
        for node_path, node in tc.paths(edited):
            is_on_edited_path = node_path == path[: len(node_path)]
            assert is_on_edited_path or node is tc.subtree(node_path, tree)


def test_replace_returns_leaf_when_last_child_becomes_empty():
    assert tc.replace((0,), EMPTY, Node(1, [Leaf(2), EMPTY])) == Leaf(1)


def test_replace_raises_when_replacement_is_not_tree():
    with pytest.raises(TreecraftError, match="wrap it in Leaf"):
        tc.replace((0,), "x", tc.level_tree(2))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ((2,), r"path\[0\] is 2, .* children 0 to 1"),
        ((0, 0), r"path\[1\] is 0, .* no children"),
        (("a",), r"path\[0\] is 'a'"),
        (0, r"such as \(0,\)"),
    ],
)
def test_subtree_raises_when_path_is_invalid(path, message):
    with pytest.raises(TreecraftError, match=message):
        tc.subtree(path, tc.level_tree(2))


@check_property(generate_trees())
def test_cut_matches_recursive_definition(tree):
    assert all(tc.cut(depth, tree) == cut_recursively(depth, tree) for depth in range(4))


@pytest.mark.parametrize("depth", [-1, 1.5])
def test_cut_raises_when_depth_is_invalid(depth):
    with pytest.raises(TreecraftError, match=f"depth must be a non-negative integer, not {depth}"):
        tc.cut(depth, tc.level_tree(2))


@check_property(generate_trees())
def test_filter_tree_matches_recursive_definition(tree):
    assert tc.filter_tree(bool, tree) == (filter_recursively(bool, tree) if tree.value else EMPTY)


@check_property(generate_trees())
def test_sort_children_sorts_all_siblings_without_losing_nodes(tree):
    sorted_tree = tc.sort_children(neg, tree, reverse=True)
    assert sorted(tc.to_paths(sorted_tree)) == sorted(tc.to_paths(tree))
    for node in tc.preorder(sorted_tree):
        child_values = get_values(child for child in node.children if child is not EMPTY)
        assert child_values == sorted(child_values)


def test_sort_children_preserves_index_of_empty():
    tree = Node(0, [Leaf(2), EMPTY, Leaf(1)])
    assert tc.sort_children(int, tree) == Node(0, [Leaf(1), EMPTY, Leaf(2)])


@check_property(generate_trees())
def test_edits_return_same_object_when_nothing_changes(tree):
    assert tc.update((), lambda node: node, tree) is tree
    assert tc.filter_tree(lambda _: True, tree) is tree
    assert tc.cut(tc.height(tree), tree) is tc.cut(10**9, tree) is tree
    assert tc.sort_children(lambda _: 0, tree) is tree


def test_edits_do_not_recurse_when_tree_is_deep():
    tree = build_chain()
    filtered = tc.filter_tree(lambda value: value < LARGE_DEPTH, tree)
    assert tc.cut(LARGE_DEPTH - 1, tree) == filtered != tree
    assert tc.sort_children(int, tree) is tree


def test_edits_visit_shared_subtree_once():
    tree = tc.level_tree(60)
    filtered = tc.filter_tree(lambda level: int(level) <= 50, tree)
    assert tc.cut(49, tree) == filtered == tc.level_tree(50)
    assert tc.sort_children(int, tree) is tree
