"""Atomic file writes, temporary files that a crash does not leave behind, and file digests.

Each temporary path has an entry in a per-user journal directory while it exists. If its process is
killed, `delete_abandoned_files` finds it there.
"""

import importlib
import os
import re
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import platformdirs
lazy import psutil
lazy from isal import isal_zlib

from workbench.errors import UserError, quote_text
from workbench.progress import report_progress

_RANDOM_NAME_BYTES = 6
_TEMPORARY_NAME_PATTERN = r"\.workbench-(?P<pid>\d+)-[0-9a-f]+"
_PRIVATE_DIRECTORY_MODE = 0o700
_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_START_TIME_TOLERANCE_SECONDS = 2
_DIGEST_BLOCK_BYTES = 1 << 17


def get_journal_directory() -> Path:
    return platformdirs.user_state_path("regression-workbench", appauthor=False) / "temporary-files"


def _delete_path(path: Path) -> None:
    with suppress(FileNotFoundError, NotADirectoryError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def _is_process_running(pid: int, journal_time: float) -> bool:
    """Return whether process `pid` is running. One started after `journal_time` reuses the ID."""
    try:
        process = psutil.Process(pid)
        return (
            process.create_time() < journal_time + _START_TIME_TOLERANCE_SECONDS
            and process.status() != psutil.STATUS_ZOMBIE
        )
    except psutil.Error:
        return False


def delete_abandoned_files() -> None:
    """Delete the temporary files and directories of processes that have exited."""
    for entry_path in get_journal_directory().glob(".workbench-*"):
        match = re.fullmatch(_TEMPORARY_NAME_PATTERN, entry_path.name)
        with suppress(OSError):  # the entry remains, and the next call retries
            if not match or _is_process_running(int(match["pid"]), entry_path.stat().st_mtime):
                continue
            temporary_path = Path(os.fsdecode(entry_path.read_bytes()))
            if temporary_path.name.startswith(entry_path.name):
                _delete_path(temporary_path)
            entry_path.unlink()


@contextmanager
def _reserve_temporary_path(directory: Path, suffix: str = "") -> Iterator[Path]:
    """Yield an unused path in `directory`, and delete whatever is at that path afterwards."""
    delete_abandoned_files()
    name = f".workbench-{os.getpid()}-{secrets.token_hex(_RANDOM_NAME_BYTES)}"
    temporary_path, entry_path = directory / f"{name}{suffix}", get_journal_directory() / name
    with suppress(OSError):  # a read-only home directory must not prevent the write
        entry_path.parent.mkdir(_PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
        entry_path.write_bytes(os.fsencode(temporary_path))
    try:
        yield temporary_path
    finally:
        with suppress(OSError):  # if another program has the file open, its entry remains
            _delete_path(temporary_path)
            entry_path.unlink()


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    """Yield a new directory that only the user can read, and delete it afterwards."""
    with _reserve_temporary_path(Path(tempfile.gettempdir()).resolve()) as directory:
        directory.mkdir(_PRIVATE_DIRECTORY_MODE)
        yield directory


def _sync_directory(directory: Path) -> None:
    """Make a rename in `directory` durable. Windows and some network file systems cannot."""
    with suppress(OSError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path in the directory of `path`; on success, fsync and rename it."""
    target_path = path.resolve()
    try:
        if (target_exists := target_path.exists()) and not (
            target_path.stat().st_mode & _WRITE_PERMISSIONS and os.access(target_path, os.W_OK)
        ):
            raise PermissionError("the file is read-only")
        with _reserve_temporary_path(target_path.parent, target_path.suffix) as temporary_path:
            temporary_path.touch()
            if target_exists:
                shutil.copymode(target_path, temporary_path)
            yield temporary_path
            report_progress()
            with temporary_path.open("rb+") as temporary_file:
                os.fsync(temporary_file.fileno())
            temporary_path.replace(target_path)
    except OSError as error:
        raise UserError(
            f"Could not write {quote_text(path.name)}: {error.strerror or error}. "
            "Any existing file with that name is unchanged."
        ) from error
    _sync_directory(target_path.parent)


def compute_file_digest(path: Path) -> str:
    """Return the size and CRC-32 of `path`, or "" if it is not a readable regular file.

    It detects accidental changes only. SHA-256 would add a third to the time of a CSV import.
    """
    if not path.is_file():
        return ""
    checksum = 0
    try:
        with path.open("rb", buffering=0) as file:
            while block := file.read(_DIGEST_BLOCK_BYTES):
                checksum = isal_zlib.crc32(block, checksum)
            return f"{file.tell()}-{checksum:08x}"
    except OSError:
        return ""


def get_resource_path(directory: str, name: str = "") -> Path:
    """Locate `name` in `directory` ("resources" or "docs") of a checkout, wheel or bundle."""
    return Path(*importlib.import_module(f"workbench.{directory}").__path__, name)
