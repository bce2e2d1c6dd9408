"""Generalized linear models, as R's `glm`. The `GlmFamily` supplies the distribution."""

import math
from dataclasses import dataclass
from typing import override

from workbench.caching import locked_cached_property
from workbench.data.arrays import Floats
from workbench.stats.capabilities import Deviance, Likelihood, Unavailable
from workbench.stats.design.model_frame import ModelFrame
from workbench.stats.estimators.single_index import SingleIndexModel, round_to_zero
from workbench.stats.estimators.statistics import (
    R_LIKELIHOOD_STATISTICS,
    build_mcfadden_statistics,
    describe_near_separation,
)
from workbench.stats.families.family import GlmFamily
from workbench.stats.fit import Estimator, FittedModel
from workbench.stats.model_values import FitStatistic, RModel
from workbench.stats.solvers.irls import IrlsState, fit_irls
from workbench.stats.spec import ModelSpec

_R_FOLD_LOSS = """\
function(model, x, y, w, test_x, test_y) {{
  b <- coef(glm.fit(x, y, w, family = family(model), control = list(epsilon = 1e-9, maxit = 100)))
  p <- family(model)$linkinv(drop(test_x %*% replace(b, is.na(b), 0)))
  {loss}
}}"""
_R_RESPONSE = """\
function(model, eta) {
  link <- family(model)
  list(cbind(link$linkinv(eta[, 1]), link$mu.eta(eta[, 1]) * eta[, -1, drop = FALSE]))
}"""
_R_STATISTICS = R_LIKELIHOOD_STATISTICS | {
    "mcfadden_r_squared": "1 - {model}$deviance / {model}$null.deviance"
}
_R_REFINEMENT = (
    "for (again in 1:10) {model} <- update({model}, start = replace(coef({model}), "
    "is.na(coef({model})), 0))  # to full precision"
)


@dataclass(frozen=True)
class GlmEstimator(Estimator):
    family: GlmFamily

    @override
    def compute_fit(
        self, model_frame: ModelFrame, spec: ModelSpec, start: Floats | None
    ) -> FittedModel:
        coefficients, solution, state = fit_irls(
            model_frame.matrix,
            model_frame.y,
            model_frame.weights,
            self.family,
            spec.tolerance,
            start,
        )
        outcome_norm = math.sqrt(model_frame.observation_count)
        return GlmFit(
            estimator=self,
            mean_family=self.family,
            spec=spec,
            model_frame=model_frame,
            solution=solution,
            working_weights=state.weights,
            estimates=round_to_zero(coefficients, solution.r_inverse, outcome_norm),
            irls_residuals=state.residuals,
            irls_state=state,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class GlmFit(SingleIndexModel):
    mean_family: GlmFamily
    irls_state: IrlsState

    @override
    def compute_linear_predictor(self) -> Floats:
        return self.irls_state.eta

    @locked_cached_property
    def _reference_log_likelihoods(self) -> tuple[float, float]:
        return self.mean_family.compute_reference_log_likelihoods(
            self.model_frame.y, self.model_frame.weights, self.design.has_intercept
        )

    @override
    def get_likelihood(self) -> Likelihood | Unavailable:
        if self.spec.has_sampling_weights:
            return super().get_likelihood()
        log_likelihood = self.irls_state.log_likelihood
        return Likelihood(log_likelihood, self.rank, self.n, self.family.distribution)

    @override
    def get_deviance(self) -> Deviance | Unavailable:
        if self.spec.has_sampling_weights:
            return super().get_deviance()
        null, saturated = self._reference_log_likelihoods
        return Deviance(
            2 * (saturated - self.log_likelihood),
            2 * (saturated - null),
            self.n - self.design.has_intercept,
        )

    @property
    @override
    def warnings(self) -> tuple[str, ...]:
        gain = self.irls_state.log_likelihood - self._reference_log_likelihoods[0]
        return describe_near_separation(self, 2 * gain)

    @override
    def get_fit_statistics(self) -> tuple[FitStatistic, ...]:
        baseline = "" if self.design.has_intercept else self.mean_family.null_baseline
        return build_mcfadden_statistics(self, self._reference_log_likelihoods[0], baseline)

    @override
    def describe_r_model(self) -> RModel:
        family, has_aliasing = self.mean_family, self.solution.aliased.any()
        # glm finds aliased columns with a tolerance of epsilon / 1000.
        epsilon = "1e-8" if has_aliasing else "1e-14"
        return RModel(
            "glm",
            _R_FOLD_LOSS.format(loss=family.r_loss),
            _R_RESPONSE,
            tuple(self.solution.retained_columns.tolist()),
            _R_STATISTICS,
            model_arguments=(f"family = {family.r_family}",),
            control_arguments=(f"epsilon = {epsilon}", "maxit = 100"),
            outcome=self.build_r_outcome(),
            refinement_templates=(_R_REFINEMENT,) if has_aliasing else (),
            update_arguments=("start = NULL",),
            anova_arguments=('test = "Chisq"',),
            interval_template="confint.default({model}, level = {level})",
            working_weights_template='weights({model}, "working")',
            ratio_template="exp(coef({model}))" if family.ratio_name else "",
        )
