"""A table that is typed in the grid. It has no file, so edits change the source and add no step."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from workbench.data.source import ImportOptions, Source
from workbench.project.entry.anchoring import RowMap, reanchor_rows
from workbench.project.project import Project
lazy from workbench.formats.typed_table import read_typed_table

_TITLE = "New table"
_BLANK_TABLE = frozendict({"V1": ("",)})
# Each edit infers every type again, so a larger table is edited by a step, as a file is.
_MAX_TYPED_CELLS = 50_000


def create_blank_source() -> Source:
    return read_typed_table(_BLANK_TABLE, ImportOptions(), _TITLE)


def is_blank_source(source: Source) -> bool:
    return bool(source.typed_cells) and get_cell_texts(source) == _BLANK_TABLE


def get_cell_texts(source: Source) -> dict[str, Sequence[str]]:
    return dict(zip(source.data.names, source.typed_cells, strict=True))


def reread_typed_source(source: Source, options: ImportOptions) -> Source:
    return read_typed_table(get_cell_texts(source), options, source.path)


def rename_option_column(options: ImportOptions, old: str, new: str) -> ImportOptions:
    """Apply the options of the column `old` to `new`, or remove them if `new` is empty."""

    def rename_items(items: tuple[str, ...], suffix: str) -> tuple[str, ...]:
        own_items = [
            item for item in items if (item.startswith(old + suffix) if suffix else item == old)
        ]
        return (
            *(item for item in items if item not in own_items),
            *(new + item.removeprefix(old) for item in own_items if new),
        )

    return replace(
        options,
        as_text=rename_items(options.as_text, ""),
        as_number=rename_items(options.as_number, ""),
        missing=rename_items(options.missing, "="),
        not_missing=rename_items(options.not_missing, "="),
    )


def with_cell_texts(
    project: Project,
    cell_texts: Mapping[str, Sequence[str]],
    row_map: RowMap = int,
    options: ImportOptions | None = None,
) -> Project:
    """Replace the typed source of `project`. `row_map` tells where its rows have moved."""
    old_source = project.source
    source = read_typed_table(cell_texts, options or old_source.options, old_source.path)
    if np.array_equal(source.data.row_numbers, old_source.data.row_numbers):
        # The window keeps its selection and sort order while this array is the same object.
        source = replace(source, data=replace(source.data, row_numbers=old_source.data.row_numbers))
    is_large = sum(len(texts) - texts.count("") for texts in source.typed_cells) > _MAX_TYPED_CELLS
    if is_large and not any(issue.is_ambiguous for issue in source.issues):
        source = replace(source, typed_cells=())
    return reanchor_rows(replace(project, source=source), 0, source.data, row_map)
