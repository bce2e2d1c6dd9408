"""The coverage and power that theory gives for a sample design, from the noncentral t.

They are exact for classical standard errors with constant variance and no omitted variable.
Otherwise the standard error is approximated by a scaled χ variable with its expected square.
"""

import bisect
import math
from dataclasses import dataclass, replace

from scipy import special

from workbench.stats.estimates import compute_t_quantile
from workbench.stats.simulation.sample_design import SampleDesign
from workbench.stats.spec import Alternative, CovarianceType

MAX_REQUIRED_SAMPLE_SIZE = 10**9
_MAX_EXACT_NONCENTRALITY = 1e3  # above it, the series of the noncentral t converges slowly


@dataclass(frozen=True)
class SamplingTheory:
    true_value: float
    bias: float
    sd: float  # of the estimates
    standard_error: float  # the root of its expected square
    sample_size: int
    rank: int
    df_inflation: float  # an omitted variable makes the residual variance less variable

    def _compute_tail(self, mean: float, tail_probability: float) -> float:
        """Return P(estimate / SE > the critical t of `tail_probability`) if E estimate = `mean`."""
        df = self.sample_size - self.rank
        bound = compute_t_quantile(1 - tail_probability, df) * self.standard_error / self.sd
        df_effective, noncentrality = df * self.df_inflation, mean / self.sd
        if abs(noncentrality) < _MAX_EXACT_NONCENTRALITY:
            probability = float(special.nctdtr(df_effective, -noncentrality, -bound))
            if not math.isnan(probability):  # nctdtr is NaN in its far tails
                return probability
        return float(
            special.ndtr((noncentrality - bound) / math.sqrt(1 + bound**2 / (2 * df_effective)))
        )

    def _compute_two_tails(self, mean: float, alpha: float) -> float:
        return min(self._compute_tail(mean, alpha / 2) + self._compute_tail(-mean, alpha / 2), 1)

    def compute_coverage(self, confidence_level: float) -> float:
        return 1 - self._compute_two_tails(self.bias, 1 - confidence_level)

    def compute_power(self, alpha: float, alternative: Alternative) -> float:
        """Return the probability that the test rejects a coefficient of 0."""
        mean = self.true_value + self.bias
        if alternative == Alternative.TWO_SIDED:
            return self._compute_two_tails(mean, alpha)
        return self._compute_tail(mean if alternative == Alternative.GREATER else -mean, alpha)

    def with_sample_size(self, sample_size: int) -> SamplingTheory:
        """Return the theory of `sample_size` rows with the same mean cross-products."""
        scale = math.sqrt(self.sample_size / sample_size)
        return replace(
            self,
            sd=self.sd * scale,
            standard_error=self.standard_error * scale,
            sample_size=sample_size,
        )

    def find_sample_size(self, power: float, alpha: float, alternative: Alternative) -> int | None:
        """Return the smallest size with `power`; None if it exceeds MAX_REQUIRED_SAMPLE_SIZE."""
        sizes = range(self.rank + 1, MAX_REQUIRED_SAMPLE_SIZE + 1)
        index = bisect.bisect_left(
            sizes,
            power,
            key=lambda size: self.with_sample_size(size).compute_power(alpha, alternative),
        )
        return sizes[index] if index < len(sizes) else None


def compute_sampling_theory(
    design: SampleDesign, covariance_type: CovarianceType
) -> SamplingTheory:
    """All robust types have the same large-sample formula."""
    influence, df = design.row_influence, design.df_residual
    variances, omitted_squares = (
        design.sd_multipliers**2,
        (design.omitted_signal / design.error_sd) ** 2,
    )
    noncentrality = float(omitted_squares.sum())
    if covariance_type == CovarianceType.CLASSICAL:
        expected_rss = variances @ (1 - design.leverage) + noncentrality
        expected_variance = influence @ influence * expected_rss / df
    else:
        expected_variance = influence**2 @ (variances + omitted_squares)
    return SamplingTheory(
        design.population.true_value,
        design.bias,
        design.error_sd * math.sqrt(influence**2 @ variances),
        design.error_sd * math.sqrt(expected_variance),
        design.scenario.sample_size,
        design.solution.rank,
        (df + noncentrality) ** 2 / (df + 2 * noncentrality) / df,
    )
