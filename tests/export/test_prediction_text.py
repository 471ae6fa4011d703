import pickle
import re

import pytest
from attrs import evolve

from tests.export.model_builders import (
    NO_CLASSES,
    build_leaf,
    build_model,
    build_node,
    build_vector_stump_model,
)
from treecraft import Leaf, explain, render, rules, to_dot, to_html, to_mermaid, to_svg
from treecraft.model.splits import Threshold
from treecraft.model.values import Moments, Tally

for_each_format = pytest.mark.parametrize(
    "format_model",
    [
        render,
        rules,
        lambda model: explain(model, {"x": None}),
        to_svg,
        to_dot,
        to_mermaid,
        lambda model: re.search('"nodes":.*', to_html(model))[0],
    ],
    ids=["render", "rules", "explain", "svg", "dot", "mermaid", "html"],
)


@pytest.mark.parametrize(
    ("output_names", "smoothing", "expected_label", "expected_conclusion"),
    [
        ((), 0, "-1.5 (n 1)", "y = -1.5 (support 1)"),
        (("effect",), 0, "effect -1.5 (n 1)", "effect = -1.5 (support 1)"),
        (("a", "b"), 0, "a -1.5, b 3 (n 1)", "a = -1.5, b = 3 (support 1)"),
        (("a",), 1, "a -0.75 smoothed (raw -1.5, n 1)", "a = -0.75 smoothed (raw -1.5, support 1)"),
        (
            ("a", "b"),
            1,
            "a -0.75, b 1.5 smoothed (raw a -1.5, b 3, n 1)",
            "a = -0.75, b = 1.5 smoothed (raw a -1.5, b 3, support 1)",
        ),
    ],
)
def test_render_and_rules_name_each_output(
    output_names, smoothing, expected_label, expected_conclusion
):
    model = build_vector_stump_model(output_names, smoothing=smoothing)
    assert render(model).splitlines()[1].endswith(f"x <= 0.5: {expected_label}")
    assert pickle.loads(pickle.dumps(rules(model)[0])).conclusion == expected_conclusion


def test_explain_prints_average_of_each_output():
    explanation = explain(build_vector_stump_model(("a", "b")), {"x": None})
    assert repr(explanation).startswith("a = 1.5, b = -3, the average of 2 paths\n")


@for_each_format
def test_output_distinguishes_close_estimates_of_large_magnitude(format_model):
    text = str(format_model(build_vector_stump_model(("a", "b"), (1e9 + 0.1, 1e9 + 0.3))))
    assert all(value in text for value in ("1000000000.1", "1000000000.3", "2000000000.6"))


def test_render_ignores_rounding_error_between_siblings():
    model = build_vector_stump_model((), (1 / 3, 1 / 3 + 1e-16))
    assert render(model).count(" 0.3333 (") == 3


@for_each_format
def test_output_shows_probability_of_predicted_class_when_model_has_costs(format_model):
    tree = build_node(Threshold("x", 0.5), build_leaf(7, 3), build_leaf(6, 4))
    text = str(format_model(evolve(build_model(tree), costs=(("yes", "no", 5.0),))))
    assert "30%" in text
    assert not re.search(r"\b70%", text)


@for_each_format
@pytest.mark.parametrize("has_objective", [False, True])
def test_output_labels_clipped_estimate_as_constrained(format_model, has_objective):
    leaves = Leaf(Moments(1.0, -1.5, 0.0)), Leaf(Moments(3.0, 2.5, 0.0))
    model = build_model(build_node(Threshold("x", 0.5), *leaves), NO_CLASSES)
    model = build_vector_stump_model(()) if has_objective else model
    text = str(format_model(evolve(model, monotonic=(("x", -1),))))
    assert "constrained" in text
    assert ("raw 2.5" if has_objective else "mean 2.5") in text
    assert "smoothed" not in text


def build_class_model(left_summary, **fields):
    """Return a stump whose right leaf has no rows of the class "no"."""
    tree = build_node(Threshold("x", 0.5), Leaf(left_summary), build_leaf(0, 4))
    return evolve(build_model(tree), **fields)


@pytest.mark.parametrize(
    ("summary", "fields", "expected_label", "expected_confidence"),
    [
        (Tally((3, 1)), {}, "no 75%", "75%"),
        (Tally((3, 1)), {"smoothing": 4}, "no 56% smoothed", "56% smoothed, raw 75%"),
        (Tally((3, 1)), {"smoothing": 1e-3}, "no 75%", "75%"),
        (Tally((3, 1), (0.4, 0.6)), {}, "no 75%", "75%"),
        (Tally((3, 1), (0.751, 0.249)), {"smoothing": 1}, "no 75%", "75%"),
        (
            Tally((3, 1), (0.25, 0.75)),
            {"smoothing": 1},
            "yes 75% smoothed",
            "75% smoothed, raw 25%",
        ),
        (
            Tally((2, 2), (0.499, 0.501)),
            {"smoothing": 1},
            "yes 50% smoothed",
            "50% smoothed, raw 50%",
        ),
        (Tally((4, 0), (0.4, 0.6)), {"smoothing": 1}, "yes 60% smoothed", "60% smoothed, raw 0%"),
        (Tally((0, 0), (0.9, 0.1)), {"smoothing": 1}, "no 90%", "90%"),
        (Tally((3, 1)), {"class_weights": (3, 1)}, "no 90% weighted", "90% weighted, raw 75%"),
        (Tally((3, 1)), {"class_weights": (2, 2)}, "no 75%", "75%"),
        (Tally((3, 0)), {"class_weights": (0, 1)}, "no 50% weighted", "50% weighted, raw 100%"),
        (
            Tally((3, 1)),
            {"class_weights": (3, 1), "smoothing": 1e-3},
            "no 90% weighted",
            "90% weighted, raw 75%",
        ),
        (
            Tally((3, 1)),
            {"class_weights": (3, 1), "smoothing": 4},
            "no 77% smoothed",
            "77% smoothed, raw 75%",
        ),
        (
            Tally((3, 1)),
            {"monotonic": (("x", -1),)},
            "yes 62% constrained",
            "62% constrained, raw 25%",
        ),
        (Tally((3, 1)), {"monotonic": (("x", 1),)}, "no 75%", "75%"),
        (
            Tally((3, 1)),
            {"monotonic": (("x", 1),), "smoothing": 4},
            "no 56% smoothed",
            "56% smoothed, raw 75%",
        ),
        (Tally((3, 1)), {"costs": (("yes", "no", 5.0),), "smoothing": 1e-3}, "yes 25%", "25%"),
    ],
)
def test_render_and_rules_label_probability_when_counts_would_print_differently(
    summary, fields, expected_label, expected_confidence
):
    model = build_class_model(summary, **fields)
    assert f"x <= 0.5: {expected_label} (" in render(model)
    rule = pickle.loads(pickle.dumps(rules(model)[0]))
    assert rule.conclusion.endswith(f", confidence {expected_confidence})")
    assert repr(explain(model, {"x": 0})).startswith(rule.conclusion)


def test_render_ignores_rounding_error_when_constraint_clips_nothing():
    for count in range(101, 200, 2):  # Each percentage is halfway between two integers.
        model = build_class_model(Tally((count, 200 - count)), monotonic=(("x", 1),))
        assert "constrained" not in render(model)


@for_each_format
@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        ({"smoothing": 1}, "60% smoothed"),
        ({"class_weights": (3, 1)}, "90% weighted"),
        ({"monotonic": (("x", -1),)}, "62% constrained"),
        ({}, "75%"),
    ],
)
def test_output_labels_adjusted_probability(format_model, fields, expected_text):
    text = str(format_model(build_class_model(Tally((3, 1), (0.4, 0.6)), **fields)))
    assert expected_text in text
    assert set(re.findall("smoothed|weighted|constrained", text)) == set(expected_text.split()[1:])


def test_to_svg_labels_prediction_in_tooltip_only_when_probability_is_adjusted():
    summary = Tally((3, 1), (0.4, 0.6))
    assert "<title>yes 60% smoothed\nno: 3\n" in to_svg(build_class_model(summary, smoothing=1))
    assert "<title>no\nno: 3\n" in to_svg(build_class_model(summary))


@for_each_format
def test_output_labels_stored_regression_estimate_as_smoothed(format_model):
    leaves = Leaf(Moments(1.0, -1.5, 0.0, (0.125,))), Leaf(Moments(3.0, 2.5, 0.0, (2.5,)))
    model = build_model(build_node(Threshold("x", 0.5), *leaves), NO_CLASSES, smoothing=1.0)
    text = str(format_model(model)).replace("#45;", "-")  # Mermaid escapes a minus sign.
    assert all(expected in text for expected in ("0.125", "smoothed", "mean -1.5"))
