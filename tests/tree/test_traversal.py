import pytest
from toolz import concat

import treecraft as tc
from tests.tree.sample_trees import (
    LARGE_DEPTH,
    build_chain,
    check_property,
    generate_trees,
    get_values,
)
from treecraft import EMPTY


@check_property(generate_trees())
def test_depth_first_traversals_match_definitions_as_folds(tree):
    def fold_to_list(combine):
        return tc.fold(lambda value: [value], combine, tree)

    expected_preorder = fold_to_list(lambda value, child_lists: [value, *concat(child_lists)])
    expected_postorder = fold_to_list(lambda value, child_lists: [*concat(child_lists), value])
    expected_leaves = fold_to_list(lambda _, child_lists: list(concat(child_lists)))
    assert get_values(tc.preorder(tree)) == expected_preorder
    assert get_values(tc.postorder(tree)) == expected_postorder
    assert get_values(tc.leaves(tree)) == expected_leaves


@check_property(generate_trees())
def test_paths_yields_path_of_each_node_in_preorder(tree):
    paths_and_nodes = list(tc.paths(tree))
    assert [node for _, node in paths_and_nodes] == list(tc.preorder(tree))
    assert all(tc.subtree(path, tree) is node for path, node in paths_and_nodes)


@check_property(generate_trees())
def test_levelorder_sorts_preorder_by_depth(tree):
    sorted_by_depth = sorted(tc.paths(tree), key=lambda path_and_node: len(path_and_node[0]))
    assert list(tc.levelorder(tree)) == [node for _, node in sorted_by_depth]


@check_property(generate_trees())
def test_levels_groups_preorder_by_depth(tree):
    assert list(tc.levels(tree)) == [
        tuple(node for path, node in tc.paths(tree) if len(path) == depth)
        for depth in range(tc.height(tree) + 1)
    ]


@check_property(generate_trees())
def test_find_returns_first_match_in_preorder(tree):
    expected = next((path for path, node in tc.paths(tree) if node.value == 3), None)
    assert tc.find(lambda value: value == 3, tree) == expected


def test_find_visits_shared_subtree_once():
    assert tc.find(lambda level: level == "x", tc.level_tree(60)) is None


@pytest.mark.parametrize(
    "traverse", [tc.preorder, tc.postorder, tc.levelorder, tc.leaves, tc.levels, tc.paths]
)
def test_traversal_yields_nothing_when_tree_is_empty(traverse):
    assert list(traverse(EMPTY)) == []


def test_traversals_do_not_recurse_when_tree_is_deep():
    tree, values = build_chain(), list(range(LARGE_DEPTH + 1))
    assert get_values(tc.preorder(tree)) == get_values(tc.levelorder(tree)) == values
    assert get_values(tc.postorder(tree)) == values[::-1]
    assert tc.find(lambda value: value == LARGE_DEPTH, tree) == (0,) * LARGE_DEPTH
    assert next(tc.paths(tree)) == ((), tree)
