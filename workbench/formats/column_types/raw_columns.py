"""A column of cells before type inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from workbench.data.arrays import Array, Bools, Floats, Ints
from workbench.data.arrow import encode_dictionary, to_filled_array, to_float_array, to_string_list
from workbench.formats.common.cell_parsing import parse_number

_ZERO_WIDTH_CHARACTERS = "\u200b\ufeff"
_MAX_SAMPLE_SIZE = 300
_MAX_CONVERTED_STRINGS = 5000  # a larger dictionary is searched in Arrow, and not copied to Python


def sample_evenly[T](items: Sequence[T]) -> Sequence[T]:
    """Return at most `_MAX_SAMPLE_SIZE` evenly spaced elements of `items`."""
    return items[:: len(items) // _MAX_SAMPLE_SIZE + 1]


def _create_index_array(indices: Sequence[int] | Ints) -> pa.Array:
    """Unlike `pa.array`, this does not import pandas."""
    buffer = pa.py_buffer(np.asarray(indices, np.int64))
    return pa.Array.from_buffers(pa.int64(), len(indices), [None, buffer])


def _find_true_indices(mask: pa.Array) -> list[int]:
    return list(pc.indices_nonzero(mask).to_pylist())


@dataclass(frozen=True)
class RawColumn:
    """`values` holds indices into `dictionary` or, if `decimal_mark` is set, parsed numbers."""

    values: Array
    dictionary: pa.Array | None = None
    decimal_mark: str = ""
    has_accounting_dash: bool = False  # a dash was padded as Excel's accounting format pads 0

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def strings(self) -> list[str]:
        return (
            []
            if self.dictionary is None
            else [text or "" for text in to_string_list(self.dictionary)]
        )

    @property
    def string_count(self) -> int:
        return 0 if self.dictionary is None else len(self.dictionary)

    @cached_property
    def sample_strings(self) -> list[str]:
        return self.get_strings(sample_evenly(range(self.string_count)))

    @property
    def blank_mask(self) -> Bools:
        return np.isnan(self.values) if self.decimal_mark else self.match_text("")

    def get_strings(self, dictionary_indices: Sequence[int]) -> list[str]:
        if self.dictionary is None or self.string_count <= _MAX_CONVERTED_STRINGS:
            return [self.strings[index] for index in dictionary_indices]
        selected = self.dictionary.take(_create_index_array(dictionary_indices))
        return [text or "" for text in to_string_list(selected)]

    def get_string(self, dictionary_index: int) -> str:
        return self.get_strings([dictionary_index])[0]

    def find_string(self, text: str) -> int:
        """Return the dictionary index of `text`, or −1."""
        if self.string_count <= _MAX_CONVERTED_STRINGS:
            return self.strings.index(text) if text in self.strings else -1
        same_length = np.flatnonzero(self._byte_lengths == len(text.encode()))
        assert self.dictionary is not None
        candidates = self.dictionary.take(_create_index_array(same_length))
        matches = _find_true_indices(pc.starts_with(candidates, text))
        return int(same_length[matches[0]]) if matches else -1

    @cached_property
    def _byte_lengths(self) -> Array:
        return to_filled_array(pc.binary_length(self.dictionary).cast(pa.int32()), np.int32, 0)

    def match_text(self, text: str) -> Bools:
        """Return the mask of rows that equal `text`. Parsed numbers never match."""
        if (index := self.find_string(text)) < 0:
            return np.zeros(len(self), bool)
        mask: Bools = self.values == index
        return mask

    def find_strings_containing(self, substring: str) -> list[int]:
        """Return the dictionary indices of the strings that contain `substring`."""
        if self.decimal_mark or (self._is_digits_only and not substring.isdigit()):
            return []
        return _find_true_indices(pc.match_substring(self.dictionary, substring))

    def find_strings_matching(self, pattern: str) -> list[int]:
        """Return the dictionary indices of the strings with a match of the RE2 `pattern`."""
        if self.decimal_mark:
            return []
        return _find_true_indices(pc.match_substring_regex(self.dictionary, pattern))

    def find_non_digit_strings(self, pattern: str) -> list[int]:
        """Like `find_strings_matching`, for a `pattern` that no string of digits matches."""
        return [] if self._is_digits_only else self.find_strings_matching(pattern)

    def get_strings_not_matching(self, pattern: str) -> list[str]:
        """Return the strings with no match of `pattern`, which must match any string of digits."""
        if self.decimal_mark or self._is_digits_only:
            return []
        mask = pc.invert(pc.match_substring_regex(self.dictionary, pattern))
        return self.get_strings(_find_true_indices(mask))

    @cached_property
    def _is_digits_only(self) -> bool:
        return not self.decimal_mark and bool(pc.all(pc.ascii_is_decimal(self.dictionary)).as_py())

    def parse_plain_numbers(self, decimal_mark: str) -> tuple[Floats, list[int]]:
        """Parse the dictionary's unformatted numbers in Arrow; also return the others' indices."""
        assert self.dictionary is not None
        if self._is_digits_only:
            return to_float_array(self.dictionary), []
        fraction = r"(\.[0-9]+)?" if decimal_mark == "." else ""
        mask = pc.match_substring_regex(self.dictionary, rf"^-?[0-9]+{fraction}([eE][-+]?[0-9]+)?$")
        values = np.full(self.string_count, np.nan)
        plain_indices = to_filled_array(pc.indices_nonzero(mask), np.uint64, 0)
        values[plain_indices] = to_float_array(self.dictionary.filter(mask))
        return values, _find_true_indices(pc.invert(mask))

    def format_cell(self, row_index: int) -> str:
        value = self.values[row_index]
        return (
            ("" if np.isnan(value) else repr(float(value)))
            if self.decimal_mark
            else self.get_string(int(value))
        )

    def find_first_row_number(self, dictionary_index: int) -> int:
        """Return the 1-based number of the first row whose value is `dictionary_index`."""
        return int(np.argmax(self.values == dictionary_index)) + 1

    def take(self, row_indices: Ints) -> RawColumn:
        """Select `row_indices` and drop the dictionary entries that they do not use."""
        if self.dictionary is None:
            return replace(self, values=self.values[row_indices])
        codes = self.values[row_indices]
        is_used = np.bincount(codes, minlength=len(self.dictionary)) > 0
        bitmap = pa.py_buffer(np.packbits(is_used, bitorder="little"))
        mask = pa.Array.from_buffers(pa.bool_(), len(is_used), [None, bitmap])
        new_codes = (np.cumsum(is_used, dtype=np.int32) - 1)[codes]
        return replace(self, values=new_codes, dictionary=self.dictionary.filter(mask))

    @cached_property
    def lenient_numbers(self) -> Floats:
        """The cells, parsed with the decimal mark that fits more of a sample. Failures are NaN."""
        if self.decimal_mark:
            return self.values
        decimal_mark = min(
            ".,",
            key=lambda mark: sum(parse_number(text, mark) is None for text in self.sample_strings),
        )
        numbers, other_indices = self.parse_plain_numbers(decimal_mark)
        numbers[other_indices] = np.array(
            [parse_number(text, decimal_mark) for text in self.get_strings(other_indices)],
            np.float64,
        )
        values: Floats = numbers[self.values]
        return values


def as_raw_column(array: pa.ChunkedArray, decimal_mark: str) -> RawColumn:
    """Wrap a float array, or dictionary-encode a string array and trim its white space."""
    if pa.types.is_floating(array.type):
        return RawColumn(to_float_array(array), decimal_mark=decimal_mark)
    codes, dictionary = encode_dictionary(array)
    trimmed = pc.utf8_trim(pc.utf8_trim_whitespace(dictionary), _ZERO_WIDTH_CHARACTERS)
    if trimmed.equals(dictionary):
        return RawColumn(codes, dictionary)
    # The accounting format follows a dash with more spaces than a number; alignment does not.
    padded_column = RawColumn(codes, dictionary)
    has_accounting_dash = bool(
        padded_column.find_strings_matching("^ ?[-–] {2,}$")
        and not padded_column.find_strings_matching(r"[0-9]\)? {2,}$")
        and not padded_column.find_strings_matching(r"^ *0[0.,]* *$")
    )
    trimmed_codes, dictionary = encode_dictionary(trimmed)
    return RawColumn(trimmed_codes[codes], dictionary, has_accounting_dash=has_accounting_dash)
