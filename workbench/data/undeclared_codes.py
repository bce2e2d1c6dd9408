"""Recognizes missing-value codes that a file does not declare, such as 99 among ratings 1 to 5."""

from dataclasses import dataclass

import numpy as np

from workbench.data.column import Column, Kind

_NINES = tuple(10.0**digit_count - 1 for digit_count in range(2, 10))  # 99, 999, …
# Also plausible values, so they are never made missing unasked. Unipark exports −66 and −77.
_WEAK_CODES = (-9.0, -66.0, -77.0, -88.0, -97.0, -98.0)
_PRIMARY_CODES = frozenset({*_WEAK_CODES, *_NINES, *(-code for code in _NINES)})
# Codes for other kinds of non-response (98, 97, 88, 77), which count only beside a primary code.
_CODES = (
    *_PRIMARY_CODES,
    -8.0,
    -7.0,
    *(
        sign * code
        for nines in _NINES
        for code in (nines - 1, nines - 2, nines * 8 / 9, nines * 7 / 9)
        for sign in (1, -1)
    ),
)
# The distance from a code to the nearest other value, in multiples of those values' range.
_SUSPECT_DISTANCE, _CERTAIN_DISTANCE = 1.5, 3.0
_MIN_SUSPECT_ROWS, _MIN_CERTAIN_ROWS = 5, 10
_MIN_DENSE_VALUE_COUNT = 8


@dataclass(frozen=True)
class UndeclaredCodes:
    codes: tuple[float, ...]
    lowest: float  # of the other values
    highest: float
    is_certain: bool  # False if `codes` could also be real values


def find_undeclared_codes(column: Column) -> UndeclaredCodes | None:
    """Return the unlabelled codes of `column` that lie far outside its other values."""
    values = column.values
    if column.kind != Kind.NUMBER or len(values) <= _MIN_SUSPECT_ROWS:
        return None
    if _PRIMARY_CODES.isdisjoint((np.fmin.reduce(values), np.fmax.reduce(values))):
        return None
    distinct_values, row_counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_code = np.isin(distinct_values, _CODES)
    other_values, other_row_count = distinct_values[~is_code], row_counts[~is_code].sum()
    if len(other_values) < 2 or other_row_count < _MIN_SUSPECT_ROWS:
        return None
    lowest, highest = float(other_values[0]), float(other_values[-1])
    labels = dict(column.value_labels)
    distances = {
        # If nothing else is negative, the sign sets a code apart however wide the range is.
        code: np.inf
        if code < 0 <= lowest
        else max(lowest - code, code - highest) / (highest - lowest)
        for code in distinct_values[is_code].tolist()
        if code not in labels
    }
    codes = tuple(code for code, distance in distances.items() if distance >= _SUSPECT_DISTANCE)
    if _PRIMARY_CODES.isdisjoint(codes):
        return None
    # A few scattered values, such as the prices 9, 19 and 29, do not establish a range.
    is_dense = len(other_values) >= min(_MIN_DENSE_VALUE_COUNT, (highest - lowest) / 2)
    is_certain = (
        is_dense
        and other_row_count >= _MIN_CERTAIN_ROWS
        and all(distances[code] >= _CERTAIN_DISTANCE for code in codes)
        and any(abs(code) in _NINES for code in codes)
    )
    all_others = distinct_values[~np.isin(distinct_values, codes)]
    return UndeclaredCodes(codes, float(all_others[0]), float(all_others[-1]), bool(is_certain))
