"""Tests whether R's own reader gives the imported values of a source file.

A delimited file is parsed again under R's rules and compared with the import, so an import rule
needs no counterpart here: any value that it changes makes the comparison fail.
"""

import codecs
import csv
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from workbench.data.arrow import create_buffer_reader, to_filled_array, to_float_array
from workbench.data.column import Column, Kind
from workbench.data.source import Source

_ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"  # readable only from R 4.5
_CONTROL_BYTES = (b"\0", b"\x1a")  # R truncates a line or, on Windows, the file at these


def has_same_values_in_r(source: Source, content: bytes) -> bool:
    """Whether R reads every column of `source.data` identically from the file's `content`."""
    metadata = source.import_metadata
    if metadata.format != "text":
        return not content.startswith(_ZSTD_SIGNATURE)
    content = content.removeprefix(codecs.BOM_UTF8)
    if any(byte in content for byte in _CONTROL_BYTES) or not _has_regular_quotes(
        content, metadata.separator
    ):
        return False
    names = source.data.names
    try:
        content.decode()
        header = next(
            csv.reader([content[: content.find(b"\n")].decode()], delimiter=metadata.separator)
        )
        if len(header) < 2 or any(header.count(name) != 1 for name in names):
            return False
        table = arrow_csv.read_csv(
            create_buffer_reader(content),
            parse_options=arrow_csv.ParseOptions(
                delimiter=metadata.separator, newlines_in_values=True
            ),
            convert_options=arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=names,
                null_values=metadata.missing_markers,
                strings_can_be_null=True,
            ),
        )
        return len(table) == len(source.data) and all(
            _has_equal_cells(table[name], source.data[name], metadata.decimal) for name in names
        )
    except pa.ArrowException, UnicodeError, csv.Error:
        return False


def _has_regular_quotes(content: bytes, separator: str) -> bool:
    """Whether every quote encloses a whole cell. R also opens a string at the quote of `13"`."""
    delimiter = re.escape(separator.encode())
    quoted_cell = rb'(?<![^%s\n])"(?:[^"\\\r]++|"")*+"(?![^%s\r\n])' % (delimiter, delimiter)
    return b'"' not in content or bool(re.fullmatch(rb'(?:[^"]++|%s)*+' % quoted_cell, content))


def _has_equal_cells(cells: pa.ChunkedArray, column: Column, decimal_mark: str) -> bool:
    if column.kind == Kind.NUMBER:
        numbers = to_float_array(pc.replace_substring(cells, decimal_mark, "."))
        return np.array_equal(numbers, column.values, equal_nan=True)
    factor = column.as_factor()
    encoded_cells = cells.combine_chunks().dictionary_encode()
    level_indices = {level: index for index, level in enumerate(factor.levels)}
    lookup = [
        level_indices.get(text, len(level_indices)) for text in encoded_cells.dictionary.to_pylist()
    ]
    cell_indices = to_filled_array(encoded_cells.indices, np.int32, -1)
    return np.array_equal(np.array([*lookup, -1])[cell_indices], factor.values)
