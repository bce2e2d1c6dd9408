"""The user's changes to the appearance of one figure."""

from dataclasses import dataclass
from enum import StrEnum

from workbench.project.references import SeriesName, VariableName

AUTOMATIC_NOTE = "{automatic note}"  # in a note, stands for the figure's own caption


class FigureElement(StrEnum):
    """A part of a figure that can be hidden."""

    POINTS = "points"
    LINES = "lines"
    BANDS = "bands"
    GRID = "grid"


class TickFormat(StrEnum):
    NUMBER = "number"
    PROPORTION = "proportion"  # label 0.25 as 25%
    PERCENT = "percent"  # label 25 as 25%


@dataclass(frozen=True)
class AxisOptions:
    title: str | None = None  # None selects the figure's own title; "" is no title
    minimum: float | None = None  # in data units; None selects the automatic limit
    maximum: float | None = None
    tick_format: TickFormat = TickFormat.NUMBER


@dataclass(frozen=True)
class ExportOptions:
    width: float = 6.0  # inches
    height: float = 4.0
    dpi: int = 300
    is_greyscale: bool = False


@dataclass(frozen=True)
class FigureOptions:
    """Options that apply to any figure. `Figure.with_options` applies them."""

    title: str | None = None  # None selects the figure's own title; "" is no title
    note: str | None = None  # likewise for the caption
    x: AxisOptions = AxisOptions()
    y: AxisOptions = AxisOptions()
    hidden_elements: tuple[FigureElement, ...] = ()
    # (series name, "#rrggbb") pairs; "" is the unnamed series.
    colours: tuple[tuple[SeriesName, str], ...] = ()
    label_variable: VariableName = ""  # the column whose values label the points
    export: ExportOptions = ExportOptions()
