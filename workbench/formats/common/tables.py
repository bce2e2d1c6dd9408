"""Functions common to all readers: table selection, column naming and skipped-column issues."""

from collections.abc import Mapping, Sequence

from workbench.data.column import Column
from workbench.data.dataset import make_unique_names
from workbench.data.source import ImportIssue, MultipleTablesError
from workbench.errors import UserError, format_list, quote_text, suggest_alternative

_MAX_LISTED_TABLES = 30


def select_table(table_sizes: Mapping[str, str], requested_name: str) -> str:
    """Return `requested_name` or, if it is empty, the name of the only table."""
    if requested_name and requested_name not in table_sizes:
        raise UserError(
            f"it has no table {quote_text(requested_name)}. "
            f"{suggest_alternative(requested_name, table_sizes)}"
        )
    if not requested_name and len(table_sizes) > 1:
        raise MultipleTablesError(
            f"it contains multiple tables: {format_list(table_sizes, _MAX_LISTED_TABLES)}.",
            dict(table_sizes),
        )
    return requested_name or next(iter(table_sizes))


def build_renaming_issues(raw_names: Sequence[str], names: Sequence[str]) -> list[ImportIssue]:
    new_names = [
        new for old, new in zip(raw_names, names, strict=True) if old != new and old.strip()
    ]
    if not new_names:
        return []
    return [ImportIssue(f"Duplicate column names were made unique: {format_list(new_names)}.")]


def assign_column_names(
    pairs: Sequence[tuple[str, Column | None]],
) -> tuple[dict[str, Column], list[str], list[ImportIssue]]:
    """Return the supported columns, a unique name for each of `pairs`, and the import issues.

    None in `pairs` denotes a column of an unsupported type.
    """
    raw_names = [name for name, _ in pairs]
    names = make_unique_names(raw_names)
    columns = {
        name: column for name, (_, column) in zip(names, pairs, strict=True) if column is not None
    }
    issues = build_renaming_issues(raw_names, names)
    if skipped_names := [quote_text(name) for name in names if name not in columns]:
        issues.append(
            ImportIssue(
                f"Skipped columns without one scalar value per row: {format_list(skipped_names)}."
            )
        )
    return columns, names, issues
