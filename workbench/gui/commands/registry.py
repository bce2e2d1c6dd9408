"""One window's QAction and handler for each command, and the menus that show them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from workbench.gui.commands.catalog import Command, Precondition
from workbench.gui.commands.menus import DynamicMenu, Menu
from workbench.gui.widgets import Handler, add_menu_item
lazy from workbench.gui.commands.search import PaletteEntry


@dataclass(frozen=True)
class MenuItem:
    text: str
    handler: Handler | None  # None disables the item
    is_checked: bool | None = None  # None if the item is not checkable


class CommandRegistry:
    def __init__(self, parent: QWidget) -> None:
        self.handlers: dict[Command, Handler] = {}
        self.item_providers: dict[DynamicMenu, Callable[[], Sequence[MenuItem]]] = {}
        self._satisfied_preconditions: Collection[Precondition] = ()
        self.actions: Mapping[Command, QAction] = {
            command: self._create_action(command, parent) for command in Command
        }

    def _create_action(self, command: Command, parent: QWidget) -> QAction:
        spec = command.value
        action = QAction(spec.text, parent)
        if isinstance(spec.shortcut, str):
            action.setShortcuts(QKeySequence.listFromString(spec.shortcut) if spec.shortcut else [])
        else:
            action.setShortcuts(spec.shortcut)
        shortcut_text = format_shortcut(action)
        action.setToolTip(spec.title.rstrip("…") + (shortcut_text and f" ({shortcut_text})"))
        action.triggered.connect(lambda: self.handlers[command]())
        return action

    def create_button(self, command: Command, text: str) -> QToolButton:
        """Create a button that triggers `command` and shows whether it is enabled."""
        self.actions[command].setIconText(text)
        button = QToolButton()
        button.setDefaultAction(self.actions[command])
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return button

    def list_palette_entries(self, menu: Menu) -> Iterator[PaletteEntry]:
        """Yield an entry for each command in `menu` and its submenus."""
        for entry in menu.entries:
            if isinstance(entry, Menu):
                yield from self.list_palette_entries(entry)
            elif isinstance(entry, Command) and entry is not Command.SHOW_PALETTE:
                action, spec = self.actions[entry], entry.value
                yield PaletteEntry(
                    spec.title,
                    menu.title.replace("&", ""),
                    action.trigger if action.isEnabled() else None,
                    spec.aliases.split(", ") if spec.aliases else (),
                    format_shortcut(action),
                    "" if action.isEnabled() else spec.precondition.value,
                )
            elif entry in (DynamicMenu.EXAMPLES, DynamicMenu.APPEARANCE):
                for item in self.item_providers[entry]():
                    yield PaletteEntry(item.text, entry.value.replace("&", ""), item.handler)

    def update_actions(self, satisfied_preconditions: Collection[Precondition]) -> None:
        if satisfied_preconditions == self._satisfied_preconditions:
            return
        self._satisfied_preconditions = satisfied_preconditions
        for command, action in self.actions.items():
            action.setEnabled(command.value.precondition in satisfied_preconditions)

    def populate_menu(self, widget: QMenu, menu: Menu) -> None:
        for entry in menu.entries:
            match entry:
                case None:
                    widget.addSeparator()
                case Menu():
                    self.populate_menu(widget.addMenu(entry.title), entry)
                case DynamicMenu():
                    submenu = widget.addMenu(entry.value)
                    submenu.aboutToShow.connect(partial(self._populate_submenu, submenu, entry))
                case Command():
                    widget.addAction(self.actions[entry])

    def _populate_submenu(self, widget: QMenu, menu: DynamicMenu) -> None:
        widget.clear()
        for item in self.item_providers[menu]():
            add_menu_item(widget, item.text, item.handler)
            widget.actions()[-1].setCheckable(item.is_checked is not None)
            widget.actions()[-1].setChecked(bool(item.is_checked))


def format_shortcut(action: QAction) -> str:
    return action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
