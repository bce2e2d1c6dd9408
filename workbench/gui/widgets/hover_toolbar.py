"""Buttons that float at a widget's top right corner while it has the pointer or keyboard focus."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import override

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtWidgets import QApplication, QFrame, QWidget

from workbench.gui.widgets.factories import (
    Handler,
    create_button,
    create_debounce_timer,
    create_row_layout,
)

_HIDE_DELAY_MS = 150  # lets the pointer cross from the target to the toolbar
_GEOMETRY_EVENTS = (QEvent.Type.Move, QEvent.Type.Resize)


@dataclass(frozen=True)
class HoverButton:
    text: str
    handler: Handler
    accessible_name: str = ""


class HoverToolbar(QFrame):
    """A sibling of `target` that is in no layout, so that showing it moves nothing.

    A disabled toolbar never appears. In the tab order it follows `target`.
    """

    def __init__(self, target: QWidget, buttons: Sequence[HoverButton]) -> None:
        super().__init__(target)
        self.target = target
        self._pending_buttons = buttons  # the widgets are created when first shown
        self._right_inset, self._top_inset = 0, -1
        self.anchor = target  # `target` or a child of it, whose top edge positions the toolbar
        self._is_hovered = self._has_keyboard_focus = False
        self._hide_timer = create_debounce_timer(self, self._update_visibility, _HIDE_DELAY_MS)
        self.setObjectName("hoverToolbar")
        self.hide()
        self.installEventFilter(self)
        target.installEventFilter(self)
        target.destroyed.connect(self.deleteLater)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._handle_focus_change)

    def set_right_inset(self, pixels: int) -> None:
        self._right_inset = pixels
        self._update_position()

    def set_top_inset(self, pixels: int) -> None:
        """Set the distance below the top edge of `anchor`. A negative value puts it above."""
        self._top_inset = pixels
        self._update_position()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        event_type = event.type()
        if event_type in _GEOMETRY_EVENTS and watched is not self:
            self._update_position()
        elif watched is self.target and event_type == QEvent.Type.Hide:
            self._is_hovered = self._has_keyboard_focus = False
            self.hide()
        elif event_type == QEvent.Type.Enter and watched in (self, self.target):
            self._is_hovered = True
            self._update_visibility()
        elif event_type == QEvent.Type.Leave and watched in (self, self.target):
            self._is_hovered = False
            self._hide_timer.start()
        return False

    def _handle_focus_change(self, _old: QWidget | None, new: QWidget | None) -> None:
        has_keyboard_focus = (
            new is not None
            and QApplication.mouseButtons() == Qt.MouseButton.NoButton
            and (self.target.isAncestorOf(new) or self.isAncestorOf(new))
        )
        if has_keyboard_focus != self._has_keyboard_focus:
            self._has_keyboard_focus = has_keyboard_focus
            self._update_visibility()

    def _update_visibility(self) -> None:
        parent = self.target.parentWidget()
        is_requested = self._is_hovered or self._has_keyboard_focus
        if not (parent and is_requested and self.isEnabled() and self.target.isVisible()):
            self.hide()
            return
        if self.parentWidget() is not parent:
            self.setParent(parent)
            parent.installEventFilter(self)  # scrolling moves the parent
        if self._pending_buttons:
            widgets = [
                create_button(button.text, button.handler, "link", button.accessible_name)
                for button in self._pending_buttons
            ]
            self._pending_buttons = ()
            self.setLayout(create_row_layout(*widgets, margins=(5, 1, 5, 1), spacing=5))
        self.show()
        self.adjustSize()
        self.raise_()
        self._update_position()

    def _update_position(self) -> None:
        """Move to the target's corner, or to the top of the viewport if that is scrolled away."""
        if self.isHidden() or not (parent := self.parentWidget()):
            return
        rect = self.target.geometry()
        offset = self._top_inset if self._top_inset >= 0 else 1 - self.height()
        top = self.anchor.mapTo(parent, QPoint(0, offset)).y()
        self.move(
            max(rect.right() + 1 - self._right_inset - self.width(), rect.left()),
            max(top, -parent.y(), 0),
        )
