"""Autosave. Each window writes to one directory, from which a later start can recover its work.

The manifest is written before the data, which can take seconds. Until its data is complete it has
the name `pending.json`, and recovery takes the data from the project file or the source files.
"""

import json
import secrets
import shutil
import weakref
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec

from workbench.data.dataset import Dataset
from workbench.data.source import Source
from workbench.data.source_files import compute_source_digest
from workbench.errors import UserError, quote_text
from workbench.files import compute_file_digest, write_atomically
from workbench.formats.registry import read_file
from workbench.project.codec import from_record
from workbench.project.project import Project
from workbench.project.schema import ProjectRecord, SourceRecord
from workbench.project.storage import (
    MANIFEST_NAME,
    build_project,
    encode_manifest,
    load_project,
    parse_manifest,
    translate_load_errors,
)
from workbench.project.stored_data import create_file_writers, read_dataset

_INFO_FILE_NAME = "owner.json"
_PENDING_MANIFEST_NAME = "pending.json"
_SESSION_ID_BYTES = 8
_DATASET_ID_BYTES = 4
_DIRECTORY_MODE = 0o700


@dataclass(frozen=True)
class SessionInfo:
    title: str
    project_path: str = ""  # the project file that was last opened or saved
    project_digest: str = ""  # of that file, at that time


class Autosave:
    """Writes each dataset once; a later save writes only the small JSON files.

    Not thread-safe: call it from one thread at a time.
    """

    def __init__(self, recovery_directory: Path) -> None:
        self.directory = recovery_directory / secrets.token_hex(_SESSION_ID_BYTES)
        self._file_stems: weakref.WeakKeyDictionary[Dataset, str] = weakref.WeakKeyDictionary()
        self._written_info: SessionInfo | None = None

    def _write_file(self, name: str, content: bytes) -> None:
        with write_atomically(self.directory / name) as temporary_path:
            temporary_path.write_bytes(content)

    def save_project(self, project: Project, info: SessionInfo, include_data: bool = True) -> None:
        """Without `include_data`, a dataset that is not yet written leaves the manifest pending."""
        if not self.directory.is_dir():
            self._file_stems.clear()
            self._written_info = None
            self.directory.mkdir(mode=_DIRECTORY_MODE, parents=True)
        required_stems: dict[Dataset, str] = {}

        def assign_file_stem(data: Dataset) -> str:
            return required_stems.setdefault(
                data, self._file_stems.get(data) or f"data-{secrets.token_hex(_DATASET_ID_BYTES)}"
            )

        if info != self._written_info:
            self._write_file(_INFO_FILE_NAME, json.dumps(vars(info)).encode())
            self._written_info = info
        self._write_file(_PENDING_MANIFEST_NAME, encode_manifest(project, assign_file_stem))
        unwritten_datasets = [data for data in required_stems if data not in self._file_stems]
        if unwritten_datasets and not include_data:
            return
        for data in unwritten_datasets:
            for name, write_file in create_file_writers(data, required_stems[data]).items():
                with (
                    write_atomically(self.directory / name) as temporary_path,
                    temporary_path.open("wb") as file,
                ):
                    write_file(file)
        (self.directory / _PENDING_MANIFEST_NAME).replace(self.directory / MANIFEST_NAME)
        self._file_stems = weakref.WeakKeyDictionary(required_stems)
        for path in self.directory.glob("data-*"):
            if not path.name.startswith(tuple(required_stems.values())):
                path.unlink()

    def delete_files(self) -> None:
        delete_session_directory(self.directory)


def delete_session_directory(directory: Path) -> None:
    """Delete the manifests first, so that an interrupted deletion leaves nothing to offer."""
    for name in (MANIFEST_NAME, _PENDING_MANIFEST_NAME):
        with suppress(OSError):
            (directory / name).unlink()
    shutil.rmtree(directory, ignore_errors=True)


def _list_source_records(record: ProjectRecord) -> list[SourceRecord]:
    joined_records = (getattr(step, "right_source", None) for step in record.steps)
    return list(filter(None, (record.source, *joined_records, record.prediction_source)))


@dataclass(frozen=True)
class RecoverableSession:
    directory: Path
    info: SessionInfo
    save_time: float  # Unix time, in seconds

    def load_project(self) -> Project:
        """Load the newest manifest whose data is available."""
        if (self.directory / _PENDING_MANIFEST_NAME).exists():
            try:
                return self._load_manifest(_PENDING_MANIFEST_NAME)
            except UserError:
                if not (self.directory / MANIFEST_NAME).exists():
                    raise
        return self._load_manifest(MANIFEST_NAME)

    def is_project_file_unchanged(self) -> bool:
        digest = self.info.project_digest
        return bool(digest) and compute_file_digest(Path(self.info.project_path)) == digest

    def _read_member(self, name: str) -> bytes:
        return (self.directory / Path(name).name).read_bytes()

    def _load_manifest(self, manifest_name: str) -> Project:
        @cache
        def load_saved_sources() -> tuple[Source, ...]:
            with suppress(UserError):
                return load_project(Path(self.info.project_path)).sources
            return ()

        def load_dataset(stem: str) -> Dataset:
            with suppress(FileNotFoundError):
                return read_dataset(stem, self._read_member)
            source_record = next(item for item in _list_source_records(record) if item.data == stem)
            path, options = (
                Path(source_record.path),
                from_record(source_record.options, load_dataset),
            )
            for source in load_saved_sources():
                if (source.file_name, source.digest, source.options) == (
                    path.name or source.file_name,
                    source_record.digest,
                    options,
                ):
                    return source.data
            if source_record.digest and compute_source_digest(path) == source_record.digest:
                return read_file(path, options).data
            raise UserError(
                f"its data was not autosaved, and {quote_text(path.name)} has changed or moved. "
                "Restore that file and try again."
            )

        with translate_load_errors(self.info.title):
            record, saved = parse_manifest(self._read_member(manifest_name))
            return build_project(record, saved, load_dataset)


def read_session(directory: Path) -> RecoverableSession | None:
    """Return the session that was autosaved in `directory`, or None if it has no manifest."""
    manifest_paths = (directory / name for name in (_PENDING_MANIFEST_NAME, MANIFEST_NAME))
    if not (manifest_path := next(filter(Path.exists, manifest_paths), None)):
        return None
    try:
        info = msgspec.convert(json.loads((directory / _INFO_FILE_NAME).read_bytes()), SessionInfo)
    except OSError, ValueError, msgspec.ValidationError:
        info = SessionInfo("Untitled")
    return RecoverableSession(directory, info, manifest_path.stat().st_mtime)
