"""An editor for the spans of a report's text. A live number or cross-reference is one character."""

import itertools
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import override

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRect, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QFont,
    QFontMetricsF,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPyTextObject,
    QTextBlock,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextFragment,
    QWheelEvent,
)
from PySide6.QtWidgets import QTextEdit, QToolTip

from workbench.gui.widgets import Handler, create_debounce_timer, format_tooltip
from workbench.gui.widgets.callbacks import catch_exceptions
from workbench.gui.widgets.theme import get_colour
from workbench.project.report import Field, Span, TextSpan
from workbench.report.composition import ResolvedField

_OBJECT_CHARACTER = "\ufffc"
_FIELD_OBJECT_TYPE = QTextFormat.ObjectTypes.UserObject.value
_FIELD_INDEX_PROPERTY = QTextFormat.Property.UserProperty.value
_SPANS_MIME_TYPE = "application/x-workbench-report-spans"
_PENDING_FIELD = ResolvedField("…")
_SHORTCUT_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_COMMIT_DELAY_MS = 600  # each commit is one undo step
# Lengths in pixels.
_FIELD_PADDING, _FIELD_RADIUS = 3, 4
_PARAGRAPH_SPACING, _LINE_SPACING = 7, 2


@dataclass
class SpanClipboard:
    """The spans last copied in one project. The system clipboard holds their text and `token`."""

    token: bytes = b""
    spans: list[Span] = field(default_factory=list)


def _iter_fragments(block: QTextBlock) -> Iterator[QTextFragment]:
    iterator = block.begin()
    while not iterator.atEnd():
        yield iterator.fragment()
        iterator += 1


class _FieldRenderer(QPyTextObject):
    def __init__(self, editor: TextEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    @override
    def intrinsicSize(self, document: QTextDocument, position: int, format: QTextFormat) -> QSizeF:
        metrics = QFontMetricsF(document.defaultFont())
        text = self._editor.get_resolved_field(format).text
        return QSizeF(metrics.horizontalAdvance(text) + 2 * _FIELD_PADDING, metrics.height())

    @override
    @catch_exceptions
    def drawObject(
        self,
        painter: QPainter,
        rect: QRectF | QRect,
        document: QTextDocument,
        position: int,
        format: QTextFormat,
    ) -> None:
        resolved_field = self._editor.get_resolved_field(format)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(get_colour("rose" if resolved_field.problem else "tint"))
        painter.drawRoundedRect(rect, _FIELD_RADIUS, _FIELD_RADIUS)
        painter.setPen(get_colour("danger" if resolved_field.problem else "accent"))
        painter.setFont(document.defaultFont())
        painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, resolved_field.text)
        painter.restore()


class TextEditor(QTextEdit):
    """As tall as its text. Without `clipboard`, it edits one paragraph of plain text."""

    spans_committed = Signal(object)  # after the debounce delay, on focus loss and on a shortcut
    focused = Signal()
    cursor_moved = Signal()  # by a key
    return_pressed = Signal()  # in plain text only

    def __init__(
        self, accessible_name: str, style: str = "", clipboard: SpanClipboard | None = None
    ) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True, undoRedoEnabled=False)
        self.setObjectName(style)
        self.setAccessibleName(accessible_name)
        self.setPlaceholderText(accessible_name)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._clipboard = clipboard
        self._fields: list[Field] = []  # indexed by _FIELD_INDEX_PROPERTY
        self._resolved_fields: Mapping[Field, ResolvedField] = {}
        self._commit_timer = create_debounce_timer(self, self._emit_spans, _COMMIT_DELAY_MS)
        self.document().setDocumentMargin(0)
        layout = self.document().documentLayout()
        if clipboard:
            self._field_renderer = _FieldRenderer(self)
            layout.registerHandler(_FIELD_OBJECT_TYPE, self._field_renderer)
        layout.documentSizeChanged.connect(self._update_height)
        self._replace_spans(())
        self.textChanged.connect(self._commit_timer.start)

    def set_style_name(self, style: str) -> None:
        if style != self.objectName():
            self.setObjectName(style)
            self.style().unpolish(self)
            self.style().polish(self)

    def _update_height(self, size: QSizeF) -> None:
        self.setFixedHeight(max(round(size.height()), self.fontMetrics().height()) + 2)

    def get_resolved_field(self, text_format: QTextFormat) -> ResolvedField:
        report_field = self._fields[text_format.intProperty(_FIELD_INDEX_PROPERTY)]
        return self._resolved_fields.get(report_field, _PENDING_FIELD)

    def set_resolved_fields(self, resolved_fields: Mapping[Field, ResolvedField]) -> None:
        is_changed = any(
            resolved_fields.get(key) != self._resolved_fields.get(key) for key in self._fields
        )
        self._resolved_fields = resolved_fields
        if is_changed:
            self.document().markContentsDirty(0, self.document().characterCount())

    def get_spans(self, document: QTextDocument | None = None) -> tuple[Span, ...]:
        """Return the spans of `document` (default: the editor's), with equal neighbours merged."""
        spans: list[Span] = []

        def append_text(text: str, is_bold: bool = False, is_italic: bool = False) -> None:
            match spans[-1:]:
                case [TextSpan() as last] if (last.is_bold, last.is_italic) == (is_bold, is_italic):
                    spans[-1] = TextSpan(last.text + text, is_bold, is_italic)
                case _ if text:
                    spans.append(TextSpan(text, is_bold, is_italic))

        block = (document or self.document()).firstBlock()
        while block.isValid():
            for fragment in _iter_fragments(block):
                text, text_format = fragment.text(), fragment.charFormat()
                is_field = text_format.hasProperty(_FIELD_INDEX_PROPERTY)
                for is_object, characters in itertools.groupby(text, _OBJECT_CHARACTER.__eq__):
                    if not is_object:
                        append_text(
                            "".join(characters).replace("\u2028", "\n"),
                            text_format.fontWeight() > QFont.Weight.Normal,
                            text_format.fontItalic(),
                        )
                    elif is_field:
                        index = text_format.intProperty(_FIELD_INDEX_PROPERTY)
                        spans.extend(self._fields[index] for _ in characters)
            if (block := block.next()).isValid():
                append_text("\n")
        return tuple(spans)

    def set_spans(self, spans: tuple[Span, ...]) -> None:
        """Show `spans`, unless the user has typed text that is not yet committed."""
        if not self._commit_timer.isActive() and spans != self.get_spans():
            self._replace_spans(spans)

    def set_text(self, text: str) -> None:
        self.set_spans((TextSpan(text),) if text else ())

    def _replace_spans(self, spans: Iterable[Span]) -> None:
        position = self.textCursor().position()
        self.clear()
        cursor, block_format = self.textCursor(), QTextBlockFormat()
        if self._clipboard:
            block_format.setBottomMargin(_PARAGRAPH_SPACING)
            line_height_type = QTextBlockFormat.LineHeightTypes.LineDistanceHeight
            block_format.setLineHeight(_LINE_SPACING, line_height_type.value)
        cursor.setBlockFormat(block_format)
        self._insert_spans(cursor, spans)
        cursor.setPosition(min(position, cursor.position()))
        self.setTextCursor(cursor)
        self._commit_timer.stop()

    def _insert_spans(self, cursor: QTextCursor, spans: Iterable[Span]) -> None:
        for span in spans:
            text_format = QTextCharFormat()
            if isinstance(span, TextSpan):
                if span.is_bold:
                    text_format.setFontWeight(QFont.Weight.Bold)
                text_format.setFontItalic(span.is_italic)
                cursor.insertText(span.text, text_format)
            else:
                text_format.setObjectType(_FIELD_OBJECT_TYPE)
                text_format.setProperty(_FIELD_INDEX_PROPERTY, len(self._fields))
                text_format.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignBaseline)
                self._fields.append(span)
                cursor.insertText(_OBJECT_CHARACTER, text_format)

    def insert_field(self, report_field: Field) -> None:
        self._insert_spans(self.textCursor(), [report_field])
        self.setCurrentCharFormat(QTextCharFormat())
        self.setFocus()
        self.commit_text()

    def toggle_bold(self) -> None:
        is_bold = self.fontWeight() > QFont.Weight.Normal
        self.setFontWeight(QFont.Weight.Normal if is_bold else QFont.Weight.Bold)

    def toggle_italic(self) -> None:
        self.setFontItalic(not self.fontItalic())

    def commit_text(self) -> None:
        if self._commit_timer.isActive():
            self._emit_spans()

    def _emit_spans(self) -> None:
        self._commit_timer.stop()
        self.spans_committed.emit(self.get_spans())

    def _find_field(self, point: QPoint) -> ResolvedField | None:
        text_format = self.document().documentLayout().formatAt(point)
        is_field = text_format.objectType() == _FIELD_OBJECT_TYPE
        return self.get_resolved_field(text_format) if is_field else None

    @override
    def createMimeDataFromSelection(self) -> QMimeData:
        mime_data = super().createMimeDataFromSelection()
        if self._clipboard:
            selection = QTextDocument()
            QTextCursor(selection).insertFragment(self.textCursor().selection())
            self._clipboard.spans = list(self.get_spans(selection))
            self._clipboard.token = secrets.token_bytes()
            mime_data = QMimeData()
            mime_data.setData(_SPANS_MIME_TYPE, self._clipboard.token)
            mime_data.setText(
                "".join(
                    span.text
                    if isinstance(span, TextSpan)
                    else self._resolved_fields.get(span, _PENDING_FIELD).text
                    for span in self._clipboard.spans
                )
            )
        return mime_data

    @override
    def insertFromMimeData(self, source: QMimeData) -> None:
        token = source.data(_SPANS_MIME_TYPE).data()
        if self._clipboard and token and token == self._clipboard.token:
            self._insert_spans(self.textCursor(), self._clipboard.spans)
        else:
            lines = source.text().replace(_OBJECT_CHARACTER, "").splitlines()
            self.insertPlainText(("\n" if self._clipboard else " ").join(lines))

    def _find_format_handler(self, event: QKeyEvent) -> Handler | None:
        handlers = {
            QKeySequence.StandardKey.Bold: self.toggle_bold,
            QKeySequence.StandardKey.Italic: self.toggle_italic,
        }
        matches = (handler for key, handler in handlers.items() if event.matches(key))
        return next(matches, None) if self._clipboard else None

    @override
    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.ShortcutOverride:
            if self._find_format_handler(event):
                event.accept()
                return True
            if event.modifiers() & _SHORTCUT_MODIFIERS:
                self.commit_text()  # so that Save, Undo and Close include the typed text
            if any(
                map(event.matches, (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo))
            ):
                return False  # the project's undo history applies
        return super().event(event)

    @override
    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            resolved_field = self._find_field(event.pos())
            text = resolved_field.problem or resolved_field.description if resolved_field else ""
            QToolTip.showText(event.globalPos(), format_tooltip(text), self)
            return True
        return super().viewportEvent(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if handler := self._find_format_handler(event):
            handler()
        elif not self._clipboard and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.commit_text()
            self.return_pressed.emit()
        else:
            position = self.textCursor().position()
            super().keyPressEvent(event)
            if self.textCursor().position() != position:
                self.cursor_moved.emit()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    @override
    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focused.emit()

    @override
    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.commit_text()
        super().focusOutEvent(event)
