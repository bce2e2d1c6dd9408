"""Renderer-independent description of a plot, drawn by both the GUI and the exporters."""

from workbench.report.figure.axis import Axis
from workbench.report.figure.layers import (
    INTERVAL_LINE_WIDTH,
    JITTER_NOTE,
    PALETTE,
    Band,
    Bars,
    Colour,
    Layer,
    Line,
    PointLabels,
    Points,
    PolygonLayer,
    Range,
    ReferenceLine,
    add_jitter,
    build_intervals,
    build_segments,
    resolve_colour,
)
from workbench.report.figure.model import MAX_POINTS, Figure, Panel

__all__ = [
    "INTERVAL_LINE_WIDTH",
    "JITTER_NOTE",
    "MAX_POINTS",
    "PALETTE",
    "Axis",
    "Band",
    "Bars",
    "Colour",
    "Figure",
    "Layer",
    "Line",
    "Panel",
    "PointLabels",
    "Points",
    "PolygonLayer",
    "Range",
    "ReferenceLine",
    "add_jitter",
    "build_intervals",
    "build_segments",
    "resolve_colour",
]
