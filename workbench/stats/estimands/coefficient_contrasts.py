"""The comparison that each coefficient makes, at values of its moderators that the data contain."""

import itertools
import math
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Array, Floats
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.discontinuities import find_dependence
from workbench.stats.estimands.reference_grid import ReferenceGrid

_UNIT_ROW_TOLERANCE = 1e-9


@dataclass(frozen=True)
class CoefficientContrast:
    """A derivative in numeric bases and a difference between levels, under stated conditions."""

    orders: frozendict[Variable, int]  # the order of the derivative in each numeric base
    compared_levels: frozendict[Variable, int]  # each level is compared with the reference
    fixed_levels: frozendict[Variable, int]  # of the term's factors that have no reference level
    moderators: tuple[Variable, ...]  # the other bases on which the contrast depends
    # Predictors that are not at 0, because 0 is outside the data or is not the threshold.
    predictor_values: frozendict[str, float]
    threshold_names: frozenset[str]  # the keys of `predictor_values` that are at a threshold
    inseparable_forms: tuple[Variable, ...]  # if any, bases that can only change together
    excluded_steps: tuple[Variable, ...]  # step functions whose jumps the slope leaves out
    row: Floats  # the weights of the coefficients, or of all parameters
    is_coefficient: bool  # `row` selects just the coefficient
    is_coefficient_at_zero: bool  # it would with every moderator at 0 or its reference level


def build_coefficient_contrast(
    reference_grid: ReferenceGrid, column_index: int
) -> CoefficientContrast:
    polynomials = reference_grid.polynomials
    term, levels = reference_grid.fit.design.columns[column_index]
    orders = {base: degree for base, degree in polynomials.degrees[term].items() if not base.levels}
    compared_levels: dict[Variable, int] = {}
    fixed_levels: dict[Variable, int] = {}
    for variable, level, offset in zip(term.variables, levels, term.level_offsets, strict=True):
        if variable.levels:
            (compared_levels if offset else fixed_levels)[variable] = variable.levels.index(level)
    varied_degrees = orders | dict.fromkeys(compared_levels, 1)
    moderators = list(
        dict.fromkeys(
            base
            for degrees in polynomials.degrees.values()
            if all(degrees.get(base, 0) >= degree for base, degree in varied_degrees.items())
            for base, degree in degrees.items()
            if degree > varied_degrees.get(base, 0) and base not in fixed_levels
        )
    )
    thresholds: dict[str, float] = {}
    inseparable_forms: dict[Variable, None] = {}
    excluded_steps: list[Variable] = []
    for base in varied_degrees:
        if not (related_bases := _find_related_bases(reference_grid, base)):
            continue
        if not is_step_function(reference_grid, base) and all(
            is_step_function(reference_grid, related) for related in related_bases
        ):
            excluded_steps += related_bases
        elif (threshold := _find_own_threshold(reference_grid, base, related_bases)) is not None:
            thresholds[base.predictor_names[0]] = threshold
        else:
            inseparable_forms |= dict.fromkeys([base, *related_bases])
    predictor_values = (
        _select_moderator_values(reference_grid, moderators, thresholds) if varied_degrees else {}
    )
    moderator_values = reference_grid.encode_variables(
        (base for base in moderators if predictor_values.keys() >= set(base.predictor_names)),
        predictor_values,
    )

    def build_row(values: dict[Variable, Array]) -> Floats:
        # Each compared factor is at its reference (0) or at its level (1), in every combination.
        states = np.array(list(itertools.product((0, 1), repeat=len(compared_levels))), np.int32)
        row_values = {base: np.repeat(value, len(states)) for base, value in values.items()}
        row_values |= {base: np.full(len(states), code) for base, code in fixed_levels.items()}
        row_values |= {
            base: states[:, index] * code
            for index, (base, code) in enumerate(compared_levels.items())
        }
        rows = polynomials.build_derivative_rows(row_values, orders, len(states))
        signs = (-1.0) ** (1 - states).sum(axis=1)
        return np.asarray(signs @ rows / math.prod(map(math.factorial, orders.values())))

    def is_unit_row(row: Floats) -> bool:
        unit_row = np.arange(len(row)) == column_index
        return bool(np.allclose(row, unit_row, rtol=0, atol=_UNIT_ROW_TOLERANCE))

    row = build_row(dict(moderator_values))
    return CoefficientContrast(
        frozendict(orders),
        frozendict(compared_levels),
        frozendict(fixed_levels),
        tuple(moderators),
        frozendict(predictor_values),
        frozenset(thresholds),
        tuple(inseparable_forms),
        tuple(step for step in excluded_steps if step not in varied_degrees),
        row,
        is_unit_row(row),
        is_unit_row(build_row({}) if moderator_values else row),
    )


def build_threshold_contrast(
    reference_grid: ReferenceGrid, parameter_index: int
) -> CoefficientContrast:
    """Return the threshold less the linear predictor, under the conditions of the intercept."""
    fit, contrast = reference_grid.fit, build_coefficient_contrast(reference_grid, 0)
    row = -fit.expand_contrasts(contrast.row[None])[0]
    row[0], row[parameter_index] = 0, 1
    return replace(contrast, row=row)


def is_step_function(reference_grid: ReferenceGrid, base: Variable) -> bool:
    """Return whether `base` reads a continuous predictor, and has a slope in none."""
    predictors = [
        predictor
        for name in base.predictor_names
        if (predictor := reference_grid.predictors[name]).is_interval_valued
    ]
    return bool(predictors) and not any(
        find_dependence([base.frozen_expression], predictor.expression).has_slope
        for predictor in predictors
    )


def _find_related_bases(reference_grid: ReferenceGrid, base: Variable) -> list[Variable]:
    """Return the bases that cannot stay fixed while `base` changes, as log(x) cannot with x.

    A base with a predictor of its own, such as gdp in gdp/population, can take any value.
    """
    bases_by_name = reference_grid.polynomials.bases_by_predictor

    def is_free(candidate: Variable) -> bool:
        return any(len(bases_by_name[name]) == 1 for name in candidate.predictor_names)

    if is_free(base):
        return []
    candidates = (other for name in base.predictor_names for other in bases_by_name[name])
    return [
        other for other in dict.fromkeys(candidates) if other is not base and not is_free(other)
    ]


def _find_own_threshold(
    reference_grid: ReferenceGrid, base: Variable, related_bases: list[Variable]
) -> float | None:
    """Return the only threshold of the step function `base`, if no related base jumps there."""
    names = base.predictor_names
    if len(names) > 1 or not is_step_function(reference_grid, base):
        return None
    predictor = reference_grid.predictors[names[0]]
    jumps = predictor.find_thresholds(
        find_dependence([base.frozen_expression], predictor.expression).step_nodes
    )
    related_trees = (related.frozen_expression for related in related_bases)
    related_jumps = predictor.find_thresholds(
        find_dependence(related_trees, predictor.expression).step_nodes
    )
    if not jumps or len(jumps) > 1 or related_jumps is None:
        return None
    threshold = jumps[0].threshold
    return None if any(jump.threshold == threshold for jump in related_jumps) else threshold


def _select_moderator_values(
    reference_grid: ReferenceGrid, moderators: list[Variable], thresholds: dict[str, float]
) -> dict[str, float]:
    """Return `thresholds`, and the typical value of each predictor of a moderator that cannot be 0.

    That is a moderator whose range excludes 0, or that shares a predictor with another moderator.
    """
    polynomials, values = reference_grid.polynomials, dict(thresholds)
    names = [name for base in moderators for name in base.predictor_names]
    for base in moderators:
        minimum, maximum = (0, 0) if base.levels else polynomials.get_range(base)
        if not minimum <= 0 <= maximum or any(
            names.count(name) > 1 or name in thresholds for name in base.predictor_names
        ):
            for name in base.predictor_names:
                values.setdefault(name, reference_grid.predictors[name].typical_value)
    return values
