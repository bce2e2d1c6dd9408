"""The settings of the Check views. An empty name selects the view's default."""

from dataclasses import dataclass

from workbench.project.references import AxisVariable, CoefficientKey
from workbench.project.view_settings.base import Settings


@dataclass(frozen=True)
class ResidualSettings(Settings):
    predictor: AxisVariable = ""


@dataclass(frozen=True)
class ClassificationSettings(Settings):
    threshold: float = 0.5  # the event is predicted above this probability


@dataclass(frozen=True)
class InfluenceSettings(Settings):
    coefficient: CoefficientKey = ""  # of the added-variable plot
