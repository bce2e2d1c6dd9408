"""Autosaves the open project, and offers the work that a crashed window left."""

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QStandardPaths

from workbench.errors import UserError, quote_text
from workbench.files import delete_abandoned_files
from workbench.gui.controllers.context import WindowContext
from workbench.gui.controllers.locks import acquire_lock, find_recoverable_sessions
from workbench.gui.state import ProjectState
from workbench.gui.widgets import Handler, create_debounce_timer
from workbench.project.pipeline import PipelineResult, run_pipeline
from workbench.project.project import Project
from workbench.project.recovery import (
    Autosave,
    RecoverableSession,
    SessionInfo,
    delete_session_directory,
)

AUTOSAVE_DELAY_MS = 1500  # for data, whose writing would slow down the first results
_MAX_RECOVERY_BANNERS = 3


def get_recovery_directory() -> Path:
    return (
        Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.AppLocalDataLocation))
        / "recovery"
    )


class RecoveryController:
    def __init__(
        self,
        context: WindowContext,
        state: ProjectState,
        get_session_info: Callable[[], SessionInfo],
        confirm_unsaved_changes: Callable[[Handler], None],
        start_session: Callable[[Project, PipelineResult, SessionInfo], None],
    ) -> None:
        self._context, self._state, self._get_session_info = context, state, get_session_info
        self._confirm_unsaved_changes, self._start_session = confirm_unsaved_changes, start_session
        self.directory = get_recovery_directory()
        self._autosave = Autosave(self.directory)
        # For this window's directory and each recovered one, which is deleted once autosaved.
        self._locks: dict[Path, QLockFile | None] = {
            self._autosave.directory: acquire_lock(self._autosave.directory)
        }
        self._autosaved_state: tuple[int, bool] | None = None
        self._autosave_timer = create_debounce_timer(
            context.parent, self.run_autosave, AUTOSAVE_DELAY_MS
        )

    def schedule_autosave(self) -> None:
        """Autosave a new edit at once, and data and view settings after a delay."""
        current_state = self._state.version, self._state.has_unsaved_changes
        if current_state != self._autosaved_state:
            self._autosaved_state = current_state
            self.run_autosave(include_data=False)
        if not self._autosave_timer.isActive():
            self._autosave_timer.start()

    def run_autosave(self, include_data: bool = True) -> threading.Event:
        """Submit an autosave. The returned event is set when it has finished or failed."""
        project, info = self._state.project, self._get_session_info()
        has_unsaved_changes, finished = self._state.has_unsaved_changes, threading.Event()
        recovered_directories = self._locks.keys() - {self._autosave.directory}

        def write_autosave() -> None:
            try:
                if has_unsaved_changes:
                    self._autosave.save_project(project, info, include_data)
                else:
                    self._autosave.delete_files()
                for directory in recovered_directories if include_data else ():
                    delete_session_directory(directory)
            except OSError as error:
                raise UserError(f"{error.strerror}.") from error
            finally:
                finished.set()

        def handle_success(_: None) -> None:
            if include_data:
                self._context.banners.remove_banners("autosave")

        def handle_error(error: UserError) -> None:
            self._context.banners.show_banner(
                "autosave", f"Autosave failed, so save the project on another disk. {error}"
            )

        self._context.jobs.submit_job("autosave", write_autosave, handle_success, handle_error)
        return finished

    def offer_recovery(self) -> None:
        """Offer each abandoned session, and delete the temporary files that a crash left."""
        self._context.jobs.submit_job("cleanup", delete_abandoned_files, lambda _: None)
        self._context.banners.remove_banners("recover")
        for session in find_recoverable_sessions(self.directory)[:_MAX_RECOVERY_BANNERS]:
            timestamp = time.strftime("%Y-%m-%d %H:%M", time.localtime(session.save_time))
            self._context.banners.show_banner(
                f"recover {session.directory}",
                f"Unsaved work on {quote_text(session.info.title)} was kept from {timestamp}.",
                "advice",
                [
                    ("Recover", partial(self._recover_session, session)),
                    ("Discard", partial(self._discard_session, session)),
                ],
            )

    def _discard_session(self, session: RecoverableSession) -> None:
        if lock := acquire_lock(session.directory):
            delete_session_directory(session.directory)
            lock.unlock()
        self.offer_recovery()

    def _recover_session(self, session: RecoverableSession) -> None:
        def load_session() -> tuple[Project, PipelineResult, SessionInfo]:
            project, info = session.load_project(), session.info
            if not session.is_project_file_unchanged():
                info = SessionInfo(info.title)
            return project, run_pipeline(project), info

        def start_session(project: Project, result: PipelineResult, info: SessionInfo) -> None:
            if lock := acquire_lock(session.directory):
                self._locks[session.directory] = lock
                self._start_session(project, result, info)
            else:
                self._context.status.show_message("Another window has recovered this work.")
            self.offer_recovery()

        self._context.jobs.submit_job(
            "open",
            load_session,
            lambda result: self._confirm_unsaved_changes(partial(start_session, *result)),
        )

    def close_session(self) -> None:
        self._autosave_timer.stop()
        for directory, lock in self._locks.items():
            delete_session_directory(directory)
            if lock:
                lock.unlock()
        self._locks.clear()
