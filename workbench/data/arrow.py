"""Conversion between columns and Arrow arrays, used for Parquet, CSV and pandas."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.data.arrays import Array
from workbench.data.column import Column, Kind, create_numeric_column, create_text_column_from_codes
from workbench.data.single_precision import restore_decimals
from workbench.data.time_zones import normalize_zone_name

MAX_EXACT_INTEGER = 2**53  # doubles represent every integer up to this magnitude
_STRING_BATCH_SIZE = 50_000
_UNITS_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def to_filled_array(array: pa.Array | pa.ChunkedArray, dtype: type, fill_value: float) -> Array:
    """Copy a fixed-width `array`, with `fill_value` for nulls. Its `to_numpy` imports pandas."""
    values: Array = np.empty(len(array), dtype)
    start = 0
    for chunk in getattr(array, "chunks", [array]):
        if len(chunk):
            validity_buffer, data_buffer = chunk.buffers()
            end = chunk.offset + len(chunk)
            destination = values[start : start + len(chunk)]
            destination[:] = np.frombuffer(data_buffer, dtype, end)[chunk.offset :]
            if chunk.null_count:
                validity_bits = np.unpackbits(
                    np.frombuffer(validity_buffer, np.uint8), bitorder="little"
                )
                destination[validity_bits[chunk.offset : end] == 0] = fill_value
            start += len(chunk)
    return values


def create_buffer_reader(content: bytes | memoryview) -> pa.BufferReader:
    """Return a reader over a copy of `content` in Arrow-allocated memory.

    Arrow's threads can outlive a call, and a thread that releases a Python object during
    interpreter shutdown aborts the process.
    """
    buffer = pa.allocate_buffer(len(content))
    np.frombuffer(buffer, np.uint8)[:] = np.frombuffer(content, np.uint8)
    return pa.BufferReader(buffer)


def to_float_array(array: pa.Array | pa.ChunkedArray) -> Array:
    return to_filled_array(array.cast(pa.float64(), safe=False), np.float64, np.nan)


def to_string_list(array: pa.Array) -> list[str | None]:
    """Convert `array` in batches, so that the GUI thread can acquire the GIL between them."""
    batches = (
        array.slice(start, _STRING_BATCH_SIZE).to_pylist()
        for start in range(0, len(array), _STRING_BATCH_SIZE)
    )
    return [value for batch in batches for value in batch]


def encode_dictionary(array: pa.Array | pa.ChunkedArray) -> tuple[Array, pa.Array]:
    """Return each row's index into the distinct values (−1 for null), and those values."""
    dictionary_array = pc.dictionary_encode(array)
    if isinstance(dictionary_array, pa.ChunkedArray):
        dictionary_array = dictionary_array.combine_chunks()
    return to_filled_array(
        dictionary_array.indices.cast(pa.int32()), np.int32, -1
    ), dictionary_array.dictionary


def from_arrow(array: pa.Array | pa.ChunkedArray) -> Column | None:
    """Convert `array` to a column. Returns None for nested, binary and extension types."""
    arrow_type, types = array.type, pa.types
    if types.is_dictionary(arrow_type):
        codes, levels = encode_dictionary(array)
        level_column = from_arrow(levels)
        if level_column is None:
            return None
        factor = Column(Kind.CATEGORY, codes, origin="ordered" if arrow_type.ordered else "")
        return factor.rename_levels(
            [level_column.format_cell(index) for index in range(len(level_column))]
        )
    if types.is_boolean(arrow_type):
        return create_numeric_column(to_float_array(array), Kind.LOGICAL)
    if types.is_date(arrow_type):
        return create_numeric_column(
            to_float_array(array.cast(pa.date32()).cast(pa.int32())), Kind.DATE
        )
    if types.is_timestamp(arrow_type) or types.is_duration(arrow_type):
        units_per_second = _UNITS_PER_SECOND[arrow_type.unit]
        seconds = to_float_array(array.cast(pa.int64())) / units_per_second
        if types.is_duration(arrow_type):
            return create_numeric_column(seconds)
        return Column(Kind.TIME, seconds, time_zone=normalize_zone_name(arrow_type.tz))
    if types.is_float32(arrow_type):
        return create_numeric_column(restore_decimals(to_float_array(array)))
    if types.is_floating(arrow_type) or types.is_decimal(arrow_type) or types.is_null(arrow_type):
        return create_numeric_column(to_float_array(array))
    if (
        types.is_integer(arrow_type)
        and not (np.abs(values := to_float_array(array)) >= MAX_EXACT_INTEGER).any()
    ):
        return create_numeric_column(values)
    if (
        types.is_nested(arrow_type)
        or "binary" in str(arrow_type)
        or isinstance(arrow_type, pa.BaseExtensionType)
    ):
        return None
    codes, distinct_values = encode_dictionary(array.cast(pa.large_string()))
    return create_text_column_from_codes(codes, to_string_list(distinct_values))


def to_arrow_array(column: Column) -> pa.Array:
    missing_mask = column.missing_mask
    if column.is_coded:
        dictionary_array = pa.DictionaryArray.from_arrays(
            pa.array(column.values, pa.int32(), mask=missing_mask),
            pa.array(column.levels, pa.string()),
            ordered=column.origin == "ordered",
        )
        return (
            dictionary_array.dictionary_decode() if column.kind == Kind.TEXT else dictionary_array
        )
    if column.kind == Kind.NUMBER:
        return pa.array(column.values, mask=missing_mask)
    missing_mask |= np.isinf(column.values)
    filled_values = np.where(missing_mask, 0, column.values)
    if column.kind == Kind.LOGICAL:
        return pa.array(filled_values != 0, mask=missing_mask)
    if column.kind == Kind.DATE:
        return pa.array(np.floor(filled_values).astype(np.int32), pa.date32(), mask=missing_mask)
    microseconds = np.round(filled_values * _UNITS_PER_SECOND["us"]).astype(np.int64)
    return pa.array(microseconds, pa.timestamp("us", column.time_zone or None), mask=missing_mask)


def to_arrow(columns: Mapping[str, Column]) -> pa.Table:
    """Convert all columns except shape columns, with variable labels as field metadata."""
    columns = {name: column for name, column in columns.items() if column.shapes is None}
    arrays = [to_arrow_array(column) for column in columns.values()]
    fields = [
        pa.field(name, array.type, metadata={"label": column.label} if column.label else None)
        for (name, column), array in zip(columns.items(), arrays, strict=True)
    ]
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


def apply_field_label(column: Column, field: pa.Field) -> Column:
    label = (field.metadata or {}).get(b"label", b"")
    return replace(column, label=label.decode(errors="replace"))
