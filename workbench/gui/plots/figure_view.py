"""A figure with its title, legend, caption and hover tooltip."""

import html

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QToolTip, QWidget

from workbench.data.column import Kind
from workbench.errors import truncate_text
from workbench.gui.plots.canvas import Canvas
from workbench.gui.plots.layer_item import to_qt_colour
from workbench.gui.plots.panel_grid import PanelGrid
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    create_button,
    create_column_layout,
    create_container,
    create_debounce_timer,
    create_label,
    create_row_layout,
    format_tooltip,
    set_label_text,
)
from workbench.project.figure_options import FigureOptions
from workbench.report.figure import Figure, Line, PolygonLayer
from workbench.report.numbers import format_significant
lazy from workbench.gui.plots.options_popup import OptionsPopup

_HOVER_DEBOUNCE_MS = 60
_MAX_TOOLTIP_VARIABLES = 10
_VARIABLE_SIGNIFICANT_DIGITS = 5
_MAP_VALUE_SIGNIFICANT_DIGITS = 4
_MAX_LEGEND_ENTRIES = 24
_ROW_SPACING = 3
_LEGEND_LABEL_LENGTHS = ((3, 60), (8, 44))  # (maximum entry count, maximum label length)
_LONG_LEGEND_LABEL_LENGTH = 26  # for legends with more entries


class FigureView(QWidget):
    options_changed = Signal(str, object)  # the figure's key, and its new FigureOptions
    enlarged_changed = Signal(bool)  # whether the user asks for the plot to fill the pane
    option_items_changed = Signal(object)  # the page's `figure_option_items`

    def __init__(self, state: ProjectState, option_items_view: QWidget) -> None:
        """The options popup embeds `option_items_view`, which follows `option_items_changed`."""
        super().__init__()
        self._state, self._option_items_view = state, option_items_view
        option_items_view.setParent(self)
        option_items_view.hide()
        self.title_label, self.panel_grid = (
            create_label(style="strong", wrap=True),
            PanelGrid(state.jobs),
        )
        self.options_popup: OptionsPopup | None = None
        self.options_button = create_button("Options", self.show_options, "link", "Plot options")
        self.enlarge_button = create_button(
            "Enlarge", lambda: self.set_enlarged(not self.is_enlarged), "link"
        )
        self.is_enlarged = self._is_caption_collapsed = False
        self.legend_label, self.caption_label = (
            create_label(wrap=True),
            create_label(style="small", wrap=True),
        )
        self.legend_label.setTextFormat(Qt.TextFormat.RichText)
        self.legend_label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        header = create_row_layout(
            self.title_label,
            self.options_button,
            self.enlarge_button,
            spacing=2,
        )
        header.setStretch(0, 1)
        layout = create_column_layout(
            header,
            self.panel_grid,
            self.legend_label,
            self.caption_label,
            spacing=_ROW_SPACING,
        )
        layout.setStretch(1, 1)
        self._body = create_container(layout)
        self.setLayout(create_column_layout(self._body))
        self.options_changed.connect(self._store_options)
        self._hovered_canvas, self._cursor_position = self.canvas, QPointF()
        self._hover_timer = create_debounce_timer(self, self._show_tooltip, _HOVER_DEBOUNCE_MS)
        self.panel_grid.mouse_moved.connect(self._handle_mouse_move)
        self.panel_grid.rows_selected.connect(
            lambda rows: None if state.is_stale else state.select_rows(rows)
        )
        state.selection_changed.connect(lambda: self.panel_grid.show_selection(state.selection))

    @property
    def canvas(self) -> Canvas:
        """The canvas of the first panel."""
        return self.panel_grid.canvases[0]

    def set_enlarged(self, is_enlarged: bool) -> None:
        self.is_enlarged = is_enlarged
        self.enlarge_button.setText("Restore" if is_enlarged else "Enlarge")
        self.enlarged_changed.emit(is_enlarged)

    def set_caption_collapsed(self, is_collapsed: bool) -> None:
        """A collapsed caption is hidden, and is the tooltip of the title."""
        self._is_caption_collapsed, caption = is_collapsed, self.caption_label.text()
        self.caption_label.setVisible(bool(caption) and not is_collapsed)
        self.title_label.setToolTip(format_tooltip(caption) if is_collapsed else "")

    def measure_collapsed_caption(self, width: int) -> int:
        """Return the height that expanding the caption would add at `width`."""
        if self._is_caption_collapsed and self.caption_label.text():
            return self.caption_label.heightForWidth(width) + _ROW_SPACING
        return 0

    def show_options(self) -> None:
        if (figure := self.panel_grid.figure) is None or self._body.isHidden():
            return
        if self.options_popup is None:
            self.options_popup = OptionsPopup(self, self._option_items_view)
            self.options_popup.options_edited.connect(self._emit_options)
        self._update_popup(self.options_popup, figure)
        self.options_popup.open_beside(self)

    def _update_popup(self, popup: OptionsPopup, figure: Figure) -> None:
        items = self._state.page.figure_option_items if self._state.page else []
        self.option_items_changed.emit(items)
        popup.show_options(figure, self._state.data, has_items=bool(items))

    def _emit_options(self, options: FigureOptions) -> None:
        if self.panel_grid.figure:
            self.options_changed.emit(self.panel_grid.figure.key, options)

    def _store_options(self, key: str, options: FigureOptions) -> None:
        page = self._state.page
        if page and page.figure and page.figure.key == key and (subject := page.figure_subject):
            self._state.update_project(
                lambda project: project.with_figure_options(subject, options)
            )

    def show_figure(self, figure: Figure | None) -> None:
        self._body.setVisible(figure is not None)
        if self.options_popup and self.options_popup.isVisible():
            if figure is None:
                self.options_popup.close()
            else:
                self._update_popup(self.options_popup, figure)
        if figure is None:
            return
        self.title_label.setText(figure.title)
        entries = [
            (
                layer.label,
                to_qt_colour(layer.colour).name(),
                "━" if isinstance(layer, Line) else "●",
            )
            for layer in figure.legend_layers
        ]
        entries += [
            (text, fill, "■")
            for layer in figure.layers
            if isinstance(layer, PolygonLayer)
            for text, fill in layer.legend_entries
        ]
        max_label_length = next(
            (length for max_count, length in _LEGEND_LABEL_LENGTHS if len(entries) <= max_count),
            _LONG_LEGEND_LABEL_LENGTH,
        )
        html_entries = (
            f'<span style="color:{fill}">{symbol}</span>&nbsp;'
            + html.escape(truncate_text(text, max_label_length)).replace(" ", "&nbsp;")
            for text, fill, symbol in entries[:_MAX_LEGEND_ENTRIES]
        )
        title = [f"{html.escape(figure.legend_title)}:"] if entries and figure.legend_title else []
        set_label_text(self.legend_label, " &nbsp; ".join([*title, *html_entries]))
        QToolTip.hideText()
        self.caption_label.setText(figure.caption)
        self.set_caption_collapsed(self._is_caption_collapsed)
        self.panel_grid.show_figure(figure)
        self.panel_grid.show_selection(self._state.selection)

    def get_zoomed_ranges(self) -> tuple[tuple[float, float], tuple[float, float]] | None:
        x_range, y_range = self.canvas.view_box.viewRange()
        return (
            ((x_range[0], x_range[1]), (y_range[0], y_range[1])) if self.canvas.is_zoomed else None
        )

    def _handle_mouse_move(self, canvas: Canvas, scene_point: QPointF) -> None:
        self._hovered_canvas, self._cursor_position = canvas, QPointF(scene_point)
        self._hover_timer.start()

    def build_tooltip_text(self, scene_point: QPointF) -> str:
        """Return the tooltip text for the row at `scene_point`, or an empty string."""
        canvas = self._hovered_canvas if self._hovered_canvas.isVisible() else self.canvas
        figure, data = canvas.figure, self._state.data
        is_in_plot = canvas.view_box.sceneBoundingRect().contains(scene_point)
        if (
            self._state.is_stale
            or not (figure and is_in_plot)
            or (row_index := canvas.find_row_at_point(canvas.view_box.mapSceneToView(scene_point)))
            is None
        ):
            return ""
        lines = [f"Row {data.row_numbers[row_index]:,}"]
        for name in [name for name in figure.tooltip_variables if name in data][
            :_MAX_TOOLTIP_VARIABLES
        ]:
            data_column, text = data[name], data[name].format_cell(row_index)
            if text is not None and data_column.kind == Kind.NUMBER:
                text = format_significant(
                    data_column.values[row_index], _VARIABLE_SIGNIFICANT_DIGITS
                )
            lines.append(f"{name}: {'missing' if text is None else text}")
        if (polygon_layer := canvas.map_item.polygon_layer) and polygon_layer.values is not None:
            text = format_significant(
                polygon_layer.values[row_index], _MAP_VALUE_SIGNIFICANT_DIGITS
            )
            lines.append(f"{figure.title}: {text}")
        return "\n".join(lines)

    def _show_tooltip(self) -> None:
        QToolTip.showText(
            QCursor.pos(),
            format_tooltip(self.build_tooltip_text(self._cursor_position)).replace(
                "<qt>", '<qt style="white-space:pre">'
            ),
            self.panel_grid,
        )
