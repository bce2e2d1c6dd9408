"""Draws new outcomes for a sample design, and fits all replicates with two matrix products."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from workbench.data.arrays import Array, Bools, Floats
from workbench.progress import report_progress
from workbench.stats.covariance.estimators import LEVERAGE_EXPONENTS
from workbench.stats.estimates import Estimates
from workbench.stats.parallel import limit_blas_threads
from workbench.stats.simulation.population import MAX_SAMPLE_SIZE
from workbench.stats.simulation.sample_design import SampleDesign
from workbench.stats.spec import CovarianceType

REPLICATE_COUNT = 1000
_SEED_MODULUS = 2**32  # numpy requires a nonnegative seed
_BLOCK_ROWS = 125  # a block of float32 draws stays in the CPU cache
_MIN_RESIDUAL_VARIANCE = 1e-10  # 1 − leverage; a row below it adds nothing to HC2 or HC3


@lru_cache(MAX_SAMPLE_SIZE // _BLOCK_ROWS)
def _draw_block(seed: int, block_index: int) -> Array:
    """Return standard normal draws, (rows, replicates). Every scenario rescales the same draws."""
    generator = np.random.default_rng([seed % _SEED_MODULUS, block_index])
    return generator.standard_normal((_BLOCK_ROWS, REPLICATE_COUNT), np.float32)


@dataclass(frozen=True, eq=False)
class Replicates:
    design: SampleDesign
    effects: Floats  # (r, replicates): basis′y
    estimates: frozendict[CovarianceType, Estimates]  # of the coefficient, in each replicate
    r_squared: Floats
    first_errors: Floats  # (n,): of the first replicate, on the outcome's scale
    first_residuals: Floats

    def find_covering_intervals(
        self, covariance_type: CovarianceType, confidence_level: float
    ) -> Bools:
        lower, upper = self.estimates[covariance_type].compute_confidence_interval(confidence_level)
        true_value = self.design.population.true_value
        return (lower <= true_value) & (true_value <= upper)

    def compute_predictions(self, design_rows: Floats, replicate_count: int) -> Floats:
        """Return (rows, `replicate_count`) predictions; NaN for a row that is not estimable."""
        solution, rows = self.design.solution, design_rows[:, self.design.fitted_columns]
        predictions = rows @ solution.r_inverse @ self.effects[:, :replicate_count]
        return np.where(solution.is_estimable(rows)[:, np.newaxis], predictions, np.nan)


def _compute_hc_factors(design: SampleDesign, covariance_type: CovarianceType) -> Floats:
    """Return the factor of each squared residual in the meat."""
    row_count = design.scenario.sample_size
    if exponent := LEVERAGE_EXPONENTS.get(covariance_type):
        variances = 1 - design.leverage
        variances[variances < _MIN_RESIDUAL_VARIANCE] = np.inf
        return np.asarray(variances ** (-2 * exponent))
    is_corrected = covariance_type == CovarianceType.HC1
    return np.full(row_count, row_count / design.df_residual if is_corrected else 1.0)


@limit_blas_threads()
def simulate_replicates(design: SampleDesign, seed: int, robust_type: CovarianceType) -> Replicates:
    """The result has classical standard errors and those of `robust_type`.

    Only the errors, in units of `design.error_sd`, are processed in float32.
    """
    row_count, error_sd = design.scenario.sample_size, design.error_sd
    blocks = []
    for block_index, start in enumerate(range(0, row_count, _BLOCK_ROWS)):
        report_progress()
        draws = _draw_block(seed, block_index)[: row_count - start]
        blocks.append((slice(start, start + _BLOCK_ROWS), draws))
    basis = design.basis.astype(np.float32)
    multipliers = design.sd_multipliers.astype(np.float32)[:, np.newaxis]
    error_effects = np.zeros((basis.shape[1], REPLICATE_COUNT), np.float32)
    for rows, draws in blocks:
        error_effects += (basis[rows] * multipliers[rows]).T @ draws

    contrast_norm = float(np.linalg.norm(design.contrast))
    meat_weights = (design.row_influence / contrast_norm) ** 2 * _compute_hc_factors(
        design, robust_type
    )
    sum_weights = np.array([np.ones(row_count), meat_weights], np.float32)
    omitted_signal = (design.omitted_signal / error_sd).astype(np.float32)[:, np.newaxis]
    sums = np.zeros((2, REPLICATE_COUNT))
    for rows, draws in blocks:
        report_progress()
        residuals = draws * multipliers[rows]
        residuals -= np.dot(basis[rows], error_effects)
        residuals += omitted_signal[rows]
        sums += sum_weights[:, rows] @ np.square(residuals, out=residuals)
    rss, meat = sums

    noise_effects = error_sd * error_effects.astype(float)
    effects = design.solution.effects[:, np.newaxis] + noise_effects
    values = design.population.true_value + design.bias + design.contrast @ noise_effects
    model_ss = np.square(effects[design.solution.has_intercept :] / error_sd).sum(axis=0)
    variances = {CovarianceType.CLASSICAL: rss / design.df_residual, robust_type: meat}
    errors = error_sd * design.sd_multipliers * np.concatenate([draws[:, 0] for _, draws in blocks])
    return Replicates(
        design,
        effects,
        frozendict(
            (key, Estimates(values, error_sd * contrast_norm * np.sqrt(value), design.df_residual))
            for key, value in variances.items()
        ),
        model_ss / (model_ss + rss),
        errors / design.root_weights,
        (errors + design.omitted_signal - design.basis @ noise_effects[:, 0]) / design.root_weights,
    )
