# Times R on the million-row dataset and prints "name seconds" lines.
# Usage: Rscript r_baseline.R DIRECTORY FORMULA_RHS [memory]. With "memory", prints peak memory in MB.
arguments <- commandArgs(TRUE)
setwd(arguments[1])
formula <- as.formula(paste("y ~", arguments[2]))
print_min_seconds <- function(name, code, repeat_count = 3) {
  code <- substitute(code)
  cat(name, min(replicate(repeat_count, system.time(eval(code, globalenv()))[["elapsed"]])), "\n")
}
if (length(arguments) > 2) {
  load("large.rda")
  invisible(summary(lm(formula, d)))
  cat("memory", as.numeric(gsub("\\D", "", grep("VmHWM", readLines("/proc/self/status"), value = TRUE))) / 1024, "\n")
  quit()
}
data.table::setDTthreads(0)
print_min_seconds("fread", data.table::fread("large.csv"))
print_min_seconds("read.csv", d <- read.csv("large.csv", stringsAsFactors = TRUE), 1)
if (!file.exists("large.rda")) save(d, file = "large.rda")
print_min_seconds("load", load("large.rda"))
print_min_seconds("lm", summary(lm(formula, d)))
print_min_seconds("hc3", sandwich::vcovHC(lm(formula, d), "HC3"), 1)
print_min_seconds("glm", summary(glm(update(formula, I(y > 0.5) ~ .), binomial, d)), 1)
print_min_seconds("cv", repeat_count = 1, {
  summary(lm(formula, d))
  complete_rows <- na.omit(d)
  set.seed(42)
  folds <- sample(rep(1:10, length.out = nrow(complete_rows)))
  cv_mse <- mean(sapply(1:10, function(k)
    mean((complete_rows$y[folds == k] -
            predict(lm(formula, complete_rows[folds != k, ]), complete_rows[folds == k, ]))^2)))
})
cat("cv_error", sprintf("%.15g", cv_mse), "\n")
