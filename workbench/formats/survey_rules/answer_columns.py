"""Converts the text columns of any format that are answer scales to ordered factors."""

import re
from dataclasses import replace

from workbench.data.answer_scales import MAX_SCALE_LEVELS, find_scale_levels
from workbench.data.column import Kind
from workbench.data.non_response import is_non_response_label
from workbench.data.source import Conversion, ImportIssue, Resolution, Source
from workbench.errors import format_list, quote_text
from workbench.formats.common.cell_parsing import AMBIGUOUS_MISSING_MARKERS
from workbench.formats.common.markers import format_column_marker, get_column_markers

_MAX_OFF_SCALE_LEVELS = 4
_MAX_LISTED_COLUMNS = 4
_SHORT_SCALE_LENGTH = 3
_NO_OPINION_PATTERN = re.compile(r"(?i)no opinion|can['’]?t (say|choose)|cannot say")


def _is_off_scale(level: str) -> bool:
    return bool(
        is_non_response_label(level)
        or level.lower() in AMBIGUOUS_MISSING_MARKERS
        or _NO_OPINION_PATTERN.fullmatch(level)
    )


def order_answer_scales(source: Source) -> Source:
    """Order each answer scale from low to high, so that `as.numeric` scores it 1 to k.

    A level such as “Don't know” has no score. It becomes missing, unless `not_missing` lists it.
    """
    answers = {
        name: [level for level in column.levels if not _is_off_scale(level)]
        for name, column in source.data.columns.items()
        if column.kind == Kind.TEXT
        and len(column.levels) <= MAX_SCALE_LEVELS + _MAX_OFF_SCALE_LEVELS
        and name not in source.options.as_text
    }
    scales = _assign_scales(answers)
    partial_issues = _build_partial_scale_issues(
        {name: levels for name, levels in answers.items() if name not in scales}
    )
    if not scales:
        return replace(source, issues=(*source.issues, *partial_issues))
    columns, off_scale_levels = dict(source.data.columns), {}
    for name, scale in scales.items():
        column = columns[name]
        markers = get_column_markers(source.options.not_missing, name, columns)
        other_levels = [level for level in column.levels if level not in scale]
        retained_levels = [level for level in other_levels if level in markers]
        off_scale_levels[name] = [level for level in other_levels if level not in markers]
        ordered_column = column.reorder_levels([*scale, *retained_levels])
        columns[name] = replace(ordered_column, kind=Kind.CATEGORY, origin="ordered")
    issues = [issue for issue in source.issues if not _is_marker_question(issue, scales)]
    issues += [_build_order_issue(scales), *_build_off_scale_issues(off_scale_levels)]
    conversions = (
        *source.import_metadata.conversions,
        *(Conversion(name, "ordered") for name in scales),
    )
    return replace(
        source,
        data=source.data.with_columns(columns),
        import_metadata=replace(source.import_metadata, conversions=conversions),
        issues=(*issues, *partial_issues),
    )


def _assign_scales(answers: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    """Return the scale of each column that has one.

    Items of one battery get equal scores: a column takes the longest scale of the file that
    contains its levels, which restores the points that nobody chose.
    """
    distinct_answers = dict.fromkeys(map(tuple, answers.values()))
    found_scales = dict.fromkeys(filter(None, map(find_scale_levels, distinct_answers)))
    longest_first = sorted(found_scales, key=len, reverse=True)
    return {
        name: scale
        for name, levels in answers.items()
        if (scale := next((scale for scale in longest_first if _is_subscale(levels, scale)), None))
    }


def _is_subscale(levels: list[str], scale: tuple[str, ...]) -> bool:
    """Whether `scale` contains `levels`. “Low” and “High” beside a three-point scale are binary."""
    is_binary = len(levels) < len(scale) == _SHORT_SCALE_LENGTH
    return bool(levels) and set(levels) <= set(scale) and not is_binary


def _is_marker_question(issue: ImportIssue, scales: dict[str, tuple[str, ...]]) -> bool:
    """Whether `issue` asks if a level such as “N/A” is missing in a column of `scales`."""
    return (
        issue.is_ambiguous
        and any(resolution.option == "missing" for resolution in issue.resolutions)
        and len(issue.columns) == 1
        and issue.columns[0] in scales
    )


def _build_order_issue(scales: dict[str, tuple[str, ...]]) -> ImportIssue:
    first_name, scale = next(iter(scales.items()))
    score_range = f"from {quote_text(scale[0])} (1) to {quote_text(scale[-1])} ({len(scale)})"
    message = (
        f"{quote_text(first_name)} is an answer scale, so its levels run {score_range}."
        if len(scales) == 1
        else f"{format_list(map(quote_text, scales), _MAX_LISTED_COLUMNS)} are answer scales, so "
        f"their levels run from low to high: {quote_text(first_name)} {score_range}."
    )
    return ImportIssue(f"{message} Used as numbers, they have those scores.", columns=tuple(scales))


def _build_partial_scale_issues(answers: dict[str, list[str]]) -> list[ImportIssue]:
    """Report the columns that would be scales but for one level, whose rank is unknown."""
    unranked_by_levels = {
        levels: next(
            (level for level in levels if find_scale_levels([*filter(level.__ne__, levels)])), None
        )
        for levels in set(map(tuple, answers.values()))
        if len(levels) > _SHORT_SCALE_LENGTH
    }
    unranked_levels = {
        name: level
        for name, levels in answers.items()
        if (level := unranked_by_levels.get(tuple(levels)))
    }
    if not unranked_levels:
        return []
    first_name, level = next(iter(unranked_levels.items()))
    message = (
        f"The answers in {format_list(map(quote_text, unranked_levels), _MAX_LISTED_COLUMNS)} are "
        f"in alphabetical order, because the position of {quote_text(level)} on the scale is "
        "unknown."
    )
    resolution = Resolution("Order and score…", "step", ("score", first_name))
    return [ImportIssue(message, (resolution,), columns=tuple(unranked_levels))]


def _build_off_scale_issues(levels_by_name: dict[str, list[str]]) -> list[ImportIssue]:
    names = [name for name, levels in levels_by_name.items() if levels]
    if not names:
        return []
    levels = dict.fromkeys(level for name in names for level in levels_by_name[name])
    markers = [
        format_column_marker(name, level) for name in names for level in levels_by_name[name]
    ]
    message = (
        f"{format_list(map(quote_text, levels))} {'is' if len(levels) == 1 else 'are'} not on the "
        f"scale, and so missing in {format_list(map(quote_text, names), _MAX_LISTED_COLUMNS)}."
    )
    resolution = Resolution("Keep as the last level", "not_missing", tuple(markers))
    return [ImportIssue(message, (resolution,), columns=tuple(names))]
