"""Plots of a fit that more than one view displays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.project.view_settings.model import PlotLayoutSettings
from workbench.report.descriptions import (
    describe_weights,
    format_sentence,
    join_sentences,
)
from workbench.report.figure import (
    JITTER_NOTE,
    Axis,
    Colour,
    Figure,
    Layer,
    Line,
    Points,
    ReferenceLine,
    add_jitter,
    build_intervals,
)
from workbench.report.group_colours import get_group_colours, remove_duplicate_colours
from workbench.report.group_labels import format_group_labels, format_grouping_title
from workbench.report.names import format_expression_name
from workbench.report.page import Page
from workbench.stats.diagnostics.smoother import smooth_local_linear
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid
from workbench.stats.estimands.retransformation import has_precision_weights
from workbench.stats.fit import FittedModel

MAX_LINES = 12
MAX_GROUPS = 60  # in a table or a plot of intervals
_SMOOTHER_LINE_WIDTH = 1.8


@dataclass(frozen=True)
class PlotLayout:
    """The predictor on the x axis, and the grouping that gives one line per group."""

    x_predictor: Predictor | None
    grouping: Grouping
    frequencies: Floats | None  # of the model's rows

    @property
    def varied_names(self) -> set[str]:
        x_names = {self.x_predictor.name} if self.x_predictor else set()
        return x_names | self.grouping.predictor_names

    def select_largest_groups(self, max_count: int = MAX_LINES) -> list[int]:
        """Return the indices of the `max_count` largest groups, in ascending order."""
        if len(self.grouping.labels) <= max_count:
            return list(range(len(self.grouping.labels)))
        sizes = np.bincount(
            self.grouping.group_indices + np.intp(1),
            self.frequencies,
            len(self.grouping.labels) + 1,
        )[1:]
        return sorted(np.argsort(-sizes, kind="stable")[:max_count].tolist())


def list_layout_options(
    reference_grid: ReferenceGrid, x_name: str = ""
) -> tuple[list[str], str, list[str]]:
    """Return the candidate x predictors, the selected one, and its candidate groupings.

    Groupings are ordered: moderators of x, other categorical predictors, no grouping (""), other
    continuous predictors. A model with a line for each answer is grouped only by a moderator.
    """
    candidates = sorted(
        (
            predictor
            for predictor in reference_grid.predictors.values()
            if predictor.name not in reference_grid.aliased_predictors
        ),
        key=lambda predictor: (
            not predictor.is_continuous,
            not reference_grid.find_moderators(predictor.name),
        ),
    )
    x_names = [predictor.name for predictor in candidates]
    selected_x = x_name if x_name in x_names else next(iter(x_names), "")
    moderators = reference_grid.find_moderators(selected_x)
    has_answers = len(reference_grid.fit.prediction_requests) > 1

    def rank_grouping(name: str) -> int:
        predictors = reference_grid.grouping_predictors[name] if name else ()
        if any(predictor.name in moderators for predictor in predictors):
            return 0
        return 2 if not predictors else 3 if has_answers or predictors[0].is_continuous else 1

    grouping_names = [
        name
        for name, predictors in reference_grid.grouping_predictors.items()
        if selected_x not in (predictor.name for predictor in predictors)
    ]
    return x_names, selected_x, sorted([*grouping_names, ""], key=rank_grouping)


@dataclass(frozen=True, eq=False)
class PointGroups:
    """The group of each row of a model, and the label and colour of each group."""

    group_indices: Ints
    series: Sequence[tuple[str, int]]
    grouping_name: str = ""


def format_outcome_name(fit: FittedModel) -> str:
    outcome = fit.spec.formula.outcome
    return format_expression_name(fit.model_frame.data, outcome) if outcome else ""


def format_prediction_title(fit: FittedModel) -> str:
    """Return the axis title of the model's mean: the outcome, or the probability of its event."""
    levels, name = fit.model_frame.outcome_levels, format_outcome_name(fit)
    return f"P({name} = {levels[1]})" if levels else name


def format_legend_title(reference_grid: ReferenceGrid, grouping: Grouping) -> str:
    """Return the name of the grouping's variable, or "" if the group labels contain it."""
    predictors = reference_grid.grouping_predictors.get(grouping.name, ())
    is_coded = len(predictors) == 1 and predictors[0].column.is_coded
    return format_grouping_title(reference_grid, grouping.name) if is_coded else ""


def build_scatter_layers(
    fit: FittedModel,
    x: Floats,
    y: Floats,
    groups: PointGroups | None = None,
    default_colour: Colour = 0,
) -> list[Layer]:
    """Build scatter layers for the rows of `fit`: one per group, or one in `default_colour`."""
    row_indices = fit.model_frame.rows
    if groups is None:
        return [Points(x, y, default_colour, row_indices=row_indices)]
    if len(groups.series) == 1:
        return [Points(x, y, groups.series[0][1], row_indices=row_indices)]
    return [
        Points(x[indices], y[indices], colour, label, row_indices[indices])
        for group_index, (label, colour) in enumerate(groups.series)
        for indices in (np.flatnonzero(groups.group_indices == group_index),)
    ]


def build_observation_figure(
    fit: FittedModel, title: str, x: Axis, y: Axis, layers: Sequence[Layer], caption: str = ""
) -> Figure:
    return Figure(title, x, y, layers, caption, fit.spec.formula.column_names)


def get_default_grouping(page: Page, reference_grid: ReferenceGrid) -> PointGroups | None:
    """Return the groups of the fitted plot, or None unless they are a few categories."""
    settings = page.get_settings(PlotLayoutSettings)
    x_names, x_name, grouping_names = list_layout_options(reference_grid, settings.x_variable)
    name = settings.grouping if settings.grouping in grouping_names else grouping_names[0]
    name = name or (x_name if x_names and x_name in reference_grid.grouping_predictors else "")
    if not name or reference_grid.grouping_predictors[name][0].is_continuous:
        return None
    grouping = reference_grid.build_grouping(name)
    if len(grouping.labels) > MAX_LINES or grouping.group_indices.min() < 0:
        return None
    labels = format_group_labels(reference_grid, grouping)
    colours = remove_duplicate_colours(get_group_colours(reference_grid, grouping))
    return PointGroups(grouping.group_indices, list(zip(labels, colours, strict=True)), name)


def build_smoother_line(fit: FittedModel, x: Floats, y: Floats) -> Line:
    return Line(
        *smooth_local_linear(x, y, fit.model_frame.weights), "ink", width=_SMOOTHER_LINE_WIDTH
    )


def plot_residuals_against_fitted(page: Page, reference_grid: ReferenceGrid) -> Figure:
    fit = reference_grid.fit
    scatter_layers = build_scatter_layers(
        fit, fit.fitted, fit.residuals, get_default_grouping(page, reference_grid)
    )
    layers: list[Layer] = [
        *scatter_layers,
        ReferenceLine(y=0),
        build_smoother_line(fit, fit.fitted, fit.residuals),
    ]
    caption = join_sentences(
        "The smoother should stay near zero"
        + (
            ". A two-valued outcome gives two bands of points."
            if fit.model_frame.outcome_levels
            else ". Rows of low weight should spread more."
            if has_precision_weights(fit)
            else ", and the spread should stay even."
        ),
        format_sentence(describe_weights(fit)),
    )
    return build_observation_figure(
        fit,
        "Residuals against fitted",
        Axis(f"Fitted {format_prediction_title(fit)}"),
        Axis("Residual"),
        layers,
        caption,
    )


def plot_predicted_against_observed(page: Page, reference_grid: ReferenceGrid) -> Figure:
    fit = reference_grid.fit
    observed = add_jitter(fit.model_frame.y, 1)
    layers: list[Layer] = [
        *build_scatter_layers(
            fit, observed, fit.fitted, get_default_grouping(page, reference_grid)
        ),
        ReferenceLine(),
    ]
    y_bounds = np.array([fit.model_frame.y.min(), fit.model_frame.y.max()])
    # A zero-width line extends the axis ranges to include the whole 45° line.
    layers.append(Line(y_bounds, y_bounds, "muted", width=0))
    caption = join_sentences(
        "On the dashed 45° line a prediction equals the observed value.",
        JITTER_NOTE if observed is not fit.model_frame.y else "",
    )
    axes = (
        Axis(f"Observed {format_outcome_name(fit)}"),
        Axis(f"Predicted {format_prediction_title(fit)}"),
    )
    return build_observation_figure(fit, "Predicted against observed", *axes, layers, caption)


def plot_intervals(
    title: str,
    axis_title: str,
    labels: Sequence[str],
    values: Floats,
    bounds: tuple[Floats, Floats],
    caption: str,
    null_value: float | None = 0,
    colours: Sequence[int] = (),
) -> Figure:
    """Plot one estimate and its interval per label, with the first label at the top."""
    y_positions = np.arange(len(labels), dtype=float)[::-1]
    layers: list[Layer] = [] if null_value is None else [ReferenceLine(x=null_value)]
    row_colours = np.array(colours or [0] * len(labels))
    for colour in np.unique(row_colours).tolist():
        mask = row_colours == colour
        layers += [
            build_intervals(
                bounds[0][mask],
                y_positions[mask],
                bounds[1][mask],
                y_positions[mask],
                colour,
            ),
            Points(values[mask], y_positions[mask], colour, is_estimate=True),
        ]
    return Figure(
        title,
        Axis(axis_title),
        Axis.from_levels("", labels[::-1]),
        layers,
        caption,
        group_colours=dict(zip(labels, colours, strict=False)),
    )
