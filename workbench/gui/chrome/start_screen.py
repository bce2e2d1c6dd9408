"""The start screen: an Open button, a drop target, recent files and example projects."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QEvent, QSettings, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QGridLayout, QPushButton, QSizePolicy, QWidget

from workbench.files import get_resource_path
from workbench.gui.widgets import (
    Handler,
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_scroll_area,
    format_tooltip,
)
from workbench.gui.widgets.theme import scale_length

MAX_RECENT_FILES = 8
_MAX_FILE_NAME_LENGTH = 48
_GRID_COLUMN_COUNT = 2
_BODY_WIDTH = 720
_BODY_MARGIN = 24
_CARD_LINE_COUNT = 3
_CARD_VERTICAL_PADDING = 30


def get_recent_files() -> list[Path]:
    return [Path(name) for name in json.loads(str(QSettings().value("recent", "[]")))]


def add_recent_file(path: Path) -> None:
    paths = dict.fromkeys([path.resolve(), *get_recent_files()])
    QSettings().setValue(
        "recent", json.dumps([str(recent_path) for recent_path in paths][:MAX_RECENT_FILES])
    )


def load_example_index() -> dict[Path, tuple[str, str]]:
    """Return the title and summary of each example project, keyed by path."""
    examples_directory = get_resource_path("resources", "examples")
    index = json.loads((examples_directory / "index.json").read_text("utf-8"))
    return {
        examples_directory / name: (entry["title"], entry["summary"])
        for name, entry in index.items()
    }


def _create_example_card(title: str, summary: str, handler: Handler) -> QPushButton:
    card = create_button("", handler, "card")
    card.setAccessibleName(title)
    summary_label = create_label(summary, "muted", wrap=True)
    summary_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    card.setLayout(
        create_column_layout(
            create_label(title, "strong"), summary_label, None, margins=(14, 11, 14, 8), spacing=3
        )
    )
    card.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return card


class StartScreen(QWidget):
    def __init__(
        self,
        on_open: Handler,
        on_paste: Handler,
        on_new_table: Handler,
        open_path: Callable[[Path], object],
    ) -> None:
        super().__init__()
        self.open_button = create_button("Open a file…", on_open, "primary")
        QShortcut(QKeySequence.StandardKey.Paste, self, on_paste)
        centred_labels = [
            create_label("Drop a data file here", "title"),
            create_label(
                "R, CSV, Excel, Stata, SPSS, SAS, jamovi, Parquet, a map, a zip or a saved project",
                "muted",
                wrap=True,
            ),
        ]
        for centred_label in centred_labels:
            centred_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        drop_target = QFrame()
        drop_target.setObjectName("drop")
        buttons = create_row_layout(
            None,
            self.open_button,
            create_button("Paste a table", on_paste),
            create_button("New table", on_new_table),
            None,
            margins=(0, 8, 0, 0),
        )
        drop_target.setLayout(
            create_column_layout(*centred_labels, buttons, margins=(20, 26, 20, 26))
        )
        examples_grid = QGridLayout()
        examples_grid.setSpacing(10)
        self._cards: list[QPushButton] = []
        for index, (path, (title, summary)) in enumerate(load_example_index().items()):
            card = _create_example_card(title, summary, partial(open_path, path))
            self._cards.append(card)
            examples_grid.addWidget(card, *divmod(index, _GRID_COLUMN_COUNT))
        recent_files_grid = QGridLayout()
        for index, path in enumerate(paths := get_recent_files()):
            link = create_button(
                path.name[:_MAX_FILE_NAME_LENGTH], partial(open_path, path), "link"
            )
            link.setToolTip(format_tooltip(str(path)))
            recent_files_grid.addWidget(
                link, *divmod(index, _GRID_COLUMN_COUNT), Qt.AlignmentFlag.AlignLeft
            )
        heading = create_column_layout(
            create_label("Regression Workbench", "hero"),
            create_label("Open your data, click a model together, and read what it says.", "muted"),
            spacing=2,
        )
        recent_files_section: list[QWidget | QGridLayout] = (
            [create_label("Recent files", "strong"), recent_files_grid] if paths else []
        )
        self._body = body = create_container(
            create_column_layout(
                None,
                heading,
                drop_target,
                create_label("Examples", "strong"),
                examples_grid,
                *recent_files_section,
                None,
                None,
                margins=(0, 16, 0, 16),
                spacing=14,
            )
        )
        self._fit_to_font()
        self.setLayout(
            create_row_layout(
                create_scroll_area(create_container(create_row_layout(None, body, None), "start"))
            )
        )

    def _fit_to_font(self) -> None:
        available_width = max(self.width() - 2 * _BODY_MARGIN, _BODY_WIDTH)
        self._body.setFixedWidth(min(scale_length(_BODY_WIDTH), available_width))
        card_height = self.fontMetrics().height() * _CARD_LINE_COUNT + _CARD_VERTICAL_PADDING
        for card in self._cards:
            card.setFixedHeight(card_height)

    @override
    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.FontChange, QEvent.Type.Resize) and self.layout():
            self._fit_to_font()
        return super().event(event)
