"""The residuals of the mean-only model and of the model, drawn as segments."""

from dataclasses import replace

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.project.view_settings.learn import ResidualPanel
from workbench.report.descriptions import (
    describe_weights,
    format_sentence,
    join_sentences,
)
from workbench.report.figure import Axis, Figure, Layer, Line, Panel, Points, build_segments
from workbench.report.model_plots import format_prediction_title
from workbench.report.names import format_variable_name
from workbench.report.numbers import format_significant
from workbench.stats.diagnostics.sums_of_squares import compute_baseline_value
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fit import FittedModel

SUM_OF_SQUARES_DIGITS = 5
_MAX_SEGMENTS = 60  # a larger sample is drawn as `_SAMPLE_SIZE` rows
_SAMPLE_SIZE = 30
_MAX_SORTED_ROWS = 20_000
_MIN_DISTINCT_PROPORTION = 0.7  # of the x values; with fewer, the segments would cover each other
_TICK_INSET_PROPORTION = 0.1  # keeps the labels of adjacent panels apart
_SEGMENT_LINE_WIDTH = 1.1
_FITTED_LINE_WIDTH = 1.8
_BASELINE_COLOUR, _MODEL_COLOUR = 2, 0


def get_baseline_name(fit: FittedModel) -> str:
    return "Mean only" if fit.design.has_intercept else "Zero only"


def _sample_rows(sort_keys: Floats) -> Ints:
    """Return indices in the order of `sort_keys`: all of them, or those at even quantiles."""
    if len(sort_keys) <= _MAX_SEGMENTS:
        return np.argsort(sort_keys, kind="stable")
    step = len(sort_keys) // _MAX_SORTED_ROWS + 1
    count = len(sort_keys[::step])
    ranks = (2 * np.arange(_SAMPLE_SIZE) + 1) * count // (2 * _SAMPLE_SIZE)
    return np.argsort(sort_keys[::step], kind="stable")[ranks] * step


def _find_only_predictor(reference_grid: ReferenceGrid) -> Predictor | None:
    predictors = list(reference_grid.predictors.values())
    return predictors[0] if len(predictors) == 1 and predictors[0].is_interval_valued else None


def plot_residual_segments(reference_grid: ReferenceGrid, panel: ResidualPanel | None) -> Figure:
    """Plot `panel`, or both panels if it is None. A panel alone keeps the ranges of the pair.

    The x axis is the model's only predictor if that separates the rows, and otherwise the rank of
    the fitted value, which gives each segment its own position.
    """
    fit, predictor = reference_grid.fit, _find_only_predictor(reference_grid)
    indices = _sample_rows(predictor.values if predictor else fit.fitted)
    if predictor and len(set(predictor.values[indices])) >= _MIN_DISTINCT_PROPORTION * len(indices):
        x, line_x = predictor.values[indices], predictor.build_grid()
        design_rows = reference_grid.build_design_rows({predictor.name: line_x})
        line_y = reference_grid.estimate_contrasts(design_rows).value
        x_axis = Axis.from_column(
            format_variable_name(fit.model_frame.data, predictor.name), predictor.column
        )
    else:
        indices = indices[np.argsort(fit.fitted[indices], kind="stable")]
        x = line_x = np.arange(1.0, len(indices) + 1)
        line_y = fit.fitted[indices]
        inset = (len(x) - 1) * _TICK_INSET_PROPORTION
        end_ticks = [(1 + inset, "low"), (len(x) - inset, "high")]
        x_axis = Axis("Rows, in the order of their fitted values", end_ticks)
    y, baseline_value = fit.model_frame.y[indices], compute_baseline_value(fit)

    def build_panel(title: str, predictions: Floats, line: Floats, colour: int) -> Panel:
        layers: list[Layer] = [
            build_segments(x, predictions, x, y, colour, _SEGMENT_LINE_WIDTH),
            Line(line_x, line, "ink", width=_FITTED_LINE_WIDTH),
            Points(x, y, colour, row_indices=fit.model_frame.rows[indices]),
        ]
        return Panel(title, layers)

    baseline_name = get_baseline_name(fit)
    panels = {
        ResidualPanel.BASELINE: build_panel(
            f"{baseline_name}: TSS = {format_significant(fit.tss, SUM_OF_SQUARES_DIGITS)}",
            np.full(len(y), baseline_value),
            np.full(len(line_x), baseline_value),
            _BASELINE_COLOUR,
        ),
        ResidualPanel.MODEL: build_panel(
            f"Model: RSS = {format_significant(fit.rss, SUM_OF_SQUARES_DIGITS)}",
            fit.fitted[indices],
            line_y,
            _MODEL_COLOUR,
        ),
    }
    caption = join_sentences(
        "Each vertical segment is a residual.",
        f"{len(indices):,} of {fit.row_count:,} rows are drawn, at evenly spaced ranks; the sums "
        "of squares use all rows."
        if len(indices) < fit.row_count
        else "",
        format_sentence(describe_weights(fit)),
    )
    figure = Figure(
        f"{baseline_name}, and the model",
        x_axis,
        Axis(format_prediction_title(fit)),
        [],
        caption,
        fit.spec.formula.column_names,
        facets=list(panels.values()),
        group_colours={baseline_name: _BASELINE_COLOUR, "Model": _MODEL_COLOUR},
    )
    if panel is None:
        return figure
    return replace(
        figure,
        title=panels[panel].title,
        y=replace(figure.y, limits=figure.y_range),
        layers=panels[panel].layers,
        facets=(),
    )
