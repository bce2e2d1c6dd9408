"""Standardized coefficients: a refit on z-scores that leaves the model's fit unchanged."""

import math
from dataclasses import replace
from functools import cache, reduce
from itertools import starmap

import numpy as np

from workbench.data.arrays import Floats
from workbench.stats.design.terms import Variable
from workbench.stats.estimands.polynomials import TermPolynomials
from workbench.stats.estimands.retransformation import has_outcome_units
from workbench.stats.fit import FittedModel


def find_uncentred_variables(polynomials: TermPolynomials) -> list[Variable]:
    """Return the numeric bases whose centring would change the model, as z does in x + x:z."""
    uncentred_bases: dict[Variable, None] = {}
    for degrees in polynomials.degrees.values():
        for base, degree in degrees.items():
            if not base.levels and not is_term_spanned(polynomials, degrees | {base: degree - 1}):
                uncentred_bases[base] = None
    return [base for base in uncentred_bases if not polynomials.is_dummy(base)]


def is_term_spanned(polynomials: TermPolynomials, degrees: dict[Variable, int]) -> bool:
    """Return whether the model has the term with `degrees`, alone or crossed with more factors."""
    return any(
        all(other_degrees.get(base, 0) == degree for base, degree in degrees.items())
        and all(base.levels or base in degrees for base in other_degrees)
        for other_degrees in polynomials.degrees.values()
    )


def refit_standardized(fit: FittedModel) -> FittedModel:
    """Refit with numeric variables as z-scores.

    Dummies stay 0/1, and powers and products are those of the standardized variables.
    """
    model_frame = fit.model_frame
    polynomials = TermPolynomials(model_frame)
    uncentred_bases = find_uncentred_variables(polynomials)

    @cache
    def standardize_factor(base: Variable, slope: float, offset: float) -> Floats:
        values = polynomials.evaluate_base(base)
        if polynomials.is_dummy(base):
            return values if (slope, offset) == (1, 0) else slope * values + offset
        observed = polynomials.get_observed_values(base)
        mean = model_frame.compute_mean(observed)
        if not (sd := model_frame.compute_sd(observed, mean)):
            return slope * values + offset
        scores = values - (-offset / slope if base in uncentred_bases else mean)
        scores *= 1 / math.copysign(sd, slope)
        return scores

    encoded_variables = dict(model_frame.matrix.encoded_variables) | {
        variable: reduce(np.multiply, starmap(standardize_factor, factors))
        for variable, factors in polynomials.linear_factors.items()
    }
    y = model_frame.y
    if has_outcome_units(fit):
        mean = model_frame.compute_mean(y)
        centre = mean if is_term_spanned(polynomials, {}) else 0.0
        y = (y - centre) / (model_frame.compute_sd(y, mean) or 1)
    matrix = replace(model_frame.matrix, encoded_variables=encoded_variables)
    return fit.estimator.fit_model(replace(model_frame, matrix=matrix, y=y), fit.spec)
