"""Opens data files, pasted tables and projects."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from workbench.data.source import ImportMetadata, ImportOptions, MultipleTablesError, Source
from workbench.errors import UserError
from workbench.files import compute_file_digest, create_temporary_directory
from workbench.formats.inherited_options import read_with_inherited_options
from workbench.formats.registry import read_file
from workbench.gui.chrome.start_screen import add_recent_file, load_example_index
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.save_controller import SaveController
from workbench.gui.dialogs.import_options import ImportDialog
from workbench.gui.dialogs.paths import prompt_open_path
from workbench.gui.dialogs.table_selection import TableSelectionDialog
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler
from workbench.project.entry.typed_source import create_blank_source, is_blank_source
from workbench.project.initial_model import create_initial_model
from workbench.project.pipeline import PipelineResult, run_pipeline
from workbench.project.project import Project
from workbench.project.recovery import SessionInfo
from workbench.project.storage import get_project_title, is_project, load_project

type SourceHandler = Callable[[Source], object]

_ENTRY_HINT = "Type the names, then the values: Tab moves right, and Enter starts the next row."
_SUFFIXES_WITH_IMPORT_OPTIONS = (
    *(".csv", ".tsv", ".txt", ".dat", ".xlsx", ".xls", ".ods"),
    *(".zip", ".gz", ".sav", ".dta", ".shp"),
)


class ImportController:
    def __init__(
        self, context: WindowContext, state: ProjectState, save_controller: SaveController
    ) -> None:
        self._context, self._state, self._save_controller = context, state, save_controller
        self._temporary_directories = ExitStack()
        self._pasted_paths: set[Path] = set()

    def open_path(self, path: Path) -> None:
        """Open a data file or project. The current project stays open until `path` is read."""
        if not is_project(path):
            self.import_source(path, ImportOptions(), self._create_project)
            return
        example = load_example_index().get(path)

        def load_project_and_data() -> tuple[Project, PipelineResult, SessionInfo]:
            info = (
                SessionInfo(example[0], str(path))
                if example
                else SessionInfo(
                    get_project_title(path), str(path.resolve()), compute_file_digest(path)
                )
            )
            return (project := load_project(path)), run_pipeline(project), info

        def start_session(project: Project, result: PipelineResult, info: SessionInfo) -> None:
            self._save_controller.start_session(project, result, info)
            if not example:
                add_recent_file(path)

        def handle_success(result: tuple[Project, PipelineResult, SessionInfo]) -> None:
            version = self._state.saved_version

            def open_current_version() -> None:
                if version == self._state.saved_version:
                    start_session(*result)
                else:  # the user chose to save, possibly to `path`
                    self.open_path(path)

            self._save_controller.confirm_unsaved_changes(open_current_version)

        self._context.jobs.submit_job("open", load_project_and_data, handle_success)

    def create_table(self) -> None:
        """Start a project with a blank table to type into."""
        self._context.jobs.cancel_queue("open")
        self._create_project(create_blank_source())

    def _create_project(self, source: Source) -> None:
        def start_session() -> None:
            project = Project(source, models=(create_initial_model(source),))
            has_file = bool(source.import_metadata.format)
            is_saved = has_file or is_blank_source(source)
            self._save_controller.start_session(
                project, run_pipeline(project), SessionInfo(source.title), is_saved
            )
            if is_blank_source(source):
                self._context.status.show_message(_ENTRY_HINT)
            if has_file:
                add_recent_file(Path(source.path))

        self._save_controller.confirm_unsaved_changes(start_session)

    def import_source(
        self,
        path: Path,
        options: ImportOptions,
        on_success: SourceHandler,
        main_source: Source | None = None,
    ) -> None:
        """Read `path` on a worker thread, and prompt for a table if the file contains several.

        The import options of `main_source` are added to `options` where they apply.
        """

        def import_table(name: str) -> None:
            self.import_source(path, replace(options, table=name), on_success, main_source)

        def handle_error(error: UserError) -> None:
            if isinstance(error, MultipleTablesError):
                TableSelectionDialog(
                    self._context.parent, path.name, error.tables, import_table
                ).open()
                return
            buttons: list[tuple[str, Handler]] = []
            if path.suffix.lower() in _SUFFIXES_WITH_IMPORT_OPTIONS and path.is_file():
                prompt_options = partial(self.prompt_import_options, path, options, on_success)
                buttons.append(("Import options…", prompt_options))
            self._context.banners.show_banner("file", str(error), buttons=buttons)

        self._context.jobs.submit_job(
            "open",
            partial(self._read_source, path, options, main_source),
            on_success,
            handle_error,
        )

    def prompt_related_source(self, title: str, on_success: SourceHandler) -> None:
        """Prompt for a further file, and read it with the main file's options where they apply."""
        if not (path := prompt_open_path(self._context.parent, title)):
            return
        if is_project(path):
            self._context.banners.show_banner(
                "file", f"{path.name} is a project. Choose a data file, such as a CSV file."
            )
        else:
            self.import_source(path, ImportOptions(), on_success, self._state.project.source)

    def _read_source(
        self, path: Path, options: ImportOptions, main_source: Source | None = None
    ) -> Source:
        """Read `path`. A pasted table gets empty import metadata, since its file is temporary."""
        source = (
            read_with_inherited_options(path, options, main_source)
            if main_source
            else read_file(path, options)
        )
        is_pasted = path in self._pasted_paths
        return replace(source, import_metadata=ImportMetadata()) if is_pasted else source

    def prompt_import_options(
        self, path: Path, options: ImportOptions, on_success: SourceHandler, file_format: str = ""
    ) -> None:
        ImportDialog(
            self._context.parent,
            self._context.jobs,
            path.name,
            options,
            partial(self._read_source, path),
            on_success,
            file_format,
        ).open()

    def has_readable_origin(self, source: Source) -> bool:
        """Return whether `source` was read from a file, or was pasted into this window."""
        return bool(source.import_metadata.format) or Path(source.path) in self._pasted_paths

    def write_clipboard_file(self) -> Path | None:
        """Write the clipboard's text to a temporary file. Return None if it has none."""
        if not (text := QApplication.clipboard().text()).strip():
            self._context.banners.show_banner(
                "file",
                "The clipboard contains no table. Copy cells with their header row and try again.",
            )
            return None
        directory = self._temporary_directories.enter_context(create_temporary_directory())
        self._pasted_paths.add(path := directory / "Pasted table.txt")
        path.write_text(text, "utf-8", "replace", newline="")
        return path

    def choose_prediction_source(self) -> None:
        self.prompt_related_source(
            "Choose the other data file",
            lambda source: self._state.update_project(
                lambda project: replace(project, prediction_source=source)
            ),
        )

    def delete_temporary_files(self) -> None:
        self._temporary_directories.close()
