"""The settings of the Explore views. An empty name or None selects the view's default."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.project.references import AxisVariable, VariableName
from workbench.project.view_settings.base import Settings


class CellStatistic(StrEnum):
    COUNTS = "counts"
    ROW_PERCENTS = "row percents"
    COLUMN_PERCENTS = "column percents"


@dataclass(frozen=True)
class ExploreSettings(Settings):
    """The views share their variables, so that a selection carries over from one to the next."""

    variables: tuple[VariableName, ...] | None = None
    numeric_variable: AxisVariable = ""
    x_variable: AxisVariable = ""
    category_variable: AxisVariable = ""
    column_variable: VariableName = ""
    cell_statistic: CellStatistic = CellStatistic.COUNTS


@dataclass(frozen=True)
class MapSettings(Settings):
    colour_variable: AxisVariable = ""  # or a constant of the map view, such as RESIDUALS
    use_quantiles: bool = False
