import json
from copy import deepcopy
from functools import reduce
from math import inf, nan
from operator import getitem
from typing import get_args

import pytest
from attrs import evolve, fields_dict

from tests.model.sample_models import (
    VALUES_BY_KIND,
    build_classifier,
    build_constrained_classifier,
    build_regressor,
    build_stored_classifier,
    build_stored_regressor,
    build_stump_model,
    build_vector_model,
)
from treecraft import Leaf, Node, TreecraftError, grow, load, render, save
from treecraft.model import serialization
from treecraft.model.json_encoding import encode_document
from treecraft.model.record import Model
from treecraft.model.splits import Grouping, Multiway, Split, Threshold
from treecraft.model.values import Decision, Moments, Tally, VectorSummary
from treecraft.table.kinds import Feature, Reading

DELETED = object()


def encode_edited_document(document, keys, value):
    """Return the JSON of `document` with the item at the key path `keys` replaced or deleted."""
    document = deepcopy(document)
    container = reduce(getitem, keys[:-1], document)
    if value is DELETED:
        del container[keys[-1]]
    else:
        container[keys[-1]] = value
    return json.dumps(document).encode()


def generate_key_paths(json_value, keys=()):
    """Yield the key path of every item nested in `json_value`."""
    items = dict(enumerate(json_value)) if isinstance(json_value, list) else json_value
    for key, value in items.items() if isinstance(items, dict) else ():
        yield (*keys, key)
        yield from generate_key_paths(value, (*keys, key))


def test_encode_document_includes_every_field_of_a_model():
    saved_keys = {
        keys[-1]
        for model in (build_constrained_classifier(), build_regressor(), build_vector_model())
        for keys in generate_key_paths(encode_document(model))
    }
    for model_class in (Model, Feature, Reading, Tally, Moments, VectorSummary, *get_args(Split)):
        assert set(fields_dict(model_class)) - {"tree"} <= saved_keys


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["version"], 3, "version 3 .* Upgrade"),
        (["version"], True, "its version"),
        (["format"], "other", "not a treecraft model"),
        (["extra"], 1, "unknown field `extra`"),
        (["smoothing"], DELETED, "missing required field `smoothing`"),
        (["smoothing"], -1, "`smoothing` is -1 .*>= 0"),
        (["smoothing"], nan, "NaN is not JSON"),
        (["classes"], ["b", "a"], "sorted"),
        (["classes"], ["a", "a"], "without duplicates"),
        (["classes"], ["a", 1], "1 is not a valid value"),
        (["classes"], [], "if and only if the target is categorical"),
        (["classes"], ["a"] * 5001, "`classes` .*length <= 5000"),
        (["class_weights"], [1], "2 numbers"),
        (["features", 0, "kind"], "colour", r"`features\[0\].kind` is 'colour'"),
        (["features", 0, "name"], "sky", "'sky' occurs twice"),
        (["features", 1, "categorical"], False, "should be categorical"),
        (["nodes"], [], "0 trees"),
        (["nodes", 9], DELETED, "node 7, there should be 2 subtrees after it, not 1"),
        (["nodes", 0], DELETED, "3 trees"),
        (["nodes", 0, "children"], 2, "node 0, .* 3 children"),
        (["nodes", 0, "split"], DELETED, "children but no split"),
        (["nodes", 0, "split", "values", 0], "yawl", "'yawl' occurs twice"),
        (["nodes", 0, "split", "column"], "wind", "node 0, column 'wind' holds numbers"),
        (["features", 0, "categorical"], True, "node 1, .*needs a Multiway or Grouping"),
        (
            ["nodes", 1, "split"],
            {"type": "multiway", "column": "wind", "values": [1, 2]},
            "node 1, .*needs a Threshold",
        ),
        (["nodes", 1, "split", "type"], "oblique", "node 1, `split.type` is 'oblique'"),
        (["nodes", 1, "split", "type"], "\udcff", "node 1, `split.type`"),
        (["nodes", 1, "\udcff"], 0, "node 1, .*unknown field"),
        (["nodes", 1, "\x1b"], 0, r"node 1, .*unknown field `\\x1b`"),
        (["nodes", 1, "children"], 2.0, "node 1, `children` is 2.0"),
        (["nodes", 0, "split", "values"], [], "node 0, `split.values` .*length >= 1"),
        (["nodes", 1, "split", "column"], "sky", "node 1, column 'sky' holds text"),
        (["nodes", 1, "split", "column"], "tide", "one of the features, not 'tide'"),
        (["nodes", 1, "split", "threshold"], "7.5", "'wind' holds numbers"),
        (["nodes", 1, "split", "threshold"], True, "'wind' holds numbers"),
        (["nodes", 1, "split", "threshold"], 2**53 + 1, "64 bits"),
        (["features", 0, "reading", "dates"], "ymd", "reading.dates` is 'ymd'"),
        (["features", 0, "reading", "missing", 0], -999, r"reading.missing\[0\]` is -999 .*`str`"),
        (["features", 0, "reading", "width"], -1, "reading.width` is -1 .*>= 0"),
        (["nodes", 2, "counts"], [1.0], "node 2, .* 2 numbers"),
        (["nodes", 2, "counts", 0], -1.0, r"node 2, `counts\[0\]` is -1.0 .*>= 0"),
        (["nodes", 2, "counts", 0], 1e308, r"node 2, `counts\[0\]` is 1e\+308 .*<= 1e\+150"),
        (["nodes", 0, "split", "missing"], 9, "node 0, .*the index of a branch, not 9"),
        (["nodes", 4, "split", "missing"], 2, "node 4, .*the index of a branch, not 2"),
        (["nodes", 4, "split", "missing"], None, "node 4, `split.missing` is None"),
        (["nodes", 4, "split", "missing"], True, "node 4, `split.missing` is True"),
        (["nodes", 4, "split", "groups", 0], [], "at least one category"),
        (["nodes", 4, "split", "groups", 1], ["hazy"], "'hazy' occurs twice"),
        (["nodes", 4, "split", "groups", 1], DELETED, "two groups"),
    ],
)
def test_load_names_the_error_in_a_damaged_file(tmp_path, keys, value, message):
    path = tmp_path / "model.json"
    path.write_bytes(encode_edited_document(encode_document(build_classifier()), keys, value))
    with pytest.raises(TreecraftError, match=f"model.json .*{message}"):
        load(path)


@pytest.mark.parametrize(
    ("kind", "threshold_json"),
    [
        ("number", "1e999"),
        ("integer", "1.5"),
        ("integer", str(2**63)),
        ("date", '"2023-02-29"'),
        ("datetime", '"2024-01-01T00:00:00+01:00"'),
        ("instant", '"2024-01-01T00:00:00"'),
        ("instant", '"0001-01-01T00:00:00+01:00"'),
        ("time", '"12:00:00Z"'),
        ("duration", f'"{2**63}"'),
    ],
)
def test_deserialize_model_raises_when_a_threshold_is_invalid_for_its_kind(kind, threshold_json):
    document = encode_document(
        build_stump_model(Feature("x", kind), Threshold("x", VALUES_BY_KIND[kind][1]))
    )
    content = encode_edited_document(document, ["nodes", 0, "split", "threshold"], "PLACEHOLDER")
    with pytest.raises(TreecraftError, match="damaged: in node 0"):
        serialization.deserialize_model(
            content.replace(b'"PLACEHOLDER"', threshold_json.encode()), "model.json"
        )


@pytest.mark.parametrize(
    "build_model",
    [
        build_classifier,
        build_regressor,
        build_constrained_classifier,
        build_vector_model,
        build_stored_classifier,
        build_stored_regressor,
    ],
)
def test_deserialize_model_raises_or_returns_a_usable_model_after_any_single_edit(build_model):
    document, error_count = encode_document(build_model()), 0
    for keys in generate_key_paths(document):
        for value in [DELETED, None, True, -1, 0, 0.5, 10**400, "", "wind", [], [[]], {}]:
            try:
                model = serialization.deserialize_model(
                    encode_edited_document(document, keys, value), "model.json"
                )
            except TreecraftError:
                error_count += 1
            else:
                assert "nan" not in render(model)
                assert (
                    serialization.deserialize_model(
                        serialization.serialize_model(model), "model.json"
                    )
                    == model
                )
    assert error_count


@pytest.mark.parametrize(
    ("split", "reading", "expected_version"),
    [
        (Multiway("x", ("a", "b")), Reading(missing=("-",)), 1),
        (Grouping("x", (("a",), ("b",)), missing=1), Reading(), 1),
        (Grouping("x", (("a",), ("b",)), 1, missing_by_default=True), Reading(), 2),
        (Multiway("x", ("a", "b"), missing=0), Reading(), 2),
        (Multiway("x", ("a", "b")), Reading(first_year=1950), 2),
    ],
)
def test_encode_document_uses_the_lowest_sufficient_version(split, reading, expected_version):
    leaves = Leaf(Moments(1.0, 0.0, 0.0)), Leaf(Moments(1.0, 2.0, 0.0))
    tree = Node(Decision(split, Moments(2.0, 1.0, 1.0)), leaves)
    model = Model(tree, (Feature("x", "text", True, reading=reading),), Feature("y", "number"))
    assert encode_document(model)["version"] == expected_version
    assert serialization.deserialize_model(serialization.serialize_model(model), "") == model


def assert_edit_is_rejected(model, keys, value, message):
    content = encode_edited_document(encode_document(model), keys, value)
    with pytest.raises(TreecraftError, match=f"model.json is damaged: .*{message}"):
        serialization.deserialize_model(content.replace(b"Infinity", b"1e999"), "model.json")


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["costs", 0, "true"], "c", "'c', which is not a class"),
        (["costs", 0, "predicted"], 1, "in `costs`, .* 1 is not a valid value"),
        (["costs", 0, "true"], "b", "twice"),
        (["costs", 0, "cost"], -1, "is -1.0"),
        (["costs", 0, "cost"], inf, "is inf"),
        (["monotonic", 0, "column"], "tide", "'tide', which is not a feature"),
        (["monotonic", 0, "column"], "boat", "without an order"),
        (["monotonic", 0, "column"], "sky", "twice"),
        (["monotonic", 0, "direction"], 0, "direction` is 0"),
        (["monotonic", 0, "direction"], True, "direction` is True"),
        (["nodes", 4, "split", "groups", 1], [], "each with a category"),
        (["objective"], encode_document(build_vector_model())["objective"], "have no classes"),
    ],
)
def test_deserialize_model_raises_when_a_cost_or_constraint_is_invalid(keys, value, message):
    assert_edit_is_rejected(build_constrained_classifier(), keys, value, message)


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["objective"], DELETED, "unknown field `statistics`"),
        (["objective", "target_columns"], [], "length >= 1"),
        (["objective", "output_names"], [], r"`estimate` for each output \(1\)"),
        (["nodes", 1, "estimate"], [1.0], r"node 1, .*`estimate` for each output \(2\)"),
        (["nodes", 1, "smoothed_estimate"], [], "node 1, .*`smoothed_estimate` for each output"),
        (["nodes", 1, "statistics"], [1.0], r"node 1, .*as in the root \(3\)"),
        (["nodes", 0, "statistics"], 3, "node 0, `statistics` is 3"),
        (["nodes", 1, "statistics", 0], inf, "node 1, .* is inf"),
        (["nodes", 1, "estimate", 0], -inf, "node 1, .* is -inf"),
        (["nodes", 1, "smoothed_estimate", 0], inf, "node 1, .* is inf"),
        (["nodes", 1, "loss"], inf, "node 1, `loss` is inf"),
        (["monotonic"], [{"column": "age", "direction": 1}], "2 outputs"),
        (["costs"], [{"true": 0, "predicted": 1, "cost": 2}], "for classification"),
    ],
)
def test_deserialize_model_raises_when_a_vector_model_is_invalid(keys, value, message):
    assert_edit_is_rejected(build_vector_model(), keys, value, message)


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ([0, 1, 4, 9], {"criterion": "poisson=w"}),
        ({"u": [1, 2, 3, 4], "v": [0, 0, -1, 5]}, {}),
        ([0.5, 3.5, 1.5, 9.0], {"monotonic": {"x": 1}}),
        ([True, False, True, True], {"costs": {(0, 1): 5}}),
        ([3, 2**60, 3, 3], {"costs": {(2**60, 3): 5}, "task": "classification"}),
    ],
)
def test_load_returns_an_equal_model_of_version_2_for_each_new_field(tmp_path, target, options):
    model = grow({"x": [1, 2, 3, 4], "w": [1, 2, 1, 2]}, target, **options)
    save(tmp_path / "model.json", model)
    assert load(tmp_path / "model.json") == model
    assert encode_document(model)["version"] == 2


@pytest.mark.parametrize("build_model", [build_stored_classifier, build_stored_regressor])
@pytest.mark.parametrize("smoothing", [0.0, 2.0])
def test_load_returns_an_equal_model_of_version_2_with_stored_estimates(
    tmp_path, build_model, smoothing
):
    model = evolve(build_model(), smoothing=smoothing)
    save(tmp_path / "model.json", model)
    assert load(tmp_path / "model.json") == model
    document = encode_document(model)
    assert document["version"] == 2
    assert ["smoothed_estimate" in node for node in document["nodes"]] == [True, True, False]


@pytest.mark.parametrize(
    ("build_model", "estimate", "message"),
    [
        (build_stored_classifier, [], r"for each class \(2\)"),
        (build_stored_classifier, [1.0], r"for each class \(2\)"),
        (build_stored_classifier, [1.5, -0.5], "from 0 to 1, not 1.5"),
        (build_stored_classifier, [0.5, 0.25], "sum to 1, not 0.75"),
        (build_stored_regressor, [1.0, 2.0], r"for each output \(1\)"),
        (build_stored_regressor, [inf], "is inf"),
        (build_stored_regressor, 1.0, "is 1.0"),
    ],
)
def test_deserialize_model_raises_when_a_stored_estimate_is_invalid(build_model, estimate, message):
    keys = ["nodes", 1, "smoothed_estimate"]
    assert_edit_is_rejected(build_model(), keys, estimate, f"node 1, .*{message}")


def test_serialize_model_raises_when_the_nodes_do_not_match_the_objective():
    with pytest.raises(TreecraftError, match="cannot be saved"):
        serialization.serialize_model(evolve(build_vector_model(), objective=None))
