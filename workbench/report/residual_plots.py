"""The plots of the Residuals and Influence views."""

from dataclasses import replace

import numpy as np

from workbench.errors import UserError
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.check import InfluenceSettings, ResidualSettings
from workbench.report.coefficients import get_coefficient_key
from workbench.report.descriptions import (
    describe_weights,
    format_column_name,
    format_outcome_name,
    format_sentence,
    get_variable_title,
    join_sentences,
)
from workbench.report.figure import Axis, Figure, Layer, Line, Points, ReferenceLine, add_jitter
from workbench.report.model_plots import (
    build_observation_figure,
    build_scatter_layers,
    build_smoother_line,
)
from workbench.report.names import quote_name
from workbench.report.numbers import format_significant
from workbench.report.page import Page
from workbench.stats.diagnostics import residuals as diagnostics
from workbench.stats.diagnostics.residuals import (
    NORMAL_CRITICAL_VALUE,
    InfluenceMeasures,
    find_most_influential_rows,
)
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fit import FittedModel

LABELLED_ROW_COUNT = 3  # in the leverage plot
COOKS_DISTANCE_CONTOURS = (0.5, 1)
CONTOUR_POINT_COUNT = 80
MAX_CONTOUR_LEVERAGE = 0.999
MIN_LEVERAGE_RANGE = 0.01
MAX_COMPONENT_POINTS = 500
CONTOUR_LINE_WIDTH = 1.2
FITTED_LINE_WIDTH = 1.8


def _add_selection_control(page: Page, setting: SettingKey, titles: dict[str, str]) -> str:
    if not titles:
        raise UserError(
            "This plot requires an estimable predictor, and the model has none. Add a predictor."
        )
    return page.add_choice_control(setting, "for", titles)


def add_predictor_control(page: Page, fit: FittedModel, names: list[str]) -> str:
    titles = {name: get_variable_title(fit, name) for name in names}
    return _add_selection_control(page, SettingKey(ResidualSettings, "predictor"), titles)


def build_residuals_by_predictor_plot(page: Page, reference_grid: ReferenceGrid) -> Figure:
    fit = reference_grid.fit
    predictor = reference_grid.predictors[
        add_predictor_control(page, fit, list(reference_grid.predictors))
    ]
    title = get_variable_title(fit, predictor.name)
    if predictor.is_continuous:
        values, axis = predictor.values, Axis.from_column(title, predictor.column)
        trend: Layer = build_smoother_line(fit, values, fit.residuals)
    else:
        codes = predictor.factor.take(fit.model_frame.rows).get_level_indices(
            list(predictor.levels)
        )
        values, axis = codes.astype(float), Axis.from_levels(title, list(predictor.levels))
        means = diagnostics.compute_group_mean_residuals(fit, codes)
        trend = Points(np.arange(len(means), dtype=float), means, "ink", is_estimate=True)
    layers = [
        *build_scatter_layers(
            fit, add_jitter(values, spacing=None if predictor.is_continuous else 1), fit.residuals
        ),
        ReferenceLine(y=0),
        trend,
    ]
    caption = join_sentences(
        "A bend calls for a square or a log; a fan, for robust errors."
        if predictor.is_continuous and fit.family.has_free_dispersion
        else "A bend in the smoother calls for a square or a log."
        if predictor.is_continuous
        else "The large points are the mean residuals.",
        format_sentence(describe_weights(fit)),
    )
    return build_observation_figure(
        fit, f"Residuals against {quote_name(title)}", axis, Axis("Residual"), layers, caption
    )


def build_qq_plot(fit: FittedModel, influence: InfluenceMeasures) -> Figure:
    quantiles = diagnostics.compute_normal_quantiles(fit, influence)
    points = Points(
        quantiles.normal_scores,
        influence.standardized_residuals[quantiles.row_indices],
        row_indices=fit.model_frame.rows[quantiles.row_indices],
    )
    caption = (
        "Normal residuals follow the dashed line. "
        f"{format_significant(100 * quantiles.tail_proportion, 2)}% "
        "lie beyond "
        f"± {NORMAL_CRITICAL_VALUE}, where 5% are expected."
    )
    return build_observation_figure(
        fit,
        "Normal Q-Q",
        Axis("Normal quantile"),
        Axis("Standardized residual"),
        [points, ReferenceLine()],
        caption,
    )


def build_scale_location_plot(fit: FittedModel, influence: InfluenceMeasures) -> Figure:
    root_abs_residuals = np.sqrt(np.abs(influence.standardized_residuals))
    layers = [
        *build_scatter_layers(fit, fit.fitted, root_abs_residuals),
        build_smoother_line(fit, fit.fitted, root_abs_residuals),
    ]
    return build_observation_figure(
        fit,
        "Scale-location",
        Axis("Fitted value"),
        Axis("√|standardized residual|"),
        layers,
        "With equal variance the smoother is flat.",
    )


def build_leverage_plot(fit: FittedModel, influence: InfluenceMeasures) -> Figure:
    has_residual = ~np.isnan(influence.weighted_residuals)
    y_limit = 1.15 * float(np.abs(influence.weighted_residuals[has_residual]).max(initial=1))
    max_leverage = float(fit.leverage[has_residual].max(initial=MIN_LEVERAGE_RANGE))
    grid = np.linspace(
        max_leverage / 100, min(1.08 * max_leverage, MAX_CONTOUR_LEVERAGE), CONTOUR_POINT_COUNT
    )
    layers = [
        *build_scatter_layers(fit, fit.leverage, influence.weighted_residuals),
        ReferenceLine(y=0),
    ]
    for distance in COOKS_DISTANCE_CONTOURS:
        contour = diagnostics.compute_cooks_contour(fit, grid, distance)
        if (is_visible := contour < y_limit).sum() > 1:
            layers += [
                Line(
                    grid[is_visible],
                    sign * contour[is_visible],
                    2,
                    f"D = {distance:g}" if sign > 0 else "",
                    CONTOUR_LINE_WIDTH,
                    True,
                )
                for sign in (1, -1)
            ]
    top_indices = find_most_influential_rows(influence, LABELLED_ROW_COUNT)
    layers.append(
        Points(
            fit.leverage[top_indices],
            influence.weighted_residuals[top_indices],
            2,
            row_indices=fit.model_frame.rows[top_indices],
            point_labels=[
                f"row {row_number}" for row_number in fit.model_frame.row_numbers[top_indices]
            ],
            is_estimate=True,
        )
    )
    caption = (
        "A row is influential when it has both high leverage and a large residual. The "
        "largest Cook’s distances are marked."
    )
    return build_observation_figure(
        fit,
        "Residuals against leverage",
        Axis("Leverage", limits=(0, 1.2 * max_leverage)),
        Axis(
            "Weighted standardized residual"
            if fit.spec.has_sampling_weights
            else "Standardized residual"
        ),
        layers,
        caption,
    )


def build_added_variable_plot(page: Page, fit: FittedModel) -> Figure:
    column_indices = {
        get_coefficient_key(fit, j): j
        for j in np.flatnonzero(fit.estimable_mask).tolist()
        if j or not fit.design.has_intercept
    }
    titles = {key: format_column_name(fit, j) for key, j in column_indices.items()}
    key = _add_selection_control(page, SettingKey(InfluenceSettings, "coefficient"), titles)
    title = titles[key]
    x, y = diagnostics.compute_added_variable_residuals(fit, column_indices[key])
    slope, x_range = fit.coefficients[column_indices[key]], np.array([x.min(), x.max()])
    caption = (
        "Both axes are net of the other predictors. The line’s slope is the coefficient, "
        f"{format_significant(slope)}."
    )
    layers = [
        *build_scatter_layers(fit, x, y),
        Line(x_range, slope * x_range, "ink", width=FITTED_LINE_WIDTH),
    ]
    return build_observation_figure(
        fit,
        f"Added variable: {title}",
        Axis(f"{title} | others"),
        Axis(
            f"{'Working response' if fit.family.scale_name else format_outcome_name(fit)} | others"
        ),
        layers,
        caption,
    )


def build_partial_residual_plot(page: Page, reference_grid: ReferenceGrid) -> Figure:
    fit = reference_grid.fit
    names = [
        name
        for name, predictor in reference_grid.predictors.items()
        if predictor.is_continuous and not reference_grid.find_moderators(name)
    ]
    if not names:
        raise UserError(
            "This plot requires a numeric predictor that is not part of an interaction."
        )
    predictor = reference_grid.predictors[add_predictor_control(page, fit, names)]
    title = get_variable_title(fit, predictor.name)
    component_values = diagnostics.compute_term_contribution(
        fit, [term for term in fit.design.terms if predictor.name in term.predictor_names]
    )
    values, partial_residuals = predictor.values, component_values + fit.working_residuals
    sampled_indices = np.unique(
        [
            *range(0, fit.row_count, fit.row_count // MAX_COMPONENT_POINTS + 1),
            values.argmin(),
            values.argmax(),
        ]
    )
    sampled_indices = sampled_indices[np.argsort(values[sampled_indices])]
    trend = replace(build_smoother_line(fit, values, partial_residuals), label="smoother")
    layers = [
        *build_scatter_layers(fit, add_jitter(values), partial_residuals),
        Line(
            values[sampled_indices], component_values[sampled_indices], 2, "model", is_dashed=True
        ),
        trend,
    ]
    caption = "Where the smoother leaves the model’s line, the predictor needs another form."
    return build_observation_figure(
        fit,
        f"Component plus residual: {title}",
        Axis.from_column(title, predictor.column),
        Axis("Component + residual"),
        layers,
        caption,
    )
