import json

import pytest

import treecraft as tc
from tests.tree.sample_trees import (
    LARGE_DEPTH,
    build_chain,
    check_property,
    generate_trees,
    get_values,
)
from treecraft import EMPTY, Leaf, Node, TreecraftError


def build_leaf_list(value):
    return [value, [], []]


def build_cyclic_list():
    root = ["a", ["b"]]
    root[1].append(root)
    return root


def build_cyclic_dict():
    root = {"value": 1, "children": []}
    root["children"].append(root)
    return root


def round_trip_json(data):
    return json.loads(json.dumps(data))


TAXONOMY_LISTS = [
    "trees",
    [
        "deciduous",
        build_leaf_list("elm"),
        ["maple", build_leaf_list("japanese"), build_leaf_list("sugar")],
    ],
    [
        "evergreen",
        build_leaf_list("spruce"),
        ["pine", build_leaf_list("white"), build_leaf_list("southern yellow")],
    ],
]


def test_from_nested_preserves_child_order():
    tree = tc.from_nested(TAXONOMY_LISTS)
    assert tc.render(tree, style="plain").replace("\n", ", ") == (
        "trees, deciduous, elm, maple, japanese, sugar, "
        "evergreen, spruce, pine, white, southern yellow"
    )
    assert tc.to_nested(tree) == TAXONOMY_LISTS


def test_nested_lists_represent_empty_as_empty_list():
    assert tc.from_nested([]) is EMPTY
    assert tc.to_nested(EMPTY) == []
    assert tc.from_nested(["a", [], build_leaf_list("b")]) == Node("a", [EMPTY, Leaf("b")])


@check_property(generate_trees())
def test_nested_lists_round_trip_through_json(tree):
    assert tc.from_nested(round_trip_json(tc.to_nested(tree))) == tree


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        (["a", "b", []], r"Write it as \['b', \[\], \[\]\]"),
        (build_cyclic_list(), "cycle: 'b' is its own descendant"),
    ],
)
def test_from_nested_raises_when_lists_are_not_tree(lists, message):
    with pytest.raises(TreecraftError, match=message):
        tc.from_nested(lists)


@check_property(generate_trees())
def test_dicts_round_trip_through_json(tree):
    assert tc.from_dict(round_trip_json(tc.to_dict(tree, key="n")), key="n") == tree


@check_property(generate_trees())
def test_dicts_round_trip_when_key_is_none(tree):
    record_tree = tc.map_values(lambda value: {"n": value, "odd": value % 2}, tree)
    assert tc.from_dict(tc.to_dict(record_tree, key=None), key=None) == record_tree


def test_dicts_round_trip_when_tree_is_empty():
    assert tc.from_dict(tc.to_dict(EMPTY)) is EMPTY


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (build_cyclic_dict(), "cycle: 1"),
        ({"value": 1, "childs": []}, "'childs'"),
        ({"value": 1, "children": [2]}, "2 is not a dict"),
        ({"value": 1, "children": {"value": 2}}, "in a list"),
    ],
)
def test_from_dict_raises_when_record_is_not_tree(record, message):
    with pytest.raises(TreecraftError, match=message):
        tc.from_dict(record)


@pytest.mark.parametrize(
    ("serialize", "deserialize"), [(tc.to_nested, tc.from_nested), (tc.to_dict, tc.from_dict)]
)
def test_nested_lists_and_dicts_round_trip_when_tree_is_deep(serialize, deserialize):
    assert deserialize(serialize(build_chain())) == build_chain()


def test_nested_lists_and_dicts_preserve_shared_subtrees():
    tree = tc.level_tree(60)
    assert tc.from_nested(tc.to_nested(tree)) == tc.from_dict(tc.to_dict(tree)) == tree


def test_level_subtree_stores_levels_as_strings():
    assert tc.to_nested(tc.level_subtree(4, 5)) == ["4", build_leaf_list("5"), build_leaf_list("5")]
    assert tc.level_subtree(7, 7) == Leaf("7")


def test_level_tree_numbers_levels_from_one():
    assert get_values(tc.preorder(tc.level_tree(3))) == list("1233233")


def test_level_tree_returns_empty_when_level_count_is_zero():
    assert tc.level_tree(0) is EMPTY


def test_level_tree_does_not_recurse_when_level_count_is_large():
    assert tc.height(tc.level_tree(LARGE_DEPTH)) == LARGE_DEPTH - 1


@pytest.mark.parametrize("level_count", [-1, 2.5])
def test_level_tree_raises_when_level_count_is_invalid(level_count):
    with pytest.raises(
        TreecraftError, match=f"cannot have {level_count} levels.* non-negative integer"
    ):
        tc.level_tree(level_count)
