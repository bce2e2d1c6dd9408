"""The strings of an R data file: decoding of stored ones, and formatting of deferred ones."""

import codecs
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from workbench.data.column import factorize_values
from workbench.data.source import ImportIssue
from workbench.formats.common.decoding import decode_strings
from workbench.formats.r_files.r_objects import INTEGER, NA_INTEGER, REAL, RObject, StringVector
from workbench.language.tree import format_number

# A string record is 4 bytes of flags, 4 bytes of length (-1 for NA) and the content.
STRING_HEADER_BYTES = 8
_ENCODING_OFFSET, _TYPE_OFFSET, LENGTH_OFFSET = 2, 3, 4
_STRING_TYPE = 9
_NA_LENGTH_BYTE = 0xFF
_LATIN1, _UTF8 = 0x40, 0x80  # in the byte at _ENCODING_OFFSET


class StringDecoder:
    """Decodes string records, and collects the issues of those that it has decoded.

    A non-empty `requested_encoding` applies to each string that is not marked as UTF-8.
    """

    def __init__(self, requested_encoding: str) -> None:
        self._requested_encoding, self._native_encoding = requested_encoding, ""
        self.issues: list[ImportIssue] = []
        self.differs_from_r = False  # R would not give the same text on every system

    def set_native_encoding(self, name: str) -> None:
        """Use the header's encoding `name` for unmarked strings, if it is a legacy encoding.

        A UTF-8 or ASCII session says nothing about the bytes of strings that it did not mark.
        """
        with suppress(LookupError):
            if codecs.lookup(name).name not in ("utf-8", "ascii"):
                self._native_encoding = name

    def reset_findings(self) -> None:
        self.issues, self.differs_from_r = [], False

    def decode_records(self, records: Sequence[bytes]) -> list[str | None]:
        strings: list[str | None] = []
        indices_by_mark: dict[int, list[int]] = {}
        for record in records:
            if record[_TYPE_OFFSET] != _STRING_TYPE:
                raise ValueError(f"expected a string, found R object type {record[_TYPE_OFFSET]}")
            content = record[STRING_HEADER_BYTES:]
            if not content.isascii():
                mark = record[_ENCODING_OFFSET] & (_LATIN1 | _UTF8)
                indices_by_mark.setdefault(mark, []).append(len(strings))
            is_missing = record[LENGTH_OFFSET] == _NA_LENGTH_BYTE
            strings.append(None if is_missing else content.decode("latin_1"))
        for mark, indices in indices_by_mark.items():
            contents = [records[index][STRING_HEADER_BYTES:] for index in indices]
            for index, text in zip(indices, self._decode_contents(contents, mark), strict=True):
                strings[index] = text
        return strings

    def _decode_contents(self, contents: list[bytes], mark: int) -> list[str]:
        if mark == _UTF8:
            encoding = "utf_8"
        else:
            encoding = self._requested_encoding or ("cp1252" if mark else self._native_encoding)
        strings, encoding, issues = decode_strings(contents, encoding)
        self.issues += issues
        self.differs_from_r |= bool(issues) or mark != _UTF8
        return strings


def format_deferred_strings(vector: RObject, scipen: RObject) -> StringVector:
    """Evaluate R's deferred as.character(vector), with the option `scipen` of that call."""
    if vector.type not in (INTEGER, REAL):
        raise ValueError(f"deferred string conversion of non-numeric R object type {vector.type}")
    values = vector.get_values()
    if vector.type == INTEGER:
        values = np.where(values == NA_INTEGER, np.nan, values)
    distinct_values, codes = factorize_values(values * 1.0)
    penalty = int(scipen.get_values()[0])
    strings = [
        f"{value:.0f}"
        if vector.type == INTEGER
        else format_number(value, scientific_penalty=penalty)
        for value in distinct_values.tolist()
    ]
    return StringVector(np.where(codes < 0, len(strings), codes), [*strings, None])
