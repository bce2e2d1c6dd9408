"""A widget that lays out its children left to right and wraps them into rows.

It is not a QLayout, because Qt deletes layout items without invalidating their Python wrappers.
"""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QEvent, QRect, QSize
from PySide6.QtWidgets import QSizePolicy, QWidget

_ROW_SPACING = 6
_PREFERRED_WIDTH = 200
_MIN_WIDTH = 60
_UNBOUNDED_WIDTH = 10_000  # wide enough for all child widgets to fit in one row


class FlowWidget(QWidget):
    def __init__(self, spacing: int = 8) -> None:
        super().__init__()
        self._spacing = spacing
        self.is_stacked = False  # if True, each widget fills a row
        self._widgets: list[QWidget] = []
        self._sizes: list[QSize] = []
        policy = QSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def set_widgets(self, widgets: Sequence[QWidget]) -> None:
        """Show `widgets`, and hide previously shown widgets that are not among them."""
        for widget in self._widgets:
            if widget not in widgets:
                widget.hide()
        self._widgets = list(widgets)
        for widget in widgets:
            if widget.parentWidget() is not self:
                widget.setParent(self)
            widget.show()
        self.setVisible(bool(widgets))
        self._update_layout()

    def _update_layout(self) -> None:
        sizes = [widget.sizeHint().expandedTo(widget.minimumSize()) for widget in self._widgets]
        if sizes != self._sizes:
            self._sizes = sizes
            self.updateGeometry()
        for widget, rect in zip(self._widgets, self._compute_rects(self.width()), strict=True):
            widget.setGeometry(rect)

    def _compute_rects(self, width: int) -> list[QRect]:
        row_height = max((size.height() for size in self._sizes), default=0)
        rects, x, y = [], 0, 0
        for own_size in self._sizes:
            size = QSize(width, row_height) if self.is_stacked else own_size
            if x and x + size.width() > width:
                x, y = 0, y + row_height + _ROW_SPACING
            rects.append(QRect(x, y, min(size.width(), width), row_height))
            x += size.width() + self._spacing
        return rects

    @override
    def heightForWidth(self, width: int) -> int:
        return max((rect.bottom() + 1 for rect in self._compute_rects(width)), default=0)

    @override
    def sizeHint(self) -> QSize:
        return QSize(_PREFERRED_WIDTH, self.heightForWidth(_UNBOUNDED_WIDTH))

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(_MIN_WIDTH, self.heightForWidth(_UNBOUNDED_WIDTH))

    @override
    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            self._update_layout()
        return super().event(event)
