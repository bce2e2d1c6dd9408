"""Source paths in a project file: relative to the project, and with no directory name.

A directory name can identify a person, so each is stored as a short hash, as in
`../#3fa/survey.csv`. Many names share each hash, so it selects one of the subdirectories that
exist on the user's disk but tells a recipient next to nothing.
"""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

from workbench.data.source import Source
from workbench.data.source_files import compute_source_digest

_HASH_PATTERN = r"#[0-9a-f]{3}"
_HASH_MASK = 0xFFF


def _hash_directory_name(name: str) -> str:
    """Hash `name`, unless it is ".." or the hash of a directory that was not found."""
    if name == os.pardir or re.fullmatch(_HASH_PATTERN, name):
        return name
    # File systems differ in letter case and Unicode normalization.
    name_bytes = normalize("NFC", name).casefold().encode(errors="replace")
    return f"#{zlib.crc32(name_bytes) & _HASH_MASK:03x}"


def encode_source_path(source: Source, project_directory: Path) -> str:
    """Return the path to store for `source`. It is a bare file name if no relative path exists."""
    if not source.path:
        return ""
    directory_names: Sequence[str] = ()
    if source.import_metadata.format and Path(source.path).is_absolute():
        with suppress(ValueError):  # the source is on another Windows drive
            directory_names = Path(os.path.relpath(source.path, project_directory)).parts[:-1]
    return "/".join([*map(_hash_directory_name, directory_names), source.file_name])


def _find_directories(directory: Path, hashes: Sequence[str]) -> Iterator[Path]:
    """Yield each path that is reached from `directory` through names with the given `hashes`."""
    if not hashes:
        yield directory
    elif hashes[0] == os.pardir:
        yield from _find_directories(directory.parent, hashes[1:])
    else:
        with suppress(OSError):
            for child in directory.iterdir():
                if _hash_directory_name(child.name) == hashes[0]:
                    yield from _find_directories(child, hashes[1:])


def decode_source_path(source: Source, project_directory: Path) -> str:
    """Return the absolute path of the file that the stored `source.path` refers to.

    A file that is not at the stored path is looked for in `project_directory`. If it is not there
    either, the result keeps the hashes, so that saving again preserves them.
    """
    if not source.path:
        return ""
    stored_path, adjacent_path = Path(source.path), project_directory / source.file_name
    if PureWindowsPath(source.path).drive.startswith("\\\\"):
        return str(adjacent_path)  # checking a UNC path would connect to the host that it names
    if stored_path.is_absolute() or PureWindowsPath(source.path).is_absolute():  # format 1
        paths = [stored_path]
    else:
        hashes = [_hash_directory_name(name) for name in stored_path.parts[:-1]]
        directories = _find_directories(project_directory, hashes)
        paths = [directory / source.file_name for directory in directories]
    paths = [path for path in paths if path.is_file()]
    if len(paths) > 1:  # a hash collision
        paths = [path for path in paths if compute_source_digest(path) == source.digest]
    if paths:
        return str(paths[0])
    if adjacent_path.is_file() or "\\" in source.path:
        return str(adjacent_path)
    return os.path.normpath(project_directory / stored_path)
