"""Which models compare, and tests between two models fitted to the same rows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from workbench.data.arrays import Floats
from workbench.progress import report_progress
from workbench.stats.design.matrix import (
    TransformedMatrix,
    compute_crossproduct,
    scale_rows_in_place,
)
from workbench.stats.design.terms import BoundTerm
from workbench.stats.estimates import Estimates, JointTest
from workbench.stats.fit import FittedModel
from workbench.stats.inference import (
    JointTestType,
    estimate_parameters,
    run_wald_test,
    select_test_type,
)

_NESTING_TOLERANCE = 1e-7  # on the change in the Gram matrix under projection


@dataclass(frozen=True)
class NestedTest:
    smaller: FittedModel
    larger: FittedModel
    test: JointTest  # F, likelihood ratio, or Wald with the larger model's robust covariance
    deviance_reduction: float  # the decrease in RSS or deviance; NaN if there is no deviance

    @property
    def test_type(self) -> JointTestType:
        return select_test_type(self.larger)

    @property
    def has_omitted_restrictions(self) -> bool:
        """Whether the test has fewer degrees of freedom than the larger model adds."""
        return self.test.df1 < self.larger.rank - self.smaller.rank

    def find_tested_terms(self) -> list[BoundTerm]:
        """Return the terms whose coefficients are all zero under the null hypothesis.

        The result is empty unless the larger model only adds terms, and each added column adds one
        degree of freedom.
        """
        smaller_design, larger_design = self.smaller.design, self.larger.design
        smaller_terms = {frozenset(term.term) for term in smaller_design.terms}
        added_terms = [
            term for term in larger_design.terms if frozenset(term.term) not in smaller_terms
        ]
        is_exact = (
            len(larger_design.terms) - len(added_terms) == len(smaller_terms)
            and sum(term.column_count for term in added_terms)
            == larger_design.column_count - smaller_design.column_count
            == self.test.df1
        )
        return added_terms if is_exact else []


def estimate_displayed_parameters(fit: FittedModel) -> Estimates:
    """Return the estimates that compare across models.

    A parameter that depends on the choice of aliased columns is NaN, and so are the standard errors
    of a perfect fit, which are rounding error.
    """
    estimates = estimate_parameters(fit).mask_inestimable(fit.estimable_parameter_mask)
    if fit.is_perfect:
        return replace(estimates, se=np.full_like(estimates.se, np.nan))
    return estimates


def get_residual_deviance(fit: FittedModel) -> float:
    """Return the RSS or the deviance; NaN if `fit` has neither."""
    return deviance.residual if (deviance := fit.get_deviance()) else fit.rss


def _describe_different_families(first: FittedModel, second: FittedModel) -> str:
    names = (fit.family.indefinite_name.lower().removesuffix(" model") for fit in (first, second))
    return "one is {} and the other {}".format(*names)


def get_incomparability_reason(first: FittedModel, second: FittedModel) -> str:
    """Return the reason why the two fits have no comparable measure of fit, or "" if they do."""
    if first.spec.formula.outcome != second.spec.formula.outcome:
        return "they have different outcomes"
    if (method := first.estimator.method_name) != second.estimator.method_name:
        return f"one is fitted by {method} and the other by {second.estimator.method_name}"
    if first.family.distribution != second.family.distribution:
        return _describe_different_families(first, second)
    weight_settings = [
        (spec.weights, spec.weight_type) if spec.weights else ()
        for spec in (first.spec, second.spec)
    ]
    if weight_settings[0] != weight_settings[1]:
        return "they use different weights"
    keys = {value.comparison_key for fit in (first, second) if (value := fit.get_likelihood())}
    return "" if len(keys) < 2 else "their likelihoods are defined differently"


def group_comparable_fits[Key](fits: Mapping[Key, FittedModel]) -> list[dict[Key, FittedModel]]:
    """Partition `fits` into groups with the same outcome, estimation method and weights."""
    groups: list[dict[Key, FittedModel]] = []
    for key, fit in fits.items():
        for group in groups:
            if not get_incomparability_reason(fit, next(iter(group.values()))):
                group[key] = fit
                break
        else:
            groups.append({key: fit})
    return groups


def has_equal_rows(fits: Iterable[FittedModel]) -> bool:
    return all(
        np.array_equal(first.model_frame.rows, second.model_frame.rows)
        for first, second in pairwise(fits)
    )


def has_different_rows(fits: Iterable[FittedModel]) -> bool:
    """Return whether two comparable fits among `fits` use different rows."""
    groups = group_comparable_fits(dict(enumerate(fits)))
    return not all(has_equal_rows(group.values()) for group in groups)


def compare_nested_fits(first: FittedModel, second: FittedModel) -> NestedTest | str:
    """Return the nested test, or the reason why none applies. Nesting is tested by column span."""
    if reason := get_incomparability_reason(first, second):
        return reason
    if first.spec.family != second.spec.family:
        return _describe_different_families(first, second)
    smaller, larger = sorted((first, second), key=lambda fit: fit.rank)
    report_progress(stage="Comparing")
    projection = _project_basis(smaller, larger)
    if (
        np.abs(projection.T @ projection - _compute_gram_matrix(smaller, larger)).max()
        > _NESTING_TOLERANCE
    ):
        return "neither contains the other, so they are not nested"
    df1 = larger.rank - smaller.rank
    if not df1:
        if first.spec.excluded_rows != second.spec.excluded_rows:
            return "they differ only in their rows, so compare their coefficients instead"
        return "on their common rows they are the same model, with the same fitted values"
    deviance_reduction = max(get_residual_deviance(smaller) - get_residual_deviance(larger), 0)
    if select_test_type(larger) == JointTestType.WALD:
        complement_basis = np.linalg.qr(projection, mode="complete")[0][:, smaller.rank :]
        contrast_matrix = np.zeros((df1, larger.design.column_count))
        contrast_matrix[:, larger.solution.retained_columns] = (
            complement_basis.T @ larger.solution.r_factor
        )
        # An aliased column gets the multiplier that its dependency implies, so that L is estimable.
        contrast_matrix[:, larger.solution.aliased] = contrast_matrix @ larger.solution.dependencies
        test = run_wald_test(larger, contrast_matrix)
    else:
        test = JointTest(
            deviance_reduction / larger.sigma**2 if larger.sigma else math.inf, df1, larger.df_tests
        )
    return NestedTest(smaller, larger, test, deviance_reduction)


def _compute_basis_crossproduct(
    left: FittedModel, right: FittedModel, weights: Floats | None
) -> Floats:
    """Return Q₁′ W Q₂, where Q₁ and Q₂ are X · r_inverse of `left` and `right`."""
    left_basis, right_basis = (
        TransformedMatrix(fit.model_frame.matrix, fit.solution.r_inverse) for fit in (left, right)
    )

    def process_block(row_slice: slice) -> Floats:
        return compute_crossproduct(
            scale_rows_in_place(
                left_basis.build_block(row_slice), None if weights is None else weights[row_slice]
            ),
            right_basis.build_block(row_slice),
        )

    block_row_count = min(left_basis.matrix.block_row_count, right_basis.matrix.block_row_count)
    crossproduct: Floats = sum(left_basis.matrix.map_blocks(process_block, block_row_count))  # type: ignore[assignment]
    return right_basis.apply_deferred_transform(
        left_basis.apply_deferred_transform(crossproduct).T
    ).T


def _project_basis(smaller: FittedModel, larger: FittedModel) -> Floats:
    """Return the coordinates of the basis of `smaller` in the orthonormal basis of `larger`."""
    return _compute_basis_crossproduct(larger, smaller, larger.working_weights)


def _compute_gram_matrix(smaller: FittedModel, larger: FittedModel) -> Floats:
    """Return the Gram matrix of the basis of `smaller` under the working weights of `larger`."""
    if larger.estimator.has_closed_form:
        return np.eye(smaller.rank)
    return _compute_basis_crossproduct(smaller, smaller, larger.working_weights)
