"""Form fields. Each gets and sets one value, and emits `changed` when the user edits it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, override

from PySide6.QtCore import QPoint, QSize, Qt, Signal
from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from workbench.errors import UserError, quote_text
from workbench.gui.widgets import (
    ComboBox,
    create_button,
    create_column_layout,
    create_container,
    create_row_layout,
    escape_mnemonic,
)
from workbench.language.tree import format_exact_number
from workbench.report.number_parsing import parse_numbers

_MAX_COMBO_BOX_WIDTH = 300
_MAX_OPTIONS_WITHOUT_SEARCH = 8
_POPUP_SIZE = 300


class Field(QWidget):
    changed = Signal()

    def __init__(self, editor: QWidget, name: str) -> None:
        super().__init__()
        self.name = name
        editor.setAccessibleName(name)
        self.setFocusProxy(editor)

    def get_value(self) -> Any:
        """Return the value; raise UserError if the input cannot be parsed."""
        raise NotImplementedError

    def set_value(self, value: Any) -> None:
        raise NotImplementedError


class TextField(Field):
    """A line edit. `parser(text, field_name)`, if given, converts the text to the value."""

    def __init__(
        self, name: str, placeholder: str = "", parser: Callable[[str, str], Any] | None = None
    ) -> None:
        self.line_edit = QLineEdit(placeholderText=placeholder)
        super().__init__(self.line_edit, name)
        self._parser = parser
        self.line_edit.textEdited.connect(lambda: self.changed.emit())
        self.setLayout(create_row_layout(self.line_edit))

    @override
    def get_value(self) -> Any:
        text = self.line_edit.text().strip()
        return self._parser(text, self.name) if self._parser else text

    @override
    def set_value(self, value: Any) -> None:
        values = value if isinstance(value, tuple) else () if value is None else (value,)
        self.line_edit.setText(
            ", ".join(
                item
                if isinstance(item, str)
                else str(item)
                if isinstance(item, int)
                else format_exact_number(item)
                for item in values
            )
        )


def parse_comma_separated(text: str, name: str) -> tuple[str, ...]:
    """Split `text` at commas, dropping surrounding whitespace and empty items."""
    return tuple(filter(None, (item.strip() for item in text.split(","))))


def parse_number_list(text: str, name: str) -> tuple[float, ...]:
    return tuple(parse_numbers(text, name))


def create_integer_parser(
    minimum: int, maximum: int, allow_empty: bool = False
) -> Callable[[str, str], int | None]:
    """Return a parser for integers from `minimum` to `maximum`, inclusive.

    With `allow_empty`, the parser returns None for empty text.
    """

    def parse_integer(text: str, name: str) -> int | None:
        if allow_empty and not text:
            return None
        if not (re.fullmatch(r"-?[0-9]{1,12}", text) and minimum <= int(text) <= maximum):
            raise UserError(
                f"{quote_text(name)} must be an integer from {minimum:,} to {maximum:,}, "
                f"but is {quote_text(text) if text else 'empty'}."
            )
        return int(text)

    return parse_integer


class ChoiceField(Field):
    def __init__(self, name: str, options: Mapping[str, str] | Iterable[str]) -> None:
        self.combo_box = ComboBox(name, _MAX_COMBO_BOX_WIDTH)
        super().__init__(self.combo_box, name)
        self._options = (
            dict(options)
            if isinstance(options, Mapping)
            else {option: option for option in options}
        )
        self.combo_box.setPlaceholderText("Choose…")
        self.combo_box.value_selected.connect(lambda: self.changed.emit())
        self.setLayout(create_row_layout(self.combo_box))

    @override
    def get_value(self) -> str:
        value = self.combo_box.value
        # Qt returns a plain string for a key that is a StrEnum member.
        return next((key for key in self._options if key == value), value)

    @override
    def set_value(self, value: str) -> None:
        extra_options = {value: value} if value and value not in self._options else {}
        self.combo_box.set_options({**self._options, **extra_options}.items(), value)


class CheckField(Field):
    def __init__(self, text: str) -> None:
        self.check_box = QCheckBox(escape_mnemonic(text))
        super().__init__(self.check_box, text)
        self.name = ""
        self.check_box.clicked.connect(lambda: self.changed.emit())
        self.setLayout(create_row_layout(self.check_box))

    @override
    def get_value(self) -> bool:
        return self.check_box.isChecked()

    @override
    def set_value(self, value: bool) -> None:
        self.check_box.setChecked(value)


class CheckList(Field):
    """A list of checkable options.

    A click anywhere on an item toggles it. All and None affect only items that match the search.
    """

    def __init__(self, name: str, options: Mapping[str, str]) -> None:
        self.list_widget, self.search_edit = QListWidget(), QLineEdit(placeholderText="Search")
        super().__init__(self.list_widget, name)
        self.search_edit.setAccessibleName(f"Search {name}")
        self.search_edit.textChanged.connect(self._filter_items)
        self.list_widget.setUniformItemSizes(True)
        self.list_widget.setMinimumHeight(70)
        self.list_widget.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list_widget.itemClicked.connect(self._toggle_item)
        self._items: dict[str, QListWidgetItem] = {}
        self.set_options(options)
        self.check_all_button = create_button(
            "All", lambda: self._set_visible_items_checked(True), "link", f"Tick all {name} shown"
        )
        self._toolbar = create_container(
            create_row_layout(
                self.search_edit,
                self.check_all_button,
                create_button("None", lambda: self._set_visible_items_checked(False), "link"),
                spacing=2,
            )
        )
        self.setLayout(create_column_layout(self._toolbar, self.list_widget, spacing=4))
        self._toolbar.setVisible(len(options) > _MAX_OPTIONS_WITHOUT_SEARCH)
        QShortcut(
            Qt.Key.Key_Space,
            self.list_widget,
            lambda: self._toggle_item(self.list_widget.currentItem()),
            context=Qt.ShortcutContext.WidgetShortcut,
        )

    def set_options(self, options: Mapping[str, str]) -> None:
        if list(options) != list(self._items):
            checked_values = self.get_value()
            self.list_widget.clear()
            self._items = {
                value: QListWidgetItem(text, self.list_widget) for value, text in options.items()
            }
            for item in self._items.values():
                item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
                item.setSizeHint(QSize(60, self.fontMetrics().height() + 7))
            self.set_value(checked_values)

    def _toggle_item(self, item: QListWidgetItem | None) -> None:
        if item is not None:
            _set_checked(item, item.checkState() != Qt.CheckState.Checked)
            self.changed.emit()

    def _filter_items(self, text: str) -> None:
        for item in self._items.values():
            item.setHidden(text.casefold() not in item.text().casefold())

    def _set_visible_items_checked(self, is_checked: bool) -> None:
        for item in self._items.values():
            if not item.isHidden():
                _set_checked(item, is_checked)
        self.changed.emit()

    @override
    def get_value(self) -> tuple[str, ...]:
        return tuple(
            value
            for value, item in self._items.items()
            if item.checkState() == Qt.CheckState.Checked
        )

    @override
    def set_value(self, value: Sequence[str]) -> None:
        checked_values = frozenset(value)
        for option, item in self._items.items():
            _set_checked(item, option in checked_values)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        for value in self.get_value()[:1]:
            self.list_widget.scrollToItem(self._items[value], QListWidget.ScrollHint.PositionAtTop)


def _set_checked(item: QListWidgetItem, is_checked: bool) -> None:
    item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)


def show_popup(content: QWidget, anchor: QWidget) -> None:
    """Show `content` in a popup frame below `anchor`, within the screen."""
    frame = QFrame(anchor.window(), Qt.WindowType.Popup)
    frame.setObjectName("box")
    frame.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    frame.setLayout(create_row_layout(content, margins=(8, 8, 8, 8)))
    frame.resize(_POPUP_SIZE, _POPUP_SIZE)
    top_left = anchor.mapToGlobal(QPoint(0, anchor.height() + 2))
    screen_rect = anchor.screen().availableGeometry()
    frame.move(
        min(top_left.x(), screen_rect.right() - _POPUP_SIZE),
        min(top_left.y(), screen_rect.bottom() - _POPUP_SIZE),
    )
    frame.show()
    content.setFocus()
