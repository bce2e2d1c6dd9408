"""Runs ReadStat in a subprocess, because a damaged file can crash it.

Arguments: the format, the input path, the path of a SAS catalogue or "", "raw" or "", and the
output directory. The outputs are metadata.json and columns.npy, which holds one array per column.

Raw text is decoded as Latin-1, which preserves its bytes for the parent process to decode.
"""

import contextlib
import json
import struct
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from workbench.data.memory import require_memory
from workbench.errors import UserError, quote_text
from workbench.formats.statistical_packages.stata_long_strings import convert_long_strings

_MEMORY_PER_CELL = 40.0
_RAW_OPTIONS = frozendict(encoding="ISO-8859-1")
_READERS = frozendict(
    stata=pyreadstat.read_dta,
    spss=pyreadstat.read_sav,
    por=pyreadstat.read_por,
    sas=pyreadstat.read_sas7bdat,
    xport=pyreadstat.read_xport,
)
_READ_ERRORS = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, struct.error)
# ReadStat also reports this encoding for a file that declares none.
_DEFAULT_ENCODING = "WINDOWS-1252"


def _call_reader(format_name: str, path: str, **options: Any) -> tuple[Any, Any]:
    options |= {"user_missing": True} if format_name == "spss" else {}
    with open(path, "rb") as file:
        values, metadata = _READERS[format_name](
            file, output_format="dict", disable_datetime_conversion=True, **options
        )
    return values, metadata


def _is_long_string(metadata: Any, name: str) -> bool:
    """Whether `name` is a Stata strL, which ReadStat always decodes as UTF-8."""
    is_string = metadata.readstat_variable_types[name] == "string"
    return bool(
        is_string and metadata.file_format == "dta" and not metadata.variable_storage_width[name]
    )


def _read_values(
    format_name: str, path: str, is_raw: bool, output_directory: Path
) -> tuple[Any, Any, bool, str]:
    """Return the values, the metadata, whether the text is raw, and the declared encoding."""
    raw_options: Mapping[str, str] = {} if format_name == "por" else _RAW_OPTIONS
    _, metadata = _call_reader(format_name, path, metadataonly=True, **raw_options)
    require_memory(_MEMORY_PER_CELL * (metadata.number_rows or 0) * metadata.number_columns, "it")
    if not raw_options:
        return *_call_reader(format_name, path), False, ""
    declared_encoding = ""
    if not is_raw:
        declared_encoding = "UTF-8"
        with contextlib.suppress(*_READ_ERRORS):  # undecodable text is read raw below
            _, decoded_metadata = _call_reader(format_name, path, metadataonly=True)
            declared_encoding = decoded_metadata.file_encoding or declared_encoding
            if declared_encoding != _DEFAULT_ENCODING:
                return *_call_reader(format_name, path), False, declared_encoding
            declared_encoding = ""
    if any(_is_long_string(metadata, name) for name in metadata.column_names):
        transcoded_path = output_directory / "transcoded.dta"
        convert_long_strings(Path(path), transcoded_path)
        path = str(transcoded_path)
    return *_call_reader(format_name, path, **raw_options), True, declared_encoding


def _normalize_format_name(display_format: str) -> str:
    """Drop the width of a SAS format, such as "8." in "regionf8."."""
    return display_format.upper().rstrip("0123456789.")


def _read_catalog(catalog_path: str, is_raw: bool) -> dict[str, dict[Any, str]]:
    """Map the normalized name of each format in a SAS catalogue to its value labels."""
    try:
        with open(catalog_path, "rb") as file:
            _, metadata = pyreadstat.read_sas7bcat(
                file, output_format="dict", **(_RAW_OPTIONS if is_raw else {})
            )
    except _READ_ERRORS as error:
        raise UserError(
            f"its catalogue {quote_text(Path(catalog_path).name)} cannot be read ({error}). Move "
            "the catalogue to another directory to open the data without value labels."
        ) from error
    return {_normalize_format_name(name): labels for name, labels in metadata.value_labels.items()}


def convert_file(
    format_name: str, path: str, catalog_path: str, is_raw: bool, output_directory: Path
) -> None:
    values, metadata, is_raw, declared_encoding = _read_values(
        format_name, path, is_raw, output_directory
    )
    catalog = _read_catalog(catalog_path, is_raw) if catalog_path else {}
    entries = []
    with (output_directory / "columns.npy").open("wb") as array_file:
        for name in metadata.column_names:
            display_format = metadata.original_variable_types[name] or ""
            labels = metadata.variable_value_labels.get(name) or catalog.get(
                _normalize_format_name(display_format), {}
            )
            entry = {
                "name": name or "",
                "label": metadata.column_names_to_labels.get(name) or "",
                "display": display_format,
                "type": metadata.readstat_variable_types[name],
                "measure": metadata.variable_measure.get(name) or "unknown",
                "labels": list(labels.items()),
                "missing": [
                    (bounds["lo"], bounds["hi"]) for bounds in metadata.missing_ranges.get(name, [])
                ],
            }
            if entry["type"] == "string":
                dictionary: dict[str, int] = {}
                codes = [
                    dictionary.setdefault(text or "", len(dictionary)) for text in values.pop(name)
                ]
                np.save(array_file, np.array(codes, np.int32))
                entry["strings"] = list(dictionary)
            else:
                np.save(array_file, np.array(values.pop(name), np.float64))
            entries.append(entry)
    document = {"columns": entries, "is_raw": is_raw, "encoding": declared_encoding}
    (output_directory / "metadata.json").write_text(json.dumps(document))


if __name__ == "__main__":
    format_name, path, catalog_path, raw_flag, output_directory = sys.argv[1:]
    try:
        convert_file(format_name, path, catalog_path, bool(raw_flag), Path(output_directory))
    except (UserError, *_READ_ERRORS) as error:
        cause = error if isinstance(error, UserError) else f"it is truncated or damaged ({error})."
        Path(output_directory, "metadata.json").write_text(json.dumps({"error": str(cause)}))
