"""Descriptive statistics, with or without weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Array, Bools, Floats, Ints
from workbench.data.column import Column, Kind
from workbench.data.dataset import group_rows
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.parallel import map_blocks

_QUARTILE_PROBABILITIES = (0, 0.25, 0.5, 0.75, 1)
_CENTRING_SAMPLE_SIZE = 1000  # leading finite values whose mean centres a column
_CORRELATION_BLOCK_ROWS = 8192
MAX_MISSING_PATTERNS = 200
_ROUNDING_TOLERANCE = 1e-12  # of a cumulative sum of weights, relative to their total

_MIN_BIN_COUNT = 5
_DEFAULT_MAX_BIN_COUNT = 40
_CONSTANT_TOLERANCE = 1e-12  # range relative to the magnitude of the maximum
# A histogram treats a variable as discrete if a sample of its values is within these limits.
_DISCRETE_SAMPLE_SIZE = 5000
_MAX_DISCRETE_VALUES = 400
_MIN_ROWS_PER_DISCRETE_VALUE = 3
_MAX_DISCRETE_STEPS = 1000  # range divided by the median spacing


@dataclass(frozen=True)
class RowWeights:
    values: Floats | None = None
    is_frequency: bool = False  # each row stands for as many observations as its weight

    @classmethod
    def from_model_frame(cls, model_frame: ModelFrame) -> RowWeights:
        return cls(model_frame.weights, model_frame.frequencies is not None)

    @property
    def observation_counts(self) -> Floats | None:
        """The number of observations in each row; None if it is 1 in all. Weight 0 gives 0."""
        return self.values if self.is_frequency or self.values is None else np.sign(self.values)

    def take(self, rows: Array) -> RowWeights:
        return self if self.values is None else RowWeights(self.values[rows], self.is_frequency)

    def exclude_zero_weights(self, row_mask: Bools) -> Bools:
        return row_mask if self.values is None else row_mask & (self.values > 0)

    def count_observations(self, row_mask: Bools) -> int:
        counts = self.observation_counts
        return int(np.count_nonzero(row_mask) if counts is None else counts.sum(where=row_mask))


@dataclass(frozen=True)
class SummaryStatistics:
    n: int
    mean: float
    sd: float
    quartiles: Floats  # minimum, the three quartiles, maximum


def compute_quantiles(
    values: Floats, weights: RowWeights, probabilities: Sequence[float] | Floats
) -> Floats:
    """Return quantiles of `values`, whose `weights` must be positive.

    With no weights or frequency weights they are R's default (type 7) on the repeated values.
    Otherwise they invert the weighted distribution function, as `survey::svyquantile` does.
    """
    if weights.values is None:
        return np.quantile(values, probabilities)
    order = np.argsort(values)
    values, cumulative_weights = values[order], np.cumsum(weights.values[order])
    if not weights.is_frequency:
        targets = np.multiply(probabilities, cumulative_weights[-1] * (1 - _ROUNDING_TOLERANCE))
        return np.asarray(values[np.searchsorted(cumulative_weights, targets)])
    positions = np.multiply(probabilities, cumulative_weights[-1] - 1)
    lower, upper = (
        values[np.searchsorted(cumulative_weights, rounded, side="right")]
        for rounded in (np.floor(positions), np.ceil(positions))
    )
    return np.asarray(lower + (positions - np.floor(positions)) * (upper - lower))


def summarize_values(values: Floats, weights: RowWeights) -> SummaryStatistics:
    is_usable = weights.exclude_zero_weights(np.isfinite(values))
    value_count = weights.count_observations(is_usable)
    values, weights = values[is_usable], weights.take(is_usable)
    if not value_count:
        return SummaryStatistics(0, np.nan, np.nan, np.full(len(_QUARTILE_PROBABILITIES), np.nan))
    with np.errstate(over="ignore"):
        mean = float(np.average(values, weights=weights.values))
        variance = np.average((values - mean) ** 2, weights=weights.values)
    return SummaryStatistics(
        value_count,
        mean,
        float(np.sqrt(variance * value_count / (value_count - 1))) if value_count > 1 else np.nan,
        compute_quantiles(values, weights, _QUARTILE_PROBABILITIES),
    )


def group_rows_by_level(factor: Column) -> dict[str, Ints]:
    """Return the row indices of each level of `factor` that occurs."""
    order = np.argsort(factor.values, kind="stable")
    level_rows = np.split(
        order, np.cumsum(np.bincount(factor.values + 1, minlength=len(factor.levels) + 1))
    )
    return {
        level: rows for level, rows in zip(factor.levels, level_rows[1:], strict=False) if len(rows)
    }


def compute_pairwise_correlations(columns: Sequence[Floats], weights: Floats | None) -> Floats:
    """Return Pearson's r for each pair of `columns`, on the rows where both are finite."""
    centres = np.array(
        [
            column[np.isfinite(column)][:_CENTRING_SAMPLE_SIZE].mean()
            if np.isfinite(column).any()
            else 0
            for column in columns
        ]
    )

    def process_block(row_slice: slice) -> Floats:
        values = np.array([column[row_slice] for column in columns]) - centres[:, None]
        is_finite = np.isfinite(values)
        values = np.where(is_finite, values, 0)
        cell_weights = is_finite * (1.0 if weights is None else weights[row_slice])
        return np.stack(
            [power @ cell_weights.T for power in (is_finite * 1.0, values, values**2)]
            + [values @ (values * cell_weights).T]
        )

    block_moments = map_blocks(len(columns[0]), _CORRELATION_BLOCK_ROWS, process_block)
    weight_sums, sums, square_sums, product_sums = sum(block_moments)  # type: ignore[misc]
    with np.errstate(all="ignore"):
        variance = square_sums - sums**2 / weight_sums
        return np.asarray(
            np.clip(
                (product_sums - sums * sums.T / weight_sums) / np.sqrt(variance * variance.T), -1, 1
            )
        )


def count_missing_patterns(
    columns: Sequence[Column], weights: RowWeights
) -> list[tuple[tuple[bool, ...], int]]:
    """Return (missing flag per column, observation count) per pattern, most frequent first."""
    indicators = [Column(Kind.CATEGORY, column.missing_mask.astype(np.int8)) for column in columns]
    pattern_indices, first_rows = group_rows(indicators)
    counts = np.bincount(pattern_indices, weights.observation_counts)
    order = np.argsort(-counts, kind="stable")[:MAX_MISSING_PATTERNS]
    return [
        (
            tuple(bool(indicator.values[first_rows[pattern_index]]) for indicator in indicators),
            int(counts[pattern_index]),
        )
        for pattern_index in order
        if counts[pattern_index]
    ]


def compute_histogram(
    values: Floats, weights: RowWeights, max_bin_count: int = _DEFAULT_MAX_BIN_COUNT
) -> tuple[Floats, Floats]:
    """Return bin edges and counts. A variable with few distinct values gets one bin per value."""
    is_usable = weights.exclude_zero_weights(np.isfinite(values))
    value_count = weights.count_observations(is_usable)
    values, weights = values[is_usable], weights.take(is_usable)
    if not value_count:
        return np.array([0.0, 1.0]), np.zeros(1)
    lower, upper = float(values.min()), float(values.max())
    bin_count = int(np.clip(2 * value_count ** (1 / 3), _MIN_BIN_COUNT, max_bin_count))
    if upper - lower <= _CONSTANT_TOLERANCE * abs(upper) or not np.isfinite(upper - lower):
        total = len(values) if weights.values is None else weights.values.sum()
        return np.array([lower - 0.5, upper + 0.5]), np.array([total], float)
    spacings = np.diff(np.unique(values[:: len(values) // _DISCRETE_SAMPLE_SIZE + 1]))
    max_spacing_count = min(_MAX_DISCRETE_VALUES, value_count / _MIN_ROWS_PER_DISCRETE_VALUE)
    step = float(np.median(spacings)) if 0 < len(spacings) < max_spacing_count else 0
    if step > (upper - lower) / _MAX_DISCRETE_STEPS:
        # A `bin_width` that is a multiple of `step` avoids spurious empty bins.
        bin_width = step * max(1, np.ceil((upper - lower) / step / max_bin_count))
        bin_count = int((upper - lower + step / 2) // bin_width) + 1
        lower, upper = lower - step / 2, lower - step / 2 + bin_count * bin_width
    counts, edges = np.histogram(values, bin_count, (lower, upper), weights=weights.values)
    return edges, counts.astype(float)
