import random
import re

import pytest

import treecraft as tc
from tests.export.model_builders import NO_CLASSES, build_leaf, build_model, build_node
from treecraft.cli.summaries import format_held_out_score, format_importances
from treecraft.learn.metrics import ClassificationScores
from treecraft.model.formatting import format_percentage
from treecraft.model.splits import Threshold
from treecraft.model.values import Moments


def format_explanation(model):
    return repr(tc.explain(model, {"x": 0}))


def format_rules(model):
    return repr(tc.rules(model))


all_outputs = pytest.mark.parametrize(
    "format_model",
    [tc.render, format_rules, format_explanation, tc.to_svg, tc.to_html, tc.to_dot, tc.to_mermaid],
)


@pytest.mark.parametrize(
    ("fraction", "min_decimals", "expected"),
    [
        (0.994, 0, "99%"),
        (0.995, 0, "99.5%"),
        (0.9996, 0, "99.96%"),
        (1 - 1e-12, 0, ">99.99%"),
        (1 - 2e-16, 0, "100%"),
        (0.005, 0, "0.5%"),
        (5e-324, 0, "<0.01%"),
        (-0.0, 0, "0%"),
        (0.9996, 1, "99.96%"),
        (1.0, 1, "100.0%"),
    ],
)
def test_format_percentage_adds_decimals_only_near_0_and_1(fraction, min_decimals, expected):
    assert format_percentage(fraction, min_decimals) == expected


def test_format_percentage_stays_between_0_and_100_for_uncertain_fraction():
    rng = random.Random(0)
    for distance in (10 ** rng.uniform(-13, -1) for _ in range(1000)):
        for fraction in (distance, 1 - distance):
            percentage = float(format_percentage(fraction).strip("<>%"))
            assert 0 < percentage < 100
            assert percentage == pytest.approx(100 * fraction, abs=0.5)


@all_outputs
def test_output_shows_decimal_for_nearly_pure_leaf(format_model):
    assert "99.6%" in format_model(build_model(build_leaf(110, 24890)))


@all_outputs
def test_output_shows_no_certainty_for_smoothed_pure_leaf(format_model):
    tree = build_node(Threshold("x", 1.0), build_leaf(1000, 0), build_leaf(0, 1000))
    assert "99.8%" in format_model(build_model(tree, smoothing=4.0))


@all_outputs
def test_output_shows_no_sign_for_negative_zero(format_model):
    leaf = tc.Leaf(Moments(1.0, -0.0, 0.0))
    model = build_model(build_node(Threshold("x", -0.0), leaf, leaf), NO_CLASSES)
    assert not re.search(r'(?:[ ">]-|#45;)0(?![\d.])', format_model(model))


def test_explain_shows_no_certainty_for_small_row_fraction():
    tree = build_node(Threshold("x", 1.0), build_leaf(9990, 0), build_leaf(0, 10))
    text = repr(tc.explain(build_model(tree), {"x": None}))
    assert text.startswith("y = no (99.9%)")
    assert "0.1% of it" in text
    assert "so 0.1% goes" in text


def test_scores_show_no_certainty_for_one_error():
    baseline = ClassificationScores(5000, 0.0002, 0.5, (), ())
    scores = ClassificationScores(5000, 0.9998, 0.1, (), (), baseline)
    for text in (str(scores), format_held_out_score(scores)):
        assert re.findall(r"[\d.]+%", text) == ["99.98%", "0.02%"]


def test_format_importances_shows_no_certainty_for_dominant_feature():
    assert list(format_importances({"x": 0.997, "z": 0.003})) == ["Feature importances: x 99.7%."]


def build_regression_model(smoothing):
    leaves = tc.Leaf(Moments(120.0, 5076.0, 250000.0)), tc.Leaf(Moments(240.0, 3700.0, 250000.0))
    return build_model(build_node(Threshold("x", 1.0), *leaves), NO_CLASSES, smoothing)


@all_outputs
def test_output_labels_smoothed_value_and_shows_mean(format_model):
    text = format_model(build_regression_model(15.0))
    assert "smoothed" in text
    assert "mean 5076" in text


@all_outputs
@pytest.mark.parametrize("smoothing", [0.0, 1e-3])
def test_output_has_no_label_when_value_prints_as_mean(format_model, smoothing):
    text = format_model(build_regression_model(smoothing))
    assert "smoothed" not in text
    assert "mean 5076" not in text
