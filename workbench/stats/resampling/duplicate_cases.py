"""Detection of cases that a model counts several times, as in a survey saved in long format."""

from dataclasses import dataclass

import numpy as np

from workbench.data.arrays import Array, Floats, Ints
from workbench.data.column import Column
from workbench.data.dataset import Dataset, group_rows
from workbench.stats.fit import FittedModel

_PROBE_COUNT = 24
_MIN_CASES = 10
_MAX_UNIQUE_PROBES = _PROBE_COUNT // 3
_SCREENING_ROW_COUNT = 3000  # leading rows on which a candidate ID column is tested first
_MIN_MEAN_ROWS_PER_CASE = 1.5
_MAX_MEAN_ROWS_PER_CASE = 50  # in the screening rows
_MAX_SAMPLED_ROWS = 2000  # for counting the columns that are constant within cases


@dataclass(frozen=True, eq=False)
class DuplicateCases:
    key_columns: tuple[str, ...]  # one ID column, or all columns if entire rows are duplicated
    case_count: int
    case_indices: Ints  # each model row's zero-based case, numbered by first appearance
    has_equal_values: bool = True  # False if a case repeats its outcome but a predictor varies

    @property
    def row_count(self) -> int:
        return len(self.case_indices)

    def is_nested_in(self, clusters: Ints) -> bool:
        return is_constant_within_groups(clusters, self.case_indices)


def is_constant_within_groups(values: Array, group_indices: Ints) -> bool:
    """Return whether `values` are equal wherever the zero-based `group_indices` are equal."""
    group_values = np.empty(int(group_indices.max()) + 1, values.dtype)
    group_values[group_indices] = values
    return bool((group_values[group_indices] == values).all())


def _has_equal_values(data: Dataset, name: str, rows: Ints, other_rows: Ints) -> bool:
    return bool(
        np.array_equal(data[name].values[rows], data[name].values[other_rows], equal_nan=True)
    )


def _has_repeated_probes(keys: Array, y: Floats) -> bool:
    """Return whether most of `_PROBE_COUNT` rows share their key, and only with rows of equal `y`.

    This is an inexpensive pre-check that returns early on data without duplicates.
    """
    unique_row_count = 0
    for probe_index in np.linspace(0, len(y) - 1, _PROBE_COUNT).astype(int):
        has_equal_key = keys == keys[probe_index]
        unique_row_count += bool(np.count_nonzero(has_equal_key) < 2)
        if unique_row_count > _MAX_UNIQUE_PROBES or (
            keys is not y and (y[has_equal_key] != y[probe_index]).any()
        ):
            return False
    return True


def _can_identify_cases(column: Column, rows: Ints, y: Floats) -> bool:
    """Test `column` as an ID on the leading rows, and then on probes, in order of cost."""
    keys, leading_y = column.values[rows[:_SCREENING_ROW_COUNT]], y[:_SCREENING_ROW_COUNT]
    if (leading_y[keys == keys[0]] != y[0]).any() or (
        not column.is_coded and (keys != np.round(keys)).any()
    ):
        return False
    distinct_keys, group_indices = np.unique(keys, return_inverse=True)
    return (
        len(distinct_keys) >= max(_MIN_CASES, len(keys) / _MAX_MEAN_ROWS_PER_CASE)
        and is_constant_within_groups(leading_y, group_indices)
        and _has_repeated_probes(column.values[rows], y)
    )


def find_duplicate_cases(fit: FittedModel) -> DuplicateCases | None:
    """Find an ID column within which the outcome and most other columns are constant."""
    data, rows, y = fit.model_frame.data, fit.model_frame.rows, fit.model_frame.y
    if len(rows) < 2 * _MIN_CASES or not _has_repeated_probes(y, y):
        return None
    model_variables, matches = fit.spec.formula.column_names, []
    for name, column in data.columns.items():
        if name in model_variables or not _can_identify_cases(column, rows, y):
            continue
        case_indices, case_starts = group_rows([column.take(rows)])
        if len(case_starts) > len(rows) / _MIN_MEAN_ROWS_PER_CASE or not is_constant_within_groups(
            y, case_indices
        ):
            continue
        first_rows = rows[case_starts[case_indices]]
        sampled_rows = slice(None, None, len(rows) // _MAX_SAMPLED_ROWS + 1)
        constant_column_count = sum(
            _has_equal_values(data, other_name, rows[sampled_rows], first_rows[sampled_rows])
            for other_name in data.names
        )
        if constant_column_count > max(2, len(data.columns) / 2):
            has_equal_values = all(
                _has_equal_values(data, other_name, rows, first_rows)
                for other_name in model_variables
            )
            matches.append(
                DuplicateCases((name,), len(case_starts), case_indices, has_equal_values)
            )
    return max(
        matches, key=lambda cases: (cases.has_equal_values, cases.case_count), default=None
    ) or _find_exact_duplicates(data, rows)


def _find_exact_duplicates(data: Dataset, rows: Ints) -> DuplicateCases | None:
    """Detect duplication without an ID: every distinct row occurs equally often, at least twice.

    Equal counts are very unlikely to occur by chance.
    """
    duplicate_rows = rows
    for column in data.columns.values():
        values, first_value = column.values[duplicate_rows], column.values[rows[0]]
        duplicate_rows = duplicate_rows[
            (values == first_value) | ((values != values) & (first_value != first_value))
        ]
        if len(duplicate_rows) < 2:
            return None
    if len(rows) % len(duplicate_rows):
        return None
    case_indices, _ = group_rows([column.take(rows) for column in data.columns.values()])
    counts = np.bincount(case_indices)
    is_duplicated = len(counts) >= _MIN_CASES and (counts == len(duplicate_rows)).all()
    return DuplicateCases(tuple(data.names), len(counts), case_indices) if is_duplicated else None
