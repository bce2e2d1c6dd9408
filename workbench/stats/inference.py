"""Estimates and tests for a fit: its `Inference`, restricted to what is estimable.

A contrast matrix has one column per parameter, or one per design column.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial

import numpy as np

from workbench.data.arrays import Bools, Floats
from workbench.stats.covariance.inference import (
    MAX_DEGENERATE_PROPORTION,
    MAX_DERIVED_DEGENERATE_PROPORTION,
)
from workbench.stats.design.matrix import ModelMatrix, TransformedMatrix, compute_norms
from workbench.stats.design.terms import BoundTerm
from workbench.stats.estimates import (
    Estimates,
    JointTest,
)
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import PredictionRequest
from workbench.stats.solvers.least_squares import compute_estimable_mask


class JointTestType(StrEnum):
    F = "F"
    LIKELIHOOD_RATIO = "likelihood-ratio"
    WALD = "Wald"


def find_degenerate_coefficients(fit: FittedModel) -> Bools:
    """Return a mask of the coefficients that rest on one cluster or on a row with leverage 1."""
    return fit.inference.find_degenerate_parameters()[: fit.design.column_count]


def estimate_parameters(fit: FittedModel, include_inestimable: bool = False) -> Estimates:
    """Return one estimate for each of `fit.parameters`, with NaN for an aliased or absorbed one.

    A parameter that is not estimable has no standard error, and so no test or interval, unless
    `include_inestimable` is set.
    """
    standard_errors = fit.inference.compute_standard_errors(
        partial(compute_norms, axis=1), MAX_DEGENERATE_PROPORTION
    )
    if not include_inestimable:
        standard_errors[~fit.estimable_parameter_mask] = np.nan
    estimates = Estimates(fit.estimates, standard_errors, fit.inference.df)
    return estimates.mask_inestimable(fit.free_parameter_mask)


def estimate_coefficients(fit: FittedModel, include_inestimable: bool = False) -> Estimates:
    """Return the part of `estimate_parameters` that belongs to the design columns."""
    estimates, count = estimate_parameters(fit, include_inestimable), fit.design.column_count
    return replace(estimates, value=estimates.value[:count], se=estimates.se[:count])


def estimate_linear_combinations(
    fit: FittedModel,
    contrast_matrix: Floats,
    ignored_columns: Bools | None = None,
    max_degenerate_proportion: float = MAX_DERIVED_DEGENERATE_PROPORTION,
) -> Estimates:
    """Estimate `contrast_matrix` · θ by rows, with NaN where `fit.is_estimable` is False."""
    return fit.inference.estimate_combinations(
        fit.expand_contrasts(contrast_matrix), max_degenerate_proportion
    ).mask_inestimable(fit.is_estimable(contrast_matrix, ignored_columns))


def estimate_predictions(
    fit: FittedModel,
    design_rows: Floats,
    request: PredictionRequest,
    ignored_columns: Bools | None = None,
) -> Estimates:
    """Estimate the predictions at the dense `design_rows`, on the scale of `fit.link`.

    A row that is not estimable gives NaN.
    """
    values, gradients = fit.linearize_predictions(design_rows, request)
    estimates = replace(fit.inference.estimate_combinations(gradients), value=values)
    return estimates.mask_inestimable(fit.is_estimable(design_rows, ignored_columns))


def estimate_row_predictions(
    fit: FittedModel, matrix: ModelMatrix, request: PredictionRequest
) -> Estimates:
    """Like `estimate_predictions`, in blocks, for any number of rows."""
    if not request.category:
        estimates = Estimates(
            matrix.matvec(fit.coefficients),
            compute_prediction_errors(fit, matrix),
            fit.inference.df,
        )
        return estimates.mask_inestimable(compute_estimable_mask(fit.solution, matrix))
    df = fit.inference.df  # computed here, so that the blocks do not wait for it
    blocks = list(matrix.map_dense_blocks(lambda rows: estimate_predictions(fit, rows, request)))
    return Estimates(
        np.concatenate([block.value for block in blocks]),
        np.concatenate([block.se for block in blocks]),
        df,
    )


def compute_prediction_errors(fit: FittedModel, matrix: ModelMatrix) -> Floats:
    """Return the standard error of the linear predictor in each row of `matrix`."""

    def compute_row_norms(transform: Floats) -> Floats:
        transformed = TransformedMatrix(matrix, transform[: fit.design.column_count])
        return np.sqrt(np.maximum(transformed.compute_all_squared_row_norms(), 0))

    return fit.inference.compute_standard_errors(compute_row_norms)


def run_wald_test(
    fit: FittedModel, contrast_matrix: Floats, null_values: Floats | float = 0.0
) -> JointTest:
    """Test `contrast_matrix` · θ = `null_values`. The rows must be linearly independent."""
    return fit.inference.run_joint_test(fit.expand_contrasts(contrast_matrix), null_values)


def run_joint_terms_test(fit: FittedModel, terms: Sequence[BoundTerm]) -> JointTest:
    """Test that `terms` add nothing to the other terms: their estimable functions are zero."""
    columns = fit.design.get_column_indices(terms)
    combinations = fit.solution.find_estimable_combinations(columns)
    return fit.inference.run_operator_test(lambda transform: combinations @ transform[columns])


def select_test_type(fit: FittedModel) -> JointTestType:
    """Return the test of `fit` against a model nested in it, such as that with no predictors."""
    if fit.spec.is_robust:
        return JointTestType.WALD
    if fit.get_sums_of_squares():
        return JointTestType.F
    return JointTestType.LIKELIHOOD_RATIO if fit.get_deviance() else JointTestType.WALD


def run_overall_test(fit: FittedModel) -> JointTest | None:
    """Test `fit` against the model with no predictors. Return None if it has no predictors."""
    df1 = fit.rank - fit.design.has_intercept
    if not df1:
        return None
    if select_test_type(fit) == JointTestType.WALD:
        return run_joint_terms_test(fit, fit.design.terms[fit.design.has_intercept :])
    if deviance := fit.get_deviance():
        return JointTest(deviance.null - deviance.residual, df1, math.inf)
    return JointTest(fit.regression_ss / fit.sigma**2 if fit.rss else math.inf, df1, fit.df_tests)


def run_type_ii_test(fit: FittedModel, term: BoundTerm) -> JointTest:
    """Run the Type II test: `term` adjusted for all terms except interactions that contain it."""
    interactions = [
        other_term
        for other_term in fit.design.terms
        if set(term.variables) < set(other_term.variables)
    ]
    combined_test, interactions_test = (
        run_joint_terms_test(fit, [term, *interactions]),
        run_joint_terms_test(fit, interactions),
    )
    df1 = combined_test.df1 - interactions_test.df1
    return JointTest(
        max(combined_test.chi_squared - interactions_test.chi_squared, 0) if df1 else math.nan,
        df1,
        combined_test.df2,
    )
