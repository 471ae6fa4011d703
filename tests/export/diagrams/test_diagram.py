"""Tests that apply to every output format."""

import cProfile
import pstats
import subprocess
import sys
from textwrap import dedent

import pytest

from tests.export.diagrams.sample_trees import (
    APE_PHYLOGENY,
    LONG_GROUP_MODEL,
    MISSING_BRANCH_MODEL,
    RESTAURANT_MODEL,
    build_deep_phylogeny,
    build_deep_tree,
    build_leaf,
    build_model,
    build_random_model,
)
from treecraft import (
    EMPTY,
    Leaf,
    Model,
    TreecraftError,
    level_tree,
    to_dot,
    to_html,
    to_mermaid,
    to_svg,
)
from treecraft.model.values import Moments
from treecraft.phylo import from_newick

all_formats = pytest.mark.parametrize("export", [to_svg, to_html, to_dot, to_mermaid])
formats_with_direction = pytest.mark.parametrize("export", [to_svg, to_dot, to_mermaid])


def count_function_calls(export, tree):
    with cProfile.Profile() as profile:
        export(tree)
    return pstats.Stats(profile).total_calls


@all_formats
@pytest.mark.parametrize("build_tree", [build_deep_tree, build_deep_phylogeny, build_random_model])
def test_export_is_linear_in_calls_and_output_size(export, build_tree):
    small_tree, large_tree = build_tree(300), build_tree(1200)
    assert len(export(large_tree)) < 4.5 * len(export(small_tree))
    assert count_function_calls(export, large_tree) < 6 * count_function_calls(export, small_tree)


@all_formats
def test_export_raises_when_tree_exceeds_node_limit(export):
    with pytest.raises(TreecraftError, match=r"at most 1,000,000 nodes.*max_depth"):
        export(level_tree(60))


@all_formats
def test_export_applies_node_limit_after_max_depth(export):
    assert "524,288 leaves" in export(level_tree(21), max_depth=1)


@all_formats
def test_export_counts_hidden_leaves_of_model(export):
    assert " 4 leaves" in export(RESTAURANT_MODEL, max_depth=1)


@all_formats
def test_export_formats_values_with_label_function(export):
    assert "ELM" in export(Leaf("elm"), label=str.upper)
    assert "GORILLA" in export(APE_PHYLOGENY, label=lambda clade: clade.name.upper())


@all_formats
@pytest.mark.parametrize(
    "tree",
    [
        EMPTY,
        build_model(build_leaf(0, 0)),
        build_model(build_leaf(5), ["only"]),
        build_model(Leaf(Moments(1, 1.7e308, 0.0)), ()),
        from_newick(";"),
    ],
)
def test_export_contains_no_nan_when_tree_is_degenerate(export, tree):
    assert "nan" not in export(tree).lower().split("<script>")[0]


@all_formats
def test_export_raises_when_argument_is_not_a_tree(export):
    with pytest.raises(TreecraftError, match="not a dict"):
        export({})


@all_formats
def test_export_raises_when_max_depth_is_negative(export):
    with pytest.raises(TreecraftError, match="max_depth must be a non-negative integer, not -1"):
        export(APE_PHYLOGENY, max_depth=-1)


@all_formats
def test_export_raises_when_label_is_passed_with_model(export):
    with pytest.raises(TreecraftError, match="label must be None for a Model"):
        export(RESTAURANT_MODEL, label=str)


@formats_with_direction
def test_export_keeps_suffix_when_categories_are_truncated(export):
    text = export(LONG_GROUP_MODEL)
    assert "more or missing" in text
    assert "2 or ?" in text


@pytest.mark.parametrize("export", [to_svg, to_html, Model._repr_svg_])
def test_export_explains_question_mark_only_when_edge_has_it(export):
    assert "? = a missing value" in export(LONG_GROUP_MODEL)
    assert "? = a missing value" not in export(MISSING_BRANCH_MODEL)


@formats_with_direction
def test_export_depends_on_direction(export):
    assert export(RESTAURANT_MODEL, direction="right") != export(RESTAURANT_MODEL, direction="down")


@formats_with_direction
def test_export_suggests_correction_when_direction_is_misspelled(export):
    with pytest.raises(TreecraftError, match="Did you mean 'right'"):
        export(RESTAURANT_MODEL, direction="rigth")


def test_export_imports_neither_numpy_nor_numba_for_plain_tree():
    script = dedent("""
        import sys
        from treecraft import Node, level_tree, to_dot, to_html, to_mermaid, to_svg

        for export in (to_svg, to_html, to_dot, to_mermaid, Node._repr_svg_):
            export(level_tree(3))
        print({"numpy", "numba"} & set(sys.modules))
    """)
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
