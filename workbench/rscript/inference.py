"""Generates the R code for coefficient tables, fit statistics, hypotheses and nested tests."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from workbench.errors import format_list
from workbench.rscript.builder import NotReproducibleError, ScriptBuilder, ScriptModel
from workbench.rscript.formatting import format_arguments, format_indices, format_named_rows
from workbench.stats.comparison import NestedTest
from workbench.stats.covariance.inference import MAX_DEGENERATE_PROPORTION
from workbench.stats.estimands.hypotheses import parse_hypotheses
from workbench.stats.estimates import Estimates, JointTest
from workbench.stats.inference import (
    JointTestType,
    estimate_linear_combinations,
    estimate_parameters,
    run_overall_test,
    run_wald_test,
    select_test_type,
)
from workbench.stats.spec import Alternative


def select_estimates(estimates: Estimates, indices: Sequence[int]) -> Estimates:
    rows = list(indices)
    return replace(estimates, value=estimates.value[rows], se=estimates.se[rows])


def _require_robust_tests(builder: ScriptBuilder, model: ScriptModel) -> str:
    name, covariance = f"{model.name}_tests", model.covariance
    if builder.register_key(name):
        errors = estimate_parameters(model.fit, include_inestimable=True).se
        is_missing = np.isnan(errors[list(model.r_model.parameter_indices)])
        builder.add_lines(
            f"{name} <- lmtest::coeftest({model.name}, {covariance}, df = {model.df})"
        )
        if is_missing.any():
            builder.add_lines(
                "# A coefficient that rests on one cluster or row has no robust standard error.",
                f"{name}[{format_indices(np.flatnonzero(is_missing).tolist())}, -1] <- NA",
            )
    return name


def _format_intervals(builder: ScriptBuilder, model: ScriptModel) -> str:
    if model.fit.spec.is_robust:
        return f"confint({_require_robust_tests(builder, model)}, level = confidence_level)"
    return model.format_template(model.r_model.interval_template)


def _add_aliasing_comment(builder: ScriptBuilder, model: ScriptModel) -> None:
    fit = model.fit
    if indices := np.flatnonzero(~fit.estimable_parameter_mask & fit.free_parameter_mask).tolist():
        names = format_list(fit.parameters[index].name for index in indices)
        builder.add_comment(f"Ignore R's tests of {names}: they depend on which column is aliased.")


def add_coefficients(builder: ScriptBuilder, model: ScriptModel) -> None:
    builder.register_key(("coefficients", model.name))
    _add_aliasing_comment(builder, model)
    if model.fit.spec.is_robust:
        builder.add_lines(table := _require_robust_tests(builder, model))
    else:
        builder.add_lines(f"summary({model.name})")
        table = f"coef(summary({model.name}))"
    builder.add_lines(_format_intervals(builder, model))
    if p_values := _format_one_sided_p_values(builder, model, f"{table}[, 3]"):
        builder.add_lines(p_values)


def _format_one_sided_p_values(builder: ScriptBuilder, model: ScriptModel, statistics: str) -> str:
    """Return "" if the tests are two-sided."""
    if (alternative := builder.analysis.project.options.alternative) == Alternative.TWO_SIDED:
        return ""
    lower_tail = str(alternative == Alternative.LESS).upper()
    return f"pt({statistics}, {model.df}, lower.tail = {lower_tail})  # one-sided p-values"


def add_ratios(builder: ScriptBuilder, model: ScriptModel) -> None:
    builder.register_key(("ratios", model.name))
    _add_aliasing_comment(builder, model)
    intervals = _format_intervals(builder, model)
    builder.add_lines(
        f"ratio <- na.omit({model.format_template(model.r_model.ratio_template)})",
        f"cbind(ratio, exp({intervals})[names(ratio), , drop = FALSE])",
    )


def require_estimates(builder: ScriptBuilder, model: ScriptModel) -> str:
    """Return the name of the model's `wald_table`, with a row for each parameter."""
    if builder.register_key(name := f"{model.name}_estimates"):
        builder.add_lines(
            f"{name} <- wald_table(coefficient_rows({model.name}), {model.inference_arguments})"
        )
        if p_values := _format_one_sided_p_values(builder, model, f"{name}$statistic"):
            builder.add_lines(f"{name}$p <- {p_values}")
        indices = model.r_model.parameter_indices
        builder.mask_estimates(name, select_estimates(estimate_parameters(model.fit), indices))
    return name


def format_statistics(model: ScriptModel, labels: Collection[str] | None = None) -> dict[str, str]:
    """Map the key of each statistic in `labels` (default: the headline ones) to its R code."""
    return {
        statistic.key: model.format_template(model.r_model.statistic_templates[statistic.key])
        for statistic in model.fit.get_fit_statistics()
        if (statistic.is_headline if labels is None else statistic.label in labels)
        and not math.isnan(statistic.value)
    }


def add_statistics(builder: ScriptBuilder, model: ScriptModel) -> None:
    builder.register_key(("statistics", model.name))
    if statistics := format_statistics(model):
        builder.add_lines(f"c({format_arguments(statistics)})")
    if not model.fit.get_deviance():
        add_overall_test(builder, model)


def add_overall_test(builder: ScriptBuilder, model: ScriptModel) -> None:
    """Write the F or Wald test of all the predictors."""
    fit = model.fit
    if (test := run_overall_test(fit)) is None:
        return
    if select_test_type(fit) == JointTestType.F:
        builder.add_lines(f"summary({model.name})$fstatistic")
        return
    slopes = fit.solution.retained_columns[fit.design.has_intercept :].tolist()
    restrictions = f"tail(coefficient_rows({model.name}), {len(slopes)})"
    _add_wald_test(builder, model, test, restrictions, len(slopes))


def _add_wald_test(
    builder: ScriptBuilder,
    model: ScriptModel,
    test: JointTest,
    restrictions: str,
    restriction_count: int,
    result_name: str = "",
) -> None:
    if not math.isfinite(test.chi_squared) or model.fit.is_perfect:
        builder.add_comment("There is no test: the variance of the restrictions is not estimable.")
        return
    if test.df1 < restriction_count:
        restrictions = f"drop_untestable({model.name}, {restrictions})"
    call = f"wald_test({restrictions}, {model.inference_arguments})"
    builder.add_lines(f"({result_name} <- {call})" if result_name else call)


def add_hypotheses(builder: ScriptBuilder, model: ScriptModel, text: str) -> None:
    builder.register_key(("hypotheses", model.name))
    fit = model.fit
    equations, contrast_matrix, null_values = parse_hypotheses(fit, text)
    if not equations:
        return
    builder.add_lines(
        f"b <- coefficient_rows({model.name})",
        "restrictions <- "
        + format_named_rows(
            "rbind", zip(equations, map(model.format_combination, contrast_matrix), strict=True)
        ),
    )
    if null_values.any():
        values = ", ".join(f"{value:.15g}" for value in null_values.tolist())
        builder.add_lines(f"restrictions[, 1] <- restrictions[, 1] - c({values})")
    table = f"{model.name}_hypotheses"
    builder.add_lines(f"{table} <- wald_table(restrictions, {model.inference_arguments})")
    builder.mask_estimates(
        table, estimate_linear_combinations(fit, contrast_matrix, None, MAX_DEGENERATE_PROPORTION)
    )
    builder.add_lines(table)
    test = run_wald_test(fit, contrast_matrix, null_values)
    _add_wald_test(builder, model, test, "restrictions", len(equations), f"{model.name}_wald")


def add_nested_test(builder: ScriptBuilder, first: ScriptModel, second: ScriptModel) -> None:
    """Write the test between two models that have the same rows."""
    result = builder.analysis.compare_fits(first.fit, second.fit)
    if not isinstance(result, NestedTest):
        raise NotReproducibleError(f"There is no test of {first.name} and {second.name}: {result}.")
    smaller, larger = (first, second) if result.smaller is first.fit else (second, first)
    builder.register_key(("nested", frozenset([first.label, second.label])))
    name = f"{smaller.label}_{larger.label}"
    if result.test_type != JointTestType.WALD:
        arguments = ", ".join([smaller.name, larger.name, *larger.r_model.anova_arguments])
        builder.add_lines(f"({name} <- anova({arguments}))")
        return
    count, smaller_names = larger.fit.rank - smaller.fit.rank, smaller.fit.design.coefficient_names
    added_indices = [
        index
        for index, column_name in enumerate(larger.fit.design.coefficient_names)
        if column_name not in smaller_names
    ]
    is_extension = len(smaller_names) + count == larger.fit.design.column_count
    if is_extension and len(added_indices) == count and not larger.has_aliasing:
        subscript = larger.format_parameters(added_indices)
        restrictions = f"coefficient_rows({larger.name})[{subscript}, , drop = FALSE]"
    else:
        restrictions = f"nesting_restrictions({smaller.name}, {larger.name})"
    builder.add_comment(f"Wald test of {smaller.name} against {larger.name}")
    _add_wald_test(builder, larger, result.test, restrictions, count, f"{name}_wald")
