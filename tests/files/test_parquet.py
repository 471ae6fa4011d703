import pickle
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.files.helpers import list_columns
from treecraft import TreecraftError, read_table
from treecraft.table.kinds import Feature
from treecraft.table.sources import create_source


@pytest.fixture
def read_parquet(tmp_path):
    def write_and_read(columns):
        pq.write_table(pa.table(columns), tmp_path / "t.parquet")
        return read_table(tmp_path / "t.parquet")

    return write_and_read


def test_column_keeps_parquet_type_when_nullable(read_parquet):
    values = {
        "number": 1.234,
        "integer": 2**53 + 1,
        "boolean": True,
        "text": "007",
        "date": date(2024, 1, 2),
        "datetime": datetime(2024, 1, 2, 3),
        "instant": datetime(2024, 1, 2, 3, tzinfo=UTC),
        "time": time(4, 5),
    }
    table = read_parquet({kind: [value, None] for kind, value in values.items()})
    values_by_kind = {feature.kind: column for feature, column in list_columns(table)}
    assert values_by_kind == {kind: [value, None] for kind, value in values.items()}


def test_column_converts_decimals_and_intervals(tmp_path):
    path = tmp_path / "t.parquet"
    with duckdb.connect() as connection:
        connection.sql("SELECT 2.50 a, INTERVAL 36 HOUR b").write_parquet(str(path))
    assert [values for _, values in list_columns(read_table(path))] == [
        [2.5],
        [timedelta(hours=36)],
    ]


def test_read_table_excludes_pandas_index(read_parquet):
    table = read_parquet({"a": [1], "b": [[1, 2]], "__index_level_0__": [7]})
    assert (table.column_names, table.cells("a")) == (("a", "b"), ["1"])


def test_column_raises_for_nested_type(read_parquet):
    table = read_parquet({"a": [1], "b": [[1, 2]]})
    with pytest.raises(TreecraftError, match="column 'b': a tree cannot split on a list"):
        table.column("b")


def test_read_column_as_raises_for_numbers_when_feature_is_text(read_parquet):
    with pytest.raises(TreecraftError, match="'a' should hold text"):
        read_parquet({"a": [1]}).read_column_as(Feature("a", "text", True), ["x"])


def test_column_applies_file_rules_to_parquet_strings(read_parquet):
    table = read_parquet({"a": ["1.5", "NA", "2"], "b": ["1.5", "2.5", "oops"]})
    assert table.column("a").tolist() == [1.5, None, 2]
    with pytest.raises(TreecraftError, match="record 3, column 'b'"):
        table.column("b")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_column_keeps_duration_unit(read_parquet, unit):
    durations = [timedelta(hours=36), None]
    columns = {"c": pa.array(["a", "b"]).dictionary_encode(), "v": pa.array("ab", pa.string_view())}
    table = read_parquet(columns | {"n": [1, 2], "wait": pa.array(durations, pa.duration(unit))})
    assert (table.column("wait").tolist(), table.column("n").tolist()) == (durations, [1, 2])


def test_column_is_readable_when_another_has_unsupported_type(read_parquet):
    table = read_parquet({"n": [1], "rare": pa.array([[1]], pa.list_view(pa.int8()))})
    assert table.column("n").tolist() == [1]


def test_column_reads_binary_and_uuid_as_text(tmp_path):
    path, uuid = tmp_path / "t.parquet", "123e4567-e89b-12d3-a456-426614174000"
    with duckdb.connect() as connection:
        connection.sql(f"SELECT encode('Zürich') a, UUID '{uuid}' b").write_parquet(str(path))
    assert [values for _, values in list_columns(read_table(path))] == [["Zürich"], [uuid]]


def build_dictionary(dictionary, ordered=False):
    return pa.DictionaryArray.from_arrays(
        [len(dictionary) - 1, None, 0], dictionary, ordered=ordered
    )


def describe_columns(source):
    return [(*column, source.column(column[0].name).categories) for column in list_columns(source)]


ARROW_ARRAYS = [
    pa.array([1_700_000_000_123_456_789, None, 5], pa.timestamp("ns", "Europe/Zurich")),
    pa.array([1, None, 5], pa.timestamp("s", "+01:00")),
    *(
        pa.array([1, None, 5000], data_type)
        for data_type in (pa.time32("s"), pa.time64("ns"), pa.duration("ns"), pa.uint16())
    ),
    pa.array([date(2024, 1, 2), None, date(1, 1, 1)], pa.date64()),
    pa.array([0.1, None, 2.0]).cast(pa.float16()),
    pa.array([2**64 - 1, None, 1], pa.uint64()),
    pa.array([2**63 - 1, None, 1], pa.uint64()),
    *(
        pa.array([Decimal("1.1"), None, Decimal(2)], build_type(9, 2))
        for build_type in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)
    ),
    pa.array([Decimal(2**60 + 1), None, Decimal(2**60)]),
    *(
        pa.array(["Zürich".encode(), None, b"Geneva!"], data_type)
        for data_type in (pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(7))
    ),
    *(
        pa.array(["{}", None, "[]"], data_type)
        for data_type in (pa.large_string(), pa.string_view(), pa.json_())
    ),
    pa.nulls(3),
    pa.array([UUID(int=1).bytes, None, UUID(int=2).bytes], pa.uuid()),
    pa.array([1, None, 0], pa.int8()).cast(pa.bool8()),
    build_dictionary(["low", "unused", "high"]),
    build_dictionary(["low", "unused", "high"], ordered=True),
    build_dictionary([b"low", b"unused", b"high"], ordered=True),
    build_dictionary(["10", "20"]),
    build_dictionary([10, 20]),
    build_dictionary([0.5, 1.5], ordered=True),
    build_dictionary([date(2024, 1, 1), date(2024, 1, 2)]),
]


@pytest.mark.parametrize("values", ARROW_ARRAYS, ids=lambda values: str(values.type))
def test_column_matches_arrow_table_in_memory(tmp_path, values):
    table = pa.table({"x": values, "X": [1, 2, 3]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=2)
    source = read_table(tmp_path / "t.parquet")
    assert describe_columns(source) == describe_columns(create_source(table))
    column = source.column("x")
    assert source.read_column_as(column.feature, column.categories).tolist() == column.tolist()
    assert source.cells("x")[1] is None


def test_column_keeps_order_of_pandas_categorical_and_polars_enum(tmp_path):
    path, sizes = tmp_path / "t.parquet", ("S", "M", "L")
    pandas_frame = pd.DataFrame({"x": pd.Categorical(["L", "S"], sizes, ordered=True)})
    polars_frame = pl.DataFrame({"x": pl.Series(["L", "S"], dtype=pl.Enum(sizes))})
    for write_parquet in (pandas_frame.to_parquet, polars_frame.write_parquet):
        write_parquet(path)
        column = read_table(path).column("x")
        assert (column.categories, column.feature.ordered) == (sizes, True)


@pytest.mark.parametrize("value_type", [pa.null(), pa.string(), pa.float64()])
def test_column_is_missing_when_dictionary_is_empty(read_parquet, value_type):
    values = pa.DictionaryArray.from_arrays(pa.nulls(2, pa.int8()), pa.array([], value_type))
    assert read_parquet({"a": values}).column("a").tolist() == [None, None]


def test_column_applies_file_rules_to_dictionary_of_text(tmp_path):
    dictionary = ["low ", "?", "none", "High", "HIGH"]
    values = pa.DictionaryArray.from_arrays([0, 1, 2, 3, 3, 4], dictionary, ordered=True)
    pq.write_table(pa.table({"a": values}), tmp_path / "t.parquet")
    column = read_table(tmp_path / "t.parquet", missing=["none"]).column("a")
    assert column.categories == ("low", "High")
    assert column.tolist() == ["low", None, None, "High", "High", "High"]


def test_read_column_as_parses_dictionary_of_text(read_parquet):
    table = read_parquet({"a": build_dictionary(["$1,200", "$5"]), "b": build_dictionary(["YES"])})
    assert table.read_column_as(Feature("a", "number"), ()).tolist() == [5, None, 1200]
    assert table.read_column_as(Feature("b", "text", True), ["Yes"]).tolist()[0] == "Yes"


def test_column_reads_int96_timestamps_outside_nanosecond_range(tmp_path):
    path, values = tmp_path / "t.parquet", [datetime(9999, 12, 31), datetime(1, 1, 1)]
    pq.write_table(pa.table({"a": values}), path, use_deprecated_int96_timestamps=True)
    assert read_table(path).column("a").tolist() == values


def test_column_reads_time_adjusted_to_utc(tmp_path):
    with duckdb.connect() as connection:
        connection.sql("SELECT TIMETZ '10:00:00+02' a").write_parquet(str(tmp_path / "t.parquet"))
    assert read_table(tmp_path / "t.parquet").column("a").tolist() == [time(8)]


def test_cells_formats_typed_values(read_parquet):
    table = read_parquet(
        {
            "float32": pa.array([0.1, None], pa.float32()),
            "boolean": [True, None],
            "nanoseconds": pa.array([datetime(2024, 1, 2, 3), None], pa.timestamp("ns")),
        }
    )
    expected = [["0.1", None], ["true", None], ["2024-01-02 03:00:00", None]]
    assert list(map(table.cells, table.column_names)) == expected


def test_read_table_reads_parquet_without_rows(read_parquet):
    table = read_parquet({"a": pa.array([], pa.string()), "b": pa.array([], pa.int64())})
    assert [values for _, values in list_columns(table)] == [[], []]


def test_parquet_source_round_trips_through_pickle(read_parquet):
    table = read_parquet({"a": ["x", None], "b": [1.5, 2]})
    assert list_columns(pickle.loads(pickle.dumps(table))) == list_columns(table)
