"""The step that joins the columns of a second (right) file by a key."""

from dataclasses import dataclass
from enum import StrEnum
from typing import override

import numpy as np

from workbench.data.arrays import Bools, Ints
from workbench.data.coercion import parse_numeric_levels
from workbench.data.column import Column, concatenate_columns, factorize_values
from workbench.data.dataset import Dataset, make_unique_names
from workbench.data.memory import require_memory
from workbench.data.r_syntax import format_r_column, format_r_vector
from workbench.data.source import Source
from workbench.data.steps.step import Step
from workbench.errors import UserError, format_count, format_list, quote_text

_MAX_SCANNED_KEYS = 1000
_MAX_LISTED_KEYS = 6
_BYTES_PER_CELL = 8.0
_TEMPORARY_INDEX_ARRAYS = 4


def _encode_keys(left: Column, right: Column) -> tuple[Ints, Ints]:
    """Equal keys get equal codes, and a missing key −1. The number 1001 matches "01001"."""
    if left.is_coded and right.is_coded:
        codes = concatenate_columns([left, right]).values
    else:
        numeric_keys = [
            np.append(column.level_codes or parse_numeric_levels(column), np.nan)[column.values]
            if column.is_coded
            else column.values
            for column in (left, right)
        ]
        codes = factorize_values(np.concatenate(numeric_keys))[1]
    return codes[: len(left)], codes[len(left) :]


def _format_keys(column: Column, mask: Bools) -> str:
    values = column.take(np.flatnonzero(mask)[:_MAX_SCANNED_KEYS])
    key_texts = (values.format_cell(index) or "(missing)" for index in range(len(values)))
    return format_list(dict.fromkeys(key_texts), _MAX_LISTED_KEYS)


class DuplicateKeyPolicy(StrEnum):
    REFUSE = "refuse"
    FIRST = "first"
    ALL = "all"  # repeat the row for each match


@dataclass(frozen=True)
class Join(Step):
    """Preserves row order. By default, a duplicate key in `right_source` raises UserError."""

    INPUT_COLUMN_FIELDS = ("key",)
    right_source: Source
    key: str = ""
    right_key: str = ""
    duplicate_key_policy: DuplicateKeyPolicy = DuplicateKeyPolicy.REFUSE
    is_inner_join: bool = False

    def _match_keys(self, data: Dataset) -> tuple[Ints, Ints, Ints]:
        """Return the left and right key codes, and the number of right rows for each code."""
        if not (self.key and self.right_key):
            raise UserError("A key variable is not set. Select one in each file.")
        left_codes, right_codes = _encode_keys(
            data[self.key], self.right_source.data[self.right_key]
        )
        code_count = max(left_codes.max(), right_codes.max()) + 2  # the last count is for −1
        return (
            left_codes,
            right_codes,
            np.bincount(right_codes[right_codes >= 0], minlength=code_count),
        )

    def map_added_names(self, data: Dataset) -> dict[str, str]:
        """Map each added column's name in the result to its name in `right_source`."""
        names = [name for name in self.right_source.data.names if name != self.right_key]
        return dict(zip(make_unique_names(names, data.names), names, strict=True))

    @property
    @override
    def can_renumber_rows(self) -> bool:
        return self.duplicate_key_policy == DuplicateKeyPolicy.ALL

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        left_codes, right_codes, right_counts = self._match_keys(data)
        match_counts, file_name = right_counts[left_codes], quote_text(self.right_source.file_name)
        if not match_counts.any():
            raise UserError(
                f"No key matches. {quote_text(self.key)} has the values "
                f"{_format_keys(data[self.key], left_codes >= -1)}; "
                f"{quote_text(self.right_key)} in {file_name} has "
                f"{_format_keys(self.right_source.data[self.right_key], right_codes >= -1)}."
            )
        if self.duplicate_key_policy == DuplicateKeyPolicy.REFUSE and (match_counts > 1).any():
            raise UserError(
                f"{file_name} has several rows with {self.key} = "
                f"{_format_keys(data[self.key], match_counts > 1)}, "
                f"so {len(data):,} rows would become {np.maximum(match_counts, 1).sum():,}. "
                "Select how to handle duplicate keys."
            )
        repeat_counts = np.clip(
            match_counts,
            int(not self.is_inner_join),
            None if self.duplicate_key_policy == DuplicateKeyPolicy.ALL else 1,
        )
        column_count = len(data.columns) + len(self.right_source.data.columns)
        require_memory(
            _BYTES_PER_CELL * repeat_counts.sum() * (column_count + _TEMPORARY_INDEX_ARRAYS),
            "The joined table",
        )
        left_indices = np.repeat(np.arange(len(data)), repeat_counts)
        match_offsets = (
            np.arange(len(left_indices)) - (np.cumsum(repeat_counts) - repeat_counts)[left_indices]
        )
        right_order = np.append(
            np.argsort(right_codes, kind="stable")[np.count_nonzero(right_codes < 0) :], -1
        )
        key_starts = np.cumsum(right_counts) - right_counts
        sorted_indices = key_starts[left_codes[left_indices]] + match_offsets
        right_indices = right_order[np.where(match_counts[left_indices] > 0, sorted_indices, -1)]
        joined = (data if (repeat_counts == 1).all() else data.take(left_indices)).with_columns(
            {
                name: self.right_source.data[right_name].take_with_missing(right_indices)
                for name, right_name in self.map_added_names(data).items()
            }
        )
        return joined.renumber_rows() if (repeat_counts > 1).any() else joined

    @override
    def describe(self) -> str:
        keys = self.key if self.key == self.right_key else f"{self.key} = {self.right_key}"
        return f"Join {self.right_source.file_name} by {keys}"

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        """Assumes that the script has loaded `right_source` into the R variable `other`."""
        columns = data[self.key], self.right_source.data[self.right_key]
        keys = [format_r_column(self.key), format_r_column(self.right_key, "other")]
        for side_index, column in enumerate(columns):
            if column.level_codes and not columns[1 - side_index].is_coded:
                keys[side_index] = f"{format_r_vector(column.level_codes)}[{keys[side_index]}]"
            elif column.is_coded and not columns[1 - side_index].is_coded:
                keys[side_index] = f"as.numeric(as.character({keys[side_index]}))"
        left_codes, _, right_counts = self._match_keys(data)
        lines = [f"at <- match({keys[0]}, {keys[1]}, incomparables = NA)"]
        has_repeated_rows = (
            self.duplicate_key_policy == DuplicateKeyPolicy.ALL
            and (right_counts[left_codes] > 1).any()
        )
        if has_repeated_rows:
            lines += [
                f"same <- split(seq_len(nrow(other)), factor(match({keys[1]}, {keys[1]}), "
                "seq_len(nrow(other))))",
                "at <- lapply(at, function(first) if (is.na(first)) NA else same[[first]])",
                "d <- d[rep(seq_len(nrow(d)), lengths(at)), , drop = FALSE]",
                "at <- unlist(at)",
            ]
        added_names = {
            name: right_name
            for name, right_name in self.map_added_names(data).items()
            if not self.right_source.data[right_name].shapes
        }
        if added_names:
            targets, sources = format_r_vector(added_names), format_r_vector(added_names.values())
            lines.append(f"d[{targets}] <- other[at, {sources}, drop = FALSE]")
        if self.is_inner_join:
            lines.append("d <- d[!is.na(at), , drop = FALSE]")
        return [*lines, *(["rownames(d) <- NULL"] if has_repeated_rows else [])]

    @override
    def get_messages(self, before: Dataset, after: Dataset) -> list[str]:
        left_codes, right_codes, right_counts = self._match_keys(before)
        left_only_mask = right_counts[left_codes] == 0
        right_only_mask = ~np.isin(right_codes, left_codes[left_codes >= 0])
        messages = [
            f"{np.count_nonzero(~left_only_mask):,} of {format_count(len(before), 'row')} find a "
            "match."
        ]
        if left_only_mask.any():
            messages.append(f"No match for {_format_keys(before[self.key], left_only_mask)}.")
        if right_only_mask.any():
            keys = _format_keys(self.right_source.data[self.right_key], right_only_mask)
            messages.append(
                f"Only in the other file: {keys} "
                f"({format_count(int(right_only_mask.sum()), 'row')})."
            )
        if (duplicate_mask := right_counts[left_codes] > 1).any():
            keys = _format_keys(before[self.key], duplicate_mask)
            messages.append(
                f"Repeated in the other file: {keys}. The result has {after.size_text}."
            )
        return messages
