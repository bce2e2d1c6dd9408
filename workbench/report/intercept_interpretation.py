"""The sentences that interpret an intercept or a threshold, and the conditions that they state."""

import numpy as np

from workbench.errors import format_list
from workbench.report.descriptions import format_outcome_name, join_sentences
from workbench.report.effect_phrases import (
    describe_baseline,
    describe_scale,
    quote_predictor,
    quote_variable,
)
from workbench.report.names import quote_name
from workbench.report.numbers import format_percent, format_significant
from workbench.stats.estimands.coefficient_contrasts import CoefficientContrast
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import ParameterRole

MAX_LISTED_BASELINES = 4


def _list_level_conditions(fit: FittedModel, contrast: CoefficientContrast) -> list[str]:
    return [
        f"{quote_variable(fit, variable)} is {variable.levels[index]}"
        for variable, index in contrast.fixed_levels.items()
    ]


def describe_conditions(reference_grid: ReferenceGrid, contrast: CoefficientContrast) -> str:
    """Return the clause " where …" that gives the values of the moderators, or ""."""
    fit = reference_grid.fit
    conditions = _list_level_conditions(fit, contrast)
    for base in contrast.moderators:
        if base.predictor_names[0] not in contrast.predictor_values:
            conditions.append(describe_baseline(fit, base))
    for name, value in contrast.predictor_values.items():
        predictor = reference_grid.predictors[name]
        is_mean = predictor.is_interval_valued and name not in contrast.threshold_names
        conditions.append(
            f"{quote_predictor(fit, name)} is {predictor.format_value(value)}"
            + (" (its mean)" if is_mean else "")
        )
    return f" where {format_list(conditions)}" if conditions else ""


def _describe_unobserved_baseline(
    reference_grid: ReferenceGrid, contrast: CoefficientContrast, anchored_noun: str
) -> str:
    fit, polynomials = reference_grid.fit, reference_grid.polynomials
    for bases in polynomials.bases_by_predictor.values():
        bases = [base for base in bases if base in contrast.moderators]
        ranges = {base: polynomials.get_range(base) for base in bases if not base.levels}
        unobserved = [base for base, (low, high) in ranges.items() if not low <= 0 <= high]
        if len(bases) > 1 and not (
            unobserved
            or np.all([polynomials.get_observed_values(base) == 0 for base in bases], 0).any()
        ):
            unobserved = bases
        if unobserved:
            baselines = format_list(describe_baseline(fit, base) for base in unobserved)
            premise = (
                f"There is no row where {baselines}"
                if len(unobserved) > 1
                else f"No row has {quote_variable(fit, unobserved[0])} at 0"
            )
            return f"{premise}, so this only anchors the {anchored_noun}."
    return ""


def _format_probability(probability: float) -> str:
    text = format_significant(probability)
    return "nearly 1" if text == "1" else text


def interpret_constant(
    reference_grid: ReferenceGrid,
    parameter_index: int,
    contrast: CoefficientContrast,
    estimate: tuple[float, float, float],
    confidence_level: float,
) -> str:
    """Interpret an intercept, overall or of one group, or a threshold.

    `estimate` holds the value of `contrast` and its confidence limits.
    """
    fit, moderators = reference_grid.fit, contrast.moderators
    baselines = (
        [describe_baseline(fit, base) for base in moderators]
        if len(moderators) <= MAX_LISTED_BASELINES
        else ["every other number is 0 and every factor is at its reference"]
    )
    conditions = [*_list_level_conditions(fit, contrast), *baselines]
    condition_clause = f"where {format_list(conditions)}" if conditions else "for every row"
    value, lower, upper = map(format_significant, estimate)
    subject, anchored_noun, suffix = describe_scale(fit), "line", ""
    threshold_indices = fit.get_parameter_indices(ParameterRole.THRESHOLD)
    if parameter_index in threshold_indices:
        position = threshold_indices.index(parameter_index)
        subject = (
            f"probability of {quote_name(format_outcome_name(fit))} {'≤' if position else '='} "
            f"{fit.model_frame.outcome_categories[position]}"
        )
        anchored_noun, suffix = "curves", f" ({fit.family.scale_name} {value})"
        probabilities = fit.link.apply_inverse_link(np.array(estimate))
        value, lower, upper = map(_format_probability, probabilities)
    return join_sentences(
        f"The fitted {subject} is {value}{suffix} {condition_clause}.",
        f"The {format_percent(confidence_level)} interval is {lower} to {upper}."
        if np.isfinite(estimate[1]) and not fit.is_perfect
        else "",
        _describe_unobserved_baseline(reference_grid, contrast, anchored_noun),
    )
