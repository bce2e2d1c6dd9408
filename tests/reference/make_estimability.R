# Writes estimability.json from the simulated survey. Run in this directory. Needs jsonlite, car and
# sandwich.
suppressMessages({library(car); library(sandwich)})
load("../data/survey.rda")
d <- transform(survey, rare = ifelse(id == 7, "alone", ifelse(age > 50, "old", "young")),
               cell = ifelse(region == "West", "a", ifelse(q1 > 3, "b", ifelse(female == 1, "a", "c"))))
d$rare <- relevel(factor(d$rare), "old")
get_errors <- function(covariance) unname(sqrt(diag(covariance)))

# Region is constant within county, and the region-by-cell table has empty cells.
term_tests <- lapply(c("trust ~ age + region + factor(county)", "trust ~ age + months + female",
                       "trust ~ region * cell + age"), function(formula) {
  tests <- head(suppressMessages(Anova(lm(as.formula(formula), d), singular.ok = TRUE)), -1)
  list(formula = formula, df = tests$Df, f = tests$F)
})

# A row with leverage 1 adds nothing, so the other errors are those of the fit without it.
without_row <- lm(trust ~ female + rare, droplevels(d[-7, ]))
fixed_effects <- lm(trust ~ age + female + factor(county), d)
logit <- glm(voted == "yes" ~ female + rare, binomial, droplevels(d[-7, ]), epsilon = 1e-14)
writeLines(jsonlite::toJSON(list(
  term_tests = term_tests,
  HC0 = get_errors(vcovHC(without_row, "HC0")),
  HC2 = get_errors(vcovHC(without_row, "HC2")),
  HC3 = get_errors(vcovHC(without_row, "HC3")),
  rare_f = linearHypothesis(without_row, "rareyoung", vcov. = vcovHC(without_row, "HC3"))$F[2],
  clustered = get_errors(vcovCL(fixed_effects, d$county, type = "HC1"))[2:3],
  logit = list(estimate = unname(coef(logit)), std_error = get_errors(vcov(logit)))
), auto_unbox = TRUE, digits = 12, na = "null", pretty = TRUE), "estimability.json")
