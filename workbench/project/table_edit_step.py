"""The step that holds many cell edits, and the rows and columns that were added in the grid."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self, override
from weakref import WeakKeyDictionary

import numpy as np

from workbench.data.arrays import Ints
from workbench.data.column import Column, Kind
from workbench.data.dataset import Dataset
from workbench.data.r_syntax import format_r_column, format_r_vector
from workbench.data.row_fingerprints import (
    NOT_FOUND,
    RowFingerprints,
    compute_row_fingerprints,
    find_cases,
    locate_rows,
)
from workbench.data.source import ImportOptions, Source
from workbench.data.steps.cell_edit import CellEditStep
from workbench.data.steps.cell_values import format_r_cells, generate_r_assignment, replace_cells
from workbench.data.steps.corrections import with_corrected_column
from workbench.data.steps.step import LevelRenames, Step
from workbench.errors import UserError, format_count, format_list, format_row_numbers, quote_text
lazy from workbench.formats.typed_table import infer_column_types

type RowCells = tuple[tuple[str, str], ...]  # (variable, text); an empty text is missing
type EditedRow = tuple[int, RowCells]  # the row number comes first
type _ColumnCache = WeakKeyDictionary[Column, tuple[Hashable, Column]]

_R_ROW_NUMBERS = "as.numeric(rownames(d))"
# The last result for each input column, so that a further edit copies only its own column.
_extended_columns: _ColumnCache = WeakKeyDictionary()
_edited_columns: _ColumnCache = WeakKeyDictionary()


def _get_cached_column(
    cache: _ColumnCache, column: Column, key: Hashable, compute: Callable[[], Column]
) -> Column:
    if (entry := cache.get(column)) is None or entry[0] != key:
        entry = cache[column] = key, compute()
    return entry[1]


def _append_missing_values(column: Column, count: int) -> Column:
    fill_value = -1 if column.is_coded else np.nan
    return column.with_values(np.pad(column.values, (0, count), constant_values=fill_value))


def get_last_row_number(data: Dataset) -> int:
    """Return the highest row number that is in use, which may be that of a dropped row."""
    return int(data.get_numbered_data().row_numbers[-1])


@dataclass(frozen=True)
class EditTable(CellEditStep):
    rows: tuple[EditedRow, ...] = ()
    added_rows: tuple[RowCells, ...] = ()  # numbered after the last row of the input
    added_columns: tuple[str, ...] = ()  # their kinds are inferred from their cells
    row_fingerprints: RowFingerprints | None = None  # in the order of `rows`

    @cached_property
    def row_numbers(self) -> tuple[int, ...]:
        return tuple(row_number for row_number, _ in self.rows)

    @cached_property
    def _texts_by_variable(self) -> dict[str, dict[int, str]]:
        """Each variable's texts, keyed by index into `rows` followed by `added_rows`."""
        texts: dict[str, dict[int, str]] = {name: {} for name in self.added_columns}
        for index, cells in enumerate([*(cells for _, cells in self.rows), *self.added_rows]):
            for name, text in cells:
                texts.setdefault(name, {})[index] = text
        return texts

    @property
    @override
    def can_renumber_rows(self) -> bool:
        return bool(self.added_rows)

    @override
    def get_input_columns(self) -> tuple[str, ...]:
        return tuple(name for name in self._texts_by_variable if name not in self.added_columns)

    @override
    def get_output_names(self) -> tuple[str, ...]:
        return self.added_columns

    @override
    def with_row_fingerprints(self, data: Dataset) -> Self:
        return replace(self, row_fingerprints=compute_row_fingerprints(data, self.row_numbers))

    @override
    def follow_cases(self, data: Dataset) -> Self:
        numbers = find_cases(data, self.row_numbers, self.row_fingerprints).tolist()
        rows = tuple(
            (old_number if number == NOT_FOUND else number, cells)
            for number, (old_number, cells) in zip(numbers, self.rows, strict=True)
        )
        step = replace(self, rows=rows)
        return step if NOT_FOUND in numbers else step.with_row_fingerprints(data)

    def _map_cells(self, transform: Callable[[RowCells], RowCells]) -> Self:
        return replace(
            self,
            rows=tuple((number, transform(cells)) for number, cells in self.rows),
            added_rows=tuple(map(transform, self.added_rows)),
        )

    @override
    def rename_variable(self, old: str, new: str) -> Self:
        step = self._map_cells(
            lambda cells: tuple((new if name == old else name, text) for name, text in cells)
        )
        names = tuple(new if name == old else name for name in self.added_columns)
        return replace(step, added_columns=names)

    @override
    def rename_levels(self, variable: str, renames: LevelRenames) -> Self:
        return self._map_cells(
            lambda cells: tuple(
                (name, renames.get(text, text) if name == variable else text)
                for name, text in cells
            )
        )

    @override
    def select_outputs(self, names: Collection[str]) -> Self:
        step = self._map_cells(lambda cells: tuple(cell for cell in cells if cell[0] in names))
        return replace(step, added_columns=tuple(filter(names.__contains__, self.added_columns)))

    def with_cells(self, data: Dataset, texts: Mapping[tuple[str, int], str]) -> Self:
        """Add `texts`, which are keyed by (variable, row number). `data` is the step's input."""
        numbers, last_number = self.list_row_numbers(data), get_last_row_number(data)
        all_cells = [*(cells for _, cells in self.rows), *self.added_rows]
        rows = dict(zip(numbers, map(dict, all_cells), strict=True))
        for (name, row_number), text in texts.items():
            rows.setdefault(row_number, {})[name] = text
        sorted_rows = [(number, tuple(rows[number].items())) for number in sorted(rows)]
        step = replace(
            self,
            rows=tuple(row for row in sorted_rows if row[0] <= last_number),
            added_rows=tuple(cells for number, cells in sorted_rows if number > last_number),
        )
        has_same_cases = step.row_numbers == self.row_numbers == tuple(numbers[: len(self.rows)])
        return step if has_same_cases else step.with_row_fingerprints(data)

    @override
    def list_row_numbers(self, data: Dataset) -> list[int]:
        try:
            numbers = locate_rows(data, self.row_numbers, self.row_fingerprints)
        except UserError as error:
            raise UserError(f"{error} Edit the step to discard those edits.") from None
        first_added_number = get_last_row_number(data) + 1
        return [*numbers, *range(first_added_number, first_added_number + len(self.added_rows))]

    def list_column_texts(self, data: Dataset, name: str) -> dict[int, str]:
        """Return the texts that are typed for the variable `name`, keyed by row number."""
        numbers, texts = self.list_row_numbers(data), self._texts_by_variable.get(name, {})
        return {numbers[index]: text for index, text in texts.items()}

    def append_blank_rows(self, data: Dataset) -> Dataset:
        """Add the rows to `data`, and to its numbered data, so that later steps can name them."""
        if not (count := len(self.added_rows)):
            return data
        new_numbers = get_last_row_number(data) + np.arange(1, count + 1, dtype=np.int32)
        columns = frozendict(
            (
                name,
                _get_cached_column(
                    _extended_columns, column, count, partial(_append_missing_values, column, count)
                ),
            )
            for name, column in data.columns.items()
        )
        return Dataset(
            columns,
            np.concatenate([data.row_numbers, new_numbers]),
            data.derivations,
            None if data.numbered_data is None else self.append_blank_rows(data.numbered_data),
        )

    def infer_added_column(self, name: str) -> Source:
        """Infer the kind from the typed cells. The result has a blank row after them."""
        texts = [*self._texts_by_variable[name].values(), ""]
        return infer_column_types({name: texts}, ImportOptions())

    @override
    def apply_to_dataset(self, data: Dataset) -> Dataset:
        numbers = np.array(self.list_row_numbers(data), data.row_numbers.dtype)
        data = self.append_blank_rows(data)
        all_indices = np.minimum(np.searchsorted(data.row_numbers, numbers), len(data) - 1)
        # A case that an earlier step drops keeps its edits, for when that step changes.
        is_present = data.row_numbers[all_indices] == numbers
        for name, texts in self._texts_by_variable.items():
            is_applied = is_present[list(texts)]
            row_indices = all_indices[list(texts)][is_applied]
            if name in self.added_columns:
                data = self._add_column(data, name, row_indices, np.flatnonzero(is_applied))
                continue
            values = tuple(text for index, text in texts.items() if is_present[index])
            edited = _get_cached_column(
                _edited_columns,
                data[name],
                (row_indices.tobytes(), values),
                partial(replace_cells, data[name], name, row_indices, values),
            )
            data = with_corrected_column(data, name, edited)
        return data

    def _add_column(
        self, data: Dataset, name: str, row_indices: Ints, cell_indices: Ints
    ) -> Dataset:
        if name in data:
            raise UserError(f"A variable named {quote_text(name)} already exists.")
        source_indices = np.full(len(data), -1, np.int32)
        source_indices[row_indices] = cell_indices
        cells = self.infer_added_column(name).data[name]
        return data.with_columns({name: cells.take(source_indices)})

    @override
    def describe(self) -> str:
        names = self.get_input_columns()
        cell_count = sum(name in names for _, cells in self.rows for name, _ in cells)
        edited_rows = [row for row in self.rows if any(name in names for name, _ in row[1])]
        edited_names = dict.fromkeys(
            name for _, cells in edited_rows for name, _ in cells if name in names
        )
        clauses = []
        if cell_count:
            row_list = format_row_numbers([number for number, _ in edited_rows])
            clauses.append(
                f"edit {format_count(cell_count, 'cell')} of {format_list(edited_names)} in "
                f"{row_list}"
            )
        if self.added_rows:
            clauses.append(f"add {format_count(len(self.added_rows), 'row')}")
        if self.added_columns:
            clauses.append(f"enter {format_list(self.added_columns)}")
        text = "; ".join(clauses) or "edit no cells"
        return text[0].upper() + text[1:]

    @override
    def generate_r_code(self, data: Dataset) -> list[str]:
        result, lines = self.apply_to_dataset(data), []
        if self.added_rows:
            added_names = map(str, result.row_numbers[len(data) :].tolist())
            lines.append(f"d[{format_r_vector(added_names)}, ] <- NA")
        for name in self._texts_by_variable:
            texts = self.list_column_texts(data, name)
            row_indices = result.get_row_indices(list(texts))
            numbers = result.row_numbers[row_indices].tolist()
            if name in self.added_columns:
                lines.append(_generate_r_column(name, result[name].take(row_indices), numbers))
            elif numbers:
                r_index = f"match({format_r_vector(numbers)}, {_R_ROW_NUMBERS})"
                values = [texts[number] for number in numbers]
                lines += generate_r_assignment(
                    data[name], name, r_index, values, result[name].is_coded
                )
        return lines


def _generate_r_column(name: str, cells: Column, row_numbers: list[int]) -> str:
    if not row_numbers:
        return f"{format_r_column(name)} <- NA_real_"
    values = format_r_cells(cells)
    if cells.kind == Kind.CATEGORY:
        values = f"factor({values}, levels = {format_r_vector(cells.get_observed_levels())})"
    r_index = f"match({_R_ROW_NUMBERS}, {format_r_vector(row_numbers)})"
    return f"{format_r_column(name)} <- {values}[{r_index}]"


def is_reshape(step: Step) -> bool:
    """Whether a row number means another case after `step` than before it."""
    return step.can_renumber_rows and not isinstance(step, EditTable)
