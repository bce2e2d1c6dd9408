"""Conversion of raw columns to dates: the order of day and month, and the century."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind, create_numeric_column
from workbench.data.source import ImportIssue, Resolution
from workbench.errors import quote_text
from workbench.formats.column_types.inference_context import InferenceContext
from workbench.formats.common.cell_parsing import SECONDS_PER_DAY, parse_datetime
from workbench.progress import report_progress

_MAX_DATE_ORDER_VOTES = 300
_PROGRESS_INTERVAL_STRINGS = 5000
_NEAR_FUTURE_SECONDS = 10 * 365 * SECONDS_PER_DAY
_YEAR_2000_SECONDS = 946_684_800
_BIRTH_NAME_PATTERN = re.compile(
    r"(?i)birth|born|(?<![a-z])d\.?o\.?b(?![a-z])|b_?da(y|te)|gebo|geburt|naiss|nacim|nasc"
)
_FUTURE_NAME_PATTERN = re.compile(r"(?i)matur|expir|due|deadline|until|forecast|retire")


def infer_date_order(context: InferenceContext, names: Iterable[str]) -> str:
    """Return the order that most unambiguous dates require, or "dmy" if there are none."""
    votes: Counter[str] = Counter()
    ambiguous_cells: dict[str, str] = {}
    short_year_cells: dict[str, str] = {}
    for name in names:
        raw_column = context.raw_columns[name]
        if not any(
            re.match(r"[0-9]{1,2}([-/][0-9]|[.][0-9]{1,2}[.])", text)
            for text in raw_column.sample_strings
        ):
            continue
        for text in raw_column.strings:
            day_first, month_first = parse_datetime(text, "dmy"), parse_datetime(text, "mdy")
            if day_first and month_first:
                if day_first.epoch_seconds != month_first.epoch_seconds and "." not in text[:3]:
                    ambiguous_cells.setdefault(name, text)
            elif day_first or month_first:
                votes["dmy" if day_first else "mdy"] += 1
                if votes.total() > _MAX_DATE_ORDER_VOTES:
                    break
        first_text = raw_column.strings[0]
        if re.fullmatch(r"\d\d-\d\d-\d\d", first_text) and parse_datetime(first_text, "ymd"):
            short_year_cells[name] = first_text
    if short_year_cells or (ambiguous_cells and len(votes) != 1):
        ambiguous_cells |= short_year_cells
        name, text = next(iter(ambiguous_cells.items()))
        resolutions = [
            Resolution("Day first", "date_order", ("dmy",)),
            Resolution("Month first", "date_order", ("mdy",)),
        ]
        if short_year_cells:
            resolutions.append(Resolution("Year first", "date_order", ("ymd",)))
        context.add_ambiguous_issue(
            f"The date {quote_text(text)} in {quote_text(name)} is ambiguous: it could have the "
            f"day{', the year' if short_year_cells else ''} or the month first.",
            ambiguous_cells,
            *resolutions,
        )
    return votes.most_common(1)[0][0] if votes else "dmy"


def convert_to_dates(context: InferenceContext, name: str, date_order: str) -> Column | None:
    """Return None if a string is not a date."""
    raw_column, markers = context.raw_columns[name], context.get_markers(name)
    missing_mask = np.array([text in markers for text in raw_column.strings], bool)
    seconds, short_year_indices = np.full(len(missing_mask), np.nan), []
    utc_offsets = set()
    for index, text in enumerate(raw_column.strings):
        if not index % _PROGRESS_INTERVAL_STRINGS:
            report_progress()
        if not missing_mask[index] and (parsed := parse_datetime(text, date_order)):
            seconds[index] = parsed.epoch_seconds
            utc_offsets.add(parsed.utc_offset)
            if not parsed.has_century:
                short_year_indices.append(index)
    if not context.validate_parsed_values(name, seconds, missing_mask, "date"):
        return None
    context.record_user_markers(name, markers.user)
    if short_year_indices and context.options.century != "future":
        _resolve_century(context, name, seconds, short_year_indices)
    if (seconds % SECONDS_PER_DAY > 0).any():
        time_zone = utc_offsets.pop() if len(utc_offsets) == 1 else ""
        return Column(Kind.TIME, seconds[raw_column.values], time_zone=time_zone)
    return create_numeric_column((seconds / SECONDS_PER_DAY)[raw_column.values], Kind.DATE)


def _resolve_century(
    context: InferenceContext, name: str, seconds: Floats, short_year_indices: list[int]
) -> None:
    """Move future dates in `seconds` back by a century if the column's dates must be past ones.

    That holds for birth dates, and for a column that would otherwise jump from 2068 to 1969.
    """
    current_seconds = datetime.datetime.now(datetime.UTC).timestamp()
    future_indices = [index for index in short_year_indices if seconds[index] > current_seconds]
    if not future_indices or (_FUTURE_NAME_PATTERN.search(name) and not context.options.century):
        return
    latest_index = max(future_indices, key=seconds.__getitem__)
    example = quote_text(context.raw_columns[name].strings[latest_index])
    year = _to_datetime(seconds[latest_index]).year
    as_future = Resolution(f"It is in {year}", "century", ("future",))
    is_distant = seconds[latest_index] > current_seconds + _NEAR_FUTURE_SECONDS
    if (
        context.options.century
        or _BIRTH_NAME_PATTERN.search(name)
        or (is_distant and np.nanmin(seconds) < _YEAR_2000_SECONDS)
    ):
        for index in future_indices:
            future_time = _to_datetime(seconds[index])
            seconds[index] = future_time.replace(year=future_time.year - 100).timestamp()
        message = (
            f"Two-digit years in {quote_text(name)} are read as past years: {example} is in "
            f"{year - 100}."
        )
        context.issues.append(ImportIssue(message, (as_future,), columns=(name,)))
    elif is_distant:
        context.add_ambiguous_issue(
            f"The date {example} in {quote_text(name)} could be in {year - 100} or {year}.",
            [name],
            Resolution(f"It is in {year - 100}", "century", ("past",)),
            as_future,
        )


def _to_datetime(epoch_seconds: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(epoch_seconds, datetime.UTC)
