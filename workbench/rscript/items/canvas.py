"""Formats base graphics calls with the titles, limits, colours and options of a figure."""

import math
from collections.abc import Iterable, Sequence

from workbench.data.r_syntax import format_r_value, format_r_vector
from workbench.project.figure_options import AxisOptions, FigureElement, TickFormat
from workbench.report.figure import (
    JITTER_NOTE,
    Axis,
    Bars,
    Colour,
    Figure,
    Line,
    Points,
    ReferenceLine,
    resolve_colour,
)
from workbench.rscript.formatting import format_indented_lines, format_named_rows
from workbench.rscript.items.item import ScriptItem

# R's default PDF fonts have only Latin-1.
_LATIN_1_SUBSTITUTES = str.maketrans(
    {"“": "'", "”": "'", "’": "'", "−": "-", "–": "-", "…": "...", "√": "sqrt ", "χ": "chi"}
)
_PERCENT_MULTIPLIERS = frozendict({TickFormat.PROPORTION: "100 * ", TickFormat.PERCENT: ""})
_MARGIN_LINES_PER_CHARACTER = 0.45
_MAX_MARGIN_CHARACTERS = 30
_MAX_PANEL_COLUMNS = 3
_LEGEND_START = 'legend(par("usr")[2], par("usr")[4]'  # in the right margin, so it covers no data


def format_text(text: str) -> str:
    return format_r_value(text.translate(_LATIN_1_SUBSTITUTES))


def format_texts(texts: Iterable[str]) -> str:
    return format_r_vector(text.translate(_LATIN_1_SUBSTITUTES) for text in texts)


class Canvas:
    """Level i of a categorical axis is at i, counted from 1."""

    def __init__(self, item: ScriptItem) -> None:
        figure = item.resolved.content
        assert isinstance(figure, Figure), f"expected a Figure, got {type(figure).__name__}"
        self.item, self.figure, self.original = item, figure, figure.original or figure
        self._colours = {
            self.original.series_colours[name]: colour
            for name, colour in figure.options.colours
            if name in self.original.series_colours
        }

    def is_shown(self, element: FigureElement) -> bool:
        return element not in self.figure.options.hidden_elements

    def format_colours(self, *colours: Colour) -> str:
        return format_r_vector(resolve_colour(self._colours.get(item, item)) for item in colours)

    def list_estimate_layers(self) -> list[Points]:
        layers = self.original.panels[0].layers
        return [layer for layer in layers if isinstance(layer, Points) and layer.is_estimate]

    def list_curves(self) -> list[Line]:
        layers = self.original.panels[0].layers
        return [layer for layer in layers if isinstance(layer, Line) and not layer.is_segmented]

    def format_series_colours(self, series: Sequence[Line | Points | Bars]) -> str:
        """Format the statement that defines `colours`, named by the series' labels."""
        if not any(layer.label for layer in series):
            return f"colours <- {self.format_colours(*(layer.colour for layer in series))}"
        return "colours <- " + format_named_rows(
            "c",
            (
                (layer.label.translate(_LATIN_1_SUBSTITUTES), self.format_colours(layer.colour))
                for layer in series
            ),
        )

    def format_legend(self) -> str:
        title = (
            f", title = {format_text(text)}, title.adj = 0"
            if (text := self.figure.legend_title)
            else ""
        )
        return (
            f'{_LEGEND_START}, names(colours), col = colours, pch = 15, bty = "n", xpd = NA{title})'
        )

    def format_frame(self, x_values: str, y_values: str) -> list[str]:
        """Start a plot that covers two R expressions. A categorical axis ignores its own."""
        figure, options = self.figure, self.figure.options
        arguments, axis_lines = ["NULL"], []
        for side, letter, axis, axis_options, limits, values in (
            (1, "x", figure.x, options.x, figure.x_range, x_values),
            (2, "y", figure.y, options.y, figure.y_range, y_values),
        ):
            arguments += [
                f"{letter}lim = {_format_limits(axis, axis_options, limits, values)}",
                f"{letter}lab = {format_text(axis.title)}",
            ]
            if line := _format_axis(side, axis):
                arguments.append(f'{letter}axt = "n"')
                axis_lines.append(line)
        arguments.append(
            f"main = {'titles[i]' if figure.facets else format_text(self.item.resolved.caption)}"
        )
        return [f"plot({', '.join(arguments)})", *axis_lines]

    def format_reference_lines(self) -> list[str]:
        """Format the lines at 0 or 1, and the diagonal. Any other would be a computed result."""
        return [
            f"abline({arguments}, lty = 2)"
            for layer in self.original.panels[0].layers
            if isinstance(layer, ReferenceLine) and {layer.x, layer.y} <= {0, 1, None}
            for arguments in [
                f"h = {layer.y:g}"
                if layer.y is not None
                else f"v = {layer.x:g}"
                if layer.x is not None
                else "0, 1"
            ]
        ]

    def format_points(
        self, x: str, y: str, colour: str = "", frame: str = "", subscript: str = ""
    ) -> list[str]:
        """Draw observations, whose labels are in the data frame `frame`; by default the model's."""
        if not self.is_shown(FigureElement.POINTS):
            return []
        item, opacity = self.item, self.figure.point_style[1]
        colour = f"adjustcolor({colour or self.format_colours(0)}, {opacity:g})"
        lines = [f"points({x}{subscript}, {y}{subscript}, pch = 16, col = {colour})"]
        name = self.figure.options.label_variable
        if name in item.page.analysis.data and any(
            panel.point_labels for panel in self.figure.panels
        ):
            labels = item.builder.require_column(
                name, frame or item.builder.require_rows(item.model)
            )
            lines.append(
                f"text({x}{subscript}, {y}{subscript}, {labels}{subscript}, pos = 3, cex = 0.7)"
            )
        return lines

    def format_jitter(self, values: str) -> str:
        """`jitter` moves continuous values by an invisible amount."""
        return f"jitter({values}, 0.2)" if JITTER_NOTE in self.original.caption else values

    def add_plot(self, x_values: str, y_values: str, *lines: str) -> None:
        self.add_lines(
            *self.format_frame(x_values, y_values), *self.format_reference_lines(), *lines
        )

    def add_lines(self, *lines: str, settings: Sequence[str] = ()) -> None:
        """Add `lines` under the `par` arguments `settings`, with room for the labels of levels."""
        if self.figure.y.is_categorical:
            length = max(len(label) for _, label in self.figure.y.ticks)
            settings = [
                *settings,
                f"mar = c(5, {2 + length * _MARGIN_LINES_PER_CHARACTER:.0f}, 4, 1)",
            ]
        if any(line.startswith(_LEGEND_START) for line in lines):
            texts = [self.figure.legend_title, *self.original.series_colours]
            length = min(max(map(len, texts)), _MAX_MARGIN_CHARACTERS)
            settings = [
                *settings,
                f"oma = c(0, 0, 0, {2 + length * _MARGIN_LINES_PER_CHARACTER:.0f})",
            ]
        if settings:
            lines = (f"old_par <- par({', '.join(settings)})", *lines, "par(old_par)")
        self.item.builder.add_lines(*lines)

    @property
    def panel_table(self) -> str:
        """The rows of the item's table that the lines of `add_panels` draw."""
        return "panel" if self.figure.facets else self.item.name

    def add_panels(self, lines: Sequence[str], has_legend: bool) -> None:
        """Run `lines` for each facet `i`. With facets, the item's table needs a column `panel`."""
        legend, name = [self.format_legend()] * has_legend, self.item.name
        if not (count := len(self.figure.facets)):
            self.add_lines(*lines, *legend)
            return
        row_count = math.ceil(count / _MAX_PANEL_COLUMNS)
        self.add_lines(
            f"titles <- {format_texts(panel.title for panel in self.figure.panels)}",
            *format_loop(
                "i in seq_along(titles)", [f"panel <- {name}[{name}$panel == i, ]", *lines]
            ),
            *legend,
            settings=[f"mfrow = c({row_count}, {math.ceil(count / row_count)})"],
        )

    def add_intervals(self, table: str, value_column: str = "estimate") -> None:
        """Plot the leading rows of `table`, one for each label of the y axis, from the top."""
        labels = [label for _, label in self.figure.y.ticks]
        group_colours = list(self.original.group_colours.values())
        colours = self.format_colours(
            *(group_colours if len(group_colours) == len(labels) else [0])
        )
        name = self.item.name
        null_value = "0, " if self.format_reference_lines() else ""
        self.item.builder.add_lines(
            *([f"{name} <- head({table}, {len(labels)})"] if table != name else []),
            f"y <- {len(labels)}:1",
            f"colours <- {colours}",
        )
        self.add_plot(
            f"{null_value}{name}${value_column}, {name}$lwr, {name}$upr",
            "",
            *self.format_bars(f"{name}$lwr, y, {name}$upr, y", "colours"),
            f"points({name}${value_column}, y, pch = 16, col = colours)",
        )

    def format_bars(self, coordinates: str, colour: str) -> list[str]:
        is_shown = self.is_shown(FigureElement.BANDS)
        return [f"segments({coordinates}, col = {colour}, lwd = 2)"] if is_shown else []

    def format_curve(self, table: str, colour: str, value_column: str = "fit") -> list[str]:
        calls = {
            FigureElement.BANDS: f"draw_band({table}$x, {table}$lwr, {table}$upr, {colour})",
            FigureElement.LINES: f"lines({table}$x, {table}${value_column}, col = {colour}, lwd = "
            "2)",
        }
        return [call for element, call in calls.items() if self.is_shown(element)]

    def add_answer_intervals(self, table: str, series_count: int, value_column: str) -> None:
        """Plot `table`, in which the series vary fastest and the x axis's categories slowest."""
        series, name = self.list_estimate_layers(), self.item.name
        category_count = len(self.figure.x.ticks)
        is_drawn = f"rep(1:{series_count} <= {len(series)}, {category_count})"
        offsets = format_r_vector(round(float(layer.x[0]), 3) for layer in series)
        self.item.builder.add_lines(
            f"{name} <- {table}{f'[{is_drawn}, ]' if len(series) < series_count else ''}",
            f"x <- rep(1:{category_count}, each = {len(series)}) + {offsets}",
            self.format_series_colours(series),
        )
        self.add_plot(
            "",
            f"0, {name}${value_column}, {name}$lwr, {name}$upr",
            *self.format_bars(f"x, {name}$lwr, x, {name}$upr", "colours"),
            f"points(x, {name}${value_column}, pch = 16, col = colours)",
            self.format_legend(),
        )


def format_loop(header: str, lines: Iterable[str]) -> list[str]:
    return [f"for ({header}) {{", *format_indented_lines(lines), "}"]


def _format_limits(
    axis: Axis, options: AxisOptions, limits: tuple[float, float], values: str
) -> str:
    if axis.is_categorical:
        return f"c(0.5, {len(axis.ticks) + 0.5})"
    if axis.limits or options.minimum is not None or options.maximum is not None:
        return format_r_vector(float(f"{limit:.10g}") for limit in limits)
    return f"range({values}, finite = TRUE)"


def _format_axis(side: int, axis: Axis) -> str:
    """Return the call that draws `axis`, or "" if R's default is right."""
    if axis.is_categorical:
        labels = format_texts(label for _, label in axis.ticks)
        return f"axis({side}, 1:{len(axis.ticks)}, {labels}, las = 1)"
    if axis.seconds_per_unit:
        limits = f'par("usr")[{2 * side - 1}:{2 * side}]'
        if axis.seconds_per_unit > 1:
            return f'axis.Date({side}, as.Date({limits}, origin = "1970-01-01"))'
        return f"axis.POSIXct({side}, .POSIXct({limits}))"
    if (multiplier := _PERCENT_MULTIPLIERS.get(axis.tick_format)) is not None:
        return f'axis({side}, axTicks({side}), paste0({multiplier}axTicks({side}), "%"))'
    return ""
