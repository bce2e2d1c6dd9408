"""The settings of the Compare views. None selects the view's default."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from workbench.project.references import ModelIdSet, RowKey
from workbench.project.view_settings.base import Settings


@dataclass(frozen=True)
class ModelSelection(Settings):
    hidden_models: ModelIdSet = ()


@dataclass(frozen=True)
class CommonRowsSettings(Settings):
    is_undoable: ClassVar[bool] = True

    use_common_rows: bool = False


class Uncertainty(StrEnum):
    STANDARD_ERROR = "se"
    INTERVAL = "interval"
    STATISTIC = "t"
    P_VALUE = "p"
    NONE = ""


@dataclass(frozen=True)
class RegressionTableSettings(Settings):
    is_undoable: ClassVar[bool] = True

    hidden_models: ModelIdSet = ()
    title: str | None = None
    note: str = ""
    uncertainty: Uncertainty = Uncertainty.STANDARD_ERROR
    is_uncertainty_inline: bool = False
    digits: int = 3
    star_levels: tuple[float, ...] = (0.05, 0.01, 0.001)
    statistics: tuple[str, ...] | None = None
    include_reference_rows: bool = False
    include_leading_zero: bool = True
    row_labels: frozendict[RowKey, str] = frozendict()
    row_order: tuple[RowKey, ...] = ()
    hidden_rows: tuple[RowKey, ...] = ()
    collapsed_rows: tuple[RowKey, ...] | None = None


@dataclass(frozen=True)
class CoefficientPlotSettings(Settings):
    is_undoable: ClassVar[bool] = True

    hidden_models: ModelIdSet = ()
    hidden_terms: tuple[RowKey, ...] | None = None


@dataclass(frozen=True)
class RowSelection(Settings):
    row: RowKey = ""  # the row of the regression table that the controls edit


class ValidationMethod(StrEnum):
    FOLDS = "folds"
    HELD_OUT = "held-out"


@dataclass(frozen=True)
class ValidationSettings(Settings):
    method: ValidationMethod = ValidationMethod.FOLDS
    training_percent: float = 70
