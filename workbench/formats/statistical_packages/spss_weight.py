"""Finds the variable of SPSS's WEIGHT BY, which pyreadstat does not report."""

import re
import struct
from pathlib import Path

_HEADER_BYTES, _LAYOUT_CODE_OFFSET, _WEIGHT_INDEX_OFFSET = 176, 64, 76
_VARIABLE_RECORD_TYPE = 2
_VARIABLE_RECORD_FIELDS = "4i16x"  # record type, string width, has label, missing-value count
_MISSING_VALUE_BYTES = 8
_PORTABLE_HEADER_BYTES = 2048


def find_system_file_weight(path: Path) -> int | None:
    """Return the index of the weight among the numeric variables of a .sav file."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        byte_order = "<" if header[_LAYOUT_CODE_OFFSET] else ">"
        # The 1-based index of a variable record; a string has one record for each 8 bytes.
        (record_count,) = struct.unpack_from(f"{byte_order}i", header, _WEIGHT_INDEX_OFFSET)
        record = struct.Struct(byte_order + _VARIABLE_RECORD_FIELDS)
        numeric_count, string_width = 0, None
        for _ in range(record_count):
            record_type, string_width, has_label, missing_count = record.unpack(
                file.read(record.size).ljust(record.size, b"\0")
            )
            if record_type != _VARIABLE_RECORD_TYPE:
                return None
            numeric_count += string_width == 0
            label_length = struct.unpack(f"{byte_order}I", file.read(4))[0] if has_label else 0
            file.seek(-(-label_length // 4) * 4 + _MISSING_VALUE_BYTES * abs(missing_count), 1)
    return numeric_count - 1 if string_width == 0 else None


def find_portable_file_weight(path: Path) -> str:
    """Return the name of the weight variable of a .por file, or "" if it has none."""
    with path.open("rb") as file:
        lines = file.read(_PORTABLE_HEADER_BYTES).decode("latin_1").splitlines()
    # Tag 4 has the variable count, 5 the precision, and 6 the weight; tag 7 starts a variable.
    match = re.search(
        r"4[0-9A-T]+/(?:5[0-9A-T]+/)?6([0-9A-T]+)/(.*)", "".join(line.ljust(80) for line in lines)
    )
    return match[2][: int(match[1], 30)] if match else ""
