"""Formats a fit as R's `summary()` prints it."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from workbench.language.tree import format_identifier
from workbench.project.project import Options
from workbench.report.descriptions import (
    describe_dropped_rows,
    describe_event,
    describe_inference_settings,
)
from workbench.report.estimability import describe_missing_errors, describe_missing_test
from workbench.stats.design.model_frame import DropReason
from workbench.stats.diagnostics.outcome_distribution import compute_residual_quartiles
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_parameters, run_overall_test
from workbench.stats.model_values import ROLE_GROUPS, ParameterRole
from workbench.stats.spec import Alternative

_SIGNIFICANCE_CODES = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_MACHINE_EPSILON = 2.220446049250313e-16
_SMALL_P_VALUE_THRESHOLD = 1e-4  # p-values below and above it are formatted separately
# Significant digits, as in R's print methods.
_DEFAULT_DIGITS = 4
_P_VALUE_DIGITS = 3
_DEVIANCE_DIGITS = 5
_R_OPTION_DIGITS = 7
_STATISTIC_DECIMALS = 3
_MIN_QUARTILE_WIDTH = 6
_NOTE_WIDTH = 80


def _format_r_numbers(values: Sequence[float], digits: int) -> list[str]:
    """Format `values` like R's `format`: one notation, and `digits` significant digits for each."""
    finite_values = [value for value in values if math.isfinite(value)]
    mantissas_and_exponents = [f"{abs(value):.{digits - 1}e}".split("e") for value in finite_values]
    digit_counts = [
        max(len(mantissa.replace(".", "").rstrip("0")), 1)
        for mantissa, _ in mantissas_and_exponents
    ]
    decimals = max(
        [
            0,
            *(
                digit_count - 1 - int(exponent)
                for digit_count, (_, exponent) in zip(
                    digit_counts, mantissas_and_exponents, strict=True
                )
            ),
        ]
    )
    format_specs = (f".{decimals}f", f".{max(digit_counts, default=1) - 1}e")
    format_spec = min(
        format_specs,
        key=lambda candidate: max(
            (len(format(value, candidate)) for value in finite_values), default=0
        ),
    )
    non_finite_texts = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}
    return [non_finite_texts.get(str(value), format(value + 0.0, format_spec)) for value in values]


def _format_p_values(values: Sequence[float], digits: int) -> list[str]:
    """Format p-values like R's `format.pval`."""
    texts = ["NA"] * len(values)
    for lower, upper in (
        (_MACHINE_EPSILON, _SMALL_P_VALUE_THRESHOLD),
        (_SMALL_P_VALUE_THRESHOLD, 2),
    ):
        indices = [index for index, value in enumerate(values) if lower <= value < upper]
        for index, text in zip(
            indices, _format_r_numbers([values[index] for index in indices], digits), strict=True
        ):
            texts[index] = text
    max_width = max((len(text) for text in texts if text != "NA"), default=0)
    below_epsilon_text = (
        "< 2.2e-16"
        if digits > _P_VALUE_DIGITS
        else "< 2e-16"
        if max_width > len("<2e-16")
        else "<2e-16"
    )
    return [
        below_epsilon_text if value < _MACHINE_EPSILON else text
        for value, text in zip(values, texts, strict=True)
    ]


def _align_columns(
    columns: Sequence[Sequence[str]], left_aligned_indices: Sequence[int] = ()
) -> list[str]:
    padded_columns = [
        [
            (str.ljust if index in left_aligned_indices else str.rjust)(cell, max(map(len, column)))
            for cell in column
        ]
        for index, column in enumerate(columns)
    ]
    return [" ".join(row).rstrip() for row in zip(*padded_columns, strict=True)]


def _format_parameters(fit: FittedModel, options: Options, role: ParameterRole) -> list[str]:
    """Format the parameters that have `role`. Only coefficients have p-values."""
    if not (indices := fit.get_parameter_indices(role)):
        return []
    estimates = estimate_parameters(fit)
    estimates = replace(estimates, value=estimates.value[indices], se=estimates.se[indices])
    estimates_and_errors = np.concatenate([estimates.value, estimates.se])
    min_magnitude = np.abs(estimates_and_errors[np.abs(estimates_and_errors) > 0]).min(
        initial=1e300
    )
    decimals = max(1, 3 - math.floor(math.log10(min_magnitude)))
    texts = _format_r_numbers(
        [round(value, decimals) for value in estimates_and_errors.tolist()], _DEFAULT_DIGITS
    )
    p_values = estimates.compute_p_value(options.alternative).tolist()
    statistic_symbol = "z" if math.isinf(fit.df_tests) else "t"
    p_value_titles = {
        Alternative.TWO_SIDED: f"Pr(>|{statistic_symbol}|)",
        Alternative.GREATER: f"Pr(>{statistic_symbol})",
        Alternative.LESS: f"Pr(<{statistic_symbol})",
    }
    significance_codes = [
        next((code for level, code in _SIGNIFICANCE_CODES if value < level), "")
        for value in p_values
    ]
    columns = [
        ["", *(fit.parameters[index].name for index in indices)],
        ["Estimate", *texts[: len(p_values)]],
        ["Std. Error", *texts[len(p_values) :]],
        [
            f"{statistic_symbol} value",
            *_format_r_numbers(
                np.round(estimates.compute_statistic(), _STATISTIC_DECIMALS).tolist(),
                _DEFAULT_DIGITS,
            ),
        ],
        [p_value_titles[options.alternative], *_format_p_values(p_values, _P_VALUE_DIGITS)],
        ["", *significance_codes],
    ]
    if role != ParameterRole.COEFFICIENT:
        return [f"{role.capitalize()} coefficients:", *_align_columns(columns[:-2], (0,))]
    aliased_count = int(fit.solution.aliased.sum())
    title = "Coefficients:"
    if aliased_count:
        title += f" ({aliased_count} not defined because of singularities)"
    legend = (
        ["---", "Signif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"]
        if any(significance_codes)
        else []
    )
    return [title, *_align_columns(columns, (0, len(columns) - 1)), *legend]


def _format_coefficients(fit: FittedModel, options: Options) -> list[str]:
    lines = _format_parameters(fit, options, ParameterRole.COEFFICIENT)
    for role in ROLE_GROUPS:
        if role_lines := _format_parameters(fit, options, role):
            lines += ["", *role_lines] if lines else role_lines
    return lines


def _format_call(fit: FittedModel) -> str:
    spec, weights, r_model = fit.spec, format_identifier(fit.spec.weights), fit.describe_r_model()
    arguments = [f"formula = {spec.formula.text}", *r_model.model_arguments]
    if spec.has_frequency_weights:
        arguments.append(f"data = d[rep(seq_len(nrow(d)), d${weights}), ]")
    else:
        arguments += ["data = d", *([f"weights = {weights}"] if spec.weights else [])]
    return f"{r_model.function}({', '.join(arguments)})"


def _format_dropped_rows(fit: FittedModel) -> list[str]:
    """Return R's line on missing values, or a count by reason where that line would be false."""
    dropped_rows = fit.model_frame.dropped_rows
    if set(dropped_rows) != {DropReason.MISSING} or fit.spec.has_frequency_weights:
        return [f"  ({describe_dropped_rows(fit)})"] if dropped_rows else []
    noun = "observations" if fit.n_dropped > 1 else "observation"
    return [f"  ({fit.n_dropped} {noun} deleted due to missingness)"]


def _format_least_squares(fit: FittedModel, coefficient_lines: list[str]) -> list[str]:
    quartiles = compute_residual_quartiles(fit, use_sampling_weights=False)
    decimals = max(0, round(5 - math.log10(np.abs(quartiles).max() or 1)))
    texts = _format_r_numbers(
        [round(value, decimals) for value in quartiles.tolist()], _DEFAULT_DIGITS
    )
    sigma_text = _format_r_numbers([float(f"{fit.sigma:.4g}")], _R_OPTION_DIGITS)[0]
    width = max(_MIN_QUARTILE_WIDTH, *map(len, texts))
    is_weighted = fit.spec.weights and not fit.spec.has_frequency_weights
    lines = [
        "Weighted Residuals:" if is_weighted else "Residuals:",
        *(
            " ".join(text.rjust(width) for text in row)
            for row in (("Min", "1Q", "Median", "3Q", "Max"), texts)
        ),
        "",
        *coefficient_lines,
        "",
        f"Residual standard error: {sigma_text} on {fit.df_residual} degrees of freedom",
        *_format_dropped_rows(fit),
    ]
    if test := run_overall_test(fit):
        lines += [
            f"Multiple R-squared:  {fit.r_squared:5.4g},\tAdjusted R-squared:  "
            f"{fit.adj_r_squared:5.4g}",
            describe_missing_test(fit, test.df1)
            if math.isnan(test.p_value)
            else f"F-statistic: {test.statistic:5.4g} on {test.df1} and {test.df2:.0f} DF,  "
            f"p-value: {_format_p_values([test.p_value], _DEFAULT_DIGITS)[0]}",
        ]
    return lines


def _format_likelihood_model(fit: FittedModel, coefficient_lines: list[str]) -> list[str]:
    """A model with residuals ends with its deviances, as `glm` does; others lead with a table."""
    lines = [*coefficient_lines, *_format_dropped_rows(fit)]
    if not (likelihood := fit.get_likelihood()):
        return lines
    if not (fit.get_residuals() and (deviance := fit.get_deviance())):
        columns = [
            ["nobs", str(fit.n)],
            ["logLik", f"{likelihood.log_likelihood:.2f}"],
            ["AIC", f"{likelihood.aic:.2f}"],
        ]
        return [*(f" {line}" for line in _align_columns(columns, range(len(columns)))), "", *lines]
    null_text, residual_text = _format_r_numbers(
        [deviance.null, deviance.residual], _DEVIANCE_DIGITS
    )
    return [
        *coefficient_lines,
        "",
        f"    Null deviance: {null_text}  on {deviance.df_null}  degrees of freedom",
        f"Residual deviance: {residual_text}  on {fit.df_residual}  degrees of freedom",
        *_format_dropped_rows(fit),
        f"AIC: {_format_r_numbers([likelihood.aic], _DEVIANCE_DIGITS)[0]}",
    ]


def format_r_summary(fit: FittedModel, options: Options) -> str:
    format_body = _format_least_squares if fit.get_sums_of_squares() else _format_likelihood_model
    lines = ["Call:", _format_call(fit), "", *format_body(fit, _format_coefficients(fit, options))]
    notes = [
        describe_event(fit),
        describe_inference_settings(fit) if fit.spec.is_robust else "",
        describe_missing_errors(fit),
    ]
    note_lines = [line for note in notes for line in textwrap.wrap(note, _NOTE_WIDTH)]
    return "\n".join([*lines, *([""] if note_lines else []), *note_lines])
