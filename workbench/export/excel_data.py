"""Writes a dataset as one Excel sheet."""

import math
from pathlib import Path

import numpy as np

from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.export.excel import MAX_CELL_LENGTH, create_workbook, write_text
from workbench.export.format_losses import ColumnChecks, find_affected_columns
from workbench.progress import report_progress

_UNITS_PER_DAY = frozendict({Kind.DATE: 1, Kind.TIME: 86_400})
_NUMBER_FORMATS = frozendict({Kind.DATE: "yyyy-mm-dd", Kind.TIME: "yyyy-mm-dd hh:mm:ss"})
_UNIX_EPOCH_SERIAL = 25_569  # Excel's serial number for 1970-01-01
# 1900-03-01 and 10000-01-01. Excel has no dates before 1900, and counts a 29 February in 1900.
_MIN_SERIAL, _END_SERIAL = 61, 2_958_466
_DATE_COLUMN_WIDTH = 19  # characters; Excel shows a date that does not fit as ####


def write_excel_data(data: Dataset, path: Path) -> None:
    with create_workbook(path, len(data), len(data.columns)) as book:
        sheet = book.add_worksheet("Data")
        date_formats = {
            kind: book.add_format({"num_format": text}) for kind, text in _NUMBER_FORMATS.items()
        }
        for column_index, (name, column) in enumerate(data.columns.items()):
            write_text(sheet, 0, column_index, name)
            if column.kind in date_formats:
                sheet.set_column(column_index, column_index, _DATE_COLUMN_WIDTH)
        for row_index in range(1, len(data) + 1):
            report_progress(row_index / len(data))
            for column_index, column in enumerate(data.columns.values()):
                value = column.values.item(row_index - 1)
                if value < 0 if column.is_coded else math.isnan(value):
                    continue
                if column.kind == Kind.NUMBER and math.isfinite(value):
                    sheet.write_number(row_index, column_index, value)
                elif column.kind == Kind.LOGICAL:
                    sheet.write_boolean(row_index, column_index, value)
                elif column.kind in date_formats and (
                    _MIN_SERIAL
                    <= (serial := value / _UNITS_PER_DAY[column.kind] + _UNIX_EPOCH_SERIAL)
                    < _END_SERIAL
                ):
                    sheet.write_number(row_index, column_index, serial, date_formats[column.kind])
                else:
                    write_text(sheet, row_index, column_index, column.format_value(value))


def _has_unstorable_date(column: Column) -> bool:
    if column.kind not in _UNITS_PER_DAY:
        return False
    serials = column.values / _UNITS_PER_DAY[column.kind] + _UNIX_EPOCH_SERIAL
    return bool(((serials < _MIN_SERIAL) | (serials >= _END_SERIAL)).any())


def find_excel_losses(data: Dataset) -> dict[str, list[str]]:
    checks: ColumnChecks = {
        "Dates before March 1900 or after 9999 become text": _has_unstorable_date,
        f"Text is cut to {MAX_CELL_LENGTH:,} characters": lambda column: any(
            len(level) > MAX_CELL_LENGTH for level in column.levels
        ),
        "Infinite values become text": lambda column: np.isinf(column.values).any(),
    }
    return find_affected_columns(data, checks)
