# Writes ../data/survey.csv and survey.rda. Every value is simulated. Run in this directory.
set.seed(2027)
row_count <- 400
party <- factor(sample(c("Democrat", "Independent", "Republican"), row_count, TRUE, c(.42, .22, .36)))
age <- round(runif(row_count, 18, 85))
income <- round(exp(rnorm(row_count, 10.6, 0.6)))
female <- rbinom(row_count, 1, 0.52)
county <- sample(40, row_count, TRUE)
slope <- c(0.004, 0.001, -0.002)[party]
trust <- round(0.3 + c(0, 0.02, 0.25)[party] + slope * age + 0.03 * log(income / 40000) +
                 rnorm(40, 0, 0.03)[county] + rnorm(row_count, 0, 0.06 + age / 900), 3)
voted <- c("no", "yes")[1 + rbinom(row_count, 1, plogis(-1.5 + 0.04 * age - 0.8 * (party == "Independent")))]
items <- sapply(1:3, function(i) pmin(5, pmax(1, round(3 + 5 * (trust - 0.5) + rnorm(row_count, 0, 0.8)))))
survey <- data.frame(
  id = seq_len(row_count), trust, age, party, income, female, voted, county,
  region = factor(c("West", "North", "South", "East")[county %% 4 + 1], c("West", "North", "South", "East")),
  weight = round(runif(row_count, 0.3, 3), 2), months = age * 12, education = sample(3, row_count, TRUE),
  q1 = items[, 1], q2 = items[, 2], q3 = 6 - items[, 3])
survey$party[sample(row_count, 14)] <- NA
survey$income[sample(row_count, 9)] <- NA
survey$q2[sample(row_count, 20)] <- NA
survey$republican <- as.numeric(survey$party == "Republican")
survey$democrat <- as.numeric(survey$party == "Democrat")
write.csv(survey, "../data/survey.csv", row.names = FALSE)
save(survey, file = "../data/survey.rda")
