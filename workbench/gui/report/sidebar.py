"""The report's contents list, and the settings of the selected block."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QMenu, QWidget

from workbench.gui.report.contents_list import ContentsEntry, ContentsList
from workbench.gui.report.document_view import DocumentView
from workbench.gui.report.field_menus import (
    FieldHandler,
    populate_number_menu,
    populate_reference_menu,
)
from workbench.gui.report.item_settings import ItemSettingsPanel
from workbench.gui.report.session import ReportSession
from workbench.gui.report.text_editor import TextEditor
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_menu_button,
    create_row_layout,
    create_scroll_area,
    create_separator,
)
from workbench.project.project import Project
from workbench.project.report import ReportBlock, ReportHeading, ReportItem, ReportText, TextSpan
from workbench.report.composition import ResolvedReport
from workbench.report.registry import VIEWS
from workbench.report.view import Section

_MARGINS = (12, 10, 12, 10)  # pixels
_MAX_CONTENTS_PROPORTION = 0.45  # of the height
_MAX_EXCERPT_LENGTH = 120
_TEXT_HINT = (
    "Click any number in one of the report’s tables to insert it at the cursor. It then follows "
    "the table."
)


def _describe_source(item: ReportItem, project: Project) -> str:
    view, model_ids = VIEWS[item.view_spec.view], item.view_spec.model_ids
    if len(project.models) == 1:
        return ""
    if len(model_ids) > 1:
        return f"{len(model_ids)} models"
    if view.section == Section.EXPLORE or not set(model_ids) & set(project.model_ids):
        return "Data"
    return project.get_model_name(project.model_ids.index(model_ids[0]))


def _build_entry(
    block: ReportBlock, project: Project, resolved: ResolvedReport | None
) -> ContentsEntry:
    if isinstance(block, ReportHeading):
        detail = "Subheading" if block.is_subheading else "Heading"
        return ContentsEntry(block.block_id, block.text or "(empty)", detail, is_heading=True)
    resolved_block = resolved and resolved.report.find_block(block.block_id)
    has_problem = bool(resolved and resolved_block and resolved.list_problems(resolved_block))
    if isinstance(block, ReportText):
        text = (
            resolved.format_text(block)
            if resolved and resolved_block == block
            else "".join(span.text if isinstance(span, TextSpan) else "…" for span in block.spans)
        )
        title, detail = " ".join(text[:_MAX_EXCERPT_LENGTH].split()) or "(empty)", "Text"
    else:
        item = resolved and resolved.items.get(block.block_id)
        title = f"{item.label}  {item.caption}".strip() if item else "Computing…"
        detail = _describe_source(block, project)
    return ContentsEntry(
        block.block_id, title, "Problem" if has_problem else detail, has_problem=has_problem
    )


class ReportSidebar(QWidget):
    def __init__(self, session: ReportSession, document_view: DocumentView) -> None:
        super().__init__()
        self._session, self._document_view = session, document_view
        self.setObjectName("builder")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.contents_list = ContentsList()
        self.contents_list.block_selected.connect(session.scroll_to_block)
        self.contents_list.edit_requested.connect(
            partial(session.scroll_to_block, start_editing=True)
        )
        self.contents_list.move_requested.connect(session.move_block)
        self.contents_list.removal_requested.connect(session.remove_block)
        self.setFocusProxy(self.contents_list)
        add_buttons = create_row_layout(
            create_button("Add text", lambda: session.add_block(ReportText())),
            create_button("Add heading", lambda: session.add_block(ReportHeading())),
        )
        self.subheading_box = QCheckBox("Subheading")
        self.subheading_box.clicked.connect(self._set_subheading)
        self._panels: dict[type, QWidget] = {
            ReportHeading: create_container(
                create_column_layout(self._create_title_row("Heading"), self.subheading_box)
            ),
            ReportText: self._create_text_panel(),
            ReportItem: (item_panel := ItemSettingsPanel(session)),
        }
        self.item_panel = item_panel
        settings_layout = create_column_layout(*self._panels.values(), None, margins=_MARGINS)
        layout = create_column_layout(
            create_column_layout(
                create_label("Contents", "strong"),
                self.contents_list,
                add_buttons,
                margins=_MARGINS,
            ),
            create_separator(),
            create_scroll_area(create_container(settings_layout, "builderBody")),
            spacing=0,
        )
        layout.setStretch(2, 1)
        self.setLayout(layout)
        session.changed.connect(self._show_report)

    def _create_title_row(self, title: str) -> QLayout:
        def remove_block() -> None:
            if block := self._session.selected_block:
                self._session.remove_block(block.block_id)

        remove_button = create_button(
            "Remove", remove_block, "link", f"Remove this {title.lower()}"
        )
        return create_row_layout(create_label(title, "strong"), None, remove_button)

    def _create_text_panel(self) -> QWidget:
        def run_on_editor(operation: Callable[[TextEditor], None]) -> None:
            if view := self._document_view.get_selected_view():
                operation(view.editor)
                view.editor.setFocus()

        def populate_menu(
            populate: Callable[[ResolvedReport | None, FieldHandler, QMenu], None], menu: QMenu
        ) -> None:
            if view := self._document_view.get_selected_view():
                populate(self._session.resolved, view.editor.insert_field, menu)

        return create_container(
            create_column_layout(
                self._create_title_row("Text"),
                create_label(_TEXT_HINT, "muted", wrap=True),
                create_menu_button("Insert a number", partial(populate_menu, populate_number_menu)),
                create_menu_button(
                    "Refer to a table or figure", partial(populate_menu, populate_reference_menu)
                ),
                create_row_layout(
                    create_button("Bold", partial(run_on_editor, TextEditor.toggle_bold)),
                    create_button("Italic", partial(run_on_editor, TextEditor.toggle_italic)),
                ),
                spacing=8,
            )
        )

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.contents_list.setMaximumHeight(round(self.height() * _MAX_CONTENTS_PROPORTION))

    def _set_subheading(self, is_subheading: bool) -> None:
        if block := self._session.selected_block:
            self._session.update_block(block.block_id, is_subheading=is_subheading)

    def _show_report(self) -> None:
        session, selected_block = self._session, self._session.selected_block
        project = session.state.project
        self.contents_list.show_entries(
            [_build_entry(block, project, session.resolved) for block in project.report.blocks],
            session.selected_id,
        )
        if isinstance(selected_block, ReportHeading):
            self.subheading_box.setChecked(selected_block.is_subheading)
        elif isinstance(selected_block, ReportItem):
            self.item_panel.show_item(selected_block)
        for block_type, panel in self._panels.items():
            panel.setVisible(isinstance(selected_block, block_type))
