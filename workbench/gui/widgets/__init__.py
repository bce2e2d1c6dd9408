"""General widgets, the theme and keyboard handling. None of them reads the project."""

from workbench.gui.widgets.factories import (
    Handler,
    add_menu_item,
    create_button,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_label,
    create_menu_button,
    create_row_layout,
    create_scroll_area,
    create_separator,
    escape_mnemonic,
    format_tooltip,
    set_label_text,
)
from workbench.gui.widgets.inputs import ComboBox, DebouncedLineEdit, TabBar
from workbench.gui.widgets.labels import ElidedLabel, NoteBox

__all__ = [
    "ComboBox",
    "DebouncedLineEdit",
    "ElidedLabel",
    "Handler",
    "NoteBox",
    "TabBar",
    "add_menu_item",
    "create_button",
    "create_column_layout",
    "create_container",
    "create_debounce_timer",
    "create_label",
    "create_menu_button",
    "create_row_layout",
    "create_scroll_area",
    "create_separator",
    "escape_mnemonic",
    "format_tooltip",
    "set_label_text",
]
