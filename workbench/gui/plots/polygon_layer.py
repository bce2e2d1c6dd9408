"""The map layer. A worker thread renders it to an image, which pan and zoom transform."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import override

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen

from workbench.data.arrays import Ints
from workbench.gui.jobs import JobScheduler
from workbench.gui.plots.layer_item import SELECTION_COLOUR, ViewItem, create_polygon
from workbench.progress import report_progress
from workbench.report.figure import PolygonLayer

# Fraction of the view rendered beyond each edge, so that a short pan exposes no blank region.
_OVERSCAN_FRACTION = 0.25
_MIN_IMAGE_SIZE = 8
_BORDER_RGB = (118, 126, 140)  # visible in both the light and dark themes
_BORDER_ALPHA = 230
_DENSE_BORDER_ALPHA = 110
_MIN_DENSE_SHAPE_COUNT = 600
_MIN_DENSE_SELECTION_COUNT = 200  # from this count, selected shapes have a one-pixel outline
_OUTER_OUTLINE_WIDTH = 4
_INNER_OUTLINE_WIDTH = 1.6


@dataclass(frozen=True)
class RenderedMap:
    """A rendered map and the data ranges that it covers."""

    image: QImage
    x_range: tuple[float, float]
    y_range: tuple[float, float]


def _iter_visible_paths(
    layer: PolygonLayer,
    x_range: tuple[float, float],
    y_range: tuple[float, float],
    image_size: tuple[int, int],
) -> Iterator[tuple[int, QPainterPath]]:
    """Yield the index and pixel path of each shape that overlaps `x_range` and `y_range`.

    A vertex in the same pixel as the previous vertex is omitted.
    """
    shapes = layer.shapes
    pixel_x = (shapes.vertices[:, 0] - x_range[0]) * (image_size[0] / (x_range[1] - x_range[0]))
    pixel_y = (y_range[1] - shapes.vertices[:, 1]) * (image_size[1] / (y_range[1] - y_range[0]))
    vertex_mask = np.append(
        True, (np.diff(np.floor(pixel_x)) != 0) | (np.diff(np.floor(pixel_y)) != 0)
    )
    vertex_mask[shapes.ring_starts[:-1]] = True
    ring_starts: list[int] = np.append(0, np.cumsum(vertex_mask))[shapes.ring_starts].tolist()
    pixel_x, pixel_y = pixel_x[vertex_mask], pixel_y[vertex_mask]
    left, bottom, right, top = shapes.bounds[layer.shape_indices].T
    for index in np.flatnonzero(
        (right >= x_range[0]) & (left <= x_range[1]) & (top >= y_range[0]) & (bottom <= y_range[1])
    ).tolist():
        report_progress()
        path, shape_index = QPainterPath(), layer.shape_indices[index]
        for ring_index in range(
            shapes.shape_starts[shape_index], shapes.shape_starts[shape_index + 1]
        ):
            vertex_slice = slice(ring_starts[ring_index], ring_starts[ring_index + 1])
            path.addPolygon(create_polygon(pixel_x[vertex_slice], pixel_y[vertex_slice]))
            path.closeSubpath()
        yield index, path


def render_map(
    layer: PolygonLayer,
    selection: Ints,
    x_range: tuple[float, float],
    y_range: tuple[float, float],
    image_size: tuple[int, int],
) -> RenderedMap:
    image = QImage(*image_size, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(Qt.GlobalColor.transparent)
    selection_mask, selected_paths = np.isin(layer.row_indices, selection), []
    alpha = (
        _BORDER_ALPHA if len(layer.row_indices) < _MIN_DENSE_SHAPE_COUNT else _DENSE_BORDER_ALPHA
    )
    border_pen = QPen(QColor(*_BORDER_RGB, alpha), 0)
    with QPainter(image) as painter:
        for index, path in _iter_visible_paths(layer, x_range, y_range, image_size):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.fillPath(path, QColor(layer.fill_colours[index]))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.strokePath(path, border_pen)
            if selection_mask[index]:
                selected_paths.append(path)
        is_dense = len(selected_paths) >= _MIN_DENSE_SELECTION_COUNT
        for path in selected_paths:
            painter.strokePath(
                path, QPen(Qt.GlobalColor.black, 0 if is_dense else _OUTER_OUTLINE_WIDTH)
            )
        if not is_dense:
            for path in selected_paths:
                painter.strokePath(path, QPen(QColor(SELECTION_COLOUR), _INNER_OUTLINE_WIDTH))
    return RenderedMap(image, x_range, y_range)


class PolygonLayerItem(ViewItem):
    def __init__(self, scheduler: JobScheduler) -> None:
        super().__init__()
        self._scheduler = scheduler
        self.polygon_layer: PolygonLayer | None = None
        self.rendered_map: RenderedMap | None = None

    def request_render(self, selection: Ints, pixel_ratio: float) -> None:
        if (layer := self.polygon_layer) is None:
            self._scheduler.cancel_queue("map")
            return
        view_box = self.getViewBox()
        x_range, y_range = (
            (low - _OVERSCAN_FRACTION * (high - low), high + _OVERSCAN_FRACTION * (high - low))
            for low, high in view_box.viewRange()
        )
        width, height = (
            max(round(length * (1 + 2 * _OVERSCAN_FRACTION) * pixel_ratio), _MIN_IMAGE_SIZE)
            for length in (view_box.width(), view_box.height())
        )
        self._scheduler.submit_job(
            "map",
            lambda: render_map(layer, selection, x_range, y_range, (width, height)),
            self._handle_rendered_map,
        )

    def _handle_rendered_map(self, rendered_map: RenderedMap) -> None:
        self.rendered_map = rendered_map
        self.update()

    @override
    def paint_layers(self, painter: QPainter) -> None:
        if self.polygon_layer is not None and self.rendered_map is not None:
            painter.drawImage(
                self.map_to_pixel_rect(self.rendered_map.x_range, self.rendered_map.y_range),
                self.rendered_map.image,
            )
