"""A full-screen window that shows one table or plot at a time."""

from collections.abc import Sequence
from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QAbstractSlider, QStackedWidget, QWidget

from workbench.gui.results.slide_views import FigureSlideView, TextSlideView
from workbench.gui.results.slides import Slide
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    ElidedLabel,
    create_button,
    create_column_layout,
    create_label,
    create_row_layout,
)
from workbench.report.figure import Figure

_NEXT_KEYS = ("Right", "PgDown", "Space")  # a presentation remote sends PgDown and PgUp
_PREVIOUS_KEYS = ("Left", "PgUp", "Backspace")
_CLOSE_KEYS = ("Esc", "F11")
# Font sizes, as fractions of the window's height.
_TITLE_FONT_FRACTION = 1 / 20
_PLOT_FONT_FRACTION = 1 / 28
_CAPTION_FONT_FRACTION = 1 / 40
_POINTS_PER_INCH = 72


class PresentationWindow(QWidget):
    def __init__(self, state: ProjectState, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setObjectName("page")
        self.setWindowTitle("Presentation")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.slides: Sequence[Slide] = ()
        self.slide_index = 0
        self.title_label, self.position_label = ElidedLabel("strong"), create_label(style="muted")
        self.text_view, self.figure_view = TextSlideView(), FigureSlideView(state)
        self._stack = QStackedWidget()
        self._stack.addWidget(self.text_view)
        self._stack.addWidget(self.figure_view)
        self._previous_button = create_button(
            "← Previous", partial(self.show_adjacent_slide, -1), "link"
        )
        self._next_button = create_button("Next →", partial(self.show_adjacent_slide, 1), "link")
        buttons = (
            self._previous_button,
            self._next_button,
            create_button("Close (Esc)", self.close, "link"),
        )
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        footer = create_row_layout(self.position_label, None, *buttons, spacing=12)
        layout = create_column_layout(
            self.title_label, self._stack, footer, margins=(28, 14, 28, 8)
        )
        layout.setStretch(1, 1)
        layout.setSizeConstraint(layout.SizeConstraint.SetNoConstraint)
        self.setLayout(layout)
        for keys, handler in (
            (_NEXT_KEYS, partial(self.show_adjacent_slide, 1)),
            (_PREVIOUS_KEYS, partial(self.show_adjacent_slide, -1)),
            (("Down",), partial(self._scroll_slide, 1)),
            (("Up",), partial(self._scroll_slide, -1)),
            (("Home",), lambda: self._show_slide(0)),
            (("End",), lambda: self._show_slide(len(self.slides) - 1)),
            (_CLOSE_KEYS, self.close),
        ):
            shortcut = QShortcut(self)
            shortcut.setKeys([QKeySequence(key) for key in keys])
            shortcut.activated.connect(handler)

    def show_slides(self, slides: Sequence[Slide], index: int) -> None:
        """Show `slides[index]` on the screen that has the parent window."""
        self.slides = slides
        if (parent := self.parentWidget()) and not self.isVisible():
            self.setGeometry(parent.screen().geometry())
        self.showFullScreen()
        self.activateWindow()
        self._show_slide(index)

    def show_adjacent_slide(self, step_count: int) -> None:
        if 0 <= self.slide_index + step_count < len(self.slides):
            self._show_slide(self.slide_index + step_count)

    def _scroll_slide(self, direction: int) -> None:
        """Scroll a slide that overflows, and otherwise show the adjacent slide."""
        actions = QAbstractSlider.SliderAction
        action = actions.SliderPageStepAdd if direction > 0 else actions.SliderPageStepSub
        for view in (self.text_view, self.text_view.table_view):
            scroll_bar = view.verticalScrollBar()
            end_value = scroll_bar.maximum() if direction > 0 else scroll_bar.minimum()
            if self.text_view.isVisible() and view.isVisible() and scroll_bar.value() != end_value:
                scroll_bar.triggerAction(action)
                return
        self.show_adjacent_slide(direction)

    def _show_slide(self, index: int) -> None:
        self.slide_index, slide = index, self.slides[index]
        self.title_label.setText(slide.title)
        self.position_label.setText(f"{index + 1} of {len(self.slides)}")
        self._previous_button.setEnabled(index > 0)
        self._next_button.setEnabled(index < len(self.slides) - 1)
        if isinstance(slide.content, Figure):
            self._stack.setCurrentWidget(self.figure_view)
            self.figure_view.show_figure(slide.content)
        else:
            self._stack.setCurrentWidget(self.text_view)
            self.text_view.show_content(slide.content)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        height = self.height() * _POINTS_PER_INCH / self.logicalDpiY()
        for widget, fraction in (
            (self.title_label, _TITLE_FONT_FRACTION),
            (self.figure_view, _PLOT_FONT_FRACTION),
            (self.figure_view.caption_label, _CAPTION_FONT_FRACTION),
        ):
            widget.setStyleSheet(f"font-size: {height * fraction:.1f}pt")

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if parent := self.parentWidget():
            parent.window().activateWindow()
