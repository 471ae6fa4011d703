from datetime import date

import numpy as np
import pytest
from attrs import astuple

import treecraft as tc
from tests.learn.helpers import TASKS, generate_noisy_table
from treecraft import TreecraftError, collapse, force_split, grow, predict, recount, subtree

DATA = generate_noisy_table(120)


def get_summary_array(model):
    return np.array([np.hstack(astuple(node.value.summary)) for node in tc.preorder(model.tree)])


def test_collapse_replaces_only_the_subtree_at_the_path():
    model = grow(DATA, "y")
    edited = collapse(iter([0]), model)
    assert edited.tree.children[0] == tc.Leaf(model.tree.children[0].value.summary)
    assert edited.tree.children[1] is model.tree.children[1]


@pytest.mark.parametrize("task", TASKS)
def test_recount_changes_nothing_on_the_training_rows(task):
    data, weights = generate_noisy_table(200, task=task, missing_fraction=0.2), np.arange(200) % 3
    model = grow(data, "y", stop="max_depth=2", weights=weights)
    recounted = recount(model, data, weights=weights)
    np.testing.assert_allclose(get_summary_array(recounted), get_summary_array(model))


def test_recount_gives_an_empty_node_the_prediction_of_its_parent(tmp_path):
    model = grow({"x": [1, 2], "y": [0.5, 1.5]}, "y")
    tc.save(tmp_path / "model.json", recount(model, {"x": [0, 1], "y": [2, 4]}))
    assert predict(tc.load(tmp_path / "model.json"), {"x": [0, 9]}).tolist() == [3, 3]


def test_recount_raises_for_an_unseen_class():
    with pytest.raises(TreecraftError, match="class 'd'"):
        recount(grow(DATA, "y"), DATA | {"y": ["d"] * 120})


def test_recount_rescales_smoothing_when_weights_are_much_smaller():
    weighted, unweighted = tc.fit(DATA, "y", weights=[5000] * 120), tc.fit(DATA, "y")
    assert recount(weighted, DATA).smoothing == pytest.approx(unweighted.smoothing)


def test_recount_keeps_smoothing_when_there_are_fewer_rows():
    model = tc.fit(DATA, "y")
    assert recount(model, generate_noisy_table(20)).smoothing == model.smoothing


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("column", ["z", "kind"])
def test_force_split_selects_the_best_split_for_the_rows_of_the_node(column, task):
    data = generate_noisy_table(120, task=task)
    model = grow(data, "y", stop="max_depth=1")
    is_in_node = tc.segments(model, data) == 1
    node_data = {name: data[name][is_in_node] for name in (column, "y")}
    expected = grow(node_data, "y", stop="max_depth=1", multiway=False).tree
    actual = subtree((1,), force_split((1,), column, model, data).tree)
    assert actual.value.split == expected.value.split
    assert actual.children[0].value.weight == expected.children[0].value.weight


def test_force_split_divides_missing_values_between_the_branches():
    days = [date(2020, 1, day) for day in (1, 2, 3, 4)]
    data = {"day": [*days, None], "u": [0, 0, 1, 1, 1], "y": list("aabbb")}
    edited = force_split((), "day", grow(data, "y"), data, threshold=days[0])
    assert [child.value.counts for child in edited.tree.children] == [(1, 0.25), (1, 2.75)]


@pytest.mark.parametrize(("threshold", "values"), [(2.5, [1, 2, 3, 4]), (None, [1, 2.25, 2.5, 4])])
def test_force_split_round_trips_a_fractional_threshold_on_integers(threshold, values, tmp_path):
    data = {"x": [1, 2, 3, 4], "y": list("aabb")}
    edited = force_split((), "x", grow(data, "y"), data | {"x": values}, threshold=threshold)
    tc.save(tmp_path / "model.json", edited)
    assert predict(tc.load(tmp_path / "model.json"), {"x": values}).tolist() == data["y"]


def test_force_split_accepts_a_matrix():
    x, y = np.column_stack([DATA["x"], DATA["z"]]), DATA["y"]
    assert force_split(iter([0]), "x1", grow(x, y), x, y).tree.children[0].value.column == "x1"


def test_force_split_uses_a_missing_indicator_when_the_column_is_constant():
    data = {"x": [7, 7, None, None], "z": [1, 2, 1, 2], "y": list("aabb")}
    assert "x is missing: b 100%" in tc.render(force_split((), "x", grow(data, "y"), data))


@pytest.mark.parametrize(
    ("column", "replaced_columns", "threshold", "message"),
    [
        ("knd", {}, None, "Did you mean 'kind'"),
        ("kind", {}, 3, "takes no threshold"),
        ("z", {}, np.nan, "threshold is nan"),
        ("z", {"z": np.zeros(120)}, None, "allow no split"),
        ("z", {"z": np.full(120, np.nan)}, 0, "No row"),
    ],
)
def test_force_split_raises_for_an_impossible_split(column, replaced_columns, threshold, message):
    with pytest.raises(TreecraftError, match=message):
        force_split((), column, grow(DATA, "y"), DATA | replaced_columns, threshold=threshold)


MISSING_DATA = {"x": [1, 2, 3, 4, 5, None, None], "z": [1, 2, 1, 2, 1, 2, 1], "y": list("aabbbaa")}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("max_leaves", [1, 4])
@pytest.mark.parametrize(
    ("column", "options"),
    [("z", {}), ("z", {"threshold": 0}), ("kind", {}), ("kind", {"multiway": True})],
)
def test_force_split_sends_each_row_to_one_leaf_for_fitted_model(column, options, max_leaves, task):
    data = generate_noisy_table(200, task=task, missing_fraction=0.2)
    model = tc.fit(data, "y", max_leaves=max_leaves)
    edited = force_split((0,) if model.tree.children else (), column, model, data, **options)
    leaf_weights = [rule.support for rule in tc.rules(edited)]
    assert np.bincount(tc.segments(edited, data)).tolist() == leaf_weights


@pytest.mark.parametrize("threshold", [None, 2])
@pytest.mark.parametrize(("row_count", "expected"), [(7, (0, False)), (5, (1, True))])
def test_force_split_learns_missing_branch_or_takes_larger_one(row_count, expected, threshold):
    data = {name: values[:row_count] for name, values in MISSING_DATA.items()}
    options = {"threshold": threshold, "missing_strategy": "learned"}
    split = force_split((), "x", grow(data, "y"), data, **options).tree.value.split
    assert (split.missing, split.missing_by_default) == expected


def test_force_split_divides_missing_values_when_strategy_is_fractional():
    model = grow(MISSING_DATA, "y", missing_strategy="learned")
    edited = force_split((), "x", model, MISSING_DATA, missing_strategy="fractional")
    assert edited.tree.value.missing is None


def test_force_split_learns_missing_branch_for_model_fitted_on_one_row():
    model = tc.fit({"x": [1.0], "y": [0.5]}, "y")
    assert force_split((), "x", model, {"x": [1, 2], "y": [0.5, 1.5]}).tree.value.missing == 0


def test_force_split_raises_for_unknown_missing_strategy():
    with pytest.raises(TreecraftError, match="missing_strategy is 'left'"):
        force_split((), "z", grow(DATA, "y"), DATA, threshold=0, missing_strategy="left")


def test_recount_clears_missing_by_default_only_where_a_missing_value_arrives():
    data = {"x": [1, 2, 3, 4, 5, 6], "y": list("aaabbc")}
    model = grow(data, "y", missing_strategy="learned")
    recounted = recount(model, data | {"x": [None, 2, 3, 4, 5, 6]})
    sides = [
        [(split.missing, split.missing_by_default) for split in filter(None, table.splits)]
        for table in (model.node_table, recounted.node_table)
    ]
    assert sides == [[(0, True), (0, True)], [(0, False), (0, True)]]
