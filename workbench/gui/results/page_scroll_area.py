"""Scrolls a page, and pins its interpretation to the bottom edge while that is further down."""

from typing import override

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QScrollArea

from workbench.gui.results.item_views import NoteView
from workbench.gui.results.page_view import PageView
from workbench.gui.widgets import create_column_layout, create_container, create_debounce_timer
from workbench.gui.widgets.theme import scale_length

_MAX_PINNED_FRACTION = 0.4  # of the viewport's height; a longer note is cut off by its edge
_PINNED_MARGIN = 6
_MIN_WINDOW_HEIGHT = 600  # in a shorter window, a pinned note would cover the tables


class PageScrollArea(QScrollArea):
    overflowed = Signal()  # the interpretation, or a page without one, ends below the viewport

    def __init__(self, page_view: PageView, pinned_note: NoteView) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._page_view, self.pinned_note = page_view, pinned_note
        self.setWidget(page_view)
        self._pinned_panel = create_container(create_column_layout(pinned_note), "page")
        self._pinned_panel.setParent(self.viewport())
        self._pinned_panel.hide()
        self._layout_timer = create_debounce_timer(self, self._handle_layout_change, 0)
        self.verticalScrollBar().valueChanged.connect(self._update_pinned_note)
        self.verticalScrollBar().rangeChanged.connect(self.schedule_update)

    def schedule_update(self) -> None:
        """Check for overflow once the pending layout requests have been processed."""
        self._layout_timer.start()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.schedule_update()

    def _handle_layout_change(self) -> None:
        widgets = self._page_view.visible_widgets
        last_widget = self._page_view.find_interpretation() or (widgets[-1] if widgets else None)
        if (
            self.isVisible()
            and last_widget
            and last_widget.geometry().bottom() >= self.viewport().height()
        ):
            self.overflowed.emit()
        self._update_pinned_note()

    def _update_pinned_note(self) -> None:
        panel, viewport = self._pinned_panel, self.viewport()
        note = self._page_view.find_interpretation()
        height = note.height() + 2 * _PINNED_MARGIN if note else 0
        top = viewport.height() - min(height, round(viewport.height() * _MAX_PINNED_FRACTION))
        is_short = self.window().height() < scale_length(_MIN_WINDOW_HEIGHT)
        if note is None or is_short or note.y() + self._page_view.y() <= top + 2 * _PINNED_MARGIN:
            panel.hide()
            return
        self.pinned_note.show_item(note.item)
        self.pinned_note.text.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        right_margin = viewport.width() - note.x() - note.width()
        panel.setContentsMargins(note.x(), _PINNED_MARGIN, right_margin, _PINNED_MARGIN)
        panel.setGeometry(0, top, viewport.width(), height)
        panel.show()
        panel.raise_()
