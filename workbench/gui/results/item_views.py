"""One widget class for each kind of item on a page."""

from functools import partial
from typing import override

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication, QLabel, QPlainTextEdit, QWidget

from workbench.gui.results.item_commands import ActionHandler, CopyItem, create_item_toolbar
from workbench.gui.results.table_view import TableView
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    ElidedLabel,
    NoteBox,
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    escape_mnemonic,
    set_label_text,
)
from workbench.gui.widgets.flow_widget import FlowWidget
from workbench.gui.widgets.hover_toolbar import HoverButton, HoverToolbar
from workbench.report.items import (
    Code,
    Heading,
    Note,
    Statistics,
    Table,
    get_cell_text,
)

_STATISTICS_SPACING = 26
_NOTE_TOOLBAR_INSET = 4
_MAX_CODE_LINE_LENGTH = 400
_MAX_CODE_LINES = 1500
_MAX_VISIBLE_CODE_LINES = 400  # longer code scrolls


class HeadingView(QWidget):
    def __init__(self, state: ProjectState, on_action: ActionHandler) -> None:
        super().__init__()
        self.item = Heading("")
        self.title_label, self.detail_label = ElidedLabel("title"), ElidedLabel("muted")
        self.link_button = create_button("", lambda: on_action(self.item.actions[0]), "link")
        self.setLayout(
            create_column_layout(
                self.title_label,
                create_row_layout(self.detail_label, self.link_button, None),
                spacing=1,
            )
        )

    def show_item(self, item: Heading) -> None:
        self.item = item
        self.title_label.setText(item.text)
        self.detail_label.setText(item.detail)
        self.link_button.setText(escape_mnemonic("".join(action.label for action in item.actions)))
        self.link_button.setVisible(bool(item.actions))


class NoteView(NoteBox):
    def __init__(self, state: ProjectState, on_action: ActionHandler) -> None:
        super().__init__()
        self._on_action, self.item = on_action, Note("")
        self.toolbar = create_item_toolbar(self, "interpretation", lambda: self.item, on_action)
        self.toolbar.set_right_inset(_NOTE_TOOLBAR_INSET)

    @property
    def is_interpretation(self) -> bool:
        return bool(self.item.key)

    def show_item(self, item: Note) -> None:
        self.item = item
        self.toolbar.setEnabled(self.is_interpretation)
        self.toolbar.set_top_inset(_NOTE_TOOLBAR_INSET if item.title else -1)
        self.text.setFocusPolicy(
            Qt.FocusPolicy.TabFocus if self.is_interpretation else Qt.FocusPolicy.NoFocus
        )
        self.show_note(
            item.text,
            item.severity,
            item.title,
            [(action.label, partial(self._on_action, action)) for action in item.actions],
        )


class StatisticsView(FlowWidget):
    def __init__(self, state: ProjectState, on_action: ActionHandler) -> None:
        super().__init__(_STATISTICS_SPACING)
        self._entry_widgets: list[tuple[QWidget, QLabel, QLabel]] = []
        self._item = Statistics(())
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName("Statistics")
        self.toolbar = create_item_toolbar(self, "row of statistics", lambda: self._item, on_action)

    def show_item(self, item: Statistics) -> None:
        self._item = item
        while len(self._entry_widgets) < len(item.entries):
            name_label, value_label = create_label(style="small"), create_label(style="figure")
            value_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._entry_widgets.append(
                (
                    create_container(create_column_layout(name_label, value_label, spacing=0)),
                    name_label,
                    value_label,
                )
            )
        for (_, name_label, value_label), (title, cell) in zip(
            self._entry_widgets, item.entries, strict=False
        ):
            name_label.setText(title)
            value_label.setText(get_cell_text(cell))
            value_label.setAccessibleName(title)
        self.set_widgets([widget for widget, _, _ in self._entry_widgets[: len(item.entries)]])


class CodeView(QWidget):
    def __init__(self, state: ProjectState, on_action: ActionHandler) -> None:
        super().__init__()
        self.text_edit = QPlainTextEdit(readOnly=True)
        self.text_edit.setObjectName("code")
        self.text_edit.setAccessibleName("Code")
        self.text_edit.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.text_edit.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._code = ""
        self.toolbar = HoverToolbar(
            self,
            [
                HoverButton(
                    "Copy", lambda: QApplication.clipboard().setText(self._code), "Copy the text"
                )
            ],
        )
        self.toolbar.set_top_inset(_NOTE_TOOLBAR_INSET)
        self.toolbar.set_right_inset(_NOTE_TOOLBAR_INSET)
        self.setLayout(create_column_layout(self.text_edit))
        self._update_font()

    @override
    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and self.layout():
            self._update_font()

    def _update_font(self) -> None:
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF() - 0.5)
        self.text_edit.setFont(font)
        self._update_height()

    def show_item(self, item: Code) -> None:
        self._code, lines = item.text, item.text.split("\n")
        display_lines = [
            f"{line[:_MAX_CODE_LINE_LENGTH]} …" if len(line) > _MAX_CODE_LINE_LENGTH else line
            for line in lines[:_MAX_CODE_LINES]
        ]
        if len(lines) > _MAX_CODE_LINES:
            display_lines.append("… Copy or save it to see the rest.")
        self.text_edit.setPlainText("\n".join(display_lines))
        self._update_height()

    def _update_height(self) -> None:
        visible_line_count = min(self.text_edit.blockCount() + 1, _MAX_VISIBLE_CODE_LINES)
        self.text_edit.setFixedHeight(
            self.text_edit.fontMetrics().lineSpacing() * visible_line_count + 32
        )


class TableBlock(QWidget):
    def __init__(self, state: ProjectState, on_action: ActionHandler) -> None:
        super().__init__()
        self._state = state
        self.title_label, self.view, self.notes_label = (
            create_label(style="strong", wrap=True),
            TableView(),
            create_label(style="small", wrap=True),
        )
        self.setLayout(
            create_column_layout(self.title_label, self.view, self.notes_label, spacing=3)
        )
        self.toolbar = create_item_toolbar(self, "table", lambda: self.view.table, on_action)
        self.toolbar.anchor = self.view
        self.view.copy_requested.connect(lambda: on_action(CopyItem(self.view.table)))
        self.view.unused_width_changed.connect(self._set_right_margin)
        self.view.row_activated.connect(self._handle_row_activated)

    def _set_right_margin(self, width: int) -> None:
        self.notes_label.setContentsMargins(0, 2, width, 0)
        self.toolbar.set_right_inset(width)

    def _handle_row_activated(self, key: str) -> None:
        table = self.view.table
        if table.selects_data_rows and not self._state.is_stale:
            self._state.select_rows([int(key)])
        elif setting := table.selection_setting:
            self._state.update_project(
                lambda project: project.with_setting(
                    setting, "" if key == table.selected_key else key
                )
            )

    def show_item(self, item: Table) -> None:
        set_label_text(self.title_label, item.title if item.has_screen_title else "")
        self.view.show_table(item)
        set_label_text(self.notes_label, "\n".join(item.notes))
