from itertools import pairwise

import pytest
from wcwidth import wcswidth

from tests.phylo.sample_phylogenies import build_deep_newick, generate_phylogenies
from tests.tree.sample_trees import LARGE_DEPTH, check_property
from treecraft import EMPTY, level_tree, preorder
from treecraft.phylo import distance, from_newick, phylogram

SPECIAL_NAMES_NEWICK = "(楓楓楓:1,'\x1b[0m':1);"


def draw_newick(text, width=15):
    return phylogram(from_newick(text), width=width).split("\n")


@check_property(generate_phylogenies())
def test_phylogram_positions_names_in_proportion_to_root_distance(tree):
    distances = {node.value.name: distance("n0", node.value.name, tree) for node in preorder(tree)}
    lines = phylogram(tree, width=60).split("\n")
    # Every name starts with "n", two columns after the end of its branch.
    end_columns = {line.split()[-1]: line.index("n") - 2 for line in lines[: len(distances)]}
    if max_distance := max(distances.values()):
        scale = max(end_columns.values()) / max_distance
        expected = {name: scale * root_distance for name, root_distance in distances.items()}
        assert end_columns == pytest.approx(expected, abs=1)
    assert end_columns.keys() == distances.keys()
    assert max(map(len, lines)) <= 60


@check_property(generate_phylogenies())
def test_phylogram_connects_vertical_lines_between_rows(tree):
    width = 30
    drawing_without_scale_bar = phylogram(tree, width=width).split("\n\n")[0]
    rows = [row.ljust(width) for row in ["", *drawing_without_scale_bar.split("\n"), ""]]
    for upper_row, lower_row in pairwise(rows):
        connects_down = [character in "│┌┐┬├┤┼" for character in upper_row]
        connects_up = [character in "│└┘┴├┤┼" for character in lower_row]
        assert connects_down == connects_up


def test_phylogram_draws_equal_branches_without_scale_bar_when_tree_has_no_lengths():
    assert draw_newick("((a,b),c);") == [
        "      ┌────── a",
        "┌─────┤",
        "│     └────── b",
        "┤",
        "└────── c",
    ]
    assert phylogram(level_tree(1)) == "─ 1"


def test_phylogram_returns_empty_string_when_tree_is_empty():
    assert phylogram(EMPTY) == ""


def test_phylogram_reports_count_when_lengths_are_missing_or_negative():
    assert "drawn as 0: 2 of 3 lengths" in draw_newick("(a:4,b,c:-1);")[-1]


@pytest.mark.parametrize("length", ["5e-324", "1e-9", "1.7e308"])
def test_phylogram_draws_same_branches_when_lengths_are_scaled(length):
    expected = draw_newick("((a:1,b:0):1,c:0);")[:5]
    assert draw_newick(f"((a:{length},b:0):{length},c:0);")[:5] == expected


def test_phylogram_escapes_control_characters():
    assert draw_newick(SPECIAL_NAMES_NEWICK, width=30)[2].endswith(r" \x1b[0m")


def test_phylogram_fits_width_when_name_has_wide_characters():
    assert max(map(wcswidth, draw_newick(SPECIAL_NAMES_NEWICK, width=30))) == 30


def test_phylogram_does_not_recurse_when_tree_is_deep():
    assert len(draw_newick(build_deep_newick())) == 2 * LARGE_DEPTH + 1
