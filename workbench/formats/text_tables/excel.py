"""Reader for sheets of Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineWorkbook

from workbench.data.memory import require_memory
from workbench.data.source import ImportIssue, ImportMetadata, ImportOptions, Resolution, Source
from workbench.errors import UserError, format_count, format_list, format_row_numbers, quote_text
from workbench.formats.column_types.annotated_numbers import remove_suffix
from workbench.formats.column_types.number_columns import build_decimal_mark_issue
from workbench.formats.column_types.select_all import find_code_lists
from workbench.formats.common.cell_parsing import parse_number
from workbench.formats.common.tables import select_table
from workbench.formats.text_tables.sheet_structure import (
    CellIndex,
    SheetStructure,
    read_sheet_structure,
)
from workbench.formats.text_tables.text import read_rows
from workbench.progress import report_progress

_INTEGER_FORMAT_LIMIT = 1e15
_MEMORY_PER_UNCOMPRESSED_BYTE = 3
_WORKBOOK_ERRORS = (
    CalamineError,
    zipfile.BadZipFile,
    ElementTree.ParseError,
    UnicodeError,
    NotImplementedError,
)


def _format_cell(value: object, decimal_mark: str) -> str:
    if isinstance(value, float):
        is_integer = value.is_integer() and abs(value) < _INTEGER_FORMAT_LIMIT
        return str(int(value)) if is_integer else repr(value).replace(".", decimal_mark)
    if isinstance(value, datetime.timedelta):
        return _format_cell(value.total_seconds(), decimal_mark)
    return str(value)


def _is_code_list_column(column: tuple[Any, ...]) -> bool:
    """Whether the cells that start with a digit, and so are not the header, are lists like 1,3."""
    cells = [_format_cell(value, ".").strip() for value in set(column)]
    return find_code_lists([cell for cell in cells if cell[:1].isdigit()]) is not None


def _infer_decimal_mark(rows: list[list[Any]]) -> tuple[str, list[ImportIssue]]:
    """Infer the decimal mark of numbers stored as text. Numeric cells do not determine it."""
    punctuated: set[str] = set()
    for column in zip(*rows, strict=True):
        texts = {
            value.strip()
            for value in column
            if isinstance(value, str) and ("," in value or "." in value)
        }
        if texts and not _is_code_list_column(column):
            punctuated.update(map(remove_suffix, texts))
    parsed_values = {
        text: (parse_number(text, "."), parse_number(text, ",")) for text in punctuated
    }
    votes = Counter(
        "," if point_value is None else "."
        for point_value, comma_value in parsed_values.values()
        if (point_value is None) != (comma_value is None)
    )
    if votes:
        return votes.most_common(1)[0][0], []
    ambiguous_cells = [
        text
        for text, (point_value, comma_value) in parsed_values.items()
        if point_value != comma_value and "," in text and text[0] not in "$£"
    ]
    return ".", [build_decimal_mark_issue(min(ambiguous_cells))] if ambiguous_cells else []


def _load_sheet(path: Path, requested_name: str) -> tuple[str, list[list[Any]], SheetStructure]:
    """Return the sheet's name, its rows from cell A1, and its structure."""
    is_opendocument = False  # calamine reports no merged cells for this format
    if is_archive := zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            uncompressed_size = sum(member.file_size for member in archive.infolist())
            require_memory(_MEMORY_PER_UNCOMPRESSED_BYTE * uncompressed_size, "it")
            is_opendocument = "content.xml" in archive.namelist()
    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    sheets, sheet_names = {}, workbook.sheet_names
    for name in [requested_name] if requested_name in sheet_names else sheet_names:
        report_progress()
        if (
            sheet := workbook.get_sheet_by_name(name, load_merged_cells=not is_opendocument)
        ).height:
            sheets[name] = sheet
    if not sheets:
        raise UserError("its sheets have no rows.")
    table_sizes = {
        name: f"{format_count(sheet.height, 'row')} × {format_count(sheet.width, 'column')}"
        for name, sheet in sheets.items()
    }
    name = select_table(table_sizes, requested_name)
    sheet, structure = sheets[name], SheetStructure()
    if is_archive:
        with zipfile.ZipFile(path) as archive:
            structure = read_sheet_structure(archive, name)
    if not is_opendocument:
        structure.merged_ranges += sheet.merged_cell_ranges
    padding, width = [""] * (sheet.start or (0, 0))[1], sheet.width
    rows: list[list[Any]] = []
    for row in sheet.iter_rows():
        report_progress(len(rows) / sheet.height)
        rows.append(padding + row[-width:])
    return name, rows, structure


def _fill_merged_cells(rows: list[list[Any]], structure: SheetStructure) -> list[CellIndex]:
    """Copy each merged value down to the non-blank rows of its range; return the filled cells."""
    filled_cells = []
    for (top, left), (bottom, _) in structure.merged_ranges:
        if top < len(rows) and left < len(rows[top]) and (value := rows[top][left]) != "":
            for row_index in range(top + 1, min(bottom + 1, len(rows))):
                if any(cell != "" for cell in rows[row_index]):
                    rows[row_index][left] = value
                    filled_cells.append((row_index, left))
    return filled_cells


def _find_column_names(source: Source, cells: list[CellIndex]) -> list[str]:
    """Return the names of the columns of `source` that have one of `cells` below the header."""
    metadata = source.import_metadata
    indices = {column for row, column in cells if row >= metadata.skipped_line_count}
    return [
        name
        for index, name in enumerate(metadata.column_names)
        if index in indices and name in source.data
    ]


def _build_hidden_rows_issue(row_indices: list[int], is_dropped: bool) -> ImportIssue:
    is_single = len(row_indices) == 1
    pronoun = "it" if is_single else "them"
    message = (
        f"The sheet hides {format_row_numbers([index + 1 for index in row_indices])}. "
        f"{'It is' if is_single else 'They are'} {'left out of' if is_dropped else 'included in'} "
        "the data."
    )
    resolution = (
        Resolution(f"Include {pronoun}", "hidden_rows", ("keep",))
        if is_dropped
        else Resolution("Leave hidden rows out", "hidden_rows", ("drop",))
    )
    return ImportIssue(message, (resolution,))


def _build_uncalculated_issue(names: list[str], options: ImportOptions) -> ImportIssue:
    message = (
        f"The formulas in {format_list(map(quote_text, names))} were never calculated, so the file "
        "has no values for them. Open it in a spreadsheet program, recalculate, and save it."
    )
    if options.uncalculated:
        return ImportIssue(message, columns=tuple(names))
    resolution = Resolution("Treat them as missing", "uncalculated", ("missing",), is_applied=True)
    return ImportIssue(message, (resolution,), True, tuple(names))


def read_workbook(path: Path, options: ImportOptions) -> Source:
    try:
        name, rows, structure = _load_sheet(path, options.table)
    except _WORKBOOK_ERRORS as error:
        raise UserError(f"it is damaged, protected or not a workbook ({error}).") from error
    for row_index, column_index in structure.uncalculated_cells:
        if row_index < len(rows) and column_index < len(rows[row_index]):
            rows[row_index][column_index] = ""
    filled_cells = _fill_merged_cells(rows, structure)
    hidden_indices = [
        index
        for index in sorted(structure.hidden_rows)
        if index < len(rows) and any(value != "" for value in rows[index])
    ]
    if is_dropped := options.hidden_rows == "drop":
        rows = [row for index, row in enumerate(rows) if index not in structure.hidden_rows]
    decimal_mark, issues = (options.decimal, []) if options.decimal else _infer_decimal_mark(rows)
    text_rows = ([_format_cell(value, decimal_mark) for value in row] for row in rows)
    source = read_rows(
        text_rows, replace(options, decimal=decimal_mark), ImportMetadata("excel", name)
    )
    if names := _find_column_names(source, filled_cells):
        message = (
            f"Merged cells in {format_list(map(quote_text, names))} give their value to every row "
            "that they span."
        )
        issues.append(ImportIssue(message, columns=tuple(names)))
    if names := _find_column_names(source, structure.uncalculated_cells):
        issues.append(_build_uncalculated_issue(names, options))
    if hidden_indices:
        issues.append(_build_hidden_rows_issue(hidden_indices, is_dropped))
    return replace(source, issues=(*source.issues, *issues))
