"""Keyboard handling: tab order by screen position, and project-level Undo and Redo shortcuts."""

from collections.abc import Iterator
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QScrollArea, QWidget

from workbench.gui.widgets.hover_toolbar import HoverToolbar


class _UndoShortcutFilter(QObject):
    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        return any(
            map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo))
        )


def install_undo_filter(*editors: QWidget) -> None:
    """Route the Undo and Redo shortcuts to the window. By default, `editors` consume them."""
    for editor in editors:
        editor.installEventFilter(_UndoShortcutFilter(editor))


def _iter_tab_stops(widget: QWidget) -> Iterator[QWidget]:
    """Yield the tab stops in `widget`, top to bottom and left to right within a row."""
    if widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        yield widget
        return
    children = widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    visible_children = [
        child
        for child in children
        if child.isVisible()
        and child.isEnabled()
        and not child.isWindow()
        and child.width()
        and child.height()
    ]
    toolbars = {
        child.target: child for child in visible_children if isinstance(child, HoverToolbar)
    }
    rows: list[list[QWidget]] = []
    for child in sorted(visible_children, key=QWidget.y):
        if isinstance(child, HoverToolbar):
            continue
        if not rows or child.y() >= max(sibling.geometry().bottom() for sibling in rows[-1]):
            rows.append([])
        rows[-1].append(child)
    for child in (child for row in rows for child in sorted(row, key=QWidget.x)):
        yield from _iter_tab_stops(child)
        if child in toolbars:
            yield from _iter_tab_stops(toolbars[child])


def move_focus(window: QWidget, forward: bool) -> bool:
    """Implement `focusNextPrevChild` by screen position. Qt's default is creation order."""
    tab_stops, focused_widget = (
        list(_iter_tab_stops(window))[:: 1 if forward else -1],
        window.focusWidget(),
    )
    if not tab_stops:
        return False
    current_index = next(
        (
            index
            for index, tab_stop in enumerate(tab_stops)
            if focused_widget
            and (tab_stop is focused_widget or tab_stop.isAncestorOf(focused_widget))
        ),
        -1,
    )
    target = tab_stops[(current_index + 1) % len(tab_stops)]
    target.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    scroll_into_view(target)
    return True


def scroll_into_view(widget: QWidget) -> None:
    """Scroll the nearest enclosing QScrollArea so that `widget` is visible."""
    ancestor = widget.parentWidget()
    while ancestor is not None and not isinstance(ancestor, QScrollArea):
        ancestor = ancestor.parentWidget()
    if ancestor is not None:
        ancestor.ensureWidgetVisible(widget, 0, 8)
