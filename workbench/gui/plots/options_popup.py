"""The popup that edits a figure's options. Every edit is emitted at once."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, override

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QFrame, QWidget

from workbench.data.dataset import Dataset
from workbench.errors import UserError
from workbench.gui.plots.option_fields import AxisRangeEditor, ColourButton
from workbench.gui.widgets import (
    ComboBox,
    DebouncedLineEdit,
    NoteBox,
    create_button,
    create_column_layout,
    create_container,
    create_label,
    create_row_layout,
    create_scroll_area,
    create_separator,
)
from workbench.gui.widgets.flow_widget import FlowWidget
from workbench.project.figure_options import FigureElement, FigureOptions
from workbench.report.figure import Figure, resolve_colour
from workbench.report.figure.styling import list_linked_layers
from workbench.report.names import format_variable_name

_WIDTH = 430
_MARGIN = 14
_MAX_ITEMS_HEIGHT = 200  # more controls scroll
_MAX_COLOUR_BUTTONS = 12
_ELEMENT_LABELS = frozendict(
    {
        FigureElement.POINTS: "Points",
        FigureElement.LINES: "Lines",
        FigureElement.BANDS: "Intervals",
        FigureElement.GRID: "Grid",
    }
)


class OptionsPopup(QFrame):
    options_edited = Signal(object)

    def __init__(self, parent: QWidget, items_view: QWidget | None = None) -> None:
        """`items_view` shows the page's own figure controls, such as the held values."""
        items_view = items_view or QWidget()
        super().__init__(parent, Qt.WindowType.Popup)
        self.setObjectName("popup")
        self.setAccessibleName("Plot options")
        self.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self.setFixedWidth(_WIDTH)
        self._figure: Figure | None = None
        self._options = FigureOptions()
        self._form = QFormLayout(verticalSpacing=7, horizontalSpacing=10)
        self._element_boxes = {
            element: QCheckBox(label) for element, label in _ELEMENT_LABELS.items()
        }
        for check_box in self._element_boxes.values():
            check_box.clicked.connect(self._read_elements)
        self._element_row = create_container(
            create_row_layout(*self._element_boxes.values(), None, spacing=10)
        )
        self._add_row("Show", self._element_row)
        self._label_box = ComboBox("Label points by")
        self._label_box.value_selected.connect(
            lambda name: self._emit_options(replace(self._options, label_variable=name))
        )
        self._add_row("Label points", self._label_box)
        self._colour_buttons = [ColourButton() for _ in range(_MAX_COLOUR_BUTTONS)]
        self._colour_row = FlowWidget()
        for button in self._colour_buttons:
            button.colour_selected.connect(self._set_colour)
        self._colour_row.set_widgets(self._colour_buttons)
        self._add_row("Colours", self._colour_row)
        self._title_edit = self._add_text_row("Title", partial(self._set_title, "title"))
        self._axis_editors: dict[str, tuple[DebouncedLineEdit, AxisRangeEditor]] = {}
        for name in ("x", "y"):
            title_edit = self._add_text_row(f"{name} title", partial(self._set_title, name))
            range_editor = AxisRangeEditor(name)
            range_editor.edited.connect(partial(self._read_axis_range, name))
            self._add_row(f"{name} range", range_editor)
            self._axis_editors[name] = title_edit, range_editor
        self._note_edit = self._add_text_row("Note", self._set_note)
        self._default_texts: dict[str, str] = {}
        self._items_view, self._items_area = items_view, create_scroll_area(items_view)
        items_view.setObjectName("")
        items_view.show()
        self._separator = create_separator()
        self.message_box = NoteBox()
        self._reset_button = create_button(
            "Reset", self._reset_options, "link", "Reset the plot options"
        )
        self.setLayout(
            create_column_layout(
                create_label("Plot options", "strong"),
                self._form,
                self._separator,
                self._items_area,
                self.message_box,
                create_row_layout(self._reset_button, None, create_button("Done", self.close)),
                margins=(_MARGIN, 10, _MARGIN, 10),
                spacing=8,
            )
        )
        self.message_box.hide()

    def _add_row(self, label: str, field: QWidget) -> None:
        self._form.addRow(create_label(label, "muted"), field)

    def _add_text_row(self, label: str, set_text: Callable[[str], None]) -> DebouncedLineEdit:
        edit = DebouncedLineEdit(label)
        edit.setPlaceholderText("none")
        edit.text_committed.connect(set_text)
        self._add_row(label, edit)
        return edit

    def show_options(self, figure: Figure, data: Dataset, has_items: bool = False) -> None:
        self._separator.setVisible(has_items)
        self._items_area.setVisible(has_items)
        original, options = figure.original or figure, figure.options
        self._figure, self._options = figure, options
        self._default_texts = {
            "title": original.title,
            "x": original.x.title,
            "y": original.y.title,
        }
        elements = original.elements
        for element, check_box in self._element_boxes.items():
            check_box.setVisible(element in elements)
            check_box.setChecked(element not in options.hidden_elements)
        is_labelled = any(panel.point_labels for panel in figure.panels)
        self._element_boxes[FigureElement.GRID].setVisible(
            FigureElement.GRID in elements and not is_labelled
        )
        self._form.setRowVisible(self._element_row, bool(elements))
        names = [
            (name, format_variable_name(data, name))
            for name, column in data.columns.items()
            if column.shapes is None
        ]
        label_variable = options.label_variable if options.label_variable in data else ""
        self._label_box.set_options([("", "no labels"), *names], label_variable)
        self._form.setRowVisible(self._label_box, bool(list_linked_layers(original.all_layers)))
        series = list(original.series_colours.items())[:_MAX_COLOUR_BUTTONS]
        for button, (name, colour) in zip(self._colour_buttons, series, strict=False):
            button.show_series(name, dict(options.colours).get(name, resolve_colour(colour)))
        self._colour_row.set_widgets(self._colour_buttons[: len(series)])
        self._form.setRowVisible(self._colour_row, bool(series))
        self._title_edit.set_text(figure.title)
        self._note_edit.set_text(figure.caption)
        for name, (title_edit, range_editor) in self._axis_editors.items():
            axis = getattr(figure, name)
            title_edit.set_text(axis.title)
            if self.message_box.isHidden():
                range_editor.show_options(axis, getattr(options, name))
            self._form.setRowVisible(title_edit, not figure.is_map)
            self._form.setRowVisible(range_editor, not (figure.is_map or axis.is_categorical))
        self._reset_button.setEnabled(options != self._build_default_options())
        self._fit_height()

    def _fit_height(self) -> None:
        items_height = self._items_view.heightForWidth(_WIDTH - 2 * _MARGIN - 2)
        self._items_area.setFixedHeight(min(max(items_height, 0) + 2, _MAX_ITEMS_HEIGHT))
        self.resize(_WIDTH, max(self.heightForWidth(_WIDTH), self.minimumSizeHint().height()))
        self.move(
            self.x(), min(self.y(), self.screen().availableGeometry().bottom() - self.height())
        )

    def open_beside(self, widget: QWidget) -> None:
        """Open to the left of `widget` if the screen has room, so that `widget` stays visible."""
        screen_rect = widget.screen().availableGeometry()
        top_left = widget.mapToGlobal(QPoint(-_WIDTH - 4, 0))
        self.move(
            max(top_left.x(), screen_rect.left()),
            min(top_left.y(), screen_rect.bottom() - self.height()),
        )
        self.show()
        self.focusNextChild()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        for edit in self.findChildren(DebouncedLineEdit):
            edit.editingFinished.emit()  # commits text that is still being debounced
            edit.setModified(False)
        self.message_box.hide()

    def _emit_options(self, options: FigureOptions) -> None:
        self._options = options
        self.options_edited.emit(options)

    def _set_note(self, text: str) -> None:
        if self._figure:
            self._emit_options(replace(self._options, note=self._figure.to_note_option(text)))

    def _set_title(self, name: str, text: str) -> None:
        """Set the title of axis `name`, or that of the figure if `name` is "title"."""
        title = None if text == self._default_texts[name] else text
        changes: dict[str, Any] = {
            name: title if name == "title" else replace(getattr(self._options, name), title=title)
        }
        self._emit_options(replace(self._options, **changes))

    def _read_axis_range(self, name: str) -> None:
        try:
            changes: dict[str, Any] = {
                name: self._axis_editors[name][1].read_options(getattr(self._options, name))
            }
        except UserError as error:
            self.message_box.show_note(str(error), "problem")
            self.message_box.show()
        else:
            self.message_box.hide()
            self._emit_options(replace(self._options, **changes))
        self._fit_height()

    def _read_elements(self) -> None:
        hidden_elements = tuple(
            element
            for element, check_box in self._element_boxes.items()
            if not check_box.isChecked()
        )
        self._emit_options(replace(self._options, hidden_elements=hidden_elements))

    def _set_colour(self, series_name: str, colour: str) -> None:
        colours = dict(self._options.colours) | {series_name: colour}
        chosen_colours = tuple((name, value) for name, value in colours.items() if value)
        self._emit_options(replace(self._options, colours=chosen_colours))

    def _reset_options(self) -> None:
        self.message_box.hide()
        for edit in self.findChildren(DebouncedLineEdit):
            edit.setModified(False)
        self._emit_options(self._build_default_options())

    def _build_default_options(self) -> FigureOptions:
        """Keep the export size, and the colours of groups that only other figures show."""
        names = (self._figure.original or self._figure).series_colours if self._figure else {}
        colours = tuple(pair for pair in self._options.colours if pair[0] not in names)
        return FigureOptions(colours=colours, export=self._options.export)
