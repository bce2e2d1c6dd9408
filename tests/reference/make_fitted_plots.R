# Predictions that the fitted plot draws at the smallest and largest age. Run in tests/reference.
d <- read.csv("../data/survey.csv", na.strings = c("NA", ""))
complete <- function(...) d[complete.cases(d[c(...)]), ]

rows <- complete("trust", "age", "party", "income", "region", "weight")
model <- lm(trust ~ age * party + income + region, rows, weights = weight)
grid <- expand.grid(
  age = range(rows$age), party = sort(unique(rows$party)), region = unique(rows$region),
  income = 20000
)
linear <- data.frame(
  model = "linear", panel = grid$region, series = grid$party, age = grid$age,
  predict(model, grid, interval = "confidence")
)

rows <- complete("q1", "age", "female", "income")
rows$income <- rows$income / 1e4
model <- MASS::polr(factor(q1) ~ age * female + income, rows, control = list(reltol = 1e-15))
grid <- expand.grid(age = range(rows$age), female = 0:1, income = 2)
probabilities <- predict(model, grid, type = "probs")
ordered <- data.frame(
  model = "ordered", panel = paste("female =", grid$female),
  series = rep(colnames(probabilities), each = nrow(grid)), age = grid$age,
  fit = c(probabilities), lwr = NA, upr = NA
)
write.csv(rbind(linear, ordered), "fitted_plots.csv", row.names = FALSE)
