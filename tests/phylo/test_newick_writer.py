import pickle

import dendropy
import pytest
from hypothesis import strategies as st

from tests.phylo.sample_phylogenies import build_deep_newick
from tests.tree.sample_trees import LARGE_DEPTH, check_property, generate_trees
from treecraft import EMPTY, Leaf, Node, TreecraftError, height, preorder
from treecraft.phylo import (
    Clade,
    Comment,
    from_newick,
    from_newick_all,
    keep_tips,
    ladderize,
    to_newick,
)

SPECIAL_CHARACTERS = "ab_ 1.'\"()[]:;,{}=\\#é楓"
NEWICK_FRAGMENTS = [*"(((,,))):;a1 '[]\n", "[c]", ":2", "(a,b)"]


def generate_clade_trees(names):
    """Return a strategy for trees with `names`, and lengths that are finite or None."""
    lengths = st.none() | st.floats(allow_nan=False, allow_infinity=False)
    return generate_trees(st.builds(Clade, names, lengths), allow_empty_and_shared=False)


def test_to_newick_preserves_exact_and_missing_lengths():
    tree = from_newick(to_newick(from_newick("(p:0.0000003,q:0.1234567890123,r,s:-1E+2);")))
    assert [tip.value.length for tip in tree.children] == [3e-7, 0.1234567890123, None, -100]


@pytest.mark.parametrize(
    "text",
    [
        "(p[&h={{1,2},{3,4}}]:1,q:1);",
        "[&R]([x](a,[y]b)95[z]:[&rate=2]0.5[&&NHX:S=human],c[it's [nested]; (ok)]);[end]",
        "((a,b)95/100:0,c)0.90:1.5;",
        "((a));",
        "('NC_001416','NC 001416');",
        "(p_1,q_2);",
        "(('p_1'[note]:1,p_1)'x_y':2,'_')x_z;",
    ],
)
def test_to_newick_reproduces_parsed_text(text):
    assert to_newick(from_newick(text)) == text


@check_property(generate_clade_trees(st.text(SPECIAL_CHARACTERS + "\n\ufeff") | st.text()))
def test_to_newick_round_trips_any_tree(tree):
    assert from_newick(to_newick(tree)) == tree


@check_property(st.lists(st.sampled_from(NEWICK_FRAGMENTS)), max_examples=400)
def test_to_newick_round_trips_trees_parsed_from_random_text(fragments):
    try:
        trees = from_newick_all("".join(fragments))
    except TreecraftError:
        return
    assert [from_newick(to_newick(tree)) for tree in trees] == trees


@check_property(generate_clade_trees(st.text(SPECIAL_CHARACTERS).map("x{}".format)))
def test_to_newick_output_is_parsed_identically_by_dendropy(tree):
    options = {"preserve_underscores": True, "suppress_leaf_node_taxa": True}
    dendropy_tree = dendropy.Tree.get(data=to_newick(tree), schema="newick", **options)
    assert [(node.label, node.edge.length, node.num_child_nodes()) for node in dendropy_tree] == [
        (node.value.name, node.value.length, len(node.children)) for node in preorder(tree)
    ]


def test_to_newick_keeps_quoted_underscore_after_edits_and_pickling():
    tree = from_newick("""(((s,t)u_4:1,('p_1':1,x:1):1)"y_2":1,q_3:1,'r':1);""")
    edited = ladderize(keep_tips(["p_1", "q_3", "r", "s", "t"], tree))
    text = to_newick(pickle.loads(pickle.dumps(edited)))
    assert text == "(q_3:1,r:1,('p_1':2,(s,t)u_4:1)'y_2':1);"
    dendropy_tree = dendropy.Tree.get(data=text, schema="newick")
    assert [taxon.label for taxon in dendropy_tree.taxon_namespace] == ["q 3", "r", "p_1", "s", "t"]


def test_to_newick_writes_value_as_name_when_value_is_not_clade():
    assert to_newick(Node("a b", [EMPTY, Leaf(1)])) == "(1)'a b';"


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        (EMPTY, "tree is EMPTY"),
        (Leaf(Clade("a", float("nan"))), "length must be a finite number"),
        (Leaf(Clade("a", 1, (Comment("],b["),))), "balance its brackets"),
    ],
)
def test_to_newick_raises_when_tree_is_not_representable(tree, message):
    with pytest.raises(TreecraftError, match=message):
        to_newick(tree)


def test_newick_and_pickle_round_trip_when_tree_is_deep():
    tree = from_newick(build_deep_newick())
    assert height(tree) == LARGE_DEPTH - 1
    assert to_newick(tree) == build_deep_newick()
    unpickled = pickle.loads(pickle.dumps(tree))
    assert unpickled == tree
    assert hash(unpickled) == hash(tree)
