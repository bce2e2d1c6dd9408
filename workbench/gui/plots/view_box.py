"""The view box of a plot, which turns mouse events into selections."""

from typing import Any, override

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal


class BrushViewBox(pg.ViewBox):  # type: ignore[misc]
    """A view box in which dragging selects on a plot and pans on a map. Shift swaps the two."""

    brushed = Signal(object)
    clicked = Signal(object)
    reset_requested = Signal()
    is_map = False

    @override
    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        is_shift_pressed = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if (
            event.button() != Qt.MouseButton.LeftButton
            or is_shift_pressed != self.is_map
            or axis is not None
        ):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            self.brushed.emit(
                QRectF(
                    self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
                ).normalized()
            )

    @override
    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if event.double():
            self.reset_requested.emit()
        elif event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(self.mapToView(event.pos()))
