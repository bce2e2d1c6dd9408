"""The column that holds a figure and its controls, and fits them to the available height."""

from typing import override

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from workbench.gui.plots.figure_view import FigureView
from workbench.gui.widgets import create_column_layout, create_container, create_debounce_timer


class FigureColumn(QScrollArea):
    """If the plot is below its minimum height, the column emits `overflowed`, then collapses the
    caption, and scrolls as a last resort, so that its widgets never overlap."""

    overflowed = Signal()

    def __init__(self, items_view: QWidget, figure_view: FigureView) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._figure_view = figure_view
        self._layout = create_column_layout(
            items_view, figure_view, margins=(8, 10, 16, 8), spacing=4
        )
        self._layout.setStretch(1, 1)
        self.setWidget(create_container(self._layout, "page"))
        self._layout_timer = create_debounce_timer(self, self._fit_caption, 0)
        self.verticalScrollBar().rangeChanged.connect(self.schedule_update)

    def schedule_update(self) -> None:
        """Check for overflow once the pending layout requests have been processed."""
        self._layout_timer.start()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.schedule_update()

    def _fit_caption(self) -> None:
        if not self.isVisible():
            return
        margins = self._layout.contentsMargins()
        required_height = self._layout.totalHeightForWidth(
            self.width()
        ) + self._figure_view.measure_collapsed_caption(
            self.width() - margins.left() - margins.right()
        )
        if required_height > self.height():
            self.overflowed.emit()
        self._figure_view.set_caption_collapsed(required_height > self.height())
