"""Each group's regression equation in one predictor, as linear combinations of coefficients."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import polynomial

from workbench.data.arrays import Floats
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.predictor import Predictor
from workbench.stats.estimands.reference_grid import Grouping, ReferenceGrid
from workbench.stats.model_values import ParameterRole

_MAX_EXPANDED_DEGREE = 3
_EXPANSION_TOLERANCE = 1e-9  # relative to the largest absolute value of a design column


@dataclass(frozen=True)
class GroupEquations:
    """Contrast matrices that give each group's intercept and slopes, one row per group.

    If other parameters absorb the model's intercept, `intercepts` are shifts relative to them.
    """

    intercepts: Floats
    slopes: frozendict[tuple[Variable, int], Floats]  # by (form of the predictor, power): x, x²
    baseline_variables: tuple[Variable, ...]  # those that are 0 or at their reference level
    held_values: frozendict[str, float]  # of the predictors that share a variable with x or a group
    group_dependent_forms: tuple[Variable, ...] = ()  # keys of `slopes` that also read the group


def compute_group_equations(
    reference_grid: ReferenceGrid, predictor: Predictor, grouping: Grouping
) -> GroupEquations:
    """Return the contrasts for each group's equation in `predictor`.

    Other numeric variables are 0 and other factors are at their reference level, so each intercept
    and slope is a sum of coefficients. A variable that combines `predictor` or the grouping with
    further predictors, as a scale does its items, is expanded with those at their typical values.
    """
    bases = reference_grid.polynomials.base_variables
    varied_names = {predictor.name, *grouping.predictor_names}
    composite_bases = [
        base
        for base in bases
        if len(base.predictor_names) > 1 and varied_names.intersection(base.predictor_names)
    ]
    equations = None
    if any(
        predictor.name in base.predictor_names and predictor.name not in grouping.predictor_names
        for base in composite_bases
    ):
        equations = _expand_equations(
            reference_grid,
            predictor,
            grouping,
            _select_held_values(reference_grid, composite_bases, varied_names),
        )
    equations = equations or _collect_equations(
        reference_grid,
        predictor,
        grouping,
        _select_held_values(
            reference_grid,
            [base for base in composite_bases if predictor.name not in base.predictor_names],
            varied_names,
        ),
    )
    intercepts = equations.intercepts.copy()
    intercepts[:, reference_grid.fit.get_parameter_indices(ParameterRole.ABSORBED)] = 0
    return replace(equations, intercepts=intercepts)


def _select_held_values(
    reference_grid: ReferenceGrid, bases: list[Variable], varied_names: set[str]
) -> frozendict[str, float]:
    return frozendict(
        (name, reference_grid.predictors[name].typical_value)
        for base in bases
        for name in base.predictor_names
        if name not in varied_names
    )


def _split_bases(
    reference_grid: ReferenceGrid, names: set[str]
) -> tuple[list[Variable], list[Variable]]:
    """Return the bases that the predictors `names` determine, and the others that are estimated."""
    bases = reference_grid.polynomials.base_variables
    determined_bases = [base for base in bases if names.issuperset(base.predictor_names)]
    return determined_bases, [
        base
        for base in bases
        if base not in determined_bases
        and not reference_grid.aliased_predictors.issuperset(base.predictor_names)
    ]


def _collect_equations(
    reference_grid: ReferenceGrid,
    predictor: Predictor,
    grouping: Grouping,
    held_values: frozendict[str, float],
) -> GroupEquations:
    """Return equations with one slope for each power of each form of `predictor`."""
    polynomials, group_count = reference_grid.polynomials, len(grouping.labels)
    predictor_values: dict[str, Floats | float] = {**held_values, **grouping.to_columns()}
    determined_bases, other_bases = _split_bases(reference_grid, set(predictor_values))
    values = reference_grid.encode_variables(determined_bases, predictor_values)
    forms = [
        base for base in other_bases if predictor.name in base.predictor_names and not base.levels
    ]
    slopes = {}
    for form in forms:
        max_degree = max(degrees.get(form, 0) for degrees in polynomials.degrees.values())
        for power in range(1, max_degree + 1):
            rows = polynomials.build_derivative_rows(values, {form: power}, group_count)
            slopes[form, power] = rows / math.factorial(power)
    return GroupEquations(
        polynomials.build_derivative_rows(values, {}, group_count),
        frozendict(slopes),
        tuple(base for base in other_bases if base not in forms),
        held_values,
        tuple(form for form in forms if grouping.predictor_names & set(form.predictor_names)),
    )


def _expand_equations(
    reference_grid: ReferenceGrid,
    predictor: Predictor,
    grouping: Grouping,
    held_values: frozendict[str, float],
) -> GroupEquations | None:
    """Return equations in powers of `predictor` itself; None unless the model is such a polynomial.

    A categorical `predictor` is held at its reference level, so there are only intercepts.
    """
    if predictor.is_dummy:
        x_values = np.array([0.0, 1.0])
    elif predictor.is_interval_valued:
        x_values = predictor.build_grid()
    else:
        x_values = np.array([predictor.typical_value])
        held_values = frozendict({predictor.name: predictor.typical_value, **held_values})
    group_count = len(grouping.labels)
    predictor_values: dict[str, Floats | float] = {
        **held_values,
        **{name: np.tile(values, len(x_values)) for name, values in grouping.to_columns().items()},
        predictor.name: np.repeat(x_values, group_count),
    }
    determined_bases, other_bases = _split_bases(reference_grid, set(predictor_values))
    rows = reference_grid.polynomials.build_derivative_rows(
        reference_grid.encode_variables(determined_bases, predictor_values),
        {},
        len(x_values) * group_count,
    ).reshape(len(x_values), -1)
    if not np.isfinite(rows).all():
        return None
    tolerances = _EXPANSION_TOLERANCE * np.abs(rows).max(axis=0)
    for degree in range(min(_MAX_EXPANDED_DEGREE, len(x_values) - 1) + 1):
        # With full=True, a rank deficiency gives no warning; the residuals decide.
        weights, _ = polynomial.polyfit(x_values, rows, degree, full=True)
        powers = polynomial.polyvander(x_values, degree)
        weights[np.abs(weights) * np.abs(powers).max(axis=0)[:, None] <= tolerances] = 0
        if (np.abs(powers @ weights - rows) <= tolerances).all():
            form = Variable(predictor.expression, predictor.expression)
            intercepts, *slopes = weights.reshape(degree + 1, group_count, -1)
            return GroupEquations(
                intercepts,
                frozendict(((form, power), slope) for power, slope in enumerate(slopes, 1)),
                tuple(other_bases),
                held_values,
            )
    return None
