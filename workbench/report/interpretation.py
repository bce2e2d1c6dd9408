"""Generates the sentences that interpret each coefficient as an association, with its interval."""

from dataclasses import dataclass, replace

import numpy as np

from workbench.errors import format_list
from workbench.report.coefficients import format_parameter_name
from workbench.report.descriptions import format_column_name, join_sentences
from workbench.report.effect_phrases import (
    DIFFERENCE_SCALE,
    SIGNED_SCALE,
    EffectScale,
    describe_baseline,
    describe_increment,
    describe_relative_increment,
    describe_scale,
    describe_shifted_logarithms,
    format_power,
    quote_predictor,
    quote_variable,
    select_outcome_scale,
)
from workbench.report.intercept_interpretation import describe_conditions, interpret_constant
from workbench.report.names import quote_name
from workbench.report.numbers import format_significant
from workbench.stats.design.terms import Variable
from workbench.stats.diagnostics.collinearity import find_linear_dependencies
from workbench.stats.estimands.coefficient_contrasts import (
    CoefficientContrast,
    build_coefficient_contrast,
    build_threshold_contrast,
)
from workbench.stats.estimands.linear_forms import parse_logarithm
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimands.retransformation import has_outcome_units
from workbench.stats.fit import FittedModel
from workbench.stats.inference import estimate_linear_combinations
from workbench.stats.model_values import ParameterRole

DEFAULT_CONFIDENCE_LEVEL = 0.95
MAX_DEPENDENCY_TERMS = 12
DEPENDENCY_SIGNIFICANT_DIGITS = 6
MAX_LISTED_COVARIATES = 3


def format_dependency(fit: FittedModel, column_index: int, weights: dict[int, float]) -> str:
    """Format an aliased column as a linear combination, such as "lateyear = 1 − earlyyear".

    `weights` maps the indices of the other columns to their coefficients.
    """
    titles = {
        index: format_column_name(fit, index).replace(": TRUE", "")
        for index in (column_index, *weights)
    }
    summands = []
    for index, weight in weights.items():
        magnitude = format_significant(abs(weight), DEPENDENCY_SIGNIFICANT_DIGITS)
        is_constant = not fit.design.columns[index][0].variables
        summand = (
            magnitude
            if is_constant
            else titles[index]
            if magnitude == "1"
            else f"{magnitude} × {titles[index]}"
        )
        summands.append(f"{'−' if weight < 0 else '+'} {summand}")
    right_side = " ".join(summands[:MAX_DEPENDENCY_TERMS])
    if len(summands) > MAX_DEPENDENCY_TERMS:
        right_side += " …"
    right_side = right_side.removeprefix("+ ").replace("− ", "−", int(right_side.startswith("−")))
    return f"{titles[column_index]} = {right_side or '0 in every row'}"


def interpret_coefficient(
    fit: FittedModel, column_index: int, confidence_level: float = DEFAULT_CONFIDENCE_LEVEL
) -> str:
    return interpret_column(ReferenceGrid(fit), column_index, confidence_level)


def interpret_column(
    reference_grid: ReferenceGrid, column_index: int, confidence_level: float
) -> str:
    """Interpret the parameter at `column_index`, reusing what `reference_grid` has cached."""
    fit = reference_grid.fit
    is_threshold = fit.parameters[column_index].role == ParameterRole.THRESHOLD
    if not is_threshold and fit.solution.aliased[column_index]:
        return (
            "There is no estimate, because "
            f"{format_dependency(fit, column_index, find_linear_dependencies(fit)[column_index])}."
        )
    build_contrast = build_threshold_contrast if is_threshold else build_coefficient_contrast
    contrast = build_contrast(reference_grid, column_index)
    estimates = estimate_linear_combinations(fit, np.nan_to_num(contrast.row)[None, :])
    if np.isnan(contrast.row).any() or np.isnan(estimates.value[0]):
        return (
            f"The {fit.parameters[column_index].role} “{format_parameter_name(fit, column_index)}” "
            "has no meaning of its own: the data cannot separate it from other terms, or have no "
            "rows in a combination that it compares."
        )
    lower, upper = estimates.compute_confidence_interval(confidence_level)
    return _Interpretation(
        reference_grid,
        column_index,
        confidence_level,
        contrast,
        float(estimates.value[0]),
        (float(lower[0]), float(upper[0])),
    ).build_text()


@dataclass(frozen=True)
class _Interpretation:
    reference_grid: ReferenceGrid
    column_index: int
    confidence_level: float
    contrast: CoefficientContrast
    value: float  # of the contrast
    interval: tuple[float, float]

    @property
    def fit(self) -> FittedModel:
        return self.reference_grid.fit

    def _quote_variable(self, variable: Variable) -> str:
        return quote_variable(self.fit, variable)

    def build_text(self) -> str:
        contrast, polynomials = self.contrast, self.reference_grid.polynomials
        # Sort order: continuous variables, dummies, factors.
        bases = [*sorted(contrast.orders, key=polynomials.is_dummy), *contrast.compared_levels]
        if not bases:
            text = interpret_constant(
                self.reference_grid,
                self.column_index,
                contrast,
                (self.value, *self.interval),
                self.confidence_level,
            )
            return join_sentences(text, self._describe_coefficient())
        if forms := contrast.inseparable_forms:
            names = format_list(
                quote_predictor(self.fit, name) for name in forms[0].predictor_names
            )
            return (
                f"{names} enters in several forms "
                f"({format_list(map(self._quote_variable, forms))}), and none can change alone. "
                "Read "
                "them together, from the fitted curve or the average effects."
            )
        order = contrast.orders.get(bases[0], 1)
        if len(bases) > 1:
            text = self._interpret_interaction(bases)
        elif order > 2 or (order == 2 and bases[0] in contrast.moderators):
            return (
                f"{self._quote_variable(bases[0])} enters in several powers, and none can change "
                "alone. Read them "
                "together, from the fitted curve or the average effects."
            )
        elif order == 2:
            text = self._interpret_square(bases[0])
        elif bases[0] in contrast.moderators:
            text = join_sentences(
                f"The slope of {describe_scale(self.fit)} on {self._quote_variable(bases[0])} is "
                f"{format_significant(self.value)}{self._describe_conditions()}.",
                self._describe_interval(SIGNED_SCALE),
                "Elsewhere it differs, because the line curves.",
            )
        else:
            text = self._interpret_main_effect(bases[0])
        return join_sentences(text, self._describe_coefficient())

    def _with_multiplier(self, multiplier: float) -> _Interpretation:
        lower, upper = (multiplier * bound for bound in self.interval)
        return replace(self, value=multiplier * self.value, interval=(lower, upper))

    def _describe_interval(self, scale: EffectScale) -> str:
        if self.fit.is_perfect:
            return ""
        return scale.describe_interval(
            *self.interval, self.confidence_level, is_reliable=not self.fit.warnings
        )

    def _describe_conditions(self) -> str:
        return describe_conditions(self.reference_grid, self.contrast)

    def _describe_coefficient(self) -> str:
        """Relate the coefficient in the table to the contrast, if they differ."""
        if self.contrast.is_coefficient or not self.fit.estimable_parameter_mask[self.column_index]:
            return ""
        subject = (
            f"The {self.fit.parameters[self.column_index].role} itself, "
            f"{format_significant(self.fit.estimates[self.column_index])},"
        )
        baselines = [
            describe_baseline(self.fit, base)
            for base in self.contrast.moderators
            if not base.levels
            and not (bounds := self.reference_grid.polynomials.get_range(base))[0] <= 0 <= bounds[1]
        ]
        if self.contrast.is_coefficient_at_zero and baselines:
            return f"{subject} applies where {format_list(baselines)}, outside the data’s range."
        return f"{subject} is only one part of this."

    def _describe_increment(self, base: Variable) -> str:
        return describe_increment(
            self.reference_grid, base, self.contrast.compared_levels.get(base, 0)
        )

    def _interpret_main_effect(self, base: Variable) -> str:
        contrast, polynomials = self.contrast, self.reference_grid.polynomials
        increment, multiplier = self._describe_increment(base), 1.0
        if base.levels or polynomials.is_dummy(base):
            increment = f"Having {increment}"
        elif relative_increment := describe_relative_increment(self.fit, base):
            increment, multiplier = relative_increment
        scaled = self._with_multiplier(multiplier)
        scale = select_outcome_scale(
            self.fit, float(np.nanmax(np.abs([scaled.value, *scaled.interval])))
        )
        stated_bases = {base, *contrast.moderators, *contrast.fixed_levels}
        covariates = [
            self._quote_variable(other)
            for other in polynomials.base_variables
            if other not in stated_bases
            and other not in contrast.excluded_steps
            and not contrast.predictor_values.keys() >= set(other.predictor_names)
        ]
        covariate_text = (
            format_list(covariates)
            if len(covariates) <= MAX_LISTED_COVARIATES
            else "the other predictors"
        )
        steps = [
            self._quote_variable(step)
            for step in contrast.excluded_steps
            if step not in stated_bases
        ]
        return join_sentences(
            f"{increment[0].upper()}{increment[1:]} goes with {scale.describe_change(scaled.value)}"
            f"{self._describe_conditions()}"
            f"{f', holding {covariate_text} fixed' if covariates else ''}"
            f"{f', apart from any jump in {format_list(steps)}' if steps else ''}.",
            scaled._describe_interval(scale),
            describe_shifted_logarithms(self.fit, [base]),
        )

    def _interpret_interaction(self, bases: list[Variable]) -> str:
        focal_base, *other_bases = bases
        order, name = self.contrast.orders.get(focal_base, 1), self._quote_variable(focal_base)
        if focal_base.levels:
            level = focal_base.levels[self.contrast.compared_levels[focal_base]]
            effect = f"the gap between {name} = {level} and {focal_base.levels[0]}"
        elif order > 1:
            effect = f"the coefficient of {quote_name(format_power(self.fit, focal_base, order))}"
        elif self.reference_grid.polynomials.is_dummy(focal_base):
            effect = f"the gap for {name} = 1"
        else:
            effect = f"the slope of {name}"

        def describe_modifier(base: Variable) -> str:
            power = self.contrast.orders.get(base, 1)
            if power > 1 or base in self.contrast.moderators:
                return f"per unit of {quote_name(format_power(self.fit, base, power))}"
            return f"with {self._describe_increment(base)}"

        for base in other_bases[:-1]:
            effect = f"the change in {effect} {describe_modifier(base)}"
        conditions = self._describe_conditions()
        # Main effects are given in other units for these outcomes, so the scale must be named.
        outcome, model_frame = self.fit.spec.formula.outcome, self.fit.model_frame
        is_transformed = not has_outcome_units(self.fit) or (
            outcome and parse_logarithm(outcome, model_frame.data)
        )
        return join_sentences(
            f"{effect[0].upper()}{effect[1:]} is {DIFFERENCE_SCALE.format_change(self.value)} "
            f"{describe_modifier(other_bases[-1])}{',' if conditions else ''}{conditions}"
            f"{', in ' + describe_scale(self.fit) if is_transformed else ''}.",
            self._describe_interval(DIFFERENCE_SCALE),
        )

    def _interpret_square(self, base: Variable) -> str:
        polynomials, name = self.reference_grid.polynomials, self._quote_variable(base)
        curvature = self._with_multiplier(2)
        is_convex = self.value > 0
        scale_clause = f" of {describe_scale(self.fit)}" if self.fit.family.scale_name else ""
        text = join_sentences(
            f"The fitted curve{scale_clause} bends {'upward' if is_convex else 'downward'}"
            f"{self._describe_conditions()}: the slope of {name} is "
            f"{DIFFERENCE_SCALE.format_change(curvature.value)} with each unit.",
            curvature._describe_interval(DIFFERENCE_SCALE),
        )
        linear_term = next(
            (term for term, degrees in polynomials.degrees.items() if degrees == {base: 1}), None
        )
        is_determined = self.fit.is_perfect or self.interval[0] * self.interval[1] > 0
        if not (linear_term and is_determined) or self.contrast.excluded_steps:
            return text
        slope_contrast = build_coefficient_contrast(
            self.reference_grid, self.fit.design.column_slices[linear_term].start
        )
        slope = estimate_linear_combinations(self.fit, slope_contrast.row[None, :]).value[0]
        if np.isnan(slope) or self.contrast.fixed_levels:
            return text
        # The slope is that at 0 unless the contrast moves `base` into its range.
        values = slope_contrast.predictor_values
        is_moved = base.predictor_names[0] in values
        origin = self.reference_grid.encode_variables([base], values)[base][0] if is_moved else 0
        vertex = origin - slope / curvature.value
        other_values = {key: values[key] for key in values if key not in base.predictor_names}
        conditions = describe_conditions(
            self.reference_grid,
            replace(
                slope_contrast,
                moderators=tuple(other for other in slope_contrast.moderators if other is not base),
                predictor_values=frozendict(other_values),
            ),
        )
        minimum, maximum = polynomials.get_range(base)
        predictor = self.reference_grid.predictors.get(base.title)
        return (
            f"{text} Its {'lowest' if is_convex else 'highest'} point{conditions} is at {name} = "
            f"{predictor.format_value(vertex) if predictor else format_significant(vertex)}, "
            f"{'inside' if minimum <= vertex <= maximum else 'outside'} the data’s range."
        )
