"""Residual diagnostics and per-row influence measures."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.data.arrays import Floats, Ints
from workbench.stats.covariance.degeneracy import MAX_LEVERAGE
from workbench.stats.design.terms import BoundTerm
from workbench.stats.diagnostics.collinearity import normalize_columns
from workbench.stats.fit import FittedModel

_MAX_SMALL_SAMPLE_SIZE = 10  # R's ppoints uses the offset 3/8 up to this size
NORMAL_CRITICAL_VALUE = 1.96  # two-sided, 5%


@dataclass(frozen=True)
class InfluenceMeasures:
    """Influence measures per row. They are NaN for a row with leverage 1."""

    standardized_residuals: Floats
    studentized_residuals: Floats
    cooks_distance: Floats
    # The standardized residual from which Cook's distance follows. It differs from
    # `standardized_residuals` only in that it includes sampling weights.
    weighted_residuals: Floats


@dataclass(frozen=True)
class CoefficientShift:
    """The largest DFBETAS of one row: the change in a coefficient when the row is left out."""

    row_index: int
    column_index: int
    dfbetas: float
    change: float  # in the coefficient's units: the estimate with the row, less that without


def compute_equal_variance_residuals(fit: FittedModel) -> Floats:
    """Return the Pearson residuals, without sampling weights, which say nothing of variance."""
    weights = fit.model_frame.weights
    if weights is None or not fit.spec.has_sampling_weights:
        return fit.pearson_residuals
    return fit.pearson_residuals / np.sqrt(weights)


def compute_influence(fit: FittedModel) -> InfluenceMeasures:
    leverage_complement = np.where(fit.leverage > MAX_LEVERAGE, np.nan, 1 - fit.leverage)
    with np.errstate(all="ignore"):
        residual_se = fit.sigma * np.sqrt(leverage_complement)
        weighted = fit.pearson_residuals / residual_se
        standardized = compute_equal_variance_residuals(fit) / residual_se
        studentized = standardized * _compute_studentizing_factor(fit, weighted)
    cooks_distance = weighted**2 * fit.leverage / (leverage_complement * fit.rank)
    return InfluenceMeasures(standardized, studentized, cooks_distance, weighted)


def _compute_studentizing_factor(fit: FittedModel, weighted_residuals: Floats) -> Floats:
    """Return the residual standard error over its value without each row."""
    if not fit.family.has_free_dispersion:
        return np.ones(len(weighted_residuals))
    with np.errstate(all="ignore"):
        df = fit.df_residual
        return np.asarray(np.sqrt((df - 1) / np.maximum(df - weighted_residuals**2, 0)))


def find_most_influential_rows(influence: InfluenceMeasures, max_count: int) -> Ints:
    """Return the indices of the rows with the largest Cook's distances, in decreasing order."""
    distances = np.nan_to_num(influence.cooks_distance, nan=-1)
    indices = np.argpartition(-distances, min(max_count, len(distances) - 1))[:max_count]
    indices = indices[np.argsort(-distances[indices])]
    return indices[distances[indices] >= 0]


def find_largest_coefficient_shift(
    fit: FittedModel, influence: InfluenceMeasures, threshold: float
) -> CoefficientShift | None:
    """Return the largest DFBETAS of an estimable coefficient, if its size exceeds `threshold`.

    For a logit or probit it is the one-step approximation. Rows with leverage 1 are skipped.
    """
    leverage, weighted = fit.leverage, influence.weighted_residuals
    with np.errstate(all="ignore"):
        dffits = weighted * _compute_studentizing_factor(fit, weighted)
        dffits *= np.sqrt(leverage / (1 - leverage))
    # DFBETAS is DFFITS times a cosine, so only these rows need their design vectors.
    rows = np.flatnonzero(np.abs(dffits) > threshold)
    columns = np.flatnonzero(fit.estimable_mask)
    if not len(rows) or not len(columns):
        return None
    r_inverse = fit.solution.r_inverse
    row_directions = normalize_columns((fit.model_frame.matrix.take(rows).to_dense() @ r_inverse).T)
    with np.errstate(invalid="ignore"):
        dfbetas = dffits[rows, None] * (row_directions.T @ normalize_columns(r_inverse[columns].T))
    row, column = np.unravel_index(np.nan_to_num(np.abs(dfbetas)).argmax(), dfbetas.shape)
    row_index, column_index = int(rows[row]), int(columns[column])
    projection = fit.model_frame.matrix.take(rows[[row]]).to_dense()[0] @ r_inverse
    weights = fit.observation_weights
    score = fit.working_residuals[row_index] * (1 if weights is None else weights[row_index])
    change = float(r_inverse[column_index] @ projection * score / (1 - leverage[row_index]))
    shift = CoefficientShift(row_index, column_index, float(dfbetas[row, column]), change)
    return shift if abs(shift.dfbetas) > threshold else None


def find_full_leverage_rows(fit: FittedModel) -> Ints:
    return np.flatnonzero(fit.leverage > MAX_LEVERAGE)


def compute_cooks_contour(fit: FittedModel, leverage: Floats, distance: float) -> Floats:
    """Return the standardized residual at which a row with `leverage` has that Cook's distance."""
    return np.sqrt(distance * fit.rank * (1 - leverage) / leverage)


def compute_group_mean_residuals(fit: FittedModel, codes: Ints) -> Floats:
    weights = np.ones(fit.row_count) if fit.model_frame.weights is None else fit.model_frame.weights
    return np.asarray(np.bincount(codes, weights * fit.residuals) / np.bincount(codes, weights))


@dataclass(frozen=True)
class NormalQuantiles:
    row_indices: Ints  # into the fit's rows, by increasing standardized residual
    normal_scores: Floats
    tail_proportion: float  # of the observations beyond ± NORMAL_CRITICAL_VALUE


def compute_normal_quantiles(fit: FittedModel, influence: InfluenceMeasures) -> NormalQuantiles:
    residuals, weights = influence.standardized_residuals, fit.model_frame.weights
    order = np.argsort(residuals)[: np.count_nonzero(~np.isnan(residuals))]
    is_unweighted = not (fit.spec.has_frequency_weights or fit.spec.has_sampling_weights)
    weights = np.ones(len(order)) if is_unweighted or weights is None else weights[order]
    is_in_tail = np.abs(residuals[order]) > NORMAL_CRITICAL_VALUE
    return NormalQuantiles(
        order, compute_normal_scores(weights), float(np.average(is_in_tail, weights=weights))
    )


def compute_normal_scores(weights: Floats) -> Floats:
    """Return R's `qnorm(ppoints(n))` for sorted rows, each at the middle rank of its weight."""
    count, ranks = float(weights.sum()), np.cumsum(weights) - (weights - 1) / 2
    offset = 3 / 8 if count <= _MAX_SMALL_SAMPLE_SIZE else 1 / 2
    return special.ndtri((ranks - offset) / (count + 1 - 2 * offset))


def compute_added_variable_residuals(fit: FittedModel, column_index: int) -> tuple[Floats, Floats]:
    """Return the residuals of column `column_index` and of the outcome on the other columns."""
    r_inverse = fit.solution.r_inverse
    column_residuals = fit.model_frame.matrix.matvec(
        r_inverse @ r_inverse[column_index] / (r_inverse[column_index] @ r_inverse[column_index])
    )
    return column_residuals, fit.working_residuals + fit.coefficients[
        column_index
    ] * column_residuals


def compute_term_contribution(fit: FittedModel, terms: list[BoundTerm]) -> Floats:
    """Return the linear predictor of `terms` alone, centred if the model has an intercept."""
    contribution = fit.model_frame.matrix.select_terms(terms).matvec(
        fit.coefficients[fit.design.get_column_indices(terms)]
    )
    if not fit.design.has_intercept:
        return contribution
    return contribution - float(np.average(contribution, weights=fit.model_frame.frequencies))
