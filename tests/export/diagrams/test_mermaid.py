import re

import pytest

from tests.export.diagrams.sample_trees import APE_PHYLOGENY, RESTAURANT_MODEL, SPECIAL_LABELS
from treecraft import Leaf, to_mermaid


def export_label(text):
    """Return the Mermaid source between the quotes of the label of `Leaf(text)`."""
    return re.fullmatch(r'flowchart TB\n  n0\("([^"]+)"\)\n', to_mermaid(Leaf(text)))[1]


def test_to_mermaid_labels_edges_and_leaves_of_model():
    lines = to_mermaid(RESTAURANT_MODEL).splitlines()
    assert '  n0 ---|"None"| n8("No 100%<br>No: 2<br>2 rows (0.2%)")' in lines


def test_to_mermaid_assigns_one_style_per_class():
    lines = to_mermaid(RESTAURANT_MODEL).splitlines()
    assert [line for line in lines if "class " in line] == [
        "  class n3,n4,n9 c0",
        "  class n6,n7,n8 c1",
    ]


def test_to_mermaid_is_horizontal_with_lengths_on_edges_for_phylogeny():
    source = to_mermaid(APE_PHYLOGENY)
    assert source.startswith('flowchart LR\n  n0("#32;")\n  n0 ---|"8"| n1("100")')


@pytest.mark.parametrize("text", SPECIAL_LABELS)
def test_to_mermaid_encodes_special_characters_as_entities(text):
    encoded = export_label(text).replace("<br>", "")
    assert not re.search(r"""[][<>&"'`*{}|\\$#;]""", re.sub(r"#\d+;", "", encoded))
    decoded = re.sub(r"#(\d+);", lambda match: chr(int(match[1])), encoded)
    assert decoded.replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize("text", ["direction LR", "fa:fa-car", "1. item", "- dash", "_em_", "%%"])
def test_to_mermaid_escapes_mermaid_and_markdown_syntax(text):
    assert text not in export_label(text)


def test_to_mermaid_leaves_safe_text_unescaped():
    assert export_label("net-kg bill_mm 2.5, 10% 楓") == "net-kg bill_mm 2.5, 10% 楓"
