"""A form beside a live preview. OK takes effect once the preview of the form's value is ready."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from workbench.errors import UserError
from workbench.gui.dialogs.base import Dialog
from workbench.gui.dialogs.fields import CheckField, ChoiceField, Field, TextField
from workbench.gui.jobs import JobScheduler
from workbench.gui.widgets import (
    NoteBox,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_label,
    create_row_layout,
)
from workbench.gui.widgets.expression_edit import ExpressionEdit

_PREVIEW_DEBOUNCE_MS = 150
_DIALOG_WIDTH = 960
_DEFAULT_DIALOG_HEIGHT = 520
_FORM_WIDTH = 400
_MULTILINE_FIELD_STRETCH = 100


class FormDialog[V, P](Dialog):
    """Edits a frozen dataclass of type V and shows a preview of type P.

    The keys of `fields` are the names of the dataclass fields to edit.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        ok_text: str,
        scheduler: JobScheduler,
        value: V,
        fields: Mapping[str, Field],
    ) -> None:
        super().__init__(parent, title, ok_text)
        self.scheduler, self.fields, self._initial_value = scheduler, fields, value
        self.message_box = NoteBox()
        self.message_box.hide()
        self._preview_result: tuple[V, P] | None = None
        self._is_preview_pending, self._is_accept_pending, self.is_edited = True, False, False
        self._preview_timer = create_debounce_timer(
            self, self._request_preview, _PREVIEW_DEBOUNCE_MS
        )
        self._form_layout, self._labels = QGridLayout(), dict[str, QWidget]()
        self._form_layout.setContentsMargins(0, 0, 0, 0)
        self._form_layout.setColumnStretch(1, 1)
        for index, (name, field) in enumerate(fields.items()):
            self._labels[name] = create_label(field.name, "muted")
            if isinstance(field, TextField | ChoiceField | CheckField):
                self._form_layout.addWidget(self._labels[name], 2 * index, 0)
                self._form_layout.addWidget(field, 2 * index, 1)
            else:
                self._form_layout.addWidget(self._labels[name], 2 * index, 0, 1, 2)
                self._form_layout.addWidget(field, 2 * index + 1, 0, 1, 2)
                self._form_layout.setRowStretch(2 * index + 1, _MULTILINE_FIELD_STRETCH)
            field.set_value(getattr(value, name))
            field.changed.connect(lambda name=name: self._handle_field_edit(name))
            for editor in field.findChildren(ExpressionEdit):
                editor.submitted.connect(self.accept)
        self._form_layout.setRowStretch(2 * len(fields), 1)
        self.finished.connect(self._cancel_preview)

    def build_layout_with_preview(
        self, preview: QWidget, height: int = _DEFAULT_DIALOG_HEIGHT, *extra_buttons: QWidget
    ) -> None:
        form = create_container(self._form_layout)
        form.setFixedWidth(_FORM_WIDTH)
        preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        preview_layout = create_column_layout(
            create_label("Preview", "muted"), preview, self.message_box
        )
        preview_layout.setStretch(1, 1)
        self.build_layout(
            create_row_layout(form, preview_layout, spacing=18),
            _DIALOG_WIDTH,
            height,
            *extra_buttons,
        )
        next(iter(self.fields.values()), self.ok_button).setFocus(Qt.FocusReason.OtherFocusReason)
        self._preview_timer.start(0)

    def set_field_visible(self, name: str, is_visible: bool) -> None:
        self.fields[name].setVisible(is_visible)
        self._labels[name].setVisible(is_visible)
        is_multiline = not isinstance(self.fields[name], TextField | ChoiceField | CheckField)
        self._form_layout.setRowStretch(
            2 * list(self.fields).index(name) + 1,
            _MULTILINE_FIELD_STRETCH if is_visible and is_multiline else 0,
        )

    def update_dependent_fields(self, name: str) -> None:
        """Hook: update the fields that depend on the edited field `name`."""

    def create_preview_task(self, value: V) -> Callable[[], P]:
        """Return the function that computes the preview of `value` on a worker thread."""
        raise NotImplementedError

    def show_preview(self, preview: P | None) -> None:
        raise NotImplementedError

    def apply_result(self, value: V, preview: P) -> None:
        """Hook: called with the final `value` and its `preview` when the dialog is accepted."""
        raise NotImplementedError

    def _handle_field_edit(self, name: str) -> None:
        self.is_edited = True
        self.update_dependent_fields(name)
        self.schedule_preview()

    def schedule_preview(self) -> None:
        self._preview_result, self._is_preview_pending, self._is_accept_pending = None, True, False
        self.scheduler.cancel_queue("preview")
        self.ok_button.setEnabled(True)
        self._preview_timer.start(_PREVIEW_DEBOUNCE_MS)

    def get_form_value(self) -> V:
        initial_value: Any = self._initial_value
        value: V = replace(
            initial_value, **{name: field.get_value() for name, field in self.fields.items()}
        )
        return value

    def _request_preview(self) -> None:
        self._preview_timer.stop()
        try:
            value = self.get_form_value()
        except UserError as error:
            self._handle_error(error)
            return
        self.scheduler.submit_job(
            "preview",
            self.create_preview_task(value),
            lambda preview: self._handle_preview(value, preview),
            self._handle_error,
        )

    def _handle_preview(self, value: V, preview: P) -> None:
        self._preview_result, self._is_preview_pending = (value, preview), False
        self.message_box.hide()
        self.show_preview(preview)
        if self._is_accept_pending:
            self.accept()

    def _handle_error(self, error: UserError) -> None:
        self._is_preview_pending = self._is_accept_pending = False
        self.ok_button.setEnabled(False)
        self.show_preview(None)
        expressions = (editor.toPlainText().strip() for editor in self.findChildren(ExpressionEdit))
        is_filled_in = self.is_edited and all(expressions)
        self.show_message(str(error), "problem" if is_filled_in else "reading")

    def show_message(self, text: str, tone: str) -> None:
        self.message_box.show_note(text, tone)
        self.message_box.setVisible(bool(text))

    @override
    def accept(self) -> None:
        if preview_result := self._preview_result:
            super().accept()
            self.apply_result(*preview_result)
        elif self._is_preview_pending:
            self._is_accept_pending = True
            if not self.scheduler.is_busy("preview"):
                self._request_preview()

    def _cancel_preview(self) -> None:
        self._preview_timer.stop()
        self.scheduler.cancel_queue("preview")
