"""The plain values by which a fitted model describes itself to views and scripts."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.language.tree import Expr


class ParameterRole(StrEnum):
    COEFFICIENT = "coefficient"  # of a design column
    ABSORBED = "absorbed"  # an intercept that other parameters replace: fixed at 0, never shown
    THRESHOLD = "threshold"


# For each role that follows the coefficients: its JSON key, and its title in a table.
ROLE_GROUPS = frozendict({ParameterRole.THRESHOLD: ("thresholds", "Thresholds")})


@dataclass(frozen=True)
class Parameter:
    name: str  # as in R
    title: str  # for display
    role: ParameterRole = ParameterRole.COEFFICIENT


@dataclass(frozen=True)
class PredictionRequest:
    """Selects one of the quantities that a model predicts for a row."""

    category: str = ""  # the outcome category whose probability is predicted; "" for the mean


@dataclass(frozen=True)
class FitStatistic:
    key: str  # in JSON
    label: str
    value: float  # NaN if this fit has none, as with a likelihood under sampling weights
    is_headline: bool = True  # False if the summary omits it
    is_likelihood_scale: bool = False  # if it grows with n, so that few decimals suffice
    baseline: str = ""  # for an unusual null model: "about zero"


@dataclass(frozen=True)
class RModel:
    """How R fits one model. Templates are for `str.format`; `model` names the R object."""

    function: str
    fold_loss_function: str  # R code: function(model, x, y, w, test_x, test_y), a loss per row
    # R code: function(model, eta), a list with the predictions for each of `prediction_requests`.
    # These and `eta` are matrices: a column of values, then their gradients in the parameters.
    response_function: str
    parameter_indices: tuple[int, ...]  # into `estimates`, in the order of na.omit(coef(model))
    statistic_templates: frozendict[str, str]  # by the key of a FitStatistic
    model_arguments: tuple[str, ...] = ()  # those that define the model, such as its family
    control_arguments: tuple[str, ...] = ()  # those that give full precision
    outcome: Expr | None = None  # replaces the formula's outcome
    refinement_templates: tuple[str, ...] = ()  # statements that follow the call
    update_arguments: tuple[str, ...] = ()  # for update(model, subset = …)
    anova_arguments: tuple[str, ...] = ()  # for anova(smaller, larger)
    interval_template: str = "confint({model}, level = {level})"  # model-based Wald intervals
    # Gives `fit`, `lwr` and `upr` for `data` with model-based errors; "" if R has no such call.
    prediction_template: str = ""
    working_weights_template: str = "row_weights({model})"
    ratio_template: str = ""  # the exponentiated coefficients, if the family has `ratio_name`
    covariance_template: str = "vcov({model}, complete = FALSE)"
    robust_covariance_template: str = 'sandwich::vcovHC({model}, type = "{type}")'
    cluster_covariance_template: str = 'sandwich::vcovCL({model}, factor({clusters}), type = "HC1")'
