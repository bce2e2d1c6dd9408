"""The Document view. The workspace places its `sidebar` and `export_bar`."""

from functools import partial
from typing import override

from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from workbench.errors import quote_text
from workbench.export.registry import DOCUMENT_FORMATS, REPORT_FORMATS
from workbench.gui.controllers.report_exporter import WORD_SUFFIX, ReportExporter
from workbench.gui.report.document_view import DocumentView
from workbench.gui.report.session import ReportSession
from workbench.gui.report.sidebar import ReportSidebar
from workbench.gui.results.item_commands import ActionHandler
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    NoteBox,
    add_menu_item,
    create_button,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_menu_button,
    create_row_layout,
    format_tooltip,
)

_OVERLAY_DELAY_MS = 150  # avoids flicker when the report is computed quickly


class ReportEditor(QWidget):
    def __init__(
        self, state: ProjectState, on_action: ActionHandler, exporter: ReportExporter
    ) -> None:
        super().__init__()
        self._exporter = exporter
        self.session = ReportSession(state, self)
        self.document_view = DocumentView(self.session, on_action)
        self.sidebar = ReportSidebar(self.session, self.document_view)
        self.setLayout(create_column_layout(self.document_view))
        self.setFocusProxy(self.document_view.title_editor)
        self.export_button = create_button("", partial(self._export_report, ""), "primary")
        self.export_bar = create_container(
            create_row_layout(
                create_menu_button("Export as", self._populate_export_menu), self.export_button
            )
        )
        self._cancelled_notice = NoteBox()
        self._cancelled_notice.show_note(
            "Cancelled, so what is shown is out of date.",
            "advice",
            buttons=[("Compute it", self.session.refresh_report)],
        )
        notice_row = create_row_layout(None, self._cancelled_notice, None)
        self.stale_overlay = create_container(create_column_layout(None, notice_row, None), "veil")
        self.stale_overlay.setParent(self)
        self.stale_overlay.hide()
        self._overlay_timer = create_debounce_timer(self, self._update_overlay, _OVERLAY_DELAY_MS)
        self.session.changed.connect(self._handle_session_change)
        exporter.path_changed.connect(self._update_export_button)
        self._update_export_button()

    def _populate_export_menu(self, menu: QMenu) -> None:
        for suffix in REPORT_FORMATS:
            add_menu_item(
                menu, f"{DOCUMENT_FORMATS[suffix][0]}…", partial(self._export_report, suffix)
            )

    def _export_report(self, suffix: str) -> None:
        self.document_view.commit_text()
        self._exporter.export_report(suffix)

    def _update_export_button(self) -> None:
        path = self._exporter.path
        format_name = DOCUMENT_FORMATS[path.suffix.lower() if path else WORD_SUFFIX][0]
        self.export_button.setText(f"Update {format_name} file" if path else "Export Word")
        self.export_button.setToolTip(
            format_tooltip(f"Export the report to {quote_text(path.name)} again" if path else "")
        )

    def _handle_session_change(self) -> None:
        self._exporter.resolved_report = self.session.resolved
        if self.session.is_cancelled or not self.session.is_stale:
            self._update_overlay()
        elif not self._overlay_timer.isActive():
            self._overlay_timer.start()

    def _update_overlay(self) -> None:
        session = self.session
        self._cancelled_notice.setVisible(session.is_cancelled)
        self.stale_overlay.setVisible(
            bool(session.report.all_items) and (session.is_stale or session.is_cancelled)
        )
        self.stale_overlay.raise_()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.stale_overlay.setGeometry(self.rect())

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self.session.set_active(True)

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self.session.set_active(False)
