"""Conversion of Parquet files and pandas DataFrames through Arrow."""

from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
lazy import pandas as pd

from workbench.data.arrow import apply_field_label, from_arrow
from workbench.data.column import Column, create_numeric_column, create_text_column
from workbench.data.dataset import create_dataset
from workbench.data.memory import require_memory
from workbench.data.source import ImportMetadata, ImportOptions, Source
from workbench.errors import UserError
from workbench.formats.common.tables import assign_column_names
from workbench.progress import report_progress

_MEMORY_PER_CELL = 8.0
_TEMPORARY_COLUMN_COUNT = 2


def read_parquet(path: Path, options: ImportOptions) -> Source:
    pairs: list[tuple[str, Column | None]] = []
    try:
        with pq.ParquetFile(path) as file:
            fields = [
                field for field in file.schema_arrow if not field.name.startswith("__index_level_")
            ]
            cell_count = file.metadata.num_rows * (len(fields) + _TEMPORARY_COLUMN_COUNT)
            require_memory(_MEMORY_PER_CELL * cell_count, "it")
            name_counts = Counter[str]()
            for index, field in enumerate(fields):
                report_progress(index / len(fields))
                # The table has every column of that name, and those nested under that prefix.
                table = file.read([field.name])
                column_index = table.schema.get_all_field_indices(field.name)[
                    name_counts[field.name]
                ]
                name_counts[field.name] += 1
                column = from_arrow(table.column(column_index))
                pairs.append(
                    (field.name, None if column is None else apply_field_label(column, field))
                )
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"it is truncated or damaged ({error}).") from error
    columns, _, issues = assign_column_names(pairs)
    return Source(
        create_dataset(columns), import_metadata=ImportMetadata("parquet"), issues=tuple(issues)
    )


def from_pandas(frame: pd.DataFrame) -> Source:
    """Convert `frame` without modifying it. float64 columns share its memory."""
    pairs: list[tuple[str, Column | None]] = []
    for name, series in frame.items():
        if series.dtype == "float64":
            pairs.append((str(name), create_numeric_column(series.to_numpy())))
            continue
        try:
            column = from_arrow(pa.array(series, from_pandas=True))
        except pa.ArrowException, OverflowError:  # objects of mixed types
            cells = zip(series, series.isna(), strict=True)
            column = create_text_column(
                None if is_missing else str(cell) for cell, is_missing in cells
            )
        pairs.append((str(name), column))
    columns, _, issues = assign_column_names(pairs)
    return Source(create_dataset(columns, len(frame)), issues=tuple(issues))
