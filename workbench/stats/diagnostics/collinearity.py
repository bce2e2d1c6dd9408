"""Collinearity diagnostics, computed from the triangular factor without a pass over the rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import rq, solve_triangular

from workbench.data.arrays import Floats
from workbench.stats.design.terms import BoundTerm
from workbench.stats.fit import FittedModel

_MIN_DEPENDENCY_CONTRIBUTION = 1e-6  # relative to the norm of the aliased column
_MAX_LOG_GVIF = 700  # exp overflows float64 slightly above this
_CONSTANT_TOLERANCE = 1e-9  # centred norm relative to uncentred norm


def find_linear_dependencies(fit: FittedModel) -> dict[int, dict[int, float]]:
    """Map each aliased column's index to {index of a preceding column: its multiplier}."""
    solution = fit.solution
    multipliers_by_column = {}
    for column, multipliers in zip(
        np.flatnonzero(solution.aliased).tolist(), solution.dependencies.T, strict=True
    ):
        is_contributing = (
            np.abs(multipliers) * solution.column_norms
            > _MIN_DEPENDENCY_CONTRIBUTION * solution.column_norms[column]
        )
        multipliers_by_column[column] = {
            index: float(multipliers[index]) for index in np.flatnonzero(is_contributing).tolist()
        }
    return multipliers_by_column


def find_empty_cells(fit: FittedModel, term: BoundTerm) -> list[tuple[str, ...]]:
    """Return the combinations of levels that no row has, if `term` is an interaction of factors."""
    matrix, variables = fit.model_frame.matrix, term.variables
    if len(variables) < 2 or not all(variable.levels for variable in variables):
        return []
    is_empty = np.ones([len(variable.levels) for variable in variables], bool)
    is_empty[tuple(matrix.encoded_variables[variable][matrix.rows] for variable in variables)] = (
        False
    )
    return [
        tuple(variable.levels[code] for variable, code in zip(variables, codes, strict=True))
        for codes in np.argwhere(is_empty).tolist()
    ]


@dataclass(frozen=True)
class VarianceInflation:
    term: BoundTerm
    df: int  # 0 if all columns of the term are aliased
    gvif: float  # equals the VIF if df is 1

    @property
    def se_factor(self) -> float:
        """GVIF^(1/(2 df)), which is comparable between terms."""
        return float(self.gvif ** (1 / (2 * self.df))) if self.df else np.inf


def normalize_columns(matrix: Floats) -> Floats:
    """Scale each column to unit norm. `hypot` does not underflow on values such as 1e-170."""
    return np.asarray(matrix / np.hypot.reduce(matrix, axis=0, initial=0))


def _get_slope_precision_factor(fit: FittedModel) -> Floats:
    """Return an upper triangular R for which R′R is proportional to the slopes' information."""
    first_predictor = int(fit.design.has_intercept)
    slope_columns = fit.solution.retained_columns[first_predictor:]
    if fit.information_factor is fit.solution.r_inverse or not len(slope_columns):
        return fit.solution.r_factor[first_predictor:, first_predictor:]
    covariance_factor = rq(fit.information_factor[slope_columns], mode="economic")[0]
    return np.asarray(solve_triangular(covariance_factor, np.eye(len(slope_columns))))


def compute_gvif(
    fit: FittedModel, terms: Sequence[BoundTerm] | None = None
) -> list[VarianceInflation]:
    """Return Fox and Monette's GVIF per term, as car::vif does, among the non-aliased columns.

    With `terms`, it is the GVIF in a model that has only those terms and the intercept of `fit`.
    """
    first_predictor = int(fit.design.has_intercept)
    r_factor = _get_slope_precision_factor(fit)
    retained_columns = fit.solution.retained_columns[first_predictor:]
    if terms is None:
        terms = fit.design.terms[first_predictor:]
    else:
        is_selected = np.isin(retained_columns, fit.design.get_column_indices(terms))
        r_factor = np.linalg.qr(r_factor[:, is_selected], mode="r")
        retained_columns = retained_columns[is_selected]
    r_factor = normalize_columns(r_factor)
    r_inverse = solve_triangular(r_factor, np.eye(len(r_factor)))
    factor_indices = {column: index for index, column in enumerate(retained_columns.tolist())}
    inflations = []
    for term in terms:
        columns = [
            factor_indices[column_index]
            for column_index in fit.design.get_column_indices([term]).tolist()
            if column_index in factor_indices
        ]
        term_factor, term_inverse = r_factor[:, columns], r_inverse[columns]
        # det(A₁₁) det(A₂₂) / det(A) equals det(A₁₁) det((A⁻¹)₁₁).
        log_gvif = (
            np.linalg.slogdet(term_factor.T @ term_factor)[1]
            + np.linalg.slogdet(term_inverse @ term_inverse.T)[1]
        )
        inflations.append(
            VarianceInflation(
                term,
                len(columns),
                float(np.exp(min(log_gvif, _MAX_LOG_GVIF))) if columns else np.inf,
            )
        )
    return inflations


def select_main_effects(fit: FittedModel) -> list[BoundTerm]:
    """Return the terms less products, powers and others made of predictors already entered."""
    terms = fit.design.terms[fit.design.has_intercept :]
    main_effects, entered_names = set(), set[str]()
    for term in sorted(terms, key=lambda term: len(term.predictor_names)):
        if not term.predictor_names <= entered_names:
            main_effects.add(term)
            entered_names |= term.predictor_names
    return [term for term in terms if term in main_effects]


def compute_condition_indices(fit: FittedModel) -> tuple[Floats, Floats]:
    """Return Belsley's condition indices (unit-norm columns) and the variance proportions."""
    r_factor = fit.solution.r_factor
    _, singular_values, right_vectors = np.linalg.svd(normalize_columns(r_factor))
    variance_components = np.square(right_vectors / singular_values[:, None])
    return singular_values[0] / singular_values, variance_components / variance_components.sum(
        axis=0
    )


def compute_column_correlations(fit: FittedModel) -> Floats:
    """Return the correlations of the non-intercept columns, including aliased columns.

    They are uncentred if the model has no intercept.
    """
    first_predictor = int(fit.design.has_intercept)
    columns = fit.solution.augmented_r[first_predictor:, first_predictor:-1]
    column_norms = np.hypot.reduce(columns, axis=0)
    unit_columns = columns / np.where(
        column_norms > _CONSTANT_TOLERANCE * fit.solution.column_norms[first_predictor:],
        column_norms,
        np.nan,
    )
    return np.clip(unit_columns.T @ unit_columns, -1, 1)
