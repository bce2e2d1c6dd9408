"""Write a simulated SAS table and its catalogue with the ReadStat library inside pyreadstat.

Run on Linux from the project's root; pyreadstat does not wrap these writers.
"""

import ctypes
from ctypes import c_char_p, c_double, c_size_t, c_ssize_t, c_void_p
from pathlib import Path

from pyreadstat import _readstat_writer

OUTPUT_DIRECTORY = Path("tests/data/binary_files")
DOUBLE_TYPE = 5
LABELS = {1: "North", 2: "South", 9: "Refused"}
FORMATS = {"region": "REGIONF", "visit": "DATE9"}
ROWS = [(1, 0), (2, 366), (9, 21915)]
LIBRARY = ctypes.CDLL(_readstat_writer.__file__)


def call_readstat(function_name, *arguments):
    function = getattr(LIBRARY, f"readstat_{function_name}")
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def write_file(file_name, write_content):
    chunks = []

    @ctypes.CFUNCTYPE(c_ssize_t, c_void_p, c_size_t, c_void_p)
    def append_chunk(data, size, _context):
        chunks.append(ctypes.string_at(data, size))
        return size

    writer = call_readstat("writer_init")
    call_readstat("set_data_writer", writer, append_chunk)
    write_content(writer)
    call_readstat("end_writing", writer)
    (OUTPUT_DIRECTORY / file_name).write_bytes(b"".join(chunks))


def write_catalog(writer):
    label_set = call_readstat("add_label_set", writer, DOUBLE_TYPE, b"REGIONF")
    for code, label in LABELS.items():
        call_readstat("label_double_value", label_set, c_double(code), c_char_p(label.encode()))
    call_readstat("begin_writing_sas7bcat", writer, None)


def write_table(writer):
    variables = [
        call_readstat("add_variable", writer, name.encode(), DOUBLE_TYPE, c_size_t(8))
        for name in FORMATS
    ]
    for variable, display_format in zip(variables, FORMATS.values(), strict=True):
        call_readstat("variable_set_format", variable, display_format.encode())
    call_readstat("begin_writing_sas7bdat", writer, None, ctypes.c_long(len(ROWS)))
    for row in ROWS:
        call_readstat("begin_row", writer)
        for variable, value in zip(variables, row, strict=True):
            call_readstat("insert_double_value", writer, variable, c_double(value))
        call_readstat("end_row", writer)


write_file("formats.sas7bcat", write_catalog)
write_file("visits.sas7bdat", write_table)
