import re
from xml.etree import ElementTree

import pytest

from tests.export.diagrams.sample_trees import (
    APE_PHYLOGENY,
    RESTAURANT_MODEL,
    SPECIAL_LABELS,
    build_deep_phylogeny,
    build_deep_tree,
    build_flat_tree,
    build_leaf,
    build_model,
    build_model_with_names,
    build_random_model,
    build_split_node,
    extract_text_lines,
)
from treecraft import Leaf, level_tree, to_svg
from treecraft.model.splits import Gap

LARGE_TREE_FACTORIES = {
    "shared subtrees": lambda: level_tree(60),
    "leaf count beyond float range": lambda: level_tree(2000),
    "deep": lambda: build_deep_tree(5000),
    "wide": lambda: build_flat_tree(range(5000)),
    "model": lambda: build_random_model(500),
    "multiway": lambda: build_model_with_names(SPECIAL_LABELS),
    "phylogeny": lambda: build_deep_phylogeny(500),
}


@pytest.mark.parametrize("tree", [Leaf(1), level_tree(4), RESTAURANT_MODEL, APE_PHYLOGENY])
def test_repr_svg_equals_to_svg_when_tree_is_small(tree):
    assert tree._repr_svg_() == to_svg(tree)


@pytest.mark.parametrize("name", LARGE_TREE_FACTORIES)
def test_repr_svg_truncates_to_size_limit_when_tree_is_large(name):
    svg = LARGE_TREE_FACTORIES[name]()._repr_svg_()
    root_element = ElementTree.fromstring(svg)
    assert max(int(root_element.get("width")), int(root_element.get("height"))) <= 1200
    lines = extract_text_lines(svg)
    assert len(lines) > 10
    assert any(re.search(r"\+ \S+ leaves", line) for line in lines)


def test_repr_svg_counts_every_hidden_leaf():
    svg = build_flat_tree(range(5000))._repr_svg_()
    root_title, hidden_count_text, *leaf_titles = extract_text_lines(svg)
    assert (root_title, hidden_count_text) == ("top", f"+ {5000 - len(leaf_titles):,} leaves")


def test_repr_svg_expands_nodes_with_largest_weight():
    low_weight_subtree = build_random_model(200).tree
    high_weight_subtree = build_leaf(1e6, 0, 0)
    for index in range(5):
        split = Gap(f"busy {index}")
        high_weight_subtree = build_split_node(split, high_weight_subtree, build_leaf(0, 1e6, 0))
    tree = build_split_node(Gap("top"), low_weight_subtree, high_weight_subtree)
    assert "busy 0" in extract_text_lines(build_model(tree, "abc")._repr_svg_())
