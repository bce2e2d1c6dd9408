"""A column of a page's items. Widgets are pooled and reused to keep page updates fast."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.gui.results.controls import ControlsView
from workbench.gui.results.item_commands import (
    ActionHandler,
)
from workbench.gui.results.item_views import (
    CodeView,
    HeadingView,
    NoteView,
    StatisticsView,
    TableBlock,
)
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    create_column_layout,
)
from workbench.report.controls import ControlRow
from workbench.report.items import (
    Code,
    Heading,
    Note,
    Statistics,
    Table,
)
from workbench.report.page import Item

_DEFAULT_ITEM_SPACING = 11
_ITEM_VIEW_CLASSES: dict[type, Callable[[ProjectState, ActionHandler], Any]] = {
    Heading: HeadingView,
    Note: NoteView,
    Statistics: StatisticsView,
    Code: CodeView,
    Table: TableBlock,
    ControlRow: ControlsView,
}


class PageView(QWidget):
    def __init__(
        self,
        state: ProjectState,
        on_action: ActionHandler,
        margins: Sequence[int],
        spacing: int = _DEFAULT_ITEM_SPACING,
    ) -> None:
        super().__init__()
        self._state, self._on_action = state, on_action
        self._widget_pools: dict[tuple[type, str], list[Any]] = defaultdict(list)
        self.visible_widgets: list[Any] = []
        self._layout = create_column_layout(None, margins=margins, spacing=spacing)
        self.setLayout(self._layout)
        self.setObjectName("page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)

    def show_items(self, items: Sequence[Item]) -> None:
        items = [
            item for item in items if not isinstance(item, ControlRow) or item.controls or item.hint
        ]
        used_counts: Counter[tuple[type, str]] = Counter()
        widgets = []
        for item in items:
            # A collapsible row keeps its widget, and so its state, when rows appear above it.
            key = type(item), item.disclosure if isinstance(item, ControlRow) else ""
            pool = self._widget_pools[key]
            if used_counts[key] == len(pool):
                pool.append(_ITEM_VIEW_CLASSES[type(item)](self._state, self._on_action))
                pool[-1].setParent(self)
            widgets.append(pool[used_counts[key]])
            used_counts[key] += 1
        if widgets != self.visible_widgets:
            for widget in self.visible_widgets:
                self._layout.removeWidget(widget)
                if widget not in widgets:
                    widget.hide()
            for index, widget in enumerate(widgets):
                self._layout.insertWidget(index, widget)
        self.visible_widgets = widgets
        for widget, item in zip(widgets, items, strict=True):
            widget.show_item(item)
            widget.show()

    def find_interpretation(self) -> NoteView | None:
        notes = (widget for widget in self.visible_widgets if isinstance(widget, NoteView))
        return next((note for note in notes if note.is_interpretation), None)

    @property
    def table_blocks(self) -> list[TableBlock]:
        return [widget for widget in self.visible_widgets if isinstance(widget, TableBlock)]

    @property
    def required_width(self) -> int:
        margins = self._layout.contentsMargins()
        table_width = max((block.view.required_width for block in self.table_blocks), default=0)
        return table_width + margins.left() + margins.right()
