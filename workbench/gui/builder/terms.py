"""The widgets that list the outcome and the predictor terms."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDragLeaveEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from workbench.gui.builder.variables import VARIABLES_MIME_TYPE
from workbench.gui.widgets import (
    ComboBox,
    ElidedLabel,
    Handler,
    create_button,
    create_column_layout,
    create_label,
    create_menu_button,
    create_row_layout,
    format_tooltip,
    set_label_text,
)

MAX_TERM_ROWS = 40
_MAX_REFERENCE_WIDTH = 120


@dataclass(frozen=True)
class TermEntry:
    title: str
    on_remove: Handler
    populate_menu: Callable[[QMenu], None] | None = None
    levels: Sequence[str] = ()
    reference: str = ""
    set_reference: Callable[[str], object] | None = None


class TermRow(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entry = TermEntry("", lambda: None)
        self.title, self._caption, self.reference = (
            ElidedLabel(),
            create_label("Ref.", "small"),
            ComboBox("Reference", _MAX_REFERENCE_WIDTH),
        )
        self.reference.value_selected.connect(
            lambda level: self.entry.set_reference and self.entry.set_reference(level)
        )
        self.options_button = create_menu_button("⋯", self._populate_menu, "icon")
        self.remove_button = create_button("×", lambda: self.entry.on_remove(), "icon")
        layout = create_row_layout(
            self.title,
            self._caption,
            self.reference,
            self.options_button,
            self.remove_button,
            spacing=2,
        )
        layout.setStretch(0, 1)
        self.options_button.setFixedWidth(22)
        self.remove_button.setFixedWidth(20)
        self._caption.setContentsMargins(4, 0, 3, 0)
        self.setLayout(layout)
        self.setMinimumHeight(self.reference.sizeHint().height())

    def _populate_menu(self, menu: QMenu) -> None:
        if self.entry.populate_menu:
            self.entry.populate_menu(menu)

    def show_entry(self, entry: TermEntry) -> None:
        self.entry = entry
        self.title.setText(entry.title)
        self.options_button.setVisible(entry.populate_menu is not None)
        for widget, name_prefix in (
            (self.options_button, "Options for"),
            (self.remove_button, "Remove"),
            (self.reference, "Reference of"),
        ):
            widget.setAccessibleName(f"{name_prefix} {entry.title}")
            widget.setToolTip(format_tooltip(widget.accessibleName()))
        self.reference.set_options(((level, level) for level in entry.levels), entry.reference)
        self.reference.setVisible(bool(entry.levels))
        self._caption.setVisible(bool(entry.levels))


class TermBox(QFrame):
    variables_dropped = Signal(object)  # a list of variable names

    def __init__(self, accessible_name: str, hint: str) -> None:
        super().__init__()
        self.setObjectName("box")
        self.setAccessibleName(accessible_name)
        self.setAcceptDrops(True)
        self.rows: list[TermRow] = []
        self._hint, self._label = hint, create_label(hint, "muted")
        self._label.setMinimumHeight(self.fontMetrics().height() + 10)
        self._layout = create_column_layout(self._label, margins=(9, 2, 3, 2), spacing=1)
        self.setLayout(self._layout)

    def show_entries(self, entries: Sequence[TermEntry], total_count: int) -> None:
        while len(self.rows) < len(entries):
            self.rows.append(TermRow())
            self._layout.insertWidget(len(self.rows) - 1, self.rows[-1])
        for index, widget in enumerate(self.rows):
            if index < len(entries):
                widget.show_entry(entries[index])
            widget.setVisible(index < len(entries))
        hidden_count = total_count - len(entries)
        placeholder = "" if total_count else self._hint
        set_label_text(
            self._label,
            f"and {hidden_count:,} more, in the formula" if hidden_count else placeholder,
        )

    def _highlight_drop_target(self, is_drop_target: bool) -> None:
        self.setProperty("target", is_drop_target)
        self.style().polish(self)
        self.update()

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasFormat(VARIABLES_MIME_TYPE):
            event.acceptProposedAction()
            self._highlight_drop_target(True)

    @override
    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self._highlight_drop_target(False)

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        self._highlight_drop_target(False)
        self.variables_dropped.emit(
            json.loads(bytes(event.mimeData().data(VARIABLES_MIME_TYPE).data()))
        )
