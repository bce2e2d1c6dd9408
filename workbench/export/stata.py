"""Writes a dataset in the format of Stata 14 and later."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pandas.io.stata import StataWriterUTF8  # type: ignore[attr-defined]

from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.export.format_losses import ColumnChecks, find_affected_columns
from workbench.progress import report_progress

_MAX_NAME_LENGTH = 32
_MAX_LABEL_LENGTH = 80
_MAX_VALUE_LABEL_BYTES = 32_000
_MIN_CODE, _MAX_CODE = -2_147_483_647, 2_147_483_620  # the integers that can have a label
_MAX_ABS_NUMBER = 8.988e307  # larger doubles are Stata's missing values
_MAX_ABS_DAYS = 2_900_000  # about the year 9999
_SECONDS_PER_DAY = 86_400
_RESERVED_NAME_PATTERN = (
    r"_(all|b|coef|cons|n|N|pi|pred|r_b|r_se|rc|se|skip|weight)|byte|double|float|if|in|int|long"
    r"|str(L|\d+)|using|with"
)


class _StataWriter(StataWriterUTF8):  # type: ignore[misc]
    def _check_column_names(self, data: pd.DataFrame) -> pd.DataFrame:
        """Keep the names. pandas would rename Mata's keywords, such as "class", which are valid."""
        return data


def sanitize_stata_names(names: list[str]) -> list[str]:
    """Return a valid, unique name for each of `names`. A valid name is never changed."""
    candidates = [re.sub(r"\W", "_", name, flags=re.ASCII) for name in names]
    candidates = [
        (f"v{name}" if name[0].isdigit() or re.fullmatch(_RESERVED_NAME_PATTERN, name) else name)[
            :_MAX_NAME_LENGTH
        ]
        for name in candidates
    ]
    used_names = {
        name for name, candidate in zip(names, candidates, strict=True) if name == candidate
    }
    duplicate_counts, result = Counter[str](), []
    for name, candidate in zip(names, candidates, strict=True):
        unique_name = candidate
        while name != candidate and unique_name in used_names:
            duplicate_counts[candidate] += 1
            suffix = f"_{duplicate_counts[candidate]}"
            unique_name = candidate[: _MAX_NAME_LENGTH - len(suffix)] + suffix
        used_names.add(unique_name)
        result.append(unique_name)
    return result


def _can_have_label(code: float) -> bool:
    return float(code).is_integer() and _MIN_CODE <= code <= _MAX_CODE


def _get_category_codes(column: Column) -> list[float]:
    """Return the source file's codes if Stata can label them and they keep the levels' order."""
    codes = list(column.level_codes)
    is_valid = codes and all(map(_can_have_label, codes)) and codes == sorted(codes)
    return codes if is_valid else [float(code) for code in range(1, len(column.levels) + 1)]


def _find_unstorable_values(column: Column) -> Any:
    limits = {Kind.DATE: _MAX_ABS_DAYS, Kind.TIME: _MAX_ABS_DAYS * _SECONDS_PER_DAY}
    return np.abs(column.values) > limits.get(column.kind, _MAX_ABS_NUMBER)


def _convert_column(column: Column) -> tuple[Any, dict[float, str]]:
    """Return the values to store, and their value labels."""
    if column.kind == Kind.TEXT:
        strings = [level.replace("\0", "") for level in column.levels]
        return pd.Series(np.array([*strings, ""], object)[column.values], dtype=object), {}
    if column.kind == Kind.CATEGORY:
        codes = _get_category_codes(column)
        return np.array([*codes, np.nan])[column.values], dict(
            zip(codes, column.levels, strict=True)
        )
    values = np.where(_find_unstorable_values(column), np.nan, column.values)
    if column.kind == Kind.DATE:
        return np.floor(values).astype("datetime64[D]").astype("datetime64[s]"), {}
    if column.kind == Kind.TIME:
        return np.rint(values * 1000).astype("datetime64[ms]"), {}
    return values, {code: label for code, label in column.value_labels if _can_have_label(code)}


def write_stata(data: Dataset, path: Path) -> None:
    columns = dict(zip(sanitize_stata_names(data.names), data.columns.values(), strict=True))
    arrays, value_labels = dict[str, Any](), {}
    for name, column in columns.items():
        report_progress(len(arrays) / len(columns))
        arrays[name], labels = _convert_column(column)
        if labels:
            value_labels[name] = {
                int(code): label.encode()[:_MAX_VALUE_LABEL_BYTES].decode(errors="ignore")
                for code, label in labels.items()
            }
    date_formats = {Kind.DATE: "td", Kind.TIME: "tc"}
    with path.open("wb") as file:
        _StataWriter(
            file,
            pd.DataFrame(arrays, copy=False),
            convert_dates={
                name: date_formats[column.kind]
                for name, column in columns.items()
                if column.kind in date_formats
            },
            write_index=False,
            variable_labels={
                name: column.label[:_MAX_LABEL_LENGTH] for name, column in columns.items()
            },
            value_labels=value_labels,
        ).write_file()


def find_stata_losses(data: Dataset) -> dict[str, list[str]]:
    """Map the description of each change that Stata's limits require to the columns affected."""
    checks: ColumnChecks = {
        "TRUE and FALSE become 1 and 0": lambda column: column.kind == Kind.LOGICAL,
        "Infinite or out-of-range values become missing": lambda column: _find_unstorable_values(
            column
        ).any(),
        "Empty text becomes missing": lambda column: (
            column.kind == Kind.TEXT and "" in column.levels
        ),
        "Categories are renumbered from 1": lambda column: (
            column.kind == Kind.CATEGORY
            and column.level_codes
            and _get_category_codes(column) != list(column.level_codes)
        ),
        "Labels of codes that are not 32-bit integers are lost": lambda column: (
            not all(_can_have_label(code) for code, _ in column.value_labels)
        ),
        f"Variable labels are cut to {_MAX_LABEL_LENGTH} characters": lambda column: (
            len(column.label) > _MAX_LABEL_LENGTH
        ),
        f"Levels are cut to {_MAX_VALUE_LABEL_BYTES:,} bytes": lambda column: (
            column.kind == Kind.CATEGORY
            and any(len(level.encode()) > _MAX_VALUE_LABEL_BYTES for level in column.levels)
        ),
    }
    name_pairs = zip(data.names, sanitize_stata_names(data.names), strict=True)
    return {
        **find_affected_columns(data, checks),
        "Names are changed to suit Stata": [new for old, new in name_pairs if old != new],
    }
