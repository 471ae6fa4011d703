import pytest

from tests.export.diagrams.sample_trees import (
    APE_PHYLOGENY,
    ESCAPED_LABEL,
    LONG_GROUP_MODEL,
    MISSING_BRANCH_MODEL,
    RESTAURANT_MODEL,
    SPECIAL_LABELS,
    UNPRINTABLE_LABEL,
    build_deep_tree,
    build_model_with_names,
    build_random_model,
)
from tests.export.test_missing_sides import generate_model
from treecraft import EMPTY, level_tree, rules, to_html

SELECTED_ROW = "[aria-selected=true]"


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def count_rows(page):
    return page.locator(".row").count()


def is_selection_in_viewport(page):
    title = page.locator(f"{SELECTED_ROW} .title").bounding_box()
    viewport = page.locator("#tree").bounding_box()
    return title["width"] > 0 and all(
        viewport[axis] <= title[axis] <= viewport[axis] + viewport[size] - title[size]
        for axis, size in (("x", "width"), ("y", "height"))
    )


def test_to_html_collapses_and_expands_subtree_on_click(open_document):
    page = open_document(to_html(RESTAURANT_MODEL))
    assert count_rows(page) == 10
    page.click("#node-1 .toggle")
    assert count_rows(page) == 4
    assert "+ 4 leaves" in page.inner_text("#node-1[aria-expanded=false]")
    page.dblclick("#node-1 .edge-label")
    assert count_rows(page) == 10


def test_to_html_shows_merged_rule_and_counts_of_selected_node(open_document):
    page = open_document(to_html(RESTAURANT_MODEL))
    page.click("#node-4")
    assert page.inner_text("h2") == "Predicts Yes 67%"
    assert page.inner_text(".rule") == "Patrons = Full\nand 12.5 < minutes <= 45"
    assert page.locator("tr").all_inner_texts() == ["No\t1\t33.3%", "Yes\t2\t66.7%"]


def test_to_html_shows_rule_of_selected_node_when_model_is_truncated(open_document):
    page = open_document(to_html(RESTAURANT_MODEL, max_depth=2))
    page.click("#node-3")
    assert page.inner_text(".rule") == "Patrons = Full\nand minutes > 45"


def test_to_html_rule_mentions_missing_values_when_branch_takes_them(open_document):
    page = open_document(to_html(MISSING_BRANCH_MODEL))
    press_keys(page, "End")
    assert page.inner_text(".rule") == "(x > 2 or missing)"


@pytest.mark.parametrize("seed", range(5))
def test_to_html_shows_same_conditions_as_rules_for_random_model(open_document, seed):
    model = generate_model(seed)
    page = open_document(to_html(model))
    texts = page.evaluate("nodes.filter((node) => node.leafFill).map(formatRule)")
    for text, rule in zip(texts, rules(model), strict=True):
        premise = str(rule).removeprefix("if ").split(" then ")[0]
        assert sorted(text.replace("\n", " ").split(" and ")) == sorted(premise.split(" and "))


def test_to_html_keeps_suffix_visible_when_categories_are_truncated(open_document):
    page = open_document(to_html(LONG_GROUP_MODEL))
    label, suffix = (
        page.locator(f"#node-1 .edge-{part}").bounding_box() for part in ("label", "suffix")
    )
    assert label["x"] < suffix["x"] < suffix["x"] + suffix["width"] <= label["x"] + label["width"]
    assert label["x"] + label["width"] < page.locator("#tree").bounding_box()["width"]


def test_to_html_navigates_and_collapses_with_keyboard(open_document):
    page = open_document(to_html(RESTAURANT_MODEL))
    press_keys(page, "ArrowDown", "ArrowRight", "ArrowRight")
    assert page.get_attribute("#tree", "aria-activedescendant") == "node-3"
    press_keys(page, "ArrowLeft", "ArrowLeft", "ArrowUp")
    assert (page.get_attribute(SELECTED_ROW, "id"), count_rows(page)) == ("node-1", 8)
    press_keys(page, "Enter")
    assert count_rows(page) == 4
    press_keys(page, "*")
    assert count_rows(page) == 10


def test_to_html_search_expands_ancestors_of_match(open_document):
    page = open_document(to_html(RESTAURANT_MODEL))
    page.click("#collapse-all")
    page.fill("#search", "PRICE is")
    press_keys(page, "Enter")
    assert page.inner_text("#search-status") == "2 of 2"
    assert page.inner_text(f"{SELECTED_ROW} .edge-label") == "is missing"


def test_to_html_renders_only_rows_in_viewport(open_document):
    page = open_document(to_html(build_random_model(2000)))
    assert page.inner_text("#leaf-count") == "2,000 leaves"
    press_keys(page, "*", "End")
    assert page.get_attribute(SELECTED_ROW, "id") == "node-3998"
    assert is_selection_in_viewport(page)
    page.evaluate("document.getElementById('tree').scrollTop = 28 * 2000")
    page.wait_for_selector("#node-2000")
    assert count_rows(page) < 40


def test_to_html_keeps_selection_in_viewport_when_tree_is_deep(open_document):
    page = open_document(to_html(build_deep_tree(5000)))
    press_keys(page, "*", "End")
    assert page.get_attribute(SELECTED_ROW, "aria-level") == "5001"
    assert is_selection_in_viewport(page)


def test_to_html_escapes_labels_and_title(open_document):
    title = "</script><script>window.broken=1</script>"
    model = build_model_with_names([*SPECIAL_LABELS, UNPRINTABLE_LABEL])
    page = open_document(to_html(model, title=title))
    assert page.title() == page.inner_text("h1") == title
    press_keys(page, "ArrowDown")
    for label in [*SPECIAL_LABELS, ESCAPED_LABEL]:
        texts = page.locator(f"{SELECTED_ROW} .edge-label, h2, .rule").all_text_contents()
        assert texts == [label, f"Splits on {label} ", f"column = {label}"]
        press_keys(page, "ArrowDown")
    assert page.evaluate("window.broken") is None


def test_to_html_draws_branch_lengths_to_scale(open_document):
    page = open_document(to_html(APE_PHYLOGENY))
    human, gorilla = (page.locator(f"#node-{index} .bar span").bounding_box() for index in (3, 5))
    assert human["width"] / gorilla["width"] == pytest.approx(6 / 8, abs=0.01)
    assert human["x"] + human["width"] == pytest.approx(gorilla["x"] + gorilla["width"], abs=1)


def test_to_html_counts_hidden_leaves_when_tree_is_truncated(open_document):
    page = open_document(to_html(level_tree(11), max_depth=2))
    assert page.inner_text("#leaf-count") == "1,024 leaves"


def test_to_html_counts_no_leaves_when_tree_is_empty(open_document):
    assert open_document(to_html(EMPTY)).inner_text("#leaf-count") == "0 leaves"
