"""An immutable table of columns. A modified copy shares all unchanged columns with the original."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import override

import numpy as np
lazy import pandas as pd

from workbench.data.arrays import Ints
from workbench.data.column import Column, factorize_values
from workbench.data.derivations import Derivations, inline_derivations, remove_derivations
from workbench.errors import UserError, format_count, format_list, quote_text, suggest_alternative
from workbench.language.tree import Expr, rename_variable
from workbench.progress import report_progress
lazy from workbench.data.arrow import to_arrow

_MAX_GROUP_KEY = 2**61  # keeps the combined keys within int64

_R_CONSTANT_HINTS = {
    "T": "Write TRUE in full.",
    "F": "Write FALSE in full.",
    "pi": "Write 3.14159265.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    columns: frozendict[str, Column]
    row_numbers: Ints  # row numbers in the source file: 1-based and increasing
    # For each column made by a row-wise step: an expression over other columns that reproduces its
    # non-missing values, with summaries such as mean(x) replaced by constants. There are no cycles.
    derivations: Derivations = frozendict()
    # The table that `row_numbers` refer to: the source, or the last reshape. None is this one.
    numbered_data: Dataset | None = None

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        if name not in self.columns:
            hint = _R_CONSTANT_HINTS.get(name) or suggest_alternative(name, self.columns)
            raise UserError(f"There is no variable {quote_text(name)}. {hint}", variable=name)
        return self.columns[name]

    @override
    def __repr__(self) -> str:
        return f"<Dataset of {self.size_text}: {format_list(self.names)}>"

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    @property
    def predictor_names(self) -> list[str]:
        """The column names to which `.` expands in a formula."""
        return [
            name
            for name, column in self.columns.items()
            if column.shapes is None and column.origin != "row names"
        ]

    @property
    def size_text(self) -> str:
        return f"{format_count(len(self), 'row')} × {format_count(len(self.columns), 'column')}"

    def get_numbered_data(self) -> Dataset:
        return self if self.numbered_data is None else self.numbered_data

    def with_columns(
        self, columns: Mapping[str, Column], derivations: Mapping[str, Expr] = frozendict()
    ) -> Dataset:
        """Add or overwrite `columns`, whose `derivations` read the columns of this dataset."""
        if any(not name.strip() for name in columns):
            raise UserError("The name of the new variable is empty. Enter a name.")
        overwritten_names = {name for name in columns if name in self.columns}
        new_derivations = {
            name: inlined
            for name, expression in derivations.items()
            if (inlined := inline_derivations(expression, self.derivations, overwritten_names))
        }
        return Dataset(
            self.columns | dict(columns),
            self.row_numbers,
            remove_derivations(self.derivations, overwritten_names) | new_derivations,
            self.get_numbered_data(),
        )

    def select_columns(self, names: Iterable[str]) -> Dataset:
        columns = frozendict((name, self[name]) for name in names)
        dropped_names = self.columns.keys() - columns.keys()
        return Dataset(
            columns,
            self.row_numbers,
            remove_derivations(self.derivations, dropped_names),
            self.get_numbered_data(),
        )

    def rename_column(self, old: str, new: str) -> Dataset:
        return Dataset(
            frozendict(
                (new if name == old else name, column) for name, column in self.columns.items()
            ),
            self.row_numbers,
            frozendict(
                (new if name == old else name, rename_variable(expression, old, new))
                for name, expression in self.derivations.items()
            ),
            self.get_numbered_data(),
        )

    def renumber_rows(self) -> Dataset:
        return replace(
            self, row_numbers=np.arange(1, len(self) + 1, dtype=np.int32), numbered_data=None
        )

    def take(self, row_indices: Ints) -> Dataset:
        columns = {}
        for index, (name, column) in enumerate(self.columns.items()):
            report_progress(index / len(self.columns))
            columns[name] = column.take(row_indices)
        return Dataset(
            frozendict(columns),
            self.row_numbers[row_indices],
            self.derivations,
            self.get_numbered_data(),
        )

    def get_row_indices(self, row_numbers: Sequence[int]) -> Ints:
        """Return the indices of `row_numbers` in dataset order, skipping absent rows."""
        return np.flatnonzero(np.isin(self.row_numbers, row_numbers))

    def to_pandas(self) -> pd.DataFrame:
        """Return a copy as a pandas DataFrame, indexed by `row_numbers`."""
        frame: pd.DataFrame = to_arrow(self.columns).to_pandas(date_as_object=False)
        return frame.set_axis(self.row_numbers)


def create_dataset(columns: Mapping[str, Column], row_count: int | None = None) -> Dataset:
    """Create a Dataset whose rows are numbered from 1."""
    if row_count is None:
        row_count = len(next(iter(columns.values()), ()))
    return Dataset(frozendict(columns), np.arange(1, row_count + 1, dtype=np.int32))


def make_unique_names(names: Iterable[str], reserved_names: Iterable[str] = ()) -> list[str]:
    """Name blank columns V1, V2, … by column number, and duplicates x.1, x.2, … as R does."""
    names = list(names)
    used_names, requested_names = set(reserved_names), set(names)
    duplicate_counts: dict[str, int] = {}
    result = []
    for column_number, name in enumerate(names, 1):
        base_name = candidate = name if name.strip() else f"V{column_number}"
        while candidate in used_names or (candidate != name and candidate in requested_names):
            duplicate_counts[base_name] = duplicate_counts.get(base_name, 0) + 1
            candidate = f"{base_name}.{duplicate_counts[base_name]}"
        used_names.add(candidate)
        result.append(candidate)
    return result


def group_rows(columns: Sequence[Column]) -> tuple[Ints, Ints]:
    """Number the distinct combinations by first appearance; missing counts as a value.

    Returns the group index of each row and the index of each group's first row.
    """
    keys: Ints = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        report_progress()
        codes = (column.values if column.is_coded else factorize_values(column.values)[1]) + 1
        if int(keys.max(initial=0)) * int(codes.max(initial=0) + 1) > _MAX_GROUP_KEY:
            keys = np.unique(keys, return_inverse=True)[1]
        keys = keys * (codes.max(initial=0) + 1) + codes
    _, first_rows, group_indices = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first_rows)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return rank[group_indices], first_rows[order]
