"""Widens single-precision numbers to the decimals that they were entered as."""

import numpy as np

from workbench.data.arrays import Floats

_DIGIT_COUNTS = (6, 7, 8)
_MIN_MAGNITUDE = 1e-14  # keeps each power of ten below 1e23, so exact in a double
_BLOCK_SIZE = 32_768
_POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])


def restore_decimals(values: Floats) -> Floats:
    """Replace each float32 in `values` with the shortest decimal that rounds to it.

    The float32 nearest to 3.1 is 3.0999999…, which fails `>= 3.1`. The mapping preserves order.
    Integers, and values that need more than 8 digits, are unchanged.
    """
    result = values.copy()
    for start in range(0, len(result), _BLOCK_SIZE):
        block = result[start : start + _BLOCK_SIZE]
        indices = np.flatnonzero((np.abs(block) > _MIN_MAGNITUDE) & (block != np.rint(block)))
        stored_values = block[indices]
        singles = stored_values.astype(np.float32)
        exponents = np.floor(np.log10(np.abs(stored_values))).astype(np.intp)
        decimals = stored_values
        for digit_count in reversed(_DIGIT_COUNTS):
            scale = _POWERS_OF_TEN[np.maximum(digit_count - 1 - exponents, 0)]
            candidates = np.rint(stored_values * scale) / scale
            decimals = np.where(candidates.astype(np.float32) == singles, candidates, decimals)
        block[indices] = decimals
    return result
