"""The fit statistics and warnings that several estimators report."""

from workbench.stats.covariance.estimators import ModelBasedCovariance
from workbench.stats.fit import FittedModel
from workbench.stats.model_values import FitStatistic

# Near separation the Wald statistic falls towards 0 while the likelihood ratio grows (the
# Hauck–Donner effect). A large sample with strong predictors has a high ratio too, but its Wald
# statistic stays large.
_MIN_LIKELIHOOD_TO_WALD_RATIO = 4
_MAX_WALD_PER_DF = 8
R_LIKELIHOOD_STATISTICS = frozendict(
    log_likelihood="c(logLik({model}))", aic="AIC({model})", bic="BIC({model})"
)


def describe_near_separation(fit: FittedModel, likelihood_ratio: float) -> tuple[str, ...]:
    """Return a warning if few rows keep the estimates finite, given the overall χ² statistic."""
    columns = fit.solution.retained_columns[fit.design.has_intercept :]
    inference = ModelBasedCovariance().compute_inference(fit)
    wald = inference.run_operator_test(lambda transform: transform[columns]).chi_squared
    limit = min(likelihood_ratio / _MIN_LIKELIHOOD_TO_WALD_RATIO, _MAX_WALD_PER_DF * len(columns))
    if not wald < limit or likelihood_ratio < len(columns):
        return ()
    return (
        "The predictors almost separate the outcome: only a few rows keep the estimates finite. "
        "Their sizes, standard errors and Wald tests are unreliable. Use more rows or fewer "
        "predictors.",
    )


def build_likelihood_statistics(fit: FittedModel, is_headline: bool) -> tuple[FitStatistic, ...]:
    return tuple(
        FitStatistic(key, label, value, is_headline, is_likelihood_scale=True)
        for key, label, value in (
            ("log_likelihood", "Log-likelihood", fit.log_likelihood),
            ("aic", "AIC", fit.aic),
            ("bic", "BIC", fit.bic),
        )
    )


def build_mcfadden_statistics(
    fit: FittedModel, null_log_likelihood: float, baseline: str = ""
) -> tuple[FitStatistic, ...]:
    """Return McFadden's R² and the likelihood statistics."""
    r_squared = 1 - fit.log_likelihood / null_log_likelihood
    return (
        FitStatistic("mcfadden_r_squared", "McFadden’s R²", r_squared, baseline=baseline),
        *build_likelihood_statistics(fit, is_headline=True),
    )
