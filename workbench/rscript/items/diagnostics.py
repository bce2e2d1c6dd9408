"""The R code for the tables of the Check views."""

from workbench.data.r_syntax import format_r_value
from workbench.report.classification import count_calibration_bins
from workbench.report.views.diagnostics import MAX_INFLUENTIAL_ROWS, get_residual_tests
from workbench.rscript.builder import NotReproducibleError, ScriptModel
from workbench.rscript.formatting import format_arguments
from workbench.rscript.inference import format_statistics
from workbench.rscript.items.item import ScriptItem
from workbench.rscript.models import format_robust_covariance, format_row_numbers
from workbench.stats.diagnostics.specification_tests import MIN_ASYMPTOTIC_DURBIN_WATSON_ROWS
from workbench.stats.estimates import JointTest

_LOSS_CODES = frozendict(log_loss="-dbinom(y, 1, p, log = TRUE)", brier="(y - p)^2")
_WEIGHTED_FORMULA = "I(y * sqrt(w)) ~ 0 + I(x * sqrt(w))"


def write_residual_tests(item: ScriptItem) -> None:
    builder, model, spec = item.builder, item.model, item.model.fit.spec
    variance_test, reset_test, durbin_watson = get_residual_tests(
        item.page, item.reference_grid.fit
    )
    is_plain = model.fit.design.has_intercept and not (model.has_r_weights or model.has_aliasing)
    has_plain_reset = is_plain and not spec.is_robust and reset_test.df1 == 2
    if not is_plain or (reset_test.p_value >= 0 and not has_plain_reset):
        builder.add_lines(
            f"x <- design_matrix({model.name})",
            f"y <- unname({model.outcome})",
            f"w <- row_weights({model.name})",
        )
    if variance_test.p_value >= 0 and spec.has_sampling_weights:
        _add_variance_score_test(item, variance_test)
    elif variance_test.p_value >= 0:
        builder.add_lines(
            f"lmtest::bptest({model.name if is_plain else f'{_WEIGHTED_FORMULA}, ~ x'})"
        )
    if reset_test.p_value >= 0 and has_plain_reset:
        builder.add_lines(f"lmtest::resettest({model.name})")
    elif reset_test.p_value >= 0:
        _add_reset_test(item, reset_test)
    if durbin_watson and durbin_watson[1] >= 0:
        # With the default of 15 iterations, the exact p-value can be wrong in its fourth digit.
        is_exact = model.fit.row_count < MIN_ASYMPTOTIC_DURBIN_WATSON_ROWS
        formula = model.name if is_plain else _WEIGHTED_FORMULA
        builder.add_lines(f"lmtest::dwtest({formula}{', iterations = 1000' * is_exact})")
    if builder.lines[-1].startswith("#"):
        raise NotReproducibleError("No test is defined for this model.")


def _add_auxiliary_test(item: ScriptItem, restrictions: str, test: JointTest) -> None:
    covariance = "vcov(auxiliary, complete = FALSE)"
    if item.model.fit.spec.is_robust:
        covariance = format_robust_covariance(item.builder, item.model, "auxiliary")
    item.builder.add_lines(
        f"wald_test({restrictions}, {covariance}, df = {format_r_value(test.df2)})"
    )


def _add_variance_score_test(item: ScriptItem, test: JointTest) -> None:
    with item.builder.replace_on_error("the Breusch-Pagan test"):
        if item.model.fit.inference.degenerate_basis.size:
            raise NotReproducibleError("A coefficient rests on one cluster or row.")
        item.builder.add_lines(
            "# Breusch-Pagan, as a score test: its covariance uses the residuals under the null.",
            f"squares <- resid({item.model.name})^2",
            "auxiliary <- lm(squares ~ x, weights = w)",
            "auxiliary$residuals <- squares - weighted.mean(squares, w)",
        )
        _add_auxiliary_test(item, "coefficient_rows(auxiliary)[-1, , drop = FALSE]", test)


def _add_reset_test(item: ScriptItem, test: JointTest) -> None:
    centre = "" if item.model.fit.design.has_intercept else ", center = FALSE"
    item.builder.add_lines(
        "# RESET: do the square and cube of the fitted values add anything?",
        f"scaled <- c(scale(fitted({item.model.name}){centre}))",
        "auxiliary <- lm(y ~ 0 + x + I(scaled^2) + I(scaled^3), weights = w)",
    )
    _add_auxiliary_test(item, f"tail(coefficient_rows(auxiliary), {test.df1})", test)


def format_standardized_residuals(model: ScriptModel, studentize: bool = False) -> str:
    """Sampling weights say nothing of a row's variance, so they are divided out."""
    if not model.fit.family.has_free_dispersion:
        code = f'rstandard({model.name}, type = "pearson")'
    else:
        code = f"{'rstudent' if studentize else 'rstandard'}({model.name})"
    return (
        f"{code} / sqrt(row_weights({model.name}))" if model.fit.spec.has_sampling_weights else code
    )


def require_influence(item: ScriptItem) -> str:
    """Write the influence measures of each row, by decreasing Cook's distance."""
    model = item.model
    if item.builder.register_key(name := f"{model.name}_influence"):
        columns = {
            "row": format_row_numbers(model, f"model.frame({model.name})"),
            "observed": model.outcome,
            "fitted": f"fitted({model.name})",
            "residual": format_standardized_residuals(model, studentize=True),
            "leverage": f"hatvalues({model.name})",
            "cooks_d": f"cooks.distance({model.name})",
        }
        item.builder.add_lines(
            f"{name} <- data.frame({format_arguments(columns)})",
            *(
                [f"{name} <- {name}[!duplicated({name}$row), ]"]
                if model.fit.spec.has_frequency_weights
                else []
            ),
            f"{name} <- {name}[order(-{name}$cooks_d, na.last = NA), ]",
        )
    return name


def write_influential_rows(item: ScriptItem) -> None:
    table = require_influence(item)
    item.builder.add_lines(f"print(head({table}, {MAX_INFLUENTIAL_ROWS}), row.names = FALSE)")


def write_inflation(item: ScriptItem) -> None:
    item.builder.add_lines(f"variance_inflation({item.model.name})")


def _format_working_weights(model: ScriptModel) -> str:
    return model.format_template(model.r_model.working_weights_template)


def write_condition_indices(item: ScriptItem) -> None:
    item.builder.add_lines(
        f"x <- design_matrix({item.model.name}) * sqrt({_format_working_weights(item.model)})",
        "singular_values <- svd(scale(x, center = FALSE, scale = sqrt(colSums(x^2))))$d",
        "singular_values[1] / singular_values",
    )


def write_predictor_correlations(item: ScriptItem) -> None:
    name, has_intercept = item.model.name, item.model.fit.design.has_intercept
    item.builder.add_lines(
        f"x <- model.matrix(terms({name}), model.frame({name}), {name}$contrasts)"
        + ("[, -1, drop = FALSE]" if has_intercept else ""),
        f"cov.wt(x, {_format_working_weights(item.model)}, cor = TRUE"
        f"{'' if has_intercept else ', center = FALSE'})$cor",
    )


def write_classification_statistics(item: ScriptItem) -> None:
    model = item.model
    statistics = {
        "auc": "sum(diff(roc$false_positive) * (head(roc$true_positive, -1) + "
        "roc$true_positive[-1]) "
        "/ 2)"
    }
    statistics |= {
        key: f"weighted.mean({_LOSS_CODES[key]}, row_weights({model.name}))"
        for key in model.fit.family.loss_labels
    }
    statistics |= {
        key: code for key, code in format_statistics(model).items() if "r_squared" in key
    }
    item.builder.add_lines(
        f"roc <- roc_curve({model.name})",
        f"y <- {model.outcome}",
        f"p <- fitted({model.name})",
        f"c({format_arguments(statistics)})",
    )


def format_bin_breaks(item: ScriptItem, values: str, bin_count: int) -> str:
    probabilities = f"seq_len({bin_count - 1}) / {bin_count}"
    if item.model.has_r_weights:
        return f"weighted_quantile({values}, row_weights({item.model.name}), {probabilities})"
    return f"quantile({values}, {probabilities})"


def add_calibration_bins(item: ScriptItem, bin_count: int) -> None:
    breaks = format_bin_breaks(item, f"fitted({item.model.name})", bin_count)
    item.builder.add_lines(f"{item.name} <- calibration_bins({item.model.name}, {breaks})")


def write_calibration(item: ScriptItem) -> None:
    add_calibration_bins(item, count_calibration_bins(item.model.fit))
    item.builder.add_lines(item.name)
