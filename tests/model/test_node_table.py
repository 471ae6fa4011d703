"""The derived lists of a NodeTable match their definitions on the tree."""

import attrs
import numpy as np
import pytest

import treecraft as tc
from tests.learn.helpers import TASKS, generate_noisy_table
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Tally


@pytest.fixture(params=TASKS)
def model(request):
    return tc.grow(generate_noisy_table(120, task=request.param, missing_fraction=0.2), "y")


def test_node_table_structure_matches_the_tree(model):
    table, paths = model.node_table, dict(tc.paths(model.tree))
    nodes = {path: node for node, path in enumerate(paths)}
    for node, (path, subtree) in enumerate(paths.items()):
        assert table.parents[node] == (nodes[path[:-1]] if path else -1)
        assert table.children[node] == tuple(
            nodes[*path, branch] for branch in range(len(subtree.children))
        )
        assert table.depths[node] == len(path)
        assert table.subtree_ends[node] == node + tc.size(subtree)
        assert table.leaf_counts[node] == len(list(tc.leaves(subtree)))


def test_build_node_table_inverts_build_tree(model):
    rebuilt = attrs.evolve(model).node_table
    assert rebuilt is not model.node_table
    assert attrs.astuple(rebuilt, recurse=False) == attrs.astuple(model.node_table, recurse=False)


@pytest.mark.parametrize(
    "edit_tree",
    [
        lambda tree: tc.Node(tree.value, tree.children[:1]),
        lambda tree: tc.replace((0,), tc.Leaf("text"), tree),
        lambda tree: tc.replace((0,), tc.Leaf(Tally((1, 2, 3))), tree),
        lambda tree: tc.Node(attrs.evolve(tree.value, split=Gap("unknown")), tree.children),
    ],
)
def test_predict_raises_for_an_invalid_tree(edit_tree):
    model = tc.grow({"x": [1, 2, 3]}, list("abb"))
    with pytest.raises(tc.TreecraftError, match="holds"):
        tc.predict(attrs.evolve(model, tree=edit_tree(model.tree)), {"x": [1]})


@pytest.mark.parametrize(
    ("split", "message"),
    [
        (Multiway("x", (1, 3)), "needs a Threshold"),
        (Threshold("code", 6), "needs a Multiway"),
        (Threshold("x", "2"), "holds whole numbers, which cannot be compared with '2'"),
        (Threshold("day", 2), "holds dates, which cannot be compared with 2"),
        (Threshold("x", np.nan), "cannot be NaN"),
        (Threshold("x", 1, missing=2), "index of a branch"),
        (Grouping("code", ((5,), (7,), (9,))), "two groups"),
        (Grouping("code", ((5, 7), (7,))), "occurs twice"),
    ],
)
def test_predict_raises_for_a_split_that_does_not_fit_its_feature(split, message):
    data = {"x": [1, 2, 3], "code": [5, 7, 7], "day": np.arange(3).astype("datetime64[D]")}
    model = tc.grow(data, list("abb"), categorical=["code"])
    edited = tc.Node(attrs.evolve(model.tree.value, split=split), model.tree.children)
    with pytest.raises(tc.TreecraftError, match=message):
        tc.predict(attrs.evolve(model, tree=edited), data)
