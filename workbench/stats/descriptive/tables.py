"""Frequency tables, cross-tables and the statistics of a box plot."""

from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.data.column import Column
from workbench.stats.descriptive.summaries import RowWeights, summarize_values

_WHISKER_LENGTH = 1.5  # in interquartile ranges


@dataclass(frozen=True)
class Frequencies:
    """One value for each level of a factor. Percents are weighted, and omit missing values."""

    observation_counts: Floats
    weight_sums: Floats
    percents: Floats
    cumulative_percents: Floats


def compute_frequencies(factor: Column, weights: RowWeights) -> Frequencies:
    weight_sums = factor.count_by_level(weights=weights.values)
    percents = 100 * weight_sums / (weight_sums.sum() or np.nan)
    counts = factor.count_by_level(weights=weights.observation_counts)
    return Frequencies(counts, weight_sums, percents, np.cumsum(percents))


def compute_cross_table(
    row_factor: Column, column_factor: Column, weights: Floats | None, percent_axis: int | None
) -> Floats:
    """Return the sums of `weights`, with totals in a last row and a last column.

    With `percent_axis`, return percents of the totals along it: 1 gives row percents.
    """
    is_complete = ~(row_factor.missing_mask | column_factor.missing_mask)
    shape = (len(row_factor.levels), len(column_factor.levels))
    cell_indices = (
        row_factor.values[is_complete].astype(np.intp) * shape[1]
        + column_factor.values[is_complete]
    )
    counts = np.bincount(
        cell_indices, None if weights is None else weights[is_complete], shape[0] * shape[1]
    )
    cells: Floats = counts.reshape(shape).astype(float)
    for axis in (0, 1):
        cells = np.append(cells, cells.sum(axis, keepdims=True), axis)
    if percent_axis is None:
        return cells
    totals = cells.take([-1], percent_axis)
    return np.asarray(100 * cells / np.where(totals > 0, totals, np.nan))


@dataclass(frozen=True)
class BoxStatistics:
    lower_whisker: float
    lower_quartile: float
    median: float
    upper_quartile: float
    upper_whisker: float
    outlier_rows: Ints


def compute_box_statistics(values: Floats, weights: RowWeights, rows: Ints) -> BoxStatistics | None:
    """Summarize `values[rows]`. Return None if none is finite and has a positive weight."""
    rows = rows[weights.take(rows).exclude_zero_weights(np.isfinite(values[rows]))]
    if not len(rows):
        return None
    values = values[rows]
    _, lower, median, upper, _ = summarize_values(values, weights.take(rows)).quartiles
    reach = _WHISKER_LENGTH * (upper - lower)
    is_inlier = (values >= lower - reach) & (values <= upper + reach)
    inliers = np.append(values[is_inlier], median)
    return BoxStatistics(inliers.min(), lower, median, upper, inliers.max(), rows[~is_inlier])
