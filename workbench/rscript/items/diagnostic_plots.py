"""The R code for the plots of residuals, influence, collinearity and classification."""

from workbench.data.r_syntax import format_r_vector
from workbench.project.figure_options import FigureElement
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.check import InfluenceSettings, ResidualSettings
from workbench.report.binned_residuals import count_residual_bins
from workbench.report.classification import count_calibration_bins
from workbench.report.coefficients import get_coefficient_key
from workbench.report.model_plots import get_default_grouping
from workbench.report.residual_plots import COOKS_DISTANCE_CONTOURS, LABELLED_ROW_COUNT
from workbench.rscript.formatting import format_indices
from workbench.rscript.items.canvas import Canvas, format_loop
from workbench.rscript.items.diagnostics import (
    add_calibration_bins,
    format_standardized_residuals,
    require_influence,
)
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.items.predictors import PredictorCode
from workbench.stats.estimands.predictor import Predictor


def _add_scatter_plot(
    item: ScriptItem,
    x: str,
    y: str,
    *lines: str,
    has_smoother: bool = False,
    is_grouped: bool = False,
) -> None:
    """Plot two R expressions that have a value for each of the model's rows, then run `lines`."""
    canvas, builder, name, colour = Canvas(item), item.builder, item.name, ""
    builder.add_lines(f"{name} <- data.frame(x = {x}, y = {y})")
    layers = canvas.original.scatter_layers
    if (
        is_grouped
        and len(layers) > 1
        and (groups := get_default_grouping(item.page, item.reference_grid))
    ):
        grouping = item.reference_grid.build_grouping(groups.grouping_name)
        indices = PredictorCode(item).format_group_indices(grouping)
        builder.add_lines(f"group <- {indices}", canvas.format_series_colours(layers))
        colour, lines = "colours[group]", (*lines, canvas.format_legend())
    if has_smoother and canvas.is_shown(FigureElement.LINES):
        is_finite = f"is.finite({name}$y)"
        smoother = (
            f"with({name}[{is_finite}, ], draw_smoother(x, y, "
            f"row_weights({item.model.name})[{is_finite}]))"
            if item.model.has_r_weights
            else f"lines(lowess(na.omit({name}), iter = 0), lwd = 2)"
        )
        lines = ("# The report's smoother works on bins, so it differs slightly.", smoother, *lines)
    points_x = (
        f"jitter({name}$x)" if canvas.figure.x.is_categorical else canvas.format_jitter(f"{name}$x")
    )
    canvas.add_plot(
        f"{name}$x", f"{name}$y", *canvas.format_points(points_x, f"{name}$y", colour), *lines
    )


def _format_residuals(item: ScriptItem) -> str:
    return f'resid({item.model.name}, "response")'


def write_residuals_against_fitted(item: ScriptItem) -> None:
    fitted = f"fitted({item.model.name})"
    _add_scatter_plot(item, fitted, _format_residuals(item), has_smoother=True, is_grouped=True)


def write_predicted_against_observed(item: ScriptItem) -> None:
    _add_scatter_plot(item, item.model.outcome, f"fitted({item.model.name})", is_grouped=True)


def get_selected_predictor(item: ScriptItem) -> Predictor:
    name = item.page.resolved_choices[SettingKey(ResidualSettings, "predictor")]
    return item.reference_grid.predictors[str(name)]


def write_residuals_against_predictor(item: ScriptItem) -> None:
    predictor, code, name = get_selected_predictor(item), PredictorCode(item), item.name
    column = code.format_column(predictor.name)
    if predictor.is_continuous:
        _add_scatter_plot(
            item, code.format_position(predictor.name), _format_residuals(item), has_smoother=True
        )
        return
    _add_scatter_plot(
        item,
        f"match({column}, {code.format_values(predictor.name, list(predictor.levels.values()))})",
        _format_residuals(item),
        f"w <- row_weights({item.model.name})",
        f"points(c(rowsum({name}$y * w, {name}$x) / rowsum(w, {name}$x)), pch = 16, cex = 1.5)",
    )


def write_partial_residuals(item: ScriptItem) -> None:
    predictor, code, model = get_selected_predictor(item), PredictorCode(item), item.model
    terms = model.fit.design.terms[model.fit.design.has_intercept :]
    indices = format_indices(
        i for i, term in enumerate(terms) if predictor.name in term.predictor_names
    )
    canvas, name = Canvas(item), item.name
    item.builder.add_lines(
        f'component <- rowSums(predict({model.name}, type = "terms")[, {indices}, drop = FALSE])'
    )
    line = (
        f"lines(sort({name}$x), component[order({name}$x)], lty = 2, lwd = 2, col = "
        f"{canvas.format_colours(2)})"
    )
    _add_scatter_plot(
        item,
        code.format_position(predictor.name),
        f'component + resid({model.name}, "working")',
        *[line] * canvas.is_shown(FigureElement.LINES),
        has_smoother=True,
    )


def write_qq_plot(item: ScriptItem) -> None:
    model, builder = item.model, item.builder
    builder.add_lines(f"e <- {format_standardized_residuals(model)}")
    if not model.fit.spec.has_sampling_weights:
        _add_scatter_plot(item, "qqnorm(e, plot.it = FALSE)$x", "e")
        return
    builder.add_lines(
        "# Each row is at the middle rank of its weight.",
        f"w <- (row_weights({model.name}) * is.finite(e))[order(e)]",
    )
    _add_scatter_plot(item, "qnorm((cumsum(w) - w / 2) / sum(w))[order(order(e))]", "e")


def write_scale_location_plot(item: ScriptItem) -> None:
    y = f"sqrt(abs({format_standardized_residuals(item.model)}))"
    _add_scatter_plot(item, f"fitted({item.model.name})", y, has_smoother=True)


def write_leverage_plot(item: ScriptItem) -> None:
    model, name, influence = item.model, item.name, require_influence(item)
    colour = Canvas(item).format_colours(2)
    residual_type = "" if model.fit.family.has_free_dispersion else ', type = "pearson"'
    contour = (
        f"curve(sign * sqrt(distance * {model.name}$rank * (1 - x) / x), 1e-4, 1, 2000, add = "
        f"TRUE, lty = 2, col = {colour})"
    )
    _add_scatter_plot(
        item,
        f"hatvalues({model.name})",
        f"rstandard({model.name}{residual_type})",
        f"# Contours of Cook's distance, and the {LABELLED_ROW_COUNT} most influential rows",
        *format_loop(
            f"distance in {format_r_vector(COOKS_DISTANCE_CONTOURS)}",
            [f"for (sign in c(-1, 1)) {contour}"],
        ),
        f"top <- head({influence}, {LABELLED_ROW_COUNT})",
        f'text({name}[rownames(top), ], labels = paste("row", top$row), pos = 4, cex = 0.8, col = '
        f"{colour})",
    )


def write_added_variable_plot(item: ScriptItem) -> None:
    model, fit = item.model, item.model.fit
    key = item.page.resolved_choices[SettingKey(InfluenceSettings, "coefficient")]
    columns = fit.solution.retained_columns.tolist()
    position = 1 + [get_coefficient_key(fit, column) for column in columns].index(str(key))
    weights = model.format_template(model.r_model.working_weights_template)
    item.builder.add_lines(
        f"x <- design_matrix({model.name})",
        f"slope <- na.omit(coef({model.name}))[[{position}]]",
        f"net_x <- lm.wfit(x[, -{position}, drop = FALSE], x[, {position}], {weights})$residuals",
    )
    _add_scatter_plot(
        item,
        "net_x",
        f'slope * net_x + resid({model.name}, "working")',
        "abline(0, slope, lwd = 2)",
    )


def write_inflation_plot(item: ScriptItem) -> None:
    canvas, name = Canvas(item), item.name
    count = len(canvas.figure.y.ticks)
    item.builder.add_lines(
        f"{name} <- head(variance_inflation({item.model.name}), {count})", f"y <- {count}:1"
    )
    canvas.add_plot(
        f"0, {name}$se_factor",
        "",
        f"rect(0, y - 0.3, {name}$se_factor, y + 0.3, col = "
        f"adjustcolor({canvas.format_colours(0)}, 0.7))",
    )


def write_roc_plot(item: ScriptItem) -> None:
    canvas = Canvas(item)
    item.builder.add_lines(f"{item.name} <- roc_curve({item.model.name})")
    canvas.add_plot("0:1", "0:1", f"lines({item.name}, lwd = 2, col = {canvas.format_colours(0)})")


def write_calibration_plot(item: ScriptItem) -> None:
    canvas, name = Canvas(item), item.name
    add_calibration_bins(item, count_calibration_bins(item.model.fit))
    x, y, colour = f"{name}$predicted", f"{name}$observed", canvas.format_colours(0)
    canvas.add_plot(
        "0:1",
        "0:1",
        *canvas.format_bars(f"{x}, {y} - 2 * {name}$se, {x}, {y} + 2 * {name}$se", colour),
        f"points({x}, {y}, pch = 16, col = {colour})",
    )


def write_binned_residual_plot(item: ScriptItem) -> None:
    canvas, name = Canvas(item), item.name
    add_calibration_bins(item, count_residual_bins(item.model.fit))
    item.builder.add_lines(f"{name}$residual <- {name}$observed - {name}$predicted")
    band = (
        f"draw_band({name}$predicted, -2 * {name}$se, 2 * {name}$se, "
        f"{canvas.format_colours('muted')})"
    )
    canvas.add_plot(
        f"{name}$predicted",
        f"{name}$residual, -2 * {name}$se, 2 * {name}$se",
        *[band] * canvas.is_shown(FigureElement.BANDS),
        f"points({name}$predicted, {name}$residual, pch = 16, col = {canvas.format_colours(0)})",
    )
