"""Logit and probit: the probability of an event."""

import math
from dataclasses import dataclass
from typing import override

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column
from workbench.stats.design.frame_builder import UnfitRows
from workbench.stats.design.matrix import ModelMatrix
from workbench.stats.design.outcome import (
    EncodedOutcome,
    OutcomeError,
    describe_outcome_values,
    encode_event,
    find_binary_levels,
)
from workbench.stats.families.family import GlmFamily
from workbench.stats.families.links import LOGIT_LINK, PROBIT_LINK
from workbench.stats.solvers import separation
from workbench.stats.solvers.least_squares import LeastSquaresSolution
from workbench.stats.spec import ModelSpec


@dataclass(frozen=True, kw_only=True)
class BinomialFamily(GlmFamily):
    distribution: str = "binomial"
    loss_labels: frozendict[str, str] = frozendict(log_loss="log loss", brier="Brier score")
    r_loss: str = "-dbinom(test_y, 1, p, log = TRUE)"
    null_baseline: str = "against a probability of 0.5"

    @override
    def is_suitable(self, column: Column) -> bool:
        return self.has_event(column)

    @override
    def has_event(self, column: Column) -> bool:
        return bool(find_binary_levels(column))

    @override
    def encode_outcome(self, column: Column, spec: ModelSpec) -> EncodedOutcome:
        outcome = spec.formula.outcome
        assert outcome is not None
        if levels := find_binary_levels(column):
            return encode_event(column, levels, spec, outcome)
        raise OutcomeError(
            f"{self.indefinite_name} requires an outcome with two values, but "
            f"{describe_outcome_values(column, outcome)}.",
        )

    @override
    def find_unfit_rows(self, matrix: ModelMatrix, outcome: EncodedOutcome) -> list[UnfitRows]:
        return separation.find_perfectly_predicted_rows(matrix, outcome.y)

    @override
    def compute_losses(self, eta: Floats, y: Floats) -> dict[str, Floats]:
        return {
            "log_loss": -self.link.compute_log_mean((2 * y - 1) * eta),
            "brier": np.square(y - self.link.apply_inverse_link(eta)),
        }

    @override
    def compute_working_values(self, eta: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        link, sign = self.link, 2 * y - 1
        signed_eta = sign * eta
        clipped_eta = np.clip(signed_eta, -link.max_abs_eta, link.max_abs_eta)
        derivative = link.compute_inverse_derivative(clipped_eta)
        complement_probability = link.apply_inverse_link(-clipped_eta)
        return (
            derivative**2 / (link.apply_inverse_link(clipped_eta) * complement_probability),
            sign * complement_probability / derivative,
            link.compute_log_mean(signed_eta),
        )

    @override
    def compute_initial_eta(self, y: Floats, weights: Floats | None) -> Floats:
        case_weights = 1.0 if weights is None else weights
        return self.link.apply_link((case_weights * y + 0.5) / (case_weights + 1))

    @override
    def compute_reference_log_likelihoods(
        self, y: Floats, weights: Floats | None, has_intercept: bool
    ) -> tuple[float, float]:
        event_rate = float(np.average(y, weights=weights))
        probability = event_rate if has_intercept else 0.5
        mean = event_rate * math.log(probability) + (1 - event_rate) * math.log(1 - probability)
        return mean * (len(y) if weights is None else float(weights.sum())), 0.0

    @override
    def compute_separation_margins(self, eta_step: Floats, y: Floats) -> Floats:
        return (2 * y - 1) * eta_step

    @override
    def build_separation_error(
        self, matrix: ModelMatrix, y: Floats, beta_step: Floats, solution: LeastSquaresSolution
    ) -> separation.SeparationError:
        return separation.build_separation_error(matrix, y, beta_step, solution)


LOGIT = BinomialFamily(
    name="logit",
    display_name="Logit",
    description="The log-odds of an event are linear in the terms.",
    link=LOGIT_LINK,
    scale_name="log-odds",
    ratio_name="odds",
    r_family='binomial("logit")',
)
PROBIT = BinomialFamily(
    name="probit",
    display_name="Probit",
    description="The normal quantile of an event’s probability is linear in the terms.",
    link=PROBIT_LINK,
    scale_name="z-score",
    r_family='binomial("probit")',
)
