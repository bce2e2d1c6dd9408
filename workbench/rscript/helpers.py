"""The R functions that a script can define. It gets only those that it calls.

A *linearized* estimate is a row that holds its value and then its gradient in the parameters.
Sums and differences of such rows are linearized too, so one function gives all standard errors.
"""

import re
from collections.abc import Collection, Mapping

from workbench.rscript.formatting import remove_literals
from workbench.rscript.loading import FIND_INPUT_CODE
from workbench.stats.covariance.degeneracy import MAX_LEVERAGE
from workbench.stats.model_values import RModel

_MODEL_HELPERS = f"""\
# Warns if the sum of a model's absolute coefficients is not the one in Regression Workbench.
check_estimates <- function(model, expected) {{
  if (!isTRUE(all.equal(sum(abs(coef(model)), na.rm = TRUE), expected, tolerance = 1e-6))) {{
    warning(substitute(model), " has other estimates than in Regression Workbench.", call. = FALSE)
  }}
}}

# The weight of each of the model's rows.
row_weights <- function(model) {{
  w <- model.weights(model.frame(model))
  if (is.null(w)) rep(1, nrow(model.frame(model))) else w
}}

# The design matrix, without aliased columns.
design_matrix <- function(model) {{
  x <- model.matrix(terms(model), model.frame(model), model$contrasts)
  is_kept <- !colnames(x) %in% names(which(is.na(coef(model))))
  structure(x[, is_kept, drop = FALSE], assign = attr(x, "assign")[is_kept])
}}

# Makes predictions compute one variable of the formula by `definition`.
define_variable <- function(model, variable, definition) {{
  index <- Position(function(v) identical(v, variable), as.list(attr(model$terms, "variables")))
  attr(model$terms, "predvars")[[index]] <- definition
  model
}}

# Estimates and intervals. Each row of `z` is an estimate, followed by its gradient.
wald_table <- function(z, vcov, df) {{
  estimate <- z[, 1]
  gradient <- z[, -1, drop = FALSE]
  se <- sqrt(rowSums(gradient %*% vcov * gradient))
  margin <- qt((1 + confidence_level) / 2, df) * se
  data.frame(estimate, se, statistic = estimate / se, lwr = estimate - margin,
    upr = estimate + margin, p = 2 * pt(-abs(estimate / se), df))
}}

# Tests that all rows of `z` are zero. Each row is an estimate, followed by its gradient.
wald_test <- function(z, vcov, df) {{
  gradient <- z[, -1, drop = FALSE]
  chi_squared <- sum(z[, 1] * solve(gradient %*% vcov %*% t(gradient), z[, 1], tol = 0))
  f <- chi_squared / nrow(z)
  data.frame(chi_squared, F = f, df1 = nrow(z), df2 = df,
    p = pf(f, nrow(z), df, lower.tail = FALSE))
}}

# Each coefficient, followed by its gradient.
coefficient_rows <- function(model) {{
  b <- coef(model)[!is.na(coef(model))]
  structure(cbind(b, diag(length(b))), dimnames = list(names(b), c("value", names(b))))
}}

# The restrictions that reduce `larger` to `smaller`, with their gradients.
nesting_restrictions <- function(smaller, larger) {{
  x <- design_matrix(larger)
  span <- qr.coef(qr(x, tol = 0), design_matrix(smaller))
  complement <- qr.Q(qr(span, tol = 0), complete = TRUE)[, -seq_len(ncol(span)), drop = FALSE]
  b <- coefficient_rows(larger)
  is_estimated <- colnames(x) %in% rownames(b)
  crossprod(complement[is_estimated, , drop = FALSE], b[colnames(x)[is_estimated], , drop = FALSE])
}}

# Omits the restrictions that rest on a row with leverage 1, which have no robust variance.
drop_untestable <- function(model, z) {{
  x <- qr(design_matrix(model), tol = 0)
  single_rows <- which(rowSums(qr.Q(x)^2) > {MAX_LEVERAGE})
  shifts <- qr.coef(x, 1 * outer(seq_len(nrow(x$qr)), single_rows, "=="))
  shared <- intersect(rownames(shifts), colnames(z))
  moved <- qr(zapsmall(z[, shared, drop = FALSE] %*% shifts[shared, , drop = FALSE], 7))
  crossprod(qr.Q(moved, complete = TRUE)[, -seq_len(moved$rank), drop = FALSE], z)
}}

# Type II Wald tests: each term after all others, except the interactions that contain it.
type_ii_tests <- function(model, vcov, df) {{
  b <- coefficient_rows(model)
  x <- design_matrix(model)
  uses <- attr(terms(model), "factors") > 0
  test <- function(terms) {{
    rows <- colnames(x)[attr(x, "assign") %in% terms]
    if (length(rows)) wald_test(b[rows, , drop = FALSE], vcov, df)$chi_squared else 0
  }}
  chi_squared <- sapply(seq_len(ncol(uses)), function(j) {{
    containing <- which(apply(uses >= uses[, j], 2, all))
    test(containing) - test(setdiff(containing, j))
  }})
  df1 <- tabulate(attr(x, "assign"))
  data.frame(df = df1, chi_squared, F = chi_squared / df1,
    p = pf(chi_squared / df1, df1, df, lower.tail = FALSE), row.names = colnames(uses))
}}

# The linear predictor in each row of `data`, followed by its gradient.
linear_predictor <- function(model, data) {{
  terms <- delete.response(terms(model))
  frame <- model.frame(terms, data, na.action = na.pass)
  for (name in names(model$xlevels)) frame[[name]] <- factor(frame[[name]], model$xlevels[[name]])
  x <- model.matrix(terms, frame, model$contrasts)
  b <- coef(model)[!is.na(coef(model))]
  columns <- match(names(b), colnames(x), nomatch = ncol(x) + 1)
  gradient <- unname(cbind(x, 0)[, columns, drop = FALSE])
  cbind(gradient %*% b, gradient)
}}

# Predictions at the linear predictors `eta`. Intervals are symmetric on the scale of `link`.
prediction_table <- function(model, eta, vcov, df, link = "identity") {{
  link <- make.link(link)
  table <- wald_table(do.call(rbind, predict_response(model, eta)), vcov, df)
  centre <- link$linkfun(table$estimate)
  margin <- (table$upr - table$estimate) / link$mu.eta(centre)
  data.frame(fit = table$estimate, se = table$se, lwr = link$linkinv(centre - margin),
    upr = link$linkinv(centre + margin))
}}

# The mean change in the predictions when every row's values change `from` one list `to` another.
average_change <- function(model, data, from, to, per = 1) {{
  predict_at <- function(values) {{
    predict_response(model, linear_predictor(model, replace(data, names(values), values)))
  }}
  w <- row_weights(model) / sum(row_weights(model))
  t(mapply(function(low, high) colSums((high - low) / per * w), predict_at(from), predict_at(to)))
}}

# The mean slope of the predictions in the column `name`, by a central difference.
average_slope <- function(model, data, name) {{
  x <- as.numeric(data[[name]])
  span <- diff(range(x, na.rm = TRUE))
  step <- 1e-5 * if (min(x, na.rm = TRUE) > 0) pmin(x, span, na.rm = TRUE) else span
  shift <- function(by) setNames(list(data[[name]] + by), name)
  average_change(model, data, shift(-step), shift(step), per = 2 * step)
}}

# One column of `tables` from each model, side by side.
side_by_side <- function(tables, column) {{
  terms <- unique(unlist(lapply(tables, rownames)))
  columns <- lapply(tables, function(table) table[match(terms, rownames(table)), column])
  data.frame(columns, row.names = terms)
}}
"""
_VALIDATION_HELPERS = """\
# The loss in each of the rows `test`, when the model is refitted to the rows `train`.
test_loss <- function(model, train, test, x = design_matrix(model)) {
  y <- model.response(model.frame(model))
  refit_loss(model, x[train, , drop = FALSE], y[train], row_weights(model)[train],
    x[test, , drop = FALSE], y[test])
}

# Each fold's mean loss, when the models are refitted without it. Rows count by their weight `w`.
cross_validate <- function(models, folds, w = row_weights(models[[1]])) {
  losses <- sapply(models, function(model) {
    loss <- numeric(length(folds))
    for (k in unique(folds[w > 0])) loss[folds == k] <- test_loss(model, folds != k, folds == k)
    replace(loss, w == 0, 0)
  })
  rowsum(losses * w, folds) / drop(rowsum(w, folds))
}
"""
_DESCRIPTIVE_HELPERS = """\
# The standard deviation under weights that are not counts.
weighted_sd <- function(x, w) {
  sqrt(weighted.mean((x - weighted.mean(x, w))^2, w) * length(x) / (length(x) - 1))
}

# Quantiles that invert the weighted distribution function, as survey::svyquantile does.
weighted_quantile <- function(x, w, probs = seq(0, 1, 0.25)) {
  cumulative <- cumsum(w[order(x)]) / sum(w)
  setNames(sort(x)[findInterval(probs * (1 - 1e-12), cumulative, left.open = TRUE) + 1], probs)
}

# Summary statistics of the finite values of `x`, with optional weights.
describe <- function(x, w = NULL) {
  missing <- sum(is.na(x))
  w <- w[is.finite(x)]
  x <- as.numeric(x[is.finite(x)])
  if (!length(x)) return(c(n = 0, missing = missing, mean = NA, sd = NA, min = NA, median = NA,
    max = NA))
  if (is.null(w)) {
    values <- c(mean(x), sd(x), median(x))
  } else {
    values <- unname(c(weighted.mean(x, w), weighted_sd(x, w), weighted_quantile(x, w, 0.5)))
  }
  c(n = length(x), missing = missing, mean = values[1], sd = values[2], min = min(x),
    median = values[3], max = max(x))
}

# Fox and Monette's generalized variance inflation factor of each term.
variance_inflation <- function(model) {
  x <- design_matrix(model)
  term <- attr(x, "assign")[attr(x, "assign") > 0]
  slopes <- colnames(x)[attr(x, "assign") > 0]
  r <- cov2cor(vcov(model)[slopes, slopes, drop = FALSE])
  block <- function(is_kept) det(r[is_kept, is_kept, drop = FALSE])
  gvif <- sapply(unique(term), function(j) block(term == j) * block(term != j) / det(r))
  df <- tabulate(term)[unique(term)]
  data.frame(gvif, df, se_factor = gvif^(1 / (2 * df)),
    row.names = labels(terms(model))[unique(term)])
}

# The true and false positive rates, by decreasing threshold.
roc_curve <- function(model) {
  w <- row_weights(model)
  rate <- function(x) c(0, cumsum(rowsum(w * x, -round(fitted(model), 12))) / sum(w * x))
  data.frame(false_positive = rate(1 - model$y), true_positive = rate(model$y))
}

# The mean prediction and outcome in each bin between the `breaks` of the fitted probability.
calibration_bins <- function(model, breaks, x = NULL) {
  p <- fitted(model)
  w <- row_weights(model)
  bin <- findInterval(if (is.null(x)) p else x, unique(breaks) + 1e-12, left.open = TRUE)
  sums <- as.data.frame(rowsum(cbind(n = 1, w, p = w * p, y = w * model$y,
    variance = w^2 * p * (1 - p)), bin))
  bins <- with(sums, data.frame(n, predicted = p / w, observed = y / w, se = sqrt(variance) / w))
  if (!is.null(x)) bins$x <- c(rowsum(w * x, bin)) / sums$w
  bins
}
"""
_GRAPHICS_HELPERS = """\
# Adds a confidence band to the plot.
draw_band <- function(x, lower, upper, col) {
  polygon(c(x, rev(x)), c(lower, rev(upper)), col = adjustcolor(col, 0.2), border = NA)
}

# Adds a weighted local linear smoother over the nearest two thirds of the data.
draw_smoother <- function(x, y, w) {
  grid <- seq(min(x), max(x), length.out = 50)
  smooth <- sapply(grid, function(x0) {
    distance <- abs(x - x0) / (1.001 * weighted_quantile(abs(x - x0), w, 2 / 3) + 1e-12)
    coef(lm.wfit(cbind(1, x - x0), y, w * pmax(1 - distance^3, 0)^3))[[1]]
  })
  lines(grid, smooth, lwd = 2)
}
"""


def _split_definitions(*sources: str) -> dict[str, str]:
    blocks = (block.strip() for source in sources for block in source.split("\n\n"))
    return {remove_literals(block).split()[0]: block for block in blocks}


def _define_by_model(name: str, comment: str, functions: Mapping[str, str]) -> str:
    """Define `name` from `functions`, by R class; as an S3 generic if there are several."""
    if len(functions) == 1:
        return f"# {comment}\n{name} <- {next(iter(functions.values()))}"
    methods = (f"{name}.{r_class} <- {code}" for r_class, code in functions.items())
    generic = f'{name} <- function(model, ...) UseMethod("{name}")'
    return "\n".join([f"# {comment}", generic, *methods])


def select_helpers(code: str, r_models: Collection[RModel], confidence_level: str) -> list[str]:
    """Return the definitions that `code` needs, directly or through other definitions."""
    by_class = {model.function.rpartition(":")[2]: model for model in r_models}
    definitions = _split_definitions(
        f"confidence_level <- {confidence_level}",
        FIND_INPUT_CODE,
        _MODEL_HELPERS,
        _define_by_model(
            "predict_response",
            "The predictions at the linear predictors `eta`, followed by their gradients.",
            {name: model.response_function for name, model in by_class.items()},
        ),
        _define_by_model(
            "refit_loss",
            "Refits the model to `x` and `y`, and returns its loss in each test row.",
            {name: model.fold_loss_function for name, model in by_class.items()},
        ),
        _VALIDATION_HELPERS,
        _DESCRIPTIVE_HELPERS,
        _GRAPHICS_HELPERS,
    )
    used_names, pending_code = set[str](), code
    while new_names := (definitions.keys() - used_names).intersection(
        re.findall(r"(?<![$\w.])[\w.]+", remove_literals(pending_code))
    ):
        used_names |= new_names
        pending_code = "\n".join(definitions[name] for name in new_names)
    return [definition for name, definition in definitions.items() if name in used_names]
