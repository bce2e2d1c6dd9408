# Writes average_comparisons.csv for the simulated survey. Run in this directory.
# Needs marginaleffects.
library(marginaleffects)
load("../data/survey.rda")
survey$voted <- factor(survey$voted)
results <- NULL

# `has_frequencies` repeats each row `education` times.
add_comparison <- function(case, formula, family, variables, has_frequencies = FALSE) {
  data <- na.omit(survey[unique(c(all.vars(formula), "education"))])
  if (has_frequencies) data <- data[rep(seq_len(nrow(data)), data$education), ]
  model <- glm(formula, family, data, control = glm.control(1e-14))
  result <- avg_comparisons(model, variables = variables, newdata = data, numderiv = "richardson")
  results <<- rbind(results, data.frame(case, term = seq_len(nrow(result)),
                                        estimate = result$estimate, std_error = result$std.error))
}
add_comparison("logit", voted ~ age * party + I(age^2), binomial(), list(age = c(30, 60)))
add_comparison("levels", voted ~ age * party, binomial("probit"),
               list(party = c("Republican", "Independent")))
add_comparison("linear", trust ~ log(income) * female, gaussian(), list(income = c(20000, 50000)))
add_comparison("frequencies", voted ~ age + female, binomial(), list(age = c(30, 60)), TRUE)
write.csv(results, "average_comparisons.csv", row.names = FALSE)
