# Writes validation.json, the expected values of tests/test_cross_validation.py.
# Run from the project's root: Rscript tests/reference/make_validation.R
cross_validate <- function(formula, data, folds, family = gaussian) {
  y <- model.response(model.frame(formula, data))
  loss <- rep(NA, nrow(data))
  for (k in unique(folds)) {
    out <- folds == k
    model <- glm(formula, family, data[!out, ], epsilon = 1e-14)
    p <- predict(model, data[out, ], type = "response")
    loss[out] <- if (identical(family, gaussian)) (y[out] - p)^2 else -dbinom(y[out], 1, p, log = TRUE)
  }
  unname(tapply(loss, folds, mean))
}
assign_folds <- function(n) {
  set.seed(42)
  sample(rep(1:10, length.out = n))
}

table <- as.data.frame(Titanic, stringsAsFactors = FALSE)
table$Survived <- as.numeric(table$Survived == "Yes")
people <- table[rep(seq_len(nrow(table)), table$Freq), ]
folds <- assign_folds(nrow(people))

cars <- mtcars[c("mpg", "wt", "hp", "qsec")]
cars$id <- rev(seq_len(nrow(cars)))
repeated <- cars[rep(seq_len(nrow(cars)), rep(2:5, 8)), ]
case_folds <- assign_folds(nrow(cars))[match(repeated$id, unique(repeated$id))]

jsonlite::write_json(
  list(
    titanic = as.list(table),
    titanic_log_loss = cross_validate(Survived ~ Class + Sex, people, folds, binomial),
    titanic_mse = cross_validate(Survived ~ Class + Sex, people, folds),
    repeated_cars = as.list(repeated),
    repeated_cars_mse = cross_validate(mpg ~ wt + hp, repeated, case_folds)
  ),
  "tests/reference/validation.json",
  digits = NA
)
