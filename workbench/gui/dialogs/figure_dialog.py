"""The dialog for the size, titles and style of a figure to save or copy."""

from collections.abc import Callable
from dataclasses import replace
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from workbench.errors import UserError, quote_text
from workbench.export.figure_style import FigureStyle
from workbench.gui.dialogs.fields import (
    CheckField,
    Field,
    TextField,
    create_integer_parser,
)
from workbench.gui.dialogs.form_dialog import FormDialog
from workbench.gui.jobs import JobScheduler
from workbench.gui.plots.figure_image import render_figure_image
from workbench.gui.widgets import create_button
from workbench.report.figure import Figure
from workbench.report.number_parsing import parse_optional_number

_MIN_INCHES = 1
_MAX_INCHES = 30
_MIN_DPI = 30
_MAX_DPI = 1200
_MIN_PREVIEW_DPI = 10
_DIALOG_HEIGHT = 470


def _parse_inches(text: str, name: str) -> float:
    value = parse_optional_number(text, name)
    if value is None or not _MIN_INCHES <= value <= _MAX_INCHES:
        raise UserError(
            f"{quote_text(name)} must be from {_MIN_INCHES} to {_MAX_INCHES}, "
            f"but is {quote_text(text) if text else 'empty'}."
        )
    return value


class FigureDialog(FormDialog[FigureStyle, QImage]):
    def __init__(
        self,
        parent: QWidget,
        scheduler: JobScheduler,
        figure: Figure,
        style: FigureStyle,
        on_save: Callable[[FigureStyle], object],
        on_copy: Callable[[FigureStyle], object],
    ) -> None:
        fields: dict[str, Field] = {
            "title": TextField("Title"),
            **(
                {}
                if figure.is_map
                else {"x_title": TextField("x axis"), "y_title": TextField("y axis")}
            ),
            "note": TextField("Note"),
            "width": TextField("Width (inches)", parser=_parse_inches),
            "height": TextField("Height (inches)", parser=_parse_inches),
            "dpi": TextField("Dots per inch", parser=create_integer_parser(_MIN_DPI, _MAX_DPI)),
            "greyscale": CheckField("Greyscale, with line types"),
        }
        style = style.resolve_defaults(figure)
        super().__init__(parent, "Save the figure", "Save…", scheduler, style, fields)
        self._figure, self._on_accept, self._on_copy, self.is_edited = (
            figure,
            on_save,
            on_copy,
            True,
        )
        self.preview_label = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.build_layout_with_preview(
            self.preview_label, _DIALOG_HEIGHT, create_button("Copy instead", self._accept_and_copy)
        )

    def _accept_and_copy(self) -> None:
        if self.ok_button.isEnabled():
            self._on_accept = self._on_copy
            self.accept()

    @override
    def create_preview_task(self, value: FigureStyle) -> Callable[[], QImage]:
        size = value.get_export_options(self._figure)
        dpi = (
            min(self.preview_label.width() / size.width, self.preview_label.height() / size.height)
            * self.devicePixelRatioF()
        )
        return lambda: render_figure_image(
            self._figure, replace(value, dpi=max(int(dpi), _MIN_PREVIEW_DPI))
        )

    @override
    def show_preview(self, preview: QImage | None) -> None:
        pixmap = QPixmap.fromImage(preview) if preview else QPixmap()
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        self.preview_label.setPixmap(pixmap)

    @override
    def apply_result(self, value: FigureStyle, preview: QImage) -> None:
        self._on_accept(value)
