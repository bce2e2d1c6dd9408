"""Plots of the variables themselves: histogram, scatter plot and box plot."""

import numpy as np

from workbench.report.describe_context import DescribeContext
from workbench.report.descriptions import join_sentences
from workbench.report.figure import Axis, Bars, Figure, Layer, Points, add_jitter, build_segments
from workbench.report.group_colours import get_level_colours
from workbench.report.names import quote_name
from workbench.stats.descriptive import summaries as describe
from workbench.stats.descriptive.tables import compute_box_statistics

MAX_BOX_PLOT_GROUPS = 40
BOX_HALF_WIDTH = 0.25
WHISKER_LINE_WIDTH = 1.5


def build_histogram(context: DescribeContext) -> Figure:
    name = context.add_variable_control("numeric_variable", "of", True)
    edges, counts = describe.compute_histogram(context.data[name].values, context.weights)
    y_axis = Axis("Sum of weights" if context.has_weighted_counts else context.count_title)
    return Figure(
        f"Histogram of {quote_name(context.format_name(name))}",
        Axis.from_column(context.format_name(name), context.data[name]),
        y_axis,
        [Bars(edges[:-1], edges[1:], 0 * counts, counts)],
        context.weights_note,
    )


def build_scatter_plot(context: DescribeContext) -> Figure:
    y_name, x_name = (
        context.add_variable_control("numeric_variable", "y", True),
        context.add_variable_control("x_variable", "x", True, 1),
    )
    is_finite = np.isfinite(context.data[x_name].values) & np.isfinite(context.data[y_name].values)
    rows = np.flatnonzero(context.weights.exclude_zero_weights(is_finite))
    values = context.data[x_name].values[rows], context.data[y_name].values[rows]
    points = Points(add_jitter(values[0]), add_jitter(values[1], 1), row_indices=rows)
    caption = join_sentences(
        "Points are jittered." if points.x is not values[0] or points.y is not values[1] else "",
        "Each point is one row, whatever its weight." if context.weights_note else "",
    )
    return Figure(
        " against ".join(quote_name(context.format_name(name)) for name in (y_name, x_name)),
        Axis.from_column(context.format_name(x_name), context.data[x_name]),
        Axis.from_column(context.format_name(y_name), context.data[y_name]),
        [points],
        caption,
        [y_name, x_name],
    )


def build_box_plot(context: DescribeContext, group_name: str | None, name: str = "") -> Figure:
    name = name or context.add_variable_control("numeric_variable", "of", True)
    values = context.data[name].values
    groups = (
        describe.group_rows_by_level(context.get_factor(group_name))
        if group_name
        else {"all rows": np.arange(len(values))}
    )
    colour_by_level = get_level_colours(context.data, group_name) if group_name else {}
    colours = {level: colour_by_level.get(level, 0) for level in list(groups)[:MAX_BOX_PLOT_GROUPS]}
    layers: list[Layer] = []
    for index, (level, colour) in enumerate(colours.items()):
        if (box := compute_box_statistics(values, context.weights, groups[level])) is None:
            continue
        x_positions, half_widths = np.full(3, float(index)), np.array([0, 0, BOX_HALF_WIDTH])
        outlier_x = np.full(len(box.outlier_rows), float(index))
        layers += [
            Bars(
                x_positions[:1] - BOX_HALF_WIDTH,
                x_positions[:1] + BOX_HALF_WIDTH,
                np.array([box.lower_quartile]),
                np.array([box.upper_quartile]),
                colour,
            ),
            build_segments(
                x_positions - half_widths,
                np.array([box.lower_whisker, box.upper_quartile, box.median]),
                x_positions + half_widths,
                np.array([box.lower_quartile, box.upper_whisker, box.median]),
                "ink",
                WHISKER_LINE_WIDTH,
            ),
            Points(outlier_x, values[box.outlier_rows], colour, row_indices=box.outlier_rows),
        ]
    caption = join_sentences(
        "Boxes span the quartiles; whiskers reach up to 1.5 boxes further.",
        context.weights_note,
        f"The first {MAX_BOX_PLOT_GROUPS} groups." if len(groups) > MAX_BOX_PLOT_GROUPS else "",
    )
    title = context.format_pair(name, group_name) if group_name else context.format_name(name)
    return Figure(
        title,
        Axis.from_levels(context.format_name(group_name or ""), list(colours)),
        Axis.from_column(context.format_name(name), context.data[name]),
        layers,
        caption,
        [name],
        group_colours=colours if group_name else {},
    )
