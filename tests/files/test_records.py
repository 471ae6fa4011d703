import json
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from tests.files.helpers import list_columns
from treecraft import TreecraftError, read_table
from treecraft.table.kinds import Feature


@pytest.fixture
def write_workbook(tmp_path):
    def write_sheets(**sheets):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
        workbook.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return write_sheets


def test_column_keeps_types_of_workbook_cells(write_workbook):
    row = ["007", 1.234, 5, date(2024, 1, 2), datetime(2024, 1, 2, 3), time(4), timedelta(2)]
    path = write_workbook(Data=[["Report"], [], [None, *"abcdefg"], [None, *row]])
    assert [values for _, values in list_columns(read_table(path))] == [[value] for value in row]


def test_read_table_ignores_detected_decimal_mark_for_numeric_cells(write_workbook):
    path = write_workbook(Data=[["a", "b"], [1.234, "2,5"]])
    for options in ({}, {"decimal": ","}):
        assert [values for _, values in list_columns(read_table(path, **options))] == [
            [1.234],
            [2.5],
        ]


def test_read_table_finds_table_below_and_right_of_empty_cells(write_workbook):
    path = write_workbook(Data=[[], [None, "Report"], [None, "a", "b"], [None, 1, 2]])
    assert read_table(path).column_names == ("a", "b")


def test_column_error_names_sheet_and_row(write_workbook):
    path = write_workbook(Data=[[], ["a", "b"], [1.5, 1], [], [2.5, 1], ["oops", 1]])
    with pytest.raises(TreecraftError, match=r"t\.xlsx, sheet 'Data', row 6, column 'a'"):
        read_table(path).column("a")


def test_read_table_requires_sheet_only_when_several_hold_tables(write_workbook):
    old_rows, new_rows = [["a", "b"], [1, 2]], [["a", "b"], [3, 4]]
    assert read_table(write_workbook(Notes=[["Read me"], ["first"]], Old=old_rows)).cells("a") == [
        "1"
    ]
    path = write_workbook(Old=old_rows, New=new_rows)
    assert read_table(path, sheet="New").cells("a") == ["3"]
    with pytest.raises(TreecraftError, match=r"'Old', 'New'.*sheet='Old'"):
        read_table(path)
    with pytest.raises(TreecraftError, match="Did you mean 'New'"):
        read_table(path, sheet="Nwe")


def test_read_table_reads_absent_json_key_as_missing(read_content):
    table = read_content('{"a": 1.234, "b": true}\n\n{"c": "007", "a": null, "b": false}\n{}\n')
    assert [(feature.kind, values) for feature, values in list_columns(table)] == [
        ("number", [1.234, None, None]),
        ("boolean", [True, False, None]),
        ("text", [None, "007", None]),
    ]


@pytest.mark.parametrize(
    ("text", "line"), [('{"a": 1}\n\n{"a": \n', 3), ('// note\n{"a": 1}\n', 1)]
)
def test_read_table_raises_with_line_number_for_invalid_json_line(write_file, text, line):
    with pytest.raises(TreecraftError, match=f"line {line}: in JSON Lines"):
        read_table(write_file(text, "t.jsonl"))


def test_column_never_reads_numeric_cell_as_thousands(write_workbook):
    path = write_workbook(s=[["kg", "y"], [1.234, "a"], [2.125, "b"], ["1,5", "a"]])
    with pytest.raises(TreecraftError, match=r"row 4, column 'kg'.*decimal=','"):
        read_table(path).column("kg")
    assert read_table(path, decimal=",").column("kg").tolist() == [1.234, 2.125, 1.5]


def test_column_reads_thousands_separator_in_workbook_strings(write_workbook):
    path = write_workbook(s=[["kg", "y"], ["1.250", 1.125], ["980,50", 2]])
    assert read_table(path).column("kg").tolist() == [1250, 980.5]


def test_read_table_reads_json_array(read_content):
    assert read_content('[\n {"a": 1},\n {"a": 2, "b": "x"}\n]').column("b").tolist() == [None, "x"]


def test_read_table_raises_for_invalid_json_array(read_content):
    with pytest.raises(TreecraftError, match="record 2: this is not a JSON object"):
        read_content('[{"a": 1}, 2]')
    with pytest.raises(TreecraftError, match=r"not valid JSON.*line 2"):
        read_content('[{"a": 1},\n')


def test_read_column_as_matches_numeric_cells_to_text_categories(write_workbook):
    table = read_table(write_workbook(Data=[["code", "y"], [12, "a"], [13, "b"]]))
    column = table.read_column_as(Feature("code", "text", True), ["12", "A7"])
    assert column.tolist() == ["12", "13"]


@pytest.mark.parametrize("is_array", [False, True])
def test_read_table_raises_when_each_record_has_new_key(read_content, is_array):
    records = [{"y": row % 2, f"key{row}": row} for row in range(20_000)]
    text = json.dumps(records) if is_array else "\n".join(map(json.dumps, records))
    with pytest.raises(TreecraftError, match=r"20,001 distinct keys in 20,000.*20,000,000 cells"):
        read_content(text)


def test_read_table_reads_sparse_records_below_limit(read_content):
    table = read_content("\n".join(json.dumps({f"key{row}": row}) for row in range(300)))
    assert table.column("key1").tolist() == [None, 1, *[None] * 298]


def test_column_resolves_workbook_strings_by_the_other_columns(write_workbook):
    table = read_table(write_workbook(Sheet=[["a", "b"], ["3.000", "2,5"], ["4.500", "3,75"]]))
    assert table.column("a").tolist() == [3000, 4500]
