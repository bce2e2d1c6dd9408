"""A static picture of a figure, as it is exported, for a scrolling document."""

from typing import override

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget
from shiboken6 import isValid

from workbench.export.figure_style import FigureStyle
from workbench.gui.jobs import JobScheduler
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.report.figure import Figure
lazy from workbench.export.figures import render_figure

_PIXELS_PER_INCH = 96
_QUEUE_NAME = "figure image"


def render_figure_image(figure: Figure, style: FigureStyle) -> QImage:
    """Render `figure` to an image. Slow: call it on a worker thread."""
    return QImage.fromData(render_figure(figure, "png", style))


class FigureImage(QWidget):
    """Renders on a worker once it is painted, so a figure that is out of view costs nothing.

    The note is never drawn, because a document sets it as text.
    """

    def __init__(self, scheduler: JobScheduler, has_title: bool = True) -> None:
        super().__init__()
        self._scheduler, self._has_title = scheduler, has_title
        self.figure: Figure | None = None
        self.image = QImage()
        self._rendered_figure: Figure | None = None
        size_policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        size_policy.setHeightForWidth(True)
        self.setSizePolicy(size_policy)
        scheduler.activity_changed.connect(self._update_outdated_image)

    def show_figure(self, figure: Figure) -> None:
        """Show `figure`. The previous picture stays until the new one is rendered."""
        self.figure = figure
        self.setAccessibleName(f"Figure: {figure.title}")
        self.updateGeometry()
        self.update()

    def _update_outdated_image(self) -> None:
        if self.figure is not self._rendered_figure and not self._scheduler.is_busy(_QUEUE_NAME):
            self.update()

    def _request_image(self, figure: Figure) -> None:
        def show_image(image: QImage) -> None:
            self.image, self._rendered_figure = image, figure
            if isValid(self):
                self.update()

        style = FigureStyle(
            dpi=round(_PIXELS_PER_INCH * self.devicePixelRatioF() * 2),
            title=None if self._has_title else "",
            note="",
        )
        self._scheduler.submit_job(
            _QUEUE_NAME,
            lambda: render_figure_image(figure, style),
            show_image,
            lambda _: show_image(QImage()),
        )

    @override
    def sizeHint(self) -> QSize:
        if self.figure is None:
            return QSize()
        export = self.figure.options.export
        return QSize(
            round(export.width * _PIXELS_PER_INCH), round(export.height * _PIXELS_PER_INCH)
        )

    @override
    def heightForWidth(self, width: int) -> int:
        size = self.sizeHint()
        return size.height() if width >= size.width() else size.height() * width // size.width()

    @override
    @catch_exceptions
    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure is None:
            return
        # A queue runs one job, so pictures take turns; `_update_outdated_image` starts the next.
        if self.figure is not self._rendered_figure and not self._scheduler.is_busy(_QUEUE_NAME):
            self._request_image(self.figure)
        width = min(self.width(), self.sizeHint().width())
        rect = QRectF((self.width() - width) // 2, 0, width, self.heightForWidth(width))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.fillRect(rect, Qt.GlobalColor.white)
            painter.drawImage(rect, self.image)
