"""Finds the columns that have a feature which a data format does not preserve."""

from collections.abc import Callable, Mapping

from workbench.data.column import Column
from workbench.data.dataset import Dataset

# Maps the description of a loss to the test of whether it affects a column.
type ColumnChecks = Mapping[str, Callable[[Column], object]]


def find_affected_columns(data: Dataset, checks: ColumnChecks) -> dict[str, list[str]]:
    return {
        description: [name for name, column in data.columns.items() if is_affected(column)]
        for description, is_affected in checks.items()
    }
