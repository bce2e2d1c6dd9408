"""The R code for average effects, conditional effects, and each group's intercept and slopes."""

import math

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.r_syntax import format_r_value
from workbench.errors import format_list
from workbench.project.view_settings.base import SettingKey
from workbench.project.view_settings.model import EffectsSettings
from workbench.report.average_comparison import AverageComparison
from workbench.report.average_effects import get_average_effects
from workbench.report.conditional_effects import MODERATOR_POINT_COUNT, ConditionalEffect
from workbench.report.group_equations import GroupSummands
from workbench.report.model_plots import MAX_GROUPS
from workbench.rscript.builder import NotReproducibleError
from workbench.rscript.formatting import format_named_rows
from workbench.rscript.inference import select_estimates
from workbench.rscript.items.canvas import Canvas
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.items.predictors import Dimension, PredictorCode
from workbench.stats.estimands.discontinuities import Jump
from workbench.stats.estimands.effects import build_effect_contrasts

_RELATIVE_STEP_SIZE = 1e-5
_JUMP_STEP_PROPORTION = 0.01  # of the distance between the observed values around a jump


def _find_jump_sides(jump: Jump) -> tuple[float, float]:
    """Return a value on each side of `jump`. Its observed neighbours would be data."""
    below, above = jump.observed_neighbours
    step = 10.0 ** math.floor(math.log10(_JUMP_STEP_PROPORTION * (above - below)))
    if jump.is_inclusive:
        return jump.threshold - step, jump.threshold
    return jump.threshold, jump.threshold + step


def _list_effect_calls(code: PredictorCode, name: str, count: int) -> list[str]:
    """Return a call for each of the `count` effects of the grouping `name`; [] if R has none."""
    grid, prefix = code.reference_grid, f"{code.model.name}, {code.rows}"
    predictor = grid.grouping_predictors[name][0]
    if not predictor.is_interval_valued:
        groups = list(grid.build_grouping(name).predictor_values)
        typical_values = {item.name: item.typical_value for item in grid.grouping_predictors[name]}
        reference = groups.pop(groups.index(typical_values) if typical_values in groups else 0)
        changes = [(reference, group) for group in groups]
    elif not predictor.dependence.step_nodes:
        return [f"average_slope({prefix}, {format_r_value(code.column_names[name])})"]
    elif not predictor.dependence.has_slope and len(jumps := predictor.jumps or ()) == count:
        changes = [({name: low}, {name: high}) for low, high in map(_find_jump_sides, jumps)]
    else:
        return []
    return [
        f"average_change({prefix}, {code.format_list(low)}, {code.format_list(high)})"
        for low, high in changes
    ]


def _require_average_effects(item: ScriptItem) -> tuple[str, list[str]]:
    """Return the table, whose effects vary fastest, and the predictors that it lacks."""
    code, builder, model = PredictorCode(item), item.builder, item.model
    effects, requests = (
        get_average_effects(item.page, code.reference_grid),
        model.fit.prediction_requests,
    )
    count = len(effects.labels) // len(requests)
    rows, indices, omitted_names = list[tuple[str, str]](), list[int](), list[str]()
    for name in dict.fromkeys(name for name, _ in effects.labels):
        own_indices = [index for index in range(count) if effects.labels[index][0] == name]
        if calls := _list_effect_calls(code, name, len(own_indices)):
            titles = (": ".join(effects.labels[index]) for index in own_indices)
            rows += zip(titles, calls, strict=True)
            indices += own_indices
        else:
            omitted_names.append(name)
    if not rows:
        raise NotReproducibleError(
            "The script does not separate a predictor's jumps from its slope."
        )
    if builder.register_key(table := f"{model.name}_effects"):
        builder.add_lines(
            f"effects <- {format_named_rows('list', rows)}",
            f"{table} <- wald_table(do.call(rbind, effects), {model.inference_arguments})",
        )
        order = [index + count * answer for index in indices for answer in range(len(requests))]
        builder.mask_estimates(table, select_estimates(effects.estimates, order))
        labels = "names(effects)"
        if len(requests) > 1:
            answers = ", ".join(format_r_value(request.category) for request in requests)
            labels = f'paste0(rep({labels}, each = {len(requests)}), ", P(", c({answers}), ")")'
        builder.add_lines(f"rownames({table}) <- make.unique({labels})")
    return table, omitted_names


def write_average_effects(item: ScriptItem) -> None:
    table, omitted_names = _require_average_effects(item)
    if omitted_names:
        item.builder.add_comment(
            f"Not reproduced: the jumps and slopes of {format_list(omitted_names)}."
        )
    item.builder.add_lines(table)


def write_average_comparison(item: ScriptItem) -> None:
    comparison, code = item.page.get_input(AverageComparison), PredictorCode(item)
    builder, model = item.builder, item.model
    builder.add_lines(
        f"change <- average_change({model.name}, {code.rows}, "
        f"{code.format_list(comparison.from_values)}, {code.format_list(comparison.to_values)})",
        f"{item.name} <- wald_table(change, {model.inference_arguments})",
    )
    builder.mask_estimates(item.name, comparison.estimates)
    builder.add_lines(item.name)


def write_average_effects_plot(item: ScriptItem) -> None:
    table, omitted_names = _require_average_effects(item)
    if omitted_names:
        raise NotReproducibleError(
            "The script does not separate a predictor's jumps from its slope."
        )
    if (answer_count := len(item.model.fit.prediction_requests)) == 1:
        Canvas(item).add_intervals(table)
        return
    count = len(get_average_effects(item.page, item.reference_grid).labels) // answer_count
    item.builder.add_lines(f"by_answer <- {table}[order(rep(1:{answer_count}, {count})), ]")
    Canvas(item).add_answer_intervals("by_answer", count, "estimate")


def write_conditional_effect_plot(item: ScriptItem) -> None:
    effect, code, canvas = item.page.get_input(ConditionalEffect), PredictorCode(item), Canvas(item)
    builder, model, name, moderator = item.builder, item.model, item.name, effect.moderator
    predictor, grouping = effect.layout.x_predictor, effect.layout.grouping
    assert predictor is not None, "layout.x_predictor is None, expected a predictor"
    if predictor.is_interval_valued and predictor.dependence.step_nodes:
        raise NotReproducibleError(
            "The script does not separate a predictor's jumps from its slope."
        )
    dimension = (
        code.build_sequence(moderator.name, moderator.build_grid(MODERATOR_POINT_COUNT))
        if moderator
        else Dimension.from_grouping(grouping, effect.layout.select_largest_groups(MAX_GROUPS))
    )
    columns, column = (
        code.add_grid([dimension], effect.held_values),
        code.format_column(predictor.name, "grid"),
    )
    builder.add_lines("low <- high <- grid")
    low, high = (code.format_column(predictor.name, frame) for frame in ("low", "high"))
    difference = f"linear_predictor({model.name}, high) - linear_predictor({model.name}, low)"
    if predictor.is_interval_valued:
        span = f"{predictor.range[1] - predictor.range[0]:.3g}"
        scale = f"pmin(as.numeric({column}), {span})" if predictor.range[0] > 0 else span
        builder.add_lines(
            f"step <- {_RELATIVE_STEP_SIZE} * {scale}  # for a central difference",
            f"{low} <- {column} - step",
            f"{high} <- {column} + step",
        )
        difference = f"({difference}) / (2 * step)"
    else:
        values = sorted(
            predictor.levels.values(), key=lambda value: value != predictor.typical_value
        )
        for target, value in zip((low, high), values, strict=True):
            builder.add_lines(f"{target} <- {code.format_values(predictor.name, [value])}")
    builder.add_lines(
        f"effect <- {difference}", f"{name} <- wald_table(effect, {model.inference_arguments})"
    )
    grid = code.reference_grid
    builder.mask_estimates(
        name, grid.estimate_contrasts(build_effect_contrasts(grid, predictor, columns))
    )
    if moderator is None:
        canvas.add_intervals(name)
        return
    builder.add_lines(f"{name}$x <- {code.format_position(moderator.name, 'grid')}")
    canvas.add_plot(
        f"{name}$x",
        f"0, {name}$estimate, {name}$lwr, {name}$upr",
        *canvas.format_curve(name, canvas.format_colours(0), "estimate"),
        "# Where the band starts or stops excluding zero, to the nearest point of the grid:",
        f"abline(v = {name}$x[which(diff({name}$lwr > 0 | {name}$upr < 0) != 0)], lty = 2)",
    )


def _add_combinations(item: ScriptItem, rows: list[tuple[str, Floats]]) -> None:
    """Write the table of the linear combinations in `rows`, which are labels and weights."""
    model, builder = item.model, item.builder
    codes = ((label, model.format_combination(weights)) for label, weights in rows)
    builder.add_lines(
        f"b <- coefficient_rows({model.name})",
        f"sums <- {format_named_rows('rbind', codes)}",
        f"{item.name} <- wald_table(sums, {model.inference_arguments})",
    )
    contrasts = np.array([weights for _, weights in rows])
    if model.has_aliasing or model.fit.inference.degenerate_basis.size:
        builder.mask_estimates(item.name, item.reference_grid.estimate_contrasts(contrasts))
    builder.add_lines(item.name)


def write_group_summands(item: ScriptItem) -> None:
    groups = item.page.get_input(GroupSummands)
    rows = [
        (f"{summand.title}, {label}", weights)
        for summand in groups.summands
        for label, weights in zip(groups.labels.values(), summand.weights, strict=True)
    ]
    _add_combinations(item, rows)


def write_group_difference(item: ScriptItem) -> None:
    groups = item.page.get_input(GroupSummands)
    first, second = (
        list(groups.labels).index(
            str(
                item.page.resolved_choices[SettingKey(EffectsSettings, field, groups.grouping_name)]
            )
        )
        for field in ("first_groups", "second_groups")
    )
    rows = []
    for summand in groups.summands:
        first_weights, second_weights = summand.weights[[first, second]]
        is_equal = np.isclose(first_weights, second_weights, rtol=1e-9, atol=0)
        rows.append((summand.title, np.where(is_equal, 0, first_weights - second_weights)))
    _add_combinations(item, rows)
