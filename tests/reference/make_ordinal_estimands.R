# Writes ordinal_estimands.csv: means, contrasts, predictions and average effects of ordered logits
# of the simulated survey. Run in this directory. Needs ordinal and emmeans.
library(ordinal)
library(emmeans)
load("../data/survey.rda")
data <- na.omit(survey[c("q1", "age", "party", "region", "education")])
data$y <- factor(data$q1)
results <- NULL
add_rows <- function(case, term, estimate, std_error = NA) {
  results <<- rbind(results, data.frame(case, term, estimate, std_error))
}

model <- clm(y ~ age * party, data = data, gradTol = 1e-9)
means <- summary(emmeans(model, ~ y | party, mode = "prob"))
add_rows("means", paste(means$party, means$y), means$prob, means$SE)
differences <- summary(pairs(emmeans(model, ~party), reverse = TRUE))
add_rows("contrasts", differences$contrast, differences$estimate, differences$SE)
prediction <- predict(model, data.frame(age = c(30, 60), party = "Republican"), interval = TRUE)
for (name in c("fit", "lwr", "upr")) add_rows(name, 1:10, c(t(prediction[[name]])))

# Average effects by their definition, with a numerical Jacobian. `education` is a frequency weight.
model <- clm(y ~ age * party, data = data, weights = education, gradTol = 1e-9)
compute_probabilities <- function(theta, new_data) {
  eta <- drop(model.matrix(~ age * party, new_data)[, -1] %*% theta[-(1:4)])
  cumulative <- plogis(outer(-eta, c(-Inf, theta[1:4], Inf), "+"))
  apply(cumulative[, -1] - cumulative[, -6], 2, weighted.mean, data$education)
}
compute_effects <- function(theta) {
  at_age <- function(step) compute_probabilities(theta, transform(data, age = age + step))
  at_party <- function(level) {
    compute_probabilities(theta, transform(data, party = factor(level, levels(party))))
  }
  c(
    (at_age(0.01) - at_age(-0.01)) / 0.02,
    at_party("Independent") - at_party("Democrat"),
    at_party("Republican") - at_party("Democrat")
  )
}
theta <- coef(model)
jacobian <- sapply(seq_along(theta), function(j) {
  step <- replace(0 * theta, j, 1e-5)
  (compute_effects(theta + step) - compute_effects(theta - step)) / 2e-5
})
add_rows(
  "average effects", paste(rep(c("age", "Independent", "Republican"), each = 5), 1:5),
  compute_effects(theta), sqrt(diag(jacobian %*% vcov(model) %*% t(jacobian)))
)
write.csv(results, "ordinal_estimands.csv", row.names = FALSE)
writeLines(
  capture.output(summary(clm(y ~ age * party, data = data, gradTol = 1e-9))),
  "ordinal_summary.txt"
)
