"""The average comparison between two values of a predictor: marginaleffects' avg_comparisons."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench.stats.descriptive.summaries import RowWeights, compute_quantiles
from workbench.stats.estimands.margins import build_row_overrides, compute_average_contrast
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimates import Estimates


def select_default_values(predictor: Predictor) -> tuple[float, float]:
    """Return the lower and upper quartiles of `predictor`, or its range if they are equal."""
    is_present = ~np.isnan(predictor.values)
    weights = RowWeights.from_model_frame(predictor.model_frame).take(is_present)
    lower, upper = compute_quantiles(predictor.values[is_present], weights, (0.25, 0.75)).tolist()
    return (lower, upper) if lower < upper else predictor.range


def compute_average_comparison(
    reference_grid: ReferenceGrid, from_values: Mapping[str, float], to_values: Mapping[str, float]
) -> Estimates:
    """Average each row's prediction at `to_values` minus its prediction at `from_values`.

    There is one estimate for each of the fit's `prediction_requests`; NaN if it is not estimable.
    """
    values, gradients = compute_average_contrast(
        reference_grid,
        set(from_values),
        build_row_overrides(reference_grid, from_values),
        build_row_overrides(reference_grid, to_values),
    )
    estimates = reference_grid.estimate_contrasts(gradients)
    return replace(estimates, value=np.where(np.isnan(estimates.value), np.nan, values))
