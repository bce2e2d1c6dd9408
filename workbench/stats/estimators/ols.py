"""Ordinary and weighted least squares, as R's `lm`."""

import math
from dataclasses import dataclass
from typing import ClassVar, override

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Floats
from workbench.data.r_syntax import format_r_value
from workbench.stats.capabilities import Likelihood, SumsOfSquares, Unavailable
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.estimators.single_index import SingleIndexModel, round_to_zero
from workbench.stats.estimators.statistics import (
    R_LIKELIHOOD_STATISTICS,
    build_likelihood_statistics,
)
from workbench.stats.families.family import MeanFamily
from workbench.stats.fit import Estimator, FittedModel
from workbench.stats.model_values import FitStatistic, RModel
from workbench.stats.solvers.least_squares import solve_least_squares
from workbench.stats.spec import DEFAULT_TOLERANCE, ModelSpec

_PERFECT_FIT_TOLERANCE = 1e-26  # RSS relative to the uncentred sum of squares of y
_R_FOLD_LOSS = """\
function(model, x, y, w, test_x, test_y) {
  b <- coef(lm.wfit(x, y, w, tol = 1e-12))
  (test_y - drop(test_x %*% replace(b, is.na(b), 0)))^2
}"""
_R_STATISTICS = R_LIKELIHOOD_STATISTICS | {
    "r_squared": "summary({model})$r.squared",
    "adj_r_squared": "summary({model})$adj.r.squared",
    "sigma": "sigma({model})",
    "rss": "deviance({model})",
}


@dataclass(frozen=True)
class LeastSquaresEstimator(Estimator):
    family: MeanFamily
    method_name: ClassVar[str] = "least squares"
    has_closed_form: ClassVar[bool] = True

    @override
    def compute_fit(
        self, model_frame: ModelFrame, spec: ModelSpec, start: Floats | None
    ) -> FittedModel:
        solution = solve_least_squares(
            model_frame.matrix, model_frame.y, model_frame.weights, spec.tolerance
        )
        outcome_norm = math.hypot(*solution.augmented_r[solution.has_intercept :, -1])
        return LeastSquaresFit(
            estimator=self,
            mean_family=self.family,
            spec=spec,
            model_frame=model_frame,
            solution=solution,
            working_weights=model_frame.weights,
            estimates=round_to_zero(solution.coefficients, solution.r_inverse, outcome_norm),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class LeastSquaresFit(SingleIndexModel):
    @property
    @override
    def sigma(self) -> float:
        return math.sqrt(self.solution.rss / self.df_residual)

    @property
    @override
    def df_model_based(self) -> float:
        return self.df_residual

    @property
    @override
    def is_perfect(self) -> bool:
        uncentred_ss = float(np.square(self.solution.augmented_r[:, -1]).sum())
        return self.solution.rss <= _PERFECT_FIT_TOLERANCE * uncentred_ss

    @override
    def get_sums_of_squares(self) -> SumsOfSquares:
        effects = self.solution.effects[self.design.has_intercept :]
        return SumsOfSquares(
            float(np.square(effects).sum()), self.solution.rss, len(effects), self.df_residual
        )

    @locked_cached_property
    def _log_likelihood(self) -> float:
        if not (rss := self.solution.rss):
            return math.inf
        weights = self.observation_weights
        log_weight_sum = 0.0 if weights is None else float(np.log(weights).sum())
        return (log_weight_sum - self.n * (math.log(2 * math.pi * rss / self.n) + 1)) / 2

    @override
    def get_likelihood(self) -> Likelihood | Unavailable:
        if self.spec.has_sampling_weights:
            return super().get_likelihood()
        return Likelihood(self._log_likelihood, self.rank + 1, self.n, self.family.distribution)

    @override
    def get_fit_statistics(self) -> tuple[FitStatistic, ...]:
        baseline = "" if self.design.has_intercept else "about zero"
        return (
            FitStatistic("r_squared", "R²", self.r_squared, baseline=baseline),
            FitStatistic("adj_r_squared", "Adjusted R²", self.adj_r_squared, baseline=baseline),
            FitStatistic("sigma", "Residual SE", self.sigma),
            FitStatistic("rss", "RSS", self.rss, is_headline=False),
            *build_likelihood_statistics(self, is_headline=False),
        )

    def _select_r_tolerance(self) -> float:
        """Return a `tol` with which `lm`, which does not centre, keeps the columns of this fit."""
        solution = self.solution
        norms = solution.column_norms[solution.retained_columns]
        min_ratio = (np.abs(solution.r_factor.diagonal()) / norms).min()
        return min(self.spec.tolerance, 10.0 ** math.floor(math.log10(min_ratio / 2)))

    @override
    def describe_r_model(self) -> RModel:
        tolerance = self._select_r_tolerance()
        return RModel(
            "lm",
            _R_FOLD_LOSS,
            "function(model, eta) list(eta)",
            tuple(self.solution.retained_columns.tolist()),
            _R_STATISTICS,
            control_arguments=(
                () if tolerance == DEFAULT_TOLERANCE else (f"tol = {format_r_value(tolerance)}",)
            ),
            outcome=self.build_r_outcome(),
            prediction_template=(
                'predict({model}, {data}, interval = "confidence", level = {level})'
                if tolerance >= DEFAULT_TOLERANCE  # predict.lm inverts R with this tolerance
                else ""
            ),
        )
