"""Widgets that enlarge one item to the size of the screen."""

from dataclasses import replace
from typing import override

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFontDatabase, QResizeEvent, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsScene, QGraphicsView, QWidget

from workbench.gui.plots.figure_view import FigureView
from workbench.gui.results.table_view import TableView
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    create_column_layout,
    create_container,
    create_label,
    set_label_text,
)
from workbench.gui.widgets.theme import scale_length
from workbench.report.figure import Figure
from workbench.report.items import Code, Note, Table

# Each is the height of the slide, in lines of its text.
_MIN_LINE_COUNT = 11  # bounds the magnification of a small table
_MAX_LINE_COUNT = 24  # a longer table scrolls
_MIN_CONTENT_WIDTH = 340
_TABLE_WIDTH_MARGIN = 40  # for a vertical scroll bar, and gaps between the columns
_MAX_CODE_LINES = 400


class TextSlideView(QGraphicsView):
    """Magnifies a table, note or code until it fills the view. Only its height can overflow."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("page")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table_view, self.text_label = TableView(), create_label(wrap=True)
        self.notes_label, self._code_label = create_label(style="small", wrap=True), create_label()
        self._code_label.setStyleSheet(
            "font-family: "
            f'"{QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()}"'
        )
        self._layout = create_column_layout(
            self.table_view, self.notes_label, self.text_label, self._code_label, spacing=4
        )
        self._body = create_container(self._layout, "page")
        self.setScene(QGraphicsScene(self))
        self.scene().addWidget(self._body)

    def show_content(self, content: Table | Note | Code) -> None:
        self.table_view.setVisible(isinstance(content, Table))
        if isinstance(content, Table):
            self.table_view.show_table(replace(content, selected_key=""))
        set_label_text(
            self.notes_label, "\n".join(content.notes) if isinstance(content, Table) else ""
        )
        set_label_text(self.text_label, content.text if isinstance(content, Note) else "")
        lines = content.text.split("\n") if isinstance(content, Code) else []
        if len(lines) > _MAX_CODE_LINES:
            lines[_MAX_CODE_LINES:] = ["…"]
        set_label_text(self._code_label, "\n".join(lines))
        self.fit_content()
        self.verticalScrollBar().setValue(0)

    def fit_content(self) -> None:
        width = scale_length(_MIN_CONTENT_WIDTH)
        if not self.table_view.isHidden():
            width = max(width, self.table_view.required_width + scale_length(_TABLE_WIDTH_MARGIN))
        elif not self._code_label.isHidden():
            width = max(width, self._code_label.sizeHint().width())
        height = self._resize_body(width)
        line_height = self._body.fontMetrics().height()
        fitted_height = min(
            max(height, _MIN_LINE_COUNT * line_height), _MAX_LINE_COUNT * line_height
        )
        available_width = self.width() - self.verticalScrollBar().sizeHint().width()
        scale = min(available_width / width, (self.height() - 1) / fitted_height)
        self.setSceneRect(QRectF(0, 0, width, height))
        self.setTransform(QTransform.fromScale(scale, scale))

    def _resize_body(self, width: int) -> int:
        """Lay out the content at `width`, and return its height."""
        self.table_view.resize(width, self.table_view.height())  # its height depends on its width
        self._layout.invalidate()
        height = self._layout.totalHeightForWidth(width)
        if not self._layout.hasHeightForWidth():
            height = self._layout.totalSizeHint().height()
        self._body.setFixedSize(width, height)
        self._layout.activate()
        return height

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_content()


class FigureSlideView(FigureView):
    """A figure without its title and buttons."""

    def __init__(self, state: ProjectState) -> None:
        super().__init__(state, QWidget())
        for widget in (self.title_label, self.options_button, self.enlarge_button):
            widget.hide()

    @override
    def show_figure(self, figure: Figure | None) -> None:
        super().show_figure(figure)
        for canvas in self.panel_grid.canvases:
            canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
