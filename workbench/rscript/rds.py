"""Serializes a dataset as an R data frame, in the XDR format that `readRDS` reads.

Unlike pyreadr's writer, this keeps row names, date classes and ordered factors, and equal data
gives equal bytes, which the script's checksum requires.
"""

import gzip
import struct
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from workbench.data.arrays import Array
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.progress import report_progress

# XDR encoding, format version 2, written by R 4.2.0, readable from R 2.3.0.
_HEADER = b"X\n" + struct.pack(">3i", 2, 0x040200, 0x020300)
_WORKSPACE_SIGNATURE = b"RDX2\n"
_OBJECT_FLAG, _ATTRIBUTES_FLAG, _TAG_FLAG, _UTF8_FLAG = 1 << 8, 1 << 9, 1 << 10, 1 << 15
_NA_INTEGER = -(2**31)
_NA_REAL_BITS = 0x7FF00000000007A2
_COMPRESSION_LEVEL = 1


class _Type(IntEnum):
    SYMBOL = 1
    PAIRLIST = 2
    CHARACTERS = 9
    LOGICAL = 10
    INTEGER = 13
    REAL = 14
    STRING = 16
    LIST = 19
    NULL = 254


def _pack_integers(*values: int) -> bytes:
    return struct.pack(f">{len(values)}i", *values)


def _encode_characters(text: str) -> bytes:
    content = text.replace("\0", "").encode(errors="replace")
    return _pack_integers(_Type.CHARACTERS | _UTF8_FLAG, len(content)) + content


def _encode_pairlist(pairs: Sequence[tuple[str, bytes]]) -> bytes:
    return b"".join(
        _pack_integers(_Type.PAIRLIST | _TAG_FLAG, _Type.SYMBOL) + _encode_characters(name) + value
        for name, value in pairs
    ) + _pack_integers(_Type.NULL)


def _encode_vector(
    vector_type: _Type, length: int, content: bytes, attributes: Sequence[tuple[str, bytes]] = ()
) -> bytes:
    """Encode a vector whose elements are `content`. Non-empty `attributes` must include a class."""
    if not attributes:
        return _pack_integers(vector_type, length) + content
    flags = vector_type | _OBJECT_FLAG | _ATTRIBUTES_FLAG
    return _pack_integers(flags, length) + content + _encode_pairlist(attributes)


def _encode_strings(texts: Sequence[str]) -> bytes:
    return _encode_vector(_Type.STRING, len(texts), b"".join(map(_encode_characters, texts)))


def _to_integer_bytes(values: Array) -> bytes:
    return values.astype(">i4").tobytes()


def _encode_column(column: Column) -> bytes:
    values, missing_mask = column.values, column.missing_mask
    if column.kind == Kind.TEXT:
        cells = [*map(_encode_characters, column.levels), _pack_integers(_Type.CHARACTERS, -1)]
        content = b"".join([cells[code] for code in values.tolist()])
        return _encode_vector(_Type.STRING, len(column), content)
    if column.kind == Kind.LOGICAL:
        content = _to_integer_bytes(np.where(missing_mask, _NA_INTEGER, values))
        return _encode_vector(_Type.LOGICAL, len(column), content)
    if column.kind == Kind.CATEGORY:
        classes = ["ordered", "factor"] if column.origin == "ordered" else ["factor"]
        return _encode_vector(
            _Type.INTEGER,
            len(column),
            _to_integer_bytes(np.where(missing_mask, _NA_INTEGER, values + 1)),
            [("levels", _encode_strings(column.levels)), ("class", _encode_strings(classes))],
        )
    attributes = {
        Kind.DATE: {"class": ["Date"]},
        Kind.TIME: {"class": ["POSIXct", "POSIXt"], "tzone": [format_r_time_zone(column)]},
    }.get(column.kind, {})
    bits = np.where(missing_mask, _NA_REAL_BITS, values.view(np.int64))
    return _encode_vector(
        _Type.REAL,
        len(column),
        bits.astype(">i8").tobytes(),
        [(name, _encode_strings(texts)) for name, texts in attributes.items()],
    )


def format_r_time_zone(column: Column) -> str:
    """Return the zone of `column` as a value of TZ, in which an offset has the opposite sign."""
    zone_name = column.time_zone or "UTC"
    if zone_name[0] not in "+-":
        return zone_name
    return f"UTC{'-' if zone_name[0] == '+' else '+'}{zone_name[1:3]}:{zone_name[-2:]}"


def encode_data_frame(data: Dataset, object_name: str = "") -> bytes:
    """Return the content of an .rds file or, given `object_name`, of an .rda file.

    The row names are `data.row_numbers`.
    """
    encoded_columns = []
    for index, column in enumerate(data.columns.values()):
        report_progress(index / len(data.columns))
        encoded_columns.append(_encode_column(column))
    row_names = _encode_vector(_Type.INTEGER, len(data), _to_integer_bytes(data.row_numbers))
    attributes = [
        ("names", _encode_strings(data.names)),
        ("class", _encode_strings(["data.frame"])),
        ("row.names", row_names),
    ]
    frame = _encode_vector(_Type.LIST, len(data.columns), b"".join(encoded_columns), attributes)
    content = _HEADER + frame
    if object_name:
        content = _WORKSPACE_SIGNATURE + _HEADER + _encode_pairlist([(object_name, frame)])
    return gzip.compress(content, _COMPRESSION_LEVEL, mtime=0)
