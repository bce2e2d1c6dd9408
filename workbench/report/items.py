"""Tables, notes and the other items that the GUI and the exporters render.

The `key` of an item identifies it within its page, whatever its title and position. Projects save
it, so it must not change. A note has one only if it is an interpretation.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, overload, override

from workbench.project.view_settings.base import SettingKey


@dataclass(frozen=True)
class NumericCell:
    """A number, or the two bounds of an interval, with its formatted text."""

    values: tuple[float, ...]
    text: str
    # Identifies the number in its table: a RowKey or "", then model ids and fixed words.
    key: tuple[str | int, ...] = field(default=(), compare=False)
    # The text that the cell is aligned as if it ended with; None selects its own decimal suffix.
    alignment_suffix: str | None = field(default=None, compare=False)


type Cell = str | NumericCell


def get_cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def get_decimal_suffix(cell: Cell) -> str | None:
    """Return the text after the units digit, for decimal alignment; None for text or intervals."""
    if isinstance(cell, str) or len(cell.values) > 1:
        return None
    if cell.alignment_suffix is not None:
        return cell.alignment_suffix
    match = re.search(r"[.e)*].*", cell.text)
    return match[0] if match else ""


@dataclass(frozen=True)
class Row:
    cells: Sequence[Cell]  # may be shorter than the header
    style: Literal["", "heading", "indent", "quiet", "ruled", "strong"] = ""
    key: str = ""  # the value selected by clicking the row
    export_label: str = ""  # replaces an empty first cell in data formats (CSV, Excel)


class LazyRows(Sequence[Row]):
    """A sequence of rows that are built on access, one chunk at a time, and cached."""

    MAX_CHUNK_ROWS = 256
    MAX_CHUNK_CELLS = 4096
    MAX_CACHED_CHUNKS = 64  # in addition to the chunk being added

    def __init__(
        self, row_count: int, build_rows: Callable[[slice], list[Row]], column_count: int = 1
    ) -> None:
        self._row_count, self._build_rows = row_count, build_rows
        self._chunk_size = max(1, min(self.MAX_CHUNK_ROWS, self.MAX_CHUNK_CELLS // column_count))
        self._chunks: dict[int, list[Row]] = {}

    @override
    def __len__(self) -> int:
        return self._row_count

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    @override
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        if isinstance(index, slice):
            return [self[row_index] for row_index in range(self._row_count)[index]]
        chunk_index, offset = divmod(range(self._row_count)[index], self._chunk_size)
        if (rows := self._chunks.get(chunk_index)) is None:
            rows = self._build_rows(
                slice(
                    chunk_index * self._chunk_size,
                    min((chunk_index + 1) * self._chunk_size, self._row_count),
                )
            )
            recent_chunks = list(self._chunks.items())[-self.MAX_CACHED_CHUNKS :]
            self._chunks = dict([*recent_chunks, (chunk_index, rows)])
        return rows[offset]


class LazyCells(Sequence[Cell]):
    """A row label followed by numbers that are formatted on access."""

    def __init__(self, label: str, values: Any, format_value: Callable[[float], Cell]) -> None:
        self._label, self._values, self._format_value = label, values, format_value

    @override
    def __len__(self) -> int:
        return len(self._values) + 1

    @overload
    def __getitem__(self, index: int) -> Cell: ...
    @overload
    def __getitem__(self, index: slice) -> list[Cell]: ...
    @override
    def __getitem__(self, index: int | slice) -> Cell | list[Cell]:
        if isinstance(index, slice):
            return [self[cell_index] for cell_index in range(len(self))[index]]
        index = range(len(self))[index]
        return self._format_value(self._values[index - 1]) if index else self._label


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    text_columns: Sequence[int] = (0,)  # left-aligned; the other columns are numeric
    selection_setting: SettingKey | None = None  # receives the key of a clicked row
    selects_data_rows: bool = False  # each row's key is the index of the data row that it selects
    selected_key: str = ""
    has_screen_title: bool = True
    key: str = ""


class PageCommand:
    """The base class of the values in `commands`."""


@dataclass(frozen=True)
class Action:
    """A button that sends `command` to the window."""

    label: str
    command: PageCommand


@dataclass(frozen=True)
class Heading:
    text: str
    detail: str = ""
    actions: Sequence[Action] = ()


@dataclass(frozen=True)
class Note:
    text: str
    severity: Literal["plain", "reading", "advice", "problem"] = "plain"
    title: str = ""
    actions: Sequence[Action] = ()
    key: str = ""


@dataclass(frozen=True)
class Statistics:
    """Summary statistics as (label, value) pairs."""

    entries: Sequence[tuple[str, Cell]]
    key: str = ""

    def as_table(self) -> Table:
        return Table(
            "Fit", ["Statistic", "Value"], [Row(entry) for entry in self.entries], key=self.key
        )


@dataclass(frozen=True)
class Code:
    text: str
    title: str = ""
    key: str = ""
