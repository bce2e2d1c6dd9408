"""Sums of squares view: the decomposition of the total sum of squares, and R²."""

from collections.abc import Callable
from functools import partial

import numpy as np

from workbench.data.arrays import Bools
from workbench.errors import UserError
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.learn import ResidualPanel, SumsOfSquaresSettings
from workbench.project.view_settings.model import PlotLayoutSettings
from workbench.report import model_plots
from workbench.report.descriptions import (
    describe_weights,
    format_outcome_name,
    format_sentence,
    get_variable_title,
    join_sentences,
)
from workbench.report.effect_phrases import describe_held_values
from workbench.report.figure import (
    Axis,
    Bars,
    Figure,
    Layer,
    Line,
    Points,
)
from workbench.report.items import Row, Table
from workbench.report.names import quote_name
from workbench.report.numbers import build_count_cell, format_percent, format_significant
from workbench.report.page import Page, Plot
from workbench.report.residual_segments import (
    SUM_OF_SQUARES_DIGITS,
    get_baseline_name,
    plot_residual_segments,
)
from workbench.stats.capabilities import require_capability
from workbench.stats.diagnostics.sums_of_squares import (
    compute_residual_sums,
    find_central_range,
    refit_on_rows,
)
from workbench.stats.estimands.effects import build_effect_contrasts
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fit import FittedModel

CENTRAL_RANGE_PERCENTS = (90, 75, 50, 25)
BAR_HALF_WIDTH = 0.35
CENTRAL_RANGE_COLOUR = "#d55e00"


def build_page(page: Page) -> None:
    fit, reference_grid = page.require_fit(), page.analysis.get_reference_grid()
    formatter, has_intercept = page.formatter, fit.design.has_intercept
    sums = require_capability(fit.get_sums_of_squares())
    degrees_of_freedom = sums.df_regression, sums.df_residual, sums.df_regression + sums.df_residual
    sums_of_squares = {
        "Regression (RegSS)": sums.regression,
        "Residual (RSS)": sums.residual,
        "Total (TSS)": sums.total,
    }
    rows = [
        Row(
            [
                name,
                formatter(value),
                build_count_cell(df),
                formatter.format_or_blank(value / df if df else np.nan),
                formatter.format_compact(value / fit.tss if fit.tss else np.nan),
            ],
            "ruled" if "TSS" in name else "",
        )
        for (name, value), df in zip(sums_of_squares.items(), degrees_of_freedom, strict=True)
    ]
    note = join_sentences(
        "With no intercept, sums are taken about zero." if not has_intercept else "",
        format_sentence(describe_weights(fit)),
    )
    page.add_items(
        Table(
            "TSS = RegSS + RSS",
            ["", "Sum of squares", "df", "Mean square", "Share"],
            rows,
            [note] if note else [],
            key="sums-of-squares",
        )
    )
    baseline_title = get_baseline_name(fit)
    ratio = fit.rss / fit.tss if fit.tss else np.nan
    comparison_rows = [
        Row(["Sum of residuals", *map(formatter.format_compact, compute_residual_sums(fit))]),
        Row(["Sum of squared residuals", formatter(fit.tss), formatter(fit.rss)]),
        Row(["Ratio, RSS / TSS", "", formatter(ratio)], "ruled"),
    ]
    page.add_items(
        Table(
            f"The model beside the {baseline_title.lower().replace(' ', '-')} model",
            ["", baseline_title, "Model"],
            comparison_rows,
            [format_sentence(describe_weights(fit))] if fit.spec.weights else [],
            key="baseline",
        )
    )
    page.add_interpretation(
        f"Guessing {'the mean' if has_intercept else 'zero'} for every row leaves "
        f"{'weighted ' if fit.spec.weights else ''}squared errors "
        f"of {format_significant(fit.tss, SUM_OF_SQUARES_DIGITS)}. "
        f"The model leaves {format_significant(fit.rss, SUM_OF_SQUARES_DIGITS)}, "
        f"or {format_significant(100 * ratio)}% of that, "
        f"so R² = 1 − {formatter.format_number(ratio)} = {formatter.format_number(fit.r_squared)}."
    )
    plots = [
        Plot("residuals", "Residuals", partial(_build_residual_segment_plot, page, reference_grid)),
        Plot("bars", "Sums of squares", partial(_build_sum_of_squares_plot, fit)),
    ]
    _, name, _ = model_plots.list_layout_options(
        reference_grid, page.get_settings(PlotLayoutSettings).x_variable
    )
    if has_intercept and name and reference_grid.predictors[name].is_continuous:
        build_plot = _add_restricted_range_table(page, fit, reference_grid.predictors[name])
        plots.append(Plot("range", "Narrowed range", build_plot))
    page.add_figures(*plots)


def _build_sum_of_squares_plot(fit: FittedModel) -> Figure:
    def build_bar(index: int, bottom: float, top: float, colour: int | str, label: str) -> Bars:
        left, right, low, high = np.array(
            [[index - BAR_HALF_WIDTH], [index + BAR_HALF_WIDTH], [bottom], [top]]
        )
        return Bars(left, right, low, high, colour, label)

    layers = [
        build_bar(0, 0, fit.tss, "muted", "TSS"),
        build_bar(1, 0, fit.rss, 2, "RSS: left over"),
        build_bar(1, fit.rss, fit.tss, 0, "RegSS: accounted for"),
    ]
    return Figure(
        "TSS = RegSS + RSS",
        Axis.from_levels("", ["Total", "Split by the model"]),
        Axis("Sum of squares"),
        layers,
        "R² is the upper part’s share of the bar.",
    )


def _build_residual_segment_plot(page: Page, reference_grid: ReferenceGrid) -> Figure:
    panel_labels = {
        None: "Both",
        ResidualPanel.BASELINE: get_baseline_name(reference_grid.fit),
        ResidualPanel.MODEL: "Model",
    }
    panel = page.add_choice_control(
        SettingKey(SumsOfSquaresSettings, "panel"), "Show", panel_labels
    )
    return plot_residual_segments(reference_grid, panel)


def _add_restricted_range_table(
    page: Page, fit: FittedModel, predictor: Predictor
) -> Callable[[], Figure]:
    """Add a table that compares `fit` with a refit on the central range of `predictor`.

    It shows that R² depends on the predictor's variance as well as on the relationship. Return a
    function that builds the corresponding plot.
    """
    title = get_variable_title(fit, predictor.name)
    range_options = {
        range_percent: f"middle {range_percent}%" for range_percent in CENTRAL_RANGE_PERCENTS
    }
    proportion = (
        page.add_choice_control(
            SettingKey(SumsOfSquaresSettings, "central_percent"),
            f"Narrow {quote_name(title)} to its",
            range_options,
        )
        / 100
    )
    low, high = find_central_range(fit, predictor.values, proportion)
    is_in_range: Bools = (predictor.values >= low) & (predictor.values <= high)
    fits = {"All rows": fit}
    try:
        fits[f"{predictor.format_value(low)} to {predictor.format_value(high)}"] = (
            page.analysis.get_or_compute(
                ("narrowed", fit, predictor.name, proportion),
                lambda: refit_on_rows(fit, is_in_range),
            )
        )
    except UserError as error:
        page.add_note(f"The middle {format_percent(proportion)} cannot be fitted. {error}")
    rows, layers = [], list[Layer]()
    for label, range_fit in fits.items():
        reference_grid = ReferenceGrid(range_fit)
        range_predictor = reference_grid.predictors[predictor.name]
        slope = reference_grid.estimate_contrasts(
            build_effect_contrasts(reference_grid, range_predictor, {})
        )
        rows.append(
            Row(
                [
                    label,
                    build_count_cell(range_fit.n),
                    *map(
                        page.formatter,
                        (slope.value[0], slope.se[0], range_fit.sigma, range_fit.r_squared),
                    ),
                ]
            )
        )
        layers.append(
            Line(
                range_predictor.build_grid(),
                reference_grid.estimate_contrasts(
                    reference_grid.build_design_rows({predictor.name: range_predictor.build_grid()})
                ).value,
                "ink" if range_fit is fit else 2,
                f"R² = {range_fit.r_squared:.2f}",
            )
        )
    fixed_values_note = describe_held_values(page.analysis.get_reference_grid(), [predictor.name])
    note = (
        "With a straight relationship and enough rows, narrowing x leaves the slope and residual "
        "SE about as they were, yet R² tends to fall."
    )
    page.add_items(
        Table(
            f"R² and the range of {quote_name(title)}",
            [title, "n", "Slope", "Std. error", "Residual SE", "R²"],
            rows,
            [join_sentences(note, fixed_values_note)],
            key="narrowed-range",
        )
    )

    def build_plot() -> Figure:
        points = [
            Points(
                predictor.values[mask],
                fit.model_frame.y[mask],
                colour,
                row_indices=fit.model_frame.rows[mask],
            )
            for mask, colour in ((~is_in_range, "muted"), (is_in_range, CENTRAL_RANGE_COLOUR))
        ]
        return model_plots.build_observation_figure(
            fit,
            "The same model on a narrower range",
            Axis.from_column(title, predictor.column),
            Axis(format_outcome_name(fit)),
            [*points, *layers],
            fixed_values_note,
        )

    return build_plot
