import re

import pytest

from tests.export.diagrams.sample_trees import (
    APE_PHYLOGENY,
    ESCAPED_LABEL,
    REGRESSION_MODEL,
    RESTAURANT_MODEL,
    SPECIAL_LABELS,
    UNPRINTABLE_LABEL,
    build_flat_tree,
    build_model_with_names,
    build_multiclass_model,
    extract_text_lines,
)
from treecraft import Leaf, to_dot


def join_without_whitespace(lines):
    return re.sub(r"\s", "", "".join(filter(None, lines)))


@pytest.mark.parametrize(
    ("tree", "expected_lines"),
    [
        (
            RESTAURANT_MODEL,
            {"Patrons", "None", "≤ 12.5", "is missing", "Yes: 1,200", "1,200 rows (99%)"},
        ),
        (REGRESSION_MODEL, {"carat", "> 1", "mean 20", "40", "sd 2"}),
        (APE_PHYLOGENY, {"human", "98", "14"}),
        (build_multiclass_model(200), {"class 199: 200", "+197 more"}),
        (build_model_with_names(["", " ", "a\n\nb"]), {'""', '" "', "b"}),
    ],
)
def test_to_dot_renders_in_graphviz_without_warnings(tree, expected_lines, run_graphviz):
    lines = extract_text_lines(run_graphviz(to_dot(tree)))
    assert expected_lines <= {(line or "").strip() for line in lines}


def test_to_dot_has_an_edge_for_each_branch(run_graphviz):
    edges = re.findall(r"<title>n(\d+)&#45;&gt;n(\d+)<", run_graphviz(to_dot(RESTAURANT_MODEL)))
    assert sorted(map("".join, edges)) == ["01", "08", "09", "12", "15", "23", "24", "56", "57"]


def test_to_dot_escapes_text_in_quoted_labels(run_graphviz):
    tree = build_flat_tree([*SPECIAL_LABELS, UNPRINTABLE_LABEL])
    text = join_without_whitespace(extract_text_lines(run_graphviz(to_dot(tree))))
    assert text == join_without_whitespace(["top", *SPECIAL_LABELS, ESCAPED_LABEL])


def test_to_dot_escapes_text_in_tables_and_edge_labels(run_graphviz):
    model = build_model_with_names([*SPECIAL_LABELS, UNPRINTABLE_LABEL])
    text = join_without_whitespace(extract_text_lines(run_graphviz(to_dot(model))))
    for label in [*SPECIAL_LABELS, ESCAPED_LABEL]:
        # Once as a category, once as a column and twice as a prediction.
        assert text.count(join_without_whitespace([label])) >= 4


def test_to_dot_truncates_label_when_it_exceeds_graphviz_limit(run_graphviz):
    assert extract_text_lines(run_graphviz(to_dot(Leaf("&" * 20_000))))[-1].endswith("&…")
