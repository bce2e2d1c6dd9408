"""The interpretation that Summary shows while no coefficient is selected."""

import math

import numpy as np

from workbench.errors import format_list
from workbench.report.descriptions import join_sentences
from workbench.report.effect_phrases import describe_scale, quote_predictor
from workbench.report.interpretation import interpret_column
from workbench.report.numbers import NumberFormatter, format_percent, format_significant
from workbench.stats.design.terms import BoundTerm
from workbench.stats.estimands.effects import build_effect_contrasts
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.inference import estimate_linear_combinations, run_type_ii_test
from workbench.stats.model_values import ParameterRole

MAX_SUMMARIZED_LEVELS = 6
MAX_SUMMARIZED_COEFFICIENTS = 3


def summarize_main_result(
    reference_grid: ReferenceGrid, formatter: NumberFormatter, confidence_level: float
) -> str:
    """Describe the slopes by group if the model has them, otherwise its first coefficients."""
    fit = reference_grid.fit
    for term in fit.design.terms:
        if text := _describe_group_slopes(reference_grid, term, formatter, confidence_level):
            return text
    first_index = int(fit.design.has_intercept and fit.design.column_count > 1)
    candidates = [
        index
        for index in fit.get_parameter_indices(ParameterRole.COEFFICIENT)
        if index >= first_index and fit.free_parameter_mask[index]
    ]
    estimable_indices = [index for index in candidates if fit.estimable_mask[index]]
    column_indices = (
        estimable_indices[:MAX_SUMMARIZED_COEFFICIENTS]
        or candidates[:1]
        or fit.reported_indices[:1]
    )
    return "\n".join(
        dict.fromkeys(
            interpret_column(reference_grid, index, confidence_level) for index in column_indices
        )
    )


def _find_slope_and_group(
    reference_grid: ReferenceGrid, term: BoundTerm
) -> tuple[Predictor, Predictor] | None:
    """Return (x, g) if `term` is x:g and the slope of x is one number for each level of g."""
    if not len(term.variables) == len(term.predictor_names) == 2:
        return None
    x, group = sorted(
        (reference_grid.predictors[name] for name in term.predictor_names),
        key=lambda predictor: not predictor.is_continuous,
    )
    is_slope_by_group = (
        x.is_continuous
        and group.is_categorical
        and [variable.title for variable in x.variables] == [x.name]
        and [variable.title for variable in group.variables] == [group.name]
        and reference_grid.find_moderators(x.name) == {group.name}
        and len(group.levels) <= MAX_SUMMARIZED_LEVELS
    )
    return (x, group) if is_slope_by_group else None


def _describe_group_slopes(
    reference_grid: ReferenceGrid,
    term: BoundTerm,
    formatter: NumberFormatter,
    confidence_level: float,
) -> str:
    """Describe each group's slope and their differences, or return "" if `term` has none."""
    if not (predictors := _find_slope_and_group(reference_grid, term)):
        return ""
    fit, (x, group) = reference_grid.fit, predictors
    levels = sorted(group.levels, key=lambda level: level != group.reference_level)
    level_values = np.array([group.levels[level] for level in levels])
    slopes = estimate_linear_combinations(
        fit, build_effect_contrasts(reference_grid, x, {group.name: level_values})
    )
    if np.isnan(slopes.value).any():
        return ""
    other_slopes = (
        f"{format_significant(slope)} for {level}"
        for level, slope in zip(levels[1:], slopes.value[1:], strict=True)
    )
    text = (
        f"The slope of {describe_scale(fit)} on {quote_predictor(fit, x.name)} is "
        f"{format_significant(slopes.value[0])} where {quote_predictor(fit, group.name)} is "
        f"{levels[0]}, "
        f"{format_list(other_slopes)}."
    )
    if fit.is_perfect:
        return text
    test, conclusion = run_type_ii_test(fit, term), ""
    if any(term.level_offsets) and not math.isnan(test.p_value):
        verb = "differ" if test.p_value < 1 - confidence_level else "do not clearly differ"
        conclusion = f"The slopes {verb}: {formatter.describe_test(test)}."
    intervals = [
        f"{format_significant(lower)} to {format_significant(upper)} for {level}"
        + (" (sign undetermined)" if lower <= 0 <= upper else "")
        for level, lower, upper in zip(
            levels, *slopes.compute_confidence_interval(confidence_level), strict=True
        )
        if not math.isnan(lower)
    ]
    return join_sentences(
        text,
        conclusion,
        f"{format_percent(confidence_level)} intervals: {format_list(intervals)}."
        if intervals
        else "",
    )
