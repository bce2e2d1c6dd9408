"""Sentences that state why a coefficient has no standard error, or a test no statistic."""

import numpy as np

from workbench.data.arrays import Bools
from workbench.errors import format_list, format_row_numbers, quote_text
from workbench.report.descriptions import format_column_name
from workbench.report.effect_phrases import quote_predictor
from workbench.stats.covariance.degeneracy import MAX_LEVERAGE
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_coefficients, find_degenerate_coefficients

_MAX_LISTED_COEFFICIENTS = 3


def _describe_degenerate_units(fit: FittedModel) -> str:
    """Describe the clusters or rows whose variance the robust covariance cannot estimate."""
    if fit.spec.cluster:
        return (
            f"a single cluster of {quote_predictor(fit, fit.spec.cluster)}, and one cluster cannot "
            "show how much "
            "clusters vary"
        )
    if not (leverage := fit.get_leverage()):
        return "a single row, which cannot show how much rows vary"
    row_numbers = fit.model_frame.row_numbers[leverage.values > MAX_LEVERAGE].tolist()
    return (
        f"a row with leverage 1 ({format_row_numbers(row_numbers)}), whose residual is 0 "
        "whatever its outcome"
    )


def _describe_causes(fit: FittedModel, is_selected: Bools) -> str:
    """Explain the missing standard errors of the coefficients in the mask `is_selected`."""
    estimates = estimate_coefficients(fit)
    is_unexplained = is_selected & ~np.isnan(estimates.value) & np.isnan(estimates.se)
    sentences = []

    def add_sentence(has_cause: Bools, cause: str) -> None:
        indices = np.flatnonzero(is_unexplained & has_cause).tolist()
        is_unexplained[indices] = False
        titles = (quote_text(format_column_name(fit, index)) for index in indices)
        if indices:
            sentences.append(
                f"No standard error or test for {format_list(titles, _MAX_LISTED_COEFFICIENTS)}: "
                f"{'it' if len(indices) == 1 else 'each'} {cause}."
            )

    add_sentence(
        ~fit.estimable_mask,
        "cannot be separated from an aliased (NA) column, so its value depends on the order of "
        "the terms and levels",
    )
    if is_unexplained.any() and fit.inference.degenerate_basis.size:
        add_sentence(
            find_degenerate_coefficients(fit), f"rests on {_describe_degenerate_units(fit)}"
        )
    add_sentence(is_selected, "has a robust variance of 0, because its residuals cancel or are 0")
    return " ".join(sentences)


def describe_missing_errors(fit: FittedModel, is_selected: Bools | None = None) -> str:
    """Explain each coefficient, or each in `is_selected`, with a value but no standard error."""
    return _describe_causes(
        fit, np.ones(fit.design.column_count, bool) if is_selected is None else is_selected
    )


def describe_missing_error(fit: FittedModel, column_index: int) -> str:
    """Like `describe_missing_errors`, for the coefficient at `column_index` alone."""
    return _describe_causes(fit, np.arange(fit.design.column_count) == column_index)


def describe_missing_test(fit: FittedModel, restriction_count: int = 0) -> str:
    """Explain why a Wald test of `restriction_count` restrictions has no statistic."""
    if fit.spec.cluster and restriction_count > fit.df_tests:
        return (
            f"No joint test: {fit.model_frame.cluster_count:,} clusters can test at most "
            f"{fit.df_tests:,.0f} at once, not {restriction_count:,}."
        )
    if fit.inference.degenerate_basis.size:
        return f"No test: part of the hypothesis rests on {_describe_degenerate_units(fit)}."
    return "No test: the estimated variance of part of the hypothesis is 0."


def describe_omitted_restrictions(fit: FittedModel) -> str:
    """Explain why a robust joint test can have fewer degrees of freedom; "" if it cannot."""
    if fit.spec.cluster or not fit.inference.degenerate_basis.size:
        return ""
    return f"Joint tests omit any contrast that rests on {_describe_degenerate_units(fit)}."
