"""Converts the numbers that Stata, SPSS and SAS display as dates, periods or times."""

import re

import numpy as np

from workbench.data.arrays import Floats
from workbench.data.column import Column, Kind, create_numeric_column

_SECONDS_PER_DAY = 86_400
_STATA_EPOCH_DAYS, _SPSS_EPOCH_DAYS = 3653, 141_428  # days before 1970-01-01; SAS's is Stata's
_STATA_EPOCH_MONTHS = 120  # months before 1970-01
_MONTHS_PER_STATA_PERIOD = frozendict(m=1, q=3, h=6)
_STATA_WEEKS_PER_YEAR = 52
_MAX_ABS_MONTHS = 1e7
_SAS_TIME_FORMATS = (
    r"DATETIME|DATEAMPM|MDYAMPM|NLDATM|[BE]8601D[TZNX]|IS8601D[TZN]|DT(DATE|MONYY|WKDATX|YEAR|YYQC)"
)
_SAS_DATE_FORMATS = (
    r"(DATE|(YYMMDD|MMDDYY|DDMMYY|YYMM|MMYY|YYQR?)[BCDNPS]?|MONYY|YYMON|WORDDAT[EX]|WEEKDAT[EX]"
    r"|JULIAN|NLDATE|EURDFD[DE]|([BE]|IS)8601DA)[\d.]*$"
)


def _convert_months_to_days(months: Floats) -> Floats:
    """Return the first day of each month; `months` counts from January 1960."""
    is_valid = np.abs(months) < _MAX_ABS_MONTHS
    integers = np.floor(np.where(is_valid, months, 0)).astype(np.int64) - _STATA_EPOCH_MONTHS
    days = integers.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return np.where(is_valid, days, np.nan)


def _convert_stata_values(values: Floats, display_format: str) -> tuple[Floats, Kind]:
    match = re.match(r"%-?(?:t([cCdwmqh])|d)", display_format)
    if not match:
        return values, Kind.NUMBER
    unit = match[1] or "d"
    if unit in "cC":
        return values / 1000 - _STATA_EPOCH_DAYS * _SECONDS_PER_DAY, Kind.TIME
    if unit == "d":
        return values - _STATA_EPOCH_DAYS, Kind.DATE
    if unit == "w":
        years, weeks = np.divmod(np.floor(values), _STATA_WEEKS_PER_YEAR)
        return _convert_months_to_days(12 * years) + 7 * weeks, Kind.DATE
    return _convert_months_to_days(np.floor(values) * _MONTHS_PER_STATA_PERIOD[unit]), Kind.DATE


def _convert_spss_values(values: Floats, display_format: str) -> tuple[Floats, Kind]:
    if re.match(r"DATETIME|YMDHMS", display_format):
        return values - _SPSS_EPOCH_DAYS * _SECONDS_PER_DAY, Kind.TIME
    if re.match(r"[AEJS]?DATE|MOYR|QYR|WKYR", display_format):
        return values / _SECONDS_PER_DAY - _SPSS_EPOCH_DAYS, Kind.DATE
    return values, Kind.NUMBER


def _convert_sas_values(values: Floats, display_format: str) -> tuple[Floats, Kind]:
    if re.match(_SAS_DATE_FORMATS, display_format, re.IGNORECASE):
        return values - _STATA_EPOCH_DAYS, Kind.DATE
    if re.match(_SAS_TIME_FORMATS, display_format, re.IGNORECASE):
        return values - _STATA_EPOCH_DAYS * _SECONDS_PER_DAY, Kind.TIME
    return values, Kind.NUMBER


_CONVERTERS = frozendict(
    stata=_convert_stata_values,
    spss=_convert_spss_values,
    por=_convert_spss_values,
    sas=_convert_sas_values,
    xport=_convert_sas_values,
)


def build_displayed_column(values: Floats, format_name: str, display_format: str) -> Column:
    """Build a number, date or time column. A week, month or quarter becomes its first day."""
    return create_numeric_column(*_CONVERTERS[format_name](values, display_format))
