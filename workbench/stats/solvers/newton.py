"""The rules that the Newton-type solvers share: step halving, convergence and divergence."""

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.errors import UserError
from workbench.stats.fixes import ChangeFamily

MAX_ITERATIONS = 100
STEP_SIZES = tuple(0.5**halving_count for halving_count in range(30))
_CONVERGENCE_TOLERANCE = 1e-14  # relative change in deviance
_LOG_LIKELIHOOD_TOLERANCE = 1e-12  # relative decrease that step halving accepts as rounding error
_LOG_LIKELIHOOD_OFFSET = 0.05  # glm's convergence test adds 0.1 to the deviance
_MIN_SEPARATION_STEP = 1e-2  # the largest change in eta must exceed this to indicate separation
_SEPARATION_TOLERANCE = 1e-7  # relative to the largest change in eta
_PILOT_ROW_COUNT = 40_000
_MIN_PILOT_RATIO = 4  # the pilot fit runs if the row count exceeds this multiple of its own


class ConvergenceError(UserError):
    def __init__(self, model_name: str) -> None:
        super().__init__(
            f"The {model_name.lower()} model did not converge in {MAX_ITERATIONS} iterations. "
            "Remove predictors, or merge rare levels.",
            suggested_fixes=[ChangeFamily()],
        )


def is_acceptable_step(log_likelihood: float, trial_log_likelihood: float) -> bool:
    return trial_log_likelihood >= log_likelihood - _LOG_LIKELIHOOD_TOLERANCE * abs(log_likelihood)


def is_negligible_gain(gain: float, log_likelihood: float) -> bool:
    return gain < _CONVERGENCE_TOLERANCE * (_LOG_LIKELIHOOD_OFFSET + abs(log_likelihood))


def is_diverging(margins: Floats, has_converged: bool) -> bool:
    """Return whether the log-likelihood has no finite maximizer along a step.

    `margins` are the step's changes in the linear predictors, signed so that a positive one raises
    a row's likelihood. The step diverges if none is negative, or if it is long and gains nothing.
    """
    minimum = float(margins.min())
    max_change = max(float(margins.max()), -minimum)
    return max_change > _MIN_SEPARATION_STEP and (
        has_converged or minimum > -_SEPARATION_TOLERANCE * max_change
    )


def select_pilot_rows(row_count: int) -> Ints | None:
    """Return random rows whose fit gives starting values, or None if `row_count` is small.

    Such a start halves the number of passes over all rows.
    """
    if row_count <= _MIN_PILOT_RATIO * _PILOT_ROW_COUNT:
        return None
    return np.sort(np.random.default_rng(0).choice(row_count, _PILOT_ROW_COUNT, replace=False))
