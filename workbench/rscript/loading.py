"""Generates the R code that reads a source file or the script's data file, and checks it."""

import codecs
import hashlib
from pathlib import Path

from workbench.data.column import Kind
from workbench.data.r_syntax import format_r_value, format_r_vector
from workbench.data.source import Source
from workbench.data.source_files import is_source_file_current
lazy from workbench.rscript.source_check import has_same_values_in_r

PENDING_CHECKSUM = "computed when the script is saved"
FIND_INPUT_CODE = """\
# Finds a file beside this script, or in the working directory. Stops if the file has changed.
find_input <- function(name, md5) {
  sourced <- rev(unlist(lapply(sys.frames(), function(frame) frame$ofile)))
  executed <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  script <- c(sourced, gsub("~+~", " ", executed, fixed = TRUE))
  path <- Filter(file.exists, file.path(c(dirname(script), "."), name))
  if (!length(path)) stop(name, " is not found. Use setwd() to go to its directory.", call. = FALSE)
  if (tools::md5sum(path[1]) != md5) {
    stop(name, " has changed since this script was saved. Export the script again.", call. = FALSE)
  }
  path[1]
}"""
_MAX_PREVIEW_FILE_BYTES = 8_000_000
_READABLE_KINDS = {
    "text": (Kind.NUMBER, Kind.TEXT, Kind.LOGICAL, Kind.DATE),
    "rda": (Kind.NUMBER, Kind.TEXT, Kind.LOGICAL, Kind.DATE, Kind.CATEGORY),
    "rds": (Kind.NUMBER, Kind.TEXT, Kind.LOGICAL, Kind.DATE, Kind.CATEGORY),
}


def compute_checksum(content: bytes) -> str:
    """Return the MD5 digest of `content`, the only one that base R before 4.5 can compute."""
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def _format_find_input_call(file_name: str, checksum: str) -> str:
    return f"find_input({format_r_value(file_name)}, md5 = {format_r_value(checksum)})"


def format_data_file_line(file_name: str, checksum: str) -> str:
    return f"d <- readRDS({_format_find_input_call(file_name, checksum)})"


def generate_source_code(source: Source, frame_name: str, script_path: Path | None) -> list[str]:
    """Return R lines that read the columns of `source.data` from its file as `frame_name`.

    The result is empty if R would read other values, or the file is not in the directory of
    `script_path`, since a path to it would name the user's directories. If `script_path` is None
    (a preview), the script is assumed to be beside the file, and a large file is not read.
    """
    path = Path(source.path)
    try:
        if not _can_read_directly(source) or (
            script_path and not script_path.resolve().parent.samefile(path.parent)
        ):
            return []
        if script_path is None and path.stat().st_size > _MAX_PREVIEW_FILE_BYTES:
            content, checksum = b"", PENDING_CHECKSUM
        else:
            content = path.read_bytes()
            if not (is_source_file_current(source) and has_same_values_in_r(source, content)):
                return []
            checksum = compute_checksum(content)
    except OSError:
        return []
    read_lines = (
        _generate_delimited_code(source, frame_name, content.startswith(codecs.BOM_UTF8))
        if source.import_metadata.format == "text"
        else _generate_r_file_code(source, frame_name)
    )
    return [
        f"path <- {_format_find_input_call(source.file_name, checksum)}",
        *read_lines,
        *_generate_conversion_code(source, frame_name),
    ]


def _can_read_directly(source: Source) -> bool:
    """Test the conditions that do not require the file's content."""
    metadata, data = source.import_metadata, source.data
    kinds = _READABLE_KINDS.get(metadata.format, ())
    if not (source.digest and kinds) or metadata.container:
        return False
    if any(column.kind not in kinds for column in data.columns.values()):
        return False
    if metadata.format == "text":
        return metadata.separator in (",", ";", "\t", "|")
    is_converted = any(conversion.name in data for conversion in metadata.conversions)
    return not (is_converted or metadata.encoding or metadata.column_names)


def _generate_delimited_code(source: Source, frame_name: str, has_bom: bool) -> list[str]:
    metadata = source.import_metadata
    separator = '"\\t"' if metadata.separator == "\t" else format_r_value(metadata.separator)
    encoding_argument = 'fileEncoding = "UTF-8-BOM"' if has_bom else 'encoding = "UTF-8"'
    markers = format_r_vector(metadata.missing_markers) if metadata.missing_markers else "NULL"
    return [
        f'{frame_name} <- read.csv(path, sep = {separator}, colClasses = "character", '
        f"check.names = FALSE, {encoding_argument},\n  na.strings = {markers})"
    ]


def _generate_r_file_code(source: Source, frame_name: str) -> list[str]:
    metadata = source.import_metadata
    is_workspace = metadata.format == "rda"
    keys = metadata.table.split("$", 1 if is_workspace else 0) if metadata.table else []
    subscripts = "".join(f"[[{key if key.isdigit() else format_r_value(key)}]]" for key in keys)
    return [
        *(["objects <- new.env()", "load(path, objects)"] if is_workspace else []),
        f"{frame_name} <- {'objects' if is_workspace else 'readRDS(path)'}{subscripts}",
        f'class({frame_name}) <- "data.frame"',
        f"rownames({frame_name}) <- NULL",
    ]


def _generate_conversion_code(source: Source, frame_name: str) -> list[str]:
    """Select the columns and set their types. Numbers become doubles, as R's integers overflow."""
    data, metadata = source.data, source.import_metadata
    converters = {Kind.NUMBER: "as.numeric"}
    if metadata.format == "text":
        converters |= {Kind.LOGICAL: "as.logical", Kind.DATE: "as.Date"}
        if metadata.decimal == ",":
            converters[Kind.NUMBER] = 'function(x) as.numeric(chartr(",", ".", x))'
    lines = [f"{frame_name} <- {frame_name}[{format_r_vector(data.names)}]"]
    for kind, converter in converters.items():
        if names := [name for name, column in data.columns.items() if column.kind == kind]:
            lines += [
                f"columns <- {format_r_vector(names)}",
                f"{frame_name}[columns] <- lapply({frame_name}[columns], {converter})",
            ]
    return lines
