"""One graphics item that paints every layer of a figure except scatter and map layers."""

from typing import Any, override

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen, QPolygonF, QTransform

from workbench.data.arrays import Floats
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import compute_font_scale, get_colour
from workbench.report.figure import (
    Band,
    Bars,
    Colour,
    Figure,
    Line,
    Panel,
    Points,
    ReferenceLine,
    resolve_colour,
)
from workbench.report.figure.label_placement import PositionedLabel, Viewport, compute_label_layout

SELECTION_COLOUR = "#ffd54a"
_DARK_LIGHTNESS_THRESHOLD = 128  # a background below this lightness is dark
_DARK_THEME_LIGHTER_PERCENT = 130
_MIN_DARK_THEME_VALUE = 80  # HSV; a darker colour would vanish on the dark background
_MAX_PIXEL_COORDINATE = 1e6
_BAND_OPACITY = 0.24
_BAR_OPACITY = 0.75
_MIN_BAR_WIDTH = 0.5
_REFERENCE_LINE_WIDTH = 1.2
_POINT_RADIUS = 4.6
_LABEL_FONT_SIZE_REDUCTION = 1.25  # points
_LEADER_LINE_WIDTH = 0.6


def to_qt_colour(colour_spec: Colour, opacity: float = 1) -> QColor:
    result = QColor(resolve_colour(colour_spec, get_colour("ink").name()))
    if get_colour("paper").lightness() < _DARK_LIGHTNESS_THRESHOLD:
        if isinstance(colour_spec, int):
            result = result.lighter(_DARK_THEME_LIGHTER_PERCENT)
        elif result.value() < _MIN_DARK_THEME_VALUE:
            result = QColor(get_colour("ink"))
    result.setAlphaF(opacity)
    return result


def create_polygon(x: Floats, y: Floats) -> QPolygonF:
    result: QPolygonF = pg.functions.create_qpolygonf(len(x))
    if len(x):
        vertices = pg.functions.ndarray_from_qpolygonf(result)
        vertices[:, 0], vertices[:, 1] = x, y
    return result


class ViewItem(pg.GraphicsObject):  # type: ignore[misc]
    """A graphics item that covers the view box and paints in pixel coordinates."""

    @override
    def boundingRect(self) -> QRectF:
        return QRectF(self.viewRect() or QRectF())

    @override
    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, *_: Any) -> None:
        self._pixel_transform = painter.transform()
        painter.save()
        painter.resetTransform()
        try:
            self.paint_layers(painter)
        finally:
            painter.restore()

    def paint_layers(self, painter: QPainter) -> None:
        raise NotImplementedError

    def map_to_pixels(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        transform: QTransform = self._pixel_transform
        limit = _MAX_PIXEL_COORDINATE
        return (
            np.clip(x * transform.m11() + transform.dx(), -limit, limit),
            np.clip(y * transform.m22() + transform.dy(), -limit, limit),
        )

    def map_to_pixel_rect(
        self, x_range: tuple[float, float], y_range: tuple[float, float]
    ) -> QRectF:
        return self._pixel_transform.mapRect(
            QRectF(QPointF(x_range[0], y_range[0]), QPointF(x_range[1], y_range[1]))
        )


class LayerItem(ViewItem):
    def __init__(self) -> None:
        super().__init__()
        self.figure: Figure | None = None
        self.panel = Panel("", ())
        self._label_cache: tuple[tuple[Panel, Viewport], list[PositionedLabel]] | None = None

    def get_viewport(self) -> Viewport:
        view_box = self.getViewBox()
        x_range, y_range = map(tuple, view_box.viewRange())
        return Viewport(max(view_box.width(), 1), max(view_box.height(), 1), x_range, y_range)

    @override
    def paint_layers(self, painter: QPainter) -> None:
        if (figure := self.figure) is None:
            return
        if self.panel.density_image is not None:
            rgba = np.ascontiguousarray(self.panel.density_image[::-1])
            image = QImage(rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888)
            painter.drawImage(self.map_to_pixel_rect(figure.x_range, figure.y_range), image)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for layer in sorted(
            self.panel.layers, key=lambda layer: not isinstance(layer, Band | Bars)
        ):
            painter.setPen(Qt.PenStyle.NoPen)
            match layer:
                case Band():
                    is_finite = np.isfinite(layer.lower) & np.isfinite(layer.upper)
                    x = layer.x[is_finite]
                    painter.setBrush(to_qt_colour(layer.colour, _BAND_OPACITY))
                    painter.drawPolygon(
                        create_polygon(
                            *self.map_to_pixels(
                                np.append(x, x[::-1]),
                                np.append(layer.lower[is_finite], layer.upper[is_finite][::-1]),
                            )
                        )
                    )
                case Bars():
                    painter.setBrush(to_qt_colour(layer.colour, _BAR_OPACITY))
                    for left, bottom, right, top in zip(
                        *self.map_to_pixels(layer.left, layer.bottom),
                        *self.map_to_pixels(layer.right, layer.top),
                        strict=True,
                    ):
                        painter.drawRect(
                            QRectF(left, top, max(right - left - 1, _MIN_BAR_WIDTH), bottom - top)
                        )
                case Line() if layer.width:
                    self._draw_line(painter, layer)
                case ReferenceLine():
                    self._draw_reference_line(painter, layer)
                case Points() if layer.is_estimate:
                    self._draw_estimates(painter, layer)
        self._draw_point_labels(painter, figure)

    def _draw_line(self, painter: QPainter, line: Line) -> None:
        style = Qt.PenStyle.DashLine if line.is_dashed else Qt.PenStyle.SolidLine
        painter.setPen(
            QPen(
                to_qt_colour(line.colour),
                line.width * compute_font_scale(painter.font()),
                style,
                Qt.PenCapStyle.FlatCap,
                Qt.PenJoinStyle.RoundJoin,
            )
        )
        is_finite = np.isfinite(line.x) & np.isfinite(line.y)
        x, y = self.map_to_pixels(line.x[is_finite], line.y[is_finite])
        if line.is_segmented:
            painter.drawLines(
                [
                    QLineF(*endpoints)
                    for endpoints in np.column_stack([x, y]).reshape(-1, 4).tolist()
                ]
            )
        else:
            gaps = np.flatnonzero(np.diff(np.flatnonzero(is_finite)) > 1) + 1
            for vertices in zip(np.split(x, gaps), np.split(y, gaps), strict=True):
                painter.drawPolyline(create_polygon(*vertices))

    def _draw_reference_line(self, painter: QPainter, line: ReferenceLine) -> None:
        x, y = self.map_to_pixels(*line.to_polyline(*self.getViewBox().viewRange()))
        painter.setPen(QPen(to_qt_colour("muted"), _REFERENCE_LINE_WIDTH, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x[0], y[0], x[1], y[1]))

    def _draw_estimates(self, painter: QPainter, points: Points) -> None:
        x, y = self.map_to_pixels(points.x, points.y)
        painter.setBrush(to_qt_colour(points.colour))
        painter.setPen(QPen(get_colour("paper"), 1))
        radius = _POINT_RADIUS * compute_font_scale(painter.font())
        for index in np.flatnonzero(np.isfinite(x) & np.isfinite(y)).tolist():
            painter.drawEllipse(QPointF(x[index], y[index]), radius, radius)

    def _draw_point_labels(self, painter: QPainter, figure: Figure) -> None:
        font = painter.font()
        font.setPointSizeF(font.pointSizeF() - _LABEL_FONT_SIZE_REDUCTION)
        metrics, viewport = QFontMetricsF(font), self.get_viewport()
        if self._label_cache is None or self._label_cache[0] != (self.panel, viewport):
            self._label_cache = (
                (self.panel, viewport),
                compute_label_layout(
                    self.panel,
                    viewport,
                    figure.point_style[0] / 2,
                    lambda text: (metrics.horizontalAdvance(text), metrics.ascent()),
                ),
            )
        painter.translate(self.map_to_pixel_rect(viewport.x_range, viewport.y_range).topLeft())
        painter.setFont(font)
        painter.setPen(QPen(get_colour("ink"), _LEADER_LINE_WIDTH))
        for label in self._label_cache[1]:
            (x, y), (width, _) = label.centre, label.size
            painter.drawText(QPointF(x - width / 2, y + metrics.capHeight() / 2), label.text)
            if label.leader:
                painter.drawLine(QLineF(*label.leader))
