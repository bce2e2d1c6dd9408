"""Menus that insert a live number or a cross-reference, for use without the mouse too."""

import itertools
from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu

from workbench.errors import truncate_text
from workbench.gui.widgets import add_menu_item, escape_mnemonic
from workbench.project.report import BlockId, CrossReference, Field, LiveNumber, NumberPart
from workbench.report.cell_keys import TableNumber
from workbench.report.composition import ResolvedItem, ResolvedReport

type FieldHandler = Callable[[Field], object]

_MAX_LABEL_LENGTH = 60
_PART_SUFFIXES = frozendict(
    {
        NumberPart.VALUE: "",
        NumberPart.LOWER_BOUND: " (lower bound)",
        NumberPart.UPPER_BOUND: " (upper bound)",
    }
)


def _format_item_name(item: ResolvedItem) -> str:
    return truncate_text(f"{item.label}  {item.caption}", _MAX_LABEL_LENGTH)


def _add_lazy_submenu(menu: QMenu, title: str, populate_menu: Callable[[QMenu], None]) -> None:
    submenu = menu.addMenu(escape_mnemonic(title))
    submenu.aboutToShow.connect(lambda: populate_menu(submenu) if submenu.isEmpty() else None)


def add_number_entries(
    item_id: BlockId, numbers: list[TableNumber], on_insert: FieldHandler, menu: QMenu
) -> None:
    for number in numbers:
        for part in number.parts:
            add_menu_item(
                menu,
                f"{number.column_label}{_PART_SUFFIXES[part]}\t{number.format_part(part)}",
                partial(on_insert, LiveNumber(item_id, number.key, part)),
            )


def populate_number_menu(
    resolved: ResolvedReport | None, on_insert: FieldHandler, menu: QMenu
) -> None:
    """Add a submenu for each table, which has a submenu for each row."""

    def add_rows(item_id: BlockId, numbers: list[TableNumber], table_menu: QMenu) -> None:
        for label, row in itertools.groupby(numbers, lambda number: number.row_label):
            add_entries = partial(add_number_entries, item_id, list(row), on_insert)
            if label:
                _add_lazy_submenu(table_menu, truncate_text(label, _MAX_LABEL_LENGTH), add_entries)
            else:
                add_entries(table_menu)

    for item_id, item in resolved.items.items() if resolved else ():
        if item.label and item.numbers and item.numbers.by_key:
            numbers = list(item.numbers.by_key.values())
            _add_lazy_submenu(menu, _format_item_name(item), partial(add_rows, item_id, numbers))
    if menu.isEmpty():
        add_menu_item(menu, "Add a table to the report first", None)


def populate_reference_menu(
    resolved: ResolvedReport | None, on_insert: FieldHandler, menu: QMenu
) -> None:
    for item_id, item in resolved.items.items() if resolved else ():
        if item.label:
            add_menu_item(
                menu, _format_item_name(item), partial(on_insert, CrossReference(item_id))
            )
    if menu.isEmpty():
        add_menu_item(menu, "Add a table or a figure to the report first", None)
