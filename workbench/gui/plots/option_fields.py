"""The editors of the plot options: the range of an axis, and the colour of a series."""

from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QColorDialog, QMenu, QPushButton, QWidget

from workbench.data.time_zones import get_time_zone, get_utc_offset
from workbench.errors import UserError, quote_text, truncate_text
from workbench.gui.widgets import (
    ComboBox,
    DebouncedLineEdit,
    add_menu_item,
    create_label,
    create_row_layout,
    escape_mnemonic,
)
from workbench.language.tree import format_number
from workbench.project.figure_options import AxisOptions, TickFormat
from workbench.report.figure import PALETTE, Axis
from workbench.report.number_parsing import parse_optional_number

_TICK_FORMAT_LABELS = frozendict(
    {
        TickFormat.NUMBER: "Numbers",
        TickFormat.PROPORTION: "0.25 as 25%",
        TickFormat.PERCENT: "25 as 25%",
    }
)
_PALETTE_NAMES = (
    "Blue",
    "Green",
    "Vermilion",
    "Pink",
    "Orange",
    "Sky blue",
    "Wine",
    "Olive",
    "Violet",
)
_NAMED_COLOURS = frozendict(
    {
        **dict(zip(_PALETTE_NAMES, PALETTE, strict=False)),
        "Red": "#cc2222",
        "Grey": "#888888",
        "Black": "#000000",
    }
)
_ICON_SIZE = 16
_MAX_SERIES_NAME_LENGTH = 24


class AxisRangeEditor(QWidget):
    """The limits and the tick format of an axis. An empty limit is automatic."""

    edited = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self._axis = Axis()
        self.minimum_edit = DebouncedLineEdit(f"{name} minimum")
        self.maximum_edit = DebouncedLineEdit(f"{name} maximum")
        self.format_box = ComboBox(f"{name} format")
        for edit in (self.minimum_edit, self.maximum_edit):
            edit.text_committed.connect(self.edited)
        self.format_box.set_options(_TICK_FORMAT_LABELS.items(), TickFormat.NUMBER)
        self.format_box.setFixedWidth(self.format_box.sizeHint().width())
        self.format_box.value_selected.connect(self.edited)
        self.setLayout(
            create_row_layout(
                self.minimum_edit, create_label("to", "muted"), self.maximum_edit, self.format_box
            )
        )

    def show_options(self, axis: Axis, options: AxisOptions) -> None:
        self._axis = axis
        for edit, limit in (
            (self.minimum_edit, options.minimum),
            (self.maximum_edit, options.maximum),
        ):
            edit.setPlaceholderText("YYYY-MM-DD" if axis.seconds_per_unit else "auto")
            edit.set_text("" if limit is None else self._format_limit(limit, options.tick_format))
        self.format_box.set_options(_TICK_FORMAT_LABELS.items(), options.tick_format)
        self.format_box.setVisible(not axis.seconds_per_unit)

    def read_options(self, options: AxisOptions) -> AxisOptions:
        """Return `options` with the entered values. Raise UserError if they are invalid."""
        tick_format = TickFormat(self.format_box.value)
        minimum = self._parse_limit(self.minimum_edit, options.tick_format)
        maximum = self._parse_limit(self.maximum_edit, options.tick_format)
        if minimum is not None and maximum is not None and minimum >= maximum:
            raise UserError(
                f"The {self.minimum_edit.accessibleName()}, {self.minimum_edit.text()}, must be "
                f"less than the maximum, {self.maximum_edit.text()}."
            )
        return replace(options, minimum=minimum, maximum=maximum, tick_format=tick_format)

    def _format_limit(self, limit: float, tick_format: TickFormat) -> str:
        if not self._axis.seconds_per_unit:
            is_proportion = tick_format == TickFormat.PROPORTION
            return f"{format_number(100 * limit)}%" if is_proportion else format_number(limit)
        seconds = limit * self._axis.seconds_per_unit
        instant = np.datetime64(round(seconds + get_utc_offset(seconds, self._axis.time_zone)), "s")
        return str(np.datetime_as_string(instant, "auto")).replace("T", " ")

    def _parse_limit(self, edit: DebouncedLineEdit, tick_format: TickFormat) -> float | None:
        """Parse a date or a number. On an axis of proportions, 50%, 50 and 0.5 are equal."""
        text, name = edit.text().strip(), edit.accessibleName()
        if text and self._axis.seconds_per_unit:
            try:
                seconds = (
                    datetime.fromisoformat(text)
                    .replace(tzinfo=get_time_zone(self._axis.time_zone))
                    .timestamp()
                )
            except ValueError:
                raise UserError(
                    f"{quote_text(text)} in {quote_text(name)} is not a date such as 2020-11-03."
                ) from None
            return seconds / self._axis.seconds_per_unit
        value = parse_optional_number(text.removesuffix("%"), name)
        if value is None or tick_format != TickFormat.PROPORTION:
            return value
        return value / 100 if text.endswith("%") or abs(value) > 1 else value


def _create_swatch(colour: str) -> QIcon:
    pixmap = QPixmap(_ICON_SIZE, _ICON_SIZE)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.fillRect(pixmap.rect().adjusted(0, 2, -4, -2), QColor(colour))
    return QIcon(pixmap)


class ColourButton(QPushButton):
    """A series' name and colour, with a menu of colours."""

    colour_selected = Signal(str, str)  # the series' name, and "#rrggbb" or "" for the default

    def __init__(self) -> None:
        super().__init__()
        self._series_name = self._colour = ""
        menu = QMenu(self)
        add_menu_item(menu, "Default", lambda: self._select_colour(""))
        for name, colour in _NAMED_COLOURS.items():
            add_menu_item(menu, name, partial(self._select_colour, colour))
            menu.actions()[-1].setIcon(_create_swatch(colour))
        add_menu_item(menu, "Other…", self._open_colour_dialog)
        self.setMenu(menu)
        self.setProperty("menu", True)

    def show_series(self, name: str, colour: str) -> None:
        self._series_name, self._colour = name, colour
        self.setText(escape_mnemonic(truncate_text(name or "All", _MAX_SERIES_NAME_LENGTH)))
        self.setAccessibleName(f"Colour of {name or 'the plot'}")
        self.setIcon(_create_swatch(colour))

    def _select_colour(self, colour: str) -> None:
        self.colour_selected.emit(self._series_name, colour)

    def _open_colour_dialog(self) -> None:
        dialog = QColorDialog(QColor(self._colour), self.window().parentWidget())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.colorSelected.connect(lambda colour: self._select_colour(colour.name()))
        dialog.open()
