from itertools import product

import numpy as np
import pytest
from attrs import evolve

from treecraft import Leaf, Model, Node, TreecraftError
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Decision, Moments, Tally
from treecraft.table.kinds import Feature

FEATURES = (
    Feature("x", "number"),
    Feature("flag", "boolean", categorical=True),
    Feature("grade", "text", categorical=True, ordered=True),
    Feature("city", "text", categorical=True),
)


def build_leaf_model(counts, costs):
    target = Feature("y", "text", categorical=True)
    return Model(Leaf(Tally(counts)), FEATURES, target, tuple("abcd"[: len(counts)]), costs=costs)


def build_stump(split, monotonic):
    """Return a stump whose branches have the means 0 and 4, and the weights 3 and 1."""
    leaves = Leaf(Moments(3.0, 0.0, 0.0)), Leaf(Moments(1.0, 4.0, 0.0))
    tree = Node(Decision(split, Moments(4.0, 1.0, 3.0)), leaves)
    return Model(tree, FEATURES, Feature("y", "number"), monotonic=monotonic)


def test_decision_score_columns_is_estimate_columns_without_costs():
    table = build_leaf_model((1.0, 2.0), ()).node_table
    assert table.decision_score_columns is table.estimate_columns


@pytest.mark.parametrize("seed", range(30))
def test_predictions_minimize_the_cost_of_the_dense_matrix(seed):
    random = np.random.default_rng(seed)
    counts, matrix, costs = random.integers(1, 5, 4), 1 - np.eye(4), []
    for true, predicted in product(range(4), repeat=2):
        if random.random() < seed / 20:
            matrix[true, predicted] = random.integers(4)
            costs.append(("abcd"[true], "abcd"[predicted], matrix[true, predicted]))
    table = build_leaf_model(tuple(counts.tolist()), tuple(costs)).node_table
    expected = "abcd"[(counts @ matrix).argmin()]
    assert table.predictions == [expected] == [table.predict_from_estimate(table.estimates[0])]


@pytest.mark.parametrize("unit", [1e-30, 1e-12, 0.1, 1, 1e12, 1e30])
@pytest.mark.parametrize(("count", "expected"), [(6.999, "a"), (7.0, "a"), (7.001, "b")])
def test_predictions_break_ties_alike_in_any_cost_unit(unit, count, expected):
    costs = (("a", "b", 7 * unit), ("b", "a", unit))
    assert build_leaf_model((1.0, count), costs).node_table.predictions == [expected]


def test_predictions_compare_small_costs_beside_a_huge_cost():
    assert build_leaf_model((0.0, 1.0, 9.0), (("a", "b", 1e15),)).node_table.predictions == ["c"]


@pytest.mark.parametrize(
    ("split", "data_direction"),
    [
        (Threshold("x", 0.5), 1),
        (Multiway("flag", (False, True)), 1),
        (Multiway("flag", (True, False)), -1),
        (Grouping("flag", ((True,), (False,))), -1),
        (Grouping("grade", (("low",), ("high",))), 1),
    ],
)
def test_estimates_are_pooled_only_against_the_constraint(split, data_direction):
    for direction, expected in (data_direction, [1, 0, 4]), (-data_direction, [1, 1, 1]):
        assert build_stump(split, ((split.column, direction),)).node_table.predictions == expected


def test_estimates_are_unconstrained_at_a_missing_indicator():
    assert build_stump(Gap("x"), (("x", -1),)).node_table.predictions == [1, 0, 4]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"costs": {("a", "b"): 5}}, "must be a tuple of"),
        ({"costs": (("a", "z", 5),)}, "not a class"),
        ({"costs": (("a", "b", -5),)}, "is -5"),
        ({"monotonic": {"x": 1}}, "must be a tuple of"),
        ({"monotonic": (("z", 1),)}, "not a feature"),
        ({"monotonic": (("x", 0),)}, "is 0"),
        ({"monotonic": (("city", 1),)}, "without an order"),
    ],
)
def test_node_table_raises_for_invalid_field(fields, message):
    with pytest.raises(TreecraftError, match=message):
        _ = evolve(build_leaf_model((1.0, 2.0), ()), **fields).node_table


def test_node_table_raises_for_a_constrained_split_with_an_empty_group():
    with pytest.raises(TreecraftError, match="two branches"):
        _ = build_stump(Grouping("flag", ((False, True), ())), (("flag", 1),)).node_table
