"""Text descriptions of a fit that several views and exporters use."""

import math

from workbench.errors import format_count, format_list
from workbench.project.project import Options
from workbench.report.names import (
    format_coefficient_name,
    format_expression_name,
    format_variable_name,
    quote_name,
)
from workbench.stats.design.model_frame import DropReason
from workbench.stats.fit import FittedModel
from workbench.stats.spec import Alternative, ModelSpec

ALTERNATIVE_LABELS = {
    Alternative.TWO_SIDED: "two-sided",
    Alternative.GREATER: "one-sided (greater)",
    Alternative.LESS: "one-sided (less)",
}
MAX_LISTED_FIXED_VALUES = 6
_DROP_REASON_CLAUSES = {
    DropReason.EXCLUDED: "excluded from this model",
    DropReason.MISSING: "with missing values",
    DropReason.OUTSIDE_SUBSET: "that another model lacks",
    DropReason.ZERO_WEIGHT: "with a weight of zero",
    DropReason.PERFECT_PREDICTION: "whose outcome is predicted perfectly",
}


def describe_method(fit: FittedModel) -> str:
    return fit.display_name


def format_outcome_name(fit: FittedModel) -> str:
    outcome = fit.spec.formula.outcome
    return format_expression_name(fit.model_frame.data, outcome) if outcome else ""


def format_column_name(fit: FittedModel, column_index: int) -> str:
    """Return the display name of a design column, which is also that of its coefficient."""
    term, levels = fit.design.columns[column_index]
    return format_coefficient_name(fit.model_frame.data, term.term, levels)


def format_event_name(fit: FittedModel) -> str:
    """Return `fit.event_title` with the outcome's display name."""
    title, name = fit.event_title, quote_name(format_outcome_name(fit))
    if levels := fit.model_frame.outcome_levels:
        return f"{name} = {levels[1]}"
    return title and title.removesuffix(fit.outcome_title) + name


def format_outcome_title(fit: FittedModel) -> str:
    is_event = fit.model_frame.outcome_levels
    return f"P({format_event_name(fit)})" if is_event else format_outcome_name(fit)


def describe_event(fit: FittedModel) -> str:
    return f"The event is {format_event_name(fit)}." if fit.model_frame.outcome_levels else ""


def describe_dropped_rows(fit: FittedModel) -> str:
    """Count the rows that `fit` leaves out, by reason; "" if it uses every row."""
    counts_text = format_list(
        f"{format_count(count, 'row')} {_DROP_REASON_CLAUSES[reason]}"
        for reason, count in fit.model_frame.dropped_rows.items()
    )
    return f"Left out: {counts_text}." if counts_text else ""


def format_scale_title(fit: FittedModel) -> str:
    """Return the name of the scale of the linear predictor."""
    scale = fit.family.scale_name
    return f"{scale} of {format_event_name(fit)}" if scale else format_outcome_title(fit)


def get_variable_title(fit: FittedModel, name: str) -> str:
    return format_variable_name(fit.model_frame.data, name)


def get_statistic_symbol(fit: FittedModel) -> str:
    return "z" if math.isinf(fit.df_tests) else "t"


def describe_standard_errors(fit: FittedModel) -> str:
    spec = fit.spec
    if spec.cluster:
        return (
            f"standard errors clustered by {quote_name(get_variable_title(fit, spec.cluster))} "
            f"({format_count(fit.model_frame.cluster_count, 'cluster')})"
        )
    return (
        f"robust ({spec.effective_covariance_type}) standard errors"
        if spec.is_robust
        else "classical standard errors"
    )


def describe_weights(fit: FittedModel) -> str:
    name = quote_name(get_variable_title(fit, fit.spec.weights))
    return f"weighted by {name} ({fit.spec.weight_type} weights)" if name else ""


def describe_converted_weights(spec: ModelSpec) -> str:
    consequence = (
        "are not all integers, so they are used as sampling weights, with robust standard errors"
        if spec.has_sampling_weights
        else "are integers, so they are used as frequency weights, and n is their sum"
    )
    return (
        f"This model was saved with {spec.weights} as precision weights, which a logit or probit "
        f"does not have. They {consequence}. The coefficients are unchanged."
    )


def format_sentence(*clauses: str) -> str:
    """Join the non-empty `clauses` with semicolons into one capitalized sentence."""
    text = "; ".join(filter(None, clauses))
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def describe_inference_settings(fit: FittedModel, options: Options | None = None) -> str:
    """Describe the covariance type and weights, and the alternative in `options` if one-sided."""
    is_one_sided = options and options.alternative != Alternative.TWO_SIDED
    alternative_clause = (
        f"p-values are {ALTERNATIVE_LABELS[options.alternative]}"
        if options and is_one_sided
        else ""
    )
    return format_sentence(describe_standard_errors(fit), describe_weights(fit), alternative_clause)


def describe_fixed_values(fixed_values: list[str]) -> str:
    return (
        f"Held fixed: {format_list(fixed_values, MAX_LISTED_FIXED_VALUES)}." if fixed_values else ""
    )


def join_sentences(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
