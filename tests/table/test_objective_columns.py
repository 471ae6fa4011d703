"""The forms of a target that has several columns."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import treecraft as tc

FEATURES = {"x": [1, 2, 3, 4], "c": list("aabb")}
OUTPUTS = {"u": [0.5, 1.5, 2.5, 4.5], "v": [7, 3, 0, 1]}
MATRIX = np.column_stack(list(OUTPUTS.values()))


@pytest.mark.parametrize(
    "target",
    [
        ["u", "v"],
        ("u", "v"),
        OUTPUTS,
        *(f(OUTPUTS) for f in (pd.DataFrame, pl.DataFrame, pa.table)),
    ],
)
def test_grow_excludes_named_outputs_from_features(target):
    model = tc.grow(FEATURES | OUTPUTS, target)
    assert [feature.name for feature in model.features] == ["x", "c"]
    assert model.objective.output_names == ("u", "v")
    assert tc.predict(model, FEATURES).tolist() == MATRIX.tolist()


@pytest.mark.parametrize("target", [MATRIX, MATRIX.tolist(), np.asfortranarray(MATRIX)])
def test_grow_numbers_unnamed_outputs(target):
    model = tc.grow(FEATURES, target)
    assert model.objective.output_names == ("y0", "y1")
    assert tc.predict_row(model, {"x": 2, "c": "a"}) == (1.5, 3.0)


def test_grow_excludes_columns_from_which_unnamed_outputs_were_taken():
    with pytest.warns(tc.TreecraftWarning, match="copy") as records:
        model = tc.grow(FEATURES | OUTPUTS, MATRIX)
    assert [feature.name for feature in model.features] == ["x", "c"]
    assert {record.filename for record in records} == {__file__}


def test_grow_skips_row_that_lacks_any_output():
    model = tc.grow(FEATURES, OUTPUTS | {"v": [7, None, 0, 2]})
    assert (model.tree.value.weight, model.tree.value.estimate) == (3, (2.5, 3.0))


def test_grow_reads_list_with_one_string_for_each_row_as_classes():
    assert tc.grow({"u": [1, 2], "v": [3, 4]}, ["u", "v"]).classes == ("u", "v")


def test_grow_treats_one_listed_name_as_that_column():
    data = FEATURES | {"u": OUTPUTS["u"]}
    assert tc.grow(data, ["u"]) == tc.grow(data, "u")


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (["u", "w"], {}, "no column 'w'"),
        (["u", "u"], {}, "2 columns are named 'u'"),
        (["u", "c"], {}, "the value 'a', but must be numeric"),
        (dict(enumerate([1, 2, 3, 4])), {}, "one value for each row"),
        ("u", {"criterion": "poisson=u"}, "the target 'u' as a side column"),
        (MATRIX[:3], {}, "4 rows, but there are 3"),
        (MATRIX * [1, np.nan], {}, "No row has a value"),
        (OUTPUTS | {"v": [1, 2, 3, np.inf]}, {}, "inf"),
        (["u", "v"], {"task": "classification"}, "classification needs one"),
        (["u", "v"], {"criterion": "gini"}, "'gini' is for one target column"),
        (["u", "v"], {"criterion": "poisson"}, "2 columns, but it must have one"),
    ],
)
def test_grow_raises_for_invalid_outputs(target, options, message):
    with pytest.raises(tc.TreecraftError, match=message):
        tc.grow(FEATURES | OUTPUTS, target, **options)
