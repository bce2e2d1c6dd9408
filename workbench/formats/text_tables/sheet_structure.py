"""Properties of a sheet that its cell values omit: hidden rows, merges, uncalculated formulas."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from xml.etree import ElementTree

type CellIndex = tuple[int, int]  # zero-based row and column

_ALPHABET_SIZE = 26
_MAX_SHEET_ROWS = 1 << 20
_HIDDEN_ROW_PATTERN = re.compile(rb"""<(?:\w+:)?row\s[^>]*?\bhidden=["'](?:1|true)[^>]*>""")
_ROW_NUMBER_PATTERN = re.compile(rb"""\sr=["']([0-9]+)""")
_FORMULA_TAG_PATTERN = re.compile(rb"[<:]f[ >/]")
_FORMULA_CELL_PATTERN = re.compile(
    rb"<(?:\w+:)?c\s([^>]*+)>\s*<(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</[^>]*>)\s*"
    rb"(?:<(?:\w+:)?(v|is)\b[^>]*>([^<]*))?"
)
_CELL_REFERENCE_PATTERN = re.compile(rb"""\br=["']([A-Z]+)([0-9]+)""")
_TABLE_NAMESPACE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


@dataclass
class SheetStructure:
    hidden_rows: set[int] = field(default_factory=set)
    merged_ranges: list[tuple[CellIndex, CellIndex]] = field(default_factory=list)  # inclusive
    uncalculated_cells: list[CellIndex] = field(default_factory=list)


def read_sheet_structure(archive: zipfile.ZipFile, sheet_name: str) -> SheetStructure:
    """Read what calamine does not report: for `.xlsx` all but merges, for `.ods` no formulas."""
    member_names = archive.namelist()
    if "content.xml" in member_names:
        return _read_ods_structure(archive.read("content.xml"), sheet_name)
    if "xl/workbook.xml" not in member_names:
        return SheetStructure()
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relationship_ids = {
        value
        for sheet in workbook.iterfind(".//{*}sheet")
        for key, value in sheet.attrib.items()
        if sheet.get("name") == sheet_name and key.endswith("}id")
    }
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    member_name = next(
        (
            posixpath.normpath(posixpath.join("/xl", relationship.get("Target", "")))[1:]
            for relationship in relationships
            if relationship.get("Id") in relationship_ids
        ),
        "",
    )
    if member_name not in member_names:
        return SheetStructure()
    content = archive.read(member_name)
    hidden_rows = {
        int(number_match[1]) - 1
        for row_match in (_HIDDEN_ROW_PATTERN.finditer(content) if b"hidden=" in content else ())
        if (number_match := _ROW_NUMBER_PATTERN.search(row_match[0]))
    }
    needs_calculation = any(
        properties.get("fullCalcOnLoad") in ("1", "true")
        for properties in workbook.iterfind("{*}calcPr")
    )
    return SheetStructure(hidden_rows, [], _find_uncalculated_cells(content, needs_calculation))


def _find_uncalculated_cells(content: bytes, needs_calculation: bool) -> list[CellIndex]:
    """Return the formulas with no result, or with the placeholder 0 throughout their column.

    Libraries that write that placeholder ask Excel to calculate on load: `needs_calculation`.
    """
    if not _FORMULA_TAG_PATTERN.search(content):
        return []
    cells: list[CellIndex] = []
    zero_cells, calculated_columns = defaultdict(list), set()
    for attributes, value_tag, value in _FORMULA_CELL_PATTERN.findall(content):
        if not (reference := _CELL_REFERENCE_PATTERN.search(attributes)):
            continue
        column_number = 0
        for letter in reference[1]:
            column_number = column_number * _ALPHABET_SIZE + letter - ord("A") + 1
        cell = int(reference[2]) - 1, column_number - 1
        is_text_result = value_tag and re.search(rb"""t=["'](str|inlineStr)""", attributes)
        if not value.strip() and not is_text_result:
            cells.append(cell)
        elif value == b"0" and needs_calculation:
            zero_cells[column_number].append(cell)
        else:
            calculated_columns.add(column_number)
    for column_number in zero_cells.keys() - calculated_columns:
        cells += zero_cells[column_number]
    return sorted(cells)


def _read_ods_structure(content: bytes, sheet_name: str) -> SheetStructure:
    structure = SheetStructure()
    if b"number-rows-spanned" not in content and b":visibility=" not in content:
        return structure

    def get_count(element: ElementTree.Element, attribute: str) -> int:
        return int(element.get(_TABLE_NAMESPACE + attribute, "1"))

    row_index, is_selected_sheet = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_TABLE_NAMESPACE}table":
            is_selected_sheet = element.get(f"{_TABLE_NAMESPACE}name") == sheet_name
        if event != "end" or element.tag != f"{_TABLE_NAMESPACE}table-row":
            continue
        if is_selected_sheet:
            next_index = min(
                row_index + get_count(element, "number-rows-repeated"), _MAX_SHEET_ROWS
            )
            if element.get(f"{_TABLE_NAMESPACE}visibility") in ("collapse", "filter"):
                structure.hidden_rows.update(range(row_index, next_index))
            column_index = 0
            for cell in element:
                if (row_count := get_count(cell, "number-rows-spanned")) > 1:
                    last_cell = row_index + row_count - 1, column_index
                    structure.merged_ranges.append(((row_index, column_index), last_cell))
                column_index += get_count(cell, "number-columns-repeated")
            row_index = next_index
        element.clear()
    return structure
