"""The report as a scrolling page whose text is edited in place."""

import itertools
import time
from dataclasses import replace

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QApplication, QScrollArea, QWidget

from workbench.gui.report.block_views import (
    BLOCK_MARGINS,
    BlockView,
    HeadingBlockView,
    ItemBlockView,
    TextBlockView,
)
from workbench.gui.report.session import ReportSession
from workbench.gui.report.text_editor import TextEditor
from workbench.gui.results.item_commands import ActionHandler
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_label,
    create_row_layout,
)
from workbench.project.report import BlockId, ReportBlock, ReportHeading, ReportText

_MAX_UPDATE_SECONDS = 0.025  # the remaining blocks are updated after the pending events
# Lengths in pixels.
_PAGE_WIDTH = 760
_SCROLL_MARGIN = 28
_EMPTY_TEXT = (
    "Point at any table, figure or interpretation and choose “Add to report”. It stays linked to "
    "its models, so a change to the data updates it here and in the next export.\n\nOr start from "
    "the full report, which has every model’s tables and diagnostics, and remove what you do not "
    "need. While the report is empty, an export gives the full report."
)


class DocumentView(QScrollArea):
    def __init__(self, session: ReportSession, on_action: ActionHandler) -> None:
        super().__init__(widgetResizable=True)
        self._session, self._on_action = session, on_action
        self.block_views: dict[BlockId, BlockView] = {}
        self._next_index = 0  # of the first block that is not yet updated
        self._is_tab_order_outdated = False
        self._scroll_target_id: BlockId | None = None
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.title_editor = TextEditor("Title of the report", "reportTitle")
        self.title_editor.spans_committed.connect(self._commit_title)
        self.title_editor.focused.connect(lambda: session.select_block(None))
        self.title_editor.return_pressed.connect(self._start_first_paragraph)
        self.default_button = create_button(
            "Start from the full report", session.start_from_default
        )
        self._empty_panel = create_container(
            create_column_layout(
                create_label("The report is empty", "strong"),
                create_label(_EMPTY_TEXT, "muted", wrap=True),
                create_row_layout(self.default_button, None),
                margins=BLOCK_MARGINS,
                spacing=12,
            )
        )
        self._block_layout = create_column_layout(spacing=2)
        column = create_container(
            create_column_layout(
                create_row_layout(self.title_editor, margins=BLOCK_MARGINS),
                self._empty_panel,
                self._block_layout,
                None,
                margins=(0, 14, 0, 120),
                spacing=2,
            )
        )
        column.setMaximumWidth(_PAGE_WIDTH)
        page_layout = create_row_layout(None, column, None, margins=(12, 0, 12, 0), spacing=0)
        page_layout.setStretch(1, _PAGE_WIDTH)
        self.setWidget(create_container(page_layout, "page"))
        self._update_timer = create_debounce_timer(self, self._update_next_blocks, 0)
        self._scroll_timer = create_debounce_timer(self, self._scroll_to_requested_block, 0)
        self._cursor_timer = create_debounce_timer(self, self._scroll_to_cursor, 0)
        session.changed.connect(self._show_report)
        session.reset.connect(lambda: self._remove_views(list(self.block_views)))
        session.scroll_requested.connect(self._scroll_to_block)

    def get_focused_editor(self) -> TextEditor | None:
        """Return the editor of the selected block if it is text and has the keyboard focus."""
        view = self.get_selected_view()
        is_focused = isinstance(view, TextBlockView) and self.window().focusWidget() is view.editor
        return view.editor if view and is_focused else None

    def get_selected_view(self) -> BlockView | None:
        selected_id = self._session.selected_id
        return None if selected_id is None else self.block_views.get(selected_id)

    def commit_text(self) -> None:
        if isinstance(editor := QApplication.focusWidget(), TextEditor):
            editor.commit_text()

    def _commit_title(self) -> None:
        title = self.title_editor.toPlainText()
        self._session.update_report(lambda report: replace(report, title=title))

    def _start_first_paragraph(self) -> None:
        self._session.add_block(ReportText(), index=0)

    def _create_view(self, block: ReportBlock) -> BlockView:
        if isinstance(block, ReportHeading):
            return HeadingBlockView(self._session, block.block_id)
        if isinstance(block, ReportText):
            return TextBlockView(self._session, block.block_id)
        return ItemBlockView(
            self._session, block.block_id, self._on_action, self.get_focused_editor
        )

    def _remove_views(self, block_ids: list[BlockId]) -> None:
        for block_id in block_ids:
            view = self.block_views.pop(block_id)
            view.editor.blockSignals(True)
            if view.isAncestorOf(self.window().focusWidget()):
                self.setFocus()  # otherwise the next editor gets the focus, and selects its block
            self._block_layout.removeWidget(view)
            view.hide()
            view.deleteLater()

    def _show_report(self) -> None:
        report = self._session.report
        self.title_editor.set_text(report.title)
        self._empty_panel.setVisible(not report.blocks)
        # After an undo, a new block of another type can have the id of an existing view.
        block_types = {block.block_id: type(block) for block in report.blocks}
        self._remove_views(
            [
                block_id
                for block_id, view in self.block_views.items()
                if block_types.get(block_id) is not view.block_type
            ]
        )
        self._next_index = 0
        self._update_next_blocks()

    def _update_next_blocks(self, required_index: int = 0) -> None:
        """Update blocks for _MAX_UPDATE_SECONDS, and at least up to `required_index`."""
        blocks, deadline = self._session.report.blocks, time.monotonic() + _MAX_UPDATE_SECONDS
        while (index := self._next_index) < len(blocks):
            if index > required_index and time.monotonic() > deadline:
                self._update_timer.start()
                return
            block, self._next_index = blocks[index], index + 1
            if block.block_id not in self.block_views:
                self.block_views[block.block_id] = self._create_view(block)
                self.block_views[block.block_id].editor.cursor_moved.connect(
                    self._cursor_timer.start
                )
            view = self.block_views[block.block_id]
            if self._block_layout.indexOf(view) != index:
                self._block_layout.removeWidget(view)
                self._block_layout.insertWidget(index, view)
                self._is_tab_order_outdated = True
            view.show_block(block)
            view.show()
        if self._is_tab_order_outdated:
            self._is_tab_order_outdated = False
            views = (self.block_views[block.block_id] for block in blocks)
            widgets = [self.title_editor, *(widget for view in views for widget in view.tab_stops)]
            for first, second in itertools.pairwise(widgets):
                QWidget.setTabOrder(first, second)

    def _scroll_to_block(self, block_id: BlockId, start_editing: bool) -> None:
        if (index := self._session.report.find_index(block_id)) is None:
            return
        if start_editing:
            self._update_next_blocks(index)
            if (editor := self.block_views[block_id].editor).isVisible():
                editor.setFocus()
                editor.moveCursor(QTextCursor.MoveOperation.End)
        self._scroll_target_id = block_id
        self._scroll_timer.start()  # after the layout is updated

    def _scroll_to_cursor(self) -> None:
        if isinstance(editor := self.window().focusWidget(), TextEditor):
            point = editor.mapTo(self.widget() or self, editor.cursorRect().center())
            self.ensureVisible(0, point.y(), 0, _SCROLL_MARGIN)

    def _scroll_to_requested_block(self) -> None:
        if self._update_timer.isActive():  # the blocks above it may still change in height
            self._scroll_timer.start()
            return
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        if self._scroll_target_id is None or not (
            view := self.block_views.get(self._scroll_target_id)
        ):
            return
        scroll_bar, top = self.verticalScrollBar(), view.mapTo(self.viewport(), QPoint()).y()
        overflow = top + view.height() + _SCROLL_MARGIN - self.viewport().height()
        top_margin = (
            top + scroll_bar.value() if self._block_layout.indexOf(view) == 0 else _SCROLL_MARGIN
        )
        scroll_bar.setValue(scroll_bar.value() + min(top - top_margin, max(overflow, 0)))
