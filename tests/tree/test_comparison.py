from itertools import zip_longest

import treecraft as tc
from tests.tree.sample_trees import LARGE_DEPTH, build_chain, check_property, generate_trees
from treecraft import EMPTY, Leaf, Node


def find_changed_paths_recursively(old, new, path=()):
    if old is EMPTY or new is EMPTY:
        return [] if old is new else [path]
    changed_paths = [path] if old.value != new.value else []
    child_pairs = zip_longest(old.children, new.children, fillvalue=EMPTY)
    for index, (old_child, new_child) in enumerate(child_pairs):
        changed_paths += find_changed_paths_recursively(old_child, new_child, (*path, index))
    return changed_paths


@check_property(generate_trees(), generate_trees())
def test_diff_matches_recursive_definition(old, new):
    assert [change.path for change in tc.diff(old, new)] == find_changed_paths_recursively(old, new)


def test_diff_reports_kind_and_subtrees_of_each_change():
    old, new = Node(1, [Leaf(2), EMPTY]), Node(9, [EMPTY, Leaf(3)])
    assert [(change.kind, change.old, change.new) for change in tc.diff(old, new)] == [
        ("changed", old, new),
        ("removed", Leaf(2), EMPTY),
        ("added", EMPTY, Leaf(3)),
    ]


def test_diff_finds_updated_leaf_when_tree_is_deep():
    tree, leaf_path = build_chain(), (0,) * LARGE_DEPTH
    edited = tc.update(leaf_path, lambda leaf: Leaf(-leaf.value), tree)
    expected = tc.Change(leaf_path, Leaf(LARGE_DEPTH), Leaf(-LARGE_DEPTH))
    assert list(tc.diff(tree, edited)) == [expected]


def test_diff_visits_shared_subtree_once():
    leaf_path = (1,) * 59
    edited = tc.replace(leaf_path, Leaf(0), tc.level_tree(60))
    assert [change.path for change in tc.diff(tc.level_tree(60), edited)] == [leaf_path]
