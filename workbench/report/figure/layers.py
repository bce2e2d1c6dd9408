"""The layers that a figure is composed of, in data coordinates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.arrays import Floats, Ints
from workbench.data.shapes import Shapes
from workbench.project.figure_options import FigureElement

# Okabe and Ito's palette, followed by Tol's. Both are colour-blind safe.
PALETTE = (
    *("#0072b2", "#009e73", "#d55e00", "#cc79a7", "#e69f00", "#56b4e9"),
    *("#882255", "#999933", "#7766cc", "#44aa99", "#aa4499", "#888888"),
)
type Range = tuple[float, float]
type Colour = int | str  # an index into PALETTE, "ink", "muted" or "#rrggbb"
DEFAULT_FOREGROUND_COLOUR = "#1c2230"
MUTED_COLOUR = "#8a93a3"
JITTER_NOTE = "Points are jittered."
INTERVAL_LINE_WIDTH = 2.2
_JITTER_SAMPLE_SIZE = 4000
_MAX_JITTERED_LEVELS = 60
_MIN_ROWS_PER_JITTERED_LEVEL = 8
_MAX_NARROW_JITTER_LEVELS = 12
_WIDE_JITTER_FACTOR = 1.8


def resolve_colour(colour: Colour, foreground: str = DEFAULT_FOREGROUND_COLOUR) -> str:
    if isinstance(colour, int):
        return PALETTE[colour % len(PALETTE)]
    return {"ink": foreground, "muted": MUTED_COLOUR}.get(colour, colour)


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    y: Floats
    colour: Colour = 0
    label: str = ""
    row_indices: Ints | None = None  # row indices into the dataset, for hover and selection
    point_labels: Sequence[str] = ()  # one text label per point
    is_estimate: bool = False  # True for estimates, False for observations


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats
    y: Floats
    colour: Colour = 0
    label: str = ""
    width: float = 2.2
    is_dashed: bool = False
    is_segmented: bool = False  # draw disjoint segments, from point 2k to point 2k + 1
    is_interval: bool = False

    def to_polyline(self) -> tuple[Floats, Floats]:
        """Return the x and y coordinates of the vertices, with NaN at each gap."""
        if not self.is_segmented:
            return self.x, self.y
        gaps = np.arange(2, len(self.x), 2)
        return np.insert(self.x * 1.0, gaps, np.nan), np.insert(self.y * 1.0, gaps, np.nan)


@dataclass(frozen=True, eq=False)
class Band:
    x: Floats
    lower: Floats
    upper: Floats
    colour: Colour = 0


@dataclass(frozen=True, eq=False)
class Bars:
    left: Floats
    right: Floats
    bottom: Floats
    top: Floats
    colour: Colour = 0
    label: str = ""


@dataclass(frozen=True)
class ReferenceLine:
    """A dashed line: horizontal at `y`, vertical at `x`, or the 45° line if both are None."""

    x: float | None = None
    y: float | None = None

    def to_polyline(self, x_range: Range, y_range: Range) -> tuple[Floats, Floats]:
        """Return the x and y coordinates of the endpoints in a view of the given ranges."""
        if self.x is None and self.y is None:
            x_range = y_range = max(x_range[0], y_range[0]), min(x_range[1], y_range[1])
        return (
            np.array(x_range if self.x is None else [self.x] * 2, float),
            np.array(y_range if self.y is None else [self.y] * 2, float),
        )


@dataclass(frozen=True, eq=False)
class PolygonLayer:
    shapes: Shapes
    shape_indices: Ints
    row_indices: Ints
    fill_colours: Sequence[str]
    legend_entries: Sequence[tuple[str, str]]  # (label, colour) pairs
    values: Floats | None = None  # per-row tooltip values, if they are not a data column


@dataclass(frozen=True, eq=False)
class PointLabels:
    """Text labels, which the renderer positions near (`x`, `y`) without overlaps."""

    x: Floats
    y: Floats
    texts: Sequence[str]


type Layer = Points | Line | Band | Bars | ReferenceLine | PolygonLayer | PointLabels


def get_element(layer: Layer) -> FigureElement | None:
    """Return the element that `layer` is hidden with, or None if it is always drawn."""
    match layer:
        case Points(is_estimate=False):
            return FigureElement.POINTS
        case Band() | Line(is_interval=True):
            return FigureElement.BANDS
        case Line(is_segmented=False) if layer.width:
            return FigureElement.LINES
    return None


def _compute_finite_bounds(*arrays: Floats) -> list[float]:
    """Return the minimum and maximum finite value of each array that has one, in one list."""
    bounds: list[float] = []
    for array in arrays:
        if not len(array):
            continue
        minimum, maximum = array.min(), array.max()
        if np.isfinite([minimum, maximum]).all():
            bounds += [float(minimum), float(maximum)]
        elif len(finite_values := array[np.isfinite(array)]):
            bounds += [float(finite_values.min()), float(finite_values.max())]
    return bounds


def compute_layer_extent(layer: Layer) -> tuple[list[float], list[float]]:
    match layer:
        case Points() | Line() | PointLabels():
            return _compute_finite_bounds(layer.x), _compute_finite_bounds(layer.y)
        case Band():
            return _compute_finite_bounds(layer.x), _compute_finite_bounds(layer.lower, layer.upper)
        case Bars():
            return _compute_finite_bounds(layer.left, layer.right), _compute_finite_bounds(
                layer.bottom, layer.top
            )
        case PolygonLayer():
            bounds = layer.shapes.bounds[layer.shape_indices]
            return _compute_finite_bounds(bounds[:, 0], bounds[:, 2]), _compute_finite_bounds(
                bounds[:, 1], bounds[:, 3]
            )
    return [] if layer.x is None else [layer.x], [] if layer.y is None else [layer.y]


def build_segments(
    x0: Floats, y0: Floats, x1: Floats, y1: Floats, colour: Colour, width: float = 1.8
) -> Line:
    xs, ys = np.column_stack([x0, x1]), np.column_stack([y0, y1])
    finite_mask = np.isfinite(xs).all(axis=1) & np.isfinite(ys).all(axis=1)
    return Line(
        xs[finite_mask].ravel(), ys[finite_mask].ravel(), colour, width=width, is_segmented=True
    )


def build_intervals(x0: Floats, y0: Floats, x1: Floats, y1: Floats, colour: Colour) -> Line:
    """Build segments that show confidence intervals, and are therefore hidden with the bands."""
    return replace(build_segments(x0, y0, x1, y1, colour, INTERVAL_LINE_WIDTH), is_interval=True)


def add_jitter(values: Floats, seed: int = 0, spacing: float | None = None) -> Floats:
    """Add uniform noise of total width `spacing` / 2, deterministic for a given `seed`.

    If `spacing` is None, it is derived from the distinct values, and `values` itself is returned
    unless it has only a few distinct values.
    """
    if spacing is None:
        sample = values[:: len(values) // _JITTER_SAMPLE_SIZE + 1]
        levels = np.unique(sample[np.isfinite(sample)])
        max_levels = min(_MAX_JITTERED_LEVELS, len(values) / _MIN_ROWS_PER_JITTERED_LEVEL)
        if not 1 < len(levels) <= max_levels:
            return values
        differences = np.diff(levels)
        spacing = float(
            max(np.median(differences), np.ptp(levels) / 40)
            if len(levels) > 2
            else differences[0] / 4
        )
        if len(levels) > _MAX_NARROW_JITTER_LEVELS:
            spacing *= _WIDE_JITTER_FACTOR
    return values + spacing * 0.5 * (np.random.default_rng(seed).random(len(values)) - 0.5)
