# Run in this directory: Rscript random_draws.R
# Each expression is evaluated after set.seed(7), on 2,000 rows. The output keeps its last values
# and a sum weighted by row number, which changes if any row does.
d <- data.frame(i = 1:2000)
d$m <- ifelse(d$i %% 7 == 0, NA, d$i / 100)
n <- function() nrow(d)
expressions <- c(
  "rnorm(n())",
  "rnorm(2000, 10, 2) + runif(n(), -1, 3)",
  "rnorm(n(), m, i %% 3)",
  "runif(n(), 0, m * (i %% 4))",
  "rbinom(n(), 1, 0.3)",
  "rbinom(n(), 20, m / 20)",
  "rbinom(n(), 100, 0.5)",
  "rbinom(n(), 5000, 0.83)",
  "rbinom(n(), i %% 400, (i %% 11) / 10) + runif(n())",
  "sample(i) + runif(n())",
  "sample(m, replace = TRUE) + runif(n())",
  "sample(n())",
  "sample(100000, n()) + runif(n())",
  "sample(1:6, n(), TRUE)",
  "sample(1:7, n(), replace = TRUE, prob = c(1, 2, 2, 1, 0, 2, 1))",
  "sample(c(0, 1), n(), replace = TRUE, prob = c(0.5, 0.5))",
  "rnorm(n(), rbinom(n(), 3, 0.5), runif(n()))"
)
rows <- lapply(expressions, function(text) {
  set.seed(7)
  values <- as.numeric(suppressWarnings(with(d, eval(parse(text = text)))))
  data.frame(
    expression = text,
    missing_count = sum(is.na(values)),
    weighted_sum = sprintf("%.17g", sum(values * d$i, na.rm = TRUE)),
    last_values = paste(sprintf("%.17g", tail(na.omit(values), 3)), collapse = " ")
  )
})
write.csv(do.call(rbind, rows), "random_draws.csv", row.names = FALSE)
