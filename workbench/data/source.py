"""An imported dataset with its import options, metadata and unresolved issues."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import override

lazy import pandas as pd

from workbench.data.dataset import Dataset
from workbench.errors import UserError, format_list

_MAX_LISTED_OPTION_VALUES = 5


@dataclass(frozen=True)
class ImportOptions:
    """Options set by the user. An empty option is detected from the file."""

    table: str = ""  # data frame or sheet
    encoding: str = ""
    separator: str = ""  # " " is any sequence of whitespace
    decimal: str = ""
    skip: int | None = None  # rows above the header
    header: str = ""  # yes, no
    date_order: str = ""  # dmy, mdy
    total_row: str = ""  # drop, keep
    letter_case: str = ""  # merge, keep
    short_rows: str = ""  # pad
    hidden_rows: str = ""  # keep, drop
    uncalculated: str = ""  # missing: formulas with no stored result
    dashes: str = ""  # zero, missing: a dash among numbers
    century: str = ""  # past, future: a two-digit year that could be in the future
    missing: tuple[str, ...] = ()  # additional missing-value markers
    not_missing: tuple[str, ...] = ()  # default missing-value markers to read as values
    as_text: tuple[str, ...] = ()
    as_number: tuple[str, ...] = ()  # cells that are not numbers become missing


@dataclass(frozen=True)
class Resolution:
    """One way to resolve an ImportIssue: an import option and its value."""

    label: str
    option: str
    values: tuple[str, ...]
    is_applied: bool = False  # the data was already imported with this value

    def apply_to_options(self, options: ImportOptions) -> ImportOptions:
        current_value = getattr(options, self.option)
        if self.option == "skip":
            return replace(options, skip=int(self.values[0]))
        value = (
            (*current_value, *self.values) if isinstance(current_value, tuple) else self.values[0]
        )
        return replace(options, **{self.option: value})  # type: ignore[arg-type]


@dataclass(frozen=True)
class ImportIssue:
    message: str
    resolutions: tuple[Resolution, ...] = ()
    is_ambiguous: bool = False  # a default could change results, so fitting is blocked
    columns: tuple[str, ...] = ()  # the affected columns; empty means all

    def format_option_hints(self) -> str:
        """Return a sentence for each resolution that has a command-line option."""
        return " ".join(
            f"{resolution.label}: "
            + " ".join(
                f"--{resolution.option.replace('_', '-')}={value!r}"
                for value in resolution.values[:_MAX_LISTED_OPTION_VALUES]
            )
            + "."
            for resolution in self.resolutions
            if resolution.option != "step"
        )


class AmbiguousImportError(UserError):
    """An ambiguous ImportIssue must be resolved before the data is used."""

    def __init__(self, issue: ImportIssue, source: Source) -> None:
        super().__init__(f"{source.file_name}: {issue.message}")
        self.issue, self.source = issue, source


class MultipleTablesError(UserError):
    """The file contains multiple tables and the `table` option selects none."""

    def __init__(self, message: str, tables: dict[str, str]) -> None:
        super().__init__(message)
        self.tables = tables  # maps a table name to a description of its size


@dataclass(frozen=True)
class Conversion:
    """A change that the import made to one column. `details` holds any markers that it blanked."""

    name: str
    conversion_type: str
    details: tuple[str, ...] = ()


@dataclass(frozen=True)
class ImportMetadata:
    """The settings with which the file was parsed. `format` is empty for in-memory data."""

    format: str = ""
    table: str = ""
    encoding: str = ""
    separator: str = ""
    decimal: str = "."
    skipped_line_count: int = 0  # lines above the first row of data
    column_names: tuple[str, ...] = ()  # of the file's columns, made unique
    missing_markers: tuple[str, ...] = ()
    conversions: tuple[Conversion, ...] = ()
    container: str = ""  # "zip" or "compressed", if the table was unpacked from its file
    weight_column: str = ""  # the weight that the file declares, as SPSS's WEIGHT BY does


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    data: Dataset
    path: str = ""
    options: ImportOptions = field(default_factory=ImportOptions)
    import_metadata: ImportMetadata = field(default_factory=ImportMetadata)
    issues: tuple[ImportIssue, ...] = ()
    digest: str = ""  # of the file's content when it was imported; see `source_files`
    typed_cells: tuple[tuple[str, ...], ...] = ()  # each column's texts, if typed in the grid

    def __post_init__(self) -> None:
        if self.data.numbered_data is not None:  # cases are identified by the source's own cells
            object.__setattr__(self, "data", replace(self.data, numbered_data=None))

    @override
    def __repr__(self) -> str:
        return f"<{self.file_name}: {self.data.size_text}: {format_list(self.data.names)}>"

    def to_pandas(self) -> pd.DataFrame:
        self.check_ambiguities_resolved(self.data.names)
        return self.data.to_pandas()

    @property
    def file_name(self) -> str:
        return Path(self.path.replace("\\", "/")).name or "data"

    @property
    def title(self) -> str:
        stem, table = Path(self.file_name).stem, self.options.table
        if self.import_metadata.container == "compressed":  # such as answers.csv.gz
            stem = Path(stem).stem
        return f"{stem} ({table})" if table and table != stem else stem

    def get_unresolved_issues(self, current_data: Dataset) -> list[ImportIssue]:
        """Return the issues that still apply to `current_data`.

        An issue is resolved once edits to non-numeric cells have made all its columns numeric.
        """

        def is_converted_to_numeric(name: str) -> bool:
            return (
                name in current_data
                and self.data[name].is_coded
                and not current_data[name].is_coded
            )

        return [
            issue
            for issue in self.issues
            if not (issue.columns and all(map(is_converted_to_numeric, issue.columns)))
        ]

    def check_ambiguities_resolved(
        self, column_names: Iterable[str], current_data: Dataset | None = None
    ) -> None:
        """Raise AmbiguousImportError if an unresolved ambiguity affects any of `column_names`.

        `current_data` is the dataset after the steps.
        """
        used_names = set(column_names)
        for issue in self.get_unresolved_issues(current_data or self.data):
            if issue.is_ambiguous and (not issue.columns or used_names.intersection(issue.columns)):
                raise AmbiguousImportError(issue, self)
