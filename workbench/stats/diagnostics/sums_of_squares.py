"""Compares a least squares fit with the null model, and with a refit on a narrower range."""

import numpy as np

from workbench.data.arrays import Bools, Floats
from workbench.stats.descriptive.summaries import RowWeights, compute_quantiles
from workbench.stats.fit import FittedModel
from workbench.stats.fitting import fit_model

_RESIDUAL_SUM_TOLERANCE = 1e-7  # relative to sqrt(TSS * total weight)


def compute_baseline_value(fit: FittedModel) -> float:
    """Return the prediction of the model with no predictors: the mean or, with no intercept, 0."""
    return fit.model_frame.compute_mean(fit.model_frame.y) if fit.design.has_intercept else 0.0


def compute_residual_sums(fit: FittedModel) -> list[float]:
    """Return the weighted sums of the residuals of the model with no predictors, and of `fit`."""
    frame = fit.model_frame
    total_weight = float(fit.n if frame.weights is None else frame.weights.sum())
    sums = [
        frame.compute_mean(residuals) * total_weight
        for residuals in (frame.y - compute_baseline_value(fit), fit.residuals)
    ]
    rounding_error = _RESIDUAL_SUM_TOLERANCE * np.sqrt(fit.tss * total_weight)
    return [0.0 if abs(value) < rounding_error else value for value in sums]


def find_central_range(fit: FittedModel, values: Floats, proportion: float) -> tuple[float, float]:
    """Return the bounds of the middle `proportion` of the observations of `values`."""
    weights = RowWeights(fit.model_frame.frequencies, True)
    low, high = compute_quantiles(values, weights, [(1 - proportion) / 2, (1 + proportion) / 2])
    return low, high


def refit_on_rows(fit: FittedModel, row_mask: Bools) -> FittedModel:
    """`row_mask` has one value for each row of `fit`."""
    subset_mask = np.zeros(len(fit.model_frame.data), bool)
    subset_mask[fit.model_frame.rows[row_mask]] = True
    return fit_model(fit.model_frame.data, fit.spec, subset_mask)
