"""Conversion of raw columns to numbers, and inference of the file's decimal mark."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, create_numeric_column
from workbench.data.source import ImportIssue, Resolution
from workbench.errors import format_list, quote_text
from workbench.formats.column_types.annotated_numbers import AnnotatedNumbers
from workbench.formats.column_types.inference_context import InferenceContext
from workbench.formats.column_types.raw_columns import sample_evenly
from workbench.formats.common.cell_parsing import CURRENCY_SYMBOLS, is_number, parse_number


def build_decimal_mark_issue(text: str, column_names: tuple[str, ...] = ()) -> ImportIssue:
    """Build the issue for `text`, which parses to a different number with each decimal mark."""
    point_value, comma_value = (f"{parse_number(text, decimal_mark):g}" for decimal_mark in ".,")
    location = f" in {quote_text(column_names[0])}" if column_names else ""
    message = (
        f"{quote_text(text)}{location} could be {point_value} or {comma_value}: no value in the "
        "file determines its decimal mark."
    )
    resolutions = (
        Resolution(f"It is {point_value}", "decimal", (".",), is_applied=True),
        Resolution(f"It is {comma_value}", "decimal", (",",)),
    )
    return ImportIssue(message, resolutions, True, column_names)


def infer_decimal_mark(
    context: InferenceContext, columns: Mapping[str, AnnotatedNumbers], separator: str
) -> tuple[str, list[ImportIssue]]:
    """Return the mark that most numeric columns require, or "" if none requires one.

    Parsed columns and `columns` are counted.
    """
    file_votes = Counter(
        column.decimal_mark for column in context.raw_columns.values() if column.decimal_mark
    )
    ambiguous_cells: dict[str, str] = {}
    for name, annotated in columns.items():
        raw_column, replacements = context.raw_columns[name], annotated.replacements
        sample = [replacements.get(text, text) for text in raw_column.sample_strings]
        column_votes = Counter(annotated.decimal_mark)
        for index in sample_evenly(raw_column.find_non_digit_strings("[.,]")):
            text = replacements.get(text := raw_column.get_string(index), text)
            point_value, comma_value = parse_number(text, "."), parse_number(text, ",")
            if (point_value is None) != (comma_value is None):
                column_votes["," if point_value is None else "."] += 1
            elif point_value != comma_value:
                ambiguous_cells.setdefault(name, text)
        if column_votes and 2 * sum(map(is_number, sample)) >= len(sample):
            file_votes[column_votes.most_common(1)[0][0]] += 1
    if file_votes:
        return file_votes.most_common(1)[0][0], []
    # 1.250 is read with a decimal point and no issue, unless `separator` is ";" (a European
    # locale), or is a tab and the column also contains integers such as 980.
    reported_cells = {
        name: text
        for name, text in ambiguous_cells.items()
        if ("," in text and not (separator == "," and text[0] in "$£"))
        or separator == ";"
        or (separator == "\t" and context.raw_columns[name].find_strings_matching("^[0-9]{2,}$"))
    }
    if not reported_cells:
        return "", []
    example = next(iter(reported_cells.values()))
    return "", [build_decimal_mark_issue(example, tuple(reported_cells))]


def convert_to_numbers(
    context: InferenceContext, name: str, annotated: AnnotatedNumbers, decimal_mark: str
) -> Column | None:
    """Return None if a string is not a number.

    The user's numeric markers are left in the column: `read_file` matches those by value.
    """
    raw_column, markers = context.raw_columns[name], context.get_markers(name)
    values, other_indices = raw_column.parse_plain_numbers(decimal_mark)
    missing_mask = np.zeros(len(values), bool)
    for index, cell in zip(other_indices, raw_column.get_strings(other_indices), strict=True):
        text = annotated.replacements.get(cell, cell)
        if (value := parse_number(text, decimal_mark)) is not None:
            values[index] = value
        else:
            missing_mask[index] = not text or text in markers
    if not context.validate_parsed_values(name, values, missing_mask, "number"):
        return None
    context.record_user_markers(
        name, (marker for marker in markers.user if parse_number(marker, decimal_mark) is None)
    )
    if other_indices and not annotated.value_labels:
        _check_number_symbols(context, name, values)
    column = create_numeric_column(values[raw_column.values])
    if annotated.unit:
        is_unit_named = annotated.unit.casefold() in re.split(r"[\s_()\[\]]+", name.casefold())
        return column if is_unit_named else replace(column, label=f"{name} ({annotated.unit})")
    return _apply_labels(column, annotated) if annotated.value_labels else column


def _apply_labels(column: Column, annotated: AnnotatedNumbers) -> Column:
    """A column labelled throughout is a category with its cells as levels, as in a Stata file."""
    cells_by_code = {float(code): cell for cell, code in annotated.replacements.items() if code}
    factor = column.as_factor()
    if all(code in cells_by_code for code in factor.level_codes):
        column = factor.rename_levels([cells_by_code[code] for code in factor.level_codes])
    return replace(column, value_labels=tuple(sorted(annotated.value_labels.items())))


def _check_number_symbols(context: InferenceContext, name: str, values: Floats) -> None:
    """Report percent signs, currency symbols and brackets that make `values` ambiguous."""
    raw_column, nonzero_count = context.raw_columns[name], np.count_nonzero(np.nan_to_num(values))
    percent_count = len(raw_column.find_strings_matching(r"[0-9]\s*%"))
    currencies = [
        symbol for symbol in CURRENCY_SYMBOLS if raw_column.find_strings_containing(symbol)
    ]
    message, label = "", "Ignore the signs"
    if 0 < percent_count < nonzero_count:
        message = (
            f"Only some values of {quote_text(name)} have a percent sign, so the column may mix "
            "two scales."
        )
    elif len(currencies) > 1:
        message = f"{quote_text(name)} mixes {format_list(currencies)}."
    elif len(raw_column.find_strings_matching(r"\([^)]*[0-9]")) >= nonzero_count > 0:
        message = (
            f"Every number in {quote_text(name)} is in brackets, which may denote negative values."
        )
        label = "They are negative"
    if message and name not in context.options.as_number:
        context.add_ambiguous_issue(
            message,
            [name],
            Resolution(label, "as_number", (name,), is_applied=True),
            Resolution("Keep the column as text", "as_text", (name,)),
        )
    elif percent_count:
        message = f"{quote_text(name)} is in percent: 12% is read as 12."
        context.issues.append(ImportIssue(message, columns=(name,)))
