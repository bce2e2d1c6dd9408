"""The badge that shows a column's data type."""

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QPainter

from workbench.data.column import Column, Kind
from workbench.gui.widgets.theme import compute_font_scale, get_colour

BADGE_WIDTH = 30
_BADGE_FONT_SCALE = 0.78
_BADGE_TEXTS = {
    Kind.NUMBER: "123",
    Kind.LOGICAL: "T/F",
    Kind.DATE: "Date",
    Kind.TIME: "Time",
    Kind.SHAPE: "Map",
}


def get_badge_text(column: Column) -> str:
    return "0/1" if column.is_binary else _BADGE_TEXTS.get(column.kind, "Abc")


def paint_badge(painter: QPainter, rect: QRect, column: Column) -> None:
    painter.save()
    font = QFont(painter.font())
    # The badge is an icon of `BADGE_WIDTH` pixels at every text scale.
    font.setPointSizeF(font.pointSizeF() * _BADGE_FONT_SCALE / max(compute_font_scale(font), 1))
    font.setBold(True)
    painter.setFont(font)
    painter.setPen(
        get_colour("category" if column.is_categorical or column.is_binary else "accent")
    )
    painter.drawText(rect, Qt.AlignmentFlag.AlignVCenter, get_badge_text(column))
    painter.restore()
