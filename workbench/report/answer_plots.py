"""The plot of estimates that have one value for each category of the outcome."""

from collections.abc import Sequence

import numpy as np

from workbench.data.arrays import Floats
from workbench.project.figure_options import FigureElement
from workbench.report.descriptions import format_outcome_name, join_sentences
from workbench.report.figure import Axis, Figure, Layer, Points, ReferenceLine, build_intervals
from workbench.report.model_plots import MAX_LINES
from workbench.report.numbers import format_percent
from workbench.stats.fit import FittedModel

_DODGE_WIDTH = 0.45  # adjacent categories are 1 apart


def plot_answer_estimates(
    fit: FittedModel,
    title: str,
    axis_title: str,
    series: Sequence[tuple[str, int]],
    estimates: Floats,
    confidence_level: float,
    legend_title: str = "",
) -> Figure:
    """Plot one series for each (label, colour) in `series`.

    `estimates` has the shape (3, categories, series): values, lower limits and upper limits.
    """
    categories, drawn_series = fit.model_frame.outcome_categories, series[:MAX_LINES]
    layers: list[Layer] = [ReferenceLine(y=0)]
    for index, (label, colour) in enumerate(drawn_series):
        offset = (index - (len(drawn_series) - 1) / 2) * _DODGE_WIDTH / len(drawn_series)
        x, (values, lower, upper) = np.arange(len(categories)) + offset, estimates[:, :, index]
        layers += [
            build_intervals(x, lower, x, upper, colour),
            Points(x, values, colour, label, is_estimate=True),
        ]
    interval_note = f"Bars are {format_percent(confidence_level)} confidence intervals."
    return Figure(
        title,
        Axis.from_levels(format_outcome_name(fit), categories),
        Axis(axis_title),
        layers,
        join_sentences(
            interval_note,
            f"The first {MAX_LINES} of {len(series):,} are drawn."
            if len(series) > MAX_LINES
            else "",
        ),
        legend_title=legend_title,
        element_notes={FigureElement.BANDS: interval_note},
    )
