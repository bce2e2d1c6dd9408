"""The effect of one predictor at each value of a moderator, as a plot and as a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass

from workbench.errors import UserError, format_list
from workbench.project.figure_options import FigureElement
from workbench.report.descriptions import (
    describe_inference_settings,
    format_scale_title,
    join_sentences,
)
from workbench.report.effect_phrases import describe_held_values, describe_scale, quote_predictor
from workbench.report.figure import Axis, Band, Figure, Layer, Line, ReferenceLine
from workbench.report.fitted_line_controls import add_held_value_controls
from workbench.report.group_colours import get_group_colours
from workbench.report.group_labels import format_group_labels, format_grouping_title
from workbench.report.model_plots import MAX_GROUPS, PlotLayout, plot_intervals
from workbench.report.names import format_variable_name, quote_name
from workbench.report.numbers import format_percent
from workbench.report.page import Page
from workbench.stats.estimands.effects import (
    UNTESTED_SIGN,
    build_effect_contrasts,
    find_johnson_neyman_intervals,
    is_nonlinear,
)
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid

MODERATOR_POINT_COUNT = 80


@dataclass(frozen=True)
class ConditionalEffect:
    layout: PlotLayout
    moderator: Predictor | None  # None if there is one effect for each group
    held_values: Mapping[str, float]


def _has_single_effect(predictor: Predictor) -> bool:
    if predictor.is_interval_valued:
        return predictor.dependence.has_slope
    return len(predictor.levels) == 2


def _find_numeric_moderator(reference_grid: ReferenceGrid, layout: PlotLayout) -> Predictor | None:
    """Return the continuous predictor along which the effect of `layout.x` varies, or None.

    This is the grouping variable if it is continuous and interacts with `layout.x`. Otherwise it
    is `layout.x` if that is nonlinear and does not interact with the grouping.
    """
    assert layout.x_predictor is not None, "layout.x is None, expected a predictor"
    grouping_predictor = reference_grid.predictors.get(layout.grouping.name)
    if (
        grouping_predictor
        and grouping_predictor.is_interval_valued
        and grouping_predictor.name in reference_grid.find_moderators(layout.x_predictor.name)
    ):
        return grouping_predictor
    return (
        layout.x_predictor
        if is_nonlinear(reference_grid, layout.x_predictor)
        and not layout.grouping.predictor_names
        & reference_grid.find_moderators(layout.x_predictor.name)
        else None
    )


def _find_unconditioned_names(reference_grid: ReferenceGrid, layout: PlotLayout) -> set[str]:
    """Return the predictors that the plot varies, or on which the effect of x does not depend.

    It depends on the moderators of x and, if it is nonlinear, on x itself.
    """
    predictor, moderator = layout.x_predictor, _find_numeric_moderator(reference_grid, layout)
    assert predictor is not None, "layout.x is None, expected a predictor"
    relevant_names = reference_grid.find_moderators(predictor.name) | (
        {predictor.name} if is_nonlinear(reference_grid, predictor) else set()
    )
    varied_names = {moderator.name} if moderator else layout.grouping.predictor_names
    return set(reference_grid.predictors) - relevant_names | varied_names


def add_effect_condition_controls(
    page: Page, reference_grid: ReferenceGrid, layout: PlotLayout
) -> dict[str, float]:
    """Return the value of each predictor that is held fixed and changes the effect of x."""
    return add_held_value_controls(
        page, reference_grid, _find_unconditioned_names(reference_grid, layout)
    )


def _describe_effect_conditions(
    reference_grid: ReferenceGrid, layout: PlotLayout, held_values: Mapping[str, float]
) -> str:
    return describe_held_values(
        reference_grid, _find_unconditioned_names(reference_grid, layout), held_values
    )


def describe_significance_regions(
    page: Page, reference_grid: ReferenceGrid, layout: PlotLayout, held_values: Mapping[str, float]
) -> str:
    """Describe where the effect of x differs from zero; "" unless a number moderates it."""
    predictor, moderator = layout.x_predictor, _find_numeric_moderator(reference_grid, layout)
    if not (predictor and moderator and _has_single_effect(predictor)):
        return ""
    fit, confidence_level = reference_grid.fit, page.options.confidence_level
    sign_labels = {
        1: "positive",
        0: "not distinguishable from zero",
        -1: "negative",
        UNTESTED_SIGN: "not testable",
    }
    range_descriptions = [
        f"{sign_labels[sign]} from {moderator.format_value(low)} to {moderator.format_value(high)}"
        for low, high, sign in find_johnson_neyman_intervals(
            reference_grid, predictor, moderator, confidence_level, held_values
        )
    ]
    effect_name = "slope" if predictor.jumps != [] else "effect"
    scale_clause = f" on the {describe_scale(fit)}" if fit.family.scale_name else ""
    return join_sentences(
        f"Over the range of {quote_predictor(fit, moderator.name)}, at "
        f"{format_percent(confidence_level)} confidence, the {effect_name} of "
        f"{quote_predictor(fit, predictor.name)}{scale_clause} is "
        f"{format_list(range_descriptions)}.",
        _describe_effect_conditions(reference_grid, layout, held_values),
    )


def plot_marginal_effect(
    page: Page, reference_grid: ReferenceGrid, layout: PlotLayout, held_values: Mapping[str, float]
) -> Figure:
    fit, predictor, grouping, confidence_level = (
        reference_grid.fit,
        layout.x_predictor,
        layout.grouping,
        page.options.confidence_level,
    )
    assert predictor is not None, "layout.x is None, expected a predictor"
    name = quote_predictor(fit, predictor.name)
    if predictor.is_interval_valued and not _has_single_effect(predictor):
        raise UserError(
            f"{name} enters only in steps, so it has jumps and no slope. Average effects lists "
            "the jumps."
        )
    if not _has_single_effect(predictor):
        raise UserError(
            f"{name} has one contrast for each level, not a single marginal effect. "
            "Select a continuous or binary variable as x."
        )
    moderator = _find_numeric_moderator(reference_grid, layout)
    page.record_input(ConditionalEffect(layout, moderator, held_values))
    axis_title = (
        f"{'Slope' if predictor.is_interval_valued else 'Gap'} in {format_scale_title(fit)}"
    )
    interval_note = f"With {format_percent(confidence_level)} confidence intervals."
    caption = join_sentences(
        interval_note,
        describe_inference_settings(fit),
        _describe_effect_conditions(reference_grid, layout, held_values),
    )
    if moderator is None:
        group_indices = layout.select_largest_groups(MAX_GROUPS)
        group_values = {key: values[group_indices] for key, values in grouping.to_columns().items()}
        estimates = reference_grid.estimate_contrasts(
            build_effect_contrasts(reference_grid, predictor, {**held_values, **group_values})
        )
        all_labels = format_group_labels(reference_grid, grouping)
        all_colours = get_group_colours(reference_grid, grouping)
        labels = [all_labels[index] or "All rows" for index in group_indices]
        colours = [all_colours[index] for index in group_indices]
        grouping_title = quote_name(format_grouping_title(reference_grid, grouping.name))
        title = f"Effect of {name}" + (f" by {grouping_title}" if grouping.name else "")
        return plot_intervals(
            title,
            axis_title,
            labels,
            estimates.value,
            estimates.compute_confidence_interval(confidence_level),
            caption,
            colours=colours,
        )
    moderator_values = moderator.build_grid(MODERATOR_POINT_COUNT)
    estimates = reference_grid.estimate_contrasts(
        build_effect_contrasts(
            reference_grid, predictor, {**held_values, moderator.name: moderator_values}
        )
    )
    boundary_lines = [
        ReferenceLine(x=low)
        for low, _, _ in find_johnson_neyman_intervals(
            reference_grid, predictor, moderator, confidence_level, held_values
        )[1:]
    ]
    layers: list[Layer] = [
        Band(moderator_values, *estimates.compute_confidence_interval(confidence_level)),
        Line(moderator_values, estimates.value),
        ReferenceLine(y=0),
        *boundary_lines,
    ]
    caption = join_sentences(
        caption,
        "At an upright line the band starts or stops excluding zero." if boundary_lines else "",
    )
    return Figure(
        f"Effect of {name} along {quote_predictor(fit, moderator.name)}",
        Axis.from_column(
            format_variable_name(fit.model_frame.data, moderator.name), moderator.column
        ),
        Axis(axis_title),
        layers,
        caption,
        element_notes={FigureElement.BANDS: interval_note},
    )
