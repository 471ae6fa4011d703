import copy
import pickle
import tracemalloc
from collections import deque
from functools import partial

import pytest
from hypothesis import strategies as st

import treecraft as tc
from tests.tree.sample_trees import build_chain, check_property, generate_trees
from treecraft import Leaf, Node, TreecraftError, level_tree, phylo
from treecraft.tree import limits
from treecraft.tree.limits import count_nodes_by_depth, validate_expanded_size

SHARED_PHYLOGENY = tc.map_values(phylo.Clade, level_tree(60))


def build_ladder(depth, *, is_left_deep):
    tree = Leaf("tip")
    for _ in range(depth):
        tree = Node("", (tree, Leaf("tip")) if is_left_deep else (Leaf("tip"), tree))
    return tree


@pytest.mark.parametrize(
    "function",
    [
        tc.render,
        partial(tc.render, style="plain", max_depth=40),
        partial(tc.render, style="topdown"),
        partial(tc.render_lines, style="topdown"),
        partial(tc.scan_down, max, 0),
        phylo.to_newick,
        phylo.phylogram,
        phylo.tip_names,
        partial(phylo.keep_tips, ["60"]),
        partial(phylo.common_ancestor, ["60"]),
        partial(phylo.distance, "1", "2"),
    ],
)
def test_expanding_function_raises_when_shared_subtrees_exceed_limit(function):
    with pytest.raises(TreecraftError, match=r"more than 10?,000,000 nodes.*cut\(depth, tree\)"):
        function(SHARED_PHYLOGENY)


def test_newick_functions_expand_shared_subtrees_when_below_limit():
    tree = tc.map_values(phylo.Clade, level_tree(19))
    assert phylo.tip_names(tree) == ["19"] * 2**18
    assert phylo.to_newick(tree).count("19") == 2**18


def test_memoized_functions_return_when_subtrees_are_shared():
    tree = SHARED_PHYLOGENY
    assert tc.from_nested(tc.to_nested(tree)) == tc.from_dict(tc.to_dict(tree)) == tree
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == phylo.ladderize(tree)
    assert len(next(tc.to_paths(tree))) == 60


@pytest.mark.parametrize("style", ["unicode", "topdown"])
def test_render_accepts_shared_subtrees_when_max_depth_is_small(style):
    render = partial(tc.render, style=style, max_depth=2)
    assert render(level_tree(60)) == render(level_tree(4))


def test_validate_expanded_size_raises_only_above_limit_when_subtrees_are_shared():
    validate_expanded_size(level_tree(4), node_limit=15)
    with pytest.raises(TreecraftError, match="more than 14 nodes"):
        validate_expanded_size(level_tree(4), node_limit=14)


def test_validate_expanded_size_raises_when_shared_tree_is_wide():
    tree = Leaf(0)
    for _ in range(4):
        tree = Node(0, [tree] * 100_000)
    with pytest.raises(TreecraftError, match="shared subtrees"):
        validate_expanded_size(tree)


@check_property(generate_trees(allow_empty_and_shared=False), st.integers(1, 9))
def test_count_nodes_by_depth_counts_every_node_when_no_subtree_is_shared(tree, node_limit):
    assert count_nodes_by_depth(tree, node_limit, None) == list(map(len, tc.levels(tree)))


@pytest.mark.parametrize("style", ["unicode", "ascii", "indent"])
def test_render_raises_when_indentation_exceeds_limit(style):
    with pytest.raises(TreecraftError, match=r"limit is 250,000,000.*render_lines"):
        tc.render(build_chain(), style)


def test_render_raises_when_topdown_padding_exceeds_limit(monkeypatch):
    ladder = build_ladder(100, is_left_deep=False)
    character_count = len(tc.render(ladder, "topdown"))
    monkeypatch.setattr(limits, "MAX_PADDING_CHARACTERS", character_count * 1.1)
    assert len(tc.render(ladder, "topdown")) == character_count
    monkeypatch.setattr(limits, "MAX_PADDING_CHARACTERS", character_count * 0.9)
    with pytest.raises(TreecraftError, match="characters of indentation"):
        tc.render(ladder, "topdown")


def test_render_accepts_deep_chain_when_style_has_no_indentation():
    assert tc.render(build_chain(), "plain").count("\n") == tc.height(build_chain())


def test_render_lines_uses_linear_memory_when_ladder_is_deep():
    ladder = build_ladder(5000, is_left_deep=True)
    tracemalloc.start()
    try:
        deque(tc.render_lines(ladder), maxlen=0)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 5_000_000  # Keeping each level's indent would take 100,000,000.
