"""The t test view: the steps of the test of one coefficient."""

import math
from functools import partial

import numpy as np

from workbench.project.option_parsing import with_confidence_level
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.learn import TTestSettings
from workbench.project.view_settings.model import CoefficientSelection
from workbench.report.coefficients import (
    build_coefficient_table,
    get_coefficient_key,
    get_selected_coefficient_index,
)
from workbench.report.descriptions import (
    ALTERNATIVE_LABELS,
    format_column_name,
    get_statistic_symbol,
)
from workbench.report.estimability import (
    describe_missing_error,
)
from workbench.report.inference_plots import (
    add_coefficient_plot,
    build_coefficient_plot,
    build_null_distribution_plot,
    list_tested_columns,
)
from workbench.report.interpretation import interpret_coefficient
from workbench.report.items import Row, Table
from workbench.report.numbers import (
    format_percent,
    format_significant,
)
from workbench.report.page import EmptyViewError, Page, Plot
from workbench.stats.estimates import Estimates, compute_t_quantile
from workbench.stats.inference import JointTestType, estimate_coefficients, select_test_type
from workbench.stats.model_values import ParameterRole
from workbench.stats.spec import Alternative

NULL_VALUE_DIGITS = 6


def build_page(page: Page) -> None:
    fit = page.require_fit()
    options, formatter, statistic_symbol = page.options, page.formatter, get_statistic_symbol(fit)
    page.add_control(
        "entry",
        "level",
        "Confidence",
        format_percent(options.confidence_level),
        with_confidence_level,
    )
    page.add_control(
        "choice",
        "alternative",
        "All tests",
        options.alternative,
        lambda project, value: project.with_options(alternative=Alternative(value)),
        options=list(ALTERNATIVE_LABELS.items()),
    )
    column = get_selected_coefficient_index(page, fit)
    all_estimates = estimate_coefficients(fit)
    indices = fit.get_parameter_indices(ParameterRole.COEFFICIENT)
    if not indices:
        raise EmptyViewError("The model has no coefficient to test. Add a predictor.")
    if column is None or column not in indices:
        column = next(iter(list_tested_columns(fit)), indices[0])
    page.add_items(build_coefficient_table(page, fit, column))
    key, title = get_coefficient_key(fit, column), format_column_name(fit, column)
    page.resolved_choices[SettingKey(CoefficientSelection, "coefficient")] = key
    if np.isnan(all_estimates.se[column]):
        page.add_interpretation(
            describe_missing_error(fit, column)
            or interpret_coefficient(fit, column, page.options.confidence_level)
        )
        add_coefficient_plot(page, fit)
        return
    alternative_labels: dict[Alternative | None, str] = {None: "as all tests"}
    alternative_labels.update(ALTERNATIVE_LABELS.items())
    alternative = (
        page.add_choice_control(
            SettingKey(TTestSettings, "alternatives", key), "This test", alternative_labels
        )
        or options.alternative
    )
    null_value = page.add_number_control(
        SettingKey(TTestSettings, "null_values", key), "against", 0
    )
    estimate = Estimates(
        all_estimates.value[[column]], all_estimates.se[[column]], all_estimates.df
    )
    statistic, p_value, alpha = (
        float(estimate.compute_statistic(null_value)[0]),
        float(estimate.compute_p_value(alternative, null_value)[0]),
        1 - options.confidence_level,
    )
    critical_value = compute_t_quantile(
        1 - alpha / (2 if alternative == Alternative.TWO_SIDED else 1), estimate.df
    )
    relation, rejection_region = {
        Alternative.TWO_SIDED: (
            "≠",
            f"|{statistic_symbol}| > {formatter.format_number(critical_value)}",
        ),
        Alternative.GREATER: (
            ">",
            f"{statistic_symbol} > {formatter.format_number(critical_value)}",
        ),
        Alternative.LESS: ("<", f"{statistic_symbol} < {formatter.format_number(-critical_value)}"),
    }[alternative]
    null_text = format_significant(null_value, NULL_VALUE_DIGITS)
    row_cells = [
        ("Hypotheses", f"H₀: β = {null_text}    H₁: β {relation} {null_text}"),
        (
            "Statistic",
            f"{statistic_symbol} = ({formatter.format_number(estimate.value[0])} − {null_text}) / "
            f"{formatter.format_number(estimate.se[0])} = {formatter.format_number(statistic)}",
        ),
        (
            "Degrees of freedom",
            f"{estimate.df:,.0f}" if math.isfinite(estimate.df) else "none: the normal curve",
        ),
        ("Critical value", f"reject where {rejection_region}, for α = {alpha:.10g}"),
        (
            "Decision",
            "none: the fit is perfect, so the standard error is 0"
            if fit.is_perfect
            else f"{'Reject' if p_value < alpha else 'Do not reject'} H₀: "
            f"{formatter.describe_p_value(p_value)}",
        ),
    ]
    page.add_items(
        Table(
            f"Test of {title}",
            [],
            [Row(cells) for cells in row_cells],
            text_columns=(0, 1),
            key="test",
        )
    )
    page.add_interpretation(interpret_coefficient(fit, column, page.options.confidence_level))
    page.add_figures(
        Plot(
            "curve",
            f"{statistic_symbol} curve",
            partial(
                build_null_distribution_plot,
                title,
                statistic_symbol,
                estimate.df,
                statistic,
                critical_value,
                alternative,
                alpha,
                is_exact=select_test_type(fit) == JointTestType.F,
            ),
            (key,),
        ),
        Plot("coefficients", "Coefficients", partial(build_coefficient_plot, page, fit)),
    )
