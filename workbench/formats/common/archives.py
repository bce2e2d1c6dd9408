"""Unpacks a table from a zip archive or a compressed file, for the reader of its format."""

import bz2
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

from isal import igzip, isal_zlib

from workbench.data.memory import require_memory
from workbench.data.source import ImportIssue, ImportOptions, MultipleTablesError, Source
from workbench.errors import UserError, format_list, quote_text
from workbench.files import create_temporary_directory
from workbench.formats.common.extensions import COMPRESSED_EXTENSIONS, TABLE_EXTENSIONS
from workbench.formats.common.tables import select_table
from workbench.progress import report_progress

type Reader = Callable[[Path, ImportOptions], Source]

_CHUNK_BYTES = 1 << 22
MEMORY_PER_UNPACKED_BYTE = 3
_BYTES_PER_KB = 1000
_ENCRYPTED_FLAG = 0x1
# Keyed by the first two bytes of the file.
_DECOMPRESSORS: frozendict[bytes, Callable[[IO[bytes]], Any]] = frozendict(
    {b"\x1f\x8b": igzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open, b"\x28\xb5": zstd.open}
)
_DECOMPRESSION_ERRORS: tuple[type[Exception], ...] = (
    OSError,
    lzma.LZMAError,
    zstd.ZstdError,
    zlib.error,
    zipfile.BadZipFile,
    isal_zlib.error,  # type: ignore[assignment]
)
_DOCUMENTATION_PATTERN = r"(?i)read[-_ ]?me|licen[cs]e|citation|copyright|changelog|manifest"


@contextmanager
def report_damage(*error_types: type[Exception]) -> Iterator[None]:
    """Convert decompression errors, and `error_types`, to a UserError."""
    try:
        yield
    except EOFError:
        raise UserError(
            "it is truncated (unexpected end of file). Copy or download it again."
        ) from None
    except (*_DECOMPRESSION_ERRORS, *error_types) as error:
        raise UserError(f"it is damaged ({error}).") from error


@contextmanager
def open_decompressed(path: Path) -> Iterator[Callable[[int], bytes]]:
    """Yield a function that reads decompressed bytes of `path`, which may be uncompressed."""
    file_size = path.stat().st_size
    with path.open("rb") as file:
        open_compressed = _DECOMPRESSORS.get(file.peek(2)[:2])
        stream = open_compressed(file) if open_compressed else file

        def read_bytes(size: int) -> bytes:
            report_progress(file.tell() / file_size)
            with report_damage():
                return bytes(stream.read(size))

        yield read_bytes


def read_compressed_file(path: Path, options: ImportOptions, read_table: Reader) -> Source:
    has_suffix = path.suffix.lower() in COMPRESSED_EXTENSIONS
    with create_temporary_directory() as directory:
        unpacked_path = directory / (path.stem if has_suffix else path.name)
        with open_decompressed(path) as read_bytes, unpacked_path.open("wb") as file:
            while chunk := read_bytes(_CHUNK_BYTES):
                require_memory(
                    MEMORY_PER_UNPACKED_BYTE * (file.tell() + len(chunk)), "unpacked, it"
                )
                file.write(chunk)
        return read_table(unpacked_path, options)


def list_zip_members(path: Path) -> list[str]:
    with report_damage(ValueError, NotImplementedError), zipfile.ZipFile(path) as archive:
        return archive.namelist()


def _get_member_path(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.replace("\\", "/"))


def _is_visible_file(member: zipfile.ZipInfo) -> bool:
    parts = _get_member_path(member).parts
    is_hidden = any(part.startswith(".") or part == "__MACOSX" for part in parts)
    return bool(parts) and not member.is_dir() and not is_hidden


def _find_table_members(files: list[zipfile.ZipInfo]) -> dict[str, zipfile.ZipInfo]:
    tables = [
        member
        for member in files
        if _get_member_path(member).suffix.lower() in (*TABLE_EXTENSIONS, *COMPRESSED_EXTENSIONS)
    ]
    data_tables = [
        member
        for member in tables
        if not re.match(_DOCUMENTATION_PATTERN, _get_member_path(member).name)
    ]
    if not tables and len(files) != 1:
        file_names = format_list(quote_text(member.filename) for member in files)
        raise UserError(f"it is a zip archive with no data file (files: {file_names or 'none'}).")
    return {member.filename: member for member in data_tables or tables or files}


def _is_sidecar(candidate: PurePosixPath, table_path: PurePosixPath) -> bool:
    if table_path.suffix.lower() == ".sas7bdat":
        return candidate.suffix.lower() == ".sas7bcat"
    is_namesake = candidate.with_suffix("") == table_path.with_suffix("")
    is_shapefile_part = candidate.suffix.lower() in (".dbf", ".prj", ".cpg")
    return table_path.suffix.lower() == ".shp" and is_namesake and is_shapefile_part


def _extract_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, directory: Path) -> Path:
    """Write `member` into `directory`, under its base name only."""
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise UserError("it is protected by a password. Unpack it first.")
    path = directory / re.sub(r'[:*?"<>|]', "_", _get_member_path(member).name)
    try:
        with report_damage():
            stream = archive.open(member)
    except NotImplementedError:
        raise UserError("its compression method is not supported. Unpack it first.") from None
    with stream, path.open("wb") as file:
        while True:
            report_progress(file.tell() / (member.file_size or 1))
            with report_damage():
                chunk = stream.read(_CHUNK_BYTES)
            if not chunk:
                return path
            file.write(chunk)


def _find_shortest_suffix(members: dict[str, zipfile.ZipInfo], name: str) -> str:
    """Return the shortest path suffix that identifies `name`: its directories may name a user."""
    parts = _get_member_path(members[name]).parts
    other_parts = [_get_member_path(members[other]).parts for other in members if other != name]
    for part_count in range(1, len(parts)):
        if all(other[-part_count:] != parts[-part_count:] for other in other_parts):
            return "/".join(parts[-part_count:])
    return name


def _split_table_option(members: dict[str, zipfile.ZipInfo], table: str) -> tuple[str, str]:
    """Return the member that `table` selects, and the table within it: "book.xlsx/Sheet1"."""
    for name in members:
        if table == name or table.startswith(f"{name}/"):
            return name, table[len(name) + 1 :]
    for name, member in members.items():
        if _get_member_path(member).name in table:
            short_name = _find_shortest_suffix(members, name)
            if table == short_name or table.startswith(f"{short_name}/"):
                return name, table[len(short_name) + 1 :]
    namesakes = [
        name
        for name, member in members.items()
        if table in (_get_member_path(member).name, _get_member_path(member).stem)
    ]
    if len(namesakes) == 1:
        return namesakes[0], ""
    if len(members) == 1:
        return next(iter(members)), table
    sizes = {
        name: f"{-(-member.file_size // _BYTES_PER_KB):,} kB" for name, member in members.items()
    }
    return select_table(sizes, table), ""


def read_zip_archive(path: Path, options: ImportOptions, read_table: Reader) -> Source:
    with zipfile.ZipFile(path) as archive, create_temporary_directory() as directory:
        files = list(filter(_is_visible_file, archive.infolist()))
        members = _find_table_members(files)
        name, inner_table = _split_table_option(members, options.table)
        table_path = _get_member_path(members[name])
        sidecars = [member for member in files if _is_sidecar(_get_member_path(member), table_path)]
        unpacked_size = sum(member.file_size for member in (members[name], *sidecars))
        require_memory(MEMORY_PER_UNPACKED_BYTE * unpacked_size, "unpacked, it")
        for sidecar in sidecars:
            _extract_member(archive, sidecar, directory)
        unpacked_path = _extract_member(archive, members[name], directory)
        try:
            source = read_table(unpacked_path, replace(options, table=inner_table))
        except UserError as error:
            if isinstance(error, MultipleTablesError) and len(members) > 1:
                error.tables = {f"{name}/{table}": size for table, size in error.tables.items()}
                error.args = (f"it contains multiple tables: {format_list(error.tables)}.",)
            else:
                error.args = (f"in {quote_text(name)}, {error}",)
            raise
    if options.table:
        member_name = _find_shortest_suffix(members, name) if options.table != inner_table else ""
        table = "/".join(filter(None, (member_name, source.options.table or inner_table)))
        return replace(source, options=replace(options, table=table))
    issue = ImportIssue(
        f"The data is {quote_text(table_path.name)}, the only table in the archive."
    )
    return replace(source, issues=(*source.issues, issue))
