import random
from itertools import count
from pathlib import PurePosixPath

import pandas as pd
import pytest

import treecraft as tc
from tests.tree.sample_trees import build_chain, check_property, generate_trees
from treecraft import EMPTY, Leaf, Node, TreecraftError


def assign_preorder_indices(tree):
    indices = count()
    return tc.scan_down(lambda *_: next(indices), None, tree)


TREES_WITH_DISTINCT_VALUES = generate_trees(allow_empty_and_shared=False).map(
    assign_preorder_indices
)


@check_property(TREES_WITH_DISTINCT_VALUES)
def test_pairs_and_paths_round_trip(tree):
    assert tc.from_pairs(tc.to_pairs(tree)) == tc.from_paths(tc.to_paths(tree)) == tree


def test_pairs_and_paths_round_trip_when_tree_is_empty():
    assert tc.from_pairs(tc.to_pairs(EMPTY)) is tc.from_paths(tc.to_paths(EMPTY)) is EMPTY


@pytest.mark.parametrize(
    ("serialize", "deserialize"), [(tc.to_pairs, tc.from_pairs), (tc.to_paths, tc.from_paths)]
)
def test_pairs_and_paths_round_trip_when_tree_is_deep(serialize, deserialize):
    assert deserialize(serialize(build_chain())) == build_chain()


@check_property(TREES_WITH_DISTINCT_VALUES)
def test_from_pairs_accepts_iterator_in_any_order(tree):
    pairs = tc.to_pairs(tree)
    random.Random(0).shuffle(pairs)
    assert tc.sort_children(int, tc.from_pairs(iter(pairs))) == tree


@pytest.mark.parametrize("missing_value", [None, float("nan"), "", pd.NA])
def test_from_pairs_treats_child_as_root_when_parent_is_missing_value(missing_value):
    assert tc.from_pairs([("a", "b"), (missing_value, "a"), ("a", "b")]) == Node("a", [Leaf("b")])


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(1, 2), (2, 3), (3, 1), (3, 4)], "cycle: 2 -> 3 -> 1 -> 2"),
        ([(0, 1), (5, 5)], "cycle: 5 -> 5"),
        ([(1, 2), (3, 4)], "more than one root: 1 and 3"),
        ([(None, 1), (None, 2)], "more than one root: 1 and 2"),
        ([(None, "pine"), ("pin", "x")], "parent 'pin' of 'x' is missing.*'pine'"),
        ([(1, 3), (2, 3)], "3 has two parents, 1 and 2"),
        ([(1, None)], "in that order"),
        (["ab"], "'ab' is not a"),
        ([([], 1)], "hashable"),
    ],
)
def test_from_pairs_raises_when_pairs_are_not_tree(pairs, message):
    with pytest.raises(TreecraftError, match=message):
        tc.from_pairs(pairs)


def test_to_pairs_raises_when_value_is_duplicated():
    with pytest.raises(TreecraftError, match="'2' is None or occurs twice"):
        tc.to_pairs(tc.level_tree(2))


def test_from_paths_splits_strings_and_pathlib_paths():
    expected = Node("/", [Node("usr", [Leaf("bin"), Leaf("lib")])])
    assert tc.from_paths(["/usr/", "/usr//bin", PurePosixPath("/usr/lib")]) == expected
    assert tc.from_paths(["usr.bin", "usr.lib"], sep=".", root="/") == expected


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        (["a/b", "c"], "more than one root: 'a' and 'c'"),
        ("a/b", "list of paths"),
        ([1], "1 is not a path"),
    ],
)
def test_from_paths_raises_when_paths_are_not_tree(paths, message):
    with pytest.raises(TreecraftError, match=message):
        tc.from_paths(paths)


@pytest.mark.parametrize("separator", ["", None, 1, b"/"])
def test_from_paths_raises_when_sep_is_not_non_empty_string(separator):
    with pytest.raises(TreecraftError, match="sep must be a non-empty string"):
        tc.from_paths(["a/b"], sep=separator)


def test_from_paths_accepts_unhashable_root():
    assert tc.from_paths(["a"], root=[]) == Node([], [Leaf("a")])


@pytest.mark.parametrize("value", [[1], {"name": "elm"}, {1}, (1, [2])])
def test_to_pairs_raises_when_value_is_unhashable(value):
    with pytest.raises(TreecraftError, match="Pairs need hashable values"):
        tc.to_pairs(Node(0, [Leaf(value)]))
