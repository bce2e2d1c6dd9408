"""The R code for the classification table, and for binned residuals against a predictor."""

import numpy as np

from workbench.project.figure_options import FigureElement
from workbench.project.view_settings.check import ClassificationSettings
from workbench.report.binned_residuals import count_residual_bins
from workbench.rscript.builder import NotReproducibleError
from workbench.rscript.items.canvas import Canvas
from workbench.rscript.items.diagnostic_plots import get_selected_predictor
from workbench.rscript.items.diagnostics import format_bin_breaks
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.items.predictors import PredictorCode


def write_classification_table(item: ScriptItem) -> None:
    model, name = item.model.name, item.name
    threshold = item.page.get_settings(ClassificationSettings).threshold
    item.builder.add_lines(
        f"predicted <- factor(as.integer(fitted({model}) > {threshold!r}), 0:1)",
        f"counts <- tapply(row_weights({model}), list({model}$y, predicted), sum, default = 0)",
        f"{name} <- cbind(rbind(counts, all = colSums(counts)), percent_correct =",
        "  100 * c(diag(counts) / rowSums(counts), sum(diag(counts)) / sum(counts)))",
        name,
    )


def write_binned_predictor_plot(item: ScriptItem) -> None:
    predictor, code, canvas = get_selected_predictor(item), PredictorCode(item), Canvas(item)
    if predictor.is_continuous and np.isnan(predictor.values).any():
        raise NotReproducibleError("The predictor is missing in some of the model's rows.")
    model, name, column = item.model.name, item.name, code.format_column(predictor.name)
    lower, upper, colour = f"-2 * {name}$se", f"2 * {name}$se", canvas.format_colours("muted")
    if predictor.is_continuous:
        values = f"as.numeric({column})"
        breaks = format_bin_breaks(item, "x", count_residual_bins(item.model.fit))
        is_shown = canvas.is_shown(FigureElement.BANDS)
        intervals = [f"draw_band({name}$x, {lower}, {upper}, {colour})"] * is_shown
    else:
        levels = code.format_values(predictor.name, list(predictor.levels.values()))
        values, breaks = f"match({column}, {levels})", "seq_len(max(x))"
        intervals = canvas.format_bars(f"{name}$x, {lower}, {name}$x, {upper}", colour)
    item.builder.add_lines(
        f"x <- {values}",
        f"{name} <- calibration_bins({model}, {breaks}, x)",
        f"{name}$residual <- {name}$observed - {name}$predicted",
    )
    canvas.add_plot(
        f"{name}$x",
        f"{name}$residual, {lower}, {upper}",
        *intervals,
        f"points({name}$x, {name}$residual, pch = 16, col = {canvas.format_colours(0)})",
    )
