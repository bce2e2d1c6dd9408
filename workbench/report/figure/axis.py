"""An axis of a figure: its range and its ticks, which are the same on screen and in exports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workbench.data.column import Column, Kind
from workbench.data.time_zones import to_wall_clock
from workbench.errors import truncate_text
from workbench.project.figure_options import AxisOptions, TickFormat
from workbench.report.figure.layers import Range
from workbench.report.figure.text_layout import WidthFunction

type Ticks = Sequence[tuple[float, str]]  # (position, label) pairs

MAX_TICK_LABEL_LENGTH = 80
SECONDS_PER_DAY = 86_400
_MAX_TIME_TICK_SPAN_DAYS = 4  # a longer axis range has ticks with a date and no time
_MAX_TIME_TICK_COUNT = 4
_RANGE_PADDING_PROPORTION = 0.04
_CONSTANT_RANGE_TOLERANCE = 1e-9  # relative
_MIN_TICK_COUNT = 4  # as `max_count`, which leaves at least two ticks in most ranges
_STEP_MULTIPLIERS = (1, 2, 5, 10)
_ROUNDING_TOLERANCE = 1e-9
# Tick labels are fixed-point from the minimum magnitude up to, but excluding, the maximum.
_MIN_FIXED_POINT_MAGNITUDE = 1e-5
_MAX_FIXED_POINT_MAGNITUDE = 1e10
_MIN_GROUPED_MAGNITUDE = 1e4  # from this magnitude, labels have thousands separators


@dataclass(frozen=True)
class Axis:
    title: str = ""
    ticks: Ticks = ()  # if empty, `compute_ticks` chooses them
    limits: Range | None = None
    seconds_per_unit: float = 0  # seconds per axis unit for dates and times, otherwise 0
    time_zone: str = ""  # in which the ticks of a time axis are labelled
    tick_format: TickFormat = TickFormat.NUMBER
    is_categorical: bool = False

    @staticmethod
    def from_levels(title: str, levels: Sequence[str]) -> Axis:
        tick_labels = [truncate_text(level, MAX_TICK_LABEL_LENGTH) for level in levels]
        return Axis(
            title, list(enumerate(tick_labels)), (-0.6, len(levels) - 0.4), is_categorical=True
        )

    @staticmethod
    def from_column(title: str, column: Column) -> Axis:
        return Axis(
            title,
            seconds_per_unit={Kind.DATE: SECONDS_PER_DAY, Kind.TIME: 1}.get(column.kind, 0),
            time_zone=column.time_zone,
        )

    def compute_range(self, values: Sequence[float], padding_factor: float = 1) -> Range:
        """Return `limits`, or else a padded range that contains `values`."""
        if self.limits:
            return self.limits
        lower, upper = (float(min(values)), float(max(values))) if values else (0.0, 1.0)
        if upper - lower > _CONSTANT_RANGE_TOLERANCE * abs(upper):
            padding = padding_factor * _RANGE_PADDING_PROPORTION * (upper - lower)
        else:
            padding = abs(upper) * 0.1 or 0.5
        return lower - padding, upper + padding

    def with_options(self, options: AxisOptions, automatic_range: Range) -> Axis:
        """Apply `options`. A single limit outside `automatic_range` keeps that range's length."""
        axis = self if options.title is None else replace(self, title=options.title)
        if self.is_categorical:
            return axis
        if options.tick_format != TickFormat.NUMBER:
            axis = replace(axis, ticks=(), tick_format=options.tick_format)
        if options.minimum is None and options.maximum is None:
            return axis
        span = automatic_range[1] - automatic_range[0]
        lower = automatic_range[0] if options.minimum is None else options.minimum
        upper = automatic_range[1] if options.maximum is None else options.maximum
        if lower >= upper:
            lower, upper = (
                (upper - span, upper) if options.minimum is None else (lower, lower + span)
            )
        is_drawable = _CONSTANT_RANGE_TOLERANCE * abs(upper) < upper - lower < math.inf
        return replace(axis, ticks=(), limits=(lower, upper)) if is_drawable else axis

    def compute_ticks(self, axis_range: Range, max_count: float) -> Ticks:
        """Return the ticks within `axis_range`: `ticks`, or about `max_count` computed ones."""
        low, high = axis_range
        if self.ticks:
            return [(position, text) for position, text in self.ticks if low <= position <= high]
        if self.seconds_per_unit:
            return self._compute_time_ticks(axis_range, max_count)
        if self.tick_format == TickFormat.NUMBER:
            return _compute_number_ticks(low, high, max_count)
        scale = 100 if self.tick_format == TickFormat.PROPORTION else 1
        return [
            (value / scale, f"{text}%")
            for value, text in _compute_number_ticks(low * scale, high * scale, max_count)
        ]

    def fit_ticks(
        self, axis_range: Range, length: float, gap: float, measure_width: WidthFunction
    ) -> Ticks:
        """Return the ticks of a horizontal axis of `length`, with about `gap` between labels."""
        sample_ticks = self.compute_ticks(axis_range, _MAX_TIME_TICK_COUNT)
        label_width = max((measure_width(text) for _, text in sample_ticks), default=0)
        ticks = self.compute_ticks(axis_range, length / (label_width + gap))
        if not self.is_categorical:
            return ticks[:: math.ceil(len(ticks) * (label_width + gap / 3) / length) or 1]
        return ticks

    def _compute_time_ticks(self, axis_range: Range, max_count: float) -> Ticks:
        count = int(np.clip(max_count, 1, _MAX_TIME_TICK_COUNT))
        seconds = np.linspace(*axis_range, 2 * count + 1)[1::2] * self.seconds_per_unit
        span_days = (axis_range[1] - axis_range[0]) * self.seconds_per_unit / SECONDS_PER_DAY
        unit = "D" if span_days > _MAX_TIME_TICK_SPAN_DAYS else "m"
        wall_clock_seconds = to_wall_clock(seconds, self.time_zone)
        datetimes = wall_clock_seconds.astype("datetime64[s]").astype(f"datetime64[{unit}]")
        timestamps = datetimes.astype("datetime64[s]").astype(float) + seconds - wall_clock_seconds
        return [
            (timestamp / self.seconds_per_unit, str(datetime).replace("T", " "))
            for timestamp, datetime in zip(timestamps, datetimes, strict=True)
        ]


def compute_tick_spacing(ticks: Ticks, axis_range: Range, length: float) -> float:
    """Return the least distance between `ticks` on an axis of `length`."""
    span = axis_range[1] - axis_range[0]
    differences = np.abs(np.diff([position for position, _ in ticks]))
    return float(differences.min(initial=span) * length / span)


def _compute_number_ticks(low: float, high: float, max_count: float) -> list[tuple[float, str]]:
    """Return (value, label) ticks from `low` to `high`, about `max_count` at most.

    The step is 1, 2 or 5 times a power of ten.
    """
    if not 0 < high - low < math.inf:
        return []
    min_step = (high - low) / max(max_count, _MIN_TICK_COUNT)
    scale = 10.0 ** math.floor(math.log10(min_step))
    step = next(
        multiplier * scale for multiplier in _STEP_MULTIPLIERS if multiplier * scale >= min_step
    )
    decimal_places = max(-math.floor(math.log10(step) + _ROUNDING_TOLERANCE), 0)
    magnitude = max(abs(low), abs(high))
    if _MIN_FIXED_POINT_MAGNITUDE <= magnitude < _MAX_FIXED_POINT_MAGNITUDE:
        grouping = "," if magnitude >= _MIN_GROUPED_MAGNITUDE else ""
        format_spec = f"{grouping}.{decimal_places}f"
    else:
        format_spec = ".3g"
    values = [
        index * step
        for index in range(
            math.ceil(low / step - _ROUNDING_TOLERANCE),
            math.floor(high / step + _ROUNDING_TOLERANCE) + 1,
        )
    ]
    return [
        (min(max(value, low), high), format(value, format_spec).replace("-", "−"))
        for value in values
    ]
