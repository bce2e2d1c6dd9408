"""The note below a regression table. Each sentence names the models of which it is true."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np

from workbench.errors import format_list
from workbench.project.analysis import Analysis
from workbench.project.view_settings.compare import Uncertainty
from workbench.report.coefficients import describe_thresholds
from workbench.report.descriptions import (
    ALTERNATIVE_LABELS,
    describe_standard_errors,
    describe_weights,
    format_outcome_title,
    format_sentence,
    get_statistic_symbol,
    join_sentences,
)
from workbench.report.estimability import describe_missing_errors
from workbench.report.fold_descriptions import describe_duplicate_cases
from workbench.report.model_selection import quote_model_name
from workbench.report.model_statistics import collect_fit_statistics, is_r_squared
from workbench.report.numbers import format_percent, format_star_legend
from workbench.report.regression_table_style import RegressionTableStyle
from workbench.stats.comparison import group_comparable_fits, has_different_rows, has_equal_rows
from workbench.stats.design.model_frame import DropReason
from workbench.stats.fit import FittedModel
from workbench.stats.spec import Alternative

_DROPPED_ROW_PHRASES = frozendict(
    {
        DropReason.MISSING: "rows with missing values",
        DropReason.EXCLUDED: "rows excluded by the analyst",
        DropReason.ZERO_WEIGHT: "rows of weight zero",
        DropReason.PERFECT_PREDICTION: "rows of a level that predicts the outcome perfectly",
    }
)


def format_uncertainty_title(fits: Collection[FittedModel], style: RegressionTableStyle) -> str:
    return {
        Uncertainty.STANDARD_ERROR: "SE",
        Uncertainty.INTERVAL: f"{format_percent(style.level)} CI",
        Uncertainty.STATISTIC: " or ".join(sorted({get_statistic_symbol(fit) for fit in fits})),
    }.get(style.uncertainty, "p")


def _group_names_by_text(texts_by_name: Mapping[str, str]) -> dict[str, str]:
    """Map each non-empty text to the list of its models' names, or to "" if it applies to all."""
    names_by_text: dict[str, list[str]] = {}
    for name, text in texts_by_name.items():
        names_by_text.setdefault(text, []).append(quote_model_name(name))
    return {
        text: format_list(names, len(names)) if len(names_by_text) > 1 else ""
        for text, names in names_by_text.items()
        if text
    }


def describe_by_model(
    fits: Mapping[str, FittedModel], describe_fit: Callable[[FittedModel], str]
) -> str:
    """Return one sentence that joins the clause that `describe_fit` returns for each fit."""
    clauses = _group_names_by_text({name: describe_fit(fit) for name, fit in fits.items()})
    return format_sentence(
        *(f"{clause} in {names}" if names else clause for clause, names in clauses.items())
    )


def join_notes_by_model(notes_by_name: Mapping[str, str]) -> str:
    return join_sentences(
        *(
            f"{names}: {note}" if names else note
            for note, names in _group_names_by_text(notes_by_name).items()
        )
    )


def describe_repeated_cases(analysis: Analysis, fits: Mapping[str, FittedModel]) -> str:
    """Return a warning for the `fits` whose standard errors treat repeated cases as independent."""
    clauses = _group_names_by_text(
        {
            name: describe_duplicate_cases(cases)
            if (cases := analysis.get_duplicate_cases(fit))
            else ""
            for name, fit in fits.items()
        }
    )
    return format_sentence(
        *(f"in {names}, {clause}" if names else clause for clause, names in clauses.items()),
        "the standard errors and tests treat these rows as independent" if clauses else "",
    )


def _describe_outcome(fits: Collection[FittedModel]) -> str:
    """Return the outcome, and the method too, if `fits` share them."""
    if len(set(map(format_outcome_title, fits))) > 1:
        return ""
    first_fit = next(iter(fits))
    return format_sentence(
        first_fit.display_name if len({fit.display_name for fit in fits}) == 1 else "",
        f"outcome: {format_outcome_title(first_fit)}",
    )


def _describe_uncertainty(fits: Mapping[str, FittedModel], style: RegressionTableStyle) -> str:
    covariance_note = describe_by_model(fits, describe_standard_errors)
    if not style.uncertainty or style.is_uncertainty_inline:
        return covariance_note
    if (
        style.uncertainty == Uncertainty.STANDARD_ERROR
        and len(set(map(describe_standard_errors, fits.values()))) == 1
    ):
        return f"{covariance_note[:-1]} in parentheses."
    placement = {
        Uncertainty.STANDARD_ERROR: "Standard errors in parentheses",
        Uncertainty.INTERVAL: f"{format_percent(style.level)} confidence intervals in brackets",
        Uncertainty.P_VALUE: "p-values in parentheses",
        Uncertainty.STATISTIC: f"{format_uncertainty_title(fits.values(), style)} statistics in "
        "parentheses",
    }[style.uncertainty]
    return f"{placement}. {covariance_note}"


def _describe_baseline(fit: FittedModel, statistics: Collection[str]) -> str:
    """Return the baseline of the displayed R² of a model without an intercept."""
    return next(
        (
            f"{statistic.label.removeprefix('Adjusted ')} is taken {statistic.baseline}"
            for statistic in fit.get_fit_statistics()
            if statistic.baseline and statistic.label in statistics and np.isfinite(statistic.value)
        ),
        "",
    )


def _describe_dropped_rows(fits: Mapping[str, FittedModel]) -> str:
    """State why rows are left out, with a count for each reason but missing values."""
    is_one_sample = has_equal_rows(fits.values())

    def describe_reason(fit: FittedModel, reason: DropReason) -> str:
        if not (row_count := fit.model_frame.dropped_rows.get(reason)):
            return ""
        count_text = "" if reason == DropReason.MISSING else f" ({row_count:,})"
        return f"{_DROPPED_ROW_PHRASES[reason]}{count_text} are left out"

    sentences = []
    for reason in _DROPPED_ROW_PHRASES:
        describe_fit = partial(describe_reason, reason=reason)
        clauses = set(filter(None, map(describe_fit, fits.values())))
        # On common rows, the rows that one model drops are absent from every model.
        applies_to_all = is_one_sample and len(clauses) == 1
        sentences.append(
            format_sentence(*clauses) if applies_to_all else describe_by_model(fits, describe_fit)
        )
    return join_sentences(*sentences)


def _describe_r_squared_limits(fits: Collection[FittedModel], statistics: Collection[str]) -> str:
    """State where the values in one displayed row of R² are not comparable."""
    reasons: dict[str, None] = {}
    for name, statistic in collect_fit_statistics(fits).items():
        if name not in statistics or not is_r_squared(statistic):
            continue
        row_fits = [
            fit
            for fit in fits
            if any(own.label == name and np.isfinite(own.value) for own in fit.get_fit_statistics())
        ]
        if len({fit.spec.formula.outcome for fit in row_fits}) > 1:
            reasons["outcomes"] = None
        if has_different_rows(row_fits):
            reasons["models that use different rows"] = None
    return f"R² is not comparable between {' or between '.join(reasons)}." if reasons else ""


def describe_likelihood_limits(fits: Mapping[str, FittedModel], statistics: Collection[str]) -> str:
    """State where the likelihood statistics in `statistics` are absent or not comparable."""
    names = [
        name
        for name, statistic in collect_fit_statistics(fits.values()).items()
        if statistic.is_likelihood_scale and name in statistics
    ]
    if not names:
        return ""
    likelihood_fits = {name: fit for name, fit in fits.items() if fit.get_likelihood()}
    subject = f"{format_list(names)} {'is' if len(names) == 1 else 'are'}"
    return join_sentences(
        f"{subject} not defined with sampling weights." if len(likelihood_fits) < len(fits) else "",
        f"{subject} comparable only between models with the same outcome, method and weights."
        if len(group_comparable_fits(likelihood_fits)) > 1
        else "",
        f"{subject} not comparable between models that use different rows."
        if has_different_rows(likelihood_fits.values())
        else "",
    )


def _describe_missing_values(fit: FittedModel, displayed_indices: Sequence[int]) -> str:
    """Explain the absent estimates and standard errors among `displayed_indices`."""
    if fit.is_perfect:
        return "The fit is perfect, so there are no standard errors or tests."
    is_displayed = np.isin(np.arange(len(fit.parameters)), displayed_indices)
    is_estimable = fit.estimable_parameter_mask
    return join_sentences(
        "NA marks a coefficient that is not estimable, because its column is collinear with others."
        if (is_displayed & ~is_estimable).any()
        else "",
        describe_missing_errors(fit, (is_displayed & is_estimable)[: fit.design.column_count]),
    )


def _format_star_legend(style: RegressionTableStyle) -> str:
    legend = format_star_legend(style.star_levels) if style.star_levels else ""
    return legend if style.formatter.include_leading_zero else legend.replace("\u00a00.", "\u00a0.")


def build_table_note(
    fits: Mapping[str, FittedModel],
    style: RegressionTableStyle,
    displayed_indices: Mapping[str, Sequence[int]],
    layout_note: str,
    extra_note: str,
) -> str:
    """`displayed_indices` maps a model's name to its coefficients that have a row in the table."""
    is_one_sided = style.alternative != Alternative.TWO_SIDED and (
        style.star_levels or style.uncertainty == Uncertainty.P_VALUE
    )
    return join_sentences(
        _describe_outcome(fits.values()),
        join_notes_by_model({name: describe_thresholds(fit) for name, fit in fits.items()}),
        _describe_uncertainty(fits, style),
        layout_note,
        describe_by_model(fits, describe_weights),
        describe_by_model(fits, lambda fit: _describe_baseline(fit, style.statistics)),
        _describe_dropped_rows(fits),
        join_notes_by_model(
            {
                name: _describe_missing_values(fit, displayed_indices[name])
                for name, fit in fits.items()
            }
        ),
        join_notes_by_model({name: join_sentences(*fit.warnings) for name, fit in fits.items()}),
        _describe_r_squared_limits(fits.values(), style.statistics),
        describe_likelihood_limits(fits, style.statistics),
        extra_note,
        format_sentence(
            f"tests are {ALTERNATIVE_LABELS[style.alternative]}",
            "intervals are two-sided" if style.uncertainty == Uncertainty.INTERVAL else "",
        )
        if is_one_sided
        else "",
        _format_star_legend(style),
    )
