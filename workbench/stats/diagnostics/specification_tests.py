"""Tests on the residuals of least squares: Breusch-Pagan, RESET and Durbin-Watson."""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from workbench.data.arrays import Floats
from workbench.stats.design.matrix import (
    TransformedMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.design.terms import BoundTerm, Design
from workbench.stats.diagnostics.residuals import compute_equal_variance_residuals
from workbench.stats.estimates import JointTest
from workbench.stats.fit import FittedModel
from workbench.stats.inference import run_joint_terms_test, run_wald_test
from workbench.stats.solvers.least_squares import solve_least_squares

MIN_ASYMPTOTIC_DURBIN_WATSON_ROWS = 100  # the p-value is exact below this row count, as in lmtest
MIN_RESET_DF = 3  # two added columns and one residual degree of freedom
_CONSTANT_TOLERANCE = 1e-12  # relative variation below which fitted values count as constant
_DURBIN_WATSON_VARIANCE_TOLERANCE = 1e-12  # on the variance times the row count
_IMHOF_LOG_LIMIT = 40  # log u is integrated from −limit to +limit
_IMHOF_STEP = 0.02


def run_breusch_pagan_test(fit: FittedModel) -> JointTest:
    """Run Koenker's version: n R² from regressing squared Pearson residuals on the predictors."""
    matrix = fit.model_frame.matrix
    if not fit.design.has_intercept:
        matrix = replace(matrix, design=Design((BoundTerm((), ()), *fit.design.terms)))
    squared_residuals = (compute_equal_variance_residuals(fit) / fit.sigma) ** 2
    if fit.spec.has_sampling_weights:
        return _run_design_based_score_test(
            replace(fit.model_frame, matrix=matrix, y=squared_residuals), fit
        )
    solution = solve_least_squares(
        matrix, squared_residuals, fit.model_frame.frequencies, fit.spec.tolerance
    )
    explained_ss = float(np.square(solution.effects[1:]).sum())
    is_testable = solution.rank > 1 and explained_ss + solution.rss > _CONSTANT_TOLERANCE * fit.n
    statistic = fit.n * explained_ss / (explained_ss + solution.rss) if is_testable else math.nan
    return JointTest(statistic, solution.rank - 1, math.inf)


def _run_design_based_score_test(model_frame: ModelFrame, fit: FittedModel) -> JointTest:
    """Test that all slopes are 0, with a robust covariance from the residuals under that null.

    A Wald test, which uses the fitted residuals, rejects too often on a skewed outcome.
    """
    alternative_fit = fit.estimator.fit_model(model_frame, fit.spec)
    slope_columns = alternative_fit.solution.retained_columns[1:]
    if not len(slope_columns):
        return JointTest(math.nan, 0, math.inf)
    null_coefficients = np.zeros(model_frame.matrix.design.column_count)
    null_coefficients[0] = model_frame.compute_mean(model_frame.y)
    # Each row of R gives one orthogonal contrast, which is estimable even with aliased columns.
    contrasts = alternative_fit.solution.augmented_r[:, :-1]
    contrasts = ((contrasts @ alternative_fit.solution.r_inverse).T @ contrasts)[1:]
    null_fit = replace(alternative_fit, estimates=null_coefficients)
    test = run_wald_test(null_fit, contrasts, contrasts @ alternative_fit.coefficients)
    return replace(test, df2=math.inf)


def run_reset_test(fit: FittedModel) -> JointTest:
    """Run Ramsey's RESET: add the squared and cubed fitted values and test them jointly.

    The test uses the covariance type of `fit`.
    """
    fitted = fit.fitted - fit.fitted.mean() if fit.design.has_intercept else fit.fitted
    max_abs_fitted = float(np.abs(fitted).max())
    if (
        fit.df_residual < MIN_RESET_DF
        or max_abs_fitted <= _CONSTANT_TOLERANCE * np.abs(fit.fitted).max()
    ):
        return JointTest(math.nan, 0, fit.df_tests)
    matrix = fit.model_frame.matrix.with_extra_columns(
        (fitted / max_abs_fitted) ** 2, (fitted / max_abs_fitted) ** 3
    )
    augmented_fit = fit.estimator.fit_model(replace(fit.model_frame, matrix=matrix), fit.spec)
    test = run_joint_terms_test(augmented_fit, augmented_fit.design.terms[-2:])
    return test if test.df1 else replace(test, chi_squared=math.nan)


def supports_durbin_watson_test(fit: FittedModel) -> bool:
    """Frequency-weighted observations have no order, and sampling weights change the null."""
    return not (fit.spec.has_frequency_weights or fit.spec.has_sampling_weights)


def run_durbin_watson_test(fit: FittedModel) -> tuple[float, float]:
    """Return the statistic in row order and its p-value against positive autocorrelation."""
    residuals, row_count, df = fit.pearson_residuals, fit.row_count, fit.df_residual
    statistic = float(np.square(np.diff(residuals)).sum() / (residuals @ residuals))
    sqrt_weights = (
        np.ones(row_count) if fit.model_frame.weights is None else np.sqrt(fit.model_frame.weights)
    )
    if row_count < MIN_ASYMPTOTIC_DURBIN_WATSON_ROWS:
        orthonormal_basis = (
            fit.model_frame.matrix.to_dense() @ fit.solution.r_inverse
        ) * sqrt_weights[:, None]
        basis_differences = np.diff(
            np.linalg.qr(orthonormal_basis, mode="complete")[0][:, fit.rank :], axis=0
        )
        return statistic, _compute_imhof_probability(
            np.linalg.eigvalsh(basis_differences.T @ basis_differences) - statistic
        )
    transformed = TransformedMatrix(fit.model_frame.matrix, fit.solution.r_inverse)

    def process_block(row_slice: slice) -> Floats:
        extended_slice = slice(row_slice.start, min(row_slice.stop + 2, row_count))
        block = scale_rows_in_place(
            transformed.build_block(extended_slice), sqrt_weights[extended_slice]
        )
        first_differences = block[1:] - block[:-1]
        second_differences = first_differences[1:] - first_differences[:-1]
        first_differences = first_differences[: row_slice.stop - row_slice.start]
        return np.stack(
            [
                compute_crossproduct(first_differences, first_differences),
                compute_crossproduct(second_differences, second_differences),
            ]
        )

    crossproducts: Floats = sum(transformed.matrix.map_blocks(process_block))  # type: ignore[assignment]
    first_crossproduct, second_crossproduct = (
        transformed.apply_deferred_transform(transformed.apply_deferred_transform(product).T)
        for product in crossproducts
    )
    boundary_rows = np.array([0, 1, row_count - 2, row_count - 1])
    boundary_basis = (
        fit.model_frame.matrix.take(boundary_rows).to_dense() @ fit.solution.r_inverse
    ) * sqrt_weights[boundary_rows, None]
    second_difference_ss = (
        second_crossproduct.trace() + np.square(boundary_basis[1::2] - boundary_basis[::2]).sum()
    )
    trace = 2 * (row_count - 1) - first_crossproduct.trace()
    trace_squared = (
        2 * (3 * row_count - 4) - 2 * second_difference_ss + np.square(first_crossproduct).sum()
    )
    variance = 2 * (trace_squared - trace**2 / df) / (df * (df + 2))
    if variance > _DURBIN_WATSON_VARIANCE_TOLERANCE / row_count:
        return statistic, float(special.ndtr((statistic - trace / df) / math.sqrt(variance)))
    return statistic, math.nan


def _compute_imhof_probability(weights: Floats) -> float:
    """Return P(Σ wᵢ χ²₁ < 0) for w = `weights`: Imhof's integral by the trapezoid rule in log u."""
    if len(weights) < 2:
        return math.nan
    products = np.outer(
        np.exp(np.arange(-_IMHOF_LOG_LIMIT, _IMHOF_LOG_LIMIT, _IMHOF_STEP)), weights
    )
    integrand = np.sin(np.arctan(products).sum(axis=1) / 2) * np.exp(
        -np.log1p(products**2).sum(axis=1) / 4
    )
    return float(np.clip(0.5 - integrand.sum() * _IMHOF_STEP / math.pi, 0, 1))
