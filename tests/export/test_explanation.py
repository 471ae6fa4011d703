import numpy as np
import pytest

from tests.export.model_builders import (
    build_chain_model,
    build_leaf,
    build_model,
    build_node,
    generate_test_case,
)
from treecraft import TreecraftError, explain, predict, predict_proba, subtree
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold

MULTIWAY_NODE = build_node(Multiway("c", ("tin", "zinc")), build_leaf(1, 0), build_leaf(0, 2))
MODEL = build_model(build_node(Threshold("x", 5.0), build_leaf(1, 0), MULTIWAY_NODE))


def format_explanation_lines(model, **row):
    return str(explain(model, row)).splitlines()


def test_explain_lists_each_step_for_single_path():
    assert format_explanation_lines(MODEL, x=7.5, c="zinc") == [
        "y = yes (support 2, confidence 100%)",
        "  x > 5 (it is 7.5)",
        "  c = zinc",
    ]


def test_explain_lists_paths_by_descending_weight_for_missing_value():
    assert format_explanation_lines(MODEL, x=None, c="zinc") == [
        "y = yes (75%), the average of 2 paths",
        "  75% of it: y = yes (support 2, confidence 100%)",
        "    x is missing, so 75% goes to x > 5",
        "    c = zinc",
        "  25% of it: y = no (support 1, confidence 100%)",
        "    x is missing, so 25% goes to x <= 5",
    ]


def test_explain_stops_at_multiway_split_for_unseen_category():
    assert format_explanation_lines(MODEL, x=6, c="lead") == [
        "y = yes (support 3, confidence 67%)",
        "  x > 5 (it is 6)",
        "  c is lead, which has no branch here",
    ]


def test_explain_takes_both_groups_for_unseen_category():
    split = Grouping("c", (("a", "b"), ("c",)))
    model = build_model(build_node(split, build_leaf(3, 0), build_leaf(0, 1)))
    expected_line = "    c is z, which has no branch here, so 75% goes to c in {a, b}"
    assert expected_line in format_explanation_lines(model, c="z")


def test_explain_takes_one_branch_at_missing_indicator_split():
    model = build_model(build_node(Gap("x"), build_leaf(3, 0), build_leaf(0, 1)))
    assert format_explanation_lines(model, x=np.nan) == [
        "y = yes (support 1, confidence 100%)",
        "  x is missing",
    ]


@pytest.mark.parametrize("seed", range(30))
def test_explain_matches_predict_for_random_model(seed):
    model, _, rows = generate_test_case(seed)
    explanations = [explain(model, row) for row in rows]
    if model.classes:
        probabilities = [list(explanation.probabilities.values()) for explanation in explanations]
        np.testing.assert_allclose(probabilities, predict_proba(model, rows), atol=1e-12)
    predictions = [explanation.prediction for explanation in explanations]
    expected = predict(model, rows).tolist()
    assert predictions == (expected if model.classes else pytest.approx(expected))


@pytest.mark.parametrize("seed", range(30))
def test_explain_returns_consistent_decision_paths_for_random_model(seed):
    model, _, rows = generate_test_case(seed)
    for row in rows:
        for decision_path in explain(model, row).routes:
            step_fractions = [step.share for step in decision_path.steps]
            assert decision_path.weight == pytest.approx(np.prod(step_fractions))
            end_node = subtree(decision_path.path, model.tree)
            assert decision_path.rule.summary == end_node.value.summary


def test_explain_returns_every_step_beyond_recursion_limit():
    [decision_path] = explain(build_chain_model(3000), {"x": 1e6}).routes
    assert len(decision_path.steps) == 3000


def test_explain_raises_when_column_is_absent():
    with pytest.raises(TreecraftError, match="no 'x'"):
        explain(MODEL, {"X": 1})
