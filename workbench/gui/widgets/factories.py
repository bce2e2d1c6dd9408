"""Factories of widgets and layouts. The widgets render plain text, never HTML."""

import html
from collections.abc import Callable, Iterable, Sequence

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QWidget,
)

type Handler = Callable[[], object]

DEBOUNCE_DELAY_MS = 350


def escape_mnemonic(text: str) -> str:
    """Escape `text` for buttons, tabs and menus, where & marks a mnemonic."""
    return text.replace("&", "&&")


def format_tooltip(text: str) -> str:
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def create_label(text: str = "", style: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text)
    widget.setObjectName(style)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    if wrap:
        widget.setMinimumWidth(40)
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def set_label_text(widget: QLabel, text: str) -> None:
    """Set the text of `widget`, and hide it if `text` is empty."""
    widget.setText(text)
    widget.setVisible(bool(text))


def create_button(
    text: str, handler: Handler | None = None, style: str = "", accessible_name: str = ""
) -> QPushButton:
    widget = QPushButton(escape_mnemonic(text))
    widget.setObjectName(style)
    widget.setAutoDefault(False)
    widget.setAccessibleName(accessible_name)
    widget.setToolTip(format_tooltip(accessible_name))
    if style in ("link", "icon", "section", "card"):
        widget.setCursor(Qt.CursorShape.PointingHandCursor)
        widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if handler:
        widget.clicked.connect(lambda: handler())
    return widget


def create_menu_button(
    text: str, populate_menu: Callable[[QMenu], None], style: str = "", accessible_name: str = ""
) -> QPushButton:
    """Create a button whose menu `populate_menu` rebuilds each time it opens."""
    widget = create_button(text, None, style, accessible_name)
    menu = QMenu(widget)

    def rebuild_menu() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        populate_menu(menu)

    menu.aboutToShow.connect(rebuild_menu)
    widget.setMenu(menu)
    widget.setProperty("menu", not style)
    return widget


def add_menu_item(menu: QMenu, text: str, handler: Handler | None) -> None:
    action = menu.addAction(escape_mnemonic(text))
    action.setEnabled(handler is not None)
    if handler:
        action.triggered.connect(lambda: handler())


def _create_box_layout(
    direction: QBoxLayout.Direction,
    items: Iterable[QWidget | QLayout | None],
    margins: Sequence[int],
    spacing: int,
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def create_row_layout(
    *items: QWidget | QLayout | None, margins: Sequence[int] = (0, 0, 0, 0), spacing: int = 6
) -> QBoxLayout:
    """Create a horizontal layout. A None in `items` adds a stretch."""
    return _create_box_layout(QBoxLayout.Direction.LeftToRight, items, margins, spacing)


def create_column_layout(
    *items: QWidget | QLayout | None, margins: Sequence[int] = (0, 0, 0, 0), spacing: int = 6
) -> QBoxLayout:
    """Create a vertical layout. A None in `items` adds a stretch."""
    return _create_box_layout(QBoxLayout.Direction.TopToBottom, items, margins, spacing)


def create_container(layout: QLayout, object_name: str = "") -> QWidget:
    widget = QWidget()
    widget.setObjectName(object_name)
    widget.setLayout(layout)
    return widget


def create_scroll_area(widget: QWidget) -> QScrollArea:
    scroll_area = QScrollArea()
    scroll_area.setWidgetResizable(True)
    scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setWidget(widget)
    return scroll_area


def create_separator() -> QFrame:
    line = QFrame()
    line.setObjectName("rule")
    line.setFixedHeight(1)
    return line


def create_debounce_timer(
    parent: QWidget, handler: Handler, delay_ms: int = DEBOUNCE_DELAY_MS
) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=delay_ms)
    timer.timeout.connect(handler)
    return timer
