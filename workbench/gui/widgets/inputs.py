"""Input widgets whose signals are emitted only for user input."""

import heapq
from collections.abc import Iterable, Sequence
from typing import override

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QTabBar,
)

from workbench.errors import format_count
from workbench.gui.widgets.factories import (
    create_debounce_timer,
    create_label,
    escape_mnemonic,
)

_COMBO_MEASURED_LABELS = 20
_COMBO_MIN_WIDTH = 80
_COMBO_EMPTY_WIDTH = 60
_COMBO_DEFAULT_MAX_WIDTH = 220
_COMBO_MAX_POPUP_WIDTH = 520
_COMBO_MAX_VISIBLE_ITEMS = 18
_COMBO_HORIZONTAL_PADDING = 42  # added to the longest label's width for the size hint
_COMBO_VERTICAL_PADDING = 10
_COMBO_DECORATION_WIDTH = 34  # the arrow and frame, which are unavailable for text


class ComboBox(QComboBox):
    """A drop-down of (value, label) options. Only user input emits `value_selected`."""

    value_selected = Signal(object)

    def __init__(self, accessible_name: str, max_width: int = _COMBO_DEFAULT_MAX_WIDTH) -> None:
        super().__init__()
        self._options: Sequence[tuple[str, str]] = ()
        self._max_width = max_width
        self._content_width = _COMBO_EMPTY_WIDTH
        self.setAccessibleName(accessible_name)
        self.setMaxVisibleItems(_COMBO_MAX_VISIBLE_ITEMS)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.currentIndexChanged.connect(self.updateGeometry)
        self.activated.connect(lambda index: self.value_selected.emit(self._options[index][0]))

    @property
    def value(self) -> str:
        return self._options[self.currentIndex()][0] if self.currentIndex() >= 0 else ""

    def _measure_text(self, text: str) -> int:
        return self.fontMetrics().horizontalAdvance(text) + _COMBO_HORIZONTAL_PADDING

    def set_options(self, options: Iterable[tuple[str, str]], value: str) -> None:
        if (options := list(options)) != self._options:
            self._options = options
            self.clear()
            self.addItems([text for _, text in options])
            longest_labels = heapq.nlargest(
                _COMBO_MEASURED_LABELS, (text for _, text in options), key=len
            )
            self._content_width = max(
                map(self._measure_text, longest_labels), default=_COMBO_EMPTY_WIDTH
            )
            self.updateGeometry()
        self.setCurrentIndex(
            next(
                (index for index, (option_value, _) in enumerate(options) if option_value == value),
                -1,
            )
        )

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        painter, option = QStylePainter(self), QStyleOptionComboBox()
        self.initStyleOption(option)
        text = self.currentText() if self.currentIndex() >= 0 else self.placeholderText()
        option.currentText = self.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideMiddle, self.width() - _COMBO_DECORATION_WIDTH
        )
        painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
        painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    @override
    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self._content_width, _COMBO_MAX_POPUP_WIDTH))
        super().showPopup()

    @override
    def sizeHint(self) -> QSize:
        """`max_width` limits the space kept for other options, never for the current one."""
        return QSize(
            max(min(self._content_width, self._max_width), self._measure_text(self.currentText())),
            self.fontMetrics().height() + _COMBO_VERTICAL_PADDING,
        )

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(min(self._content_width, _COMBO_MIN_WIDTH), self.sizeHint().height())

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change the selected value


class DebouncedLineEdit(QLineEdit):
    """Emits `text_committed` after the debounce delay, on Enter and on focus loss."""

    text_committed = Signal(str)

    def __init__(self, accessible_name: str) -> None:
        super().__init__()
        self.setAccessibleName(accessible_name)
        self._debounce_timer = create_debounce_timer(self, self._commit_text)
        self.textEdited.connect(lambda: self._debounce_timer.start())
        self.editingFinished.connect(
            lambda: self._commit_text() if self._debounce_timer.isActive() else None
        )

    def _commit_text(self) -> None:
        self._debounce_timer.stop()
        self.text_committed.emit(self.text())

    def set_text(self, text: str) -> None:
        """Set `text`, unless the widget has focus and the user has modified its text."""
        if text != self.text() and not (self.hasFocus() and self.isModified()):
            self.setText(text)
            self.setCursorPosition(0)


class TabBar(QTabBar):
    """A tab bar. Only user input emits `tab_selected`."""

    tab_selected = Signal(int)

    def __init__(self, accessible_name: str, style: str = "") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setAccessibleName(accessible_name)
        self.setExpanding(False)
        self.setDrawBase(False)
        self.setElideMode(Qt.TextElideMode.ElideNone)
        self._titles: list[str] = []
        self._badge_texts: dict[int, str] = {}
        self._is_updating = False
        self.currentChanged.connect(
            lambda index: None if self._is_updating else self.tab_selected.emit(index)
        )

    def set_tabs(self, titles: Sequence[str], current_index: int) -> None:
        self._is_updating = True
        if list(titles) != self._titles:
            self._titles = list(titles)
            while self.count() > len(titles):
                self.removeTab(self.count() - 1)
            for index, title in enumerate(map(escape_mnemonic, titles)):
                self.addTab(title) if index >= self.count() else self.setTabText(index, title)
        self.setCurrentIndex(current_index)
        self._is_updating = False

    def set_badge(self, index: int, count: int, noun: str) -> None:
        """Show `count` beside the title of tab `index`, or nothing if it is 0."""
        position, text = QTabBar.ButtonPosition.RightSide, f"{count:,}" if count else ""
        if self._badge_texts.get(index, "") == text:
            return
        self._badge_texts[index] = text
        if previous_badge := self.tabButton(index, position):
            previous_badge.deleteLater()
        badge = create_label(text, "badge") if text else None
        if badge:
            badge.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setTabButton(index, position, badge)
        self.setAccessibleTabName(index, f"{self._titles[index]}, {format_count(count, noun)}")

    @override
    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().boundedTo(self.sizeHint())

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
