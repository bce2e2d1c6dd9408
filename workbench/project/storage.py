"""Project files: a zip of versioned JSON and the source data. See docs/project-format.md."""

import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec
import pyarrow as pa

from workbench.data.dataset import Dataset
from workbench.data.memory import require_memory
from workbench.data.source import Source
from workbench.errors import UserError, quote_text
from workbench.files import compute_file_digest, delete_abandoned_files, write_atomically
from workbench.progress import report_progress
from workbench.project.codec import from_record, to_record
from workbench.project.migrations import JsonObject, migrate_project
from workbench.project.project import Project
from workbench.project.schema import FORMAT_VERSION, ProjectRecord
from workbench.project.source_paths import decode_source_path, encode_source_path
from workbench.project.stored_data import create_file_writers, read_dataset
lazy from workbench.formats.survey_rules.missing_codes import report_retained_codes
lazy from workbench.project.format_1_steps import upgrade_format_1_steps
lazy from workbench.project.model_upgrade import upgrade_format_1_models

MANIFEST_NAME = "project.json"
PROJECT_SUFFIX = ".workbench"
_CORRUPTION_ERRORS = (
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError, RuntimeError, EOFError),
    *(zipfile.BadZipFile, zlib.error, pa.ArrowException, msgspec.ValidationError),
)


class SaveConflictError(UserError):
    """The target file was changed after this process last read or wrote it."""


def encode_manifest(project: Project, register_dataset: Callable[[Dataset], str]) -> bytes:
    record = msgspec.to_builtins(to_record(project, register_dataset))
    # Unlike msgspec's encoder, `json` keeps the unpaired surrogates of undecodable file names.
    return json.dumps({"format": FORMAT_VERSION, "project": record}, indent=1).encode()


def _with_source_paths(
    project: Project, project_path: Path, convert_path: Callable[[Source, Path], str]
) -> Project:
    project_directory = project_path.resolve().parent
    for source in project.sources:
        project = project.with_source(
            source, replace(source, path=convert_path(source, project_directory))
        )
    return project


def save_project(project: Project, path: Path, expected_digest: str = "") -> str:
    """Write `project` to `path`, and return the digest of the new file.

    If `expected_digest` is given and a file with another digest is at `path`, raise
    SaveConflictError and leave that file unchanged.
    """
    report_progress(stage=f"Saving {path.name}")
    stems: dict[Dataset, str] = {}
    content = encode_manifest(
        _with_source_paths(project, path, encode_source_path),
        lambda data: stems.setdefault(data, f"data-{len(stems) + 1}"),
    )
    with write_atomically(path) as temporary_path:
        with zipfile.ZipFile(temporary_path, "w") as archive:
            archive.writestr(MANIFEST_NAME, content, zipfile.ZIP_DEFLATED)
            for data, stem in stems.items():
                for name, write_member in create_file_writers(data, stem).items():
                    with archive.open(name, "w", force_zip64=True) as file:
                        write_member(file)
        digest = compute_file_digest(temporary_path)
        if expected_digest and compute_file_digest(path) not in ("", expected_digest):
            raise SaveConflictError(
                f"Not saved: another window or program has changed {quote_text(path.name)}, and "
                "saving would overwrite that version."
            )
    return digest


def is_project(path: Path) -> bool:
    """Return whether `path` has the project suffix, or is a project file under another name."""
    if path.suffix.lower() == PROJECT_SUFFIX:
        return True
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()[:1] == [MANIFEST_NAME] and "data-1.json" in archive.namelist()
    except (OSError, *_CORRUPTION_ERRORS):
        return False


def get_project_title(path: Path) -> str:
    return path.stem if path.suffix.lower() == PROJECT_SUFFIX else path.name


def load_project(path: Path) -> Project:
    report_progress(stage=f"Reading {path.name}")
    delete_abandoned_files()
    # The archive is opened once, so a save by another process cannot mix two versions.
    with translate_load_errors(path.name), zipfile.ZipFile(path) as archive:

        def read_member(name: str) -> bytes:
            require_memory(2 * archive.getinfo(name).file_size, "it")
            return archive.read(name)

        record, saved = parse_manifest(read_member(MANIFEST_NAME))
        project = build_project(record, saved, lambda stem: read_dataset(stem, read_member))
        return _with_source_paths(project, path, decode_source_path)


def parse_manifest(content: bytes) -> tuple[ProjectRecord, JsonObject]:
    """Return the migrated record, and the document as it was saved."""
    document = json.loads(content)
    if (format_version := document["format"]) > FORMAT_VERSION:
        raise UserError(
            f"it was saved by a newer Regression Workbench (format {format_version}; "
            f"this one reads up to {FORMAT_VERSION}). Update to open it."
        )
    migrate_project(document["project"], format_version)
    return msgspec.convert(document["project"], ProjectRecord), json.loads(content)


def build_project(
    record: ProjectRecord, saved: JsonObject, load_dataset: Callable[[str], Dataset]
) -> Project:
    project: Project = from_record(record, cache(load_dataset))
    for step in project.steps:
        step.get_input_columns()  # raises if the step's expression does not parse
    if saved["format"] > 1:
        return project
    project = upgrade_format_1_models(upgrade_format_1_steps(project, saved["project"]))
    for source in project.sources:
        if (reported_source := report_retained_codes(source)).issues != source.issues:
            project = project.with_source(source, reported_source)
    return project


@contextmanager
def translate_load_errors(file_name: str) -> Iterator[None]:
    """Convert the errors of reading a project into a UserError that names `file_name`."""
    try:
        yield
    except UserError as error:
        raise UserError(f"Cannot open {quote_text(file_name)}: {error}") from error
    except OSError as error:
        raise UserError(
            f"Cannot open {quote_text(file_name)}: {error.strerror or 'it is damaged'}."
        ) from error
    except _CORRUPTION_ERRORS as error:
        raise UserError(
            f"Cannot open {quote_text(file_name)}: it is damaged or not a project file ({error})."
        ) from error
