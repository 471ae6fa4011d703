import warnings
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from treecraft import TreecraftError
from treecraft.table.dataset import build_dataset
from treecraft.table.sources import InMemorySource

DATA = {"a": [1, 2, 3, 4], "b": list("uuvv"), "kind": list("ppqq"), "w": [1, 2, 0, 3]}


def get_feature_names(dataset):
    return [column.feature.name for column in dataset.table.columns]


@pytest.fixture
def weighted_frame():
    return pd.DataFrame({"y": list("abcabc"), "w": [1, 2] * 3, "x": range(6)})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    "create_view", [np.asarray, np.transpose, lambda array: array[::-1, ::2], pd.DataFrame]
)
def test_build_dataset_does_not_copy_float_matrix(dtype, create_view):
    data = create_view(np.broadcast_to(np.arange(16, dtype=dtype).reshape(4, 4), (4, 4)))
    table = build_dataset(data, [0, 1, 0, 1]).table
    assert np.shares_memory(table.matrix, np.asarray(data))
    assert np.shares_memory(table.columns[1].values, table.matrix)
    assert table.columns[1].tolist() == np.asarray(data)[:, 1].tolist()


@pytest.mark.parametrize("create_table", [dict, pl.DataFrame, pa.table])
def test_build_dataset_does_not_copy_float_columns(create_table):
    values = np.arange(4.0)
    [column] = build_dataset(create_table({"x": values}), [0, 1, 0, 1]).table.columns
    assert np.shares_memory(column.values, values)


def test_build_dataset_converts_unaligned_or_non_native_floats():
    unaligned = np.frombuffer(b"\0" + np.arange(4.0).tobytes(), offset=1).reshape(2, 2)
    for data in (unaligned, unaligned.astype(">f8"), unaligned.astype("f2")):
        matrix = build_dataset(data, [0, 1]).table.matrix
        assert matrix.flags.aligned
        assert matrix.dtype in (np.float32, np.float64)
        assert matrix.tolist() == [[0, 1], [2, 3]]


def test_build_dataset_does_not_modify_input_frame():
    frame = pd.DataFrame({"x": [1.0, None, 3.0], "y": [0, 1, None], "w": [0.1, 0.2, 0.3]})
    original = frame.copy()
    build_dataset(frame, "y", weights="w", categorical="x")
    pd.testing.assert_frame_equal(frame, original)


def test_build_dataset_excludes_target_weights_and_dropped_columns():
    assert get_feature_names(build_dataset(DATA, "kind", weights="w", drop="a")) == ["b"]


def test_build_dataset_does_not_read_dropped_column():
    dataset = build_dataset(DATA | {"nested": [[1]] * 4}, "kind", drop=["nested"])
    assert get_feature_names(dataset) == ["a", "b", "w"]


def test_build_dataset_resolves_column_names_through_source():
    class CaseInsensitiveSource(InMemorySource):
        def resolve_column_name(self, name):
            return super().resolve_column_name(name.lower())

    source = CaseInsensitiveSource(DATA, 4, list(DATA.values()).__getitem__)
    dataset = build_dataset(source, "KIND", weights="W", drop=["B"], categorical=["A"])
    [column] = dataset.table.columns
    assert (column.feature.name, column.feature.categorical) == ("a", True)


def test_build_dataset_accepts_column_indices_for_array():
    dataset = build_dataset(np.eye(4), 3, drop=[0], categorical=[1])
    assert (get_feature_names(dataset), dataset.target.feature.name) == (["x1", "x2"], "x3")
    assert dataset.table.columns[0].categories == (0, 1)
    assert dataset.table.matrix is None


def test_build_dataset_returns_existing_dataset_unchanged():
    dataset = build_dataset(DATA, "kind")
    assert build_dataset(dataset, None) is dataset


@pytest.mark.parametrize("create_frame", [pd.DataFrame, pl.DataFrame])
def test_build_dataset_excludes_column_passed_as_target_values(create_frame):
    frame = create_frame(DATA)
    assert get_feature_names(build_dataset(frame, frame["kind"])) == ["a", "b", "w"]
    assert get_feature_names(build_dataset(frame, frame[["kind"]])) == ["a", "b", "w"]


def test_build_dataset_excludes_target_and_pandas_index_of_arrow_table():
    table = pa.Table.from_pandas(pd.DataFrame({"x": [1, 2, 3], "y": list("aba")}, index=[7, 3, 9]))
    assert get_feature_names(build_dataset(table, table["y"])) == ["x"]


def test_build_dataset_excludes_columns_passed_as_relabeled_target_or_weights(weighted_frame):
    dataset = build_dataset(weighted_frame, weighted_frame["y"] == "a", weights=weighted_frame["w"])
    assert get_feature_names(dataset) == ["x"]


def test_build_dataset_keeps_column_when_weights_are_derived_from_it(weighted_frame):
    dataset = build_dataset(weighted_frame, "y", weights=1 / weighted_frame["w"])
    assert get_feature_names(dataset) == ["w", "x"]


def test_build_dataset_keeps_integer_column_when_target_is_its_shifted_copy(weighted_frame):
    dataset = build_dataset(weighted_frame, weighted_frame["x"].shift(-1), task="regression")
    assert get_feature_names(dataset) == ["y", "w", "x"]


def test_build_dataset_keeps_float_column_when_target_is_its_shifted_copy():
    frame = pd.DataFrame({"price": [1.5, 2.5, 4.0]})
    assert get_feature_names(build_dataset(frame, frame["price"].shift(-1))) == ["price"]


@pytest.mark.parametrize(
    ("data", "target", "expected_name"),
    [
        (np.zeros((2, 1)), pd.Series([0, 1], name="sold"), "sold"),
        (np.zeros((2, 1)), np.array([[0], [1]]), "y"),
        ({"y": [5, 6]}, [0, 1], "target"),
    ],
)
def test_build_dataset_names_target_after_series_or_unused_default(data, target, expected_name):
    assert build_dataset(data, target).target.feature.name == expected_name


def test_build_dataset_drops_rows_with_missing_target_or_zero_weight():
    dataset = build_dataset({"x": [1, 2, 3, 4]}, ["a", None, "b", "c"], weights=[1, 1, 0, 2])
    assert dataset.table.columns[0].tolist() == [1, 4]
    assert (dataset.target.categories, dataset.weights.tolist()) == (("a", "c"), [1, 2])
    assert dataset.missing_target_count == 1


@pytest.mark.parametrize(
    ("weights", "expected"),
    [([1, 1, 1], None), ([0.1] * 3, None), ([0.125, 0, 0.375], [0.5, 1.5]), ([2, 2, 2], [2, 2, 2])],
)
def test_build_dataset_scales_weights_only_when_mean_is_below_one(weights, expected):
    actual = build_dataset(np.zeros((3, 1)), [0, 1, 0], weights=weights).weights
    assert (None if actual is None else actual.tolist()) == expected


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("kin", {}, "no column 'kin'. Did you mean 'kind'?"),
        ("kind", {"drop": ["c"]}, "no column 'c'"),
        ("kind", {"categorical": ["c"]}, "no column 'c'"),
        ("kind", {"task": "classify"}, "Did you mean 'classification'?"),
        ("kind", {"task": "regression"}, "'kind' should hold numbers"),
        ("kind", {"drop": ["a", "b", "w"]}, "no feature columns"),
        ("kind", {"weights": [1, -2, 1, 1]}, "row 1 .* is -2"),
        ("kind", {"weights": [1, 1, None, 1]}, "row 2 .* is missing"),
        ("kind", {"weights": [np.inf] * 4}, "row 0 .* is inf"),
        ("kind", {"weights": [0] * 4}, "a weight above 0"),
        ("kind", {"weights": [1]}, "4 rows, but there are 1 values for the weights"),
        (None, {}, "There is no target"),
        ([None] * 4, {}, "No row has a value for the target"),
        ([0.5, np.inf, 1, 2], {}, "infinite"),
        (np.zeros((4, 2, 2)), {}, r"shape \(4, 2, 2\)"),
        ([date(2020, 1, 1)] * 4, {}, "holds dates"),
    ],
)
def test_build_dataset_raises_for_invalid_arguments(target, options, message):
    with pytest.raises(TreecraftError, match=message):
        build_dataset(DATA, target, **options)


@pytest.mark.parametrize("data", [[], {}, {"y": []}, np.zeros((0, 3))])
def test_build_dataset_raises_for_empty_table(data):
    with pytest.raises(TreecraftError, match="no rows"):
        build_dataset(data, "y")


@pytest.mark.parametrize("repeat_count", [1, 2])
@pytest.mark.parametrize("is_monotone", [False, True])
def test_build_dataset_finds_recoding_whose_first_rows_are_distinct(repeat_count, is_monotone):
    codes = np.tile(np.random.default_rng(0).permutation(300), repeat_count)
    recoded = -codes if is_monotone else codes * 7 % 300
    with warnings.catch_warnings(action="ignore"):
        dataset = build_dataset({"x": codes % 2, "recoded": recoded}, codes + 0.5)
    assert len(dataset.table.columns) == (1 if is_monotone or repeat_count > 1 else 2)
