import pickle

import pytest

from treecraft import Leaf, leaves, preorder
from treecraft.phylo import Clade, from_newick, keep_tips, tip_names, to_newick

ANNOTATED_NEWICK = '(p[&h={{1,2},{3,4}},s="a,b"]:1[&&NHX:S=human:E=1.1],q[note])95;'


def test_annotations_contains_fields_of_annotation_comments_only():
    assert [tip.value.annotations for tip in from_newick(ANNOTATED_NEWICK).children] == [
        {"h": "{{1,2},{3,4}}", "s": '"a,b"', "S": "human", "E": "1.1"},
        {},
    ]


def test_support_is_none_unless_name_is_number():
    tree = from_newick(ANNOTATED_NEWICK)
    assert [node.value.support for node in preorder(tree)] == [95, None, None]


@pytest.mark.parametrize(
    ("label", "expected_support"),
    [
        ("0.95", 0.95),
        ("0", 0),
        ("'95':1", 95),
        ("81.5/97", 97),
        ("81.5/0.998/97:1", 97),
        ("/97", 97),
        ("Node2/81.5/97", 97),
        ("'[q1=0.7;pp1=0.98;pp2=0.01]':1", 0.98),
        ("'[pp1=0.98]'", 0.98),
        (":1[74]", 74),
        ("maples:1[note][ 74 ]", 74),
        ("[74]:1", 74),
        ("95:1[74]", 95),
        ("[&height=2,posterior=0.99]:1", 0.99),
        ('[&prob=9.5e-01,prob_range={0.9,1},prob(percent)="95"]:1[&length_mean=1]', 0.95),
        (":1[&&NHX:S=Primates:B=100]", 100),
        ('[&bootstrap="88"]', 88),
        ("", None),
        (":1", None),
        ("Node2", None),
        ("A/Perth/16/2009", None),
        ("81.5/", None),
        ("nan", None),
        (":1[74 sites]", None),
        ("[&rate=2,posterior=high]", None),
        ("[0.5]", None),
    ],
)
def test_support_is_read_from_label_or_comment_of_internal_node(label, expected_support):
    assert from_newick(f"((p,q){label},r);").children[0].value.support == expected_support


@pytest.mark.parametrize("label", ["12", "'12':1", "1/2", "p:1[74]", "3[&prob=1.0]:1"])
def test_support_is_none_for_tip_after_edits_and_pickling(label):
    tree = from_newick(f"(({label},q:1):1,r:1);")
    pruned = keep_tips([tip_names(tree)[0], "r"], tree)
    for edited in (tree, pruned, pickle.loads(pickle.dumps(tree))):
        assert next(leaves(edited)).value.support is None


def test_support_is_none_for_root_with_only_tree_comments():
    assert from_newick("[1](p,q):0;[2]").value.support is None


def test_clade_equality_ignores_is_tip_and_is_quoted():
    clade = from_newick("'p_1':2;").value
    assert (clade.is_tip, clade.is_quoted) == (True, True)
    assert {clade} == {Clade("p_1", 2.0)}


def test_clade_is_written_as_before_when_pickle_lacks_new_fields():
    clade = Clade.__new__(Clade)
    clade.__setstate__({"name": "p_1", "length": 2.0, "comments": ()})
    assert to_newick(Leaf(clade)) == "p_1:2;"
