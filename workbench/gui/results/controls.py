"""A row of a page's controls.

A widget is reused while its control exists, which preserves focus and unsubmitted text.
"""

import json
from collections.abc import Callable
from typing import override

from PySide6.QtCore import QEvent, QSize
from PySide6.QtWidgets import QCheckBox, QPlainTextEdit, QPushButton, QSizePolicy, QWidget

from workbench.errors import UserError
from workbench.gui.dialogs.fields import CheckList, show_popup
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    ComboBox,
    DebouncedLineEdit,
    ElidedLabel,
    create_button,
    create_column_layout,
    create_debounce_timer,
    create_label,
    create_row_layout,
    escape_mnemonic,
    set_label_text,
)
from workbench.gui.widgets.flow_widget import FlowWidget
from workbench.gui.widgets.slider import OptionSlider
from workbench.gui.widgets.theme import scale_length
from workbench.report.controls import Control, ControlRow
from workbench.report.items import Action

_MAX_COMBO_BOX_WIDTH = 240
_MIN_LINE_EDIT_WIDTH = 64
_MAX_LINE_EDIT_WIDTH = 420
_TEXT_EDIT_WIDTH = 520
_TEXT_EDIT_LINE_COUNT = 4
_FORM_LABEL_LENGTH = 12  # in average characters
_MAX_SUMMARY_LENGTH = 20


def _summarize_selection(control: Control) -> str:
    values = json.loads(control.value)
    labels = [label for value, label in control.options if value in values]
    if len(labels) == len(control.options) > 1:
        return f"All {len(labels):,}"
    if len(summary := ", ".join(labels)) > _MAX_SUMMARY_LENGTH:
        return f"{len(labels):,} of {len(control.options):,}"
    return summary or "None"


class _ControlWidget(QWidget):
    """The editor widget and label of one Control or Action."""

    def __init__(
        self,
        spec: Control | Action,
        on_submit: Callable[[Control | Action, str], None],
        is_form_field: bool,
        is_busy: Callable[[], bool],
    ) -> None:
        super().__init__()
        self.spec = spec
        self._on_submit, self._is_form_field = on_submit, is_form_field
        self._is_busy = is_busy
        self.editor = self._create_editor(spec)
        self.caption = ElidedLabel("muted")
        self.setLayout(create_row_layout(self.caption, self.editor, spacing=5))
        if is_form_field:
            self.editor.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._update_sizes()

    @override
    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and self.layout():
            self._update_sizes()

    def _update_sizes(self) -> None:
        """Set the sizes that depend on the font."""
        metrics, spec, editor = self.fontMetrics(), self.spec, self.editor
        if isinstance(editor, QPlainTextEdit):
            editor.setFixedHeight(metrics.lineSpacing() * _TEXT_EDIT_LINE_COUNT + 12)
        if self._is_form_field:
            self.caption.setFixedWidth(metrics.averageCharWidth() * _FORM_LABEL_LENGTH)
        elif isinstance(editor, DebouncedLineEdit) and isinstance(spec, Control):
            width = metrics.horizontalAdvance(max(spec.value, spec.hint, key=len)) + 34
            editor.setFixedWidth(
                min(max(width, _MIN_LINE_EDIT_WIDTH), scale_length(_MAX_LINE_EDIT_WIDTH))
            )

    @override
    def sizeHint(self) -> QSize:
        is_multiline = isinstance(self.editor, QPlainTextEdit)
        return super().sizeHint().expandedTo(QSize(_TEXT_EDIT_WIDTH if is_multiline else 0, 0))

    def _submit_value(self, value: str = "") -> None:
        self._on_submit(self.spec, value)

    def _create_editor(self, spec: Control | Action) -> QWidget:
        if isinstance(spec, Action):
            return create_button("", self._submit_value)
        if spec.kind == "choice":
            combo_box = ComboBox(spec.label or spec.key, _MAX_COMBO_BOX_WIDTH)
            combo_box.value_selected.connect(self._submit_value)
            return combo_box
        if spec.kind == "slider":
            slider = OptionSlider(self._is_busy)
            slider.value_selected.connect(self._submit_value)
            return slider
        if spec.kind == "check":
            check_box = QCheckBox()
            check_box.clicked.connect(
                lambda is_checked: self._submit_value("yes" if is_checked else "")
            )
            return check_box
        if spec.kind == "several":
            style = "field" if self._is_form_field else ""
            return create_button("", self._show_check_list, style, spec.label)
        if spec.kind == "lines":
            text_edit = QPlainTextEdit()
            text_edit.setAccessibleName(spec.label)
            text_edit.setTabChangesFocus(True)
            text_edit.setMaximumWidth(_TEXT_EDIT_WIDTH)
            text_edit.setMinimumWidth(100)
            self._debounce_timer = create_debounce_timer(
                self, lambda: self._submit_value(text_edit.toPlainText())
            )
            text_edit.textChanged.connect(self._debounce_timer.start)
            return text_edit
        line_edit = DebouncedLineEdit(spec.label)
        line_edit.text_committed.connect(self._submit_value)
        return line_edit

    @property
    def _control(self) -> Control:
        assert isinstance(self.spec, Control), f"expected a Control, got {self.spec!r}"
        return self.spec

    def _show_check_list(self) -> None:
        check_list = CheckList(self._control.label, dict(self._control.options))
        check_list.set_value(json.loads(self._control.value))
        check_list.changed.connect(lambda: self._submit_value(json.dumps(check_list.get_value())))
        show_popup(check_list, self.editor)

    def set_spec(self, spec: Control | Action) -> None:
        self.spec, editor = spec, self.editor
        has_label = isinstance(spec, Control) and (
            spec.kind in ("choice", "entry") or (spec.kind == "several" and self._is_form_field)
        )
        set_label_text(self.caption, spec.label if has_label else "")
        if isinstance(spec, Action):
            if isinstance(editor, QPushButton):
                editor.setText(escape_mnemonic(spec.label))
        elif isinstance(editor, ComboBox):
            editor.set_options(spec.options, spec.value)
        elif isinstance(editor, OptionSlider):
            editor.set_options(spec.label, spec.options, spec.value)
        elif isinstance(editor, QCheckBox):
            editor.setText(escape_mnemonic(spec.label))
            editor.setChecked(bool(spec.value))
        elif isinstance(editor, QPushButton) and self._is_form_field:
            editor.setText(escape_mnemonic(_summarize_selection(spec)))
        elif isinstance(editor, QPushButton):
            editor.setText(
                f"{spec.label}: {len(json.loads(spec.value)):,} of {len(spec.options):,}…"
            )
        elif isinstance(editor, DebouncedLineEdit):
            editor.setPlaceholderText(spec.hint)
            editor.set_text(spec.value)
            self._update_sizes()
        elif isinstance(editor, QPlainTextEdit):
            editor.setPlaceholderText(spec.hint)
            if spec.value != editor.toPlainText() and not (
                editor.hasFocus() and self._debounce_timer.isActive()
            ):
                editor.setPlainText(spec.value)
                self._debounce_timer.stop()


class ControlsView(QWidget):
    def __init__(self, state: ProjectState, on_action: Callable[[Action], None]) -> None:
        super().__init__()
        self._state, self._on_action = state, on_action
        self._control_widgets: dict[tuple[str, str, bool], _ControlWidget] = {}
        self._flow_widget, self._error_label = (
            FlowWidget(10),
            create_label(wrap=True, style="error"),
        )
        self._hint_label = create_label(wrap=True, style="muted")
        self._disclosure_title, self._expanded_titles = "", set[str]()
        self._disclosure_button = create_button("", self._toggle_disclosure, "link")
        self.setLayout(
            create_column_layout(
                self._disclosure_button,
                self._flow_widget,
                self._error_label,
                self._hint_label,
                spacing=3,
            )
        )

    def _toggle_disclosure(self) -> None:
        self._expanded_titles ^= {self._disclosure_title}
        self._update_disclosure()

    def _update_disclosure(self) -> None:
        title = self._disclosure_title
        is_expanded = not title or title in self._expanded_titles
        self._disclosure_button.setText(f"{'▾' if is_expanded else '▸'} {title}")
        self._disclosure_button.setAccessibleName(title)
        self._disclosure_button.setVisible(bool(title))
        self._flow_widget.setVisible(is_expanded and bool(self._control_widgets))

    def _handle_submit(self, spec: Control | Action, value: str) -> None:
        try:
            if isinstance(spec, Action):
                self._on_action(spec)
            else:
                self._state.update_project(lambda project: spec.apply_value(project, value))
            set_label_text(self._error_label, "")
        except UserError as error:
            set_label_text(self._error_label, str(error))

    def show_item(self, item: ControlRow) -> None:
        specs_by_key = {
            ("action", spec.label, item.is_form)
            if isinstance(spec, Action)
            else (spec.kind, spec.key, item.is_form): spec
            for spec in item.controls
        }
        previous_widgets = self._control_widgets
        self._control_widgets = {
            key: previous_widgets.pop(key)
            if key in previous_widgets
            else _ControlWidget(
                spec, self._handle_submit, item.is_form, lambda: self._state.is_stale
            )
            for key, spec in specs_by_key.items()
        }
        for key, spec in specs_by_key.items():
            self._control_widgets[key].set_spec(spec)
        self._flow_widget.is_stacked, self._disclosure_title = item.is_form, item.disclosure
        self._flow_widget.set_widgets(list(self._control_widgets.values()))
        self._update_disclosure()
        for widget in previous_widgets.values():
            widget.deleteLater()
        set_label_text(self._error_label, "")
        set_label_text(self._hint_label, item.hint)
