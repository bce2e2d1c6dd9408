"""Handles levels such as “Refused” in text and factor columns, which have no numeric codes."""

from dataclasses import replace

from workbench.data.column import Column, Kind
from workbench.data.level_scores import ARBITRARY_ORDER, has_chosen_order
from workbench.data.non_response import find_non_response_codes, is_non_response_label
from workbench.data.source import ImportIssue, Resolution, Source
from workbench.errors import format_list, quote_text
from workbench.formats.common.cell_parsing import AMBIGUOUS_MISSING_MARKERS
from workbench.formats.common.labels import replace_columns
from workbench.formats.common.markers import format_column_marker, parse_restored_values

_MAX_LEVEL_COUNT = 60
_MIN_ANSWER_COUNT = 2  # beside one other level, “Refused” is an outcome, as in Approved or Refused
_MAX_ABBREVIATION_LENGTH = 3  # DK and NA are also country codes
_MAX_LISTED_NAMES = 4
_EXPLICIT_NA_LEVELS = ("<NA>", "(Missing)")  # added on purpose, by addNA() or forcats


def handle_non_response_levels(source: Source) -> Source:
    """Keep non-response from being a reference level or a point on a scale.

    In a factor with a chosen order, the rule for labelled codes applies to the level indices.
    Alphabetical order is no evidence, so there the level is retained, but is never the first.
    """
    columns: dict[str, Column] = {}
    removed_levels, retained_levels = {}, {}
    for name, column in source.data.columns.items():
        if name in source.options.as_text or not (levels := _find_levels(column)):
            continue
        restored = parse_restored_values(source.options.not_missing, name, source.data.columns)
        levels = [level for level in levels if not restored.has_value(level)]
        if has_chosen_order(column):
            labels = {float(index): level for index, level in enumerate(column.levels)}
            outer_levels = [labels[code] for code in find_non_response_codes(labels, labels)]
            if levels := [level for level in levels if level in outer_levels]:
                removed_levels[name] = levels
                columns[name] = column.reorder_levels(
                    [level for level in column.levels if level not in levels]
                )
        elif levels:
            retained_levels[name] = levels
            if column.levels[0] in levels:
                answers = [level for level in column.levels if level not in levels]
                columns[name] = replace(
                    column.reorder_levels([*answers, *levels]),
                    kind=Kind.CATEGORY,
                    origin=ARBITRARY_ORDER,
                )
    issues = [
        *_build_issues(
            "Non-response was read as missing", removed_levels, "Keep as answers", "not_missing"
        ),
        *_build_issues(
            "Possible non-response was kept as a category, but is not the reference level",
            retained_levels,
            "Treat as missing",
            "missing",
        ),
    ]
    source = replace_columns(source, columns, "non-response levels")
    return replace(source, issues=(*source.issues, *issues))


def _find_levels(column: Column) -> list[str]:
    """Return the non-response levels of `column`, if it has no codes and enough other levels."""
    if not column.is_categorical or column.level_codes or len(column.levels) > _MAX_LEVEL_COUNT:
        return []
    levels = [
        level
        for level in column.levels
        if len(level) > _MAX_ABBREVIATION_LENGTH
        and level not in _EXPLICIT_NA_LEVELS
        and level.lower() not in AMBIGUOUS_MISSING_MARKERS
        and is_non_response_label(level)
    ]
    if len(column.levels) - len(levels) < _MIN_ANSWER_COUNT:
        return []
    return levels if levels and set(levels) & set(column.get_observed_levels()) else []


def _build_issues(
    summary: str, levels_by_name: dict[str, list[str]], button_label: str, option: str
) -> list[ImportIssue]:
    if not levels_by_name:
        return []
    pairs = [(name, level) for name, levels in levels_by_name.items() for level in levels]
    level_list = format_list(
        dict.fromkeys(quote_text(level) for _, level in pairs), _MAX_LISTED_NAMES
    )
    name_list = format_list(map(quote_text, levels_by_name), _MAX_LISTED_NAMES)
    markers = tuple(format_column_marker(name, level) for name, level in pairs)
    return [
        ImportIssue(
            f"{summary}: {level_list} in {name_list}.",
            (Resolution(button_label, option, markers),),
            columns=tuple(levels_by_name),
        )
    ]
