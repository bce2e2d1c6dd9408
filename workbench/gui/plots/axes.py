"""The tick labels and grid lines of one axis. Lengths are in pixels."""

import math
from typing import Any, override

import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import compute_font_scale, create_tabular_font, get_colour
from workbench.report.figure import Axis, Range
from workbench.report.figure.axis import Ticks, compute_tick_spacing
from workbench.report.figure.text_layout import TICK_ROTATION_DEGREES, wrap_text, wrap_tick_labels

_MEASURED_TICK_COUNTS = (4, 10, 25)
_FONT_SIZE_REDUCTION = 0.75  # points
_VERTICAL_TICK_SPACING = 32
_HORIZONTAL_LABEL_GAP = 30
_TEXT_PADDING = 6
_MAX_OVERHANG = 30  # of a label beyond the end of its axis
_VERTICAL_OVERHANG = 8
_ROTATION_SINE = math.sin(math.radians(TICK_ROTATION_DEGREES))


class FigureAxisItem(pg.AxisItem):  # type: ignore[misc]
    def __init__(self, orientation: str) -> None:
        self._axis, self._font, self._has_grid = Axis(), QFont(), True
        self._max_thickness = 0.0  # 0 hides the labels
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)

    def configure_axis(self, axis: Axis, font: QFont, has_grid: bool) -> None:
        self._axis, self._has_grid, self._font = axis, has_grid, create_tabular_font(font)
        self._font.setPointSizeF(font.pointSizeF() - _FONT_SIZE_REDUCTION)
        self.update()

    def measure_thickness(self, length: float, max_thickness: float) -> int:
        """Return the space that the labels need across an axis of `length`."""
        self._max_thickness = max_thickness
        if not self.isVisible():
            return 0
        metrics = QFontMetricsF(self._font)
        if self.orientation == "left":
            # The tick count depends on the height, which is not final yet, so measure several.
            widths = (
                metrics.horizontalAdvance(text)
                for count in _MEASURED_TICK_COUNTS
                for _, text in self._axis.compute_ticks(self._get_range(), count)
            )
            return math.ceil(min(max(widths, default=0), max_thickness)) + _TEXT_PADDING + 1
        ticks, is_rotated = self._compute_horizontal_ticks(length)
        heights = (
            metrics.horizontalAdvance(text) * _ROTATION_SINE + metrics.height()
            if is_rotated
            else metrics.height() * (text.count("\n") + 1)
            for _, text in ticks
        )
        return math.ceil(max(heights, default=0)) + _TEXT_PADDING

    def set_thickness(self, thickness: int) -> None:
        """Set the space across the axis. With 0 the labels are not drawn."""
        (self.setWidth if self.orientation == "left" else self.setHeight)(thickness)

    def _get_range(self) -> Range:
        low, high = self.range
        return low, high

    def _compute_horizontal_ticks(self, length: float) -> tuple[Ticks, bool]:
        """Return the ticks with wrapped or elided labels, and whether the labels are rotated."""
        metrics, axis_range, length = QFontMetricsF(self._font), self._get_range(), max(length, 1)
        measure_width = metrics.horizontalAdvance
        ticks = self._axis.fit_ticks(axis_range, length, _HORIZONTAL_LABEL_GAP, measure_width)
        spacing = compute_tick_spacing(ticks, axis_range, length)
        labels = wrap_tick_labels([text for _, text in ticks], spacing, measure_width)
        if labels is not None:
            return [(tick[0], label) for tick, label in zip(ticks, labels, strict=True)], False
        step = math.ceil(metrics.ascent() / _ROTATION_SINE / max(spacing, 1e-3))
        max_width = self._max_thickness / _ROTATION_SINE
        return [
            (position, "".join(wrap_text(text, max_width, measure_width, 1)))
            for position, text in ticks[::step]
        ], True

    @override
    def mouseDragEvent(self, event: Any) -> None:
        """Forward the drag to the view box, so that a selection can start on the axis."""
        event.currentItem = view = self.linkedView()
        view.mouseDragEvent(event)
        event.acceptedItem = self

    @override
    def boundingRect(self) -> QRectF:
        axis_rect, view = self.mapRectFromParent(self.geometry()), self.linkedView()
        scale = max(compute_font_scale(self._font), 1)
        x_padding, y_padding = _MAX_OVERHANG * scale, _VERTICAL_OVERHANG * scale
        padded_rect = QRectF(axis_rect.adjusted(-x_padding, -y_padding, x_padding, y_padding))
        return padded_rect.united(view.mapRectToItem(self, view.rect())) if view else padded_rect

    @override
    @catch_exceptions
    def paint(self, painter: QPainter, *_: Any) -> None:
        axis_rect, view = self.mapRectFromParent(self.geometry()), self.linkedView()
        plot_rect = view.mapRectToItem(self, view.rect())
        painter.setFont(self._font)
        if self.orientation == "left":
            self._paint_vertical_axis(painter, axis_rect, plot_rect)
        elif axis_rect.height() > _TEXT_PADDING:
            self._paint_horizontal_axis(painter, axis_rect, plot_rect)

    def _paint_vertical_axis(self, painter: QPainter, axis_rect: QRectF, plot_rect: QRectF) -> None:
        metrics, (low, high), height = QFontMetricsF(self._font), self.range, plot_rect.height()
        tick_count = height / (_VERTICAL_TICK_SPACING * max(compute_font_scale(self._font), 1))
        ticks = self._axis.compute_ticks((low, high), tick_count)
        spacing = max(compute_tick_spacing(ticks, (low, high), height), 1e-3)
        label_width = axis_rect.width() - _TEXT_PADDING
        for value, text in ticks[:: math.ceil(metrics.ascent() / spacing)]:
            y = plot_rect.bottom() - (value - low) / (high - low) * height
            if self._has_grid:
                painter.setPen(get_colour("grid"))
                painter.drawLine(QLineF(plot_rect.left(), y, plot_rect.right(), y))
            if label_width > 0:
                max_lines = max(int(spacing / metrics.height()), 1)
                painter.setPen(get_colour("muted"))
                painter.drawText(
                    QRectF(axis_rect.left(), y - height, label_width, 2 * height),
                    Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter,
                    "\n".join(wrap_text(text, label_width, metrics.horizontalAdvance, max_lines)),
                )
        if not self._has_grid:
            painter.setPen(get_colour("line"))
            painter.drawPolyline(
                [plot_rect.topLeft(), plot_rect.bottomLeft(), plot_rect.bottomRight()]
            )

    def _paint_horizontal_axis(
        self, painter: QPainter, axis_rect: QRectF, plot_rect: QRectF
    ) -> None:
        metrics, (low, high), width = QFontMetricsF(self._font), self.range, plot_rect.width()
        ticks, is_rotated = self._compute_horizontal_ticks(width)
        widget_rect = self.mapRectFromScene(QRectF(self.getViewWidget().viewport().rect()))
        painter.setPen(get_colour("muted"))
        for value, text in ticks:
            x, y = plot_rect.left() + (value - low) / (high - low) * width, axis_rect.top() + 3
            if is_rotated:
                max_width = (x - widget_rect.left()) / _ROTATION_SINE
                text = "".join(wrap_text(text, max_width, metrics.horizontalAdvance, 1))
            size = metrics.size(0, text)
            if is_rotated:
                painter.save()
                painter.translate(x, y)
                painter.rotate(-TICK_ROTATION_DEGREES)
                painter.drawText(QPointF(-size.width() - 2, metrics.capHeight()), text)
                painter.restore()
            else:
                left = min(x - size.width() / 2, widget_rect.right() - size.width())
                label_rect = QRectF(QPointF(max(left, widget_rect.left()), y), size)
                painter.drawText(label_rect, Qt.AlignmentFlag.AlignHCenter, text)
