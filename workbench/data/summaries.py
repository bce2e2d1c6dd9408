"""Sums and means that round as R's do, using only double precision.

R accumulates in `long double`, so that the mean of 0.1, 0.2 and 0.3 equals 0.2. That type is a
plain double on Windows and Apple silicon, so the extra precision comes from error-free sums.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

import numpy as np

from workbench.data.arrays import Floats

_MAX_EXPONENT = 1022
_BLOCK_ROWS = 8192  # keeps the temporary arrays in cache
_SPLIT_FACTOR = 2.0**27 + 1  # Veltkamp's constant: splits a double into two 26-bit halves


def _compute_exact_sum(values: Floats) -> Fraction | None:
    """Return the sum to about twice double precision, or None if it may not be finite."""
    max_magnitude = max(float(values.max()), -float(values.min()))
    exponent = math.frexp(max_magnitude)[1] + len(values).bit_length() + 1
    if not math.isfinite(max_magnitude) or exponent > _MAX_EXPONENT:
        return None
    # Adding and subtracting `offset` rounds to a grid on which every partial sum is exact.
    offset = math.ldexp(1.0, exponent)
    parts = values + offset
    parts -= offset
    high_sum = float(parts.sum())
    return Fraction(high_sum) + Fraction(float(np.subtract(values, parts, out=parts).sum()))


def compute_sum(values: Floats) -> float:
    total = _compute_exact_sum(values)
    return float(values.sum() if total is None else total)


def compute_mean(values: Floats) -> float:
    total = _compute_exact_sum(values)
    return float((values / len(values)).sum() if total is None else total / len(values))


def compute_sd(values: Floats) -> float:
    """The deviations are scaled by a power of two, so that their squares cannot underflow."""
    if len(values) < 2:
        return math.nan
    deviations = values - compute_mean(values)
    exponent = math.frexp(max(float(deviations.max()), -float(deviations.min())))[1]
    squares = np.square(np.ldexp(deviations, -exponent, out=deviations), out=deviations)
    return float(np.ldexp(math.sqrt(squares.sum() / (len(values) - 1)), exponent))


SUMMARIES: frozendict[str, Callable[[Floats], float]] = frozendict(
    mean=compute_mean,
    median=lambda values: float(np.median(values)),
    sd=compute_sd,
    min=lambda values: float(np.min(values)),
    max=lambda values: float(np.max(values)),
    sum=compute_sum,
)


def _zero_non_finite(corrections: Floats) -> Floats:
    """An infinite sum has an undefined rounding error."""
    return np.where(np.isfinite(corrections), corrections, 0)


def summarize_rows(function: str, columns: Iterable[Floats], row_count: int) -> Floats:
    """Evaluate row_count, row_sum or row_mean, skipping NaN. A column may have length 1."""
    full_columns = [np.broadcast_to(values, row_count) for values in columns]
    result = np.empty(row_count)
    for start in range(0, row_count, _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        result[rows] = _summarize_block(function, [values[rows] for values in full_columns])
    return result


def _summarize_block(function: str, columns: list[Floats]) -> Floats:
    row_count = len(columns[0])
    sums, errors, counts = np.zeros(row_count), np.zeros(row_count), np.zeros(row_count)
    is_exact = True  # sums of integer answers have no rounding error
    for values in columns:
        is_present = ~np.isnan(values)
        counts += is_present
        if function == "row_count":
            continue
        terms = np.where(is_present, values, 0)
        is_exact = is_exact and np.array_equal(terms, terms.astype(np.int32))
        new_sums = sums + terms
        if not is_exact:  # Knuth's two-sum
            rounded_terms = new_sums - sums
            errors += (sums - (new_sums - rounded_terms)) + (terms - rounded_terms)
        sums = new_sums
    if function == "row_count":
        return counts
    if function == "row_sum":
        return np.where(counts, sums + _zero_non_finite(errors), np.nan)
    means = sums / counts
    if is_exact:
        return means
    # Both halves of `means` times a small integer are exact, and so is the remainder.
    scaled_means = means * _SPLIT_FACTOR
    high_parts = scaled_means - (scaled_means - means)
    remainders = (sums - high_parts * counts) - (means - high_parts) * counts
    corrected_means: Floats = means + _zero_non_finite((remainders + errors) / counts)
    return corrected_means
