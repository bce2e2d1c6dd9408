"""Average marginal effects: each row's slope, contrast or jump, averaged over the model's rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind, create_numeric_column
from workbench.data.evaluate import evaluate_expression
from workbench.language.tree import Expr, Name, find_variable_names, format_expression_label
from workbench.progress import report_progress
from workbench.stats.estimands.discontinuities import Jump, evaluate_steps
from workbench.stats.estimands.effects import find_difference_endpoints
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import PredictorValues, ReferenceGrid
from workbench.stats.estimates import Estimates

MAX_LEVELS = 60  # a factor with more levels is skipped
SLOPE_LABEL = "per unit"
_CONTINUITY_TOLERANCE = 1e-9  # a jump in a design column, relative to the column's root mean square
# A one-sided limit exists if moving this proportion of the way to the next observed value changes
# a variable by less than _LIMIT_TOLERANCE of its change over the whole way.
_LIMIT_PROBE_PROPORTION = 1e-9
_LIMIT_TOLERANCE = 1e-3


@dataclass(frozen=True)
class AverageMarginalEffects:
    """One row for each effect within each outcome category."""

    labels: list[tuple[str, str]]  # (grouping name, description of the contrast)
    terms: list[str]  # the variable name; in a set of dummies, the name of the one that is 1
    levels: list[str]  # the level, or the description of a jump; "" for a slope or a dummy
    outcomes: list[str]  # the category whose probability changes; "" for a mean
    estimates: Estimates
    skipped_names: list[str]  # those with too many levels or jumps to list
    has_jumps: bool


@dataclass(frozen=True)
class _Effect:
    label: tuple[str, str]
    term: str
    level: str
    values: Floats  # one for each of the fit's `prediction_requests`
    gradients: Floats = field(repr=False)
    is_jump: bool = False


def compute_average_marginal_effects(
    reference_grid: ReferenceGrid,
    format_expression: Callable[[Expr], str] = format_expression_label,
) -> AverageMarginalEffects:
    """Average each row's slope, or its difference from the reference level, over all rows.

    A step function has a jump at each threshold instead of a slope. Standard errors are computed by
    the delta method. `format_expression` gives the variable names within a contrast's description.
    """
    effects: list[_Effect] = []
    skipped_names = []
    for index, (name, predictors) in enumerate(reference_grid.grouping_predictors.items()):
        report_progress(index / len(reference_grid.grouping_predictors), "Averaging effects")
        predictor = predictors[0]
        if predictor.is_interval_valued:
            jump_effects = list(_compute_jump_effects(reference_grid, predictor, format_expression))
            has_jumps = bool(jump_effects) or predictor.jumps is None
            if predictor.dependence.has_slope:
                effects.append(_compute_slope_effect(reference_grid, predictor, has_jumps))
            effects += jump_effects
            if predictor.jumps is None or not (jump_effects or predictor.dependence.has_slope):
                skipped_names.append(name)
        elif max(len(predictor.levels), len(predictors)) > MAX_LEVELS:
            skipped_names.append(name)
        else:
            effects += _compute_level_effects(reference_grid, name, format_expression)
    fit = reference_grid.fit
    requests = fit.prediction_requests
    rows = [(index, effect) for index in range(len(requests)) for effect in effects]
    gradients = np.array([effect.gradients[index] for index, effect in rows])
    estimates = reference_grid.estimate_contrasts(gradients.reshape(len(rows), len(fit.estimates)))
    values = np.where(
        np.isnan(estimates.value), np.nan, [effect.values[index] for index, effect in rows]
    )
    return AverageMarginalEffects(
        [effect.label for _, effect in rows],
        [effect.term for _, effect in rows],
        [effect.level for _, effect in rows],
        [requests[index].category for index, _ in rows],
        replace(estimates, value=values),
        skipped_names,
        any(effect.is_jump for effect in effects),
    )


def build_row_overrides(
    reference_grid: ReferenceGrid, predictor_values: PredictorValues
) -> dict[Expr, Column]:
    row_count = len(reference_grid.fit.model_frame.data)
    return reference_grid.build_column_overrides(predictor_values, row_count)


def _compute_slope_effect(
    reference_grid: ReferenceGrid, predictor: Predictor, has_jumps: bool
) -> _Effect:
    """Average the slope of `predictor`. If `has_jumps`, no difference crosses a threshold."""
    name, model_frame = predictor.name, reference_grid.fit.model_frame

    def compute_states(values: Floats) -> Floats:
        overrides = build_row_overrides(reference_grid, {name: values})
        return evaluate_steps(predictor.dependence.step_nodes, model_frame.data, overrides)

    lower, upper = find_difference_endpoints(
        predictor, predictor.column.values, compute_states if has_jumps else None
    )
    # A row in which the predictor is missing does not change, so any denominator gives 0.
    denominators = np.nan_to_num((upper - lower)[model_frame.rows], nan=1.0)
    average = compute_average_contrast(
        reference_grid,
        {name},
        build_row_overrides(reference_grid, {name: lower}),
        build_row_overrides(reference_grid, {name: upper}),
        denominators,
    )
    unit = {Kind.DATE: "per day", Kind.TIME: "per second"}.get(predictor.column.kind, SLOPE_LABEL)
    return _Effect((name, unit + (", between jumps" if has_jumps else "")), name, "", *average)


def _compute_jump_effects(
    reference_grid: ReferenceGrid, predictor: Predictor, format_expression: Callable[[Expr], str]
) -> Iterator[_Effect]:
    """Yield the change at each threshold of `predictor` at which the model is discontinuous."""
    name, fit = predictor.name, reference_grid.fit
    contrasts = []
    for jump in predictor.jumps or ():
        label = (
            f"jump {'at' if jump.is_inclusive else 'above'} "
            f"{predictor.format_value(jump.threshold)}"
        )
        endpoints = jump.lower, jump.upper
        if not _has_limits(predictor, jump):
            endpoints = jump.observed_neighbours
            label = " against ".join(map(predictor.format_value, endpoints[::-1]))
        overrides = [build_row_overrides(reference_grid, {name: x}) for x in endpoints]
        contrasts.append((label, label, overrides))
    # A comparison with another predictor has no single threshold: contrast its two results.
    data = fit.model_frame.data
    for node in predictor.dependence.step_nodes:
        if len(find_variable_names(node)) > 1:
            if evaluate_expression(node, data).kind != Kind.LOGICAL:
                continue
            contrasts.append(
                (
                    f"jump where {format_expression(node)}",
                    f"jump where {format_expression_label(node)}",
                    [{node: create_numeric_column([state], Kind.LOGICAL)} for state in (0, 1)],
                )
            )
    total_weight = fit.row_count if fit.working_weights is None else fit.working_weights.sum()
    tolerances = _CONTINUITY_TOLERANCE * fit.solution.column_norms / np.sqrt(total_weight)
    for label, level, (lower, upper) in contrasts:
        values, gradients = compute_average_contrast(reference_grid, {name}, lower, upper)
        if not (np.abs(gradients[:, : len(tolerances)]) <= tolerances).all():
            yield _Effect((name, label), name, level, values, gradients, is_jump=True)


def _has_limits(predictor: Predictor, jump: Jump) -> bool:
    """Return False if a variable is unbounded at `jump`, as ifelse(x > 0, log(x), 0) is at 0."""
    for side, neighbour in zip((jump.lower, jump.upper), jump.observed_neighbours, strict=True):
        probes = np.array([side, side + _LIMIT_PROBE_PROPORTION * (neighbour - side), neighbour])
        for variable in predictor.variables:
            if variable.predictor_names == (predictor.name,) and not variable.levels:
                limit, near_value, far_value = predictor.encode_variable(variable, probes)
                scale = abs(far_value - limit) + abs(far_value)
                if not (np.isfinite(limit) and abs(near_value - limit) <= _LIMIT_TOLERANCE * scale):
                    return False
    return True


def _compute_level_effects(
    reference_grid: ReferenceGrid, name: str, format_expression: Callable[[Expr], str]
) -> Iterator[_Effect]:
    """Yield the contrast of each group of the grouping `name` with its reference group."""
    predictors = reference_grid.grouping_predictors[name]
    grouping = reference_grid.build_grouping(name)
    typical_values = {predictor.name: predictor.typical_value for predictor in predictors}
    reference_index = (
        grouping.predictor_values.index(typical_values)
        if typical_values in grouping.predictor_values
        else 0
    )
    reference_overrides = build_row_overrides(
        reference_grid, grouping.predictor_values[reference_index]
    )
    labels = [label.removeprefix(f"{name} = ") for label in grouping.labels]
    titles = [
        format_expression(Name(label)) if len(predictors) > 1 and any(values.values()) else label
        for label, values in zip(labels, grouping.predictor_values, strict=True)
    ]
    for index, (label, values) in enumerate(zip(labels, grouping.predictor_values, strict=True)):
        if index != reference_index:
            average = compute_average_contrast(
                reference_grid,
                grouping.predictor_names,
                reference_overrides,
                build_row_overrides(reference_grid, values),
            )
            yield _Effect(
                (name, f"{titles[index]} against {titles[reference_index]}"),
                label if len(predictors) > 1 else name,
                "" if predictors[0].is_dummy else label,
                *average,
            )


def compute_average_contrast(
    reference_grid: ReferenceGrid,
    names: set[str],
    lower_overrides: Mapping[Expr, Column],
    upper_overrides: Mapping[Expr, Column],
    denominators: Floats | float = 1.0,
) -> tuple[Floats, Floats]:
    """Return the mean difference quotient of each prediction, and its gradient.

    The quotient is (prediction with `upper_overrides` − prediction with `lower_overrides`) /
    `denominators`. The overrides change only the predictors `names`.
    """
    fit, model_frame = reference_grid.fit, reference_grid.fit.model_frame
    term_matrix = model_frame.matrix.select_terms(
        [term for term in fit.design.terms if term.predictor_names & names]
    )
    matrices = []
    for overrides in (lower_overrides, upper_overrides):
        encoded_variables = term_matrix.design.encode_variables(model_frame.data, overrides)
        for variable, values in encoded_variables.items():
            observed = values[model_frame.rows]
            if not (observed.min() >= 0 if variable.levels else np.isfinite(observed).all()):
                gradients = np.full((len(fit.prediction_requests), len(fit.estimates)), np.nan)
                return gradients[:, 0], gradients
        matrices.append(replace(term_matrix, encoded_variables=encoded_variables))
    row_weights = np.ones(fit.row_count) if model_frame.weights is None else model_frame.weights
    lower, upper = matrices
    return fit.sum_prediction_differences(
        lower, upper, row_weights / row_weights.sum() / denominators
    )
