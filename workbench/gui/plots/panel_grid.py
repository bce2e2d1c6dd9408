"""The panels of a figure in a grid, with their titles and the shared axis titles."""

from typing import override

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from workbench.data.arrays import Ints
from workbench.gui.jobs import JobScheduler
from workbench.gui.plots.canvas import Canvas
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour, scale_length
from workbench.report.figure import Figure
from workbench.report.figure.text_layout import wrap_text

_MIN_HEIGHT = 140
_MAX_TITLE_LINES = 3
_MAX_LABEL_PROPORTION = 0.38  # of the grid's width or height
_TITLE_PADDING = 3
_COLUMN_GUTTER = 6  # left of a panel with no y labels, for its first x label


class PanelGrid(QWidget):
    """Canvases are pooled. All panels have plot areas of one size, and zoom together."""

    rows_selected = Signal(object)
    mouse_moved = Signal(object, QPointF)  # the canvas, and the position in its scene

    def __init__(self, scheduler: JobScheduler) -> None:
        super().__init__()
        self._scheduler = scheduler
        self.figure: Figure | None = None
        self._canvas_pool: list[Canvas] = []
        self._titles: list[tuple[QRectF, str]] = []
        self._y_title: tuple[QRectF, str] = QRectF(), ""  # in coordinates rotated by 90°
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._add_canvas()

    @property
    def canvases(self) -> list[Canvas]:
        return self._canvas_pool[: len(self.figure.panels) if self.figure else 1]

    def _add_canvas(self) -> None:
        canvas = Canvas(self._scheduler)
        canvas.setParent(self)
        if self._canvas_pool:
            self.setTabOrder(self._canvas_pool[-1], canvas)
        self._canvas_pool.append(canvas)
        canvas.rows_selected.connect(self.rows_selected)
        canvas.scene().sigMouseMoved.connect(lambda point: self.mouse_moved.emit(canvas, point))
        canvas.style_changed.connect(self._update_layout)
        canvas.view_changed.connect(lambda: self._copy_view_to_panels(canvas))

    def _copy_view_to_panels(self, source: Canvas) -> None:
        for canvas in self.canvases:
            if canvas is not source:
                canvas.copy_view(source)
        self._update_layout()

    def show_figure(self, figure: Figure) -> None:
        self.figure = figure
        while len(self._canvas_pool) < len(figure.panels):
            self._add_canvas()
        for index, canvas in enumerate(self._canvas_pool):
            canvas.setVisible(index < len(figure.panels))
        for canvas, panel in zip(self.canvases, figure.panels, strict=True):
            canvas.show_panel(figure, panel)
        self._copy_view_to_panels(self.canvases[0])

    def show_selection(self, selection: Ints) -> None:
        for canvas in self.canvases:
            canvas.show_selection(selection)

    def _wrap_title(self, text: str, width: float) -> tuple[str, int]:
        """Return `text` wrapped to `width`, and its height."""
        metrics = self.fontMetrics()
        lines = wrap_text(text, max(width, 1), metrics.horizontalAdvance, _MAX_TITLE_LINES)
        return "\n".join(lines), len(lines) * metrics.lineSpacing() + _TITLE_PADDING if lines else 0

    def _update_layout(self) -> None:
        if (figure := self.figure) is None:
            return
        if any(canvas.figure is not figure for canvas in self.canvases):
            return  # `show_figure` has not configured every canvas yet
        first_canvas, width, height = self.canvases[0], self.width(), self.height()
        row_count, column_count = figure.compute_grid_shape(width, height)
        y_title, left = self._wrap_title(figure.y.title, height - 3 * self.fontMetrics().height())
        y_thickness = first_canvas.axes["left"].measure_thickness(
            height / row_count, width * _MAX_LABEL_PROPORTION
        )
        plot_left = left + y_thickness
        panel_width = (width - plot_left) // column_count
        gutter = _COLUMN_GUTTER if column_count > 1 else 0
        area_width = panel_width - first_canvas.right_margin - gutter
        x_title, x_title_height = self._wrap_title(figure.x.title, width - plot_left)
        x_thickness = max(
            canvas.axes["bottom"].measure_thickness(area_width, height * _MAX_LABEL_PROPORTION)
            for canvas in self.canvases
        )
        plot_height = height - x_title_height - x_thickness
        panel_titles = [self._wrap_title(panel.title, area_width) for panel in figure.panels]
        title_height = max(title_height for _, title_height in panel_titles)
        panel_height = plot_height // row_count
        self._titles = []
        for index, canvas in enumerate(self.canvases):
            row, column = divmod(index, column_count)
            left_thickness = gutter if column else y_thickness
            bottom_thickness = x_thickness if index + column_count >= len(figure.panels) else 0
            canvas.axes["left"].set_thickness(left_thickness)
            canvas.axes["bottom"].set_thickness(bottom_thickness)
            cell = QRect(
                plot_left + column * panel_width, row * panel_height, panel_width, panel_height
            )
            canvas.setGeometry(
                cell.adjusted(-left_thickness, title_height, -gutter, bottom_thickness)
            )
            title_rect = QRectF(cell.left(), cell.top(), area_width, title_height)
            self._titles.append((title_rect, panel_titles[index][0]))
        # The title is centred on the plot areas, unless it would then extend beyond the grid.
        title_width = max(
            width - plot_left - first_canvas.right_margin,
            self.fontMetrics().size(0, x_title).width(),
        )
        self._titles.append(
            (QRectF(plot_left, height - x_title_height, title_width, x_title_height), x_title)
        )
        title_length = max(plot_height, self.fontMetrics().size(0, y_title).width())
        self._y_title = QRectF(-title_length, 0, title_length, left), y_title
        self.update()

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(0, scale_length(_MIN_HEIGHT))

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_layout()

    @override
    @catch_exceptions
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(get_colour("ink"))
            for rect, text in self._titles:
                painter.drawText(
                    rect, Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom, text
                )
            painter.rotate(-90)
            painter.drawText(self._y_title[0], Qt.AlignmentFlag.AlignHCenter, self._y_title[1])
