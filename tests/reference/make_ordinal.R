# Writes ordinal.csv: ordered logits of the simulated survey. Run in this directory.
# Needs ordinal and sandwich.
library(ordinal)
load("../data/survey.rda")
survey$count <- seq_len(nrow(survey)) %% 3 + 1
results <- NULL
add_rows <- function(case, term, estimate, std_error = NA) {
  results <<- rbind(results, data.frame(case, term, estimate, std_error))
}
add_model <- function(case, model, covariance = vcov(model)) {
  add_rows(case, names(coef(model)), coef(model), sqrt(diag(covariance)))
}
data <- na.omit(survey[c("q1", "age", "party", "female", "county", "weight", "count")])
data$y <- factor(data$q1)
formula <- y ~ age * female + party
model <- clm(formula, data = data, gradTol = 1e-9)
add_model("classical", model)
add_rows("statistics", c("log_likelihood", "aic", "bic"), c(logLik(model), AIC(model), BIC(model)))
add_model("HC0", model, sandwich::sandwich(model))
add_model("HC1", model, sandwich::sandwich(model, adjust = TRUE))
add_model("clustered", model, sandwich::vcovCL(model, factor(data$county), type = "HC1"))
weighted <- clm(formula, data = data, weights = weight / mean(weight), gradTol = 1e-9)
scores <- sandwich::estfun(weighted)
add_model("sampling", weighted, nrow(data) / (nrow(data) - ncol(scores)) *
  vcov(weighted) %*% crossprod(scores) %*% vcov(weighted))
repeated <- clm(formula, data = data[rep(seq_len(nrow(data)), data$count), ], gradTol = 1e-9)
add_model("frequency", repeated)
add_model("frequency HC1", repeated, sandwich::sandwich(repeated, adjust = TRUE))

# The first row's probabilities, and the limits of their intervals.
prediction <- predict(model, data[1, c("age", "female", "party")], interval = TRUE)
for (name in c("fit", "lwr", "upr")) add_rows(name, colnames(prediction$fit), drop(prediction[[name]]))

# Ten-fold log loss.
set.seed(42)
folds <- sample(rep(1:10, length.out = nrow(data)))
losses <- sapply(1:10, function(k) {
  refit <- clm(formula, data = data[folds != k, ], gradTol = 1e-9)
  test <- data[folds == k, ]
  probabilities <- predict(refit, test[c("age", "female", "party")])$fit
  -mean(log(probabilities[cbind(seq_len(nrow(test)), as.integer(test$y))]))
})
add_rows("cv", "log_loss", mean(losses))
write.csv(results, "ordinal.csv", row.names = FALSE)
