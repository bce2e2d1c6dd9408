"""Wald intervals and tests for linear combinations L · θ of a model's parameters."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import override

import numpy as np
from scipy.linalg import solve_triangular, svdvals

from workbench.caching import locked_cached_property
from workbench.data.arrays import Bools, Floats
from workbench.stats.design.matrix import compute_norms
from workbench.stats.estimates import Estimates, JointTest
from workbench.stats.solvers.reduction import compute_r_factor

_SINGULARITY_TOLERANCE = 1e-13  # on the diagonal of the R factor of a correlation matrix
# Limits on the proportion of a model-based variance that lies in `Inference.degenerate_basis`,
# and so is absent from the robust variance. An average over the rows, such as a marginal effect,
# involves every row and cluster slightly, so it has the higher limit.
MAX_DEGENERATE_PROPORTION = 1e-3
MAX_DERIVED_DEGENERATE_PROPORTION = 0.25
_MIN_ROBUST_RATIO = 1e-6  # a robust standard error this far below the model-based one is 0

type _Operator = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Inference:
    """The sampling distribution of P estimates, of which r are free.

    Every result carries its own degrees of freedom. Estimability is the caller's concern.
    """

    estimates: Floats  # (P,)
    # (P, r): S for which S S′ is the covariance. Variances computed from S are sums of squares, so
    # rounding cannot make them negative.
    factor: Floats
    df: float  # infinity selects the normal distribution
    # (r, k): an orthonormal basis of the directions whose variance the data do not measure.
    degenerate_basis: Floats

    def compute_standard_errors(
        self,
        compute_row_norms: _Operator,
        max_degenerate_proportion: float = MAX_DERIVED_DEGENERATE_PROPORTION,
    ) -> Floats:
        """Return the standard errors of L · θ; `compute_row_norms`(T) gives the norms of L · T."""
        return compute_row_norms(self.factor)

    def estimate_combinations(
        self,
        contrast_matrix: Floats,
        max_degenerate_proportion: float = MAX_DERIVED_DEGENERATE_PROPORTION,
    ) -> Estimates:
        standard_errors = self.compute_standard_errors(
            lambda transform: compute_norms(contrast_matrix @ transform, axis=1),
            max_degenerate_proportion,
        )
        return Estimates(contrast_matrix @ self.estimates, standard_errors, self.df)

    def compute_interval(
        self, contrast_matrix: Floats, confidence_level: float
    ) -> tuple[Floats, Floats]:
        estimates = self.estimate_combinations(contrast_matrix)
        return estimates.compute_confidence_interval(confidence_level)

    def run_joint_test(
        self, contrast_matrix: Floats, null_values: Floats | float = 0.0
    ) -> JointTest:
        """Test `contrast_matrix` · θ = `null_values`. The rows must be linearly independent."""
        return self.run_operator_test(partial(np.matmul, contrast_matrix), null_values)

    def run_operator_test(
        self, apply_contrasts: _Operator, null_values: Floats | float = 0.0
    ) -> JointTest:
        """Like `run_joint_test`, where `apply_contrasts`(T) is L · T."""
        differences = apply_contrasts(self.estimates) - null_values
        chi_squared = _compute_chi_squared(differences, apply_contrasts(self.factor))
        return JointTest(chi_squared, len(differences), self.df)

    def find_degenerate_parameters(self) -> Bools:
        """Return a mask of the parameters that rest on one cluster or on a row with leverage 1."""
        return np.zeros(len(self.estimates), bool)


@dataclass(frozen=True, eq=False)
class SandwichInference(Inference):
    """Inference from a robust covariance.

    If a combination of columns is nonzero in only one cluster or row, the fit makes that unit's
    scores along it sum to 0. The sandwich then estimates its variance as 0, whatever the data, so
    a standard error or test that rests on `degenerate_basis` is NaN.
    """

    information_factor: Floats  # (P, r); its columns are the coordinates of `degenerate_basis`
    sigma: float
    is_clustered: bool

    @locked_cached_property
    def _degenerate_factor(self) -> Floats:
        return self.information_factor @ self.degenerate_basis

    @override
    def compute_standard_errors(
        self,
        compute_row_norms: _Operator,
        max_degenerate_proportion: float = MAX_DERIVED_DEGENERATE_PROPORTION,
    ) -> Floats:
        standard_errors = compute_row_norms(self.factor)
        unit_errors = compute_row_norms(self.information_factor)
        is_missing = standard_errors < _MIN_ROBUST_RATIO * self.sigma * unit_errors
        if self.degenerate_basis.size:
            degenerate_errors = compute_row_norms(self._degenerate_factor)
            is_missing |= degenerate_errors > math.sqrt(max_degenerate_proportion) * unit_errors
        return np.where(is_missing, np.nan, standard_errors)

    @override
    def run_operator_test(
        self, apply_contrasts: _Operator, null_values: Floats | float = 0.0
    ) -> JointTest:
        """A restriction that rests on a row with leverage 1 is omitted.

        With clusters the statistic is NaN if a restriction rests on one cluster, or if there are
        too many restrictions.
        """
        differences = apply_contrasts(self.estimates) - null_values
        if not len(differences):
            return JointTest(0.0, 0, self.df)
        untestable = JointTest(math.nan, len(differences), self.df)
        if self.is_clustered and len(differences) > self.df:
            return untestable
        # In this basis the model-based covariance of the restrictions is sigma² · I.
        basis, r_factor = np.linalg.qr(apply_contrasts(self.information_factor).T)
        components = basis.T @ self.degenerate_basis
        proportions, directions = np.linalg.eigh(components @ components.T)
        is_testable = proportions <= MAX_DEGENERATE_PROPORTION
        if not (is_testable.all() if self.is_clustered else is_testable.any()):
            return untestable
        differences, covariance_factor = (
            directions[:, is_testable].T @ solve_triangular(r_factor, values, trans="T")
            for values in (differences, apply_contrasts(self.factor))
        )
        if svdvals(covariance_factor)[-1] < _MIN_ROBUST_RATIO * self.sigma:
            return untestable
        chi_squared = _compute_chi_squared(differences, covariance_factor)
        return JointTest(chi_squared, len(differences), self.df)

    @override
    def find_degenerate_parameters(self) -> Bools:
        degenerate_errors = compute_norms(self._degenerate_factor, axis=1)
        unit_errors = compute_norms(self.information_factor, axis=1)
        return degenerate_errors > math.sqrt(MAX_DEGENERATE_PROPORTION) * unit_errors


def _compute_chi_squared(differences: Floats, covariance_factor: Floats) -> float:
    """Return d′ (S S′)⁻¹ d for d = `differences` and S = `covariance_factor`; NaN if singular."""
    if not len(differences):
        return 0.0
    standard_errors = compute_norms(covariance_factor, axis=1)
    if not standard_errors.all():
        return math.nan
    r_factor = compute_r_factor(np.asfortranarray((covariance_factor / standard_errors[:, None]).T))
    if np.abs(r_factor.diagonal()).min() < _SINGULARITY_TOLERANCE:
        return math.nan
    return float(
        np.square(solve_triangular(r_factor, differences / standard_errors, trans="T")).sum()
    )
