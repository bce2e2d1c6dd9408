"""The data pane. Its sort order and row filter affect only the display, never a model."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QSizePolicy, QStackedWidget, QWidget

from workbench.data.arrays import Ints
from workbench.data.multiple_answers import is_select_all
from workbench.data.steps.answers import MAX_SCORED_WORDS
from workbench.errors import format_count
from workbench.gui.commands.catalog import Command
from workbench.gui.commands.menus import DATA_MENU
from workbench.gui.commands.registry import CommandRegistry
from workbench.gui.controllers.entry_controller import EntryController
from workbench.gui.controllers.export_controller import ExportController
from workbench.gui.controllers.step_controller import StepController
from workbench.gui.grid.codebook import CodebookView
from workbench.gui.grid.editable_grid import EditableGrid
from workbench.gui.grid.grid_commands import GridCommands
from workbench.gui.grid.steps import StepList
from workbench.gui.state import ProjectState
from workbench.gui.widgets import (
    ElidedLabel,
    Handler,
    TabBar,
    add_menu_item,
    create_button,
    create_column_layout,
    create_container,
    create_menu_button,
    create_row_layout,
    create_separator,
)
from workbench.gui.widgets.data_grid import DEFAULT_COLUMN_DIGITS
from workbench.project.entry.typed_source import is_blank_source

_VALUES_TAB, _CODEBOOK_TAB, _STEPS_TAB = range(3)
_TYPED_BLANK_COUNTS = (20, 6)  # rows and columns after a typed table


class DataPane(QWidget):
    toggle_requested = Signal()
    expansion_requested = Signal()

    def __init__(
        self,
        state: ProjectState,
        step_controller: StepController,
        export_controller: ExportController,
        entry_controller: EntryController,
        import_clipboard: Handler,
        commands: CommandRegistry,
    ) -> None:
        super().__init__()
        self._state, self._step_controller = state, step_controller
        self.grid, self.codebook, self.step_list = (
            EditableGrid(),
            CodebookView(state),
            StepList(state, step_controller),
        )
        self.grid_commands = GridCommands(
            self.grid, state, entry_controller, export_controller, import_clipboard
        )
        self._previous_sort_order = self.grid.sort_order
        self._stack = QStackedWidget()
        for widget in (self.grid, self.codebook, self.step_list):
            self._stack.addWidget(widget)
        self._row_filter: Ints | None = None
        self._filter_description, self._is_syncing_selection = "", False
        self.summary_label, self.tabs = ElidedLabel("muted"), TabBar("Data views", "parts")
        self.filter_button = create_button("", self._toggle_row_filter, "link")
        self.search_edit = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.search_edit.setMaximumWidth(190)
        self.search_edit.setAccessibleName("Search the codebook")
        self._edit_button = create_button("Edit variable…", self.codebook.request_edit, "link")
        self._add_step_button = create_menu_button(
            "Add a step…", lambda menu: commands.populate_menu(menu, DATA_MENU), "icon"
        )
        self.is_expanded = True
        self._toggle_button = create_button(
            "", self.toggle_requested.emit, "section", "Show or hide the data (F10)"
        )
        toolbar = create_row_layout(
            self._toggle_button,
            self.summary_label,
            self.filter_button,
            None,
            self.search_edit,
            self._edit_button,
            self._add_step_button,
            commands.create_button(Command.COMPUTE, "Compute"),
            commands.create_button(Command.FILTER, "Filter"),
            self.tabs,
            margins=(13, 1, 8, 1),
            spacing=10,
        )
        title_bar = create_container(toolbar, "dataBar")
        title_bar.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._body = create_container(
            create_column_layout(create_separator(), self._stack, spacing=0)
        )
        self.setLayout(create_column_layout(title_bar, self._body, spacing=0))
        self.setFocusProxy(self.tabs)
        self.tabs.tab_selected.connect(self._show_tab)
        self.tabs.tab_selected.connect(self.expansion_requested)
        self.tabs.tabBarClicked.connect(self.expansion_requested)
        self.search_edit.textChanged.connect(self.codebook.set_search_text)
        self.codebook.edit_requested.connect(partial(step_controller.add_step, "define"))
        self.grid.horizontalHeader().sectionClicked.connect(self._toggle_sort_order)
        self.grid.selectionModel().selectionChanged.connect(self._handle_grid_selection)
        self.grid.horizontalHeader().sectionDoubleClicked.connect(self._edit_column_name)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(self._show_context_menu)
        self.grid.horizontalHeader().setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.horizontalHeader().customContextMenuRequested.connect(self._show_header_menu)
        state.project_opened.connect(self.grid.discard_editors)
        state.data_changed.connect(self._show_data)
        state.selection_changed.connect(self._show_selection)

    def set_expanded(self, is_expanded: bool) -> None:
        """Show the current tab's content, or only the title bar. The splitter sets the height."""
        self.is_expanded = is_expanded
        self._body.setVisible(is_expanded)
        self._toggle_button.setText("▾ Data" if is_expanded else "▸ Data")
        self._update_toolbar()

    def show_first_values(self) -> None:
        self.search_edit.clear()
        self._show_tab(_VALUES_TAB)
        self.grid.scrollTo(self.grid.data_model.index(0, 0))

    def start_entry_if_blank(self) -> None:
        if is_blank_source(self._state.project.source):
            self.grid.edit_name(0)

    def scroll_to_column(self, name: str) -> None:
        position = self.grid.horizontalHeader().sectionPosition(self._state.data.names.index(name))
        self.grid.horizontalScrollBar().setValue(position)

    def _show_tab(self, index: int) -> None:
        self._stack.setCurrentIndex(index)
        self._update_toolbar()

    def _show_data(self) -> None:
        data, grid = self._state.data, self.grid
        has_same_rows = data.row_numbers is grid.data_model.dataset.row_numbers
        self._state.jobs.cancel_queue("sort")
        if not has_same_rows:
            self._row_filter, grid.selection_mask, grid.sort_order = None, None, ("", False)
            self._clear_grid_selection()
        is_typed = bool(self._state.pipeline_result.source.typed_cells)
        model, grid.min_column_digits = grid.data_model, DEFAULT_COLUMN_DIGITS * is_typed
        model.blank_row_count, model.blank_column_count = (
            _TYPED_BLANK_COUNTS if is_typed else (1, 1)
        )
        grid.show_data(data, model.row_order if has_same_rows else None)
        # Rows do not move under the cursor while the user edits them.
        if grid.sort_order[0] and not grid.isAncestorOf(self.window().focusWidget() or self):
            self._update_row_order()
        self._update_toolbar()

    def _update_toolbar(self) -> None:
        state, tab_index = self._state, self._stack.currentIndex()
        pipeline_result, selected_count = state.pipeline_result, len(state.selection)
        phrases = [pipeline_result.source.title, state.data.size_text]
        if pipeline_result.step_error:
            phrases.append(f"before step {pipeline_result.step_error.index + 1}, which is broken")
        if self._row_filter is not None:
            phrases.append(
                f"showing the {format_count(len(self._row_filter), 'row')} "
                f"{self._filter_description}"
            )
        elif selected_count:
            phrases.append(f"{selected_count:,} selected")
        self.summary_label.setText(" · ".join(phrases))
        self.filter_button.setText(
            "Show only these" if self._row_filter is None else "Show all rows"
        )
        self.filter_button.setVisible(
            tab_index == _VALUES_TAB and (self._row_filter is not None or selected_count > 0)
        )
        step_count = len(pipeline_result.steps)
        steps_title = f"Steps ({step_count})" if step_count else "Steps"
        self.tabs.set_tabs(["Values", "Codebook", steps_title], tab_index)
        self.search_edit.setVisible(self.is_expanded and tab_index == _CODEBOOK_TAB)
        self._edit_button.setVisible(self.is_expanded and tab_index == _CODEBOOK_TAB)
        self._add_step_button.setVisible(tab_index == _STEPS_TAB)

    def set_row_filter(self, row_indices: Ints | None, description: str = "") -> None:
        """Show only `row_indices`, or all rows if None. `description` goes in the toolbar."""
        self._row_filter, self._filter_description = row_indices, description
        self._show_tab(_VALUES_TAB)
        self.expansion_requested.emit()
        self._update_row_order()

    def _toggle_row_filter(self) -> None:
        self.set_row_filter(self._state.selection if self._row_filter is None else None, "selected")

    def _toggle_sort_order(self, section: int) -> None:
        """Cycle the sort order of column `section`: ascending, descending, unsorted."""
        if section >= len(self.grid.data_model.names):
            self.grid.edit_name(len(self.grid.data_model.names))
            return
        name, self._previous_sort_order = self.grid.data_model.names[section], self.grid.sort_order
        self._set_sort_order(
            {(name, False): (name, True), (name, True): ("", False)}.get(
                self.grid.sort_order, (name, False)
            )
        )

    def _edit_column_name(self, section: int) -> None:
        """Undo the sort of a double click's first click, and open the name's editor."""
        if section < len(self.grid.data_model.names):
            self._set_sort_order(self._previous_sort_order)
            self.grid.edit_name(section)

    def _set_sort_order(self, sort_order: tuple[str, bool]) -> None:
        self.grid.sort_order = sort_order
        self._update_row_order()

    def _update_row_order(self) -> None:
        data, row_indices, (name, is_descending) = (
            self._state.data,
            self._row_filter,
            self.grid.sort_order,
        )

        def compute_row_order() -> Ints | None:
            if name not in data:
                return row_indices
            keys = data[name].compute_sort_keys()
            order = np.argsort(
                (keys if row_indices is None else keys[row_indices]) * (-1 if is_descending else 1),
                kind="stable",
            )
            return order if row_indices is None else row_indices[order]

        def apply_row_order(order: Ints | None) -> None:
            self._clear_grid_selection()
            self.grid.show_data(data, order)

        self._state.jobs.submit_job("sort", compute_row_order, apply_row_order)

    def _clear_grid_selection(self) -> None:
        """Clear the grid's Qt selection, which is only an input to `state.selection`."""
        self._is_syncing_selection = True
        self.grid.selectionModel().clearSelection()
        self._is_syncing_selection = False

    def _handle_grid_selection(self) -> None:
        if not self._is_syncing_selection:
            self._is_syncing_selection = True
            self._state.select_rows(self.grid.get_selected_row_indices())
            self._is_syncing_selection = False

    def _show_selection(self) -> None:
        grid, selection = self.grid, self._state.selection
        grid.selection_mask = selection_mask = np.zeros(len(self._state.data), bool)
        selection_mask[selection] = True
        if not self._is_syncing_selection:
            self._clear_grid_selection()
            displayed_mask = (
                selection_mask
                if grid.data_model.row_order is None
                else selection_mask[grid.data_model.row_order]
            )
            if displayed_mask.any():
                grid.verticalScrollBar().setValue(int(displayed_mask.argmax()))
        grid.viewport().update()
        self._update_toolbar()

    def _show_context_menu(self, point: QPoint) -> None:
        index = self.grid.currentIndex()
        if not index.isValid():
            return
        names, menu = self.grid.data_model.names, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.grid_commands.add_cell_items(menu)
        add_menu_item(
            menu,
            "Exclude the selected rows…",
            partial(self._step_controller.add_step, "exclude")
            if len(self._state.selection)
            else None,
        )
        menu.addSeparator()
        if index.column() < len(names):
            name = names[index.column()]
            add_menu_item(
                menu, f"Sort by {name}, ascending", partial(self._set_sort_order, (name, False))
            )
            add_menu_item(
                menu, f"Sort by {name}, descending", partial(self._set_sort_order, (name, True))
            )
            add_menu_item(menu, "The file’s order", partial(self._set_sort_order, ("", False)))
            menu.addSeparator()
        self._add_variable_commands(menu, index.column())
        menu.popup(self.grid.viewport().mapToGlobal(point))

    def _show_header_menu(self, point: QPoint) -> None:
        header = self.grid.horizontalHeader()
        if (section := header.logicalIndexAt(point)) >= 0:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._add_variable_commands(menu, section)
            menu.popup(header.mapToGlobal(point))

    def _add_variable_commands(self, menu: QMenu, column_index: int) -> None:
        self.grid_commands.add_column_items(menu, column_index)
        if column_index >= len(self._state.data.columns):
            return
        name = self._state.data.names[column_index]
        column = self._state.data[name]
        for text, step_type, is_applicable in (
            ("Rename, label, missing codes…", "define", True),
            ("Order and score answers…", "score", 0 < len(column.levels) <= MAX_SCORED_WORDS),
            ("Split into dummies…", "split", is_select_all(column)),
        ):
            if is_applicable:
                add_menu_item(menu, text, partial(self._step_controller.add_step, step_type, name))
