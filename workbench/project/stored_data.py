"""Lossless storage of a dataset: values as Parquet; column types, levels and labels as JSON."""

import io
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from workbench.data.arrays import Array
from workbench.data.arrow import create_buffer_reader, to_filled_array
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset, create_dataset
from workbench.data.memory import require_memory
from workbench.data.shapes import Shapes
from workbench.language.parser import parse_expression
from workbench.language.tree import deparse
from workbench.progress import report_progress

_MAX_ROW_GROUP_CELLS = 4_000_000
_CODEBOOK_FIELDS = ("levels", "label", "level_codes", "value_labels", "origin", "time_zone")
# Holds the row numbers of a copy to share, which has a subset of the rows. Not a valid name.
_ROW_NUMBER_COLUMN = ""
_COMPRESSION_LEVEL = 1
_BYTES_PER_CELL = 8.0
_MIN_RING_VERTICES = 3


def _to_arrow_array(values: Array) -> pa.Array:
    """Wrap `values` in an Arrow array, without a copy if they are contiguous."""
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(
        pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)]
    )


def _write_parquet(table: pa.Table, file: IO[bytes]) -> None:
    row_group_size = max(1, _MAX_ROW_GROUP_CELLS // table.num_columns)
    writer_options = {
        "compression": "zstd",
        "compression_level": _COMPRESSION_LEVEL,
        "use_dictionary": False,
    }
    with pq.ParquetWriter(file, table.schema, write_page_checksum=True, **writer_options) as writer:
        for start in range(0, len(table), row_group_size):
            report_progress(start / len(table))
            writer.write_table(table.slice(start, row_group_size), row_group_size)


def create_file_writers(data: Dataset, stem: str) -> dict[str, Callable[[IO[bytes]], object]]:
    """Map the name of each file that stores `data` to the function that writes the file."""
    if data.row_numbers[-1] != len(data):
        row_number_column = Column(Kind.NUMBER, data.row_numbers.astype(np.float64))
        data = replace(data, columns=data.columns | {_ROW_NUMBER_COLUMN: row_number_column})
    table = pa.table(
        {name: _to_arrow_array(column.values) for name, column in data.columns.items()}
    )
    file_writers: dict[str, Callable[[IO[bytes]], object]] = {
        f"{stem}.parquet": partial(_write_parquet, table)
    }
    for index, column in enumerate(data.columns.values()):
        if column.shapes is not None:
            x, y = map(_to_arrow_array, column.shapes.vertices.T)
            file_writers[f"{stem}-shapes-{index}.parquet"] = partial(
                _write_parquet, pa.table({"x": x, "y": y})
            )

    def write_codebook(file: IO[bytes]) -> None:
        text_stream = io.TextIOWrapper(file, "ascii")
        json.dump(
            [_build_codebook_entry(data, name) for name in data.names],
            text_stream,
        )
        text_stream.flush()
        text_stream.detach()

    return {**file_writers, f"{stem}.json": write_codebook}


def _build_codebook_entry(data: Dataset, name: str) -> dict[str, Any]:
    column = data[name]
    entry = {"name": name, "kind": column.kind.value}
    entry |= {field: getattr(column, field) for field in _CODEBOOK_FIELDS if getattr(column, field)}
    if name in data.derivations:
        entry["derivation"] = deparse(data.derivations[name])
    if shapes := column.shapes:
        starts = {
            "ring_starts": shapes.ring_starts.tolist(),
            "shape_starts": shapes.shape_starts.tolist(),
        }
        return {**entry, "shapes": {**starts, "degrees": shapes.is_geographic}}
    return entry


def _read_parquet(content: bytes, dtypes: list[type]) -> list[Array]:
    file = pq.ParquetFile(create_buffer_reader(content), page_checksum_verification=True)
    require_memory(_BYTES_PER_CELL * file.metadata.num_rows * len(dtypes), "its data")
    arrays = [np.empty(file.metadata.num_rows, dtype) for dtype in dtypes]
    start = 0
    for row_group_index in range(file.num_row_groups):
        report_progress(row_group_index / file.num_row_groups)
        table = file.read_row_group(row_group_index)
        for array, column in zip(arrays, table.columns, strict=True):
            cast_column = column.cast(pa.from_numpy_dtype(array.dtype))
            array[start : start + len(table)] = to_filled_array(cast_column, array.dtype.type, -1)
        start += len(table)
    if start != file.metadata.num_rows or not start:
        raise ValueError(
            f"read {start:,} rows, but the Parquet metadata declares {file.metadata.num_rows:,}; "
            "the counts must be equal and positive"
        )
    return arrays


def read_dataset(stem: str, read_file: Callable[[str], bytes]) -> Dataset:
    """Read the dataset stored under `stem`. `read_file` returns the content of a named file."""
    entries = json.loads(read_file(f"{stem}.json"))
    kinds = [Kind(entry["kind"]) for entry in entries]
    dtypes: list[type] = [
        np.int32 if Column(kind, np.empty(0)).is_coded else np.float64 for kind in kinds
    ]
    columns = {}
    for index, values in enumerate(_read_parquet(read_file(f"{stem}.parquet"), dtypes)):
        entry, shapes = entries[index], None
        if kinds[index] == Kind.SHAPE:
            vertices = np.column_stack(
                _read_parquet(read_file(f"{stem}-shapes-{index}.parquet"), [np.float64] * 2)
            )
            ring_starts, shape_starts = (
                np.array(entry["shapes"][key], np.intp) for key in ("ring_starts", "shape_starts")
            )
            shapes = Shapes(vertices, ring_starts, shape_starts, bool(entry["shapes"]["degrees"]))
            if (
                (np.diff(ring_starts) < _MIN_RING_VERTICES).any()
                or (np.diff(shape_starts) < 1).any()
                or (ring_starts[0], shape_starts[0], ring_starts[-1], shape_starts[-1])
                != (0, 0, len(vertices), len(ring_starts) - 1)
            ):
                raise ValueError(
                    f"the ring and shape offsets of column {entry.get('name')!r} are inconsistent "
                    f"with its {len(vertices):,} vertices"
                )
        column = Column(
            kinds[index],
            values,
            tuple(map(str, entry.get("levels", ()))),
            str(entry.get("label", "")),
            tuple(map(float, entry.get("level_codes", ()))),
            tuple((float(code), str(label)) for code, label in entry.get("value_labels", ())),
            str(entry.get("origin", "")),
            shapes,
            str(entry.get("time_zone", "")),
        )
        if column.is_coded and not -1 <= values.min() <= values.max() < len(
            shapes or column.levels
        ):
            raise ValueError(
                f"column {entry['name']!r} has codes from {values.min()} to {values.max()}, "
                f"expected -1 to {len(shapes or column.levels) - 1}"
            )
        columns[str(entry["name"])] = column
    row_number_column = columns.pop(_ROW_NUMBER_COLUMN, None)
    data = create_dataset(columns)
    if row_number_column is not None:
        data = replace(data, row_numbers=row_number_column.values.astype(np.int32))
    derivations = frozendict(
        (str(entry["name"]), parse_expression(entry["derivation"]))
        for entry in entries
        if "derivation" in entry
    )
    return replace(data, derivations=derivations)
