"""Estimates with their standard errors, joint tests, and the distributions that they use."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from workbench.data.arrays import Floats
from workbench.stats.families.links import Link
from workbench.stats.spec import Alternative

_MAX_DENSITY_DF = 1e8  # replaces infinite degrees of freedom in the t density


def compute_t_cdf(t: Any, df: float) -> Any:
    return special.ndtr(t) if math.isinf(df) else special.stdtr(df, t)


def compute_t_quantile(probability: float, df: float) -> float:
    return float(special.ndtri(probability) if math.isinf(df) else special.stdtrit(df, probability))


def compute_t_density(t: Floats, df: float) -> Floats:
    df = min(df, _MAX_DENSITY_DF)
    density: Floats = np.exp(-(df + 1) / 2 * np.log1p(t**2 / df) - special.betaln(0.5, df / 2))
    return density / math.sqrt(df)


@dataclass(frozen=True)
class Estimates:
    """Point estimates with standard errors.

    `value` is NaN if the quantity is not estimable. `se` is NaN if it cannot be tested.
    """

    value: Floats
    se: Floats
    df: float

    def compute_confidence_interval(
        self, confidence_level: float, link: Link | None = None
    ) -> tuple[Floats, Floats]:
        margin = compute_t_quantile((1 + confidence_level) / 2, self.df) * self.se
        lower, upper = self.value - margin, self.value + margin
        return (
            (lower, upper)
            if link is None
            else (link.apply_inverse_link(lower), link.apply_inverse_link(upper))
        )

    def compute_statistic(self, null_value: Floats | float = 0.0) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            return (self.value - null_value) / self.se

    def compute_p_value(
        self, alternative: Alternative = Alternative.TWO_SIDED, null_value: Floats | float = 0.0
    ) -> Floats:
        t = self.compute_statistic(null_value)
        tail_statistic = {
            Alternative.TWO_SIDED: -np.abs(t),
            Alternative.GREATER: -t,
            Alternative.LESS: t,
        }[alternative]
        return np.asarray(
            compute_t_cdf(tail_statistic, self.df)
            * (2 if alternative == Alternative.TWO_SIDED else 1)
        )

    def mask_inestimable(self, is_estimable: Any) -> Estimates:
        """Return a copy with NaN wherever `is_estimable` is False."""
        return replace(
            self,
            value=np.where(is_estimable, self.value, np.nan),
            se=np.where(is_estimable, self.se, np.nan),
        )


@dataclass(frozen=True)
class JointTest:
    """An F test, or a χ² test if `df2` is infinite.

    `chi_squared` is NaN if the covariance of the tested combinations is singular.
    """

    chi_squared: float
    df1: int
    df2: float

    @property
    def is_f_test(self) -> bool:
        return math.isfinite(self.df2)

    @property
    def statistic(self) -> float:
        return self.chi_squared / self.df1 if self.is_f_test and self.df1 else self.chi_squared

    @property
    def p_value(self) -> float:
        if self.is_f_test:
            return float(special.fdtrc(self.df1, self.df2, self.statistic))
        return float(special.chdtrc(self.df1, self.statistic))


def adjust_p_values_holm(p_values: Floats) -> Floats:
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum(
        np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)), 1
    )
    return adjusted
