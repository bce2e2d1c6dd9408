"""Rewrites a Stata file's long strings (strL), which ReadStat can decode only as UTF-8."""

import re
import struct
from pathlib import Path

_HEADER_PATTERN = rb"(?s)<stata_dta><header><release>(\d+)</release><byteorder>(LSF|MSF).*?<map>"
_SECTION_COUNT = 14
_LONG_STRING_SECTION_INDEX = 10
_STATA_13_RELEASE = b"117"


def convert_long_strings(path: Path, output_path: Path) -> None:
    """Copy `path` to `output_path`, with each long string transcoded from Latin-1 to UTF-8.

    The layout is that of Stata's `help dta`. Raises ValueError or struct.error if it is malformed.
    """
    content = path.read_bytes()
    if not (header := re.match(_HEADER_PATTERN, content)):
        raise ValueError("invalid Stata header")
    byte_order = "<" if header[2] == b"LSF" else ">"
    section_map = struct.Struct(f"{byte_order}{_SECTION_COUNT}Q")
    # "GSO", the variable number, the row number, the type and the length in bytes
    record = struct.Struct(f"{byte_order}3sI{'I' if header[1] == _STATA_13_RELEASE else 'Q'}BI")
    section_offsets = list(section_map.unpack_from(content, header.end()))
    offset = section_offsets[_LONG_STRING_SECTION_INDEX] + len(b"<strls>")
    with output_path.open("wb") as file:
        file.write(memoryview(content)[:offset])
        while content.startswith(b"GSO", offset):
            *fields, byte_count = record.unpack_from(content, offset)
            offset += record.size + byte_count
            text = content[offset - byte_count : offset].decode("latin_1").encode()
            file.write(record.pack(*fields, len(text)) + text)
        for index in range(_LONG_STRING_SECTION_INDEX + 1, _SECTION_COUNT):
            section_offsets[index] += file.tell() - offset
        file.write(memoryview(content)[offset:])
        file.seek(header.end())
        file.write(section_map.pack(*section_offsets))
