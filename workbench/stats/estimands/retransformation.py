"""Converts predictions of log(y) or sqrt(y) to the units of y, with Duan's smearing estimate."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import override

import numpy as np

from workbench.data.arrays import Floats
from workbench.language.tree import Call
from workbench.stats.design.weights import freeze_summaries
from workbench.stats.estimands.linear_forms import (
    LinearForm,
    parse_linear_form,
    parse_logarithm,
    resolve_linear_form,
)
from workbench.stats.estimates import Estimates
from workbench.stats.fit import FittedModel


@dataclass(frozen=True)
class Retransformation(ABC):
    """For the outcome `scaling`(f(`argument`)), where f is a logarithm or a square root."""

    argument: LinearForm
    scaling: LinearForm
    correction: float  # what distinguishes the mean of `argument` from its converted prediction

    @abstractmethod
    def invert_values(self, values: Floats) -> Floats:
        """Return y at each of `values`, which are on the scale of the outcome."""

    @abstractmethod
    def compute_means(
        self, estimates: Estimates, confidence_level: float
    ) -> tuple[Floats, Floats, Floats]:
        """Return y's mean at the linear predictors `estimates`, and its confidence limits."""


@dataclass(frozen=True)
class LogRetransformation(Retransformation):
    """`correction` is the smearing factor: the mean of the exponentiated residuals."""

    added_variance: float  # of log(mean), from estimating `correction`

    @override
    def invert_values(self, values: Floats, multiplier: float = 1.0) -> Floats:
        with np.errstate(over="ignore"):
            arguments = multiplier * np.exp(self.scaling.invert_values(values))
        return self.argument.invert_values(arguments)

    @override
    def compute_means(
        self, estimates: Estimates, confidence_level: float
    ) -> tuple[Floats, Floats, Floats]:
        se = np.hypot(estimates.se, self.scaling.slope * math.sqrt(self.added_variance))
        limits = replace(estimates, se=se).compute_confidence_interval(confidence_level)
        mean, lower, upper = (
            self.invert_values(values, self.correction) for values in (estimates.value, *limits)
        )
        return mean, lower, upper


@dataclass(frozen=True)
class RootRetransformation(Retransformation):
    """`correction` is the mean squared residual, which is added to the squared prediction."""

    correction_variance: float

    def _get_roots(self, values: Floats) -> Floats:
        return np.maximum(self.scaling.invert_values(values), 0)

    @override
    def invert_values(self, values: Floats) -> Floats:
        return self.argument.invert_values(self._get_roots(values) ** 2)

    @override
    def compute_means(
        self, estimates: Estimates, confidence_level: float
    ) -> tuple[Floats, Floats, Floats]:
        roots = self._get_roots(estimates.value)
        means = roots**2 + self.correction
        se = np.hypot(
            2 * roots * estimates.se / self.scaling.slope, math.sqrt(self.correction_variance)
        )
        limits = Estimates(means, se, estimates.df).compute_confidence_interval(confidence_level)
        mean, lower, upper = (
            self.argument.invert_values(np.maximum(values, 0)) for values in (means, *limits)
        )
        return mean, lower, upper


def build_retransformation(fit: FittedModel, case_weight: float = 1.0) -> Retransformation | None:
    """Return None unless the outcome is a logarithm or a square root.

    With precision weights, the residuals are rescaled to those of a case of weight `case_weight`.
    """
    model_frame = fit.model_frame
    if not has_outcome_units(fit):
        return None
    assert fit.spec.formula.outcome is not None
    outcome = freeze_summaries(fit.spec.formula.outcome, model_frame.data, fit.spec)
    scaling = resolve_linear_form(outcome, model_frame.data)
    if logarithm := parse_logarithm(outcome, model_frame.data):
        argument, scaling = logarithm.argument, replace(scaling, slope=logarithm.slope)
    elif isinstance(call := scaling.operand, Call) and call.function == "sqrt" and call.arguments:
        argument = parse_linear_form(call.arguments[0])
    else:
        return None
    if min(argument.slope, scaling.slope) < 0:
        return None
    residuals, weights = fit.residuals / scaling.slope, model_frame.weights
    if weights is not None and has_precision_weights(fit):
        residuals, weights = residuals * np.sqrt(weights / case_weight), None
    proportions = np.full(len(residuals), 1 / fit.n) if weights is None else weights / weights.sum()

    def compute_variance_of_mean(deviations: Floats) -> float:
        scores = proportions * deviations
        if model_frame.clusters is not None:
            return float(np.square(np.bincount(model_frame.clusters, scores)).sum())
        frequencies = 1 if model_frame.frequencies is None else model_frame.frequencies
        return float((np.square(scores) / frequencies).sum())

    if not logarithm:
        mean_square = float(proportions @ residuals**2)
        variance = compute_variance_of_mean(residuals**2 - mean_square)
        return RootRetransformation(argument, scaling, mean_square, variance)
    with np.errstate(over="ignore"):
        ratios = np.exp(residuals)
    if not math.isfinite(smearing_factor := float(proportions @ ratios)):
        return None
    # In log(mean) = η + log(smearing_factor), the error of the mean residual cancels, and the error
    # of the mean ratio replaces it.
    added_variance = compute_variance_of_mean(
        ratios / smearing_factor - 1
    ) - compute_variance_of_mean(residuals)
    return LogRetransformation(argument, scaling, smearing_factor, max(added_variance, 0))


def has_outcome_units(fit: FittedModel) -> bool:
    """Return whether the linear predictor is in the units of a numeric outcome."""
    return not (fit.family.scale_name or fit.model_frame.outcome_levels)


def has_precision_weights(fit: FittedModel) -> bool:
    spec = fit.spec
    return bool(spec.weights) and not (spec.has_sampling_weights or spec.has_frequency_weights)


def get_typical_case_weight(fit: FittedModel) -> float:
    """Return the default weight of a new case: the mean precision weight, or else 1."""
    weights = fit.model_frame.weights
    return float(weights.mean()) if weights is not None and has_precision_weights(fit) else 1.0
