import copy
import pickle

import attrs
import pytest

from tests.tree.sample_trees import LARGE_DEPTH, build_chain, check_property, generate_trees
from treecraft import EMPTY, Leaf, Node, Tree, TreecraftError, level_tree, replace


def convert_to_tuples(tree):
    return None if tree is EMPTY else (tree.value, tuple(map(convert_to_tuples, tree.children)))


def round_trip_pickle(tree):
    return pickle.loads(pickle.dumps(tree))


def test_node_raises_when_value_is_assigned():
    # Older versions of attrs raise this exception with no message.
    with pytest.raises(attrs.exceptions.FrozenInstanceError, match=r"^$|can't set attribute"):
        Node(1, [Leaf(2)]).value = 2


def test_node_supports_attrs_evolve():
    assert attrs.evolve(Node(1, [Leaf(2)]), value=3) == Node(3, (Leaf(2),))


def test_node_converts_children_to_tuple():
    assert type(Node(1, [Leaf(2)]).children) is tuple


@pytest.mark.parametrize(
    ("children", "message"),
    [
        ((), "needs at least one child"),
        ([], "needs at least one child"),
        ((EMPTY, EMPTY), "needs at least one child"),
        ((2, 3), "child 2 of 1 is not a tree"),
        ([Leaf(1), 2], "child 2 of 1 is not a tree"),
        (Leaf(2), "must be a list or a tuple, not a Leaf"),
        ("ab", "child 'a' of 1 is not a tree"),
    ],
)
def test_node_raises_when_children_are_invalid(children, message):
    with pytest.raises(TreecraftError, match=message):
        Node(1, children)


def test_match_statement_destructures_leaf_and_node():
    def destructure_tree(tree):
        match tree:
            case Leaf(value):
                return value
            case Node(value, (Leaf(left_value), _)):
                return value, left_value

    trees = Leaf(1), Node(1, [Leaf(2), EMPTY]), EMPTY
    assert [destructure_tree(tree) for tree in trees] == [1, (1, 2), None]


def test_tree_alias_is_subscriptable_at_run_time():
    assert Tree[int].__args__ == (Leaf[int], Node[int])


@check_property(generate_trees(), generate_trees())
def test_eq_matches_equality_of_nested_tuples(first, second):
    assert (first == second) == (convert_to_tuples(first) == convert_to_tuples(second))
    assert first != convert_to_tuples(first)


def test_eq_is_false_when_only_child_has_different_index():
    assert Node(1, [Leaf(2), EMPTY]) != Node(1, [EMPTY, Leaf(2)])


@check_property(generate_trees())
def test_pickle_deepcopy_and_repr_preserve_equality_and_hash(tree):
    evaluated_repr = eval(repr(tree), {"Leaf": Leaf, "Node": Node, "EMPTY": EMPTY})
    for tree_copy in round_trip_pickle(tree), copy.deepcopy(tree), evaluated_repr:
        assert convert_to_tuples(tree_copy) == convert_to_tuples(tree)
        assert tree_copy == tree
        assert hash(tree_copy) == hash(tree)


def test_deepcopy_copies_values():
    tree = Node([1], [EMPTY, Leaf([2])])
    assert copy.deepcopy(tree).value is not tree.value


def test_pickle_and_deepcopy_preserve_identity_of_empty():
    assert copy.deepcopy(EMPTY) is round_trip_pickle(EMPTY) is EMPTY


def test_special_methods_do_not_recurse_when_tree_is_deep():
    unpickled = round_trip_pickle(build_chain())
    assert unpickled == build_chain() == copy.deepcopy(build_chain())
    assert hash(unpickled) == hash(build_chain())
    assert replace((0,) * LARGE_DEPTH, Leaf(-1), unpickled) != build_chain()
    assert repr(unpickled).startswith("Node(0, (Node(1, (")


def test_special_methods_visit_shared_subtree_once():
    tree = level_tree(60)
    assert tree == level_tree(60) == round_trip_pickle(tree) == copy.deepcopy(tree)
    assert tree != replace((1,) * 59, Leaf("x"), level_tree(60))
    assert hash(tree) == hash(level_tree(60))


def test_repr_is_truncated_when_tree_is_large():
    assert "..." in repr(level_tree(60))


@pytest.mark.parametrize(
    "children",
    [(Leaf(2), 3), (Leaf(2), None, Leaf(4)), (EMPTY, Leaf(2), "x"), (Leaf(2), [Leaf(3)])],
)
def test_node_raises_when_later_child_is_not_tree(children):
    with pytest.raises(TreecraftError, match="is not a tree: wrap it in Leaf"):
        Node(1, children)
