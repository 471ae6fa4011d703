from types import SimpleNamespace

import pytest
from hypothesis import strategies as st

from tests.tree.sample_trees import (
    LARGE_DEPTH,
    build_chain,
    check_property,
    generate_trees,
    get_values,
)
from treecraft import EMPTY, Leaf, Node, TreecraftError, level_tree, levelorder, render

STYLE_NAMES = ["unicode", "ascii", "indent", "plain", "topdown"]
SAMPLE_TREE = Node("a", [Node("b", [Leaf("c"), EMPTY]), Node("d", [Leaf("e"), Leaf("f")])])


def render_to_list(*arguments, **options):
    return render(*arguments, **options).split("\n")


def render_recursively(tree):
    lines = [str(tree.value)]
    children = [child for child in tree.children if child is not EMPTY]
    for child_index, child in enumerate(children):
        is_last = child_index == len(children) - 1
        connector, continuation = ("└── ", "    ") if is_last else ("├── ", "│   ")
        first_line, *other_lines = render_recursively(child)
        lines += [connector + first_line, *(continuation + line for line in other_lines)]
    return lines


@check_property(generate_trees())
def test_render_matches_recursive_definition(tree):
    assert render_to_list(tree) == render_recursively(tree)


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("ascii", ["a", "|-- b", "|   `-- c", "`-- d", "    |-- e", "    `-- f"]),
        ("indent", ["a", "  b", "    c", "  d", "    e", "    f"]),
        ("plain", list("abcdef")),
        ("topdown", ["    a", " ┌──┴──┐", " b     d", "┌┘    ┌┴─┐", "c     e  f"]),
    ],
)
def test_render_returns_expected_lines_for_style(style, expected):
    assert render_to_list(SAMPLE_TREE, style) == expected


@pytest.mark.parametrize("style", STYLE_NAMES)
def test_render_returns_empty_string_when_tree_is_empty(style):
    assert render(EMPTY, style) == ""


def test_render_marks_truncated_nodes_when_max_depth_is_set():
    tree = level_tree(60)
    assert render_to_list(tree, max_depth=1, label="L{}".format) == ["L1", "├── L2 …", "└── L2 …"]
    assert render_to_list(tree, "topdown", max_depth=1) == ["   1", " ┌─┴──┐", "2 …  2 …"]


def test_render_indents_every_line_when_label_is_multiline():
    tree = Node("r", [Node("a\r\nb", [Leaf("c")]), Leaf("d\ne")])
    assert render_to_list(tree) == ["r", "├── a", "│   b", "│   └── c", "└── d", "    e"]


def test_render_topdown_extends_connectors_when_label_is_multiline():
    tree = Node("r", [Node("a", [Leaf("c")]), Leaf("d\ne")])
    assert render_to_list(tree, "topdown") == [" r", "┌┴─┐", "a  d", "│  e", "│", "c"]


def test_render_topdown_uses_two_columns_when_character_is_wide():
    def render_with_label(label):
        return render(Node(label, [Leaf(label * 2), Leaf("x")]), "topdown")

    assert render_with_label("楓").replace("楓", "ww") == render_with_label("ww")


@check_property(generate_trees(st.text("abc", min_size=1, max_size=9)))
def test_render_topdown_does_not_overlap_labels(tree):
    label_lines = render_to_list(tree, "topdown")[::2]
    assert " ".join(label_lines).split() == get_values(levelorder(tree))


@check_property(generate_trees(st.text("abc", min_size=1, max_size=9)))
def test_render_topdown_ends_each_connector_at_label(tree):
    lines = render_to_list(tree, "topdown")
    for line_index in range(1, len(lines), 2):
        for column, character in enumerate(lines[line_index]):
            assert character not in "│└┘┴├┤┼" or lines[line_index - 1][column].isalpha()
            assert character not in "│┌┐┬├┤┼" or lines[line_index + 1][column].isalpha()


@pytest.mark.parametrize("style", STYLE_NAMES)
def test_render_escapes_control_characters(style):
    assert render(Leaf("\x1b[2J\r\t\x9b\u202e"), style) == r"\x1b[2J\r\t\x9b\u202e"


def test_render_preserves_punctuation_and_safe_unicode():
    labels = ["m,n", "p q", "it's", "R&D", "<b>", "None", "a\u00a0b", "👩\u200d🔬"]
    assert render_to_list(Node("root", map(Leaf, labels)), "plain") == ["root", *labels]


def test_render_uses_label_tree_when_passed_model():
    assert render(SimpleNamespace(build_label_tree=lambda: SAMPLE_TREE)) == render(SAMPLE_TREE)


def test_render_suggests_style_when_style_is_misspelled():
    with pytest.raises(TreecraftError, match="Did you mean 'ascii'"):
        render(SAMPLE_TREE, "asci")


def test_render_raises_when_passed_list():
    with pytest.raises(TreecraftError, match=r"not a list.*from_nested"):
        render(["a", [], []])


def test_render_raises_when_max_depth_is_negative():
    with pytest.raises(TreecraftError, match="max_depth must be a non-negative integer, not -1"):
        render(SAMPLE_TREE, max_depth=-1)


def test_render_does_not_recurse_when_tree_is_deep():
    assert render_to_list(build_chain(3000))[-1] == "    " * 2999 + "└── 3000"
    assert len(render_to_list(build_chain(), "plain")) == LARGE_DEPTH + 1
    assert render_to_list(build_chain(), "topdown")[-2:] == ["  │", str(LARGE_DEPTH)]
