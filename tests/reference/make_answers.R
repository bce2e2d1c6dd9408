# Writes answers.json: R's results for the simulated survey. Run in this directory, in an English
# UTF-8 locale. Needs jsonlite, sandwich, lmtest, car and emmeans.
suppressMessages({library(sandwich); library(lmtest); library(car); library(emmeans)})
load("../data/survey.rda")
emm_options(cov.keep = character(0), msg.interaction = FALSE)
as_vector <- function(x) unname(as.vector(x))

# Random formulas: names, aliasing and estimates ---------------------------------------------------
set.seed(1)
variables <- c("age", "months", "party", "region", "factor(female)", "log(income)", "I(age > 50)", "I(q1^2)")
sample_term <- function() paste(sample(variables, sample(3, 1)), collapse = sample(c(":", ":", " * ", "/"), 1))
formulas <- c(
  replicate(70, paste("trust ~", paste(c(replicate(sample(3, 1), sample_term()), if (runif(1) < 0.3) "0"),
                                       collapse = " + "))),
  "trust ~ (age + party + female)^2 - age:female", "trust ~ age %in% party", "trust ~ 1", "trust ~ age + q1 - q1:age",
  'trust ~ I(q2 - mean(q2, na.rm = TRUE)) + factor(education, levels = 3:1, labels = c("c", "b", "a"))',
  "log(income) ~ -1 + scale(age) + I(q1/10 - 1e-04) + voted", "trust ~ party:age + age",
  'trust ~ relevel(region, ref = "South") + I(party == "Democrat") + log(age, base = 2)')
coding <- lapply(formulas, function(f) {
  m <- lm(as.formula(f), survey)
  list(formula = f, names = I(names(coef(m))), estimate = I(as_vector(coef(m))), n = nobs(m),
       r_squared = summary(m)$r.squared)
})

# Model results ------------------------------------------------------------------------------------
compute_model_results <- function(formula, weights = NULL, se = "classical", cluster = NULL, family = "gaussian") {
  d <- survey[complete.cases(survey[all.vars(as.formula(formula))]), ]
  d$w <- if (is.null(weights)) 1 else d[[weights]]
  is_linear <- family == "gaussian"
  if (!is_linear) d$w <- d$w / mean(d$w)  # sampling weights
  fit_model <- function(f, data = d) if (is_linear) do.call(lm, list(f, data, weights = quote(w))) else
    suppressWarnings(do.call(glm, list(f, binomial(family), data, weights = quote(w), epsilon = 1e-14, maxit = 100)))
  f <- as.formula(sub("^voted", "I(voted == 'yes')", formula))
  # glm's aliasing tolerance is epsilon / 1000, so aliased columns come from a fit at the default epsilon.
  full_fit <- if (is_linear) fit_model(f) else glm(f, binomial(family), d)
  # car and lmtest reject aliased columns, so they get the same model without `months`.
  m <- fit_model(update(f, ~ . - months))
  compute_covariance <- function(m) if (!is.null(cluster)) vcovCL(m, d[[cluster]], type = "HC1") else
    if (se == "classical") vcov(m, complete = FALSE) else vcovHC(m, se)
  v <- compute_covariance(m)
  df <- if (!is.null(cluster)) length(unique(d[[cluster]])) - 1 else if (is_linear) df.residual(m) else Inf
  to_chi_squared <- function(test, df1) as_vector(test) * df1
  term_tests <- if (is_linear) Anova(m, vcov. = v) else Anova(m, vcov. = v, test.statistic = "Wald")
  k <- length(attr(terms(m), "term.labels"))
  restricted_fit <- fit_model(update(formula(m), ~ age))
  means <- emmeans(m, "party", vcov. = v, df = df, data = d,
                   at = lapply(d[intersect(c("age", "income", "female"), all.vars(f))], weighted.mean, d$w))
  new_data <- data.frame(age = c(30, 99), party = c("Republican", "Democrat"), income = 40000, female = 1, region = "South")
  x_new <- model.matrix(delete.response(terms(m)), new_data, xlev = m$xlevels)
  compute_average_effect <- function(low, high, step_size) {
    x <- lapply(list(low, high), function(z) model.matrix(delete.response(terms(m)), z, xlev = m$xlevels))
    eta <- lapply(x, function(z) drop(z %*% coef(m)))
    link <- family(m)
    g <- colSums(d$w * (link$mu.eta(eta[[2]]) * x[[2]] - link$mu.eta(eta[[1]]) * x[[1]])) / sum(d$w) / step_size
    c(weighted.mean(link$linkinv(eta[[2]]) - link$linkinv(eta[[1]]), d$w) / step_size, sqrt(g %*% v %*% g))
  }
  set.seed(42)
  folds <- if (is.null(cluster)) sample(rep(1:5, length.out = nrow(d))) else
    sample(rep(1:5, length.out = length(unique(d[[cluster]]))))[factor(d[[cluster]])]
  y <- as.numeric(model.response(model.frame(m)))
  compute_fold_error <- function(i, loss) {
    p <- predict(fit_model(formula(m), d[folds != i, ]), d[folds == i, ], type = "response")
    weighted.mean(loss(y[folds == i], p), d$w[folds == i])
  }
  results <- list(
    formula = formula, weights = weights, se = se, cluster = cluster, family = family,
    estimate = as_vector(replace(coef(full_fit), !is.na(coef(full_fit)), coef(m))),
    std_error = as_vector(sqrt(diag(compute_covariance(if (is_linear) full_fit else m)))),
    p_value = as_vector(coeftest(m, v, df = df)[, 4]), conf_low = as_vector(coefci(m, vcov. = v, df = df)[, 1]),
    term_chi = if (is_linear) to_chi_squared(term_tests$F[1:k], term_tests$Df[1:k]) else as_vector(term_tests$Chisq),
    hypothesis_chi = linearHypothesis(m, c("partyIndependent = partyRepublican", "2 age = 0.001"), vcov. = v, test = "Chisq")$Chisq[2],
    nested_chi = if (se == "classical" && is.null(cluster) && !is_linear) deviance(restricted_fit) - deviance(m) else
      waldtest(restricted_fit, m, vcov = v, test = "Chisq")$Chisq[2],
    gvif = as_vector(suppressMessages(vif(m))[, 1]), leverage = as_vector(hatvalues(m)[1:8]),
    cooks = as_vector(cooks.distance(m)[1:8]), means = summary(means)$emmean, means_se = summary(means)$SE,
    holm = summary(pairs(means, adjust = "holm"))$p.value,
    predicted = as_vector(x_new %*% coef(m)), predicted_se = as_vector(sqrt(diag(x_new %*% v %*% t(x_new)))),
    average_age = compute_average_effect(transform(d, age = age - 1e-3), transform(d, age = age + 1e-3), 2e-3),
    average_party = compute_average_effect(transform(d, party = "Democrat"), transform(d, party = "Independent"), 1),
    fold_mse = sapply(1:5, compute_fold_error, function(y, p) (y - p)^2))
  if (is_linear || is.null(weights)) results <- c(results, aic = AIC(m), bic = BIC(m))
  if (!is_linear) {
    p <- fitted(m)
    pair_weights <- outer(d$w[y == 1], d$w[y == 0])
    return(c(results, list(
      fold_log_loss = sapply(1:5, compute_fold_error, function(y, p) -dbinom(y, 1, p, log = TRUE)),
      mcfadden = 1 - deviance(m) / m$null.deviance,
      auc = sum(pair_weights * (sign(outer(p[y == 1], p[y == 0], "-")) + 1) / 2) / sum(pair_weights))))
  }
  sqrt_weights <- sqrt(d$w)
  x <- model.matrix(m)
  d$square <- fitted(m)^2
  d$cube <- fitted(m)^3
  augmented_fit <- fit_model(update(formula(m), ~ . + square + cube))
  durbin_watson_test <- dwtest(lm(I(sqrt_weights * y) ~ 0 + I(sqrt_weights * x)))
  standardize <- function(u) (u - weighted.mean(u, d$w)) / sqrt(weighted.mean((u - weighted.mean(u, d$w))^2, d$w) * length(u) / (length(u) - 1))
  partial <- sapply(list(x[, "age"], y), function(u) lm.wfit(x[, colnames(x) != "age"], u, d$w)$residuals[1:8])
  c(results, list(
    studentized = as_vector(rstudent(m)[1:8]), added_variable = as_vector(partial),
    breusch_pagan = nrow(d) * summary(lm(I(d$w * resid(m)^2) ~ x))$r.squared,
    reset = waldtest(m, augmented_fit, vcov = compute_covariance(augmented_fit))$F[2],
    durbin_watson = as_vector(c(durbin_watson_test$statistic, durbin_watson_test$p.value)),
    standardized = as_vector(coef(lm(standardize(trust) ~ standardize(age) * party + female, d, weights = w)))))
}
rhs <- "age * party + months + log(income) + region"
models <- c(
  list(compute_model_results("trust ~ age * party + female")),
  lapply(c("classical", paste0("HC", 0:3)), function(se) compute_model_results(paste("trust ~", rhs), "weight", se)),
  list(compute_model_results(paste("trust ~", rhs), "weight", cluster = "county"),
       compute_model_results("trust ~ age + I(age^2) + party + female", se = "HC3"),
       compute_model_results(paste("voted ~", rhs), family = "logit"),
       compute_model_results("voted ~ age * party + female", family = "probit"),
       compute_model_results(paste("voted ~", rhs), "weight", "HC3", family = "logit"),
       compute_model_results("voted ~ age * party + female", "weight", cluster = "county", family = "probit")))

# Single results -----------------------------------------------------------------------------------
m <- lm(trust ~ age * party + female, survey)
small_sample_fit <- lm(trust ~ age + female, survey[1:30, ])
zero_weight_summary <- summary(lm(trust ~ age + party, survey, weights = weight * female))
words <- c("cherry", "Banana", "apple", "Apple", "éclair", "eagle", "Zoo", "a b", "ab", "a-b", "_x", "10", "9", "<5", "Øre")
sample_tail <- function(n, seed) { set.seed(seed); tail(sample(n), 40) }
set.seed(5)
train <- sample(nrow(survey), round(0.7 * nrow(survey)))
items <- na.omit(with(survey, cbind(q1, q2, 6 - q3)))
single <- list(
  lmtest = as_vector(c(bptest(m)$statistic, resettest(m)$statistic, dwtest(m)$p.value, dwtest(small_sample_fit)$p.value)),
  prediction = as_vector(predict(m, data.frame(age = 40, party = "Democrat", female = 0), interval = "prediction")),
  zero_weights = c(zero_weight_summary$df[2], zero_weight_summary$sigma, zero_weight_summary$r.squared, as_vector(coef(zero_weight_summary)[, 2])),
  sorted = sort(words), samples = list(sample_tail(70000, 1), sample_tail(32769, -7), sample_tail(41, 2026)),
  split_mse = mean((survey$trust - predict(lm(trust ~ age, survey[train, ]), survey))[-train]^2),
  alpha = 3 / 2 * (1 - sum(apply(items, 2, var)) / var(rowSums(items))),
  condition = kappa(scale(model.matrix(m), FALSE), exact = TRUE),
  correlations = as_vector(cor(survey[c("trust", "income", "q2")], use = "pairwise")),
  rounded = round(c(0.15, 0.25, 0.35, 2.5, -1.45, 1.005), 1),
  summary = capture.output(summary(m)))
writeLines(jsonlite::toJSON(list(coding = coding, models = models, single = single), auto_unbox = TRUE,
                            digits = 12, na = "null", null = "null", pretty = TRUE), "answers.json")
