import json
import os
import subprocess
import sys
from datetime import date
from math import nan

import numpy as np
import pytest
from attrs import evolve

import treecraft
from tests.model.sample_models import (
    SPECIAL_STRINGS,
    VALUES_BY_KIND,
    build_chain_model,
    build_classifier,
    build_regressor,
    build_stump_model,
)
from treecraft import Leaf, Node, TreecraftError, load, render, save
from treecraft.model import serialization
from treecraft.model.json_encoding import encode_document
from treecraft.model.record import Model
from treecraft.model.splits import Gap, Grouping, Multiway, Threshold
from treecraft.model.values import Tally
from treecraft.table.kinds import TYPE_DESCRIPTIONS, Feature


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


def assert_round_trips(path, model):
    """Assert that saving and loading gives an equal model, and return that model."""
    save(path, model)
    loaded = load(path)
    assert loaded == model
    return loaded


@pytest.mark.parametrize("build_model", [build_classifier, build_regressor])
def test_load_returns_an_equal_model_that_renders_the_same(path, build_model):
    assert render(assert_round_trips(path, build_model())) == render(build_model())


@pytest.mark.parametrize("kind", TYPE_DESCRIPTIONS)
def test_load_preserves_categories_and_classes_of_every_kind(path, kind):
    feature, categories = Feature("x", kind, True), tuple(VALUES_BY_KIND[kind])
    loaded = assert_round_trips(path, build_stump_model(feature, Multiway("x", categories)))
    assert repr(loaded.tree.value.values) == repr(categories)
    assert_round_trips(
        path, build_stump_model(feature, Grouping("x", (categories[:1], categories[1:])))
    )
    leaf_model = Model(Leaf(Tally((1.0,) * len(categories))), (), feature, categories)
    assert repr(assert_round_trips(path, leaf_model).classes) == repr(categories)


@pytest.mark.parametrize("kind", sorted(set(TYPE_DESCRIPTIONS) - {"text", "boolean"}))
def test_load_preserves_thresholds_of_every_kind(path, kind):
    for value in VALUES_BY_KIND[kind][:4]:
        loaded = assert_round_trips(
            path, build_stump_model(Feature("x", kind), Threshold("x", value))
        )
        assert repr(loaded.tree.value.threshold) == repr(value)


def test_load_preserves_special_characters_in_column_names(path):
    for name in SPECIAL_STRINGS:
        assert_round_trips(path, build_stump_model(Feature(name, "number"), Gap(name)))


@pytest.mark.parametrize("kind", ["number", "integer", "duration"])
def test_save_loses_nothing_in_a_parser_that_reads_integers_as_floats(path, kind):
    model = build_stump_model(Feature("x", kind, True), Multiway("x", tuple(VALUES_BY_KIND[kind])))
    document = json.loads(
        serialization.serialize_model(model), parse_int=lambda digits: int(float(digits))
    )
    path.write_text(json.dumps(document, allow_nan=False))
    assert load(path) == model


def test_save_accepts_numpy_numbers(path):
    assert_round_trips(
        path, build_stump_model(Feature("x", "integer"), Threshold("x", np.int64(2**62 + 1)))
    )
    assert_round_trips(
        path, build_stump_model(Feature("x", "number"), Threshold("x", np.float32(0.1)))
    )


def test_save_accepts_numpy_strings(path):
    name, categories = np.str_("x"), tuple(np.array(["a", "b"]))
    assert_round_trips(
        path, build_stump_model(Feature(name, "text", True), Multiway(name, categories))
    )


def test_save_accepts_an_empty_group_for_the_missing_branch(path):
    assert_round_trips(
        path,
        build_stump_model(Feature("x", "text", True), Grouping("x", (("a", "b"), ()), missing=1)),
    )


def test_load_preserves_the_split_of_a_leaf(path):
    model = build_classifier()
    assert_round_trips(path, evolve(model, tree=Leaf(model.tree.value)))


def test_load_preserves_the_reading_of_a_feature(path):
    model = build_classifier()
    assert assert_round_trips(path, model).features[0].reading == model.features[0].reading


def test_load_preserves_a_very_deep_tree(path):
    assert treecraft.height(assert_round_trips(path, build_chain_model(20_000)).tree) == 20_000


def test_save_writes_one_line_per_node(path):
    save(path, build_classifier())
    lines = [line.strip(" ,") for line in path.read_text().splitlines() if "counts" in line]
    assert list(map(json.loads, lines)) == encode_document(build_classifier())["nodes"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_accepts_a_reformatted_and_reencoded_file(path, encoding):
    text = json.dumps(encode_document(build_classifier()), indent=1, sort_keys=True).replace(
        ".0,", ","
    )
    path.write_text(text, encoding, newline="\r\n")
    assert load(path) == build_classifier()


def test_deserialize_model_raises_for_every_truncation():
    content = serialization.serialize_model(build_regressor()).rstrip()
    for end in range(len(content)):
        with pytest.raises(TreecraftError, match="damaged" if end > 40 else "model.json is"):
            serialization.deserialize_model(content[:end], "model.json")


def test_deserialize_model_raises_for_a_duplicate_field():
    content = serialization.serialize_model(build_regressor()).replace(
        b'"mean"', b'"mean": 0, "mean"'
    )
    with pytest.raises(TreecraftError, match="same field twice"):
        serialization.deserialize_model(content, "model.json")


@pytest.mark.parametrize("content", [b"a,b\n1,2\n", b"\x80\x04\x95", b"[1]", b"{}", b"[" * 100_000])
def test_deserialize_model_raises_for_another_file_format(content):
    with pytest.raises(TreecraftError, match="not a treecraft model"):
        serialization.deserialize_model(content, "model.json")


def test_load_raises_for_a_missing_file_or_a_directory(path):
    for unreadable_path in (path, path.parent):
        with pytest.raises(TreecraftError, match="Cannot read"):
            load(unreadable_path)


def test_load_raises_for_an_oversized_file(path):
    path.touch()
    os.truncate(path, serialization.MAX_FILE_BYTES + 1)
    with pytest.raises(TreecraftError, match="over the limit"):
        load(path)


def test_load_raises_for_an_endless_stream(monkeypatch):
    monkeypatch.setattr(serialization, "MAX_FILE_BYTES", 100)
    with pytest.raises(TreecraftError, match="over the limit"):
        load("/dev/zero")


def test_save_raises_for_an_oversized_model(path, monkeypatch):
    monkeypatch.setattr(serialization, "MAX_FILE_BYTES", 100)
    with pytest.raises(TreecraftError, match="over the limit"):
        save(path, build_classifier())


@pytest.mark.parametrize(
    "model",
    [
        evolve(build_classifier(), tree=Leaf("oak")),
        evolve(build_classifier(), tree=Leaf(Tally((1.0, nan)))),
        evolve(
            build_classifier(), tree=Node(build_classifier().tree.value, [Leaf(Tally((1.0, 1.0)))])
        ),
        evolve(build_classifier(), features=()),
        build_stump_model(Feature("x", "date"), Threshold("x", 3)),
        build_stump_model(Feature("x", "text", True), Multiway("x", ("a", date(2024, 2, 29)))),
        build_stump_model(Feature("x", "number"), Threshold("x", nan)),
    ],
)
def test_save_raises_and_keeps_the_old_file_for_an_invalid_model(path, model):
    path.write_text("before")
    with pytest.raises(TreecraftError, match="cannot be saved"):
        save(path, model)
    assert path.read_text() == "before"


def test_save_raises_for_swapped_arguments(path):
    with pytest.raises(TreecraftError, match=r"save\(path, model\)"):
        save(build_classifier(), path)


def test_load_and_render_do_not_import_numpy(path):
    save(path, build_classifier())
    script = "import sys, treecraft as tc; tc.render(tc.load(sys.argv[1])); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert "treecraft.model.serialization" in modules
    assert not {"numpy", "numba"} & set(modules)
