"""A local linear smoother that takes one pass over the rows."""

import numpy as np

from workbench.data.arrays import Floats

_BIN_COUNT = 200
_SPAN = 2 / 3  # proportion of the total weight in each local regression
_GRID_SIZE = 50
_MIN_ROWS = 5
_MIN_NONEMPTY_BINS = 8  # with fewer, the bin means are returned unsmoothed
_MIN_NEIGHBOUR_INDEX = 3  # each window extends at least to the fourth-nearest bin
_BANDWIDTH_FACTOR = 1.001  # gives the farthest bin of a window a nonzero weight
_CONSTANT_TOLERANCE = 1e-12  # range of x relative to its magnitude


def smooth_local_linear(
    x: Floats, y: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return grid points and smoothed values of `y`.

    Each value comes from a tricube-weighted linear regression on the means of narrow bins of `x`,
    over the nearest `_SPAN` of the rows.
    """
    is_finite = np.isfinite(x) & np.isfinite(y)
    x, y, weights = x[is_finite], y[is_finite], None if weights is None else weights[is_finite]
    if len(x) < _MIN_ROWS or not np.ptp(x) > _CONSTANT_TOLERANCE * np.abs(x).max():
        return np.empty(0), np.empty(0)
    bin_indices = ((x - x.min()) * (_BIN_COUNT / np.ptp(x))).astype(np.intp)
    bin_weights = np.bincount(bin_indices, weights)
    is_nonempty = bin_weights > 0
    bin_weights = bin_weights[is_nonempty]
    x_means, y_means = (
        np.bincount(bin_indices, values if weights is None else values * weights)[is_nonempty]
        / bin_weights
        for values in (x, y)
    )
    if len(x_means) < _MIN_NONEMPTY_BINS:
        return x_means, y_means
    grid = np.linspace(x_means[0], x_means[-1], _GRID_SIZE)
    offsets = x_means - grid[:, None]
    order = np.argsort(np.abs(offsets), axis=1)
    neighbour_indices = np.maximum(
        (np.cumsum(bin_weights[order], axis=1) < _SPAN * bin_weights.sum()).sum(axis=1),
        _MIN_NEIGHBOUR_INDEX,
    )
    grid_indices = np.arange(len(grid))
    bandwidths = (
        np.abs(offsets[grid_indices, order[grid_indices, neighbour_indices]])[:, None]
        * _BANDWIDTH_FACTOR
    )
    kernel = bin_weights * np.clip(1 - np.abs(offsets / bandwidths) ** 3, 0, None) ** 3
    kernel /= kernel.sum(axis=1, keepdims=True)
    mean_offsets = (kernel * offsets).sum(axis=1)
    centred_offsets = offsets - mean_offsets[:, None]
    slope = (kernel * centred_offsets) @ y_means / (kernel * centred_offsets**2).sum(axis=1)
    return grid, kernel @ y_means - slope * mean_offsets
