"""What a fit can provide beyond estimates and predictions.

A capability belongs to a fit, not to its class: sampling weights remove the likelihood, for
example. Each getter of `CapabilityProvider` returns an object or `Unavailable`, which is false:

    if likelihood := fit.get_likelihood():
        show(likelihood.aic)
    require_capability(fit.get_residuals()).working  # raises UnavailableError with the reason

The getters are cheap. Their objects compute per-row arrays on first access.
"""

import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

import numpy as np

from workbench.caching import locked_cached_property
from workbench.data.arrays import Floats
from workbench.errors import UserError
from workbench.stats.design.matrix import Block, TransformedMatrix


@dataclass(frozen=True)
class Unavailable:
    reason: str  # a sentence for the user

    def __bool__(self) -> Literal[False]:
        return False


class UnavailableError(UserError):
    """A result was requested that needs a capability which the fit lacks."""


def require_capability[T](capability: T | Unavailable) -> T:
    if isinstance(capability, Unavailable):
        raise UnavailableError(capability.reason)
    return capability


class Capability(StrEnum):
    LIKELIHOOD = "likelihood"
    DEVIANCE = "deviance"
    SUMS_OF_SQUARES = "sums of squares"
    RESIDUALS = "residuals"
    LEVERAGE = "leverage"
    SCORES = "scores"


@dataclass(frozen=True)
class Likelihood:
    log_likelihood: float
    parameter_count: int  # as in R, a residual variance counts
    observation_count: int
    comparison_key: Hashable  # on equal outcomes and rows, likelihoods with equal keys compare

    @property
    def aic(self) -> float:
        return 2 * self.parameter_count - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        return math.log(self.observation_count) * self.parameter_count - 2 * self.log_likelihood


@dataclass(frozen=True)
class Deviance:
    """The deviances of a model whose differences have a χ² distribution."""

    residual: float
    null: float  # of the model with no predictors
    df_null: int


@dataclass(frozen=True)
class SumsOfSquares:
    """The decomposition of a least squares fit, about the mean or, with no intercept, about 0."""

    regression: float
    residual: float
    df_regression: int
    df_residual: int

    @property
    def total(self) -> float:
        return self.regression + self.residual

    @property
    def r_squared(self) -> float:
        return self.regression / self.total if self.total else math.nan

    @property
    def adj_r_squared(self) -> float:
        df_total = self.df_regression + self.df_residual
        return 1 - (1 - self.r_squared) * df_total / self.df_residual


@dataclass(frozen=True, eq=False)
class Residuals:
    """The fitted values and residuals of a model that has one mean in each row."""

    get_fitted: Callable[[], Floats]
    get_response: Callable[[], Floats]
    get_observation_weights: Callable[[], Floats | None]
    irls_residuals: Floats | None = None

    @property
    def fitted(self) -> Floats:
        return self.get_fitted()

    @property
    def response(self) -> Floats:
        return self.get_response()

    @property
    def working(self) -> Floats:
        return self.response if self.irls_residuals is None else self.irls_residuals

    @property
    def pearson(self) -> Floats:
        """The Pearson residual of one observation in each row."""
        weights = self.get_observation_weights()
        return self.working * (1 if weights is None else np.sqrt(weights))


@dataclass(frozen=True, eq=False)
class Leverage:
    """The leverage of one observation in each row. `basis` is also that of the fit's `Scores`."""

    basis: TransformedMatrix
    observation_weights: Floats | None

    @locked_cached_property
    def values(self) -> Floats:
        return self._apply_weights(self.basis.compute_all_squared_row_norms(), slice(None))

    def compute_block_values(self, block: Block, row_slice: slice) -> Floats:
        """Return `values[row_slice]` from `block`, which is `basis.build_block(row_slice)`."""
        return self._apply_weights(self.basis.compute_squared_row_norms(block), row_slice)

    def _apply_weights(self, squared_norms: Floats, row_slice: slice) -> Floats:
        weights = self.observation_weights
        return squared_norms if weights is None else squared_norms * weights[row_slice]


@dataclass(frozen=True, eq=False)
class Scores:
    """Each row's weighted score, in blocks: a row of `basis` times a factor.

    The coordinates are those of the columns of the fit's `information_factor`, in which the
    information is the identity.
    """

    basis: TransformedMatrix
    # Returns the row factors, and the variance of a score's coordinate if the model is correct.
    compute_row_factors: Callable[[], tuple[Floats, float]]
    # Maps a direction in the coordinates of `solution.r_inverse` to these; None is the identity.
    design_transform: Floats | None = None


class CapabilityProvider:
    """A fit overrides the getters of the capabilities that it has."""

    def describe_missing_capability(self, capability: Capability) -> Unavailable:
        raise NotImplementedError

    def get_likelihood(self) -> Likelihood | Unavailable:
        return self.describe_missing_capability(Capability.LIKELIHOOD)

    def get_deviance(self) -> Deviance | Unavailable:
        return self.describe_missing_capability(Capability.DEVIANCE)

    def get_sums_of_squares(self) -> SumsOfSquares | Unavailable:
        return self.describe_missing_capability(Capability.SUMS_OF_SQUARES)

    def get_residuals(self) -> Residuals | Unavailable:
        return self.describe_missing_capability(Capability.RESIDUALS)

    def get_leverage(self) -> Leverage | Unavailable:
        return self.describe_missing_capability(Capability.LEVERAGE)

    def get_scores(self) -> Scores | Unavailable:
        return self.describe_missing_capability(Capability.SCORES)

    def find_unavailable(self, capabilities: Iterable[Capability]) -> Unavailable | None:
        """Return the reason for the first of `capabilities` that is missing, or None.

        Compare the result with None: an `Unavailable` is false too.
        """
        getters: dict[Capability, Callable[[], object]] = {
            Capability.LIKELIHOOD: self.get_likelihood,
            Capability.DEVIANCE: self.get_deviance,
            Capability.SUMS_OF_SQUARES: self.get_sums_of_squares,
            Capability.RESIDUALS: self.get_residuals,
            Capability.LEVERAGE: self.get_leverage,
            Capability.SCORES: self.get_scores,
        }
        results = (getters[capability]() for capability in capabilities)
        return next((result for result in results if isinstance(result, Unavailable)), None)

    # Shorthands. A per-row array raises UnavailableError without its capability.

    @property
    def fitted(self) -> Floats:
        return require_capability(self.get_residuals()).fitted

    @property
    def residuals(self) -> Floats:
        return require_capability(self.get_residuals()).response

    @property
    def working_residuals(self) -> Floats:
        return require_capability(self.get_residuals()).working

    @property
    def pearson_residuals(self) -> Floats:
        return require_capability(self.get_residuals()).pearson

    @property
    def leverage(self) -> Floats:
        return require_capability(self.get_leverage()).values

    # A statistic is NaN without its capability.

    @property
    def log_likelihood(self) -> float:
        return likelihood.log_likelihood if (likelihood := self.get_likelihood()) else math.nan

    @property
    def aic(self) -> float:
        return likelihood.aic if (likelihood := self.get_likelihood()) else math.nan

    @property
    def bic(self) -> float:
        return likelihood.bic if (likelihood := self.get_likelihood()) else math.nan

    @property
    def rss(self) -> float:
        return sums.residual if (sums := self.get_sums_of_squares()) else math.nan

    @property
    def regression_ss(self) -> float:
        return sums.regression if (sums := self.get_sums_of_squares()) else math.nan

    @property
    def tss(self) -> float:
        return sums.total if (sums := self.get_sums_of_squares()) else math.nan

    @property
    def r_squared(self) -> float:
        """R², or without sums of squares the proportion of the null deviance that is explained."""
        if sums := self.get_sums_of_squares():
            return sums.r_squared
        return (
            1 - deviance.residual / deviance.null if (deviance := self.get_deviance()) else math.nan
        )

    @property
    def adj_r_squared(self) -> float:
        return sums.adj_r_squared if (sums := self.get_sums_of_squares()) else math.nan
