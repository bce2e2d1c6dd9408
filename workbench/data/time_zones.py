"""Conversion between instants (seconds since 1970 in UTC) and wall-clock times of a time zone."""

import datetime
import re
from functools import cache
lazy import zoneinfo

import numpy as np

from workbench.data.arrays import Floats

_SECONDS_PER_DAY = 86_400
# The years 2 to 9998, within the range of `datetime`. Other instants use the nearest bound.
_MIN_SECONDS, _MAX_SECONDS = -62_100_000_000, 253_370_000_000
_UTC_NAMES = ("", "UTC", "GMT", "Etc/UTC", "Etc/GMT", "Z", "+00:00")
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)


@cache
def get_time_zone(zone_name: str) -> datetime.tzinfo:
    """Return the zone with an IANA name or an offset such as -05:00; UTC if the name is unknown."""
    try:
        if re.fullmatch(r"[-+]\d\d:?\d\d", zone_name):
            return datetime.datetime.strptime(zone_name, "%z").tzinfo or datetime.UTC
        return datetime.UTC if zone_name in _UTC_NAMES else zoneinfo.ZoneInfo(zone_name)
    except ValueError, LookupError, OSError:
        return datetime.UTC


def normalize_zone_name(zone_name: str | None) -> str:
    """Return the value for `Column.time_zone`: "" if `zone_name` is UTC or unknown."""
    return zone_name if zone_name and get_time_zone(zone_name) is not datetime.UTC else ""


def get_utc_offset(seconds: float, zone_name: str) -> float:
    """Return the offset, in seconds, of `zone_name` at the finite instant `seconds`."""
    if not zone_name:
        return 0
    instant = _EPOCH + datetime.timedelta(seconds=min(max(seconds, _MIN_SECONDS), _MAX_SECONDS))
    offset = instant.astimezone(get_time_zone(zone_name)).utcoffset()
    return offset.total_seconds() if offset else 0


def to_wall_clock(seconds: Floats, zone_name: str) -> Floats:
    """Shift the instants `seconds`, so that formatting them as UTC gives `zone_name`'s time."""
    if not zone_name:
        return seconds
    finite_seconds = np.where(np.isfinite(seconds), seconds, 0)
    days, day_indices = np.unique(finite_seconds // _SECONDS_PER_DAY, return_inverse=True)
    start_offsets, end_offsets = (
        np.array([get_utc_offset(day * _SECONDS_PER_DAY, zone_name) for day in bounds.tolist()])
        for bounds in (days, days + 1)
    )
    offsets = start_offsets[day_indices]
    transition_rows = np.flatnonzero((start_offsets != end_offsets)[day_indices])
    offsets[transition_rows] = [
        get_utc_offset(value, zone_name) for value in finite_seconds[transition_rows].tolist()
    ]
    wall_clock_seconds: Floats = seconds + offsets
    return wall_clock_seconds
