"""Generalized linear models by iteratively reweighted least squares (IRLS)."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from workbench.data.arrays import Floats
from workbench.errors import UserError
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.parallel import map_blocks
from workbench.stats.solvers import newton
from workbench.stats.solvers.least_squares import LeastSquaresSolution, solve_least_squares
from workbench.stats.solvers.separation import SeparationError

_BLOCK_ROWS = 32768
_PREDICTED_GAIN_FACTOR = 10  # safety factor on the gain that the quadratic approximation predicts


class IrlsFamily(Protocol):
    """What IRLS needs of a distribution and its link; see `GlmFamily`."""

    @property
    def display_name(self) -> str: ...
    def compute_working_values(self, eta: Floats, y: Floats) -> tuple[Floats, Floats, Floats]: ...
    def compute_initial_eta(self, y: Floats, weights: Floats | None) -> Floats: ...
    def compute_separation_margins(self, eta_step: Floats, y: Floats) -> Floats: ...
    def build_separation_error(
        self, matrix: ModelMatrix, y: Floats, beta_step: Floats, solution: LeastSquaresSolution
    ) -> SeparationError: ...


@dataclass(frozen=True, eq=False)
class IrlsState:
    """The working weights, working residuals and log-likelihood at the linear predictor `eta`."""

    eta: Floats
    weights: Floats
    residuals: Floats
    log_likelihood: float


def compute_irls_state(
    eta: Floats, y: Floats, prior_weights: Floats | None, family: IrlsFamily
) -> IrlsState:
    weights, residuals = np.empty(len(y)), np.empty(len(y))

    def process_block(row_slice: slice) -> float:
        case_weights = 1.0 if prior_weights is None else prior_weights[row_slice]
        unit_weights, residuals[row_slice], log_densities = family.compute_working_values(
            eta[row_slice], y[row_slice]
        )
        weights[row_slice] = case_weights * unit_weights
        return float((case_weights * log_densities).sum())

    log_likelihood = sum(map_blocks(len(y), _BLOCK_ROWS, process_block))
    return IrlsState(eta, weights, residuals, log_likelihood)


def fit_irls(
    matrix: ModelMatrix,
    y: Floats,
    prior_weights: Floats | None,
    family: IrlsFamily,
    tolerance: float,
    initial_coefficients: Floats | None = None,
) -> tuple[Floats, LeastSquaresSolution, IrlsState]:
    """Return the coefficients and the last iteration's solution and state.

    Raise SeparationError on separation, and ConvergenceError on non-convergence.

    The starting values and the stopping rule are those of R's `glm` with `epsilon = 1e-14`. `glm`
    computes the covariance from the working weights before the last step, so reproducing its
    iterates makes very small p-values match too.
    """
    beta = (
        _compute_initial_coefficients(matrix, y, prior_weights, family, tolerance)
        if initial_coefficients is None
        else initial_coefficients
    )
    state = compute_irls_state(matrix.matvec(beta), y, prior_weights, family)
    for _ in range(newton.MAX_ITERATIONS):
        solution = solve_least_squares(matrix, state.residuals, state.weights, tolerance)
        beta_step = solution.coefficients
        # `initial_coefficients` can be nonzero for a column that is aliased in these rows.
        if beta[solution.aliased].any():
            beta = beta - _compute_aliasing_correction(beta, solution)
        eta_step = matrix.matvec(beta_step)
        for step_size in newton.STEP_SIZES:
            trial_state = compute_irls_state(
                state.eta + step_size * eta_step, y, prior_weights, family
            )
            if newton.is_acceptable_step(state.log_likelihood, trial_state.log_likelihood):
                break
        # The second argument is the predicted gain, which is free of cancellation error.
        gain = min(
            abs(trial_state.log_likelihood - state.log_likelihood),
            _PREDICTED_GAIN_FACTOR * float(solution.effects @ solution.effects),
        )
        has_converged = step_size == 1 and newton.is_negligible_gain(
            gain, trial_state.log_likelihood
        )
        if newton.is_diverging(family.compute_separation_margins(eta_step, y), has_converged):
            raise family.build_separation_error(matrix, y, beta_step, solution)
        if has_converged:
            return beta + beta_step, solution, replace(trial_state, weights=state.weights)
        beta, state = beta + step_size * beta_step, trial_state
    raise newton.ConvergenceError(family.display_name)


def _compute_aliasing_correction(beta: Floats, solution: LeastSquaresSolution) -> Floats:
    """Return the vector to subtract from `beta` to zero its aliased entries with Xβ unchanged."""
    correction = -solution.dependencies @ beta[solution.aliased]
    correction[solution.aliased] = beta[solution.aliased]
    return correction


def _compute_initial_coefficients(
    matrix: ModelMatrix,
    y: Floats,
    prior_weights: Floats | None,
    family: IrlsFamily,
    tolerance: float,
) -> Floats:
    if (pilot_rows := newton.select_pilot_rows(len(y))) is not None:
        try:
            return fit_irls(
                matrix.take(pilot_rows),
                y[pilot_rows],
                None if prior_weights is None else prior_weights[pilot_rows],
                family,
                tolerance,
            )[0]
        except UserError:
            pass  # a subsample can be separated even if the full data is not
    initial_eta = family.compute_initial_eta(y, prior_weights)
    initial_state = compute_irls_state(initial_eta, y, prior_weights, family)
    return solve_least_squares(
        matrix, initial_state.eta + initial_state.residuals, initial_state.weights, tolerance
    ).coefficients
