"""Link functions, which relate the linear predictor eta to the mean of the outcome."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from workbench.data.arrays import Floats

_MAX_ABS_LOGIT_ETA = 36
_MAX_ABS_PROBIT_ETA = 8


@dataclass(frozen=True)
class Link:
    name: str  # as in R
    apply_inverse_link: Callable[[Floats], Floats]  # R's linkinv
    apply_link: Callable[[Floats], Floats]  # R's linkfun
    compute_inverse_derivative: Callable[[Floats], Floats]  # R's mu.eta
    compute_log_mean: Callable[[Floats], Floats]
    max_abs_eta: float  # beyond this, the probability is 0 or 1 to float64 precision

    @property
    def is_identity(self) -> bool:
        return self is IDENTITY_LINK


def _compute_logistic(eta: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-eta)))


def _compute_logistic_derivative(eta: Floats) -> Floats:
    odds = np.exp(-np.abs(eta))
    return np.asarray(odds / (1 + odds) ** 2)


def _compute_log_logistic(eta: Floats) -> Floats:
    return np.minimum(eta, 0) - np.log1p(np.exp(-np.abs(eta)))


def _compute_normal_density(eta: Floats) -> Floats:
    return np.exp(-0.5 * eta**2 - 0.5 * np.log(2 * np.pi))  # type: ignore[no-any-return]


IDENTITY_LINK = Link("identity", np.asarray, np.asarray, np.ones_like, np.log, np.inf)
LOGIT_LINK = Link(
    "logit",
    _compute_logistic,
    special.logit,
    _compute_logistic_derivative,
    _compute_log_logistic,
    _MAX_ABS_LOGIT_ETA,
)
PROBIT_LINK = Link(
    "probit",
    special.ndtr,
    special.ndtri,
    _compute_normal_density,
    special.log_ndtr,
    _MAX_ABS_PROBIT_ETA,
)
