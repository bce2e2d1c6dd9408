"""The settings of the Learn views."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.data.r_random import DEFAULT_SEED
from workbench.project.references import CoefficientKey, RowKey
from workbench.project.view_settings.base import Settings
from workbench.stats.spec import Alternative

MAX_CORRELATION = 0.99


@dataclass(frozen=True)
class TTestSettings(Settings):
    """A coefficient with no entry is tested against 0, with the project's alternative."""

    alternatives: frozendict[CoefficientKey, Alternative] = frozendict()
    null_values: frozendict[CoefficientKey, float] = frozendict()


class ResidualPanel(StrEnum):
    BASELINE = "baseline"
    MODEL = "model"


@dataclass(frozen=True)
class SumsOfSquaresSettings(Settings):
    panel: ResidualPanel | None = None  # None is both
    central_percent: int = 50  # of the predictor's values, for the refit on a narrower range


class Matrix(StrEnum):
    OUTCOME = "y"
    DESIGN = "X"
    CROSSPRODUCT = "crossproduct"
    INVERSE_CROSSPRODUCT = "inverse crossproduct"
    OUTCOME_CROSSPRODUCT = "outcome crossproduct"
    COEFFICIENTS = "coefficients"
    FITTED = "fitted"
    COVARIANCE = "covariance"


@dataclass(frozen=True)
class MatrixSettings(Settings):
    matrix: Matrix = Matrix.DESIGN


@dataclass(frozen=True)
class SimulationSettings(Settings):
    seed: int = DEFAULT_SEED
    sample_size: int | None = None  # None is the model's
    error_scale: float = 1.0  # relative to the model's residual SE
    spread_scale: float = 1.0  # relative to the predictor's SD in the data
    second_predictor: RowKey = ""
    correlation: float | None = None  # None is that in the data
    is_heteroskedastic: bool = False
    omits_second_predictor: bool = False
