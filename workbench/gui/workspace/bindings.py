"""The handlers of the commands that need a workspace."""

from functools import partial

from workbench.gui.commands.catalog import STEP_COMMANDS, Command
from workbench.gui.commands.menus import SECTION_COMMANDS
from workbench.gui.commands.registry import CommandRegistry
from workbench.gui.controllers.context import WindowContext
from workbench.gui.widgets import Handler, TabBar
from workbench.gui.workspace.workspace import Workspace
from workbench.report.view import Section


def create_workspace(
    context: WindowContext, commands: CommandRegistry, section_tabs: TabBar
) -> Workspace:
    """Create a workspace, and register its handlers in `commands`."""
    workspace = Workspace(context, commands, section_tabs)
    commands.handlers |= _collect_handlers(workspace)
    return workspace


def _collect_handlers(workspace: Workspace) -> dict[Command, Handler]:
    state, builder, results = workspace.state, workspace.builder, workspace.results
    sources, exports = workspace.source_controller, workspace.export_controller
    save_project, model_tabs = workspace.save_controller.save_current_project, results.model_tabs
    navigator, figure_view = workspace.navigator, results.figure_view
    model_handlers: dict[Command, Handler] = {
        Command.FIND_VARIABLE: builder.focus_variable_search,
        Command.ADD_INTERACTION: builder.show_interaction_menu,
        Command.EDIT_FORMULA: builder.formula_edit.setFocus,
        Command.NEW_MODEL: model_tabs.add_model,
        Command.DUPLICATE_MODEL: model_tabs.duplicate_model,
        Command.RENAME_MODEL: model_tabs.prompt_model_name,
        Command.DELETE_MODEL: model_tabs.delete_model,
        Command.REFIT_WITHOUT_SELECTION: workspace.dispatcher.refit_without_selection,
        Command.NEXT_MODEL: partial(model_tabs.select_adjacent_model, 1),
        Command.PREVIOUS_MODEL: partial(model_tabs.select_adjacent_model, -1),
    }
    return {
        **{
            command: partial(workspace.run_with_builder, handler)
            for command, handler in model_handlers.items()
        },
        **{
            command: partial(navigator.show_section, section)
            for command, section in zip(SECTION_COMMANDS, Section, strict=True)
        },
        **{
            command: partial(workspace.step_controller.add_step, command.value.step_type)
            for command in STEP_COMMANDS
        },
        Command.IMPORT_OPTIONS: sources.edit_import_options,
        Command.IMPORT_NOTICES: workspace.import_notices.show_all_notices,
        Command.RELOAD: sources.reload_sources,
        Command.REPLACE_FROM_FILE: sources.replace_data_from_file,
        Command.REPLACE_FROM_CLIPBOARD: sources.replace_data_from_clipboard,
        Command.SAVE: partial(workspace.run_after_text_commit, save_project),
        Command.SAVE_AS: partial(
            workspace.run_after_text_commit, partial(save_project, prompt_for_path=True)
        ),
        Command.EXPORT_REGRESSION_TABLE: exports.save_regression_table,
        Command.EXPORT_TABLE: exports.save_table,
        Command.EXPORT_FIGURE: exports.save_figure,
        Command.EXPORT_REPORT: partial(workspace.run_after_text_commit, exports.save_report),
        Command.UPDATE_REPORT: partial(
            workspace.run_after_text_commit, exports.report_exporter.export_report
        ),
        Command.ADD_TO_REPORT: workspace.add_current_item,
        Command.EXPORT_SCRIPT: exports.save_script,
        Command.EXPORT_DATA: exports.save_dataset,
        Command.EXPORT_SHARED_COPY: exports.save_shared_copy,
        Command.UNDO: partial(workspace.run_after_text_commit, state.undo_change),
        Command.REDO: state.redo_change,
        Command.COPY_TABLE: exports.copy_table,
        Command.COPY_FIGURE: exports.copy_figure,
        Command.CLEAR_SELECTION: partial(state.select_rows, ()),
        Command.ENLARGE_FIGURE: lambda: figure_view.set_enlarged(not figure_view.is_enlarged),
        Command.FIGURE_OPTIONS: results.show_figure_options,
        Command.PRESENT: workspace.start_presentation,
        Command.NEXT_VIEW: partial(navigator.show_adjacent_view, 1),
        Command.PREVIOUS_VIEW: partial(navigator.show_adjacent_view, -1),
        Command.TOGGLE_BUILDER: workspace.toggle_builder,
        Command.TOGGLE_DATA: workspace.data_splitter.toggle_data_pane,
        Command.FOCUS_NEXT_PANE: workspace.focus_next_pane,
        Command.EXPLAIN_VIEW: results.explain_button.click,
    }
