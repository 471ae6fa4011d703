import pickle

import pytest

from tests.export.model_builders import (
    NO_CLASSES,
    build_chain_model,
    build_leaf,
    build_model,
    build_node,
    generate_test_case,
)
from treecraft import Leaf, predict, rules, segments
from treecraft.model.conditions import IntervalCondition, MissingCondition
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Moments

STUMP_MODEL = build_model(build_node(Threshold("x", 1.0), build_leaf(1, 0), build_leaf(1, 3)))


def satisfies_condition(row, condition):
    value = row[condition.column]
    is_missing = value is None or value != value
    if isinstance(condition, MissingCondition):
        return is_missing == condition.missing
    if is_missing:
        return False
    if isinstance(condition, IntervalCondition):
        satisfies_lower_bound = condition.lower_bound is None or value > condition.lower_bound
        satisfies_upper_bound = condition.upper_bound is None or value <= condition.upper_bound
        return satisfies_lower_bound and satisfies_upper_bound
    return value in condition.values


def find_matching_rule_indices(rule_list, row):
    return [
        index
        for index, rule in enumerate(rule_list)
        if all(satisfies_condition(row, condition) for condition in rule.conditions)
    ]


def test_rules_merges_conditions_on_same_column():
    tree = build_node(Multiway("c", ("blue", "red")), build_leaf(3, 1), build_leaf(0, 2))
    tree = build_node(Grouping("c", (("blue", "red"), ("grey", "pink"))), tree, build_leaf(1, 0))
    tree = build_node(Threshold("x", 45.0), tree, build_leaf(0, 0.5))
    tree = build_node(Threshold("x", 30.0), build_leaf(5, 0), tree)
    tree = build_node(Gap("x"), tree, build_leaf(1, 2))
    assert str(rules(build_model(tree))).splitlines() == [
        "0: if x <= 30 then y = no (support 5, confidence 100%)",
        "1: if 30 < x <= 45 and c = blue then y = no (support 4, confidence 75%)",
        "2: if 30 < x <= 45 and c = red then y = yes (support 2, confidence 100%)",
        "3: if 30 < x <= 45 and c in {grey, pink} then y = no (support 1, confidence 100%)",
        "4: if x > 45 then y = yes (support 0.5, confidence 100%)",
        "5: if x is missing then y = yes (support 3, confidence 67%)",
    ]


def test_rules_returns_conditions_and_statistics_of_leaf():
    _, rule = rules(STUMP_MODEL)
    assert rule.conditions == (IntervalCondition("x", 1.0, None),)
    assert (rule.prediction, rule.support, rule.confidence) == ("yes", 4, 0.75)


def test_rule_round_trips_through_pickle():
    _, rule = rules(STUMP_MODEL)
    assert pickle.loads(pickle.dumps(rule)) == rule


def test_rules_returns_unconditional_rule_for_single_regression_leaf():
    [rule] = rules(build_model(Leaf(Moments(8.0, 23.456789, 4.0)), NO_CLASSES))
    assert (str(rule), rule.confidence) == ("always y = 23.46 (support 8, sd 2)", None)


def test_rules_keeps_one_condition_per_column_beyond_recursion_limit():
    rule_list = rules(build_chain_model(5000))
    assert len(rule_list) == 5001
    assert {len(rule.conditions) for rule in rule_list} == {1}


def test_rules_appends_or_missing_for_branch_that_takes_missing_values():
    tree = build_node(Threshold("x", 1.0, missing=1), build_leaf(1, 0), build_leaf(0, 1))
    tree = build_node(Threshold("x", 5.0, missing=0), tree, build_leaf(1, 0))
    premises = [str(rule).split(" then")[0] for rule in rules(build_model(tree))]
    assert premises == ["if x <= 1", "if (1 < x <= 5 or missing)", "if x > 5"]


def test_rules_describes_row_fraction_for_missing_indicator_below_threshold():
    tree = build_node(Gap("x"), build_leaf(1, 0), build_leaf(0, 1))
    tree = build_node(Threshold("x", 5.0), build_leaf(1, 0), tree)
    *_, rule = rules(build_model(tree))
    assert str(rule).startswith("if x is missing (the share that takes x > 5) then")


def test_rules_repr_escapes_control_characters():
    tree = build_node(Multiway("c", ("a\nb", "\x1b[5m")), build_leaf(1, 0), build_leaf(0, 1))
    lines = repr(rules(build_model(tree))).split("\n")
    assert [line.isprintable() for line in lines] == [True, True]


@pytest.mark.parametrize("seed", range(70))
def test_segments_returns_index_of_only_matching_rule_for_random_model(seed):
    model, _, rows = generate_test_case(seed, allow_missing_branch=False)
    rule_list, rule_indices = rules(model), segments(model, rows).tolist()
    for row, rule_index, prediction in zip(rows, rule_indices, predict(model, rows), strict=True):
        matching_indices = find_matching_rule_indices(rule_list, row)
        assert (matching_indices or [-1]) == [rule_index]
        assert not matching_indices or rule_list[rule_index].prediction == prediction


def test_segments_returns_empty_array_for_no_rows():
    assert segments(build_chain_model(2), {"x": []}).tolist() == []
