"""One widget class for each kind of block in the report's document."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, override

from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QFontDatabase, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QMenu, QWidget

from workbench.gui.plots.figure_image import FigureImage
from workbench.gui.report.field_menus import add_number_entries
from workbench.gui.report.number_table import NumberTable
from workbench.gui.report.session import ReportSession
from workbench.gui.report.text_editor import TextEditor
from workbench.gui.results.item_commands import ActionHandler, CopyItem, SaveItem
from workbench.gui.widgets import (
    Handler,
    NoteBox,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    set_label_text,
)
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.hover_toolbar import HoverButton, HoverToolbar
from workbench.gui.widgets.theme import get_colour
from workbench.project.project import Project
from workbench.project.report import BlockId, LiveNumber, ReportHeading, ReportItem, ReportText
from workbench.project.view_settings.compare import RowSelection
from workbench.report.cell_keys import TableNumber
from workbench.report.composition import ResolvedItem
from workbench.report.figure import Figure
from workbench.report.item_capture import capture_item
from workbench.report.item_editing import edit_item, set_item_spec
from workbench.report.items import Code, Note, Table

# Lengths in pixels.
BLOCK_MARGINS = (14, 7, 14, 7)
_CORNER_RADIUS = 6
_TOOLBAR_INSET = 3


class BlockView(QWidget):
    """Outlined while it is selected. `editor` receives the focus when editing starts."""

    block_type: ClassVar[type]

    def __init__(self, session: ReportSession, block_id: BlockId, editor: TextEditor) -> None:
        super().__init__()
        self._session, self.block_id, self.editor = session, block_id, editor
        self._is_selected = False
        self._layout = create_column_layout(margins=BLOCK_MARGINS, spacing=4)
        self.setLayout(self._layout)
        self.problem_box = NoteBox()
        self.problem_box.setParent(self)
        self.problem_box.hide()
        editor.focused.connect(self._select_block)

    @property
    def tab_stops(self) -> list[QWidget]:
        return [self.editor, *self.findChildren(NumberTable)]

    def _select_block(self) -> None:
        self._session.select_block(self.block_id)

    def _update_block(self, **changes: Any) -> None:
        self._session.update_block(self.block_id, **changes)

    def show_block(self, block: Any) -> None:
        if (is_selected := self._session.selected_id == self.block_id) != self._is_selected:
            self._is_selected = is_selected
            self.update()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus(Qt.FocusReason.MouseFocusReason)
        self._select_block()

    @override
    @catch_exceptions
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._is_selected:
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(get_colour("accent"))
                rect = QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5)
                painter.drawRoundedRect(rect, _CORNER_RADIUS, _CORNER_RADIUS)


class HeadingBlockView(BlockView):
    block_type = ReportHeading

    def __init__(self, session: ReportSession, block_id: BlockId) -> None:
        super().__init__(session, block_id, TextEditor("Heading", "reportHeading"))
        self._layout.addWidget(self.editor)
        self.editor.spans_committed.connect(
            lambda: self._update_block(text=self.editor.toPlainText())
        )
        self.editor.return_pressed.connect(lambda: session.add_block(ReportText()))

    @override
    def show_block(self, block: ReportHeading) -> None:
        super().show_block(block)
        self.editor.set_style_name("reportSubheading" if block.is_subheading else "reportHeading")
        self.editor.set_text(block.text)


class TextBlockView(BlockView):
    block_type = ReportText

    def __init__(self, session: ReportSession, block_id: BlockId) -> None:
        super().__init__(session, block_id, TextEditor("Text", "reportText", session.clipboard))
        self.editor.setPlaceholderText("Write here. Click a number in a table to insert it.")
        self._layout.addWidget(self.editor)
        self._layout.addWidget(self.problem_box)
        self._shown_block: ReportText | None = None
        self.editor.spans_committed.connect(lambda spans: self._update_block(spans=spans))

    @override
    def show_block(self, block: ReportText) -> None:
        super().show_block(block)
        resolved = self._session.resolved
        self.editor.set_resolved_fields(
            resolved.fields if resolved and not self._session.is_stale else {}
        )
        if block is not self._shown_block:
            self._shown_block = block
            self.editor.set_spans(block.spans)
        if resolved and resolved.report.find_block(self.block_id) == block:
            if problems := resolved.list_problems(block):
                self.problem_box.show_note("\n".join(problems), "problem")
            self.problem_box.setVisible(bool(problems))


class ItemBlockView(BlockView):
    block_type = ReportItem

    def __init__(
        self,
        session: ReportSession,
        block_id: BlockId,
        on_action: ActionHandler,
        get_focused_editor: Callable[[], TextEditor | None],
    ) -> None:
        """`get_focused_editor` returns the text editor that a clicked number is inserted into."""
        super().__init__(session, block_id, TextEditor("Caption", "reportText"))
        buttons = (
            HoverButton("Copy", partial(self._send_command, CopyItem), "Copy this item"),
            HoverButton("Save…", partial(self._send_command, SaveItem), "Save this item"),
            HoverButton("Remove", partial(session.remove_block, block_id), "Remove this item"),
        )
        self.toolbar = HoverToolbar(self, buttons)
        self.toolbar.set_right_inset(_TOOLBAR_INSET)
        self.toolbar.set_top_inset(_TOOLBAR_INSET)
        self._on_action, self._get_focused_editor = on_action, get_focused_editor
        self._content: object = None
        self.table_view: NumberTable | None = None  # created on demand, as is `figure_image`
        self.figure_image: FigureImage | None = None
        self.number_label, self.text_label = create_label(style="strong"), create_label(wrap=True)
        self.number_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.notes_label = create_label(style="small", wrap=True)
        self._caption_row = create_container(create_row_layout(self.number_label, self.editor))
        for widget in (self._caption_row, self.text_label, self.notes_label, self.problem_box):
            self._layout.addWidget(widget)
        for label in (self.text_label, self.notes_label):  # a click selects the block
            label.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.editor.spans_committed.connect(self._commit_caption)
        self.editor.return_pressed.connect(self.setFocus)

    def _find_current_item(self) -> ResolvedItem | None:
        """Return the item's results, unless the data, a model or its settings have changed."""
        item, block = (
            self._session.find_item(self.block_id),
            self._session.report.find_block(self.block_id),
        )
        is_current = (
            item
            and isinstance(block, ReportItem)
            and block.view_spec == item.item.view_spec
            and not self._session.is_stale
        )
        return item if is_current else None

    def _send_command(self, command_type: type[CopyItem | SaveItem]) -> None:
        if (item := self._find_current_item()) and (content := item.content):
            is_table = isinstance(content, Table)
            self._on_action(
                command_type(replace(content, title=item.caption) if is_table else content)
            )

    def _commit_caption(self) -> None:
        """The item's own title stays live, so it is not stored as a caption."""
        text, item = self.editor.toPlainText(), self._session.find_item(self.block_id)
        self._update_block(caption="" if item and text == item.default_caption else text)

    def _insert_number(self, number: TableNumber, position: QPoint) -> None:
        if not (editor := self._get_focused_editor()):
            return
        if len(number.parts) == 1:
            editor.insert_field(LiveNumber(self.block_id, number.key))
        else:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            add_number_entries(self.block_id, [number], editor.insert_field, menu)
            menu.popup(position)

    def _select_row(self, key: str) -> None:
        """Select a row for the item's settings, such as the label of a regression table's row."""
        table = self._content
        if isinstance(table, Table) and (setting := table.selection_setting):
            value = "" if key == table.selected_key else key
            transform = partial(Project.with_setting, key=setting, value=value)
            if self._find_current_item() and setting.settings_type is RowSelection:
                self._session.state.update_project(partial(edit_item, self.block_id, transform))

    def _create_table_view(self) -> NumberTable:
        view = NumberTable(lambda: self._get_focused_editor() is not None)
        view.number_picked.connect(self._insert_number)
        view.selection_requested.connect(self._select_block)
        view.row_activated.connect(self._select_row)
        view.copy_requested.connect(partial(self._send_command, CopyItem))
        self._layout.insertWidget(1, view)
        self.setTabOrder(self.editor, view)
        return view

    def _show_content(self, item: ResolvedItem) -> None:
        content = self._content = item.content
        notes, text = "", ""
        if isinstance(content, Table):
            self.table_view = self.table_view or self._create_table_view()
            self.table_view.numbers = item.numbers
            self.table_view.show_table(content)
            notes = "\n".join(content.notes)
        elif isinstance(content, Figure):
            if self.figure_image is None:
                self.figure_image = FigureImage(self._session.state.jobs, has_title=False)
                self._layout.insertWidget(1, self.figure_image)
            self.figure_image.show_figure(content)
            notes = content.caption
        elif content:
            text = content.text
            notes = "" if text else "The model’s warnings will appear here. It has none."
        for widget, content_type in ((self.table_view, Table), (self.figure_image, Figure)):
            if widget:
                widget.setVisible(isinstance(content, content_type))
        if isinstance(content, Code):
            self.text_label.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        set_label_text(self.text_label, text)
        set_label_text(self.notes_label, notes)

    def _show_problem(self, item: ResolvedItem) -> None:
        state, spec = self._session.state, item.item.view_spec
        remaining_ids = tuple(other for other in spec.model_ids if other in state.project.model_ids)
        corrected_specs = {}
        if item.page and item.page.unresolved_settings:
            default_item = capture_item(item.page, item.item.item_key)
            corrected_specs["Use the default instead"] = default_item.view_spec
        elif remaining_ids and remaining_ids != spec.model_ids:
            corrected_specs["Show the other models"] = replace(spec, model_ids=remaining_ids)
        buttons: list[tuple[str, Handler]] = [
            (label, partial(state.update_project, partial(set_item_spec, self.block_id, new_spec)))
            for label, new_spec in corrected_specs.items()
        ]
        buttons.append(("Remove", partial(self._session.remove_block, self.block_id)))
        self.problem_box.show_note(item.problem, "problem", "This cannot be exported", buttons)

    @override
    def show_block(self, block: ReportItem) -> None:
        super().show_block(block)
        if (item := self._session.find_item(self.block_id)) is None:
            self._caption_row.hide()
            self.notes_label.setText("Computing…")
            return
        self._caption_row.setVisible(not isinstance(item.content, Note | Code))
        set_label_text(self.number_label, item.label and f"{item.label}.")
        self.editor.setPlaceholderText(item.default_caption)
        if block.caption or self.editor.toPlainText() or not self.editor.hasFocus():
            self.editor.set_text(block.caption or item.default_caption)
        if item.content is not self._content or item.content is None:
            self._show_content(item)
        if item.problem:
            self._show_problem(item)
        self.problem_box.setVisible(bool(item.problem))
