"""Reloads or replaces the sources of the open project, and reports files that have changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox

from workbench.data.source import ImportIssue, ImportOptions, Resolution, Source
from workbench.data.source_files import is_source_file_current, list_source_paths
from workbench.errors import format_list, quote_text
from workbench.formats.inherited_options import read_with_inherited_options, remove_options
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.file_monitor import FileMonitor
from workbench.gui.controllers.import_controller import ImportController
from workbench.gui.controllers.step_controller import StepController
from workbench.gui.dialogs.notices import Notice, NoticeDialog
from workbench.gui.dialogs.paths import prompt_open_path
from workbench.gui.dialogs.question import prompt_question
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler
from workbench.project.entry.typed_source import reread_typed_source
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.source_changes import (
    describe_changed_sources,
    find_incompatibilities,
    with_sources_replaced,
)

_MAX_LISTED_INCOMPATIBILITIES = 3


class SourceController:
    def __init__(
        self,
        context: WindowContext,
        state: ProjectState,
        import_controller: ImportController,
        step_controller: StepController,
    ) -> None:
        self._context, self._state, self._import_controller = context, state, import_controller
        self._step_controller = step_controller
        self._monitored_sources: tuple[Source, ...] = ()
        self._monitor = FileMonitor(context.parent, self._check_source_files)
        self._report_version = 0  # the project version that the incompatibility banner refers to
        state.changed.connect(self._handle_state_change)

    def _handle_state_change(self) -> None:
        if self._state.version != self._report_version:
            self._context.banners.remove_banners("replaced")
        if (sources := self._state.project.sources) != self._monitored_sources:
            self._monitored_sources = sources
            self._monitor.set_paths(
                str(path)
                for source in sources
                if source.import_metadata.format
                for path in list_source_paths(Path(source.path))
            )
            self._context.banners.remove_banners("changed")
            self._check_source_files()

    def _check_source_files(self) -> None:
        def show_changes(message: str) -> None:
            self._context.banners.remove_banners("changed")
            if message:
                buttons = [("Reload the data", self.reload_sources)]
                self._context.banners.show_banner("changed", message, "advice", buttons)

        self._context.jobs.submit_job(
            "check sources",
            partial(describe_changed_sources, self._monitored_sources),
            show_changes,
        )

    def _apply_replacements(
        self, replacements: Mapping[Source, Source], message: str, is_new_data: bool = True
    ) -> None:
        """Replace sources as one undoable change. For new data, list what does not fit it."""
        state = self._state
        old_data, old_analysis = state.data, state.create_analysis()

        def analyze_new_data() -> tuple[Project, PipelineResult, list[str]]:
            project = with_sources_replaced(old_analysis.project, replacements)
            analysis = old_analysis.with_project(project)
            messages = find_incompatibilities(old_data, analysis) if is_new_data else []
            return project, analysis.pipeline_result, messages

        def handle_success(result: tuple[Project, PipelineResult, list[str]]) -> None:
            if state.project is not old_analysis.project:  # it was edited during the job
                self._apply_replacements(replacements, message, is_new_data)
                return
            project, pipeline_result, incompatibilities = result
            self._context.banners.remove_banners("file")
            state.update_project(lambda _: project, pipeline_result)
            self._context.status.show_message(message)
            if incompatibilities:
                self._show_incompatibilities(incompatibilities)

        self._context.jobs.submit_job("open", analyze_new_data, handle_success)

    def _show_incompatibilities(self, messages: Sequence[str]) -> None:
        title = "What does not fit the new data"
        lines = [f"{title}:", *(f"• {text}" for text in messages[:_MAX_LISTED_INCOMPATIBILITIES])]
        buttons: list[tuple[str, Handler]] = [("Undo", self._state.undo_change)]
        if len(messages) > _MAX_LISTED_INCOMPATIBILITIES:
            notices = [Notice(text, "advice") for text in messages]
            label = f"Show all {len(messages)}…"
            buttons.insert(
                0, (label, lambda: NoticeDialog(self._context.parent, title, notices).open())
            )
        self._report_version = self._state.version
        self._context.banners.show_banner("replaced", "\n".join(lines), "advice", buttons)

    def _locate_source_file(self, source: Source) -> Path | None:
        """Return the path of `source`, and prompt for it if the file does not exist."""
        if not self._import_controller.has_readable_origin(source):
            self._context.banners.show_banner(
                "file",
                f"{quote_text(source.title)} is stored only in this project, so there is no file "
                "to read again.",
                "advice",
                [("Replace the data…", self.replace_data_from_file)],
            )
            return None
        if Path(source.path).is_file():
            return Path(source.path)
        return prompt_open_path(
            self._context.parent, f"Where is {quote_text(source.file_name)} now?"
        )

    def reload_sources(self) -> None:
        """Read the main, joined and prediction files again. An error leaves all as they were."""
        sources = self._state.project.sources
        file_sources = [source for source in sources if source.import_metadata.format]
        paths = {source: self._locate_source_file(source) for source in file_sources or sources[:1]}
        queue = [(source, path) for source, path in paths.items() if path]
        if not queue:
            return

        def read_next_file(replacements: dict[Source, Source]) -> None:
            if len(replacements) < len(queue):
                source, path = queue[len(replacements)]
                self._import_controller.import_source(
                    path, source.options, lambda new: read_next_file(replacements | {source: new})
                )
                return
            sizes = (f"{new.file_name} ({new.data.size_text})" for new in replacements.values())
            message = f"Reloaded {format_list(sizes)}."
            if names := [source.file_name for source, path in paths.items() if not path]:
                message += f" Not found, so not reloaded: {format_list(names)}."
            self._apply_replacements(replacements, message)

        read_next_file({})

    def replace_data(self, path: Path) -> None:
        """Make `path` the main source, and keep the steps and models."""
        self._import_controller.import_source(
            path, ImportOptions(), self._replace_main_source, self._state.project.source
        )

    def import_clipboard(self) -> None:
        """Open the clipboard's table. If there are steps or models, offer to keep them."""
        if not (path := self._import_controller.write_clipboard_file()):
            return
        if not self._state.is_open or not (
            self._state.project.steps
            or any(model.variable_names for model in self._state.project.models)
        ):
            self._import_controller.open_path(path)
            return
        replace_data = partial(self.replace_data, path)
        prompt_question(
            self._context.parent,
            "Paste a table",
            "Replace this project’s data with the pasted table? Its steps and models are kept.",
            [
                ("&Replace the data", QMessageBox.ButtonRole.AcceptRole, replace_data),
                (
                    "Start a &new project",
                    QMessageBox.ButtonRole.DestructiveRole,
                    partial(self._import_controller.open_path, path),
                ),
            ],
        )

    def replace_data_from_file(self) -> None:
        self._import_controller.prompt_related_source(
            "Choose the data that replaces this project’s", self._replace_main_source
        )

    def replace_data_from_clipboard(self) -> None:
        if path := self._import_controller.write_clipboard_file():
            self.replace_data(path)

    def _replace_main_source(self, source: Source) -> None:
        self._apply_replacements(
            {self._state.project.source: source},
            f"Replaced the data with {quote_text(source.title)} ({source.data.size_text}). The "
            "steps and models are kept.",
        )

    def edit_import_options(self, source: Source | None = None) -> None:
        source = source or self._state.project.source
        if path := self._locate_source_file(source):
            self._import_controller.prompt_import_options(
                path,
                source.options,
                partial(self._apply_import_options, source),
                source.import_metadata.format,
            )

    def resolve_issue(self, source: Source, issue: ImportIssue, resolution: Resolution) -> None:
        """Resolve `issue`. The file is read again unless `resolution` is already applied."""
        if resolution.option == "step":
            self._step_controller.add_step(*resolution.values)
            return
        options = resolution.apply_to_options(source.options)
        if resolution.is_applied:
            remaining_issues = tuple(
                other_issue for other_issue in source.issues if other_issue != issue
            )
            new_source = replace(source, options=options, issues=remaining_issues)
            self._apply_import_options(source, new_source)
        elif source.typed_cells:
            self._apply_import_options(source, reread_typed_source(source, options))
        elif path := self._locate_source_file(source):
            self._import_controller.import_source(
                path, options, partial(self._apply_import_options, source)
            )

    def _apply_import_options(self, old_source: Source, new_source: Source) -> None:
        """Replace `old_source`. If it is the main source, the other files follow its options."""
        main_source, *other_sources = self._state.project.sources

        def read_other_sources() -> dict[Source, Source]:
            replacements = {old_source: new_source}
            for source in other_sources if old_source is main_source else ():
                if source.import_metadata.format and is_source_file_current(source):
                    own_options = remove_options(source.options, old_source.options)
                    result = read_with_inherited_options(Path(source.path), own_options, new_source)
                    if result.options != source.options:
                        replacements[source] = result
            return replacements

        def apply_sources(replacements: dict[Source, Source]) -> None:
            has_file_changed = old_source.digest not in ("", new_source.digest)
            other_names = [source.file_name for source in replacements if source is not old_source]
            message = (
                f"The options also apply to {format_list(other_names)}." if other_names else ""
            )
            if has_file_changed:
                message = f"{new_source.file_name} had changed, and was reloaded. {message}"
            self._apply_replacements(replacements, message, has_file_changed)

        self._context.jobs.submit_job("open", read_other_sources, apply_sources)
