"""32-bit digests of cells, which are equal on every platform and do not contain the cell text."""

import zlib

import numpy as np

from workbench.data.arrays import Array, Floats, Ints
from workbench.data.column import Column

MISSING_DIGEST = 0
DIGEST_DTYPE = np.dtype("<u4")
_MAX_EXACT_DIGITS = 15
_MIX_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF_WIDTH = np.uint64(32)


def _hash_numbers(values: Floats) -> Array:
    bits = (values + 0.0).view(np.uint64)  # adding 0.0 turns −0.0 into 0.0
    for _ in range(2):
        bits = (bits ^ (bits >> _HALF_WIDTH)) * _MIX_MULTIPLIER
    digests = (bits >> _HALF_WIDTH).astype(DIGEST_DTYPE) | 1
    digests[np.isnan(values)] = MISSING_DIGEST
    return digests


def _convert_level_to_number(level: str) -> float:
    """An integer keeps its value, so that a stray word in an ID column changes no other digest."""
    if level.isdecimal() and len(level) <= _MAX_EXACT_DIGITS:
        return float(level)
    return zlib.crc32(level.encode(errors="surrogatepass")) + 0.5


def compute_cell_digests(column: Column, row_indices: Ints | slice) -> Array:
    values = column.values[row_indices]
    if not column.is_coded:
        return _hash_numbers(values)
    codes, code_indices = np.unique(values, return_inverse=True)
    numbers = [
        np.nan
        if code < 0
        else column.level_codes[code]
        if column.level_codes
        else _convert_level_to_number(column.levels[code])
        for code in codes.tolist()
    ]
    return _hash_numbers(np.array(numbers, np.float64))[code_indices]
