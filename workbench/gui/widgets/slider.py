"""A slider over a list of options, with its title and the current option's label above it."""

from collections.abc import Callable, Sequence
from typing import override

from PySide6.QtCore import QElapsedTimer, Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider, QWidget

from workbench.gui.widgets import (
    ElidedLabel,
    create_column_layout,
    create_debounce_timer,
    create_label,
    create_row_layout,
    set_label_text,
)

_WIDTH_IN_CHARACTERS = 38
_PAGE_STEP_COUNT = 10  # Page Up and Page Down presses across the whole range
_POLL_INTERVAL_MS = 4
_MAX_BUSY_WAIT_MS = 250


class _Slider(QSlider):
    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Without focus, the wheel scrolls the page."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class OptionSlider(QWidget):
    """Emits `value_selected` during a drag, but not while `is_busy()`.

    A new job cancels the last, so a value for every mouse event would leave no job to finish.
    """

    value_selected = Signal(str)

    def __init__(self, is_busy: Callable[[], bool]) -> None:
        super().__init__()
        self._is_busy = is_busy
        self._options: Sequence[tuple[str, str]] = ()
        self._title_label, self._value_label = ElidedLabel("muted"), create_label()
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setFocusProxy(self.slider)
        title_layout = create_row_layout(self._title_label, None, self._value_label, spacing=6)
        self.setLayout(create_column_layout(title_layout, self.slider, spacing=0))
        self._submit_timer = create_debounce_timer(self, self._submit_value, _POLL_INTERVAL_MS)
        self._time_since_submit = QElapsedTimer()
        self._time_since_submit.start()
        self.slider.valueChanged.connect(self._handle_value_change)

    def set_options(self, title: str, options: Sequence[tuple[str, str]], value: str) -> None:
        """`options` are (value, label) pairs. A position that the user is changing is kept."""
        set_label_text(self._title_label, title)
        self.slider.setAccessibleName(title)
        self.setFixedWidth(self.fontMetrics().averageCharWidth() * _WIDTH_IN_CHARACTERS)
        if self.slider.isSliderDown() or self._submit_timer.isActive():
            return
        self._options = options
        self.slider.blockSignals(True)
        self.slider.setRange(0, len(options) - 1)
        self.slider.setPageStep(max(len(options) // _PAGE_STEP_COUNT, 1))
        self.slider.setValue([option for option, _ in options].index(value))
        self.slider.blockSignals(False)
        self._show_value()

    def _show_value(self) -> None:
        _, label = self._options[self.slider.value()]
        set_label_text(self._value_label, label)
        self.slider.setAccessibleDescription(label)

    def _handle_value_change(self) -> None:
        self._show_value()
        self._submit_value()

    def _submit_value(self) -> None:
        if self._is_busy() and not self._time_since_submit.hasExpired(_MAX_BUSY_WAIT_MS):
            self._submit_timer.start()
            return
        self._submit_timer.stop()
        self._time_since_submit.start()
        self.value_selected.emit(self._options[self.slider.value()][0])
