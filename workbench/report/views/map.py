"""Map view: a choropleth of a variable, the fitted values or the residuals."""

import math
from collections.abc import Iterator

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind, create_numeric_column
from workbench.data.dataset import Dataset
from workbench.errors import UserError, format_count
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.explore import MapSettings
from workbench.report.descriptions import (
    format_outcome_name,
    join_sentences,
)
from workbench.report.figure import PALETTE, Axis, Figure, PolygonLayer
from workbench.report.names import (
    format_variable_name,
)
from workbench.report.numbers import format_significant
from workbench.report.page import EmptyViewError, Page, Plot

MISSING_COLOUR = "#bdbdbd"
# ColorBrewer's YlGnBu and RdBu (Cynthia Brewer). RdBu's midpoint is darkened to contrast with
# a white background.
_SEQUENTIAL_PALETTE = ("#ffffcc", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#0c2c84")
_DIVERGING_PALETTE = ("#2166ac", "#67a9cf", "#d1e5f0", "#f0ede4", "#fddbc7", "#ef8a62", "#b2182b")
# The NUL prefix distinguishes these colour variables from column names.
OUTCOME, FITTED, RESIDUALS = "\0outcome", "\0fitted", "\0residuals"
LEGEND_OVERFLOW_COLOUR = "#ffffff"
MIN_LATITUDE_COSINE = 0.1  # limits the aspect ratio near the poles
MIN_LEGEND_DIGITS, MAX_LEGEND_DIGITS = 3, 17
CLASS_EDGE_DIGITS = 15  # significant digits; rounding removes floating-point error
CONSTANT_RANGE_TOLERANCE = 1e-12  # relative to the largest absolute value
STEP_MULTIPLIERS = (1, 2, 3, 4, 5, 6, 8, 10, 20, 50)  # of a power of 10


def find_shape_column(data: Dataset) -> Column | None:
    return next((column for column in data.columns.values() if column.shapes is not None), None)


def _has_residuals(page: Page) -> bool:
    try:
        return bool(page.analysis.get_fit().get_residuals())
    except UserError:
        return False


def build_page(page: Page) -> None:
    data, formula = page.analysis.data, page.project.model.formula
    names = [name for name, column in data.columns.items() if column.shapes is None]
    options = {FITTED: "Fitted values", RESIDUALS: "Residuals"} if _has_residuals(page) else {}
    options |= {name: format_variable_name(data, name) for name in names}
    if not options:
        raise EmptyViewError(
            "The data has shapes but no variables. Use Data ▸ Join another file to add variables."
        )
    default_variable = next(
        (
            name
            for name in (
                *formula.column_names,
                *sorted(names, key=lambda name: data[name].is_coded),
            )
            if name in options
        ),
        None,
    )

    def build_plot() -> Figure:
        colour_variable = page.add_choice_control(
            SettingKey(MapSettings, "colour_variable"), "Colour by", options, default_variable
        )
        return build_map_figure(
            page,
            colour_variable,
            page.add_choice_control(
                SettingKey(MapSettings, "use_quantiles"),
                "Classes",
                {False: "Equal steps", True: "Equal counts"},
            ),
        )

    page.add_figures(Plot("map", "Map", build_plot))


def build_map_figure(page: Page, colour_variable: str, use_quantiles: bool = False) -> Figure:
    data = page.analysis.data
    geometry = find_shape_column(data)
    assert geometry is not None and geometry.shapes is not None, "the data has no shape column"
    if colour_variable in (OUTCOME, FITTED, RESIDUALS):
        fit, values = page.require_fit(), np.full(len(data), np.nan)
        if colour_variable == OUTCOME:
            prefix, values[fit.model_frame.rows] = "", fit.model_frame.y
        elif colour_variable == FITTED:
            prefix, values[fit.model_frame.rows] = "Fitted ", fit.fitted
        else:
            prefix, values[fit.model_frame.rows] = "Residuals of ", fit.residuals
        column, title = create_numeric_column(values), prefix + format_outcome_name(fit)
    else:
        column, title = data[colour_variable], format_variable_name(data, colour_variable)
    shape_codes, first_rows = np.unique(geometry.values, return_index=True)
    shape_indices, rows = shape_codes[shape_codes >= 0], first_rows[shape_codes >= 0]
    if not len(rows):
        raise UserError(
            f"The shape is missing in every row ({format_count(len(data), 'row')}). "
            "Check the filter and join steps."
        )
    fill_colours, legend_entries = _assign_colours(column.take(rows), use_quantiles)
    y_min, y_max = (
        geometry.shapes.bounds[shape_indices, 1].min(),
        geometry.shapes.bounds[shape_indices, 3].max(),
    )
    aspect_ratio = (
        1 / max(math.cos(math.radians((y_min + y_max) / 2)), MIN_LATITUDE_COSINE)
        if geometry.shapes.is_geographic
        else 1.0
    )
    missing_shape_count = int(geometry.missing_mask.sum())
    caption = join_sentences(
        f"Not drawn, having no shape: {format_count(missing_shape_count, 'row')}."
        if missing_shape_count
        else "",
        "Where several rows share a place, the first is shown."
        if len(rows) + missing_shape_count < len(data)
        else "",
    )
    tooltip_variables = [
        *_find_region_name_column(data),
        *([] if colour_variable[0] == "\0" else [colour_variable]),
        *(name for name in page.project.model.formula.column_names if name in data),
    ]
    return Figure(
        title,
        Axis(),
        Axis(),
        [
            PolygonLayer(
                geometry.shapes,
                shape_indices,
                rows,
                fill_colours,
                legend_entries,
                column.values if colour_variable[0] == "\0" else None,
            )
        ],
        caption,
        list(dict.fromkeys(tooltip_variables)),
        aspect_ratio,
    )


def _find_region_name_column(data: Dataset) -> list[str]:
    """Return a list of at most one column name that identifies the regions.

    Among the columns with non-numeric levels, prefer one with "name" in its name, then the one
    with the most levels. Fall back to the first column that has levels.
    """
    text_columns = {
        name: column
        for name, column in data.columns.items()
        if column.levels and not column.levels[0].isdigit()
    }
    ranked_names = sorted(
        text_columns, key=lambda name: ("name" not in name.lower(), -len(text_columns[name].levels))
    )
    return ranked_names[:1] or [name for name, column in data.columns.items() if column.levels][:1]


def _assign_colours(column: Column, use_quantiles: bool) -> tuple[list[str], list[tuple[str, str]]]:
    """Return the fill colour of each row of `column`, and the (label, colour) legend entries."""
    if column.is_categorical or column.is_binary:
        factor = column.as_factor()
        palette = [PALETTE[i % len(PALETTE)] for i in range(len(factor.levels))]
        class_indices, present_codes = (
            factor.values,
            np.flatnonzero(factor.count_by_level()).tolist(),
        )
        legend_entries = [(factor.levels[i], palette[i]) for i in present_codes[: len(PALETTE)]]
        if (overflow_count := len(present_codes) - len(legend_entries)) > 0:
            legend_entries.append(
                (f"{overflow_count:,} more, in the same colours", LEGEND_OVERFLOW_COLOUR)
            )
    else:
        is_finite = np.isfinite(column.values)
        edges, palette = _compute_classes(column.values[is_finite], use_quantiles)
        class_indices = np.where(
            is_finite, np.searchsorted(edges[1:-1], column.values, side="right"), -1
        )
        significant_digits = next(
            digits
            for digits in range(MIN_LEGEND_DIGITS, MAX_LEGEND_DIGITS + 1)
            if len({format_significant(edge, digits) for edge in edges}) == len(set(edges.tolist()))
        )
        edge_labels = [
            format_significant(edge, significant_digits)
            if column.kind == Kind.NUMBER
            else column.format_value(edge)
            for edge in edges
        ]
        legend_entries = []
        if is_finite.any():
            legend_entries = [
                (f"{edge_labels[i]} to {edge_labels[i + 1]}", colour)
                for i, colour in enumerate(palette)
            ]
    fill_colours = [[*palette, MISSING_COLOUR][index] for index in class_indices.tolist()]
    if (class_indices < 0).any():
        legend_entries.append(("missing", MISSING_COLOUR))
    return fill_colours, legend_entries


def _generate_class_widths(min_step: float) -> Iterator[float]:
    """Return the round class widths of at least `min_step`, in ascending order."""
    power = 10.0 ** math.floor(math.log10(min_step))
    return (multiplier * power for multiplier in STEP_MULTIPLIERS if multiplier * power >= min_step)


def _compute_classes(values: Floats, use_quantiles: bool) -> tuple[Floats, list[str]]:
    """Return class edges and colours. `values` of both signs get a diverging scale around 0."""
    if not len(values) or np.ptp(values) <= CONSTANT_RANGE_TOLERANCE * np.abs(values).max():
        return np.repeat(values[:1] if len(values) else 0.0, 2), [
            _SEQUENTIAL_PALETTE[len(_SEQUENTIAL_PALETTE) // 2]
        ]
    if values.min() < 0 < values.max():
        class_count = len(_DIVERGING_PALETTE)
        proportions = np.arange(1, class_count + 1, 2) / class_count
        positive_edges = (
            np.quantile(np.abs(values[values != 0]), proportions)
            if use_quantiles
            else class_count
            * proportions
            * next(_generate_class_widths(np.abs(values).max() / class_count))
        )
        return np.concatenate([-positive_edges[::-1], positive_edges]), list(_DIVERGING_PALETTE)
    max_class_count = len(_SEQUENTIAL_PALETTE)
    if use_quantiles:
        edges = np.unique(np.quantile(values, np.linspace(0, 1, max_class_count + 1)))
    else:
        candidate_edges = (
            step * np.arange(np.floor(values.min() / step), np.ceil(values.max() / step) + 1)
            for step in _generate_class_widths(float(np.ptp(values)) / max_class_count)
        )
        edges = next(
            candidate for candidate in candidate_edges if len(candidate) <= max_class_count + 1
        )
        edges = np.array([float(f"{edge:.{CLASS_EDGE_DIGITS}g}") for edge in edges])
    return edges, [
        _SEQUENTIAL_PALETTE[i]
        for i in np.linspace(0, len(_SEQUENTIAL_PALETTE) - 1, len(edges) - 1).round().astype(int)
    ]
