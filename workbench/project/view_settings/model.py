"""The settings of the Model views. An empty name or None selects the view's default."""

from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

from workbench.project.references import (
    AxisVariable,
    CoefficientKey,
    GroupingName,
    VariableName,
    VariableValue,
)
from workbench.project.view_settings.base import Settings


@dataclass(frozen=True)
class PlotLayoutSettings(Settings):
    """The predictors on the x axis and in the legend of a model's plots."""

    x_variable: AxisVariable = ""
    grouping: GroupingName | None = None  # "" is no grouping
    group_values: frozendict[VariableName, str] = frozendict()  # typed; of a numeric grouping


@dataclass(frozen=True)
class FittedPlotSettings(Settings):
    is_undoable: ClassVar[bool] = True

    facet_variable: GroupingName = ""
    held_values: frozendict[VariableName, VariableValue] = frozendict()


@dataclass(frozen=True)
class CoefficientSelection(Settings):
    coefficient: CoefficientKey = ""


@dataclass(frozen=True)
class SummarySettings(Settings):
    use_r_layout: bool = False
    numeric_variables: tuple[VariableName, ...] = ()  # confirmed not to be category codes


@dataclass(frozen=True)
class HypothesisSettings(Settings):
    """The two sides of the hypothesis that the Add button appends to the model."""

    left: CoefficientKey = ""
    right: CoefficientKey = ""  # "" is zero


@dataclass(frozen=True)
class EffectsSettings(Settings):
    """The two groups that are compared, for each grouping."""

    first_groups: frozendict[GroupingName, VariableValue] = frozendict()
    second_groups: frozendict[GroupingName, VariableValue] = frozendict()


@dataclass(frozen=True)
class AverageComparisonSettings(Settings):
    """The selected predictor, and the two values that are compared for each predictor."""

    grouping: GroupingName = ""
    from_values: frozendict[GroupingName, VariableValue] = frozendict()
    to_values: frozendict[GroupingName, VariableValue] = frozendict()


@dataclass(frozen=True)
class MeansSettings(Settings):
    grouping: GroupingName = ""


class PredictionInput(StrEnum):
    VALUES = "values"
    FILE = "file"


@dataclass(frozen=True)
class PredictSettings(Settings):
    input_type: PredictionInput = PredictionInput.VALUES
    values: frozendict[VariableName, VariableValue] = frozendict()
    case_weights: frozendict[VariableName, float] = frozendict()  # by weight variable
