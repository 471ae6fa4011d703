"""Properties of a workbook's sheets that calamine does not report, read from their XML.

calamine allocates every cell up to the last value, so that position must be known before it loads
a sheet. It also reads a formula without a result as an empty cell, and no merged cells in ods.
"""

import io
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from string import ascii_uppercase, digits
from typing import NamedTuple, TypeAlias
from xml.etree import ElementTree
from zipfile import ZipFile

CellPosition: TypeAlias = tuple[int, int]  # row index and column index
CellRange: TypeAlias = tuple[CellPosition, CellPosition]  # first and last cell

_REFERENCE_SYNTAX = rb""" r=["']([A-Z]+\d+)["']"""
_VALUE_CELL_PATTERN = re.compile(_REFERENCE_SYNTAX + rb"[^>/]*>(?!</)")
# The groups are the reference, the other attributes, and the result's tag and content.
_FORMULA_CELL_PATTERN = re.compile(
    _REFERENCE_SYNTAX + rb"([^>/]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[^>]*>)\s*"
    rb"(?:<(?:\w+:)?(v|is)\b[^>]*>([^<]*))?"
)
_RECALCULATION_PATTERN = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


class SheetLayout(NamedTuple):
    """The size of a sheet from A1 to its last value, and its special cells."""

    row_count: int
    column_count: int
    value_count: int
    uncalculated_cells: Sequence[CellPosition] = ()  # formulas without a saved result
    merged_ranges: Sequence[CellRange] | None = None  # None if calamine reads them


def scan_sheets(data: bytes, sheet_name: str | None) -> dict[str, SheetLayout]:
    """Return the layout of each sheet that calamine will load, or {} for a binary format."""
    if not data.startswith(b"PK"):
        return {}
    with ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():
            return dict(_scan_ods(archive))
        return dict(_scan_xlsx(archive, sheet_name))


def format_cell_reference(row_index: int, column_index: int) -> str:
    """Return the name of a cell.

    >>> format_cell_reference(0, 25), format_cell_reference(9, 16383)
    ('Z1', 'XFD10')
    """
    letters = ""
    while column_index >= 0:
        letters = ascii_uppercase[column_index % 26] + letters
        column_index = column_index // 26 - 1
    return f"{letters}{row_index + 1}"


def _scan_xlsx(archive: ZipFile, sheet_name: str | None) -> Iterator[tuple[str, SheetLayout]]:
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    if "xl/workbook.xml" not in members:
        return
    workbook_xml = archive.read(members["xl/workbook.xml"])
    relationships = ElementTree.fromstring(archive.read(members["xl/_rels/workbook.xml.rels"]))
    targets = {element.get("Id"): element.get("Target", "") for element in relationships}
    needs_recalculation = bool(_RECALCULATION_PATTERN.search(workbook_xml))
    for sheet in ElementTree.fromstring(workbook_xml).iterfind("{*}sheets/{*}sheet"):
        attributes = {key.rpartition("}")[2]: value for key, value in sheet.items()}
        is_visible = attributes.get("state", "visible") == "visible"
        if attributes["name"] == sheet_name or (is_visible and not sheet_name):
            path = posixpath.join("/xl", targets[attributes["id"]].removeprefix("xl/"))
            sheet_xml = archive.read(members[posixpath.normpath(path)[1:].lower()])
            yield attributes["name"], _scan_xlsx_sheet(sheet_xml, needs_recalculation)


def _scan_xlsx_sheet(xml: bytes, needs_recalculation: bool) -> SheetLayout:
    """Return the layout of a sheet. A regular expression is much faster than an XML parser."""
    references = _VALUE_CELL_PATTERN.findall(xml)
    if not references:
        return SheetLayout(0, 0, 0)
    column_names = set(map(bytes.rstrip, references, repeat(digits.encode())))
    last_row_index, _ = _parse_cell_reference(references[-1])  # Rows are stored in order.
    return SheetLayout(
        row_count=last_row_index + 1,
        column_count=max(map(_parse_column_name, column_names)) + 1,
        value_count=len(references),
        uncalculated_cells=_find_uncalculated_cells(xml, needs_recalculation),
    )


def _find_uncalculated_cells(xml: bytes, needs_recalculation: bool) -> list[CellPosition]:
    formulas = _FORMULA_CELL_PATTERN.findall(xml) if b"f>" in xml else []
    # XlsxWriter saves 0 as the result of every formula, and requests a recalculation.
    has_dummy_results = needs_recalculation and all(result == b"0" for *_, result in formulas)
    return [
        _parse_cell_reference(reference)
        for reference, attributes, result_tag, result in formulas
        # Only a string result can be empty.
        if has_dummy_results or not (result or (result_tag and b"str" in attributes.lower()))
    ]


def _parse_cell_reference(reference: bytes) -> CellPosition:
    column_name = reference.rstrip(digits.encode())
    return int(reference[len(column_name) :]) - 1, _parse_column_name(column_name)


def _parse_column_name(letters: bytes) -> int:
    number = 0
    for letter in letters.decode():
        number = number * 26 + ascii_uppercase.index(letter) + 1
    return number - 1


def _scan_ods(archive: ZipFile) -> Iterator[tuple[str, SheetLayout]]:
    content = archive.read("content.xml")
    for table in ElementTree.fromstring(content).iter(_ODS_TABLE + "table"):
        yield table.get(_ODS_TABLE + "name", ""), _scan_ods_sheet(table)


def _scan_ods_sheet(table: ElementTree.Element) -> SheetLayout:
    row_count = column_count = value_count = 0
    uncalculated_cells, merged_ranges = [], []
    for row, rows in _locate_ods_elements(table.iter(_ODS_TABLE + "table-row"), "rows"):
        for cell, columns in _locate_ods_elements(row, "columns"):
            has_value = _ODS_VALUE_TYPE in cell.attrib or len(cell) > 0
            if not has_value and _ODS_TABLE + "formula" not in cell.attrib:
                continue
            row_count, column_count = rows.stop, max(column_count, columns.stop)
            value_count += 1
            start = rows.start, columns.start
            end = (
                rows.start + _get_ods_count(cell, "rows-spanned") - 1,
                columns.start + _get_ods_count(cell, "columns-spanned") - 1,
            )
            if not has_value:
                uncalculated_cells.append(start)
            if end != start:
                merged_ranges.append((start, end))
    return SheetLayout(row_count, column_count, value_count, uncalculated_cells, merged_ranges)


def _locate_ods_elements(
    elements: Iterable[ElementTree.Element], axis: str
) -> Iterator[tuple[ElementTree.Element, range]]:
    """Yield each row or cell with the indices at which it repeats along `axis`."""
    indices = range(0)
    for element in elements:
        indices = range(indices.stop, indices.stop + _get_ods_count(element, f"{axis}-repeated"))
        yield element, indices


def _get_ods_count(element: ElementTree.Element, name: str) -> int:
    return int(element.get(f"{_ODS_TABLE}number-{name}", 1))
