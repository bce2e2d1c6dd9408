"""Writes a dataset to a file, and reports the information that the format does not preserve."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

lazy from pyarrow.csv import CSVWriter
lazy from pyarrow.parquet import write_table

from workbench.data.arrow import to_arrow
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset, create_dataset
from workbench.data.time_zones import to_wall_clock
from workbench.errors import UserError, format_list, quote_text
from workbench.export.cells import escape_spreadsheet_formula
from workbench.export.format_losses import ColumnChecks, find_affected_columns
from workbench.files import write_atomically
from workbench.progress import report_progress
lazy from workbench.export import excel_data, stata
lazy from workbench.rscript.rds import encode_data_frame

_CSV_BATCH_ROWS = 50_000
_MAX_LISTED_COLUMNS = 4
_R_OBJECT_NAME = "d"
_ORDER_LOSS = "Categories become text, so the order of levels is lost"
_LABEL_LOSS = "Variable labels are lost"
_VALUE_LABEL_LOSS = "Value labels of numbers are lost"
_TIME_ZONE_LOSS = "Times are written as they are shown, without their time zone"
_FORMULA_LOSS = "Text that a spreadsheet would run gets a leading apostrophe"
_SHAPE_LOSS = "Map shapes are left out"
_LOSS_CHECKS: ColumnChecks = frozendict(
    {
        _ORDER_LOSS: lambda column: column.kind == Kind.CATEGORY,
        _LABEL_LOSS: lambda column: column.label,
        _VALUE_LABEL_LOSS: lambda column: column.value_labels,
        _TIME_ZONE_LOSS: lambda column: column.time_zone,
        _FORMULA_LOSS: lambda column: any(
            escape_spreadsheet_formula(level) != level for level in column.levels
        ),
        _SHAPE_LOSS: lambda column: column.shapes,
    }
)
_LABEL_LOSSES = (_LABEL_LOSS, _VALUE_LABEL_LOSS)


def _write_csv(data: Dataset, path: Path) -> None:
    escaped_columns = {
        escape_spreadsheet_formula(name): replace(
            column, levels=tuple(map(escape_spreadsheet_formula, column.levels))
        )
        for name, column in data.columns.items()
    }
    table = to_arrow(escaped_columns)
    with path.open("wb") as file, CSVWriter(file, table.schema) as writer:
        for start in range(0, len(table), _CSV_BATCH_ROWS):
            report_progress(start / len(table))
            writer.write_table(table.slice(start, _CSV_BATCH_ROWS))


def _write_parquet(data: Dataset, path: Path) -> None:
    write_table(to_arrow(data.columns), path)


@dataclass(frozen=True)
class DataFormat:
    name: str
    write_dataset: Callable[[Dataset, Path], object]
    losses: tuple[str, ...]  # keys of _LOSS_CHECKS
    # Maps the description of each loss that is specific to the format to the columns affected.
    find_other_losses: Callable[[Dataset], dict[str, list[str]]] = lambda data: {}


# Each lambda defers a lazy import until its format is written.
DATA_FORMATS = {
    ".csv": DataFormat(
        "CSV", _write_csv, (_ORDER_LOSS, *_LABEL_LOSSES, _TIME_ZONE_LOSS, _FORMULA_LOSS)
    ),
    ".xlsx": DataFormat(
        "Excel",
        lambda data, path: excel_data.write_excel_data(data, path),
        (_ORDER_LOSS, *_LABEL_LOSSES, _TIME_ZONE_LOSS),
        lambda data: excel_data.find_excel_losses(data),
    ),
    ".rda": DataFormat(
        "R data",
        lambda data, path: path.write_bytes(encode_data_frame(data, _R_OBJECT_NAME)),
        _LABEL_LOSSES,
    ),
    ".rds": DataFormat(
        "R object", lambda data, path: path.write_bytes(encode_data_frame(data)), _LABEL_LOSSES
    ),
    ".dta": DataFormat(
        "Stata",
        lambda data, path: stata.write_stata(data, path),
        (_TIME_ZONE_LOSS,),
        lambda data: stata.find_stata_losses(data),
    ),
    ".parquet": DataFormat("Parquet", _write_parquet, (_VALUE_LABEL_LOSS,)),
}


def _prepare_column(column: Column, data_format: DataFormat) -> Column:
    """Drop the levels and labels that only other rows had, and a zone that cannot be stored."""
    if column.time_zone and _TIME_ZONE_LOSS in data_format.losses:
        return replace(column, values=to_wall_clock(column.values, column.time_zone), time_zone="")
    if column.kind == Kind.CATEGORY and not column.level_codes:
        # Numbered first, so that a scale keeps its scores in Stata if one of its points is unused.
        column = replace(column, level_codes=tuple(map(float, range(1, len(column.levels) + 1))))
    return column.without_unused_labels()


def save_data(data: Dataset, path: Path) -> list[str]:
    """Write `data` to `path`, and return messages about what the format does not preserve."""
    if (suffix := path.suffix.lower()) not in DATA_FORMATS:
        raise UserError(
            f"Data cannot be saved as {quote_text(path.name)}: unsupported file extension. Use "
            f"{format_list(DATA_FORMATS, conjunction='or')}."
        )
    report_progress(stage=f"Saving {path.name}")
    data_format = DATA_FORMATS[suffix]
    columns = {
        name: _prepare_column(column, data_format)
        for name, column in data.columns.items()
        if column.shapes is None
    }
    if not columns:
        raise UserError("The data has only map shapes, which cannot be saved as a data file.")
    written_data = create_dataset(columns)
    with write_atomically(path) as temporary_path:
        data_format.write_dataset(written_data, temporary_path)
    checks = {loss: _LOSS_CHECKS[loss] for loss in (*data_format.losses, _SHAPE_LOSS)}
    losses = find_affected_columns(data, checks) | data_format.find_other_losses(written_data)
    return [
        f"{description}: {format_list(names, _MAX_LISTED_COLUMNS)}."
        for description, names in losses.items()
        if names
    ]
