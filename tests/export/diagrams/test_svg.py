import re
import runpy
from xml.etree import ElementTree

import pytest

from tests.export.diagrams.sample_trees import (
    APE_PHYLOGENY,
    ESCAPED_LABEL,
    MISSING_BRANCH_MODEL,
    REGRESSION_MODEL,
    RESTAURANT_MODEL,
    SPECIAL_LABELS,
    UNPRINTABLE_LABEL,
    build_deep_tree,
    build_flat_tree,
    build_leaf,
    build_model,
    build_model_with_names,
    build_multiclass_model,
    build_random_model,
    extract_text_lines,
)
from treecraft import EMPTY, Leaf, Node, TreecraftError, level_tree, to_svg
from treecraft.export.diagrams.colors import CLASS_COLORS
from treecraft.phylo import Clade, from_newick

LINE_WRAPPING_LABELS = [
    "W" * 300,
    "illi " * 80,
    "楓" * 90,
    "ЖШЩ жшщю" * 20,
    "🌳" * 40,
    "two\nlines",
    "",
    "e\u0301" * 50,
]

# Runs in the browser, and returns a message for each element that overlaps or overflows another.
FIND_LAYOUT_ERRORS_SCRIPT = """() => {
  const selectAll = (selector) => [...document.querySelectorAll(selector)];
  const getBounds = (element) => element.getBoundingClientRect();
  const areOverlapping = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  const isInside = (inner, outer) => inner.left >= outer.left - 1 && inner.right <= outer.right + 1
    && inner.top >= outer.top - 1 && inner.bottom <= outer.bottom + 1;
  const texts = selectAll("text").filter((text) => text.textContent);
  const boxes = selectAll("title + rect[rx='4'], title + rect[rx='6']");
  const errors = [];
  for (const elements of [texts, boxes]) {
    const bounds = elements.map(getBounds);
    bounds.forEach((first, index) => bounds.slice(index + 1).forEach((second) => {
      if (areOverlapping(first, second))
        errors.push(`overlap: ${elements[index].parentNode.textContent}`);
    }));
  }
  for (const box of boxes)
    for (const text of box.parentNode.querySelectorAll("text"))
      if (text.textContent && !isInside(getBounds(text), getBounds(box)))
        errors.push(`overflow: ${text.textContent}`);
  for (const element of [...texts, ...boxes, ...selectAll("g > path")])
    if (!isInside(getBounds(element), getBounds(document.documentElement)))
      errors.push(`clipped: ${element.outerHTML}`);
  return texts.length ? errors : ["no text"];
}"""

LAYOUT_CASES = {
    "classification": RESTAURANT_MODEL,
    "regression": REGRESSION_MODEL,
    "many leaves": build_random_model(40),
    "many classes": build_multiclass_model(200),
    "model with special labels": build_model_with_names(
        [*LINE_WRAPPING_LABELS, UNPRINTABLE_LABEL, *SPECIAL_LABELS[-5:]]
    ),
    "tree with special labels": Node(
        "top",
        [
            build_flat_tree(LINE_WRAPPING_LABELS),
            Leaf(UNPRINTABLE_LABEL),
            Node(0, [EMPTY, build_flat_tree(SPECIAL_LABELS)]),
        ],
    ),
    "phylogeny": APE_PHYLOGENY,
    "phylogeny with long names and short branches": from_newick(
        f"((a:0,b:1e-9){'inner' * 30}:0,((c:-1)d)e:5,{'W' * 99}:9)f;"
    ),
}


def render_text_lines(tree):
    return extract_text_lines(to_svg(tree))


def find_layout_errors(open_document, svg):
    return open_document(svg, ".svg").evaluate(FIND_LAYOUT_ERRORS_SCRIPT)


def get_x_positions(page, *texts):
    return [page.locator(f"text:text-is('{text}')").bounding_box()["x"] for text in texts]


@pytest.mark.parametrize("name", LAYOUT_CASES)
def test_to_svg_has_no_overlapping_or_clipped_elements(name, open_document):
    for direction in ("down", "right"):
        svg = to_svg(LAYOUT_CASES[name], direction=direction)
        assert find_layout_errors(open_document, svg) == []


def test_to_svg_keeps_text_inside_box_when_font_is_wider(open_document):
    svg = to_svg(build_flat_tree(["illicit " * 5]))
    monospace_svg = re.sub('font-family="[^"]*"', 'font-family="monospace"', svg)
    assert find_layout_errors(open_document, monospace_svg) == []
    unconstrained_svg = re.sub(r'textLength="\d+"', "", monospace_svg)
    assert "overflow" in find_layout_errors(open_document, unconstrained_svg)[0]


@pytest.mark.parametrize("build_tree", [build_flat_tree, build_model_with_names])
def test_to_svg_escapes_labels(build_tree):
    lines = render_text_lines(build_tree([*SPECIAL_LABELS, UNPRINTABLE_LABEL]))
    text = "".join(lines).replace(" ", "")
    expected_labels = [*SPECIAL_LABELS, ESCAPED_LABEL]
    assert [label for label in expected_labels if label.replace(" ", "") not in text] == []


def test_to_svg_shows_legend_conditions_and_counts_of_model():
    lines = render_text_lines(RESTAURANT_MODEL)
    assert lines[:7] == ["wait", "No", "Yes", "Patrons", "8.5", "1,206", "1,214 rows (100%)"]
    assert {"Full", "None", "≤ 12.5", "> 45", "is missing", "is not missing"} <= set(lines)
    assert lines[-5:] == ["Some", "Yes", "100%", "1,200", "1,200 rows (99%)"]


def test_to_svg_divides_bar_by_class_proportions():
    document = ElementTree.fromstring(to_svg(build_model(build_leaf(1, 3))))
    segments = document.findall(".//{*}rect[@height='8']")
    first_width, second_width = (float(segment.get("width")) for segment in segments)
    assert second_width == pytest.approx(3 * first_width, abs=2)
    assert tuple(segment.get("fill") for segment in segments) == CLASS_COLORS[:2]


def test_to_svg_shows_prediction_when_it_differs_from_largest_count():
    model = build_model(build_leaf(3, 1), class_weights=(1.0, 9.0))
    assert render_text_lines(model)[3:5] == ["Yes", "75% weighted"]


def test_to_svg_labels_branch_that_takes_missing_values():
    assert {"≤ 2", "> 2 or missing"} <= set(render_text_lines(MISSING_BRANCH_MODEL))


def test_to_svg_does_not_round_probability_to_100_percent():
    assert "99.99%" in render_text_lines(build_model(build_leaf(1, 9999)))


def test_to_svg_shows_legend_mean_and_standard_deviation_for_regression():
    lines = render_text_lines(REGRESSION_MODEL)
    assert lines[:8] == ["price", "10", "17.5", "25", "32.5", "40", "carat", "mean 20"]
    assert lines[-4:] == ["> 1", "40", "sd 2", "10 rows (33%)"]


def test_to_svg_uses_distinct_fills_for_19_classes():
    document = ElementTree.fromstring(to_svg(build_multiclass_model(19)))
    swatches = document.findall(".//{*}rect[@width='11']")
    assert len({swatch.get("fill") for swatch in swatches}) == 19


def test_to_svg_legend_lists_largest_classes_when_there_are_too_many():
    legend = render_text_lines(build_multiclass_model(200))[1:26]
    assert legend == [*(f"class {index}" for index in range(176, 200)), "176 other classes"]


def test_to_svg_counts_omitted_categories_and_lists_all_in_tooltip():
    svg = to_svg(build_multiclass_model(3))
    text = " ".join(extract_text_lines(svg))
    listed_categories = re.findall(r"town \d+,", text)
    omitted_counts = re.findall(r"and (\d+) more", text)
    assert len(listed_categories) + sum(map(int, omitted_counts)) == 300
    assert f"<title>{', '.join(f'town {index}' for index in range(200))}</title>" in svg


def test_to_svg_truncates_long_label_except_in_tooltip():
    svg = to_svg(Leaf("word " * 500))
    assert extract_text_lines(svg)[-1].endswith("word…")
    assert f"<title>{'word ' * 500}</title>" in svg


def test_to_svg_draws_branch_lengths_at_scale_of_scale_bar(open_document):
    svg = to_svg(APE_PHYLOGENY)
    bar_width = float(re.search(r'd="M0 6H([\d.]+)"', svg)[1])
    pixels_per_unit = bar_width / float(extract_text_lines(svg)[-1])
    page = open_document(svg, ".svg")
    orangutan_x, *x_positions = get_x_positions(page, "orangutan", "human", "gorilla", "lar")
    expected = [orangutan_x + extra_length * pixels_per_unit for extra_length in (4, 4, 6)]
    assert x_positions == pytest.approx(expected, abs=2)


def test_to_svg_omits_scale_bar_when_phylogeny_has_no_lengths():
    assert render_text_lines(from_newick("((p,q),r);")) == ["p", "q", "r"]


def test_to_svg_reports_negative_and_missing_lengths_in_caption():
    assert "drawn as 0: 2 of 3 lengths" in render_text_lines(from_newick("(p:1,q:-1,r);"))[-1]


def test_to_svg_raises_when_length_is_infinite():
    with pytest.raises(TreecraftError, match="finite"):
        to_svg(build_deep_tree(1, lambda _: Clade("p", float("inf"))))


@pytest.mark.parametrize("length", ["1.7e308", "5e-324"])
def test_to_svg_draws_to_scale_when_lengths_are_at_float_limits(length):
    svg = to_svg(from_newick(f"((p:{length},q:{length}):{length},r:{length});"))
    assert re.findall(r"H([\d.]+)", svg)[1:5] == ["248.0", "248.0", "488.0", "488.0"]


def test_to_svg_offsets_only_child_when_sibling_is_empty(open_document):
    tree = Node("a", [Node("b", [EMPTY, Leaf("c")]), EMPTY])
    page = open_document(to_svg(tree), ".svg")
    root_x, child_x, grandchild_x = get_x_positions(page, "a", "b", "c")
    assert child_x + 10 < min(root_x, grandchild_x)


def test_to_svg_defaults_to_right_only_when_tree_is_wider_than_page():
    assert to_svg(level_tree(3)) == to_svg(level_tree(3), direction="down")
    assert to_svg(level_tree(7)) == to_svg(level_tree(7), direction="right")
    assert to_svg(level_tree(7)) != to_svg(level_tree(7), direction="down")


def test_to_svg_matches_diagram_in_readme(pytestconfig):
    script = runpy.run_path(str(pytestconfig.rootpath / "docs" / "draw_penguins.py"))
    saved_svg = script["OUTPUT_PATH"].read_text("utf-8")
    assert saved_svg == script["render_penguin_tree"](), "Run: python docs/draw_penguins.py"
