"""Draws the layers of one panel on matplotlib axes."""

from typing import Any

import numpy as np
from matplotlib.collections import PathCollection
from matplotlib.patches import Patch
from matplotlib.path import Path

from workbench.progress import report_progress
from workbench.report.figure import (
    Band,
    Bars,
    Colour,
    Figure,
    Layer,
    Line,
    Panel,
    Points,
    PolygonLayer,
    Range,
    ReferenceLine,
    resolve_colour,
)
from workbench.report.figure.label_placement import Viewport

_DASHES: tuple[Any, ...] = ("-", "--", ":", "-.", (0, (7, 2)), (0, (3, 1, 1, 1, 1, 1)))
_MARKERS, _HATCHES = "os^Dvx", ("", "////", "....", "xxxx", "\\\\\\\\", "++")
_ESTIMATE_POINT_STYLE = (8, 1)  # diameter, opacity
# Factors that convert on-screen sizes to points.
_LINE_WIDTH_SCALE = 0.75
MARKER_SIZE_SCALE = 0.7


class PanelRenderer:
    def __init__(
        self,
        figure: Figure,
        panel: Panel,
        axes: Any,
        ranges: tuple[Range, Range],
        is_greyscale: bool,
    ) -> None:
        self.figure, self.panel, self.axes, self.is_greyscale = figure, panel, axes, is_greyscale
        self.viewport = Viewport(1, 1, *ranges)
        self.legend_handles: dict[str, Any] = {}
        layer_colours = (getattr(layer, "colour", "ink") for layer in figure.all_layers)
        self.pattern_indices: dict[Colour, int] = {
            colour: index % len(_DASHES)
            for index, colour in enumerate(
                dict.fromkeys(colour for colour in layer_colours if colour not in ("ink", "muted"))
            )
        }

    def draw_layers(self) -> None:
        figure, axes = self.figure, self.axes
        if self.panel.density_image is not None:
            pixels = self.panel.density_image * ([0, 0, 0, 1] if self.is_greyscale else 1)
            axes.imshow(
                pixels.astype(np.uint8),
                extent=(*figure.x_range, *figure.y_range),
                origin="lower",
                aspect="auto",
            )
        legend_layers = figure.legend_layers
        for layer in self.panel.layers:
            report_progress()
            handle = self._draw_layer(layer)
            if isinstance(layer, Points | Line | Bars) and layer in legend_layers:
                self.legend_handles[layer.label] = handle
        axes.set(xlim=self.viewport.x_range, ylim=self.viewport.y_range)

    def resolve_output_colour(self, colour: Colour) -> str:
        return "#000000" if self.is_greyscale and colour != "muted" else resolve_colour(colour)

    def get_pattern_index(self, colour: Colour) -> int:
        """Return the index of the dash, marker and hatch that replace `colour` in greyscale."""
        return self.pattern_indices.get(colour, 0) if self.is_greyscale else 0

    def _draw_layer(self, layer: Layer) -> Any:
        axes = self.axes
        match layer:
            case Points():
                return self._draw_points(layer)
            case Line():
                x, y = layer.to_polyline()
                line_style = (
                    "--" if layer.is_dashed else _DASHES[self.get_pattern_index(layer.colour)]
                )
                return axes.plot(
                    x,
                    y,
                    color=self.resolve_output_colour(layer.colour),
                    lw=layer.width * _LINE_WIDTH_SCALE,
                    ls=line_style,
                    solid_capstyle="butt",
                    zorder=3,
                )[0]
            case Band():
                return axes.fill_between(
                    layer.x,
                    layer.lower,
                    layer.upper,
                    color=self.resolve_output_colour(layer.colour),
                    alpha=0.12 if self.is_greyscale else 0.22,
                    lw=0,
                    zorder=2,
                )
            case Bars():
                properties: dict[str, Any] = {
                    "color": resolve_colour(layer.colour),
                    "alpha": 0.75,
                    "edgecolor": "white",
                }
                if self.is_greyscale:
                    properties = {
                        "color": "#dddddd",
                        "edgecolor": "black",
                        "hatch": _HATCHES[self.get_pattern_index(layer.colour)],
                    }
                return axes.bar(
                    layer.left,
                    layer.top - layer.bottom,
                    layer.right - layer.left,
                    layer.bottom,
                    align="edge",
                    lw=0.5,
                    **properties,
                )
            case ReferenceLine():
                properties = {
                    "color": resolve_colour("muted"),
                    "lw": 0.9,
                    "ls": "--",
                    "zorder": 2.5,
                }
                ranges = self.viewport.x_range, self.viewport.y_range
                return axes.plot(*layer.to_polyline(*ranges), **properties)[0]
            case PolygonLayer():
                return self._draw_polygons(layer)

    def _draw_points(self, layer: Points) -> Any:
        diameter, opacity = _ESTIMATE_POINT_STYLE if layer.is_estimate else self.figure.point_style
        is_drawn = self.viewport.contains_points(self.viewport.map_points(layer.x, layer.y))
        is_drawn &= layer.is_estimate or self.panel.density_image is None
        marker, colour = (
            _MARKERS[self.get_pattern_index(layer.colour)],
            self.resolve_output_colour(layer.colour),
        )
        return self.axes.scatter(
            layer.x[is_drawn],
            layer.y[is_drawn],
            (diameter * MARKER_SIZE_SCALE) ** 2,
            colour,
            marker=marker,
            alpha=opacity,
            lw=0.6 if marker == "x" else 0.0,
            zorder=4 if layer.is_estimate else 1,
        )

    def _draw_polygons(self, layer: PolygonLayer) -> None:
        output_colours = {
            colour: colour for colour in (*layer.fill_colours, *dict(layer.legend_entries).values())
        }
        # Assign greys in legend order, because a diverging scale is dark at both ends.
        if self.is_greyscale:
            class_colours = [colour for label, colour in layer.legend_entries if label != "missing"]
            output_colours = dict.fromkeys(output_colours, "white") | {
                colour: str(0.9 - 0.7 * index / max(len(class_colours) - 1, 1))
                for index, colour in enumerate(class_colours)
            }
        paths = [
            Path.make_compound_path(
                *map(_build_closed_path, layer.shapes.compute_oriented_rings(shape_index))
            )
            for shape_index in layer.shape_indices.tolist()
        ]
        fills = [output_colours[fill] for fill in layer.fill_colours]
        self.axes.add_collection(
            PathCollection(
                paths,
                facecolors=fills,
                edgecolors="black" if self.is_greyscale else "#666666",
                linewidths=0.25,
                transform=self.axes.transData,
            )
        )
        self.axes.set_aspect(self.figure.aspect_ratio)
        self.axes.set_axis_off()
        self.legend_handles |= {
            label: Patch(facecolor=output_colours[colour], edgecolor="#666666", lw=0.25)
            for label, colour in layer.legend_entries
        }


def _build_closed_path(ring: Any) -> Path:
    return Path(np.vstack([ring, ring[:1]]), closed=True)
