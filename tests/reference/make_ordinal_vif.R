# Writes ordinal_vif.csv. Run it in tests/reference.
load("../data/survey.rda")
model <- MASS::polr(
  factor(q1) ~ age * party + trust, survey,
  Hess = TRUE, control = list(reltol = 1e-15, maxit = 10000, ndeps = rep(1e-6, 10))
)
write.csv(data.frame(gvif = suppressMessages(car::vif(model))[, "GVIF"]), "ordinal_vif.csv")
