"""The predictors and error SDs that all replicates of one scenario share."""

import math
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.data.column import Column
from workbench.errors import UserError, format_count, quote_text
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.parallel import limit_blas_threads
from workbench.stats.simulation.population import (
    InputColumns,
    ModelInput,
    Population,
    compute_z_scores,
)
from workbench.stats.solvers.least_squares import LeastSquaresSolution, solve_least_squares

# Under heteroskedasticity, log(SD) has this slope in the clipped z score of the design column.
_LOG_SD_SLOPE = 0.7
_MAX_Z_SCORE = 2.5
_COLLINEARITY_TOLERANCE = 1e-7  # SD of a standardized input, given the other input
_CURVE_POINT_COUNT = 25
_MAX_AVERAGED_ROWS = 100


@dataclass(frozen=True)
class Scenario:
    sample_size: int
    error_scale: float = 1  # relative to the fit's residual SE
    x_input: ModelInput | None = None  # continuous
    spread_scale: float = 1  # of `x_input`, about its mean
    second_input: ModelInput | None = None
    correlation: float | None = None  # of the two inputs; None keeps that of the sampled rows
    is_heteroskedastic: bool = False
    omits_second_input: bool = False


@dataclass(frozen=True, eq=False)
class SampleDesign:
    """n rows and r fitted columns. `basis` and the vectors below it are in weighted coordinates."""

    population: Population
    scenario: Scenario
    input_columns: InputColumns
    fitted_columns: Ints  # the design columns that each replicate fits
    solution: LeastSquaresSolution  # of the true means on `fitted_columns`
    root_weights: Floats  # (n,): square roots of the precision weights
    basis: Floats  # (n, r), orthonormal
    sd_multipliers: Floats  # (n,): each error's SD over `error_sd`; the mean square is 1
    omitted_signal: Floats  # (n,): the part of the true means outside the span of `basis`
    contrast: Floats  # (r,): the estimate is contrast · basis′y

    @property
    def error_sd(self) -> float:
        return self.population.fit.sigma * self.scenario.error_scale

    @property
    def df_residual(self) -> int:
        return self.scenario.sample_size - self.solution.rank

    @property
    def leverage(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.basis, self.basis))

    @property
    def row_influence(self) -> Floats:
        """(n,): the weight of each outcome in the estimate."""
        return self.basis @ self.contrast

    @property
    def bias(self) -> float:
        if not self.scenario.omits_second_input:
            return 0.0
        return float(self.contrast @ self.solution.effects) - self.population.true_value

    def build_curve_rows(self, axis_input: ModelInput) -> tuple[Column, Floats]:
        """Return a grid of `axis_input`, and each point's design row averaged over the others."""
        column, row_count = self.input_columns[axis_input], self.scenario.sample_size
        if axis_input.is_continuous:
            values = np.linspace(column.values.min(), column.values.max(), _CURVE_POINT_COUNT)
            grid = replace(column, values=values)
        else:
            grid = column.take(np.unique(column.values, return_index=True)[1])
        averaged_count = min(row_count, _MAX_AVERAGED_ROWS)
        rows = np.tile(np.linspace(0, row_count - 1, averaged_count).astype(np.intp), len(grid))
        columns = {item: values.take(rows) for item, values in self.input_columns.items()}
        columns[axis_input] = grid.take(np.repeat(np.arange(len(grid)), averaged_count))
        dense_rows = self.population.build_matrix(columns, len(rows)).to_dense()
        return grid, dense_rows.reshape(len(grid), averaged_count, -1).mean(axis=1)


def _set_correlation(x_values: Floats, values: Floats, correlation: float) -> Floats:
    """Return `values` with their mean and SD, and with `correlation` to `x_values`."""
    x_scores, scores = compute_z_scores(x_values), compute_z_scores(values)
    remainder = scores - x_scores * np.mean(x_scores * scores)
    if not x_scores.any() or remainder.std() < _COLLINEARITY_TOLERANCE:
        raise UserError(
            f"The correlation cannot be set to {correlation:g}, because the two predictors are "
            f"constant or collinear in {format_count(len(values), 'row')}. Raise the sample size."
        )
    new_scores = correlation * x_scores + math.sqrt(1 - correlation**2) * compute_z_scores(
        remainder
    )
    return np.asarray(values.mean() + np.mean(values * scores) * new_scores)


def _build_input_columns(population: Population, scenario: Scenario, rows: Ints) -> InputColumns:
    columns = {item: item.column.take(rows) for item in population.inputs}
    if (x_input := scenario.x_input) is None:
        return columns
    x_values = columns[x_input].values
    if (second := scenario.second_input) and scenario.correlation is not None:
        values = _set_correlation(x_values, columns[second].values, scenario.correlation)
        columns[second] = replace(columns[second], values=values)
    if scenario.spread_scale != 1:
        values = x_values.mean() + scenario.spread_scale * (x_values - x_values.mean())
        columns[x_input] = replace(columns[x_input], values=values)
    return columns


def _check_domain(matrix: ModelMatrix) -> None:
    for variable, values in matrix.encoded_variables.items():
        if not (values >= 0 if variable.levels else np.isfinite(values)).all():
            raise UserError(
                f"{quote_text(variable.title)} is undefined for some rows at this spread and "
                "correlation. Move those sliders back."
            )


def _compute_sd_multipliers(column_values: Floats) -> Floats:
    scores = np.clip(compute_z_scores(column_values), -_MAX_Z_SCORE, _MAX_Z_SCORE)
    multipliers = np.exp(_LOG_SD_SLOPE * scores)
    return np.asarray(multipliers / np.sqrt(np.mean(multipliers**2)))


@limit_blas_threads()
def build_sample_design(population: Population, scenario: Scenario) -> SampleDesign:
    """Raise UserError if the coefficient cannot be estimated under `scenario`."""
    fit, row_count = population.fit, scenario.sample_size
    indices = population.select_rows(row_count)
    columns = _build_input_columns(population, scenario, fit.model_frame.rows[indices])
    matrix = population.build_matrix(columns, row_count)
    _check_domain(matrix)
    omitted = scenario.second_input if scenario.omits_second_input else None
    terms = [term for term in fit.design.terms if not (omitted and omitted.is_used_by(term))]
    fitted_columns = fit.design.get_column_indices(terms)
    weights = None if fit.observation_weights is None else fit.observation_weights[indices]
    dense_rows = matrix.to_dense()
    means = dense_rows @ fit.coefficients
    solution = solve_least_squares(matrix.select_terms(terms), means, weights, fit.spec.tolerance)
    selector = (fitted_columns == population.column_index).astype(float)
    if not solution.is_estimable(selector[np.newaxis]).all():
        raise UserError(
            f"The coefficient cannot be estimated from {format_count(row_count, 'row')}: a level "
            "is absent, or the predictors are collinear. Raise the sample size, or select another "
            "coefficient."
        )
    root_weights = np.ones(row_count) if weights is None else np.sqrt(weights)
    basis = dense_rows[:, fitted_columns] @ solution.r_inverse * root_weights[:, np.newaxis]
    return SampleDesign(
        population,
        scenario,
        columns,
        fitted_columns,
        solution,
        root_weights,
        basis,
        _compute_sd_multipliers(dense_rows[:, population.column_index])
        if scenario.is_heteroskedastic
        else np.ones(row_count),
        means * root_weights - basis @ solution.effects if omitted else np.zeros(row_count),
        selector @ solution.r_inverse,
    )
