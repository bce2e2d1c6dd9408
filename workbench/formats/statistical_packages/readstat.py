"""Reader for Stata, SPSS and SAS files, with their labels, missing codes and weight."""

import contextlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.data.arrays import Array
from workbench.data.column import Column, Kind, create_text_column_from_codes
from workbench.data.dataset import create_dataset, make_unique_names
from workbench.data.single_precision import restore_decimals
from workbench.data.source import ImportIssue, ImportMetadata, ImportOptions, Resolution, Source
from workbench.data.source_files import find_catalog
from workbench.errors import UserError, format_list, quote_text
from workbench.files import create_temporary_directory
from workbench.formats.common.decoding import decode_strings
from workbench.formats.common.labels import Measure, apply_declared_missing, apply_value_labels
from workbench.formats.common.markers import RestoredValues, parse_restored_values
from workbench.formats.statistical_packages.display_formats import build_displayed_column
from workbench.formats.statistical_packages.spss_weight import (
    find_portable_file_weight,
    find_system_file_weight,
)
from workbench.progress import report_progress

type _Entry = dict[str, Any]  # one column in the metadata that `readstat_process` writes

_POLL_INTERVAL_SECONDS = 0.02
_STATA_HEADER_BYTES = 64
_UNICODE_STATA_PATTERN = rb"<stata_dta><header><release>(11[89]|12\d)"  # Stata 14 and later
_MAX_LISTED_COLUMNS = 4


def read_with_readstat(path: Path, options: ImportOptions, format_name: str) -> Source:
    """`format_name` is "stata", "spss", "por", "sas" or "xport"."""
    catalog_path = find_catalog(path) if format_name == "sas" else None
    is_raw = bool(options.encoding) or not _can_declare_encoding(path, format_name)
    columns: dict[str, Column] = {}
    with create_temporary_directory() as output_directory:
        arguments = [
            format_name,
            str(path.resolve()),
            str(catalog_path or ""),
            "raw" if is_raw else "",
        ]
        metadata = _run_readstat(arguments, output_directory)
        entries: list[_Entry] = metadata["columns"]
        encoding, issues = "", list[ImportIssue]()
        if metadata["is_raw"]:
            entries, encoding, issues = _decode_entries(
                entries, options.encoding or metadata["encoding"]
            )
        names = make_unique_names(entry["name"] for entry in entries)
        with (output_directory / "columns.npy").open("rb") as file:
            for name, entry in zip(names, entries, strict=True):
                report_progress(len(columns) / len(entries))
                restored = parse_restored_values(options.not_missing, name, names)
                _check_extended_missing_values(name, entry, restored)
                columns[name] = _build_column(np.load(file), entry, format_name, restored)
    entries_by_name = dict(zip(names, entries, strict=True))
    issues += _build_scale_issues(columns, entries_by_name, options)
    weight_name = _find_weight_name(path, format_name, entries_by_name)
    return Source(
        create_dataset(columns),
        import_metadata=ImportMetadata(format_name, encoding=encoding, weight_column=weight_name),
        issues=tuple(issues),
    )


def _can_declare_encoding(path: Path, format_name: str) -> bool:
    if format_name != "stata":
        return format_name != "xport"
    with path.open("rb") as file:
        return bool(re.match(_UNICODE_STATA_PATTERN, file.read(_STATA_HEADER_BYTES)))


def _run_readstat(arguments: list[str], output_directory: Path) -> dict[str, Any]:
    """Run `readstat_process` with `arguments`, and return the metadata that it writes."""
    command = [
        sys.executable,
        "-m",
        "workbench.formats.statistical_packages.readstat_process",
        *arguments,
        str(output_directory),
    ]
    # cwd is the empty `output_directory`, so a script in the data directory cannot shadow a module.
    python_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
    process = subprocess.Popen(
        command,
        cwd=output_directory,
        env={**os.environ, "PYTHONPATH": python_path},
        stdin=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        while process.poll() is None:
            report_progress()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_POLL_INTERVAL_SECONDS)
    finally:
        process.kill()
        process.wait()
    if process.returncode:
        raise UserError("it is truncated or damaged.")
    metadata = json.loads((output_directory / "metadata.json").read_text())
    if "error" in metadata:
        raise UserError(metadata["error"])
    return dict(metadata)


def _iter_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for element in value:
            yield from _iter_strings(element)


def _decode_entries(
    entries: list[_Entry], encoding: str
) -> tuple[list[_Entry], str, list[ImportIssue]]:
    """Decode the raw text in `entries`. An empty `encoding` is detected."""
    raw_strings = list(
        dict.fromkeys(
            text
            for entry in entries
            for text in _iter_strings(list(entry.values()))
            if not text.isascii()
        )
    )
    strings, encoding, issues = decode_strings(
        [text.encode("latin_1") for text in raw_strings], encoding
    )
    decoded_strings = dict(zip(raw_strings, strings, strict=True))

    def decode_value(value: object) -> object:
        if isinstance(value, list):
            return list(map(decode_value, value))
        return decoded_strings.get(value, value) if isinstance(value, str) else value

    if decoded_strings:
        entries = [{key: decode_value(value) for key, value in entry.items()} for entry in entries]
    return entries, encoding, issues


def _check_extended_missing_values(name: str, entry: _Entry, restored: RestoredValues) -> None:
    """Raise UserError if `restored` selects the label of a value such as Stata's `.a`."""
    for code, label in entry["labels"]:
        has_no_number = "strings" not in entry and (isinstance(code, str) or code != code)
        if has_no_number and label.casefold() in restored.texts:
            raise UserError(
                f"{quote_text(label)} in {quote_text(name)} labels an extended missing value (.a "
                "to .z), which has no number, so the option “not missing” cannot restore it."
            )


def _build_column(
    values: Array, entry: _Entry, format_name: str, restored: RestoredValues
) -> Column:
    labels = dict(entry["labels"])
    if "strings" in entry:  # these formats store a missing string as ""
        column = create_text_column_from_codes(values, [text or None for text in entry["strings"]])
        column = apply_declared_missing(column, entry["missing"], labels, restored)
    else:
        values = restore_decimals(values) if entry["type"] == "float" else values
        column = apply_declared_missing(
            Column(Kind.NUMBER, values), entry["missing"], labels, restored
        )
        column = build_displayed_column(column.values, format_name, entry["display"])
    column = replace(column, label=entry["label"])
    if not labels:
        return column
    return apply_value_labels(column, labels, Measure(entry["measure"]))


def _build_scale_issues(
    columns: dict[str, Column], entries: dict[str, _Entry], options: ImportOptions
) -> list[ImportIssue]:
    """Report the labelled columns that are numbers only because of their measurement level."""
    names = tuple(
        name
        for name, column in columns.items()
        if entries[name]["measure"] == Measure.SCALE
        and column.value_labels
        and name not in options.as_text
        and apply_value_labels(column, dict(column.value_labels)).is_coded
    )
    if not names:
        return []
    message = (
        f"SPSS’s measure for {format_list(map(quote_text, names), _MAX_LISTED_COLUMNS)} is Scale, "
        "so "
        "the values were read as numbers, not as their labels."
    )
    return [
        ImportIssue(message, (Resolution("Read as categories", "as_text", names),), columns=names)
    ]


def _find_weight_name(path: Path, format_name: str, entries: dict[str, _Entry]) -> str:
    numeric_names = [name for name, entry in entries.items() if "strings" not in entry]
    if format_name == "por":
        name = find_portable_file_weight(path)
        return name if name in numeric_names else ""
    index = find_system_file_weight(path) if format_name == "spss" else None
    return numeric_names[index] if index is not None and index < len(numeric_names) else ""
