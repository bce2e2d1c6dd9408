"""The missing-value rules that hold for every format, and their import issues.

In order: the user's `missing` markers, codes labelled as non-response, and undeclared codes.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.data.column import Column, Kind
from workbench.data.non_response import find_non_response_codes, is_non_response_label
from workbench.data.source import ImportIssue, Resolution, Source
from workbench.data.undeclared_codes import UndeclaredCodes, find_undeclared_codes
from workbench.errors import format_count, format_list, quote_text
from workbench.formats.common.cell_parsing import parse_number
from workbench.formats.common.labels import apply_missing_ranges, replace_columns
from workbench.formats.common.markers import (
    format_column_marker,
    get_column_markers,
    parse_restored_values,
)
from workbench.language.tree import format_number

type _CodesByColumn = Mapping[str, Sequence[float]]

_MAX_LISTED_LABELS = 4
_MAX_LISTED_COLUMNS = 6
_MAX_LISTED_MARKED_COLUMNS = 30


def apply_missing_rules(source: Source) -> Source:
    """Make missing what `source.options` and the rules select, and report each column affected."""
    source = _apply_user_markers(source)
    if non_response_codes := _find_non_response_codes(source):
        issue = ImportIssue(
            f"Non-response was read as missing: {_describe_labels(source, non_response_codes)}.",
            (_build_resolution(source, "Keep as answers", "not_missing", non_response_codes),),
            columns=tuple(non_response_codes),
        )
        source = _add_issues(_remove_codes(source, non_response_codes), issue)
    undeclared_codes = _find_undeclared_codes(source)
    questions = [
        _build_question(source, name, finding)
        for name, finding in undeclared_codes.items()
        if not finding.is_certain
    ]
    if findings := {
        name: finding for name, finding in undeclared_codes.items() if finding.is_certain
    }:
        codes = {name: finding.codes for name, finding in findings.items()}
        issue = ImportIssue(
            "Codes far outside a column’s other values were read as missing: "
            f"{_describe_findings(source, findings)}.",
            (_build_resolution(source, "Keep as values", "not_missing", codes),),
            columns=tuple(codes),
        )
        source = _add_issues(_remove_codes(source, codes), issue)
    return _add_issues(source, *questions)


def report_retained_codes(source: Source) -> Source:
    """Report the codes in a saved `source` that a new import would not read as values."""
    issues = []
    if codes := _find_non_response_codes(source):
        issues.append(
            ImportIssue(
                "This project’s data was imported with non-response as answers: "
                f"{_describe_labels(source, codes)}.",
                _build_choices(source, codes, "Keep as answers"),
                columns=tuple(codes),
            )
        )
    if findings := _find_undeclared_codes(source):
        codes = {name: finding.codes for name, finding in findings.items()}
        issues.append(
            ImportIssue(
                "This project’s data was imported with values that may be missing-value codes: "
                f"{_describe_findings(source, findings)}.",
                _build_choices(source, codes, "Keep as values"),
                columns=tuple(codes),
            )
        )
    return _add_issues(source, *issues)


def _add_issues(source: Source, *issues: ImportIssue) -> Source:
    return replace(source, issues=(*source.issues, *issues))


def _format_code(code: float) -> str:
    return f"{code:.15g}"


def _format_signed(value: float) -> str:
    return f"{value:.9g}".replace("-", "−")


def _get_labels(column: Column) -> dict[float, str]:
    return dict(column.value_labels or zip(column.level_codes, column.levels, strict=False))


def _parse_codes(source: Source, markers: Iterable[str]) -> list[float]:
    """Return the numeric `markers`. Numbers match by value: −99 = −99.00."""
    codes = (parse_number(marker, source.import_metadata.decimal) for marker in markers)
    return [code for code in codes if code is not None]


def _count_rows(column: Column, codes: Sequence[float]) -> int:
    if column.is_coded:
        return int(column.count_by_level()[np.isin(column.level_codes, codes)].sum())
    return int(np.isin(column.values, codes).sum())


def _remove_column_codes(column: Column, codes: Sequence[float]) -> Column:
    labels = _get_labels(column)
    if column.is_coded:
        return apply_missing_ranges(
            column, [(labels[code],) * 2 for code in codes if code in labels]
        )
    if column.kind != Kind.NUMBER:
        return column
    return replace(
        column.with_missing_values(np.isin(column.values, codes)),
        value_labels=tuple(pair for pair in column.value_labels if pair[0] not in codes),
    )


def _remove_codes(source: Source, codes_by_column: _CodesByColumn) -> Source:
    columns = {
        name: _remove_column_codes(source.data[name], codes)
        for name, codes in codes_by_column.items()
    }
    return replace_columns(source, columns, "missing codes")


def _apply_user_markers(source: Source) -> Source:
    """Apply the option `missing`. A marker matches a value, a level, a code or a code's label."""
    if not source.options.missing:
        return source
    columns, descriptions = {}, {}
    parsed_names = {
        conversion.name
        for conversion in source.import_metadata.conversions
        if conversion.conversion_type == "user marker"  # made missing while the text was parsed
    }
    for name, column in source.data.columns.items():
        markers = get_column_markers(source.options.missing, name, source.data.columns)
        codes = _parse_codes(source, markers)
        codes += [code for code, label in column.value_labels if label in markers]
        new_column = _remove_column_codes(column, codes) if codes else column
        if column.levels:
            new_column = apply_missing_ranges(
                new_column, [(marker, marker) for marker in markers if marker in column.levels]
            )
        cell_count = (
            int(new_column.missing_mask.sum() - column.missing_mask.sum()) if markers else 0
        )
        if cell_count or len(new_column.levels) < len(column.levels):
            columns[name] = new_column
        if name in parsed_names:
            descriptions[name] = quote_text(name)
        elif cell_count:
            descriptions[name] = f"{quote_text(name)} ({format_count(cell_count, 'cell')})"
    markers_text = format_list(map(quote_text, source.options.missing), _MAX_LISTED_LABELS)
    message = f"No cell matches the missing-value markers {markers_text}."
    if descriptions:
        affected_columns = format_list(descriptions.values(), _MAX_LISTED_MARKED_COLUMNS)
        message = f"Read as missing by request ({markers_text}): {affected_columns}."
    unscoped_markers = [marker for marker in source.options.missing if "=" not in marker]
    if len(descriptions) > 1 and unscoped_markers:
        example = format_column_marker(next(iter(descriptions)), unscoped_markers[0])
        message += f" To limit a marker to one column, write it as {quote_text(example)}."
    return _add_issues(
        replace_columns(source, columns, "missing codes"),
        ImportIssue(message, columns=tuple(descriptions)),
    )


def _drop_restored_codes(source: Source, name: str, codes: Iterable[float]) -> list[float]:
    """Drop the `codes` that the option `not_missing` names by value, by label or by column."""
    restored = parse_restored_values(
        source.options.not_missing, name, source.data.columns, source.import_metadata.decimal
    )
    labels = _get_labels(source.data[name])
    return [code for code in codes if not restored.has_value(code, labels.get(code, ""))]


def _find_non_response_codes(source: Source) -> _CodesByColumn:
    codes_by_column = {}
    for name, column in source.data.columns.items():
        labels = _get_labels(column)
        if not any(is_non_response_label(label, code) for code, label in labels.items()):
            continue
        if column.is_coded:
            observed_codes = np.array(column.level_codes)[column.count_by_level() > 0]
        else:
            observed_codes = np.unique(column.values[~column.missing_mask])
        # An undeclared 99 is no answer, so it does not put "8 Don't know" inside the range.
        if finding := _find_unlabelled_codes(column):
            observed_codes = observed_codes[~np.isin(observed_codes, finding.codes)]
        codes = find_non_response_codes(labels, observed_codes.tolist())
        if codes := _drop_restored_codes(source, name, codes):
            codes_by_column[name] = codes
    return codes_by_column


def _find_unlabelled_codes(column: Column) -> UndeclaredCodes | None:
    """Find undeclared codes in a number column, or among the unlabelled levels of a category."""
    if not column.level_codes:
        return find_undeclared_codes(column)
    labels = tuple(
        (code, label) for code, label in _get_labels(column).items() if label != format_number(code)
    )
    if len(labels) == len(column.levels):
        return None
    values = np.array([*column.level_codes, np.nan])[column.values]
    return find_undeclared_codes(Column(Kind.NUMBER, values, value_labels=labels))


def _find_undeclared_codes(source: Source) -> dict[str, UndeclaredCodes]:
    return {
        name: replace(finding, codes=tuple(codes))
        for name, column in source.data.columns.items()
        if name != source.import_metadata.weight_column
        and (finding := _find_unlabelled_codes(column))
        and (codes := _drop_restored_codes(source, name, finding.codes))
    }


def _describe_labels(source: Source, codes_by_column: _CodesByColumn) -> str:
    labels = dict.fromkeys(
        quote_text(_get_labels(source.data[name])[code])
        for name, codes in codes_by_column.items()
        for code in codes
    )
    columns = (
        f"{quote_text(name)} ({format_count(_count_rows(source.data[name], codes), 'cell')})"
        for name, codes in codes_by_column.items()
    )
    return (
        f"{format_list(labels, _MAX_LISTED_LABELS)} in {format_list(columns, _MAX_LISTED_COLUMNS)}"
    )


def _describe_findings(source: Source, findings: Mapping[str, UndeclaredCodes]) -> str:
    # The bounds are cell values, which reports mask only if they are quoted.
    descriptions = (
        f"{format_list(map(_format_signed, finding.codes))} in {quote_text(name)} "
        f"({format_count(_count_rows(source.data[name], finding.codes), 'cell')}; other values run "
        "from "
        f"{quote_text(_format_signed(finding.lowest))} to "
        f"{quote_text(_format_signed(finding.highest))})"
        for name, finding in findings.items()
    )
    return format_list(descriptions, _MAX_LISTED_COLUMNS)


def _build_resolution(
    source: Source, label: str, option: str, codes_by_column: _CodesByColumn
) -> Resolution:
    markers = (
        format_column_marker(name, _format_code(code).replace(".", source.import_metadata.decimal))
        for name, codes in codes_by_column.items()
        for code in codes
    )
    return Resolution(label, option, tuple(markers))


def _build_choices(
    source: Source, codes: _CodesByColumn, keep_label: str
) -> tuple[Resolution, ...]:
    """Return the resolutions for `codes` that are still values in `source`."""
    return (
        _build_resolution(source, "Treat as missing", "missing", codes),
        replace(_build_resolution(source, keep_label, "not_missing", codes), is_applied=True),
    )


def _build_question(source: Source, name: str, finding: UndeclaredCodes) -> ImportIssue:
    return ImportIssue(
        f"{_describe_findings(source, {name: finding})} could be a missing-value code or a real "
        "value.",
        _build_choices(source, {name: finding.codes}, "Keep as values"),
        is_ambiguous=True,
        columns=(name,),
    )
