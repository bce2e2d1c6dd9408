"""Select-all answers, whose cells list several options, as in "TV;Radio" or "1,3"."""

import re
from collections.abc import Iterable

import numpy as np

from workbench.data.collation import compute_collation_key
from workbench.data.column import Column, Kind
from workbench.errors import UserError

SEPARATORS = (";", "|", ",")  # in order of precedence: an option may contain a comma
_MAX_SCANNED_LEVELS = 500
_MAX_TYPICAL_OPTIONS = 100
_REGEX_METACHARACTER_PATTERN = re.compile(r"[][\\^$.|?*+(){}]")


def find_separator(levels: Iterable[str]) -> str:
    """Return the first of SEPARATORS that occurs in `levels`, or ""."""
    text = "".join(levels)
    return next((separator for separator in SEPARATORS if separator in text), "")


def _escape_regex(text: str) -> str:
    return _REGEX_METACHARACTER_PATTERN.sub(r"\\\g<0>", text)


def _build_separator_pattern(separator: str) -> str:
    """A separator inside parentheses belongs to its option, as in "Web (blogs, news)"."""
    return _escape_regex(separator) + r"(?![^(]*\))"


def build_option_pattern(option: str, separator: str) -> str:
    """Return the pattern, valid in Python and PCRE, that matches a list which has `option`."""
    boundary = _build_separator_pattern(separator)
    return f"(^|{boundary}) *{_escape_regex(option)} *({boundary}|$)"


def split_options(level: str, separator: str) -> tuple[str, ...]:
    """Return the non-empty options of `level`, in its order."""
    parts = re.split(_build_separator_pattern(separator), level)
    return tuple(option for part in parts if (option := part.strip(" ")))


def list_options(levels: Iterable[str], separator: str) -> list[str]:
    """Return the distinct options of `levels`: codes in numeric order, then words."""
    options = {option for level in levels for option in split_options(level, separator)}
    return sorted(
        options,
        key=lambda option: (
            float(option) if option.isdecimal() else np.inf,
            compute_collation_key(option),
        ),
    )


def is_select_all(column: Column) -> bool:
    """Whether the levels of `column` are lists, in which the same options recur."""
    levels = column.levels[:_MAX_SCANNED_LEVELS]
    if not (separator := find_separator(levels)):
        return False
    options = list_options(levels, separator)
    return len(options) <= len(levels) and len(options) <= _MAX_TYPICAL_OPTIONS


def find_option_rows(column: Column, option: Column, separator: Column) -> Column:
    """Evaluate `includes(column, option, separator)`. A missing cell gives a missing value."""
    option_text, separator_text = option.format_cell(0), separator.format_cell(0)
    if not (option_text and separator_text) or len(option) > 1 or len(separator) > 1:
        raise UserError(
            'includes() takes one option and one separator, as in includes(media, "TV", ";").'
        )
    factor, pattern = (
        column.as_factor(),
        re.compile(build_option_pattern(option_text, separator_text)),
    )
    matches = [option_text in level and bool(pattern.search(level)) for level in factor.levels]
    return Column(Kind.LOGICAL, np.array([*matches, np.nan])[factor.values])
