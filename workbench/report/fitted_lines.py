"""The fitted plot of a page: at its controls' values, or at entered predictor values."""

import itertools
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.report.figure import (
    Figure,
)
from workbench.report.fitted_figure import FittedPlot
from workbench.report.fitted_line_controls import (
    add_facet_control,
    add_held_value_controls,
    add_x_control,
)
from workbench.report.model_plots import (
    PlotLayout,
)
from workbench.report.names import format_variable_name
from workbench.report.page import Page
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid


def plot_fitted_lines(page: Page, reference_grid: ReferenceGrid, layout: PlotLayout) -> Figure:
    """Plot the model, and add the controls for its facets and its held values."""
    facets = add_facet_control(page, reference_grid, layout.varied_names)
    held_values = add_held_value_controls(
        page, reference_grid, layout.varied_names | facets.predictor_names
    )
    plot = FittedPlot(reference_grid, layout, facets, held_values, np.empty(0))
    page.record_input(plot)
    return plot.build_figure(page.options.confidence_level)


def plot_predictions(
    page: Page, reference_grid: ReferenceGrid, entered_values: Mapping[str, Floats]
) -> Figure:
    """Plot the model at `entered_values`: one line for each combination of those besides x."""
    x_predictor, _ = add_x_control(page, reference_grid)
    x_name = x_predictor.name if x_predictor else ""
    names = [name for name, values in entered_values.items() if len(values) > 1 and name != x_name]
    if len(names) == 1 and names[0] in reference_grid.grouping_predictors:
        grouping = reference_grid.build_grouping(names[0], entered_values[names[0]].tolist())
    else:
        grouping = _combine_values(reference_grid, {name: entered_values[name] for name in names})
    plot = FittedPlot(
        reference_grid,
        PlotLayout(x_predictor, grouping, reference_grid.fit.model_frame.frequencies),
        reference_grid.build_grouping(""),
        {name: float(values[0]) for name, values in entered_values.items()},
        entered_values.get(x_name, np.empty(0)),
    )
    page.record_input(plot)
    return plot.build_figure(page.options.confidence_level)


def _combine_values(reference_grid: ReferenceGrid, values: Mapping[str, Floats]) -> Grouping:
    """Build a grouping, to which no row belongs, of all combinations of `values`."""
    data = reference_grid.fit.model_frame.data
    combinations = tuple(
        dict(zip(values, combination, strict=True))
        for combination in itertools.product(*map(dict.fromkeys, values.values()))
    )
    labels = tuple(
        ", ".join(
            f"{format_variable_name(data, name)} = "
            f"{reference_grid.predictors[name].format_value(value)}"
            for name, value in combination.items()
        )
        for combination in combinations
    )
    title = " and ".join(format_variable_name(data, name) for name in values)
    return replace(
        reference_grid.build_grouping(""),
        name=title,
        labels=labels,
        predictor_values=combinations,
        group_indices=np.full(reference_grid.fit.row_count, -1, np.int8),
    )
