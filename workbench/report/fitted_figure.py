"""Builds the figure of a model's fitted lines, means or probabilities over its data."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Bools, Floats
from workbench.errors import format_list
from workbench.project.figure_options import FigureElement
from workbench.report.descriptions import describe_inference_settings, join_sentences
from workbench.report.effect_phrases import describe_determined_predictors, describe_held_values
from workbench.report.figure import (
    JITTER_NOTE,
    Axis,
    Band,
    Colour,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    add_jitter,
    build_intervals,
)
from workbench.report.group_colours import (
    get_answer_colours,
    get_group_colours,
    remove_duplicate_colours,
)
from workbench.report.group_labels import format_group_labels, format_grouping_title
from workbench.report.model_plots import (
    PlotLayout,
    PointGroups,
    build_scatter_layers,
    format_legend_title,
    format_outcome_name,
    format_prediction_title,
)
from workbench.report.names import format_variable_name, quote_name
from workbench.report.numbers import format_percent
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid

MAX_PANELS = 12
_MAX_PANEL_PREFIX_LENGTH = 16
# Widths in x units, where adjacent levels are 1 apart.
_DODGE_WIDTH = 0.7
_LEVEL_JITTER_SPACING = 0.9


def _build_line_grid(predictor: Predictor, marked_values: Floats) -> Floats:
    """Return x values that cover the data and `marked_values`, with both sides of each jump."""
    grid = predictor.build_grid()
    if not predictor.is_interval_valued:
        return np.sort(grid)
    bounds = np.concatenate([predictor.range, marked_values])
    sides = [side for jump in predictor.jumps or () for side in (jump.lower, jump.upper)]
    return np.unique([*np.linspace(bounds.min(), bounds.max(), len(grid)), *sides, *marked_values])


class FittedPlot:
    """Each group is a series and each facet a panel.

    If the model predicts the probability of each answer, the answers are the series, and each
    combination of a facet and a group is a panel.
    """

    def __init__(
        self,
        reference_grid: ReferenceGrid,
        layout: PlotLayout,
        facets: Grouping,
        held_values: Mapping[str, float],
        marked_x: Floats,
    ) -> None:
        self.reference_grid, self.fit = reference_grid, reference_grid.fit
        self.layout, self.facets, self.held_values = layout, facets, held_values
        self.varied_names = layout.varied_names | facets.predictor_names
        self.has_answers = len(self.fit.prediction_requests) > 1
        self.group_indices = layout.select_largest_groups()
        self.facet_indices = PlotLayout(None, facets, layout.frequencies).select_largest_groups(
            MAX_PANELS // len(self.group_indices) if self.has_answers else MAX_PANELS
        )
        predictor, data = layout.x_predictor, self.fit.model_frame.data
        self.is_continuous = predictor is not None and predictor.is_continuous
        self.x_grid: Floats
        if predictor is None:
            self.x_grid, self.x_axis = np.zeros(1), Axis.from_levels("", ["all rows"])
        elif self.is_continuous:
            self.x_grid = _build_line_grid(predictor, marked_x)
            self.x_axis = Axis.from_column(
                format_variable_name(data, predictor.name), predictor.column
            )
        else:
            self.x_grid = np.array(list(predictor.levels.values()))
            self.x_axis = Axis.from_levels(
                format_variable_name(data, predictor.name), list(predictor.levels)
            )
        self.is_marked = np.isin(self.x_grid, marked_x) & self.is_continuous

    def _compute_curves(self, confidence_level: float) -> Floats:
        """Return the estimate and its bounds, of shape (facet, group, answer, 3, x)."""
        shape = len(self.facet_indices), len(self.group_indices), len(self.x_grid)
        facet_positions, group_positions, x_positions = np.indices(shape).reshape(3, -1)
        values: dict[str, Floats | float] = dict(self.held_values)
        for grouping, indices, positions in (
            (self.facets, self.facet_indices, facet_positions),
            (self.layout.grouping, self.group_indices, group_positions),
        ):
            values |= {
                name: column[indices][positions] for name, column in grouping.to_columns().items()
            }
        if predictor := self.layout.x_predictor:
            values[predictor.name] = self.x_grid[x_positions]
        design_rows, link = self.reference_grid.build_design_rows(values), self.fit.link
        curves = [
            (
                link.apply_inverse_link(estimates.value),
                *estimates.compute_confidence_interval(confidence_level, link),
            )
            for request in self.fit.prediction_requests
            for estimates in (self.reference_grid.estimate_predictions(design_rows, request),)
        ]
        return np.reshape(curves, (len(curves), 3, *shape)).transpose(2, 3, 0, 1, 4)

    def _build_series_layers(
        self, curves: Floats, series: Sequence[tuple[str, int]]
    ) -> list[Layer]:
        """Draw `curves`, of shape (series, 3, x), with the labels and colours of `series`."""
        layers: list[Layer] = []
        offsets = _compute_dodge_offsets(len(series))
        for (label, colour), curve, offset in zip(series, curves, offsets, strict=True):
            if not self.is_continuous:
                x = np.arange(len(self.x_grid)) + offset
                layers += _build_estimate_layers(x, curve, colour if label else "ink", label)
                continue
            layers += [
                Band(self.x_grid, curve[1], curve[2], colour),
                Line(self.x_grid, curve[0], colour, label),
            ]
            if self.is_marked.any():
                layers += _build_estimate_layers(
                    self.x_grid[self.is_marked], curve[:, self.is_marked], "ink"
                )
        return layers

    def _compute_point_positions(self) -> tuple[Floats, Floats, bool]:
        """Return x and y of the observations, and whether either is jittered."""
        predictor, grouping, frame = (
            self.layout.x_predictor,
            self.layout.grouping,
            self.fit.model_frame,
        )
        y, group_count = add_jitter(frame.y, 1), len(self.group_indices)
        if predictor and self.is_continuous:
            values = predictor.values
            x = add_jitter(values)
            return x, y, x is not values or y is not frame.y
        x = np.zeros(len(y))
        if predictor:
            codes = predictor.factor.take(frame.rows).get_level_indices(list(predictor.levels))
            x = np.where(codes < 0, np.nan, codes)
        if group_count == len(grouping.labels) and grouping.group_indices.min() >= 0:
            x = x + _compute_dodge_offsets(group_count)[grouping.group_indices]
        return add_jitter(x, spacing=_LEVEL_JITTER_SPACING / group_count), y, True

    def _build_group_panels(self, curves: Floats) -> tuple[list[Panel], bool]:
        """Return one panel per facet, and whether the points are jittered."""
        grid, grouping = self.reference_grid, self.layout.grouping
        labels, colours = format_group_labels(grid, grouping), get_group_colours(grid, grouping)
        shown_colours = remove_duplicate_colours(colours[index] for index in self.group_indices)
        series = [
            (labels[index], colour)
            for index, colour in zip(self.group_indices, shown_colours, strict=True)
        ]
        x, y, is_jittered = self._compute_point_positions()
        groups = PointGroups(grouping.group_indices, [("", colour) for _, colour in series])
        is_complete = len(labels) == 1 or (
            len(series) == len(labels) and grouping.group_indices.min() >= 0
        )
        points = build_scatter_layers(self.fit, x, y, groups if is_complete else None, "muted")
        titles, panels = _format_panel_titles(grid, self.facets), []
        for index, facet_curves in zip(self.facet_indices, curves, strict=True):
            layers = points
            if self.facets.name:
                is_in_facet = np.zeros(len(self.fit.model_frame.data), bool)
                is_in_facet[self.fit.model_frame.rows] = self.facets.group_indices == index
                layers = [_select_points(layer, is_in_facet) for layer in points]
            panels.append(
                Panel(
                    titles[index], [*layers, *self._build_series_layers(facet_curves[:, 0], series)]
                )
            )
        return panels, is_jittered

    def _build_answer_panels(self, curves: Floats) -> list[Panel]:
        series = list(get_answer_colours(self.fit).items())
        facet_titles = _format_panel_titles(self.reference_grid, self.facets)
        group_titles = _format_panel_titles(self.reference_grid, self.layout.grouping)
        return [
            Panel(
                ", ".join(filter(None, (facet_titles[facet_index], group_titles[group_index]))),
                self._build_series_layers(group_curves, series),
            )
            for facet_index, facet_curves in zip(self.facet_indices, curves, strict=True)
            for group_index, group_curves in zip(self.group_indices, facet_curves, strict=True)
        ]

    def _describe_conditions(self, curves: Floats) -> str:
        grid, spec = self.reference_grid, self.fit.spec
        extrapolated_names = [
            quote_name(format_variable_name(self.fit.model_frame.data, name))
            for name, value in self.held_values.items()
            if name not in self.varied_names
            and (predictor := grid.predictors[name]).is_interval_valued
            and not predictor.range[0] <= value <= predictor.range[1]
        ]
        omission_notes = (
            f"The {len(indices)} {'largest' if grouping.group_indices.max() >= 0 else 'first'} of "
            f"{len(grouping.labels):,} {noun} are drawn."
            for grouping, indices, noun in (
                (self.layout.grouping, self.group_indices, "groups"),
                (self.facets, self.facet_indices, "panels"),
            )
            if len(indices) < len(grouping.labels)
        )
        return join_sentences(
            describe_inference_settings(self.fit) if spec.is_robust or spec.weights else "",
            describe_held_values(grid, self.varied_names, self.held_values),
            f"Outside the observed range: {format_list(extrapolated_names)}."
            if extrapolated_names
            else "",
            describe_determined_predictors(grid, self.varied_names),
            "Values that the data cannot determine are not drawn."
            if np.isnan(curves[..., 0, :]).any()
            else "",
            *omission_notes,
        )

    def _format_title(self) -> str:
        if self.has_answers or (self.fit.event_title and self.fit.family.scale_name):
            title = "Fitted probabilities"
        elif self.is_continuous:
            title = (
                "Fitted lines" if self.layout.grouping.name or self.facets.name else "Fitted line"
            )
        else:
            title = "Fitted means"
        names = [
            quote_name(format_grouping_title(self.reference_grid, grouping.name))
            for grouping in (self.layout.grouping, self.facets)
            if grouping.name
        ]
        return f"{title} by {format_list(names)}" if names else title

    def build_figure(self, confidence_level: float) -> Figure:
        grid, curves, points_note = self.reference_grid, self._compute_curves(confidence_level), ""
        if self.has_answers:
            panels, is_jittered = self._build_answer_panels(curves), False
            y_title, legend_title = "Probability of the answer", format_outcome_name(self.fit)
        else:
            panels, is_jittered = self._build_group_panels(curves)
            y_title, legend_title = (
                format_prediction_title(self.fit),
                format_legend_title(grid, self.layout.grouping),
            )
            if (
                self.facets.name
                and grid.grouping_predictors[self.facets.name][0].is_interval_valued
            ):
                points_note = "Each point is in the panel nearest to its value."
        interval_note = (
            f"{'Bands' if self.is_continuous else 'Bars'} are {format_percent(confidence_level)} "
            "confidence intervals."
            if np.isfinite(curves[..., 1, :]).any()
            else ""
        )
        has_marks = np.isfinite(curves[..., 0, self.is_marked]).any()
        caption = join_sentences(
            "Dots mark the predictions in the table." if has_marks else "",
            interval_note,
            self._describe_conditions(curves),
            points_note,
            JITTER_NOTE if is_jittered else "",
        )
        is_split = bool(panels[0].title)
        return Figure(
            self._format_title(),
            self.x_axis,
            Axis(y_title),
            () if is_split else panels[0].layers,
            caption,
            self.fit.spec.formula.column_names,
            facets=panels if is_split else (),
            legend_title=legend_title,
            element_notes={FigureElement.POINTS: points_note},
        )


def _compute_dodge_offsets(count: int) -> Floats:
    return (np.arange(count) - (count - 1) / 2) * _DODGE_WIDTH / count


def _format_panel_titles(reference_grid: ReferenceGrid, grouping: Grouping) -> Sequence[str]:
    """Return the group labels, after the variable's name if they lack it and it is short."""
    title = format_legend_title(reference_grid, grouping)
    prefix = f"{title}: " if 0 < len(title) <= _MAX_PANEL_PREFIX_LENGTH else ""
    return [prefix + label for label in format_group_labels(reference_grid, grouping)]


def _select_points(points: Layer, row_mask: Bools) -> Points:
    """Keep the points whose dataset row is True in `row_mask`."""
    assert isinstance(points, Points), f"expected Points, got {type(points).__name__}"
    assert points.row_indices is not None, "points.row_indices is None, expected linked points"
    mask = row_mask[points.row_indices]
    return replace(points, x=points.x[mask], y=points.y[mask], row_indices=points.row_indices[mask])


def _build_estimate_layers(
    x: Floats, curve: Floats, colour: Colour, label: str = ""
) -> list[Layer]:
    means, lower, upper = curve
    return [
        build_intervals(x, lower, x, upper, colour),
        Points(x, means, colour, label, is_estimate=True),
    ]
