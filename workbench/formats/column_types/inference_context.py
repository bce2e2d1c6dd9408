"""The state that the converters of all column types share: options, markers and issues."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from workbench.data.arrays import Bools, Floats
from workbench.data.source import Conversion, ImportIssue, ImportOptions, Resolution
from workbench.errors import format_count, format_list, quote_text
from workbench.formats.column_types.raw_columns import RawColumn, sample_evenly
from workbench.formats.common.cell_parsing import (
    AMBIGUOUS_MISSING_MARKERS,
    DEFAULT_MISSING_MARKERS,
    is_number,
)
from workbench.formats.common.markers import format_column_marker, get_column_markers

_MAX_EXAMPLES = 3
# Above this ratio of parsed to unparsed distinct strings, the unparsed ones are reported.
_PARSED_RATIO_THRESHOLD = 3


@dataclass(frozen=True)
class MissingMarkers:
    """The markers of one column."""

    user: tuple[str, ...]
    excluded: tuple[str, ...]
    definite: frozenset[str]  # missing in a column of any type

    def __contains__(self, text: str) -> bool:
        """Whether `text` is missing among numbers or dates."""
        return text in self.definite or (
            text.lower() in AMBIGUOUS_MISSING_MARKERS and text not in self.excluded
        )


@dataclass
class InferenceContext:
    raw_columns: Mapping[str, RawColumn]
    options: ImportOptions
    issues: list[ImportIssue] = field(default_factory=list)
    conversions: list[Conversion] = field(default_factory=list)

    def get_markers(self, name: str) -> MissingMarkers:
        user = get_column_markers(self.options.missing, name, self.raw_columns)
        excluded = get_column_markers(self.options.not_missing, name, self.raw_columns)
        user = [marker for marker in user if marker not in excluded]
        definite = frozenset((*DEFAULT_MISSING_MARKERS, *user)).difference(excluded)
        return MissingMarkers(tuple(user), tuple(excluded), definite)

    def record_user_markers(self, name: str, markers: Iterable[str]) -> None:
        """Record those of the user's `markers` that occur in column `name` and became missing."""
        raw_column = self.raw_columns[name]
        if found := tuple(marker for marker in markers if raw_column.find_string(marker) >= 0):
            self.conversions.append(Conversion(name, "user marker", found))

    def add_ambiguous_issue(
        self, message: str, column_names: Iterable[str], *resolutions: Resolution
    ) -> None:
        self.issues.append(ImportIssue(message, resolutions, True, tuple(column_names)))

    def validate_parsed_values(
        self, name: str, values: Floats, missing_mask: Bools, type_name: str
    ) -> bool:
        """Return whether every non-missing string was parsed, or `as_number` lists the column.

        If only most strings were parsed, add an ambiguous issue with examples of the others.
        `values` and `missing_mask` index the column's dictionary.
        """
        raw_column, unparsed_mask = self.raw_columns[name], np.isnan(values) & ~missing_mask
        if not unparsed_mask.any() or name in self.options.as_number:
            return True
        row_counts = np.bincount(raw_column.values, minlength=len(missing_mask))
        unparsed_row_count, parsed_mask = int(row_counts[unparsed_mask].sum()), ~np.isnan(values)
        unparsed_indices = np.flatnonzero(unparsed_mask).tolist()
        unparsed = [raw_column.strings[index] for index in unparsed_indices]
        has_other_decimal_mark = type_name == "number" and any(
            map(is_number, sample_evenly(unparsed))
        )
        if (
            row_counts[parsed_mask].sum() >= unparsed_row_count
            or parsed_mask.sum() > _PARSED_RATIO_THRESHOLD * unparsed_mask.sum()
            or has_other_decimal_mark
        ):
            examples = [
                f"{quote_text(raw_column.strings[index])} in row "
                f"{raw_column.find_first_row_number(index):,}"
                for index in unparsed_indices[:_MAX_EXAMPLES]
            ]
            total_suffix = (
                f" ({format_count(unparsed_row_count, 'cell')} in total)"
                if unparsed_row_count > len(examples)
                else ""
            )
            label = f"Treat {'it' if unparsed_row_count == 1 else 'them'} as missing"
            markers = tuple(format_column_marker(name, text) for text in unparsed)
            self.add_ambiguous_issue(
                f"{quote_text(name)} contains {type_name}s, except for "
                f"{format_list(examples)}{total_suffix}.",
                [name],
                Resolution(label, "as_number", (name,))
                if type_name == "number"
                else Resolution(label, "missing", markers),
                Resolution("Keep the column as text", "as_text", (name,), is_applied=True),
            )
        return False
