"""What least squares and generalized linear models share: one mean per row, a function of x · β."""

from dataclasses import dataclass
from typing import override

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Floats
from workbench.language.tree import Expr, Text, build_call
from workbench.stats.capabilities import Leverage, Residuals, Scores
from workbench.stats.design.matrix import ModelMatrix, TransformedMatrix, compute_norms
from workbench.stats.families.family import MeanFamily
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import PredictionRequest

_ZERO_TOLERANCE = 2e-15  # a few units in the last place


def round_to_zero(coefficients: Floats, r_inverse: Floats, outcome_norm: float) -> Floats:
    """A coefficient that is 0 in exact arithmetic would otherwise be reported as 1e-16."""
    rounding_errors = _ZERO_TOLERANCE * outcome_norm * compute_norms(r_inverse, axis=1)
    return np.where(np.abs(coefficients) < rounding_errors, 0, coefficients)


@dataclass(frozen=True, eq=False, kw_only=True)
class SingleIndexModel(FittedModel):
    mean_family: MeanFamily
    irls_residuals: Floats | None = None

    @locked_cached_property
    def _fitted(self) -> Floats:
        return self.link.apply_inverse_link(self.linear_predictor)

    @locked_cached_property
    def _response_residuals(self) -> Floats:
        return self.model_frame.y - self._fitted

    @locked_cached_property
    def _leverage(self) -> Leverage:
        basis = TransformedMatrix(self.model_frame.matrix, self.solution.r_inverse)
        return Leverage(basis, self.observation_weights)

    @override
    def get_residuals(self) -> Residuals:
        source = self.source_fit
        return Residuals(
            lambda: source._fitted,
            lambda: source._response_residuals,
            lambda: source.observation_weights,
            self.irls_residuals,
        )

    @override
    def get_leverage(self) -> Leverage:
        return self.source_fit._leverage

    @override
    def get_scores(self) -> Scores:
        def compute_row_factors() -> tuple[Floats, float]:
            residuals, weights = self.working_residuals, self.working_weights
            factors = residuals if weights is None else residuals * weights
            return factors, float(factors @ residuals) / self.n

        return Scores(self.get_leverage().basis, compute_row_factors)

    @override
    def compute_predictions(self, matrix: ModelMatrix) -> Floats:
        return self.link.apply_inverse_link(matrix.matvec(self.coefficients))[:, None]

    @override
    def linearize_predictions(
        self, design_rows: Floats, request: PredictionRequest
    ) -> tuple[Floats, Floats]:
        return design_rows @ self.coefficients, design_rows

    @override
    def sum_prediction_differences(
        self, lower: ModelMatrix, upper: ModelMatrix, row_weights: Floats
    ) -> tuple[Floats, Floats]:
        matrix, terms = self.model_frame.matrix, lower.design.terms
        columns = self.design.get_column_indices(terms)
        beta, is_linear = self.coefficients[columns], self.link.is_identity
        # In a linear model the other terms cancel, and adding them would only lose digits.
        other_eta = (
            0.0 if is_linear else self.linear_predictor - matrix.select_terms(terms).matvec(beta)
        )
        differences, derivative_sums = np.zeros(self.row_count), np.zeros(self.row_count)
        term_gradient = np.zeros(len(columns))
        for sign, term_matrix in ((-1, lower), (1, upper)):
            eta = other_eta + term_matrix.matvec(beta)
            derivatives = sign * row_weights * self.link.compute_inverse_derivative(eta)
            differences += sign * self.link.apply_inverse_link(eta)
            derivative_sums += derivatives
            term_gradient += term_matrix.rmatvec(derivatives)
        gradient = np.zeros(len(self.estimates)) if is_linear else matrix.rmatvec(derivative_sums)
        gradient[columns] = term_gradient
        return np.array([differences @ row_weights]), gradient[None]

    @override
    def compute_losses(self, eta: Floats, y: Floats) -> dict[str, Floats]:
        return self.mean_family.compute_losses(eta, y)

    @override
    def compute_null_losses(self, y: Floats, weights: Floats | None) -> dict[str, Floats]:
        eta: Floats = np.zeros(1)
        if self.design.has_intercept:
            eta = self.link.apply_link(np.array([np.average(y, weights=weights)]))
        return self.compute_losses(eta, y)

    def build_r_outcome(self) -> Expr | None:
        """Return the indicator of the event, unless the outcome is one already or is numeric."""
        outcome, levels = self.spec.formula.outcome, self.model_frame.outcome_levels
        if outcome is None or levels in ((), ("0", "1")):
            return None
        text = build_call("as.character", outcome)
        return build_call("as.numeric", build_call("==", text, Text(levels[1])))
