"""Type coercion of columns for arithmetic and comparison."""

import datetime

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.collation import compute_collation_key
from workbench.data.column import Column, Kind, create_numeric_column
from workbench.data.time_zones import get_time_zone, to_wall_clock
from workbench.errors import UserError, format_list, quote_text

_SECONDS_PER_DAY = 86400
_MAX_LISTED_INVALID_DATES = 3


def parse_numeric_levels(column: Column) -> Floats:
    """Parse each level of `column` as a number; a non-numeric level gives NaN."""

    def parse_level(level: str) -> float:
        try:
            return np.nan if "_" in level else float(level)
        except ValueError:
            return np.nan

    return np.array([parse_level(level) for level in column.levels], np.float64)


def as_numbers(column: Column) -> Column:
    """R's `as.numeric`: parse text; return a labelled level's code or a factor's 1-based index."""
    if not column.is_coded:
        return Column(Kind.NUMBER, column.values, label=column.label)
    if column.kind == Kind.TEXT:
        values = parse_numeric_levels(column)
    else:
        values = np.array(column.level_codes or range(1, len(column.levels) + 1), np.float64)
    return Column(Kind.NUMBER, np.append(values, np.nan)[column.values], label=column.label)


def has_only_numeric_levels(column: Column) -> bool:
    """Whether each level is a number. One with a leading zero, such as 007, is a code."""
    has_leading_zeros = any(level[:1] == "0" and level[1:2].isdigit() for level in column.levels)
    return not (has_leading_zeros or np.isnan(parse_numeric_levels(column)).any())


def parse_number(text: str, variable: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        raise UserError(
            f"{quote_text(variable)} is numeric, but {quote_text(text)} is not a number such as "
            "1234.5."
        ) from None


def coerce_to_kind_of(column: Column, target: Column) -> Column:
    """Coerce `column` to the kind of `target`: text to dates, labelled levels to their codes."""
    if not column.is_coded or target.is_coded:
        return column
    if target.kind in (Kind.DATE, Kind.TIME):
        try:
            datetimes = [datetime.datetime.fromisoformat(level) for level in column.levels]
        except ValueError:
            level_list = format_list(map(quote_text, column.levels), _MAX_LISTED_INVALID_DATES)
            raise UserError(
                f'Cannot parse {level_list} as dates. Use the format "2024-12-31".'
            ) from None
        seconds_per_unit = _SECONDS_PER_DAY if target.kind == Kind.DATE else 1
        values = [
            parsed_datetime.replace(
                tzinfo=parsed_datetime.tzinfo or get_time_zone(target.time_zone)
            ).timestamp()
            / seconds_per_unit
            for parsed_datetime in datetimes
        ]
        return Column(
            target.kind, np.array([*values, np.nan])[column.values], time_zone=target.time_zone
        )
    return as_numbers(column) if column.level_codes else column


def encode_for_comparison(left: Column, right: Column, is_ordering: bool) -> tuple[Floats, Floats]:
    """Encode `left` and `right` as numbers that compare as the original values do.

    `is_ordering` is true for <, <=, > and >=, and false for equality tests.
    """
    left, right = coerce_to_kind_of(left, right), coerce_to_kind_of(right, left)
    if not (left.is_coded or right.is_coded):
        return left.values, right.values
    if is_ordering and left.is_coded != right.is_coded:
        raise UserError(
            "The operators <, <=, > and >= cannot compare text or categories with a number. "
            "Convert with as.numeric()."
        )
    left, right = left.as_factor(), right.as_factor()
    levels = list(dict.fromkeys((*left.levels, *right.levels)))
    if is_ordering and Kind.CATEGORY in (left.kind, right.kind):
        ordered_factor = left if left.kind == Kind.CATEGORY else right
        if ordered_factor.origin != "ordered" or len(levels) > len(ordered_factor.levels):
            raise UserError(
                f"The levels {format_list(map(quote_text, levels))} have no order for < or >. "
                "Use == or %in% c(…)."
            )
        levels = list(ordered_factor.levels)
    elif is_ordering:
        levels.sort(key=compute_collation_key)
    left_codes, right_codes = (
        np.where(column.missing_mask, np.nan, column.get_level_indices(levels))
        for column in (left, right)
    )
    return left_codes, right_codes


def as_dates(column: Column) -> Column:
    """R's `as.Date`, for text in the format 2024-12-31 and for date-times."""
    if column.kind == Kind.TIME:
        seconds = to_wall_clock(column.values, column.time_zone)
        return create_numeric_column(np.floor(seconds / _SECONDS_PER_DAY), Kind.DATE)
    date_column = coerce_to_kind_of(column, create_numeric_column([], Kind.DATE))
    return create_numeric_column(np.floor(date_column.values), Kind.DATE)
