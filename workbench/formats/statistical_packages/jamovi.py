"""Reader for the data in jamovi's .omv files: a zip of JSON metadata and column-major values."""

import json
import operator
import re
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from workbench.data.arrays import Array
from workbench.data.column import Column, Kind, create_numeric_column, create_text_column_from_codes
from workbench.data.dataset import create_dataset
from workbench.data.memory import require_memory
from workbench.data.source import ImportIssue, ImportMetadata, ImportOptions, Source
from workbench.errors import format_count, quote_text
from workbench.formats.common.archives import MEMORY_PER_UNPACKED_BYTE, report_damage
from workbench.formats.common.labels import Measure, apply_value_labels
from workbench.formats.common.markers import RestoredValues, parse_restored_values
from workbench.formats.common.tables import assign_column_names
from workbench.progress import report_progress

_MISSING_INTEGER = -(2**31)
_OPERATORS = frozendict(
    {
        "==": operator.eq,
        "!=": operator.ne,
        "<=": operator.le,
        ">=": operator.ge,
        "<": operator.lt,
        ">": operator.gt,
    }
)
_MALFORMED_CONTENT_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    OverflowError,
)


def read_jamovi(path: Path, options: ImportOptions) -> Source:
    with report_damage(*_MALFORMED_CONTENT_ERRORS), zipfile.ZipFile(path) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        require_memory(MEMORY_PER_UNPACKED_BYTE * sum(sizes.values()), "unpacked, it")
        dataset = json.loads(archive.read("metadata.json"))["dataSet"]
        levels_by_name = json.loads(archive.read("xdata.json")) if "xdata.json" in sizes else {}
        string_table = archive.read("strings.bin") if "strings.bin" in sizes else b""
        content, offset = archive.read("data.bin"), 0
        pairs, issues = [], []
        names = [str(field["name"]) for field in dataset["fields"]]
        for field in dataset["fields"]:
            report_progress(offset / (len(content) or 1))
            dtype = "<f8" if field["type"] == "number" else "<i4"
            values = np.frombuffer(content, dtype, max(dataset["rowCount"], 0), offset)
            offset += values.nbytes
            levels = (levels_by_name.get(field["name"]) or {}).get("labels") or []
            restored = parse_restored_values(options.not_missing, str(field["name"]), names)
            column = _build_column(values, field, levels, string_table, restored)
            pairs.append(
                (str(field["name"]), replace(column, label=str(field.get("description") or "")))
            )
            issues += _build_filter_issues(column, field)
        columns, _, naming_issues = assign_column_names(pairs)
        weight_name = dataset.get("weights") if dataset.get("weights") in columns else ""
    return Source(
        create_dataset(columns),
        import_metadata=ImportMetadata("jamovi", weight_column=weight_name),
        issues=(*naming_issues, *issues),
    )


def _build_column(
    values: Array,
    field: dict[str, Any],
    levels: list[list[Any]],
    string_table: bytes,
    restored: RestoredValues,
) -> Column:
    """`levels` has [code, label, imported text, …] for each level, in the user's order."""
    rules = field.get("missingValues") or []
    if field["type"] == "string":  # each value is an offset into `string_table`
        offsets, codes = np.unique(values, return_inverse=True)
        strings = [
            None
            if start < 0
            else string_table[start : string_table.index(0, start)].decode(errors="replace")
            for start in offsets.tolist()
        ]
        return create_text_column_from_codes(
            codes,
            [
                None
                if not text or (_match_missing_rules(text, rules) and not restored.has_value(text))
                else text
                for text in strings
            ],
        )
    numbers = np.where(values == _MISSING_INTEGER, np.nan, values.astype(np.float64))
    if field.get("columnType") == "Filter":
        return create_numeric_column(numbers == 1, Kind.LOGICAL)
    labels = {float(level[0]): str(level[1]) for level in levels}
    measure_type = field.get("measureType")
    is_text = field.get("dataType") == "Text" or measure_type == "NominalText"
    missing_codes = [
        level[0]
        for level in levels
        if any(_match_missing_rules(str(text), rules) for text in level[1:3])
    ]
    is_declared = np.isin(numbers, missing_codes) | (
        not is_text and _match_missing_rules(numbers, rules)
    )
    codes_to_remove = [
        code
        for code in np.unique(numbers[is_declared]).tolist()
        if not restored.has_value(labels.get(code, "") if is_text else code, labels.get(code, ""))
    ]
    column = create_numeric_column(numbers).with_missing_values(np.isin(numbers, codes_to_remove))
    if is_text:  # the codes are internal
        factor = column.as_factor()
        factor = factor.rename_levels([labels.get(code) or None for code in factor.level_codes])
        column = replace(factor, level_codes=())
    elif any(label != f"{code:.0f}" for code, label in labels.items()):
        # jamovi marks every integer column with few values as nominal, so only labels count.
        measure = Measure.SCALE if measure_type == "Continuous" else Measure.NOMINAL
        column = apply_value_labels(column, labels, measure)
    if not column.is_coded:
        return column
    ranks = {label: index for index, label in enumerate(labels.values())}
    column = column.reorder_levels(
        sorted(column.levels, key=lambda level: ranks.get(level, len(ranks)))
    )
    return replace(column, origin="ordered" if measure_type == "Ordinal" else "")


def _match_missing_rules(values: Array | str, rules: list[str]) -> Any:
    """Return where `values` meets one of jamovi's missing-value `rules`, such as "== 99"."""
    is_missing = False
    for rule in rules:
        if not (match := re.fullmatch(r"\s*(==|!=|<=|>=|<|>)\s*(.+?)\s*", rule)):
            raise ValueError(f"unknown missing-value rule {rule!r}")
        compare, operand = _OPERATORS[match[1]], match[2]
        is_number = re.fullmatch(r"[-+]?\d*\.?\d+", operand)
        if not isinstance(values, str):
            is_missing = is_missing | (compare(values, float(operand)) if is_number else False)
        elif not is_number or match[1] == "==":
            is_missing = is_missing or compare(values, operand.strip("'\""))
    return is_missing


def _build_filter_issues(column: Column, field: dict[str, Any]) -> list[ImportIssue]:
    if field.get("columnType") != "Filter" or not field.get("active", True):
        return []
    if not (excluded_count := int((column.values == 0).sum())):
        return []
    name = str(field["name"])
    return [
        ImportIssue(
            f"In jamovi, {quote_text(name)} leaves out {format_count(excluded_count, 'row')}. All "
            "rows "
            "were read; to leave out the same ones, add a Filter step on that column.",
            columns=(name,),
        )
    ]
