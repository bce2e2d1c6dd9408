"""The R code for the Summary, Tests and Standardized views."""

from workbench.data.r_syntax import format_r_expression, format_r_value
from workbench.language.tree import Name
from workbench.report.inference_plots import list_tested_columns
from workbench.rscript import inference
from workbench.rscript.builder import NotReproducibleError, ScriptModel
from workbench.rscript.cross_validation import require_cross_validation
from workbench.rscript.items.canvas import Canvas
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.models import format_robust_covariance, format_update_call
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.polynomials import TermPolynomials
from workbench.stats.estimands.retransformation import has_outcome_units
from workbench.stats.estimands.standardized import find_uncentred_variables, is_term_spanned
from workbench.stats.inference import (
    JointTestType,
    run_type_ii_test,
    select_test_type,
)


def write_coefficients(item: ScriptItem) -> None:
    inference.add_coefficients(item.builder, item.model)


def write_ratios(item: ScriptItem) -> None:
    inference.add_ratios(item.builder, item.model)


def write_hypotheses(item: ScriptItem) -> None:
    inference.add_hypotheses(item.builder, item.model, item.page.project.model.hypotheses)


def write_statistics(item: ScriptItem) -> None:
    inference.add_statistics(item.builder, item.model)
    with item.builder.replace_on_error("the CV error"):
        item.builder.add_lines(require_cross_validation(item.builder, [item.model]).error)


def write_residual_quartiles(item: ScriptItem) -> None:
    model = item.model
    residuals, weights = f'resid({model.name}, "pearson")', f"row_weights({model.name})"
    item.builder.add_lines(
        f"weighted_quantile({residuals} / sqrt({weights}), {weights})"
        if model.fit.spec.has_sampling_weights
        else f"quantile({residuals})",
        f"df.residual({model.name})",
    )


def write_outcome_categories(item: ScriptItem) -> None:
    item.builder.add_lines(
        f"y <- {item.model.outcome}",
        f"cbind(n = table(y), proportion = prop.table(xtabs(row_weights({item.model.name}) ~ y)))",
    )


def write_term_tests(item: ScriptItem) -> None:
    model, fit = item.model, item.model.fit
    terms = fit.design.terms[fit.design.has_intercept :]
    is_classical = select_test_type(fit) == JointTestType.F
    if fit.is_perfect:
        raise NotReproducibleError("The fit is perfect, so its tests are rounding error.")
    if is_classical and all(len(term.variables) == 1 for term in terms):
        item.builder.add_lines(f'drop1({model.name}, test = "F")')
        return
    tests = (
        (run_type_ii_test(fit, term) for term in terms)
        if fit.inference.degenerate_basis.size
        else ()
    )
    if model.has_aliasing or not all(
        test.df1 == term.column_count and test.p_value >= 0
        for test, term in zip(tests, terms, strict=False)
    ):
        raise NotReproducibleError("A term has a coefficient that cannot be estimated or tested.")
    call = f"type_ii_tests({model.name}, {model.inference_arguments})"
    if is_classical:
        call = f"transform({call}, sum_of_squares = chi_squared * sigma({model.name})^2)"
    item.builder.add_lines(call)


def write_coefficient_plot(item: ScriptItem) -> None:
    model, canvas = item.model, Canvas(item)
    estimates = inference.require_estimates(item.builder, model)
    rows = model.format_parameters(list_tested_columns(model.fit)[: len(canvas.figure.y.ticks)])
    item.builder.add_lines(f"{item.name} <- {estimates}[{rows}, ]")
    canvas.add_intervals(item.name)


def write_standardized(item: ScriptItem) -> None:
    model, builder, fit = item.model, item.builder, item.model.fit
    polynomials, data = TermPolynomials(fit.model_frame), fit.model_frame.data
    if model.has_aliasing or fit.inference.degenerate_basis.size:
        raise NotReproducibleError("A coefficient cannot be estimated or tested.")
    if (
        item.reference_grid.predictors.keys()
        != builder.analysis.get_reference_grid(fit.spec).predictors.keys()
    ):
        raise NotReproducibleError("The data file cannot derive its predictors from their sources.")
    builder.column_names |= item.reference_grid.predictors.keys()
    uncentred_bases, rows = find_uncentred_variables(polynomials), builder.require_rows(model)

    def format_factor(base: Variable, slope: float, offset: float) -> str:
        code = format_r_expression(base.frozen_expression, data)
        if polynomials.is_dummy(base):
            return (
                f"as.numeric({code})"
                if (slope, offset) == (1, 0)
                else f"({slope!r} * ({code}) + {offset!r})"
            )
        centre = f", {format_r_value(-offset / slope + 0.0)}" if base in uncentred_bases else ""
        return f"{'-' if slope < 0 else ''}z({code}{centre})"

    def format_variable(variable: Variable) -> str:
        if variable.levels:
            code = model.variables.format_node(variable.expression)
            if variable.frozen_expression == variable.expression or isinstance(
                variable.expression, Name
            ):
                return code
            # A summary such as median(x) is that of all the rows.
            return (
                f"with({model.data_name}, {code})[rownames({model.data_name}) %in% "
                f"rownames({rows})]"
            )
        factors = [format_factor(*factor) for factor in polynomials.linear_factors[variable]]
        text = " * ".join(factors)
        return text if len(factors) == 1 and text[0].isalpha() else f"I({text})"

    terms = [":".join(map(format_variable, term.variables)) or "1" for term in fit.design.terms]
    outcome = "."
    if has_outcome_units(fit):
        outcome = f"z({model.outcome}{'' if is_term_spanned(polynomials, {}) else ', 0'})"
    terms = (terms[1:] or terms) if fit.design.has_intercept else ["0", *terms]
    weights = f"row_weights({model.name})"
    mean, sd = (
        (f"weighted.mean(as.numeric(x), {weights})", f"weighted_sd(as.numeric(x), {weights})")
        if model.has_r_weights
        else ("mean(as.numeric(x))", "sd(x)")
    )
    standardized = ScriptModel(f"{model.name}_z", model.data_name, fit)
    call = format_update_call(model, f"{outcome} ~ {' + '.join(terms)}", f"data = {rows}")
    builder.add_lines(
        f"z <- function(x, centre = {mean}) (as.numeric(x) - centre) / {sd}",
        f"{standardized.name} <- {call}",
    )
    if fit.spec.is_robust:
        covariance = format_robust_covariance(builder, model, standardized.name)
        builder.add_lines(f"{standardized.covariance} <- {covariance}")
    builder.add_lines(
        f"wald_table(coefficient_rows({standardized.name}), {standardized.inference_arguments})"
    )
