"""Saves the project, and never overwrites a version that another window or program saved."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtWidgets import QMessageBox

from workbench.errors import UserError, quote_text
from workbench.export.registry import check_not_source_file
from workbench.files import compute_file_digest
from workbench.gui.chrome.start_screen import add_recent_file
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.file_monitor import FileMonitor
from workbench.gui.controllers.locks import acquire_project_lock
from workbench.gui.controllers.recovery_controller import RecoveryController
from workbench.gui.dialogs.paths import prompt_save_path
from workbench.gui.dialogs.question import prompt_question
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler
from workbench.project.pipeline import PipelineResult
from workbench.project.project import Project
from workbench.project.recovery import SessionInfo
from workbench.project.storage import (
    PROJECT_SUFFIX,
    SaveConflictError,
    get_project_title,
    save_project,
)


class SaveController(QObject):
    session_started = Signal()

    def __init__(self, context: WindowContext, state: ProjectState) -> None:
        super().__init__(context.parent)
        self._context, self._state = context, state
        self._info, self._session_id = SessionInfo(""), 0
        self._lock: QLockFile | None = None  # None with a path: another window has the file open
        self._is_saving = False
        self._deferred_save: Handler | None = None
        self._monitor = FileMonitor(context.parent, self._check_project_file)
        self.recovery = RecoveryController(
            context,
            state,
            lambda: self._info,
            self.confirm_unsaved_changes,
            partial(self.start_session, is_saved=False),
        )
        state.changed.connect(self._handle_state_change)

    @property
    def path(self) -> Path | None:
        """The file that Save writes to. An example has a project file, but no digest."""
        return Path(self._info.project_path) if self._info.project_digest else None

    def start_session(
        self,
        project: Project,
        pipeline_result: PipelineResult,
        info: SessionInfo,
        is_saved: bool = True,
    ) -> None:
        """Show `project` in the window in place of the current project."""
        self._session_id += 1
        self._deferred_save = None
        self._set_project_file(info, None)
        self._context.status.show_message("")
        self._state.open_project(project, pipeline_result, is_saved)
        self.session_started.emit()
        if path := self.path:
            self._lock = acquire_project_lock(self.recovery.directory, path)
            if not self._lock:
                self._context.banners.show_banner(
                    "project file",
                    f"{quote_text(path.name)} is also open in another window. To keep changes "
                    "that you make here, save them under another name.",
                    "advice",
                    [("Save as…", partial(self.save_current_project, True))],
                )

    def _set_project_file(self, info: SessionInfo, lock: QLockFile | None) -> None:
        if self._lock and self._lock is not lock:
            self._lock.unlock()
        self._info, self._lock = info, lock
        self._context.jobs.cancel_queue("check project")
        self._monitor.set_paths([info.project_path] if self.path else [])
        self._context.banners.remove_banners("file")
        self._context.banners.remove_banners("project file")

    def _handle_state_change(self) -> None:
        has_unsaved_changes = self._state.has_unsaved_changes
        self._context.parent.setWindowTitle(f"{self._info.title}[*]")
        self._context.parent.setWindowModified(has_unsaved_changes)
        saved_text = "All changes saved" if self.path else ""
        self._context.status.save_status_label.setText(
            "Unsaved changes" if has_unsaved_changes else saved_text
        )
        self.recovery.schedule_autosave()

    def _check_project_file(self) -> None:
        """Mark the project as unsaved if its file holds another version or is missing."""
        if not (path := self.path) or self._is_saving:
            return

        def handle_digest(digest: str) -> None:
            if digest == self._info.project_digest:
                return
            self._state.mark_unsaved()
            self._handle_state_change()
            cause = (
                f"Another window or program has changed {quote_text(path.name)}."
                if digest
                else f"{quote_text(path.name)} has been moved or deleted."
            )
            self._show_conflict(f"{cause} The version in this window is not saved.", path, None)

        self._context.jobs.submit_job(
            "check project", partial(compute_file_digest, path), handle_digest
        )

    def _show_conflict(self, message: str, path: Path, on_saved: Handler | None) -> None:
        buttons: list[tuple[str, Handler]] = [
            ("Save as…", partial(self.save_current_project, True, on_saved))
        ]
        if path.exists():
            buttons.append(("Open that version", partial(self._context.open_new_window, path)))
        self._context.banners.show_banner("project file", message, buttons=buttons)

    def save_current_project(
        self, prompt_for_path: bool = False, on_saved: Handler | None = None
    ) -> None:
        """Save the project, prompting for a path if `prompt_for_path` is true or none is set.

        `on_saved` is called once no unsaved changes remain.
        """
        if self._is_saving:  # the running save determines the path and digest for this one
            self._deferred_save = partial(self.save_current_project, prompt_for_path, on_saved)
        elif self.path and not prompt_for_path:
            self._write_project(self.path, self._info.project_digest, on_saved)
        elif path := prompt_save_path(
            self._context.parent, "Save the project", self._info.title, {PROJECT_SUFFIX: "Project"}
        ):
            self._write_project(path.resolve(), "", on_saved)

    def _write_project(self, path: Path, expected_digest: str, on_saved: Handler | None) -> None:
        lock = self._lock if path == self.path else None
        if not (lock := lock or acquire_project_lock(self.recovery.directory, path)):
            self._context.banners.show_banner(
                "project file",
                f"Not saved: {quote_text(path.name)} is open in another window. Close that "
                "window, or save under another name.",
                buttons=[("Save as…", partial(self.save_current_project, True, on_saved))],
            )
            return
        project, version, session_id = self._state.project, self._state.version, self._session_id
        autosave_finished = self.recovery.run_autosave()

        def write_project() -> str:
            autosave_finished.wait()  # so that a crash during the save loses no changes
            check_not_source_file(project, path)
            return save_project(project, path, expected_digest)

        def finish_save() -> None:
            if lock is not self._lock:
                lock.unlock()
            deferred_save, self._deferred_save, self._is_saving = self._deferred_save, None, False
            if deferred_save:
                deferred_save()

        def handle_success(digest: str) -> None:
            add_recent_file(path)
            if session_id == self._session_id:
                self._set_project_file(
                    SessionInfo(get_project_title(path), str(path), digest), lock
                )
                self._state.saved_version = version
                self._handle_state_change()
            finish_save()
            if on_saved:
                self.confirm_unsaved_changes(on_saved)

        def handle_error(error: UserError) -> None:
            if isinstance(error, SaveConflictError):
                self._show_conflict(str(error), path, on_saved)
            else:
                retry = partial(self.save_current_project, True, on_saved)
                self._context.banners.show_banner(
                    "file", str(error), buttons=[("Save elsewhere…", retry)]
                )
            finish_save()

        self._is_saving = True
        self._context.jobs.cancel_queue("check project")
        self._context.jobs.submit_job(
            "write", write_project, handle_success, handle_error, on_cancel=finish_save
        )

    def confirm_unsaved_changes(self, on_confirmed: Handler) -> None:
        """Call `on_confirmed` once the user has saved or discarded any unsaved changes."""
        if not self._state.has_unsaved_changes:
            on_confirmed()
            return
        roles = QMessageBox.ButtonRole
        prompt_question(
            self._context.parent,
            "Unsaved changes",
            f"Save the changes to {quote_text(self._info.title)}?",
            [
                (
                    "&Save",
                    roles.AcceptRole,
                    partial(self.save_current_project, False, on_confirmed),
                ),
                ("&Don’t save", roles.DestructiveRole, on_confirmed),
            ],
        )

    def close_session(self) -> None:
        self._set_project_file(replace(self._info, project_digest=""), None)
        self.recovery.close_session()
