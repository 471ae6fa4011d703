from xml.etree import ElementTree

import pytest

from tests.export.model_builders import build_vector_stump_model
from treecraft import to_dot, to_html, to_mermaid, to_svg

MARKUP_NAMES = ("</script><b>R&D", 'a"\\N\x00\nb')
MANY_NAMES = [f"output {index} {'with a long name ' * 20}" for index in range(50)]


def list_svg_texts(svg, tag="text"):
    return [element.text for element in ElementTree.fromstring(svg).iterfind(f".//{{*}}{tag}")]


def test_to_svg_shows_outputs_and_names_the_colored_one():
    texts = list_svg_texts(to_svg(build_vector_stump_model(("a", "b"), smoothing=1.0)))
    assert {"Color: a", "a: -0.75", "b: 1.5", "smoothed", "raw -1.5, 3", "b: -1.5"} <= set(texts)


def test_repr_svg_keeps_values_and_stays_small_for_many_outputs():
    svg = build_vector_stump_model(MANY_NAMES)._repr_svg_()
    root, texts = ElementTree.fromstring(svg), list_svg_texts(svg)
    assert max(int(root.get("width")), int(root.get("height"))) < 500
    assert texts.count("+46 more") == 3
    assert any(text.endswith("…: -1.5") for text in texts)
    assert any(MANY_NAMES[-1] in tooltip for tooltip in list_svg_texts(svg, "title"))


def test_to_svg_keeps_output_names_as_text():
    texts = list_svg_texts(to_svg(build_vector_stump_model(MARKUP_NAMES)))
    assert {"</script><b>R&D: -1.5", "</script><b>R&D: 1.5"} <= set(texts)


def test_to_dot_keeps_output_names_as_text(run_graphviz):
    texts = list_svg_texts(run_graphviz(to_dot(build_vector_stump_model(MARKUP_NAMES))))
    assert {"</script><b>R&D: 2.5", "</script><b>R&D: 1.5"} <= set(texts)


def test_to_mermaid_keeps_output_names_as_text():
    source = to_mermaid(build_vector_stump_model(MARKUP_NAMES))
    assert not set("<>&\0\\") & set(source.replace("<br>", ""))


@pytest.mark.parametrize("output_names", [MANY_NAMES, MARKUP_NAMES])
def test_to_html_lists_every_output_of_selected_node(open_document, output_names):
    page = open_document(to_html(build_vector_stump_model(output_names, smoothing=1.0)))
    page.locator(".row").nth(1).click()
    table_rows = page.locator("aside tr")
    assert table_rows.count() == len(output_names)
    cells = table_rows.first.locator("td").all_text_contents()
    assert cells == [output_names[0], "-0.75", "raw -1.5"]
