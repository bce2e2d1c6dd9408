"""Conversion of raw columns to text, with an issue for each ambiguous level."""

import unicodedata
from collections.abc import Mapping

import numpy as np

from workbench.data.column import Column, create_text_column_from_codes
from workbench.data.source import ImportIssue, Resolution
from workbench.errors import format_list, quote_text
from workbench.formats.column_types.code_columns import is_na_a_code
from workbench.formats.column_types.inference_context import InferenceContext, MissingMarkers
from workbench.formats.common.markers import format_column_marker
from workbench.language.formula import MAX_COLUMNS


def _normalize_level(level: str) -> str:
    """Return a key that is equal for “North”, “NORTH”, “North.” and the full-width form."""
    normalized = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
    return normalized.removesuffix(".") if normalized[-2:-1].isalpha() else normalized


def convert_to_text(
    context: InferenceContext,
    name: str,
    is_numeric_code: bool = False,
    replacements: Mapping[str, str] = frozendict(),
) -> Column:
    """If `is_numeric_code`, markers such as `.` are missing, as they are among numbers."""
    raw_column, markers = context.raw_columns[name], context.get_markers(name)
    strings = raw_column.strings
    can_be_factor = len(strings) <= MAX_COLUMNS
    missing_cells = markers if is_numeric_code else markers.definite
    levels = [
        None if text in missing_cells else unicodedata.normalize("NFC", text) for text in strings
    ]
    if replacements:
        levels = [level and replacements.get(level, level) for level in levels]
    context.record_user_markers(name, markers.user)
    if can_be_factor:
        if name not in context.options.as_text and not any(
            issue.is_ambiguous and name in issue.columns for issue in context.issues
        ):
            _report_ambiguous_markers(context, name, levels, markers)
        if "NA" in strings and "NA" not in (*markers.user, *markers.excluded):
            levels[strings.index("NA")] = _resolve_na_code(context, name, levels)
        if context.options.letter_case != "keep":
            levels = _resolve_level_variants(context, name, levels)
    return create_text_column_from_codes(raw_column.values, levels)


def _report_ambiguous_markers(
    context: InferenceContext, name: str, levels: list[str | None], markers: MissingMarkers
) -> None:
    if found := tuple(level for level in levels if level and level in markers):
        context.add_ambiguous_issue(
            f"{format_list(map(quote_text, found))} in {quote_text(name)} could be a category or "
            "a missing value.",
            [name],
            Resolution("Treat as missing", "missing", found),
            Resolution("Keep as a category", "not_missing", found, is_applied=True),
        )


def _resolve_na_code(context: InferenceContext, name: str, levels: list[str | None]) -> str | None:
    """Return "NA" if it is a country or region code in column `name`, or None if it is missing."""
    if not is_na_a_code(name, list(filter(None, levels))):
        return None
    marker = (format_column_marker(name, "NA"),)
    as_missing = Resolution("Treat as missing", "missing", marker)
    is_marker_elsewhere = any(
        other_name != name
        and column.find_string("NA") >= 0
        and not is_na_a_code(other_name, [text for text in column.sample_strings if text != "NA"])
        for other_name, column in context.raw_columns.items()
    )
    if is_marker_elsewhere:
        context.add_ambiguous_issue(
            f"“NA” in {quote_text(name)} could be the code of Namibia or North America, or a "
            "missing value as in other columns.",
            [name],
            as_missing,
            Resolution("Keep as a code", "not_missing", marker, is_applied=True),
        )
    else:
        message = (
            f"“NA” in {quote_text(name)} is read as a code (Namibia or North America), like the "
            "other values."
        )
        context.issues.append(ImportIssue(message, (as_missing,), columns=(name,)))
    return "NA"


def _resolve_level_variants(
    context: InferenceContext, name: str, levels: list[str | None]
) -> list[str | None]:
    """Merge levels with equal normalized keys if `letter_case` is "merge", else report them."""
    keys = [level and _normalize_level(level) for level in levels]
    if len(set(keys)) == len(set(levels)):
        return levels
    row_counts = np.bincount(context.raw_columns[name].values, minlength=len(levels))
    modal_levels = {
        keys[index]: levels[index]
        for index in np.argsort(-row_counts, kind="stable")[::-1].tolist()
    }
    merged_levels = [modal_levels[key] for key in keys]
    if context.options.letter_case == "merge":
        return merged_levels
    variant, modal_level = next(
        (old, new) for old, new in zip(levels, merged_levels, strict=True) if old != new
    )
    context.add_ambiguous_issue(
        f"{quote_text(name)} has levels that differ only in letter case, spacing or a full stop, "
        f"such as {quote_text(str(modal_level))} and {quote_text(str(variant))}.",
        [name],
        Resolution("Merge them", "letter_case", ("merge",)),
        Resolution("Keep them apart", "letter_case", ("keep",), is_applied=True),
    )
    return levels
