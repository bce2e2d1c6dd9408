"""The results pane: view tabs, model tabs, and the current page beside its figure."""

from collections.abc import Sequence
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QApplication, QSplitter, QTextBrowser, QWidget

from workbench.gui.plots.figure_view import FigureView
from workbench.gui.results.figure_column import FigureColumn
from workbench.gui.results.item_commands import (
    ActionHandler,
    ExportableItem,
    create_item_toolbar,
)
from workbench.gui.results.item_views import NoteView
from workbench.gui.results.model_tabs import ModelTabs
from workbench.gui.results.page_scroll_area import PageScrollArea
from workbench.gui.results.page_view import PageView
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    NoteBox,
    TabBar,
    create_button,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_row_layout,
    create_scroll_area,
    create_separator,
)
from workbench.gui.widgets.theme import scale_length
from workbench.report.controls import Control, ControlRow
from workbench.report.items import Table
from workbench.report.page import Page
from workbench.report.registry import read_view_documentation

_OVERLAY_DELAY_MS = 150  # milliseconds; avoids flicker when a result is computed quickly
_MAX_EXPLANATION_HEIGHT = 190
_PAGE_FRACTION = 0.58  # of the width, beside a figure, unless the page's tables need more
_PAGE_FRACTION_BESIDE_MAIN_FIGURE = 0.4
_MIN_FIGURE_WIDTH = 340
_SETTINGS_WIDTH = 330
_MIN_COLUMN_WIDTH = 220
_MIN_PAGE_WIDTH = 360  # beside a figure
_MIN_CONTROLS_WIDTH = 310  # a slider and the margins
_COMPACT_WIDTH = 950  # a narrower pane shows the page or the figure, if both do not fit


def _has_slider(page: Page) -> bool:
    """A slider's effect is seen in the figure, so such a page keeps both columns."""
    return any(
        isinstance(control, Control) and control.kind == "slider"
        for item in page.items
        if isinstance(item, ControlRow)
        for control in item.controls
    )


class ResultsPane(QWidget):
    def __init__(self, state: ProjectState, on_action: ActionHandler) -> None:
        super().__init__()
        self._state = state
        self.setObjectName("results")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.model_tabs, self.view_tabs = ModelTabs(state), TabBar("Views")
        self.explain_button = create_button("Explain this view", self._show_explanation, "link")
        self.explain_button.setCheckable(True)
        self.column_button = create_button(
            "", lambda: self.figure_view.set_enlarged(not self.figure_view.is_enlarged), "primary"
        )
        self.column_button.hide()
        self.explanation_browser = QTextBrowser(openLinks=False)
        self.explanation_browser.setAccessibleName("Explanation")
        self.explanation_browser.document().setDocumentMargin(10)
        self._explanation_panel = create_container(
            create_row_layout(self.explanation_browser, margins=(16, 8, 16, 0))
        )
        self.explanation_browser.document().documentLayout().documentSizeChanged.connect(
            lambda size: self._explanation_panel.setFixedHeight(
                min(round(size.height()) + 14, _MAX_EXPLANATION_HEIGHT)
            )
        )
        self._explanation_panel.hide()
        self.page_view = PageView(state, on_action, (16, 10, 10, 14))
        self.figure_items_view = PageView(state, on_action, (0, 0, 0, 0), 6)
        figure_options_view = PageView(state, on_action, (0, 0, 0, 0), 4)
        self.figure_view = FigureView(state, figure_options_view)
        self.figure_view.option_items_changed.connect(figure_options_view.show_items)
        self.figure_toolbar = create_item_toolbar(
            self.figure_view, "figure", lambda: state.page.figure if state.page else None, on_action
        )
        self.figure_toolbar.anchor = self.figure_view.panel_grid
        self.figure_toolbar.set_top_inset(0)
        self.settings_view = PageView(state, on_action, (8, 10, 16, 8), 8)
        self.page_scroll_area, self._settings_scroll_area = (
            PageScrollArea(self.page_view, NoteView(state, on_action)),
            create_scroll_area(self.settings_view),
        )
        self.page_scroll_area.setMinimumWidth(_MIN_COLUMN_WIDTH)
        self.figure_column = FigureColumn(self.figure_items_view, self.figure_view)
        self.figure_column.setMinimumWidth(_MIN_COLUMN_WIDTH)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=3)
        self._splitter.setObjectName("quiet")
        self._splitter.addWidget(self.page_scroll_area)
        self._splitter.addWidget(self.figure_column)
        self._splitter.addWidget(self._settings_scroll_area)
        self._is_split_by_user = False
        self._splitter.splitterMoved.connect(self._handle_splitter_drag)
        self._settings_scroll_area.hide()
        self._splitter.installEventFilter(self)
        self.cancelled_notice = NoteBox()
        self.cancelled_notice.show_note(
            "Cancelled, so what is shown is out of date.",
            "advice",
            buttons=[("Compute it", state.refresh_results)],
        )
        self.stale_overlay = create_container(
            create_column_layout(None, create_row_layout(None, self.cancelled_notice, None), None),
            "veil",
        )
        self._header_layout = create_row_layout(
            self.view_tabs, None, self.explain_button, self.column_button, margins=(16, 3, 14, 0)
        )
        self.model_tabs.setContentsMargins(16, 8, 14, 3)
        page_layout = create_column_layout(
            self.model_tabs, self._explanation_panel, self._splitter, spacing=0
        )
        page_layout.setStretch(2, 1)
        self._page_panel = create_container(page_layout)
        self.stale_overlay.setParent(self._page_panel)
        self.stale_overlay.hide()
        self._layout = create_column_layout(self._header_layout, create_separator(), spacing=0)
        self._layout.addWidget(self._page_panel, 1)
        self.setLayout(self._layout)
        self._document_widgets: Sequence[QWidget] = ()
        self.setFocusProxy(self.view_tabs)
        self._overlay_timer = create_debounce_timer(
            self, self._show_stale_overlay, _OVERLAY_DELAY_MS
        )
        self._shown_view = state.view
        state.changed.connect(self._handle_state_change)
        self.figure_view.enlarged_changed.connect(self._update_columns)
        state.page_ready.connect(self._show_page)
        self._font_timer = create_debounce_timer(self, self._update_columns, 0)
        state.jobs.job_cancelled.connect(
            lambda queue_name: (
                self._show_stale_overlay(is_cancelled=True)
                if queue_name in ("view", "data")
                else None
            )
        )

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            self.stale_overlay.setGeometry(self._splitter.geometry())
            self._update_columns()
        elif event.type() == QEvent.Type.FontChange:
            self._font_timer.start()  # after the tables have measured their columns
        return False

    def add_document_widgets(self, editor: QWidget, toolbar: QWidget) -> None:
        """Add the widgets that replace the page while the report's document is shown."""
        self._document_widgets = editor, toolbar
        self._layout.addWidget(editor, 1)
        self._header_layout.addWidget(toolbar)

    def set_mode(self, shows_document: bool, shows_models: bool) -> None:
        self._page_panel.setVisible(not shows_document)
        self.explain_button.setVisible(not shows_document)
        self.model_tabs.setVisible(shows_models)
        if shows_document:
            self.column_button.hide()
        for widget in self._document_widgets:
            widget.setVisible(shows_document)
        if self.figure_view.is_enlarged:
            self.figure_view.set_enlarged(False)

    def get_current_item(self) -> ExportableItem | None:
        """Return the enlarged figure, else the focused item, the first table or the figure."""
        focused_widget, page = QApplication.focusWidget(), self._state.page
        figure = page.figure if page else None
        if figure and self.page_scroll_area.isHidden():
            return figure
        if focused_widget and self.figure_view.isAncestorOf(focused_widget):
            return figure
        note = self.page_view.find_interpretation()
        if note and focused_widget and note.isAncestorOf(focused_widget):
            return note.item
        return self.get_current_table() or figure

    def get_current_table(self) -> Table | None:
        """Return the focused table, else the page's first table, else None."""
        blocks = self.page_view.table_blocks
        focused_blocks = [block for block in blocks if block.view is QApplication.focusWidget()]
        return next((block.view.table for block in (*focused_blocks, *blocks)), None)

    def _handle_state_change(self) -> None:
        self._show_explanation()
        self.cancelled_notice.hide()
        if not self._overlay_timer.isActive():
            self._overlay_timer.start()

    def _show_stale_overlay(self, is_cancelled: bool = False) -> None:
        """Cover a stale page with the overlay, and with a notice if `is_cancelled`."""
        if self._state.is_stale:
            self._overlay_timer.stop()
            self.cancelled_notice.setVisible(is_cancelled)
            self.stale_overlay.show()
            self.stale_overlay.raise_()

    def _show_explanation(self) -> None:
        self._explanation_panel.setVisible(self.explain_button.isChecked())
        if (
            self.explain_button.isChecked()
            and self.explanation_browser.property("view") != self._state.view
        ):
            self.explanation_browser.setProperty("view", self._state.view)
            self.explanation_browser.setMarkdown(read_view_documentation(self._state.view))

    def _show_page(self) -> None:
        page = self._state.page
        assert page is not None, "state.page is None after the page was reported as ready"
        self._overlay_timer.stop()
        self.stale_overlay.hide()
        items, figure_items = page.items, page.figure_items
        if page.has_settings_panel:
            self.settings_view.show_items([item for item in items if isinstance(item, ControlRow)])
            items = [item for item in items if not isinstance(item, ControlRow)]
        if page.figure and all(isinstance(item, ControlRow) for item in items):
            items, figure_items = [], [*items, *figure_items]  # the figure takes the page's width
        self.page_view.show_items(items)
        self.figure_items_view.show_items(figure_items)
        self.figure_items_view.setVisible(bool(figure_items))
        self.figure_view.show_figure(page.figure)
        self._show_explanation()
        self._update_columns()
        self.page_scroll_area.schedule_update()
        self.figure_column.schedule_update()
        if self._shown_view != self._state.view:
            self._shown_view = self._state.view
            self.page_scroll_area.verticalScrollBar().setValue(0)
            if page.has_main_figure and not self.column_button.isHidden():
                self.figure_view.set_enlarged(True)

    def _update_columns(self) -> None:
        """Show the columns that have content, or only the figure if it is enlarged."""
        if (page := self._state.page) is None:
            return
        is_enlarged = self.figure_view.is_enlarged and page.figure is not None
        has_settings = page.has_settings_panel and bool(self.settings_view.visible_widgets)
        self.page_scroll_area.setVisible(bool(self.page_view.visible_widgets) and not is_enlarged)
        self._settings_scroll_area.setVisible(has_settings and not is_enlarged)
        is_compact = self._splitter.width() < scale_length(_COMPACT_WIDTH)
        is_single_column = (
            is_compact
            and page.figure is not None
            and bool(self.page_view.visible_widgets)
            and not _has_slider(page)
            and self._required_page_width + scale_length(_MIN_FIGURE_WIDTH) > self._shared_width
        )
        has_figure_content = bool(self.figure_items_view.visible_widgets or page.figure)
        self.figure_column.setVisible(has_figure_content and (is_enlarged or not is_single_column))
        self.column_button.setText("Show table" if is_enlarged else "Show plot")
        self.column_button.setVisible(is_single_column and not self._page_panel.isHidden())
        self.figure_view.enlarge_button.setVisible(not is_single_column)
        self.explain_button.setText("Explain" if is_compact else "Explain this view")
        self._update_column_widths()

    @property
    def _shared_width(self) -> int:
        """The width that the page and the figure share."""
        has_settings = not self._settings_scroll_area.isHidden()
        return self._splitter.width() - has_settings * scale_length(_SETTINGS_WIDTH)

    @property
    def _required_page_width(self) -> int:
        scroll_bar_width = self.page_scroll_area.verticalScrollBar().sizeHint().width()
        return max(
            self.page_view.required_width + scroll_bar_width + self._splitter.handleWidth(),
            scale_length(_MIN_PAGE_WIDTH),
        )

    def show_figure_options(self) -> None:
        if self.figure_column.isHidden():
            self.figure_view.set_enlarged(True)
        self.figure_view.show_options()

    def _handle_splitter_drag(self) -> None:
        self._is_split_by_user = True

    def _update_column_widths(self) -> None:
        """Give the page the width that its tables need, as far as the figure can spare it."""
        if self._is_split_by_user:
            return
        width, page = self._shared_width, self._state.page
        fraction = (
            _PAGE_FRACTION_BESIDE_MAIN_FIGURE if page and page.has_main_figure else _PAGE_FRACTION
        )
        max_page_width = max(
            width - scale_length(_MIN_FIGURE_WIDTH), scale_length(_MIN_CONTROLS_WIDTH)
        )
        page_width = min(max(round(width * fraction), self._required_page_width), max_page_width)
        if self.figure_column.isHidden():
            page_width = width
        figure_width = width if self.page_scroll_area.isHidden() else width - page_width
        self._splitter.setSizes([page_width, figure_width, scale_length(_SETTINGS_WIDTH)])
