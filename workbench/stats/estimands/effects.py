"""Conditional effects and adjusted means."""

import itertools
from collections.abc import Callable

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.dataset import create_dataset
from workbench.stats.design.terms import Design
from workbench.stats.estimands.discontinuities import evaluate_steps
from workbench.stats.estimands.linear_forms import parse_linear_form
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import (
    Grouping,
    PredictorValues,
    ReferenceGrid,
    count_rows,
)
from workbench.stats.estimates import Estimates
from workbench.stats.families.links import Link

_RELATIVE_STEP_SIZE = 1e-5
_MIN_RELATIVE_MAGNITUDE = 1e-4  # of the range; sets the step at and near 0
UNTESTED_SIGN = 2
# The Johnson–Neyman search locates sign changes on a grid, then refines each on finer grids.
_SEARCH_GRID_SIZE = 400
_REFINEMENT_GRID_SIZE = 64
_REFINEMENT_COUNT = 4


def _compute_step_size(predictor: Predictor, values: Floats) -> Floats | float:
    """Return the step for finite differences of `predictor` at `values`.

    The step is small relative to the range. For a predictor that is never negative, whose logarithm
    the model may use, it is also small relative to `values`.
    """
    minimum, maximum = predictor.range
    span = maximum - minimum or 1
    if minimum < 0:
        return _RELATIVE_STEP_SIZE * span
    min_magnitude = 0 if minimum else _MIN_RELATIVE_MAGNITUDE * span
    return _RELATIVE_STEP_SIZE * np.clip(np.abs(values), min_magnitude, span)


def find_difference_endpoints(
    predictor: Predictor,
    values: Floats,
    compute_states: Callable[[Floats], Floats] | None = None,
) -> tuple[Floats, Floats]:
    """Return the endpoints of a finite difference at each of `values`.

    The difference is central, or one-sided where it would cross a change in `compute_states`, which
    gives the (nodes, rows) values of the predictor's step functions.
    """
    step = _compute_step_size(predictor, values)
    lower, upper = values - step, values + step
    if compute_states is None:
        return lower, upper
    states = compute_states(values)
    crosses_below, crosses_above = (
        (compute_states(endpoint) != states).any(axis=0) for endpoint in (lower, upper)
    )
    is_isolated = crosses_below & crosses_above  # as x == 12 is at 12
    return (
        np.where(is_isolated, upper, np.where(crosses_below, values, lower)),
        np.where(is_isolated, upper + step, np.where(crosses_above, values, upper)),
    )


def build_effect_contrasts(
    reference_grid: ReferenceGrid, predictor: Predictor, predictor_values: PredictorValues
) -> Floats:
    """Return contrasts for the slope in `predictor`, or the difference between its two values."""
    row_count = count_rows(predictor_values)
    all_values = reference_grid.with_typical_values(predictor_values)

    def compute_states(values: Floats) -> Floats:
        overrides = reference_grid.build_column_overrides(
            {**all_values, predictor.name: values}, row_count
        )
        return evaluate_steps(
            predictor.dependence.step_nodes, create_dataset({}, row_count), overrides
        )

    if predictor.is_interval_valued:
        endpoints = find_difference_endpoints(
            predictor,
            np.broadcast_to(all_values[predictor.name], row_count),
            compute_states if predictor.dependence.step_nodes else None,
        )
        denominators = endpoints[1] - endpoints[0]
    else:
        other_value = next(
            value for value in predictor.levels.values() if value != predictor.typical_value
        )
        endpoints = np.full(row_count, predictor.typical_value), np.full(row_count, other_value)
        denominators = np.ones(row_count)
    lower_rows, upper_rows = (
        reference_grid.build_design_rows({**predictor_values, predictor.name: endpoint})
        for endpoint in endpoints
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray((upper_rows - lower_rows) / denominators[:, None])


def find_johnson_neyman_intervals(
    reference_grid: ReferenceGrid,
    predictor: Predictor,
    moderator: Predictor,
    confidence_level: float,
    held_values: PredictorValues = frozendict(),
) -> list[tuple[float, float, int]]:
    """Return the Johnson–Neyman intervals of `moderator` as (start, end, sign of the effect).

    The sign is 0 where the confidence interval of the effect includes zero, and UNTESTED_SIGN
    where the effect has no interval.
    """

    def compute_signs(values: Floats) -> Floats:
        contrast_matrix = build_effect_contrasts(
            reference_grid, predictor, {**held_values, moderator.name: values}
        )
        lower, upper = reference_grid.estimate_contrasts(
            contrast_matrix
        ).compute_confidence_interval(confidence_level)
        return np.select([np.isnan(lower), lower > 0, upper < 0], [UNTESTED_SIGN, 1.0, -1.0], 0.0)

    grid = np.linspace(*moderator.range, _SEARCH_GRID_SIZE)
    grid_signs = compute_signs(grid)
    change_indices = np.flatnonzero(np.diff(grid_signs)).tolist()
    boundaries = [float(grid[0])]
    for index in change_indices:
        bracket = grid[index : index + 2]
        for _ in range(_REFINEMENT_COUNT):
            fine_grid = np.linspace(bracket[0], bracket[1], _REFINEMENT_GRID_SIZE)
            change_index = max(int(np.argmax(compute_signs(fine_grid) != grid_signs[index])), 1)
            bracket = fine_grid[change_index - 1 : change_index + 1]
        boundaries.append(float(bracket.mean()))
    intervals = itertools.pairwise([*boundaries, float(grid[-1])])
    return [
        (start, end, int(grid_signs[index]))
        for (start, end), index in zip(intervals, [*change_indices, -1], strict=True)
    ]


def build_adjusted_mean_contrasts(reference_grid: ReferenceGrid, grouping: Grouping) -> Floats:
    """Return the contrasts for each group's adjusted mean, as emmeans defines it.

    Numeric predictors are at their means, and the levels of other factors have equal weight.
    """
    design, group_count = reference_grid.fit.design, len(grouping.labels)
    contrast_matrix = np.empty((group_count, design.column_count))
    for term, column_slice in design.column_slices.items():
        other_predictors = [
            reference_grid.predictors[name]
            for name in sorted(term.predictor_names - grouping.predictor_names)
        ]
        value_lists = [
            predictor.build_grid()
            if predictor.is_categorical or predictor.is_used_as_factor
            else [predictor.mean]
            for predictor in other_predictors
        ]
        value_combinations = np.array(list(itertools.product(*value_lists)))
        group_values = {
            name: values
            for name, values in grouping.to_columns().items()
            if name in term.predictor_names
        }
        repeat_count = group_count if group_values else 1
        predictor_values = {
            name: np.repeat(values, len(value_combinations))
            for name, values in group_values.items()
        }
        predictor_values |= {
            predictor.name: np.tile(value_combinations[:, index], repeat_count)
            for index, predictor in enumerate(other_predictors)
        }
        block = reference_grid.build_design_rows(predictor_values, Design((term,)))
        contrast_matrix[:, column_slice] = block.reshape(repeat_count, -1, term.column_count).mean(
            axis=1
        )
    return contrast_matrix


def is_nonlinear(reference_grid: ReferenceGrid, predictor: Predictor) -> bool:
    """Return whether the slope of `predictor` can depend on its own value."""
    polynomials = reference_grid.polynomials
    bases = polynomials.bases_by_predictor[predictor.name]
    return predictor.is_interval_valued and (
        any(
            parse_linear_form(base.frozen_expression).operand != predictor.expression
            for base in bases
        )
        or any(degrees.get(bases[0], 0) > 1 for degrees in polynomials.degrees.values())
    )


def transform_to_outcome_scale(estimates: Estimates, link: Link, confidence_level: float) -> Floats:
    """Return four rows: the values, lower limits, upper limits and delta-method errors."""
    return np.array(
        [
            link.apply_inverse_link(estimates.value),
            *estimates.compute_confidence_interval(confidence_level, link),
            estimates.se * link.compute_inverse_derivative(estimates.value),
        ]
    )


def estimate_pairwise_differences(
    reference_grid: ReferenceGrid, contrast_matrix: Floats
) -> tuple[list[tuple[int, int]], Estimates]:
    """Return the index pairs (i, j) with i < j, and the estimates of row j minus row i."""
    pairs = list(itertools.combinations(range(len(contrast_matrix)), 2))
    return pairs, reference_grid.estimate_contrasts(
        np.array([contrast_matrix[j] - contrast_matrix[i] for i, j in pairs])
    )
