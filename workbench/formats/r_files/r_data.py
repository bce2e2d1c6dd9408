"""Reader for data frames in .rda, .RData and .rds files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.data.dataset import create_dataset
from workbench.data.memory import require_memory
from workbench.data.source import Conversion, ImportIssue, ImportMetadata, ImportOptions, Source
from workbench.errors import UserError, format_count, format_list
from workbench.formats.common.archives import open_decompressed, report_damage
from workbench.formats.common.markers import parse_restored_values
from workbench.formats.common.tables import assign_column_names, select_table
from workbench.formats.r_files.r_columns import (
    apply_attributes,
    convert_atomic_vector,
    convert_column,
)
from workbench.formats.r_files.r_deserializer import RDeserializer
from workbench.formats.r_files.r_objects import (
    INTEGER,
    LIST,
    NA_INTEGER,
    STRING_VECTOR,
    RObject,
    get_classes,
    get_string_attribute,
)
from workbench.formats.r_files.r_strings import StringDecoder

_MEMORY_PER_CELL = 12.0
_MALFORMED_OBJECT_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)


def read_r_data(path: Path, options: ImportOptions) -> Source:
    string_decoder = StringDecoder(options.encoding)
    with (
        open_decompressed(path) as read_bytes,
        report_damage(*_MALFORMED_OBJECT_ERRORS),
        np.errstate(all="ignore"),
    ):
        contents = RDeserializer(read_bytes, string_decoder).read_contents()
        frame, metadata = _select_data_frame(contents, path, options)
        has_recoded_names = string_decoder.differs_from_r
        string_decoder.reset_findings()  # those of other objects do not concern this table
        source = _convert_data_frame(frame, metadata, options)
    metadata = source.import_metadata
    if string_decoder.differs_from_r or (has_recoded_names and not metadata.table.isascii()):
        conversions = (Conversion(name, "encoding") for name in source.data.names)
        metadata = replace(metadata, conversions=(*metadata.conversions, *conversions))
    # Each vector is decoded on its own; one issue of each severity is enough.
    issues = {issue.is_ambiguous: issue for issue in reversed(string_decoder.issues)}
    return replace(source, import_metadata=metadata, issues=(*source.issues, *issues.values()))


def _select_data_frame(
    contents: dict[str, RObject] | RObject, path: Path, options: ImportOptions
) -> tuple[RObject, ImportMetadata]:
    """Select a data frame, at top level or in an unclassed list."""
    is_workspace = isinstance(contents, dict)
    objects = contents if isinstance(contents, dict) else {path.stem: contents}
    frames = {}
    for name, r_object in objects.items():
        if _is_data_frame(r_object):
            frames[name] = r_object
        elif r_object.type == LIST and not get_classes(r_object):
            elements = zip(_get_element_names(r_object), r_object.value, strict=True)
            frames |= {
                f"{name}${element_name or r_index}": element
                for r_index, (element_name, element) in enumerate(elements, 1)
                if _is_data_frame(element)
            }
    if not frames:
        raise UserError(
            f"it contains no data frame (objects: {format_list(objects) or 'none'}). "
            "In R, convert with as.data.frame() and save the result."
        )
    table_sizes = {
        name: f"{format_count(_count_rows(frame), 'row')} × "
        f"{format_count(len(frame.value), 'column')}"
        for name, frame in frames.items()
    }
    table_name = select_table(table_sizes, options.table)
    if is_workspace:
        metadata = ImportMetadata("rda", table_name)
    else:
        element_name = "" if table_name in objects else table_name.removeprefix(f"{path.stem}$")
        metadata = ImportMetadata("rds", element_name)
    return frames[table_name], metadata


def _convert_data_frame(frame: RObject, metadata: ImportMetadata, options: ImportOptions) -> Source:
    row_count = _count_rows(frame)
    require_memory(_MEMORY_PER_CELL * row_count * len(frame.value), "its table")
    column_issues: list[ImportIssue] = []
    original_names = _get_element_names(frame)
    flat_columns = [
        (name, vector, (str(r_index), *inner_path))
        for r_index, element in enumerate(zip(original_names, frame.value, strict=True), 1)
        for name, vector, inner_path in _flatten_column(*element, row_count)
    ]
    pairs = [
        (name, convert_column(name, vector, row_count, column_issues))
        for name, vector, _ in flat_columns
    ]
    row_names = frame.attributes.get("row.names")
    if (
        row_names is not None
        and row_names.type == STRING_VECTOR
        and any(column is not None for _, column in pairs)
    ):
        name_column = convert_atomic_vector(row_names)
        if name_column is not None and not all(level.isdigit() for level in name_column.levels):
            pairs.append(("row_name", replace(name_column, origin="row names")))
    columns, names, naming_issues = assign_column_names(
        [
            (name, column if column is not None and len(column) == row_count else None)
            for name, column in pairs
        ]
    )
    conversions = []
    for name, (_, vector, index_path) in zip(names, flat_columns, strict=False):
        if name not in columns:
            continue
        if len(index_path) > 1 or original_names[int(index_path[0]) - 1] != name:
            conversions.append(Conversion(name, "part", index_path))
        restored = parse_restored_values(options.not_missing, name, columns)
        columns[name], attribute_conversions = apply_attributes(
            name, columns[name], vector, restored
        )
        conversions += attribute_conversions
    if len(names) > len(flat_columns):
        conversions.append(Conversion(names[-1], "row names"))
    if not columns:
        raise UserError("its table has no columns of a supported type.")
    has_invalid_names = "" in original_names or len(set(original_names)) < len(original_names)
    metadata = replace(
        metadata,
        column_names=tuple(names) if has_invalid_names else (),
        conversions=tuple(conversions),
    )
    return Source(
        create_dataset(columns), import_metadata=metadata, issues=(*naming_issues, *column_issues)
    )


def _get_element_names(r_object: RObject) -> list[str]:
    return [name or "" for name in get_string_attribute(r_object, "names")] or [""] * len(
        r_object.value
    )


def _is_data_frame(r_object: RObject) -> bool:
    return r_object.type == LIST and "data.frame" in get_classes(r_object)


def _count_rows(frame: RObject) -> int:
    row_names = frame.attributes.get("row.names")
    if row_names is None:
        return len(frame.value[0].value) if frame.value else 0
    # R stores the row names 1:n as c(NA, n) or c(NA, -n).
    is_compact = (
        row_names.type == INTEGER
        and len(row_names.value) == 2
        and row_names.get_values()[0] == NA_INTEGER
    )
    return abs(int(row_names.value[1])) if is_compact else len(row_names.value)


def _flatten_column(
    name: str, r_object: RObject, row_count: int
) -> Iterator[tuple[str, RObject, tuple[str, ...]]]:
    """Yield (name, vector, 1-based index path) for each column of a matrix or nested data frame.

    Any other `r_object` is yielded once, with an empty path.
    """
    dim = r_object.attributes.get("dim")
    if _is_data_frame(r_object):
        elements = zip(_get_element_names(r_object), r_object.value, strict=True)
        for r_index, (element_name, element) in enumerate(elements, 1):
            yield f"{name}.{element_name or r_index}", element, (str(r_index),)
    elif dim and len(dim.value) == 2 and row_count and isinstance(r_object.value, np.ndarray):
        matrix = r_object.value.reshape(-1, row_count)
        dimnames = r_object.attributes.get("dimnames")
        suffixes = (
            get_string_attribute(RObject(LIST, None, {"names": dimnames.value[1]}), "names")
            if dimnames
            else []
        )
        for r_index, values in enumerate(matrix, 1):
            column_name = name
            if len(matrix) > 1:
                column_name += f".{suffixes[r_index - 1] if suffixes else r_index}"
            yield column_name, RObject(r_object.type, values), (str(r_index),)
    else:
        yield name, r_object, ()
