"""The matrices of the normal equations, from the triangular factor of a fit."""

import numpy as np

from workbench.data.arrays import Floats
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_coefficients

_ZERO_TOLERANCE = 1e-13  # relative to the product of the two column norms


def compute_crossproduct_matrix(fit: FittedModel) -> Floats:
    """Return X′WX. An entry that is only rounding error in the factor is 0."""
    columns, norms = fit.solution.augmented_r[:, :-1], fit.solution.column_norms
    values = columns.T @ columns
    return np.where(np.abs(values) < _ZERO_TOLERANCE * np.outer(norms, norms), 0, values)


def compute_outcome_crossproduct(fit: FittedModel) -> Floats:
    return fit.solution.augmented_r[:, :-1].T @ fit.solution.augmented_r[:, -1]


def compute_inverse_crossproduct(fit: FittedModel) -> Floats:
    """Return (X′WX)⁻¹ for the columns that are not aliased."""
    factor = fit.solution.r_inverse[fit.solution.retained_columns]
    return factor @ factor.T


def compute_coefficient_covariance(fit: FittedModel) -> Floats:
    """Omit the aliased columns. A coefficient with no standard error has NaN."""
    columns = fit.solution.retained_columns
    has_error = ~np.isnan(estimate_coefficients(fit).se[columns])
    factor = np.where(has_error[:, None], fit.inference.factor[columns], np.nan)
    return factor @ factor.T
