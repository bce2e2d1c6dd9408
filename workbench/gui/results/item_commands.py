"""Commands on one table, figure or interpretation of the displayed page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from workbench.gui.widgets.hover_toolbar import HoverButton, HoverToolbar
from workbench.report.figure import Figure
from workbench.report.items import Action, Code, Note, Statistics, Table

type ExportableItem = Table | Statistics | Note | Code | Figure


@dataclass(frozen=True)
class CopyItem:
    item: ExportableItem


@dataclass(frozen=True)
class SaveItem:
    item: ExportableItem


@dataclass(frozen=True)
class AddToReport:
    item: ExportableItem


type ItemCommand = CopyItem | SaveItem | AddToReport
type ActionHandler = Callable[[Action | ItemCommand], None]


def create_item_toolbar(
    target: QWidget,
    noun: str,
    get_item: Callable[[], ExportableItem | None],
    on_action: ActionHandler,
) -> HoverToolbar:
    """Create the hover buttons of the item that `target` shows. `noun` names its kind."""

    def send_command(command_type: type[ItemCommand]) -> None:
        if (item := get_item()) is not None:
            on_action(command_type(item))

    return HoverToolbar(
        target,
        (
            HoverButton("Copy", partial(send_command, CopyItem), f"Copy this {noun}"),
            HoverButton("Save…", partial(send_command, SaveItem), f"Save this {noun}"),
            HoverButton(
                "Add to report",
                partial(send_command, AddToReport),
                f"Add this {noun} to the report",
            ),
        ),
    )
