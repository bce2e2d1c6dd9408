"""Finds the columns by which a reader identifies the rows of a table."""

from collections.abc import Collection

from workbench.data.dataset import Dataset, group_rows
from workbench.data.row_fingerprints import ID_NAME_PATTERN, can_be_key

_MAX_ID_COLUMNS = 3
_MAX_LEADING_COLUMNS = 5  # an ID without an indicative name is among these
_PRECHECK_ROW_COUNT = 1000


def _is_unique_key(data: Dataset, names: list[str]) -> bool:
    columns = [data[name] for name in names]
    leading_columns = [
        column.with_values(column.values[:_PRECHECK_ROW_COUNT]) for column in columns
    ]
    return all(len(group_rows(key)[1]) == len(key[0]) for key in (leading_columns, columns))


def find_id_columns(data: Dataset, excluded_names: Collection[str] = ()) -> list[str]:
    """Return the columns that are named as IDs, else the first that are unique alone or together.

    `excluded_names` are never returned, but can complete a key, as the year of a panel does.
    """
    names = [name for name, column in data.columns.items() if column.shapes is None]
    named_ids = [
        name
        for name in names
        if name not in excluded_names
        and (data[name].origin == "row names" or ID_NAME_PATTERN.search(name))
    ]
    if named_ids:
        return named_ids[:_MAX_ID_COLUMNS]
    candidates = [name for name in names[:_MAX_LEADING_COLUMNS] if can_be_key(data[name])]
    keys = [
        *([name] for name in candidates if name not in excluded_names),
        *(candidates[:length] for length in range(2, min(len(candidates), _MAX_ID_COLUMNS) + 1)),
    ]
    key = next((key for key in keys if _is_unique_key(data, key)), [])
    return [name for name in key if name not in excluded_names]
