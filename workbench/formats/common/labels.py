"""Value labels, measurement levels and declared missing codes of Stata, SPSS, SAS and haven."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

import numpy as np

from workbench.data.column import Column, Kind
from workbench.data.non_response import find_non_response_codes
from workbench.data.source import Conversion, Source
from workbench.data.undeclared_codes import find_undeclared_codes
from workbench.errors import UserError, quote_text
from workbench.formats.common.markers import RestoredValues
from workbench.language.tree import format_number

_MIN_SCALE_POINTS = 3  # with two values, a number and a category give the same fit


class Measure(StrEnum):
    """SPSS's measurement level."""

    UNKNOWN = "unknown"
    NOMINAL = "nominal"
    ORDINAL = "ordinal"
    SCALE = "scale"


def apply_missing_ranges(column: Column, missing_ranges: Sequence[tuple[Any, Any]]) -> Column:
    """`missing_ranges` holds closed intervals; one code or level is the interval (code, code)."""
    for low, high in missing_ranges:
        if column.is_coded:
            column = column.rename_levels(
                [None if level == low else level for level in column.levels]
            )
        else:
            column = column.with_missing_values((column.values >= low) & (column.values <= high))
    return column


def apply_declared_missing(
    column: Column,
    missing_ranges: Sequence[tuple[Any, Any]],
    labels: Mapping[Any, str],
    restored: RestoredValues,
) -> Column:
    """Apply the `missing_ranges` that a file declares, except to the values in `restored`."""
    if column.is_coded:
        return apply_missing_ranges(
            column,
            [
                (low, high)
                for low, high in missing_ranges
                if not restored.has_value(low, labels.get(low, ""))
            ],
        )
    masked_column = apply_missing_ranges(column, missing_ranges)
    if not restored.texts:
        return masked_column
    codes = _get_observed_codes(column.with_values(column.values[masked_column.missing_mask]))
    codes = [code for code in codes if not restored.has_value(code, labels.get(code, ""))]
    return column.with_missing_values(np.isin(column.values, codes))


def apply_value_labels(
    column: Column, labels: Mapping[Any, str], measure: Measure = Measure.UNKNOWN
) -> Column:
    """Convert to a category if `labels` and `measure` describe one; else attach the labels."""
    if column.is_coded:
        levels = column.get_observed_levels()
        is_labelled = levels and all(level in labels for level in levels)
        return (
            _build_category(column, {level: labels[level] for level in levels})
            if is_labelled
            else column
        )
    numeric_labels = {
        float(code): label
        for code, label in labels.items()
        if not isinstance(code, str) and code == code  # false for NaN
    }
    if column.kind != Kind.NUMBER or not numeric_labels:
        return column
    column = replace(column, value_labels=tuple(sorted(_drop_placeholders(numeric_labels).items())))
    return _convert_codes_to_category(column) if _is_category(column, measure) else column


def _drop_placeholders(labels: dict[float, str]) -> dict[float, str]:
    """Drop labels that only fill a scale's unnamed points: dots, blanks, or the code itself."""
    label_counts = Counter(labels.values())
    has_words = any(character.isalpha() for label in label_counts for character in label)

    def is_placeholder(code: float, label: str) -> bool:
        if re.fullmatch(r"[\s.…·_]*", label):
            return True
        if not any(map(str.isalnum, label)):  # distinct symbols, such as - and +, are answers
            return label_counts[label] > 1
        return has_words and label.strip(" .()[]-") == format_number(abs(code))

    return {code: label for code, label in labels.items() if not is_placeholder(code, label)}


def _get_observed_codes(column: Column) -> list[float]:
    return list(np.unique(column.values[~column.missing_mask]).tolist())


def _is_category(column: Column, measure: Measure) -> bool:
    labels, observed_codes = dict(column.value_labels), _get_observed_codes(column)
    if (finding := find_undeclared_codes(column)) and finding.is_certain:
        observed_codes = [code for code in observed_codes if code not in finding.codes]
    non_response_codes = find_non_response_codes(labels, observed_codes)
    is_labelled = [code in labels for code in observed_codes if code not in non_response_codes]
    if all(is_labelled):
        return bool(is_labelled) and (
            measure != Measure.SCALE or len(is_labelled) < _MIN_SCALE_POINTS
        )
    # Nominal is SPSS's default for any variable with few values, so it does not override the
    # evidence of a rating scale: labels on a minority of the values, or only on the two ends.
    has_only_end_labels = is_labelled[0] and is_labelled[-1] and sum(is_labelled) == 2
    is_rating_scale = 2 * sum(is_labelled) < len(is_labelled) or (
        has_only_end_labels and is_labelled.count(False) > 1
    )
    return measure == Measure.NOMINAL and not is_rating_scale


def _convert_codes_to_category(column: Column) -> Column:
    labels = {format_number(code): label for code, label in column.value_labels}
    factor = column.as_factor()
    return _build_category(factor, {level: labels.get(level, "") for level in factor.levels})


def _build_category(column: Column, labels_by_level: dict[str, str]) -> Column:
    """Rename the levels of the coded `column`. Two levels with the same label remain two."""
    names = {level: label or level for level, label in labels_by_level.items()}
    name_counts = Counter(names.values())
    return replace(column.reorder_levels(list(names)), kind=Kind.CATEGORY).rename_levels(
        [f"{name} ({level})" if name_counts[name] > 1 else name for level, name in names.items()]
    )


def convert_to_categories(source: Source, column_names: Sequence[str]) -> Source:
    """Apply the option `as_text` to typed data: numbers become labelled categories."""
    columns = {}
    for name in column_names:
        if name not in source.data:
            raise UserError(f"it has no column {quote_text(name)} to read as text.")
        if not source.data[name].is_coded:
            columns[name] = _convert_codes_to_category(source.data[name])
    return replace_columns(source, columns, "labels")


def replace_columns(source: Source, columns: Mapping[str, Column], conversion_type: str) -> Source:
    """Return `source` with `columns`, each recorded as a Conversion of `conversion_type`."""
    metadata = source.import_metadata
    conversions = (*metadata.conversions, *(Conversion(name, conversion_type) for name in columns))
    return replace(
        source,
        data=source.data.with_columns(columns),
        import_metadata=replace(metadata, conversions=conversions),
    )
