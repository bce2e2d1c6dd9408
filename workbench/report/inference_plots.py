"""The plots of the views of tests: a test's null distribution, and the coefficients."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.errors import format_count
from workbench.report.descriptions import (
    describe_inference_settings,
    format_column_name,
    format_scale_title,
    join_sentences,
)
from workbench.report.figure import Axis, Band, Figure, Layer, Line, build_segments
from workbench.report.model_plots import plot_intervals
from workbench.report.numbers import format_percent, format_significant
from workbench.report.page import Page, Plot
from workbench.stats.estimates import compute_t_density
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_coefficients
from workbench.stats.spec import Alternative

MAX_PLOTTED_COEFFICIENTS = 60
# The plot of the null distribution. Heights are densities.
MIN_X_LIMIT = 4.0
DENSITY_POINT_COUNT = 301
TAIL_POINT_COUNT = 80
DENSITY_LINE_WIDTH = 1.6
CRITICAL_MARKER_HEIGHT = 0.12
OBSERVED_MARKER_HEIGHT = 0.3


def build_null_distribution_plot(
    title: str,
    statistic_symbol: str,
    df: float,
    statistic: float,
    critical_value: float,
    alternative: Alternative,
    alpha: float,
    is_exact: bool,
) -> Figure:
    x_limit = max(
        MIN_X_LIMIT,
        1.25 * abs(critical_value),
        min(abs(statistic) * 1.15, 3 * max(abs(critical_value), 3))
        if math.isfinite(statistic)
        else 0,
    )
    grid, tail_grid = (
        np.linspace(-x_limit, x_limit, DENSITY_POINT_COUNT),
        np.linspace(critical_value, x_limit, TAIL_POINT_COUNT),
    )
    layers: list[Layer] = [Line(grid, compute_t_density(grid, df), "ink", width=DENSITY_LINE_WIDTH)]
    for sign in {
        Alternative.TWO_SIDED: (-1, 1),
        Alternative.GREATER: (1,),
        Alternative.LESS: (-1,),
    }[alternative]:
        boundary_x = np.array([sign * critical_value])
        # The translucent band is drawn twice to increase its opacity.
        layers += [Band(sign * tail_grid, 0 * tail_grid, compute_t_density(tail_grid, df), 2)] * 2
        boundary_line = build_segments(
            boundary_x, np.zeros(1), boundary_x, np.array([CRITICAL_MARKER_HEIGHT]), 2
        )
        layers.append(replace(boundary_line, label=f"rejection region, α = {alpha:.10g}"))
    clipping_suffix = " (off the scale)" if abs(statistic) > x_limit else ""
    observed_x = np.full(2, np.clip(statistic, -x_limit, x_limit))
    layers.append(
        Line(
            observed_x,
            np.array([0, OBSERVED_MARKER_HEIGHT]),
            0,
            f"observed {statistic_symbol} = {format_significant(statistic)}{clipping_suffix}",
            is_segmented=True,
        )
    )
    caption = (
        f"{'How' if is_exact else 'Approximately how'} {statistic_symbol} would vary from sample "
        "to sample if H₀ were true."
    )
    return Figure(f"Test of {title}", Axis(statistic_symbol), Axis("Density"), layers, caption)


def list_tested_columns(fit: FittedModel) -> list[int]:
    """Return the columns that have a standard error, without the intercept unless it is alone."""
    columns = np.flatnonzero(~np.isnan(estimate_coefficients(fit).se)).tolist()
    return [column for column in columns if column or not fit.design.has_intercept] or columns


def build_coefficient_plot(page: Page, fit: FittedModel) -> Figure:
    estimates, confidence_level = estimate_coefficients(fit), page.options.confidence_level
    columns = list_tested_columns(fit)
    untested_count = int(np.isnan(estimates.se[fit.design.has_intercept :]).sum())
    is_intercept_only = fit.design.has_intercept and columns == [0]
    plotted_columns = columns[:MAX_PLOTTED_COEFFICIENTS]
    low, high = estimates.compute_confidence_interval(confidence_level)
    caption = join_sentences(
        f"Bars are {format_percent(confidence_level)} confidence intervals. "
        "Each is in its own variable’s units.",
        describe_inference_settings(fit),
        f"The first {len(plotted_columns)} of {len(columns):,} are drawn."
        if len(plotted_columns) < len(columns)
        else "",
        f"{format_count(untested_count, 'coefficient has', 'coefficients have')} no interval to "
        "draw."
        if untested_count
        else "",
    )
    labels = [format_column_name(fit, j) for j in plotted_columns]
    return plot_intervals(
        "Coefficients",
        format_scale_title(fit)
        if is_intercept_only
        else f"Difference in {format_scale_title(fit)}",
        labels,
        estimates.value[plotted_columns],
        (low[plotted_columns], high[plotted_columns]),
        caption,
    )


def add_coefficient_plot(page: Page, fit: FittedModel) -> None:
    if list_tested_columns(fit):
        page.add_figures(
            Plot("coefficients", "Coefficients", partial(build_coefficient_plot, page, fit))
        )
