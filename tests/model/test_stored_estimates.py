"""Models in which a `Tally` or `Moments` has a `smoothed_estimate`."""

import pickle
from math import inf, nan

import numpy as np
import pytest
from attrs import evolve

from tests.export.model_builders import assign_stored_estimates, store_estimate
from tests.model.sample_models import (
    build_stored_classifier,
    build_stored_regressor,
    build_vector_model,
)
from treecraft import (
    Leaf,
    Node,
    TreecraftError,
    collapse,
    force_split,
    grow,
    predict,
    predict_proba,
    preorder,
    prune,
    recount,
    save,
    update,
)
from treecraft.builtin.pruners import reduced_error
from treecraft.model.values import Moments, Tally

FEATURES = {"x": list(range(24)), "z": [0, 1, 2] * 8}
CLASS_DATA = FEATURES | {"y": list("aaaabaaaabbbbcbbbccccacc")}
NUMBER_DATA = FEATURES | {"y": [x * x % 17 + 0.5 for x in range(24)]}

for_each_task = pytest.mark.parametrize(
    "data", [CLASS_DATA, NUMBER_DATA], ids=["classification", "regression"]
)


def replace_estimate(model, path, *estimate):
    def edit_node(node):
        return evolve(node, value=store_estimate(node.value, *estimate))

    return evolve(model, tree=update(path, edit_node, model.tree))


def compute_naive_estimates(table):
    """Return the estimates of docs/format.md, without `preserves_mean` and `monotonic`."""
    estimates = []
    for summary, parent in zip(table.summaries, table.parents, strict=True):
        if table.classes:
            counts = np.array(summary.counts) * (table.class_weights or 1)
            estimate = counts / counts.sum()
        else:
            estimate = np.array([summary.mean])
        if summary.smoothed_estimate:
            estimate = np.array(summary.smoothed_estimate)
        elif parent >= 0:
            total = summary.weight * estimate + table.smoothing * estimates[parent]
            estimate = total / (summary.weight + table.smoothing)
        estimates.append(estimate)
    return estimates


def test_repr_omits_smoothed_estimate_only_when_empty():
    assert repr(Tally((1.0, 2.0))) == "Tally(counts=(1.0, 2.0))"
    assert repr(Moments(1.0, 2.0, 3.0)) == "Moments(weight=1.0, mean=2.0, variance=3.0)"
    assert repr(Tally((2.0,), (1.0,))) == "Tally(counts=(2.0,), smoothed_estimate=(1.0,))"
    assert repr(Moments(1.0, 2.0, 3.0, (0.0,))).endswith(", smoothed_estimate=(0.0,))")


@for_each_task
def test_pickle_preserves_stored_estimates(data):
    model = assign_stored_estimates(grow(data, "y"), seed=0, fraction=0.5)
    assert pickle.loads(pickle.dumps(model)) == model


@for_each_task
@pytest.mark.parametrize("fraction", [0.0, 0.3, 0.7, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_estimates_match_naive_rule_for_any_fraction_of_stored_estimates(data, fraction, seed):
    model = assign_stored_estimates(grow(data, "y"), seed, fraction)
    table = evolve(model, class_weights=(1.0, 2.0, 5.0) if model.classes else ()).node_table
    np.testing.assert_allclose(table.estimates, compute_naive_estimates(table), atol=1e-12)


@for_each_task
def test_estimates_ignore_stored_estimates_when_smoothing_is_zero(data):
    grown = grow(data, "y")
    model = evolve(assign_stored_estimates(grown, seed=0), smoothing=0)
    assert model.node_table.estimates == grown.node_table.estimates


@pytest.mark.parametrize("preserves_mean", [False, True])
def test_predict_returns_stored_estimate_when_leaf_has_no_rows(preserves_mean):
    model = evolve(build_stored_regressor(), preserves_mean=preserves_mean)
    tree = update((0,), lambda _: Leaf(Moments(0.0, 0.0, 0.0, (9.0,))), model.tree)
    assert predict(evolve(model, tree=tree), {"age": [0]}).tolist() == [9.0]


def test_estimates_shrink_towards_stored_parent_with_preserves_mean():
    model = evolve(build_stored_regressor(), preserves_mean=True)
    assert model.node_table.predictions == [5.0, 0.0, 6.0]


def test_estimates_of_other_leaves_are_unchanged_by_stored_leaf_with_preserves_mean():
    model = evolve(grow(NUMBER_DATA, "y", stop="max_depth=2"), smoothing=2.0, preserves_mean=True)
    edited = replace_estimate(model, (0, 0), 100.0)
    original, predictions = predict(model, FEATURES), predict(edited, FEATURES)
    is_edited = original == model.node_table.predictions[2]
    assert predictions.tolist() == np.where(is_edited, 100.0, original).tolist()
    assert edited.node_table.predictions[0] == pytest.approx(predictions.mean())


def test_predict_applies_monotonic_and_costs_after_stored_estimates():
    model, rows = build_stored_classifier(), {"age": [0, 99]}
    model = replace_estimate(model, (1,), 0.75, 0.25)
    assert predict(model, rows).tolist() == ["b", "a"]
    assert predict(evolve(model, costs=(("a", "b", 4.0),)), rows).tolist() == ["a", "a"]
    probabilities = predict_proba(evolve(model, monotonic=(("age", 1),)), rows)
    np.testing.assert_allclose(probabilities, [[0.45, 0.55]] * 2)


@pytest.mark.parametrize(
    ("build_model", "estimate", "message"),
    [
        (build_stored_classifier, (1.0,), r"for each class \(2\)"),
        (build_stored_classifier, (-0.5, 1.5), "from 0 to 1, not -0.5"),
        (build_stored_classifier, (nan, 1.0), "from 0 to 1, not nan"),
        (build_stored_classifier, (0.5, 0.75), "sum to 1, not 1.25"),
        (build_stored_regressor, (1.0, 2.0), r"for each output \(1\)"),
        (build_stored_regressor, (inf,), "finite numbers, not inf"),
        (build_stored_regressor, (np.float32(inf),), "finite numbers"),
        (build_stored_regressor, (10**400,), "finite numbers"),
        (build_stored_regressor, ("high",), "finite numbers, not 'high'"),
        (build_stored_regressor, 0.0, "a tuple, not 0.0"),
        (build_vector_model, (1.0,), r"for each output \(2\)"),
    ],
)
def test_predict_and_save_raise_when_stored_estimate_is_invalid(
    tmp_path, build_model, estimate, message
):
    model = build_model()
    leaf = Leaf(evolve(model.tree.children[0].value, smoothed_estimate=estimate))
    model = evolve(model, tree=update((0,), lambda _: leaf, model.tree))
    with pytest.raises(TreecraftError, match=message):
        predict(model, {"age": [0]})
    with pytest.raises(TreecraftError, match="cannot be saved"):
        save(tmp_path / "model.json", model)


def test_predict_proba_accepts_stored_probabilities_rounded_to_32_bits():
    estimate = np.float32([0.1, 0.9])
    model = replace_estimate(build_stored_classifier(), (0,), *estimate)
    assert predict_proba(model, {"age": [0]}).tolist() == [estimate.tolist()]


@for_each_task
@pytest.mark.parametrize(
    "prune_model",
    [
        lambda model, _: collapse((1,), model),
        lambda model, _: prune(
            "cost_complexity=0.1" if model.classes else "cost_complexity=2", model
        ),
        lambda model, _: prune("max_leaves=3", model),
        lambda model, _: prune("chi_square", model),
        lambda model, data: prune(reduced_error(data), model),
    ],
    ids=["collapse", "cost_complexity", "max_leaves", "chi_square", "reduced_error"],
)
def test_prune_keeps_stored_estimate_of_collapsed_node(data, prune_model):
    model = assign_stored_estimates(grow(data, "y"), seed=0)
    table = prune_model(model, data).node_table
    assert table.node_count < model.node_table.node_count
    assert set(table.summaries) <= set(model.node_table.summaries)
    assert table.estimates == [summary.smoothed_estimate for summary in table.summaries]


@pytest.mark.parametrize("seed", range(10))
def test_merge_alike_preserves_predictions_with_stored_estimates(seed):
    model = assign_stored_estimates(grow(CLASS_DATA, "y"), seed)
    merged = prune("merge_alike", model)
    assert predict(merged, FEATURES).tolist() == predict(model, FEATURES).tolist()


@pytest.mark.parametrize("pruner", ["merge_alike", "pessimistic"])
def test_prune_uses_class_of_stored_estimate_when_it_is_not_the_majority(pruner):
    model = grow({"x": [0] * 10 + [1] * 30, "y": ["a"] * 6 + ["b"] * 34}, "y")
    model = evolve(model, smoothing=1.0)
    assert isinstance(prune(pruner, model).tree, Node)
    assert isinstance(prune(pruner, replace_estimate(model, (0,), 0.4, 0.6)).tree, Leaf)


@for_each_task
@pytest.mark.parametrize(
    "edit_model",
    [recount, lambda model, data: force_split((1,), "z", model, data)],
    ids=["recount", "force_split"],
)
def test_edit_drops_stored_estimates_and_keeps_smoothing_when_it_reads_data(data, edit_model):
    grown = evolve(grow(data, "y"), smoothing=2.0)
    edited = edit_model(assign_stored_estimates(grown, seed=0), data)
    assert not any(node.value.smoothed_estimate for node in preorder(edited.tree))
    assert edited.smoothing == 2.0
    assert edited == edit_model(grown, data)
