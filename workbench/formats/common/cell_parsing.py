"""Locale-independent parsing of one cell as a number, a date or a missing-value marker."""

import datetime
import re
from dataclasses import dataclass

SECONDS_PER_DAY = 86400
_MAX_NUMBER_LENGTH = 399
_DIGIT_GROUP_LENGTH = 3
_MAX_TWO_DIGIT_YEAR_IN_2000S = 68  # the pivot of POSIX strptime

DASHES = ("-", "–", "—")
# Markers of a missing value in a column of any type.
DEFAULT_MISSING_MARKERS = (
    *("", "NA", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#NV", "#N/A!"),
    "<NA>",
)
# Markers of a missing value in number and date columns. In a text column they could be a category,
# so they produce an ambiguous import issue.
AMBIGUOUS_MISSING_MARKERS = frozenset(
    {".", "n/a", "na", "n.a.", "nan", "null", "..", "\\n", *DASHES}
)
LOGICAL_LITERALS = {"TRUE": 1.0, "FALSE": 0.0, "T": 1.0, "F": 0.0}

CURRENCY_SYMBOLS = "$€£¥₹₩₽"
CURRENCY_PATTERN = rf"(?:[A-Z]{{0,2}}[{CURRENCY_SYMBOLS}]|USD|EUR|GBP|CHF|kr\.?)"
_NUMBER_PATTERN = re.compile(
    rf"""(?P<open>\()?\s*(?P<sign>[-+−–])?\s*(?:{CURRENCY_PATTERN}\s*(?P<inner>[-−–(])?)?
    (?P<digits>[0-9][0-9.,'’ \u00a0\u202f]*?|[.,][0-9]+)(?P<exponent>[eE][-+−]?[0-9]+)?
    \s*(?:(?P<percent>%)|{CURRENCY_PATTERN})?(?P<close>[-)])?""",
    re.VERBOSE,
)
_DIGIT_PATTERNS = {
    decimal_mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:[{group_mark}'’ \u00a0\u202f][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group_mark}][0-9]{{2}})+[{group_mark}][0-9]{{3}})(?:[{decimal_mark}][0-9]*)?"
    )
    for decimal_mark, group_mark in ((".", ","), (",", "."))
}
_INFINITY_LITERALS = {"inf": "inf", "+inf": "inf", "-inf": "-inf", "−inf": "-inf"}


def parse_number(cell: str, decimal_mark: str) -> float | None:
    """Return None if `cell` is not a number with `decimal_mark`.

    Accepts currency symbols, percent signs (12% is 12), thousands separators, and accounting
    negatives (brackets or a trailing minus).
    """
    match = _NUMBER_PATTERN.fullmatch(cell) if len(cell) <= _MAX_NUMBER_LENGTH else None
    if match is None:
        return (
            float(_INFINITY_LITERALS[cell.lower()]) if cell.lower() in _INFINITY_LITERALS else None
        )
    has_open_bracket = "(" in (match["open"], match["inner"])
    if has_open_bracket != (match["close"] == ")"):
        return None
    if not _DIGIT_PATTERNS[decimal_mark].fullmatch(match["digits"]):
        return None
    # Neither a grade (2-) nor a bottom code (2,500-) is negative.
    fraction_length = len(match["digits"].partition(decimal_mark)[2])
    if match["close"] == "-" and fraction_length in (0, _DIGIT_GROUP_LENGTH):
        return None
    digits = re.sub(rf"[^0-9{decimal_mark}]", "", match["digits"]).replace(",", ".")
    value = float(digits + (match["exponent"] or "").replace("−", "-"))
    is_negative = match["close"] or match["inner"] or match["sign"] not in (None, "+")
    return -value if is_negative else value


def is_number(cell: str) -> bool:
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def is_missing_marker(cell: str) -> bool:
    return cell in DEFAULT_MISSING_MARKERS or cell.lower() in AMBIGUOUS_MISSING_MARKERS


_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTH_NUMBERS = {
    alias: month
    for month, name in enumerate(_MONTH_NAMES.split(), 1)
    for alias in (name, name[:3], name[:4])
}
_DATE_PATTERN = re.compile(
    r"(?:[A-Za-z]{3,9},\s)?([0-9]{1,4}|[A-Za-z]{3,9})(?:st|nd|rd|th)?([-/.]\s?|\s|(?=[A-Za-z]))"
    r"([0-9]{1,2}|[A-Za-z]{3,9})(?:st|nd|rd|th)?([-/.,]\s?|\s|(?<=[A-Za-z]))([0-9]{1,4})"
    r"(?:(?:T|,?\s+)([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)?(\s?[AaPp][Mm])?"
    r"\s?(Z|UTC|[-+][0-9]{2}:?[0-9]{2})?)?"
)
_EPOCH_ORDINAL = datetime.date(1970, 1, 1).toordinal()


@dataclass(frozen=True)
class ParsedDatetime:
    epoch_seconds: float  # since 1970-01-01
    has_century: bool
    utc_offset: str  # such as "-05:00"; empty if the cell has none


def parse_datetime(cell: str, date_order: str) -> ParsedDatetime | None:
    """Parse a date with an optional time, or return None.

    `date_order` (dmy, mdy or ymd) applies only if `cell` does not determine the order.
    """
    match = _DATE_PATTERN.fullmatch(cell)
    if match is None:
        return None
    first, first_separator, second, second_separator, third, *time_groups = match.groups()
    hour, minute, seconds, meridiem, time_zone = time_groups
    if first.isalpha():
        date_order = "mdy"
    elif len(first) == 4:
        date_order = "ymd"
    elif second.isalpha() or (len(third) == 4 and date_order == "ymd"):
        date_order = "dmy"
    fields = dict(zip(date_order, (first, second, third), strict=True))
    is_numeric_month = not fields["m"].isalpha()
    if len(fields["y"]) not in (2, 4):
        return None
    if is_numeric_month and (first_separator != second_separator or not first_separator.strip()):
        return None
    has_century = len(fields["y"]) == 4
    try:
        year = int(fields["y"])
        if not has_century:
            year += 1900 if year > _MAX_TWO_DIGIT_YEAR_IN_2000S else 2000
        month = int(fields["m"]) if is_numeric_month else _MONTH_NUMBERS[fields["m"].lower()]
        epoch_days = datetime.date(year, month, int(fields["d"])).toordinal() - _EPOCH_ORDINAL
    except ValueError, KeyError:
        return None
    epoch_seconds = float(epoch_days * SECONDS_PER_DAY)
    utc_offset = ""
    if hour:
        hours = int(hour)
        if meridiem:
            hours = hours % 12 + (12 if "p" in meridiem.lower() else 0)
        epoch_seconds += hours * 3600 + int(minute) * 60 + float((seconds or ":0")[1:])
        if time_zone and time_zone[0] in "+-":
            offset_seconds = int(time_zone[1:3]) * 3600 + int(time_zone[-2:]) * 60
            epoch_seconds -= offset_seconds if time_zone[0] == "+" else -offset_seconds
            utc_offset = f"{time_zone[:3]}:{time_zone[-2:]}" if offset_seconds else ""
    return ParsedDatetime(epoch_seconds, has_century, utc_offset)
