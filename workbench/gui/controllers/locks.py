"""Lock files that mark a project file or an autosave directory as belonging to an open window.

They are kept in the recovery directory, so that a crash leaves nothing beside the user's files.
"""

import os
from contextlib import suppress
from pathlib import Path
lazy import hashlib

from PySide6.QtCore import QLockFile

from workbench.project.recovery import RecoverableSession, delete_session_directory, read_session

_LOCK_SUFFIX = ".lock"


def acquire_lock(path: Path) -> QLockFile | None:
    """Lock `path`. Return None if a window of a running process has locked it.

    If the lock file cannot be created, the result holds no lock: that must not prevent saving.
    """
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
    lock = QLockFile(str(path.with_suffix(_LOCK_SUFFIX)))
    if not lock.tryLock(0) and lock.error() == QLockFile.LockError.LockFailedError:
        return None
    return lock


def acquire_project_lock(recovery_directory: Path, project_path: Path) -> QLockFile | None:
    path_bytes = os.fsencode(os.path.normcase(project_path.resolve()))
    return acquire_lock(recovery_directory / hashlib.sha256(path_bytes).hexdigest())


def find_recoverable_sessions(recovery_directory: Path) -> list[RecoverableSession]:
    """Return the autosaved sessions that no window holds, newest first.

    Stale lock files, and directories with nothing to recover, are deleted.
    """
    sessions = []
    for path in {path.with_suffix("") for path in recovery_directory.glob("*")}:
        if lock := acquire_lock(path):
            if session := read_session(path):
                sessions.append(session)
            else:
                delete_session_directory(path)
            lock.unlock()
    return sorted(sessions, key=lambda session: -session.save_time)
