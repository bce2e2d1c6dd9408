# Writes estimands.csv: R's effects and predictions for the simulated survey. Run in this directory.
# Needs marginaleffects.
library(marginaleffects)
load("../data/survey.rda")
survey$voted <- factor(survey$voted)
results <- NULL
add_rows <- function(case, term, estimate, std_error = NA) {
  results <<- rbind(results, data.frame(case, term, estimate, std_error))
}

# `family` is the workbench's name; `weights` is "" or the column of sampling weights.
add_average_effects <- function(formula, family = "gaussian", weights = "") {
  data <- na.omit(survey[c(all.vars(as.formula(formula)), "weight")])
  data$w <- if (weights == "") 1 else data$weight
  variables <- all.vars(as.formula(formula))[-1]
  model <- if (family == "gaussian") lm(as.formula(formula), data, weights = w) else
    glm(as.formula(formula), binomial(family), data, control = glm.control(1e-14))
  covariance <- if (weights == "") vcov(model) else {
    x <- model.matrix(model)
    bread <- solve(crossprod(x * sqrt(data$w)))
    nrow(x) / model$df.residual * bread %*% crossprod(x * data$w * resid(model)) %*% bread
  }
  effects <- avg_slopes(model, variables = variables, newdata = data, vcov = covariance, wts = "w",
                        numderiv = "richardson")
  level <- ifelse(effects$contrast %in% c("dY/dX", "1 - 0"), "", sub(" - .*", "", effects$contrast))
  add_rows(paste(formula, family, weights, sep = "|"), trimws(paste(effects$term, level)),
           effects$estimate, effects$std.error)
}
add_average_effects("trust ~ age * party + I(age^2) + female")
add_average_effects("trust ~ age + I(age^2) + log(q1) * female", weights = "weight")
add_average_effects("trust ~ age + pmax(age - 50, 0) + region")
add_average_effects("voted ~ age + I(age^2) + party * female", "logit")
add_average_effects("voted ~ age + q1 + I(age * q1)", "probit")

# The jump at a threshold, in a logit whose slope also changes there.
model <- glm(voted ~ age * I(age >= 50) + female, binomial, survey, control = glm.control(1e-14))
jump <- avg_comparisons(model, variables = list(age = c(50 - 1e-9, 50)), numderiv = "richardson")
add_rows("jump", "age", jump$estimate, jump$std.error)

# Predictions in the units of income, with Duan's smearing factor.
model <- lm(log(income) ~ age + female, survey)
limits <- exp(predict(model, data.frame(age = 30, female = 1), interval = "prediction"))
add_rows("smearing", c("mean", "median", "lower", "upper"),
         c(limits[1] * mean(exp(resid(model))), limits))

model <- lm(scale(trust) ~ scale(age) * female + I(scale(age)^2), survey)
add_rows("standardized", names(coef(model)), unname(coef(model)), unname(sqrt(diag(vcov(model)))))

model <- lm(trust ~ age + female, survey, weights = weight)
limits <- predict(model, data.frame(age = 30, female = 1), interval = "prediction", weights = 2.5)
add_rows("precision", c("fit", "lower", "upper"), c(limits))

write.csv(results, "estimands.csv", row.names = FALSE)
