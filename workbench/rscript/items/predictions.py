"""The R code for fitted lines, predictions at typed values, and adjusted means."""

import numpy as np

from workbench.data.r_syntax import format_r_value, format_r_vector
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import MeansSettings
from workbench.report.figure import Points
from workbench.report.fitted_figure import FittedPlot
from workbench.report.group_labels import format_group_labels
from workbench.report.prediction_tables import CaseWeight
from workbench.report.views.predict import EnteredValues
from workbench.rscript.builder import NotReproducibleError
from workbench.rscript.formatting import format_indices
from workbench.rscript.items.canvas import Canvas, format_loop
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.items.predictors import Dimension, PredictorCode
from workbench.stats.estimands.effects import (
    build_adjusted_mean_contrasts,
    estimate_pairwise_differences,
)
from workbench.stats.estimands.linear_forms import LinearForm
from workbench.stats.estimands.reference_grid import Grouping
from workbench.stats.estimands.retransformation import (
    LogRetransformation,
    build_retransformation,
    has_outcome_units,
    has_precision_weights,
)


def write_fitted_plot(item: ScriptItem) -> None:
    builder, name, plot = item.builder, item.name, item.page.get_input(FittedPlot)
    code, canvas, predictor = PredictorCode(item), Canvas(item), plot.layout.x_predictor
    x_dimension = code.build_sequence(predictor.name, plot.x_grid) if predictor else Dimension({})
    columns = code.add_grid(
        [
            x_dimension,
            Dimension.from_grouping(plot.layout.grouping, plot.group_indices),
            Dimension.from_grouping(plot.facets, plot.facet_indices),
        ],
        plot.held_values,
    )
    builder.add_lines(f"{name} <- data.frame({code.format_predictions()})")
    code.mask_predictions(name, plot.reference_grid.build_design_rows(columns))
    series = canvas.list_curves() if plot.is_continuous else canvas.list_estimate_layers()
    x_count, panel_count = len(plot.x_grid), len(canvas.figure.panels)
    group_size = x_count * (panel_count if plot.has_answers else 1)
    builder.add_lines(
        f"{name}$series <- "
        + (f"rep(1:{len(series)}, each = {group_size})" if len(series) > 1 else "1"),
        canvas.format_series_colours(series),
    )
    if predictor and plot.is_continuous:
        builder.add_lines(f"{name}$x <- {code.format_position(predictor.name, 'grid')}")
    else:
        offsets = format_r_vector(round(float(layer.x[0]), 3) for layer in series)
        builder.add_lines(
            f"offsets <- {offsets}", f"{name}$x <- 1:{x_count} + offsets[{name}$series]"
        )
    has_points = bool(canvas.figure.scatter_layers)
    point_lines = _format_observations(item, code, canvas, plot) if has_points else []
    if canvas.figure.facets:
        panel_size = x_count * (1 if plot.has_answers else len(series))
        builder.add_lines(f"{name}$panel <- rep(1:{panel_count}, each = {panel_size})")
    lines = [
        *canvas.format_frame(
            f"{name}$x{', x' * has_points}",
            f"{name}$fit, {name}$lwr, {name}$upr{', y' * has_points}",
        ),
        *point_lines,
        *_format_estimates(canvas, plot, canvas.panel_table, len(series)),
    ]
    canvas.add_panels(lines, has_legend=len(series) > 1)


def _format_estimates(canvas: Canvas, plot: FittedPlot, table: str, series_count: int) -> list[str]:
    def format_markers(rows: str, colour: str) -> list[str]:
        return [
            *canvas.format_bars(f"{rows}$x, {rows}$lwr, {rows}$x, {rows}$upr", colour),
            f"points({rows}$x, {rows}$fit, pch = 16, cex = 1.3, col = {colour})",
        ]

    if not plot.is_continuous:
        return format_markers(table, f"colours[{table}$series]")
    if series_count == 1:
        lines = canvas.format_curve(table, "colours")
    else:
        lines = format_loop(
            f"line in split({table}, {table}$series)",
            canvas.format_curve("line", "colours[line$series[1]]"),
        )
    if plot.is_marked.any():
        positions = format_indices(np.flatnonzero(plot.is_marked).tolist())
        lines += [
            f"marked <- {table}[1:{len(plot.x_grid)} %in% {positions}, ]",
            *format_markers("marked", '"black"'),
        ]
    return lines


def _format_observations(
    item: ScriptItem, code: PredictorCode, canvas: Canvas, plot: FittedPlot
) -> list[str]:
    """Write `x`, `y` and `group` for the model's rows, and return the lines that draw them."""
    builder, predictor, grouping = item.builder, plot.layout.x_predictor, plot.layout.grouping
    layer = canvas.original.panels[0].layers[0]
    assert isinstance(layer, Points), f"expected Points, got {type(layer).__name__}"
    is_grouped = layer.colour != "muted" and len(grouping.labels) > 1
    if is_grouped:
        builder.add_lines(f"group <- {code.format_group_indices(grouping)}")
    if predictor and plot.is_continuous:
        x = canvas.format_jitter(code.format_position(predictor.name))
    else:
        level = (
            f"match({code.format_column(predictor.name)}, "
            f"{code.format_values(predictor.name, plot.x_grid)})"
            if predictor
            else f"rep(1, nrow({code.rows}))"
        )
        x = (
            f"jitter({level}{' + offsets[group]' * is_grouped}, amount = "
            f"{0.2 / len(plot.group_indices):.2f})"
        )
    y = item.model.outcome
    is_binary = bool(plot.fit.model_frame.outcome_levels)
    builder.add_lines(
        f"x <- {x}",
        f"y <- {f'jitter({y}, amount = 0.03)' if is_binary else canvas.format_jitter(y)}",
    )
    subscript, lines = "", []
    if plot.facets.name:
        builder.add_lines(f"facet <- {code.format_group_indices(plot.facets)}")
        subscript = "[is_shown]"
        has_all_panels = len(plot.facet_indices) == len(plot.facets.labels)
        facet = "i" if has_all_panels else f"({format_indices(plot.facet_indices)})[i]"
        lines.append(f"is_shown <- facet == {facet}")
    colour = f"colours[group{subscript}]" if is_grouped else canvas.format_colours(layer.colour)
    return [*lines, *canvas.format_points("x", "y", colour, subscript=subscript)]


def _add_entered_predictions(item: ScriptItem, table: str, needs_errors: bool = False) -> None:
    """Write `grid` and the predictions `table`, with `new_lwr` and `new_upr` for a new case."""
    if EnteredValues not in item.page.inputs:
        raise NotReproducibleError(
            "It predicts for a second file, which is not saved with the script."
        )
    code, model, builder = PredictorCode(item), item.model, item.builder
    values = item.page.get_input(EnteredValues).values
    columns = code.add_grid([Dimension({name: values[name]}) for name in reversed(values)])
    eta = f"linear_predictor({model.name}, grid)" if needs_errors else ""
    builder.add_lines(f"{table} <- data.frame({code.format_predictions(eta)})")
    code.mask_predictions(table, code.reference_grid.build_design_rows(columns))
    if has_outcome_units(model.fit):
        weight = item.page.get_input(CaseWeight).value
        builder.add_lines(
            "# The prediction interval adds the residual variance of one new case.",
            f"noise <- qt((1 + confidence_level) / 2, df.residual({model.name})) * "
            f"sigma({model.name})" + (f" / sqrt({format_r_value(weight)})" if weight != 1 else ""),
            f"margin <- sqrt(({table}$upr - {table}$fit)^2 + noise^2)",
            f"{table}$new_lwr <- {table}$fit - margin",
            f"{table}$new_upr <- {table}$fit + margin",
        )


def _format_answer_column(item: ScriptItem, row_count: str) -> str:
    if len(requests := item.model.fit.prediction_requests) == 1:
        return ""
    answers = format_r_vector(request.category for request in requests)
    return f"outcome = rep({answers}, each = {row_count}), "


def write_predictions(item: ScriptItem) -> None:
    _add_entered_predictions(item, item.name)
    item.builder.add_lines(f"cbind(grid, {_format_answer_column(item, 'nrow(grid)')}{item.name})")


def _add_smearing(item: ScriptItem, table: str, weight: str) -> str:
    """Write the mean of y for the predictions `table` of log(y). Return its R expression."""
    model, builder = item.model, item.builder
    retransformation = build_retransformation(model.fit)
    if not (
        isinstance(retransformation, LogRetransformation)
        and retransformation.argument == LinearForm(retransformation.argument.operand)
        and retransformation.scaling == LinearForm(retransformation.scaling.operand)
    ):
        raise NotReproducibleError("The script converts predictions back only from log(y).")
    residuals, weights = f"resid({model.name})", f"row_weights({model.name})"
    if has_precision_weights(model.fit):
        residuals, weights = f"{residuals} * sqrt({weights} / {weight})", "rep(1, length(e))"
    scores = "x * w / sum(w)"
    if cluster := model.fit.spec.cluster:
        scores = f"rowsum({scores}, {builder.require_column(cluster, builder.require_rows(model))})"
    builder.add_lines(
        "# Duan's smearing estimate. The interval includes the error of the smearing factor.",
        f"e <- {residuals}",
        f"w <- {weights}",
        "smearing <- weighted.mean(exp(e), w)",
        f"variance_of_mean <- function(x) sum(({scores})^2)",
        "added <- max(variance_of_mean(exp(e) / smearing - 1) - variance_of_mean(e), 0)",
        f"margin <- qt((1 + confidence_level) / 2, {model.df}) * sqrt({table}$se^2 + added)",
    )
    return f"smearing * exp({table}$fit + cbind(mean = 0, lwr = -margin, upr = margin))"


def write_retransformed_predictions(item: ScriptItem) -> None:
    _add_entered_predictions(item, "log_scale", needs_errors=True)
    means = _add_smearing(item, "log_scale", format_r_value(item.page.get_input(CaseWeight).value))
    item.builder.add_lines(
        f"{item.name} <- data.frame({means}, median = exp(log_scale$fit), "
        'exp(log_scale[c("new_lwr", "new_upr")]))',
        f"cbind(grid, {item.name})",
    )


def _require_means(item: ScriptItem) -> tuple[str, Grouping]:
    """Write the adjusted means, and their linear predictors with the suffix "_eta"."""
    code, builder, grid = PredictorCode(item), item.builder, item.reference_grid
    grouping = grid.build_grouping(
        str(item.page.resolved_choices[SettingKey(MeansSettings, "grouping")])
    )
    number = builder.assign_number(f"{item.model.name} means", grouping.name)
    if builder.register_key(name := f"{item.model.name}_means{number if number > 1 else ''}"):
        dimensions = [
            Dimension(
                {
                    predictor.name: predictor.build_grid()
                    if predictor.is_categorical or predictor.is_used_as_factor
                    else np.array([predictor.mean])
                }
            )
            for predictor in grid.predictors.values()
            if predictor.name not in grouping.predictor_names
        ]
        builder.add_comment(
            "As in emmeans: numbers at their means, and equal weight on other levels."
        )
        code.add_grid([Dimension.from_grouping(grouping), *dimensions])
        builder.add_lines(
            f"group <- rep_len(1:{len(grouping.labels)}, nrow(grid))",
            f"{name}_eta <- rowsum(linear_predictor({item.model.name}, grid), group) / "
            "tabulate(group)",
            f"{name}_groups <- {format_r_vector(format_group_labels(grid, grouping))}",
            f"{name} <- {code.format_predictions(f'{name}_eta')}",
        )
        code.mask_predictions(name, build_adjusted_mean_contrasts(grid, grouping))
    return name, grouping


def write_means(item: ScriptItem) -> None:
    means, grouping = _require_means(item)
    answers = _format_answer_column(item, str(len(grouping.labels)))
    item.builder.add_lines(f"cbind(group = {means}_groups, {answers}{means})")


def write_retransformed_means(item: ScriptItem) -> None:
    means, _ = _require_means(item)
    table = _add_smearing(item, means, f"mean(row_weights({item.model.name}))")
    item.builder.add_lines(f"data.frame(group = {means}_groups, {table})")


def write_pairwise_contrasts(item: ScriptItem) -> None:
    (means, grouping), name, grid = _require_means(item), item.name, item.reference_grid
    item.builder.add_lines(
        f"pairs <- combn({len(grouping.labels)}, 2)",
        f"differences <- {means}_eta[pairs[2, ], , drop = FALSE] - {means}_eta[pairs[1, ], , drop "
        "= FALSE]",
        f'rownames(differences) <- paste({means}_groups[pairs[2, ]], "-", {means}_groups[pairs[1, '
        "]])",
        f"{name} <- wald_table(differences, {item.model.inference_arguments})",
    )
    contrasts = build_adjusted_mean_contrasts(grid, grouping)
    item.builder.mask_estimates(name, estimate_pairwise_differences(grid, contrasts)[1])
    item.builder.add_lines(f'{name}$p <- p.adjust({name}$p, "holm")', name)


def write_means_plot(item: ScriptItem) -> None:
    means, grouping = _require_means(item)
    if len(item.model.fit.prediction_requests) > 1:
        Canvas(item).add_answer_intervals(means, len(grouping.labels), "fit")
    else:
        Canvas(item).add_intervals(means, "fit")
