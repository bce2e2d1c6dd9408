"""Plots of the mean residual of a binary outcome, in bins of the fitted values or a predictor."""

from functools import partial

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.report.descriptions import (
    describe_weights,
    format_sentence,
    get_variable_title,
    join_sentences,
)
from workbench.report.figure import Axis, Band, Figure, Layer, Points, ReferenceLine, build_segments
from workbench.report.names import quote_name
from workbench.report.page import Page, Plot
from workbench.report.residual_plots import add_predictor_control
from workbench.stats.descriptive.summaries import RowWeights
from workbench.stats.diagnostics.classification import assign_quantile_bins, summarize_bins
from workbench.stats.fit import FittedModel

MAX_RESIDUAL_BINS = 50
_BAND_CAPTION = "If the model is right, about 95% of the bins fall in the band."


def count_residual_bins(fit: FittedModel) -> int:
    return int(np.clip(np.sqrt(fit.n), 2, MAX_RESIDUAL_BINS))


def list_binned_residual_plots(page: Page, fit: FittedModel) -> list[Plot]:
    return [
        Plot("binned", "Binned residuals", partial(_plot_against_fitted, fit)),
        Plot(
            "binned-predictor",
            "Binned residuals against a predictor",
            partial(_plot_against_predictor, page, fit),
        ),
    ]


def _compute_mean_residuals(
    fit: FittedModel, rows: Ints, bin_indices: Ints
) -> tuple[Floats, Floats]:
    """Return each bin's mean residual, and twice its standard error."""
    weights = RowWeights.from_model_frame(fit.model_frame).take(rows)
    bins = summarize_bins(fit.fitted[rows], fit.model_frame.y[rows], weights, bin_indices)
    return bins.observed - bins.predicted, 2 * bins.se


def _build_quantile_layers(fit: FittedModel, values: Floats) -> list[Layer]:
    rows = np.flatnonzero(~np.isnan(values))
    values, weights = values[rows], RowWeights.from_model_frame(fit.model_frame).take(rows)
    bin_indices = assign_quantile_bins(values, weights, count_residual_bins(fit))
    bin_weights = np.bincount(bin_indices, weights.values)
    bin_sums = np.bincount(
        bin_indices, values if weights.values is None else values * weights.values
    )
    x = bin_sums[bin_weights > 0] / bin_weights[bin_weights > 0]
    residuals, margins = _compute_mean_residuals(fit, rows, bin_indices)
    return [
        Band(x, -margins, margins, "muted"),
        ReferenceLine(y=0),
        Points(x, residuals, is_estimate=True),
    ]


def _build_figure(
    fit: FittedModel, title: str, x_axis: Axis, layers: list[Layer], caption: str
) -> Figure:
    caption = join_sentences(caption, format_sentence(describe_weights(fit)))
    return Figure(title, x_axis, Axis("Mean residual"), layers, caption)


def _plot_against_fitted(fit: FittedModel) -> Figure:
    layers = _build_quantile_layers(fit, fit.fitted)
    return _build_figure(
        fit, "Binned residuals", Axis("Mean fitted probability"), layers, _BAND_CAPTION
    )


def _plot_against_predictor(page: Page, fit: FittedModel) -> Figure:
    predictors = page.analysis.get_reference_grid().predictors
    predictor = predictors[add_predictor_control(page, fit, list(predictors))]
    name = get_variable_title(fit, predictor.name)
    title = f"Binned residuals against {quote_name(name)}"
    if predictor.is_continuous:
        return _build_figure(
            fit,
            title,
            Axis.from_column(name, predictor.column),
            _build_quantile_layers(fit, predictor.values),
            f"{_BAND_CAPTION} A bend calls for a square or a log.",
        )
    levels = list(predictor.levels)
    level_indices = predictor.factor.take(fit.model_frame.rows).get_level_indices(levels)
    rows = np.flatnonzero(level_indices >= 0)
    residuals, margins = _compute_mean_residuals(fit, rows, level_indices[rows])
    x = np.arange(len(levels), dtype=float)
    return _build_figure(
        fit,
        title,
        Axis.from_levels(name, levels),
        [
            build_segments(x, -margins, x, margins, "muted"),
            ReferenceLine(y=0),
            Points(x, residuals, is_estimate=True),
        ],
        "Each level is one bin, and bars are ± 2 standard errors around 0. A level with its own "
        "dummy has a mean residual near 0 by construction.",
    )
