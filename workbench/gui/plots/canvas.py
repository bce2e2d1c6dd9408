"""The widget of one panel: axes, points, zooming and brushing. It is reused for many figures."""

from typing import Any, override

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QKeyEvent, QPainter

from workbench.data.arrays import Ints
from workbench.gui.jobs import JobScheduler
from workbench.gui.plots.axes import FigureAxisItem
from workbench.gui.plots.layer_item import SELECTION_COLOUR, LayerItem, to_qt_colour
from workbench.gui.plots.polygon_layer import PolygonLayerItem
from workbench.gui.plots.scatter_item import UniformScatterItem
from workbench.gui.plots.view_box import BrushViewBox
from workbench.gui.widgets import create_debounce_timer
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import compute_font_scale, create_tabular_font, get_colour
from workbench.report.figure import MAX_POINTS, Figure, Panel, PolygonLayer
from workbench.report.figure.label_placement import compute_end_label_positions
from workbench.report.figure.styling import list_linked_layers

_HIT_RADIUS = 7  # maximum distance in pixels from the cursor to a hovered or clicked point
_PAN_DIRECTIONS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_STYLE_EVENTS = (QEvent.Type.PaletteChange, QEvent.Type.FontChange)
_PAN_STEPS_PER_VIEW = 10
_ZOOM_IN_SCALE = 0.8
_ZOOM_OUT_SCALE = 1.25
_MAX_ZOOM_IN = 2000
_MAX_ZOOM_OUT = 200
_MAP_REDRAW_DEBOUNCE_MS = 40
_AXIS_Z_VALUE = -1000
_RUBBER_BAND_BORDER_COLOUR = "#1d5fc4"
_RUBBER_BAND_FILL_COLOUR = "#1d5fc422"
_MIN_RIGHT_MARGIN = 10
_TOP_MARGIN = 6
_END_LABEL_RECT_WIDTH = 400
_HIGHLIGHT_COST_RATIO = 3  # a highlighted point counts as this many towards the point limit
_HIGHLIGHT_PEN_WIDTH = 1.3
_HIGHLIGHT_SIZE = 9
_DENSE_HIGHLIGHT_SIZE = 5
_MIN_DENSE_HIGHLIGHT_COUNT = 300


class Canvas(pg.PlotWidget):  # type: ignore[misc]
    rows_selected = Signal(object)
    view_changed = Signal()  # the user zoomed, panned or reset the view
    style_changed = Signal()  # the font or the palette

    def __init__(self, scheduler: JobScheduler) -> None:
        self.view_box = view_box = BrushViewBox(enableMenu=False)
        self.axes = {orientation: FigureAxisItem(orientation) for orientation in ("left", "bottom")}
        super().__init__(viewBox=view_box, axisItems=self.axes, enableMenu=False)
        self.figure: Figure | None = None
        self.is_zoomed = self._has_keyboard_focus = False
        self._selection: Ints = np.empty(0, np.intp)
        self.layer_item, self.map_item, self.highlight_item = (
            LayerItem(),
            PolygonLayerItem(scheduler),
            UniformScatterItem(),
        )
        self._scatter_items: list[Any] = []
        self.right_margin = _MIN_RIGHT_MARGIN
        items: list[Any] = [self.map_item, self.layer_item, self.highlight_item]
        for z_value, item in enumerate(items, 1):
            item.setZValue(z_value)
            view_box.addItem(item, ignoreBounds=True)
        for axis in self.axes.values():
            axis.setZValue(_AXIS_Z_VALUE)  # draw grid lines behind the points
        self.hideButtons()
        view_box.disableAutoRange()
        view_box.rbScaleBox.setPen(pg.mkPen(_RUBBER_BAND_BORDER_COLOUR))
        view_box.rbScaleBox.setBrush(pg.mkBrush(_RUBBER_BAND_FILL_COLOUR))
        view_box.brushed.connect(lambda rect: self.rows_selected.emit(self.find_rows_in_rect(rect)))
        view_box.clicked.connect(
            lambda point: self.rows_selected.emit(
                [] if (row_index := self.find_row_at_point(point)) is None else [row_index]
            )
        )
        view_box.reset_requested.connect(self._handle_reset_request)
        view_box.sigRangeChangedManually.connect(self._mark_zoomed)
        self._redraw_timer = create_debounce_timer(
            self,
            lambda: self.map_item.request_render(self._selection, self.devicePixelRatioF()),
            _MAP_REDRAW_DEBOUNCE_MS,
        )
        view_box.sigTransformChanged.connect(
            lambda: self.map_item.polygon_layer and self._redraw_timer.start()
        )
        view_box.sigResized.connect(self._refit_map)

    def _refit_map(self) -> None:
        if self.map_item.polygon_layer and not self.is_zoomed:
            self.reset_view()

    def _mark_zoomed(self) -> None:
        self.is_zoomed = True
        self.view_changed.emit()

    def _handle_reset_request(self) -> None:
        self.reset_view()
        self.view_changed.emit()

    def copy_view(self, source: Canvas) -> None:
        self.is_zoomed = source.is_zoomed
        self.view_box.setRange(source.view_box.viewRect(), padding=0)

    @override
    def viewportEvent(self, event: QEvent) -> bool:
        # Consume ToolTip events: Qt's default tooltip is empty and would hide the hover tooltip.
        return event.type() == QEvent.Type.ToolTip or bool(super().viewportEvent(event))

    @override
    def changeEvent(self, event: QEvent) -> None:
        if event.type() in _STYLE_EVENTS and (figure := self.__dict__.get("figure")):
            self.show_panel(figure, self.layer_item.panel)
            self.style_changed.emit()
        super().changeEvent(event)

    def show_panel(self, figure: Figure, panel: Panel) -> None:
        previous_figure, self.figure = self.figure, figure
        self.layer_item.figure, self.layer_item.panel = figure, panel
        self.setAccessibleName(f"Plot: {figure.title} {panel.title}".strip())
        if self.backgroundBrush().color() != get_colour("paper"):
            self.setBackground(get_colour("paper"))
        polygon_layer = next(
            (layer for layer in figure.layers if isinstance(layer, PolygonLayer)), None
        )
        if (
            polygon_layer is None
            or self.map_item.polygon_layer is None
            or polygon_layer.shapes is not self.map_item.polygon_layer.shapes
        ):
            self.map_item.rendered_map = None
        self.map_item.polygon_layer, self.view_box.is_map = polygon_layer, polygon_layer is not None
        self.view_box.setAspectLocked(polygon_layer is not None, 1 / (figure.aspect_ratio or 1))
        for axis_item, axis in ((self.axes["bottom"], figure.x), (self.axes["left"], figure.y)):
            axis_item.setVisible(polygon_layer is None)
            axis_item.configure_axis(axis, self.font(), figure.has_grid)
        metrics = QFontMetrics(create_tabular_font(self.font(), bold=True))
        self.right_margin = _MIN_RIGHT_MARGIN + max(
            (metrics.horizontalAdvance(line.label) for line in figure.end_labelled_lines), default=0
        )
        self.plotItem.layout.setContentsMargins(0, _TOP_MARGIN, self.right_margin, 0)
        self._show_scatter_layers(figure)
        has_same_ranges = previous_figure is not None and (
            previous_figure.x_range,
            previous_figure.y_range,
        ) == (
            figure.x_range,
            figure.y_range,
        )
        if not (has_same_ranges and self.is_zoomed):
            self.reset_view()
        self.show_selection(self._selection)
        self.viewport().update()

    def _show_scatter_layers(self, figure: Figure) -> None:
        panel = self.layer_item.panel
        layers = panel.scatter_layers if panel.density_image is None else []
        size, opacity = figure.point_style
        while len(self._scatter_items) < len(layers):
            self._scatter_items.append(UniformScatterItem(pen=None))
            self.view_box.addItem(self._scatter_items[-1], ignoreBounds=True)
        for index, item in enumerate(self._scatter_items):
            item.setVisible(index < len(layers))
            if index < len(layers):
                item.setData(
                    x=layers[index].x,
                    y=layers[index].y,
                    size=size * compute_font_scale(self.font()),
                    brush=to_qt_colour(layers[index].colour, opacity),
                )

    def reset_view(self) -> None:
        if self.figure:
            self.is_zoomed = False
            spans = [high - low for low, high in (self.figure.x_range, self.figure.y_range)]
            self.view_box.setLimits(
                minXRange=spans[0] / _MAX_ZOOM_IN,
                minYRange=spans[1] / _MAX_ZOOM_IN,
                maxXRange=spans[0] * _MAX_ZOOM_OUT,
                maxYRange=spans[1] * _MAX_ZOOM_OUT,
            )
            self.view_box.setRange(
                xRange=self.figure.x_range, yRange=self.figure.y_range, padding=0
            )

    def show_selection(self, selection: Ints) -> None:
        self._selection = selection
        if self.map_item.polygon_layer:
            self._redraw_timer.start()
        linked_layers = list_linked_layers(self.layer_item.panel.layers) if len(selection) else []
        self.highlight_item.setVisible(bool(linked_layers))
        if linked_layers:
            plotted_rows = np.concatenate([rows for _, rows in linked_layers])
            selected_indices = np.flatnonzero(np.isin(plotted_rows, selection, kind="table"))
            sampled_indices = selected_indices[
                :: _HIGHLIGHT_COST_RATIO * len(selected_indices) // MAX_POINTS + 1
            ]
            is_dense = len(selected_indices) >= _MIN_DENSE_HIGHLIGHT_COUNT
            self.highlight_item.setData(
                x=np.concatenate([points.x for points, _ in linked_layers])[sampled_indices],
                y=np.concatenate([points.y for points, _ in linked_layers])[sampled_indices],
                size=(_DENSE_HIGHLIGHT_SIZE if is_dense else _HIGHLIGHT_SIZE)
                * compute_font_scale(self.font()),
                pen=pg.mkPen(get_colour("ink"), width=_HIGHLIGHT_PEN_WIDTH),
                brush=pg.mkBrush(SELECTION_COLOUR),
            )

    def find_rows_in_rect(self, rect: QRectF) -> Ints:
        """Return the sorted, unique row indices whose point or shape centre is in `rect`."""
        coordinates = [
            (points.x, points.y, rows)
            for points, rows in list_linked_layers(self.layer_item.panel.layers)
        ]
        if polygon_layer := self.map_item.polygon_layer:
            bounds = polygon_layer.shapes.bounds[polygon_layer.shape_indices]
            coordinates.append(
                (
                    bounds[:, ::2].mean(axis=1),
                    bounds[:, 1::2].mean(axis=1),
                    polygon_layer.row_indices,
                )
            )
        rows_by_layer = [
            rows[
                (x >= rect.left()) & (x <= rect.right()) & (y >= rect.top()) & (y <= rect.bottom())
            ]
            for x, y, rows in coordinates
        ]
        row_indices = np.sort(np.concatenate([np.empty(0, np.intp), *rows_by_layer]))
        return row_indices[np.diff(row_indices, prepend=-1) > 0]

    def find_row_at_point(self, point: QPointF) -> int | None:
        """Return the row index of the shape or nearest marker at `point` (data coordinates)."""
        if polygon_layer := self.map_item.polygon_layer:
            hit_indices = np.flatnonzero(
                np.isin(
                    polygon_layer.shape_indices,
                    polygon_layer.shapes.find_containing_shapes(point.x(), point.y()),
                )
            )
            return int(polygon_layer.row_indices[hit_indices[-1]]) if len(hit_indices) else None
        pixel_width, pixel_height = self.view_box.viewPixelSize()
        nearest: tuple[float, int | None] = (_HIT_RADIUS, None)
        for points, rows in list_linked_layers(self.layer_item.panel.layers):
            candidates = np.flatnonzero(
                (points.x > point.x() - _HIT_RADIUS * pixel_width)
                & (points.x < point.x() + _HIT_RADIUS * pixel_width)
            )
            distances = np.nan_to_num(
                np.hypot(
                    (points.x[candidates] - point.x()) / pixel_width,
                    (points.y[candidates] - point.y()) / pixel_height,
                ),
                nan=np.inf,
            )
            if len(candidates) and distances.min() < nearest[0]:
                nearest = float(distances.min()), int(rows[candidates[distances.argmin()]])
        return nearest[1]

    @override
    @catch_exceptions
    def drawForeground(self, painter: QPainter, area: QRectF) -> None:
        """Draw the focus ring and the labels at the right ends of the lines."""
        if self.hasFocus() and self._has_keyboard_focus:
            painter.setPen(get_colour("accent"))
            painter.drawRect(self.view_box.sceneBoundingRect())
        if not (self.figure and (lines := self.figure.end_labelled_lines)):
            return
        plot_rect, line_height = self.view_box.sceneBoundingRect(), self.fontMetrics().height()
        positions = compute_end_label_positions(lines, self.layer_item.get_viewport(), line_height)
        painter.setFont(create_tabular_font(QFont(self.font()), bold=True))
        for line, position in zip(lines, positions, strict=True):
            y = plot_rect.top() + position
            painter.setPen(to_qt_colour(line.colour))
            painter.drawText(
                QRectF(
                    plot_rect.right() + 4, y - line_height, _END_LABEL_RECT_WIDTH, 2 * line_height
                ),
                Qt.AlignmentFlag.AlignVCenter,
                line.label,
            )

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        self._has_keyboard_focus = event.reason() != Qt.FocusReason.MouseFocusReason
        self.viewport().update()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.viewport().update()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, view_rect = Qt.Key(event.key()), self.view_box.viewRect()
        if key in _PAN_DIRECTIONS:
            self.view_box.translateBy(
                x=_PAN_DIRECTIONS[key][0] * view_rect.width() / _PAN_STEPS_PER_VIEW,
                y=_PAN_DIRECTIONS[key][1] * view_rect.height() / _PAN_STEPS_PER_VIEW,
            )
        elif event.text() in ("+", "=", "-"):
            self.view_box.scaleBy([_ZOOM_OUT_SCALE if event.text() == "-" else _ZOOM_IN_SCALE] * 2)
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self._handle_reset_request()
            return
        else:
            event.ignore()
            return
        self._mark_zoomed()
