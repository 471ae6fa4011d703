"""Results from textbooks, and inputs that other learners have handled incorrectly."""

from datetime import date, datetime, timedelta
from itertools import product
from math import inf, isfinite
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import treecraft as tc


def parse_table(**columns):
    """Return `columns`, with each string split into values at spaces; ? is a missing value."""
    return {
        name: [None if token == "?" else token for token in column.split()]
        if isinstance(column, str)
        else column
        for name, column in columns.items()
    }


RESTAURANT = tc.read_table(Path(__file__).parents[2] / "examples" / "restaurant.csv")
# Quinlan's weather table, without its temperature column.
WEATHER = parse_table(
    outlook="s s o r r r o s s r s o o r",
    humidity="h h h h n n n h n n n h n h",
    windy="f t f f f t t f f f t t f t",
    play="n n y y y n y n y y y y y n",
)
XOR = parse_table(constant=[5] * 4, u=[0, 0, 1, 1], v=[0, 1, 0, 1], y="a b b a")


def compute_scores(data, target="y", **options):
    return {ranked.column: ranked.score for ranked in tc.rank_splits(data, target, **options)}


def count_leaves(model):
    return sum(1 for _ in tc.leaves(model.tree))


def count_correct_predictions(model, data, target):
    return sum(tc.predict(model, data) == np.array(data.cells(target)))


def test_grow_gives_textbook_tree_for_restaurant():
    model = tc.grow(RESTAURANT, "WillWait")
    table = model.node_table
    nodes = zip(table.depths, table.conditions, table.splits, table.predictions, strict=True)
    outline = [
        (depth, f"{condition}" if split else f"{condition}: {prediction}")
        for depth, condition, split, prediction in nodes
    ]
    assert outline[1:] == [
        (1, "Patrons = Full"),
        (2, "Hungry = No: No"),
        (2, "Hungry = Yes"),
        (3, "Type = Burger: Yes"),
        (3, "Type = Italian: No"),
        (3, "Type = Thai"),
        (4, "FriSat = No: No"),
        (4, "FriSat = Yes: Yes"),
        (1, "Patrons = None: No"),
        (1, "Patrons = Some: Yes"),
    ]
    assert count_correct_predictions(model, RESTAURANT, "WillWait") == 12


@pytest.mark.parametrize("rule", [tc.chi_square(0.05), tc.max_depth(1), "max_depth=1"])
def test_grow_gives_patrons_stump_with_chi_square_or_max_depth_one(rule):
    model = tc.grow(RESTAURANT, "WillWait", stop=[rule])
    assert (model.tree.value.column, tc.height(model.tree)) == ("Patrons", 1)
    assert count_correct_predictions(model, RESTAURANT, "WillWait") == 10


ROOT_RESULTS = pytest.mark.parametrize(
    ("data", "target", "column", "expected"),
    [  # gain, gain ratio, Gini decrease and the p-value of the chi-square test
        (RESTAURANT, "WillWait", "Patrons", (0.5409, 0.3707, 0.2778, 0.0357)),
        (RESTAURANT, "WillWait", "Hungry", (0.1957, 0.1997, 0.1286, 0.0790)),
        (RESTAURANT, "WillWait", "WaitEstimate", (0.2075, 0.1158, 0.1111, 0.4459)),
        (RESTAURANT, "WillWait", "Type", (0, 0, 0, 1)),
        (WEATHER, "play", "outlook", (0.2467, 0.1564, 0.1163, 0.1698)),
        (WEATHER, "play", "humidity", (0.1518, 0.1518, 0.0918, 0.0943)),
        (WEATHER, "play", "windy", (0.0481, 0.0488, 0.0306, 0.3340)),
    ],
)


@ROOT_RESULTS
def test_rank_splits_gives_textbook_scores(data, target, column, expected):
    criteria = "gain", "gain_ratio", "gini"
    scores = [compute_scores(data, target, criterion=criterion)[column] for criterion in criteria]
    assert scores == approx(expected[:3], abs=5e-5)


@ROOT_RESULTS
def test_chi_square_stops_only_below_textbook_p_value(data, target, column, expected):
    p_value = expected[3]
    drop = [name for name in getattr(data, "column_names", data) if name not in (target, column)]
    assert count_leaves(tc.grow(data, target, drop=drop, stop=tc.chi_square(p_value - 1e-4))) == 1
    if p_value < 1:
        model = tc.grow(data, target, drop=drop, stop=tc.chi_square(p_value + 1e-4))
        assert count_leaves(model) > 1


def test_rank_splits_remainder_is_mean_entropy_for_gain():
    best = tc.rank_splits(RESTAURANT, "WillWait")[0]
    assert (best.column, best.remainder) == ("Patrons", approx(1 - 0.5409, abs=5e-5))


def test_rank_splits_remainder_is_mean_variance_for_regression():
    ranking = tc.rank_splits({"x": [1, 1, 2, 2, 2]}, [0.5, 2.5, 9.5, 9.5, 9.5])
    assert ranking[0].remainder == approx(2 / 5)


def test_grow_divides_missing_rows_as_j48_does():
    # The 1984 House votes on the physician fee freeze (Congressional Quarterly Almanac).
    votes = parse_table(fee="n n y y ? ?", party="d r d r d r")
    model = tc.grow(votes, "party", weights=[245, 2, 14, 163, 8, 3])
    no_votes = model.tree.children[0].value
    assert (no_votes.weight, no_votes.counts[1]) == approx((253.41, 3.75), abs=0.005)


def test_gain_ratio_ranks_identifier_column_lower_than_gain_does():
    data = parse_table(ID="a b c d e f g h", A="u u u u u v v v", y="T T T T F F F F")
    assert compute_scores(data) == approx({"ID": 1, "A": 0.5488}, abs=5e-5)
    ratios = compute_scores(data, criterion="gain_ratio")
    assert ratios == approx({"ID": 0.3333, "A": 0.575}, abs=5e-5)
    assert tc.grow(data, "y", criterion="gain_ratio").tree.value.column == "A"


def test_rank_splits_gain_ignores_missing_values_in_other_columns():
    data = parse_table(A="a a a b ? ?", B="u u v v u v", y="T T F F F T")
    for columns in (data, dict(reversed(data.items()))):
        assert compute_scores(columns)["B"] == approx(0.0817, abs=5e-5)


def test_grow_divides_missing_rows_among_all_branches():
    model = tc.grow(parse_table(A="a b ? ? ?", y="T F F F F"), "y")
    assert model.tree.children[0].value.counts == (1.5, 1)


def test_rank_splits_gain_is_not_negative_with_missing_values():
    assert compute_scores(parse_table(A="a a b b ? ? ? ?", y="T F T F T F T F")) == {"A": 0}


def test_grow_ignores_column_with_only_missing_values():
    data = parse_table(A="? ? ? ? ? ?", B="u u u u v v", y="T T T F F F")
    assert tc.grow(data, "y").tree.value.column == "B"


def test_predict_proba_averages_branches_for_missing_value():
    model = tc.grow(parse_table(A="a a a a a b b b b", y="T T T F F F F F F"), "y")
    assert tc.predict_proba(model, {"A": [None]})[0] == approx([2 / 3, 1 / 3])


def test_predict_uses_node_distribution_for_unseen_category():
    model = tc.grow(parse_table(metal="tin tin tin zinc zinc", y="a a a b b"), "y")
    assert tc.predict_row(model, {"metal": "lead"}) == "a"
    assert tc.predict_proba(model, {"metal": ["lead"] * 3})[:, 0] == approx(0.6)


def test_grow_splits_at_zero_gain_except_on_constant_column():
    model = tc.grow(XOR, "y")
    assert count_leaves(model) == 4
    assert {node.value.column for node in tc.preorder(model.tree) if node.children} == {"u", "v"}


def test_chi_square_stops_split_with_zero_gain():
    repeated_xor = {name: values * 25 for name, values in XOR.items()}
    assert count_leaves(tc.grow(repeated_xor, "y", stop="chi_square")) == 1


@pytest.mark.parametrize(
    "values",
    [
        [1e-9, 2e-9, 3e-9, 4e-9],
        [1700000001, 1700000002, 1700000003, 1700000004],
        [2**62 + 1, 2**62 + 2, 2**62 + 3, 2**62 + 4],
        np.array([-(2**63), -(2**63) + 1, 2**63 - 2, 2**63 - 1]),
        [1 + index * 2**-52 for index in range(4)],
        [0.0, 5e-324, 1e-323, 1.5e-323],
        np.array([1 + index * 2**-23 for index in range(4)], np.float32),
        [date(2024, 2, 27) + timedelta(index) for index in range(4)],
        [datetime(2500, 1, 1) + timedelta(microseconds=index) for index in range(4)],
    ],
)
def test_grow_separates_nearly_equal_values(values):
    model = tc.grow({"x": values}, list("aabb"))
    assert count_leaves(model) == 2
    assert list(tc.predict(model, {"x": values})) == list("aabb")
    assert [tc.predict_row(model, {"x": value}) for value in values] == list("aabb")
    assert type(model.tree.value.threshold) is type(np.asarray(values).tolist()[0])


@pytest.mark.parametrize(
    "values", [[1.6e308, 1.7e308], [-inf, inf], [-inf, -1e308], [1e308, inf], [-1.7e308, 1.7e308]]
)
def test_grow_gives_finite_threshold_for_extreme_values(values):
    model = tc.grow({"x": values}, ["a", "b"])
    assert isfinite(model.tree.value.threshold)
    assert list(tc.predict(model, {"x": values})) == ["a", "b"]


def test_grow_treats_negative_zero_as_zero():
    assert count_leaves(tc.grow({"x": [-0.0, 0.0]}, ["a", "b"])) == 1


def test_render_prints_threshold_that_predict_uses():
    model = tc.grow(parse_table(x=[0.1, 0.1, 0.2, 0.2], y="a a b b"), "y")
    assert "x <= 0.15:" in tc.render(model)
    assert list(tc.predict(model, {"x": [0.15, np.nextafter(0.15, 1)]})) == ["a", "b"]


def test_min_samples_compares_weight_instead_of_row_count():
    weighted = tc.grow({"x": [1, 2]}, ["a", "b"], weights=[20, 20], stop=tc.min_samples(10))
    repeated = tc.grow({"x": [1, 2] * 20}, ["a", "b"] * 20, stop=tc.min_samples(10))
    assert weighted.tree == repeated.tree
    assert count_leaves(weighted) == 2


def test_grow_distinguishes_similar_column_names():
    data = {"net-kg": [1, 2, 1, 2], "net kg": [1, 1, 2, 2], "y": list("aabb")}
    assert tc.grow(data, "y").tree.value.column == "net kg"


def test_render_prints_categories_with_special_characters_unchanged():
    categories = ["m,n", "p q", "it's", "R&D", "<b>", "root", "None"]
    text = tc.render(tc.grow({"x": categories}, categories))
    assert all(f"x = {category}: {category} " in text for category in categories)


@pytest.mark.parametrize(
    "targets", [[1e-9, 1e-9, 3e-9, 3e-9], [1e9 + offset for offset in (0.1, 0.1, 0.3, 0.3)]]
)
def test_grow_splits_regression_targets_of_any_scale(targets):
    model = tc.grow({"x": [1, 2, 3, 4]}, targets, task="regression")
    assert count_leaves(model) == 2
    assert list(tc.predict(model, {"x": [1, 2, 3, 4]})) == targets


def test_grow_returns_usable_model_for_single_row():
    for values, labels in product(([1.5], ["p"]), (["a"], [True])):
        model = tc.grow({"x": values}, labels)
        assert list(tc.predict(model, {"x": values})) == labels
        assert tc.predict_proba(model, {"x": []}).shape == (0, 1)


def test_grow_returns_leaf_for_single_class():
    assert count_leaves(tc.grow({"x": [1, 2, 3]}, ["a"] * 3)) == 1


def test_predict_returns_empty_array_for_no_rows():
    assert tc.predict(tc.grow(XOR, "y"), {"u": [], "v": []}).shape == (0,)
