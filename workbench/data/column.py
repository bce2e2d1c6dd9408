"""One variable: its values, kind, levels and labels. Columns are immutable."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import compress

import numpy as np
lazy import pyarrow.compute as pc

from workbench.data.arrays import Array, Bools, Floats, Ints
from workbench.data.collation import compute_collation_key
from workbench.data.shapes import Shapes
from workbench.data.time_zones import get_utc_offset
from workbench.language.formula import MAX_COLUMNS
from workbench.language.tree import format_number

_BINARY_PRECHECK_ROWS = 64  # most non-binary columns are rejected without a full scan
# Dates and date-times at or beyond these magnitudes are formatted as numbers.
_MAX_ABS_DAYS = 1e9
_MAX_ABS_SECONDS = 1e14


class Kind(StrEnum):
    NUMBER = "number"
    LOGICAL = "logical"  # 0 or 1
    DATE = "date"  # days since 1970
    TIME = "date and time"  # seconds since 1970, in UTC
    CATEGORY = "category"  # R's factor: the levels have an explicit order
    TEXT = "text"  # R's character: the levels are in English collation order
    SHAPE = "shape"


_CODED_KINDS = (Kind.CATEGORY, Kind.TEXT, Kind.SHAPE)


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are doubles with NaN for missing, or indices into `levels` with −1 for missing."""

    kind: Kind
    values: Array
    levels: tuple[str, ...] = ()
    label: str = ""
    level_codes: tuple[float, ...] = ()  # each level's numeric code in a labelled source column
    value_labels: tuple[tuple[float, str], ...] = ()  # of a partially labelled numeric column
    origin: str = ""  # "ordered", "contrasts" or "row names", if the source file declares it
    shapes: Shapes | None = None
    time_zone: str = ""  # in which a date and time is shown: an IANA name or an offset; "" is UTC

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_coded(self) -> bool:
        return self.kind in _CODED_KINDS

    @property
    def is_categorical(self) -> bool:
        """Whether a model encodes the column as dummy variables."""
        return self.kind in (Kind.CATEGORY, Kind.TEXT, Kind.LOGICAL)

    @property
    def missing_mask(self) -> Bools:
        return self.values < 0 if self.is_coded else np.isnan(self.values)

    @cached_property
    def is_binary(self) -> bool:
        """Whether the column is numeric and its non-missing values are exactly {0, 1}."""
        if self.kind != Kind.NUMBER:
            return False
        value_arrays = (self.values[:_BINARY_PRECHECK_ROWS], self.values)
        is_zero_or_one = all(
            ((values == 0) | (values == 1) | np.isnan(values)).all() for values in value_arrays
        )
        return is_zero_or_one and bool((self.values == 0).any() and (self.values == 1).any())

    def with_values(self, values: Array) -> Column:
        return replace(self, values=values)

    def take(self, row_indices: Ints) -> Column:
        return self.with_values(self.values[row_indices])

    def take_with_missing(self, row_indices: Ints) -> Column:
        """Like `take`; the index −1 gives a missing value."""
        fill_value = np.array([-1 if self.is_coded else np.nan], self.values.dtype)
        return self.with_values(np.concatenate([self.values, fill_value])[row_indices])

    def with_missing_values(self, mask: Bools) -> Column:
        return self.with_values(np.where(mask, -1 if self.is_coded else np.nan, self.values))

    def format_value(self, value: float) -> str:
        """Format a non-missing element of `values` as R's `as.character` does."""
        if self.kind == Kind.SHAPE:
            return "polygon"
        if self.is_coded:
            return self.levels[int(value)]
        if self.kind == Kind.LOGICAL:
            return "TRUE" if value else "FALSE"
        if self.kind == Kind.DATE and abs(value) < _MAX_ABS_DAYS:
            return str(np.datetime64(math.floor(value), "D"))
        if self.kind == Kind.TIME and abs(value) < _MAX_ABS_SECONDS:
            wall_clock_seconds = value + get_utc_offset(value, self.time_zone)
            return str(np.datetime64(math.floor(wall_clock_seconds), "s")).replace("T", " ")
        return format_number(float(value))

    def format_cell(self, row_index: int) -> str | None:
        """Format the value at `row_index`, or return None if it is missing."""
        value = self.values[row_index]
        return (
            None if (value < 0 if self.is_coded else value != value) else self.format_value(value)
        )

    def count_by_level(
        self, row_indices: Ints | None = None, weights: Floats | None = None
    ) -> Array:
        """Count the rows, or sum their `weights`, at each level of a coded column."""
        codes = self.values if row_indices is None else self.values[row_indices]
        return np.bincount(codes + 1, weights, len(self.levels) + 1)[1:]

    def as_factor(self) -> Column:
        """Convert to a coded column. Numbers become levels in numeric order."""
        if self.is_coded:
            return self
        distinct_values, codes = factorize_values(self.values)
        level_names = [self.format_value(value) for value in distinct_values.tolist()]
        factor = Column(Kind.CATEGORY, codes, tuple(level_names), self.label)
        if len(set(level_names)) < len(level_names):  # R merges numbers with equal formatted text
            return factor.rename_levels(level_names)
        is_number = self.kind == Kind.NUMBER
        return replace(factor, level_codes=tuple(distinct_values.tolist()) if is_number else ())

    def get_level_indices(self, levels: Sequence[str]) -> Ints:
        """Return each row's index into `levels`; −1 if its value is missing or not in `levels`."""
        if tuple(levels) == self.levels:
            return self.values
        level_indices = {level: index for index, level in enumerate(levels)}
        lookup = np.array([*(level_indices.get(level, -1) for level in self.levels), -1], np.int32)
        codes: Ints = lookup[self.values]
        return codes

    def reorder_levels(self, levels: Sequence[str]) -> Column:
        """Return a copy with exactly `levels`, in that order. Other levels become missing."""
        codes_by_level = dict(zip(self.levels, self.level_codes, strict=False))
        level_codes = (
            tuple(codes_by_level[level] for level in levels)
            if codes_by_level.keys() >= set(levels)
            else ()
        )
        return replace(
            self,
            values=self.get_level_indices(levels),
            levels=tuple(levels),
            level_codes=level_codes,
        )

    def rename_levels(self, new_names: Sequence[str | None]) -> Column:
        """Rename each level. Equal names merge, and None makes the level missing."""
        levels = tuple(dict.fromkeys(name for name in new_names if name is not None))
        level_indices: dict[str | None, int] = {level: index for index, level in enumerate(levels)}
        lookup = np.array([*(level_indices.get(name, -1) for name in new_names), -1], np.int32)
        retained_codes = [
            code
            for code, name in zip(self.level_codes, new_names, strict=False)
            if name is not None
        ]
        # A merged level has no unique code.
        level_codes = tuple(retained_codes) if len(retained_codes) == len(levels) else ()
        return replace(self, values=lookup[self.values], levels=levels, level_codes=level_codes)

    def get_observed_levels(self, row_indices: Ints | None = None) -> list[str]:
        """Return the levels that occur in `row_indices` (default: all rows), in model order."""
        observed_levels = [
            self.levels[index]
            for index in np.flatnonzero(self.count_by_level(row_indices)).tolist()
        ]
        needs_sorting = self.kind == Kind.TEXT and len(self.levels) > MAX_COLUMNS >= len(
            observed_levels
        )
        return (
            sorted(observed_levels, key=compute_collation_key) if needs_sorting else observed_levels
        )

    def without_unused_labels(self) -> Column:
        """Return a copy without the levels and value labels that no row has."""
        if self.levels:
            return self.reorder_levels(self.get_observed_levels())
        if not self.value_labels:
            return self
        is_used = np.isin([code for code, _ in self.value_labels], self.values)
        return replace(self, value_labels=tuple(compress(self.value_labels, is_used)))

    def compute_sort_keys(self) -> Floats:
        """Return a numeric sort key for each row, with NaN for missing."""
        if not self.is_coded:
            return self.values
        codes = self.values
        if self.kind == Kind.TEXT and len(self.levels) > MAX_COLUMNS:
            ranks = pc.rank(pc.utf8_lower(pc.utf8_normalize(self.levels, "NFKD")))
            codes = np.asarray(ranks)[codes]
        return np.where(self.values < 0, np.nan, codes)


def factorize_values(values: Floats) -> tuple[Floats, Ints]:
    """Return the sorted distinct values and each row's index into them (−1 for NaN)."""
    distinct_values = np.unique(values)
    distinct_values = distinct_values[~np.isnan(distinct_values)]
    codes = np.searchsorted(distinct_values, values).astype(np.int32)
    codes[codes == len(distinct_values)] = -1
    return distinct_values, codes


def create_numeric_column(values: Iterable[float] | Array, kind: Kind = Kind.NUMBER) -> Column:
    return Column(kind, np.asarray(values, dtype=np.float64))


def create_text_column_from_codes(codes: Ints, strings: Sequence[str | None]) -> Column:
    """Create a text column from `codes`, which are indices into `strings`.

    More than MAX_COLUMNS levels, which no model can use, are left unsorted.
    """
    column = Column(Kind.TEXT, codes.astype(np.int32, copy=False)).rename_levels(strings)
    if len(column.levels) > MAX_COLUMNS:
        return column
    return column.reorder_levels(sorted(column.levels, key=compute_collation_key))


def create_text_column(values: Iterable[str | None]) -> Column:
    value_indices: dict[str | None, int] = {}
    codes = np.array(
        [value_indices.setdefault(value, len(value_indices)) for value in values], np.int32
    )
    return create_text_column_from_codes(codes, list(value_indices))


def concatenate_columns(columns: Sequence[Column]) -> Column:
    """Concatenate the rows of `columns`. If any column is coded, the result is coded."""
    kinds = {column.kind for column in columns if not column.missing_mask.all()} or {
        columns[0].kind
    }
    if kinds.isdisjoint(_CODED_KINDS):
        value_arrays = [
            np.full(len(column), np.nan) if column.is_coded else column.values for column in columns
        ]
        kind = kinds.pop() if len(kinds) == 1 else Kind.NUMBER
        zone_name = next((column.time_zone for column in columns if column.time_zone), "")
        return Column(
            kind, np.concatenate(value_arrays), time_zone=zone_name if kind == Kind.TIME else ""
        )
    factors = [column.as_factor() for column in columns]
    levels = tuple(dict.fromkeys(level for factor in factors for level in factor.levels))
    codes = np.concatenate([factor.get_level_indices(levels) for factor in factors])
    return (
        Column(Kind.CATEGORY, codes, levels)
        if kinds == {Kind.CATEGORY}
        else create_text_column_from_codes(codes, levels)
    )
