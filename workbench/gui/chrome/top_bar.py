"""The bar below the menus: file buttons, the sections, the palette's button and Export."""

from typing import override

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from workbench.gui.commands.catalog import Command
from workbench.gui.commands.menus import EXPORT_MENU
from workbench.gui.commands.registry import CommandRegistry, format_shortcut
from workbench.gui.widgets import (
    TabBar,
    create_button,
    create_container,
    create_label,
    create_row_layout,
)
from workbench.gui.widgets.theme import scale_length

SIDEBAR_WIDTH = 312  # the section tabs start above the results pane at this width
_BUTTON_LABELS = frozendict(
    {Command.OPEN: "Open", Command.SAVE: "Save", Command.UNDO: "Undo", Command.REDO: "Redo"}
)
_SEARCH_TEXT = "Find a view or command"
_SHORT_SEARCH_TEXT = "Find"
_SEARCH_PADDING = 48
_TOTAL_SPACING = 36  # the margins, and the gaps between the widgets
_LAYOUT_EVENTS = (QEvent.Type.Resize, QEvent.Type.LayoutRequest)


class TopBar(QWidget):
    def __init__(self, commands: CommandRegistry) -> None:
        super().__init__()
        self.setObjectName("topBar")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        file_buttons = create_container(
            create_row_layout(
                *(commands.create_button(*item) for item in _BUTTON_LABELS.items()),
                None,
                margins=(13, 0, 0, 0),
            )
        )
        self._file_buttons = file_buttons
        self.section_tabs = TabBar("Sections", "sections")
        self.section_tabs.hide()
        palette_action = commands.actions[Command.SHOW_PALETTE]
        shortcut_text = format_shortcut(palette_action)
        self._shortcut_label = create_label(shortcut_text, "small")
        self._search_button = search_button = create_button(
            _SEARCH_TEXT, palette_action.trigger, "search"
        )
        search_button.setAccessibleName(_SEARCH_TEXT)
        search_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        search_button.setLayout(create_row_layout(None, self._shortcut_label, margins=(0, 0, 9, 0)))
        self.export_menu = QMenu(self)
        commands.populate_menu(self.export_menu, EXPORT_MENU)
        self.export_button = QToolButton()
        self.export_button.setText("Export")
        self.export_button.setMenu(self.export_menu)
        self.export_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.export_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Clear the hover state: a dialog opened from the menu suppresses the Leave event.
        self.export_menu.aboutToHide.connect(
            lambda: self.export_button.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        )
        layout = create_row_layout(
            file_buttons,
            self.section_tabs,
            None,
            search_button,
            self.export_button,
            margins=(0, 0, 13, 1),
        )
        layout.setAlignment(self.section_tabs, Qt.AlignmentFlag.AlignBottom)
        self.setLayout(layout)
        self._update_layout()

    @override
    def event(self, event: QEvent) -> bool:
        if event.type() in _LAYOUT_EVENTS and self.layout():
            self._update_layout()
        return super().event(event)

    def _update_layout(self) -> None:
        """Shorten the search button, then hide the file buttons, so that every section fits."""
        metrics = self.fontMetrics()
        spare_width = (
            self.width()
            - self.section_tabs.sizeHint().width()
            - self.export_button.sizeHint().width()
            - _TOTAL_SPACING
        )
        full_width = metrics.horizontalAdvance(_SEARCH_TEXT + self._shortcut_label.text())
        full_width += scale_length(_SEARCH_PADDING)
        short_width = metrics.horizontalAdvance(_SHORT_SEARCH_TEXT) + _SEARCH_PADDING
        is_compact = spare_width < scale_length(SIDEBAR_WIDTH) + full_width
        self._search_button.setText(_SHORT_SEARCH_TEXT if is_compact else _SEARCH_TEXT)
        self._search_button.setFixedWidth(short_width if is_compact else full_width)
        self._shortcut_label.setVisible(not is_compact)
        self._file_buttons.setMinimumWidth(0 if is_compact else scale_length(SIDEBAR_WIDTH))
        self._file_buttons.setVisible(
            spare_width >= self._file_buttons.sizeHint().width() + short_width
        )
        self.setMinimumHeight(metrics.height() * 5 // 2)
