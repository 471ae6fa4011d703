import weakref
from operator import add

import pytest

import treecraft as tc
from tests.tree.sample_trees import (
    LARGE_DEPTH,
    build_chain,
    check_property,
    generate_trees,
    get_values,
)
from treecraft import EMPTY, Leaf, Node, fold, map_values, unfold


def fold_recursively(fold_leaf, fold_node, tree):
    child_results = tuple(
        fold_recursively(fold_leaf, fold_node, child)
        for child in tree.children
        if child is not EMPTY
    )
    return fold_node(tree.value, child_results) if child_results else fold_leaf(tree.value)


@check_property(generate_trees())
def test_fold_matches_recursive_definition(tree):
    def build_pair(value, child_results):
        return value, child_results

    assert fold(str, build_pair, tree) == fold_recursively(str, build_pair, tree)


@check_property(generate_trees())
def test_fold_returns_equal_tree_when_passed_constructors(tree):
    assert fold(Leaf, Node, tree, empty=EMPTY) == tree


def test_fold_returns_empty_argument_when_tree_is_empty():
    assert fold(str, max, EMPTY, empty=7) == 7


def test_fold_raises_when_tree_is_empty_without_empty_argument():
    with pytest.raises(tc.TreecraftError, match="empty="):
        fold(str, max, EMPTY)


def test_fold_releases_child_results_after_use():
    class Result:
        pass

    live_results = weakref.WeakSet()

    def create_result(*_):
        live_results.add(result := Result())
        assert len(live_results) <= 3
        return result

    fold(create_result, create_result, build_chain(50))


@check_property(generate_trees())
def test_unfold_returns_equal_tree_when_seeds_are_subtrees(tree):
    assert unfold(lambda node: (node.value, iter(node.children)), tree) == tree


@check_property(generate_trees())
def test_map_values_obeys_functor_laws(tree):
    assert map_values(lambda value: value, tree) == tree
    assert map_values(str, map_values(bin, tree)) == map_values(lambda value: str(bin(value)), tree)


@check_property(generate_trees())
def test_map_values_matches_definition_as_fold(tree):
    assert map_values(bin, tree) == fold(
        lambda value: Leaf(bin(value)),
        lambda value, children: Node(bin(value), children),
        tree,
        empty=EMPTY,
    )


def test_map_values_and_scan_down_return_empty_when_tree_is_empty():
    assert map_values(str, EMPTY) is tc.scan_down(add, 0, EMPTY) is EMPTY


@check_property(generate_trees())
def test_scan_down_accumulates_ancestor_values(tree):
    value_paths = tc.scan_down(lambda ancestors, value: (*ancestors, value), (), tree)
    assert get_values(tc.leaves(value_paths)) == list(tc.to_paths(tree))
    assert map_values(lambda value_path: value_path[-1], value_paths) == tree


@check_property(generate_trees())
def test_size_and_height_match_definitions_as_folds(tree):
    assert tc.size(tree) == fold(lambda _: 1, lambda _, sizes: 1 + sum(sizes), tree)
    assert tc.height(tree) == fold(lambda _: 0, lambda _, heights: 1 + max(heights), tree)


def test_size_and_height_are_defined_when_tree_is_empty():
    assert (tc.size(EMPTY), tc.height(EMPTY)) == (0, -1)


def test_folds_visit_shared_subtree_once():
    tree = tc.level_tree(60)
    assert fold(lambda _: 1, lambda _, leaf_counts: sum(leaf_counts), tree) == 2**59
    assert map_values(str, map_values(int, tree)) == tree
    assert (tc.size(tree), tc.height(tree)) == (2**60 - 1, 59)


def test_folds_do_not_recurse_when_tree_is_deep():
    tree, value_sum = build_chain(), sum(range(LARGE_DEPTH + 1))
    unfolded = unfold(lambda depth: (depth, [depth + 1] if depth < LARGE_DEPTH else []), 0)
    assert unfolded == map_values(int, tree) == tree
    assert (tc.size(tree), tc.height(tree)) == (LARGE_DEPTH + 1, LARGE_DEPTH)
    assert fold(int, lambda value, child_sums: value + child_sums[0], tree) == value_sum
    assert get_values(tc.leaves(tc.scan_down(add, 0, tree))) == [value_sum]
