# Writes comparison.csv: comparisons of models of the simulated survey. Run in this directory.
# Needs ordinal and sandwich.
library(ordinal)
load("../data/survey.rda")
data <- na.omit(survey[c("q1", "trust", "age", "party")])
data$y <- factor(data$q1)
smaller <- clm(y ~ age, data = data, gradTol = 1e-9)
larger <- clm(y ~ age + party, data = data, gradTol = 1e-9)
tested <- grep("party", names(coef(larger)))
b <- coef(larger)[tested]
robust <- sandwich::sandwich(larger, adjust = TRUE)[tested, tested]
linear <- anova(lm(trust ~ age, data), lm(trust ~ age + party, data))

set.seed(42)
training <- sample(nrow(data), round(0.7 * nrow(data)))
refit <- clm(y ~ age + party, data = data[training, ], gradTol = 1e-9)
test <- data[-training, ]
losses <- -log(predict(refit, test)$fit)
null_losses <- -log(prop.table(table(test$y))[test$y])

values <- c(
  likelihood_ratio = anova(smaller, larger)$LR.stat[2],
  wald = drop(b %*% solve(robust, b)),
  threshold = coef(larger)[["2|3"]],
  threshold_se = sqrt(vcov(larger)["2|3", "2|3"]),
  lower_bound = confint(larger, type = "Wald")["partyRepublican", 1],
  test_log_loss = mean(losses),
  test_skill = 1 - mean(losses) / mean(null_losses),
  f = linear$F[2],
  f_df2 = linear$Res.Df[2],
  f_p = linear$`Pr(>F)`[2]
)
write.csv(data.frame(name = names(values), value = values), "comparison.csv", row.names = FALSE)
