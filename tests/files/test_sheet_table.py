import pickle
from zipfile import ZipFile

import openpyxl
import pytest

from treecraft import TreecraftError, read_table
from treecraft.table.kinds import Feature

ROWS = [["a", "b"], *([row, "x"] for row in range(5))]


@pytest.fixture
def write_sheet(tmp_path):
    def write_rows(rows, merged_ranges="", **cells):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        for cell_range in merged_ranges.split():
            workbook.active.merged_cells.add(cell_range)
        for reference, value in cells.items():
            workbook.active[reference] = value
            workbook.active[reference].number_format = "0.0"
        workbook.save(tmp_path / "t.xlsx")
        return tmp_path / "t.xlsx"

    return write_rows


@pytest.fixture
def write_ods(tmp_path):
    def write_rows(rows_xml):
        namespaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
            for name in ("office", "table", "text", "manifest")
        )
        header_xml = format_ods_row(format_ods_cell("a") + format_ods_cell("b"))
        with ZipFile(tmp_path / "t.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", f"<manifest:manifest {namespaces}/>")
            archive.writestr(
                "content.xml",
                f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
                f'<table:table table:name="s">{header_xml}{rows_xml}</table:table>'
                "</office:spreadsheet></office:body></office:document-content>",
            )
        return tmp_path / "t.ods"

    return write_rows


def format_ods_cell(text, attributes=""):
    content = f"<text:p>{text}</text:p>"
    return f'<table:table-cell office:value-type="string" {attributes}>{content}</table:table-cell>'


def format_ods_row(cells_xml, count=1):
    return f'<table:table-row table:number-rows-repeated="{count}">{cells_xml}</table:table-row>'


def replace_sheet_xml(path, old_text, new_text):
    with ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet_xml = members["xl/worksheets/sheet1.xml"].replace("<v />", "<v/>")
    sheet_xml = sheet_xml.replace("<v></v>", "<v/>")
    assert old_text in sheet_xml
    members["xl/worksheets/sheet1.xml"] = sheet_xml.replace(old_text, new_text)
    with ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def read_columns(path, **options):
    table = read_table(path, **options)
    return {name: table.column(name).tolist() for name in table.column_names}


@pytest.mark.parametrize(
    ("rows", "merged_ranges", "expected"),
    [
        (
            [["a", "b"], ["North", 1], [None, 2], [None, 3], [None, 4]],
            "A2:A4",
            {"a": ["North"] * 3 + [None], "b": [1, 2, 3, 4]},
        ),
        ([["a"], ["North"]], "A2:A4", {"a": ["North"] * 3}),
        ([["a", "b"], ["N", 1], [None, 2]], "A2:A1048576 D1:E9", {"a": ["N", "N"], "b": [1, 2]}),
        (
            [["a", "b", "c"], ["x", 1.125], ["y"], ["z", 2, 3]],
            "B2:C3",
            {"a": ["x", "y", "z"], "b": [1.125, 1.125, 2], "c": [1.125, 1.125, 3]},
        ),
        ([["Title"], [], ["a", "b"], ["x", 1]], "A1:XFD2", {"a": ["x"], "b": [1]}),
        (
            [["Title", None, None, "Draft"], list("abcd"), ["x", 1, 2, 3]],
            "A1:C1",
            {"a": ["x"], "b": [1], "c": [2], "d": [3]},
        ),
        ([["a", "b"], ["x", 1], ["Note"]], "A3:B3", {"a": ["x", "Note"], "b": [1, None]}),
        ([["a", "b"], [], ["x", 1]], "A1:A2 B1:B2", {"a": ["x"], "b": [1]}),
        ([["a", None, "b"], ["x", None, 1]], "A1:B1 A2:B2", {"a": ["x"], "b": [1]}),
        ([["a", None, "b"], ["x", "y", 1]], "A1:B1", {"a": ["x"], "a 2": ["y"], "b": [1]}),
        *(
            (
                [["Region", "Sales"], [None, *names], ["N", 1, 2]],
                merged_ranges,
                {"Region": ["N"], names[0]: [1], names[1]: [2]},
            )
            for merged_ranges in ("A1:A2 B1:C1", "B1:C1")
            for names in (["Q1", "Q2"], ["2023", "2024"])
        ),
        (
            [["Title"], ["R", "In", None, "Out"], [None, "a", "b", "a", "c"], ["N", 1, 2, 3, 4]],
            "A1:E1 A2:A3 B2:C2 D2:E2",
            {"R": ["N"], "In a": [1], "b": [2], "Out a": [3], "c": [4]},
        ),
    ],
)
def test_read_table_expands_merged_cells(write_sheet, rows, merged_ranges, expected):
    assert read_columns(write_sheet(rows, merged_ranges)) == expected


@pytest.mark.parametrize("header", [1, 2])
def test_read_table_accepts_either_row_of_merged_header(write_sheet, header):
    path = write_sheet([["R", "Sales"], [None, "a", "b"], ["N", 1, 2]], "A1:A2 B1:C1")
    assert read_columns(path, header=header) == {"R": ["N"], "a": [1], "b": [2]}


def test_read_table_expands_merged_first_row_without_header(write_sheet):
    path = write_sheet([["N", 1], [None, 2]], "A1:A2")
    assert read_columns(path, header=False) == {"x0": ["N", "N"], "x1": [1, 2]}


def test_read_table_keeps_first_row_when_header_has_line_break(write_sheet):
    assert read_columns(write_sheet([["a\nb", "c"], [1, 2]])) == {"a b": [1], "c": [2]}


def test_read_table_expands_merged_cells_in_ods(write_ods):
    first_cells = format_ods_cell("North", 'table:number-rows-spanned="3"') + format_ods_cell("x")
    covered_cells = "<table:covered-table-cell/>" + format_ods_cell("y")
    path = write_ods(format_ods_row(first_cells) + format_ods_row(covered_cells, 2))
    assert read_columns(path) == {"a": ["North"] * 3, "b": ["x", "y", "y"]}


@pytest.mark.parametrize("result_xml", ["<v/>", "", "<v>0</v>"])
def test_column_raises_for_formula_without_result(write_sheet, result_xml):
    path = write_sheet([["a", "b"], [1, 2], [3, "=A3*2"], [4, "=A4*2"]])
    table = pickle.loads(pickle.dumps(read_table(replace_sheet_xml(path, "<v/>", result_xml))))
    assert table.column("a").tolist() == [1, 3, 4]
    for read in (
        table.column,
        table.cells,
        lambda name: table.read_column_as(Feature(name, "number"), ()),
    ):
        with pytest.raises(TreecraftError, match="sheet 'Sheet', cell B3: the formula has no"):
            read("b")
    assert read_columns(path, skip=[3, 4]) == {"a": [1], "b": [2]}


def test_column_raises_for_formula_without_result_in_last_row(write_sheet):
    with pytest.raises(TreecraftError, match="cell A7"):
        read_table(write_sheet(ROWS, A7="=A6+1")).column("a")


def test_read_table_raises_for_formula_without_result_in_header(write_sheet):
    with pytest.raises(TreecraftError, match="cell C1"):
        read_table(write_sheet([["a", "b", "=A1&B1"], [1, 2, 3]]))


def test_read_table_ignores_formula_without_result_in_title(write_sheet):
    assert read_columns(write_sheet([["=TODAY()"], [], *ROWS]))["a"] == [0, 1, 2, 3, 4]


def test_column_reads_saved_formula_results(write_sheet):
    path = write_sheet([["a", "b"], [1, "=A2"], [0, "=A3"], [2, "=T(A4)"]])
    replace_sheet_xml(path, "A2</f><v/>", "A2</f><v>1</v>")
    replace_sheet_xml(path, "<f>A3</f><v/>", '<f t="shared" si="0"/><v>0</v>')
    replace_sheet_xml(path, 'r="B4"', 'r="B4" t="str"')
    assert read_columns(path)["b"] == [1, 0, None]


@pytest.mark.parametrize("reference", ["Z1048576", "XFD1048576", "B1048576", "XFD100"])
def test_read_table_raises_with_range_for_distant_cell(write_sheet, reference):
    with pytest.raises(TreecraftError, match=f"13 values span A1:{reference}.*1,000,000 cells"):
        read_table(write_sheet(ROWS, **{reference: " "}))


@pytest.mark.parametrize("cells", [{"XFD1048576": None}, {"Z1000": " "}, {"XFD3": " "}], ids=str)
def test_read_table_ignores_distant_format_or_nearby_space(write_sheet, cells):
    assert read_columns(write_sheet(ROWS, **cells)) == {"a": [0, 1, 2, 3, 4], "b": ["x"] * 5}


def test_read_table_ignores_distant_cell_on_unselected_sheet(write_sheet):
    workbook = openpyxl.load_workbook(path := write_sheet(ROWS))
    workbook.create_sheet("Notes")["XFD1048576"] = " "
    workbook.save(path)
    assert read_table(path, sheet="Sheet").row_count == 5


def test_read_table_raises_with_range_for_distant_cell_in_ods(write_ods):
    path = write_ods(format_ods_row("", 1_048_574) + format_ods_row(format_ods_cell(" ")))
    with pytest.raises(TreecraftError, match="A1:B1048576"):
        read_table(path)
