"""The builder, results and data panes, and the commands that involve more than one of them."""

from functools import cached_property
from typing import override

from PySide6.QtCore import QByteArray, QEvent, QSettings, Qt
from PySide6.QtWidgets import QApplication, QSplitter, QStackedWidget

from workbench.gui.builder.pane import ModelBuilder
from workbench.gui.chrome.top_bar import SIDEBAR_WIDTH
from workbench.gui.commands.catalog import Precondition
from workbench.gui.commands.registry import CommandRegistry
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.entry_controller import EntryController
from workbench.gui.controllers.export_controller import ExportController
from workbench.gui.controllers.import_controller import ImportController
from workbench.gui.controllers.import_notices import ImportNotices
from workbench.gui.controllers.save_controller import SaveController
from workbench.gui.controllers.source_controller import SourceController
from workbench.gui.controllers.step_controller import StepController
from workbench.gui.grid.pane import DataPane
from workbench.gui.results.item_commands import AddToReport, ItemCommand
from workbench.gui.results.pane import ResultsPane
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler, TabBar
from workbench.gui.widgets.theme import scale_length
from workbench.gui.workspace.action_dispatcher import ActionDispatcher
from workbench.gui.workspace.data_splitter import DataSplitter
from workbench.gui.workspace.navigator import DOCUMENT, Navigator
from workbench.project.initial_model import create_initial_model
from workbench.project.view_id import ViewId
from workbench.report.items import Action
from workbench.report.view import Section
lazy from workbench.gui.report.editor import ReportEditor
lazy from workbench.gui.workspace.presenter import Presenter

_WIDTH_SETTING = "panes/across"
_DEFAULT_RESULTS_WIDTH = 1100
_MIN_SIDEBAR_WIDTH = 290


class Workspace(QSplitter):
    def __init__(
        self, context: WindowContext, commands: CommandRegistry, section_tabs: TabBar
    ) -> None:
        super().__init__()
        self._context = context
        self.state = state = ProjectState(context.jobs)
        self.save_controller = SaveController(context, state)
        self.import_controller = ImportController(context, state, self.save_controller)
        self.step_controller: StepController = StepController(
            context,
            state,
            self.import_controller,
            lambda: self.builder.variables.current_name,
            self.scroll_to_variable,
        )
        self.source_controller = SourceController(
            context, state, self.import_controller, self.step_controller
        )
        self.import_notices = ImportNotices(context, state, self.source_controller)
        self.builder: ModelBuilder = ModelBuilder(state, self.step_controller)
        self.results = ResultsPane(state, self.execute_action)
        self.export_controller = ExportController(
            context, state, self.results, self.source_controller, self.save_controller
        )
        self.data_pane = DataPane(
            state,
            self.step_controller,
            self.export_controller,
            EntryController(context, state),
            self.source_controller.import_clipboard,
            commands,
        )
        self.data_splitter = DataSplitter(self.results, self.data_pane)
        self.report_editor: ReportEditor | None = None  # created when first shown
        self._sidebar = QStackedWidget()
        self._sidebar.addWidget(self.builder)
        self._sidebar.setMinimumWidth(scale_length(_MIN_SIDEBAR_WIDTH))
        self.addWidget(self._sidebar)
        self.addWidget(self.data_splitter)
        self.setHandleWidth(1)
        self.setStretchFactor(1, 1)
        self.setCollapsible(1, False)
        self.setSizes([SIDEBAR_WIDTH, _DEFAULT_RESULTS_WIDTH])
        if isinstance(saved_state := QSettings().value(_WIDTH_SETTING), QByteArray):
            self.restoreState(saved_state)
        self.dispatcher = ActionDispatcher(
            state,
            context.status,
            self.data_pane,
            self.export_controller,
            self.import_controller,
            self.source_controller,
            self.step_controller,
        )
        self.navigator = Navigator(state, section_tabs, self.results.view_tabs)
        self.navigator.destination_changed.connect(self._show_destination_panes)
        self.results.figure_view.enlarged_changed.connect(self._update_data_pane)
        self.save_controller.session_started.connect(self.reset_panes)
        self.results.explain_button.clicked.connect(self.data_splitter.restore_height)
        self.results.page_scroll_area.overflowed.connect(self.data_splitter.release_height)
        self.results.figure_column.overflowed.connect(self.data_splitter.release_height)
        state.changed.connect(self._expand_results_pane)

    @override
    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange and self.count():
            min_width = scale_length(_MIN_SIDEBAR_WIDTH)
            if min_width != self._sidebar.minimumWidth():
                self._sidebar.setMinimumWidth(min_width)
                self._set_sidebar_expanded(self._sidebar.isHidden() or self.sizes()[0] > 0)

    @cached_property
    def presenter(self) -> Presenter:
        return Presenter(self._context, self.state)

    def start_presentation(self) -> None:
        if self.navigator.current == DOCUMENT and self.report_editor:
            self.commit_typed_text()
            self.presenter.show_report(self.report_editor.session.selected_id)
        else:
            item = self.results.get_current_item()
            self.presenter.show_page(item.key if item else "")

    def reset_panes(self) -> None:
        """Reset the search fields, scroll position and pane heights for a newly opened file."""
        self.builder.variables.search.clear()
        self.data_pane.show_first_values()
        self.builder.focus_variable_search()
        self.data_splitter.reset_layout(is_maximized=self._is_awaiting_model)
        self.data_pane.start_entry_if_blank()

    @property
    def _is_awaiting_model(self) -> bool:
        """Whether the Summary view has only the empty model, so the data pane is enlarged."""
        state = self.state
        return state.view == ViewId.SUMMARY and state.project.models == (
            create_initial_model(state.project.source),
        )

    def _expand_results_pane(self) -> None:
        if not self._is_awaiting_model:
            self.data_splitter.restore_height()

    def _show_destination_panes(self) -> None:
        destination = self.navigator.current
        focused_widget = self.window().focusWidget()
        if (
            focused_widget
            and self._sidebar.isAncestorOf(focused_widget)
            and not destination.shows_builder
        ):
            focused_widget.clearFocus()  # hiding it would move the focus to the section tabs
        if destination == DOCUMENT:
            self.report_editor = self.report_editor or self._create_report_editor()
            self._sidebar.setCurrentWidget(self.report_editor.sidebar)
        else:
            self._sidebar.setCurrentWidget(self.builder)
        self._sidebar.setVisible(destination.shows_builder or destination == DOCUMENT)
        self.results.set_mode(destination == DOCUMENT, destination.shows_builder)
        self._update_data_pane()

    def _create_report_editor(self) -> ReportEditor:
        editor = ReportEditor(
            self.state, self.execute_action, self.export_controller.report_exporter
        )
        self._sidebar.addWidget(editor.sidebar)
        self.results.add_document_widgets(editor, editor.export_bar)
        return editor

    def add_current_item(self) -> None:
        if (item := self.results.get_current_item()) is not None:
            self.execute_action(AddToReport(item))

    def commit_typed_text(self) -> None:
        """Store the text that is being typed in a cell or in the report in the project."""
        self.data_pane.grid.commit_editor()
        if self.report_editor:
            self.report_editor.document_view.commit_text()

    def run_after_text_commit(self, handler: Handler) -> None:
        self.commit_typed_text()
        handler()

    def _update_data_pane(self) -> None:
        self.data_splitter.set_suspended(
            self.navigator.current.section == Section.REPORT or self.results.figure_view.is_enlarged
        )

    def run_with_builder(self, handler: Handler) -> None:
        """Call `handler` with the builder on screen, opening the Model section if necessary."""
        if not self.navigator.current.shows_builder:
            self.navigator.show_section(Section.MODEL)
        if not self.sizes()[0]:
            self._set_sidebar_expanded(True)
        handler()

    def scroll_to_variable(self, name: str) -> None:
        """Scroll the variable list and the data grid to the variable `name`."""
        if name in self.state.data:
            self.builder.variables.select_variable(name)
            self.data_pane.scroll_to_column(name)

    def show_variable(self, name: str) -> None:
        """Show the values of `name`, and select it in the variable list."""
        self.data_pane.show_first_values()
        self.data_splitter.expand_data_pane()
        self.scroll_to_variable(name)
        self.run_with_builder(self.builder.variables.list_view.setFocus)

    def get_satisfied_preconditions(self) -> set[Precondition]:
        state = self.state
        if not state.is_open:
            return set()
        are_results_current = not state.is_stale and state.is_data_current
        preconditions = {
            Precondition.PROJECT: True,
            Precondition.DATA: state.is_data_current,
            Precondition.RESULTS: are_results_current,
            Precondition.MODEL: are_results_current
            and state.project.model.formula.outcome is not None,
            Precondition.TABLE: not state.is_stale and self.results.get_current_table() is not None,
            Precondition.FIGURE: not state.is_stale
            and state.page is not None
            and state.page.figure is not None,
            Precondition.ITEM: not state.is_stale and self.results.get_current_item() is not None,
            Precondition.SELECTION: state.is_data_current and len(state.selection) > 0,
            Precondition.UNDO: state.can_undo,
            Precondition.REDO: state.can_redo,
        }
        return {name for name, is_satisfied in preconditions.items() if is_satisfied}

    def execute_action(self, action: Action | ItemCommand) -> None:
        self.dispatcher.execute_action(action)

    def toggle_builder(self) -> None:
        if self._sidebar.isHidden():
            self.run_with_builder(self.builder.focus_variable_search)
        else:
            self._set_sidebar_expanded(not self.sizes()[0])

    def _set_sidebar_expanded(self, is_expanded: bool) -> None:
        width = scale_length(SIDEBAR_WIDTH)
        self.setSizes([width, self.width() - width] if is_expanded else [0, 1])

    def focus_next_pane(self) -> None:
        focused_widget = QApplication.focusWidget()
        panes = [
            pane
            for pane in (
                self._sidebar.currentWidget() or self.builder,
                self.results,
                self.data_pane,
            )
            if not pane.visibleRegion().isEmpty()
        ]
        current_index = next(
            (
                index
                for index, pane in enumerate(panes)
                if focused_widget and pane.isAncestorOf(focused_widget)
            ),
            -1,
        )
        if panes:
            panes[(current_index + 1) % len(panes)].setFocus(Qt.FocusReason.TabFocusReason)

    def close_session(self) -> None:
        """Save the pane sizes and delete temporary files. Call only when no job is running."""
        if self.state.is_open:
            QSettings().setValue(_WIDTH_SETTING, self.saveState())
            self.data_splitter.save_height()
        self.save_controller.close_session()
        self.import_controller.delete_temporary_files()
