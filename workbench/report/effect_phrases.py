"""Phrases that describe an effect: the change, its units, its interval and its conditions."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from workbench.data.column import Kind
from workbench.data.evaluate import evaluate_expression
from workbench.errors import format_list
from workbench.language.tree import Call, Expr, Logical, Name, Number, build_call
from workbench.report.descriptions import (
    describe_fixed_values,
    format_event_name,
    format_outcome_name,
    format_outcome_title,
    format_scale_title,
    join_sentences,
)
from workbench.report.names import format_expression_name, quote_name
from workbench.report.numbers import format_percent, format_significant
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.linear_forms import parse_logarithm
from workbench.stats.estimands.reference_grid import ReferenceGrid
from workbench.stats.estimands.retransformation import LogRetransformation, Retransformation
from workbench.stats.estimates import Estimates
from workbench.stats.fit import FittedModel

MAX_EXPONENTIATED_EFFECT = math.log(1e6)  # larger effects are reported on the log scale
RATIO_SIGNIFICANT_DIGITS = 4
RELATIVE_INCREMENT = 0.1  # the increase in x at which log(x) is interpreted
_UNIT_NAMES = frozendict({Kind.DATE: "day", Kind.TIME: "second"})
_COMPARISON_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "%in%")


@dataclass(frozen=True)
class EffectScale:
    """Formats changes in the linear predictor in the units that a sentence uses."""

    format_magnitude: Callable[[float], str]
    prefix: str = ""  # `prefix` and `suffix` name the outcome around the size and direction
    suffix: str = ""
    directions: tuple[str, str] = ("lower", "higher")  # both are "" for a ratio or a signed value
    null_clause: str = ""  # follows an interval that includes no change

    def format_change(self, effect: float) -> str:
        return f"{self.format_magnitude(effect)} {self.directions[effect >= 0]}".rstrip()

    def describe_change(self, effect: float) -> str:
        return f"{self.prefix}{self.format_change(effect)}{self.suffix}"

    def describe_interval(
        self, lower: float, upper: float, confidence_level: float, is_reliable: bool = True
    ) -> str:
        subject = f"The {format_percent(confidence_level)} interval"
        if math.isnan(lower):
            return "It has no standard error, so its precision is unknown."
        if lower <= 0 <= upper:
            conclusion = (
                "so the sign is undetermined"
                if is_reliable
                else "but the warning about this model makes it unreliable"
            )
            return (
                f"{subject} runs from {self.format_change(lower)} to {self.format_change(upper)}"
                f"{self.null_clause}, {conclusion}."
            )
        first, last = sorted((lower, upper), key=abs) if all(self.directions) else (lower, upper)
        return f"{subject} is {self.format_magnitude(first)} to {self.format_change(last)}."


def _format_absolute_value(effect: float) -> str:
    return format_significant(abs(effect))


DIFFERENCE_SCALE = EffectScale(_format_absolute_value)
SIGNED_SCALE = EffectScale(format_significant, directions=("", ""))


def quote_expression(fit: FittedModel, expression: Expr) -> str:
    """Return the display name of `expression` for use in a sentence."""
    return quote_name(format_expression_name(fit.model_frame.data, expression))


def quote_variable(fit: FittedModel, variable: Variable) -> str:
    return quote_expression(fit, variable.expression)


def quote_predictor(fit: FittedModel, name: str) -> str:
    return quote_expression(fit, Name(name))


def describe_outcome(fit: FittedModel) -> str:
    """Like `format_outcome_title`, for use in a sentence."""
    title = format_outcome_title(fit)
    return title if fit.model_frame.outcome_levels else quote_name(title)


def describe_scale(fit: FittedModel) -> str:
    """Like `format_scale_title`, for use in a sentence."""
    return format_scale_title(fit) if fit.family.scale_name else describe_outcome(fit)


def select_outcome_scale(fit: FittedModel, max_effect: float) -> EffectScale:
    """Return the scale for effects on the linear predictor of at most `max_effect` in size."""
    event = format_event_name(fit)
    if fit.family.ratio_name and max_effect < MAX_EXPONENTIATED_EFFECT:
        return EffectScale(
            lambda effect: format_significant(math.exp(effect), RATIO_SIGNIFICANT_DIGITS),
            suffix=f" times the {fit.family.ratio_name} of "
            f"{event or quote_name(format_outcome_name(fit))}",
            directions=("", ""),
            null_clause=", which includes 1",
        )
    if fit.family.scale_name:
        return EffectScale(_format_absolute_value, f"a {describe_scale(fit)} that is ")
    if event:
        return EffectScale(
            lambda effect: _format_absolute_value(100 * effect),
            f"a probability of {event} that is ",
            directions=("percentage points lower", "percentage points higher"),
        )
    assert fit.spec.formula.outcome is not None
    logarithm = parse_logarithm(fit.spec.formula.outcome, fit.model_frame.data)
    if (
        logarithm
        and not logarithm.is_shifted
        and max_effect < MAX_EXPONENTIATED_EFFECT * logarithm.slope
    ):
        return EffectScale(
            lambda effect: f"{_format_absolute_value(100 * math.expm1(effect / logarithm.slope))}%",
            suffix=f" {quote_expression(fit, logarithm.argument.operand)}",
        )
    return EffectScale(_format_absolute_value, suffix=f" {describe_scale(fit)}")


def describe_shifted_logarithms(fit: FittedModel, bases: list[Variable]) -> str:
    """Warn against a percentage reading if the outcome or one of `bases` is like log(x + 1)."""
    assert fit.spec.formula.outcome is not None
    for expression in (fit.spec.formula.outcome, *(base.frozen_expression for base in bases)):
        if (
            logarithm := parse_logarithm(expression, fit.model_frame.data)
        ) and logarithm.is_shifted:
            name = quote_expression(fit, logarithm.argument.operand)
            return (
                f"This is not a percentage: with a constant added to {name}, it depends on the "
                f"units of {name}."
            )
    return ""


def _is_comparison(variable: Variable) -> bool:
    node = variable.expression
    while isinstance(node, Call) and node.function in ("I", "(", "as.numeric", "factor"):
        node = node.arguments[0]
    return isinstance(node, Call) and node.function in _COMPARISON_OPERATORS


def describe_baseline(fit: FittedModel, variable: Variable) -> str:
    return f"{quote_variable(fit, variable)} is {variable.levels[0] if variable.levels else 0}"


def describe_increment(reference_grid: ReferenceGrid, base: Variable, level_index: int) -> str:
    """Describe a move of the factor `base` to `level_index`, or an increase of a number by 1."""
    fit, model_frame = reference_grid.fit, reference_grid.fit.model_frame
    data, title = model_frame.data, quote_variable(fit, base)
    if base.levels or reference_grid.polynomials.is_dummy(base):
        levels = (base.levels[0], base.levels[level_index]) if base.levels else ("0", "1")
        if _is_comparison(base) and levels[1] in ("1", "TRUE"):
            return f"{title} rather than not"
        return f"{title} = {levels[1]} rather than {levels[0]}"
    match base.expression:
        case Call("scale", (operand,), options):
            name, flags = quote_expression(fit, operand), dict(options)
            if flags.get("scale") == Logical(False):
                return f"one unit more {name}"
            if flags.get("center") != Logical(False):
                minimum, maximum = reference_grid.polynomials.get_range(base)
                values = evaluate_expression(operand, data).values[model_frame.rows]
                sd = float(np.ptp(values)) / (maximum - minimum or math.nan)
                return f"one standard deviation ({format_significant(sd)}) more {name}"
    kind = data[base.title].kind if base.title in data else Kind.NUMBER
    return f"one {_UNIT_NAMES.get(kind, 'unit')} more {title}"


def describe_relative_increment(fit: FittedModel, base: Variable) -> tuple[str, float] | None:
    """Return "10% more x" and the resulting change in `base`, if `base` is a logarithm of x."""
    logarithm = parse_logarithm(base.frozen_expression, fit.model_frame.data)
    if base.levels or not logarithm or logarithm.is_shifted:
        return None
    return (
        f"{format_percent(RELATIVE_INCREMENT)} more "
        f"{quote_expression(fit, logarithm.argument.operand)}",
        logarithm.slope * math.log1p(RELATIVE_INCREMENT),
    )


def format_power(fit: FittedModel, base: Variable, power: int) -> str:
    """Format `base` raised to `power`, such as x²."""
    expression = base.expression if power == 1 else build_call("^", base.expression, Number(power))
    return format_expression_name(fit.model_frame.data, expression)


def describe_missing_estimates(estimates: Estimates) -> str:
    """Explain the NA values and the absent standard errors of a table; "" if it has none."""
    has_no_value = np.isnan(estimates.value)
    return join_sentences(
        "NA: the data cannot determine it, because predictors are confounded or a combination "
        "has no rows."
        if has_no_value.any()
        else "",
        "An estimate without a standard error rests on a single cluster or row, or on residuals "
        "that cancel."
        if (np.isnan(estimates.se) & ~has_no_value).any()
        else "",
    )


def describe_held_values(
    reference_grid: ReferenceGrid,
    varied_names: Iterable[str],
    fixed_values: Mapping[str, float] = frozendict(),
) -> str:
    """State the values of `ReferenceGrid.get_held_values`; "" if there are none."""
    return describe_fixed_values(
        [
            f"{quote_predictor(reference_grid.fit, name)} = "
            f"{reference_grid.predictors[name].format_value(value)}"
            for name, value in reference_grid.get_held_values(varied_names, fixed_values).items()
        ]
    )


def describe_determined_predictors(reference_grid: ReferenceGrid, varied_names: set[str]) -> str:
    """Name the aliased predictors other than `varied_names`; "" if there are none."""
    names = [
        quote_predictor(reference_grid.fit, name)
        for name in reference_grid.predictors
        if name in reference_grid.determined_predictors and name not in varied_names
    ]
    return (
        f"Determined by the other predictors, and so not held fixed: {format_list(names)}."
        if names
        else ""
    )


def describe_smearing(retransformation: Retransformation) -> str:
    correction = format_significant(retransformation.correction, RATIO_SIGNIFICANT_DIGITS)
    name = (
        "Duan’s smearing factor"
        if isinstance(retransformation, LogRetransformation)
        else "the mean squared residual"
    )
    return (
        f"The mean includes {name}, {correction}, which assumes that the errors have the same "
        "distribution in every row."
    )
